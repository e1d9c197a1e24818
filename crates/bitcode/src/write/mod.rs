//! From IR to records.
//!
//! A record names types, attributes and globals by ids that the whole module shares, and these must
//! not depend on how threads were scheduled. So an [`Encoder`] never adds to the [`Numbering`]. If
//! something has no id yet, the encoder notes it as a [need](Needs) and writes nothing. The
//! caller adds the needs of all functions in order, and encodes those functions again.
//!
//! Each thing is written in the oldest form that can say it. So the output is for the release that
//! the module's own syntax is for.

mod abbreviations;
mod calls;
mod constants;
mod debug;
mod function;
mod globals;
mod graph;
mod instructions;
mod module;
mod numbering;
mod operations;
mod records;
mod types;

use inreg_base::Diagnostic;
use inreg_ir::{Attr, Body, Name, NamedAttr, Op};

pub(crate) use self::debug::{NodeIds, Numbered};
pub(crate) use self::function::{Encoder, Function, Original};
pub use self::module::write;
pub(crate) use self::numbering::{BlockPositions, Needs, Numbering, TABLE_BLOCKS};
pub(crate) use self::records::Records;

/// The value of the attribute `key`.
#[inline]
fn find(attrs: &[NamedAttr], key: Name) -> Option<Attr> {
    let found = attrs.iter().find(|attr| attr.name == key);
    found.map(|attr| attr.value)
}

/// An error at an op, which has no place in the input if it is a constant.
#[cold]
fn error_at(body: &Body<'_>, op: Op, message: String) -> Diagnostic {
    error_at_offset(body.location(op).offset, message)
}

fn error_at_offset(offset: u32, message: String) -> Diagnostic {
    match offset {
        u32::MAX => Diagnostic::unlocated(message),
        offset => Diagnostic::new(offset, message),
    }
}

#[cold]
fn unwritable(body: &Body<'_>, op: Op) -> Diagnostic {
    let message = format!("this '{}' cannot be written as bitcode", body.op_name(op));
    error_at(body, op, message)
}
