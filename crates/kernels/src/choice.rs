//! Choosing a path for each linalg op, and saying why.

use inreg_dialects::linalg::{self, Structured};
use inreg_ir::{Body, Builder, Location, Op, Traits, Value};
use inreg_rewrite::{Compare, Values, drop_unused};

use crate::Target;
use crate::contraction::Contraction;
use crate::fill::preceding_fill;
use crate::lanewise::Lanewise;
use crate::loops::{all, all_are, guarded};
use crate::memory::Operands;
use crate::nest::{InnerStrides, Nest};
use crate::origins::Origins;
use crate::overlap::Overlap;
use crate::refusal::Refusal;
use crate::transpose::Transposition;

/// Planning is cubic in the loops, and emitting recurses through them.
const MOST_LOOPS: usize = 16;

/// The way in which a linalg op is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// Outer products, summed in the tiles of ZA.
    OuterProducts,
    /// Products summed in a block of vector registers.
    RegisterBlocks,
    /// A copy through the tiles of ZA.
    Transposition,
    /// Its region, on whole vectors.
    Vectors,
    /// A fill that the next op's kernel does.
    Folded,
    /// None of these: the op is left for the scalar loops.
    Loops,
}

impl Path {
    /// A stable word for it, or a few joined by hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::OuterProducts => "outer-products",
            Self::RegisterBlocks => "register-blocks",
            Self::Transposition => "transposition",
            Self::Vectors => "vectors",
            Self::Folded => "folded",
            Self::Loops => "loops",
        }
    }
}

/// What became of one linalg op.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The op's name.
    pub op: String,
    /// Where it was.
    pub location: Location,
    /// The name of its function.
    pub function: String,
    /// The path that it took.
    pub path: Path,
    /// The reason, as a clause.
    pub why: String,
}

enum Kernel {
    Contraction(Box<Contraction>),
    Transposition(Box<Transposition>),
    Lanewise(Box<Lanewise>),
}

struct Plan {
    nest: Nest,
    target: Target,
    kernel: Kernel,
    /// If one of these turns out to matter, the op itself runs.
    overlaps: Vec<Overlap>,
    /// The kernel for when a stride that `nest` takes to be 1 is not. Without one, the op itself
    /// runs then.
    otherwise: Option<Contraction>,
    /// A fill that the kernels take over, and its scalar.
    fill: Option<(Op, Value)>,
}

/// Replaces each linalg op on memrefs that has a tuned path, and returns what became of all of
/// them, in order. For the host, none has.
pub fn generate(body: &mut Body<'_>, target: Target) -> Vec<Choice> {
    body.refresh_all();
    let is_linalg = |op: Op| body.op_name(op).starts_with("linalg.");
    let is_whole =
        |&op: &Op| is_linalg(op) && !matches!(body.kind(op), linalg::YIELD | linalg::INDEX);
    let ops: Vec<Op> = body.walk_all().filter(is_whole).collect();
    let mut choices = Vec::new();
    let mut tuned = Vec::new();
    let origins = if ops.is_empty() {
        Origins::default()
    } else {
        Origins::of(body)
    };
    // From the last, so that a fill is still there when the op after it looks for one.
    for &op in ops.iter().rev() {
        let owner = body
            .ancestors(op)
            .find(|&outer| body.has(outer, Traits::FUNCTION));
        let name = owner.and_then(|function| body.cx().as_string(body.attr(function, "sym_name")?));
        let function = String::from_utf8_lossy(name.unwrap_or_default()).into_owned();
        if body.block_of(op).is_none() {
            continue;
        }
        let mut record = |body: &Body<'_>, op, (path, why)| {
            let location = body.location(op);
            let function = function.clone();
            choices.push(Choice {
                op: body.op_name(op).to_owned(),
                location,
                function,
                path,
                why,
            });
        };
        let allowed = if owner.is_some_and(|owner| limits_sme(body, owner)) {
            Err(Refusal::Function)
        } else if target == Target::Host {
            Err(Refusal::Target)
        } else {
            Ok(())
        };
        match allowed.and_then(|()| Plan::of(body, op, target, &origins)) {
            Err(refusal) => record(body, op, (Path::Loops, refusal.to_string())),
            Ok(plan) => {
                record(body, op, plan.describe(body));
                plan.emit(&mut Builder::before(body, op), op);
                if let Some((fill, _)) = plan.fill {
                    let why = format!(
                        "the sums of the '{}' after it start from its value",
                        body.op_name(op)
                    );
                    record(body, fill, (Path::Folded, why));
                    body.remove(fill);
                }
                body.remove(op);
                tuned.extend(owner.filter(|owner| tuned.last() != Some(owner)));
            }
        }
    }
    // The kernels compute much that only some of their variants need.
    for function in tuned {
        drop_unused(body, function);
    }
    choices.reverse();
    choices
}

/// Whether a function has made a promise that a kernel would break.
fn limits_sme(body: &Body<'_>, function: Op) -> bool {
    const PROMISES: [&str; 6] = [
        "arm_in_za",
        "arm_out_za",
        "arm_inout_za",
        "arm_preserves_za",
        "arm_streaming_compatible",
        "arm_streaming_ignore",
    ];
    let is_promise = |name: &[u8]| {
        PROMISES
            .iter()
            .any(|promise| name.ends_with(promise.as_bytes()))
    };
    body.attrs(function)
        .iter()
        .any(|attr| is_promise(body.cx().bytes(attr.name)))
}

impl Plan {
    fn of(body: &Body<'_>, op: Op, target: Target, origins: &Origins) -> Result<Self, Refusal> {
        let op = Structured::of(body, op).ok_or(Refusal::NotStructured)?;
        if op.iterators.len() > MOST_LOOPS {
            return Err(Refusal::TooManyLoops);
        }
        let nest = Nest::of(body, &op, InnerStrides::AssumeOne)?;
        let overlaps = Overlap::all_of(body, &op, origins)?;
        let kernel = match (
            Contraction::plan(body, &nest, target),
            Lanewise::plan(body, &nest, target),
        ) {
            (Some(plan), lanewise)
                if plan.suits_outer_products()
                    || lanewise.as_ref().map_or(true, Lanewise::gathers) =>
            {
                Kernel::Contraction(plan.into())
            }
            (_, lanewise) => match Transposition::plan(body, &nest, target) {
                Some(plan) => Kernel::Transposition(plan.into()),
                None => Kernel::Lanewise(lanewise?.into()),
            },
        };
        let mut plan = Self {
            nest,
            target,
            kernel,
            overlaps,
            otherwise: None,
            fill: None,
        };
        if let Kernel::Contraction(_) = plan.kernel {
            plan.fill = preceding_fill(body, &op);
            if !plan.nest.assumed.is_empty() {
                plan.otherwise =
                    Contraction::plan(body, &Nest::of(body, &op, InnerStrides::Any)?, target);
            }
        }
        Ok(plan)
    }

    fn describe(&self, body: &Body<'_>) -> (Path, String) {
        let (path, mut why) = match &self.kernel {
            Kernel::Contraction(plan) if plan.uses_tiles() => {
                (Path::OuterProducts, plan.describe(body))
            }
            Kernel::Contraction(plan) => (Path::RegisterBlocks, plan.describe(body)),
            Kernel::Transposition(_) => (
                Path::Transposition,
                "it copies rows to columns, which ZA turns".to_owned(),
            ),
            Kernel::Lanewise(plan) if plan.reduces() => (
                Path::Vectors,
                "each lane can reduce one element of a contiguous output".to_owned(),
            ),
            Kernel::Lanewise(_) => (
                Path::Vectors,
                "it is elementwise along a contiguous loop".to_owned(),
            ),
        };
        if !self.nest.assumed.is_empty() {
            let slower = if self.otherwise.is_some() {
                "a kernel that moves single elements runs"
            } else {
                "loops run"
            };
            why += &format!("; {slower} if an innermost stride turns out not to be 1");
        }
        if !self.overlaps.is_empty() {
            why += "; loops run if an output turns out to overlap another operand";
        }
        (path, why)
    }

    fn emit(&self, e: &mut Builder<'_, '_>, op: Op) {
        let target = self.target;
        let unchanged = |e: &mut Builder<'_, '_>| {
            for op in self.fill.iter().map(|fill| fill.0).chain([op]) {
                e.copy(op, &mut Default::default());
            }
        };
        let kernel = |e: &mut Builder<'_, '_>| match &self.kernel {
            Kernel::Contraction(plan) => plan.emit(e, self.fill),
            Kernel::Transposition(plan) => plan.emit(e, &self.nest, target),
            Kernel::Lanewise(plan) => plan.emit(e, &self.nest, target),
        };
        let strided = |e: &mut Builder<'_, '_>| match &self.otherwise {
            Some(plan) => plan.emit(e, self.fill),
            None => unchanged(e),
        };
        let operands = Operands::of(e, &self.nest);
        let apart: Values = self
            .overlaps
            .iter()
            .map(|overlap| overlap.is_harmless(e, &operands))
            .collect();
        let strides: Values = self
            .nest
            .assumed
            .iter()
            .map(|stride| operands.value(e, stride))
            .collect();
        let all_apart = all(e, &apart);
        let all_ones = all_are(e, &strides, Compare::Eq, 1);
        guarded(
            e,
            all_apart,
            |e| guarded(e, all_ones, kernel, strided),
            unchanged,
        );
    }
}
