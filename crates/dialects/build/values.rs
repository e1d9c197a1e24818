//! The Rust type of an attribute or a field, which follows from its constraint, and the code that
//! converts to and from it.

use crate::declarations::{Arity, Declaration, Declarations, Heading, Part};
use crate::{enums, names};

/// How values of one constraint look in Rust.
pub(crate) struct Conversion {
    /// The type that is read.
    ty: String,
    /// The type that a builder takes.
    parameter: String,
    /// From `cx` and `attr` to a value.
    read: String,
    /// From `cx` and `value` to an attribute.
    write: String,
    /// The value that absence stands for.
    default: Option<String>,
}

/// A `Type` such as `i32`, as Rust.
pub(crate) fn integer_type(name: &str) -> String {
    match name {
        "index" => "Type::INDEX".to_owned(),
        "i32" | "u32" => "Type::I32".to_owned(),
        "i64" | "u64" => "Type::I64".to_owned(),
        _ => format!("cx.int_type({})", &name[1..]),
    }
}

impl Conversion {
    fn new(ty: &str, read: &str, write: &str) -> Self {
        Self {
            ty: ty.to_owned(),
            parameter: ty.to_owned(),
            read: read.to_owned(),
            write: write.to_owned(),
            default: None,
        }
    }

    pub(crate) fn of(all: &Declarations, part: &Part<'_>) -> Self {
        // `0 : i32` is the number 0.
        let default = part.default.and_then(|text| text.split(" :").next());
        // Of `A & B`, the first says what kind of attribute it is.
        let constraint = part.constraint.split(" & ").next().unwrap_or_default();
        let (word, argument) = constraint.split_once('(').unwrap_or((constraint, ""));
        let find = |heading, name| all.find(heading, part.dialect, name);
        let with_default = |conversion| Self {
            default: default.map(str::to_owned),
            ..conversion
        };
        match word {
            "unit" | "unit | bool" => {
                let write = if default.is_some() {
                    "Attr::from_bool(value)"
                } else {
                    "Attr::UNIT"
                };
                Self {
                    default: Some("false".to_owned()),
                    ..Self::new("bool", "attr != Attr::FALSE", write)
                }
            }
            _ if word.contains('|') || part.constraint.contains(") |") => Self::untyped(),
            "bool" => with_default(Self::new(
                "bool",
                "attr != Attr::FALSE",
                "Attr::from_bool(value)",
            )),
            "i8" | "i16" | "i32" | "i64" | "index" => with_default(Self::new(
                "i64",
                "integer(cx, attr)",
                &format!("cx.int_attr({}, value)", integer_type(word)),
            )),
            "u32" | "u64" => {
                let write = format!("cx.int_attr({}, value as i64)", integer_type(word));
                with_default(Self::new(
                    word,
                    &format!("integer(cx, attr) as {word}"),
                    &write,
                ))
            }
            "string" | "symbol_name" => Self::new("Name", "string(cx, attr)", "value.attr()"),
            "flat_symbol" => Self::new("Name", "symbol(cx, attr)", "cx.symbol_attr(value)"),
            "type" => Self::new("Type", "type_of(cx, attr)", "cx.type_attr(value)"),
            "dense_i32" | "dense_i64" => {
                let write = format!(
                    "cx.dense_array_attr({}, value.iter().copied())",
                    integer_type(&word[6..])
                );
                Self {
                    parameter: "&[i64]".to_owned(),
                    ..Self::new("Integers", "integers(cx, attr)", &write)
                }
            }
            "array" | "list" => Self {
                parameter: "&[Attr]".to_owned(),
                ..Self::new("&'cx [Attr]", "array(cx, attr)", "cx.array_attr(value)")
            },
            "enum" => {
                let cases = find(Heading::Enum, argument.trim_end_matches(')'))
                    .expect("the enum is declared");
                Self::of_enum(
                    cases,
                    default.map(|number| number.parse().expect("the default is a number")),
                )
            }
            _ => match (word.strip_prefix('#'), find(Heading::AttrConstraint, word)) {
                (Some(name), _) => {
                    find(Heading::Attr, name).and_then(|attr| Self::of_wrapper(all, attr, default))
                }
                (_, Some(named)) => Some(Self::of(
                    all,
                    &Part {
                        constraint: &named.rest,
                        dialect: &named.dialect,
                        ..*part
                    },
                )),
                _ => None,
            }
            .unwrap_or_else(Self::untyped),
        }
    }

    fn untyped() -> Self {
        Self::new("Attr", "attr", "value")
    }

    fn of_enum(cases: &Declaration, default: Option<i64>) -> Self {
        let write = format!("cx.int_attr({}, value.number())", enums::storage(cases));
        Self {
            default: default.and_then(|number| enums::case(cases, number)),
            ..Self::new(&enums::path(cases), "case(cx, attr)", &write)
        }
    }

    /// An attribute whose only field is an enum, such as `#vector.kind<add>`, is read as that enum.
    fn of_wrapper(
        all: &Declarations,
        wrapper: &Declaration,
        default: Option<&str>,
    ) -> Option<Self> {
        if crate::WITH_FEW_VIEWS.contains(&&*wrapper.dialect) {
            return None;
        }
        let [field] = all.parts(wrapper)[..] else {
            return None;
        };
        let name = field
            .constraint
            .strip_prefix("enum(")
            .filter(|_| field.is_required())?;
        let cases = all.find(Heading::Enum, field.dialect, name.trim_end_matches(')'))?;
        let number = |text: &str| {
            let keyword = text.split(['<', '>']).nth(1)?;
            enums::cases(cases)
                .iter()
                .find(|case| case.0 == keyword)
                .map(|case| case.1)
        };
        let inner = Self::of_enum(cases, default.and_then(number));
        let schema = format!(
            "crate::{}::generated::attrs::{}",
            wrapper.dialect,
            names::number(&wrapper.name)
        );
        let write = format!(
            "cx.dialect_attr({schema}, &[({:?}, {})])",
            field.name, inner.write
        );
        Some(Self {
            read: "wrapped_case(cx, attr)".to_owned(),
            write,
            ..inner
        })
    }

    /// The type and the body of an accessor, given the expression that finds the attribute.
    pub(crate) fn accessor(&self, part: &Part<'_>, lookup: &str) -> (String, String) {
        let Self { ty, read, .. } = self;
        let found = format!("{lookup}.map(|attr| {read})");
        match &self.default {
            Some(default) => (ty.clone(), format!("{found}.unwrap_or({default})")),
            None if part.is_required() => (ty.clone(), format!("{found}.expect(VERIFIED)")),
            None => (format!("Option<{ty}>"), found),
        }
    }

    /// The type that a builder takes, and the `Option<Attr>` that it makes of `value`. A default is
    /// left out.
    pub(crate) fn setter(&self, part: &Part<'_>) -> (String, String) {
        let Self {
            parameter, write, ..
        } = self;
        let keeps_default = part.arity == Arity::Optional && part.default.is_some();
        match &self.default {
            Some(default) if !keeps_default => (
                parameter.clone(),
                format!("(value != {default}).then(|| {write})"),
            ),
            None if !part.is_required() && !parameter.starts_with('&') => (
                format!("impl Into<Option<{parameter}>>"),
                format!("value.into().map(|value: {parameter}| {write})"),
            ),
            _ => (parameter.clone(), format!("Some({write})")),
        }
    }
}

/// The constant with the name of an attribute or field, for code that copies or sets it whole.
pub(crate) fn name_constant(part: &Part<'_>) -> String {
    format!(
        "pub const {}: &'static str = {:?};\n",
        names::constant(part.name),
        part.name
    )
}
