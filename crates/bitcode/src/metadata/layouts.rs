//! The fields of each kind of node, in the order of its record.
//!
//! The first operand of a record is not a field. Its lowest bit says whether the node is distinct,
//! and the others are a version of the layout, or flags.

use super::vocabulary::Vocabulary;
use crate::bitstream::Record;
use crate::codes::metadata;

pub(crate) struct Layout {
    pub(super) code: u32,
    pub(super) kind: &'static str,
    /// The bits of the first operand that are set in what LLVM 14 and later write.
    pub(super) version: u64,
    /// The bit of the first operand that says that sizes and offsets are metadata, as they are from
    /// LLVM 21 on.
    pub(super) sizes_are_metadata: u64,
    /// The lengths of its records in earlier releases. A release rejects a record that is longer
    /// than its own, so a node is written in the shortest that holds it.
    pub(super) earlier_lengths: &'static [usize],
    pub(super) fields: &'static [Field],
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub label: &'static str,
    pub form: Form,
    /// The operand for a field that the text leaves out.
    pub default: u64,
    /// Whether the text must have it even then.
    pub is_required: bool,
}

/// How a field is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The id plus one of any metadata, or 0 for `null`.
    Node,
    /// The id of a node.
    Scope,
    /// Like `Node`, for a string. An empty one is left out.
    Text,
    /// Like `Text`, where an empty string differs from none.
    OptionalText,
    /// Like `Node`. A number in the text stands for an `i64` constant.
    Bound,
    /// Like `Node`. A number in the text stands for an expression that gives it.
    GenericBound,
    /// `Bound` if the record's sizes are metadata, and else `Number`.
    Size,
    Number,
    /// A 32-bit number with a sign.
    Signed,
    /// A number plus one, or 0 for none.
    OptionalNumber,
    Words(Vocabulary),
    /// A boolean that is this bit of the first operand, and has no operand of its own.
    Flag(u64),
    /// Some bits of the operand that the last `PackedFields` took, which is 0 if there are none.
    Packed {
        shift: u32,
        width: u32,
    },
    /// An operand that the `Packed` fields after it share.
    PackedFields,
    /// `Words` for a language, unless the highest bit is set.
    Language,
    /// The same operand as the `Language` before it, if its highest bit is set.
    LanguageName,
    /// The width of the `EnumeratorValue`.
    EnumeratorWidth,
    /// All the remaining operands, as the words of an integer.
    EnumeratorValue,
    /// An integer's count of words above its width, and then those words.
    WideNumber,
    /// All the remaining operands, as `Node`s in braces.
    Operands,
    /// An operand that is always 0.
    Unused,
    /// A field that only text has, and that older releases printed in place of `spFlags`. It is
    /// multiplied by this to give its bits there.
    OldSubprogramFlag(Vocabulary, u64),
}

/// The bit of a compile unit's language that makes it a `sourceLanguageName`.
pub(super) const IS_LANGUAGE_NAME: u64 = 1 << 63;
/// The bit of an enumerator's first operand that makes its value unsigned.
pub(super) const IS_UNSIGNED: u64 = 2;

/// The position of `type` in the record of a `!DILocalVariable`.
pub(crate) const VARIABLE_TYPE: usize = 5;

/// The size of a type, as far as its own record tells.
pub(crate) enum Size {
    Bits(u64),
    /// It is the metadata with this id.
    Metadata(u64),
    Unknown,
}

impl Layout {
    pub(crate) fn of(code: u32) -> Option<&'static Self> {
        LAYOUTS.iter().find(|layout| layout.code == code)
    }

    /// The operand for a field, if the kind has it. No irregular field may precede it.
    pub(crate) fn operand(&self, record: &Record, label: &str) -> Option<u64> {
        let position = self.fields.iter().position(|field| field.label == label)?;
        Some(record.get(position + 1))
    }

    pub(crate) fn size(&self, record: &Record) -> Size {
        match self.operand(record, "size") {
            None | Some(0) => Size::Unknown,
            Some(bits) if record.get(0) & self.sizes_are_metadata == 0 => Size::Bits(bits),
            Some(id) => Size::Metadata(id - 1),
        }
    }
}

impl Field {
    const fn new(label: &'static str, form: Form) -> Self {
        Self {
            label,
            form,
            default: 0,
            is_required: false,
        }
    }

    const fn required(mut self) -> Self {
        self.is_required = true;
        self
    }

    const fn or(mut self, default: u64) -> Self {
        self.default = default;
        self
    }
}

const fn node(label: &'static str) -> Field {
    Field::new(label, Form::Node)
}

const fn text(label: &'static str) -> Field {
    Field::new(label, Form::Text)
}

const fn number(label: &'static str) -> Field {
    Field::new(label, Form::Number)
}

const fn bound(label: &'static str) -> Field {
    Field::new(label, Form::Bound)
}

const fn words(label: &'static str, vocabulary: Vocabulary) -> Field {
    Field::new(label, Form::Words(vocabulary))
}

const fn boolean(label: &'static str) -> Field {
    words(label, Vocabulary::Boolean)
}

const fn packed(label: &'static str, shift: u32, width: u32) -> Field {
    Field::new(label, Form::Packed { shift, width })
}

const fn old_flag(label: &'static str, vocabulary: Vocabulary, unit: u64) -> Field {
    Field::new(label, Form::OldSubprogramFlag(vocabulary, unit))
}

const fn layout(code: u32, kind: &'static str, fields: &'static [Field]) -> Layout {
    Layout {
        code,
        kind,
        version: 0,
        sizes_are_metadata: 0,
        earlier_lengths: &[],
        fields,
    }
}

const ALIGN: Field = number("align");
const ANNOTATIONS: Field = node("annotations");
const COLUMN: Field = number("column");
const ENCODING: Field = words("encoding", Vocabulary::Encoding);
const FILE: Field = node("file");
const FLAGS: Field = words("flags", Vocabulary::Flags);
const LINE: Field = number("line");
const NAME: Field = text("name");
const OFFSET: Field = Field::new("offset", Form::Size);
const SCOPE: Field = node("scope");
const SIZE: Field = Field::new("size", Form::Size);
const TAG: Field = words("tag", Vocabulary::Tag);
const TYPE: Field = node("type");
const UNUSED: Field = Field::new("", Form::Unused);

// The tags and the kind of macro that a node has if the text does not say.
const BASE_TYPE: u64 = 0x24;
const STRING_TYPE: u64 = 0x12;
const TEMPLATE_VALUE_PARAMETER: u64 = 0x30;
const START_FILE: u64 = 3;

/// `!DIExpression` is not here, since its operands have no labels. The commonest kinds come first.
#[rustfmt::skip]
pub(super) const LAYOUTS: &[Layout] = &[
    Layout { earlier_lengths: &[6], ..layout(metadata::LOCATION, "DILocation", &[
        LINE.required(), COLUMN, Field::new("scope", Form::Scope).required(), node("inlinedAt"),
        boolean("isImplicitCode"), number("atomGroup"), number("atomRank"),
    ]) },
    Layout { version: 2, ..layout(metadata::LOCAL_VAR, "DILocalVariable", &[
        SCOPE.required(), NAME, FILE, LINE, TYPE, number("arg"), FLAGS, ALIGN, ANNOTATIONS,
    ]) },
    Layout { sizes_are_metadata: 2, earlier_lengths: &[14], ..layout(metadata::DERIVED_TYPE, "DIDerivedType", &[
        TAG.required(), NAME, FILE, LINE, SCOPE, node("baseType").required(), SIZE, ALIGN, OFFSET,
        FLAGS, node("extraData"), Field::new("dwarfAddressSpace", Form::OptionalNumber), ANNOTATIONS,
        Field::new("", Form::PackedFields), packed("ptrAuthKey", 0, 4),
        packed("ptrAuthIsAddressDiscriminated", 4, 1), packed("ptrAuthExtraDiscriminator", 5, 16),
        packed("ptrAuthIsaPointer", 21, 1), packed("ptrAuthAuthenticatesNullValues", 22, 1),
    ]) },
    Layout { version: 2, sizes_are_metadata: 4, earlier_lengths: &[22, 24], ..layout(metadata::COMPOSITE_TYPE, "DICompositeType", &[
        TAG.required(), NAME, FILE, LINE, SCOPE, node("baseType"), SIZE, ALIGN, OFFSET, FLAGS,
        node("elements"), words("runtimeLang", Vocabulary::Language), node("vtableHolder"),
        node("templateParams"), text("identifier"), node("discriminator"), node("dataLocation"),
        node("associated"), node("allocated"), bound("rank"), ANNOTATIONS,
        number("num_extra_inhabitants"), node("specification"),
        words("enumKind", Vocabulary::EnumKind).or(u32::MAX as u64), node("bitStride"),
    ]) },
    Layout { sizes_are_metadata: 2, earlier_lengths: &[7, 8], ..layout(metadata::BASIC_TYPE, "DIBasicType", &[
        TAG.or(BASE_TYPE), NAME, SIZE, ALIGN, ENCODING, FLAGS, number("num_extra_inhabitants"),
        number("dataSize"),
    ]) },
    Layout { version: 6, earlier_lengths: &[19, 20], ..layout(metadata::SUBPROGRAM, "DISubprogram", &[
        SCOPE, NAME, text("linkageName"), FILE, LINE, TYPE, number("scopeLine"),
        node("containingType"), words("spFlags", Vocabulary::SubprogramFlags).required(),
        number("virtualIndex"), FLAGS, node("unit"), node("templateParams"), node("declaration"),
        node("retainedNodes"), Field::new("thisAdjustment", Form::Signed), node("thrownTypes"),
        ANNOTATIONS, text("targetFuncName"), boolean("keyInstructions"),
        old_flag("virtuality", Vocabulary::Virtuality, 1), old_flag("isLocal", Vocabulary::Boolean, 4),
        old_flag("isDefinition", Vocabulary::Boolean, 8).or(1),
        old_flag("isOptimized", Vocabulary::Boolean, 16),
    ]) },
    Layout { version: 2, ..layout(metadata::SUBROUTINE_TYPE, "DISubroutineType", &[
        FLAGS, node("types").required(), words("cc", Vocabulary::Convention),
    ]) },
    layout(metadata::LEXICAL_BLOCK, "DILexicalBlock", &[SCOPE.required(), FILE, LINE, COLUMN]),
    layout(metadata::LEXICAL_BLOCK_FILE, "DILexicalBlockFile", &[
        SCOPE.required(), FILE, number("discriminator").required(),
    ]),
    layout(metadata::TEMPLATE_TYPE, "DITemplateTypeParameter", &[
        NAME, TYPE.required(), boolean("defaulted"),
    ]),
    layout(metadata::TEMPLATE_VALUE, "DITemplateValueParameter", &[
        TAG.or(TEMPLATE_VALUE_PARAMETER), NAME, TYPE, boolean("defaulted"), node("value").required(),
    ]),
    layout(metadata::NAMESPACE, "DINamespace", &[
        SCOPE.required(), NAME, Field::new("exportSymbols", Form::Flag(2)),
    ]),
    Layout { version: 4, ..layout(metadata::SUBRANGE, "DISubrange", &[
        bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride"),
    ]) },
    Layout { version: 4, ..layout(metadata::ENUMERATOR, "DIEnumerator", &[
        Field::new("", Form::EnumeratorWidth), NAME.required(),
        Field::new("value", Form::EnumeratorValue).required(),
        Field::new("isUnsigned", Form::Flag(IS_UNSIGNED)),
    ]) },
    Layout { earlier_lengths: &[5], ..layout(metadata::FILE, "DIFile", &[
        text("filename").required(), text("directory").required(),
        words("checksumkind", Vocabulary::Checksum), Field::new("checksum", Form::OptionalText),
        Field::new("source", Form::OptionalText),
    ]) },
    Layout { earlier_lengths: &[22], ..layout(metadata::COMPILE_UNIT, "DICompileUnit", &[
        Field::new("language", Form::Language), Field::new("sourceLanguageName", Form::LanguageName),
        FILE.required(), text("producer"), boolean("isOptimized").required(), text("flags"),
        number("runtimeVersion").required(), text("splitDebugFilename"),
        words("emissionKind", Vocabulary::Emission).required(), node("enums"), node("retainedTypes"),
        UNUSED, node("globals"), node("imports"), number("dwoId"), node("macros"),
        boolean("splitDebugInlining").or(1), boolean("debugInfoForProfiling"),
        words("nameTableKind", Vocabulary::NameTable), boolean("rangesBaseAddress"), text("sysroot"),
        text("sdk"), number("sourceLanguageVersion"),
    ]) },
    Layout { version: 4, ..layout(metadata::GLOBAL_VAR, "DIGlobalVariable", &[
        SCOPE, NAME, text("linkageName"), FILE, LINE, TYPE, boolean("isLocal").required(),
        boolean("isDefinition").or(1).required(), node("declaration"), node("templateParams"), ALIGN,
        ANNOTATIONS,
    ]) },
    layout(metadata::GLOBAL_VAR_EXPR, "DIGlobalVariableExpression", &[
        node("var").required(), node("expr").required(),
    ]),
    layout(metadata::IMPORTED_ENTITY, "DIImportedEntity", &[
        TAG.required(), SCOPE.required(), node("entity"), LINE, NAME, FILE, node("elements"),
    ]),
    Layout { earlier_lengths: &[5], ..layout(metadata::LABEL, "DILabel", &[
        SCOPE.required(), NAME.required(), FILE.required(), LINE.required(), COLUMN,
        number("coroSuspendIdx").or(u64::MAX), Field::new("isArtificial", Form::Flag(2)),
    ]) },
    layout(metadata::ASSIGN_ID, "DIAssignID", &[]),
    layout(metadata::MODULE, "DIModule", &[
        FILE, SCOPE.required(), NAME.required(), text("configMacros"), text("includePath"),
        text("apinotes"), LINE, boolean("isDecl"),
    ]),
    layout(metadata::MACRO, "DIMacro", &[
        words("type", Vocabulary::Macro).required(), LINE, NAME.required(), text("value"),
    ]),
    layout(metadata::MACRO_FILE, "DIMacroFile", &[
        words("type", Vocabulary::Macro).or(START_FILE), LINE, FILE.required(), node("nodes"),
    ]),
    layout(metadata::OBJC_PROPERTY, "DIObjCProperty", &[
        NAME, FILE, LINE, text("setter"), text("getter"), number("attributes"), TYPE,
    ]),
    layout(metadata::COMMON_BLOCK, "DICommonBlock", &[
        SCOPE.required(), node("declaration"), NAME, FILE, LINE,
    ]),
    layout(metadata::GENERIC_SUBRANGE, "DIGenericSubrange", &[
        Field::new("count", Form::GenericBound), Field::new("lowerBound", Form::GenericBound),
        Field::new("upperBound", Form::GenericBound), Field::new("stride", Form::GenericBound),
    ]),
    Layout { sizes_are_metadata: 2, ..layout(metadata::STRING_TYPE, "DIStringType", &[
        TAG.or(STRING_TYPE), NAME, node("stringLength"), node("stringLengthExpression"),
        node("stringLocationExpression"), SIZE, ALIGN, ENCODING,
    ]) },
    Layout { sizes_are_metadata: 2, ..layout(metadata::SUBRANGE_TYPE, "DISubrangeType", &[
        NAME, FILE, LINE, SCOPE, SIZE, ALIGN, FLAGS, node("baseType"), bound("lowerBound"),
        bound("upperBound"), bound("stride"), bound("bias"),
    ]) },
    Layout { sizes_are_metadata: 2, ..layout(metadata::FIXED_POINT_TYPE, "DIFixedPointType", &[
        TAG.or(BASE_TYPE), NAME, SIZE, ALIGN, ENCODING, FLAGS, words("kind", Vocabulary::FixedPoint),
        Field::new("factor", Form::Signed), Field::new("numerator", Form::WideNumber),
        Field::new("denominator", Form::WideNumber),
    ]) },
    layout(metadata::GENERIC_DEBUG, "GenericDINode", &[
        TAG.required(), UNUSED, text("header"), Field::new("operands", Form::Operands),
    ]),
];
