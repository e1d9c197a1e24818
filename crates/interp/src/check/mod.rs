//! Judges a transformation by running a module before and after it.
//!
//! Each function that has [`changes`] runs on the same [`inputs`] in both versions. The second must
//! *refine* the first: it may only replace what was poison or unwritten. That is required of
//! results, output, volatile accesses, calls to functions with no body ([`outside`]), and all memory
//! that a caller or such a function could reach ([`snapshot`]).
//!
//! A difference is reported only if the first version had no freedom to behave so ([`judge`]), and
//! only on an input that its callers could give it ([`contract`], [`variables`]). A [`trial`] begins
//! with seeded inputs, and the [`search`] derives others from what those runs did.

mod changes;
mod contract;
mod effects;
mod inputs;
mod interface;
mod json;
mod judge;
mod outcome;
mod outside;
mod refinement;
mod report;
mod search;
mod snapshot;
mod solver;
mod trial;
mod variables;
mod witness;

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use inreg_base::{Diagnostic, did_you_mean, parallel};
use inreg_dialects::{llvm, ub};
use inreg_ir::{Block, Module, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use self::changes::Changes;
use self::outcome::Subject;
pub use self::report::{Coverage, Difference, FunctionReport, Report, Skip};
use self::trial::Trial;
use self::variables::Variables;
pub use self::witness::replay;
use crate::length::VectorLength;
use crate::program::{Definition, Program, Symbol};
use crate::stop::Limits;
use crate::trace::Probing;

/// The steps that the search may take for each op of the module and each of [`CheckOptions::runs`].
/// The functions whose own text has changed share them, so a small change is searched deeply.
const EFFORT: u64 = 40;

/// How thoroughly to check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Decides the inputs. Those of one function do not depend on which others are checked.
    pub seed: u64,
    /// How many seeded inputs each function is run on. The search for others grows with it.
    pub runs: u32,
    /// The limits of `@main`, and those of other functions but for their steps.
    pub limits: Limits,
    /// The most steps in a run of any function but `@main`. One run may take twenty times as
    /// many, and those on made-up data structures get a fiftieth.
    pub function_steps: u64,
    /// The only function to check.
    pub function: Option<String>,
    /// Whether arguments that are not marked `noalias` may share memory.
    pub aliasing: bool,
    /// The lengths of scalable vectors that the runs of a function take in turn. By default, all.
    pub vector_lengths: Vec<VectorLength>,
    /// The least [share](Coverage::share) of what has changed that must be exercised for the check
    /// to pass, from 0 to 1.
    pub min_coverage: f64,
    /// How many functions are checked at a time.
    pub threads: usize,
    /// Lets another thread end the work early.
    pub interrupt: crate::Interrupt,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            runs: 32,
            limits: Limits::default(),
            function_steps: 1_000_000,
            function: None,
            aliasing: true,
            vector_lengths: VectorLength::ALL.into(),
            min_coverage: 0.0,
            threads: 1,
            interrupt: Default::default(),
        }
    }
}

/// Runs the functions of two verified modules of one context, and reports where `after` does not
/// refine `before`. `progress` is told how many functions are done, and how many there are.
///
/// # Errors
/// If the modules have different contexts, or `before` does not define the function that the
/// options name. The error has no location.
pub fn check(
    before: &Module<'_>,
    after: &Module<'_>,
    options: &CheckOptions,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report, Diagnostic> {
    if !std::ptr::eq(before.body.cx(), after.body.cx()) {
        return Err(Diagnostic::unlocated(
            "modules of two contexts cannot be compared",
        ));
    }
    let first = Program::new(before)?;
    let second = Program::new(after)?;
    let is_chosen = |&symbol: &_| {
        options
            .function
            .as_ref()
            .is_none_or(|name| name == first.name(symbol))
    };
    let mut functions = Vec::from_iter(first.functions().filter(is_chosen));
    if let (Some(name), []) = (&options.function, &functions[..]) {
        let hint = did_you_mean(name, first.functions().map(|symbol| first.name(symbol)));
        return Err(Diagnostic::unlocated(format!(
            "the file defines no function '@{name}'{hint}"
        )));
    }
    // It often takes longest.
    functions.sort_by_key(|&symbol| first.name(symbol) != "main");

    let plan = Plan::new(
        &first,
        &second,
        Changes::between(&first, &second, before.resources == after.resources),
        options,
    );
    let done = AtomicUsize::new(0);
    let checked = parallel::map(
        options.threads,
        functions.len(),
        || Worker::new(before, after, &plan),
        |worker, index| {
            options.interrupt.check()?;
            let checked = worker.check(functions[index], &plan, options);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, functions.len());
            options.interrupt.check().map(|()| checked)
        },
    );
    let checked = checked.into_iter().collect::<Result<Vec<_>, _>>()?;
    let exercised = FxHashSet::from_iter(
        checked
            .iter()
            .flat_map(|checked| &checked.exercised)
            .copied(),
    );
    let finish = |(
        Checked {
            mut report, blocks, ..
        },
        &function,
    ): (Checked, _)| {
        let body = &before.body;
        let entry = body.entry_of(first.op(function), 0);
        report.is_exercised |= entry.is_some_and(|entry| exercised.contains(&entry));
        report.changed_blocks = blocks.len() as u32;
        let missed = blocks
            .into_iter()
            .filter(|block| !exercised.contains(block));
        report.missed_blocks = missed
            .map(|block| {
                body.first_op(block)
                    .map_or(0, |op| body.location(op).offset)
            })
            .collect();
        report
    };
    let data = first
        .symbols()
        .filter(|symbol| options.function.is_none() && plan.changes.affected.contains(symbol));
    let data = data.filter_map(|symbol| {
        let mismatch = interface::compare_data(&first, symbol, &second, options.limits)?;
        Some(Difference::new(first.name(symbol), options.seed, mismatch))
    });
    Ok(Report {
        functions: checked.into_iter().zip(&functions).map(finish).collect(),
        data: data.collect(),
        min_coverage: options.min_coverage,
    })
}

/// What is known of the two modules before anything runs.
struct Plan<'a> {
    changes: Changes,
    variables: Variables,
    /// The direct calls of each function of the second version.
    calls: FxHashMap<Symbol, Vec<Op>>,
    /// The vector lengths to try; none if the module has no scalable vectors.
    lengths: &'a [VectorLength],
    /// The ops in all functions, and in those whose own text has changed.
    ops: u64,
    edited_ops: u64,
}

fn size(program: &Program<'_>, function: Symbol) -> u64 {
    program.body.walk(program.op(function)).count() as u64
}

impl<'a> Plan<'a> {
    fn new(
        before: &Program<'_>,
        after: &Program<'_>,
        changes: Changes,
        options: &'a CheckOptions,
    ) -> Self {
        let mut calls = FxHashMap::<_, Vec<_>>::default();
        contract::direct_calls(after)
            .for_each(|(callee, call)| calls.entry(callee).or_default().push(call));
        let edited = before
            .functions()
            .filter(|function| changes.edited.contains(function));
        Self {
            ops: before
                .functions()
                .map(|function| size(before, function))
                .sum(),
            edited_ops: edited.map(|function| size(before, function)).sum(),
            variables: Variables::of(before, after, &changes.in_data),
            changes,
            calls,
            lengths: if before.is_scalable() {
                &options.vector_lengths
            } else {
                &[]
            },
        }
    }

    /// The steps that the search for one function's inputs may take.
    fn budget(&self, program: &Program<'_>, function: Symbol, options: &CheckOptions) -> u64 {
        let own = size(program, function);
        let share = if self.changes.edited.contains(&function) {
            own * self.ops / self.edited_ops
        } else {
            own
        };
        share
            .saturating_mul(EFFORT)
            .saturating_mul(options.runs.into())
    }
}

struct Checked {
    report: FunctionReport,
    /// The function's changed blocks that a run could enter.
    blocks: Vec<Block>,
    /// The blocks of any function that its runs exercised.
    exercised: FxHashSet<Block>,
}

/// What one thread compiles and keeps from function to function.
struct Worker<'m> {
    before: Program<'m>,
    /// `main` has no inputs to search for, and runs faster with few probes.
    whole_before: Program<'m>,
    after: Program<'m>,
    changed_blocks: Rc<FxHashSet<Block>>,
}

impl<'m> Worker<'m> {
    fn new(before: &'m Module<'m>, after: &'m Module<'m>, plan: &Plan<'_>) -> Self {
        let program = |module: &'m Module<'m>, probing| {
            let mut program = Program::new(module).expect("it was indexed once already");
            program.probing = probing;
            program
        };
        Self {
            before: program(before, Probing::Values),
            whole_before: program(before, Probing::Blocks),
            after: program(after, Probing::Nothing),
            changed_blocks: Rc::new(plan.changes.blocks.clone()),
        }
    }

    fn check(&self, function: Symbol, plan: &Plan<'_>, options: &CheckOptions) -> Checked {
        let before = if self.before.is_main(function) {
            &self.whole_before
        } else {
            &self.before
        };
        let after = &self.after;
        let name = before.name(function);
        let mut checked = Checked {
            report: FunctionReport::changed(name),
            blocks: Vec::new(),
            exercised: FxHashSet::default(),
        };
        if !plan.changes.affected.contains(&function) {
            checked.report.is_changed = false;
            return checked;
        }
        checked.blocks = self.changed_blocks_of(before, function);
        let counterpart = after
            .named(name)
            .filter(|&symbol| after.body.entry_of(after.op(symbol), 0).is_some());
        if let Err(mismatch) = interface::compare_functions(before, function, after, counterpart) {
            checked.report.difference = Some(Difference::new(name, options.seed, mismatch));
            return checked;
        }
        let types = |program: &Program<'_>, symbol| {
            program
                .signature(symbol)
                .map(|types| (types.parameters.to_vec(), types.results))
        };
        let skip = match counterpart.map(|counterpart| [(before, function), (after, counterpart)]) {
            None => Skip::Missing,
            Some([_, (_, counterpart)]) if types(before, function) != types(after, counterpart) => {
                Skip::Retyped
            }
            Some(versions) => {
                let subject = Subject::new(
                    versions,
                    options,
                    &plan.variables,
                    self.changed_blocks.clone(),
                );
                let (report, exercised) = Trial::run(
                    &subject,
                    plan.lengths,
                    plan.budget(before, function, options),
                );
                let calls = plan
                    .calls
                    .get(&versions[1].1)
                    .map_or(&[][..], Vec::as_slice);
                if report.difference.is_none() || !contract::is_specialized(versions, calls) {
                    return Checked {
                        report,
                        exercised,
                        ..checked
                    };
                }
                Skip::Specialized
            }
        };
        checked.report.skipped.insert(skip, 0);
        checked
    }

    fn changed_blocks_of(&self, program: &Program<'_>, function: Symbol) -> Vec<Block> {
        let body = program.body;
        let blocks = match program.definition(function) {
            Ok(Definition::Function(code)) => code.blocks.clone(),
            _ => changes::blocks_in(body, program.op(function)).collect(),
        };
        let is_a_dead_end = |block| {
            body.first_op(block)
                .is_some_and(|op| matches!(body.kind(op), llvm::UNREACHABLE | ub::UNREACHABLE))
        };
        let mut seen = FxHashSet::default();
        blocks
            .into_iter()
            .filter(|&block| {
                self.changed_blocks.contains(&block) && !is_a_dead_end(block) && seen.insert(block)
            })
            .collect()
    }
}
