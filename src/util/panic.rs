//! Turns the panic of a third-party decoder into a value.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static IS_CAUGHT: Cell<bool> = const { Cell::new(false) });

/// Runs a decoder that may panic on a damaged file, and returns `None` if it does.
pub(crate) fn catch_decoder_panic<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let was_caught = IS_CAUGHT.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_CAUGHT.set(was_caught);
    result.ok()
}

/// Whether a panic on this thread will become an error, so that a panic hook need not print it.
#[doc(hidden)]
pub fn is_panic_caught() -> bool {
    IS_CAUGHT.get()
}
