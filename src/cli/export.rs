use std::path::PathBuf;

use hoglet::{Error, Model};

use super::files::Files;
use super::output_kind::OutputKind;
use super::{CliResult, Console};

/// Write a two-class linear HOG model as an OpenCV file with its SVMDetector
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet run --save zeros.safetensors
  hoglet export zeros.safetensors -o hog.xml")]
pub struct Args {
    /// A file that `hoglet train` or `hoglet run --save` wrote
    model: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "FILE.xml")]
    output: PathBuf,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut files = Files::default();
        files.add_inputs([&self.model])?;
        let file = files.check_output(&self.output, OutputKind::OpenCv)?;
        let model = Model::load(&self.model)?;
        let xml =
            model.to_opencv_xml().map_err(|error| Error::from(error).of(self.model.display()))?;
        file.write_bytes(xml)?;
        let (output, detects) =
            (self.output.display().to_string(), &model.perceptron().classes()[1]);
        let result = serde_json::json!({ "output": output, "detects": detects, "config": model.trained_with()["config"] });
        console.print_result(&result, |_| {
            hoglet::text::for_terminal(&format!(
                "Wrote {output}. A detection means the label {detects}."
            )) + "\n"
        })
    }
}
