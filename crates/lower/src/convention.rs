//! How a function is called, as its attributes say.

pub use inreg_dialects::llvm::names::{EMIT_C_INTERFACE, LINKAGE};
use inreg_dialects::llvm::{self, CallingConvention};
use inreg_ir::{Attr, Body, Context, Op};

/// What comes before a function's name in the name of its entry for C.
pub const C_INTERFACE_PREFIX: &str = "_mlir_ciface_";
/// Of a function: each memref is passed as one pointer.
const BARE_POINTERS: &str = "llvm.bareptr";
/// Of a function: it takes more arguments than its type has.
pub const VARIADIC: &str = "func.varargs";
/// Of a parameter or a result: the integer is extended with its sign to a whole register.
pub const SIGN_EXTEND: &str = "llvm.signext";
/// Likewise, with zeros.
pub const ZERO_EXTEND: &str = "llvm.zeroext";

/// The attributes of a parameter or a result that change how it is passed. All others only make a
/// promise.
const PASSING_ATTRS: [&str; 13] = [
    SIGN_EXTEND,
    ZERO_EXTEND,
    "llvm.alignstack",
    "llvm.byref",
    "llvm.byval",
    "llvm.inalloca",
    "llvm.inreg",
    "llvm.nest",
    "llvm.preallocated",
    "llvm.sret",
    "llvm.swiftasync",
    "llvm.swifterror",
    "llvm.swiftself",
];

/// How a memref crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemRefPassing {
    /// As the parts of its descriptor.
    Descriptor,
    /// As its aligned pointer. Its type must state all else.
    BarePointer,
}

/// What a caller must know of a function besides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    /// Where the arguments go.
    pub calling: CallingConvention,
    /// What a memref becomes.
    pub memrefs: MemRefPassing,
}

impl Convention {
    /// The convention that a function states, or a call through a pointer.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        let calling = function_attr(body, op, llvm::FuncOp::C_CONV)
            .and_then(|attr| llvm::attrs::CconvAttr::of(body.cx(), attr));
        Self {
            calling: calling.map_or(CallingConvention::Ccc, |attr| attr.value()),
            memrefs: match body.attr(op, BARE_POINTERS) {
                Some(_) => MemRefPassing::BarePointer,
                None => MemRefPassing::Descriptor,
            },
        }
    }
}

/// An attribute that `llvm.func` declares. A `func.func` may have it with `llvm.` before its name.
pub fn function_attr(body: &Body<'_>, function: Op, name: &str) -> Option<Attr> {
    let has_name = |own: &[u8]| own.strip_prefix(b"llvm.").unwrap_or(own) == name.as_bytes();
    let mut attrs = body.attrs(function).iter();
    attrs
        .rfind(|attr| has_name(body.cx().bytes(attr.name)))
        .map(|attr| attr.value)
}

/// Those attributes in the dictionary of a parameter or a result that change how it is passed.
pub fn passing_attrs(cx: &Context, dict: Attr) -> impl Iterator<Item = (&'static str, Attr)> {
    let entries = cx.as_entries(dict).unwrap_or_default();
    PASSING_ATTRS
        .into_iter()
        .filter_map(move |name| Some((name, cx.find(entries, name)?)))
}
