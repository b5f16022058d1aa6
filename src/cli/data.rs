use std::path::{Path, PathBuf};
use std::time::Instant;

use hoglet::data::Part;
use hoglet::report::dataset::{Overview, extent, write_csv};
use hoglet::text::for_terminal;

use super::files::OutputKind;
use super::flags::{self, Setup};
use super::{CliResult, Console, audit};

/// Show, check or convert a data set
#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the rows, the image size, the classes, the layout that was inferred, and a few images
    #[command(after_help = "Examples:
  hoglet data show train.csv
  hoglet data show builtin:mnist --part test
  hoglet data show emnist-letters-train-images-idx3-ubyte.gz --transpose")]
    Show(Input),
    /// Write the plain CSV: label,pixel0,… and whole numbers from 0 to 255
    #[command(after_help = "Examples:
  hoglet data export -o train_binary.csv
  hoglet data export mnist.npz --part test --classes 3,8 -o test.csv")]
    Export {
        /// The file to write, or - for standard output
        #[arg(long, short, value_name = "FILE.csv")]
        output: PathBuf,
        #[command(flatten)]
        input: Input,
    },
    Audit(Box<audit::Args>),
}

#[derive(clap::Args)]
pub struct Input {
    /// The part to read, of a source that has two
    #[arg(long, default_value = "train")]
    part: Part,
    #[command(flatten)]
    data: flags::Data,
    #[command(flatten)]
    settings: flags::Settings,
}

impl Command {
    pub fn run_command(self, console: &Console) -> CliResult {
        match self {
            Self::Show(input) => {
                let mut setup = input.build_setup()?;
                let start = Instant::now();
                let dataset = console.run_with_progress(|_| setup.load_part(input.part))?;
                let overview = Overview::new(&dataset, input.part, start.elapsed(), &setup.config);
                console.print_result(&overview, Overview::to_text)
            }
            Self::Audit(args) => args.run_command(console),
            Self::Export { output, input } => input.export_csv(&output, console),
        }
    }
}

impl Input {
    fn build_setup(&self) -> CliResult<Setup> {
        let setup = self.settings.build_setup(&[&self.data])?;
        let ignored = [
            "seed",
            "metric",
            "features",
            "preprocess.",
            "transform.",
            "train.",
            "tune.",
            "split.test_size",
            "split.stratify",
        ];
        setup.layers.refuse_prefixes("data", &ignored)?;
        Ok(setup)
    }

    fn export_csv(&self, path: &Path, console: &Console) -> CliResult {
        let mut setup = self.build_setup()?;
        let file = setup.files.check_output(path, OutputKind::Csv("pixel0,"))?;
        let dataset = console.run_with_progress(|_| setup.load_part(self.part))?;
        dataset
            .notes
            .iter()
            .for_each(|note| console.print_note(format_args!("{}: {note}", dataset.name)));
        let size = dataset.size();
        if size.width != size.height {
            console.print_note(format_args!(
                "A CSV does not hold the images' size: read it with --window {}x{}.",
                size.width, size.height
            ));
        }
        file.write(|file| write_csv(&dataset, file))?;
        if path == "-" {
            return Ok(());
        }
        let (output, rows) = (path.display().to_string(), dataset.rows());
        let result = serde_json::json!({ "output": output, "rows": rows, "notes": dataset.notes, "config": setup.config });
        console.print_result(&result, |_| {
            for_terminal(&format!("Wrote {} to {output}.", extent(&dataset))) + "\n"
        })
    }
}
