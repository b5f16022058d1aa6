//! Runs the library's work without the GIL, on a thread pool that survives a fork.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hoglet::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The pool of this process. A forked child has none of its parent's threads, so it builds its own
/// pool, which rayon's global one cannot do. The parent's is leaked: dropping it would signal them.
fn get_pool(_gil: Python<'_>) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((process_id, pool)) = *current
        && process_id == std::process::id()
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().thread_name(|index| format!("hoglet-{index}")).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(current.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

/// Runs `work` on the pool while this thread polls for signals. If a handler raises, as Ctrl-C's
/// does, it requests a stop, waits for `work` to return, and returns that exception.
pub fn run_interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Progress) -> T + Send,
) -> PyResult<T> {
    let (pool, progress) = (get_pool(py)?, &Progress::default());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(progress))));
            loop {
                match receiver.recv_timeout(SIGNAL_POLL_INTERVAL) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| progress.request_stop())?,
                    Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                }
            }
        })
    })
}

/// `0..count` in chunks of `chunk_size`, until `progress` requests a stop.
pub fn iterate_chunks(
    count: usize,
    chunk_size: usize,
    progress: &Progress,
) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..count).step_by(chunk_size).take_while(|_| !progress.stop_requested());
    starts.map(move |start| start..count.min(start + chunk_size))
}
