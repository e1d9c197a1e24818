//! Reading `llvm.getelementptr`: its indices, and the bytes that they add to the base.

use inreg_ir::{Body, Op, Type, Value};

use super::{DataLayout, GetelementptrOp, LlvmType};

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
    /// `index` times `stride` bytes, in a sequence of `count` elements. The first index has no
    /// count.
    Element {
        index: GepIndex,
        stride: u64,
        count: Option<u64>,
    },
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

    fn view(self) -> GetelementptrOp<'a, 'a> {
        GetelementptrOp::new(self.body, self.op)
    }

    /// The pointer that it starts from.
    pub fn base(self) -> Value {
        self.view().base()
    }

    /// The type that the first index counts.
    pub fn element_type(self) -> Type {
        self.view().elem_type()
    }

    /// Its indices, outermost first.
    pub fn indices(self) -> impl Iterator<Item = GepIndex> + Clone + 'a {
        let raw = self
            .body
            .attr(self.op, GetelementptrOp::RAW_CONSTANT_INDICES)
            .and_then(|raw| self.body.cx().as_ints(raw));
        let mut dynamic = self.view().dynamic_indices().iter();
        raw.expect("it is a required attribute")
            .map_while(move |index| match index as i32 {
                GepIndex::DYNAMIC => dynamic.next().map(|&value| GepIndex::Dynamic(value)),
                index => Some(GepIndex::Constant(index)),
            })
    }

    /// What each index adds. A step is `None` where the layout gives it no fixed number of bytes.
    pub fn steps(self, layout: DataLayout<'a>) -> impl Iterator<Item = Option<GepStep>> + 'a {
        self.steps_over(self.element_type(), layout)
    }

    /// The same, as if the first index counted `ty`.
    pub fn steps_over(
        self,
        mut ty: Type,
        layout: DataLayout<'a>,
    ) -> impl Iterator<Item = Option<GepStep>> + 'a {
        let mut is_first = true;
        self.indices().map(move |index| {
            let (element, count) = match LlvmType::of(self.body.cx(), ty) {
                _ if std::mem::take(&mut is_first) => (ty, None),
                LlvmType::Array { count, element } => (element, Some(count)),
                // A vector packs its elements bit by bit, so only unpadded ones have addresses.
                LlvmType::Vector {
                    count,
                    scalable: false,
                    element,
                } if layout.size_in_bits(element)?
                    == layout.alloc_size(element)?.checked_mul(8)? =>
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
            Some(GepStep::Element {
                index,
                stride: layout.alloc_size(element)?,
                count,
            })
        })
    }

    /// The bytes from the base to the result, if that is one pointer, every index is known, and the
    /// sum fits the pointer's index width.
    pub fn constant_offset(self, layout: DataLayout<'a>) -> Option<i64> {
        let space = LlvmType::of(self.body.cx(), self.body.ty(self.body.result(self.op)))
            .address_space()?;
        let offset = self.steps(layout).try_fold(0i64, |sum, step| match step? {
            GepStep::Field { offset } => sum.checked_add_unsigned(offset),
            GepStep::Element { index, stride, .. } => sum.checked_add(
                index
                    .constant(self.body)?
                    .checked_mul(i64::try_from(stride).ok()?)?,
            ),
        })?;
        let unused_bits = 64u32.saturating_sub(layout.index_bits(space));
        (offset << unused_bits >> unused_bits == offset).then_some(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The constant offset of `getelementptr %p[indices]`, where `%minus` is -1 as an `i8` and `%i`
    /// is unknown.
    fn offset(layout: &str, indices: &str, index_types: &str, element: &str) -> Option<i64> {
        let text = format!(
            r#"module attributes {{llvm.data_layout = "{layout}"}} {{
                 llvm.func @f(%p: !llvm.ptr, %i: i64) {{
                   %minus = llvm.mlir.constant(255 : i8) : i8
                   %0 = llvm.getelementptr %p[{indices}] : (!llvm.ptr{index_types}) -> !llvm.ptr, {element}
                   llvm.return
                 }}
               }}"#
        );
        let cx = crate::context();
        let body = &inreg_mlir::parse(&cx, text.as_bytes()).unwrap().body;
        let gep = body.walk_all().find_map(|op| Gep::of(body, op)).unwrap();
        gep.constant_offset(DataLayout::of(body, gep.op))
    }

    #[test]
    fn constant_offsets() {
        let record = "!llvm.struct<(i8, array<4 x i64>)>";
        assert_eq!(offset("i64:64", "1, 1, 2", "", record), Some(40 + 8 + 16));
        assert_eq!(offset("i64:32", "1, 1, 2", "", record), Some(36 + 4 + 16));
        assert_eq!(
            offset("i64:64", "%minus, 1, %minus", ", i8, i8", record),
            Some(-40)
        );
        assert_eq!(offset("", "0, 3", "", "vector<4xi16>"), Some(6));
    }

    #[test]
    fn unknown_offsets() {
        assert_eq!(offset("", "%i", ", i64", "i8"), None);
        assert_eq!(offset("", "1", "", "vector<[4]xi8>"), None);
        assert_eq!(offset("", "0, 3", "", "vector<8xi1>"), None);
        assert_eq!(offset("p:16:16", "20000", "", "i16"), None);
        assert_eq!(
            offset("", "2147483647", "", "!llvm.array<1099511627776 x i8>"),
            None
        );
    }
}
