use std::path::PathBuf;

use hoglet::config::Layers;
use hoglet::data::Part;
use hoglet::experiment::{PredictOptions, predict};
use hoglet::model::PredictError;
use hoglet::picture::Style;
use hoglet::report::{submission, terminal};
use hoglet::text::thousands;
use hoglet::{Error, Model};

use super::files::Files;
use super::flags::{self, Flags};
use super::output_kind::OutputKind;
use super::{CliResult, Console, console};

/// The maximum number of answers that --show draws.
const MAX_DRAWN_COUNT: usize = 50;

/// Label tables, pictures and directories with a saved model
///
/// Inputs are converted to match the model's training images. Where the input has labels, the
/// accuracy is given too.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet predict digits.safetensors test.csv -o submission.csv
  hoglet predict signs.safetensors photos/ --min-probability 0.9 --details -o labels.csv
  hoglet predict digits.safetensors photo.jpg scans/ --show
  hoglet predict digits.safetensors postcode.png --line")]
pub struct Args {
    /// A file that `hoglet train` or `hoglet run --save` wrote
    model: PathBuf,
    /// Pictures, directories of them, or any data that `hoglet run` takes, with or without labels
    #[arg(required = true, value_name = "INPUT", value_hint = clap::ValueHint::AnyPath)]
    #[arg(value_parser = flags::make_source_parser())]
    inputs: Vec<String>,
    /// Write Kaggle's ImageId,Label here, in place of listing the labels
    #[arg(long, short, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    /// Add the probability, the runner-up and the true label to the CSV, or the true label to the list
    #[arg(long)]
    details: bool,
    /// Give no label to images whose probability is below P, from 0 to 1
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    min_probability: Option<f64>,
    /// Draw the preprocessed images
    #[arg(long)]
    show: bool,
    /// Read each picture as a row of separate digits, left to right
    #[arg(long)]
    line: bool,
    /// How to prepare the images [default: as suits the training images]
    #[arg(long, value_name = "STYLE")]
    prepare: Option<Preparation>,
    /// The part to read, of an input that has two [default: test]
    #[arg(long)]
    part: Option<Part>,
    #[command(flatten)]
    reading: flags::Reading,
    /// The images are upright, although the training data needed --transpose
    #[arg(long, conflicts_with = "transpose")]
    no_transpose: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Preparation {
    /// Separate a digit from its background, and frame it as MNIST does
    Mnist,
    /// Convert the whole picture to the training size, range and polarity
    Plain,
    /// Do not frame, rescale or invert; pictures only become grey at the training size
    None,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let (mut layers, mut files) = (Layers::default(), Files::default());
        self.reading.apply_to(&mut layers)?;
        let as_is = self.prepare == Some(Preparation::None);
        if self.line && as_is {
            return Err("--line frames each digit, so it cannot be used with --prepare none".into());
        }
        files.add_inputs([&self.model])?;
        files.add_inputs(self.inputs.iter().filter(|input| *input != "-"))?;
        let output = files.check_optional_output(&self.output, OutputKind::Csv("ImageId,Label"))?;
        let model = Model::load(&self.model)?;
        let model = match self.prepare {
            Some(Preparation::Mnist) => model.with_style(Style::Mnist),
            Some(Preparation::Plain) => model.with_style(Style::Plain),
            Some(Preparation::None) | None => model,
        };
        let options = PredictOptions {
            data: layers.config()?.data,
            part: self.part.unwrap_or(Part::Test),
            require_part: self.part.is_some(),
            no_transpose: self.no_transpose,
            as_is,
            line: self.line,
            min_probability: self.min_probability,
            keep_images: if self.show { MAX_DRAWN_COUNT } else { 0 },
            ..PredictOptions::default()
        };
        let listed_count = if output.is_some() { options.keep_images } else { usize::MAX };
        let result = console
            .run_with_progress(|progress| {
                predict(
                    &model,
                    &self.inputs,
                    &PredictOptions { progress: progress.clone(), ..options },
                )
            })
            .map_err(|error| self.format_error(&error))?;
        files.add_inputs(&result.files)?;

        result.notes.iter().for_each(|note| console.print_note(note));
        let (count, failure_count) = (result.predictions.len(), result.failures.len());
        if let Some(output) = output.as_ref().filter(|_| count > 0) {
            let write =
                if self.details { submission::write_with_details } else { submission::write };
            write(&result, output)?;
            let count = thousands(count);
            console.print_note(format_args!(
                "Wrote {count} predictions to {}.",
                output.path().display()
            ));
        }
        let format_text =
            if self.details { terminal::predictions_with_details } else { terminal::predictions };
        console.print_result(&result, |result| format_text(result, listed_count))?;
        match result.failures.as_slice() {
            [] => Ok(()),
            [only] if count == 0 => Err(add_line_hint(only).into()),
            failures => {
                failures.iter().for_each(|failure| console::print_error(&add_line_hint(failure)));
                Err(format!(
                    "{failure_count} of {} inputs could not be labelled",
                    count + failure_count
                )
                .into())
            }
        }
    }

    /// Adds the flags of this command that have no config key.
    fn format_error(&self, error: &Error) -> String {
        match error {
            Error::Predict(PredictError::NoProbabilities) => {
                format!("{}: --min-probability: {error}", self.model.display())
            }
            Error::In { name, error }
                if matches!(**error, Error::Predict(PredictError::UnknownOrientation)) =>
            {
                format!(
                    "{name}: the training data needed --transpose, and a table does not declare its orientation; \
                 give --transpose if it is stored alike, or --no-transpose if it is upright"
                )
            }
            Error::Setting(_) => error.to_string().replace("min_probability", "--min-probability"),
            error => error.to_string(),
        }
    }
}

fn add_line_hint(failure: &str) -> String {
    let hint = if failure.ends_with("read it as a line") { " (--line)" } else { "" };
    format!("{failure}{hint}")
}
