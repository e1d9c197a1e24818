//! Asks for a heap of huge pages, as faults on small ones take about a tenth of a run on a large file.
//!
//! An allocator that does this by itself, mimalloc, was measured too. It is a little faster, but needs half as much
//! memory again, and a C compiler.

/// Call it before any thread starts. It changes only speed, and does nothing where it cannot work.
pub(crate) fn prefer_huge_pages(input_length: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        /// Only the main arena can be advised from here, and more threads than this would queue for it.
        const MOST_THREADS: usize = 4;

        // Address space only: no page exists until it is used.
        let reserved = input_length.saturating_mul(24).clamp(256 << 20, 1 << 30);
        if std::thread::available_parallelism().is_ok_and(|threads| threads.get() <= MOST_THREADS) {
            // SAFETY: `mallopt` sets the allocator's parameters while there is one thread, `sbrk(0)` only reads, and
            // this advice changes neither the contents nor the protection of any memory.
            unsafe {
                let start = libc::sbrk(0);
                libc::mallopt(libc::M_ARENA_MAX, 1);
                libc::mallopt(libc::M_MMAP_THRESHOLD, 4 * HUGE_PAGE as i32);
                libc::mallopt(libc::M_TOP_PAD, reserved as i32);
                libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
                // The heap grows, by the padding too, to serve this.
                drop(std::hint::black_box(Vec::<u8>::with_capacity(HUGE_PAGE)));
                libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as i32);
                let start = start.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
                libc::madvise(start, libc::sbrk(0).addr().saturating_sub(start.addr()), libc::MADV_HUGEPAGE);
            }
        }
    }
}
