//! The command's allocator: free lists for small blocks, in front of the system's.
//!
//! With one heap of [huge pages](crate::heap), threads would spend a tenth of a run queueing for the system allocator's
//! lock. Here each has a lane of its own. Small blocks are reused, but never given back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Small blocks are aligned to this, and their sizes are multiples of it.
const STEP: usize = 16;
const LARGEST_SMALL: usize = 2048;
/// What a lane takes from the system at a time.
const SLAB: Layout = Layout::new::<Slab>();
/// The first thread has one to itself, and the others take the rest in turn.
const LANES: usize = 16;

#[repr(align(16))]
struct Slab(#[allow(dead_code, reason = "only its layout is used")] [u8; 32 << 10]);

struct Lane {
    /// For each class, a free block or null. A free block starts with the next.
    free: [*mut u8; LARGEST_SMALL / STEP],
    /// What is left of the current slab.
    rest: *mut u8,
    rest_length: usize,
}

// SAFETY: the pointers are to memory that nothing but the lane uses.
unsafe impl Send for Lane {}

/// A lock that shares its cache line with no other.
#[repr(align(128))]
struct Padded(Mutex<Lane>);

/// It is for Linux, where a `Mutex` allocates nothing.
struct Allocator([Padded; LANES]);

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();

/// The class of a small block, which has `STEP * (class + 1)` bytes.
#[inline]
fn class_of(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST_SMALL && align <= STEP).then(|| size.saturating_sub(1) / STEP)
}

impl Allocator {
    const fn new() -> Self {
        const EMPTY: Lane = Lane { free: [null_mut(); LARGEST_SMALL / STEP], rest: null_mut(), rest_length: 0 };
        Self([const { Padded(Mutex::new(EMPTY)) }; LANES])
    }

    #[inline]
    fn lane(&self) -> MutexGuard<'_, Lane> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static OWN: Cell<usize> = const { Cell::new(LANES) });
        if OWN.get() >= LANES {
            let earlier = THREADS.fetch_add(1, Ordering::Relaxed);
            OWN.set(earlier.checked_sub(1).map_or(0, |others| 1 + others % (LANES - 1)));
        }
        self.0[OWN.get() % LANES].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lane {
    #[inline]
    fn take(&mut self, class: usize) -> *mut u8 {
        let (block, size) = (self.free[class], STEP * (class + 1));
        if !block.is_null() {
            // SAFETY: `dealloc` wrote the next block there, and nothing has used this one since.
            self.free[class] = unsafe { block.cast::<*mut u8>().read() };
            return block;
        }
        if self.rest_length < size {
            // SAFETY: a slab is not empty.
            let slab = unsafe { System.alloc(SLAB) };
            if slab.is_null() {
                return slab;
            }
            (self.rest, self.rest_length) = (slab, SLAB.size());
        }
        let block = self.rest;
        (self.rest, self.rest_length) = (block.wrapping_add(size), self.rest_length - size);
        block
    }
}

// SAFETY: a block's layout alone says whether it is the system's or of which class it is. A small block is large and
// aligned enough for any layout of its class, lies in a slab that is never freed, and is in at most one free list.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class_of(layout.size(), layout.align()) {
            Some(class) => self.lane().take(class),
            // SAFETY: the caller's promises are those that the system needs.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout.size(), layout.align()) {
            Some(class) => {
                let mut lane = self.lane();
                // SAFETY: the caller is done with the block, which has room for a pointer and is aligned for one.
                unsafe { block.cast::<*mut u8>().write(lane.free[class]) };
                lane.free[class] = block;
            }
            // SAFETY: a block with this layout came from the system.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that both need, and a block has at least the layout's size.
        unsafe {
            let Some(class) = class_of(layout.size(), layout.align()) else { return System.alloc_zeroed(layout) };
            let block = self.lane().take(class);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (class_of(layout.size(), layout.align()), class_of(size, layout.align())) {
            // SAFETY: a block with this layout came from the system, and the new one is the system's too.
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            // SAFETY: the caller promises that the new layout is valid, and both blocks hold the bytes that are copied.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    /// The tests of this program run on its allocator.
    #[test]
    fn blocks_keep_their_bytes_as_they_grow_and_shrink_on_other_threads() {
        let filled = |length: usize| (0..length).map(|at| (at + length) as u8).collect::<Vec<u8>>();
        let grow = move |length: usize| {
            let mut block = vec![0; length / 2];
            assert!(block.drain(..).all(|byte| byte == 0));
            for byte in filled(length) {
                block.reserve_exact(1);
                block.push(byte);
            }
            block
        };
        let threads = [0, 1, 2].map(|first| std::thread::spawn(move || (first..2200).step_by(7).map(grow).collect()));
        for mut block in threads.into_iter().flat_map(|thread| -> Vec<Vec<u8>> { thread.join().unwrap() }) {
            let expected = filled(block.len());
            assert_eq!(block, expected);
            block.truncate(expected.len() / 3);
            block.shrink_to_fit();
            assert_eq!(block, expected[..expected.len() / 3]);
        }
    }
}
