use std::path::PathBuf;

use hoglet::data::{Part, Source};
use hoglet::experiment::{AuditOptions, Task, audit, tuned_learner};
use hoglet::report::{html, listing, terminal};

use super::files::OutputKind;
use super::report::save_page;
use super::{CliResult, Console, flags};

/// List identical images, and rank likely label errors
///
/// Each image is scored by a model that was trained on the other folds.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet data audit pictures/ --report audit.html
  hoglet data audit builtin:mnist --part test -o suspects.csv")]
pub struct Args {
    /// Write every suspect and every duplicate
    #[arg(long, short, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    /// Also write a page that shows the images
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The part to read, of a source that has two
    #[arg(long, default_value = "train")]
    part: Part,
    /// The number of folds [default: 5]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    #[command(flatten)]
    learning: flags::Learning,
    #[command(flatten)]
    features: flags::Features,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut setup = self.learning.build_setup(&[&self.features])?;
        setup.layers.refuse_prefixes("data audit", &["tune.", "metric", "split.test_size"])?;
        setup.layers.check_steps(&[&setup.config])?;
        setup.layers.check_learners(&[tuned_learner(&setup.config)])?;
        let list_kind = OutputKind::Csv(listing::AUDIT_HEADER);
        let list_file = setup.files.check_optional_output(&self.output, list_kind)?;
        let page_file = setup.files.check_optional_output(&self.report, OutputKind::Html)?;
        let result = console.run_with_progress(|progress| -> CliResult<_> {
            let task = Task::new(Source { train: setup.load_part(self.part)?, test: None })?;
            setup.fit_geometry(task.image_size())?;
            let options = AuditOptions { folds: self.folds, progress: progress.clone() };
            Ok(audit(&setup.config, &task, &options)?)
        })?;
        let printed = console.print_result(&result, terminal::audit);
        if let Some(file) = list_file {
            console.save_file("the findings", &file, listing::format_audit(&result)?)?;
        }
        save_page(console, page_file, |command| html::audit(&result, command))?;
        printed
    }
}
