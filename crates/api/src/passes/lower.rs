//! The steps from the structured dialects to the llvm dialect.

use inreg_ir::{Body, Op};
use inreg_lower::{Dialects, Hoister, convert};

use super::{Action, Log, Pass, PassInfo, PassOption, sme};

const ARM_SVE: PassOption = PassOption::switch(
    "enable-arm-sve",
    "Also lower arm_sve, and make masks with `whilelt`",
);

pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::new(
        "loop-invariant-code-motion",
        "Move ops that compute the same on each iteration out of their loop",
        Action::Function(|_| Box::new(Hoister::default())),
    ),
    PassInfo::module(
        "lower-affine",
        "Lower affine ops to arith, scf, memref and vector",
        |body, _| inreg_lower::lower_affine(body),
    ),
    PassInfo::module(
        "fix-vector-length",
        "Make scalable vectors fixed, with a vscale of 1",
        |body, _| inreg_lower::fix_vector_length(body),
    ),
    PassInfo::module(
        "convert-vector-to-scf",
        "Rewrite vector ops as loops and simple ops on rows",
        |body, _| inreg_lower::expand(body, Dialects::VECTOR),
    )
    .with_options(&[
        PassOption::ignored("full-unroll"),
        PassOption::ignored("target-rank"),
        PassOption::ignored("lower-tensors"),
        PassOption::ignored("lower-scalable"),
        PassOption::ignored("lowering-strategy"),
    ]),
    PassInfo::alias(
        "lower-vector-mask",
        "Another name for --convert-vector-to-scf",
        "convert-vector-to-scf",
    ),
    PassInfo::alias(
        "lower-vector-multi-reduction",
        "Another name for --convert-vector-to-scf",
        "convert-vector-to-scf",
    ),
    PassInfo::module(
        "arith-expand",
        "Rewrite the ops of arith that LLVM lacks",
        |body, _| inreg_lower::expand(body, Dialects::ARITH),
    ),
    PassInfo::module(
        "arm-sve-legalize-vector-storage",
        "Give stack slots of scalable vectors a form that SVE can store",
        |body, _| inreg_lower::legalize_vector_storage(body),
    ),
    PassInfo::module(
        "convert-scf-to-cf",
        "Lower loops and conditions to branches",
        |body, _| inreg_lower::convert_scf_to_cf(body),
    ),
    PassInfo::module(
        "convert-vector-to-llvm",
        "Lower vector to the llvm dialect",
        |body, log| {
            if log.settings.value(sme::ENABLE) != 0 {
                sme::convert_to_llvm(body, log)?;
            }
            let sve = if log.settings.value(ARM_SVE) != 0 {
                Dialects::ARM_SVE
            } else {
                Dialects::empty()
            };
            convert(body, Dialects::VECTOR | sve)
        },
    )
    .with_options(&[
        ARM_SVE,
        sme::ENABLE,
        PassOption::ignored("reassociate-fp-reductions"),
        PassOption::ignored("force-32bit-vector-indices"),
        PassOption::ignored("vector-contract-lowering"),
        PassOption::ignored("vector-transpose-lowering"),
    ]),
    PassInfo::module(
        "convert-arith-to-llvm",
        "Lower arith to the llvm dialect",
        |body, _| convert(body, Dialects::ARITH),
    ),
    PassInfo::module(
        "convert-math-to-llvm",
        "Lower math to the llvm dialect",
        |body, _| convert(body, Dialects::MATH),
    ),
    PassInfo::alias(
        "convert-math-to-libm",
        "Another name for --convert-math-to-llvm",
        "convert-math-to-llvm",
    ),
    PassInfo::module(
        "convert-index-to-llvm",
        "Lower index to the llvm dialect",
        |body, _| convert(body, Dialects::INDEX),
    ),
    PassInfo::module(
        "convert-ub-to-llvm",
        "Lower ub to the llvm dialect",
        |body, _| convert(body, Dialects::UB),
    ),
    PassInfo::module(
        "convert-cf-to-llvm",
        "Lower cf to the llvm dialect",
        |body, _| convert(body, Dialects::CF),
    ),
    PassInfo::module(
        "convert-func-to-llvm",
        "Lower func to the llvm dialect",
        |body, _| convert(body, Dialects::FUNC),
    ),
    PassInfo::pipeline(
        "expand-strided-metadata",
        "Nothing: --finalize-memref-to-llvm lowers every view",
        |_| String::new(),
    ),
    PassInfo::module(
        "finalize-memref-to-llvm",
        "Lower memref to the llvm dialect",
        |body, _| convert(body, Dialects::MEMREF),
    ),
    PassInfo::module(
        "convert-to-llvm",
        "Lower affine, scf and all of the above to the llvm dialect",
        |body, log| inreg_lower::convert_to_llvm(body, log.settings.value(ARM_SVE) != 0),
    )
    .with_options(&[ARM_SVE]),
    PassInfo::module(
        "reconcile-unrealized-casts",
        "Remove the casts between lowered ops that undo each other",
        |body, _| inreg_lower::reconcile_unrealized_casts(body),
    ),
    PassInfo::pipeline(
        "test-lower-to-llvm",
        "Lower everything to the llvm dialect, and clean up",
        |_| "convert-to-llvm,reconcile-unrealized-casts,canonicalize,cse".to_owned(),
    ),
];

impl Pass for Hoister {
    fn run(&mut self, body: &mut Body<'_>, function: Op, _: &mut Log<'_>) -> bool {
        Hoister::run(self, body, function) > 0
    }
}
