//! What the kernel generator knows about a processor.

use inreg_ir::{Context, Type};
use inreg_rewrite::Target;

use crate::lanes::Length;

/// The vectors, registers and caches of a family of processors. Every size in a kernel follows
/// from these numbers.
///
/// A kernel is portable IR, so it is correct on any processor of its target. The description only
/// decides how fast it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// The width of a vector, or its least width if it is scalable.
    bits: i64,
    extension: Extension,
    /// How many vector registers a block of sums and its factors may take.
    pub(crate) registers: i64,
    /// Bytes of data in the first two levels of cache.
    pub(crate) caches: [i64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extension {
    /// SSE or AVX. These two have vectors of a fixed length.
    X86,
    Neon,
    Sve,
    Sme,
    Sme2,
}

/// Whether kernels may call intrinsics of LLVM for instructions that MLIR has no ops for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsics {
    /// They may not, so the interpreter can run them.
    Avoided,
    /// They may set FPCR.EBF to multiply `bf16` in pairs, and use SME2's multiply-adds for one row.
    Allowed,
}

const KB: i64 = 1024;
/// The alignment of what kernels allocate. It is also the widest vector of a fixed length.
pub(crate) const CACHE_LINE: i64 = 64;

impl Machine {
    /// Any x86-64 processor. Without fused multiply-adds, a product takes a register of its own.
    pub const SSE2: Self = Self::x86(128, 15, [32 * KB, 256 * KB]);
    /// x86-64 with AVX2 and FMA.
    pub const AVX2: Self = Self::x86(256, 16, [32 * KB, 512 * KB]);
    /// x86-64 with AVX-512.
    pub const AVX512: Self = Self::x86(512, 32, [32 * KB, 1024 * KB]);
    /// Any AArch64 processor.
    pub const NEON: Self = Self {
        bits: 128,
        extension: Extension::Neon,
        registers: 32,
        caches: [64 * KB, 512 * KB],
    };
    /// SVE, outside streaming mode.
    pub const SVE: Self = Self::scalable(Extension::Sve);
    /// SME, and streaming SVE.
    pub const SME: Self = Self::scalable(Extension::Sme);
    /// SME with the multi-vector instructions of SME2.
    pub const SME2: Self = Self::scalable(Extension::Sme2);

    const fn x86(bits: i64, registers: i64, caches: [i64; 2]) -> Self {
        Self {
            bits,
            extension: Extension::X86,
            registers,
            caches,
        }
    }

    const fn scalable(extension: Extension) -> Self {
        Self {
            bits: 128,
            extension,
            registers: 32,
            caches: [64 * KB, 2048 * KB],
        }
    }

    /// The description of a target. That of the host depends on the processor that runs inreg.
    pub fn of(target: Target) -> Self {
        match target {
            Target::Sve => Self::SVE,
            Target::Sme => Self::SME,
            Target::Sme2 => Self::SME2,
            _ => Self::host(),
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn host() -> Self {
        if is_x86_feature_detected!("avx512bw") {
            Self::AVX512
        } else if is_x86_feature_detected!("avx2") {
            Self::AVX2
        } else {
            Self::SSE2
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn host() -> Self {
        Self::NEON
    }

    pub(crate) fn is_scalable(self) -> bool {
        !matches!(self.extension, Extension::X86 | Extension::Neon)
    }

    /// Whether one instruction gives the maximum or the minimum of floats, with NaN and the sign of
    /// zero as MLIR defines them.
    pub(crate) fn has_float_extrema(self) -> bool {
        self.extension != Extension::X86
    }

    /// Whether it has the ZA array.
    pub(crate) fn has_tiles(self) -> bool {
        matches!(self.extension, Extension::Sme | Extension::Sme2)
    }

    /// Whether one instruction can move two or four vectors.
    pub(crate) fn has_multi_vectors(self) -> bool {
        self.extension == Extension::Sme2
    }

    /// Whether it has instructions that gather and scatter such vectors. SVE has them for lanes of
    /// 32 or 64 bits, and not in streaming mode.
    pub(crate) fn can_gather(self, length: Length) -> bool {
        self.extension == Extension::Sve && length.least <= 4
    }

    /// How many elements of a type fill a register, if kernels compute with that type.
    pub(crate) fn length_of(self, cx: &Context, element: Type) -> Option<Length> {
        Some(Length {
            least: self.bits / 8 / bytes_of(cx, element)?,
            is_scalable: self.is_scalable(),
        })
    }

    /// The bytes in a vector. For a scalable one this is a guess, 512 bits, which only tunes sizes.
    pub(crate) fn likely_vector_bytes(self) -> i64 {
        if self.is_scalable() {
            64
        } else {
            self.bits / 8
        }
    }

    /// What `vscale` is, by the same guess.
    pub(crate) fn likely_vscale(self) -> i64 {
        self.likely_vector_bytes() * 8 / self.bits
    }

    /// How many lanes a vector is likely to have, by the same guess.
    pub(crate) fn likely_lanes(self, length: Length) -> i64 {
        length.least * self.likely_vscale()
    }
}

/// The size of an element, if kernels compute with its type.
pub(crate) fn bytes_of(cx: &Context, element: Type) -> Option<i64> {
    use Type as T;
    let held = [
        T::I1,
        cx.int_type(4),
        T::I8,
        T::I16,
        T::I32,
        T::I64,
        T::INDEX,
        T::F16,
        T::BF16,
        T::F32,
        T::F64,
    ];
    let bits = cx.ty(element).bit_width()?;
    held.contains(&element)
        .then_some(i64::from(bits.div_ceil(8)))
}

/// Whether an element takes a whole byte in memory, but uses only some of its bits.
pub(crate) fn is_sub_byte(cx: &Context, element: Type) -> bool {
    cx.int_width(element).is_some_and(|bits| bits < 8)
}

/// Whether a tile of ZA can be loaded from elements of a type that kernels compute with.
pub(crate) fn fits_tile(cx: &Context, element: Type) -> bool {
    element != Type::INDEX && !is_sub_byte(cx, element)
}
