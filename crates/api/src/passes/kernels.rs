//! The tuned paths from linalg.

pub use inreg_kernels::{Intrinsics, Machine};
use inreg_rewrite::Target;

use crate::pass::{ModulePass, OptionList, Pass, WholeModule};
use crate::{Diagnostic, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<LinalgToKernels>(),
    PassInfo::of_module_pass::<FormMultiVectorLoads>(),
];

/// `--linalg-to-kernels`: replaces linalg ops on memrefs by calls of tuned kernels.
#[derive(Clone, Copy, Debug)]
pub struct LinalgToKernels {
    /// The processor to tune for.
    pub machine: Machine,
    /// Whether kernels may use instructions that the interpreter lacks.
    pub intrinsics: Intrinsics,
}

impl Default for LinalgToKernels {
    fn default() -> Self {
        Self {
            machine: Machine::SME,
            intrinsics: Intrinsics::Avoided,
        }
    }
}

impl Pass for LinalgToKernels {
    const NAME: &str = "linalg-to-kernels";
    const SUMMARY: &str = "Replace linalg ops on memrefs by calls of tuned kernels";

    fn options(&mut self, list: &mut OptionList<'_>) {
        let machines = [
            ("sve", Machine::SVE),
            ("sme", Machine::SME),
            ("sme2", Machine::SME2),
            ("sse2", Machine::SSE2),
            ("avx2", Machine::AVX2),
            ("avx512", Machine::AVX512),
            ("neon", Machine::NEON),
            ("host", Machine::of(Target::Host)),
        ];
        let summary = "The processor to tune for: sve, sme, sme2, sse2, avx2, avx512, neon or host";
        list.choice("target", summary, &mut self.machine, &machines);
        let summary = "Call intrinsics of LLVM that the interpreter lacks, for faster SME kernels";
        let uses = [
            ("false", Intrinsics::Avoided),
            ("true", Intrinsics::Allowed),
        ];
        list.choice("intrinsics", summary, &mut self.intrinsics, &uses);
    }
}

impl ModulePass for LinalgToKernels {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_kernels::generate(module.body, self.machine, self.intrinsics).map(drop)
    }
}

lowerings! {
    FormMultiVectorLoads("form-multi-vector-loads", "Load or store two or four vector registers at once, with SME2")
        = |module| inreg_kernels::form_multi_vector_loads(module.body);
}
