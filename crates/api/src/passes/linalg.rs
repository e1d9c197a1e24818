//! From tensors to memrefs, and from linalg ops to loops.

pub use inreg_linalg::BoundaryLayout;

use crate::pass::{ModulePass, OptionList, Pass, WholeModule};
use crate::{Diagnostic, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<EraseTransformSchedule>(),
    PassInfo::of_module_pass::<ConvertMlProgramGlobals>(),
    PassInfo::of_module_pass::<FuseElementwiseOps>(),
    PassInfo::of_module_pass::<OneShotBufferize>(),
    PassInfo::of_module_pass::<GeneralizeNamedOps>(),
    PassInfo::of_module_pass::<ConvertLinalgToLoops>(),
];

/// `--one-shot-bufferize`: replaces tensors with memrefs, in place where possible.
#[derive(Clone, Copy, Debug)]
pub struct OneShotBufferize {
    /// The layout of the memrefs that functions take and return.
    pub layout: BoundaryLayout,
    bufferizes_functions: bool,
}

impl Default for OneShotBufferize {
    fn default() -> Self {
        Self {
            layout: BoundaryLayout::Identity,
            bufferizes_functions: true,
        }
    }
}

impl Pass for OneShotBufferize {
    const NAME: &str = "one-shot-bufferize";
    const SUMMARY: &str = "Replace tensors with memrefs, in place where possible";

    fn options(&mut self, list: &mut OptionList<'_>) {
        let layouts = [
            ("identity-layout-map", BoundaryLayout::Identity),
            ("infer-layout-map", BoundaryLayout::Inferred),
            ("fully-dynamic-layout-map", BoundaryLayout::Dynamic),
        ];
        let summary = "The layout of the memrefs that functions pass: identity-layout-map, infer-layout-map or fully-dynamic-layout-map";
        list.choice(
            "function-boundary-type-conversion",
            summary,
            &mut self.layout,
            &layouts,
        );
        let summary =
            "Functions are always bufferized with their callers, so this can only be true";
        list.switch(
            "bufferize-function-boundaries",
            summary,
            &mut self.bufferizes_functions,
        );
        // An op whose types would be unknown is refused, and the other option only permits.
        list.without_effect("unknown-type-conversion");
        list.without_effect("allow-return-allocs-from-loops");
    }
}

impl ModulePass for OneShotBufferize {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        if !self.bufferizes_functions {
            return Err(Diagnostic::unlocated(
                "'bufferize-function-boundaries=false' is not supported: functions are always bufferized",
            ));
        }
        inreg_linalg::bufferize(module.body, self.layout)
    }
}

lowerings! {
    EraseTransformSchedule("erase-transform-schedule", "Remove transform schedules, with a warning")
        = |module| {
            module.warnings.extend(inreg_linalg::erase_schedules(module.body));
            Ok(())
        };
    ConvertMlProgramGlobals("convert-ml-program-globals", "Turn the global tensors of ml_program into constants or memrefs")
        = |module| inreg_linalg::convert_globals(module.body);
    FuseElementwiseOps("linalg-fuse-elementwise-ops", "Fuse elementwise ops, transposes and broadcasts on tensors into their users", is_local: true)
        = |module| inreg_linalg::fuse_elementwise_ops(module.body);
    GeneralizeNamedOps("linalg-generalize-named-ops", "Turn named linalg ops into linalg.generic", is_local: true)
        = |module| inreg_linalg::generalize_named_ops(module.body);
    ConvertLinalgToLoops("convert-linalg-to-loops", "Lower linalg ops on memrefs to loops", is_local: true)
        = |module| inreg_linalg::convert_linalg_to_loops(module.body);
}
