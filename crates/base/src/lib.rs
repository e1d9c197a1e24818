//! What every other crate needs and no IR concept belongs to: typed ids, diagnostics, and threads.

#![forbid(unsafe_code)]

mod diagnostic;
pub mod escapes;
mod id;
mod lines;
mod name_keys;
mod numerals;
pub mod parallel;
mod progress;
pub mod scan;
mod times;

use std::cell::Cell;

pub use diagnostic::{Diagnostic, Note, TransformError, did_you_mean};
pub use id::{Id, IdMap, IdVec};
pub use lines::LineIndex;
pub use name_keys::NameKeys;
pub use numerals::{leading_number, trailing_number, write_number};
pub use progress::Progress;
pub use times::{Clock, Times, timed};

/// Runs one level of a recursion whose depth the input decides, on a new stack segment if need be.
#[inline]
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    const HEADROOM: usize = 160 << 10;
    const SEGMENT: usize = 2 << 20;
    /// Any thread has this much to spare. Asking how much it has takes a tenth of a short run.
    const SHALLOW: usize = 48 << 10;
    thread_local!(static FIRST: Cell<usize> = const { Cell::new(0) });
    let marker = 0u8;
    let here = std::ptr::from_ref(&marker).addr();
    if FIRST.get() == 0 {
        FIRST.set(here + SHALLOW / 4);
    }
    if FIRST.get().wrapping_sub(here) < SHALLOW {
        return level();
    }
    stacker::maybe_grow(HEADROOM, SEGMENT, level)
}
