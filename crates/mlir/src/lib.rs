//! MLIR's text, in the syntax of version 22.
//!
//! - [`parse`] and [`print`] turn a whole file into a [`Module`](inreg_ir::Module) and back.
//! - [`transform`] takes a file's functions through parse, verify, a caller's passes and print, on
//!   several threads, without ever holding the whole module.
//! - Dialects give their syntax as formats in their declarations. For what a format cannot say,
//!   they register hooks in [`Syntax`], which use [`Parser`] and [`Printer`].
//!
//! Output is what `mlir-opt` would print, down to the names of values and aliases.

mod format;
mod fragments;
mod parse;
mod print;
mod scan;
mod stream;
mod syntax;

pub use format::check_formats;
pub use fragments::{FragmentParser, field_defaults, is_kept_as_text, op_defaults, spell_attr};
pub use parse::{
    Argument, Draft, Operands, Parsed, Parser, SsaAffine, Use, parse, parse_attr, wrap_in_module,
};
pub use print::{PrintOptions, Printed, Printer, RegionStyle, Source, Subject, print};
pub use stream::{Transformed, transform, transform_whole};
pub use syntax::{
    ArgumentNamer, Directive, Former, FormerForm, GenericAttrs, Mend, ResultNamer, Syntax, Upgrade,
    compile_formats,
};

/// How deeply regions may nest.
pub const MAX_REGION_DEPTH: u32 = 10_000;
/// How deeply types, attributes and affine expressions may nest.
pub const MAX_NESTING: u32 = 2_000;

/// The property in which the generic form gives the size of each operand group.
const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// The attribute that holds the text of an op of one of the [`Syntax::verbatim_dialects`].
const VERBATIM_TEXT: &str = "inreg text";
