//! Traps on demand when the hub next asks for room, which is in the middle of its answer.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

pub static BROKEN: AtomicBool = AtomicBool::new(false);

struct Breakable;

#[global_allocator]
static ALLOCATOR: Breakable = Breakable;

// SAFETY: every call that returns is the system allocator's.
unsafe impl GlobalAlloc for Breakable {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if BROKEN.load(Ordering::Relaxed) {
            std::process::abort();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}
