//! The stages that take a module of MLIR to the llvm dialect.

use std::ops::RangeBounds;

use inreg_api::pass::ModulePass;
use inreg_api::{Diagnostic, Options, Pipeline, Report, passes};
use inreg_dialects::linalg::{IteratorType, Structured};
use inreg_ir::{Body, Module, Verifier};
use inreg_kernels::{Intrinsics, KERNEL_PREFIX, Machine};

use crate::{CompileOptions, Target, abi, entry, legality, symbols, target};

/// The parts of a compilation, in order. Callers stop between two to look at the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Afterwards there are memrefs in place of tensors.
    Bufferize,
    /// Afterwards the public functions are final, and memory is promoted.
    Optimize,
    /// Linalg ops that have a tuned path take it.
    Kernels,
    /// Afterwards there are only branches, and simple ops on rows and slices.
    Flatten,
    /// Afterwards tiles have their places, and only the llvm dialect and intrinsics are left.
    Convert,
}

/// Runs some phases, and returns their warnings.
pub(crate) fn run(
    module: &mut Module<'_>,
    options: &CompileOptions,
    phases: impl RangeBounds<Phase>,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut stages = Stages {
        module,
        options,
        target: options.target,
        warnings: Vec::new(),
    };
    for phase in [
        Phase::Bufferize,
        Phase::Optimize,
        Phase::Kernels,
        Phase::Flatten,
        Phase::Convert,
    ] {
        match phase {
            _ if !phases.contains(&phase) => {}
            Phase::Bufferize => stages.bufferize()?,
            Phase::Optimize => stages.optimize()?,
            Phase::Kernels => stages.kernels()?,
            Phase::Flatten => stages.flatten()?,
            Phase::Convert => stages.convert()?,
        }
    }
    Ok(stages.warnings)
}

/// How kernels are generated.
pub(crate) fn kernel_options(
    body: &Body<'_>,
    options: &CompileOptions,
) -> Result<passes::LinalgToKernels, Diagnostic> {
    let machine = match target::stated_instructions(body, options)? {
        Some(instructions) if options.target == Target::Host => instructions.machine(),
        _ => Machine::of(options.target),
    };
    Ok(passes::LinalgToKernels {
        machine,
        intrinsics: Intrinsics::Allowed,
    })
}

/// Whether a reduction has taken no kernel, and so would load and store its sum in each iteration.
/// Those that are left inside a kernel are for operands that overlap, and must do that.
fn has_scalar_sums(body: &Body<'_>) -> bool {
    let reduces = |op| {
        Structured::of(body, op).is_some_and(|it| it.iterators.contains(&IteratorType::Reduction))
    };
    let is_kernel = |item| symbols::name_of(body, item).starts_with(KERNEL_PREFIX.as_bytes());
    body.items()
        .into_iter()
        .any(|item| !is_kernel(item) && body.walk(item).any(reduces))
}

type Outcome = Result<(), Diagnostic>;

struct Stages<'a, 'cx> {
    module: &'a mut Module<'cx>,
    options: &'a CompileOptions,
    target: Target,
    warnings: Vec<Diagnostic>,
}

impl Stages<'_, '_> {
    fn bufferize(&mut self) -> Outcome {
        self.step("state the triple", target::state_triple)?;
        self.pass(passes::EraseTransformSchedule)?;
        self.step("drop unreached text", symbols::drop_unreached_text)?;
        inreg_linalg::inline_resources(self.module)?;
        self.pass(passes::ConvertMlProgramGlobals)?;
        self.pass(passes::FuseElementwiseOps)?;
        self.pass(passes::OneShotBufferize::default())
    }

    fn optimize(&mut self) -> Outcome {
        if self.options.check_bounds {
            self.pass(passes::GenerateRuntimeVerification)?;
        }
        self.step(
            "free the names of the libraries",
            symbols::free_library_names,
        )?;
        self.step(
            "settle the interface of public functions",
            abi::settle_interfaces,
        )?;
        if self.target.has_sme() {
            self.pass(passes::IsolateLengthChanges)?;
        }
        self.pipeline(&Pipeline::default().then(passes::Promote::default()))?;
        self.tile_loops()?;
        self.step("add main", entry::add_main)?;
        if self.target == Target::Host {
            self.pass(passes::FixVectorLength)?;
        }
        Ok(())
    }

    /// Tiles the input's own loop nests. Those of linalg ops do not exist yet.
    fn tile_loops(&mut self) -> Outcome {
        let mut tile = passes::AffineRegisterTile::default();
        // `llc` does not vectorize, so each element of a tile takes a register.
        tile.0.vector_bytes = 0;
        let report = self.report_of(&Pipeline::default().then(tile))?;
        if report.passes[0].statistics.iter().any(|&count| count > 0) {
            self.pipeline(&Pipeline::default().then(passes::Promote::default()))?;
        }
        Ok(())
    }

    fn kernels(&mut self) -> Outcome {
        self.pass(kernel_options(&self.module.body, self.options)?)?;
        if self.target != Target::Host {
            self.step("load vectors of i4 as bytes", |body, _| {
                inreg_kernels::load_nibbles_as_bytes(body)
            })?;
        }
        if self.target == Target::Sme2 {
            self.pass(passes::FormMultiVectorLoads)?;
        }
        Ok(())
    }

    fn flatten(&mut self) -> Outcome {
        let has_scalar_sums = has_scalar_sums(&self.module.body);
        self.pass(passes::ConvertLinalgToLoops)?;
        if has_scalar_sums {
            self.pipeline(&Pipeline::default().then(passes::AffineCarryCells::default()))?;
        }
        self.pass(passes::LowerAffine)?;
        if self.target.has_sme() {
            let target = Some(self.target);
            self.pass(passes::SplitIntoTiles)?;
            self.pass(passes::ConvertVectorToArmSme)?;
            self.pass(passes::FuseOuterProducts { target })?;
            self.pass(passes::PassTilesInMemory)?;
            self.pass(passes::ConvertArmSmeToScf { target })?;
        } else if self.target == Target::Sve {
            self.step("expand the vectors that SVE lacks", |body, _| {
                inreg_sme::expand_for_sve(body)
            })?;
        }
        self.pass(passes::ConvertVectorToScf)?;
        self.pass(passes::ConvertScfToCf)
    }

    fn convert(&mut self) -> Outcome {
        if self.target.has_sme() {
            self.pass(passes::ConvertArmSmeToLlvm {
                target: Some(self.target),
            })?;
        } else if self.target == Target::Sve {
            self.step("keep them on the stack", |body, _| {
                inreg_sme::keep_in_buffers_for_sve(body)
            })?;
        }
        self.step("check calls of the C library", symbols::check_library_calls)?;
        self.step("settle linkage", symbols::settle_linkage)?;
        self.pass(passes::ConvertToLlvm {
            enable_arm_sve: self.target != Target::Host,
        })?;
        self.pass(passes::ReconcileUnrealizedCasts)?;
        self.step("expand matrix intrinsics", |body, _| {
            inreg_lower::expand_matrices(body)
        })?;
        let cleanups = Pipeline::default()
            .then(passes::Canonicalize::default())
            .then(passes::LoopInvariantCodeMotion)
            .then(passes::Cse);
        self.pipeline(&cleanups)?;
        self.step("check what is left", legality::check_lowered)?;
        if self.target == Target::Sme2 {
            self.pass(passes::FormMultiVectorOps)?;
        }
        if self.target.has_sme() {
            self.pass(passes::LegalizeStreaming)?;
        } else if self.target == Target::Sve {
            self.step("widen the narrowest predicates", |body, _| {
                inreg_sme::legalize_for_sve(body)
            })?;
        }
        self.step("widen parameters of three floats", abi::widen_three_floats)?;
        self.step("state the features", target::state_features)
    }

    fn pass(&mut self, pass: impl ModulePass) -> Outcome {
        self.pipeline(&Pipeline::default().then_on_module(pass))
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Outcome {
        self.report_of(pipeline).map(drop)
    }

    fn report_of(&mut self, pipeline: &Pipeline) -> Result<Report, Diagnostic> {
        let mut settings = Options::default();
        settings.verify_each = self.options.verify_each;
        let mut report = pipeline.run_on_valid(&mut self.module.body, &settings)?;
        self.warnings.append(&mut report.warnings);
        self.show(&Vec::from_iter(pipeline.passes().map(|pass| pass.name)).join(","));
        Ok(report)
    }

    /// Work that only makes sense in a whole compilation, and so is no pass.
    fn step(&mut self, name: &str, step: fn(&mut Body<'_>, &CompileOptions) -> Outcome) -> Outcome {
        step(&mut self.module.body, self.options)?;
        if self.options.verify_each {
            Verifier::default().verify(&self.module.body)?;
        }
        self.show(name);
        Ok(())
    }

    fn show(&self, stage: &str) {
        if let Some(observe) = self.options.observer {
            observe(stage, self.module);
        }
    }
}
