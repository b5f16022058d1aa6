//! The flags that commands share, and the config keys that they set.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use hoglet::config::{ConfigError, Layers};
use hoglet::data::{self, ChannelOrder, Dataset, LabelColumn, LabelSet, Part};
use hoglet::experiment::Task;
use hoglet::features::FeatureSet;
use hoglet::perceptron::{ClassWeight, KernelKind, Learner};
use hoglet::{Config, Size};

use super::CliResult;
use super::files::Files;

/// A group of flags.
pub trait Flags {
    fn apply_to(&self, layers: &mut Layers) -> Result<(), ConfigError>;
}

/// Sets `table.field` for each field that was given, on behalf of the flag `--field`.
macro_rules! set_keys {
    ($flags:ty: $($table:literal { $($field:ident),* })* $(; $switch:ident => $key:literal = $value:literal)*) => {
        impl Flags for $flags {
            fn apply_to(&self, layers: &mut Layers) -> Result<(), ConfigError> {
                let flag = |field: &str| format!("--{}", field.replace('_', "-"));
                $($(if let Some(value) = &self.$field {
                    layers.set(&flag(stringify!($field)), concat!($table, stringify!($field)), value)?;
                })*)*
                $(if self.$switch {
                    layers.set(&flag(stringify!($switch)), $key, $value)?;
                })*
                Ok(())
            }
        }
    };
}
pub(super) use set_keys;

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// A TOML file of settings, builtin:fast, builtin:best or builtin:general
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// An OpenCV HOG file, in XML, YAML or JSON; it beats --config, and flags beat both
    #[arg(long, value_name = "FILE")]
    hog: Option<PathBuf>,
    /// Set any config key, as in --set hog.sigma=3
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_key_value)]
    set: Vec<(String, String)>,
    /// The size of the images, such as 28 or 32x16; it also shapes flat rows [default: that of the images]
    #[arg(long, value_name = "SIZE")]
    window: Option<Size>,
}
set_keys!(Settings: "hog." { window });

pub fn parse_key_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()))
        .ok_or("write it as KEY=VALUE")
}

impl Settings {
    /// Lays the config files and then `groups` over the defaults.
    pub fn build_setup(&self, groups: &[&dyn Flags]) -> CliResult<Setup> {
        let mut layers = Layers::default();
        if let Some(path) = &self.config {
            layers.read_toml(path)?;
        }
        if let Some(path) = &self.hog {
            layers.read_opencv(path)?;
        }
        self.apply_to(&mut layers)?;
        groups.iter().try_for_each(|group| group.apply_to(&mut layers))?;
        for (key, value) in &self.set {
            layers.set_text(&format!("--set {key}"), key, value)?;
        }
        let (config, mut files) = (layers.config()?, Files::default());
        files.add_inputs(self.config.iter().chain(&self.hog))?;
        files.add_inputs(std::iter::once(&config.data.source).chain(&config.data.test))?;
        Ok(Setup { layers, config, files })
    }
}

/// A command's settings, and the files that it touches.
pub struct Setup {
    pub layers: Layers,
    pub config: Config,
    pub files: Files,
}

impl Setup {
    /// Reads the data, and fits the geometry to it.
    pub fn load_task(&mut self) -> CliResult<Task> {
        let task = Task::load(&self.config)?;
        self.files.add_source(task.source())?;
        self.fit_geometry(task.image_size())?;
        if let Some(test) = &task.source().test {
            self.layers.refuse_flags("split.", |key| {
                let reason = || format!("there is no split: the test rows are {}", test.name);
                ["test_size", "stratify"].contains(&key).then(reason)
            })?;
        }
        Ok(task)
    }

    /// Fits what the user has not set of the HOG geometry to images of `size`, and checks it.
    pub fn fit_geometry(&mut self, size: Size) -> Result<(), ConfigError> {
        self.config = self.config.fit_to(size);
        self.layers.check_geometry(&self.config)
    }

    /// Reads one part of the data.
    pub fn load_part(&mut self, part: Part) -> CliResult<Dataset> {
        let dataset = data::load_part(&self.config.data_options(), part, self.config.hog.window)?;
        self.files.add_inputs(&dataset.files)?;
        Ok(dataset)
    }
}

/// How to read labelled images.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct Reading {
    /// The label column of a table: its name, first or last [default: inferred]
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<LabelColumn>,
    /// Keep only these labels, such as 3,8
    #[arg(long, value_name = "LABELS", allow_hyphen_values = true)]
    classes: Option<LabelSet>,
    /// Take each picture's label from its file name: the first capture, as in '^([a-z]+)_'
    #[arg(long, value_name = "REGEX")]
    label_pattern: Option<String>,
    /// Where the three colours of a flat row are: first (RR…GG…BB…) or last (RGBRGB…) [default: inferred]
    #[arg(long, value_name = "ORDER")]
    channel_order: Option<ChannelOrder>,
    /// Swap each image's rows and columns, as EMNIST needs
    #[arg(long)]
    transpose: bool,
}
set_keys!(Reading: "data." { label_column, classes, label_pattern, channel_order }; transpose => "data.transpose" = true);

#[derive(Args)]
pub struct Data {
    /// A file, a directory, - for standard input, builtin:mnist or builtin:mnist-binary [default: builtin:mnist-binary]
    #[arg(value_name = "DATA", help_heading = "Arguments", value_hint = clap::ValueHint::AnyPath, value_parser = make_source_parser())]
    source: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Make these labels, such as 1-9, class 1, and the rest class 0
    #[arg(long, value_name = "LABELS", allow_hyphen_values = true, help_heading = "Data")]
    positive: Option<LabelSet>,
    /// Resize pictures as they are read [default for mixed sizes: --window, or their median shape within 64x64]
    #[arg(long, value_name = "WxH", help_heading = "Data")]
    resize: Option<Size>,
}

impl Flags for Data {
    fn apply_to(&self, layers: &mut Layers) -> Result<(), ConfigError> {
        self.source.iter().try_for_each(|source| layers.set("DATA", "data.source", source))?;
        self.positive
            .iter()
            .try_for_each(|labels| layers.set("--positive", "data.positive", labels))?;
        self.resize.iter().try_for_each(|size| layers.set("--resize", "data.resize", size))?;
        self.reading.apply_to(layers)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Features")]
pub struct Features {
    /// What describes an image [default: hog]
    #[arg(long, value_name = "SET")]
    features: Option<FeatureSet>,
}
set_keys!(Features: "" { features });

#[derive(Args)]
#[command(next_help_heading = "Features")]
pub struct Hog {
    /// The area that is normalised together [default: 14, scaled to the images]
    #[arg(long, value_name = "SIZE")]
    block: Option<Size>,
    /// The step between blocks [default: 7, scaled to the images]
    #[arg(long, value_name = "SIZE")]
    stride: Option<Size>,
    /// The area of one histogram [default: 7, scaled to the images]
    #[arg(long, value_name = "SIZE")]
    cell: Option<Size>,
    /// The orientations in a histogram [default: 9]
    #[arg(long, value_name = "N")]
    bins: Option<usize>,
    /// The width of the Gaussian over a block [default: the larger of 4 and (block width + height) / 7]
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true)]
    sigma: Option<f64>,
    /// Shear each image upright first
    #[arg(long)]
    deskew: bool,
}
set_keys!(Hog: "hog." { block, stride, cell, bins, sigma }; deskew => "preprocess.deskew" = true);

#[derive(Args)]
#[command(next_help_heading = "Split")]
pub struct Split {
    /// Test on this data, in place of a split
    #[arg(long, value_name = "DATA", value_hint = clap::ValueHint::AnyPath, value_parser = make_source_parser())]
    test: Option<String>,
    /// The share of the rows to test on [default: 0.33]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    test_size: Option<f64>,
    /// Split without regard to the classes
    #[arg(long)]
    no_stratify: bool,
}
set_keys!(Split: "data." { test } "split." { test_size }; no_stratify => "split.stratify" = false);

#[derive(Args)]
#[command(next_help_heading = "Split")]
pub struct Groups {
    /// Let identical images fall on both sides of a split, as scikit-learn does
    #[arg(long)]
    keep_duplicates: bool,
    /// Keep the rows with one value in this column on one side of every split and fold
    #[arg(long, value_name = "NAME")]
    group_column: Option<String>,
    /// The same for pictures, whose group is the first capture in the path, as in '(writer\d+)'
    #[arg(long, value_name = "REGEX", conflicts_with = "group_column")]
    group_pattern: Option<String>,
}
set_keys!(Groups: "split." { group_column, group_pattern }; keep_duplicates => "split.keep_duplicates" = true);

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Seeds the split and the training [default: 23323]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// The kind of perceptron
    #[arg(long, value_name = "NAME")]
    learner: Option<Learner>,
    /// The size of an update [default: 1e-5 for sgd and mini-batch, otherwise 1]
    #[arg(long, value_name = "STEP", allow_negative_numbers = true)]
    learning_step: Option<f64>,
    /// sgd, mini-batch: the most draws [default: 5000]
    #[arg(long, value_name = "N")]
    max_iteration: Option<u64>,
    /// sgd, mini-batch: stop once more rows than this were right [default: 10000]
    #[arg(long, value_name = "N")]
    max_correct_count: Option<u64>,
    /// mini-batch: the rows in a batch [default: 512]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// The most passes [default: 1000 for primal and dual, 10 for averaged, 6 for kernel]
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,
    /// dual, kernel: the kernel [default: linear for dual, rbf for kernel]
    #[arg(long, value_name = "NAME")]
    kernel: Option<KernelKind>,
    /// How much the rows of each class count [default: none]
    #[arg(long, value_name = "WEIGHT")]
    class_weight: Option<ClassWeight>,
}
set_keys!(Training: "" { seed } "train." { learner, learning_step, max_iteration, max_correct_count, batch_size, epochs, kernel, class_weight });

/// The flags of every command that trains.
#[derive(Args)]
pub struct Learning {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    groups: Groups,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    hog: Hog,
}

impl Learning {
    pub fn build_setup(&self, more: &[&dyn Flags]) -> CliResult<Setup> {
        self.settings.build_setup(
            &[&[&self.data as &dyn Flags, &self.groups, &self.training, &self.hog], more].concat(),
        )
    }
}

/// The flags of every command that trains and tests.
#[derive(Args)]
pub struct Experiment {
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    split: Split,
}

impl Experiment {
    pub fn build_setup(&self, more: &[&dyn Flags]) -> CliResult<Setup> {
        self.learning.build_setup(&[&[&self.split as &dyn Flags], more].concat())
    }
}

#[derive(Args)]
pub struct Ranking {
    /// The score to rank by [default: accuracy]
    #[arg(long, value_name = "NAME")]
    metric: Option<hoglet::metrics::Metric>,
}
set_keys!(Ranking: "" { metric });

/// Takes any path that the system allows, UTF-8 or not.
pub fn make_source_parser() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(data::escape_path)
}
