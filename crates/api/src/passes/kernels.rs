//! The tuned paths from linalg.

use inreg_kernels::Target;

use super::{PassInfo, PassOption, Words};

const TARGET: PassOption = PassOption {
    name: "target",
    summary: "The instructions to use: sve, sme or sme2",
    default: 1,
    words: Words::Named(&[("sve", 0), ("sme", 1), ("sme2", 2)]),
};

pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::module(
        "linalg-to-kernels",
        "Replace linalg ops on memrefs by tuned SME or SVE code",
        |body, log| {
            let target = match log.settings.value(TARGET) {
                0 => Target::Sve,
                1 => Target::Sme,
                _ => Target::Sme2,
            };
            inreg_kernels::generate(body, Some(target));
            Ok(())
        },
    )
    .with_options(&[TARGET]),
    PassInfo::module(
        "form-multi-vector-loads",
        "Load two or four vector registers at once, with SME2",
        |body, _| inreg_kernels::form_multi_vector_loads(body),
    ),
];
