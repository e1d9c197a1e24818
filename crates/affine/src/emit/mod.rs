//! Writes forms back as IR.
//!
//! A form has lost the order in which the program computed it, and an affine expression is
//! undefined if any step overflows. So [`expressions`] writes only those whose every step is known
//! to fit. [`arithmetic`] can write any form, because sums and products that wrap end at the right
//! value.

pub(crate) mod arithmetic;
pub(crate) mod control;
pub(crate) mod expressions;
