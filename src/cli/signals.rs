//! SIGINT and SIGTERM: they stop a search early, and leave no temporary file.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hoglet::{OutputFile, Progress};

struct State {
    is_listening: bool,
    outputs: Vec<OutputFile>,
    search: Option<Progress>,
}

static STATE: Mutex<State> =
    Mutex::new(State { is_listening: false, outputs: Vec::new(), search: None });

/// While it lives, the first Ctrl-C stops a search.
pub struct StopGuard;

impl Drop for StopGuard {
    fn drop(&mut self) {
        lock_state().search = None;
    }
}

/// Until the guard is dropped, the first Ctrl-C asks `progress` to stop.
pub fn stop_on_interrupt(progress: &Progress) -> io::Result<StopGuard> {
    start_listener()?.search = Some(progress.clone());
    Ok(StopGuard)
}

/// Makes a signal delete the temporary file of `output`.
pub fn register_output(output: &OutputFile) -> io::Result<()> {
    start_listener()?.outputs.push(output.clone());
    Ok(())
}

/// Deletes every temporary file. The process must end next.
pub fn abandon_outputs() {
    std::mem::take(&mut lock_state().outputs).iter().for_each(OutputFile::abandon);
}

fn lock_state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_listener() -> io::Result<MutexGuard<'static, State>> {
    let mut state = lock_state();
    #[cfg(unix)]
    if !std::mem::replace(&mut state.is_listening, true) {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
        std::thread::Builder::new().spawn(move || {
            for signal in &mut signals {
                let search = lock_state().search.take();
                if let Some(search) = search.filter(|_| signal == SIGINT) {
                    search.request_stop();
                    continue;
                }
                abandon_outputs();
                // It fails only for a signal that it does not know.
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
    }
    Ok(state)
}
