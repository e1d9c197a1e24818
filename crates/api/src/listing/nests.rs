//! A loop nest's object in the JSON of `inreg explain`.

use std::io::{self, Write};

use super::Listing;
use super::json::{site, string};
use crate::{Nest, Remark, Site, Transformation};

pub(super) fn entry(
    out: &mut impl Write,
    listing: &Listing<'_>,
    remark: &Remark,
    nest: &Nest,
) -> io::Result<()> {
    string(out, r#"{"function": "#, &remark.function)?;
    site(out, r#", "kind": "nest", "#, listing, &remark.subject)?;
    string(out, r#", "pass": "#, remark.pass)?;
    write!(
        out,
        r#", "tests_overlap": {}, "tests_bounds": {}, "steps": ["#,
        nest.tests_overlap, nest.tests_bounds
    )?;
    for (index, step) in nest.steps.iter().enumerate() {
        out.write_all(if index == 0 { b"{" } else { b", {" })?;
        write_step(out, listing, step)?;
        out.write_all(b"}")?;
    }
    out.write_all(br#"], "obstacles": ["#)?;
    for (index, obstacle) in nest.obstacles.iter().enumerate() {
        out.write_all(if index == 0 { b"{" } else { b", {" })?;
        if let Some(step) = &obstacle.step {
            write_step(out, listing, step)?;
            out.write_all(b", ")?;
        }
        string(out, r#""reason": "#, obstacle.reason.name)?;
        site(out, r#", "blocker": {"#, listing, &obstacle.blocker)?;
        if let Some(dependent) = &obstacle.dependent {
            site(out, r#"}, "dependent": {"#, listing, dependent)?;
        }
        string(out, r#"}, "help": "#, obstacle.reason.remedy)?;
        out.write_all(b"}")?;
    }
    out.write_all(b"]}")
}

fn write_step(
    out: &mut impl Write,
    listing: &Listing<'_>,
    (transformation, site): &(Transformation, Site),
) -> io::Result<()> {
    out.write_all(br#""transformation": "#)?;
    match transformation {
        Transformation::Fuse => write!(out, r#""fuse""#),
        Transformation::Distribute => write!(out, r#""distribute""#),
        Transformation::Interchange => write!(out, r#""interchange""#),
        Transformation::UnrollJam(factor) => write!(out, r#""unroll-jam", "factor": {factor}"#),
    }?;
    write!(
        out,
        r#", "line": {}"#,
        listing.line_and_column(site.offset).0
    )
}
