//! Calling conventions: their numbers, their keywords, and how an op holds one.

use inreg_dialects::llvm::{self, CallingConvention, attrs::CconvAttr};
use inreg_dialects::{Enum, ll};
use inreg_ir::{Body, Context, NamedAttr, Op, Type};

/// The conventions that have a keyword. Any other is written `cc N`.
#[rustfmt::skip]
const KEYWORDS: &[(u32, &str)] = &[
    (0, "ccc"), (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (12, "webkit_jscc"), (13, "anyregcc"),
    (14, "preserve_mostcc"), (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"),
    (18, "tailcc"), (19, "cfguard_checkcc"), (20, "swifttailcc"), (21, "preserve_nonecc"),
    (64, "x86_stdcallcc"), (65, "x86_fastcallcc"), (66, "arm_apcscc"), (67, "arm_aapcscc"),
    (68, "arm_aapcs_vfpcc"), (69, "msp430_intrcc"), (70, "x86_thiscallcc"), (71, "ptx_kernel"),
    (72, "ptx_device"), (75, "spir_func"), (76, "spir_kernel"), (77, "intel_ocl_bicc"),
    (78, "x86_64_sysvcc"), (79, "win64cc"), (80, "x86_vectorcallcc"), (81, "hhvmcc"),
    (82, "hhvm_ccc"), (83, "x86_intrcc"), (84, "avr_intrcc"), (85, "avr_signalcc"),
    (87, "amdgpu_vs"), (88, "amdgpu_gs"), (89, "amdgpu_ps"), (90, "amdgpu_cs"),
    (91, "amdgpu_kernel"), (92, "x86_regcallcc"), (93, "amdgpu_hs"), (95, "amdgpu_ls"),
    (96, "amdgpu_es"), (97, "aarch64_vector_pcs"), (98, "aarch64_sve_vector_pcs"),
    (100, "amdgpu_gfx"), (102, "aarch64_sme_preservemost_from_x0"),
    (103, "aarch64_sme_preservemost_from_x2"), (104, "amdgpu_cs_chain"),
    (105, "amdgpu_cs_chain_preserve"), (106, "m68k_rtdcc"), (107, "graalcc"),
    (110, "riscv_vector_cc"), (111, "aarch64_sme_preservemost_from_x1"),
    (124, "amdgpu_gfx_whole_wave"), (125, "cheriot_compartmentcallcc"),
    (126, "cheriot_compartmentcalleecc"), (127, "cheriot_librarycallcc"),
];

/// The number of a convention's keyword.
pub(crate) fn number_of(word: &[u8]) -> Option<u32> {
    // The reader asks about every word that follows `call`, and few are as these.
    if !word.ends_with(b"cc") && !word.contains(&b'_') {
        return None;
    }
    let found = KEYWORDS.iter().find(|known| known.1.as_bytes() == word);
    found.map(|known| known.0)
}

/// The number of `riscv_vls_cc(bits)`.
pub(crate) fn riscv_vls(bits: u64) -> Option<u32> {
    (bits.is_power_of_two() && (32..=65536).contains(&bits)).then(|| 112 + bits.ilog2() - 5)
}

/// The keyword of a convention, if every release that has the convention reads it.
pub(crate) fn keyword(number: u32) -> Option<&'static str> {
    const WITHDRAWN: u32 = 12;
    let found = KEYWORDS.iter().find(|known| known.0 == number);
    found.filter(|_| number != WITHDRAWN).map(|known| known.1)
}

/// LLVM's number for the calling convention of a function or a call.
pub fn convention(body: &Body<'_>, op: Op) -> u32 {
    let cx = body.cx();
    let declared = body.attr(op, llvm::FuncOp::C_CONV);
    let declared = declared.and_then(|attr| Some(CconvAttr::of(cx, attr)?.value().number()));
    let number = declared.or_else(|| body.int_attr(op, ll::CONVENTION));
    number.unwrap_or(0) as u32
}

/// The attribute that gives a function or a call this convention. That of C needs none.
pub fn convention_attr(cx: &Context, number: u32) -> Option<NamedAttr> {
    let (name, value) = match CallingConvention::from_number(number.into()) {
        Some(CallingConvention::Ccc) => return None,
        Some(case) => (llvm::FuncOp::C_CONV, CconvAttr::build(cx, case).build()),
        None => (ll::CONVENTION, cx.int_attr(Type::I32, number.into())),
    };
    Some(NamedAttr {
        name: cx.name(name),
        value,
    })
}
