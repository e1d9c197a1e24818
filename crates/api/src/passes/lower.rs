//! The steps from the structured dialects to the llvm dialect.

use inreg_lower::{Dialects, convert};

use super::{Canonicalize, ConvertArmSmeToLlvm, Cse};
use crate::pass::{ModulePass, OptionList, Pass, PassGroup, WholeModule};
use crate::{Diagnostic, PassInfo, Pipeline};

const VECTOR_TO_SCF: &PassInfo = PassInfo::of_module_pass::<ConvertVectorToScf>();
const MATH_TO_LLVM: &PassInfo = PassInfo::of_module_pass::<ConvertMathToLlvm>();

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<GenerateRuntimeVerification>(),
    PassInfo::of_module_pass::<LowerAffine>(),
    PassInfo::of_module_pass::<FixVectorLength>(),
    VECTOR_TO_SCF,
    &VECTOR_TO_SCF.alias(
        "lower-vector-mask",
        "Another name for --convert-vector-to-scf",
    ),
    &VECTOR_TO_SCF.alias(
        "lower-vector-multi-reduction",
        "Another name for --convert-vector-to-scf",
    ),
    PassInfo::of_module_pass::<ArithExpand>(),
    PassInfo::of_module_pass::<LegalizeVectorStorage>(),
    PassInfo::of_module_pass::<ConvertScfToCf>(),
    PassInfo::of_module_pass::<ConvertVectorToLlvm>(),
    PassInfo::of_module_pass::<ConvertArithToLlvm>(),
    MATH_TO_LLVM,
    &MATH_TO_LLVM.alias(
        "convert-math-to-libm",
        "Another name for --convert-math-to-llvm",
    ),
    PassInfo::of_module_pass::<ConvertComplexToStandard>(),
    PassInfo::of_module_pass::<ConvertComplexToLlvm>(),
    PassInfo::of_module_pass::<ConvertIndexToLlvm>(),
    PassInfo::of_module_pass::<ConvertUbToLlvm>(),
    PassInfo::of_module_pass::<ConvertCfToLlvm>(),
    PassInfo::of_module_pass::<ConvertFuncToLlvm>(),
    PassInfo::of_group::<ExpandStridedMetadata>(),
    PassInfo::of_module_pass::<FinalizeMemRefToLlvm>(),
    PassInfo::of_module_pass::<ConvertToLlvm>(),
    PassInfo::of_module_pass::<ReconcileUnrealizedCasts>(),
    PassInfo::of_group::<TestLowerToLlvm>(),
];

lowerings! {
    GenerateRuntimeVerification(
        "generate-runtime-verification",
        "Assert that accesses, views and linalg ops stay inside their memrefs"
    ) = |module| inreg_lower::generate_runtime_checks(module.body);
    LowerAffine("lower-affine", "Lower affine ops to arith, scf, memref and vector", is_local: true)
        = |module| inreg_lower::lower_affine(module.body);
    FixVectorLength("fix-vector-length", "Make scalable vectors fixed, with a vscale of 1")
        = |module| inreg_lower::fix_vector_length(module.body);
    ArithExpand("arith-expand", "Rewrite the ops of arith that LLVM lacks", is_local: true)
        = |module| inreg_lower::expand(module.body, Dialects::ARITH);
    LegalizeVectorStorage(
        "arm-sve-legalize-vector-storage",
        "Give stack slots of scalable vectors a form that SVE can store"
    ) = |module| inreg_lower::legalize_vector_storage(module.body);
    ConvertScfToCf("convert-scf-to-cf", "Lower loops and conditions to branches", is_local: true)
        = |module| inreg_lower::convert_scf_to_cf(module.body);
    ConvertArithToLlvm("convert-arith-to-llvm", "Lower arith to the llvm dialect")
        = |module| convert(module.body, Dialects::ARITH);
    ConvertMathToLlvm("convert-math-to-llvm", "Lower math to the llvm dialect")
        = |module| convert(module.body, Dialects::MATH);
    ConvertComplexToStandard("convert-complex-to-standard", "Rewrite complex arithmetic as arith and math on the parts", is_local: true)
        = |module| inreg_lower::expand_complex(module.body);
    ConvertComplexToLlvm("convert-complex-to-llvm", "Lower complex to the llvm dialect, arith and math")
        = |module| inreg_lower::convert_complex(module.body);
    ConvertIndexToLlvm("convert-index-to-llvm", "Lower index to the llvm dialect")
        = |module| convert(module.body, Dialects::INDEX);
    ConvertUbToLlvm("convert-ub-to-llvm", "Lower ub to the llvm dialect")
        = |module| convert(module.body, Dialects::UB);
    ConvertCfToLlvm("convert-cf-to-llvm", "Lower cf to the llvm dialect")
        = |module| convert(module.body, Dialects::CF);
    ConvertFuncToLlvm("convert-func-to-llvm", "Lower func to the llvm dialect")
        = |module| convert(module.body, Dialects::FUNC);
    FinalizeMemRefToLlvm("finalize-memref-to-llvm", "Lower memref to the llvm dialect")
        = |module| convert(module.body, Dialects::MEMREF);
    ReconcileUnrealizedCasts(
        "reconcile-unrealized-casts",
        "Remove the casts between lowered ops that undo each other",
        is_local: true
    ) = |module| inreg_lower::reconcile_unrealized_casts(module.body);
}

/// `--convert-vector-to-scf`: rewrites vector ops as loops and simple ops on rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertVectorToScf;

impl Pass for ConvertVectorToScf {
    const NAME: &str = "convert-vector-to-scf";
    const SUMMARY: &str = "Rewrite vector ops as loops and simple ops on rows";

    fn options(&mut self, list: &mut OptionList<'_>) {
        // These choose among loops that compute the same.
        for name in [
            "full-unroll",
            "target-rank",
            "lower-tensors",
            "lower-scalable",
            "lowering-strategy",
        ] {
            list.without_effect(name);
        }
    }
}

impl ModulePass for ConvertVectorToScf {
    const IS_LOWERING: bool = true;
    const IS_LOCAL: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_lower::expand(module.body, Dialects::VECTOR)
    }
}

fn list_arm_sve(field: &mut bool, list: &mut OptionList<'_>) {
    list.switch(
        "enable-arm-sve",
        "Also lower arm_sve, and make masks with `whilelt`",
        field,
    );
}

/// `--convert-vector-to-llvm`: lowers vector to the llvm dialect.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertVectorToLlvm {
    /// Also lower arm_sve, and make masks with `whilelt`.
    pub enable_arm_sve: bool,
    /// First run [`ConvertArmSmeToLlvm`].
    pub enable_arm_sme: bool,
    /// Let reductions of floats take their lanes in any order.
    pub reassociate_fp_reductions: bool,
}

impl Pass for ConvertVectorToLlvm {
    const NAME: &str = "convert-vector-to-llvm";
    const SUMMARY: &str = "Lower vector to the llvm dialect";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_arm_sve(&mut self.enable_arm_sve, list);
        list.switch(
            "enable-arm-sme",
            "First run --convert-arm-sme-to-llvm",
            &mut self.enable_arm_sme,
        );
        list.switch(
            "reassociate-fp-reductions",
            "Let reductions of floats take their lanes in any order",
            &mut self.reassociate_fp_reductions,
        );
        // The other strategies round differently.
        list.choice(
            "vector-contract-lowering",
            "Only outerproduct: each element is a chain of fused multiply-adds",
            &mut (),
            &[("outerproduct", ())],
        );
        // A promise that masks are short, and a choice among shuffles.
        list.without_effect("force-32bit-vector-indices");
        list.without_effect("vector-transpose-lowering");
    }
}

impl ModulePass for ConvertVectorToLlvm {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        if self.enable_arm_sme {
            ConvertArmSmeToLlvm::default().run(module)?;
        }
        if self.reassociate_fp_reductions {
            // Expansion makes more reductions.
            inreg_lower::expand(module.body, Dialects::VECTOR)?;
            inreg_lower::reassociate_reductions(module.body);
        }
        let sve = if self.enable_arm_sve {
            Dialects::ARM_SVE
        } else {
            Dialects::empty()
        };
        convert(module.body, Dialects::VECTOR | sve)
    }
}

/// `--convert-to-llvm`: lowers affine, scf, and all that the other conversions lower.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertToLlvm {
    /// Also lower arm_sve, and make masks with `whilelt`.
    pub enable_arm_sve: bool,
}

impl Pass for ConvertToLlvm {
    const NAME: &str = "convert-to-llvm";
    const SUMMARY: &str = "Lower affine, scf and all of the above to the llvm dialect";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_arm_sve(&mut self.enable_arm_sve, list);
    }
}

impl ModulePass for ConvertToLlvm {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        let mut dialects = Dialects::all();
        dialects.set(Dialects::ARM_SVE, self.enable_arm_sve);
        inreg_lower::convert_to_llvm(module.body, dialects)
    }
}

#[derive(Clone, Default)]
struct ExpandStridedMetadata;

impl Pass for ExpandStridedMetadata {
    const NAME: &str = "expand-strided-metadata";
    const SUMMARY: &str = "Nothing: --finalize-memref-to-llvm lowers every view";
}

impl PassGroup for ExpandStridedMetadata {
    fn members(&self) -> Pipeline {
        Pipeline::default()
    }
}

#[derive(Clone, Default)]
struct TestLowerToLlvm;

impl Pass for TestLowerToLlvm {
    const NAME: &str = "test-lower-to-llvm";
    const SUMMARY: &str = "Lower everything to the llvm dialect, and clean up";
}

impl PassGroup for TestLowerToLlvm {
    fn members(&self) -> Pipeline {
        Pipeline::default()
            .then_on_module(ConvertToLlvm::default())
            .then_on_module(ReconcileUnrealizedCasts)
            .then(Canonicalize::default())
            .then(Cse)
    }
}
