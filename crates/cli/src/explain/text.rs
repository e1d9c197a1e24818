//! `inreg explain` for a person: totals, and then each slot with the lines that decide it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use inreg_api::{Kept, Origin, Outcome, Remark, Site};

use super::printable;
use inreg_api::Listing;

/// With more entries than this, totals come first and only examples follow.
const MOST_ENTRIES: usize = 40;
/// The most rows in a table of totals.
const MOST_ROWS: usize = 12;
/// A longer file is not what a location means by a source file.
const LONGEST_SOURCE: u64 = 64 << 20;

pub(super) fn write(
    out: &mut impl Write,
    listing: &Listing<'_>,
    remarks: &[Remark],
    lists_all: bool,
) -> io::Result<()> {
    let mut entries: Vec<&Remark> = remarks
        .iter()
        .filter(|remark| remark.is_notable())
        .collect();
    let count = entries.len();
    summary(out, remarks)?;
    if count > MOST_ENTRIES {
        for (what, is_slot) in [("Slots", true), ("Accesses", false)] {
            let kept = || {
                remarks
                    .iter()
                    .filter(|remark| remark.is_slot == is_slot)
                    .filter_map(as_kept)
            };
            table(
                out,
                &format!("{what} kept, by cause"),
                kept().map(|kept| (kept.reason.name, kept.reason.meaning)),
            )?;
            table(
                out,
                &format!("{what} kept, by blocking op"),
                kept().map(|kept| (&*kept.blocker.op, "")),
            )?;
        }
        if !lists_all {
            let mut seen = Vec::new();
            entries.retain(|remark| {
                let new = as_kept(remark)
                    .map(|kept| kept.reason.name)
                    .filter(|name| !seen.contains(name));
                seen.extend(new);
                new.is_some()
            });
        }
    }
    let mut page = Page {
        out,
        listing,
        sources: HashMap::new(),
    };
    for function in entries.chunk_by(|a, b| a.function == b.function) {
        writeln!(page.out, "\n@{}", printable(&function[0].function))?;
        function.iter().try_for_each(|remark| page.entry(remark))?;
    }
    if entries.len() < count {
        let more = count - entries.len();
        writeln!(
            out,
            "\nOnly the first of each cause is shown. --function NAME or --all lists the other {more} entries."
        )?;
    }
    Ok(())
}

fn as_kept(remark: &Remark) -> Option<&Kept> {
    if let Outcome::Kept(kept) = &remark.outcome {
        Some(kept)
    } else {
        None
    }
}

fn summary(out: &mut impl Write, remarks: &[Remark]) -> io::Result<()> {
    let count = |is_slot, is_kept| {
        remarks
            .iter()
            .filter(move |remark| remark.is_slot == is_slot && as_kept(remark).is_some() == is_kept)
    };
    let gone = count(true, false).count();
    let kept = count(true, true).count();
    let split = count(true, false).filter(|remark| remark.is_split).count();
    writeln!(
        out,
        "Slots: {} promoted, {split} split and promoted, {kept} kept",
        gone - split
    )?;
    match (count(false, false).count(), count(false, true).count()) {
        (0, 0) => Ok(()),
        (gone, kept) => writeln!(out, "Other accesses: {gone} removed or moved, {kept} kept"),
    }
}

/// Counts equal rows, and writes the commonest first.
fn table<'a>(
    out: &mut impl Write,
    title: &str,
    rows: impl Iterator<Item = (&'a str, &'a str)>,
) -> io::Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    rows.for_each(|row| *counts.entry(row).or_default() += 1);
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|&(_, count)| Reverse(count));
    if rows.len() > MOST_ROWS {
        let rest = rows.drain(MOST_ROWS - 1..).map(|(_, count)| count).sum();
        rows.push((("(others)", ""), rest));
    }
    let Some(width) = rows.iter().map(|((name, _), _)| name.len().min(40)).max() else {
        return Ok(());
    };
    writeln!(out, "\n{title}")?;
    for ((name, meaning), count) in rows {
        writeln!(
            out,
            "{}",
            format!("{count:9}  {:width$}  {meaning}", printable(name)).trim_end()
        )?;
    }
    Ok(())
}

struct Page<'a, W> {
    out: &'a mut W,
    listing: &'a Listing<'a>,
    /// The files that origins have named, if they could be read.
    sources: HashMap<&'a str, Option<Listing<'a>>>,
}

impl<'a, W: Write> Page<'a, W> {
    fn entry(&mut self, remark: &'a Remark) -> io::Result<()> {
        let name = self.listing.name_of(&remark.subject);
        let line = self.listing.line_and_column(remark.subject.offset).0;
        let separator = if self.listing.is_binary() {
            ", at byte "
        } else {
            ":"
        };
        write!(
            self.out,
            "  {} ({}{separator}{line}): ",
            printable(&name),
            self.listing.name
        )?;
        let Some(kept) = as_kept(remark) else {
            return writeln!(
                self.out,
                "{}",
                if remark.is_split {
                    "split and promoted"
                } else {
                    "promoted"
                }
            );
        };
        let fate = if remark.is_split {
            "split, but a piece is kept"
        } else {
            "kept"
        };
        writeln!(
            self.out,
            "{fate} [{}]: {}",
            kept.reason.name, kept.reason.meaning
        )?;
        if kept.blocker.offset != remark.subject.offset {
            self.quote(
                if remark.is_slot {
                    "allocated"
                } else {
                    "accessed"
                },
                &remark.subject,
            )?;
        }
        kept.chain
            .iter()
            .try_for_each(|link| self.quote("through", link))?;
        self.quote("blocked by", &kept.blocker)?;
        writeln!(self.out, "    help: {}", kept.reason.remedy)
    }

    fn quote(&mut self, label: &str, site: &'a Site) -> io::Result<()> {
        let line = self.listing.line_and_column(site.offset).0;
        writeln!(
            self.out,
            "    {label:10} {line:7} | {}",
            if self.listing.is_binary() {
                printable(&site.op)
            } else {
                self.listing.quote(site.offset)
            }
        )?;
        let Some(Origin {
            file, line, column, ..
        }) = &site.origin
        else {
            return Ok(());
        };
        let source = self
            .sources
            .entry(file)
            .or_insert_with(|| read_source(self.listing.name, file));
        let text = source.as_ref().and_then(|source| source.quote_line(*line));
        let text = text.map_or_else(String::new, |text| format!(": {text}"));
        writeln!(
            self.out,
            "    {:18} = {}:{line}:{column}{text}",
            "",
            printable(file)
        )
    }
}

/// Reads the file that an origin names, from the current folder or from that of the input.
fn read_source<'a>(input: &str, file: &'a str) -> Option<Listing<'a>> {
    let beside_input = Path::new(input).with_file_name(file);
    let is_source = |path: &&Path| {
        fs::metadata(path)
            .is_ok_and(|found| found.is_file() && (1..=LONGEST_SOURCE).contains(&found.len()))
    };
    let text = fs::read(
        [Path::new(file), &beside_input]
            .into_iter()
            .find(is_source)?,
    )
    .ok()?;
    // It is quoted until the command ends.
    Some(Listing::new(file, text.leak()))
}
