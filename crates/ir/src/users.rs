//! Who uses each value. A body keeps no such lists, so a pass builds them for the function at hand.

use inreg_base::{Id, IdMap, IdVec, define_id};

use crate::{Body, Op, Value};

define_id!(struct Link);

/// The users of one value.
#[derive(Clone, Copy)]
struct Chain {
    first: Link,
    last: Link,
    count: u32,
}

/// For each value, its users in the order in which they were added, once for each use.
///
/// A user is an op unless `U` says otherwise, and `K` may be any id, such as a block. A user stays
/// listed after it is removed or changed. The tables are as large as the body, so keep one `Users`
/// and [`compute`](Self::compute) it again for each function.
pub struct Users<U = Op, K = Value> {
    chains: IdMap<K, Chain>,
    links: IdVec<Link, (U, Option<Link>)>,
}

impl<U, K> Default for Users<U, K> {
    fn default() -> Self {
        Self {
            chains: IdMap::default(),
            links: IdVec::default(),
        }
    }
}

impl Users {
    /// Forgets all users, and lists those inside `root`, in the order of the text.
    pub fn compute(&mut self, body: &Body<'_>, root: Op) {
        self.clear();
        for op in body.walk(root).skip(1) {
            self.add_uses(body, op, op);
        }
    }
}

impl<U: Copy> Users<U> {
    /// Lists `user` for each value that `op` uses.
    #[inline(always)]
    pub fn add_uses(&mut self, body: &Body<'_>, op: Op, user: U) {
        for &value in body.operands(op) {
            self.add(value, user);
        }
        for &edge in body.edges(op) {
            for &value in body.edge_args(edge) {
                self.add(value, user);
            }
        }
    }

    /// Takes the uses of `op` off the [counts](Self::count). The op stays listed.
    pub fn discount_uses(&mut self, body: &Body<'_>, op: Op) {
        for value in body.used_values(op) {
            if let Some(chain) = self.chains.get_mut(value) {
                chain.count = chain.count.saturating_sub(1);
            }
        }
    }
}

impl<U: Copy, K: Id> Users<U, K> {
    /// Forgets all users, in constant time.
    pub fn clear(&mut self) {
        self.chains.clear();
        self.links.clear();
    }

    /// Lists one more use of `value`.
    #[inline]
    pub fn add(&mut self, value: K, user: U) {
        let link = self.links.push((user, None));
        let chain = Chain {
            first: link,
            last: link,
            count: 1,
        };
        self.append(value, chain);
    }

    /// Hands all the users of `old` to `new`, in constant time.
    #[inline]
    pub fn transfer(&mut self, old: K, new: K) {
        if let Some(chain) = self.chains.remove(old) {
            self.append(new, chain);
        }
    }

    #[inline(always)]
    fn append(&mut self, value: K, more: Chain) {
        match self.chains.get_mut(value) {
            Some(chain) => {
                self.links[chain.last].1 = Some(more.first);
                chain.last = more.last;
                chain.count += more.count;
            }
            None => _ = self.chains.insert(value, more),
        }
    }

    /// The users of `value`.
    #[inline]
    pub fn of(&self, value: K) -> impl Iterator<Item = U> {
        let first = self.chains.get(value).map(|chain| chain.first);
        std::iter::successors(first, |&link| self.links[link].1).map(|link| self.links[link].0)
    }

    /// How many uses have been listed in all.
    #[doc(hidden)]
    pub fn total(&self) -> usize {
        self.links.len()
    }

    /// How many uses `value` has, in constant time.
    #[inline]
    pub fn count(&self, value: K) -> u32 {
        self.chains.get(value).map_or(0, |chain| chain.count)
    }
}
