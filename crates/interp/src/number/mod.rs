//! Arithmetic on single numbers, apart from any dialect.

pub(crate) mod float;
pub(crate) mod int;
#[cfg(test)]
mod tests;
