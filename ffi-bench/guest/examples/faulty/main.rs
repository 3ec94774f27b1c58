//! The real guest with a faulty allocator, for tests: it never frees, and three sizes make it trap.

#[path = "../../src/lib.rs"]
mod guest;
mod sizes;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    process, ptr,
};

use sizes::{ABORTS, READS_OUTSIDE_MEMORY, RECURSES};

struct Faulty;

#[global_allocator]
static ALLOCATOR: Faulty = Faulty;

// SAFETY: it hands out the system's blocks, and leaking them is sound.
unsafe impl GlobalAlloc for Faulty {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            // SAFETY: none is claimed. The address is beyond linear memory, so the host must trap.
            READS_OUTSIDE_MEMORY => unsafe {
                ptr::without_provenance::<*mut u8>(0xfff0_0000).read_volatile()
            },
            ABORTS => process::abort(),
            RECURSES => ptr::without_provenance_mut(recurse(0)),
            // SAFETY: the caller's promises are passed on.
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, _block: *mut u8, _layout: Layout) {}
}

/// It keeps nothing in linear memory, so it is the host's own stack that runs out.
fn recurse(depth: usize) -> usize {
    static AGAIN: fn(usize) -> usize = recurse;
    // SAFETY: a reference is valid to read.
    let again = unsafe { ptr::read_volatile(&AGAIN) };
    again(depth + 1) ^ depth
}
