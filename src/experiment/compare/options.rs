//! What to compare, and the checks that precede any training.

use std::path::Path;

use serde_json::{Value, json};

use super::perturbation::Perturbation;
use crate::config::Layers;
use crate::experiment::task::Task;
use crate::features::{Candidate, FeatureSet};
use crate::perceptron::{Learner, TrainOptions};
use crate::util::validation::{IllegalSetting, check_rule};
use crate::{Config, Error, Progress};

/// The tables and keys that every variant takes from the base.
const SHARED_KEYS: [&str; 4] = ["data", "split", "seed", "metric"];
const BASE_NAME: &str = "base";

/// How to [`compare`](super::compare).
#[derive(Clone, Debug)]
pub struct CompareOptions {
    /// The number of seeds, counting up from the config's. Default 20.
    pub repeats: usize,
    /// Cross-validates the training part with this many folds for each seed, in place of a split.
    pub folds: Option<usize>,
    /// The configs to compare with the base. With none, HOG is compared with raw pixels.
    pub variants: Vec<Variant>,
    /// The sizes of nested stratified subsets to train on. With none, every training row is used.
    pub train_sizes: Vec<usize>,
    /// Changes to the test images. Each is scored separately, as are the unchanged images.
    pub perturbations: Vec<Perturbation>,
    /// Reports progress.
    pub progress: Progress,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            repeats: 20,
            folds: None,
            variants: Vec::new(),
            train_sizes: Vec::new(),
            perturbations: Vec::new(),
            progress: Progress::default(),
        }
    }
}

/// A named config to compare with the base. It must have the base's data, split, seed and metric.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(super) name: String,
    pub(super) config: Config,
    /// The one key that it sets, if it was made from a single setting.
    key: Option<String>,
}

impl Variant {
    /// A variant with a complete `config`.
    pub fn new(name: impl Into<String>, config: Config) -> Self {
        Self { name: name.into(), config, key: None }
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// `base` with `key` set to the TOML value `text`. An error names `flag`.
    pub fn from_setting(base: &Layers, flag: &str, key: &str, text: &str) -> Result<Self, Error> {
        let (name, mut layers) = (format!("{key}={text}"), base.clone());
        layers.set_text(&format!("{flag} {name}"), key, text)?;
        let table = key.split('.').next().unwrap_or(key);
        check_not_shared(
            &name,
            (SHARED_KEYS.contains(&table) || key == "hog.window").then_some(key),
        )?;
        Ok(Self { name, config: layers.config()?, key: Some(key.to_owned()) })
    }

    /// `base` overridden by a TOML file or a preset. Where both set the data, the split or the seed,
    /// `base` wins, so that a tuned config can be tried on other data.
    pub fn from_file(base: &Layers, path: &Path) -> Result<Self, Error> {
        let (name, mut layers, base) = (path.display().to_string(), base.clone(), base.config()?);
        layers.read_toml(path)?;
        let mut config = layers.config()?;
        config.metric = base.metric;
        let conflicts = list_shared_differences(&base, &config);
        check_not_shared(
            &name,
            conflicts.iter().map(String::as_str).find(|key| !base.is_set(key)),
        )?;
        let Config { data, split, groups, seed, .. } = base;
        Ok(Self::new(name, Config { data, split, groups, seed, ..config }))
    }

    /// Checks it against `base`, and fills in its geometry and learner as `run` would.
    fn resolve_config(&self, base: &Config, task: &Task) -> Result<Self, Error> {
        let name = &self.name;
        check_not_shared(
            name,
            list_shared_differences(base, &self.config).first().map(String::as_str),
        )?;
        let mut config = task.resolve_config(&self.config).map_err(|error| error.of(name))?;
        config.train.perceptron = task.resolve_learner(&config);
        if let Some(key) = &self.key {
            let field = key.rsplit('.').next().unwrap_or(key);
            let settings = Candidate::from(&config).list_settings();
            let is_used =
                settings.iter().any(|(used, _)| used == field) && !key.starts_with("tune.");
            let rule = "a setting that has an effect with the base's features, learner and copies";
            check_rule(is_used, "variant", name, rule)?;
        }
        if config.features != FeatureSet::Raw && *name != BASE_NAME {
            config.hog.check().map_err(|error| Error::Features(error.into()).of(name))?;
        }
        task.make_extractor(&config, config.features)?;
        Ok(Self { config, ..self.clone() })
    }
}

fn check_not_shared(name: &str, shared_key: Option<&str>) -> Result<(), IllegalSetting> {
    let Some(key) = shared_key else { return Ok(()) };
    let rule = format!(
        "equal to the base in {key}, as all variants share the data, the split, the seed and the metric"
    );
    check_rule(false, "variant", name, rule)
}

/// The keys under [`SHARED_KEYS`] whose values differ.
fn list_shared_differences(base: &Config, variant: &Config) -> Vec<String> {
    let (base, variant) = (json!(base), json!(variant));
    let mut keys = Vec::new();
    for table in SHARED_KEYS {
        match &variant[table] {
            Value::Object(values) => {
                let differing = values.iter().filter(|(key, value)| base[table][key] != **value);
                keys.extend(differing.map(|(key, _)| format!("{table}.{key}")));
            }
            value => keys.extend((base[table] != *value).then(|| table.to_owned())),
        }
    }
    keys
}

/// The perceptrons that [`compare`](super::compare) trains when there are no variants, training
/// sizes or perturbations: the config's, or else `sgd`, `mini-batch` and `averaged`.
pub fn compared_learners(config: &Config) -> Vec<TrainOptions> {
    let settings = config.train.perceptron;
    let learners = settings
        .learner
        .map_or(vec![Learner::Sgd, Learner::MiniBatch, Learner::Averaged], |learner| vec![learner]);
    learners.into_iter().map(|learner| settings.resolved_for(learner)).collect()
}

impl CompareOptions {
    /// The perceptron of each variant, the base first, with every default filled in.
    ///
    /// # Errors
    /// A variant is illegal.
    pub fn list_learners(&self, config: &Config, task: &Task) -> Result<Vec<TrainOptions>, Error> {
        let variants = self.resolve_variants(config, task)?;
        Ok(variants.iter().map(|variant| variant.config.train.perceptron).collect())
    }

    /// Whether it has no variants, training sizes or perturbations.
    pub(super) fn is_plain(&self) -> bool {
        self.variants.is_empty() && self.train_sizes.is_empty() && self.perturbations.is_empty()
    }

    /// The base and the variants, or else raw pixels and HOG for each learner.
    pub(super) fn resolve_variants(
        &self,
        config: &Config,
        task: &Task,
    ) -> Result<Vec<Variant>, Error> {
        config.check()?;
        let resolve_base = |base| Variant::new(BASE_NAME, base).resolve_config(config, task);
        let mut variants = Vec::new();
        if !self.variants.is_empty() {
            variants.push(resolve_base(config.clone())?);
            for variant in &self.variants {
                let is_unique = variants.iter().all(|earlier| earlier.name != variant.name);
                check_rule(
                    is_unique,
                    "variant",
                    &variant.name,
                    "given once, and not be named base",
                )?;
                variants.push(variant.resolve_config(config, task)?);
            }
            return Ok(variants);
        }
        let learners =
            if self.is_plain() { compared_learners(config) } else { vec![config.train.perceptron] };
        for learner in learners {
            for features in [FeatureSet::Raw, FeatureSet::Hog] {
                let mut base = Config { features, ..config.clone() };
                base.train.perceptron = learner;
                let config = resolve_base(base)?.config;
                let name = format!("{}, {}", get_learner_name(&config), get_feature_name(features));
                variants.push(Variant::new(name, config));
            }
        }
        Ok(variants)
    }

    /// The distinct training sizes, ascending. `train_row_count` is that of the smallest split.
    pub(super) fn resolve_train_sizes(
        &self,
        class_count: usize,
        train_row_count: usize,
    ) -> Result<Vec<usize>, IllegalSetting> {
        let rule = format!(
            "from {class_count} (the number of classes) to {train_row_count} (the training rows)"
        );
        for size in &self.train_sizes {
            check_rule(
                (class_count..=train_row_count).contains(size),
                "training size",
                size,
                &rule,
            )?;
        }
        let mut sizes = self.train_sizes.clone();
        sizes.sort_unstable();
        sizes.dedup();
        Ok(sizes)
    }

    /// [`Perturbation::None`] and the distinct perturbations, or nothing if there are none.
    pub(super) fn resolve_perturbations(
        &self,
        task: &Task,
    ) -> Result<Vec<Perturbation>, IllegalSetting> {
        let mut distinct = Vec::from_iter(self.perturbations.first().map(|_| Perturbation::None));
        for perturbation in &self.perturbations {
            perturbation.check_amount(task.image_size())?;
            if !distinct.contains(perturbation) {
                distinct.push(*perturbation);
            }
        }
        Ok(distinct)
    }
}

pub(super) fn get_feature_name(features: FeatureSet) -> &'static str {
    match features {
        FeatureSet::Hog => "hog",
        FeatureSet::Raw => "raw",
        FeatureSet::HogRaw => "hog+raw",
    }
}

pub(super) fn get_learner_name(config: &Config) -> String {
    config.train.perceptron.learner.map(|learner| learner.to_string()).unwrap_or_default()
}
