//! The steps from vector ops to the intrinsics of Arm SME.

use inreg_ir::Body;
use inreg_sme::{Lowered, Selection, Stage, Target};

use super::{ModuleLog, PassInfo, PassOption, Settings, Words};
use crate::Diagnostic;

pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::module("arm-sme-isolate-length-changes", "Outline the code between calls of setArmSVLBits", |body, _| {
        inreg_sme::isolate_length_changes(body);
        Ok(())
    }),
    PassInfo::module("arm-sme-vector-legalization", "Split vectors of several tiles into tiles", |body, _| {
        inreg_sme::split_into_tiles(body);
        Ok(())
    }),
    PassInfo::module("convert-arith-to-arm-sme", "Lower constant tiles and arithmetic on tiles", |body, _| {
        inreg_sme::expand(body, Stage::Arith);
        Ok(())
    }),
    PassInfo::module("convert-vector-to-arm-sme", "Lower ops on tiles to arm_sme and loops over slices", |body, _| {
        inreg_sme::expand(body, Stage::Vector);
        Ok(())
    }),
    PassInfo::module("arm-sme-outer-product-fusion", "Fuse outer products into widening ones", |body, log| {
        inreg_sme::fuse_outer_products(body, target(log.settings));
        Ok(())
    })
    .with_options(&[TARGET]),
    PassInfo::module("arm-sme-pass-in-memory", "Pass tiles to and from functions through buffers", |body, _| {
        inreg_sme::pass_in_memory(body)
    }),
    PassInfo::module("convert-arm-sme-to-scf", "Lower ops on whole tiles to loops over slices", |body, log| {
        inreg_sme::expand(body, Stage::Slices(target(log.settings)));
        Ok(())
    })
    .with_options(&[TARGET]),
    PassInfo::module("enable-arm-streaming", "Mark functions as streaming, and as users of ZA", enable_streaming)
        .with_options(&[STREAMING_MODE, ZA_MODE, IF_REQUIRED, IF_SCALABLE]),
    PassInfo::module("allocate-arm-sme-tiles", "Give each op on a tile its place in ZA", allocate_tiles)
        .with_options(&[PREPROCESS_ONLY, DUMP_LIVE_RANGES]),
    PassInfo::alias("test-arm-sme-tile-allocation", "The same as --allocate-arm-sme-tiles", "allocate-arm-sme-tiles"),
    PassInfo::module("convert-arm-sme-to-llvm", "Allocate tiles, and lower arm_sme to its intrinsics", convert_to_llvm)
        .with_options(&[TARGET, DUMP_LIVE_RANGES]),
    PassInfo::module("arm-sme-legalize-streaming", "Fit the llvm dialect to SME without SVE", |body, _| {
        inreg_sme::legalize_streaming(body)
    }),
    PassInfo::pipeline("test-lower-to-arm-sme", "Lower ops on tiles all the way to intrinsics", |settings| {
        let fusion = if settings.value(FUSE) == 0 { "" } else { "arm-sme-outer-product-fusion," };
        format!(
            "lower-affine,arm-sme-vector-legalization,convert-vector-to-arm-sme,{fusion}\
             arm-sme-pass-in-memory,convert-arm-sme-to-scf,\
             enable-arm-streaming{{streaming-mode=streaming-locally za-mode=new-za if-required-by-ops}},\
             canonicalize,cse,convert-scf-to-cf,convert-arm-sme-to-llvm,canonicalize,cse"
        )
    })
    .with_options(&[FUSE, DUMP_LIVE_RANGES]),
];

const TARGET: PassOption = PassOption {
    name: "target",
    summary: "Which products have instructions: any, sme or sme2",
    default: 0,
    words: Words::Named(&[("any", 0), ("sme", 1), ("sme2", 2)]),
};

const STREAMING_MODE: PassOption = PassOption {
    name: "streaming-mode",
    summary: "disabled, streaming, streaming-locally or streaming-compatible",
    default: 1,
    words: Words::Named(&[
        ("disabled", 0),
        ("streaming", 1),
        ("streaming-locally", 2),
        ("streaming-compatible", 3),
    ]),
};

const ZA_MODE: PassOption = PassOption {
    name: "za-mode",
    summary: "disabled, new-za, in-za, out-za, inout-za or preserves-za",
    default: 0,
    words: Words::Named(&[
        ("disabled", 0),
        ("new-za", 1),
        ("in-za", 2),
        ("out-za", 3),
        ("inout-za", 4),
        ("preserves-za", 5),
    ]),
};

pub(super) const ENABLE: PassOption =
    PassOption::switch("enable-arm-sme", "First run --convert-arm-sme-to-llvm");
const IF_REQUIRED: PassOption = PassOption::switch(
    "if-required-by-ops",
    "Mark only functions that have ops on tiles",
);
const IF_SCALABLE: PassOption = PassOption::switch(
    "if-scalable-and-supported",
    "Mark only functions with scalable vectors and no gather or scatter",
);
const FUSE: PassOption = PassOption {
    default: 1,
    ..PassOption::switch("fuse-outer-products", "Form widening products")
};
const PREPROCESS_ONLY: PassOption =
    PassOption::switch("preprocess-only", "Only lower the regions that hold tiles");
const DUMP_LIVE_RANGES: PassOption = PassOption {
    summary: "Accepted for mlir-opt's sake; 'inreg explain --target sme' charts them",
    ..PassOption::ignored("dump-tile-live-ranges")
};

fn target(settings: &Settings) -> Target {
    match settings.value(TARGET) {
        0 => Target::Any,
        1 => Target::Sme,
        _ => Target::Sme2,
    }
}

/// First takes whatever steps are still needed for tiles to be used only by slices, and only
/// outside regions.
pub(super) fn convert_to_llvm(body: &mut Body<'_>, log: &mut ModuleLog<'_>) -> Lowered {
    if inreg_sme::needs_branches(body) {
        // Affine loads and stores of tiles become ones that can be expanded.
        inreg_lower::lower_affine(body)?;
    }
    inreg_sme::pass_in_memory(body)?;
    inreg_sme::expand(body, Stage::Slices(target(log.settings)));
    flatten(body)?;
    inreg_sme::convert_arm_sme_to_llvm(body, log.warnings)
}

fn flatten(body: &mut Body<'_>) -> Lowered {
    if inreg_sme::needs_branches(body) {
        inreg_lower::lower_affine(body)?;
        inreg_lower::convert_scf_to_cf(body)?;
    }
    Ok(())
}

fn allocate_tiles(body: &mut Body<'_>, log: &mut ModuleLog<'_>) -> Lowered {
    flatten(body)?;
    if log.settings.value(PREPROCESS_ONLY) == 0 {
        inreg_sme::allocate_tiles(body, log.warnings)
    } else {
        Ok(())
    }
}

fn enable_streaming(body: &mut Body<'_>, log: &mut ModuleLog<'_>) -> Lowered {
    let selection = match [IF_REQUIRED, IF_SCALABLE].map(|option| log.settings.value(option) != 0) {
        [false, false] => Selection::All,
        [true, false] => Selection::WithTiles,
        [false, true] => Selection::Scalable,
        [true, true] => {
            let message = format!(
                "--enable-arm-streaming takes only one of '{}' and '{}'",
                IF_REQUIRED.name, IF_SCALABLE.name
            );
            return Err(Diagnostic::new(0, message));
        }
    };
    let chosen = |option, names: &[&'static str]| {
        names
            .get((log.settings.value(option) as usize).checked_sub(1)?)
            .copied()
    };
    let za = chosen(
        ZA_MODE,
        &[
            "arm_new_za",
            "arm_in_za",
            "arm_out_za",
            "arm_inout_za",
            "arm_preserves_za",
        ],
    );
    if let Some(mode) = chosen(
        STREAMING_MODE,
        &[
            "arm_streaming",
            "arm_locally_streaming",
            "arm_streaming_compatible",
        ],
    ) {
        inreg_sme::enable_streaming(body, selection, mode, za);
    }
    Ok(())
}
