use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ValueEnum, ValueHint};
use hoglet::config::{ConfigError, Layers};
use hoglet::experiment::{Demo, Points, demo, demo_learner};
use hoglet::perceptron::{KernelKind, Learner};
use hoglet::report::{gif, terminal};

use super::files::{Files, OutputKind};
use super::flags::{Flags, parse_key_value, set_keys};
use super::{CliResult, Console};

/// Follow the textbook's perceptron on points in a plane, update by update
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet demo
  hoglet demo builtin:book4 --learner dual --gif book4.gif
  hoglet demo builtin:xor --kernel poly --gif xor.gif
  hoglet demo points.csv --kernel rbf --set train.kernel_gamma=2")]
pub struct Args {
    /// builtin:book, builtin:book4, builtin:xor, a CSV of x1,x2,label, or - for standard input
    #[arg(default_value = "builtin:book", value_hint = ValueHint::FilePath)]
    points: String,
    /// The kind of perceptron [default: primal, or dual with --kernel]
    #[arg(long, value_name = "NAME", value_parser = make_learner_parser())]
    learner: Option<Learner>,
    /// dual, kernel: the kernel [default: linear for dual, rbf for kernel]
    #[arg(long, value_name = "NAME")]
    kernel: Option<KernelKind>,
    /// The size of an update [default: 1]
    #[arg(long, value_name = "STEP", allow_negative_numbers = true)]
    learning_step: Option<f64>,
    /// The most sweeps through the points [default: 1000]
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,
    /// kernel: seeds the order of the points [default: 23323]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Set a key of [train], as in --set train.degree=3
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_key_value)]
    set: Vec<(String, String)>,
    /// Animate the line, or a kernel's regions
    #[arg(long, value_name = "FILE.gif", help_heading = "Output")]
    gif: Option<PathBuf>,
}
set_keys!(Args: "train." { learner, kernel, learning_step, epochs } "" { seed });

fn make_learner_parser() -> impl TypedValueParser<Value = Learner> {
    PossibleValuesParser::new(Demo::LEARNERS.iter().filter_map(Learner::to_possible_value))
        .try_map(|name| Learner::from_str(&name, false))
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut layers = Layers::default();
        self.apply_to(&mut layers)?;
        for (key, value) in &self.set {
            layers.set_text(&format!("--set {key}"), key, value)?;
        }
        let config = layers.config()?;
        let learner = demo_learner(&config)?;
        layers.check_learners(&[learner])?;
        layers.refuse_flags("", |key| match key.strip_prefix("train.") {
            None if key == "seed" => (learner.learner != Some(Learner::Kernel))
                .then(|| "only --learner kernel shuffles the points".to_owned()),
            None | Some("copies" | "rotation" | "scale" | "shift" | "elastic") => {
                Some("it is about images, and the demo has points".to_owned())
            }
            Some(_) => None,
        })?;
        let mut files = Files::default();
        files.add_inputs([&self.points])?;
        let gif_file = files.check_optional_output(&self.gif, OutputKind::Gif)?;

        let points = Points::read(&self.points)?;
        let result = console.run_with_progress(|progress| demo(&config, points, progress))?;
        let printed = console.print_result(&result, terminal::demo);
        if let Some(file) = gif_file {
            console.save_file("the animation", &file, gif::animation(&result))?;
        }
        printed
    }
}
