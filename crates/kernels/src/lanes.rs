//! Vectors of a fixed or a scalable length, and moving them to and from memory at any stride.

use inreg_dialects::llvm::attrs::VscaleRangeAttr;
use inreg_dialects::vector::{self, Vector};
use inreg_ir::{Body, Builder, Context, DYNAMIC, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::callee::function_around;
use crate::machine::{CACHE_LINE, bytes_of};
use crate::memory::add_scaled;
use crate::term::Term;

/// A number of lanes: `least`, or `vscale` times as many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Length {
    pub(crate) least: i64,
    pub(crate) is_scalable: bool,
}

impl Length {
    pub(crate) fn scalable(least: i64) -> Self {
        Self {
            least,
            is_scalable: true,
        }
    }

    /// The length of a vector.
    pub(crate) fn of(e: &Builder<'_, '_>, vector: Value) -> Self {
        let ty = Vector::of(e.cx(), e.ty(vector)).expect("it is a vector");
        Self {
            least: ty.shape[0],
            is_scalable: ty.scalable != 0,
        }
    }

    pub(crate) fn times(self, factor: i64) -> Self {
        Self {
            least: self.least * factor,
            ..self
        }
    }

    /// The least power of two that holds a static `extent`, if that is less than a fixed length. Such
    /// a vector may need no mask, and is transposed sooner.
    pub(crate) fn shortened_for(mut self, extent: &Term) -> Self {
        let extent = extent.as_constant().filter(|_| !self.is_scalable);
        while extent.is_some_and(|extent| (1..=self.least / 2).contains(&extent)) {
            self.least /= 2;
        }
        self
    }

    /// `vector<[least]xelement>` or `vector<leastxelement>`
    pub(crate) fn ty(self, cx: &Context, element: Type) -> Type {
        let ty = Vector {
            shape: &[self.least],
            scalable: self.is_scalable.into(),
            element,
        };
        ty.intern(cx)
    }

    /// The number, if it is the same whenever the function that `e` emits into runs.
    pub(crate) fn known(self, e: &Builder<'_, '_>) -> Option<i64> {
        if !self.is_scalable || self.least == 0 {
            return Some(self.least);
        }
        let range = e.body.attr(function_around(e), VSCALE_RANGE)?;
        let range = VscaleRangeAttr::of(e.cx(), range)?;
        Some(self.least * e.cx().as_int(range.min_range())?)
    }

    /// The number as an index. Instruction selection folds a multiple of `vscale` into an address
    /// only within a block, so emit it where it is used.
    pub(crate) fn value(self, e: &mut Builder<'_, '_>) -> Value {
        if let Some(lanes) = self.known(e) {
            return e.index(lanes);
        }
        let vscale = vscale(e);
        e.mul(vscale, self.least)
    }

    pub(crate) fn broadcast(self, e: &mut Builder<'_, '_>, scalar: Value) -> Value {
        let ty = self.ty(e.cx(), e.ty(scalar));
        vector::BroadcastOp::build(e, scalar).value(ty)
    }

    /// The indices 0, 1, 2 and so on.
    pub(crate) fn steps(self, e: &mut Builder<'_, '_>) -> Value {
        let ty = self.ty(e.cx(), Type::INDEX);
        vector::StepOp::build(e).value(ty)
    }
}

const VSCALE_RANGE: &str = "llvm.vscale_range";

/// States that a function runs only at one vector length.
pub(crate) fn fix_vscale(body: &mut Body<'_>, function: Op, vscale: i64) {
    let cx = body.cx();
    let vscale = cx.int_attr(Type::I32, vscale);
    let range = VscaleRangeAttr::build(cx, vscale, vscale).build();
    body.set_attr(function, cx.name(VSCALE_RANGE), Some(range));
}

pub(crate) fn vscale(e: &mut Builder<'_, '_>) -> Value {
    vector::VscaleOp::build(e).value(Type::INDEX)
}

/// Turns a vector that was loaded into the one that is computed with.
pub(crate) type Convert<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Value) -> Value;

/// The lanes of a vector that are in use: all, or the first few.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes {
    pub(crate) length: Length,
    /// How many are in use, and the mask of those.
    prefix: Option<(Value, Value)>,
}

impl Lanes {
    pub(crate) fn all(length: Length) -> Self {
        Self {
            length,
            prefix: None,
        }
    }

    /// The first `count`, which is at least 1 and at most what the vector has.
    pub(crate) fn first(e: &mut Builder<'_, '_>, length: Length, count: Value) -> Self {
        let ty = length.ty(e.cx(), Type::I1);
        let mask = match e.body.int_constant_of(count).zip(length.known(e)) {
            Some((count, lanes)) if count >= lanes => return Self::all(length),
            Some((count, _)) if !length.is_scalable => {
                vector::ConstantMaskOp::build(e, &[count]).value(ty)
            }
            _ => vector::CreateMaskOp::build(e).operands(&[count]).value(ty),
        };
        Self {
            length,
            prefix: Some((count, mask)),
        }
    }

    pub(crate) fn is_all(self) -> bool {
        self.prefix.is_none()
    }

    pub(crate) fn count(self, e: &mut Builder<'_, '_>) -> Value {
        self.prefix
            .map_or_else(|| self.length.value(e), |(count, _)| count)
    }

    pub(crate) fn mask(self, e: &mut Builder<'_, '_>) -> Value {
        match self.prefix {
            Some((_, mask)) => mask,
            None => e.int(self.length.ty(e.cx(), Type::I1), 1),
        }
    }

    /// `lane` if it is in use, and else the last lane that is.
    pub(crate) fn clamp(self, e: &mut Builder<'_, '_>, lane: i64) -> Value {
        match self.prefix {
            Some((count, _)) if lane > 0 => {
                let last = e.sub(count, 1);
                e.min(last, lane)
            }
            _ => e.index(lane),
        }
    }

    /// Loads consecutive elements of a 1-D memref. Unused lanes are zero, and their memory is not
    /// touched.
    pub(crate) fn load(self, e: &mut Builder<'_, '_>, view: Value, index: Value) -> Value {
        let ty = self.vector_of(e, view);
        let Some((_, mask)) = self.prefix else {
            return vector::LoadOp::build(e, view).indices(&[index]).value(ty);
        };
        let zero = e.zero(ty);
        vector::MaskedloadOp::build(e, view, mask, zero)
            .indices(&[index])
            .value(ty)
    }

    pub(crate) fn store(self, e: &mut Builder<'_, '_>, value: Value, view: Value, index: Value) {
        if let Some(count) = self.unmasked_count(e, view) {
            let mut start = 0;
            for piece in (0..=count.ilog2()).rev().map(|bit| 1 << bit) {
                if count & piece != 0 {
                    let lanes = part(e, value, start, piece);
                    let index = e.add(index, start);
                    vector::StoreOp::build(e, lanes, view)
                        .indices(&[index])
                        .build(&[]);
                    start += piece;
                }
            }
            return;
        }
        match self.prefix {
            Some((_, mask)) => vector::MaskedstoreOp::build(e, view, mask, value)
                .indices(&[index])
                .build(&[]),
            None => vector::StoreOp::build(e, value, view)
                .indices(&[index])
                .build(&[]),
        };
    }

    /// How many lanes are in use, if they are better stored in pieces than with a mask. Before
    /// AVX-512, a masked store of a fixed vector takes dozens of cycles or does not exist.
    fn unmasked_count(self, e: &Builder<'_, '_>, view: Value) -> Option<i64> {
        let count = e.body.int_constant_of(self.prefix?.0)?;
        let bytes = bytes_of(e.cx(), e.cx().element_or_self(e.ty(view)))?;
        let is_narrow = !self.length.is_scalable && self.length.least * bytes < CACHE_LINE;
        (is_narrow && count > 0).then_some(count)
    }

    fn vector_of(self, e: &Builder<'_, '_>, view: Value) -> Type {
        self.length.ty(e.cx(), e.cx().element_or_self(e.ty(view)))
    }
}

/// The distance in memory between the lanes of a vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spacing {
    pub(crate) stride: Value,
    /// Where it cannot gather and scatter, the lanes move one by one.
    pub(crate) machine: Machine,
}

impl Spacing {
    pub(crate) fn is_contiguous(self, e: &Builder<'_, '_>) -> bool {
        e.body.int_constant_of(self.stride) == Some(1)
    }

    /// As [`Lanes::load`], but unused lanes hold any numbers.
    pub(crate) fn load(
        self,
        e: &mut Builder<'_, '_>,
        lanes: Lanes,
        view: Value,
        index: Value,
    ) -> Value {
        let length = lanes.length;
        let ty = lanes.vector_of(e, view);
        match e.body.int_constant_of(self.stride) {
            Some(0) => {
                let scalar = e.load(view, &[index]);
                length.broadcast(e, scalar)
            }
            Some(1) => lanes.load(e, view, index),
            Some(2) => load_every_other(e, lanes, view, index),
            _ if self.machine.can_gather(length) => {
                let offsets = self.offsets(e, length);
                let mask = lanes.mask(e);
                let zero = e.zero(ty);
                vector::GatherOp::build(e, view, offsets, mask, zero)
                    .offsets(&[index])
                    .value(ty)
            }
            _ if length.is_scalable => {
                let count = lanes.count(e);
                let zero = e.zero(ty);
                e.fold_loop((0, count, 1), zero, |e, lane, so_far| {
                    let index = add_scaled(e, index, lane, self.stride);
                    let scalar = e.load(view, &[index]);
                    vector::InsertOp::build(e, scalar, so_far, &[DYNAMIC])
                        .dynamic_position(&[lane])
                        .value(ty)
                })
            }
            _ => {
                let load = |lane| {
                    let lane = lanes.clamp(e, lane);
                    let index = add_scaled(e, index, lane, self.stride);
                    e.load(view, &[index])
                };
                let scalars: Values = (0..length.least).map(load).collect();
                vector::FromElementsOp::build(e)
                    .elements(&scalars)
                    .value(ty)
            }
        }
    }

    pub(crate) fn store(
        self,
        e: &mut Builder<'_, '_>,
        lanes: Lanes,
        value: Value,
        view: Value,
        index: Value,
    ) {
        if self.is_contiguous(e) {
            lanes.store(e, value, view, index);
        } else if self.machine.can_gather(lanes.length) {
            let offsets = self.offsets(e, lanes.length);
            let mask = lanes.mask(e);
            vector::ScatterOp::build(e, view, offsets, mask, value)
                .offsets(&[index])
                .build(&[]);
        } else {
            let count = lanes.count(e);
            let element = e.cx().element_or_self(e.ty(value));
            e.for_each((0, count, 1), |e, lane| {
                let scalar = vector::ExtractOp::build(e, value, &[DYNAMIC])
                    .dynamic_position(&[lane])
                    .value(element);
                let index = add_scaled(e, index, lane, self.stride);
                e.store(scalar, view, &[index]);
            });
        }
    }

    fn offsets(self, e: &mut Builder<'_, '_>, length: Length) -> Value {
        let steps = length.steps(e);
        let strides = length.broadcast(e, self.stride);
        e.mul(steps, strides)
    }
}

/// Loads at a stride of 2, without touching memory past the last element that is wanted.
fn load_every_other(e: &mut Builder<'_, '_>, lanes: Lanes, view: Value, index: Value) -> Value {
    let ty = lanes.vector_of(e, view);
    let least = lanes.length.least;
    if lanes.is_all() && !lanes.length.is_scalable {
        // The second load starts one element early, so it has the wanted ones in its odd lanes.
        let second = e.add(index, least - 1);
        let [low, high] = [index, second].map(|index| lanes.load(e, view, index));
        let picks = (0..least).map(|lane| 2 * lane + i64::from(2 * lane >= least));
        return shuffle(e, low, high, picks);
    }
    let count = lanes.count(e);
    let doubled = e.mul(count, 2);
    let span = e.sub(doubled, 1);
    let pairs = Lanes::first(e, lanes.length.times(2), span).load(e, view, index);
    deinterleave(e, pairs, ty)[0]
}

/// The even and the odd ones of twice as many consecutive elements as there are lanes.
pub(crate) fn load_pairs(
    e: &mut Builder<'_, '_>,
    lanes: Lanes,
    view: Value,
    index: Value,
) -> [Value; 2] {
    let length = lanes.length.times(2);
    let both = match lanes.prefix {
        None => Lanes::all(length),
        Some((count, mask)) => {
            let count = e.mul(count, 2);
            if length.is_scalable {
                // With a mask of this form, `llc` 22 selects one `ld2`.
                let ty = length.ty(e.cx(), Type::I1);
                let mask = vector::InterleaveOp::build(e, mask, mask).value(ty);
                Lanes {
                    length,
                    prefix: Some((count, mask)),
                }
            } else {
                Lanes::first(e, length, count)
            }
        }
    };
    let pairs = both.load(e, view, index);
    deinterleave(e, pairs, lanes.vector_of(e, view))
}

fn deinterleave(e: &mut Builder<'_, '_>, pairs: Value, half: Type) -> [Value; 2] {
    let op = vector::DeinterleaveOp::build(e, pairs).build(&[half, half]);
    [0, 1].map(|index| e.body.results(op)[index])
}

/// `count` lanes of a vector of a fixed length, from `start` on.
pub(crate) fn part(e: &mut Builder<'_, '_>, whole: Value, start: i64, count: i64) -> Value {
    shuffle(e, whole, whole, start..start + count)
}

/// Some lanes of two vectors of a fixed length, which are numbered through both.
pub(crate) fn shuffle(
    e: &mut Builder<'_, '_>,
    a: Value,
    b: Value,
    picks: impl Iterator<Item = i64>,
) -> Value {
    let picks = Vec::from_iter(picks);
    let length = Length {
        least: picks.len() as i64,
        is_scalable: false,
    };
    let ty = length.ty(e.cx(), e.cx().element_or_self(e.ty(a)));
    vector::ShuffleOp::build(e, a, b, &picks).value(ty)
}

/// The parts of a scalable vector that have `length` lanes each.
pub(crate) fn cut(e: &mut Builder<'_, '_>, whole: Value, length: Length) -> Values {
    let lanes = Length::of(e, whole).least;
    if lanes == length.least {
        return Values::from_slice(&[whole]);
    }
    let part = length.ty(e.cx(), e.cx().element_or_self(e.ty(whole)));
    let extract = |lane: i64| vector::ScalableExtractOp::build(e, whole, lane as u64).value(part);
    (0..lanes)
        .step_by(length.least as usize)
        .map(extract)
        .collect()
}
