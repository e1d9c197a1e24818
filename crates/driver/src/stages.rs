//! The pipeline of `inreg compile`.

use inreg_ir::Body;

use crate::Target::{self, Host, Sme, Sme2, Sve};
use crate::{CompileOptions, entry, symbols, target};
use inreg_api::Diagnostic;

const ALL: &[Target] = &[Host, Sve, Sme, Sme2];
const ARM: &[Target] = &[Sve, Sme, Sme2];
const SME: &[Target] = &[Sme, Sme2];

/// The first stage after bufferization.
const BOUNDS: &str = "check bounds, if asked to";
/// The stage that gives linalg ops their tuned paths.
pub(crate) const KERNELS: &str = "linalg-to-kernels{target=TARGET extended-bf16=true}";
/// The stage that allocates tiles.
pub(crate) const ALLOCATION: &str = "convert-arm-sme-to-llvm{target=TARGET}";

/// In the text of passes, `TARGET` stands for the target's name.
pub(crate) const STAGES: &[Stage] = &[
    step(ALL, "check the module's target", target::check_module),
    passes(
        ALL,
        "erase-transform-schedule,linalg-fuse-elementwise-ops,one-shot-bufferize",
    ),
    step(ALL, BOUNDS, |body, options| match options.check_bounds {
        true => inreg_lower::generate_runtime_checks(body),
        false => Ok(()),
    }),
    step(
        ALL,
        "free the names of the libraries",
        symbols::free_library_names,
    ),
    step(ALL, "add entries for C", symbols::add_c_interfaces),
    passes(SME, "arm-sme-isolate-length-changes"),
    passes(ALL, "promote"),
    step(ALL, "add main", entry::add_main),
    passes(&[Host], "fix-vector-length"),
    passes(ALL, KERNELS),
    passes(&[Sme2], "form-multi-vector-loads"),
    passes(ALL, "convert-linalg-to-loops,lower-affine"),
    passes(
        SME,
        "arm-sme-vector-legalization,convert-vector-to-arm-sme,arm-sme-outer-product-fusion{target=TARGET}",
    ),
    passes(
        SME,
        "arm-sme-pass-in-memory,convert-arm-sme-to-scf{target=TARGET}",
    ),
    step(&[Sve], "expand the vectors that SVE lacks", |body, _| {
        inreg_sme::expand_for_sve(body)
    }),
    passes(ALL, "convert-vector-to-scf"),
    passes(ALL, "convert-scf-to-cf"),
    passes(SME, ALLOCATION),
    step(&[Sve], "keep them on the stack", |body, _| {
        inreg_sme::keep_in_buffers_for_sve(body)
    }),
    step(ALL, "settle linkage", symbols::settle_linkage),
    passes(&[Host], "convert-to-llvm"),
    passes(ARM, "convert-to-llvm{enable-arm-sve}"),
    passes(
        ALL,
        "reconcile-unrealized-casts,canonicalize,loop-invariant-code-motion,cse",
    ),
    step(ALL, "check what is left", target::check_lowered),
    passes(SME, "arm-sme-legalize-streaming"),
    step(&[Sve], "widen the narrowest predicates", |body, _| {
        inreg_sme::legalize_for_sve(body)
    }),
    step(ARM, "state the target", target::state),
];

/// The stages after which functions take and give memrefs, and the others.
pub(crate) fn split_after_bufferization() -> (&'static [Stage], &'static [Stage]) {
    STAGES.split_at(
        STAGES
            .iter()
            .position(|stage| stage.name == BOUNDS)
            .expect("a stage checks bounds"),
    )
}

pub(crate) struct Stage {
    pub targets: &'static [Target],
    pub name: &'static str,
    pub work: Work,
}

type Step = fn(&mut Body<'_>, &CompileOptions) -> Result<(), Diagnostic>;

pub(crate) enum Work {
    /// The stage's name is the text of a pipeline.
    Passes,
    /// Work that only makes sense in a whole compilation.
    Step(Step),
}

const fn passes(targets: &'static [Target], name: &'static str) -> Stage {
    Stage {
        targets,
        name,
        work: Work::Passes,
    }
}

const fn step(targets: &'static [Target], name: &'static str, step: Step) -> Stage {
    Stage {
        targets,
        name,
        work: Work::Step(step),
    }
}
