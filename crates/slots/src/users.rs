//! Who uses each value. A body keeps no such lists, so a pass builds them for the function at hand.

use inreg_base::{Id, IdMap, IdVec, define_id};
use inreg_ir::{Body, Op, Value};

define_id!(struct Link);

/// For each value (or block), its users in the order in which they were added. A user is listed
/// once for each use, and stays listed after it is removed or changed.
pub(crate) struct Users<U, K = Value> {
    /// The first and the last link of each value.
    ends: IdMap<K, (Link, Link)>,
    links: IdVec<Link, (U, Option<Link>)>,
}

impl<U, K> Default for Users<U, K> {
    fn default() -> Self {
        Self {
            ends: IdMap::default(),
            links: IdVec::default(),
        }
    }
}

impl<U: Copy> Users<U> {
    /// Lists `user` for each value that an op uses.
    #[inline(always)]
    pub(crate) fn add_uses(&mut self, body: &Body<'_>, op: Op, user: U) {
        body.operands(op)
            .iter()
            .for_each(|&value| self.add(value, user));
        for &edge in body.edges(op) {
            body.edge_args(edge)
                .iter()
                .for_each(|&value| self.add(value, user));
        }
    }
}

impl<U: Copy, K: Id> Users<U, K> {
    pub(crate) fn clear(&mut self) {
        self.ends.clear();
        self.links.clear();
    }

    #[inline]
    pub(crate) fn add(&mut self, value: K, user: U) {
        let link = self.links.push((user, None));
        self.append(value, (link, link));
    }

    /// Hands all the users of `old` to `new`, in constant time.
    #[inline]
    pub(crate) fn transfer(&mut self, old: K, new: K) {
        if let Some(ends) = self.ends.remove(old) {
            self.append(new, ends);
        }
    }

    #[inline(always)]
    fn append(&mut self, value: K, (first, last): (Link, Link)) {
        match self.ends.get_mut(value) {
            Some((_, tail)) => self.links[std::mem::replace(tail, last)].1 = Some(first),
            None => _ = self.ends.insert(value, (first, last)),
        }
    }

    #[inline]
    pub(crate) fn of(&self, value: K) -> impl Iterator<Item = U> {
        let first = self.ends.get(value).map(|ends| ends.0);
        std::iter::successors(first, |&link| self.links[link].1).map(|link| self.links[link].0)
    }
}
