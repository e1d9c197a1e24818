//! Scalable vectors, and moving them to and from memory at any stride.

use inreg_dialects::vector::{self, Vector};
use inreg_dialects::{arith, memref};
use inreg_ir::{Attr, Builder, Context, DYNAMIC, Type, Value};
use inreg_rewrite::helpers::*;

use crate::Target;
use crate::memory::add_scaled;

/// How many elements of a type fit in 128 bits, if SVE has vectors of it.
pub(crate) fn lanes_of(cx: &Context, element: Type) -> Option<i64> {
    use Type as T;
    let is_held = [
        T::I8,
        T::I16,
        T::I32,
        T::I64,
        T::INDEX,
        T::F16,
        T::BF16,
        T::F32,
        T::F64,
    ]
    .contains(&element);
    cx.ty(element)
        .bit_width()
        .filter(|_| is_held)
        .map(|bits| i64::from(128 / bits))
}

/// The size of such a type.
pub(crate) fn bytes_of(cx: &Context, element: Type) -> i64 {
    16 / lanes_of(cx, element).expect("vectors hold the type")
}

/// Whether vectors with `least` lanes for each 128 bits can be gathered and scattered. SVE does so
/// with lanes of 32 or 64 bits, and not in streaming mode.
pub(crate) fn can_gather(target: Target, least: i64) -> bool {
    target == Target::Sve && least <= 4
}

/// `vector<[lanes]xelement>`
pub(crate) fn scalable(cx: &Context, lanes: i64, element: Type) -> Type {
    Vector {
        shape: &[lanes],
        scalable: 1,
        element,
    }
    .intern(cx)
}

/// `vscale * number`. Instruction selection folds this into an address only within a block, so emit
/// it where it is used.
pub(crate) fn scaled(e: &mut Builder<'_, '_>, number: i64) -> Value {
    if number == 0 {
        return e.index(0);
    }
    let vscale = e.value(vector::VSCALE, &[], Type::INDEX, &[]);
    e.mul(vscale, number)
}

pub(crate) fn broadcast(e: &mut Builder<'_, '_>, scalar: Value, lanes: i64) -> Value {
    let ty = scalable(e.cx(), lanes, e.ty(scalar));
    e.value(vector::BROADCAST, &[scalar], ty, &[])
}

/// The lanes of a vector that are in use: all, or the first few.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes {
    /// The vector has `vscale` times as many.
    pub(crate) least: i64,
    /// How many are in use, and the mask of those.
    prefix: Option<(Value, Value)>,
}

impl Lanes {
    pub(crate) fn all(least: i64) -> Self {
        Self {
            least,
            prefix: None,
        }
    }

    /// The first `count`, which is at most what the vector has.
    pub(crate) fn first(e: &mut Builder<'_, '_>, least: i64, count: Value) -> Self {
        let ty = scalable(e.cx(), least, Type::I1);
        Self {
            least,
            prefix: Some((count, e.value(vector::CREATE_MASK, &[count], ty, &[]))),
        }
    }

    pub(crate) fn is_all(self) -> bool {
        self.prefix.is_none()
    }

    pub(crate) fn count(self, e: &mut Builder<'_, '_>) -> Value {
        self.prefix
            .map_or_else(|| scaled(e, self.least), |(count, _)| count)
    }

    pub(crate) fn mask(self, e: &mut Builder<'_, '_>) -> Value {
        self.prefix.map_or_else(
            || e.int(scalable(e.cx(), self.least, Type::I1), 1),
            |(_, mask)| mask,
        )
    }

    /// Loads consecutive elements of a 1-D memref. Unused lanes are zero, and their memory is not
    /// touched.
    pub(crate) fn load(self, e: &mut Builder<'_, '_>, view: Value, index: Value) -> Value {
        let ty = self.vector_of(e, view);
        let Some((_, mask)) = self.prefix else {
            return e.value(vector::LOAD, &[view, index], ty, &[]);
        };
        let zero = e.zero(ty);
        e.value(vector::MASKEDLOAD, &[view, index, mask, zero], ty, &[])
    }

    pub(crate) fn store(self, e: &mut Builder<'_, '_>, value: Value, view: Value, index: Value) {
        match self.prefix {
            Some((_, mask)) => e.emit(vector::MASKEDSTORE, &[view, index, mask, value], &[], &[]),
            None => e.emit(vector::STORE, &[value, view, index], &[], &[]),
        };
    }

    fn vector_of(self, e: &Builder<'_, '_>, view: Value) -> Type {
        scalable(e.cx(), self.least, e.cx().element_or_self(e.ty(view)))
    }
}

/// The distance in memory between the lanes of a vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spacing {
    pub(crate) stride: Value,
    /// Where it cannot gather and scatter, the lanes move one by one.
    pub(crate) target: Target,
}

impl Spacing {
    pub(crate) fn is_contiguous(self, e: &Builder<'_, '_>) -> bool {
        e.body.int_constant_of(self.stride) == Some(1)
    }

    /// As [`Lanes::load`].
    pub(crate) fn load(
        self,
        e: &mut Builder<'_, '_>,
        lanes: Lanes,
        view: Value,
        index: Value,
    ) -> Value {
        let ty = lanes.vector_of(e, view);
        match e.body.int_constant_of(self.stride) {
            Some(0) => {
                let scalar = e.load(view, &[index]);
                broadcast(e, scalar, lanes.least)
            }
            Some(1) => lanes.load(e, view, index),
            Some(2) => {
                // The load ends at the last element that is wanted.
                let count = lanes.count(e);
                let doubled = e.mul(count, 2);
                let span = e.sub(doubled, 1);
                let pairs = Lanes::first(e, 2 * lanes.least, span).load(e, view, index);
                let halves = e.emit(vector::DEINTERLEAVE, &[pairs], &[ty, ty], &[]);
                e.body.results(halves)[0]
            }
            _ if can_gather(self.target, lanes.least) => {
                let operands = [
                    view,
                    index,
                    self.offsets(e, lanes),
                    lanes.mask(e),
                    e.zero(ty),
                ];
                e.value(vector::GATHER, &operands, ty, &[])
            }
            _ => {
                let count = lanes.count(e);
                let zero = e.zero(ty);
                e.fold_loop((0, count, 1), zero, |e, lane, so_far| {
                    let index = add_scaled(e, index, lane, self.stride);
                    let operands = [e.load(view, &[index]), so_far, lane];
                    e.value(vector::INSERT, &operands, ty, &[dynamic_position(e.cx())])
                })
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
        } else if can_gather(self.target, lanes.least) {
            let operands = [view, index, self.offsets(e, lanes), lanes.mask(e), value];
            e.emit(vector::SCATTER, &operands, &[], &[]);
        } else {
            let count = lanes.count(e);
            let element = e.cx().element_or_self(e.ty(value));
            e.for_each((0, count, 1), |e, lane| {
                let scalar = e.value(
                    vector::EXTRACT,
                    &[value, lane],
                    element,
                    &[dynamic_position(e.cx())],
                );
                let index = add_scaled(e, index, lane, self.stride);
                e.emit(memref::STORE, &[scalar, view, index], &[], &[]);
            });
        }
    }

    fn offsets(self, e: &mut Builder<'_, '_>, lanes: Lanes) -> Value {
        let ty = scalable(e.cx(), lanes.least, Type::INDEX);
        let operands = [
            e.value(vector::STEP, &[], ty, &[]),
            broadcast(e, self.stride, lanes.least),
        ];
        e.value(arith::MULI, &operands, ty, &[])
    }
}

fn dynamic_position(cx: &Context) -> (&'static str, Attr) {
    ("static_position", cx.dense_array_attr(Type::I64, [DYNAMIC]))
}
