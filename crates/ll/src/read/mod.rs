//! From text to IR.
//!
//! A [`Reader`] takes one item of the file at a time. It checks the grammar, resolves names and
//! works out the type of each result. Whether the types fit is for the
//! [`Verifier`](crate::Verifier).

mod attributes;
mod calls;
mod constants;
mod control;
pub(crate) mod debug;
mod function;
mod globals;
mod items;
mod locals;
mod memory;
mod metadata;
mod numbers;
mod operations;
mod types;

use inreg_base::{Diagnostic, IdMap, recurse};
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{
    Attr, AttrKind, Block, Body, Context, Name, NamedAttr, OpKind, Schema, Type, Value,
};
use rustc_hash::FxHashMap;

pub(crate) use self::globals::Head;
pub(crate) use self::items::Setting;
use self::locals::Locals;
use crate::attributes::FunctionAttributes;
use crate::cursor::{Cursor, Result, Span, error_at};
use crate::keys::{CommonTypes, Keys};
use crate::module::{LocalNames, Phis, Predecessors, detached_constant};
use crate::prelude::Prelude;
use crate::print::show_type;
use crate::spelling::{Mention, Mentioned, Spelling};
use crate::types::Pointers;
use crate::vocabulary::Keyword;

/// How deep types, constants and metadata may nest.
const MAX_NESTING: usize = 10_000;

pub(crate) struct Reader<'p, 's, 'cx> {
    cx: &'cx Context,
    prelude: &'p Prelude<'s>,
    keys: &'p Keys,
    common: CommonTypes,
    cursor: Cursor<'s>,
    /// It gets an op for each function and global that is read, at the end of `parent`.
    pub body: Body<'cx>,
    pub parent: Block,
    pub pointers: Pointers<'cx>,
    pub spelling: Spelling,
    pub names: LocalNames,
    pub phis: Phis,
    /// The blocks whose addresses are taken, by the names of their function and their label.
    pub labels: Vec<((Name, Name), Block)>,
    locals: Locals<'s>,
    has_debug_calls: bool,

    // The op that is being read. A constant inside it stacks its own parts on top.
    operands: Vec<Value>,
    attrs: Vec<NamedAttr>,
    successors: Vec<Block>,
    bundled_operands: usize,
    nesting: usize,

    /// The simple constants of this item, by type and spelling.
    constants: FxHashMap<(Type, &'s [u8]), Value>,
    memo: Memo<'s>,
    predecessors: Predecessors,
}

/// Answers that would otherwise take one of the context's locks. They hold for the whole file.
#[derive(Default)]
struct Memo<'s> {
    types: FxHashMap<&'s [u8], Type>,
    complete_types: IdMap<Type, Type>,
    type_attrs: IdMap<Type, Attr>,
    names: FxHashMap<&'s [u8], Name>,
    attribute_sets: FxHashMap<&'s [u8], Attr>,
    only_noundef: Option<Attr>,
    function_attributes: FunctionAttributes,
    arrays: FxHashMap<Box<[Attr]>, Attr>,
    dense_arrays: [FxHashMap<Box<[i64]>, Attr>; 2],
    enum_cases: FxHashMap<(Schema, i64), Attr>,
    expressions: FxHashMap<&'s [u8], Option<Attr>>,
    type_bits: FxHashMap<u32, Option<i64>>,
}

impl<'p, 's, 'cx> Reader<'p, 's, 'cx> {
    pub(crate) fn new(cx: &'cx Context, prelude: &'p Prelude<'s>) -> Self {
        let body = Body::new(cx);
        Self {
            cx,
            prelude,
            keys: &prelude.env.keys,
            common: prelude.env.common,
            cursor: Cursor::default(),
            parent: body.top(),
            body,
            pointers: Pointers::new(cx, prelude.env.has_typed_pointers),
            spelling: Spelling::default(),
            names: LocalNames::default(),
            phis: Phis::default(),
            labels: Vec::new(),
            locals: Locals::default(),
            has_debug_calls: false,
            operands: Vec::new(),
            attrs: Vec::new(),
            successors: Vec::new(),
            bundled_operands: 0,
            nesting: 0,
            constants: FxHashMap::default(),
            memo: Memo::default(),
            predecessors: Predecessors::default(),
        }
    }

    /// Forgets the items that were read, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.spelling.clear();
        self.names.clear();
        self.phis.clear();
        self.labels.clear();
    }

    /// Reads something that is inside a type, a constant or metadata. Local values are out of reach
    /// there.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.cursor.error(format!(
                "this contains itself, or nests more than {MAX_NESTING} deep"
            )));
        }
        self.nesting += 1;
        let result = recurse(|| read(self));
        self.nesting -= 1;
        result
    }

    /// Reads something at another place in the file, and comes back.
    fn read_at<T>(
        &mut self,
        offset: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let here = std::mem::replace(&mut self.cursor, Cursor::new(self.prelude.source, offset));
        let result = self.nested(read);
        self.cursor = here;
        result
    }
}

/// The parts of the op that is being read.
impl<'s> Reader<'_, 's, '_> {
    /// Reads a value of a known type as the next operand.
    #[inline]
    fn operand(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.offset();
        let value = self.value(ty)?;
        self.push_operand(value, Span::new(start, self.cursor.last_end()));
        Ok(value)
    }

    #[inline]
    fn push_operand(&mut self, value: Value, text: Span) {
        if self.nesting == 0 {
            let what = Mentioned::Operand(self.operands.len() as u32);
            self.spelling.mentions.push(Mention { text, what });
        }
        self.operands.push(value);
    }

    /// Reads a type and an operand of that type.
    #[inline]
    fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// Reads `N` of those, with commas between them, and returns their types.
    fn typed_operands<const N: usize>(&mut self) -> Result<[Type; N]> {
        let mut types = [self.typed_operand()?; N];
        for ty in &mut types[1..] {
            self.cursor.expect(b',')?;
            *ty = self.typed_operand()?;
        }
        Ok(types)
    }

    /// Reads a type that the text repeats.
    fn expect_type(&mut self, wanted: Type) -> Result<()> {
        let start = self.cursor.offset();
        let ty = self.ty()?;
        self.require(ty == wanted, start, ty, || {
            format!("the type {}", self.show(wanted))
        })
    }

    #[inline]
    fn set(&mut self, name: Name, value: Attr) {
        self.attrs.push(NamedAttr { name, value });
    }

    #[inline]
    fn set_int(&mut self, name: Name, ty: Type, value: i64) {
        self.set(name, self.cx.intern_attr(AttrKind::Int { ty, value }));
    }

    #[inline]
    fn set_type(&mut self, name: Name, ty: Type) {
        let attr = self
            .memo
            .type_attrs
            .get(ty)
            .unwrap_or_else(|| self.cx.type_attr(ty));
        self.memo.type_attrs.insert(ty, attr);
        self.set(name, attr);
    }

    /// Sets a unit attribute if its keyword is next.
    #[inline(always)]
    fn flag(&mut self, word: &str, name: Name) -> bool {
        let found = self.cursor.eat_word(word);
        if found {
            self.set(name, Attr::UNIT);
        }
        found
    }

    /// Sets an attribute such as `#llvm.linkage<weak>`, whose one field is an enum of type `ty`.
    fn set_case(&mut self, name: Name, schema: Schema, ty: Type, case: i64) {
        let intern = || {
            self.cx
                .dialect_attr(schema, &[("value", self.cx.int_attr(ty, case))])
        };
        let attr = *self
            .memo
            .enum_cases
            .entry((schema, case))
            .or_insert_with(intern);
        self.set(name, attr);
    }

    fn set_array(&mut self, name: Name, items: &[Attr]) {
        let attr = self.memo.arrays.get(items).copied().unwrap_or_else(|| {
            *self
                .memo
                .arrays
                .entry(items.into())
                .or_insert(self.cx.array_attr(items))
        });
        self.set(name, attr);
    }

    /// Sets an `array<i32: ...>` or `array<i64: ...>`.
    fn set_dense_array(&mut self, name: Name, element: Type, items: &[i64]) {
        let known = &mut self.memo.dense_arrays[usize::from(element == Type::I64)];
        let intern = || self.cx.dense_array_attr(element, items.iter().copied());
        let attr = known
            .get(items)
            .copied()
            .unwrap_or_else(|| *known.entry(items.into()).or_insert(intern()));
        self.set(name, attr);
    }

    /// Interns a piece of the source.
    fn name(&mut self, text: &'s [u8]) -> Name {
        *self
            .memo
            .names
            .entry(text)
            .or_insert_with(|| self.cx.name(text))
    }

    /// A constant in no block, without operands.
    fn leaf(&mut self, kind: OpKind, ty: Type, attr: Option<(Name, Attr)>) -> Value {
        let attr = attr.map(|(name, value)| NamedAttr { name, value });
        detached_constant(&mut self.body, kind, ty, &[], attr.as_slice())
    }

    /// Takes a case of an enum, if one is next.
    #[inline]
    fn eat_keyword<K: Keyword>(&mut self) -> Option<K> {
        let word = self.cursor.peek_word();
        let case = *K::cases()
            .iter()
            .find(|case| case.word().as_bytes() == word)?;
        self.cursor.advance(word.len());
        Some(case)
    }

    /// Reads a case of an enum into an attribute.
    fn keyword<K: Keyword>(&mut self, name: Name) -> Result<()> {
        let Some(case) = self.eat_keyword::<K>() else {
            let words = Vec::from_iter(K::cases().iter().map(|case| case.word()));
            return Err(self
                .cursor
                .expected(&format!("one of: {}", words.join(", "))));
        };
        self.set_int(name, Type::I64, case.number());
        Ok(())
    }

    /// Reads a string into an attribute, in the place of any earlier one.
    fn string_attr(&mut self, name: Name) -> Result<()> {
        let text = self.cx.name(self.cursor.string()?);
        self.replace(name, text.attr());
        Ok(())
    }

    fn replace(&mut self, name: Name, value: Attr) {
        self.attrs.retain(|attr| attr.name != name);
        self.set(name, value);
    }
}

/// Errors.
impl<'cx> Reader<'_, '_, 'cx> {
    #[inline]
    fn view(&self, ty: Type) -> LlvmType<'cx> {
        if ty == self.common.pointer {
            LlvmType::POINTER
        } else {
            LlvmType::of(self.cx, ty)
        }
    }

    #[cold]
    fn show(&self, ty: Type) -> String {
        show_type(self.cx, &self.prelude.env, ty)
    }

    /// Fails, unless a condition on the type `found` at `offset` holds, and says what was `wanted`.
    #[inline(always)]
    fn require<W: AsRef<str>>(
        &self,
        holds: bool,
        offset: usize,
        found: Type,
        wanted: impl FnOnce() -> W,
    ) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.wrong_type(offset, found, wanted().as_ref()))
        }
    }

    #[cold]
    fn wrong_type(&self, offset: usize, found: Type, wanted: &str) -> Diagnostic {
        error_at(
            offset,
            format!("expected {wanted}, found {}", self.show(found)),
        )
    }
}

/// Fails at `offset` unless a rule holds.
#[inline]
fn check(holds: bool, offset: usize, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(error_at(offset, rule))
    }
}

/// Empties a map, in time that does not depend on how large it once was.
fn reset<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    let wanted = 4 * map.len().max(64);
    map.clear();
    if map.capacity() > 4 * wanted {
        map.shrink_to(wanted);
    }
}
