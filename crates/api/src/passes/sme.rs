//! The steps from vector ops to the intrinsics of Arm SME.

use inreg_ir::Body;
use inreg_sme::{Mode, Selection, Stage, Target, ZaUse};

use super::{Canonicalize, ConvertScfToCf, Cse, LowerAffine};
use crate::pass::{ModulePass, OptionList, Pass, PassGroup, WholeModule};
use crate::{Diagnostic, PassInfo, Pipeline};

const ALLOCATE_TILES: &PassInfo = PassInfo::of_module_pass::<AllocateTiles>();

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_module_pass::<IsolateLengthChanges>(),
    PassInfo::of_module_pass::<SplitIntoTiles>(),
    PassInfo::of_module_pass::<ConvertArithToArmSme>(),
    PassInfo::of_module_pass::<ConvertVectorToArmSme>(),
    PassInfo::of_module_pass::<FuseOuterProducts>(),
    PassInfo::of_module_pass::<PassTilesInMemory>(),
    PassInfo::of_module_pass::<ConvertArmSmeToScf>(),
    PassInfo::of_module_pass::<EnableArmStreaming>(),
    ALLOCATE_TILES,
    &ALLOCATE_TILES.alias(
        "test-arm-sme-tile-allocation",
        "Another name for --allocate-arm-sme-tiles",
    ),
    PassInfo::of_module_pass::<ConvertArmSmeToLlvm>(),
    PassInfo::of_module_pass::<FormMultiVectorOps>(),
    PassInfo::of_module_pass::<LegalizeStreaming>(),
    PassInfo::of_group::<TestLowerToArmSme>(),
];

lowerings! {
    IsolateLengthChanges(
        "arm-sme-isolate-length-changes",
        "Outline the code between calls of setArmSVLBits"
    ) = |module| {
        inreg_sme::isolate_length_changes(module.body);
        Ok(())
    };
    SplitIntoTiles("arm-sme-vector-legalization", "Split vectors of several tiles into tiles")
        = |module| {
            inreg_sme::split_into_tiles(module.body);
            Ok(())
        };
    ConvertArithToArmSme("convert-arith-to-arm-sme", "Lower constant tiles and arithmetic on tiles")
        = |module| {
            inreg_sme::expand(module.body, Stage::Arith);
            Ok(())
        };
    ConvertVectorToArmSme(
        "convert-vector-to-arm-sme",
        "Lower ops on tiles to arm_sme and loops over slices"
    ) = |module| {
        inreg_sme::expand(module.body, Stage::Vector);
        Ok(())
    };
    PassTilesInMemory("arm-sme-pass-in-memory", "Pass tiles to and from functions through buffers")
        = |module| inreg_sme::pass_in_memory(module.body);
    FormMultiVectorOps("arm-sme-form-multi-vector-ops", "Move, convert and clamp four slices of a tile at once, with SME2")
        = |module| inreg_sme::form_multi_vector_ops(module.body);
    LegalizeStreaming("arm-sme-legalize-streaming", "Fit the llvm dialect to SME without SVE")
        = |module| inreg_sme::legalize_streaming(module.body);
}

/// `inreg explain --target sme` charts what this option of `mlir-opt` prints.
const DUMP_LIVE_RANGES: &str = "dump-tile-live-ranges";

fn list_target(field: &mut Option<Target>, list: &mut OptionList<'_>) {
    let targets = [
        ("any", None),
        ("sme", Some(Target::Sme)),
        ("sme2", Some(Target::Sme2)),
    ];
    list.choice(
        "target",
        "Which products have instructions: any, sme or sme2",
        field,
        &targets,
    );
}

/// `--arm-sme-outer-product-fusion`: fuses outer products into widening ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct FuseOuterProducts {
    /// Decides which products have instructions. Without a target, all that have an intrinsic do.
    pub target: Option<Target>,
}

impl Pass for FuseOuterProducts {
    const NAME: &str = "arm-sme-outer-product-fusion";
    const SUMMARY: &str = "Fuse outer products into widening ones";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_target(&mut self.target, list);
    }
}

impl ModulePass for FuseOuterProducts {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_sme::fuse_outer_products(module.body, self.target);
        Ok(())
    }
}

/// `--convert-arm-sme-to-scf`: lowers ops on whole tiles to loops over slices.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertArmSmeToScf {
    /// Decides which products have instructions. Without a target, all that have an intrinsic do.
    pub target: Option<Target>,
}

impl Pass for ConvertArmSmeToScf {
    const NAME: &str = "convert-arm-sme-to-scf";
    const SUMMARY: &str = "Lower ops on whole tiles to loops over slices";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_target(&mut self.target, list);
    }
}

impl ModulePass for ConvertArmSmeToScf {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        inreg_sme::expand(module.body, Stage::Slices(self.target));
        Ok(())
    }
}

/// `--enable-arm-streaming`: marks functions as streaming, and as users of ZA.
#[derive(Clone, Copy, Debug)]
struct EnableArmStreaming {
    /// The attribute for the streaming mode. Without one, no function is marked.
    streaming_mode: Option<Mode>,
    /// The attribute for the use of ZA.
    za_mode: Option<ZaUse>,
    if_required_by_ops: bool,
    if_scalable_and_supported: bool,
}

impl Default for EnableArmStreaming {
    fn default() -> Self {
        Self {
            streaming_mode: Some(Mode::Streaming),
            za_mode: None,
            if_required_by_ops: false,
            if_scalable_and_supported: false,
        }
    }
}

impl Pass for EnableArmStreaming {
    const NAME: &str = "enable-arm-streaming";
    const SUMMARY: &str = "Mark functions as streaming, and as users of ZA";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list.choice(
            "streaming-mode",
            "disabled, streaming, streaming-locally or streaming-compatible",
            &mut self.streaming_mode,
            &[
                ("disabled", None),
                ("streaming", Some(Mode::Streaming)),
                ("streaming-locally", Some(Mode::LocallyStreaming)),
                ("streaming-compatible", Some(Mode::Compatible)),
            ],
        );
        list.choice(
            "za-mode",
            "disabled, new-za, in-za, out-za, inout-za or preserves-za",
            &mut self.za_mode,
            &[
                ("disabled", None),
                ("new-za", Some(ZaUse::New)),
                ("in-za", Some(ZaUse::In)),
                ("out-za", Some(ZaUse::Out)),
                ("inout-za", Some(ZaUse::InOut)),
                ("preserves-za", Some(ZaUse::Preserves)),
            ],
        );
        list.switch(
            "if-required-by-ops",
            "Mark only functions that have ops on tiles",
            &mut self.if_required_by_ops,
        );
        list.switch(
            "if-scalable-and-supported",
            "Mark only functions with scalable vectors and no gather or scatter",
            &mut self.if_scalable_and_supported,
        );
    }
}

impl ModulePass for EnableArmStreaming {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        let selection = match (self.if_required_by_ops, self.if_scalable_and_supported) {
            (false, false) => Selection::All,
            (true, false) => Selection::WithTiles,
            (false, true) => Selection::Scalable,
            (true, true) => {
                return Err(Diagnostic::unlocated(
                    "--enable-arm-streaming takes only one of 'if-required-by-ops' and \
                     'if-scalable-and-supported'",
                ));
            }
        };
        if let Some(mode) = self.streaming_mode {
            inreg_sme::enable_streaming(module.body, selection, mode, self.za_mode);
        }
        Ok(())
    }
}

/// Lowers the regions that hold tiles to branches, which is what the allocator reads.
fn flatten(body: &mut Body<'_>) -> Result<(), Diagnostic> {
    if inreg_sme::needs_branches(body) {
        inreg_lower::lower_affine(body)?;
        inreg_lower::convert_scf_to_cf(body)?;
    }
    Ok(())
}

/// `--allocate-arm-sme-tiles`: gives each op on a tile its place in ZA.
#[derive(Clone, Copy, Debug, Default)]
pub struct AllocateTiles {
    /// Only lower the regions that hold tiles.
    pub preprocess_only: bool,
}

impl Pass for AllocateTiles {
    const NAME: &str = "allocate-arm-sme-tiles";
    const SUMMARY: &str = "Give each op on a tile its place in ZA";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list.switch(
            "preprocess-only",
            "Only lower the regions that hold tiles",
            &mut self.preprocess_only,
        );
        list.without_effect(DUMP_LIVE_RANGES);
    }
}

impl ModulePass for AllocateTiles {
    const IS_LOWERING: bool = true;

    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        flatten(module.body)?;
        if self.preprocess_only {
            Ok(())
        } else {
            inreg_sme::allocate_tiles(module.body, module.warnings)
        }
    }
}

/// `--convert-arm-sme-to-llvm`: allocates tiles, and lowers arm_sme to its intrinsics.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertArmSmeToLlvm {
    /// Decides which products have instructions. Without a target, all that have an intrinsic do.
    pub target: Option<Target>,
}

impl Pass for ConvertArmSmeToLlvm {
    const NAME: &str = "convert-arm-sme-to-llvm";
    const SUMMARY: &str = "Allocate tiles, and lower arm_sme to its intrinsics";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_target(&mut self.target, list);
        list.without_effect(DUMP_LIVE_RANGES);
    }
}

impl ModulePass for ConvertArmSmeToLlvm {
    const IS_LOWERING: bool = true;

    /// First takes whatever steps are still needed for tiles to be used only by slices, and only
    /// outside regions.
    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        if inreg_sme::needs_branches(module.body) {
            // Affine loads and stores of tiles become ones that can be expanded.
            inreg_lower::lower_affine(module.body)?;
        }
        inreg_sme::pass_in_memory(module.body)?;
        inreg_sme::expand(module.body, Stage::Slices(self.target));
        flatten(module.body)?;
        inreg_sme::convert_arm_sme_to_llvm(module.body, module.warnings)
    }
}

#[derive(Clone)]
struct TestLowerToArmSme {
    fuse_outer_products: bool,
}

impl Default for TestLowerToArmSme {
    fn default() -> Self {
        Self {
            fuse_outer_products: true,
        }
    }
}

impl Pass for TestLowerToArmSme {
    const NAME: &str = "test-lower-to-arm-sme";
    const SUMMARY: &str = "Lower ops on tiles all the way to intrinsics";

    fn options(&mut self, list: &mut OptionList<'_>) {
        list.switch(
            "fuse-outer-products",
            "Form widening products",
            &mut self.fuse_outer_products,
        );
        list.without_effect(DUMP_LIVE_RANGES);
    }
}

impl PassGroup for TestLowerToArmSme {
    fn members(&self) -> Pipeline {
        let mut pipeline = Pipeline::default()
            .then_on_module(LowerAffine)
            .then_on_module(SplitIntoTiles)
            .then_on_module(ConvertVectorToArmSme);
        if self.fuse_outer_products {
            pipeline = pipeline.then_on_module(FuseOuterProducts::default());
        }
        pipeline
            .then_on_module(PassTilesInMemory)
            .then_on_module(ConvertArmSmeToScf::default())
            .then_on_module(EnableArmStreaming {
                streaming_mode: Some(Mode::LocallyStreaming),
                za_mode: Some(ZaUse::New),
                if_required_by_ops: true,
                if_scalable_and_supported: false,
            })
            .then(Canonicalize::default())
            .then(Cse)
            .then_on_module(ConvertScfToCf)
            .then_on_module(ConvertArmSmeToLlvm::default())
            .then(Canonicalize::default())
            .then(Cse)
    }
}
