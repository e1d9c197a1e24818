//! A Rust enum, or a set of flags, for each `enum` declaration.

use crate::declarations::Declaration;
use crate::names;

pub(crate) fn is_flags(declaration: &Declaration) -> bool {
    declaration.rest.split(' ').any(|word| word == "flags")
}

/// The path of the Rust type.
pub(crate) fn path(declaration: &Declaration) -> String {
    format!(
        "crate::{}::generated::{}",
        declaration.dialect, declaration.name
    )
}

/// The type of the integer attribute that holds a case, as Rust.
pub(crate) fn storage(declaration: &Declaration) -> String {
    crate::values::integer_type(declaration.rest.split(' ').next().unwrap_or_default())
}

/// Each case's keyword and number.
pub(crate) fn cases(declaration: &Declaration) -> Vec<(&str, i64)> {
    let mut cases: Vec<(&str, i64)> = Vec::new();
    for word in declaration
        .clauses
        .iter()
        .flat_map(|line| line.split_whitespace())
    {
        cases.push(match word.split_once('=') {
            Some((keyword, number)) => (keyword, integer(number)),
            None => (word, cases.last().map_or(0, |last| last.1 + 1)),
        });
    }
    cases
}

fn integer(text: &str) -> i64 {
    let number = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
    number.unwrap_or_else(|_| panic!("'{text}' is not a number"))
}

/// The Rust expression for the case with a number, if there is one.
pub(crate) fn case(declaration: &Declaration, number: i64) -> Option<String> {
    if is_flags(declaration) {
        return Some(format!("{}::from_bits_retain({number})", path(declaration)));
    }
    let cases = cases(declaration);
    let (keyword, _) = cases.iter().find(|case| case.1 == number)?;
    Some(format!("{}::{}", path(declaration), names::camel(keyword)))
}

pub(crate) fn definition(declaration: &Declaration) -> String {
    let Declaration { dialect, name, .. } = declaration;
    let mut cases = cases(declaration);
    let list = |cases: &[(&str, i64)], item: &dyn Fn(&str, i64) -> String| -> String {
        cases
            .iter()
            .map(|&(keyword, number)| item(keyword, number))
            .collect()
    };
    if is_flags(declaration) {
        let flags = list(&cases, &|keyword, number| {
            format!("const {} = {number};\n", names::constant(keyword))
        });
        return format!(
            "crate::views::flags! {{ \"The flags `{name}` of `{dialect}`.\" {name} {{\n{flags}}} }}\n"
        );
    }
    // Of two keywords for one number, the first is the one that prints.
    let mut seen = std::collections::HashSet::new();
    cases.retain(|case| seen.insert(case.1));
    let variants = list(&cases, &|keyword, number| {
        format!("{} = {number} {keyword:?},\n", names::camel(keyword))
    });
    format!(
        "crate::views::cases! {{ \"The enum `{name}` of `{dialect}`.\" {name} {{\n{variants}}} }}\n"
    )
}
