//! Emitting the intrinsics of SME.

use inreg_dialects::arm_sme::{self, Layout};
use inreg_ir::{Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

use crate::za::Tile;

/// A row or column of a tile.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) tile: Tile,
    pub(super) layout: Layout,
    /// An `i32`.
    pub(super) index: Value,
}

impl Slice {
    fn pick(self, kinds: [OpKind; 2]) -> OpKind {
        kinds[usize::from(self.layout == Layout::Vertical)]
    }

    pub(super) fn load(self, e: &mut Builder<'_, '_>, address: Value, predicate: Value) {
        use arm_sme::*;
        const LOADS: [[OpKind; 2]; 5] = [
            [INTR_LD1B_HORIZ, INTR_LD1B_VERT],
            [INTR_LD1H_HORIZ, INTR_LD1H_VERT],
            [INTR_LD1W_HORIZ, INTR_LD1W_VERT],
            [INTR_LD1D_HORIZ, INTR_LD1D_VERT],
            [INTR_LD1Q_HORIZ, INTR_LD1Q_VERT],
        ];
        on_tile(
            e,
            self.pick(LOADS[self.tile.width.rank()]),
            self.tile,
            &[predicate, address, self.index],
            &[],
        );
    }

    pub(super) fn store(self, e: &mut Builder<'_, '_>, address: Value, predicate: Value) {
        use arm_sme::*;
        const STORES: [[OpKind; 2]; 5] = [
            [INTR_ST1B_HORIZ, INTR_ST1B_VERT],
            [INTR_ST1H_HORIZ, INTR_ST1H_VERT],
            [INTR_ST1W_HORIZ, INTR_ST1W_VERT],
            [INTR_ST1D_HORIZ, INTR_ST1D_VERT],
            [INTR_ST1Q_HORIZ, INTR_ST1Q_VERT],
        ];
        on_tile(
            e,
            self.pick(STORES[self.tile.width.rank()]),
            self.tile,
            &[predicate, address, self.index],
            &[],
        );
    }

    /// The whole slice, as a vector of type `ty`.
    pub(super) fn read(self, e: &mut Builder<'_, '_>, ty: Type) -> Value {
        let operands = [
            e.poison(ty),
            e.int(e.cx().with_element(ty, Type::I1), 1),
            self.index,
        ];
        let kind = self.pick([arm_sme::INTR_READ_HORIZ, arm_sme::INTR_READ_VERT]);
        let read = on_tile(e, kind, self.tile, &operands, &[ty]);
        e.body.result(read)
    }

    pub(super) fn write(self, e: &mut Builder<'_, '_>, vector: Value) {
        let operands = [
            self.index,
            e.int(e.cx().with_element(e.ty(vector), Type::I1), 1),
            vector,
        ];
        on_tile(
            e,
            self.pick([arm_sme::INTR_WRITE_HORIZ, arm_sme::INTR_WRITE_VERT]),
            self.tile,
            &operands,
            &[],
        );
    }
}

/// An intrinsic on a tile. Its kind depends on the tile's width or the slice's layout.
pub(super) fn on_tile(
    e: &mut Builder<'_, '_>,
    kind: OpKind,
    tile: Tile,
    operands: &[Value],
    results: &[Type],
) -> Op {
    let id = e.cx().int_attr(Type::I32, tile.number.into());
    e.op(kind)
        .operands(operands)
        .attr(arm_sme::TILE_ID, id)
        .build(results)
}

/// The number of 64-bit elements in a streaming vector, as an `i64`.
pub(super) fn count_doubles(e: &mut Builder<'_, '_>) -> Value {
    arm_sme::IntrCntsdOp::build(e).value(Type::I64)
}

/// Zeroes the rows of ZA in `mask`, which must be whole tiles of 64-bit elements.
pub(super) fn zero(e: &mut Builder<'_, '_>, mask: u16) {
    debug_assert_eq!(
        mask >> 8,
        mask & 0xff,
        "the instruction has a bit for each 64-bit tile"
    );
    arm_sme::IntrZeroOp::build(e, i64::from(mask & 0xff)).build(&[]);
}

/// The intrinsic for a product other than `arm_sme.outerproduct`.
pub(super) fn widening_product(kind: OpKind) -> Option<OpKind> {
    use arm_sme::*;
    Some(match kind {
        FMOPA_2WAY => INTR_MOPA_WIDE,
        FMOPS_2WAY => INTR_MOPS_WIDE,
        SMOPA_2WAY => INTR_SMOPA_ZA32,
        SMOPS_2WAY => INTR_SMOPS_ZA32,
        UMOPA_2WAY => INTR_UMOPA_ZA32,
        UMOPS_2WAY => INTR_UMOPS_ZA32,
        SMOPA_4WAY => INTR_SMOPA_WIDE,
        SMOPS_4WAY => INTR_SMOPS_WIDE,
        UMOPA_4WAY => INTR_UMOPA_WIDE,
        UMOPS_4WAY => INTR_UMOPS_WIDE,
        SUMOPA_4WAY => INTR_SUMOPA_WIDE,
        SUMOPS_4WAY => INTR_SUMOPS_WIDE,
        USMOPA_4WAY => INTR_USMOPA_WIDE,
        USMOPS_4WAY => INTR_USMOPS_WIDE,
        _ => return None,
    })
}
