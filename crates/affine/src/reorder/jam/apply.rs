//! Writes a jammed loop, and the loops for the trips that fill no tile.
//!
//! With a known number of trips, those follow in a loop of their own. Otherwise each tile tests
//! whether it is whole, which needs no division and cannot overflow:
//!
//! ```text
//! affine.for %i = 0 to %n step 4 {
//!   affine.if (%n - %i - 4 >= 0) {
//!     <four copies>
//!   } else {
//!     affine.for %j = %i to min(%n, %i + 4) { <the old body> }
//!   }
//! }
//! ```

use inreg_ir::{Block, Body, Op, Point, Value};

use super::Jam;
use super::shape::{InnerRange, Shape, Sharing};
use crate::emit::control::{
    branch_end, conditional_like, initial_values, join, loop_args, loop_body, replace_op,
    terminator,
};
use crate::model::MOST_TRIPS;
use crate::model::linear::{Interval, Linear};
use crate::model::scopes::Branch;
use crate::reorder::writer::{Copies, Range, Writer, copies_of};

/// The most trips that run alone before the first tile, so that its assumed conditions hold.
const MOST_PEELED: i64 = 4;

/// The induction variables of the new loops, by those of the old ones.
#[derive(Default)]
pub(crate) struct NewLoops {
    /// The fused loops of a tile.
    pub(crate) fused: Copies,
    /// The loops that run what fills no tile, if there are any.
    pub(crate) remainder: Copies,
}

pub(crate) fn apply(writer: &mut Writer<'_, '_>, Jam { shape, factor }: &Jam) -> Option<NewLoops> {
    let op = writer.model.scopes[shape.scope].op;
    let mut emitter = Emitter {
        writer,
        shape,
        factor: *factor,
        op,
        new_loops: NewLoops::default(),
    };
    let mut carried = initial_values(emitter.writer.body, op).to_vec();
    let mut range = shape.range.clone();
    let mut assumed_lower = shape.assumed_lower.clone();

    if let ([start], 1) = (&shape.range.lower[..], range.step) {
        let gap = |bound: &Linear| {
            bound
                .minus(start)?
                .as_constant()
                .filter(|&gap| gap <= MOST_PEELED)
        };
        let peeled = assumed_lower.iter().filter_map(gap).max().unwrap_or(0);
        assumed_lower.retain(|bound| gap(bound).is_none());
        if peeled > 0 {
            let mut first = range.clone();
            first.upper.push(start.offset(peeled)?);
            carried = emitter
                .writer
                .copy_with_range(Point::Before(op), op, &first, &carried, &Copies::default())?
                .0;
            range.lower = vec![start.offset(peeled)?];
        }
    }
    let trips_below = |bound: &Linear| {
        Range {
            upper: vec![bound.clone()],
            ..range.clone()
        }
        .trips()
    };
    let jammable = range
        .upper
        .iter()
        .chain(&shape.assumed_upper)
        .map(trips_below)
        .min()
        .flatten();
    carried = match jammable.filter(|_| assumed_lower.is_empty()) {
        Some(trips) => emitter.counted_tiles(&range, trips, carried)?,
        None => emitter.tested_tiles(&range, &assumed_lower, &carried)?,
    };
    replace_op(emitter.writer.body, op, &carried);
    Some(emitter.new_loops)
}

/// One thing to do for each copy of a shared body.
#[derive(Clone, Copy)]
enum Item {
    Copy(Op),
    /// The results of an assumed `if` are what its `then` block yields.
    Results(Op),
    /// The start of the jammed loop's last segment, where a copy gets the values that the one
    /// before it yields.
    Receive,
    Head(Op),
    Tail(Op),
}

struct Emitter<'a, 'w, 'cx> {
    writer: &'a mut Writer<'w, 'cx>,
    shape: &'a Shape,
    factor: u32,
    /// The loop that is jammed.
    op: Op,
    new_loops: NewLoops,
}

/// The loops around the tiles.
impl Emitter<'_, '_, '_> {
    /// An empty loop over the tiles of a range.
    fn begin_tiles(&mut self, range: &Range, initial: &[Value]) -> Option<(Op, Block, Copies)> {
        let step = range.step.checked_mul(self.factor.into())?;
        // The induction variable goes up to one tile past its last value.
        self.writer.require_safe(
            &Linear::from(self.shape.induction).offset(step)?,
            Interval::UNBOUNDED,
        )?;
        let location = self.writer.body.location(self.op);
        let range = Range {
            step,
            ..range.clone()
        };
        let (new, block) = self.writer.begin_loop(
            Point::Before(self.op),
            location,
            &range,
            initial,
            &Copies::default(),
        )?;
        let [old_induction, induction] = [self.op, new].map(|op| loop_args(self.writer.body, op).0);
        Some((new, block, Copies::from_iter([(old_induction, induction)])))
    }

    /// Jams as many whole tiles as the first `trips` of the range make. Returns the loop's results.
    fn counted_tiles(
        &mut self,
        range: &Range,
        trips: i64,
        mut carried: Vec<Value>,
    ) -> Option<Vec<Value>> {
        let jammed = trips - trips % i64::from(self.factor);
        let end = vec![range.lower[0].offset(jammed.checked_mul(range.step)?)?];
        if jammed > 0 {
            let (new, block, first) = self.begin_tiles(
                &Range {
                    upper: end.clone(),
                    ..range.clone()
                },
                &carried,
            )?;
            let current = loop_args(self.writer.body, new).1.to_vec();
            let next = self.tile(Point::End(block), &first, &current)?;
            self.writer
                .end_loop(block, self.writer.body.location(new), &next);
            carried = self.writer.body.results(new).to_vec();
        }
        let rest = Range {
            lower: end,
            ..range.clone()
        };
        if rest.trips() != Some(0) {
            (carried, self.new_loops.remainder) = self.writer.copy_with_range(
                Point::Before(self.op),
                self.op,
                &rest,
                &carried,
                &Copies::default(),
            )?;
        }
        Some(carried)
    }

    /// Jams each tile that turns out to be whole. Returns the loop's results.
    fn tested_tiles(
        &mut self,
        range: &Range,
        assumed_lower: &[Linear],
        initial: &[Value],
    ) -> Option<Vec<Value>> {
        let (new, block, first) = self.begin_tiles(range, initial)?;
        let location = self.writer.body.location(new);
        let current = loop_args(self.writer.body, new).1.to_vec();
        let start = Linear::from(self.shape.induction);
        let reach = self.shape.reach(self.factor)?;
        let past_last = start.offset(reach)?.offset(1)?;
        let room_below = range
            .upper
            .iter()
            .chain(&self.shape.assumed_upper)
            .map(|bound| bound.minus(&past_last));
        let room: Vec<_> = room_below
            .chain(assumed_lower.iter().map(|bound| start.minus(bound)))
            .collect::<Option<_>>()?;
        // If the loop's one bound is all that is tested, the room is no more than its trips take.
        let total = match room.len() {
            1 => Interval::new((-reach).into(), MOST_TRIPS * i128::from(range.step)),
            _ => Interval::UNBOUNDED,
        };
        let test = self
            .writer
            .conditional(Point::End(block), location, &room, total, &first)?;
        let [then, otherwise] =
            Branch::BOTH.map(|side| Point::Before(branch_end(self.writer.body, test, side)));
        let jammed = self.tile(then, &first, &current)?;

        let mut rest = Range {
            lower: vec![start],
            ..range.clone()
        };
        if room.len() > 1 {
            rest.upper.push(past_last);
        }
        let alone;
        (alone, self.new_loops.remainder) = self
            .writer
            .copy_with_range(otherwise, self.op, &rest, &current, &first)?;
        let next: Vec<_> = jammed
            .into_iter()
            .zip(alone)
            .map(|values| join(self.writer.body, test, values.into()))
            .collect();
        self.writer.end_loop(block, location, &next);
        Some(self.writer.body.results(new).to_vec())
    }
}

/// The copies in a tile.
impl Emitter<'_, '_, '_> {
    fn distance(&self, copy: usize) -> i64 {
        self.shape.range.step * copy as i64
    }

    /// Writes one tile, whose first copy has the induction variable in `first`. Returns what the
    /// last copy yields.
    fn tile(&mut self, point: Point, first: &Copies, carried: &[Value]) -> Option<Vec<Value>> {
        let location = self.writer.body.location(self.op);
        let (induction, args) = loop_args(self.writer.body, self.op);
        let mut copies = vec![first.clone(); self.factor as usize];
        copies[0].extend(args.iter().copied().zip(carried.iter().copied()));
        for (copy, values) in copies.iter_mut().enumerate().skip(1) {
            let form = Linear::from(self.shape.induction).offset(self.distance(copy))?;
            values.insert(induction, self.writer.apply(point, location, form, first)?);
        }
        self.block(loop_body(self.writer.body, self.op), point, &mut copies)?
            .pop()
    }

    /// Adds the ops of a block to the last of some segments, and starts a new one after each shared
    /// op.
    fn cut(&self, block: Block, segments: &mut Vec<(Vec<Item>, Option<Op>)>) {
        let body = &*self.writer.body;
        for op in body.ops(block).filter(|&op| op != terminator(body, block)) {
            let (items, end) = segments.last_mut().expect("a segment is open");
            match self.shape.shared.get(&op) {
                None => items.push(Item::Copy(op)),
                Some((_, Sharing::Assumed)) => {
                    self.cut(then_block(body, op), segments);
                    segments
                        .last_mut()
                        .expect("a segment is open")
                        .0
                        .push(Item::Results(op));
                }
                Some((_, Sharing::Branch)) => {
                    *end = Some(op);
                    segments.push((Vec::new(), None));
                }
                Some((_, Sharing::Loop(_))) => {
                    items.push(Item::Head(op));
                    *end = Some(op);
                    segments.push((vec![Item::Tail(op)], None));
                }
            }
        }
    }

    /// Writes the copies of a shared body. Returns what each yields.
    fn block(
        &mut self,
        block: Block,
        point: Point,
        copies: &mut [Copies],
    ) -> Option<Vec<Vec<Value>>> {
        let mut segments = vec![(Vec::new(), None)];
        self.cut(block, &mut segments);
        if block == loop_body(self.writer.body, self.op) {
            segments.last_mut()?.0.insert(0, Item::Receive);
        }
        for (items, shared) in segments {
            for copy in 0..copies.len() {
                for &item in &items {
                    self.item(item, point, copy, copies)?;
                }
            }
            match shared.map(|op| (op, &self.shape.shared[&op].1)) {
                Some((op, Sharing::Loop(range))) => self.fused_loop(op, range, point, copies)?,
                Some((op, _)) => self.shared_if(op, point, copies)?,
                None => {}
            }
        }
        Some(
            copies
                .iter()
                .map(|copies| self.yielded(block, copies))
                .collect(),
        )
    }

    fn yielded(&self, block: Block, copies: &Copies) -> Vec<Value> {
        let body = &*self.writer.body;
        copies_of(copies, body.operands(terminator(body, block)))
    }

    /// Lets `values` stand for the results of `op` in one copy. For a fused loop, they are first
    /// what its head gives, then its fused part, and then its tail.
    fn set_results(&self, op: Op, copies: &mut Copies, values: &[Value]) {
        copies.extend(
            self.writer
                .body
                .results(op)
                .iter()
                .copied()
                .zip(values.iter().copied()),
        );
    }

    fn item(&mut self, item: Item, point: Point, copy: usize, copies: &mut [Copies]) -> Option<()> {
        match item {
            Item::Copy(op) => _ = self.writer.copy(point, op, &mut copies[copy]),
            Item::Results(op) => {
                let values = self.yielded(then_block(self.writer.body, op), &copies[copy]);
                self.set_results(op, &mut copies[copy], &values);
            }
            Item::Receive if copy > 0 => {
                let values = self.yielded(loop_body(self.writer.body, self.op), &copies[copy - 1]);
                copies[copy].extend(
                    loop_args(self.writer.body, self.op)
                        .1
                        .iter()
                        .copied()
                        .zip(values),
                );
            }
            Item::Receive => {}
            Item::Head(op) => {
                let initial = copies_of(&copies[copy], initial_values(self.writer.body, op));
                self.set_results(op, &mut copies[copy], &initial);
                let [head, _] = self.head_and_tail(op, copy)?;
                head.map_or(Some(()), |range| self.part(op, &range, point, copy, copies))?;
            }
            Item::Tail(op) => {
                let [_, tail] = self.head_and_tail(op, copy)?;
                tail.map_or(Some(()), |range| self.part(op, &range, point, copy, copies))?;
            }
        }
        Some(())
    }

    /// The parts of one copy's range that come before and after the fused range, unless they are
    /// plainly empty.
    fn head_and_tail(&self, op: Op, copy: usize) -> Option<[Option<Range>; 2]> {
        let Sharing::Loop(range) = &self.shape.shared[&op].1 else {
            unreachable!("only loops have heads and tails")
        };
        let [start, end] = self.shape.common(range, self.factor)?;
        let own = |bound: &Option<Linear>| match bound {
            Some(bound) => self.shape.shifted(bound, self.distance(copy)).map(Some),
            None => Some(None),
        };
        let own_start = own(&range.lower)?;
        let own_end = own(&range.upper)?;
        let head =
            (own_start != start).then(|| with_bounds(range, [&own_start], [&start, &own_end]));
        let tail = (own_end != end).then(|| with_bounds(range, [&start, &end], [&own_end]));
        Some([head, tail])
    }

    /// Writes a head or a tail.
    fn part(
        &mut self,
        op: Op,
        range: &Range,
        point: Point,
        copy: usize,
        copies: &mut [Copies],
    ) -> Option<()> {
        let initial = copies_of(&copies[copy], self.writer.body.results(op));
        let new = self.writer.copy(point, op, &mut copies[copy]);
        // Its bounds are in the first copy's induction variable.
        let new = self
            .writer
            .set_range(new, range, Some(&initial), &copies[0])?;
        self.set_results(op, &mut copies[copy], self.writer.body.results(new));
        Some(())
    }

    fn fused_loop(
        &mut self,
        op: Op,
        range: &InnerRange,
        point: Point,
        copies: &mut [Copies],
    ) -> Option<()> {
        let location = self.writer.body.location(op);
        let [start, end] = self.shape.common(range, self.factor)?;
        let initial: Vec<_> = copies
            .iter()
            .flat_map(|copies| copies_of(copies, self.writer.body.results(op)))
            .collect();
        let (new, block) = self.writer.begin_loop(
            point,
            location,
            &with_bounds(range, [&start], [&end]),
            &initial,
            &copies[0],
        )?;
        let (old_induction, old_args) = loop_args(self.writer.body, op);
        let (induction, args) = loop_args(self.writer.body, new);
        let mut args = args.iter().copied();
        for copies in copies.iter_mut() {
            copies.insert(old_induction, induction);
            copies.extend(old_args.iter().copied().zip(args.by_ref()));
        }
        self.new_loops.fused.insert(old_induction, induction);
        let next = self
            .block(loop_body(self.writer.body, op), Point::End(block), copies)?
            .concat();
        self.writer.end_loop(block, location, &next);
        self.share_results(op, self.writer.body.results(new), copies);
        Some(())
    }

    fn shared_if(&mut self, op: Op, point: Point, copies: &mut [Copies]) -> Option<()> {
        let body = &mut *self.writer.body;
        let operands = copies_of(&copies[0], body.operands(op));
        let new = conditional_like(body, point, op, &operands);
        let mut yields = [Vec::new(), Vec::new()];
        for side in Branch::BOTH {
            if let Some(block) = self.writer.body.entry_of(op, side as usize) {
                let end = branch_end(self.writer.body, new, side);
                yields[side as usize] = self.block(block, Point::Before(end), copies)?.concat();
            }
        }
        let [then, otherwise] = yields;
        let results: Vec<_> = then
            .into_iter()
            .zip(otherwise)
            .map(|values| join(self.writer.body, new, values.into()))
            .collect();
        self.share_results(op, &results, copies);
        Some(())
    }

    /// Gives each copy its share of the results of the op that stands for all copies of `op`.
    fn share_results(&self, op: Op, results: &[Value], copies: &mut [Copies]) {
        let count = self.writer.body.results(op).len();
        for (index, copies) in copies.iter_mut().enumerate() {
            self.set_results(op, copies, &results[index * count..]);
        }
    }
}

fn then_block(body: &Body<'_>, op: Op) -> Block {
    body.entry_of(op, Branch::Then as usize)
        .expect("an `if` has a `then` block")
}

/// The fixed bounds of an inner loop, with these others.
fn with_bounds<'a>(
    range: &InnerRange,
    lower: impl IntoIterator<Item = &'a Option<Linear>>,
    upper: impl IntoIterator<Item = &'a Option<Linear>>,
) -> Range {
    let mut all = range.fixed.clone();
    all.lower.extend(lower.into_iter().flatten().cloned());
    all.upper.extend(upper.into_iter().flatten().cloned());
    all
}
