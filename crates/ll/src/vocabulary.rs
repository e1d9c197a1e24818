//! The words of LLVM IR, and what they stand for in the IR. The reader and the printer share these
//! tables.

use inreg_dialects::llvm::{self, Fastmath, NoWrap, Overflow};
use inreg_dialects::{Enum, ll};
use inreg_ir::{Name, OpKind};

use crate::keys::Keys;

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

            #[inline]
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
    /// Each flag and its bits. A flag precedes those that it implies.
    pub(crate) fn words(self) -> &'static [(&'static str, u32)] {
        const OVERFLOW: &[(&str, u32)] =
            &[("nuw", Overflow::NUW.bits()), ("nsw", Overflow::NSW.bits())];
        const NO_WRAP: &[(&str, u32)] = &[
            ("inbounds", NoWrap::INBOUNDS.bits()),
            ("nusw", NoWrap::NUSW.bits()),
            ("nuw", NoWrap::NUW.bits()),
        ];
        const FAST_MATH: &[(&str, u32)] = &[
            ("fast", Fastmath::FAST.bits()),
            ("reassoc", Fastmath::REASSOC.bits()),
            ("nnan", Fastmath::NNAN.bits()),
            ("ninf", Fastmath::NINF.bits()),
            ("nsz", Fastmath::NSZ.bits()),
            ("arcp", Fastmath::ARCP.bits()),
            ("contract", Fastmath::CONTRACT.bits()),
            ("afn", Fastmath::AFN.bits()),
        ];
        match self {
            Self::None => &[],
            Self::Overflow => OVERFLOW,
            Self::Exact => &[("exact", 1)],
            Self::Disjoint => &[("disjoint", 1)],
            Self::NonNegative => &[("nneg", 1)],
            Self::SameSign => &[("samesign", 1)],
            Self::NoWrap => NO_WRAP,
            Self::FastMath => FAST_MATH,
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

/// An enum of the llvm dialect whose cases are keywords of LLVM IR.
pub(crate) trait Keyword: Enum + 'static {
    /// The cases that the text can name.
    fn cases() -> &'static [Self];

    /// How LLVM IR spells the case.
    fn word(self) -> &'static str;
}

/// `$skipped` is how many of the first cases are said by leaving the keyword out.
macro_rules! keywords {
    ($($name:ident $skipped:literal,)*) => {$(
        impl Keyword for llvm::$name {
            fn cases() -> &'static [Self] {
                &Self::ALL[$skipped..]
            }

            #[inline]
            fn word(self) -> &'static str {
                // The dialect puts an underscore before words that C++ reserves.
                self.keyword().strip_prefix('_').unwrap_or(self.keyword())
            }
        }
    )*};
}

keywords! {
    ICmpPredicate 0, FCmpPredicate 0, AtomicOperation 0, Linkage 0, Visibility 0, Comdat 0,
    Ordering 1, TailCall 1, UnnamedAddr 1,
}

/// Whether ops of this kind are debug records.
#[inline]
pub fn is_debug_record(kind: OpKind) -> bool {
    matches!(
        kind,
        llvm::INTR_DBG_DECLARE | llvm::INTR_DBG_VALUE | llvm::INTR_DBG_LABEL | ll::DBG_RECORD
    )
}
