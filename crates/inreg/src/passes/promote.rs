//! `--promote`: the passes that the table marks for it, in turn, until none of them changes the function.
//!
//! Its options and statistics are theirs, joined by name. Its remarks are about the final state, one for each
//! slot or access of the input.

use std::sync::LazyLock;

use inreg_ir::{Body, Op};

use super::{Log, PASSES, Pass, PassInfo, Settings, Words};
use crate::{Outcome, Remark};

/// The most times that each pass runs on a function. Real programs need far fewer.
const MAX_ROUNDS: usize = 16;

pub(super) static INFO: LazyLock<PassInfo> = LazyLock::new(|| PassInfo {
    name: "promote",
    title: "Promote",
    summary: "Run every pass that removes memory traffic, and the cleanups that feed them, while they gain",
    options: distinct(
        members().flat_map(|pass| pass.options).filter(|option| option.words != Words::Ignored),
        |option| option.name,
    ),
    statistics: distinct(members().flat_map(|pass| pass.statistics), |statistic| statistic.0),
    in_promote: false,
    start: |settings| Box::new(Promote(members().map(|info| Stage::new(info, settings)).collect())),
});

fn members() -> impl Iterator<Item = &'static PassInfo> {
    PASSES.iter().copied().filter(|pass| pass.in_promote)
}

/// The last item with each name.
fn distinct<T: Copy>(items: impl Iterator<Item = &'static T>, name: fn(&T) -> &str) -> &'static [T] {
    let mut kept = Vec::new();
    for item in items {
        kept.retain(|earlier| name(earlier) != name(item));
        kept.push(*item);
    }
    kept.leak()
}

struct Promote(Vec<Stage>);

struct Stage {
    info: &'static PassInfo,
    pass: Box<dyn Pass>,
    statistics: Vec<u64>,
    /// What it left in memory when it last ran.
    kept: Vec<Remark>,
}

impl Stage {
    fn new(info: &'static PassInfo, settings: &Settings) -> Self {
        let own = settings.0.iter().filter(|setting| info.options.iter().any(|option| option.name == setting.0));
        let pass = (info.start)(&Settings(own.copied().collect()));
        Self { info, pass, statistics: vec![0; info.statistics.len()], kept: Vec::new() }
    }
}

impl Pass for Promote {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        let (count, mut promoted, mut said) = (self.0.len(), Vec::new(), Vec::new());
        let (mut changed, mut idle) = (false, 0);
        for turn in (0..count).cycle().take(count * MAX_ROUNDS) {
            let Stage { info, pass, statistics, .. } = &mut self.0[turn];
            let remarks = log.remarks.is_some().then_some(&mut said);
            let gained =
                pass.run(body, function, &mut Log { pass: info, function, symbols: log.symbols, statistics, remarks });
            if log.remarks.is_some() {
                self.file_remarks(turn, &mut said, &mut promoted);
            }
            changed |= gained;
            idle = if gained { 0 } else { idle + 1 };
            if idle == count {
                break;
            }
        }
        self.report(promoted, log);
        changed
    }
}

impl Promote {
    /// Lets what the stage at `turn` has just said take the place of older word on the same subjects.
    fn file_remarks(&mut self, turn: usize, said: &mut Vec<Remark>, promoted: &mut Vec<Remark>) {
        let (mut gone, kept): (Vec<_>, _) = said.drain(..).partition(|said| matches!(said.outcome, Outcome::Promoted));
        gone.sort_by_key(origin);
        let is_gone = |old: &Remark| origin(old).is_some() && gone.binary_search_by_key(&origin(old), origin).is_ok();
        self.0.iter_mut().for_each(|stage| stage.kept.retain(|old| !is_gone(old)));
        self.0[turn].kept = kept;
        promoted.append(&mut gone);
    }

    fn report(&mut self, promoted: Vec<Remark>, log: &mut Log<'_>) {
        for stage in &mut self.0 {
            for (count, (name, _)) in stage.statistics.iter_mut().zip(stage.info.statistics) {
                if *count != 0 {
                    let index = INFO.statistics.iter().position(|statistic| statistic.0 == *name);
                    log.statistics[index.expect("the statistics were joined")] += std::mem::take(count);
                }
            }
        }
        if let Some(remarks) = &mut log.remarks {
            // The first word on a subject stands, so a slot is kept if any piece of it is.
            let mut all: Vec<_> = self.0.iter_mut().flat_map(|stage| stage.kept.drain(..)).chain(promoted).collect();
            all.sort_by_key(origin);
            all.dedup_by(|a, b| origin(a).is_some() && origin(a) == origin(b));
            remarks.append(&mut all);
        }
    }
}

/// What a subject has in common with the pieces and copies that passes make of it. Ops that were built
/// without a place in any text have nothing.
fn origin(remark: &Remark) -> Option<u32> {
    Some(remark.subject.offset).filter(|&offset| offset != 0)
}
