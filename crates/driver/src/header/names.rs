//! The names that a header cannot declare a function under.

/// The keywords of C23 and C++23.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char16_t char32_t char8_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// What compilers, or the headers that `<stdint.h>` may include, define besides.
const PREDEFINED: &str = "NULL i386 linux max_align_t nullptr_t offsetof ptrdiff_t size_t std unix";

/// How the macros of `<stdint.h>` start. C reserves all such names with one of these endings.
const LIMIT_PREFIXES: [&str; 7] = [
    "INT",
    "UINT",
    "PTRDIFF_",
    "SIG_ATOMIC_",
    "SIZE_",
    "WCHAR_",
    "WINT_",
];
const LIMIT_SUFFIXES: [&str; 4] = ["_MIN", "_MAX", "_WIDTH", "_C"];

/// Why C or C++ cannot declare a function of this name after the header's own includes.
pub(super) fn objection(name: &str) -> Option<&'static str> {
    let is_word = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && name.starts_with(|first: char| !first.is_ascii_digit());
    let is_among = |words: &str| words.split(' ').any(|word| word == name);
    let is_type = (name.starts_with("int") || name.starts_with("uint")) && name.ends_with("_t");
    let is_limit = LIMIT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && LIMIT_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
    let is_reserved = name
        .strip_prefix('_')
        .is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_ascii_uppercase()));
    let is_own = ["INREG_", "inreg_memref", "inreg_has_sme"]
        .iter()
        .any(|own| name.starts_with(own));
    if !is_word || is_among(KEYWORDS) {
        Some("its name is no identifier in C or C++")
    } else if is_type || is_limit || is_reserved || is_own || is_among(PREDEFINED) {
        Some("its name is reserved for the compiler or a header")
    } else {
        None
    }
}
