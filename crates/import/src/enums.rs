//! Enums, which are declared as they are first needed.

use std::fmt::Write;

use crate::records::{Record, Records, is_identifier, unqualified};

pub(crate) struct Enums<'a> {
    all: Vec<Record<'a>>,
    declared: Vec<Declared<'a>>,
}

struct Declared<'a> {
    record: &'a str,
    is_quoted: bool,
    name: String,
    text: String,
}

/// Where a case is spelled. In an op, several flags are printed as one string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Op,
    Field,
}

/// Releases before 21 have only the second class.
pub(crate) fn is_enum(record: Record<'_>) -> bool {
    record.is("EnumInfo") || record.is("EnumAttrInfo")
}

impl<'a> Enums<'a> {
    pub(crate) fn new(records: &'a Records) -> Self {
        Self {
            all: records
                .instances_of("EnumInfo")
                .chain(records.instances_of("EnumAttrInfo"))
                .collect(),
            declared: Vec::new(),
        }
    }

    /// The enum that C++ calls `cpp_type`.
    pub(crate) fn find(&self, cpp_type: &str) -> Option<Record<'a>> {
        self.all
            .iter()
            .copied()
            .find(|info| info.text("className") == unqualified(cpp_type))
    }

    /// Declares an enum if it has not been, and returns the constraint that admits its cases.
    pub(crate) fn constraint(&mut self, info: Record<'a>, place: Place) -> Option<String> {
        let is_quoted = place == Place::Op && !info.text("separator").is_empty();
        if let Some(known) = self
            .declared
            .iter()
            .find(|known| known.record == info.name && known.is_quoted == is_quoted)
        {
            return Some(format!("enum({})", known.name));
        }
        let mut name = Some(info.text("className"))
            .filter(|name| is_identifier(name))?
            .to_owned();
        while self.declared.iter().any(|known| known.name == name) {
            name.push('_');
        }
        let text = definition(info, &name, place)?;
        self.declared.push(Declared {
            record: info.name,
            is_quoted,
            name,
            text,
        });
        self.constraint(info, place)
    }

    pub(crate) fn write(&self, out: &mut String) {
        for Declared { text, .. } in &self.declared {
            _ = writeln!(out, "\n{text}");
        }
    }
}

/// How MLIR's text spells the case that a C++ expression such as `Mode::fast` names.
pub(crate) fn keyword_of(info: Record<'_>, expression: &str) -> Option<String> {
    let case = info
        .records("enumerants")
        .find(|case| case.text("symbol") == unqualified(expression))?;
    keyword(case)
}

fn keyword(case: Record<'_>) -> Option<String> {
    let text = case.text("str");
    if is_identifier(text) {
        return Some(text.to_owned());
    }
    let is_plain = text
        .chars()
        .all(|c| c == ' ' || (c.is_ascii_graphic() && !"\"\\/".contains(c)));
    is_plain.then(|| format!("\"{text}\""))
}

fn definition(info: Record<'_>, name: &str, place: Place) -> Option<String> {
    let width = info
        .number("bitwidth")
        .or_else(|| info.record("valueType")?.number("bitwidth"));
    let width = width.filter(|width| (1..=64).contains(width))?;
    let mut cases: Vec<(String, i64)> = Vec::new();
    for case in info.records("enumerants") {
        let keyword = keyword(case)?;
        let value = case
            .number("value")
            .filter(|value| width == 64 || value >> width == 0)?;
        if cases.iter().all(|known| known.0 != keyword) {
            cases.push((keyword, value));
        }
    }
    let mut text = format!("enum {name} : i{width}");
    let separator = info.text("separator");
    if !separator.is_empty() {
        matches!(separator.trim_matches(' '), "," | "|").then_some(())?;
        _ = write!(text, " flags \"{separator}\"");
        if place == Place::Op {
            text.push_str(" quoted");
        }
        if cases.iter().all(|case| case.1 != 0) {
            cases.push(("\"\"".to_owned(), 0));
        }
        // Flags print in this order, so a group is printed only if it comes before its members.
        let prefers_groups = info.flag("printBitEnumPrimaryGroups");
        cases.sort_by_key(|case| match case.1.count_ones() {
            0 => 0,
            1 => 2,
            _ if prefers_groups => 1,
            _ => 3,
        });
    }
    cases.first()?;
    let mut implied = 0;
    let mut line_length = usize::MAX;
    for (keyword, value) in cases {
        if line_length > 90 {
            text.push_str("\n ");
            line_length = 0;
        }
        let case = if value == implied {
            format!(" {keyword}")
        } else {
            format!(" {keyword}={value}")
        };
        text.push_str(&case);
        line_length += case.len();
        implied = value.wrapping_add(1);
    }
    Some(text)
}
