//! Reading `llvm.getelementptr`: its indices, and the bytes that they add to the base.

use inreg_ir::{Body, Op, Type, Value};

use super::{DataLayout, LlvmType};

/// An index of a `getelementptr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepIndex {
    /// A number in the op itself.
    Constant(i32),
    /// An operand, which may still be the result of a constant op.
    Dynamic(Value),
}

impl GepIndex {
    /// What stands in `rawConstantIndices` for a dynamic index.
    pub const DYNAMIC: i32 = i32::MIN;

    /// The index as a signed number, if it is known.
    pub fn constant(self, body: &Body<'_>) -> Option<i64> {
        match self {
            Self::Constant(index) => Some(index.into()),
            Self::Dynamic(value) => body.int_constant_of(value),
        }
    }
}

/// What one index adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum GepStep {
    /// The offset of a struct's field.
    Field { offset: u64 },
    /// `index` times `stride` bytes, in a sequence of `count` elements. The first index has no count.
    Element { index: GepIndex, stride: u64, count: Option<u64> },
}

/// A verified `llvm.getelementptr`.
#[derive(Clone, Copy)]
pub struct Gep<'a> {
    body: &'a Body<'a>,
    op: Op,
}

impl<'a> Gep<'a> {
    /// `op`, if it is a `getelementptr`.
    pub fn of(body: &'a Body<'a>, op: Op) -> Option<Self> {
        (body.kind(op) == super::GETELEMENTPTR).then_some(Self { body, op })
    }

    /// The pointer that it starts from.
    pub fn base(self) -> Value {
        self.body.operands(self.op)[0]
    }

    /// The type that the first index counts.
    pub fn element_type(self) -> Type {
        self.body.type_attr(self.op, "elem_type").expect("it is a required attribute")
    }

    /// Its indices, outermost first.
    pub fn indices(self) -> impl Iterator<Item = GepIndex> + Clone + 'a {
        let raw = self.body.attr(self.op, "rawConstantIndices").and_then(|raw| self.body.cx().as_ints(raw));
        let mut dynamic = self.body.operands(self.op)[1..].iter();
        raw.expect("it is a required attribute").map_while(move |index| match index as i32 {
            GepIndex::DYNAMIC => dynamic.next().map(|&value| GepIndex::Dynamic(value)),
            index => Some(GepIndex::Constant(index)),
        })
    }

    /// What each index adds. A step is `None` where the layout gives it no fixed number of bytes.
    pub fn steps(self, layout: DataLayout<'a>) -> impl Iterator<Item = Option<GepStep>> + 'a {
        let (mut ty, mut is_first) = (self.element_type(), true);
        self.indices().map(move |index| {
            let (element, count) = match LlvmType::of(self.body.cx(), ty) {
                _ if std::mem::take(&mut is_first) => (ty, None),
                LlvmType::Array { count, element } => (element, Some(count)),
                // A vector packs its elements bit by bit, so only unpadded ones have addresses.
                LlvmType::Vector { count, scalable: false, element }
                    if layout.size_in_bits(element)? == layout.alloc_size(element)?.checked_mul(8)? =>
                {
                    (element, Some(count))
                }
                LlvmType::Struct { fields, .. } => {
                    let field = usize::try_from(index.constant(self.body)?).ok()?;
                    let offset = *layout.field_offsets(ty)?.get(field)?;
                    ty = fields[field];
                    return Some(GepStep::Field { offset });
                }
                _ => return None,
            };
            ty = element;
            Some(GepStep::Element { index, stride: layout.alloc_size(element)?, count })
        })
    }

    /// The bytes from the base to the result, if that is one pointer, every index is known, and the sum
    /// fits the pointer's index width.
    pub fn constant_offset(self, layout: DataLayout<'a>) -> Option<i64> {
        let space = LlvmType::of(self.body.cx(), self.body.ty(self.body.result(self.op))).address_space()?;
        let offset = self.steps(layout).try_fold(0i64, |sum, step| match step? {
            GepStep::Field { offset } => sum.checked_add_unsigned(offset),
            GepStep::Element { index, stride, .. } => {
                sum.checked_add(index.constant(self.body)?.checked_mul(i64::try_from(stride).ok()?)?)
            }
        })?;
        let unused_bits = 64u32.saturating_sub(layout.index_bits(space));
        (offset << unused_bits >> unused_bits == offset).then_some(offset)
    }
}
