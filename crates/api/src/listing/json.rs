//! `inreg explain --json`: one array, with an object on each line.

use std::io::{self, Write};

use super::Listing;
use crate::{Origin, Outcome, Remark, Site};

impl Listing<'_> {
    /// Writes one array of JSON, with an object for each [notable](Remark::is_notable) remark.
    pub fn write_remarks_as_json(
        &self,
        out: &mut impl Write,
        remarks: &[Remark],
    ) -> io::Result<()> {
        out.write_all(b"[")?;
        for (index, remark) in remarks
            .iter()
            .filter(|remark| remark.is_notable())
            .enumerate()
        {
            out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
            match &remark.outcome {
                Outcome::Nest(nest) => super::nests::entry(out, self, remark, nest)?,
                _ => entry(out, self, remark)?,
            }
        }
        out.write_all(b"\n]\n")
    }
}

fn entry(out: &mut impl Write, listing: &Listing<'_>, remark: &Remark) -> io::Result<()> {
    string(out, r#"{"function": "#, &remark.function)?;
    string(out, r#", "slot": "#, &listing.name_of(&remark.subject))?;
    string(
        out,
        r#", "kind": "#,
        if remark.is_slot { "slot" } else { "access" },
    )?;
    site(out, ", ", listing, &remark.subject)?;
    string(out, r#", "pass": "#, remark.pass)?;
    let is_promoted = matches!(remark.outcome, Outcome::Promoted);
    write!(
        out,
        r#", "split": {}, "promoted": {is_promoted}"#,
        remark.is_split
    )?;
    if let Outcome::Kept(kept) = &remark.outcome {
        string(out, r#", "reason": "#, kept.reason.name)?;
        site(out, r#", "blocker": {"#, listing, &kept.blocker)?;
        out.write_all(br#"}, "chain": ["#)?;
        for (index, link) in kept.chain.iter().enumerate() {
            site(out, if index == 0 { "{" } else { ", {" }, listing, link)?;
            out.write_all(b"}")?;
        }
        string(out, r#"], "help": "#, kept.reason.remedy)?;
    }
    out.write_all(b"}")
}

/// Writes `before`, and then the members that say what and where an op is.
pub(super) fn site(
    out: &mut impl Write,
    before: &str,
    listing: &Listing<'_>,
    site: &Site,
) -> io::Result<()> {
    let (line, column) = listing.line_and_column(site.offset);
    out.write_all(before.as_bytes())?;
    string(out, r#""op": "#, &site.op)?;
    write!(out, r#", "line": {line}, "column": {column}"#)?;
    if let Some(Origin {
        file, line, column, ..
    }) = &site.origin
    {
        string(out, r#", "origin": {"file": "#, file)?;
        write!(out, r#", "line": {line}, "column": {column}}}"#)?;
    }
    Ok(())
}

pub(super) fn string(out: &mut impl Write, before: &str, text: &str) -> io::Result<()> {
    out.write_all(before.as_bytes())?;
    Ok(serde_json::to_writer(out, text)?)
}
