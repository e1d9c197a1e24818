//! The syntax of the loaded dialects: compiled formats, and the hooks that they name.

use std::sync::OnceLock;

use inreg_base::{Diagnostic, Id};
use inreg_ir::decl::Decl;
use inreg_ir::{Block, Body, Context, Op, OpKind, Schema, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::Format;
use crate::{Draft, Parsed, Parser, Printer, Subject};

/// The two halves of `custom<Name>(...)`. Each is given the names in the parentheses, without `$`.
///
/// Attributes among those names are left out of `attr-dict`. The printer may assume verified IR.
/// For an op without regions, both halves must depend only on the op's own text, or its attributes
/// and types, and not on which symbol it names: results are reused.
#[derive(Clone, Copy)]
pub struct Directive {
    /// Reads the text into the draft of an op, type or attribute.
    pub parse: fn(&mut Parser<'_, '_>, &mut Draft<'_>, &[String]) -> Parsed<()>,
    /// Prints it.
    pub print: fn(&mut Printer<'_>, Subject<'_>, &[String]),
}

/// Changes an op that has just been read, and may put others before it.
pub type Fixup = fn(&mut Body<'_>, Op);

/// Reads the custom form that an op had in an earlier version.
pub type LegacyForm = fn(&mut Parser<'_, '_>, &mut Draft<'_>) -> Parsed<()>;

/// The attributes of an op in generic form, as they were read.
pub type GenericAttrs = smallvec::SmallVec<[inreg_ir::NamedAttr; 8]>;

/// Respells the attributes that an earlier version gave an op with so many operands.
pub type Upgrade = fn(&Context, OpKind, usize, &mut GenericAttrs);

/// What became of an op that MLIR once had.
#[derive(Clone, Copy)]
pub enum LegacyOp {
    /// It is this op in all but its name.
    Moved(OpKind),
    /// It is read as this op, whose generic form it shares, by a parser for its old custom form.
    Renamed(OpKind, LegacyForm),
    /// Likewise, but only its custom form is read.
    Replaced(OpKind, LegacyForm),
    /// It is an error, with this advice.
    Removed(&'static str),
}

/// Writes the name for an op's result at an index, or nothing to leave it to the declaration.
pub type ResultNamer = fn(&Body<'_>, Op, usize, &mut String);
/// The name for the argument at an index of the first block of one of an op's regions.
pub type ArgumentNamer = fn(&Body<'_>, Block, usize) -> Option<&'static str>;

/// A context's table of syntax. Get it with [`Syntax::of`] to add hooks.
#[derive(Default)]
pub struct Syntax {
    /// What `custom<Name>` means.
    pub directives: FxHashMap<&'static str, Directive>,
    /// For ops whose results have names that depend on the op, such as `%c0_i32`.
    pub result_namers: FxHashMap<OpKind, ResultNamer>,
    /// For ops that name the arguments of their regions.
    pub argument_namers: FxHashMap<OpKind, ArgumentNamer>,
    /// The ops whose custom form has values inside affine expressions.
    pub expression_ops: FxHashSet<OpKind>,
    /// Ops of earlier versions, by their full names.
    pub legacy_ops: FxHashMap<&'static str, LegacyOp>,
    /// Earlier custom forms of ops that have no regions. One is tried where today's form fails.
    pub legacy_forms: FxHashMap<OpKind, LegacyForm>,
    /// What brings the generic forms of a dialect's ops up to date, by its name.
    pub upgrades: FxHashMap<&'static str, Upgrade>,
    /// Types of earlier versions, by their full names, each with a parser for what follows the
    /// name.
    pub legacy_types: FxHashMap<&'static str, fn(&mut Parser<'_, '_>) -> Parsed<Type>>,
    /// The dialect whose ops describe how to compile the rest of the file. They are no part of the
    /// program, so their text is printed even in the generic form.
    pub schedule_dialect: &'static str,
    ops: Vec<OnceLock<Box<Format>>>,
    schemas: Vec<OnceLock<Box<Format>>>,
}

impl Syntax {
    /// The context's table, with room for every dialect loaded so far. Call it after loading one.
    pub fn of(cx: &mut Context) -> &mut Syntax {
        cx.hooks_mut().show = Some(crate::print::show);
        let ops = cx.op_kinds().count();
        let schemas = cx.schemas().count();
        let syntax = cx.extension_mut::<Syntax>();
        syntax.ops.resize_with(ops, OnceLock::new);
        syntax.schemas.resize_with(schemas, OnceLock::new);
        syntax
    }

    pub(crate) fn installed(cx: &Context) -> &Syntax {
        cx.extension()
            .expect("`Syntax::of` was called when the dialects were loaded")
    }

    /// The format of a kind of op, if it is declared.
    #[inline]
    pub(crate) fn op<'cx>(
        &'cx self,
        cx: &'cx Context,
        kind: OpKind,
    ) -> Option<(&'cx Decl, &'cx Format)> {
        let decl = cx.op_decl(kind)?;
        Some((
            decl,
            self.compiled(cx, decl, Some(kind), &self.ops[kind.index()]),
        ))
    }

    #[inline]
    pub(crate) fn schema<'cx>(
        &'cx self,
        cx: &'cx Context,
        schema: Schema,
    ) -> (&'cx Decl, &'cx Format) {
        let decl = cx.schema(schema);
        (
            decl,
            self.compiled(cx, decl, None, &self.schemas[schema.index()]),
        )
    }

    #[inline]
    fn compiled<'a>(
        &self,
        cx: &Context,
        decl: &Decl,
        kind: Option<OpKind>,
        cell: &'a OnceLock<Box<Format>>,
    ) -> &'a Format {
        cell.get_or_init(|| {
            Box::new(
                Format::compile(cx, self, decl, kind)
                    .unwrap_or_else(|error| panic!("{}: {error}", decl.name)),
            )
        })
    }
}

/// Compiles every declaration and format now, so that a mistake is an error rather than a panic on
/// first use. An error comes with the name of the dialect whose file it is in.
pub fn compile_formats(cx: &Context) -> Result<(), (&str, Diagnostic)> {
    cx.compile_declarations()?;
    let syntax = Syntax::installed(cx);
    let schemas = cx.schemas().map(|schema| (cx.schema(schema), None));
    for (decl, kind) in schemas.chain(
        cx.op_kinds()
            .filter_map(|kind| Some((cx.op_decl(kind)?, Some(kind)))),
    ) {
        Format::compile(cx, syntax, decl, kind).map_err(|error| (decl.dialect(), error))?;
    }
    Ok(())
}
