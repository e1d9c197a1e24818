//! Tile types, and the ops on tiles taken apart. All of this assumes verified IR.

use inreg_ir::{Attr, Body, Context, Op, Type, Value};

use crate::vector::{Vector, vector_type};
use crate::{arm_sme, enum_case};

/// The type of a tile, such as `vector<[4]x[4]xf32>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The type of its elements.
    pub element: Type,
    /// The size of one in bytes, which is also how many such tiles ZA holds.
    pub bytes: u32,
}

impl Tile {
    /// The tile that `ty` is, if it is one.
    pub fn of(cx: &Context, ty: Type) -> Option<Self> {
        let vector = Vector::of(cx, ty).filter(|vector| vector.scalable == 0b11)?;
        Self::holding(cx, vector.element).filter(|tile| vector.shape == [tile.lanes(); 2])
    }

    /// The tile with such elements, if there is one.
    pub fn holding(cx: &Context, element: Type) -> Option<Self> {
        let bytes = match element {
            Type::I8 => 1,
            Type::I16 | Type::F16 | Type::BF16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 => 8,
            _ if cx.int_width(element) == Some(128) && element == cx.int_type(128) => 16,
            _ => return None,
        };
        Some(Self { element, bytes })
    }

    /// The number of its rows, and of its columns, when `vscale` is 1.
    pub fn lanes(self) -> i64 {
        i64::from(16 / self.bytes)
    }

    /// Its type.
    pub fn ty(self, cx: &Context) -> Type {
        vector_type(cx, [(self.lanes(), true); 2], self.element)
    }

    /// The type of one row or column.
    pub fn slice_type(self, cx: &Context) -> Type {
        vector_type(cx, [(self.lanes(), true)], self.element)
    }

    /// The type of a mask for one row or column.
    pub fn predicate_type(self, cx: &Context) -> Type {
        vector_type(cx, [(self.lanes(), true)], Type::I1)
    }
}

/// Whether `op` has a `tile_id` and gives a tile.
#[inline]
pub fn makes_allocated_tile(body: &Body<'_>, op: Op) -> bool {
    let is_tile = |&result: &Value| Tile::of(body.cx(), body.ty(result)).is_some();
    !body.attrs(op).is_empty()
        && body.results(op).first().is_some_and(is_tile)
        && body.attr(op, "tile_id").is_some()
}

/// Whether the slices of a tile are its rows or its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Rows.
    Horizontal,
    /// Columns.
    Vertical,
}

impl Layout {
    /// The `layout` of an op.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        [Self::Horizontal, Self::Vertical][enum_case(body.cx(), body.attr(op, "layout"))]
    }

    /// What an op stores as its `layout`: nothing for the default.
    pub fn attr(self, cx: &Context) -> Option<Attr> {
        let vertical = || {
            cx.dialect_attr(
                arm_sme::attrs::LAYOUT,
                &[("value", cx.int_attr(Type::I32, 1))],
            )
        };
        (self == Self::Vertical).then(vertical)
    }
}

/// The size in bytes of the elements that an `arm_sme.streaming_vl` counts.
pub fn streaming_vl_bytes(body: &Body<'_>, op: Op) -> u32 {
    1 << enum_case(body.cx(), body.attr(op, "type_size"))
}

/// An `arm_sme.outerproduct`, or one of its widening kin.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// The column and the row.
    pub factors: [Value; 2],
    /// Their masks.
    pub masks: Option<[Value; 2]>,
    /// What the product is added to, or taken from. Without it, that is zero.
    pub acc: Option<Value>,
    /// Whether it is taken from that.
    pub subtracts: bool,
    /// How many lanes of each factor go into one element: 1, 2 or 4.
    pub ways: u32,
    /// For each factor, whether its integers are extended with zeros.
    pub is_unsigned: [bool; 2],
}

impl Product {
    /// The parts of `op`, if it is such a product.
    pub fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let (ways, subtracts, is_unsigned) = match body.kind(op) {
            arm_sme::OUTERPRODUCT => (
                1,
                enum_case(body.cx(), body.attr(op, "kind")) == 1,
                [false; 2],
            ),
            arm_sme::FMOPA_2WAY | arm_sme::SMOPA_2WAY => (2, false, [false; 2]),
            arm_sme::FMOPS_2WAY | arm_sme::SMOPS_2WAY => (2, true, [false; 2]),
            arm_sme::UMOPA_2WAY => (2, false, [true; 2]),
            arm_sme::UMOPS_2WAY => (2, true, [true; 2]),
            arm_sme::SMOPA_4WAY => (4, false, [false; 2]),
            arm_sme::SMOPS_4WAY => (4, true, [false; 2]),
            arm_sme::UMOPA_4WAY => (4, false, [true; 2]),
            arm_sme::UMOPS_4WAY => (4, true, [true; 2]),
            arm_sme::SUMOPA_4WAY => (4, false, [false, true]),
            arm_sme::SUMOPS_4WAY => (4, true, [false, true]),
            arm_sme::USMOPA_4WAY => (4, false, [true, false]),
            arm_sme::USMOPS_4WAY => (4, true, [true, false]),
            _ => return None,
        };
        let optional = |name| body.operand_group(op, name).first().copied();
        let factors = [body.operands(op)[0], body.operands(op)[1]];
        let masks = optional("lhsMask")
            .zip(optional("rhsMask"))
            .map(<[Value; 2]>::from);
        Some(Self {
            factors,
            masks,
            acc: optional("acc"),
            subtracts,
            ways,
            is_unsigned,
        })
    }
}
