//! LLVM bitcode, from release 14 to 22, read into and written from the IR of [`inreg_ll`].
//!
//! - [`transform`] takes a file's functions through a caller's passes on several threads, and
//!   copies the rest of the file without decoding it. [`transform_to_text`] prints the result.
//! - [`parse`] reads a whole file into a [`Module`](inreg_ir::Module), and [`write`] writes one.
//!
//! From the bottom up: `bitstream` has blocks and records, and `container` the outside of a file.
//! `codes`, `cases`, `attributes` and `metadata` say what the numbers in records mean, for both
//! directions. `read` makes ops from records, and `write` records from ops. The rules of the IR and
//! its text are not here but in [`inreg_ll`].
//!
//! The offset of an error counts bytes from the start of the file.

#![forbid(unsafe_code)]

mod attributes;
mod bitstream;
mod cases;
mod codes;
mod container;
mod metadata;
mod numbers;
mod read;
mod transform;
mod write;

use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, FloatKind, Name};
use rustc_hash::FxHashMap;

pub use self::read::parse;
pub use self::transform::{TransformOptions, transform, transform_to_text};
pub use self::write::write;

type Result<T, E = inreg_base::Diagnostic> = std::result::Result<T, E>;

/// The version of the module's block since LLVM 5: operands are relative, and the names of globals
/// are in the string table.
const MODULE_VERSION: u64 = 2;

/// A byte of bitcode holds about as much as this many of text.
const TEXT_PER_BYTE: usize = 10;

/// The name that a global or a struct has in the file, which is empty if the IR only numbers it.
fn stated_name(cx: &Context, name: Name) -> &[u8] {
    match cx.bytes(name) {
        [0, ..] => &[],
        text => text,
    }
}

/// The bytes in an element of this type, if one record can list an array of them.
fn data_element_size(element: LlvmType<'_>) -> Option<usize> {
    match element {
        LlvmType::Int(width @ (8 | 16 | 32 | 64)) => Some(width as usize / 8),
        LlvmType::Float(FloatKind::F80 | FloatKind::F128) => None,
        LlvmType::Float(kind) => Some(kind.width() as usize / 8),
        _ => None,
    }
}

/// Empties a map, in time that does not depend on how large it once was.
fn reset<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    let wanted = 4 * map.len().max(16);
    map.clear();
    if map.capacity() > 4 * wanted {
        map.shrink_to(wanted);
    }
}
