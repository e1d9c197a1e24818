//! The constants of a module or of a function. Each gets an id, and a record, when it is first
//! asked for. The records are described where they are read.

use inreg_base::{IdMap, recurse};
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Body, Context, FloatKind, Name, Op, Type, Value};
use inreg_ll::{Keys, constant_from_attr};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::numbering::{Access, Ids};
use super::operations::{self, Index, binary_opcode, cast_opcode, flag};
use super::{Records, error_at, find, unwritable};
use crate::bitstream::from_signed;
use crate::cases::{UNARY_OPERATIONS, asm_flags};
use crate::codes::constant;
use crate::{Result, attributes, data_element_size, numbers};

/// A record lists every element, even where the IR has one for all of them.
const MAX_REPEATED_ELEMENTS: u64 = 1 << 24;

type Operands = SmallVec<[u64; 8]>;

pub(super) struct Constants<'n, 'cx> {
    cx: &'cx Context,
    keys: &'n Keys,
    pub ids: Ids<'n, 'cx>,
    pub records: Records,
    first: u32,
    pub count: u32,
    /// The type of the last record.
    ty: Option<Type>,
    by_value: IdMap<Value, u32>,
    /// Those whose record has at most one operand, by their type, their code and that operand.
    simple: FxHashMap<(Type, u32, u64), u32>,
}

impl<'n, 'cx> Constants<'n, 'cx> {
    pub(super) fn new(cx: &'cx Context, keys: &'n Keys, numbering: Access<'n, 'cx>) -> Self {
        Self {
            cx,
            keys,
            ids: Ids::new(numbering),
            records: Records::default(),
            first: 0,
            count: 0,
            ty: None,
            by_value: IdMap::default(),
            simple: FxHashMap::default(),
        }
    }

    /// Forgets all constants. The next one gets the id `first`.
    pub(super) fn start(&mut self, first: u32) {
        self.first = first;
        self.count = 0;
        self.ty = None;
        self.records.clear();
        self.by_value.clear();
        crate::reset(&mut self.simple);
    }

    fn add(&mut self, ty: Type, code: u32, operands: impl IntoIterator<Item = u64>) -> u32 {
        if self.ty.replace(ty) != Some(ty) {
            self.records.add(constant::SET_TYPE, [self.ids.ty(ty)]);
        }
        self.records.add(code, operands);
        self.count += 1;
        self.first + self.count - 1
    }

    #[inline]
    fn add_simple(&mut self, ty: Type, code: u32, operand: Option<u64>) -> u32 {
        let key = (ty, code, operand.unwrap_or(0));
        self.simple.get(&key).copied().unwrap_or_else(|| {
            let id = self.add(ty, code, operand);
            *self.simple.entry(key).or_insert(id)
        })
    }

    /// An integer, which is sign-extended from its type.
    #[inline]
    pub(super) fn integer(&mut self, ty: Type, number: i64) -> u32 {
        match number {
            0 => self.add_simple(ty, constant::NULL, None),
            _ => self.add_simple(ty, constant::INTEGER, Some(from_signed(number))),
        }
    }

    pub(super) fn poison(&mut self, ty: Type) -> u32 {
        self.add_simple(ty, constant::POISON, None)
    }

    /// An integer or a float, from its bytes in a dense attribute.
    pub(super) fn number_of_bytes(&mut self, ty: Type, bytes: &[u8]) -> u32 {
        let words: SmallVec<[u64; 2]> = bytes.chunks(8).map(little_endian).collect();
        match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width @ ..=64) => {
                self.integer(ty, (words[0] << (64 - width)) as i64 >> (64 - width))
            }
            LlvmType::Int(_) => self.add(ty, constant::WIDE_INTEGER, numbers::encode_words(&words)),
            _ => self.float(ty, [words[0], words.get(1).copied().unwrap_or(0)]),
        }
    }

    fn float(&mut self, ty: Type, [low, high]: [u64; 2]) -> u32 {
        match LlvmType::of(self.cx, ty) {
            LlvmType::Float(FloatKind::F80) => {
                self.add(ty, constant::FLOAT, [high << 48 | low >> 16, low & 0xFFFF])
            }
            LlvmType::Float(FloatKind::F128) | LlvmType::PpcFp128 => {
                self.add(ty, constant::FLOAT, [low, high])
            }
            _ => self.add_simple(ty, constant::FLOAT, Some(low)),
        }
    }

    /// A constant in the form of [`inreg_ll::constant_to_attr`], and its type.
    pub(super) fn of_attr(&mut self, attr: Attr) -> Result<(Type, u32)> {
        if let AttrKind::Int { ty, value } = self.cx.attr(attr) {
            return Ok((ty, self.integer(ty, value)));
        }
        let mut body = Body::new(self.cx);
        let value = constant_from_attr(&mut body, attr);
        let outer = std::mem::take(&mut self.by_value);
        let id = self.of_value(&body, value);
        self.by_value = outer;
        Ok((body.ty(value), id?))
    }

    /// The global that a symbol attribute of `op` names.
    #[inline]
    pub(super) fn of_symbol(&self, body: &Body<'_>, op: Op, key: Name) -> Result<u32> {
        let name = symbol_name(body, op, key)?;
        let undefined = || {
            error_at(
                body,
                op,
                format!("'@{}' is not defined", self.cx.show_name(name)),
            )
        };
        Ok(self.ids.global(name).ok_or_else(undefined)?.0)
    }

    /// A constant or a global.
    #[inline]
    pub(super) fn of_value(&mut self, body: &Body<'_>, value: Value) -> Result<u32> {
        if let Some(id) = self.by_value.get(value) {
            return Ok(id);
        }
        let op = body.defining_op(value);
        let op = op.expect("a pass leaves no use of a value that is gone");
        let ty = body.ty(value);
        let id = match body.kind(op) {
            llvm::MLIR_CONSTANT => {
                let literal = find(body.attrs(op), self.keys.value);
                let literal = literal.and_then(|literal| match self.cx.attr(literal) {
                    AttrKind::Int { ty: own, .. } if own != ty => {
                        Some(self.cx.int_attr(ty, body.int_constant_of(value)?))
                    }
                    _ => Some(literal),
                });
                let id = literal.and_then(|literal| self.literal(ty, literal));
                id.ok_or_else(|| unwritable(body, op))?
            }
            llvm::MLIR_ADDRESSOF => self.of_symbol(body, op, self.keys.global_name)?,
            llvm::MLIR_ZERO | llvm::MLIR_NONE => self.add_simple(ty, constant::NULL, None),
            llvm::MLIR_UNDEF => self.add_simple(ty, constant::UNDEF, None),
            llvm::MLIR_POISON => self.poison(ty),
            _ => recurse(|| self.compound(body, op, ty))?,
        };
        self.by_value.insert(value, id);
        Ok(id)
    }

    /// The `value` of an `llvm.mlir.constant` or of a variable of the type `ty`.
    pub(super) fn literal(&mut self, ty: Type, value: Attr) -> Option<u32> {
        Some(match self.cx.attr(value) {
            AttrKind::Int { value, .. } => self.integer(ty, value),
            AttrKind::WideInt { words, .. } => {
                self.add(ty, constant::WIDE_INTEGER, numbers::encode_words(words))
            }
            AttrKind::Float { bits, .. } => self.float(ty, bits),
            AttrKind::String(bytes) => self.dense(ty, bytes)?,
            AttrKind::Dense { data, .. } | AttrKind::DenseArray { data, .. } => {
                self.dense(ty, data)?
            }
            _ => return None,
        })
    }

    /// A number, or nested arrays and vectors of them. `data` has the bytes of each number, or of
    /// one that stands for all.
    fn dense(&mut self, ty: Type, data: &[u8]) -> Option<u32> {
        let cx = self.cx;
        if data.iter().all(|&byte| byte == 0) {
            return Some(self.add_simple(ty, constant::NULL, None));
        }
        let Some((count, element)) = sequence(LlvmType::of(cx, ty)) else {
            return Some(self.number_of_bytes(ty, data));
        };
        let inner = |&ty: &Type| Some(sequence(LlvmType::of(cx, ty))?.1);
        let scalar = std::iter::successors(Some(element), inner).last()?;
        if data.len() == cx.dense_stride(scalar)? && count != 1 {
            let id = recurse(|| self.dense(element, data))?;
            return self.splat(ty, id);
        }
        if element == Type::I8 && data.len() as u64 == count {
            return Some(self.bytes(ty, data));
        }
        let elements = data.chunks(data.len().checked_div(count as usize)?.max(1));
        if data_element_size(LlvmType::of(cx, element)).is_some() {
            return Some(self.add(ty, constant::DATA, elements.map(little_endian)));
        }
        let ids = elements.map(|bytes| recurse(|| self.dense(element, bytes)).map(u64::from));
        let ids = ids.collect::<Option<Vec<u64>>>()?;
        Some(self.add(ty, constant::AGGREGATE, ids))
    }

    /// An array or a vector of `i8`.
    fn bytes(&mut self, ty: Type, bytes: &[u8]) -> u32 {
        let is_array = matches!(LlvmType::of(self.cx, ty), LlvmType::Array { .. });
        let (code, stated) = match bytes {
            _ if !is_array => (constant::DATA, bytes),
            [text @ .., 0] if !text.is_empty() && !text.contains(&0) => (constant::C_STRING, text),
            _ => (constant::STRING, bytes),
        };
        self.add(ty, code, stated.iter().map(|&byte| byte.into()))
    }

    /// An array or a vector that has the constant `id` for each element.
    fn splat(&mut self, ty: Type, id: u32) -> Option<u32> {
        let LlvmType::Vector {
            count,
            scalable: true,
            ..
        } = LlvmType::of(self.cx, ty)
        else {
            let (count, _) = sequence(LlvmType::of(self.cx, ty))?;
            let ids = std::iter::repeat_n(id.into(), count as usize);
            return (count <= MAX_REPEATED_ELEMENTS)
                .then(|| self.add(ty, constant::AGGREGATE, ids));
        };
        // LLVM's form for one of unknown length is a shuffle of its first lane.
        let poison = self.poison(ty).into();
        let lane = [self.ids.ty(Type::I64), self.integer(Type::I64, 0).into()];
        let first = self.add(
            ty,
            constant::INSERT_ELEMENT,
            [poison, id.into(), lane[0], lane[1]],
        );
        let mask = self.add_simple(self.mask_type(count, ty), constant::NULL, None);
        Some(self.add(ty, constant::SHUFFLE, [first.into(), poison, mask.into()]))
    }

    /// The type of a mask of `count` lanes for a shuffle that gives a `result`.
    fn mask_type(&self, count: u64, result: Type) -> Type {
        let scalable = matches!(
            LlvmType::of(self.cx, result),
            LlvmType::Vector { scalable: true, .. }
        );
        let mask = LlvmType::Vector {
            count,
            scalable,
            element: Type::I32,
        };
        mask.intern(self.cx)
    }

    /// The mask of a `shufflevector`.
    pub(super) fn mask(&mut self, body: &Body<'_>, op: Op) -> Result<u32> {
        let lanes = find(body.attrs(op), self.keys.mask).and_then(|mask| self.cx.as_ints(mask));
        let lanes = lanes.ok_or_else(|| unwritable(body, op))?;
        let ty = self.mask_type(lanes.len() as u64, body.ty(body.result(op)));
        // Every release reads `undef` here as its own word for a lane that does not matter.
        Ok(if lanes.clone().all(|lane| lane == 0) {
            self.add_simple(ty, constant::NULL, None)
        } else if lanes.clone().all(|lane| lane < 0) {
            self.add_simple(ty, constant::UNDEF, None)
        } else {
            let id = |lane| match lane {
                ..0 => self.add_simple(Type::I32, constant::UNDEF, None).into(),
                _ => self.integer(Type::I32, lane).into(),
            };
            let ids: Vec<u64> = lanes.map(id).collect();
            self.add(ty, constant::AGGREGATE, ids)
        })
    }

    /// Inline assembly that is called with the type `function`.
    pub(super) fn assembly(&mut self, body: &Body<'_>, op: Op, function: Type) -> u32 {
        let attrs = body.attrs(op);
        let flags = asm_flags(self.keys).into_iter().zip(0..);
        let flags = flags.map(|(name, bit)| flag(attrs, name) << bit).sum();
        let mut operands = vec![self.ids.ty(function), flags];
        for key in [self.keys.asm_string, self.keys.constraints] {
            let text = find(attrs, key).and_then(|text| self.cx.as_string(text));
            let text = text.unwrap_or_default();
            operands.push(text.len() as u64);
            operands.extend(text.iter().map(|&byte| u64::from(byte)));
        }
        self.add(body.ty(body.result(op)), constant::INLINE_ASM, operands)
    }

    fn compound(&mut self, body: &Body<'_>, op: Op, ty: Type) -> Result<u32> {
        let keys = self.keys;
        let kind = body.kind(op);
        if kind == llvm::GETELEMENTPTR {
            return self.element_pointer(body, op, ty);
        }
        match self.as_data(body, op, ty) {
            Some((Type::I8, elements)) => {
                let bytes = Vec::from_iter(elements.into_iter().map(|bits| bits as u8));
                return Ok(self.bytes(ty, &bytes));
            }
            Some((_, elements)) => return Ok(self.add(ty, constant::DATA, elements)),
            None => {}
        }
        let ids = body
            .operands(op)
            .iter()
            .map(|&operand| self.of_value(body, operand).map(u64::from));
        let mut ids = ids.collect::<Result<Operands>>()?;
        let mut type_of = |index: usize| self.ids.ty(body.ty(body.operands(op)[index]));
        let (code, operands): (u32, Operands) = match (kind, &*ids) {
            (ll::AGGREGATE, []) => return Ok(self.add_simple(ty, constant::NULL, None)),
            (ll::AGGREGATE, _) => (constant::AGGREGATE, ids),
            (ll::SPLAT, &[id]) => {
                return self
                    .splat(ty, id as u32)
                    .ok_or_else(|| unwritable(body, op));
            }
            (ll::PTRAUTH, [_, _, _, _, _]) => (constant::PTRAUTH_WITH_SYMBOL, ids),
            (ll::PTRAUTH, [_, _, ..]) => {
                let omitted = [Type::I64, LlvmType::POINTER.intern(self.cx)];
                for ty in omitted.into_iter().skip(ids.len() - 2) {
                    ids.push(self.add_simple(ty, constant::NULL, None).into());
                }
                (constant::PTRAUTH, ids)
            }
            (llvm::DSO_LOCAL_EQUIVALENT | ll::NO_CFI, []) => {
                let function = self.of_symbol(body, op, keys.function_name)?.into();
                let code = match kind {
                    ll::NO_CFI => constant::NO_CFI,
                    _ => constant::DSO_LOCAL_EQUIVALENT,
                };
                (code, smallvec![self.ids.ty(ty), function])
            }
            (ll::BLOCKADDRESS, []) => (constant::BLOCK_ADDRESS, self.block_address(body, op, ty)?),
            (llvm::FNEG, &[operand]) => (
                constant::UNARY,
                smallvec![UNARY_OPERATIONS.encode(kind), operand],
            ),
            (llvm::SELECT, _) => (constant::SELECT, ids),
            (llvm::ICMP | llvm::FCMP, &[left, right]) => {
                let predicate = operations::predicate(body, op, keys);
                (
                    constant::COMPARE,
                    smallvec![type_of(0), left, right, predicate],
                )
            }
            (llvm::EXTRACTELEMENT, &[vector, index]) => (
                constant::EXTRACT_ELEMENT,
                smallvec![type_of(0), vector, type_of(1), index],
            ),
            (llvm::INSERTELEMENT, &[vector, element, index]) => (
                constant::INSERT_ELEMENT,
                smallvec![vector, element, type_of(2), index],
            ),
            (llvm::SHUFFLEVECTOR, &[left, right]) if body.ty(body.operands(op)[0]) == ty => (
                constant::SHUFFLE,
                smallvec![left, right, self.mask(body, op)?.into()],
            ),
            (llvm::SHUFFLEVECTOR, &[left, right]) => {
                let operands = smallvec![type_of(0), left, right, self.mask(body, op)?.into()];
                (constant::SHUFFLE_RESIZED, operands)
            }
            _ => match (cast_opcode(kind), binary_opcode(kind), &*ids) {
                (Some(opcode), _, &[operand]) => {
                    (constant::CAST, smallvec![opcode, type_of(0), operand])
                }
                (_, Some(opcode), &[left, right]) => {
                    let operands = [opcode, left, right].into_iter();
                    (
                        constant::BINARY,
                        operands.chain(operations::flags(body, op, keys)).collect(),
                    )
                }
                _ => return Err(unwritable(body, op)),
            },
        };
        Ok(self.add(ty, code, operands))
    }

    /// The type and the bits of the elements, if `op` is an array or a vector of plain numbers.
    fn as_data(&self, body: &Body<'_>, op: Op, ty: Type) -> Option<(Type, Vec<u64>)> {
        let (_, element) = sequence(LlvmType::of(self.cx, ty))?;
        let size = data_element_size(LlvmType::of(self.cx, element))?;
        if body.kind(op) != ll::AGGREGATE || body.operands(op).is_empty() {
            return None;
        }
        let bits = |&value: &Value| {
            let op = body
                .defining_op(value)
                .filter(|&op| body.kind(op) == llvm::MLIR_CONSTANT)?;
            match self.cx.attr(find(body.attrs(op), self.keys.value)?) {
                AttrKind::Int { ty, value } if ty == element => {
                    Some(value as u64 & u64::MAX >> (64 - 8 * size))
                }
                AttrKind::Float { bits, .. } => Some(bits[0]),
                _ => None,
            }
        };
        Some((
            element,
            body.operands(op).iter().map(bits).collect::<Option<_>>()?,
        ))
    }

    fn block_address(&mut self, body: &Body<'_>, op: Op, ty: Type) -> Result<Operands> {
        let id = self.of_symbol(body, op, self.keys.function)?;
        let function = symbol_name(body, op, self.keys.function)?;
        let label = find(body.attrs(op), self.keys.label).and_then(|label| self.cx.as_name(label));
        let label = label.ok_or_else(|| unwritable(body, op))?;
        // Where pointers are typed, the record has the type of the function's address.
        let address = match (
            self.ids.numbering.has_typed_pointers(),
            self.ids.global(function),
        ) {
            (true, Some((_, signature))) => {
                let space = LlvmType::of(self.cx, ty).address_space().unwrap_or(0);
                inreg_ll::Pointers::new(self.cx, true).to(signature, space)
            }
            _ => ty,
        };
        Ok(smallvec![
            self.ids.ty(address),
            id.into(),
            self.ids.block(function, label)
        ])
    }

    fn element_pointer(&mut self, body: &Body<'_>, op: Op, ty: Type) -> Result<u32> {
        const INBOUNDS: u64 = 1;
        let cx = self.cx;
        let attrs = body.attrs(op);
        let source = find(attrs, self.keys.element_type).and_then(|source| cx.as_type(source));
        let source = source.ok_or_else(|| unwritable(body, op))?;
        let flags = operations::gep_flags(cx, attrs, self.keys);
        let mut operands: Operands = smallvec![self.ids.ty(source)];
        let code = match (
            find(attrs, self.keys.in_range).map(|range| cx.attr(range)),
            flags,
        ) {
            (None, 0) => constant::GEP_OLD,
            (None, INBOUNDS) => constant::INBOUNDS_GEP,
            (None, _) => {
                operands.push(flags);
                constant::GEP
            }
            (Some(AttrKind::Int { value, .. }), _) => {
                operands.push((value as u64) << 1 | flags & INBOUNDS);
                constant::GEP_WITH_INRANGE_INDEX
            }
            (Some(AttrKind::String(bounds)), _) => {
                let width = self.ids.numbering.index_width(cx.element_or_self(ty));
                let bounds = attributes::encode_bounds(&String::from_utf8_lossy(bounds), width);
                operands.extend([flags, width.into()]);
                operands.extend(bounds.ok_or_else(|| unwritable(body, op))?);
                constant::GEP_WITH_INRANGE
            }
            _ => return Err(unwritable(body, op)),
        };
        for operand in operations::gep_operands(body, op, self.keys) {
            let (ty, id) = match operand {
                Index::Value(value) => (body.ty(value), self.of_value(body, value)?),
                Index::Integer(ty, number) => (ty, self.integer(ty, number)),
            };
            operands.extend([self.ids.ty(ty), id.into()]);
        }
        Ok(self.add(ty, code, operands))
    }
}

/// The name in a symbol attribute of an op.
#[inline]
pub(super) fn symbol_name(body: &Body<'_>, op: Op, key: Name) -> Result<Name> {
    match find(body.attrs(op), key).map(|symbol| body.cx().attr(symbol)) {
        Some(AttrKind::Symbol { root, nested: [] }) => Ok(root),
        _ => Err(unwritable(body, op)),
    }
}

/// The length and the element of an array or a vector.
fn sequence(view: LlvmType<'_>) -> Option<(u64, Type)> {
    match view {
        LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. } => {
            Some((count, element))
        }
        _ => None,
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte))
}
