//! Judges a transformation by running a module before and after it.
//!
//! Each function runs on the same [`inputs`] in both versions. The second must *refine* the first:
//! it may only replace what was poison or unwritten. That is required of results, output, calls to
//! functions with no body ([`outside`]), and all memory that a caller or such a function could
//! reach ([`snapshot`]).
//!
//! A difference is reported only if the first version had no freedom to behave so. Runs in which it
//! is undefined, or takes a path that depends on unwritten memory or on addresses, prove nothing.

mod inputs;
mod outside;
mod refinement;
mod report;
mod snapshot;
mod trial;

use std::sync::atomic::{AtomicUsize, Ordering};

use inreg_base::{Diagnostic, did_you_mean, parallel};
use inreg_ir::Module;

pub use self::report::{Difference, FunctionReport, Report, Skip};
use self::trial::Trial;
use crate::length::VectorLength;
use crate::program::Program;
use crate::stop::Limits;

/// How thoroughly to check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Decides the inputs. Those of one function do not depend on which others are checked.
    pub seed: u64,
    /// How many inputs each function is run on.
    pub runs: u32,
    /// The limits of `@main`, and those of other functions but for their steps.
    pub limits: Limits,
    /// The most steps in a run of any function but `@main`. The first run may take twenty times as
    /// many.
    pub function_steps: u64,
    /// The only function to check.
    pub function: Option<String>,
    /// Whether arguments that are not marked `noalias` may share memory.
    pub aliasing: bool,
    /// The lengths of scalable vectors that the runs of a function take in turn. By default, all.
    pub vector_lengths: Vec<VectorLength>,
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
    let _ = Program::new(after)?;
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

    let lengths = if first.is_scalable() {
        &options.vector_lengths[..]
    } else {
        &[]
    };
    let done = AtomicUsize::new(0);
    let programs =
        || [before, after].map(|module| Program::new(module).expect("it was indexed once already"));
    let functions = parallel::map(
        options.threads,
        functions.len(),
        programs,
        |[before, after], index| {
            options.interrupt.check()?;
            let report = Trial::check_function(before, after, functions[index], options, lengths);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, functions.len());
            options.interrupt.check().map(|()| report)
        },
    );
    Ok(Report {
        functions: functions.into_iter().collect::<Result<_, _>>()?,
    })
}
