//! Tile types, and the ops on tiles taken apart. All of this assumes verified IR.

use inreg_ir::{Body, Context, Op, Type, Value};

use crate::arm_sme::{self, CombiningKind, Layout, OrientedLike, ProductLike, TypeSize};
use crate::vector::{Vector, vector_type};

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

/// The attribute that says which tile of ZA an op works on, once tiles are allocated.
pub const TILE_ID: &str = "tile_id";

/// Whether `op` has a `tile_id` and gives a tile.
#[inline]
pub fn makes_allocated_tile(body: &Body<'_>, op: Op) -> bool {
    let is_tile = |&result: &Value| Tile::of(body.cx(), body.ty(result)).is_some();
    !body.attrs(op).is_empty()
        && body.results(op).first().is_some_and(is_tile)
        && body.attr(op, TILE_ID).is_some()
}

impl Layout {
    /// The layout of an op on slices. Any other op works on rows.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        OrientedLike::of(body, op).map_or(Self::Horizontal, OrientedLike::layout)
    }
}

/// The size in bytes of the elements that an `arm_sme.streaming_vl` counts.
pub fn streaming_vl_bytes(body: &Body<'_>, op: Op) -> u32 {
    match arm_sme::StreamingVlOp::new(body, op).type_size() {
        TypeSize::Byte => 1,
        TypeSize::Half => 2,
        TypeSize::Word => 4,
        TypeSize::Double => 8,
    }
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
                arm_sme::OuterproductOp::new(body, op).kind() == CombiningKind::Sub,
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
        let view = ProductLike::new(body, op);
        Some(Self {
            factors: [view.lhs(), view.rhs()],
            masks: view.lhs_mask().zip(view.rhs_mask()).map(<[Value; 2]>::from),
            acc: view.acc(),
            subtracts,
            ways,
            is_unsigned,
        })
    }
}

/// An `arm_sme.load_tile_slice` or `store_tile_slice`.
#[derive(Clone, Debug)]
pub struct SliceAccess {
    /// The memref.
    pub base: Value,
    /// Where the slice starts in it.
    pub indices: Vec<Value>,
    /// The lanes that are moved.
    pub mask: Value,
    /// The tile that has the slice.
    pub tile: Value,
}

impl SliceAccess {
    /// The parts of `op`, if it is one of the two.
    pub fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let (base, indices, mask, tile) = match arm_sme::LoadTileSliceOp::of(body, op) {
            Some(it) => (it.base(), it.indices(), it.mask(), it.tile()),
            None => {
                let it = arm_sme::StoreTileSliceOp::of(body, op)?;
                (it.base(), it.indices(), it.mask(), it.tile())
            }
        };
        Some(Self {
            base,
            indices: indices.to_vec(),
            mask,
            tile,
        })
    }
}

/// Which row or column an op loads, stores, inserts or extracts.
pub fn slice_index(body: &Body<'_>, op: Op) -> Value {
    match body.kind(op) {
        arm_sme::LOAD_TILE_SLICE => arm_sme::LoadTileSliceOp::new(body, op).tile_slice_index(),
        arm_sme::STORE_TILE_SLICE => arm_sme::StoreTileSliceOp::new(body, op).tile_slice_index(),
        arm_sme::INSERT_TILE_SLICE => arm_sme::InsertTileSliceOp::new(body, op).tile_slice_index(),
        _ => arm_sme::ExtractTileSliceOp::new(body, op).tile_slice_index(),
    }
}
