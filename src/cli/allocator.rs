//! mimalloc, with an error message and exit code 1 in place of an abort when memory runs out.
//!
//! The library refuses its large arrays beforehand. This covers the rest, as under `ulimit -v`.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mimalloc::MiMalloc;

/// mimalloc asks for huge pages, which saves most of the time that filling a fresh array takes.
pub struct Allocator;

// SAFETY: each method passes its arguments to mimalloc unchanged, and returns its pointer or exits.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        exit_if_null(unsafe { MiMalloc.realloc(pointer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}

#[inline]
fn exit_if_null(pointer: *mut u8, size: usize) -> *mut u8 {
    if pointer.is_null() { exit_out_of_memory(size) } else { pointer }
}

#[cold]
fn exit_out_of_memory(size: usize) -> ! {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    if IS_EXITING.swap(true, Ordering::Relaxed) {
        // The thread that failed first reports and cleans up.
        std::thread::sleep(Duration::from_secs(1));
    } else {
        let _ = writeln!(
            std::io::stderr(),
            "error: out of memory: cannot allocate {size} more bytes; raise the process's memory limit, or use less data"
        );
        super::signals::abandon_outputs();
    }
    signal_hook::low_level::exit(1)
}
