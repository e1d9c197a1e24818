//! The numbers that stand for opcodes, flags and the cases of enums. Reading and writing share
//! these tables.

use inreg_dialects::ll;
use inreg_dialects::llvm::{
    self, Comdat, FCmpPredicate, Fastmath, ICmpPredicate, Linkage, Ordering, Overflow, TailCall,
    UnnamedAddr, Visibility,
};
use inreg_ir::{Name, OpKind};
use inreg_ll::Keys;

use crate::Result;
use crate::bitstream::Fields;

/// The cases of something, each with its number in bitcode.
pub(crate) struct Cases<T: 'static> {
    what: &'static str,
    cases: &'static [(u64, T)],
}

impl<T: Copy + PartialEq> Cases<T> {
    /// The case that `number`, an operand of `fields`, stands for.
    #[inline]
    pub(crate) fn decode(&self, number: u64, fields: &Fields<'_>) -> Result<T> {
        let found = self.cases.iter().find(|case| case.0 == number);
        found
            .map(|case| case.1)
            .ok_or_else(|| fields.undefined(self.what, number))
    }

    /// The case that the next operand stands for. A missing operand is 0.
    #[inline]
    pub(crate) fn read(&self, fields: &mut Fields<'_>) -> Result<T> {
        self.decode(fields.optional(), fields)
    }

    #[inline]
    pub(crate) fn find(&self, is_it: impl Fn(T) -> bool) -> Option<u64> {
        let found = self.cases.iter().find(|case| is_it(case.1));
        found.map(|case| case.0)
    }

    #[inline]
    pub(crate) fn encode(&self, case: T) -> u64 {
        self.find(|known| known == case)
            .expect("the table has every case")
    }
}

macro_rules! cases {
    ($name:ident: $type:ty, $what:literal, $($number:literal $case:expr),* $(,)?) => {
        pub(crate) const $name: Cases<$type> = Cases { what: $what, cases: &[$(($number, $case)),*] };
    };
}

cases! { INT_OPERATIONS: OpKind, "integer operation",
    0 llvm::ADD, 1 llvm::SUB, 2 llvm::MUL, 3 llvm::UDIV, 4 llvm::SDIV, 5 llvm::UREM, 6 llvm::SREM,
    7 llvm::SHL, 8 llvm::LSHR, 9 llvm::ASHR, 10 llvm::AND, 11 llvm::OR, 12 llvm::XOR,
}
cases! { FLOAT_OPERATIONS: OpKind, "floating-point operation",
    0 llvm::FADD, 1 llvm::FSUB, 2 llvm::FMUL, 4 llvm::FDIV, 6 llvm::FREM,
}
cases! { UNARY_OPERATIONS: OpKind, "unary operation", 0 llvm::FNEG }
cases! { CASTS: OpKind, "cast",
    0 llvm::TRUNC, 1 llvm::ZEXT, 2 llvm::SEXT, 3 llvm::FPTOUI, 4 llvm::FPTOSI, 5 llvm::UITOFP,
    6 llvm::SITOFP, 7 llvm::FPTRUNC, 8 llvm::FPEXT, 9 llvm::PTRTOINT, 10 llvm::INTTOPTR,
    11 llvm::BITCAST, 12 llvm::ADDRSPACECAST, 13 ll::PTRTOADDR,
}

/// The predicates of `icmp` are numbered from this on.
pub(crate) const FIRST_INT_PREDICATE: u64 = 32;
cases! { INT_PREDICATES: ICmpPredicate, "predicate",
    32 ICmpPredicate::Eq, 33 ICmpPredicate::Ne, 34 ICmpPredicate::Ugt, 35 ICmpPredicate::Uge,
    36 ICmpPredicate::Ult, 37 ICmpPredicate::Ule, 38 ICmpPredicate::Sgt, 39 ICmpPredicate::Sge,
    40 ICmpPredicate::Slt, 41 ICmpPredicate::Sle,
}
cases! { FLOAT_PREDICATES: FCmpPredicate, "predicate",
    0 FCmpPredicate::False, 1 FCmpPredicate::Oeq, 2 FCmpPredicate::Ogt, 3 FCmpPredicate::Oge,
    4 FCmpPredicate::Olt, 5 FCmpPredicate::Ole, 6 FCmpPredicate::One, 7 FCmpPredicate::Ord,
    8 FCmpPredicate::Uno, 9 FCmpPredicate::Ueq, 10 FCmpPredicate::Ugt, 11 FCmpPredicate::Uge,
    12 FCmpPredicate::Ult, 13 FCmpPredicate::Ule, 14 FCmpPredicate::Une, 15 FCmpPredicate::True,
}
cases! { ORDERINGS: Ordering, "atomic ordering",
    0 Ordering::NotAtomic, 1 Ordering::Unordered, 2 Ordering::Monotonic, 3 Ordering::Acquire,
    4 Ordering::Release, 5 Ordering::AcqRel, 6 Ordering::SeqCst,
}

/// The operand of a call that holds its calling convention also holds these flags.
pub(crate) mod call {
    pub(crate) const CONVENTION_SHIFT: u32 = 1;
    pub(crate) const MAX_CONVENTION: u32 = 1023;
    pub(crate) const TAIL_KIND: u64 = 1 | 1 << 14 | 1 << 16;
    pub(crate) const EXPLICIT_TYPE: u64 = 1 << 15;
    pub(crate) const HAS_FAST_MATH: u64 = 1 << 17;
    /// That of an `invoke` has the convention in its lowest bits, and only this flag.
    pub(crate) const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
    /// In an operand bundle, this precedes an operand that is metadata.
    pub(crate) const BUNDLED_METADATA: u64 = 0x8000_0000;
}
cases! { TAIL_CALLS: TailCall, "kind of tail call",
    0 TailCall::None, 1 TailCall::Tail, 0x4001 TailCall::Musttail, 0x4000 TailCall::Musttail,
    0x1_0000 TailCall::Notail,
}

/// The operand of an `alloca` that holds its alignment, in two parts, also holds these flags.
pub(crate) mod alloca {
    pub(crate) const IN_ALLOCA: u64 = 1 << 5;
    pub(crate) const EXPLICIT_TYPE: u64 = 1 << 6;
    pub(crate) const SWIFT_ERROR: u64 = 1 << 7;

    pub(crate) fn pack_alignment(exponent: u64) -> u64 {
        exponent & 31 | exponent >> 5 << 8
    }

    pub(crate) fn unpack_alignment(packed: u64) -> u64 {
        packed & 31 | (packed >> 8 & 7) << 5
    }
}

/// The operand of a variable that says whether it is constant also holds these.
pub(crate) mod variable {
    pub(crate) const CONSTANT: u64 = 1;
    pub(crate) const EXPLICIT_TYPE: u64 = 2;
    pub(crate) const ADDRESS_SPACE_SHIFT: u32 = 2;
}

cases! { LINKAGES: Linkage, "linkage",
    0 Linkage::External, 2 Linkage::Appending, 3 Linkage::Internal, 7 Linkage::ExternWeak,
    8 Linkage::Common, 9 Linkage::Private, 12 Linkage::AvailableExternally, 16 Linkage::Weak,
    17 Linkage::WeakOdr, 18 Linkage::Linkonce, 19 Linkage::LinkonceOdr,
}
cases! { VISIBILITIES: Visibility, "visibility",
    0 Visibility::Default, 1 Visibility::Hidden, 2 Visibility::Protected,
}
cases! { UNNAMED_ADDRESSES: UnnamedAddr, "kind of unnamed_addr",
    0 UnnamedAddr::None, 1 UnnamedAddr::UnnamedAddr, 2 UnnamedAddr::LocalUnnamedAddr,
}
cases! { COMDATS: Comdat, "kind of comdat",
    1 Comdat::Any, 2 Comdat::Exactmatch, 3 Comdat::Largest, 4 Comdat::Nodeduplicate,
    5 Comdat::Samesize,
}

// The IR holds these as keywords. An empty one stands for an absent attribute.
cases! { DLL_STORAGES: &str, "DLL storage class", 0 "", 1 "dllimport", 2 "dllexport" }
cases! { TLS_MODELS: &str, "model of thread-local storage",
    1 "", 2 "localdynamic", 3 "initialexec", 4 "localexec",
}
cases! { CODE_MODELS: &str, "code model",
    0 "", 1 "tiny", 2 "small", 3 "kernel", 4 "medium", 5 "large",
}

/// The keyword for each bit of a variable's sanitizer flags.
pub(crate) const SANITIZERS: [&str; 4] = [
    "no_sanitize_address",
    "no_sanitize_hwaddress",
    "sanitize_memtag",
    "sanitize_address_dyninit",
];

/// The names of the two synchronization scopes that have fixed ids. The second is the default.
pub(crate) const FIXED_SYNC_SCOPES: [&str; 2] = ["singlethread", ""];

/// The attribute for each bit of the flags of inline assembly.
pub(crate) fn asm_flags(keys: &Keys) -> [Name; 4] {
    [
        keys.has_side_effects,
        keys.is_align_stack,
        keys.is_intel,
        keys.can_unwind,
    ]
}

/// What the last, optional operand of an instruction holds.
#[derive(Clone, Copy)]
pub(crate) enum Flags {
    /// A unit attribute of this name, as 1.
    Unit(Name),
    /// [`OVERFLOW_BITS`]
    Overflow,
    /// [`FAST_MATH_BITS`]
    FastMath,
}

impl Flags {
    pub(crate) fn of(kind: OpKind, keys: &Keys) -> Option<Self> {
        Some(match kind {
            llvm::ADD | llvm::SUB | llvm::MUL | llvm::SHL | llvm::TRUNC => Self::Overflow,
            llvm::UDIV | llvm::SDIV | llvm::LSHR | llvm::ASHR => Self::Unit(keys.exact),
            llvm::OR => Self::Unit(keys.disjoint),
            llvm::ZEXT | llvm::UITOFP => Self::Unit(keys.non_negative),
            llvm::ICMP => Self::Unit(keys.same_sign),
            llvm::FADD | llvm::FSUB | llvm::FMUL | llvm::FDIV | llvm::FREM | llvm::FNEG => {
                Self::FastMath
            }
            llvm::FPTRUNC | llvm::FPEXT | llvm::FCMP | llvm::SELECT => Self::FastMath,
            _ => return None,
        })
    }
}

pub(crate) const OVERFLOW_BITS: [(u64, Overflow); 2] = [(1, Overflow::NUW), (2, Overflow::NSW)];

/// The lowest bit is how releases before LLVM 6 said `fast`. It is read, but not written.
pub(crate) const FAST_MATH_BITS: [(u64, Fastmath); 8] = [
    (1, Fastmath::FAST),
    (2, Fastmath::NNAN),
    (4, Fastmath::NINF),
    (8, Fastmath::NSZ),
    (16, Fastmath::ARCP),
    (32, Fastmath::CONTRACT),
    (64, Fastmath::AFN),
    (128, Fastmath::REASSOC),
];

/// An alignment is stored as its logarithm plus one, and as 0 if none is stated.
#[inline]
pub(crate) fn decode_alignment(exponent: u64, fields: &Fields<'_>) -> Result<Option<i64>> {
    match exponent {
        0 => Ok(None),
        1..=33 => Ok(Some(1 << (exponent - 1))),
        _ => Err(fields.error("this alignment is above the limit of 4 GiB")),
    }
}

#[inline]
pub(crate) fn encode_alignment(alignment: Option<i64>) -> u64 {
    let exponent = alignment.and_then(i64::checked_ilog2);
    exponent.map_or(0, |exponent| u64::from(exponent) + 1)
}
