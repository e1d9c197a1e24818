//! The reports of statistics and times, laid out as the peers' are.

use std::fmt::Write;
use std::time::Duration;

use inreg_api::Report;

fn banner(title: &str) -> String {
    let rule = format!("==={}===", "-".repeat(73));
    format!("{rule}\n{:>52}\n{rule}\n", format!("... {title} ..."))
}

pub(crate) fn statistics(report: &Report) -> String {
    let mut text = banner("Pass statistics report");
    for entry in &report.passes {
        _ = writeln!(text, "{}", entry.pass.title);
        let digits = entry
            .statistics
            .iter()
            .map(|count| count.to_string().len())
            .max()
            .unwrap_or(0);
        let width = entry
            .pass
            .statistics
            .iter()
            .map(|(name, _)| name.len())
            .max()
            .unwrap_or(0);
        for (count, (name, meaning)) in entry.statistics.iter().zip(entry.pass.statistics) {
            _ = writeln!(text, "  (S) {count:digits$} {name:width$} - {meaning}");
        }
    }
    text
}

/// The name and the time of each step of a run.
pub(crate) fn steps(report: &Report) -> impl Iterator<Item = (&'static str, Duration)> {
    let times = report.times;
    let passes = report
        .passes
        .iter()
        .map(|entry| (entry.pass.title, entry.time));
    [("Parser", times.parse), ("Verifier", times.verify)]
        .into_iter()
        .chain(passes)
        .chain([("Printer", times.print)])
}

/// `steps` are what took `wall` in all. Those that ran on several threads at once can add up to
/// more. If they add up to less, the rest is a step too.
pub(crate) fn timing(wall: Duration, steps: &[(&str, Duration)]) -> String {
    let mut text = banner("Execution time report");
    _ = writeln!(
        text,
        "  Total Execution Time: {:.4} seconds\n\n  ---Thread Time---  ----Name----",
        wall.as_secs_f64()
    );
    let measured: Duration = steps.iter().map(|step| step.1).sum();
    let total = measured.max(wall);
    for (name, time) in steps
        .iter()
        .chain(&[("Rest", total - measured), ("Total", total)])
    {
        let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
        _ = writeln!(text, "  {:8.4} ({share:5.1}%)  {name}", time.as_secs_f64());
    }
    text
}

/// The line that explains why plain `clang -O0` output comes back unchanged.
pub(crate) fn optnone(skipped: usize) -> String {
    let functions = if skipped == 1 {
        "1 function that is".to_owned()
    } else {
        format!("{skipped} functions that are")
    };
    format!(
        "note: skipped {functions} 'optnone', as all are under plain `clang -O0`; --ignore-optnone overrides that"
    )
}
