//! The `value` of a constant or a global.
//!
//! The dialect takes a number of any width, and flattens nested arrays into one list of elements.
//! LLVM IR has a number of the constant's own type, one row of numbers, or an aggregate of
//! constants.
//!
//! ```text
//! dense<[[1, 2], [3, 4]]> : !llvm.array<2 x array<2 x i8>>   =>   ll.aggregate(dense<[1, 2]>, dense<[3, 4]>)
//! ```

use std::borrow::Cow;

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType, attrs};
use inreg_ir::{Attr, AttrKind, Context, Op, OpKind, Signedness, Type, TypeKind, Value};

use super::debug_info::schema_of;
use super::{Result, Translator};
use crate::module::detached_constant;
use crate::print::words_of;

/// LLVM IR has no short form for an array of one number other than zero. This is the most elements
/// that such constants are spelled out to, in all.
pub(super) const MOST_ELEMENTS: u64 = 1 << 25;

/// Numbers of one type in a row, or one that stands for all.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    ty: Type,
    data: &'a [u8],
}

/// The type that nested arrays and vectors end in, and how many of it they hold.
pub(super) fn flatten(cx: &Context, mut ty: Type) -> (Type, u64) {
    let mut total = 1u64;
    while let LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. } =
        LlvmType::of(cx, ty)
    {
        total = total.saturating_mul(count);
        ty = element;
    }
    (ty, total)
}

impl<'a, 'cx: 'a> Translator<'a, 'cx> {
    /// Translates an `llvm.mlir.constant` in a function.
    pub(super) fn constant(&mut self, op: Op) -> Result {
        let ty = self.body.ty(self.body.result(op));
        let value = self.body.attr(op, llvm::MlirConstantOp::VALUE);
        if let Some(value) = value.filter(|&value| !self.is_settled(ty, value)) {
            let constant = self.literal(op, ty, value)?;
            self.replace(op, constant);
        }
        Ok(())
    }

    /// Whether LLVM IR has a `value` of type `ty` as it is.
    pub(super) fn is_settled(&self, ty: Type, value: Attr) -> bool {
        match (self.cx.attr(value), LlvmType::of(self.cx, ty)) {
            (AttrKind::String(_), _) => true,
            (
                AttrKind::Dense { ty: own, data },
                LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. },
            ) => {
                self.origin == super::Origin::LlvmIr
                    && self.cx.element_or_self(own) == element
                    && self.cx.ty(own).element_count() == Some(count)
                    && (count < MOST_ELEMENTS || data.len() as u64 >= count)
            }
            (kind, _) => kind.ty() == Some(ty),
        }
    }

    pub(super) fn leaf(&mut self, kind: OpKind, ty: Type) -> Value {
        detached_constant(self.body, kind, ty, &[], &[])
    }

    fn number(&mut self, ty: Type, value: Attr) -> Value {
        let attr = self.named(llvm::MlirConstantOp::VALUE, value);
        detached_constant(self.body, llvm::MLIR_CONSTANT, ty, &[], &[attr])
    }

    /// Takes elements that a short constant is spelled out to from the budget.
    pub(super) fn spend(&mut self, op: Op, elements: u64) -> Result {
        let rest = self.element_budget.checked_sub(elements);
        let message = "the constant has too many elements to be printed as LLVM IR";
        self.element_budget = rest.ok_or_else(|| self.error(op, message))?;
        Ok(())
    }

    /// Likewise for numbers of one type. Each byte of a very wide number counts as an element.
    fn spend_numbers(&mut self, op: Op, ty: Type, count: u64) -> Result {
        let weight = self.cx.dense_stride(ty).filter(|&bytes| bytes > 8);
        self.spend(op, count.saturating_mul(weight.unwrap_or(1) as u64))
    }

    /// The constant of type `ty` that an attribute of `op` stands for.
    pub(super) fn literal(&mut self, op: Op, ty: Type, value: Attr) -> Result<Value> {
        let cx = self.cx;
        match (cx.attr(value), schema_of(cx, value)) {
            (_, Some(attrs::ZERO)) => return Ok(self.leaf(llvm::MLIR_ZERO, ty)),
            (_, Some(attrs::UNDEF)) => return Ok(self.leaf(llvm::MLIR_UNDEF, ty)),
            (_, Some(attrs::POISON)) => return Ok(self.leaf(llvm::MLIR_POISON, ty)),
            (AttrKind::String(_), _) => return Ok(self.number(ty, value)),
            (AttrKind::Array(items), _) => {
                let view = LlvmType::of(cx, ty);
                let member = |(&item, index)| {
                    let member = view.member(index).unwrap_or_else(|| cx.element_or_self(ty));
                    recurse(|| self.literal(op, member, item))
                };
                let members = items
                    .iter()
                    .zip(0..)
                    .map(member)
                    .collect::<Result<Vec<_>>>()?;
                return Ok(detached_constant(
                    self.body,
                    ll::AGGREGATE,
                    ty,
                    &members,
                    &[],
                ));
            }
            _ => {}
        }
        let (written, data) = self.elements(op, value)?;
        let (leaf, count) = flatten(cx, ty);
        let mismatch = |this: &Self| {
            let (ty, written) = (cx.show_type(ty), cx.show_type(written));
            this.error(
                op,
                format!("cannot make {ty} from these elements of {written}"),
            )
        };
        if ty != leaf && data.iter().all(|&byte| byte == 0) {
            return Ok(self.leaf(llvm::MLIR_ZERO, ty));
        }
        let stride = cx.dense_stride(written).ok_or_else(|| mismatch(self))?;
        if data.len() == stride {
            self.spend_numbers(op, written, count.saturating_sub(1))?;
        }
        let numbers = Numbers {
            ty: written,
            data: &data,
        };
        self.members_from(ty, numbers).ok_or_else(|| mismatch(self))
    }

    /// The type and the bytes of the numbers in an attribute.
    pub(super) fn elements(&mut self, op: Op, value: Attr) -> Result<(Type, Cow<'a, [u8]>)> {
        let cx = self.cx;
        let bytes = |ty, words: &[u64]| {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            (
                ty,
                Vec::from_iter(bytes.take(cx.dense_stride(ty).unwrap_or(0))).into(),
            )
        };
        Ok(match cx.attr(value) {
            AttrKind::Int { ty, value } => bytes(ty, &[value as u64]),
            AttrKind::WideInt { ty, words } => bytes(ty, words),
            AttrKind::Float { ty, bits } => bytes(ty, &bits),
            AttrKind::Dense { ty, data } => (cx.element_or_self(ty), data.into()),
            AttrKind::DenseArray { element, data } => (element, data.into()),
            AttrKind::DenseResource { ty, key } => {
                let element = cx.element_or_self(ty);
                let name = cx.show_name(key);
                let Some(blob) = self.resources.blob(cx.bytes(key)) else {
                    return Err(self.error(
                        op,
                        format!("the file has no data for the resource '{name}'"),
                    ));
                };
                let length = cx.ty(ty).element_count().zip(cx.dense_stride(element));
                let length = length.and_then(|(count, stride)| count.checked_mul(stride as u64));
                if length != Some(blob.bytes().len() as u64) {
                    let ty = cx.show_type(ty);
                    return Err(self.error(
                        op,
                        format!("the resource '{name}' does not have the size of {ty}"),
                    ));
                }
                (element, blob.bytes().into())
            }
            AttrKind::Sparse {
                ty,
                indices,
                values,
            } => {
                let count = cx.ty(ty).element_count().unwrap_or(u64::MAX);
                self.spend_numbers(op, cx.element_or_self(ty), count)?;
                let data = densify(cx, ty, indices, values).ok_or_else(|| self.not_llvm(op))?;
                (cx.element_or_self(ty), data.into())
            }
            _ => return Err(self.error(op, "only a constant of numbers can be printed as LLVM IR")),
        })
    }

    /// Divides numbers among the members of `ty`. `None` if they do not fit it.
    fn members_from(&mut self, ty: Type, numbers: Numbers<'_>) -> Option<Value> {
        let cx = self.cx;
        let view = LlvmType::of(cx, ty);
        let stride = cx.dense_stride(numbers.ty)?;
        let (count, numbers) = match (view, cx.ty(numbers.ty)) {
            (LlvmType::Struct { fields, .. }, TypeKind::Complex(part)) => (
                fields.len(),
                Numbers {
                    ty: part,
                    ..numbers
                },
            ),
            (LlvmType::Struct { fields, .. }, _) => (fields.len(), numbers),
            (LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. }, _) => {
                if cx.ty(element).bit_width().is_some() {
                    return self.row(ty, count, element, numbers);
                }
                (count as usize, numbers)
            }
            _ if numbers.data.len() == stride => {
                let number = scalar(cx, ty, numbers)?;
                return Some(self.number(ty, number));
            }
            _ => return None,
        };
        let is_splat = Some(numbers.data.len()) == cx.dense_stride(numbers.ty);
        let members = match view {
            LlvmType::Array { element, .. } if is_splat => {
                vec![recurse(|| self.members_from(element, numbers))?; count]
            }
            _ => {
                let length = if is_splat {
                    0
                } else {
                    numbers.data.len().checked_div(count)?
                };
                let member = |index: usize| {
                    let data = if is_splat {
                        numbers.data
                    } else {
                        &numbers.data[index * length..][..length]
                    };
                    recurse(|| {
                        self.members_from(view.member(index as u64)?, Numbers { data, ..numbers })
                    })
                };
                (0..count).map(member).collect::<Option<_>>()?
            }
        };
        Some(detached_constant(
            self.body,
            ll::AGGREGATE,
            ty,
            &members,
            &[],
        ))
    }

    /// An array or a vector of `count` numbers of type `element`.
    fn row(&mut self, ty: Type, count: u64, element: Type, numbers: Numbers<'_>) -> Option<Value> {
        let cx = self.cx;
        let written = cx.dense_stride(numbers.ty)?;
        let stride = cx.dense_stride(element)?;
        if numbers.data.len() != written
            && numbers.data.len() as u64 != count.checked_mul(written as u64)?
        {
            return None;
        }
        let mut data = Cow::Borrowed(numbers.data);
        if numbers.ty != element {
            let mut converted = Vec::new();
            for data in numbers.data.chunks(written) {
                let words = converted_words(cx, element, Numbers { data, ..numbers })?;
                converted.extend(
                    words
                        .iter()
                        .flat_map(|word| word.to_le_bytes())
                        .take(stride),
                );
            }
            data = converted.into();
        }
        let shaped = cx.intern_type(TypeKind::Tensor {
            shape: &[count as i64],
            element,
            encoding: None,
        });
        Some(self.number(ty, cx.dense_attr(shaped, &data)))
    }

    /// The members of a constant that is one row of numbers, or a string.
    pub(super) fn row_members(&mut self, ty: Type, value: Attr) -> Option<Vec<Value>> {
        let cx = self.cx;
        let LlvmType::Array { count, element } = LlvmType::of(cx, ty) else {
            return None;
        };
        let (AttrKind::Dense { data, .. } | AttrKind::String(data)) = cx.attr(value) else {
            return None;
        };
        let elements = data
            .chunks(cx.dense_stride(element)?)
            .cycle()
            .take(count as usize);
        let member =
            |data| Some(self.number(element, scalar(cx, element, Numbers { ty: element, data })?));
        elements.map(member).collect()
    }
}

/// One number as an attribute of type `ty`.
fn scalar(cx: &Context, ty: Type, number: Numbers<'_>) -> Option<Attr> {
    let words = converted_words(cx, ty, number)?;
    Some(match cx.ty(ty) {
        TypeKind::Float(_) => {
            let bits = (words.iter().rev()).fold(0, |bits, &word| bits << 64 | u128::from(word));
            cx.float_attr(ty, bits)
        }
        _ => cx.int_attr_from_words(ty, &words),
    })
}

/// The bits of one number as a `ty`. An integer can hold the bits of a float that LLVM lacks.
fn converted_words(cx: &Context, ty: Type, number: Numbers<'_>) -> Option<Vec<u64>> {
    let mut words = words_of(number.data).to_vec();
    let width = cx.ty(number.ty).bit_width()?;
    let is_signed = match (cx.ty(ty), cx.ty(number.ty)) {
        (TypeKind::Float(_), _) if ty == number.ty => return Some(words),
        // A float of another width is taken if nothing is lost.
        (TypeKind::Float(kind), TypeKind::Float(written)) if width <= 64 => {
            let value = written.decode(words[0].into());
            let bits = kind.encode(value);
            return (kind.decode(bits) == value).then(|| vec![bits as u64, (bits >> 64) as u64]);
        }
        (TypeKind::Integer { .. }, TypeKind::Float(_)) => false,
        (TypeKind::Integer { .. }, TypeKind::Integer { signedness, .. }) => {
            width > 1 && signedness != Signedness::Unsigned
        }
        (TypeKind::Integer { .. }, TypeKind::Index) => true,
        _ => return None,
    };
    let unused = width.wrapping_neg() % 64;
    let top = words.last_mut()?;
    let is_negative = is_signed && ((*top << unused) as i64) < 0;
    *top = match is_signed {
        true => ((*top << unused) as i64 >> unused) as u64,
        false => *top << unused >> unused,
    };
    let length = cx.ty(ty).bit_width()?.div_ceil(64) as usize;
    words.resize(length, if is_negative { u64::MAX } else { 0 });
    Some(words)
}

/// The bytes of all the elements of a `sparse<...>`.
fn densify(cx: &Context, ty: Type, indices: Attr, values: Attr) -> Option<Vec<u8>> {
    let shape = cx.ty(ty).shape()?;
    let stride = cx.dense_stride(cx.element_or_self(ty))?;
    let AttrKind::Dense { data: values, .. } = cx.attr(values) else {
        return None;
    };
    let indices = Vec::from_iter(cx.as_ints(indices)?);
    let mut data = vec![0; cx.ty(ty).element_count()? as usize * stride];
    let entries = indices
        .chunks(shape.len().max(1))
        .zip(values.chunks(stride).cycle());
    // Of two entries for one element, the first counts.
    for (index, value) in Vec::from_iter(entries).into_iter().rev() {
        let position = index
            .iter()
            .zip(shape)
            .fold(0, |flat, (index, size)| flat * size + index);
        data.get_mut(position as usize * stride..)?
            .get_mut(..stride)?
            .copy_from_slice(value);
    }
    Some(data)
}
