//! The Rust spellings of the names in a dialect file.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

/// Keywords of Rust, and the names that every view or builder already has.
const TAKEN: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait \
    true try typeof unsafe use virtual where while yield op of build builder cx new";

/// `isVolatile` as `is_volatile`, for a method or a parameter.
pub(crate) fn method(name: &str) -> String {
    match name.to_snake_case() {
        name if name == "type" => "ty".to_owned(),
        name if TAKEN.split(' ').any(|taken| taken == name) => name + "_",
        name => name,
    }
}

/// `isVolatile` as `IS_VOLATILE`.
pub(crate) fn constant(name: &str) -> String {
    name.to_shouty_snake_case()
}

/// `intr.memcpy` as `INTR_MEMCPY`, for the number of an op, type or attribute.
pub(crate) fn number(name: &str) -> String {
    name.replace('.', "_").to_uppercase()
}

/// `intr.memcpy` as `IntrMemcpy`.
pub(crate) fn camel(name: &str) -> String {
    let name = name.to_upper_camel_case();
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        format!("N{name}")
    } else {
        name
    }
}
