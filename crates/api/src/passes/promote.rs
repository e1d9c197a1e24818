//! `--promote`: the passes that the table marks for it, in turn, until none of them changes the
//! function.
//!
//! Its options and statistics are theirs, joined by name. Each enters its remarks in the function's
//! ledger, which keeps the last word on every slot and access.

use std::sync::LazyLock;

use inreg_ir::{Body, Op};

use super::{Action, Log, PASSES, Pass, PassInfo, Settings, Words};

/// The most times that each pass runs on a function. Real programs need far fewer.
const MAX_ROUNDS: usize = 16;

pub(super) static INFO: LazyLock<PassInfo> = LazyLock::new(|| PassInfo {
    name: "promote",
    title: "Promote",
    summary: "Run every pass that removes memory traffic, and the cleanups that feed them, while they gain",
    options: distinct(
        members()
            .flat_map(|pass| pass.options)
            .filter(|option| option.words != Words::Ignored),
        |option| option.name,
    ),
    statistics: distinct(members().flat_map(|pass| pass.statistics), |statistic| {
        statistic.0
    }),
    in_promote: false,
    action: Action::Function(|settings| {
        Box::new(Promote(
            members().map(|info| Stage::new(info, settings)).collect(),
        ))
    }),
});

fn members() -> impl Iterator<Item = &'static PassInfo> {
    PASSES.iter().copied().filter(|pass| pass.in_promote)
}

/// The last item with each name.
fn distinct<T: Copy>(
    items: impl Iterator<Item = &'static T>,
    name: fn(&T) -> &str,
) -> &'static [T] {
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
}

impl Stage {
    fn new(info: &'static PassInfo, settings: &Settings) -> Self {
        let own = settings
            .0
            .iter()
            .filter(|setting| info.options.iter().any(|option| option.name == setting.0));
        let pass = info
            .start(&Settings(own.copied().collect()))
            .expect("its members work inside functions");
        Self {
            info,
            pass,
            statistics: vec![0; info.statistics.len()],
        }
    }

    /// Moves what it has counted into the statistics of `--promote`.
    fn hand_over(&mut self, totals: &mut [u64]) {
        for (count, (name, _)) in self
            .statistics
            .iter_mut()
            .zip(self.info.statistics)
            .filter(|(count, _)| **count != 0)
        {
            let index = INFO
                .statistics
                .iter()
                .position(|statistic| statistic.0 == *name);
            totals[index.expect("the statistics were joined")] += std::mem::take(count);
        }
    }
}

impl Pass for Promote {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        let count = self.0.len();
        let mut changed = false;
        let mut idle = 0;
        for turn in (0..count).cycle().take(count * MAX_ROUNDS) {
            let Stage {
                info,
                pass,
                statistics,
            } = &mut self.0[turn];
            let own = Log {
                pass: info,
                function,
                symbols: log.symbols,
                statistics,
                ledger: log.ledger.as_deref_mut(),
            };
            let gained = own.run(pass.as_mut(), body);
            changed |= gained;
            idle = if gained { 0 } else { idle + 1 };
            if idle == count {
                break;
            }
        }
        self.0
            .iter_mut()
            .for_each(|stage| stage.hand_over(log.statistics));
        changed
    }
}
