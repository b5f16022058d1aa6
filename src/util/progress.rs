//! How far long work has come, and a way to ask it to stop.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// A handle that long work writes to and another thread reads. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    stage: Mutex<&'static str>,
    done: AtomicU64,
    total: AtomicU64,
    stop: AtomicBool,
}

impl Progress {
    /// The name of the current stage, its steps done, and its steps in all (0 when unknown).
    pub fn status(&self) -> (&'static str, u64, u64) {
        let stage = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        (*stage, self.0.done.load(Relaxed), self.0.total.load(Relaxed))
    }

    /// Asks a search to end early with its best result so far.
    pub fn request_stop(&self) {
        self.0.stop.store(true, Relaxed);
    }

    /// Whether [`request_stop`](Self::request_stop) was called.
    pub fn stop_requested(&self) -> bool {
        self.0.stop.load(Relaxed)
    }

    pub(crate) fn begin_stage(&self, stage: &'static str, total: usize) {
        let mut current = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        *current = stage;
        self.0.done.store(0, Relaxed);
        self.0.total.store(total as u64, Relaxed);
    }

    pub(crate) fn advance_by(&self, steps: usize) {
        self.0.done.fetch_add(steps as u64, Relaxed);
    }
}
