//! A report as JSON.

use serde_json::{Value, json};

use super::{Difference, FunctionReport, Report};
use crate::length::VectorLength;

impl Report {
    /// Everything in the report as one JSON object. `line` gives the line of an offset in the first
    /// version.
    pub fn to_json(&self, line: &dyn Fn(u32) -> u32) -> String {
        let coverage = self.coverage();
        let report = json!({
            "ok": self.passed(),
            "complete": coverage.is_complete(),
            "verdict": self.verdict(),
            "coverage": {
                "changed_functions": coverage.changed_functions,
                "exercised_functions": coverage.exercised_functions,
                "changed_blocks": coverage.changed_blocks,
                "exercised_blocks": coverage.exercised_blocks,
            },
            "differences": Vec::from_iter(self.differences().map(difference)),
            "functions": Vec::from_iter(self.functions.iter().map(|report| function(report, line))),
        });
        format!("{report:#}\n")
    }
}

fn function(report: &FunctionReport, line: &dyn Fn(u32) -> u32) -> Value {
    let discarded = report
        .skipped
        .iter()
        .map(|(skip, runs)| json!({"reason": skip.to_string(), "runs": runs}));
    json!({
        "name": report.name,
        "changed": report.is_changed,
        "exercised": report.is_exercised,
        "differs": report.difference.is_some(),
        "compared_runs": report.compared,
        "discarded": Vec::from_iter(discarded),
        "changed_blocks": report.changed_blocks,
        "lines_of_missed_blocks": Vec::from_iter(report.missed_blocks.iter().map(|&offset| line(offset))),
    })
}

fn difference(difference: &Difference) -> Value {
    json!({
        "name": difference.function,
        "subject": difference.subject,
        "before": difference.before,
        "after": difference.after,
        "seed": difference.seed,
        "run": difference.run,
        "vector_length": difference.vector_length.map(VectorLength::bits),
        "arguments": difference.inputs,
        "state": difference.state,
        "replay": difference.replay.as_deref().and_then(|text| serde_json::from_str::<Value>(text).ok()),
    })
}
