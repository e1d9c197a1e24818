//! Debug information: the dialect's `#llvm.di_...` attributes as nodes.
//!
//! ```text
//! #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32>
//!   =>   !DIBasicType(tag: DW_TAG_base_type, name: "int", size: 32)
//! ```
//!
//! Attributes cannot form a cycle, so a recursive type has a `recId`, and refers to itself by an
//! attribute that has only that. Both become the same node.

use inreg_dialects::Enum;
use inreg_dialects::llvm::attrs::*;
use inreg_dialects::llvm::{DwarfTag, EmissionKind, SubprogramFlags};
use inreg_ir::{Attr, AttrKind, Context, Schema, Type};
use rustc_hash::FxHashMap;

use super::list;
use super::nodes::Nodes;
use crate::module::{Metadata, Node, NodeId};

/// How the value of a field is said.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// A string, a truth value, an unsigned number, an enum's case, a node or a list of nodes. It
    /// is left out if the attribute lacks it.
    Plain,
    /// The same, but LLVM needs the field, or has another default for it than the dialect.
    Always(Empty),
    /// A bound of an array, which may be negative.
    Signed,
    /// A set of flags whose names have this prefix.
    Flags(&'static str),
    EmissionKind,
}

/// What stands for a field that an attribute lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Empty {
    Null,
    Zero,
    False,
    Text,
    List,
}

/// The label of a field in LLVM IR, its name in the dialect, and its form.
type Field = (&'static str, &'static str, Form);

/// The kind of node for a declared attribute, and its fields.
#[rustfmt::skip]
fn layout(schema: Schema) -> Option<(&'static str, &'static [Field])> {
    use Form::{Always, Flags, Plain, Signed};
    // Every attribute that has one of these fields calls it the same.
    const TAG: Field = ("tag", DiBasicTypeAttr::TAG, Plain);
    const REQUIRED_TAG: Field = (TAG.0, TAG.1, Always(Empty::Zero));
    const NAME: Field = ("name", DiSubprogramAttr::NAME, Plain);
    const REQUIRED_NAME: Field = (NAME.0, NAME.1, Always(Empty::Text));
    const LINKAGE_NAME: Field = ("linkageName", DiSubprogramAttr::LINKAGE_NAME, Plain);
    const SCOPE: Field = ("scope", DiSubprogramAttr::SCOPE, Plain);
    const REQUIRED_SCOPE: Field = (SCOPE.0, SCOPE.1, Always(Empty::Null));
    const FILE: Field = ("file", DiSubprogramAttr::FILE, Plain);
    const LINE: Field = ("line", DiSubprogramAttr::LINE, Plain);
    const TYPE: Field = ("type", DiSubprogramAttr::TYPE, Plain);
    const SIZE: Field = ("size", DiDerivedTypeAttr::SIZE_IN_BITS, Plain);
    const ALIGN: Field = ("align", DiDerivedTypeAttr::ALIGN_IN_BITS, Plain);
    const ENCODING: Field = ("encoding", DiBasicTypeAttr::ENCODING, Plain);
    const FLAGS: Field = ("flags", DiCompositeTypeAttr::FLAGS, Flags("DIFlag"));
    const ELEMENTS: Field = ("elements", DiCompositeTypeAttr::ELEMENTS, Plain);
    const BOUNDS: &[Field] = &[
        ("count", DiSubrangeAttr::COUNT, Signed),
        ("lowerBound", DiSubrangeAttr::LOWER_BOUND, Signed),
        ("upperBound", DiSubrangeAttr::UPPER_BOUND, Signed),
        ("stride", DiSubrangeAttr::STRIDE, Signed),
    ];
    Some(match schema {
        DI_FILE => ("DIFile", &[
            ("filename", DiFileAttr::NAME, Always(Empty::Text)),
            ("directory", DiFileAttr::DIRECTORY, Always(Empty::Text)),
        ]),
        DI_COMPILE_UNIT => ("DICompileUnit", &[
            ("language", DiCompileUnitAttr::SOURCE_LANGUAGE, Plain),
            FILE,
            ("producer", DiCompileUnitAttr::PRODUCER, Plain),
            ("isOptimized", DiCompileUnitAttr::IS_OPTIMIZED, Plain),
            ("splitDebugFilename", DiCompileUnitAttr::SPLIT_DEBUG_FILENAME, Plain),
            ("emissionKind", DiCompileUnitAttr::EMISSION_KIND, Form::EmissionKind),
            ("nameTableKind", DiCompileUnitAttr::NAME_TABLE_KIND, Plain),
        ]),
        DI_MODULE => ("DIModule", &[
            REQUIRED_SCOPE, REQUIRED_NAME,
            ("configMacros", DiModuleAttr::CONFIG_MACROS, Plain),
            ("includePath", DiModuleAttr::INCLUDE_PATH, Plain),
            ("apinotes", DiModuleAttr::APINOTES, Plain),
            FILE, LINE,
            ("isDecl", DiModuleAttr::IS_DECL, Plain),
        ]),
        DI_NAMESPACE => ("DINamespace", &[
            NAME, REQUIRED_SCOPE,
            ("exportSymbols", DiNamespaceAttr::EXPORT_SYMBOLS, Plain),
        ]),
        DI_SUBPROGRAM => ("DISubprogram", &[
            NAME, LINKAGE_NAME, SCOPE, FILE, LINE, TYPE,
            ("scopeLine", DiSubprogramAttr::SCOPE_LINE, Plain),
            ("spFlags", DiSubprogramAttr::SUBPROGRAM_FLAGS, Flags("DISPFlag")),
            ("unit", DiSubprogramAttr::COMPILE_UNIT, Plain),
            ("retainedNodes", DiSubprogramAttr::RETAINED_NODES, Plain),
            ("annotations", DiSubprogramAttr::ANNOTATIONS, Plain),
        ]),
        DI_LEXICAL_BLOCK => ("DILexicalBlock", &[
            SCOPE, FILE, LINE,
            ("column", DiLexicalBlockAttr::COLUMN, Plain),
        ]),
        DI_LEXICAL_BLOCK_FILE => ("DILexicalBlockFile", &[
            SCOPE, FILE,
            ("discriminator", DiLexicalBlockFileAttr::DISCRIMINATOR, Always(Empty::Zero)),
        ]),
        DI_COMMON_BLOCK => ("DICommonBlock", &[
            SCOPE,
            ("declaration", DiCommonBlockAttr::DECL, Plain),
            NAME, FILE, LINE,
        ]),
        DI_BASIC_TYPE => ("DIBasicType", &[(TAG.0, TAG.1, Always(Empty::Zero)), NAME, SIZE, ENCODING]),
        DI_DERIVED_TYPE => ("DIDerivedType", &[
            REQUIRED_TAG, NAME,
            ("baseType", DiDerivedTypeAttr::BASE_TYPE, Always(Empty::Null)),
            SIZE, ALIGN,
            ("offset", DiDerivedTypeAttr::OFFSET_IN_BITS, Plain),
            ("extraData", DiDerivedTypeAttr::EXTRA_DATA, Plain),
            ("dwarfAddressSpace", DiDerivedTypeAttr::DWARF_ADDRESS_SPACE, Plain),
        ]),
        DI_COMPOSITE_TYPE => ("DICompositeType", &[
            REQUIRED_TAG, NAME, SCOPE, FILE, LINE,
            ("baseType", DiCompositeTypeAttr::BASE_TYPE, Plain),
            SIZE, ALIGN, FLAGS, ELEMENTS,
            ("dataLocation", DiCompositeTypeAttr::DATA_LOCATION, Plain),
            ("associated", DiCompositeTypeAttr::ASSOCIATED, Plain),
            ("allocated", DiCompositeTypeAttr::ALLOCATED, Plain),
            ("rank", DiCompositeTypeAttr::RANK, Plain),
        ]),
        DI_STRING_TYPE => ("DIStringType", &[
            TAG, NAME,
            ("stringLength", DiStringTypeAttr::STRING_LENGTH, Plain),
            ("stringLengthExpression", DiStringTypeAttr::STRING_LENGTH_EXP, Plain),
            ("stringLocationExpression", DiStringTypeAttr::STRING_LOCATION_EXP, Plain),
            SIZE, ALIGN, ENCODING,
        ]),
        DI_SUBROUTINE_TYPE => ("DISubroutineType", &[
            ("cc", DiSubroutineTypeAttr::CALLING_CONVENTION, Plain),
            ("types", DiSubroutineTypeAttr::TYPES, Always(Empty::List)),
        ]),
        DI_SUBRANGE => ("DISubrange", BOUNDS),
        DI_GENERIC_SUBRANGE => ("DIGenericSubrange", BOUNDS),
        DI_LOCAL_VARIABLE => ("DILocalVariable", &[
            NAME,
            ("arg", DiLocalVariableAttr::ARG, Plain),
            SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN,
        ]),
        DI_GLOBAL_VARIABLE => ("DIGlobalVariable", &[
            NAME, LINKAGE_NAME, SCOPE, FILE, LINE, TYPE,
            ("isLocal", DiGlobalVariableAttr::IS_LOCAL_TO_UNIT, Always(Empty::False)),
            ("isDefinition", DiGlobalVariableAttr::IS_DEFINED, Always(Empty::False)),
            ALIGN,
        ]),
        DI_LABEL => ("DILabel", &[
            SCOPE, REQUIRED_NAME,
            (FILE.0, FILE.1, Always(Empty::Null)),
            (LINE.0, LINE.1, Always(Empty::Zero)),
        ]),
        DI_IMPORTED_ENTITY => ("DIImportedEntity", &[
            REQUIRED_TAG, NAME, SCOPE,
            ("entity", DiImportedEntityAttr::ENTITY, Plain),
            FILE, LINE, ELEMENTS,
        ]),
        _ => return None,
    })
}

/// What is known of a module's debug information so far.
#[derive(Default)]
pub(super) struct DebugInfo {
    /// The node for each `recId`, and for the `id` of each subprogram and compile unit.
    identified: FxHashMap<Attr, NodeId>,
    /// The numbers that a self-reference has asked for, and whose nodes have not been met.
    pub undefined: Vec<NodeId>,
    /// Each compile unit, and the expressions of its global variables.
    pub units: Vec<(NodeId, Vec<Metadata>)>,
}

pub(super) fn schema_of(cx: &Context, attr: Attr) -> Option<Schema> {
    match cx.attr(attr) {
        AttrKind::Dialect { schema, .. } => Some(schema),
        _ => None,
    }
}

/// Whether a subprogram describes a function's body, and not only its declaration.
pub(super) fn is_definition(subprogram: DiSubprogramAttr<'_>) -> bool {
    subprogram
        .subprogram_flags()
        .contains(SubprogramFlags::DEFINITION)
}

/// An attribute and the scopes around it, from the inside out.
pub(super) fn scopes(cx: &Context, attr: Attr) -> impl Iterator<Item = Attr> {
    std::iter::successors(Some(attr), |&inner| {
        cx.field(inner, DiSubprogramAttr::SCOPE)
    })
}

impl Nodes<'_> {
    /// The node for a `#llvm.di_...` attribute.
    pub(super) fn debug_node(&mut self, attr: Attr) -> Metadata {
        self.once(attr, |this| {
            let cx = this.cx;
            if let Some(annotation) = DiAnnotationAttr::of(cx, attr) {
                return this.tuple([annotation.name(), annotation.value()].map(Metadata::String));
            }
            match schema_of(cx, attr) {
                Some(DI_EXPRESSION) => this.expression(Some(attr)),
                Some(schema) => this.record(attr, schema).unwrap_or(Metadata::Null),
                None => Metadata::Null,
            }
        })
    }

    /// The node for a `#llvm.di_global_variable_expression`, which its compile unit must list.
    pub(super) fn global_variable(&mut self, attr: Attr) -> Option<Metadata> {
        let cx = self.cx;
        let pair = DiGlobalVariableExpressionAttr::of(cx, attr)?;
        Some(self.once(attr, |this| {
            let variable = this.debug_node(pair.var());
            let operands = vec![
                this.field("var", variable),
                this.field("expr", this.expression(pair.expr())),
            ];
            let node = this.add(Node {
                is_distinct: false,
                kind: Some(cx.name("DIGlobalVariableExpression")),
                operands,
            });
            let unit = scopes(cx, pair.var()).find_map(|scope| match schema_of(cx, scope) {
                Some(DI_COMPILE_UNIT) => Some(scope),
                _ => cx.field(scope, DiSubprogramAttr::COMPILE_UNIT),
            });
            let unit = unit.map(|unit| this.debug_node(unit));
            let mut units = this.debug.units.iter_mut();
            if let Some((_, globals)) = units.find(|(id, _)| Some(Metadata::Node(*id)) == unit) {
                globals.push(node);
            }
            node
        }))
    }

    fn expression(&self, expression: Option<Attr>) -> Metadata {
        Metadata::Inline(crate::dwarf::expression_node(self.cx, expression).intern(self.cx))
    }

    fn record(&mut self, attr: Attr, schema: Schema) -> Option<Metadata> {
        let cx = self.cx;
        let (kind, fields) = layout(schema)?;
        let identities = [DiSubprogramAttr::REC_ID, DiSubprogramAttr::ID];
        let identities = identities.map(|name| cx.field(attr, name));
        let identities = || identities.into_iter().flatten();
        let known = identities().find_map(|key| self.debug.identified.get(&key).copied());
        let is_awaited = known.is_some_and(|id| self.debug.undefined.contains(&id));
        let is_self_reference = cx.field(attr, DiSubprogramAttr::IS_REC_SELF) == Some(Attr::TRUE);

        // The number must be known before the fields are translated, as they may refer to it.
        let has_identity = identities().next().is_some();
        let id = known.or_else(|| has_identity.then(|| self.table.add(Node::default())));
        if let Some(id) = id {
            self.debug
                .identified
                .extend(identities().map(|key| (key, id)));
            if is_self_reference && known.is_none() {
                self.debug.undefined.push(id);
            }
            if is_self_reference || (known.is_some() && !is_awaited) {
                return Some(Metadata::Node(id));
            }
            self.debug.undefined.retain(|&other| other != id);
        }

        let mut operands = Vec::new();
        for &(label, name, form) in fields {
            if let Some(value) = self.field_value(attr, schema, name, form) {
                operands.push(self.field(label, value));
            }
        }
        let node = Node {
            is_distinct: is_distinct(cx, attr, schema),
            kind: Some(cx.name(kind)),
            operands,
        };
        let Some(id) = id else {
            return Some(self.add(node));
        };
        self.table.set(id, node);
        if schema == DI_COMPILE_UNIT {
            self.debug.units.push((id, Vec::new()));
        }
        Some(Metadata::Node(id))
    }

    fn field_value(
        &mut self,
        attr: Attr,
        schema: Schema,
        name: &str,
        form: Form,
    ) -> Option<Metadata> {
        let cx = self.cx;
        let words = |text: &str| Metadata::Words(cx.name(text));
        let is_stated =
            |&value: &Attr| cx.as_string(value) != Some(b"") && value != Attr::EMPTY_ARRAY;
        let Some(value) = cx.field(attr, name).filter(is_stated) else {
            return match form {
                Form::Always(Empty::Null) => Some(Metadata::Null),
                // Without `spFlags`, LLVM takes a subprogram for a definition.
                Form::Always(Empty::Zero) | Form::Flags("DISPFlag") => Some(Metadata::Number(0)),
                Form::Always(Empty::False) => Some(words("false")),
                Form::Always(Empty::Text) => Some(Metadata::Text(cx.name(""))),
                Form::Always(Empty::List) => Some(self.tuple([])),
                _ => None,
            };
        };
        let cases = cx.schema(schema).attr(name)?.constraint.rule.as_enum();
        Some(match (cx.attr(value), form) {
            (AttrKind::String(_), _) => Metadata::Text(cx.as_name(value)?),
            (AttrKind::Array(_), _) => {
                let items =
                    Vec::from_iter(list(cx, value).iter().map(|&item| self.debug_node(item)));
                self.tuple(items)
            }
            (AttrKind::Int { value, .. }, Form::Signed) => Metadata::Number(value.into()),
            (AttrKind::Int { value, .. }, Form::Flags(prefix)) => {
                words(&flag_names(value as u32, prefix, |bits| {
                    cases?.name(bits.into())
                }))
            }
            (AttrKind::Int { value, .. }, Form::EmissionKind) => {
                words(match EmissionKind::from_number(value)? {
                    EmissionKind::None => "NoDebug",
                    EmissionKind::Full => "FullDebug",
                    other => other.keyword(),
                })
            }
            (AttrKind::Int { ty, value }, _) => match cases.and_then(|cases| cases.name(value)) {
                Some(name) if value != 0 => words(name),
                _ if ty == Type::I1 => words(if value != 0 { "true" } else { "false" }),
                _ if ty == Type::I32 => Metadata::Number((value as u32).into()),
                _ => Metadata::Number((value as u64).into()),
            },
            _ => self.debug_node(value),
        })
    }
}

/// Whether a node keeps its identity when another has the same content.
fn is_distinct(cx: &Context, attr: Attr, schema: Schema) -> bool {
    use DwarfTag::{DwTagClassType, DwTagEnumerationType, DwTagStructureType, DwTagUnionType};
    let is_record = |ty: DiCompositeTypeAttr<'_>| {
        matches!(
            ty.tag(),
            DwTagClassType | DwTagEnumerationType | DwTagStructureType | DwTagUnionType
        )
    };
    matches!(
        schema,
        DI_COMPILE_UNIT | DI_LEXICAL_BLOCK | DI_LEXICAL_BLOCK_FILE | DI_GLOBAL_VARIABLE
    ) || DiSubprogramAttr::of(cx, attr).is_some_and(is_definition)
        || DiCompositeTypeAttr::of(cx, attr).is_some_and(is_record)
}

/// `DIFlagPublic | DIFlagVirtual`. A flag that has no one name in LLVM is written as its number.
fn flag_names<'a>(bits: u32, prefix: &str, name: impl Fn(u32) -> Option<&'a str>) -> String {
    // The two lowest bits are one field.
    let masks = [3].into_iter().chain((2..32).map(|bit| 1 << bit));
    let flags = masks.map(|mask| bits & mask).filter(|&flag| flag != 0);
    let names = flags.map(|flag| match name(flag).filter(|name| !name.contains('|')) {
        Some(name) => format!("{prefix}{name}"),
        None => flag.to_string(),
    });
    let names = Vec::from_iter(names).join(" | ");
    if names.is_empty() {
        "0".to_owned()
    } else {
        names
    }
}
