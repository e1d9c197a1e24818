//! LLVM IR as text, from release 14 to 22, read into the ops of MLIR's llvm dialect.
//!
//! - [`transform`] takes a file's functions through parse, verify, a caller's passes and print, on
//!   several threads. What no pass touches comes back byte for byte.
//! - [`parse`] reads a whole file into a [`Module`].
//!
//! The IR differs from what `mlir-translate --import-llvm` gives in these ways, which keep it
//! lossless:
//!
//! - A constant is a pure op in no block, at [`Location::NOWHERE`], and so are its operands.
//! - What the llvm dialect lacks is an op of the `ll` dialect, such as `ll.aggregate` and
//!   `ll.catchswitch`.
//! - The result of an `llvm.invoke` may be passed along its own normal edge.
//! - Only the intrinsics that passes care about are ops; any other is an `llvm.call` by name.
//! - Metadata stays in the source, and ops refer to it by number.
//!
//! So the reader, and not [`inreg_ir::Verifier`], is what verifies it.

mod block_addresses;
#[allow(dead_code)]
mod conventions;
mod cursor;
mod dwarf;
mod keys;
mod module;
mod origins;
mod prelude;
mod print;
mod read;
mod scan;
mod spelling;
mod transform;
mod types;
mod vocabulary;

use inreg_base::Diagnostic;
use inreg_dialects::builtin;
use inreg_ir::{Body, Context, Location, Module, NewOp, Point};

pub use self::conventions::{convention, convention_attr};
pub use self::keys::{CommonTypes, Keys};
pub use self::module::{
    LocalNames, Metadata, MetadataTable, Node, NodeId, NodeSource, Operand, Phis, Predecessors,
    Tables, constant_from_attr, constant_to_attr, detached_constant, is_inline,
};
pub use self::origins::Origins;
use self::prelude::Prelude;
pub use self::print::export;
use self::read::Reader;
pub use self::transform::{PrintOptions, transform};
pub use self::types::Pointers;

/// Whether a body was read from LLVM IR, by [`parse`] or by [`transform`].
pub fn is_llvm_ir(body: &Body<'_>) -> bool {
    let module = body
        .first_op(body.top())
        .map_or(&[][..], |module| body.attrs(module));
    body.cx()
        .find(
            body.outer().map_or(module, |outer| &outer.attrs),
            inreg_dialects::ll::MARK,
        )
        .is_some()
}

/// Reads and verifies a whole file, as a `builtin.module` of functions, globals and aliases.
pub fn parse<'cx>(cx: &'cx Context, source: &[u8]) -> Result<Module<'cx>, Diagnostic> {
    let prelude = Prelude::read(cx, source, 1)?;
    let mut reader = Reader::new(cx, &prelude);
    prelude
        .items
        .iter()
        .try_for_each(|&item| reader.check_item(item))?;

    let mut body = reader.body;
    let region = body.new_region();
    let block = body.new_block();
    let top = body.top();
    body.append_block(region, block);
    while let Some(op) = body.first_op(top) {
        body.remove(op);
        body.insert(Point::End(block), op);
    }
    let parts = NewOp {
        location: Location::default(),
        attrs: &prelude.outer.attrs,
        regions: &[region],
        ..NewOp::default()
    };
    let module = body.create(builtin::MODULE, parts);
    body.insert(Point::End(top), module);
    Ok(Module::new(body))
}
