//! MLIR's text, in the syntax of version 22.
//!
//! - [`parse`] and [`print`] turn a whole file into a [`Module`](inreg_ir::Module) and back.
//! - [`transform`] takes a file's functions through parse, verify, a caller's passes and print, on
//!   several threads, without ever holding the whole module.
//! - Dialects give their syntax as formats in their declarations. For what a format cannot say,
//!   they register hooks in [`Syntax`], which use [`Parser`] and [`Printer`].
//! - An op whose custom form is not known is [kept as text](inreg_ir::Body::is_kept_as_text).
//!
//! Output is what `mlir-opt` would print, down to the names of values and aliases.

#![forbid(unsafe_code)]

mod format;
mod fragments;
mod parse;
mod print;
mod scan;
mod stream;
mod syntax;
mod text;

pub use format::format_mistakes;
pub use fragments::{FragmentParser, field_defaults, op_defaults, spell_attr};
pub use parse::{
    Argument, Draft, Operands, Parsed, Parser, SsaAffine, Use, parse, parse_attr,
    parse_with_progress, wrap_in_module,
};
pub use print::{
    Memory as PrintMemory, Parts, PrintOptions, Printed, Printer, RegionStyle, Source, Subject,
    print, print_in_parallel,
};
pub use stream::{Transformed, as_module, transform, transform_whole};
pub use syntax::{
    ArgumentNamer, Directive, Fixup, GenericAttrs, LegacyForm, LegacyOp, ResultNamer, Syntax,
    Upgrade, compile_formats,
};

/// How deeply regions may nest.
pub const MAX_REGION_DEPTH: u32 = 10_000;
/// How deeply types, attributes and affine expressions may nest.
pub const MAX_NESTING: u32 = 2_000;

/// The property in which the generic form gives the size of each operand group.
const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// The name under which the hook for the format `function` is registered.
pub const FUNCTION_SYNTAX: &str = "function";
