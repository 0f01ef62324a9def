//! Gives freed memory back to the system. Left alone, glibc keeps what the largest picture needed,
//! once for each thread that has handled one.

/// Blocks from this size up are mapped singly, and so unmapped when freed.
#[cfg(target_env = "gnu")]
const LARGE_BLOCK_BYTES: i32 = 512 << 10;

/// Makes freed memory go back to the system. Call it before any thread starts.
pub fn configure_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set the allocator's parameters, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_BYTES);
    }
}

/// Returns the free pages between blocks too.
pub fn trim_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes the allocator's lock and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
