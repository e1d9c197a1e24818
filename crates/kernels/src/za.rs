//! Moving blocks between memory and the tiles of ZA, slice by slice, and transposing them on the
//! way.

use inreg_dialects::arm_sme::{self, Layout, Tile};
use inreg_dialects::vector;
use inreg_ir::{Builder, OpKind, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Target;
use crate::lanes::{Lanes, Spacing, broadcast};
use crate::loops::{divide_up, rest, unrolled};
use crate::memory::{Buffer, SharedStride, add_scaled};
use crate::split::{Share, Splitter};

/// An instruction can add up to 3 to the number of a slice of 32-bit elements.
const SLICES_PER_TURN: i64 = 4;

/// Where one tile lies in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    /// Starts at its first element.
    pub(crate) view: Value,
    pub(crate) slices: Value,
    pub(crate) lanes: Lanes,
}

/// Where some tiles lie in one buffer. If its elements are narrower than the tiles', several make
/// up each of those.
pub(crate) struct Block {
    pub(crate) tile: Tile,
    pub(crate) patches: Vec<Patch>,
    /// From one slice to the next.
    pub(crate) stride: Value,
    pub(crate) spacing: Spacing,
}

/// Does something with one slice of a tile, and returns the tile: given the patch, the tile, the
/// slice's number and its index in the patch's view.
type SliceOp<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Patch, Value, Value, Value) -> Value;

impl Block {
    /// Tiles with the block's rows. The rest of each is undefined.
    pub(crate) fn load(&self, e: &mut Builder<'_, '_>) -> Values {
        let ty = self.tile.ty(e.cx());
        let is_direct = self.is_direct(e);
        let tiles = self.new_tiles(e, arm_sme::GET_TILE);
        self.for_slices(e, &tiles, true, &|e, patch, tile, slice, index| {
            if is_direct {
                let mask = patch.lanes.mask(e);
                return e.value(
                    arm_sme::LOAD_TILE_SLICE,
                    &[patch.view, mask, tile, index, slice],
                    ty,
                    &[],
                );
            }
            let row = self.spacing.load(e, patch.lanes, patch.view, index);
            let row = e.cast(vector::BITCAST, row, self.tile.slice_type(e.cx()));
            e.value(arm_sme::INSERT_TILE_SLICE, &[row, tile, slice], ty, &[])
        })
    }

    /// Tiles with `scalar` wherever the block has an element.
    pub(crate) fn filled(&self, e: &mut Builder<'_, '_>, scalar: Value) -> Values {
        let cx = e.cx();
        let ty = self.tile.ty(e.cx());
        let zero = if e.is_float(ty) {
            cx.float_attr(self.tile.element, 0)
        } else {
            cx.int_attr(self.tile.element, 0)
        };
        if e.body.constant_of(scalar) == Some(zero) {
            return self.new_tiles(e, arm_sme::ZERO);
        }
        let row = broadcast(e, scalar, self.tile.lanes());
        let tiles = self.new_tiles(e, arm_sme::GET_TILE);
        self.for_slices(e, &tiles, true, &|e, _, tile, slice, _| {
            e.value(arm_sme::INSERT_TILE_SLICE, &[row, tile, slice], ty, &[])
        })
    }

    /// Stores the rows of the tiles, or their columns, as the block's rows.
    pub(crate) fn store(&self, e: &mut Builder<'_, '_>, tiles: &[Value], layout: Layout) {
        let layout = layout.attr(e.cx()).map(|layout| ("layout", layout));
        let is_direct = self.is_direct(e);
        self.for_slices(e, tiles, false, &|e, patch, tile, slice, index| {
            if is_direct {
                let mask = patch.lanes.mask(e);
                e.emit(
                    arm_sme::STORE_TILE_SLICE,
                    &[tile, slice, mask, patch.view, index],
                    &[],
                    layout.as_slice(),
                );
            } else {
                let ty = self.tile.slice_type(e.cx());
                let row = e.value(
                    arm_sme::EXTRACT_TILE_SLICE,
                    &[tile, slice],
                    ty,
                    layout.as_slice(),
                );
                self.spacing.store(e, patch.lanes, row, patch.view, index);
            }
            tile
        });
    }

    /// Whether a slice moves in one instruction, with no vector register between.
    fn is_direct(&self, e: &Builder<'_, '_>) -> bool {
        self.spacing.is_contiguous(e)
            && e.cx().element_or_self(e.ty(self.patches[0].view)) == self.tile.element
    }

    fn new_tiles(&self, e: &mut Builder<'_, '_>, kind: OpKind) -> Values {
        self.patches
            .iter()
            .map(|_| e.value(kind, &[], self.tile.ty(e.cx()), &[]))
            .collect()
    }

    /// Applies `op` to every slice. Tiles that have equally many share a loop, which carries them
    /// if `op` `changes` them.
    fn for_slices(
        &self,
        e: &mut Builder<'_, '_>,
        tiles: &[Value],
        changes: bool,
        op: SliceOp<'_>,
    ) -> Values {
        let factor = if self.spacing.is_contiguous(e) {
            SLICES_PER_TURN
        } else {
            1
        };
        let stride = SharedStride::new(e, self.stride);
        let mut done = Values::new();
        for patches in self.patches.chunk_by(|a, b| a.slices == b.slices) {
            let tiles = &tiles[done.len()..][..patches.len()];
            let start = [&[e.index(0)][..], if changes { tiles } else { &[] }].concat();
            let end = unrolled(
                e,
                patches[0].slices,
                factor,
                &start,
                &|e, first, length, carried| {
                    let mut index = carried[0];
                    let mut tiles = Values::from_slice(if changes { &carried[1..] } else { tiles });
                    for turn in 0..length {
                        let slice = e.add(first, turn);
                        for (&patch, tile) in patches.iter().zip(&mut tiles) {
                            *tile = op(e, patch, *tile, slice, index);
                        }
                        index = stride.step(e, index);
                    }
                    [index]
                        .into_iter()
                        .chain(tiles)
                        .take(carried.len())
                        .collect()
                },
            );
            done.extend_from_slice(if changes { &end[1..] } else { tiles });
        }
        done
    }
}

/// Contiguous lines in a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lines {
    pub(crate) buffer: Buffer,
    pub(crate) offset: Value,
    /// From one line to the next.
    pub(crate) stride: Value,
}

/// Copies lines into tiles as rows, and out again as columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transposer {
    pub(crate) tile: Tile,
    /// How many elements of the source stay together as one word, an element of the tile.
    pub(crate) ways: i64,
    /// How a stretch of the source's lines is shared among tiles, in words.
    pub(crate) words: Splitter,
    pub(crate) target: Target,
}

impl Transposer {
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
            target: self.target,
        };
        let words = divide_up(e, length, self.ways);
        self.words.split(e, words, &|e, chunks| {
            let mut source = Block {
                tile: self.tile,
                patches: Vec::new(),
                stride: from.stride,
                spacing,
            };
            let mut result = Block {
                tile: self.tile,
                patches: Vec::new(),
                stride: to.stride,
                spacing,
            };
            let columns: Vec<_> = chunks
                .iter()
                .map(|&chunk| self.elements(e, chunk, length))
                .collect();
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
            let tiles = source.load(e);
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
        (start, Lanes::first(e, self.tile.lanes() * self.ways, count))
    }
}

/// The tile that holds a type which a plan has accepted.
pub(crate) fn tile_of(e: &Builder<'_, '_>, element: Type) -> Tile {
    Tile::holding(e.cx(), element).expect("a tile holds the type")
}
