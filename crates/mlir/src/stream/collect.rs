//! Puts printed pieces back in order.

use std::sync::{Mutex, PoisonError};

use inreg_ir::Context;

use crate::print::{Chunk, Search};

/// The chunks of a file, as threads finish them.
///
/// The search for aliases must take them in order, and so on one thread at a time. Whichever thread finds it idle takes
/// it as far as it can go, while the others print.
pub(super) struct Collector<'cx> {
    waiting: Vec<Mutex<Option<Chunk>>>,
    searched: Mutex<(Search<'cx>, Vec<Chunk>)>,
}

impl<'cx> Collector<'cx> {
    pub(super) fn new(cx: &'cx Context, count: usize) -> Self {
        Self {
            waiting: (0..count).map(|_| Mutex::new(None)).collect(),
            searched: Mutex::new((Search::new(cx), Vec::new())),
        }
    }

    pub(super) fn add(&self, index: usize, chunk: Chunk) {
        *self.waiting[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(chunk);
        if let Ok(mut searched) = self.searched.try_lock() {
            let (search, chunks) = &mut *searched;
            while let Some(mut chunk) = self.take(chunks.len()) {
                search.follow(&mut chunk);
                chunks.push(chunk);
            }
        }
    }

    fn take(&self, index: usize) -> Option<Chunk> {
        self.waiting.get(index)?.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Every chunk, and the search as far as it has come.
    pub(super) fn finish(self) -> (Search<'cx>, Vec<Chunk>) {
        let rest: Vec<Chunk> = (0..self.waiting.len()).filter_map(|index| self.take(index)).collect();
        let (search, mut chunks) = self.searched.into_inner().unwrap_or_else(PoisonError::into_inner);
        chunks.extend(rest);
        (search, chunks)
    }
}
