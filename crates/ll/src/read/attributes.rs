//! The attributes of parameters, results, calls and functions.
//!
//! A set of them is a dictionary, keyed as in the llvm dialect: `align 8` is `llvm.align = 8`. A
//! string attribute's key is its name after a `"`, and a group's is `#N`, with the group's
//! dictionary as its value.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Context, NamedAttr, Type};

use super::{Reader, check};
use crate::cursor::{Cursor, Result};
use crate::scan::Item;
use crate::types::split_lanes;

#[derive(Clone, Copy)]
pub(super) struct AttributeSet {
    pub dict: Attr,
    applies_to: Subject,
}

impl AttributeSet {
    pub(super) const EMPTY: Self = Self {
        dict: Attr::EMPTY_DICT,
        applies_to: Subject::Any,
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Any,
    Pointer,
    Integer,
}

/// What follows the name of an attribute.
#[derive(Clone, Copy)]
enum Argument {
    Nothing,
    Number,
    Type,
    /// Words and numbers in parentheses, or nothing.
    Words,
}

#[rustfmt::skip]
fn attribute(word: &[u8]) -> Option<(Argument, Subject)> {
    Some(match word {
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" => (Argument::Number, Subject::Pointer),
        b"alignstack" => (Argument::Number, Subject::Any),
        b"byref" | b"byval" | b"elementtype" | b"inalloca" | b"preallocated" | b"sret" => {
            (Argument::Type, Subject::Pointer)
        }
        b"captures" | b"initializes" | b"dead_on_return" => (Argument::Words, Subject::Pointer),
        b"range" => (Argument::Words, Subject::Integer),
        b"allockind" | b"allocsize" | b"memory" | b"nofpclass" | b"uwtable" | b"vscale_range" => {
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

/// The length of the name of the attribute at the cursor, if one is there. A label may look like
/// one.
#[inline]
fn name_length(cursor: &Cursor<'_>) -> Option<usize> {
    let length = match cursor.peek() {
        b'a'..=b'z' => {
            let word = cursor.peek_word();
            attribute(word).map(|_| word.len())?
        }
        b'"' => crate::cursor::skip_prose(cursor.rest(), 0),
        b'#' => {
            1 + cursor.rest()[1..]
                .iter()
                .position(|byte| !byte.is_ascii_digit())
                .unwrap_or(cursor.rest().len() - 1)
        }
        _ => return None,
    };
    (length > 1 && cursor.peek_ahead(length) != b':').then_some(length)
}

impl<'s> Reader<'_, 's, '_> {
    /// Reads any number of attributes.
    #[inline]
    pub(super) fn attribute_set(&mut self) -> Result<AttributeSet> {
        // clang says this, and no more, of most arguments.
        let is_commonest = matches!(
            self.cursor.rest().strip_prefix(b"noundef "),
            Some([b'%' | b'@' | b'0'..=b'9', ..])
        );
        if let Some(set) = self.memo.only_noundef.filter(|_| is_commonest) {
            self.cursor.advance("noundef".len());
            return Ok(set);
        }
        let Some(length) = name_length(&self.cursor) else {
            return Ok(AttributeSet::EMPTY);
        };
        let set = self.remembered_set(length)?;
        if is_commonest {
            self.memo.only_noundef = Some(set);
        }
        Ok(set)
    }

    /// Reads the attributes of a parameter or an argument of type `ty`.
    #[inline]
    pub(super) fn attributes_of(&mut self, ty: Type) -> Result<Attr> {
        let start = self.cursor.offset();
        let set = self.attribute_set()?;
        self.require_subject(set, ty, start)?;
        Ok(set.dict)
    }

    #[inline]
    pub(super) fn require_subject(&self, set: AttributeSet, ty: Type, offset: usize) -> Result<()> {
        match set.applies_to {
            Subject::Any => Ok(()),
            Subject::Pointer => {
                let fits = ty == self.common.pointer
                    || split_lanes(self.cx, ty).1.address_space().is_some();
                self.require(fits, offset, ty, || "a pointer for these attributes")
            }
            Subject::Integer => {
                let fits = matches!(split_lanes(self.cx, ty).1, LlvmType::Int(_));
                self.require(fits, offset, ty, || "an integer for these attributes")
            }
        }
    }

    /// Finds where a set ends, so that it is parsed only the first time that it is spelled so.
    fn remembered_set(&mut self, first_length: usize) -> Result<AttributeSet> {
        let before = self.cursor;
        let mut next = Some(first_length);
        while let Some(length) = next {
            self.cursor.advance(length);
            match self.cursor.peek() {
                b'(' => self
                    .cursor
                    .advance(self.bracketed_text().map_or(0, <[u8]>::len)),
                b'0'..=b'9' if self.cursor.since(before.offset()).ends_with(b"align") => {
                    _ = self.cursor.word()
                }
                b'=' => {
                    self.cursor.advance(1);
                    self.cursor.string()?;
                }
                _ => {}
            }
            next = name_length(&self.cursor);
        }
        let text = self.cursor.since(before.offset());
        if let Some(&known) = self.memo.attribute_sets.get(text) {
            return Ok(known);
        }
        self.cursor = before;
        let set = self.parse_set()?;
        if self.cursor.since(before.offset()) == text {
            self.memo.attribute_sets.insert(text, set);
        }
        Ok(set)
    }

    fn parse_set(&mut self) -> Result<AttributeSet> {
        let cx = self.cx;
        let mut entries = Vec::new();
        let mut applies_to = Subject::Any;
        while name_length(&self.cursor).is_some() {
            let (key, value) = match self.cursor.peek() {
                b'#' => {
                    let number = self.cursor.number_after(1, u32::MAX.into())? as u32;
                    // LLVM takes a group that is never defined for an empty one.
                    let group = self
                        .prelude
                        .attribute_groups
                        .get(&number)
                        .copied()
                        .unwrap_or(Attr::EMPTY_DICT);
                    (format!("#{number}").into_bytes(), group)
                }
                b'"' => {
                    let key = [b"\"", &*self.cursor.string()?].concat();
                    (
                        key,
                        if self.cursor.eat(b'=') {
                            cx.name(self.cursor.string()?).attr()
                        } else {
                            Attr::UNIT
                        },
                    )
                }
                _ => {
                    let word = self.cursor.word();
                    let (argument, subject) = attribute(word).expect("it has a length");
                    applies_to = if subject == Subject::Any {
                        applies_to
                    } else {
                        subject
                    };
                    let value = self.attribute_argument(word, argument)?;
                    if word == b"captures" && cx.as_string(value) == Some(b"none") {
                        entries.push(NamedAttr {
                            name: cx.name("llvm.nocapture"),
                            value: Attr::UNIT,
                        });
                    }
                    ([b"llvm.", word].concat(), value)
                }
            };
            entries.push(NamedAttr {
                name: cx.name(key),
                value,
            });
        }
        // Of two with one name, the later counts.
        entries.reverse();
        entries.sort_by_key(|entry| cx.bytes(entry.name));
        entries.dedup_by_key(|entry| entry.name);
        Ok(AttributeSet {
            dict: cx.dict_attr(&mut entries),
            applies_to,
        })
    }

    fn attribute_argument(&mut self, word: &[u8], argument: Argument) -> Result<Attr> {
        let is_parenthesized = !matches!(argument, Argument::Nothing) && self.cursor.eat(b'(');
        let value = match argument {
            Argument::Number => {
                _ = is_parenthesized || self.cursor.eat(b'=');
                let number = if word.starts_with(b"align") {
                    self.alignment()?
                } else {
                    self.cursor.number(u64::MAX)?
                };
                self.cx.int_attr(Type::I64, number as i64)
            }
            Argument::Type if is_parenthesized => self.cx.type_attr(self.any_type()?),
            Argument::Type => return Err(self.cursor.expected("a type in parentheses")),
            Argument::Words if is_parenthesized => {
                let start = self.text.len();
                self.keep_words()?;
                self.take_text(start)
            }
            Argument::Words | Argument::Nothing => Attr::UNIT,
        };
        if is_parenthesized {
            self.cursor.expect(b')')?;
        }
        Ok(value)
    }

    /// Keeps words, numbers, strings and punctuation, up to a parenthesis that they did not open.
    pub(super) fn keep_words(&mut self) -> Result<()> {
        let mut depth = 0usize;
        let mut follows_word = false;
        loop {
            let byte = self.cursor.peek();
            let word = self.cursor.peek_word();
            match byte {
                b')' if depth == 0 => return Ok(()),
                b'"' => self.keep_string()?,
                b'(' | b')' | b',' | b':' => {
                    depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
                    self.cursor.advance(1);
                    self.keep([byte]);
                    self.keep(if matches!(byte, b',' | b':') { " " } else { "" });
                }
                b'^' => {
                    let number = self.cursor.number_after(1, u32::MAX.into())?;
                    self.keep(if follows_word { " ^" } else { "^" });
                    self.keep_number(number);
                }
                b'[' | b']' => {
                    self.cursor.advance(1);
                    self.keep([byte]);
                }
                _ if word.is_empty() => return Err(self.cursor.expected("')'")),
                _ => {
                    self.cursor.advance(word.len());
                    self.keep(if follows_word { " " } else { "" });
                    self.keep(word);
                }
            }
            follows_word = !word.is_empty();
        }
    }

    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let start = self.cursor.offset();
        let alignment = self.cursor.number(1 << 32)?;
        check(
            alignment.is_power_of_two(),
            start,
            "an alignment must be a power of two",
        )?;
        Ok(alignment)
    }

    /// Reads `attributes #N = { ... }`.
    pub(crate) fn attribute_group(&mut self, item: Item) -> Result<(u32, Attr)> {
        self.open(item);
        self.cursor.expect_word("attributes")?;
        if self.cursor.peek() != b'#' {
            return Err(self.cursor.expected("'#' and a number"));
        }
        let number = self.cursor.number_after(1, u32::MAX.into())? as u32;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let set = self.parse_set()?;
        if !self.cursor.eat(b'}') {
            return Err(self.cursor.expected("an attribute or '}'"));
        }
        self.close()?;
        Ok((number, set.dict))
    }

    /// Reads the attributes of a function or a call, and sets those of the op that follow from
    /// them.
    #[inline]
    pub(super) fn function_attributes(&mut self) -> Result<Attr> {
        let dict = self.attribute_set()?.dict;
        if dict != Attr::EMPTY_DICT {
            self.set(self.keys.attributes, dict);
            let implied = self
                .memo
                .function_attrs
                .entry(dict)
                .or_insert_with(|| implied_attrs(self.cx, dict));
            self.attrs.extend_from_slice(implied);
        }
        Ok(dict)
    }
}

/// What the llvm dialect would say of a function with these attributes.
fn implied_attrs(cx: &Context, dict: Attr) -> Vec<NamedAttr> {
    let entries = |dict| cx.as_entries(dict).unwrap_or_default();
    let all = entries(dict)
        .iter()
        .flat_map(|entry| std::iter::once(entry).chain(entries(entry.value)));
    let mut attrs = Vec::<NamedAttr>::new();
    let mut passthrough = Vec::new();
    let mut memory = None;
    let mut set = |name: &str, value| {
        attrs.retain(|attr| attr.name != cx.name(name));
        attrs.push(NamedAttr {
            name: cx.name(name),
            value,
        });
    };
    for entry in all {
        match (cx.bytes(entry.name).strip_prefix(b"llvm."), entry.value) {
            (Some(b"optnone"), _) => set("optimize_none", Attr::UNIT),
            (Some(b"nounwind"), _) => set("no_unwind", Attr::UNIT),
            (Some(b"willreturn"), _) => set("will_return", Attr::UNIT),
            (Some(b"memory"), value) => memory = cx.as_string(value),
            (Some(b"readnone"), _) => memory = Some(b"none"),
            (Some(b"readonly"), _) => memory = Some(b"read"),
            (Some(word), Attr::UNIT) => passthrough.push(cx.name(word).attr()),
            _ => {}
        }
    }
    if let Some(effects) = memory.and_then(|text| memory_effects(cx, str::from_utf8(text).ok()?)) {
        set("memory_effects", effects);
    }
    if !passthrough.is_empty() {
        set("passthrough", cx.array_attr(&passthrough));
    }
    attrs
}

/// `#llvm.memory_effects` for the text in `memory(read, argmem: readwrite)`, if all of it is
/// understood.
fn memory_effects(cx: &Context, text: &str) -> Option<Attr> {
    const FIELDS: [&str; 6] = [
        "other",
        "argMem",
        "inaccessibleMem",
        "errnoMem",
        "targetMem0",
        "targetMem1",
    ];
    const PLACES: [&str; 6] = [
        "",
        "argmem",
        "inaccessiblemem",
        "errnomem",
        "target_mem0",
        "target_mem1",
    ];
    let mut accesses = [0; 6];
    for part in text.split(", ") {
        let (place, access) = part.split_once(": ").unwrap_or(("", part));
        let access = ["none", "read", "write", "readwrite"]
            .iter()
            .position(|&known| known == access)? as i64;
        match PLACES.iter().position(|&known| known == place)? {
            0 => accesses = [access; 6],
            place => accesses[place] = access,
        }
    }
    let fields: Vec<_> = FIELDS
        .into_iter()
        .zip(accesses.map(|access| cx.int_attr(Type::I64, access)))
        .collect();
    Some(cx.dialect_attr(llvm::attrs::MEMORY_EFFECTS, &fields))
}
