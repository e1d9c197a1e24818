//! The words of LLVM IR, and what they stand for in the IR. The reader and the printer share these
//! tables.

use inreg_dialects::ll;
use inreg_dialects::llvm;
use inreg_ir::{Name, OpKind};

pub(crate) use crate::keys::{CommonTypes, Keys};

/// The grammar that follows an opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    IntBinary,
    FloatBinary,
    Cast,
    /// Another operation that may be a constant expression too.
    Value,
    Memory,
    Call,
    Control,
}

/// The flags that may follow an opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flags {
    None,
    Overflow,
    Exact,
    Disjoint,
    NonNegative,
    SameSign,
    FastMath,
    NoWrap,
}

#[derive(Clone, Copy)]
pub(crate) struct Opcode {
    pub word: &'static [u8],
    pub kind: OpKind,
    pub form: Form,
    pub flags: Flags,
}

macro_rules! opcodes {
    ($($word:literal $kind:path, $form:ident $flags:ident;)*) => {
        impl Opcode {
            /// The instruction that starts with `word`. A phi is none: it is an argument of its
            /// block.
            #[inline]
            pub(crate) fn of(word: &[u8]) -> Option<Self> {
                match word {
                    $($word => Some(Self { word: $word, kind: $kind, form: Form::$form, flags: Flags::$flags }),)*
                    b"tail" | b"musttail" | b"notail" => Self::of_kind(llvm::CALL),
                    _ => None,
                }
            }

            pub(crate) fn of_kind(kind: OpKind) -> Option<Self> {
                match kind {
                    $($kind => Some(Self { word: $word, kind, form: Form::$form, flags: Flags::$flags }),)*
                    llvm::COND_BR => Self::of_kind(llvm::BR),
                    _ => None,
                }
            }

            pub(crate) fn words() -> impl Iterator<Item = &'static str> {
                [$($word.as_slice(),)* b"phi"].into_iter().filter_map(|word| str::from_utf8(word).ok())
            }
        }
    };
}

opcodes! {
    b"add" llvm::ADD, IntBinary Overflow;
    b"sub" llvm::SUB, IntBinary Overflow;
    b"mul" llvm::MUL, IntBinary Overflow;
    b"shl" llvm::SHL, IntBinary Overflow;
    b"udiv" llvm::UDIV, IntBinary Exact;
    b"sdiv" llvm::SDIV, IntBinary Exact;
    b"lshr" llvm::LSHR, IntBinary Exact;
    b"ashr" llvm::ASHR, IntBinary Exact;
    b"urem" llvm::UREM, IntBinary None;
    b"srem" llvm::SREM, IntBinary None;
    b"and" llvm::AND, IntBinary None;
    b"or" llvm::OR, IntBinary Disjoint;
    b"xor" llvm::XOR, IntBinary None;
    b"fadd" llvm::FADD, FloatBinary FastMath;
    b"fsub" llvm::FSUB, FloatBinary FastMath;
    b"fmul" llvm::FMUL, FloatBinary FastMath;
    b"fdiv" llvm::FDIV, FloatBinary FastMath;
    b"frem" llvm::FREM, FloatBinary FastMath;
    b"trunc" llvm::TRUNC, Cast Overflow;
    b"zext" llvm::ZEXT, Cast NonNegative;
    b"sext" llvm::SEXT, Cast None;
    b"fptrunc" llvm::FPTRUNC, Cast FastMath;
    b"fpext" llvm::FPEXT, Cast FastMath;
    b"fptoui" llvm::FPTOUI, Cast None;
    b"fptosi" llvm::FPTOSI, Cast None;
    b"uitofp" llvm::UITOFP, Cast NonNegative;
    b"sitofp" llvm::SITOFP, Cast None;
    b"ptrtoint" llvm::PTRTOINT, Cast None;
    b"ptrtoaddr" ll::PTRTOADDR, Cast None;
    b"inttoptr" llvm::INTTOPTR, Cast None;
    b"bitcast" llvm::BITCAST, Cast None;
    b"addrspacecast" llvm::ADDRSPACECAST, Cast None;
    b"fneg" llvm::FNEG, Value FastMath;
    b"freeze" llvm::FREEZE, Value None;
    b"icmp" llvm::ICMP, Value SameSign;
    b"fcmp" llvm::FCMP, Value FastMath;
    b"select" llvm::SELECT, Value FastMath;
    b"getelementptr" llvm::GETELEMENTPTR, Value NoWrap;
    b"extractelement" llvm::EXTRACTELEMENT, Value None;
    b"insertelement" llvm::INSERTELEMENT, Value None;
    b"shufflevector" llvm::SHUFFLEVECTOR, Value None;
    b"extractvalue" llvm::EXTRACTVALUE, Value None;
    b"insertvalue" llvm::INSERTVALUE, Value None;
    b"alloca" llvm::ALLOCA, Memory None;
    b"load" llvm::LOAD, Memory None;
    b"store" llvm::STORE, Memory None;
    b"cmpxchg" llvm::CMPXCHG, Memory None;
    b"atomicrmw" llvm::ATOMICRMW, Memory None;
    b"fence" llvm::FENCE, Memory None;
    b"va_arg" llvm::VA_ARG, Memory None;
    b"call" llvm::CALL, Call FastMath;
    b"invoke" llvm::INVOKE, Call None;
    b"callbr" ll::CALLBR, Call None;
    b"ret" llvm::RETURN, Control None;
    b"br" llvm::BR, Control None;
    b"switch" llvm::SWITCH, Control None;
    b"indirectbr" llvm::INDIRECTBR, Control None;
    b"unreachable" llvm::UNREACHABLE, Control None;
    b"resume" llvm::RESUME, Control None;
    b"landingpad" llvm::LANDINGPAD, Control None;
    b"catchswitch" ll::CATCHSWITCH, Control None;
    b"catchpad" ll::CATCHPAD, Control None;
    b"cleanuppad" ll::CLEANUPPAD, Control None;
    b"catchret" ll::CATCHRET, Control None;
    b"cleanupret" ll::CLEANUPRET, Control None;
}

impl Flags {
    /// Each flag and its bits, which are those of the llvm dialect. A flag precedes those that it
    /// implies.
    pub(crate) fn words(self) -> &'static [(&'static str, i64)] {
        match self {
            Self::None => &[],
            Self::Overflow => &[("nuw", 2), ("nsw", 1)],
            Self::Exact => &[("exact", 1)],
            Self::Disjoint => &[("disjoint", 1)],
            Self::NonNegative => &[("nneg", 1)],
            Self::SameSign => &[("samesign", 1)],
            Self::NoWrap => &[("inbounds", 3), ("nusw", 2), ("nuw", 4)],
            Self::FastMath => &[
                ("fast", 127),
                ("reassoc", 64),
                ("nnan", 1),
                ("ninf", 2),
                ("nsz", 4),
                ("arcp", 8),
                ("contract", 16),
                ("afn", 32),
            ],
        }
    }

    /// The attribute that holds them.
    pub(crate) fn key(self, keys: &Keys) -> Option<Name> {
        Some(match self {
            Self::None => return None,
            Self::Overflow => keys.overflow,
            Self::Exact => keys.exact,
            Self::Disjoint => keys.disjoint,
            Self::NonNegative => keys.non_negative,
            Self::SameSign => keys.same_sign,
            Self::FastMath => keys.fast_math,
            Self::NoWrap => keys.no_wrap,
        })
    }
}

// The position of a word in each of these is its case in the llvm dialect.
pub(crate) const INT_PREDICATES: &[&str] = &[
    "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge",
];
pub(crate) const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];
/// The dialect skips 3, and a word is never `?`.
pub(crate) const ORDERINGS: &[&str] = &[
    "?",
    "unordered",
    "monotonic",
    "?",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
];
pub(crate) const TAIL_CALLS: &[&str] = &["?", "tail", "musttail", "notail"];
#[rustfmt::skip]
pub(crate) const ATOMIC_OPERATIONS: &[&str] = &[
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
];
#[rustfmt::skip]
pub(crate) const LINKAGES: &[&str] = &[
    "external", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "appending", "internal",
    "private", "extern_weak", "common",
];

/// Whether a word names a calling convention. Each release adds some, always named in one of these
/// ways.
pub(crate) fn is_calling_convention(word: &[u8]) -> bool {
    let targets: [&[u8]; 4] = [b"ptx_", b"spir_", b"amdgpu_", b"aarch64_"];
    word.ends_with(b"cc")
        || matches!(word, [b'c', b'c', b'0'..=b'9', ..])
        || targets.iter().any(|t| word.starts_with(t))
}

/// An intrinsic whose calls are an op of their own, because passes care about them.
pub(crate) struct Intrinsic {
    /// Its name, without the types that overload it.
    pub name: &'static str,
    pub kind: OpKind,
    pub params: &'static [Param],
    pub has_result: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Param {
    /// An operand whose type is part of the name.
    Pointer,
    /// An integer operand whose type is part of the name.
    Length,
    /// Any other operand.
    Plain,
    /// A constant integer, which is the attribute of this name.
    Immediate(&'static str),
}

/// The size that lifetime markers have before LLVM 22.
pub(crate) const LIFETIME_SIZE: Param = Param::Immediate("ll.size");

/// A name precedes those that are a prefix of it.
pub(crate) const INTRINSICS: &[Intrinsic] = {
    use Param::{Immediate, Length, Plain, Pointer};
    const VOLATILE: Param = Immediate("isVolatile");
    const fn void(name: &'static str, kind: OpKind, params: &'static [Param]) -> Intrinsic {
        Intrinsic {
            name,
            kind,
            params,
            has_result: false,
        }
    }
    const fn valued(name: &'static str, kind: OpKind, params: &'static [Param]) -> Intrinsic {
        Intrinsic {
            name,
            kind,
            params,
            has_result: true,
        }
    }
    &[
        void("llvm.lifetime.start", llvm::INTR_LIFETIME_START, &[Pointer]),
        void(
            "llvm.lifetime.start",
            llvm::INTR_LIFETIME_START,
            &[LIFETIME_SIZE, Pointer],
        ),
        void("llvm.lifetime.end", llvm::INTR_LIFETIME_END, &[Pointer]),
        void(
            "llvm.lifetime.end",
            llvm::INTR_LIFETIME_END,
            &[LIFETIME_SIZE, Pointer],
        ),
        void(
            "llvm.memcpy.inline",
            llvm::INTR_MEMCPY_INLINE,
            &[Pointer, Pointer, Immediate("len"), VOLATILE],
        ),
        void(
            "llvm.memcpy",
            llvm::INTR_MEMCPY,
            &[Pointer, Pointer, Length, VOLATILE],
        ),
        void(
            "llvm.memmove",
            llvm::INTR_MEMMOVE,
            &[Pointer, Pointer, Length, VOLATILE],
        ),
        void(
            "llvm.memset.inline",
            llvm::INTR_MEMSET_INLINE,
            &[Pointer, Plain, Immediate("len"), VOLATILE],
        ),
        void(
            "llvm.memset",
            llvm::INTR_MEMSET,
            &[Pointer, Plain, Length, VOLATILE],
        ),
        valued(
            "llvm.invariant.start",
            llvm::INTR_INVARIANT_START,
            &[Immediate("size"), Pointer],
        ),
        void(
            "llvm.invariant.end",
            llvm::INTR_INVARIANT_END,
            &[Plain, Immediate("size"), Pointer],
        ),
        valued(
            "llvm.launder.invariant.group",
            llvm::INTR_LAUNDER_INVARIANT_GROUP,
            &[Pointer],
        ),
        valued(
            "llvm.strip.invariant.group",
            llvm::INTR_STRIP_INVARIANT_GROUP,
            &[Pointer],
        ),
        void("llvm.fake.use", ll::FAKE_USE, &[Plain]),
        void("llvm.assume", llvm::INTR_ASSUME, &[Plain]),
    ]
};

impl Intrinsic {
    /// The intrinsic of this name that takes `count` arguments.
    pub(crate) fn named(name: &[u8], count: usize) -> Option<&'static Self> {
        // What follows must be types: `llvm.memcpy.inline.p0` and `llvm.memcpy.element.p0` are not
        // `llvm.memcpy`.
        let is_types = |rest: &[u8]| matches!(rest, [] | [b'.', b'p' | b'i', b'0'..=b'9', ..]);
        let fits = |known: &&Self| {
            name.strip_prefix(known.name.as_bytes())
                .is_some_and(is_types)
        };
        INTRINSICS
            .iter()
            .filter(|known| known.params.len() == count)
            .find(fits)
    }
}
