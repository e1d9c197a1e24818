//! The attributes of functions and calls, between LLVM's set and the llvm dialect's attributes.
//!
//! ```text
//! nounwind memory(read) cold "target-cpu"="x"
//!   <=>  no_unwind, memory_effects = #llvm.memory_effects<..>, passthrough = ["cold"], target_cpu = "x"
//! ```
//!
//! An op that was read from LLVM IR has both: the set in `ll.attributes`, and those of the
//! dialect's attributes that passes look at. A pass may change either.

use inreg_dialects::llvm::attrs::{
    FramePointerKindAttr, MemoryEffectsAttr, TargetFeaturesAttr, UwtableKindAttr, VscaleRangeAttr,
};
use inreg_dialects::llvm::{FuncOp, MlirGlobalOp, ModRef, UnwindTable};
use inreg_dialects::{Enum, ll};
use inreg_ir::{Attr, AttrKind, Body, Context, Name, NamedAttr, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Argument, KEYWORD_PREFIX, keyword, keyword_entry, set_of, string_entry};

/// How an attribute of the dialect is said in LLVM IR.
#[derive(Clone, Copy)]
enum Meaning {
    /// A unit attribute that is this keyword.
    Keyword(&'static str),
    /// A unit attribute that is this string.
    Marker(&'static str),
    /// A string or a truth value under this name.
    Setting(&'static str),
    /// A list of attributes by LLVM's own names.
    List,
    MemoryEffects,
    TargetFeatures,
    FramePointer,
    UnwindTable,
    VscaleRange,
}

#[rustfmt::skip]
const MEANINGS: &[(&str, Meaning)] = {
    use Meaning::{Keyword, Marker, Setting};
    &[
        (FuncOp::NO_INLINE, Keyword("noinline")),
        (FuncOp::ALWAYS_INLINE, Keyword("alwaysinline")),
        (FuncOp::INLINE_HINT, Keyword("inlinehint")),
        (FuncOp::NO_UNWIND, Keyword("nounwind")),
        (FuncOp::WILL_RETURN, Keyword("willreturn")),
        (FuncOp::OPTIMIZE_NONE, Keyword("optnone")),
        (FuncOp::CONVERGENT, Keyword("convergent")),
        (FuncOp::ARM_STREAMING, Marker("aarch64_pstate_sm_enabled")),
        (FuncOp::ARM_LOCALLY_STREAMING, Marker("aarch64_pstate_sm_body")),
        (FuncOp::ARM_STREAMING_COMPATIBLE, Marker("aarch64_pstate_sm_compatible")),
        (FuncOp::ARM_NEW_ZA, Marker("aarch64_new_za")),
        (FuncOp::ARM_IN_ZA, Marker("aarch64_in_za")),
        (FuncOp::ARM_OUT_ZA, Marker("aarch64_out_za")),
        (FuncOp::ARM_INOUT_ZA, Marker("aarch64_inout_za")),
        (FuncOp::ARM_PRESERVES_ZA, Marker("aarch64_preserves_za")),
        (FuncOp::TARGET_CPU, Setting("target-cpu")),
        (FuncOp::TUNE_CPU, Setting("tune-cpu")),
        (FuncOp::PREFER_VECTOR_WIDTH, Setting("prefer-vector-width")),
        (FuncOp::RECIPROCAL_ESTIMATES, Setting("reciprocal-estimates")),
        (FuncOp::DENORMAL_FP_MATH, Setting("denormal-fp-math")),
        (FuncOp::DENORMAL_FP_MATH_F32, Setting("denormal-fp-math-f32")),
        (FuncOp::FP_CONTRACT, Setting("fp-contract")),
        (FuncOp::NO_INFS_FP_MATH, Setting("no-infs-fp-math")),
        (FuncOp::NO_NANS_FP_MATH, Setting("no-nans-fp-math")),
        (FuncOp::NO_SIGNED_ZEROS_FP_MATH, Setting("no-signed-zeros-fp-math")),
        (FuncOp::INSTRUMENT_FUNCTION_ENTRY, Setting("instrument-function-entry")),
        (FuncOp::INSTRUMENT_FUNCTION_EXIT, Setting("instrument-function-exit")),
        (FuncOp::PASSTHROUGH, Meaning::List),
        (MlirGlobalOp::TARGET_SPECIFIC_ATTRS, Meaning::List),
        (FuncOp::MEMORY_EFFECTS, Meaning::MemoryEffects),
        (FuncOp::TARGET_FEATURES, Meaning::TargetFeatures),
        (FuncOp::FRAME_POINTER, Meaning::FramePointer),
        (FuncOp::UWTABLE_KIND, Meaning::UnwindTable),
        (FuncOp::VSCALE_RANGE, Meaning::VscaleRange),
    ]
};

/// The kinds of memory that `memory(..)` names. All other memory comes first, and has no name.
const PLACES: [&str; 6] = [
    "",
    "argmem",
    "inaccessiblemem",
    "errnomem",
    "target_mem0",
    "target_mem1",
];

/// What each name that has been seen means, if anything.
#[derive(Default)]
struct Meanings(FxHashMap<Name, Option<Meaning>>);

impl Meanings {
    fn of(&mut self, cx: &Context, name: Name) -> Option<Meaning> {
        *self.0.entry(name).or_insert_with(|| {
            let text = cx.bytes(name);
            let found = MEANINGS.iter().find(|known| known.0.as_bytes() == text);
            found.map(|known| known.1)
        })
    }
}

/// Converts between the two forms, and remembers the answers for one context.
#[derive(Default)]
pub struct FunctionAttributes {
    implied: FxHashMap<Attr, Vec<NamedAttr>>,
    meanings: Meanings,
}

impl FunctionAttributes {
    /// The attributes of the dialect that a reader gives an op beside its `ll.attributes`.
    #[inline]
    pub fn implied(&mut self, cx: &Context, set: Attr) -> &[NamedAttr] {
        self.implied.entry(set).or_insert_with(|| implied(cx, set))
    }

    /// LLVM's set for a function, a call or a variable that has been verified.
    pub fn of(&mut self, body: &Body<'_>, op: Op) -> Attr {
        self.try_of(body, op).unwrap_or(Attr::EMPTY_DICT)
    }

    /// That set, or what is wrong with one of the dialect's attributes.
    pub(crate) fn try_of(&mut self, body: &Body<'_>, op: Op) -> Result<Attr, String> {
        let cx = body.cx();
        let attrs = body.attrs(op);
        let stated = body.attr(op, ll::ATTRIBUTES).unwrap_or(Attr::EMPTY_DICT);
        let implied = self
            .implied
            .entry(stated)
            .or_insert_with(|| implied(cx, stated));
        let removed = implied.iter().filter(|attr| !attrs.contains(attr));
        let added = attrs.iter().filter(|attr| !implied.contains(attr));
        let removed = entries_for(cx, &mut self.meanings, removed)?;
        let added = entries_for(cx, &mut self.meanings, added)?;
        if removed.is_empty() && added.is_empty() {
            return Ok(stated);
        }

        let memory = keyword_entry(cx, "memory", Attr::UNIT).name;
        let restates_memory = removed.iter().chain(&added).any(|new| new.name == memory);
        let is_stale = |entry: &NamedAttr| {
            let is_old_memory = matches!(cx.bytes(entry.name), b"llvm.readnone" | b"llvm.readonly");
            (restates_memory && is_old_memory) || removed.iter().any(|old| old.name == entry.name)
        };
        let mut entries = cx.as_entries(stated).unwrap_or_default().to_vec();
        entries.retain(|entry| !is_stale(entry));
        entries.extend(added);
        Ok(set_of(cx, entries))
    }
}

/// What the llvm dialect would say of a function that has this set.
fn implied(cx: &Context, set: Attr) -> Vec<NamedAttr> {
    let mut attrs = Vec::new();
    let mut add = |name: &str, value| {
        let name = cx.name(name);
        attrs.push(NamedAttr { name, value });
    };
    let mut passthrough = Vec::new();
    let mut memory = None;
    for entry in cx.as_entries(set).unwrap_or_default() {
        let Some(word) = cx.bytes(entry.name).strip_prefix(KEYWORD_PREFIX) else {
            continue;
        };
        match word {
            b"optnone" => add(FuncOp::OPTIMIZE_NONE, Attr::UNIT),
            b"nounwind" => add(FuncOp::NO_UNWIND, Attr::UNIT),
            b"willreturn" => add(FuncOp::WILL_RETURN, Attr::UNIT),
            b"memory" => memory = cx.as_string(entry.value),
            b"readnone" => memory = Some(b"none"),
            b"readonly" => memory = Some(b"read"),
            _ if entry.value == Attr::UNIT => passthrough.push(cx.name(word).attr()),
            _ => {}
        }
    }
    if let Some(effects) = memory.and_then(|text| read_memory(cx, str::from_utf8(text).ok()?)) {
        add(FuncOp::MEMORY_EFFECTS, effects);
    }
    if !passthrough.is_empty() {
        add(FuncOp::PASSTHROUGH, cx.array_attr(&passthrough));
    }
    attrs
}

/// `#llvm.memory_effects` for the text in `memory(read, argmem: readwrite)`, if all of it is
/// understood.
fn read_memory(cx: &Context, text: &str) -> Option<Attr> {
    let mut accesses = [ModRef::None; PLACES.len()];
    for part in text.split(", ") {
        let (place, access) = part.split_once(": ").unwrap_or(("", part));
        let access = *ModRef::ALL.iter().find(|known| known.keyword() == access)?;
        match PLACES.iter().position(|&known| known == place)? {
            0 => accesses.fill(access),
            place => accesses[place] = access,
        }
    }
    let [other, arguments, inaccessible, errno, target0, target1] = accesses;
    let effects =
        MemoryEffectsAttr::build(cx, other, arguments, inaccessible, errno, target0, target1);
    Some(effects.build())
}

/// The text in `memory(..)`, for an access to each of [`PLACES`].
fn write_memory(accesses: [ModRef; PLACES.len()]) -> String {
    let other = accesses[0];
    let exceptions = PLACES
        .iter()
        .zip(accesses)
        .filter(|&(_, access)| access != other)
        .map(|(place, access)| format!("{place}: {}", access.keyword()));
    let mut parts = Vec::from_iter(exceptions);
    if other != ModRef::None || parts.is_empty() {
        parts.insert(0, other.keyword().to_owned());
    }
    parts.join(", ")
}

/// LLVM's attributes for those among `attrs` that the dialect has for them.
fn entries_for<'a>(
    cx: &Context,
    meanings: &mut Meanings,
    attrs: impl Iterator<Item = &'a NamedAttr>,
) -> Result<SmallVec<[NamedAttr; 8]>, String> {
    let mut entries = SmallVec::new();
    for attr in attrs {
        let malformed = || format!("the attribute '{}' is malformed", cx.show_name(attr.name));
        match meanings.of(cx, attr.name) {
            None => {}
            Some(Meaning::List) => {
                for &item in cx.as_array(attr.value).ok_or_else(malformed)? {
                    let entry = passed_through(cx, item);
                    entries.push(entry.ok_or_else(|| {
                        format!("{} is no attribute of LLVM IR", cx.show_attr(item))
                    })?);
                }
            }
            Some(meaning) => {
                entries.extend(entry_for(cx, meaning, attr.value).ok_or_else(malformed)?)
            }
        }
    }
    Ok(entries)
}

/// LLVM's attribute for one of the dialect, which may need none. `None` if the value is malformed.
fn entry_for(cx: &Context, meaning: Meaning, value: Attr) -> Option<Option<NamedAttr>> {
    let text = |text: &str| cx.name(text).attr();
    Some(Some(match meaning {
        Meaning::Keyword(word) => keyword_entry(cx, word, Attr::UNIT),
        Meaning::Marker(key) => string_entry(cx, key, Attr::UNIT),
        Meaning::Setting(key) => match value {
            Attr::TRUE => string_entry(cx, key, text("true")),
            Attr::FALSE => string_entry(cx, key, text("false")),
            _ => string_entry(cx, key, cx.as_name(value)?.attr()),
        },
        Meaning::MemoryEffects => {
            let effects = MemoryEffectsAttr::of(cx, value)?;
            let accesses = [
                effects.other(),
                effects.arg_mem(),
                effects.inaccessible_mem(),
                effects.errno_mem(),
                effects.target_mem0(),
                effects.target_mem1(),
            ];
            keyword_entry(cx, "memory", text(&write_memory(accesses)))
        }
        Meaning::TargetFeatures => {
            let features = TargetFeaturesAttr::of(cx, value)?.features().iter();
            let features = Vec::from_iter(features.filter_map(|&each| cx.as_string(each)));
            string_entry(cx, "target-features", cx.name(features.join(&b',')).attr())
        }
        Meaning::FramePointer => {
            let kind = FramePointerKindAttr::of(cx, value)?.value();
            string_entry(cx, "frame-pointer", text(kind.keyword()))
        }
        Meaning::UnwindTable => match UwtableKindAttr::of(cx, value)?.value() {
            UnwindTable::None => return Some(None),
            UnwindTable::Sync => keyword_entry(cx, "uwtable", text("sync")),
            UnwindTable::Async => keyword_entry(cx, "uwtable", Attr::UNIT),
        },
        Meaning::VscaleRange => {
            let bound = |name| cx.as_int(cx.field(value, name)?);
            let least = bound(VscaleRangeAttr::MIN_RANGE)?;
            let most = bound(VscaleRangeAttr::MAX_RANGE)?;
            keyword_entry(cx, "vscale_range", text(&format!("{least}, {most}")))
        }
        Meaning::List => return None,
    }))
}

/// An entry of `passthrough`: a name, or an array of a name and a value.
fn passed_through(cx: &Context, item: Attr) -> Option<NamedAttr> {
    let (key, value) = match cx.attr(item) {
        AttrKind::String(key) => (key, None),
        AttrKind::Array(&[key, value]) => (cx.as_string(key)?, Some(cx.as_name(value)?)),
        _ => return None,
    };
    let Some((argument, _)) = keyword(key) else {
        return Some(string_entry(
            cx,
            key,
            value.map_or(Attr::UNIT, |v| v.attr()),
        ));
    };
    let value = value.map(|value| cx.show_name(value));
    let value = match value.filter(|value| !value.is_empty()) {
        None if argument == Argument::Nothing || key == b"uwtable" => Attr::UNIT,
        None => return None,
        Some(number) if argument == Argument::Number => {
            cx.int_attr(inreg_ir::Type::I64, number.parse().ok()?)
        }
        Some(number) => cx.name(decode(key, number.parse().ok()?)?).attr(),
    };
    Some(keyword_entry(cx, key, value))
}

/// The text of a keyword's argument. `passthrough` holds the number that LLVM packs it into.
fn decode(keyword: &[u8], number: u64) -> Option<String> {
    let high = number >> 32;
    let low = number as u32;
    Some(match keyword {
        b"allocsize" if low == u32::MAX => high.to_string(),
        b"allocsize" | b"vscale_range" => format!("{high}, {low}"),
        b"uwtable" => match UnwindTable::from_number(number as i64)? {
            UnwindTable::None => return None,
            kind => kind.keyword().to_owned(),
        },
        b"nofpclass" => number.to_string(),
        b"allockind" => {
            let kinds = [
                "alloc",
                "realloc",
                "free",
                "uninitialized",
                "zeroed",
                "aligned",
            ];
            let present = kinds
                .iter()
                .zip(0..)
                .filter(|(_, bit)| number >> bit & 1 == 1);
            format!(
                "\"{}\"",
                Vec::from_iter(present.map(|kind| *kind.0)).join(",")
            )
        }
        b"memory" => {
            // Two bits for each place, in LLVM's order, in which all other memory is fourth.
            let access = |place: u32| ModRef::ALL[(number >> (2 * place) & 3) as usize];
            write_memory([3, 0, 1, 2, 4, 5].map(access))
        }
        _ => return None,
    })
}
