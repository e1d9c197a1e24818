//! MLIR's bytecode: versions 0 to 6 are read, and version 6 is written.
//!
//! A file has tables of strings, op names, attributes, types and properties, and then ops that
//! refer to their entries by number.
//!
//! - [`read`] and [`write`](write()) turn a whole file into a body and back.
//! - [`transform`] goes from bytecode to bytecode a few functions at a time, on several threads.
//!   Its output has the input's tables with new entries at their ends, so an entry that no pass
//!   needs is neither decoded nor encoded. [`transform_to_text`] prints the functions instead.
//!
//! The code names no dialect but `builtin` and `llvm`, which encode some attributes in their own
//! way. `data/properties.txt` says how each op of MLIR stores its properties.

#![forbid(unsafe_code)]

mod encoding;
mod llvm;
mod properties;
mod read;
mod stream;
mod write;

use inreg_ir::{Attr, Name, NamedAttr};

pub use read::{Decoding, locations, read};
pub use stream::{Transformed, transform, transform_to_text};
pub use write::write;

/// The result of reading something. The offset of an error counts bytes from the start of the file.
type Parsed<T> = Result<T, inreg_base::Diagnostic>;

/// The value of the entry called `name`.
fn value_of(entries: &[NamedAttr], name: Name) -> Option<Attr> {
    entries
        .iter()
        .find_map(|entry| (entry.name == name).then_some(entry.value))
}
