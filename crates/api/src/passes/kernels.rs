//! The tuned paths from linalg.

use inreg_kernels::Target;

use crate::pass::{ModulePass, OptionList, Pass, WholeModule};
use crate::{Diagnostic, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<LinalgToKernels>(),
    PassInfo::of_module_pass::<FormMultiVectorLoads>(),
];

/// `--linalg-to-kernels`: replaces linalg ops on memrefs by tuned SME or SVE code.
#[derive(Clone, Copy, Debug)]
pub struct LinalgToKernels {
    /// The instructions to use.
    pub target: Target,
}

impl Default for LinalgToKernels {
    fn default() -> Self {
        Self {
            target: Target::Sme,
        }
    }
}

impl Pass for LinalgToKernels {
    const NAME: &str = "linalg-to-kernels";
    const SUMMARY: &str = "Replace linalg ops on memrefs by tuned SME or SVE code";

    fn options(&mut self, list: &mut OptionList<'_>) {
        let targets = [
            ("sve", Target::Sve),
            ("sme", Target::Sme),
            ("sme2", Target::Sme2),
        ];
        list.choice(
            "target",
            "The instructions to use: sve, sme or sme2",
            &mut self.target,
            &targets,
        );
    }
}

impl ModulePass for LinalgToKernels {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_kernels::generate(module.body, self.target);
        Ok(())
    }
}

lowerings! {
    FormMultiVectorLoads("form-multi-vector-loads", "Load two or four vector registers at once, with SME2")
        = |module| inreg_kernels::form_multi_vector_loads(module.body);
}
