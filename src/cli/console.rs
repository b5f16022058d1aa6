//! Results go to stdout; progress, notes and errors to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use hoglet::text::for_terminal;
use hoglet::{OutputFile, Progress};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::key_flags::append_flags;

pub type CliResult<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Work shorter than this shows no bar.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

static IS_STDOUT_RESERVED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Console {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
}

impl Console {
    /// Prints `result` as JSON, or as `describe` formats it. It goes to stderr if an output file
    /// has taken stdout.
    pub fn print_result<T: Serialize>(
        &self,
        result: &T,
        describe: impl FnOnce(&T) -> String,
    ) -> CliResult {
        let text = if self.json {
            serde_json::to_string(result)? + "\n"
        } else {
            append_flags(&describe(result))
        };
        if !IS_STDOUT_RESERVED.load(Ordering::Relaxed) {
            return write_stdout(text.as_bytes());
        }
        if self.json || !self.quiet {
            let _ = io::stderr().write_all(text.as_bytes());
        }
        Ok(())
    }

    pub fn print_note(&self, text: impl Display) {
        if !self.quiet {
            write_stderr(&text.to_string());
        }
    }

    /// Writes a file, and says so.
    pub fn save_file(
        &self,
        what: &str,
        file: &OutputFile,
        contents: impl AsRef<[u8]>,
    ) -> CliResult {
        file.write_bytes(contents)?;
        if file.path() != "-" {
            self.print_note(format_args!("Wrote {what} to {}.", file.path().display()));
        }
        Ok(())
    }

    /// Does `work`, and shows its progress on a terminal once it has taken a second.
    pub fn run_with_progress<T>(&self, work: impl FnOnce(&Progress) -> T) -> T {
        let progress = &Progress::default();
        if self.quiet || !io::stderr().is_terminal() {
            return work(progress);
        }
        std::thread::scope(|scope| {
            // Dropping the sender, on return or on a panic, ends the drawing.
            let (_sender, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                draw_progress(progress, |wait| {
                    finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout)
                })
            });
            work(progress)
        })
    }
}

fn draw_progress(progress: &Progress, is_running_after: impl Fn(Duration) -> bool) {
    if !is_running_after(PROGRESS_DELAY) {
        return;
    }
    let bar = ProgressBar::no_length();
    loop {
        let (stage, done, total) = progress.status();
        let stage = if stage.is_empty() { "reading" } else { stage };
        let is_new = bar.message() != stage;
        if is_new {
            let template = if total == 0 {
                "{msg} {spinner}"
            } else {
                "{msg} {wide_bar} {percent:>3}%, {eta} left"
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        }
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if is_new {
            bar.reset_eta();
        }
        bar.set_message(stage);
        if !is_running_after(REDRAW_INTERVAL) {
            return bar.finish_and_clear();
        }
    }
}

/// Gives stdout to an output file, so that no report text is mixed into it.
pub fn reserve_stdout() -> io::Result<()> {
    match IS_STDOUT_RESERVED.swap(true, Ordering::Relaxed) {
        true => Err(io::Error::other("another output already goes to standard output")),
        false => Ok(()),
    }
}

/// Writes to stdout. A reader that has gone, as `head` does, is no error.
pub fn write_stdout(bytes: &[u8]) -> CliResult {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn print_error(error: &dyn Display) {
    write_stderr(&format!("error: {error}"));
}

fn write_stderr(line: &str) {
    // With stderr closed, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", for_terminal(&append_flags(line)));
}
