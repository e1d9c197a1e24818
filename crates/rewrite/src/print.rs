//! What `vector.print` writes after its value.

use inreg_dialects::vector;
use inreg_ir::{Attr, Context, Type};

/// The cases of `#vector.punctuation`, but for the default, a new line.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the cases are named as in MLIR")]
pub enum Punctuation {
    None = 0,
    Comma = 2,
    Open = 3,
    Close = 4,
}

impl Punctuation {
    /// The attribute for this case.
    pub fn attr(self, cx: &Context) -> Attr {
        cx.dialect_attr(
            vector::attrs::PUNCTUATION,
            &[("value", cx.int_attr(Type::I32, self as i64))],
        )
    }
}
