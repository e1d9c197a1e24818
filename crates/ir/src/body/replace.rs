//! Replacing one value by another, at once or later.

use inreg_base::IdVec;

use super::pool::List;
use super::walk::Regions;
use super::{Body, Def, Op, Value, ValueData};
use crate::Users;

/// Where each value is in the pool of uses. The first [`Body::replace`] builds it, and each later
/// one adds what has been written since. A place that holds another value by now is skipped.
#[derive(Default)]
pub(super) struct UseIndex {
    places: Users<u32>,
    /// How much of the pool has been entered.
    entered: usize,
    /// The lists that may have changed in place since.
    changed: Vec<List>,
}

/// A [`UseIndex`], if one has been built. A copy of a body builds its own.
#[derive(Default)]
pub(super) struct LazyUseIndex(Option<Box<UseIndex>>);

impl Clone for LazyUseIndex {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl LazyUseIndex {
    /// Notes that the values of a list may change in place.
    #[inline]
    pub(super) fn touch(&mut self, list: List) {
        if let Some(index) = &mut self.0 {
            index.changed.push(list);
        }
    }

    pub(super) fn forget(&mut self) {
        self.0 = None;
    }
}

impl Body<'_> {
    /// Makes every op that uses `old` use `new` instead.
    ///
    /// `old` is then [`Def::Replaced`], so find the op that defines it first if you mean to remove
    /// that. The first call indexes the body; later ones cost as much as `old` has uses.
    ///
    /// # Panics
    /// If the two are one value.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_later(old, new);
        let new = self.resolve(new);
        let pool = &mut self.uses.0;
        let index = self.use_index.0.get_or_insert_default();
        let changed = index.changed.drain(..).flat_map(List::range);
        for place in changed.chain(index.entered..pool.len()) {
            index.places.add(pool[place], place as u32);
        }
        index.entered = pool.len();
        for place in index.places.of(old) {
            if pool[place as usize] == old {
                pool[place as usize] = new;
            }
        }
        index.places.transfer(old, new);
    }

    /// Records that every use of `old` means `new`, in constant time and with no index.
    ///
    /// Operands go on naming `old` until [`refresh`](Self::refresh) updates one op or
    /// [`refresh_all`](Self::refresh_all) the whole body. A pass must leave no such operand behind.
    #[inline]
    pub fn replace_later(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        assert_ne!(old, new, "a value cannot replace itself");
        self.has_retyped |= self.ty(old) != self.ty(new);
        self.values[old].def = Def::Replaced(new);
    }

    /// The value that stands for `value` after all replacements so far.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        resolve(&mut self.values, value)
    }

    /// Applies the replacements so far to the values that one op uses. Returns whether any changed.
    #[inline]
    pub fn refresh(&mut self, op: Op) -> bool {
        let mut changed = self.refresh_list(self.ops[op].operands);
        if self.ops[op].extra.is_some() {
            for index in 0..self.edges(op).len() {
                changed |= self.refresh_list(self.edges(op)[index].args);
            }
        }
        changed
    }

    #[inline(always)]
    fn refresh_list(&mut self, list: List) -> bool {
        let mut changed = false;
        for used in self.uses.get_mut(list) {
            if let Def::Replaced(_) = self.values[*used].def {
                *used = resolve(&mut self.values, *used);
                changed = true;
            }
        }
        if changed {
            self.use_index.touch(list);
        }
        changed
    }

    /// Like [`refresh_inside`](Self::refresh_inside), for a function that has about `use_count`
    /// uses. Unless it is a small part of the body, a sweep of all uses is quicker than a walk.
    #[doc(hidden)]
    pub fn refresh_function(&mut self, function: Op, use_count: usize) {
        if self.uses.0.len() <= 8 * use_count {
            self.refresh_all();
        } else {
            self.refresh_inside(function);
        }
    }

    /// Applies the replacements so far to every op inside `root`.
    pub fn refresh_inside(&mut self, root: Op) {
        let mut next = Some(root);
        while let Some(op) = next {
            self.refresh(op);
            next = self.next_in_walk(op, Regions::Enter, Some(root));
        }
    }

    /// Applies the replacements so far to every op, in one sweep.
    pub fn refresh_all(&mut self) {
        self.use_index.forget();
        for used in &mut self.uses.0 {
            *used = resolve(&mut self.values, *used);
        }
    }
}

/// Follows replacements, halving the path so that long chains stay cheap.
#[inline]
fn resolve(values: &mut IdVec<Value, ValueData>, mut value: Value) -> Value {
    while let Def::Replaced(next) = values[value].def {
        if let skip @ Def::Replaced(_) = values[next].def {
            values[value].def = skip;
        }
        value = next;
    }
    value
}

#[cfg(test)]
mod tests {
    use crate::{Body, Builder, Context, Location, Point, Type};

    #[test]
    fn replace_reaches_uses_that_were_added_or_changed_since_the_last_one() {
        let cx = Context::empty();
        let kind = cx.op_kind("test.op");
        let mut body = Body::new(&cx);
        let mut builder = Builder {
            point: Point::End(body.top()),
            location: Location::default(),
            body: &mut body,
        };
        let [a, b, c, d, e] = [(); 5].map(|()| builder.op(kind).value(Type::I32));
        let first = builder.op(kind).operands(&[a, b, a]).build(&[]);
        builder.body.replace(a, b);
        assert_eq!(builder.body.operands(first), [b, b, b]);

        let second = builder.op(kind).operands(&[b, e]).build(&[]);
        body.operands_mut(first)[1] = c;
        body.replace(b, d);
        assert_eq!(body.operands(first), [d, c, d]);
        body.replace(c, e);
        body.replace_later(d, e);
        body.refresh(second);
        body.refresh(first);
        let last = body.new_value(Type::I32, Location::default());
        body.replace(e, last);
        assert_eq!(body.operands(first), [last; 3]);
        assert_eq!(body.operands(second), [last; 2]);
    }
}
