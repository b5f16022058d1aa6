use std::path::Path;

use hoglet::experiment::{CompareOptions, Perturbation, Variant, compare};
use hoglet::features::FeatureSet;
use hoglet::report::{figures, html, terminal};

use super::report::ReportFlags;
use super::{CliResult, Console, flags};

/// Compare raw pixels with HOG, or any settings, on the same splits
///
/// By default it trains sgd, mini-batch and averaged on raw pixels and on HOG, with logistic
/// regression and the majority class as references. --learner, --train-sizes and --perturb narrow it
/// to one learner. Differences are paired by split.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet compare
  hoglet compare --learner sgd --against train.learner=mini-batch
  hoglet compare train.csv --against tuned.toml --against builtin:fast --folds 5
  hoglet compare builtin:mnist --train-sizes 100,1000,10000
  hoglet compare builtin:mnist --perturb shift=2 --perturb noise=25")]
pub struct Args {
    /// Compare with a config file, a preset or KEY=VALUE, applied over the other settings; may be repeated
    #[arg(long, value_name = "VARIANT")]
    against: Vec<String>,
    /// Train on nested stratified subsets of these sizes, such as 100,1000,10000
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = parse_size, allow_hyphen_values = true)]
    train_sizes: Vec<usize>,
    /// Also test on changed images: shift=PIXELS, rotate=DEGREES, noise=GREY_LEVELS or contrast=FACTOR; may be repeated
    #[arg(long, value_name = "KIND=AMOUNT")]
    perturb: Vec<Perturbation>,
    /// The number of seeds, counting up from --seed [default: 20, or 1 with --folds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: Option<u32>,
    /// Cross-validate the training part with K folds, in place of a split
    #[arg(long, value_name = "K", conflicts_with_all = ["test", "test_size"])]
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
        if self.against.is_empty() {
            setup.layers.refuse_flags("features", |_| {
                Some("raw pixels and HOG are both compared unless --against is given".to_owned())
            })?;
            setup.config.features = FeatureSet::Hog;
        }
        let variants = self.against.iter().map(|text| read_variant(&mut setup, text));
        let defaults = CompareOptions::default();
        let default_repeats = if self.folds.is_some() { 1 } else { defaults.repeats };
        let mut options = CompareOptions {
            repeats: self.repeats.map_or(default_repeats, |repeats| repeats as usize),
            folds: self.folds,
            variants: variants.collect::<CliResult<_>>()?,
            train_sizes: self.train_sizes,
            perturbations: self.perturb,
            ..defaults
        };
        let configs = options.variants.iter().map(Variant::config).chain([&setup.config]);
        setup.layers.check_steps(&Vec::from_iter(configs))?;
        setup.layers.refuse_prefixes("compare", &["tune."])?;
        let outputs = self.report.check_outputs(&mut setup.files)?;
        let result = console.run_with_progress(|progress| -> CliResult<_> {
            let task = setup.load_task()?;
            setup.layers.check_learners(&options.list_learners(&setup.config, &task)?)?;
            options.progress = progress.clone();
            Ok(compare(&setup.config, &task, &options)?)
        })?;
        let printed = console.print_result(&result, terminal::comparison);
        outputs.save_result(
            console,
            &mut setup.files,
            &result,
            html::comparison,
            figures::render_comparison,
        )?;
        printed
    }
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().map_err(|_| "a training size is a whole number of images")
}

/// `text` is a setting if it has `=` and does not name a file.
fn read_variant(setup: &mut flags::Setup, text: &str) -> CliResult<Variant> {
    let path = Path::new(text);
    if let (false, Ok((key, value))) = (path.exists(), flags::parse_key_value(text)) {
        return Ok(Variant::from_setting(&setup.layers, "--against", &key, &value)?);
    }
    let variant = Variant::from_file(&setup.layers, path)?;
    setup.files.add_inputs([path])?;
    Ok(variant)
}
