//! From tensors to memrefs, and from linalg ops to loops.

use crate::pass::{ModulePass, OptionList, Pass, WholeModule};
use crate::{Diagnostic, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<EraseTransformSchedule>(),
    PassInfo::of_module_pass::<OneShotBufferize>(),
    PassInfo::of_module_pass::<GeneralizeNamedOps>(),
    PassInfo::of_module_pass::<ConvertLinalgToLoops>(),
];

/// `--one-shot-bufferize`: replaces tensors with memrefs, in place where possible.
#[derive(Clone, Copy, Debug, Default)]
pub struct OneShotBufferize;

impl Pass for OneShotBufferize {
    const NAME: &str = "one-shot-bufferize";
    const SUMMARY: &str = "Replace tensors with memrefs, in place where possible";

    fn options(&mut self, list: &mut OptionList<'_>) {
        // Functions are always bufferized with their callers, and pass memrefs of the identity
        // layout.
        list.without_effect("bufferize-function-boundaries");
        list.without_effect("function-boundary-type-conversion");
        list.without_effect("unknown-type-conversion");
        list.without_effect("allow-return-allocs-from-loops");
    }
}

impl ModulePass for OneShotBufferize {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_linalg::bufferize(module.body)
    }
}

lowerings! {
    EraseTransformSchedule("erase-transform-schedule", "Remove transform schedules, with a warning")
        = |module| {
            module.warnings.extend(inreg_linalg::erase_schedules(module.body));
            Ok(())
        };
    GeneralizeNamedOps("linalg-generalize-named-ops", "Turn named linalg ops into linalg.generic")
        = |module| inreg_linalg::generalize_named_ops(module.body);
    ConvertLinalgToLoops("convert-linalg-to-loops", "Lower linalg ops on memrefs to loops")
        = |module| inreg_linalg::convert_linalg_to_loops(module.body);
}
