//! Choosing a path for each linalg op and each copy, and saying why.

use std::rc::Rc;

use inreg_analysis::{Aliases, ArgumentOverlap, Arguments, Columns, DeadCode, is_memref};
use inreg_base::Diagnostic;
use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{builtin, func};
use inreg_ir::{Block, Body, Builder, Name, Op, Symbols, Traits, Users, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arena::share_allocations;
use crate::constants::Constants;
use crate::flatten::Flattening;
use crate::group::{Group, reduces};
use crate::machine::CACHE_LINE;
use crate::outline::{Form, Outlined};
use crate::plan::{self, Outcome};
use crate::refusal::Refusal;
use crate::region::Region;
use crate::streaming::share_streaming_mode;
use crate::{Choice, Intrinsics, Machine, Path};

/// What the name of each function of a kernel starts with.
pub const KERNEL_PREFIX: &str = "inreg_kernel_";

/// Planning is cubic in the loops, and emitting recurses through them.
const MOST_LOOPS: usize = 16;

/// Replaces each linalg op on memrefs, and each `memref.copy`, that has a tuned path with a call of
/// its kernel. Returns what became of all of them, in order.
pub fn generate(
    body: &mut Body<'_>,
    machine: Machine,
    intrinsics: Intrinsics,
) -> Result<Vec<Choice>, Diagnostic> {
    body.refresh_all();
    let ops = Vec::from_iter(body.walk_all().filter(|&op| has_path(body, op)));
    if ops.is_empty() {
        return Ok(Vec::new());
    }
    let owner = |&op: &Op| {
        body.ancestors(op)
            .find(|&outer| body.has(outer, Traits::FUNCTION))
    };
    let owners = Vec::from_iter(ops.iter().map(owner));
    let symbols = Symbols::of(body)?;
    let overlap = ArgumentOverlap::of(body, &symbols, Arguments::MayOverlap);
    let mut callers = FxHashMap::<Op, Caller>::default();
    let mut order = Vec::new();
    for (&op, function) in ops
        .iter()
        .zip(&owners)
        .filter_map(|(op, owner)| Some((op, (*owner)?)))
    {
        let caller = callers.entry(function).or_insert_with(|| {
            order.push(function);
            let aliases = Aliases::of(body, &symbols, function, overlap.arguments(function));
            Caller {
                function,
                aliases,
                ops: Vec::new(),
            }
        });
        caller.ops.push(op);
    }

    let mut generator = Generator {
        machine,
        intrinsics,
        modules: FxHashMap::default(),
        verdicts: FxHashMap::default(),
        scratch: FxHashSet::default(),
        users: Users::default(),
        dead_code: DeadCode::default(),
    };
    for function in order {
        generator.function(body, &callers[&function]);
    }
    for mut module in generator.modules.into_values() {
        if machine.has_tiles() {
            let cx = body.cx();
            let kernels = module.kernels.values().flatten();
            let kernels = kernels
                .map(|it| (it.name, &it.outcome.functions[..]))
                .collect();
            let new_name = || module.names.next(cx, "inreg_layers_");
            share_streaming_mode(
                body,
                &module.blocks,
                &kernels,
                new_name,
                &mut generator.dead_code,
            );
        }
        module.constants.drop_replaced(body);
    }

    let show = |name| body.cx().show_name(name).into_owned();
    let choice = |(op, owner): (Op, Option<Op>)| {
        let verdict = generator
            .verdicts
            .remove(&op)
            .unwrap_or_else(|| Refusal::Place.into());
        Choice {
            op: body.op_name(op).to_owned(),
            location: body.location(op),
            function: owner
                .and_then(|it| symbol_name(body, it))
                .map(show)
                .unwrap_or_default(),
            path: verdict.path,
            why: verdict.why,
            kernel: verdict.kernel.map(show),
        }
    };
    Ok(ops.into_iter().zip(owners).map(choice).collect())
}

fn has_path(body: &Body<'_>, op: Op) -> bool {
    let kind = body.kind(op);
    kind == memref::COPY || linalg::declares(kind) && !matches!(kind, linalg::YIELD | linalg::INDEX)
}

fn symbol_name(body: &Body<'_>, op: Op) -> Option<Name> {
    body.cx().as_name(body.attr(op, func::FuncOp::SYM_NAME)?)
}

/// A function of the program, with its ops that need a path.
struct Caller {
    function: Op,
    aliases: Aliases,
    ops: Vec<Op>,
}

struct Verdict {
    path: Path,
    why: String,
    kernel: Option<Name>,
}

impl From<Refusal> for Verdict {
    fn from(refusal: Refusal) -> Self {
        Self {
            path: Path::Loops,
            why: refusal.to_string(),
            kernel: None,
        }
    }
}

/// The function of a kernel.
struct Kernel {
    name: Name,
    outcome: Outcome,
    /// Which of its group's arguments, followed by its packed constants and its workspace, it takes.
    arguments: Vec<usize>,
}

/// What has been made in one module.
struct Module {
    kernels: FxHashMap<Form, Result<Rc<Kernel>, Refusal>>,
    constants: Constants,
    names: Names,
    /// The blocks that may call kernels.
    blocks: Vec<Block>,
}

/// Gives out names that no symbol of a module has.
struct Names {
    taken: FxHashSet<Name>,
    count: usize,
}

impl Names {
    fn next(&mut self, cx: &inreg_ir::Context, prefix: &str) -> Name {
        loop {
            let name = format!("{prefix}{}", self.count);
            self.count += 1;
            let mut family = ["", plan::LIKELY_LENGTH, plan::GENERAL].into_iter();
            if family.all(|suffix| !self.taken.contains(&cx.name(name.clone() + suffix))) {
                return cx.name(name);
            }
        }
    }
}

struct Generator {
    machine: Machine,
    intrinsics: Intrinsics,
    modules: FxHashMap<Block, Module>,
    verdicts: FxHashMap<Op, Verdict>,
    /// Buffers that were made for a group, after aliases were analyzed. Its other operands are apart from them.
    scratch: FxHashSet<Value>,
    users: Users,
    dead_code: DeadCode,
}

impl Generator {
    fn function(&mut self, body: &mut Body<'_>, caller: &Caller) {
        if body
            .parent(caller.function)
            .is_none_or(|parent| body.kind(parent) != builtin::MODULE)
        {
            return;
        }
        self.users.compute(body, caller.function);
        let mut blocks = Vec::new();
        let mut counts = FxHashMap::<Block, usize>::default();
        for block in caller.ops.iter().filter_map(|&op| body.block_of(op)) {
            let count = counts.entry(block).or_default();
            blocks.extend((*count == 0).then_some(block));
            *count += 1;
        }
        // Reductions go first, so that their neighbours are still there to join them.
        let is_reduction = |&op: &Op| Structured::of(body, op).is_some_and(|view| reduces(&view));
        let (reductions, others): (Vec<Op>, Vec<Op>) =
            caller.ops.iter().copied().partition(is_reduction);
        for op in reductions.into_iter().chain(others) {
            if self.verdicts.contains_key(&op) {
                continue;
            }
            let is_alone = body.block_of(op).is_some_and(|block| counts[&block] == 1);
            let verdict = self
                .op(body, caller, op, is_alone)
                .unwrap_or_else(Verdict::from);
            self.verdicts.insert(op, verdict);
        }
        // A kernel may have no need for the buffer of its sums, or for a constant as it was.
        let is_buffer = |body: &Body<'_>, op| {
            use memref::{ALLOC, COLLAPSE_SHAPE, DEALLOC, EXPAND_SHAPE, GET_GLOBAL};
            matches!(
                body.kind(op),
                ALLOC | DEALLOC | GET_GLOBAL | COLLAPSE_SHAPE | EXPAND_SHAPE
            )
        };
        self.dead_code
            .sweep_if(body, caller.function, Columns::Keep, is_buffer);
        for &block in &blocks {
            share_allocations(body, block);
        }
        let module = body.block_of(caller.function);
        if let Some(module) = module.and_then(|it| self.modules.get_mut(&it)) {
            module.blocks.extend(blocks);
        }
    }

    /// `is_alone` says that no other op of its block needs a path.
    fn op(
        &mut self,
        body: &mut Body<'_>,
        caller: &Caller,
        op: Op,
        is_alone: bool,
    ) -> Result<Verdict, Refusal> {
        if !is_contiguous_copy(body, op)? {
            return self.kernel_for(body, caller, op);
        }
        // Between kernels, a call of the C library would leave streaming mode.
        if self.machine.has_tiles()
            && !is_alone
            && let Ok(verdict) = self.kernel_for(body, caller, op)
        {
            return Ok(verdict);
        }
        Ok(Verdict {
            path: Path::Memcpy,
            why: "both of its operands are contiguous".to_owned(),
            kernel: None,
        })
    }

    fn kernel_for(
        &mut self,
        body: &mut Body<'_>,
        caller: &Caller,
        op: Op,
    ) -> Result<Verdict, Refusal> {
        check(body, op, self.machine)?;
        let mut group = Group::around(body, op, &self.users);
        group.epilogue = group
            .epilogue
            .filter(|&next| check(body, next, self.machine).is_ok());
        let mut note = "";
        if let Some(flattening) = Flattening::plan(body, group, self.machine, &caller.aliases) {
            let (flat, copy) = flattening.apply(body);
            let rows = memref::CopyOp::new(body, copy).source();
            self.scratch
                .extend(flat.written(body).into_iter().chain([rows]));
            group = flat;
            note = "; its short rows are computed as one, and then copied apart";
            // A copy that gets no kernel stays as it is.
            self.replace(body, caller, Group::around(body, copy, &self.users))
                .ok();
        }
        let mut outcome = Err(Refusal::Neighbour);
        for part in group.with_parts(body) {
            group = part;
            outcome = self.replace(body, caller, group);
            if outcome.is_ok() {
                break;
            }
        }
        let kernel = outcome?;
        let name = body.op_name(op);
        let folded = [
            (
                group.fill,
                format!("the '{name}' after it starts from its value"),
            ),
            (
                group.epilogue,
                format!("the '{name}' before it applies it to its sums"),
            ),
        ];
        for (op, why) in folded.into_iter().filter_map(|(op, why)| Some((op?, why))) {
            self.verdicts.insert(
                op,
                Verdict {
                    path: Path::Folded,
                    why,
                    kernel: Some(kernel.name),
                },
            );
        }
        Ok(Verdict {
            path: kernel.outcome.path,
            why: kernel.outcome.why.clone() + note,
            kernel: Some(kernel.name),
        })
    }

    /// Replaces a group with a call, and makes the kernel unless an equal group has.
    fn replace(
        &mut self,
        body: &mut Body<'_>,
        caller: &Caller,
        group: Group,
    ) -> Result<Rc<Kernel>, Refusal> {
        let cx = body.cx();
        let block = body
            .block_of(caller.function)
            .expect("the function is in a module");
        let module = self.modules.entry(block).or_insert_with(|| Module {
            kernels: FxHashMap::default(),
            constants: Constants::of(body, block),
            names: Names {
                taken: body
                    .ops(block)
                    .filter_map(|op| symbol_name(body, op))
                    .collect(),
                count: 0,
            },
            blocks: Vec::new(),
        });
        let (mut form, captures) = Form::of(body, group);
        let written = group.written(body);
        let memrefs = Vec::from_iter(
            captures
                .arguments
                .iter()
                .copied()
                .enumerate()
                .filter(|it| is_memref(body, it.1)),
        );
        for (position, &(index, memref)) in memrefs.iter().enumerate() {
            let may_overlap = |&&(_, other): &&(usize, _)| {
                (written.contains(&memref) || written.contains(&other))
                    && !self.scratch.contains(&memref)
                    && !self.scratch.contains(&other)
                    && caller.aliases.may_clobber(body, memref, other).is_some()
            };
            form.overlaps.extend(
                memrefs[..position]
                    .iter()
                    .filter(may_overlap)
                    .map(|other| [index, other.0]),
            );
            form.constants
                .extend(module.constants.behind(body, memref).map(|_| index));
        }

        let kernel = module.kernels.entry(form).or_insert_with_key(|form| {
            let name = module.names.next(cx, KERNEL_PREFIX);
            let e = &mut Builder::before(body, group.main);
            let outlined = Outlined::new(e, name, group, form, &captures);
            let target = (self.machine, self.intrinsics);
            let outcome = plan::emit(body, &outlined, target, &mut self.dead_code)
                .inspect_err(|_| body.remove(outlined.callee.function))?;
            // A kernel computes much that only some of its variants need.
            let arguments = outlined.callee.tidy(body, &mut self.dead_code);
            Ok(Rc::new(Kernel {
                name,
                outcome,
                arguments,
            }))
        });
        let kernel = kernel.clone()?;

        let place = group.close_up(body);
        let e = &mut Builder::before(body, place);
        let mut available = captures.arguments;
        for relayout in &kernel.outcome.relayouts {
            let new_name = || module.names.next(cx, "inreg_packed_");
            available.push(module.constants.relayout(
                e,
                available[relayout.source],
                relayout,
                new_name,
            ));
        }
        let workspace = kernel
            .outcome
            .workspace
            .map(|ty| memref::AllocOp::build(e).alignment(CACHE_LINE).value(ty));
        available.extend(workspace);
        let arguments = Vec::from_iter(kernel.arguments.iter().map(|&index| available[index]));
        func::CallOp::build(e, kernel.name)
            .operands(&arguments)
            .build(&[]);
        if let Some(workspace) = workspace {
            memref::DeallocOp::build(e, workspace).build(&[]);
        }
        group.ops().for_each(|op| body.remove(op));
        Ok(kernel)
    }
}

/// Whether an op is a `memref.copy` between identity layouts or contiguous rows. Fails for one without ranks.
fn is_contiguous_copy(body: &Body<'_>, op: Op) -> Result<bool, Refusal> {
    let cx = body.cx();
    let Some(copy) = memref::CopyOp::of(body, op) else {
        return Ok(false);
    };
    let [source, target] = [copy.source(), copy.target()].map(|it| MemRef::of(cx, body.ty(it)));
    let (source, target) = source.zip(target).ok_or(Refusal::Layout)?;
    if source.shape.len() > MOST_LOOPS {
        return Err(Refusal::TooManyLoops);
    }
    let is_row = |ty: &MemRef<'_>| ty.strides(cx).is_some_and(|it| it.strides[..] == [1]);
    Ok([source, target]
        .iter()
        .all(|ty| ty.has_identity_layout(cx) || is_row(ty)))
}

/// What must hold before an op is outlined.
fn check(body: &Body<'_>, op: Op, machine: Machine) -> Result<(), Refusal> {
    if body.kind(op) == memref::COPY {
        return Ok(());
    }
    let view = Structured::of(body, op).ok_or(Refusal::NotStructured)?;
    if view.iterators.len() > MOST_LOOPS {
        return Err(Refusal::TooManyLoops);
    }
    if !view.outputs.iter().all(|&output| is_memref(body, output)) {
        return Err(Refusal::NotMemref);
    }
    Region::check(body, view.block, machine)
}
