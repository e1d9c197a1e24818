//! Moving blocks between memory and the tiles of ZA, slice by slice, and transposing them on the
//! way.

use inreg_dialects::arm_sme::{self, Layout, Tile};
use inreg_dialects::vector;
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::lanes::{Convert, Lanes, Length, Spacing};
use crate::loops::{divide_up, rest, unrolled};
use crate::memory::{Lines, SharedStride, add_scaled};
use crate::split::{Share, Splitter};

/// How far loops over slices are unrolled: an instruction can add up to 3 to the number of a slice
/// of 32-bit elements.
pub(crate) const UNROLLED_SLICES: i64 = 4;
/// The same for plain moves, if their number is known, so that no code is needed for what is left.
pub(crate) const UNROLLED_KNOWN_SLICES: i64 = 16;

/// Where one tile lies in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    /// Starts at its first element.
    pub(crate) view: Value,
    pub(crate) slices: Value,
    pub(crate) lanes: Lanes,
}

/// Where some tiles lie in one buffer.
pub(crate) struct Block {
    pub(crate) tile: Tile,
    pub(crate) patches: Vec<Patch>,
    /// From one slice to the next.
    pub(crate) stride: Value,
    pub(crate) spacing: Spacing,
}

/// One slice of one of a block's tiles.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    /// The position of its tile and its patch in the block.
    pub(crate) patch: usize,
    /// Its number in the tile.
    pub(crate) number: Value,
    /// Where it is in the patch's view.
    pub(crate) index: Value,
}

/// Emits the work on one slice, and may update the tiles that the loop carries.
type SliceOp<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Slice, Option<&mut Value>);

impl Block {
    /// Tiles with the block's rows. The rest of each is undefined.
    pub(crate) fn load(&self, e: &mut Builder<'_, '_>, convert: Option<Convert<'_>>) -> Values {
        let ty = self.tile.ty(e.cx());
        if convert.is_none()
            && let Some(tiles) = self.load_repeated(e)
        {
            return tiles;
        }
        let is_direct = convert.is_none() && self.spacing.is_contiguous(e);
        self.define(e, &|e, slice, tile| {
            let Patch { view, lanes, .. } = self.patches[slice.patch];
            if is_direct {
                let mask = lanes.mask(e);
                return arm_sme::LoadTileSliceOp::build(e, view, mask, tile, slice.number)
                    .indices(&[slice.index])
                    .value(ty);
            }
            let row = self.spacing.load(e, lanes, view, slice.index);
            let row = convert.map_or(row, |convert| convert(e, row));
            arm_sme::InsertTileSliceOp::build(e, row, tile, slice.number).value(ty)
        })
    }

    /// The tiles, if they are of floats and all their rows or all their columns are equal. Each is
    /// then one outer product with ones.
    fn load_repeated(&self, e: &mut Builder<'_, '_>) -> Option<Values> {
        let strides = [self.stride, self.spacing.stride].map(|it| e.body.int_constant_of(it));
        let (Type::F32 | Type::F64, [Some(down @ 0), Some(1)] | [Some(down @ 1), Some(0)]) =
            (self.tile.element, strides)
        else {
            return None;
        };
        let ty = self.tile.ty(e.cx());
        let ones = e.float(self.tile.slice_type(e.cx()), 1.0);
        let first = e.index(0);
        let product = |patch: &Patch| {
            let [rows, columns] = if down == 0 {
                [ones, patch.lanes.load(e, patch.view, first)]
            } else {
                let lanes = Lanes::first(e, patch.lanes.length, patch.slices);
                [lanes.load(e, patch.view, first), ones]
            };
            let zero = arm_sme::ZeroOp::build(e).value(ty);
            arm_sme::OuterproductOp::build(e, rows, columns)
                .acc(zero)
                .value(ty)
        };
        Some(self.patches.iter().map(product).collect())
    }

    /// Tiles with `scalar` wherever the block has an element.
    pub(crate) fn filled(&self, e: &mut Builder<'_, '_>, scalar: Value) -> Values {
        let ty = self.tile.ty(e.cx());
        let zero = e.zero(self.tile.element);
        if e.body.constant_of(scalar) == e.body.constant_of(zero) {
            return self
                .patches
                .iter()
                .map(|_| arm_sme::ZeroOp::build(e).value(ty))
                .collect();
        }
        let row = Length::scalable(self.tile.lanes()).broadcast(e, scalar);
        self.define(e, &|e, slice, tile| {
            arm_sme::InsertTileSliceOp::build(e, row, tile, slice.number).value(ty)
        })
    }

    /// New tiles, each of whose slices `write` sets.
    fn define(
        &self,
        e: &mut Builder<'_, '_>,
        write: &dyn Fn(&mut Builder<'_, '_>, Slice, Value) -> Value,
    ) -> Values {
        let ty = self.tile.ty(e.cx());
        let blank: Values = self
            .patches
            .iter()
            .map(|_| arm_sme::GetTileOp::build(e).value(ty))
            .collect();
        self.for_slices(e, &blank, self.unrolled_moves(e), &|e, slice, tile| {
            let tile = tile.expect("the loop carries the tiles");
            *tile = write(e, slice, *tile);
        })
    }

    /// Stores the rows of the tiles, or their columns, as the block's rows.
    pub(crate) fn store(&self, e: &mut Builder<'_, '_>, tiles: &[Value], layout: Layout) {
        self.for_slices(e, &[], self.unrolled_moves(e), &|e, slice, _| {
            let Patch { view, lanes, .. } = self.patches[slice.patch];
            let tile = tiles[slice.patch];
            if self.spacing.is_contiguous(e) {
                let mask = lanes.mask(e);
                arm_sme::StoreTileSliceOp::build(e, tile, slice.number, mask, view)
                    .indices(&[slice.index])
                    .layout(layout)
                    .build(&[]);
            } else {
                let row = extract_slice(e, tile, slice.number, layout);
                self.spacing.store(e, lanes, row, view, slice.index);
            }
        });
    }

    /// How far a loop is unrolled that only moves slices.
    fn unrolled_moves(&self, e: &Builder<'_, '_>) -> i64 {
        let is_known = |patch: &Patch| e.body.int_constant_of(patch.slices).is_some();
        if self.patches.iter().all(is_known) {
            UNROLLED_KNOWN_SLICES
        } else {
            UNROLLED_SLICES
        }
    }

    /// Applies `op` to every slice, `factor` slices of each tile at a time. Tiles that have equally
    /// many share a loop. `tiles` is empty, or has a tile for each patch for the loops to carry.
    pub(crate) fn for_slices(
        &self,
        e: &mut Builder<'_, '_>,
        tiles: &[Value],
        factor: i64,
        op: SliceOp<'_>,
    ) -> Values {
        let factor = if self.spacing.is_contiguous(e) {
            factor
        } else {
            1
        };
        let stride = SharedStride::new(e, self.spacing.machine, self.stride);
        let mut updated = Values::new();
        let mut done = 0;
        let slices = |patch: &Patch| e.body.int_constant_of(patch.slices).ok_or(patch.slices);
        for patches in Vec::from_iter(self.patches.chunk_by(|a, b| slices(a) == slices(b))) {
            let range = done..done + patches.len();
            let start = [&[e.index(0)], tiles.get(range.clone()).unwrap_or_default()].concat();
            let end = unrolled(
                e,
                patches[0].slices,
                factor,
                &start,
                &|e, first, count, carried| {
                    let mut carried = Values::from_slice(carried);
                    let (index, tiles) = carried.split_first_mut().expect("the index is carried");
                    for offset in 0..count {
                        let number = e.add(first, offset);
                        for patch in range.clone() {
                            let slice = Slice {
                                patch,
                                number,
                                index: *index,
                            };
                            op(e, slice, tiles.get_mut(patch - done));
                        }
                        *index = stride.step(e, *index);
                    }
                    carried
                },
            );
            updated.extend_from_slice(&end[1..]);
            done = range.end;
        }
        updated
    }
}

/// A row or a column of a tile.
pub(crate) fn extract_slice(
    e: &mut Builder<'_, '_>,
    tile: Value,
    number: Value,
    layout: Layout,
) -> Value {
    let cx = e.cx();
    let ty = Tile::of(cx, e.ty(tile))
        .expect("it is a tile")
        .slice_type(cx);
    arm_sme::ExtractTileSliceOp::build(e, tile, number)
        .layout(layout)
        .value(ty)
}

/// Copies lines into tiles as rows, and out again as columns.
#[derive(Clone, Copy)]
pub(crate) struct Transposer<'a> {
    pub(crate) tile: Tile,
    /// How many elements of the source stay together as one word, an element of the tile.
    pub(crate) ways: i64,
    /// How a piece of the source's lines is shared among tiles, in words.
    pub(crate) words: Splitter,
    /// What is done to the elements on the way, if a word is one element.
    pub(crate) convert: Option<Convert<'a>>,
    pub(crate) machine: Machine,
}

impl Transposer<'_> {
    /// Transposes `length` elements of the lines that `shares` select, and pads the last word with
    /// zeros. `places` says for each share where in a line of `to` it goes, and which lanes are
    /// written there.
    pub(crate) fn transpose(
        self,
        e: &mut Builder<'_, '_>,
        (from, shares, length): (Lines, &[Share], Value),
        (to, places): (Lines, &[(Value, Lanes)]),
    ) {
        let spacing = Spacing {
            stride: e.index(1),
            machine: self.machine,
        };
        let block = |stride| Block {
            tile: self.tile,
            patches: Vec::new(),
            stride,
            spacing,
        };
        let as_words = |e: &mut Builder<'_, '_>, row| {
            let ty = self.tile.slice_type(e.cx());
            vector::BitcastOp::build(e, row).value(ty)
        };
        let convert: Option<Convert<'_>> = if self.ways > 1 {
            Some(&as_words)
        } else {
            self.convert
        };
        let words = divide_up(e, length, self.ways);
        self.words.split(e, words, &|e, chunks| {
            let mut source = block(from.stride);
            let mut result = block(to.stride);
            let columns =
                Vec::from_iter(chunks.iter().map(|&chunk| self.elements(e, chunk, length)));
            for (share, &(place, written)) in shares.iter().zip(places) {
                let line = add_scaled(e, from.offset, share.start, from.stride);
                let place = e.add(to.offset, place);
                for (chunk, &(start, lanes)) in chunks.iter().zip(&columns) {
                    let offset = e.add(line, start);
                    source.patches.push(Patch {
                        view: from.buffer.view(e, offset),
                        slices: share.count,
                        lanes,
                    });
                    let offset = add_scaled(e, place, chunk.start, to.stride);
                    result.patches.push(Patch {
                        view: to.buffer.view(e, offset),
                        slices: chunk.count,
                        lanes: written,
                    });
                }
            }
            let tiles = source.load(e, convert);
            result.store(e, &tiles, Layout::Vertical);
        });
    }

    /// The first element of a chunk of words, and the lanes that hold its elements.
    fn elements(self, e: &mut Builder<'_, '_>, chunk: Share, length: Value) -> (Value, Lanes) {
        let start = e.mul(chunk.start, self.ways);
        let mut count = e.mul(chunk.count, self.ways);
        if self.ways > 1 {
            count = rest(e, length, start, count);
        }
        let length = Length::scalable(self.tile.lanes() * self.ways);
        (start, Lanes::first(e, length, count))
    }
}

/// The tile that holds a type which a plan has accepted.
pub(crate) fn tile_of(e: &Builder<'_, '_>, element: Type) -> Tile {
    Tile::holding(e.cx(), element).expect("a tile holds the type")
}
