//! The spellings of a pipeline.

use std::fmt;
use std::str::FromStr;

use inreg_base::did_you_mean;

use super::{Pipeline, Step};
use crate::passes::{Action, Settings, Words};
use crate::{PassInfo, PassOption, passes};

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
                let pass = find_pass(name)?;
                let anchor = anchors
                    .last()
                    .filter(|anchor| !EVERYTHING.contains(anchor))
                    .map(|&anchor| anchor.to_owned());
                let settings = settings(pass, options)?;
                match pass.action {
                    Action::Pipeline(text) => {
                        steps.extend(text(&settings).parse::<Pipeline>()?.steps)
                    }
                    _ => steps.push(Step {
                        pass,
                        settings,
                        anchor,
                    }),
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
}

fn find_pass(name: &str) -> Result<&'static PassInfo, PipelineError> {
    let pass = passes().find(|pass| pass.name == name).ok_or_else(|| {
        let names: Vec<&str> = passes().map(|pass| pass.name).collect();
        let suggestion = did_you_mean(name, names.iter().copied());
        PipelineError(format!(
            "there is no pass '{name}'{suggestion}\nThe passes are: {}",
            names.join(", ")
        ))
    })?;
    if let Action::Alias(other) = pass.action {
        find_pass(other)
    } else {
        Ok(pass)
    }
}

impl Pipeline {
    /// Sets an option, such as `register-budget`, of every pass that has it.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), PipelineError> {
        let Some(option) = passes()
            .flat_map(|pass| pass.options)
            .find(|option| option.name == name)
        else {
            return Err(PipelineError(format!("no pass has an option '{name}'")));
        };
        let number = number(option, value)?;
        let settings = self.steps.iter_mut().flat_map(|step| &mut step.settings.0);
        settings
            .filter(|setting| setting.0 == name)
            .for_each(|setting| setting.1 = number);
        Ok(())
    }

    /// Whether any pass has an option, such as `assume-no-alias`, that is not zero.
    #[doc(hidden)]
    pub fn turns_on(&self, name: &str) -> bool {
        self.steps
            .iter()
            .flat_map(|step| &step.settings.0)
            .any(|setting| setting.0 == name && setting.1 != 0)
    }
}

fn number(option: &PassOption, value: &str) -> Result<u64, PipelineError> {
    let words = match option.words {
        Words::None => &[],
        Words::Named(words) => words,
        Words::Ignored => return Ok(option.default),
    };
    let named = words.iter().find(|word| word.0 == value).map(|word| word.1);
    named
        .or_else(|| {
            value
                .parse()
                .or_else(|_| value.parse::<bool>().map(u64::from))
                .ok()
        })
        .ok_or_else(|| {
            let words: String = words.iter().flat_map(|word| [word.0, ", "]).collect();
            PipelineError(format!(
                "the option '{}' takes {words}true, false or a number, not '{value}'",
                option.name
            ))
        })
}

/// Reads `a=1 b=false c`, with blanks or semicolons between the options.
fn settings(pass: &PassInfo, text: &str) -> Result<Settings, PipelineError> {
    let mut values: Vec<_> = pass
        .options
        .iter()
        .map(|option| (option.name, option.default))
        .collect();
    for option in text.split([' ', ';']).filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        let Some(index) = pass.options.iter().position(|option| option.name == name) else {
            let suggestion = did_you_mean(name, pass.options.iter().map(|option| option.name));
            return Err(PipelineError(format!(
                "the pass '{}' has no option '{name}'{suggestion}",
                pass.name
            )));
        };
        values[index].1 = number(&pass.options[index], value)?;
    }
    Ok(Settings(values))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(text: &str) -> Result<String, String> {
        let pipeline: Pipeline = text.parse().map_err(|error: PipelineError| error.0)?;
        let show = |step: &Step| {
            format!(
                "{}:{}:{}",
                step.anchor.as_deref().unwrap_or("*"),
                step.pass.name,
                step.settings.0[0].1
            )
        };
        Ok(pipeline
            .steps
            .iter()
            .map(show)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn both_peers_spellings() {
        assert_eq!(steps("").unwrap(), "");
        assert_eq!(steps("builtin.module()").unwrap(), "");
        assert_eq!(
            steps("mem2reg, verify, function(mem2reg<region-simplify=0>)").unwrap(),
            "*:mem2reg:1 *:mem2reg:0"
        );
        assert_eq!(
            steps("builtin.module(func.func(mem2reg{region-simplify=false}), any(mem2reg))")
                .unwrap(),
            "func.func:mem2reg:0 *:mem2reg:1"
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
            ("mem2reg{region-simplify=maybe}", "not 'maybe'"),
        ] {
            assert!(
                steps(text).unwrap_err().contains(expected),
                "{text}: {:?}",
                steps(text)
            );
        }
    }
}
