//! LLVM IR: its module, its verifier, and its text from release 14 on.
//!
//! A module of LLVM IR is a [`Module`](inreg_ir::Module) of the ops of MLIR's llvm dialect, with
//! [`Tables`] for its metadata, named types and comdats.
//!
//! ```text
//! text --parse--> Module --edits and passes--> finish --> write --> text
//!                              llvm dialect -----^
//! ```
//!
//! [`finish`] translates what the dialect says in its own way, and runs the [`Verifier`].
//! [`transform`] does all of this a function at a time, on several threads. In both, what has not
//! changed comes back byte for byte.
//!
//! The module differs from what `mlir-translate --import-llvm` gives in these ways, which keep it
//! lossless:
//!
//! - A constant is a pure op in no block, at [`Location::NOWHERE`](inreg_ir::Location::NOWHERE),
//!   and so are its operands.
//! - What the llvm dialect lacks is an op or an attribute of the [`ll`](inreg_dialects::ll)
//!   dialect, such as `ll.aggregate`, `ll.catchswitch` and `ll.attributes`.
//! - The result of an `llvm.invoke` may be passed along its own normal edge.
//! - Only the intrinsics that passes care about are read as ops; any other is an `llvm.call` by
//!   name.
//! - Ops refer to [`Metadata`] nodes by number.

#![forbid(unsafe_code)]

mod attributes;
mod block_addresses;
mod calls;
mod conventions;
mod cursor;
mod dwarf;
mod edits;
mod environment;
mod keys;
mod module;
mod named_types;
mod origins;
mod parse;
mod prelude;
mod print;
mod read;
mod retype;
mod scan;
mod spelling;
mod transform;
mod translate;
mod types;
mod verify;
mod vocabulary;

use inreg_base::Diagnostic;
use inreg_dialects::llvm;
use inreg_ir::{Body, Module};

pub use self::attributes::FunctionAttributes;
pub use self::calls::{Argument, Call, Callee, as_intrinsic};
pub use self::conventions::{convention, convention_attr};
pub use self::edits::is_unchanged;
pub use self::environment::{Environment, Global, default_space};
pub use self::keys::{CommonTypes, Keys};
pub use self::module::{
    LocalNames, Metadata, MetadataTable, Node, NodeId, NodeSource, Operand, Phis, Predecessors,
    Tables, constant_from_attr, constant_to_attr, detached_constant, is_inline, rename,
};
pub use self::origins::Origins;
pub use self::parse::parse;
pub use self::prelude::ReadOptions;
pub use self::print::{Layout, Part, PartPrinter, write, write_parts};
pub use self::retype::retype;
pub use self::transform::{TransformOptions, transform};
pub use self::translate::add_line_tables;
pub use self::types::{Pointers, constant_lane, field_index, indexed_type, takes_fast_math};
pub use self::verify::Verifier;
pub use self::vocabulary::is_debug_record;

/// Whether a body holds LLVM IR, and not MLIR.
pub fn is_llvm_ir(body: &Body<'_>) -> bool {
    let module = body.first_op(body.top());
    let own = module.map_or(&[][..], |module| body.attrs(module));
    let attrs = body.outer().map_or(own, |outer| &outer.attrs);
    body.cx().find(attrs, inreg_dialects::ll::MARK).is_some()
}

/// Makes a module ready to be written as LLVM IR: translates what the llvm dialect says in its own
/// way, gives typed pointers the types that they need, and verifies the result.
///
/// A module of MLIR must have passed MLIR's verifier, and is LLVM IR afterwards.
pub fn finish(module: &mut Module<'_>) -> Result<Environment, Diagnostic> {
    let env = finish_trusted(module)?;
    verify_items(&module.body, &env)?;
    let tables = Tables::of(module).expect("translation gives a module tables");
    verify::check_references(&module.body, tables, &env)?;
    Ok(env)
}

/// [`finish`] without the verifier, for LLVM IR that was verified when it was read, and that only
/// built-in function passes have changed since. [`transform`] trusts those too.
pub fn finish_trusted(module: &mut Module<'_>) -> Result<Environment, Diagnostic> {
    translate::translate(module)?;
    let body = &mut module.body;
    let env = Environment::of(body);
    if env.has_typed_pointers {
        let mut pointers = Pointers::new(body.cx(), true);
        for item in body.items() {
            if body.kind(item) == llvm::FUNC {
                retype(body, item, &env, &mut pointers);
            }
        }
    }
    Ok(env)
}

/// Finds the first thing that [`finish`] would find wrong with a module, and leaves that as it is.
pub fn verify(module: &Module<'_>) -> Result<(), Diagnostic> {
    finish(&mut module.clone()).map(drop)
}

/// Verifies the ops of a whole module of LLVM IR after a pass, which has no access to its tables.
pub fn verify_body(body: &Body<'_>) -> Result<(), Diagnostic> {
    let mut module = Module::new(body.clone());
    let env = finish_trusted(&mut module)?;
    verify_items(&module.body, &env)
}

fn verify_items(body: &Body<'_>, env: &Environment) -> Result<(), Diagnostic> {
    let mut verifier = Verifier::default();
    let mut items = body.items().into_iter();
    items.try_for_each(|item| verifier.item(body, item, env))
}
