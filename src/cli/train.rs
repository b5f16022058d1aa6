use std::path::PathBuf;

use hoglet::config::{ConfigError, Layers};
use hoglet::experiment::{train, tuned_learner};
use hoglet::report::terminal;

use super::files::OutputKind;
use super::flags::{self, Flags, set_keys};
use super::{CliResult, Console};

/// Train a model on all the training rows, and save it
///
/// The learner is averaged unless told otherwise. The model gives calibrated probabilities. If there
/// is a test part, it is scored once and never trained on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet train pictures/ -o signs.safetensors
  hoglet train builtin:mnist --config builtin:best -o digits.safetensors")]
pub struct Args {
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// Report the accuracy on this data
    #[arg(long, value_name = "DATA", value_parser = flags::make_source_parser())]
    test: Option<String>,
    #[command(flatten)]
    learning: flags::Learning,
    #[command(flatten)]
    features: flags::Features,
}
set_keys!(Args: "data." { test });

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut setup = self.learning.build_setup(&[&self, &self.features])?;
        let ignored = ["tune.", "metric", "split.test_size", "split.stratify"];
        setup.layers.refuse_prefixes("train", &ignored)?;
        setup.layers.check_steps(&[&setup.config])?;
        setup.layers.check_learners(&[tuned_learner(&setup.config)])?;
        let file = setup.files.check_output(&self.output, OutputKind::Model)?;
        let result = console.run_with_progress(|progress| -> CliResult<_> {
            let task = setup.load_task()?;
            Ok(train(&setup.config, &task, progress)?)
        })?;
        let printed = console.print_result(&result, terminal::training);
        console.save_file("the model", &file, result.model.to_bytes())?;
        printed
    }
}
