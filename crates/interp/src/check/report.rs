//! What a check found, and how it reads.

use std::collections::BTreeMap;
use std::fmt;

use crate::length::VectorLength;
use crate::show::show_list;
use crate::stop::{Stop, counted};

/// The result of [`check`](crate::check).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each function that the first version defines.
    pub functions: Vec<FunctionReport>,
}

/// What became of one function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name, without the `@`.
    pub name: String,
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
}

/// An input on which the second version does something that the first cannot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The function's name, without the `@`.
    pub function: String,
    /// The seed of the check.
    pub seed: u64,
    /// Which of the function's runs it was, from 1.
    pub run: u32,
    /// The length of scalable vectors in that run, if the module has any.
    pub vector_length: Option<VectorLength>,
    /// Each argument with its type, as text.
    pub inputs: Vec<String>,
    /// What differs, such as "result 0".
    pub subject: String,
    /// What that is in the first version.
    pub before: String,
    /// What that is in the second version.
    pub after: String,
    /// Where the second version stopped, if it did.
    pub stop: Option<Stop>,
}

impl Report {
    /// The differences, at most one for each function.
    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.functions
            .iter()
            .filter_map(|function| function.difference.as_ref())
    }

    /// The number of runs that were compared.
    pub fn compared(&self) -> u64 {
        self.functions
            .iter()
            .map(|function| u64::from(function.compared))
            .sum()
    }

    /// Whether something was compared and nothing differs.
    pub fn passed(&self) -> bool {
        self.compared() > 0 && self.differences().next().is_none()
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Undefined => "the original has undefined behaviour",
            Self::Limit => "a limit on steps, memory or depth is reached",
            Self::Unwritten => "the original depends on unwritten memory",
            Self::Addresses => "the original depends on addresses",
            Self::Unsupported(what) => what,
            Self::Missing => "the function is gone",
            Self::Retyped => "the function's type has changed",
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = self.vector_length.map_or(String::new(), |length| {
            format!(", vectors of {length} bits")
        });
        writeln!(
            f,
            "@{} differs in {} (seed {}, run {}{length})",
            self.function, self.subject, self.seed, self.run
        )?;
        self.inputs
            .iter()
            .enumerate()
            .try_for_each(|(index, input)| writeln!(f, "  argument {index}: {input}"))?;
        writeln!(f, "  before: {}\n  after:  {}", self.before, self.after)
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
            if let Some((skip, _)) = function
                .skipped
                .iter()
                .max_by_key(|&(_, runs)| runs)
                .filter(|_| function.compared == 0)
            {
                untested
                    .entry(skip)
                    .or_default()
                    .push(format!("@{}", function.name));
            }
        }
        let tested = self
            .functions
            .iter()
            .filter(|function| function.compared > 0)
            .count();
        let all = counted(self.functions.len() as u64, "function");
        writeln!(
            f,
            "compared {tested} of {all} in {}",
            counted(self.compared(), "run")
        )?;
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
        match self.differences().count() {
            0 if tested == 0 => writeln!(f, "FAILED: nothing was compared"),
            0 => writeln!(f, "ok: no difference found"),
            count => writeln!(
                f,
                "FAILED: found a difference in {}",
                counted(count as u64, "function")
            ),
        }
    }
}
