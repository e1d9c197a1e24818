//! A copy of a nest to try transformations on. It replaces the original only if they gain.
//!
//! ```text
//! during the trial              gain, no test needed    gain                    no gain
//! scf.execute_region { copy }   copy                    scf.if %test { copy }   original
//! original                                              else { original }
//! ```
//!
//! The copy's `scf.for`s become `affine.for`s, so the transformations need to know only those.

use inreg_dialects::{Build, scf};
use inreg_ir::{Block, Body, Builder, Op, Point, Value};

use super::guard::{Guard, Overlaps};
use super::report::{Blocked, NestReport, Transformation};
use super::writer::{Copies, Range, Writer};
use crate::Cause;
use crate::emit::control::{loop_args, replace_op};
use crate::model::scopes::Scope;
use crate::prove::Prover;

pub(super) struct Trial {
    /// The op that holds the copy, and its block.
    holder: Op,
    pub(super) block: Block,
    guard: Guard,
    /// What is taken to be apart in the copy.
    overlaps: Overlaps,
    pub(super) report: NestReport,
    /// Whether a transformation failed halfway.
    pub(super) is_broken: bool,
}

impl Trial {
    pub(super) fn open(
        body: &mut Body<'_>,
        prover: &Prover<'_>,
        root: Scope,
        overlaps: Overlaps,
    ) -> Self {
        let model = prover.model;
        let original = model.scopes[root].op;
        let mut builder = Builder::before(body, original);
        let (region, block) = builder.new_region(&[]);
        let types = builder.types(builder.body.results(original));
        let holder = scf::ExecuteRegionOp::build(&mut builder)
            .region(region)
            .build(&types);
        let copies = copy_and_yield(&mut builder, block, original);
        let guard = Guard::new(body, original);
        let mut trial = Self {
            holder,
            block,
            guard,
            overlaps,
            report: NestReport::new(original),
            is_broken: false,
        };
        for scope in model
            .scopes
            .descendants(root)
            .filter(|&scope| model.scopes[scope].as_loop().is_some())
        {
            let op = model.scopes[scope].op;
            let range = Range::of(model, &prover.vars, scope);
            let is_fixed = [&range.lower, &range.upper]
                .iter()
                .all(|bounds| prover.vars.home(bounds) < root);
            if is_fixed
                && model
                    .scopes
                    .below(root, scope)
                    .all(|inner| model.scopes[inner].as_loop().is_some())
            {
                trial.guard.note_entry(body, &prover.vars, &range);
            }
            if body.kind(op) == scf::FOR {
                let copy = loop_of(body, copies[&loop_args(body, op).0]);
                trial.edit(body, prover, root, |writer| {
                    writer.set_range(copy, &range, None, &copies)
                });
            }
        }
        trial
    }

    /// Changes the copy, whose loops are all in the scope `nest`.
    pub(super) fn edit<T>(
        &mut self,
        body: &mut Body<'_>,
        prover: &Prover<'_>,
        nest: Scope,
        edit: impl FnOnce(&mut Writer<'_, '_>) -> Option<T>,
    ) -> Option<T> {
        if self.is_broken {
            return None;
        }
        let done = edit(&mut Writer {
            body,
            model: prover.model,
            vars: &prover.vars,
            guard: &mut self.guard,
            nest,
        });
        if done.is_none() {
            // Half-built ops must not be read into the next model.
            self.is_broken = true;
            body.remove(self.holder);
            self.report
                .blocked
                .push(Blocked::by(Cause::TooHard, self.report.root));
        }
        done
    }

    /// Keeps the copy if it has a step that `gains` accepts, and drops it otherwise.
    pub(super) fn close(
        mut self,
        body: &mut Body<'_>,
        gains: impl Fn(Transformation) -> bool,
    ) -> NestReport {
        let original = self.report.root;
        body.remove(self.holder);
        if self.is_broken
            || !self
                .report
                .steps
                .iter()
                .any(|step| gains(step.transformation))
        {
            self.report.steps.clear();
            return self.report;
        }
        self.report.tests_bounds = !self.guard.is_empty();
        self.report.tests_overlap = !self.overlaps.is_empty();
        self.guard.require_apart(body, &self.overlaps);
        let mut builder = Builder::before(body, original);
        // After an interchange, an inner loop would run even where the outer one was empty.
        let is_interchanged = self
            .report
            .steps
            .iter()
            .any(|step| step.transformation == Transformation::Interchange);
        let needs_entries = is_interchanged && self.guard.has_entries();
        let results = if self.guard.is_empty() && !needs_entries {
            builder.inline(self.block, &[]).to_vec()
        } else {
            let passes = self.guard.finish(&mut builder);
            let reordered = builder.body.regions(self.holder)[0];
            let (fallback, block) = builder.new_region(&[]);
            copy_and_yield(&mut builder, block, original);
            let types = builder.types(builder.body.results(original));
            let choice = scf::IfOp::build(&mut builder, passes)
                .region(reordered)
                .region(fallback)
                .build(&types);
            body.results(choice).to_vec()
        };
        replace_op(body, original, &results);
        self.report
    }
}

/// The loop that has this induction variable.
pub(super) fn loop_of(body: &Body<'_>, induction: Value) -> Op {
    body.defining_block(induction)
        .and_then(|block| body.block_owner(block))
        .expect("it is a loop's argument")
}

/// Fills a block with a copy of `op` and an `scf.yield` of its results.
fn copy_and_yield(builder: &mut Builder<'_, '_>, block: Block, op: Op) -> Copies {
    let mut copies = Copies::default();
    let mut builder = builder.at(Point::End(block));
    let copy = builder.copy(op, &mut copies);
    let results = builder.body.results(copy).to_vec();
    scf::YieldOp::build(&mut builder)
        .results(&results)
        .build(&[]);
    copies
}
