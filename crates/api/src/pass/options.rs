//! The options of a pass, as text.
//!
//! A pass lists its options once, in [`Pass::options`](super::Pass::options). That one list serves
//! to describe them for `--help`, and to set them from the text of a pipeline.

use std::fmt::Display;
use std::str::FromStr;

/// A description of an option, such as `preserve-cfg` in `sroa{preserve-cfg=true}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassOption {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Its value, as it is written in a pipeline. It is empty for an option that has no effect.
    pub value: String,
    /// Whether its name alone turns it on.
    pub is_switch: bool,
}

/// Takes the options of a pass, each with the field that holds it.
///
/// ```
/// # use inreg::pass::{OptionList, Pass};
/// #[derive(Clone, Default)]
/// struct Unroll { factor: u32, keeps_remainder: bool }
///
/// impl Pass for Unroll {
///     const NAME: &str = "unroll";
///
///     fn options(&mut self, list: &mut OptionList<'_>) {
///         list.value("factor", "How many copies of the body to make", &mut self.factor);
///         list.switch("keep-remainder", "Leave the last iterations in a loop", &mut self.keeps_remainder);
///     }
/// }
/// ```
pub struct OptionList<'a> {
    options: Vec<PassOption>,
    /// The name and the text of an option to set on the way.
    assignment: Option<(&'a str, &'a str)>,
    /// What that option takes, if it does not take that text.
    expected: Option<String>,
}

impl OptionList<'_> {
    /// An option that is `true` or `false`. Its name alone means `true`.
    pub fn switch(&mut self, name: &'static str, summary: &'static str, field: &mut bool) {
        self.choice(name, summary, field, &[("false", false), ("true", true)]);
    }

    /// A switch that says the opposite of its field. The option that says the same is listed before
    /// it.
    pub(crate) fn negated_switch(
        &mut self,
        name: &'static str,
        summary: &'static str,
        field: &mut bool,
    ) {
        self.choice(name, summary, field, &[("false", true), ("true", false)]);
    }

    /// An option that is one of some words, or the position of one in `words`. Of several words for
    /// a value, the first is shown.
    pub fn choice<T: Copy + PartialEq>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        field: &mut T,
        words: &[(&str, T)],
    ) {
        if let Some(text) = self.text_for(name) {
            let by_position = || words.get(text.parse::<usize>().ok()?);
            match words
                .iter()
                .find(|word| word.0 == text)
                .or_else(by_position)
            {
                Some(word) => *field = word.1,
                None => {
                    let words: Vec<&str> = words.iter().map(|word| word.0).collect();
                    self.expected = Some(words.join(" or "));
                }
            }
        }
        let value = words
            .iter()
            .find(|word| word.1 == *field)
            .map_or("", |word| word.0)
            .to_owned();
        let is_switch = words.iter().any(|word| word.0 == "true");
        self.options.push(PassOption {
            name,
            summary,
            value,
            is_switch,
        });
    }

    /// An option of any type that can be parsed and shown, such as a number.
    pub fn value<T: FromStr + Display>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        field: &mut T,
    ) {
        match self.text_for(name).map(str::parse) {
            Some(Ok(value)) => *field = value,
            Some(Err(_)) => self.expected = Some(format!("a value such as {field}")),
            None => {}
        }
        self.options.push(PassOption {
            name,
            summary,
            value: field.to_string(),
            is_switch: false,
        });
    }

    /// An option of `mlir-opt`'s pass of this name that cannot change what the code computes, nor
    /// its ABI. It takes any value, so that a pipeline for `mlir-opt` runs as it is.
    pub(crate) fn without_effect(&mut self, name: &'static str) {
        let summary = "Has no effect here";
        self.options.push(PassOption {
            name,
            summary,
            value: String::new(),
            is_switch: true,
        });
    }

    fn text_for(&self, name: &str) -> Option<&str> {
        self.assignment
            .filter(|assignment| assignment.0 == name)
            .map(|assignment| assignment.1)
    }

    /// The options that `list` lists, with their present values.
    pub(crate) fn describe(list: impl FnOnce(&mut OptionList<'_>)) -> Vec<PassOption> {
        let mut listed = OptionList {
            options: Vec::new(),
            assignment: None,
            expected: None,
        };
        list(&mut listed);
        listed.options
    }
}

/// Sets one of the options that `list` lists. Returns whether there is one of that name, or else
/// what is wrong with `text`.
pub(crate) fn set_option(
    list: impl FnOnce(&mut OptionList<'_>),
    name: &str,
    text: &str,
) -> Result<bool, String> {
    let mut listed = OptionList {
        options: Vec::new(),
        assignment: Some((name, text)),
        expected: None,
    };
    list(&mut listed);
    match listed.expected {
        Some(expected) => Err(format!(
            "the option '{name}' takes {expected}, not '{text}'"
        )),
        None => Ok(listed.options.iter().any(|option| option.name == name)),
    }
}
