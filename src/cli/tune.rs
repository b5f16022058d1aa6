use std::path::PathBuf;

use hoglet::experiment::{TuneOptions, list_searched_learners, tune};
use hoglet::report::{figures, html, leaderboard, terminal};

use super::files::OutputKind;
use super::report::ReportFlags;
use super::{CliResult, Console, flags};

/// Search for the best settings
///
/// By default it varies the HOG settings that you have not set. A [tune] table lists values for any
/// key of [hog], [preprocess], [transform] and [train], and for features. Candidates are ranked on
/// the training part; the test set is scored once, at the end. Ctrl-C keeps the best so far. The
/// default learner is averaged.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet tune builtin:mnist -o best.toml --leaderboard board.csv
  hoglet tune train.csv --set 'tune.bins=[6, 9, 12]' --exhaustive --folds 5
  hoglet tune train.csv --set 'tune.learner=[\"averaged\", \"kernel\"]' --metric macro-f1
  hoglet run --config best.toml")]
pub struct Args {
    /// Write the settings that repeat the winner
    #[arg(long, short, value_name = "FILE.toml")]
    output: Option<PathBuf>,
    /// Write every candidate's score
    #[arg(long, value_name = "FILE.csv")]
    leaderboard: Option<PathBuf>,
    /// Train every candidate on all the rows, and drop none early
    #[arg(long)]
    exhaustive: bool,
    /// Cross-validate with K folds, in place of holding out a fifth [default: 5 below 5,000 training rows]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    #[command(flatten)]
    ranking: flags::Ranking,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    experiment: flags::Experiment,
    #[command(flatten)]
    features: flags::Features,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut setup = self.experiment.build_setup(&[&self.ranking, &self.features])?;
        setup.layers.check_learners(&list_searched_learners(&setup.config))?;
        setup.layers.check_steps(&[&setup.config])?;
        let config_file = setup.files.check_optional_output(&self.output, OutputKind::Config)?;
        let leaderboard_kind = OutputKind::Csv("rank,validation_accuracy");
        let leaderboard_file =
            setup.files.check_optional_output(&self.leaderboard, leaderboard_kind)?;
        let outputs = self.report.check_outputs(&mut setup.files)?;
        let result = console.run_with_progress(|progress| -> CliResult<_> {
            let task = setup.load_task()?;
            let _stop_guard = super::signals::stop_on_interrupt(progress)?;
            Ok(tune(
                &setup.config,
                &task,
                &TuneOptions {
                    exhaustive: self.exhaustive,
                    folds: self.folds,
                    progress: progress.clone(),
                },
            )?)
        })?;
        let printed = console.print_result(&result, terminal::tuning);
        if let Some(file) = config_file {
            console.save_file(
                "the winner's config",
                &file,
                result.format_best_config(Some(file.path())),
            )?;
        }
        if let Some(file) = leaderboard_file {
            console.save_file("the leaderboard", &file, leaderboard::to_csv(&result))?;
        }
        outputs.save_result(
            console,
            &mut setup.files,
            &result,
            html::tuning,
            figures::render_tuning,
        )?;
        printed
    }
}
