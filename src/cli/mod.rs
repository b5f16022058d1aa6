//! The command line: flags in, library calls, text and files out.

mod allocator;
mod audit;
mod compare;
mod console;
mod data;
mod demo;
mod export;
mod features;
mod files;
mod flags;
mod key_flags;
mod output_kind;
mod predict;
mod report;
mod run;
mod signals;
mod train;
mod tune;

use std::ffi::OsString;
use std::process::ExitCode;

pub use allocator::Allocator;
use clap::{CommandFactory, Parser, Subcommand};
use console::{CliResult, Console};

/// Classify small images with HOG features and perceptrons
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
With no command, hoglet runs the classic MNIST binary experiment.

Examples:
  hoglet
  hoglet run train_binary.csv --repeats 20
  hoglet train builtin:mnist --config builtin:fast -o digits.safetensors
  hoglet predict digits.safetensors photo.jpg

Environment:
  HOGLET_SIMD  Caps the instruction set: avx512, avx2, sse4 or scalar
  NO_COLOR     Turns colour off"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
    /// The most threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "Output", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Train(train::Args),
    Compare(compare::Args),
    Tune(tune::Args),
    Predict(predict::Args),
    Features(features::Args),
    Export(export::Args),
    Demo(demo::Args),
    #[command(subcommand)]
    Data(data::Command),
    /// Print a script that completes commands and flags in a shell
    #[command(
        after_help = "Examples:\n  hoglet completions bash > ~/.local/share/bash-completion/completions/hoglet\n  hoglet completions fish > ~/.config/fish/completions/hoglet.fish"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !hoglet::is_panic_caught() {
            default_hook(panic);
        }
    }));
    let cli = Cli::parse_from(insert_default_subcommand(std::env::args_os().collect()));
    match run_command(cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::print_error(&error);
            ExitCode::FAILURE
        }
    }
}

/// Makes `run` the command when the arguments start with a flag and name no other. Only the global
/// flags can precede a command, so the value of any other flag is never taken for one.
fn insert_default_subcommand(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let mut words = arguments.iter().skip(1).map(|word| word.to_str().unwrap_or_default());
    let starts_with_flag = words.clone().next().is_none_or(|first| first.starts_with('-'));
    let has_command = loop {
        match words.next() {
            Some("--threads") => drop(words.next()),
            Some("--json" | "--quiet" | "-q") => {}
            Some(word) if word.starts_with("--threads=") => {}
            Some("-h" | "--help" | "help" | "-V" | "--version") => break true,
            word => break word.is_some_and(Command::has_subcommand),
        }
    };
    if starts_with_flag && !has_command {
        arguments.insert(arguments.len().min(1), "run".into());
    }
    arguments
}

fn run_command(Cli { command, console, threads }: Cli) -> CliResult {
    hoglet::InstructionSet::selected()?;
    if let Some(threads) = threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match command {
        Command::Run(args) => args.run_command(&console),
        Command::Train(args) => args.run_command(&console),
        Command::Compare(args) => args.run_command(&console),
        Command::Tune(args) => args.run_command(&console),
        Command::Predict(args) => args.run_command(&console),
        Command::Features(args) => args.run_command(&console),
        Command::Export(args) => args.run_command(&console),
        Command::Demo(args) => args.run_command(&console),
        Command::Data(command) => command.run_command(&console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hoglet", &mut script);
            console::write_stdout(&script)
        }
    }
}
