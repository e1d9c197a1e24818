//! The steps from the structured dialects to the llvm dialect.

use super::PassInfo;

pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::module("lower-affine", "Lower affine ops to arith, scf, memref and vector", |body, _| {
        inreg_lower::lower_affine(body)
    }),
    PassInfo::module("convert-scf-to-cf", "Lower loops and conditions to branches", |body, _| {
        inreg_lower::convert_scf_to_cf(body)
    }),
];
