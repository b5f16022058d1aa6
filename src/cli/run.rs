use std::path::PathBuf;

use hoglet::experiment::{RunOptions, run};
use hoglet::report::{figures, html, listing, terminal};
use hoglet::text::thousands;

use super::files::OutputKind;
use super::report::ReportFlags;
use super::{CliResult, Console, flags};

/// Load images, compute features, split, train and report
///
/// The learner is sgd for the classic experiment (labels 0 and 1 on MNIST's digits), or for two
/// classes with --max-iteration or --max-correct-count. Otherwise it is averaged.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet run train_binary.csv
  hoglet run train.csv --positive 1-9 --repeats 20
  hoglet run pictures/ --folds 5 --predictions predictions.csv --report run.html")]
pub struct Args {
    /// Run N seeds, counting up from --seed, and give their mean, spread and range
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: Option<u32>,
    /// Cross-validate on the training part with K folds, in place of a split
    #[arg(long, value_name = "K", conflicts_with_all = ["test", "test_size"])]
    folds: Option<usize>,
    /// Save the model of the first split's training rows; `hoglet train` uses all the rows
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Write the source, label, prediction and margin of each test image
    #[arg(long, value_name = "FILE.csv")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    experiment: flags::Experiment,
    #[command(flatten)]
    features: flags::Features,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut setup = self.experiment.build_setup(&[&self.features])?;
        setup.layers.refuse_prefixes("run", &["tune.", "metric"])?;
        setup.layers.check_steps(&[&setup.config])?;
        let model_file = setup.files.check_optional_output(&self.save, OutputKind::Model)?;
        let list_kind = OutputKind::Csv(listing::PREDICTIONS_HEADER);
        let list_file = setup.files.check_optional_output(&self.predictions, list_kind)?;
        let outputs = self.report.check_outputs(&mut setup.files)?;
        let result = console.run_with_progress(|progress| -> CliResult<_> {
            let task = setup.load_task()?;
            setup.layers.check_learners(&[task.resolve_learner(&setup.config)])?;
            let options = RunOptions {
                repeats: self.repeats.map(|repeats| repeats as usize),
                folds: self.folds,
                details: outputs.is_requested(),
                predictions: list_file.is_some(),
                skip_calibration: model_file.is_none(),
                progress: progress.clone(),
            };
            Ok(run(&setup.config, &task, &options)?)
        })?;
        let printed = console.print_result(&result, terminal::run);
        if let Some(file) = model_file {
            console.save_file("the model", &file, result.model.to_bytes())?;
            let (seen, all) = (result.train_rows, result.source.rows);
            console.print_note(format_args!(
                "It saw {} of the {} rows ({:.0}%).{}",
                thousands(seen),
                thousands(all),
                100.0 * seen as f64 / all as f64,
                if result.source.test.is_none() { " `hoglet train` fits all of them." } else { "" }
            ));
        }
        if let Some(file) = list_file {
            console.save_file("the predictions", &file, listing::format_predictions(&result)?)?;
        }
        outputs.save_result(console, &mut setup.files, &result, html::run, figures::render_run)?;
        printed
    }
}
