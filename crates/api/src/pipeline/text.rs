//! The spellings of a pipeline.

use std::fmt;
use std::str::FromStr;

use inreg_base::did_you_mean;

use super::{Pipeline, Step};
use crate::PassInfo;
use crate::pass::{Configured, Instance, OptionList, Scope, set_option};

/// Why the text of a pipeline was not understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineError(String);

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}

/// Nestings that do not narrow which functions a pass sees.
const EVERYTHING: [&str; 5] = ["builtin.module", "any", "module", "cgscc", "function"];

impl FromStr for Pipeline {
    type Err = PipelineError;

    fn from_str(text: &str) -> Result<Self, PipelineError> {
        Self::parse_with(text, &[])
    }
}

impl Pipeline {
    /// Parses a pipeline that may name passes of your own beside the built-in ones.
    pub fn parse_with(text: &str, own: &[&'static PassInfo]) -> Result<Self, PipelineError> {
        let malformed = |why: &str| PipelineError(format!("the pipeline '{text}' {why}"));
        let mut steps = Vec::new();
        let mut anchors = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (name, after) =
                rest.split_at(rest.find(['(', ')', ',', '{', '<']).unwrap_or(rest.len()));
            let name = name.trim();
            let mut options = "";
            rest = after;
            if let Some(inside) = rest.strip_prefix(['{', '<']) {
                (options, rest) = inside
                    .split_once(['}', '>'])
                    .ok_or_else(|| malformed("has options that do not end"))?;
                rest = rest.trim_start();
            }
            if let Some(inside) = rest.strip_prefix('(') {
                if !name.contains('.') && !EVERYTHING.contains(&name) {
                    return Err(malformed(&format!(
                        "nests passes in '{name}', which is not an op"
                    )));
                }
                anchors.push(name);
                rest = inside.trim_start();
                continue;
            }
            // The verifier always runs, and no analysis is kept between passes.
            if !matches!(name, "" | "verify" | "require" | "invalidate") {
                let pass = find_pass(name, own)?;
                let anchor = anchors
                    .last()
                    .filter(|anchor| !EVERYTHING.contains(anchor))
                    .map(|&anchor| anchor.to_owned());
                let pass = configure(pass, options)?;
                if pass.info().scope == Scope::Group
                    && let Instance::Group(members) = pass.instance()
                {
                    steps.extend(members.steps);
                } else {
                    steps.push(Step { pass, anchor });
                }
            }
            while let Some(outside) = rest.strip_prefix(')') {
                anchors
                    .pop()
                    .ok_or_else(|| malformed("has a ')' too many"))?;
                rest = outside.trim_start();
            }
            if !rest.is_empty() {
                rest = rest
                    .strip_prefix(',')
                    .ok_or_else(|| malformed("lacks a comma"))?
                    .trim_start();
            }
        }
        if anchors.is_empty() {
            Ok(Pipeline { steps })
        } else {
            Err(malformed("lacks a ')'"))
        }
    }

    /// Sets an option, such as `register-budget`, of every pass that has it.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), PipelineError> {
        let mut is_known = false;
        for step in &mut self.steps {
            is_known |= set(step.pass.as_mut(), name, value)?;
        }
        // An option of a pass that does not run is no mistake, but a wrong value for it is.
        for pass in crate::passes() {
            is_known = is_known || set((pass.make)().as_mut(), name, value)?;
        }
        if is_known {
            Ok(())
        } else {
            Err(PipelineError(format!("no pass has an option '{name}'")))
        }
    }

    /// Whether any pass has a switch, such as `assume-no-alias`, turned on.
    pub fn turns_on(&self, name: &str) -> bool {
        let options = |step: &Step| OptionList::describe(|list| step.pass.clone().options(list));
        self.steps
            .iter()
            .flat_map(options)
            .any(|option| option.name == name && option.value == "true")
    }
}

fn find_pass(name: &str, own: &[&'static PassInfo]) -> Result<&'static PassInfo, PipelineError> {
    let passes = own.iter().copied().chain(crate::passes());
    passes
        .clone()
        .find(|pass| pass.name == name)
        .ok_or_else(|| {
            let names: Vec<&str> = passes.map(|pass| pass.name).collect();
            let suggestion = did_you_mean(name, names.iter().copied());
            let names = names.join(", ");
            PipelineError(format!(
                "there is no pass '{name}'{suggestion}\nThe passes are: {names}"
            ))
        })
}

/// Sets an option of a pass, and returns whether it has one of that name.
fn set(pass: &mut dyn Configured, name: &str, value: &str) -> Result<bool, PipelineError> {
    set_option(|list| pass.options(list), name, value).map_err(PipelineError)
}

/// Makes a pass with the options `a=1 b=false c`, which have blanks or semicolons between them.
fn configure(info: &PassInfo, options: &str) -> Result<Box<dyn Configured>, PipelineError> {
    let mut pass = (info.make)();
    for option in options
        .split([' ', ';'])
        .filter(|option| !option.is_empty())
    {
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        if !set(pass.as_mut(), name, value)? {
            let suggestion = did_you_mean(name, info.options().iter().map(|option| option.name));
            return Err(PipelineError(format!(
                "the pass '{}' has no option '{name}'{suggestion}",
                info.name
            )));
        }
    }
    Ok(pass)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(text: &str) -> Result<String, String> {
        let pipeline: Pipeline = text.parse().map_err(|error: PipelineError| error.0)?;
        let show = |step: &Step| {
            let anchor = step.anchor.as_deref().unwrap_or("*");
            let options = OptionList::describe(|list| step.pass.clone().options(list));
            format!("{anchor}:{}:{}", step.pass.info().name, options[0].value)
        };
        Ok(pipeline
            .steps
            .iter()
            .map(show)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn the_spellings_of_opt_and_mlir_opt() {
        assert_eq!(steps("").unwrap(), "");
        assert_eq!(steps("builtin.module()").unwrap(), "");
        assert_eq!(
            steps("sroa, verify, function(sroa<modify-cfg=0>)").unwrap(),
            "*:sroa:false *:sroa:true"
        );
        assert_eq!(
            steps("builtin.module(func.func(sroa{preserve-cfg}), any(sroa))").unwrap(),
            "func.func:sroa:true *:sroa:false"
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("mem2rag", "did you mean 'mem2reg'?"),
            ("any(mem2reg", "lacks a ')'"),
            ("mem2reg)", "a ')' too many"),
            ("mem2reg{", "do not end"),
            ("mem2reg{} mem2reg", "lacks a comma"),
            ("loop(mem2reg)", "not an op"),
            ("mem2reg{simplify}", "no option 'simplify'"),
            ("canonicalize{region-simplify=maybe}", "not 'maybe'"),
        ] {
            assert!(
                steps(text).unwrap_err().contains(expected),
                "{text}: {:?}",
                steps(text)
            );
        }
    }
}
