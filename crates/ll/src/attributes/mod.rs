//! LLVM's attributes of parameters, results, calls, functions and variables.
//!
//! A set of them is a dictionary. A keyword is keyed as in the llvm dialect, so `align 8` is
//! `llvm.align = 8`. A string attribute's key is a `"` and then its name. What a keyword has in
//! parentheses is a number, a type, or else a string of its canonical text.

mod functions;

use inreg_ir::{Attr, Context, NamedAttr};

pub use self::functions::FunctionAttributes;

/// What the key of a keyword starts with.
pub(crate) const KEYWORD_PREFIX: &[u8] = b"llvm.";
/// What the key of a string attribute starts with.
pub(crate) const STRING_PREFIX: &[u8] = b"\"";

/// The types of value that an attribute can be on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Any,
    Pointer,
    Integer,
}

/// What follows the name of an attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Argument {
    Nothing,
    Number,
    Type,
    /// Words and numbers in parentheses, or nothing.
    Words,
}

/// What follows a keyword and what it can be on, if it is the name of an attribute.
#[rustfmt::skip]
pub(crate) fn keyword(word: &[u8]) -> Option<(Argument, Subject)> {
    Some(match word {
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" => (Argument::Number, Subject::Pointer),
        b"alignstack" => (Argument::Number, Subject::Any),
        b"byref" | b"byval" | b"elementtype" | b"inalloca" | b"preallocated" | b"sret" => {
            (Argument::Type, Subject::Pointer)
        }
        b"captures" | b"initializes" | b"dead_on_return" => (Argument::Words, Subject::Pointer),
        b"range" => (Argument::Words, Subject::Integer),
        b"allockind" | b"allocsize" | b"denormal_fpenv" | b"memory" | b"nofpclass" | b"uwtable" | b"vscale_range" => {
            (Argument::Words, Subject::Any)
        }
        b"signext" | b"zeroext" | b"allocalign" => (Argument::Nothing, Subject::Integer),
        b"allocptr" | b"dead_on_unwind" | b"nest" | b"noalias" | b"nocapture" | b"nonnull" | b"readnone"
        | b"readonly" | b"swifterror" | b"writable" | b"writeonly" => (Argument::Nothing, Subject::Pointer),
        b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold" | b"convergent" | b"coro_elide_safe"
        | b"coro_only_destroy_when_complete" | b"disable_sanitizer_instrumentation" | b"fn_ret_thunk_extern" | b"hot"
        | b"hybrid_patchable" | b"immarg" | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly" | b"inlinehint"
        | b"inreg" | b"jumptable" | b"minsize" | b"mustprogress" | b"naked" | b"nobuiltin" | b"nocallback"
        | b"nocf_check" | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"noext" | b"nofree"
        | b"noimplicitfloat" | b"noinline" | b"nomerge" | b"nonlazybind" | b"noprofile" | b"norecurse"
        | b"noredzone" | b"noreturn" | b"nosanitize_bounds" | b"nosanitize_coverage" | b"nosync" | b"noundef"
        | b"nounwind" | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optnone" | b"optsize"
        | b"presplitcoroutine" | b"returned" | b"returns_twice" | b"safestack" | b"sanitize_address"
        | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory" | b"sanitize_memtag"
        | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking" | b"sanitize_thread"
        | b"sanitize_type" | b"shadowcallstack" | b"skipprofile" | b"speculatable" | b"speculative_load_hardening"
        | b"ssp" | b"sspreq" | b"sspstrong" | b"strictfp" | b"swiftasync" | b"swiftself" | b"willreturn" => {
            (Argument::Nothing, Subject::Any)
        }
        _ => return None,
    })
}

/// The entry for a keyword.
pub(crate) fn keyword_entry(cx: &Context, word: impl AsRef<[u8]>, value: Attr) -> NamedAttr {
    let name = cx.name([KEYWORD_PREFIX, word.as_ref()].concat());
    NamedAttr { name, value }
}

/// The entry for a string attribute.
pub(crate) fn string_entry(cx: &Context, key: impl AsRef<[u8]>, value: Attr) -> NamedAttr {
    let name = cx.name([STRING_PREFIX, key.as_ref()].concat());
    NamedAttr { name, value }
}

/// The set of some entries. Of two with one name, the later counts.
pub(crate) fn set_of(cx: &Context, mut entries: Vec<NamedAttr>) -> Attr {
    entries.reverse();
    entries.sort_by_key(|entry| cx.bytes(entry.name));
    entries.dedup_by_key(|entry| entry.name);
    cx.dict_attr(&mut entries)
}

/// The types of value that a whole set can be on.
pub(crate) fn subject_of(cx: &Context, set: Attr) -> Subject {
    let entries = cx.as_entries(set).unwrap_or_default().iter();
    entries
        .filter_map(|entry| keyword(cx.bytes(entry.name).strip_prefix(KEYWORD_PREFIX)?))
        .map(|(_, subject)| subject)
        .find(|&subject| subject != Subject::Any)
        .unwrap_or(Subject::Any)
}
