//! The llvm dialect, and the dlti dialect that states its data layout.
//!
//! [`LlvmType`], [`Gep`] and [`DataLayout`] are how passes read it. The rest is what `llvm.ops` names: its
//! irregular syntax and its rules.

mod constraints;
pub mod dlti;
mod gep;
mod layout;
mod llvm_type;

pub use self::gep::{Gep, GepIndex, GepStep};
pub use self::layout::DataLayout;
pub use self::llvm_type::{LlvmType, member_type};

declarations!("llvm");

pub(crate) fn register(cx: &mut inreg_ir::Context) {
    cx.extension_mut::<layout::Layouts>();
    constraints::register(cx.hooks_mut());
}
