//! The command's allocator. Touching fresh memory is the dearest thing that a run does, so this
//! reuses blocks, takes huge pages, and grows large blocks without a copy.
//!
//! | Block | Comes from | Once freed |
//! |---|---|---|
//! | Small | The slab of the thread's *lane* | Is on that lane's free list |
//! | Medium | Likewise | Is on a list that all threads share, as one often frees what another made |
//! | Large | The system's allocator | Goes back there |
//! | Huge | A mapping of its own | Is unmapped |
//!
//! mimalloc is as fast, but needs half as much memory again, and a C compiler.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Blocks in slabs are aligned to this, and the sizes of small ones are the multiples of it.
const STEP: usize = 16;
const LARGEST_SMALL: usize = 2048;
const LARGEST_MEDIUM: usize = 256 << 10;
/// How many sizes medium blocks have between two powers of two.
const SIZES_PER_DOUBLING: usize = 8;
const SMALL_CLASSES: usize = LARGEST_SMALL / STEP;
const MEDIUM_CLASSES: usize =
    (LARGEST_MEDIUM / LARGEST_SMALL).ilog2() as usize * SIZES_PER_DOUBLING;
const HUGE_PAGE: usize = 2 << 20;
/// A lane's first slab has small pages, as clearing a huge one takes longer than all of a short
/// run.
const FIRST_SLAB: usize = 1 << 20;
const LATER_SLAB: usize = 4 * HUGE_PAGE;
const LANES: usize = 16;

/// Where the blocks of a layout come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Small { class: usize },
    Medium { class: usize, size: usize },
    Large,
    Huge { size: usize },
}

impl Kind {
    #[inline]
    fn of(size: usize, align: usize) -> Self {
        match size {
            _ if align > STEP => Self::Large,
            ..=LARGEST_SMALL => Self::Small {
                class: size.saturating_sub(1) / STEP,
            },
            _ if size <= LARGEST_MEDIUM => {
                let power = (size - 1).ilog2();
                let step_bits = power - SIZES_PER_DOUBLING.ilog2();
                let steps = ((size - 1) >> step_bits) + 1;
                let doublings = (power - LARGEST_SMALL.ilog2()) as usize;
                let class = doublings * SIZES_PER_DOUBLING + (steps - SIZES_PER_DOUBLING - 1);
                Self::Medium {
                    class,
                    size: steps << step_bits,
                }
            }
            _ if size < HUGE_PAGE => Self::Large,
            _ => Self::Huge {
                size: size.next_multiple_of(HUGE_PAGE),
            },
        }
    }
}

/// For each class, a free block or null. A free block starts with the next.
struct FreeLists<const CLASSES: usize>([*mut u8; CLASSES]);

// SAFETY: the pointers are to memory that nothing but the lists uses.
unsafe impl<const CLASSES: usize> Send for FreeLists<CLASSES> {}

impl<const CLASSES: usize> FreeLists<CLASSES> {
    #[inline]
    fn pop(&mut self, class: usize) -> Option<*mut u8> {
        let block = Some(self.0[class]).filter(|block| !block.is_null())?;
        // SAFETY: `push` wrote the next block there, and nothing has used this one since.
        self.0[class] = unsafe { block.cast::<*mut u8>().read() };
        Some(block)
    }

    /// # Safety
    /// The block is of that class, and nothing uses it any more.
    #[inline]
    unsafe fn push(&mut self, class: usize, block: *mut u8) {
        // SAFETY: every block has room for a pointer, and is aligned for one.
        unsafe { block.cast::<*mut u8>().write(self.0[class]) };
        self.0[class] = block;
    }
}

struct Lane {
    free: FreeLists<SMALL_CLASSES>,
    /// What is left of the current slab.
    rest: *mut u8,
    rest_length: usize,
}

// SAFETY: the pointer is to memory that nothing but the lane uses.
unsafe impl Send for Lane {}

impl Lane {
    /// A block that has never been used, or null.
    #[inline]
    fn carve(&mut self, size: usize) -> *mut u8 {
        if self.rest_length < size {
            let length = if self.rest.is_null() {
                FIRST_SLAB
            } else {
                LATER_SLAB
            };
            let slab = map(length, length == LATER_SLAB);
            if slab.is_null() {
                return slab;
            }
            (self.rest, self.rest_length) = (slab, length);
        }
        let block = self.rest;
        (self.rest, self.rest_length) = (block.wrapping_add(size), self.rest_length - size);
        block
    }
}

/// New pages of zeros, or null.
#[cold]
fn map(length: usize, prefers_huge_pages: bool) -> *mut u8 {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing, and the advice
    // changes only speed.
    unsafe {
        let start = libc::mmap(null_mut(), length, access, flags, -1, 0);
        if prefers_huge_pages && start != libc::MAP_FAILED {
            libc::madvise(start, length, libc::MADV_HUGEPAGE);
        }
        or_null(start)
    }
}

fn or_null(mapping: *mut libc::c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED {
        null_mut()
    } else {
        mapping.cast()
    }
}

/// A lock that shares its cache line with no other. This is for Linux, where a `Mutex` allocates
/// nothing.
#[repr(align(128))]
struct Padded<T>(Mutex<T>);

impl<T> Padded<T> {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first thread has a lane to itself. Each other takes that of the processor that it starts on,
/// and so gets the blocks that an earlier thread left there.
#[cold]
fn lane_for_new_thread() -> usize {
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    if IS_FIRST.swap(false, Ordering::Relaxed) {
        0
    } else {
        1 + rustix::thread::sched_getcpu() % (LANES - 1)
    }
}

struct Allocator {
    lanes: [Padded<Lane>; LANES],
    medium: Padded<FreeLists<MEDIUM_CLASSES>>,
}

#[global_allocator]
static ALLOCATOR: Allocator = {
    const EMPTY: Lane = Lane {
        free: FreeLists([null_mut(); SMALL_CLASSES]),
        rest: null_mut(),
        rest_length: 0,
    };
    let medium = Padded(Mutex::new(FreeLists([null_mut(); MEDIUM_CLASSES])));
    Allocator {
        lanes: [const { Padded(Mutex::new(EMPTY)) }; LANES],
        medium,
    }
};

impl Allocator {
    #[inline]
    fn lane(&self) -> MutexGuard<'_, Lane> {
        thread_local!(static OWN: Cell<usize> = const { Cell::new(LANES) });
        if OWN.get() >= LANES {
            OWN.set(lane_for_new_thread());
        }
        self.lanes[OWN.get() % LANES].lock()
    }
}

// SAFETY: a block's layout alone says of which kind it is, and a block is large and aligned enough
// for any layout of its kind. One in a slab, which is never freed, is on at most one free list.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match Kind::of(layout.size(), layout.align()) {
            Kind::Small { class } => {
                let mut lane = self.lane();
                lane.free
                    .pop(class)
                    .unwrap_or_else(|| lane.carve(STEP * (class + 1)))
            }
            Kind::Medium { class, size } => {
                let reused = self.medium.lock().pop(class);
                reused.unwrap_or_else(|| self.lane().carve(size))
            }
            // SAFETY: the caller's promises are those that the system needs.
            Kind::Large => unsafe { System.alloc(layout) },
            Kind::Huge { size } => map(size, true),
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller is done with the block, which came from where its layout says.
        unsafe {
            match Kind::of(layout.size(), layout.align()) {
                Kind::Small { class } => self.lane().free.push(class, block),
                Kind::Medium { class, .. } => self.medium.lock().push(class, block),
                Kind::Large => System.dealloc(block, layout),
                Kind::Huge { size } => _ = libc::munmap(block.cast(), size),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that both need, and a block has at least the
        // layout's size.
        unsafe {
            match Kind::of(layout.size(), layout.align()) {
                Kind::Large => System.alloc_zeroed(layout),
                // Most of it may never be touched.
                Kind::Huge { size } => map(size, false),
                _ => {
                    let block = self.alloc(layout);
                    if !block.is_null() {
                        block.write_bytes(0, layout.size());
                    }
                    block
                }
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block came from where its layout says, and the caller promises that the new
        // layout is valid. Both blocks hold the bytes that are copied.
        unsafe {
            match (
                Kind::of(layout.size(), layout.align()),
                Kind::of(size, layout.align()),
            ) {
                (Kind::Large, Kind::Large) => System.realloc(block, layout, size),
                (old, new) if old == new => block,
                (Kind::Huge { size: old }, Kind::Huge { size: new }) => {
                    or_null(libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE))
                }
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_medium_class_has_one_size_that_fits() {
        let mut sizes = [0; MEDIUM_CLASSES];
        for wanted in LARGEST_SMALL + 1..=LARGEST_MEDIUM {
            let Kind::Medium { class, size } = Kind::of(wanted, 8) else {
                panic!("{wanted} is not medium")
            };
            assert!(size >= wanted && size.is_multiple_of(STEP));
            assert!([0, size].contains(&std::mem::replace(&mut sizes[class], size)));
        }
        assert!(sizes.is_sorted() && sizes[0] > 0);
    }

    #[test]
    fn a_block_keeps_its_bytes_through_every_kind() {
        let mut block: Vec<u32> = Vec::new();
        (0..3 << 20).for_each(|number| block.push(number));
        while !block.is_empty() {
            assert!(block.iter().copied().eq(0..block.len() as u32));
            block.truncate(block.len() / 3);
            block.shrink_to_fit();
        }
    }

    /// The tests of this program run on its allocator.
    #[test]
    fn blocks_keep_their_bytes_as_they_grow_and_shrink_on_other_threads() {
        let filled = |length: usize| {
            (0..length)
                .map(|at| (at + length) as u8)
                .collect::<Vec<u8>>()
        };
        let grow = move |length: usize| {
            let mut block = vec![0; length / 2];
            assert!(block.drain(..).all(|byte| byte == 0));
            for byte in filled(length) {
                block.reserve_exact(1);
                block.push(byte);
            }
            block
        };
        let threads = [0, 1, 2]
            .map(|first| std::thread::spawn(move || (first..2200).step_by(7).map(grow).collect()));
        for mut block in threads
            .into_iter()
            .flat_map(|thread| -> Vec<Vec<u8>> { thread.join().unwrap() })
        {
            let expected = filled(block.len());
            assert_eq!(block, expected);
            block.truncate(expected.len() / 3);
            block.shrink_to_fit();
            assert_eq!(block, expected[..expected.len() / 3]);
        }
    }
}
