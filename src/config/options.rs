//! The settings of an experiment.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::AssignedKeys;
use crate::data::DataOptions;
use crate::features::{
    AugmentOptions, FeatureSet, FixedGeometry, HogOptions, PreprocessOptions, SearchSpace,
    TransformOptions,
};
use crate::metrics::Metric;
use crate::perceptron::TrainOptions;
use crate::split::{GroupOptions, SplitOptions};
use crate::{IllegalSetting, Size};

/// All the settings of an experiment. The default is the classic MNIST binary experiment.
///
/// ```
/// let best = hoglet::Config::read("builtin:best")?;
/// assert!(best.preprocess.deskew);
/// # Ok::<(), hoglet::config::ConfigError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "ConfigTables", into = "ConfigTables")]
pub struct Config {
    /// HOG, raw pixels, or both.
    pub features: FeatureSet,
    /// Seeds the split, the order of the rows and the distorted copies.
    pub seed: u32,
    /// What `compare` and `tune` rank by.
    pub metric: Metric,
    /// The `[data]` table.
    pub data: DataOptions,
    /// The `[hog]` table.
    pub hog: HogOptions,
    /// The `[preprocess]` table.
    pub preprocess: PreprocessOptions,
    /// The `[transform]` table.
    pub transform: TransformOptions,
    /// scikit-learn's part of the `[split]` table.
    pub split: SplitOptions,
    /// The part of the `[split]` table that keeps rows together.
    pub groups: GroupOptions,
    /// The `[train]` table.
    pub train: TrainTable,
    /// The `[tune]` table.
    pub tune: SearchSpace,
    /// Which keys the user set: see [`is_set`](Self::is_set).
    pub assigned: AssignedKeys,
}

/// The `[train]` table, which two stages share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainTable {
    /// The learner and its settings.
    #[serde(flatten)]
    pub perceptron: TrainOptions,
    /// The distorted copies that it also trains on.
    #[serde(flatten)]
    pub augment: AugmentOptions,
}

/// A [`Config`] as it is written, with one `[split]` table.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ConfigTables {
    features: FeatureSet,
    seed: Option<u32>,
    metric: Metric,
    data: DataOptions,
    hog: HogOptions,
    preprocess: PreprocessOptions,
    transform: TransformOptions,
    split: SplitTable,
    train: TrainTable,
    #[serde(skip_serializing_if = "SearchSpace::is_default")]
    tune: SearchSpace,
}

#[derive(Default, Serialize, Deserialize)]
struct SplitTable {
    #[serde(flatten)]
    split: SplitOptions,
    #[serde(flatten)]
    groups: GroupOptions,
}

impl From<ConfigTables> for Config {
    fn from(tables: ConfigTables) -> Self {
        Self {
            features: tables.features,
            seed: tables.seed.unwrap_or(crate::util::rng::DEFAULT_SEED),
            metric: tables.metric,
            data: tables.data,
            hog: tables.hog,
            preprocess: tables.preprocess,
            transform: tables.transform,
            split: tables.split.split,
            groups: tables.split.groups,
            train: tables.train,
            tune: tables.tune,
            assigned: AssignedKeys::default(),
        }
    }
}

impl From<Config> for ConfigTables {
    fn from(config: Config) -> Self {
        let Config { features, metric, data, hog, preprocess, transform, train, tune, .. } = config;
        let (seed, split) =
            (Some(config.seed), SplitTable { split: config.split, groups: config.groups });
        Self { features, seed, metric, data, hog, preprocess, transform, split, train, tune }
    }
}

impl Default for Config {
    fn default() -> Self {
        ConfigTables::default().into()
    }
}

impl Config {
    /// Whether the user set `key`, such as `hog.block`: in a file, by a flag or, for the keys of
    /// `[hog]`, by changing the field. The defaults and the presets set nothing.
    pub fn is_set(&self, key: &str) -> bool {
        let was_changed = |name| json!(self.hog)[name] != json!(self.assigned.base_hog)[name];
        self.assigned.keys.contains_key(key) || key.strip_prefix("hog.").is_some_and(was_changed)
    }

    /// Makes `key` count as [set](Self::is_set), so that it keeps its value on any data.
    pub fn mark_set(&mut self, key: &str) {
        self.assigned.keys.entry(key.to_owned()).or_default();
    }

    pub(crate) fn is_set_by_flag(&self, key: &str) -> bool {
        self.assigned.keys.get(key) == Some(&true)
    }

    /// These settings with the HOG geometry, sigma and the displacements of the copies scaled to
    /// images of `size`. What the user [set](Self::is_set) is kept.
    ///
    /// ```
    /// let hog = hoglet::Config::default().fit_to(56.into()).hog;
    /// assert_eq!((hog.block, hog.stride, hog.cell, hog.sigma), (28.into(), 14.into(), 14.into(), 8.0));
    /// ```
    pub fn fit_to(&self, size: Size) -> Self {
        let mut fitted = self.clone();
        let [window, block, stride, cell, sigma] =
            ["hog.window", "hog.block", "hog.stride", "hog.cell", "hog.sigma"].map(|key| {
                let is_set = self.is_set(key);
                if is_set {
                    fitted.mark_set(key);
                }
                is_set
            });
        // The window also shapes flat rows, which are transposed only afterwards.
        let is_swapped =
            self.data.transpose && self.hog.window == Size::new(size.height, size.width);
        let window = window && !is_swapped;
        let base_hog = self.assigned.base_hog;
        fitted.hog = HogOptions { window: base_hog.window, ..self.hog }.fit_to(
            if window { self.hog.window } else { size },
            FixedGeometry { block, stride, cell, sigma },
        );
        let HogOptions { window, block, stride, cell, sigma, .. } = fitted.hog;
        fitted.assigned.base_hog = HogOptions { window, block, stride, cell, sigma, ..base_hog };

        let get_side = |size: Size| size.width.max(size.height).clamp(1, 1024) as f64;
        let ratio = get_side(window) / get_side(base_hog.window);
        let (augment, base) = (&mut fitted.train.augment, &mut fitted.assigned.base_augment);
        for (key, pixels, base) in [
            ("train.shift", &mut augment.shift, &mut base.shift),
            ("train.elastic", &mut augment.elastic, &mut base.elastic),
        ] {
            if pixels == base && !self.is_set(key) {
                *pixels *= ratio;
                *base = *pixels;
            }
        }
        fitted
    }

    /// `[data]`, with the keys of other tables that the loader needs.
    pub fn data_options(&self) -> DataOptions {
        DataOptions {
            default_size: self.is_set("hog.window").then_some(self.hog.window),
            group_column: self.groups.group_column.clone(),
            group_pattern: self.groups.group_pattern.clone(),
            ..self.data.clone()
        }
    }

    /// Every setting, as TOML. A sigma that follows the block is left out, so that it still does.
    pub fn to_toml(&self) -> String {
        let follows_block = !self.is_set("hog.sigma")
            && self.hog.sigma == HogOptions::compute_default_sigma(self.hog.block);
        let text = toml::to_string(self).unwrap_or_else(|error| format!("# {error}\n"));
        match text.find("\n[hog]\n").filter(|_| follows_block) {
            Some(hog) => text[..hog].to_owned() + &text[hog..].replacen("\nsigma", "\n# sigma", 1),
            None => text,
        }
    }

    /// Every setting, as a TOML file to be stored at `path`: its data paths are relative to that.
    pub fn to_toml_at(&self, path: &Path) -> String {
        self.relocate_paths(path).to_toml()
    }

    /// These settings with their data paths relative to a config file at `path`.
    pub(crate) fn relocate_paths(&self, path: &Path) -> Self {
        let to_absolute = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let directory = to_absolute(&Path::new(".").join(path.parent().unwrap_or(path)));
        let mut relocated = self.clone();
        let sources = std::iter::once(&mut relocated.data.source).chain(&mut relocated.data.test);
        for source in sources.filter(|source| is_path(source)) {
            let absolute = to_absolute(Path::new(source));
            *source = absolute
                .strip_prefix(&directory)
                .map_or(absolute.clone(), |relative| Path::new(".").join(relative))
                .display()
                .to_string();
        }
        relocated
    }

    /// Checks all but the HOG geometry, which depends on the images.
    pub(crate) fn check(&self) -> Result<(), IllegalSetting> {
        self.split.check()?;
        self.transform.check()?;
        self.train.perceptron.check()?;
        self.train.augment.check()
    }
}

pub(super) fn is_path(source: &str) -> bool {
    source != "-" && !source.starts_with("builtin:")
}
