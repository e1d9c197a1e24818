//! The attributes that the llvm dialect encodes field by field, and not as text: most of debug
//! information, and loop annotations.

use std::sync::OnceLock;

use inreg_ir::decl::{AttrConstraint, Category, Decl};
use inreg_ir::{Context, Name, Schema, Type};

use self::Storage::{Attr, Attrs, Bool, Number, Numbers, OptionalAttr, OptionalNumber, String};
use crate::value_of;

/// How a field is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// A varint.
    Number,
    /// A varint with a flag that says whether it is present.
    OptionalNumber,
    /// A byte that says whether there are any, and if so a list of varints.
    Numbers,
    /// A byte.
    Bool,
    /// The number of a string.
    String,
    /// The number of an attribute.
    Attr,
    /// The number of an attribute, with a flag that says whether it is present.
    OptionalAttr,
    /// A byte that says whether there are any, and if so a list of `OptionalAttr`.
    Attrs,
}

/// Each attribute with its fields in stored order. Its position here is its code.
#[rustfmt::skip]
const ATTRIBUTES: [(&str, &[(&str, Storage)]); 19] = [
    ("llvm.di_basic_type", &[
        ("tag", Number), ("name", String), ("sizeInBits", Number), ("encoding", Number),
    ]),
    ("llvm.di_compile_unit", &[
        ("id", Attr), ("sourceLanguage", Number), ("file", Attr), ("producer", OptionalAttr),
        ("isOptimized", Bool), ("emissionKind", Number), ("nameTableKind", Number),
    ]),
    ("llvm.di_composite_type", &[
        ("recId", OptionalAttr), ("isRecSelf", Bool), ("tag", Number), ("name", OptionalAttr),
        ("file", OptionalAttr), ("line", Number), ("scope", OptionalAttr),
        ("baseType", OptionalAttr), ("flags", Number), ("sizeInBits", Number),
        ("alignInBits", Number), ("dataLocation", OptionalAttr), ("rank", OptionalAttr),
        ("allocated", OptionalAttr), ("associated", OptionalAttr), ("elements", Attrs),
    ]),
    ("llvm.di_derived_type", &[
        ("tag", Number), ("name", OptionalAttr), ("baseType", OptionalAttr), ("sizeInBits", Number),
        ("alignInBits", Number), ("offsetInBits", Number), ("dwarfAddressSpace", OptionalNumber),
        ("extraData", OptionalAttr),
    ]),
    ("llvm.di_expression_elem", &[("opcode", Number), ("arguments", Numbers)]),
    ("llvm.di_expression", &[("operations", Attrs)]),
    ("llvm.di_file", &[("name", String), ("directory", String)]),
    ("llvm.di_global_variable", &[
        ("scope", OptionalAttr), ("name", OptionalAttr), ("linkageName", OptionalAttr),
        ("file", Attr), ("line", Number), ("type", Attr), ("isLocalToUnit", Bool),
        ("isDefined", Bool), ("alignInBits", Number),
    ]),
    ("llvm.di_global_variable_expression", &[("var", Attr), ("expr", OptionalAttr)]),
    ("llvm.di_imported_entity", &[
        ("tag", Number), ("scope", Attr), ("entity", Attr), ("file", OptionalAttr),
        ("line", Number), ("name", OptionalAttr), ("elements", Attrs),
    ]),
    ("llvm.di_label", &[
        ("scope", Attr), ("name", OptionalAttr), ("file", OptionalAttr), ("line", Number),
    ]),
    ("llvm.di_lexical_block", &[
        ("scope", Attr), ("file", OptionalAttr), ("line", Number), ("column", Number),
    ]),
    ("llvm.di_lexical_block_file", &[
        ("scope", Attr), ("file", OptionalAttr), ("discriminator", Number),
    ]),
    ("llvm.di_local_variable", &[
        ("scope", Attr), ("name", OptionalAttr), ("file", OptionalAttr), ("line", Number),
        ("arg", Number), ("alignInBits", Number), ("type", OptionalAttr), ("flags", Number),
    ]),
    ("llvm.di_namespace", &[
        ("name", OptionalAttr), ("scope", OptionalAttr), ("exportSymbols", Bool),
    ]),
    ("llvm.di_subprogram", &[
        ("recId", OptionalAttr), ("isRecSelf", Bool), ("id", OptionalAttr),
        ("compileUnit", OptionalAttr), ("scope", OptionalAttr), ("name", OptionalAttr),
        ("linkageName", OptionalAttr), ("file", OptionalAttr), ("line", Number),
        ("scopeLine", Number), ("subprogramFlags", Number), ("type", OptionalAttr),
        ("retainedNodes", Attrs), ("annotations", Attrs),
    ]),
    ("llvm.di_subrange", &[
        ("count", OptionalAttr), ("lowerBound", OptionalAttr), ("upperBound", OptionalAttr),
        ("stride", OptionalAttr),
    ]),
    ("llvm.di_subroutine_type", &[("callingConvention", Number), ("types", Attrs)]),
    ("llvm.loop_annotation", &[
        ("disableNonforced", OptionalAttr), ("vectorize", OptionalAttr),
        ("interleave", OptionalAttr), ("unroll", OptionalAttr), ("unrollAndJam", OptionalAttr),
        ("licm", OptionalAttr), ("distribute", OptionalAttr), ("pipeline", OptionalAttr),
        ("peeled", OptionalAttr), ("unswitch", OptionalAttr), ("mustProgress", OptionalAttr),
        ("isVectorized", OptionalAttr), ("startLoc", OptionalAttr), ("endLoc", OptionalAttr),
        ("parallelAccesses", Attrs),
    ]),
];

/// The attributes that [lazy](crate::Decoding::Lazy) decoding cuts short, with the fields that they
/// keep. SROA needs the size of a variable, and nothing needs the rest of the graph behind it.
const SUMMARIES: [(&str, &[&str]); 6] = [
    ("llvm.di_basic_type", &["sizeInBits"]),
    ("llvm.di_composite_type", &["sizeInBits"]),
    ("llvm.di_derived_type", &["baseType", "sizeInBits"]),
    ("llvm.di_global_variable", &[]),
    ("llvm.di_label", &[]),
    ("llvm.di_local_variable", &["type"]),
];

/// One field of a [`Layout`].
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) storage: Storage,
    /// The type of the integer attribute that holds a number.
    pub(crate) ty: Type,
    pub(crate) default: Option<inreg_ir::Attr>,
    pub(crate) is_in_summary: bool,
}

/// A row of the table, matched with the attribute's declaration.
pub(crate) struct Layout<'cx> {
    pub(crate) code: u64,
    pub(crate) schema: Schema,
    pub(crate) decl: &'cx Decl,
    pub(crate) fields: Vec<Field>,
    pub(crate) has_summary: bool,
}

/// The layouts of one context, each made when it is first needed.
pub(crate) struct Layouts<'cx> {
    cx: &'cx Context,
    by_code: [OnceLock<Layout<'cx>>; ATTRIBUTES.len()],
}

impl<'cx> Layouts<'cx> {
    pub(crate) fn new(cx: &'cx Context) -> Self {
        Self {
            cx,
            by_code: Default::default(),
        }
    }

    pub(crate) fn by_code(&self, code: u64) -> Option<&Layout<'cx>> {
        let index = usize::try_from(code).ok()?;
        Some(
            self.by_code
                .get(index)?
                .get_or_init(|| Layout::new(self.cx, index)),
        )
    }

    pub(crate) fn by_schema(&self, schema: Schema) -> Option<&Layout<'cx>> {
        let name = self.cx.schema_name(schema);
        self.by_code(ATTRIBUTES.iter().position(|row| row.0 == name)? as u64)
    }
}

impl<'cx> Layout<'cx> {
    fn new(cx: &'cx Context, code: usize) -> Self {
        let (name, fields) = ATTRIBUTES[code];
        let schema = cx
            .find_schema(Category::Attr, name)
            .expect("the llvm dialect declares each attribute that has a code");
        let decl = cx.schema(schema);
        let defaults = inreg_mlir::field_defaults(cx, schema);
        let summary = SUMMARIES.iter().find(|row| row.0 == name);
        let field = |&(name, storage)| {
            let declared = decl.attr(name).expect("each stored field is declared");
            Field {
                name: declared.key,
                storage,
                ty: match declared.constraint.rule.spelling() {
                    AttrConstraint::Int { ty, .. } => *ty,
                    AttrConstraint::Enum(cases) => cases.ty,
                    _ => Type::I64,
                },
                default: value_of(defaults, declared.key),
                is_in_summary: summary.is_some_and(|row| row.1.contains(&name)),
            }
        };
        Self {
            code: code as u64,
            schema,
            decl,
            has_summary: summary.is_some(),
            fields: fields.iter().map(field).collect(),
        }
    }
}
