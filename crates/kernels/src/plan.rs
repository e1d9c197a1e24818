//! Replacing the ops of an outlined group with a kernel.
//!
//! ```text
//! if no parallel loop is empty {
//!   if the guard finds the kernel safe, and the innermost strides are 1 {
//!     if vectors have their likely length { call @kernel_512 } else { the kernel }
//!   } else { call @kernel_general }
//! }
//! ```
//!
//! `@kernel_512` is the same kernel, emitted with a constant for `vscale`. Where sizes are static,
//! that leaves it no masks and no edges but those that it needs. `@kernel_general` has a kernel for
//! any strides, and the ops as they were. Apart, they take no registers from the usual case.

use inreg_analysis::{DeadCode, is_memref};
use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::llvm::FuncOp;
use inreg_dialects::{func, memref};
use inreg_ir::{Body, Builder, Op, Point, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use crate::bf16::with_extended_bf16;
use crate::callee::Callee;
use crate::conditions::{all, branches, choose, known, truth, when};
use crate::constants::Relayout;
use crate::contraction::{Bf16, Contraction, Epilogue};
use crate::guard::Guard;
use crate::lanes::{fix_vscale, vscale};
use crate::lanewise::Lanewise;
use crate::nest::{InnerStrides, Nest};
use crate::outline::Outlined;
use crate::refusal::Refusal;
use crate::region::Region;
use crate::streaming::uses_za;
use crate::transpose::Transposition;
use crate::workspace::Workspace;
use crate::{Intrinsics, Machine, Path};

/// What the names of a kernel's further functions end in.
pub(crate) const LIKELY_LENGTH: &str = "_512";
pub(crate) const GENERAL: &str = "_general";

/// What a kernel turned out to be.
pub(crate) struct Outcome {
    pub(crate) path: Path,
    /// The reason, as a clause.
    pub(crate) why: String,
    /// The constants that its function now takes after its other arguments.
    pub(crate) relayouts: Vec<Relayout>,
    /// The type of the memory for its panels, if it takes that as its last argument.
    pub(crate) workspace: Option<Type>,
    /// Its function, and the one for the likely vector length if it has one.
    pub(crate) functions: Vec<Callee>,
}

enum Kernel {
    Contraction(Box<Contraction>),
    /// One that multiplies `bf16` in pairs, and one for processors that cannot do that exactly.
    Bf16(Box<[Contraction; 2]>),
    Transposition(Box<Transposition>),
    Lanewise(Box<Lanewise>),
}

/// An op as the kernels see it.
struct Problem {
    nest: Nest,
    region: Region,
    epilogue: Option<Epilogue>,
    machine: Machine,
    intrinsics: Intrinsics,
}

/// Emits the kernel. After a refusal the function is fit only to be removed.
pub(crate) fn emit(
    body: &mut Body<'_>,
    outlined: &Outlined,
    (machine, intrinsics): (Machine, Intrinsics),
    dead_code: &mut DeadCode,
) -> Result<Outcome, Refusal> {
    let group = outlined.group;
    let last = body
        .last_op(outlined.callee.entry)
        .expect("the function returns");
    let e = &mut Builder::before(body, last);
    let main = structured_form(e, group.main);
    let op = Structured::of(e.body, main).ok_or(Refusal::NotStructured)?;
    let problem = Problem::of(
        e.body,
        &op,
        outlined,
        machine,
        intrinsics,
        InnerStrides::AssumeOne,
    )?;
    let nest = &problem.nest;
    let written = Vec::from_iter(
        nest.outputs
            .clone()
            .chain(problem.epilogue.as_ref().map(|it| it.target)),
    );
    let guard = Guard::emit(e, &op, nest, &written, &outlined.facts)?;

    // A constant is packed only if nothing else needs it as it was.
    let always_runs = all(e, &[guard.is_safe, guard.has_unit_strides]);
    let constants = if known(e, always_runs) == Some(true) {
        &outlined.facts.constants[..]
    } else {
        &[]
    };
    let mut kernel = problem.kernel(e.body, constants)?;
    let (path, mut why) = kernel.describe(e.body);
    let mut relayouts = Vec::new();
    if let Kernel::Contraction(plan) = &mut kernel {
        relayouts = plan.take_packed_constants(e, outlined.callee.entry);
    }
    let mut any_strides = None;
    if !nest.assumed.is_empty() {
        if matches!(kernel, Kernel::Contraction(_) | Kernel::Bf16(_)) {
            let problem = Problem::of(
                e.body,
                &op,
                outlined,
                machine,
                intrinsics,
                InnerStrides::Any,
            )?;
            any_strides = problem.contraction(e.body, Bf16::Widened, &[]);
        }
        let slower = if any_strides.is_some() {
            "a kernel that moves single elements runs"
        } else {
            "loops run"
        };
        why += &format!("; {slower} if an innermost stride turns out not to be 1");
    }
    if guard.tests_overlap {
        why += "; loops run if an output turns out to overlap another operand";
    }

    let fill = group
        .fill
        .and_then(|fill| Some(linalg::FillOp::of(e.body, fill)?.inputs()[0]));
    let unchanged = |e: &mut Builder<'_, '_>| {
        for op in group.ops() {
            e.copy(op, &mut Default::default());
        }
    };
    let strided = |e: &mut Builder<'_, '_>| any_strides.iter().for_each(|plan| plan.emit(e, fill));
    let general = |e: &mut Builder<'_, '_>| match any_strides {
        Some(_) => choose(e, guard.is_safe, strided, unchanged),
        None => unchanged(e),
    };
    let tuned = |e: &mut Builder<'_, '_>| kernel.emit(e, &problem, fill);
    let own = outlined.callee;
    let mut functions = vec![own];
    let mut workspace = None;
    when(e, guard.has_work, |e| {
        let [usual, unusual] = branches(e, always_runs);
        if let Some(point) = unusual {
            let e = &mut e.at(point);
            let callee = further_function(e, own, GENERAL);
            general(&mut e.at(Point::End(callee.entry)));
            callee.call(e, dead_code);
        }
        let Some(point) = usual else {
            return;
        };
        let e = &mut e.at(point);
        let mut is_likely = truth(e, false);
        if machine.has_tiles() && nest.is_mostly_static() {
            let vscale = vscale(e);
            is_likely = e.compare(Compare::Eq, vscale, machine.likely_vscale());
        }
        let [likely, any] = branches(e, is_likely);
        tuned(&mut e.at(any.expect("the length is not known")));
        if machine.has_tiles() {
            workspace = Workspace::add(e, own.function, own.entry);
        }
        if let Some(point) = likely {
            let e = &mut e.at(point);
            let callee = further_function(e, own, LIKELY_LENGTH);
            fix_vscale(e.body, callee.function, machine.likely_vscale());
            tuned(&mut e.at(Point::End(callee.entry)));
            workspace.inspect(|it| it.replace_allocations(e.body, callee.function));
            callee.mark(e.body, FuncOp::ARM_STREAMING);
            if uses_za(e.body, callee.function) {
                callee.mark(e.body, FuncOp::ARM_INOUT_ZA);
            }
            callee.call(e, dead_code);
            functions.push(callee);
        }
    });
    for op in group.ops().chain((main != group.main).then_some(main)) {
        e.body.remove(op);
    }
    Ok(Outcome {
        path,
        why,
        relayouts,
        workspace: workspace.map(|it| e.ty(it.memref)),
        functions,
    })
}

/// An empty function that is named after a kernel's.
fn further_function(e: &mut Builder<'_, '_>, kernel: Callee, suffix: &str) -> Callee {
    let cx = e.cx();
    let name = cx.show_name(func::FuncOp::new(e.body, kernel.function).sym_name());
    Callee::new(e, cx.name(format!("{name}{suffix}")), &[])
}

/// The op itself, or for a `memref.copy` a new `linalg.copy` to plan with.
fn structured_form(e: &mut Builder<'_, '_>, op: Op) -> Op {
    let Some(copy) = memref::CopyOp::of(e.body, op) else {
        return op;
    };
    let [source, target] = [copy.source(), copy.target()];
    let element = e.cx().element_or_self(e.ty(source));
    let (region, block) = e.new_region(&[element; 2]);
    let copied = Values::from_slice(&e.body.args(block)[..1]);
    linalg::YieldOp::build(&mut e.at(inreg_ir::Point::End(block)))
        .values(&copied)
        .build(&[]);
    linalg::CopyOp::build(e)
        .inputs(&[source])
        .outputs(&[target])
        .region(region)
        .build(&[])
}

impl Problem {
    fn of(
        body: &Body<'_>,
        op: &Structured<'_>,
        outlined: &Outlined,
        machine: Machine,
        intrinsics: Intrinsics,
        strides: InnerStrides,
    ) -> Result<Self, Refusal> {
        let mut nest = Nest::of(body, op, strides)?;
        let region = Region::plan(body, op.block, machine)?;
        let own = nest.operands.len();
        let view = |op: Option<Op>| Structured::of(body, op?);
        let mut epilogue = None;
        if let Some(next) = view(outlined.group.epilogue) {
            let attached = Epilogue::attach(body, &mut nest, op, &next, machine);
            epilogue = Some(attached.ok_or(Refusal::Neighbour)?);
        }
        if let Some(broadcast) =
            view(outlined.group.fill).filter(|it| is_memref(body, it.inputs[0]))
        {
            let loops = Nest::paired_loops(body.cx(), op, broadcast.maps[1]);
            nest.initial = Some(nest.operands.len());
            nest.add_operand(body, &broadcast, 0, &loops.ok_or(Refusal::Neighbour)?)?;
        }
        // The guard compares only the main op's operands.
        let meets = |written: usize, other: usize| {
            let [a, b] = [written, other].map(|it| nest.operands[it].memref);
            written != other && written.max(other) >= own && outlined.facts.may_overlap(a, b)
        };
        let mut written = nest
            .outputs
            .clone()
            .chain(epilogue.as_ref().map(|it| it.target));
        if written.any(|written| (0..nest.operands.len()).any(|other| meets(written, other))) {
            return Err(Refusal::Neighbour);
        }
        Ok(Self {
            nest,
            region,
            epilogue,
            machine,
            intrinsics,
        })
    }

    fn contraction(&self, body: &Body<'_>, bf16: Bf16, constants: &[Value]) -> Option<Contraction> {
        let op = (&self.nest, &self.region, self.epilogue.as_ref());
        Contraction::plan(body, op, (self.machine, self.intrinsics), bf16, constants)
    }

    fn kernel(&self, body: &Body<'_>, constants: &[Value]) -> Result<Kernel, Refusal> {
        let Self {
            nest,
            region,
            machine,
            ..
        } = self;
        let lanewise = Lanewise::plan(body, nest, region, *machine);
        // ZA multiplies faster than streaming SVE does, even with one column.
        let is_poor = |plan: &Lanewise| {
            plan.gathers() || plan.has_one_lane() || plan.transposes() && machine.has_tiles()
        };
        let contraction = self.contraction(body, Bf16::InPairs, constants);
        let contraction = contraction
            .filter(|plan| plan.has_good_blocks() || lanewise.as_ref().ok().is_none_or(is_poor));
        let planned = |bf16, constants| {
            self.contraction(body, bf16, constants)
                .expect("it was planned once")
        };
        Ok(match contraction {
            Some(plan) if !plan.needs_extended_bf16() => Kernel::Contraction(plan.into()),
            Some(_) if self.intrinsics == Intrinsics::Avoided => {
                Kernel::Contraction(planned(Bf16::Widened, constants).into())
            }
            Some(_) => Kernel::Bf16(
                [Bf16::InPairs, Bf16::Widened]
                    .map(|bf16| planned(bf16, &[]))
                    .into(),
            ),
            None if self.epilogue.is_some() || nest.initial.is_some() => {
                return Err(Refusal::Neighbour);
            }
            None => match Transposition::plan(body, nest, region, *machine) {
                Some(plan) => Kernel::Transposition(plan.into()),
                None => Kernel::Lanewise(lanewise?.into()),
            },
        })
    }
}

impl Kernel {
    fn describe(&self, body: &Body<'_>) -> (Path, String) {
        let (path, why) = match self {
            Self::Contraction(plan) if plan.uses_tiles() => {
                return (Path::OuterProducts, plan.describe(body));
            }
            Self::Contraction(plan) => return (Path::RegisterBlocks, plan.describe(body)),
            Self::Bf16(plans) => {
                let why = plans[0].describe(body)
                    + "; they are widened to f32 on a processor without FEAT_EBF16";
                return (Path::OuterProducts, why);
            }
            Self::Transposition(_) => (Path::Transposition, "it copies rows to columns"),
            Self::Lanewise(plan) if plan.reorders() => (
                Path::Vectors,
                "it reduces rows, in an order that does not matter",
            ),
            Self::Lanewise(plan) if plan.has_one_lane() && !plan.reduces() => (
                Path::Vectors,
                "it computes one element, in one lane of a register",
            ),
            Self::Lanewise(plan) if plan.has_one_lane() => (
                Path::Vectors,
                "it reduces in order, in one lane of a register",
            ),
            Self::Lanewise(plan) if plan.transposes() => (
                Path::Vectors,
                "it reduces rows, which are transposed into lanes",
            ),
            Self::Lanewise(plan) if plan.reduces() => (
                Path::Vectors,
                "each lane can reduce one element of a contiguous output",
            ),
            Self::Lanewise(_) => (Path::Vectors, "it is elementwise along a contiguous loop"),
        };
        (path, why.to_owned())
    }

    fn emit(&self, e: &mut Builder<'_, '_>, problem: &Problem, fill: Option<Value>) {
        match self {
            Self::Contraction(plan) => plan.emit(e, fill),
            Self::Bf16(plans) => {
                let [in_pairs, widened] = &**plans;
                with_extended_bf16(e, |e| in_pairs.emit(e, fill), |e| widened.emit(e, fill));
            }
            Self::Transposition(plan) => plan.emit(e, &problem.nest, problem.machine),
            Self::Lanewise(plan) => plan.emit(e, &problem.nest, problem.machine, fill),
        }
    }
}
