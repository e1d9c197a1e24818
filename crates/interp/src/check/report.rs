//! What a check found, and how it reads.

use std::collections::BTreeMap;
use std::fmt;

use super::refinement::Mismatch;
use crate::length::VectorLength;
use crate::show::{printable, show_list, show_symbol};
use crate::stop::{Stop, counted};

/// The result of [`check`](crate::check).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each function that the first version defines.
    pub functions: Vec<FunctionReport>,
    /// The public globals that are gone, or start with other contents.
    pub data: Vec<Difference>,
    pub(super) min_coverage: f64,
}

/// How much of what has changed was exercised: run in both versions, on an input that could have
/// shown a difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The functions that differ, or mention a function or a global that does.
    pub changed_functions: u64,
    /// Those among them that were exercised, on their own or through a caller.
    pub exercised_functions: u64,
    /// The blocks of the first version that have no like in the second.
    pub changed_blocks: u64,
    /// Those among them that were exercised.
    pub exercised_blocks: u64,
}

/// What became of one function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name, without the `@`.
    pub name: String,
    /// Whether it differs, or mentions something that does. Other functions are not run.
    pub is_changed: bool,
    /// Whether it was entered in a run that was compared, be it one of a caller.
    pub is_exercised: bool,
    /// How many of its blocks have no like in the second version.
    pub changed_blocks: u32,
    /// Those that were not exercised, each as the offset of its first op in the first version.
    pub missed_blocks: Vec<u32>,
    /// The runs in which both versions were compared to the end.
    pub compared: u32,
    /// The other runs, counted by why they prove nothing. A function that cannot run at all has one
    /// reason and no runs.
    pub skipped: BTreeMap<Skip, u32>,
    /// The first run in which the versions differ. None is tried after it.
    pub difference: Option<Difference>,
}

/// Why a run, or a whole function, was not compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Skip {
    /// The first version has undefined behaviour on the input.
    Undefined,
    /// A version needs more steps, memory or calls than the limits allow.
    Limit,
    /// What the first version does depends on memory that nothing wrote.
    Unwritten,
    /// What the first version does depends on where its allocations are.
    Addresses,
    /// A version reaches something that cannot be run, which this describes.
    Unsupported(String),
    /// The second version does not define the function.
    Missing,
    /// The function has other types in the second version.
    Retyped,
    /// The function is private, and the second version relies on constants that its callers pass.
    Specialized,
}

/// An input on which the second version does something that the first cannot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the function or of the global, without the `@`.
    pub function: String,
    /// The seed of the check.
    pub seed: u64,
    /// Which of the function's runs it was, from 1. It is zero if it took no run to see.
    pub run: u32,
    /// The length of scalable vectors in that run, if the module has any.
    pub vector_length: Option<VectorLength>,
    /// Each argument with its type, as text.
    pub inputs: Vec<String>,
    /// The first few other inputs, as text: what the run found in memory, unless that is zero, and
    /// what functions with no body returned.
    pub state: Vec<String>,
    /// The whole input, as the text that [`replay`](crate::replay) takes.
    pub replay: Option<String>,
    /// What differs, such as "result 0".
    pub subject: String,
    /// What that is in the first version.
    pub before: String,
    /// What that is in the second version.
    pub after: String,
    /// Where the second version stopped, if it did.
    pub stop: Option<Stop>,
}

impl FunctionReport {
    pub(super) fn changed(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_changed: true,
            ..Self::default()
        }
    }

    /// The commonest reason why its runs proved nothing.
    fn main_skip(&self) -> Option<&Skip> {
        self.skipped
            .iter()
            .max_by_key(|&(_, runs)| runs)
            .map(|(skip, _)| skip)
    }
}

impl Difference {
    /// One that it took no run to see.
    pub(super) fn new(
        name: &str,
        seed: u64,
        Mismatch {
            subject,
            before,
            after,
        }: Mismatch,
    ) -> Self {
        Self {
            function: name.to_owned(),
            seed,
            run: 0,
            vector_length: None,
            inputs: Vec::new(),
            state: Vec::new(),
            replay: None,
            subject,
            before,
            after,
            stop: None,
        }
    }
}

impl Coverage {
    /// The lesser of the shares of changed functions and of changed blocks that were exercised, from
    /// 0 to 1. It is 1 if nothing has changed.
    pub fn share(&self) -> f64 {
        let share = |part: u64, all: u64| {
            if all == 0 {
                1.0
            } else {
                part as f64 / all as f64
            }
        };
        share(self.exercised_functions, self.changed_functions)
            .min(share(self.exercised_blocks, self.changed_blocks))
    }

    /// Whether something has changed, and none of it was exercised.
    fn is_empty(&self) -> bool {
        self.changed_functions > 0 && self.exercised_functions == 0
    }

    /// Whether all that has changed was exercised.
    pub fn is_complete(&self) -> bool {
        (self.exercised_functions, self.exercised_blocks)
            == (self.changed_functions, self.changed_blocks)
    }
}

impl Report {
    /// The differences, at most one for each function and each global.
    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.functions
            .iter()
            .filter_map(|function| function.difference.as_ref())
            .chain(&self.data)
    }

    /// The number of runs that were compared.
    pub fn compared(&self) -> u64 {
        self.functions
            .iter()
            .map(|function| u64::from(function.compared))
            .sum()
    }

    /// How much of what has changed was exercised.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for function in self.functions.iter().filter(|function| function.is_changed) {
            coverage.changed_functions += 1;
            coverage.exercised_functions += u64::from(function.is_exercised);
            coverage.changed_blocks += u64::from(function.changed_blocks);
            coverage.exercised_blocks +=
                u64::from(function.changed_blocks) - function.missed_blocks.len() as u64;
        }
        coverage
    }

    /// Whether nothing differs, something was compared unless nothing has changed, and the
    /// [`coverage`](Self::coverage) is as high as the options require.
    pub fn passed(&self) -> bool {
        let coverage = self.coverage();
        !coverage.is_empty()
            && coverage.share() >= self.min_coverage
            && self.differences().next().is_none()
    }

    /// The last line of the summary.
    pub(super) fn verdict(&self) -> String {
        let coverage = self.coverage();
        let functions = self.differences().count() - self.data.len();
        let places = [(functions, "function"), (self.data.len(), "global")];
        let places = places
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count as u64, noun));
        let missed = [
            (
                coverage.changed_functions - coverage.exercised_functions,
                "changed function",
            ),
            (
                coverage.changed_blocks - coverage.exercised_blocks,
                "changed block",
            ),
        ];
        let missed = missed
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count, noun));
        let missed = Vec::from_iter(missed).join(" and ");
        match Vec::from_iter(places).join(" and ") {
            places if !places.is_empty() => format!("FAILED: found a difference in {places}"),
            _ if coverage.is_empty() => "FAILED: nothing was compared".to_owned(),
            _ if !self.passed() => {
                format!("FAILED: the coverage is less than required, as no run exercised {missed}")
            }
            _ if coverage.changed_functions == 0 => "ok: no function has changed".to_owned(),
            _ if coverage.is_complete() => "ok: no difference found".to_owned(),
            _ => format!("partly ok: no difference found, but no run exercised {missed}"),
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(match self {
            Self::Undefined => "the original has undefined behaviour",
            Self::Limit => "a limit on steps, memory or depth is reached",
            Self::Unwritten => "the original depends on unwritten memory",
            Self::Addresses => "the original depends on addresses",
            Self::Unsupported(what) => what,
            Self::Missing => "the function is gone",
            Self::Retyped => "the function's type has changed",
            Self::Specialized => "the function is specialized for its callers",
        }))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = self.vector_length.map_or(String::new(), |length| {
            format!(", vectors of {length} bits")
        });
        write!(
            f,
            "{} differs in {}",
            show_symbol(&self.function),
            printable(&self.subject)
        )?;
        match self.run {
            0 => writeln!(f)?,
            run => writeln!(f, " (seed {}, run {run}{length})", self.seed)?,
        }
        for (index, input) in self.inputs.iter().enumerate() {
            writeln!(f, "  argument {index}: {}", printable(input))?;
        }
        self.state
            .iter()
            .try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(
            f,
            "  before: {}\n  after:  {}",
            printable(&self.before),
            printable(&self.after)
        )
    }
}

/// The summary: what was compared, what was not and why, and the verdict. It leaves out the
/// differences.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut discarded = BTreeMap::<_, u64>::new();
        let mut untested = BTreeMap::<_, Vec<_>>::new();
        for function in &self.functions {
            for (skip, &runs) in function.skipped.iter().filter(|&(_, &runs)| runs > 0) {
                *discarded.entry(skip).or_default() += u64::from(runs);
            }
            if let Some(skip) = function.main_skip().filter(|_| !function.is_exercised) {
                untested
                    .entry(skip)
                    .or_default()
                    .push(show_symbol(&function.name));
            }
        }
        let coverage = self.coverage();
        let identical = self.functions.len() as u64 - coverage.changed_functions;
        if identical > 0 {
            writeln!(f, "skipped {}", counted(identical, "identical function"))?;
        }
        // It is rounded down, so that 100% means all.
        let part = |part: u64, all: u64, noun| {
            format!(
                "{part} of {} ({}%)",
                counted(all, noun),
                (100 * part).checked_div(all).unwrap_or(100)
            )
        };
        if coverage.changed_functions > 0 {
            writeln!(
                f,
                "exercised {} and {} in {}",
                part(
                    coverage.exercised_functions,
                    coverage.changed_functions,
                    "changed function"
                ),
                part(
                    coverage.exercised_blocks,
                    coverage.changed_blocks,
                    "changed block"
                ),
                counted(self.compared(), "run")
            )?;
        }
        for (skip, runs) in discarded {
            writeln!(f, "discarded {}: {skip}", counted(runs, "run"))?;
        }
        for (skip, names) in untested {
            writeln!(
                f,
                "did not compare {}: {skip}\n  {}",
                counted(names.len() as u64, "function"),
                show_list(names.into_iter())
            )?;
        }
        writeln!(f, "{}", self.verdict())
    }
}
