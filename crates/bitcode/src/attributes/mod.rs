//! The attributes of functions, results and parameters, between a record and a dictionary.
//!
//! A record is a *group*: the attributes for one [`Place`]. Each is a number that says how it is
//! stored, and then its key and its argument. In the IR a group is a dictionary, whose keys are
//! described at [`ll::ATTRIBUTES`](inreg_dialects::ll::ATTRIBUTES).

mod arguments;

use inreg_base::Diagnostic;
use inreg_dialects::llvm::names;
use inreg_ir::{Attr, AttrKind, Context, NamedAttr, Type};

use self::arguments::Packed;
pub(crate) use self::arguments::{encode_bounds, read_bounds};
use crate::Result;
use crate::bitstream::Fields;
use crate::read::TypeTable;

/// What a group of attributes is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place(pub u32);

impl Place {
    pub(crate) const FUNCTION: Self = Self(u32::MAX);
    pub(crate) const RESULT: Self = Self(0);

    pub(crate) fn parameter(index: usize) -> Self {
        Self(index as u32 + 1)
    }
}

/// The dictionary for each place that has attributes, in the order of the places.
pub(crate) type List = smallvec::SmallVec<[(Place, Attr); 4]>;

// How an attribute is stored.
const KEYWORD: u64 = 0;
const WITH_NUMBER: u64 = 1;
const STRING: u64 = 3;
const STRING_WITH_VALUE: u64 = 4;
const WITH_TYPE: u64 = 6;
const WITH_RANGE: u64 = 7;
const WITH_RANGES: u64 = 8;

/// The keyword for each key, from 1 on.
#[rustfmt::skip]
const KEYWORDS: [&str; 105] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
    "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind",
    "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly", "returned",
    "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
    "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly",
    "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
    "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
    "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];

/// How the attribute with this keyword must be stored.
fn storage(keyword: &str) -> u64 {
    match keyword {
        "align" | "alignstack" | "dereferenceable" | "dereferenceable_or_null" => WITH_NUMBER,
        "byref" | "byval" | "elementtype" | "inalloca" | "preallocated" | "sret" => WITH_TYPE,
        "range" => WITH_RANGE,
        "initializes" => WITH_RANGES,
        _ if Packed::of(keyword).is_some() => WITH_NUMBER,
        _ => KEYWORD,
    }
}

/// Reads the attributes of a group, which `release` of LLVM wrote, into `entries`.
pub(crate) fn decode(
    cx: &Context,
    mut fields: Fields<'_>,
    types: &TypeTable,
    release: Option<u32>,
    entries: &mut Vec<NamedAttr>,
) -> Result<()> {
    let mut add = |key: &[u8], value| {
        let name = cx.name(key);
        entries.push(NamedAttr { name, value });
    };
    while !fields.is_empty() {
        let stored = fields.next()?;
        if let STRING | STRING_WITH_VALUE = stored {
            let key = [b"\"", &*c_string(&mut fields)?].concat();
            let value = match stored {
                STRING => Attr::UNIT,
                _ => cx.name(c_string(&mut fields)?).attr(),
            };
            add(&key, value);
            continue;
        }
        let key = fields.next()?;
        let keyword = *fields.look_up(&KEYWORDS, key.wrapping_sub(1), "attribute")?;
        // LLVM 14 has only one kind of unwind table.
        if stored != storage(keyword) && (keyword, stored) != ("uwtable", KEYWORD) {
            return Err(fields.error(format!("'{keyword}' has the wrong kind of argument")));
        }
        let value = match (stored, Packed::of(keyword)) {
            (KEYWORD, _) => Attr::UNIT,
            (WITH_TYPE, _) => cx.type_attr(types.next(&mut fields)?),
            (WITH_RANGE, _) => cx.name(arguments::read_range(&mut fields)?).attr(),
            (WITH_RANGES, _) => cx.name(arguments::read_ranges(&mut fields)?).attr(),
            (_, None) => {
                let number = fields.next()?;
                if keyword.starts_with("align") && (!number.is_power_of_two() || number > 1 << 32) {
                    return Err(fields.error(format!("an alignment cannot be {number}")));
                }
                cx.int_attr(Type::I64, number as i64)
            }
            (_, Some(packed)) => {
                let number = fields.next()?;
                let words = packed.spell(number, release).ok_or_else(|| {
                    fields.error(format!("'{keyword}' cannot have the argument {number}"))
                })?;
                match (keyword, words.as_str()) {
                    (_, "") => Attr::UNIT,
                    ("captures", "none") => {
                        add(names::NO_CAPTURE.as_bytes(), Attr::UNIT);
                        cx.name(words).attr()
                    }
                    _ => cx.name(words).attr(),
                }
            }
        };
        add(format!("llvm.{keyword}").as_bytes(), value);
    }
    Ok(())
}

fn c_string(fields: &mut Fields<'_>) -> Result<Vec<u8>> {
    let length = fields.rest.iter().take_while(|&&byte| byte != 0).count();
    let text = fields.bytes(length as u64)?;
    fields.next().map(|_| text)
}

/// The operands for the attributes in a dictionary. `type_id` numbers the types that they name.
pub(crate) fn encode(
    cx: &Context,
    dict: Attr,
    mut type_id: impl FnMut(Type) -> u32,
) -> Result<Vec<u64>> {
    let mut operands = Vec::new();
    let has_captures = cx.field(dict, names::CAPTURES).is_some();
    for entry in cx.as_entries(dict).unwrap_or_default() {
        let name = cx.bytes(entry.name);
        let text = cx.as_string(entry.value);
        if let Some(key) = name.strip_prefix(b"\"") {
            let value = text.filter(|value| !value.is_empty());
            operands.push(value.map_or(STRING, |_| STRING_WITH_VALUE));
            for string in [Some(key), value].into_iter().flatten() {
                if string.contains(&0) {
                    let message = "bitcode cannot hold an attribute with a NUL byte";
                    return Err(Diagnostic::unlocated(message));
                }
                operands.extend(string.iter().map(|&byte| u64::from(byte)).chain([0]));
            }
            continue;
        }
        // The IR adds `nocapture` to `captures(none)`, and has some marks of its own.
        let keyword = name.strip_prefix(b"llvm.");
        let is_derived = has_captures && name == names::NO_CAPTURE.as_bytes();
        let Some(keyword) = keyword.filter(|_| !is_derived) else {
            continue;
        };
        let refuse = || {
            let keyword = String::from_utf8_lossy(keyword);
            let argument = text.map(|text| format!("({})", String::from_utf8_lossy(text)));
            let argument = argument.unwrap_or_default();
            Diagnostic::unlocated(format!("bitcode has no attribute '{keyword}{argument}'"))
        };
        let index = KEYWORDS.iter().position(|each| each.as_bytes() == keyword);
        let index = index.ok_or_else(refuse)?;
        let keyword = KEYWORDS[index];
        let stored = match (keyword, entry.value) {
            ("uwtable", Attr::UNIT) => KEYWORD,
            _ => storage(keyword),
        };
        let words = text.and_then(|text| str::from_utf8(text).ok());
        let argument = match (stored, cx.attr(entry.value), Packed::of(keyword)) {
            (KEYWORD, AttrKind::Unit, _) => Some(Vec::new()),
            (WITH_TYPE, AttrKind::Type(ty), _) => Some(vec![type_id(ty).into()]),
            (WITH_RANGE, ..) => words.and_then(arguments::encode_range),
            (WITH_RANGES, ..) => words.and_then(arguments::encode_ranges),
            (WITH_NUMBER, AttrKind::Int { value, .. }, _) => Some(vec![value as u64]),
            (WITH_NUMBER, _, Some(packed)) => {
                words.and_then(|words| Some(vec![packed.pack(words)?]))
            }
            _ => None,
        };
        operands.extend([stored, index as u64 + 1]);
        operands.extend(argument.ok_or_else(refuse)?);
    }
    Ok(operands)
}
