//! What a whole process costs.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) wall_seconds: f64,
    pub(crate) processor_seconds: f64,
    pub(crate) peak_megabytes: f64,
}

impl Cost {
    /// The cost of this process and then another.
    pub(crate) fn then(self, next: Self) -> Self {
        Self {
            wall_seconds: self.wall_seconds + next.wall_seconds,
            processor_seconds: self.processor_seconds + next.processor_seconds,
            peak_megabytes: self.peak_megabytes.max(next.peak_megabytes),
        }
    }

    /// The median of each measure.
    pub(crate) fn median(costs: &[Self]) -> Self {
        let median = |of: fn(&Self) -> f64| {
            let mut values: Vec<f64> = costs.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Self {
            wall_seconds: median(|cost| cost.wall_seconds),
            processor_seconds: median(|cost| cost.processor_seconds),
            peak_megabytes: median(|cost| cost.peak_megabytes),
        }
    }
}

pub(crate) fn cost(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let used = command
        .spawn()
        .with_context(|| format!("cannot run {command:?}"))?
        .wait4()?;
    ensure!(used.status.success(), "{command:?} failed: {}", used.status);
    Ok(Cost {
        wall_seconds: start.elapsed().as_secs_f64(),
        processor_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        peak_megabytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

/// The median cost of each command. They take turns, so that a busy moment slows them alike.
pub(crate) fn medians<const N: usize>(
    mut commands: [&mut Command; N],
    runs: usize,
) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..runs.max(1) {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(cost(command)?);
        }
    }
    Ok(costs.map(|costs| Cost::median(&costs)))
}
