//! `--verify-diagnostics`: comments in the input say which errors and warnings it must get.
//!
//! ```text
//! // expected-error @+1 {{is not defined}}
//! return %z : i8
//! ```

use std::ops::Range;

use clap::{Args, ValueEnum};
use inreg_api::Listing;
use inreg_api::{Diagnostic, Report};
use regex_lite::Regex;

use crate::failure::Failure;
use crate::input::Input;

const COMMENT: &str = r"expected-(error|warning|note|remark)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Strictness {
    /// Every error and warning must be expected
    All,
    /// Others may be reported too
    OnlyExpected,
}

#[derive(Args)]
pub(super) struct Expectations {
    /// Succeed if the errors and warnings are those that `expected-error {{...}}` comments announce
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<Strictness>,
    /// Under --verify-diagnostics, compare only kinds and lines, for tests that quote mlir-opt's
    /// messages
    #[arg(long)]
    any_wording: bool,
}

struct Expected<'a> {
    kind: &'a str,
    /// Where the comment is.
    offset: u32,
    /// Counted from 1; `None` for any.
    line: Option<i64>,
    words: &'a str,
    pattern: Option<Regex>,
    is_met: bool,
}

impl Expectations {
    pub(super) fn are_checked(&self) -> bool {
        self.verify_diagnostics.is_some()
    }

    /// Compares what a part of the input got with what it expects, and reports each difference.
    pub(super) fn check(
        &self,
        input: &Input,
        part: Range<usize>,
        result: &Result<Report, Diagnostic>,
    ) -> Result<(), Failure> {
        if input.is_binary() {
            return Err(Failure::Message(format!(
                "--verify-diagnostics reads comments, and {} is not text",
                input.name
            )));
        }
        let text = &input.text()[part.clone()];
        let mut status = Ok(());
        let lines = Listing::new(&input.name, text);
        let mut expected = read(text).map_err(|error| input.report(&error, part.start))?;
        let mut meet = |kind: &str, offset: u32, message: &str| {
            let line = i64::from(lines.line_and_column(offset).0);
            let fits = |each: &&mut Expected<'_>| {
                let says_it = || {
                    each.pattern
                        .as_ref()
                        .map_or(message.contains(each.words), |pattern| {
                            pattern.is_match(message)
                        })
                };
                each.kind == kind
                    && each.line.is_none_or(|wanted| wanted == line)
                    && (self.any_wording || says_it())
            };
            let found = expected
                .iter_mut()
                .filter(fits)
                .min_by_key(|each| each.is_met);
            found.map(|each| each.is_met = true).is_some()
        };
        let (kind, produced) = match result {
            Ok(report) => ("warning", &report.warnings[..]),
            Err(error) => ("error", std::slice::from_ref(error)),
        };
        for diagnostic in produced {
            if !meet(kind, diagnostic.offset(), diagnostic.message())
                && self.verify_diagnostics == Some(Strictness::All)
            {
                let unexpected = Diagnostic::new(
                    diagnostic.offset(),
                    format!("unexpected {kind}: {diagnostic}"),
                );
                status = Err(input.report(&unexpected, part.start));
            }
            diagnostic
                .notes()
                .iter()
                .for_each(|note| _ = meet("note", note.offset, &note.message));
        }
        // mlir-opt's notes are its own, and it may go on after an error, as inreg does not.
        let has_failed_as_expected = expected
            .iter()
            .any(|each| each.kind == "error" && each.is_met);
        let is_excused = |each: &Expected<'_>| {
            self.any_wording && (each.kind == "note" || has_failed_as_expected)
        };
        for Expected {
            kind,
            offset,
            words,
            ..
        } in expected
            .iter()
            .filter(|each| !each.is_met && !is_excused(each))
        {
            let missing = Diagnostic::new(
                *offset,
                format!("expected {kind} \"{words}\" was not produced"),
            );
            status = Err(input.report(&missing, part.start));
        }
        status
    }
}

/// The expectations in a text. `@above` and `@below` mean the nearest line that has none.
fn read(text: &[u8]) -> Result<Vec<Expected<'_>>, Diagnostic> {
    let comment = Regex::new(COMMENT).expect("the pattern is valid");
    let mut expected = Vec::<Expected<'_>>::new();
    let mut start = 0;
    let mut last_plain_line = 0;
    let mut awaiting_line = Vec::<usize>::new();
    for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(1i64..) {
        let line_start = start;
        start += line.len();
        let Some(found) = str::from_utf8(line)
            .ok()
            .filter(|line| line.contains("expected-"))
            .and_then(|line| comment.captures(line))
        else {
            awaiting_line
                .drain(..)
                .for_each(|index| expected[index].line = Some(number));
            last_plain_line = number;
            continue;
        };
        let group = |index: usize| found.get(index).map_or("", |group| group.as_str());
        let offset = (line_start + found.get(0).map_or(0, |whole| whole.start())) as u32;
        let line = match group(3) {
            "unknown" => None,
            "above" => Some(last_plain_line),
            "below" => {
                awaiting_line.push(expected.len());
                Some(0)
            }
            "" => Some(number),
            distance => Some(
                distance
                    .parse()
                    .map_or(0, |distance| number.saturating_add(distance)),
            ),
        };
        let pattern = (!group(2).is_empty())
            .then(|| pattern(group(4)))
            .transpose();
        let pattern = pattern.map_err(|why| Diagnostic::new(offset, why))?;
        expected.push(Expected {
            kind: group(1),
            offset,
            line,
            words: group(4),
            pattern,
            is_met: false,
        });
    }
    Ok(expected)
}

/// Words in which `{{...}}` is a regular expression.
fn pattern(mut words: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    while let Some((plain, rest)) = words.split_once("{{") {
        let (inner, rest) = rest
            .split_once("}}")
            .ok_or("a regular expression here lacks its '}}'")?;
        pattern += &format!("{}(?:{inner})", regex_lite::escape(plain));
        words = rest;
    }
    Regex::new(&(pattern + &regex_lite::escape(words)))
        .map_err(|error| format!("this regular expression is wrong: {error}"))
}
