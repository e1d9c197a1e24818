//! Many short lists in one vector.

/// A range of a [`Pool`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct List {
    start: u32,
    len: u32,
}

impl List {
    #[inline]
    pub(super) fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// A list that grows is copied to the end unless it is there already, so grow a list once, by all
/// that it needs. The old copy stays until the pool is cleared.
#[derive(Clone)]
pub(super) struct Pool<T>(pub(super) Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    #[inline]
    pub(super) fn add(&mut self, items: impl IntoIterator<Item = T>) -> List {
        let start = self.0.len();
        // Lists are mostly empty or of one item, for which `extend` is slower.
        items.into_iter().for_each(|item| self.0.push(item));
        List {
            start: start as u32,
            len: (self.0.len() - start) as u32,
        }
    }

    #[inline]
    pub(super) fn get(&self, list: List) -> &[T] {
        &self.0[list.range()]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: List) -> &mut [T] {
        &mut self.0[list.range()]
    }

    /// Inserts `items` into `list`, before position `at`.
    #[inline]
    pub(super) fn insert(&mut self, list: &mut List, at: usize, items: &[T]) {
        if list.range().end != self.0.len() {
            let start = self.0.len() as u32;
            list.range().for_each(|index| self.0.push(self.0[index]));
            list.start = start;
        }
        items.iter().for_each(|&item| self.0.push(item));
        let is_appended = at == list.len();
        list.len += items.len() as u32;
        if !is_appended {
            self.get_mut(*list)[at..].rotate_right(items.len());
        }
    }

    /// Keeps the items that `keep` accepts. It is given each one's position too.
    pub(super) fn retain(&mut self, list: &mut List, mut keep: impl FnMut(usize, T) -> bool) {
        let items = self.get_mut(*list);
        let mut kept = 0;
        for index in 0..items.len() {
            if keep(index, items[index]) {
                items[kept] = items[index];
                kept += 1;
            }
        }
        list.len = kept as u32;
    }
}
