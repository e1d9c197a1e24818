//! The words that stand for numbers in the fields of nodes, such as `DW_TAG_member`.

use inreg_dialects::Enum;
use inreg_dialects::llvm::{
    DwarfConvention, DwarfEncoding, DwarfLanguage, DwarfOperation, DwarfTag,
};

/// The words that one field may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Vocabulary {
    Boolean,
    Checksum,
    Convention,
    Emission,
    Encoding,
    EnumKind,
    FixedPoint,
    Flags,
    Language,
    LanguageName,
    Macro,
    NameTable,
    Operation,
    SubprogramFlags,
    Tag,
    Virtuality,
}

/// A set of bits precedes its subsets.
#[rustfmt::skip]
const FLAGS: &[(&str, u64)] = &[
    ("Public", 3), ("Private", 1), ("Protected", 2), ("VirtualInheritance", 3 << 16),
    ("SingleInheritance", 1 << 16), ("MultipleInheritance", 2 << 16), ("IndirectVirtualBase", 36),
    ("FwdDecl", 1 << 2), ("AppleBlock", 1 << 3), ("ReservedBit4", 1 << 4), ("Virtual", 1 << 5),
    ("Artificial", 1 << 6), ("Explicit", 1 << 7), ("Prototyped", 1 << 8),
    ("ObjcClassComplete", 1 << 9), ("ObjectPointer", 1 << 10), ("Vector", 1 << 11),
    ("StaticMember", 1 << 12), ("LValueReference", 1 << 13), ("RValueReference", 1 << 14),
    ("ExportSymbols", 1 << 15), ("IntroducedVirtual", 1 << 18), ("BitField", 1 << 19),
    ("NoReturn", 1 << 20), ("TypePassByValue", 1 << 22), ("TypePassByReference", 1 << 23),
    ("EnumClass", 1 << 24), ("Thunk", 1 << 25), ("NonTrivial", 1 << 26), ("BigEndian", 1 << 27),
    ("LittleEndian", 1 << 28), ("AllCallsDescribed", 1 << 29), ("NameIsSimplified", 1 << 30),
    ("Zero", 0),
];

#[rustfmt::skip]
const SUBPROGRAM_FLAGS: &[(&str, u64)] = &[
    ("Virtual", 1), ("PureVirtual", 2), ("LocalToUnit", 4), ("Definition", 8), ("Optimized", 16),
    ("Pure", 32), ("Elemental", 64), ("Recursive", 128), ("MainSubprogram", 256), ("Deleted", 512),
    ("ObjCDirect", 2048), ("Zero", 0),
];

#[rustfmt::skip]
const LANGUAGE_NAMES: &[(&str, u64)] = &[
    ("Ada", 1), ("BLISS", 2), ("C", 3), ("C_plus_plus", 4), ("Cobol", 5), ("Crystal", 6), ("D", 7),
    ("Dylan", 8), ("Fortran", 9), ("Go", 10), ("Haskell", 11), ("Java", 12), ("Julia", 13),
    ("Kotlin", 14), ("Modula2", 15), ("Modula3", 16), ("ObjC", 17), ("ObjC_plus_plus", 18),
    ("OCaml", 19), ("OpenCL_C", 20), ("Pascal", 21), ("PLI", 22), ("Python", 23),
    ("RenderScript", 24), ("Rust", 25), ("Swift", 26), ("UPC", 27), ("Zig", 28), ("Assembly", 29),
    ("HIP", 29), ("C_sharp", 30), ("Mojo", 31), ("GLSL", 32), ("GLSL_ES", 33), ("HLSL", 34),
    ("OpenCL_CPP", 35), ("CPP_for_OpenCL", 36), ("SYCL", 37), ("Ruby", 38), ("Move", 39),
    ("Hylo", 40), ("Metal", 44),
];

/// LLVM 21 renamed this convention, so it is spelled as a number, which every release reads.
const RENAMED_CONVENTION: (&str, u64) = ("DW_CC_LLVM_OpenCLKernel", 0xC7);

/// Evaluates `$body` with `$enum` as the llvm dialect's enum for a vocabulary, if it has one.
macro_rules! with_enum {
    ($vocabulary:expr, $enum:ident => $body:expr, _ => $otherwise:expr) => {
        with_enum!(@ $vocabulary, $enum, $body, $otherwise, Convention DwarfConvention
            Encoding DwarfEncoding Language DwarfLanguage Operation DwarfOperation Tag DwarfTag)
    };
    (@ $vocabulary:expr, $enum:ident, $body:expr, $otherwise:expr, $($case:ident $type:ident)*) => {
        match $vocabulary {
            $(Vocabulary::$case => {
                type $enum = $type;
                $body
            })*
            _ => $otherwise,
        }
    };
}

impl Vocabulary {
    /// What all its words start with, and the rest of each. Those that the llvm dialect has an enum
    /// for are not listed.
    #[rustfmt::skip]
    fn table(self) -> (&'static str, &'static [(&'static str, u64)]) {
        match self {
            Self::Boolean => ("", &[("false", 0), ("true", 1)]),
            Self::Checksum => ("CSK_", &[("MD5", 1), ("SHA1", 2), ("SHA256", 3)]),
            Self::Emission => ("", &[
                ("NoDebug", 0), ("FullDebug", 1), ("LineTablesOnly", 2), ("DebugDirectivesOnly", 3),
            ]),
            Self::EnumKind => ("DW_APPLE_ENUM_KIND_", &[("Closed", 0), ("Open", 1)]),
            Self::FixedPoint => ("", &[("Binary", 0), ("Decimal", 1), ("Rational", 2)]),
            Self::Flags => ("DIFlag", FLAGS),
            Self::LanguageName => ("DW_LNAME_", LANGUAGE_NAMES),
            Self::Macro => ("DW_MACINFO_", &[
                ("define", 1), ("undef", 2), ("start_file", 3), ("end_file", 4), ("vendor_ext", 255),
            ]),
            Self::NameTable => ("", &[("Default", 0), ("GNU", 1), ("None", 2), ("Apple", 3)]),
            Self::SubprogramFlags => ("DISPFlag", SUBPROGRAM_FLAGS),
            Self::Virtuality => ("DW_VIRTUALITY_", &[("none", 0), ("virtual", 1), ("pure_virtual", 2)]),
            Self::Convention | Self::Encoding | Self::Language | Self::Operation | Self::Tag => ("", &[]),
        }
    }

    /// The words for a number, if it has any.
    pub(super) fn spell(self, number: u64) -> Option<String> {
        let (prefix, table) = self.table();
        match self {
            Self::Flags | Self::SubprogramFlags => spell_flags(prefix, table, number),
            Self::Convention if number == RENAMED_CONVENTION.1 => None,
            _ => with_enum!(self,
                Cases => Some(Cases::from_number(number.try_into().ok()?)?.keyword().to_owned()),
                _ => Some(format!("{prefix}{}", table.iter().find(|each| each.1 == number)?.0))
            ),
        }
    }

    /// The number for one word, or for several with `|` between them.
    pub(super) fn number(self, words: &str) -> Option<u64> {
        let mut words = words.split('|').map(str::trim);
        words.try_fold(0, |bits, word| {
            Some(bits | word.parse().ok().or_else(|| self.number_of_word(word))?)
        })
    }

    fn number_of_word(self, word: &str) -> Option<u64> {
        if (self, word) == (Self::Convention, RENAMED_CONVENTION.0) {
            return Some(RENAMED_CONVENTION.1);
        }
        let (prefix, table) = self.table();
        let rest = word.strip_prefix(prefix)?;
        with_enum!(self,
            Cases => Some(Cases::ALL.iter().find(|case| case.keyword() == word)?.number() as u64),
            _ => Some(table.iter().find(|each| each.0 == rest)?.1)
        )
    }
}

fn spell_flags(prefix: &str, table: &[(&str, u64)], mut bits: u64) -> Option<String> {
    let mut words = Vec::new();
    for &(word, mask) in table {
        if mask != 0 && bits & mask == mask {
            bits &= !mask;
            words.push(format!("{prefix}{word}"));
        }
    }
    if words.is_empty() {
        return None;
    }
    if bits != 0 {
        words.push(bits.to_string());
    }
    Some(words.join(" | "))
}
