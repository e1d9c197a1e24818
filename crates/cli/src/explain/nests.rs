//! What `inreg explain` says about loop nests, under the passes that reorder them.

use std::io::{self, Write};

use inreg_api::{Listing, Nest, NestObstacle, Outcome, Remark, Site, Transformation};

use super::printable;

pub(super) fn as_nest(remark: &Remark) -> Option<&Nest> {
    match &remark.outcome {
        Outcome::Nest(nest) => Some(nest),
        _ => None,
    }
}

fn line(listing: &Listing<'_>, site: &Site) -> u32 {
    listing.line_and_column(site.offset).0
}

fn describe(listing: &Listing<'_>, (transformation, site): &(Transformation, Site)) -> String {
    let done = match transformation {
        Transformation::Fuse => "fused with the one before".to_owned(),
        Transformation::Distribute => "distributed".to_owned(),
        Transformation::Interchange => "made innermost".to_owned(),
        Transformation::UnrollJam(factor) => format!("unrolled and jammed by {factor}"),
    };
    format!("loop at line {}: {done}", line(listing, site))
}

pub(super) fn write_text(
    out: &mut impl Write,
    listing: &Listing<'_>,
    remarks: &[Remark],
) -> io::Result<()> {
    let nests: Vec<_> = remarks
        .iter()
        .filter_map(|remark| Some((remark, as_nest(remark)?)))
        .collect();
    if nests.is_empty() {
        return Ok(());
    }
    let changed = nests
        .iter()
        .filter(|(_, nest)| !nest.steps.is_empty())
        .count();
    writeln!(
        out,
        "\nLoop nests: {changed} reordered, {} left alone",
        nests.len() - changed
    )?;
    for function in nests.chunk_by(|a, b| a.0.function == b.0.function) {
        writeln!(out, "\n@{}", printable(&function[0].0.function))?;
        for (remark, nest) in function {
            let fate = match (nest.steps.is_empty(), nest.obstacles.is_empty()) {
                (false, _) => "reordered",
                (true, false) => "left alone",
                (true, true) => "left alone, since it would not gain",
            };
            writeln!(
                out,
                "  nest ({}:{}): {fate}",
                listing.name,
                line(listing, &remark.subject)
            )?;
            // A remainder repeats what was done to the loops inside it.
            let mut steps = Vec::new();
            for step in nest.steps.iter().map(|step| describe(listing, step)) {
                if !steps.contains(&step) {
                    writeln!(out, "    {step}")?;
                    steps.push(step);
                }
            }
            if nest.tests_overlap {
                writeln!(
                    out,
                    "    the original runs if a test finds that memrefs overlap"
                )?;
            }
            if nest.tests_bounds {
                writeln!(
                    out,
                    "    the original runs if a test finds that a bound is huge"
                )?;
            }
            nest.obstacles
                .iter()
                .try_for_each(|obstacle| write_obstacle(out, listing, obstacle))?;
        }
    }
    Ok(())
}

fn write_obstacle(
    out: &mut impl Write,
    listing: &Listing<'_>,
    obstacle: &NestObstacle,
) -> io::Result<()> {
    let what = match &obstacle.step {
        Some(step) => describe(listing, step).replacen(": ", ": not ", 1),
        None => "not tried".to_owned(),
    };
    writeln!(
        out,
        "    {what} [{}]: {}",
        obstacle.reason.name, obstacle.reason.meaning
    )?;
    let mut quote = |label: &str, site: &Site| {
        writeln!(
            out,
            "      {label:10} {:5} | {}",
            line(listing, site),
            listing.quote(site.offset)
        )
    };
    match &obstacle.dependent {
        Some(dependent) => {
            quote("first", &obstacle.blocker)?;
            quote("then", dependent)?;
        }
        None => quote("blocked by", &obstacle.blocker)?,
    }
    writeln!(out, "      help: {}", obstacle.reason.remedy)
}
