//! Ops that differ only in which values they use, and which symbol they name.

use std::sync::atomic::Ordering;

use inreg_base::{Id, define_id};

use super::{Body, Op};
use crate::Context;

/// In a cache, a shape takes the place of the one that was made this many before it.
const MOST_CACHED: usize = 1 << 14;

define_id! {
    /// A mark on ops that have the same kind, attributes, and types of operands and results, except
    /// that one attribute may be any plain symbol, such as `@f`. Real code has few shapes, so what
    /// follows from one is worth remembering.
    ///
    /// A reader that makes ops from a template marks them, and an op loses its mark when it is
    /// changed.
    pub struct Shape
}

impl Context {
    /// A shape that no op has yet, unless there have been billions.
    #[doc(hidden)]
    pub fn new_shape(&self) -> Option<Shape> {
        let next = |count: u32| count.checked_add(1);
        self.shapes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, next)
            .ok()
            .map(Shape::at)
    }
}

impl Body<'_> {
    /// The op's shape, if it is known. Edges and regions are not in it.
    #[inline]
    #[doc(hidden)]
    pub fn shape(&self, op: Op) -> Option<Shape> {
        self.ops[op].shape.filter(|_| !self.has_retyped)
    }

    /// Says that an op is like all others of this shape.
    #[inline]
    #[doc(hidden)]
    pub fn set_shape(&mut self, op: Op, shape: Option<Shape>) {
        self.ops[op].shape = shape;
    }
}

/// Remembers something about each of the shapes that were seen lately.
pub struct ShapeCache<T>(Vec<Option<(Shape, T)>>);

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ShapeCache<T> {
    /// What was remembered about `shape`.
    #[inline]
    pub fn get(&self, shape: Shape) -> Option<&T> {
        let (known, value) = self.0.get(shape.index() % MOST_CACHED)?.as_ref()?;
        (*known == shape).then_some(value)
    }

    /// Remembers something about `shape`.
    pub fn insert(&mut self, shape: Shape, value: T) {
        let place = shape.index() % MOST_CACHED;
        if place >= self.0.len() {
            self.0.resize_with(place + 1, || None);
        }
        self.0[place] = Some((shape, value));
    }
}
