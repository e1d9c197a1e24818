//! A copy whose source and destination are contiguous along different loops. It goes through ZA, in
//! blocks as large as the tiles of its element type allow.

use inreg_dialects::arm_sme::Tile;
use inreg_ir::{Body, Builder};

use crate::Target;
use crate::lanes::{lanes_of, scaled};
use crate::loops::{for_all, for_pieces};
use crate::memory::Operands;
use crate::nest::{Loop, Nest};
use crate::split::Splitter;
use crate::za::{Lines, Transposer};

pub(crate) struct Transposition {
    tile: Tile,
    outer: Vec<Loop>,
    /// Contiguous in the destination.
    lines: Loop,
    /// Contiguous in the source.
    along: Loop,
}

impl Transposition {
    pub(crate) fn plan(body: &Body<'_>, nest: &Nest, target: Target) -> Option<Self> {
        let (cx, &[source, _]) = (body.cx(), body.args(nest.block)) else {
            return None;
        };
        let copies = body.operands(body.first_op(nest.block)?) == [source]
            && body.ops(nest.block).count() == 1;
        if !copies || target == Target::Sve || !nest.merged_loops(true).is_empty() {
            return None;
        }
        let element = nest.operands[0].element;
        let tile = lanes_of(cx, element).and(Tile::holding(cx, element))?;
        let mut outer = nest.merged_loops(false);
        let lines = outer.remove(outer.iter().position(|turns| turns.strides[1].is(1))?);
        let along = outer.remove(outer.iter().position(|turns| turns.strides[0].is(1))?);
        (!lines.strides[0].is(0) && !lines.strides[0].is(1)).then_some(Self {
            tile,
            outer,
            lines,
            along,
        })
    }

    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, nest: &Nest, target: Target) {
        let operands = Operands::of(e, nest);
        let lines = operands.run(e, &self.lines);
        let along = operands.run(e, &self.along);
        let least = self.tile.lanes();
        let tiles = i64::from(self.tile.bytes);
        let capacity = scaled(e, least);
        let splitter = |most: i64, turns: &Loop| {
            Splitter {
                capacity,
                choices: Splitter::up_to(most),
                is_even: true,
            }
            .within(turns.extent.as_constant(), least)
        };
        let rows = splitter((tiles / 2).clamp(1, 2), &self.lines);
        let transposer = Transposer {
            tile: self.tile,
            ways: 1,
            words: splitter(tiles.min(2), &self.along),
            target,
        };
        let height = rows.width(e);
        let width = transposer.words.width(e);
        let outer = operands.runs(e, &self.outer);
        for_all(e, &outer, &operands.start, &|e, at, _| {
            for_pieces(e, lines.count, height, |e, line, count| {
                let at = lines.advance(e, at, line);
                rows.split(e, count, &|e, shares| {
                    let places: Vec<_> = shares
                        .iter()
                        .map(|share| (share.start, share.lanes(e, least)))
                        .collect();
                    for_pieces(e, along.count, width, |e, start, length| {
                        let at = along.advance(e, &at, start);
                        let from = Lines {
                            buffer: operands.buffer(0),
                            offset: at[0],
                            stride: lines.strides[0],
                        };
                        let to = Lines {
                            buffer: operands.buffer(1),
                            offset: at[1],
                            stride: along.strides[1],
                        };
                        transposer.transpose(e, (from, shares, length), (to, &places));
                    });
                });
            });
        });
    }
}
