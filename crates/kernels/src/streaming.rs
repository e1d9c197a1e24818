//! Entering streaming mode once for a whole run of kernels.
//!
//! ```text
//! func.call @inreg_kernel_0(%x, %t)      func.call @inreg_layers_2(%x, %t, %y)
//! func.call @inreg_kernel_1(%t, %y)
//! ```
//!
//! The new function has the calls, enters the mode and turns ZA on. The kernels expect both of
//! their caller from then on. The program's own function keeps its mode and its ZA.

use inreg_analysis::DeadCode;
use inreg_dialects::llvm::FuncOp;
use inreg_dialects::{arm_sme, func, llvm, memref};
use inreg_ir::{Block, Body, Builder, Name, Op, Point};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::callee::Callee;
use crate::group::can_pass;

/// Calls of kernels with nothing between them that reads or writes memory.
#[derive(Default)]
struct Run {
    calls: Vec<Op>,
    /// The deallocations since the first call.
    frees: Vec<Op>,
}

/// Gives each run of calls in `blocks` a function. `kernels` has the functions of each kernel, by
/// its name.
pub(crate) fn share_streaming_mode(
    body: &mut Body<'_>,
    blocks: &[Block],
    kernels: &FxHashMap<Name, &[Callee]>,
    mut new_name: impl FnMut() -> Name,
    dead_code: &mut DeadCode,
) {
    let runs = Vec::from_iter(blocks.iter().flat_map(|&block| runs(body, block, kernels)));
    let callee = |body: &Body<'_>, call| callee_of(body, call).expect("it is a call");
    let joined = runs.iter().filter(|run| run.calls.len() > 1);
    let joined = FxHashSet::from_iter(
        joined
            .flat_map(|run| &run.calls)
            .map(|&it| callee(body, it)),
    );
    for function in joined.iter().flat_map(|name| kernels[name]) {
        function.mark(body, FuncOp::ARM_STREAMING);
        function.mark(body, FuncOp::ARM_INOUT_ZA);
    }
    // A lone call needs a function too, if its kernel is also in a longer run.
    for run in runs {
        if joined.contains(&callee(body, run.calls[0])) {
            run.outline(body, new_name(), dead_code);
        }
    }
}

/// Whether a function has tiles, or intrinsics that may use ZA.
pub(crate) fn uses_za(body: &Body<'_>, function: Op) -> bool {
    let mut kinds = body.walk(function).map(|op| body.kind(op));
    kinds.any(|kind| arm_sme::declares(kind) || kind == llvm::CALL_INTRINSIC)
}

fn callee_of(body: &Body<'_>, op: Op) -> Option<Name> {
    func::CallOp::of(body, op).map(|call| call.callee())
}

fn runs(body: &Body<'_>, block: Block, kernels: &FxHashMap<Name, &[Callee]>) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for op in body.ops(block) {
        let kind = body.kind(op);
        // Memory is freed only after the run, which must not raise the most that is in use.
        let needs_room = kind == memref::ALLOC && !run.frees.is_empty();
        if callee_of(body, op).is_some_and(|name| kernels.contains_key(&name)) {
            run.calls.push(op);
        } else if run.calls.is_empty() {
            continue;
        } else if kind == memref::DEALLOC {
            run.frees.push(op);
        } else if needs_room || !can_pass(body, op) {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.extend((!run.calls.is_empty()).then_some(run));
    runs
}

impl Run {
    /// The calls all happen where the last one was.
    fn outline(self, body: &mut Body<'_>, name: Name, dead_code: &mut DeadCode) {
        let last = *self.calls.last().expect("a run has a call");
        let e = &mut Builder::before(body, last);
        let layers = Callee::new(e, name, &[]);
        layers.mark(e.body, FuncOp::ARM_LOCALLY_STREAMING);
        layers.mark(e.body, FuncOp::ARM_NEW_ZA);
        for &call in &self.calls {
            e.at(Point::End(layers.entry))
                .copy(call, &mut FxHashMap::default());
        }
        layers.call(e, dead_code);
        for free in self.frees {
            body.remove(free);
            body.insert(Point::Before(last), free);
        }
        self.calls.into_iter().for_each(|call| body.remove(call));
    }
}
