//! `inreg explain --dependences`: a table for each function, or one JSON array.

use std::io::{self, Write};

use inreg_api::dependence::{
    Dependence, DependenceKind, Distance, Options, Unanalyzed, try_dependences,
};
use inreg_api::ir::{Body, Op, Symbols};

use super::printable;
use super::string;
use inreg_api::Listing;

pub(super) struct Dependences<'a> {
    pub(super) body: &'a Body<'a>,
    pub(super) symbols: Symbols,
    pub(super) functions: Vec<Op>,
    pub(super) options: Options,
    pub(super) listing: &'a Listing<'a>,
}

fn kind(dependence: &Dependence) -> &'static str {
    match dependence.kind {
        DependenceKind::Flow => "flow",
        DependenceKind::Anti => "anti",
        DependenceKind::Output => "output",
    }
}

/// The carrying loop's depth, from 1; or one more than the number of loops, if none carries it.
fn depth(dependence: &Dependence) -> usize {
    dependence.carrier.unwrap_or(dependence.distances.len()) + 1
}

fn distances(dependence: &Dependence, show: impl Fn([Option<String>; 2]) -> String) -> String {
    let ends =
        |distance: &Distance| [distance.least, distance.most].map(|end| Some(end?.to_string()));
    dependence
        .distances
        .iter()
        .map(ends)
        .map(show)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Dependences<'_> {
    /// Each function that has a body, with its name and its dependences.
    fn each(&self) -> impl Iterator<Item = (&str, Result<Vec<Dependence>, Unanalyzed>)> {
        let defined = self
            .functions
            .iter()
            .filter(|&&function| self.body.entry_of(function, 0).is_some());
        defined.map(|&op| {
            (
                super::name_of(self.body, op).unwrap_or_default(),
                try_dependences(self.body, &self.symbols, op, self.options),
            )
        })
    }

    fn line_and_column(&self, op: Op) -> (u32, u32) {
        self.listing.line_and_column(self.body.location(op).offset)
    }

    pub(super) fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for (name, all) in self.each() {
            let heading = match all.as_ref().map(Vec::len) {
                Err(why) => format!("not analyzed, since {why}"),
                Ok(1) => "1 dependence".to_owned(),
                Ok(count) => format!("{count} dependences"),
            };
            writeln!(out, "@{}: {heading}", printable(name))?;
            for dependence in all.iter().flatten() {
                let [source, target] = [dependence.source, dependence.target].map(|op| {
                    format!(
                        "{} at line {}",
                        printable(self.body.op_name(op)),
                        self.line_and_column(op).0
                    )
                });
                write!(out, "  {:<6}  {source} -> {target}", kind(dependence))?;
                if dependence.carrier.is_some() {
                    let range = |ends: [Option<String>; 2]| match ends {
                        [Some(least), Some(most)] if least == most => least,
                        ends => ends.map(Option::unwrap_or_default).join(".."),
                    };
                    write!(
                        out,
                        ", carried at depth {}, distance ({})",
                        depth(dependence),
                        distances(dependence, range)
                    )?;
                }
                dependence.doubt.map_or(Ok(()), |doubt| {
                    write!(out, ", not ruled out: {}", doubt.name())
                })?;
                writeln!(out)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let mut separator = "\n";
        out.write_all(b"[")?;
        for (name, all) in self.each() {
            if let Err(why) = &all {
                out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
                string(out, r#"{"function": "#, name)?;
                string(out, r#", "unanalyzed": "#, &why.to_string())?;
                out.write_all(b"}")?;
            }
            for dependence in all.iter().flatten() {
                out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
                string(out, r#"{"function": "#, name)?;
                for (key, op) in [("source", dependence.source), ("target", dependence.target)] {
                    let (line, column) = self.line_and_column(op);
                    string(
                        out,
                        &format!(r#", "{key}": {{"op": "#),
                        self.body.op_name(op),
                    )?;
                    write!(out, r#", "line": {line}, "column": {column}}}"#)?;
                }
                let pair = |ends: [Option<String>; 2]| {
                    format!(
                        "[{}]",
                        ends.map(|end| end.unwrap_or("null".into())).join(", ")
                    )
                };
                let depth = depth(dependence);
                let distances = distances(dependence, pair);
                write!(
                    out,
                    r#", "kind": "{}", "depth": {depth}, "distances": [{distances}]"#,
                    kind(dependence)
                )?;
                dependence
                    .doubt
                    .map_or(Ok(()), |doubt| string(out, r#", "doubt": "#, doubt.name()))?;
                out.write_all(b"}")?;
            }
        }
        out.write_all(b"\n]\n")
    }
}
