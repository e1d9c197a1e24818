//! TableGen's records, as its JSON has them. A field that is missing or of another kind reads as
//! empty, since the fields differ between releases of MLIR.

use inreg_base::Diagnostic;
use serde_json::{Map, Value};

/// How many records a chain of references may pass through. It stops those that form a cycle.
pub(crate) const LONGEST_CHAIN: usize = 32;

/// Every record, by its name.
pub(crate) struct Records(Map<String, Value>);

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    all: &'a Records,
    pub(crate) name: &'a str,
    fields: &'a Value,
}

/// An item of a list such as `(ins I32:$lhs, "unsigned":$width)`.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    pub(crate) name: Option<&'a str>,
    pub(crate) record: Option<Record<'a>>,
    /// The string that stands in place of a record.
    pub(crate) text: &'a str,
}

/// Whether a dialect file can hold a name without quotes.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

/// `Type` for `::mlir::Type`.
pub(crate) fn unqualified(cpp_name: &str) -> &str {
    cpp_name.rsplit("::").next().unwrap_or_default().trim()
}

/// What is between the first `open` and the last `close` after it.
pub(crate) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.rsplit_once(close)?.0)
}

impl Records {
    pub(crate) fn parse(json: &[u8]) -> Result<Self, Diagnostic> {
        const ADVICE: &str = "this is not the output of `llvm-tblgen --dump-json`";
        match serde_json::from_slice(json) {
            Ok(Value::Object(records)) if records.contains_key("!instanceof") => Ok(Self(records)),
            Ok(_) => Err(Diagnostic::new(0, ADVICE)),
            Err(error) => {
                let lines = json.split_inclusive(|&byte| byte == b'\n');
                let line_start: usize = lines
                    .take(error.line().saturating_sub(1))
                    .map(<[u8]>::len)
                    .sum();
                let offset = (line_start + error.column().saturating_sub(1)).min(json.len());
                Err(Diagnostic::new(offset as u32, format!("{ADVICE}: {error}")))
            }
        }
    }

    fn get(&self, name: &Value) -> Option<Record<'_>> {
        let (name, fields) = self.0.get_key_value(name.as_str()?)?;
        Some(Record {
            all: self,
            name,
            fields,
        })
    }

    pub(crate) fn instances_of(&self, class: &str) -> impl Iterator<Item = Record<'_>> {
        elements(&self.0["!instanceof"][class]).filter_map(|name| self.get(name))
    }
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl<'a> Record<'a> {
    pub(crate) fn is(self, class: &str) -> bool {
        elements(&self.fields["!superclasses"]).any(|name| name == class)
    }

    pub(crate) fn text(self, field: &str) -> &'a str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub(crate) fn number(self, field: &str) -> Option<i64> {
        self.fields[field].as_i64()
    }

    pub(crate) fn flag(self, field: &str) -> bool {
        self.number(field) == Some(1)
    }

    pub(crate) fn record(self, field: &str) -> Option<Self> {
        self.all.get(&self.fields[field]["def"])
    }

    pub(crate) fn records(self, field: &str) -> impl Iterator<Item = Self> {
        elements(&self.fields[field]).filter_map(move |item| self.all.get(&item["def"]))
    }

    pub(crate) fn texts(self, field: &str) -> impl Iterator<Item = &'a str> {
        elements(&self.fields[field]).filter_map(Value::as_str)
    }

    pub(crate) fn items(self, field: &str) -> impl Iterator<Item = Item<'a>> {
        elements(&self.fields[field]["args"]).map(move |item| Item {
            name: item[1].as_str(),
            record: self.all.get(&item[0]["def"]),
            text: item[0].as_str().unwrap_or_default(),
        })
    }

    /// This record, the one that its `field` refers to, and so on.
    pub(crate) fn chain(self, field: &str) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |record| record.record(field)).take(LONGEST_CHAIN)
    }

    /// The C++ class of an op: the record `Foo_AddOp` gives `AddOp`.
    pub(crate) fn op_class(self) -> &'a str {
        self.name
            .split_once('_')
            .map_or(self.name, |(_, class)| class)
    }
}
