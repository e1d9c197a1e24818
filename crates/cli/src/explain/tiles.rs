//! `inreg explain --target sme`: where each tile is, from op to op.

use std::io::{self, Write};

use inreg_driver::{Chart, ChartLine};

use super::printable;
use super::string;
use inreg_api::Listing;

/// One letter for each live range, so that a column of ZA is one character wide. They repeat after
/// 52.
fn letter(range: usize) -> char {
    ('A'..='Z')
        .chain('a'..='z')
        .nth(range % 52)
        .expect("there are 52 letters")
}

pub(super) fn write_text(
    out: &mut impl Write,
    listing: &Listing<'_>,
    charts: &[Chart],
) -> io::Result<()> {
    if charts.is_empty() {
        return writeln!(out, "No function has tiles.");
    }
    for (index, chart) in charts.iter().enumerate() {
        let spills = match chart.spill_slots {
            0 => "none spilled".to_string(),
            1 => "1 spill slot".to_string(),
            slots => format!("{slots} spill slots"),
        };
        let gap = if index == 0 { "" } else { "\n" };
        let plural = if chart.ranges.len() == 1 { "" } else { "s" };
        writeln!(
            out,
            "{gap}@{}: {} tile{plural}, {spills}\n",
            printable(&chart.function),
            chart.ranges.len()
        )?;
        for (number, range) in chart.ranges.iter().enumerate() {
            let name = listing
                .result_at(range.offset)
                .map(|name| format!("{name}, "))
                .unwrap_or_default();
            let line = listing.line_and_column(range.offset).0;
            let places = range.places.join(", ");
            writeln!(
                out,
                "  {}  {name}line {line}: {} in {places}",
                letter(number),
                range.ty
            )?;
        }
        let width = chart
            .lines
            .iter()
            .map(|line| line.memory.len())
            .fold("memory".len(), usize::max);
        writeln!(
            out,
            "\n   line  {:16}  {:width$}  what happens",
            "ZA", "memory"
        )?;
        for line in &chart.lines {
            let za: String = line
                .za
                .iter()
                .map(|range| range.map_or('.', letter))
                .collect();
            let memory: String = line.memory.iter().copied().map(letter).collect();
            let number = listing.line_and_column(line.offset).0;
            let loops = "| ".repeat(line.depth as usize);
            writeln!(
                out,
                "  {number:5}  {za}  {memory:width$}  {loops}{}",
                event(line)
            )?;
        }
    }
    Ok(())
}

fn event(line: &ChartLine) -> String {
    match (
        line.action.strip_prefix("arm_sme.").unwrap_or(&line.action),
        &line.subject,
    ) {
        ("copy", Some((range, place))) => format!("copy to {} in {place}", letter(*range)),
        (action @ ("spill" | "fill"), Some((range, place))) => {
            format!("{action} {} to {place}", letter(*range))
        }
        (action, Some((range, place))) => format!("{action} {} in {place}", letter(*range)),
        (action, None) => action.to_string(),
    }
}

/// Ends an array that has `written` items, with an object for each live range.
pub(super) fn finish_json(
    out: &mut impl Write,
    listing: &Listing<'_>,
    charts: &[Chart],
    written: usize,
) -> io::Result<()> {
    let ranges = charts
        .iter()
        .flat_map(|chart| chart.ranges.iter().map(move |range| (chart, range)));
    for (index, (chart, range)) in (written..).zip(ranges) {
        string(
            out,
            if index == 0 {
                "\n{\"function\": "
            } else {
                ",\n{\"function\": "
            },
            &chart.function,
        )?;
        string(
            out,
            r#", "tile": "#,
            &listing.result_at(range.offset).unwrap_or_default(),
        )?;
        write!(
            out,
            r#", "line": {}"#,
            listing.line_and_column(range.offset).0
        )?;
        string(out, r#", "type": "#, &range.ty)?;
        let is_spilled = range.places.iter().any(|place| place.starts_with("slot"));
        write!(
            out,
            r#", "spilled": {is_spilled}, "places": {}}}"#,
            serde_json::to_string(&range.places)?
        )?;
    }
    out.write_all(b"\n]\n")
}
