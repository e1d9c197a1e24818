//! What a pass is given to work on, and where it says what it did.

use inreg_analysis::Effects;
use inreg_ir::{Body, Dominance, Op, Symbols, Users};

use super::{Change, FunctionInstance, Statistic};
use crate::remarks::RemarkLog;
use crate::{Diagnostic, Outcome, Remark};

/// The function that a [`FunctionPass`](super::FunctionPass) works on.
pub struct Function<'a, 'cx> {
    /// The body that holds it. The pass may change only what is inside [`op`](Self::op).
    pub body: &'a mut Body<'cx>,
    /// The function: an op directly in a module, with code in its regions.
    pub op: Op,
    /// The symbols that it can refer to.
    pub symbols: &'a Symbols,
    pub(crate) pass: &'static str,
    pub(crate) counters: Counters<'a>,
    pub(crate) warnings: &'a mut Vec<Diagnostic>,
    /// `None` unless someone will read the remarks.
    pub(crate) remarks: Option<&'a mut RemarkLog>,
}

impl Function<'_, '_> {
    /// Every op inside the function, in the order of the text.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.body.walk(self.op).skip(1)
    }

    /// Who uses each value of the function now. The answer does not follow later changes.
    ///
    /// A pass for very large modules should keep a [`Users`] in its scratch memory instead.
    pub fn users(&self) -> Users {
        let mut users = Users::default();
        users.compute(self.body, self.op);
        users
    }

    /// The dominance order of the function now. The answer does not follow later changes.
    pub fn dominance(&self) -> Dominance {
        let mut dominance = Dominance::default();
        dominance.compute(self.body, self.body.regions(self.op));
        dominance
    }

    /// What an op, with all the ops inside it, may do besides giving results.
    pub fn effects(&self, op: Op) -> Effects {
        inreg_analysis::effects_within(self.body, op)
    }

    /// Adds to one of the pass's [`STATISTICS`](super::Pass::STATISTICS).
    pub fn count(&mut self, statistic: Statistic, amount: usize) {
        self.counters.add(statistic, amount);
    }

    /// Reports something that is legal, but may be a mistake or slow.
    pub fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// Runs the pass called `name` on the function.
    pub(crate) fn run(
        &mut self,
        name: &'static str,
        pass: &mut FunctionInstance,
    ) -> Result<Change, Diagnostic> {
        let op_count = self.body.op_count();
        self.pass = name;
        let change = pass(self)?;
        if let Some(remarks) = &mut self.remarks {
            remarks.record(self.body, name, op_count);
        }
        Ok(change)
    }

    /// Whether someone will read the remarks.
    pub(crate) fn wants_remarks(&self) -> bool {
        self.remarks.is_some()
    }

    /// Records what became of `subject`, which may have been removed.
    pub(crate) fn remark(&mut self, subject: Op, outcome: impl FnOnce(&Body<'_>) -> Outcome) {
        if let Some(remarks) = &mut self.remarks {
            let outcome = outcome(self.body);
            remarks
                .pending
                .push(Remark::new(self.body, self.pass, self.op, subject, outcome));
        }
    }
}

/// The module that a [`ModulePass`](super::ModulePass) works on.
pub struct WholeModule<'a, 'cx> {
    /// All of its ops.
    pub body: &'a mut Body<'cx>,
    /// Where the pass reports what is legal, but may be a mistake or slow.
    pub warnings: &'a mut Vec<Diagnostic>,
    pub(crate) counters: Counters<'a>,
}

impl WholeModule<'_, '_> {
    /// Adds to one of the pass's [`STATISTICS`](super::Pass::STATISTICS).
    pub fn count(&mut self, statistic: Statistic, amount: usize) {
        self.counters.add(statistic, amount);
    }
}

/// A count for each statistic of a pass.
pub(crate) struct Counters<'a> {
    pub statistics: &'static [Statistic],
    pub counts: &'a mut [u64],
}

impl Counters<'_> {
    fn add(&mut self, (name, _): Statistic, amount: usize) {
        if amount != 0 {
            let index = self
                .statistics
                .iter()
                .position(|statistic| statistic.0 == name);
            self.counts[index.expect("a pass counts only its own statistics")] += amount as u64;
        }
    }
}
