//! Refuses a flag that would have no effect. A file may hold such keys, so that it can be shared.

use super::{Config, ConfigError, ConfigFault, Layers, Origin};
use crate::features::FeatureSet;
use crate::perceptron::{Learner, ResolvedTrainOptions, TrainOptions};
use crate::text::format_list;

impl Layers {
    /// Checks the HOG settings if the features are HOG, and otherwise that no flag sets them.
    pub fn check_geometry(&self, config: &Config) -> Result<(), ConfigError> {
        match config.features {
            FeatureSet::Hog | FeatureSet::HogRaw => config
                .hog
                .check()
                .map(drop)
                .map_err(|fault| self.origin(&fault.keys()).make_error(fault)),
            // The window also gives flat rows their shape.
            FeatureSet::Raw => self.refuse_flags("hog.", |key| {
                (key != "window").then(|| "the features are raw pixels".to_owned())
            }),
        }
    }

    /// Fails if a flag sets what none of `learners`, which must be resolved, would use.
    pub fn check_learners(&self, learners: &[TrainOptions]) -> Result<(), ConfigError> {
        self.refuse_flags("train.", |key| {
            let is_used_by = |options: &TrainOptions| {
                ResolvedTrainOptions::new(options, 2)
                    .is_ok_and(|resolved| !resolved.list_ignored_keys().contains(&key))
            };
            let users = Learner::ALL
                .into_iter()
                .filter(|&learner| is_used_by(&TrainOptions::default().resolved_for(learner)));
            let applies_to = match key {
                "degree" | "coef0" => "`train.kernel = poly`".to_owned(),
                "kernel_gamma" => "`train.kernel = poly` and rbf".to_owned(),
                _ => format!("the learners {}", format_list(users)),
            };
            let chosen = format_list(learners.iter().filter_map(|options| options.learner));
            (!learners.iter().any(is_used_by))
                .then(|| format!("training with {chosen} ignores it; it is for {applies_to}"))
        })
    }

    /// Fails with `reason` if a flag sets a key that starts with `prefix`, and `reason` has one for
    /// the rest of that key.
    pub fn refuse_flags(
        &self,
        prefix: &str,
        reason: impl Fn(&str) -> Option<String>,
    ) -> Result<(), ConfigError> {
        for (key, origin) in self.origins() {
            if let Origin::Flag(_) = origin
                && let Some(reason) = key.strip_prefix(prefix).and_then(&reason)
            {
                return Err(origin.make_error(ConfigFault::Ignored(reason)));
            }
        }
        Ok(())
    }

    /// Fails if a flag sets a key of a step that none of `configs` takes.
    pub fn check_steps(&self, configs: &[&Config]) -> Result<(), ConfigError> {
        let has_copies = configs
            .iter()
            .any(|config| config.train.augment.copies > 0 || config.is_set("tune.copies"));
        let has_both = configs
            .iter()
            .any(|config| config.features == FeatureSet::HogRaw || config.is_set("tune.features"));
        self.refuse_flags("", |key| match key {
            "train.rotation" | "train.scale" | "train.shift" | "train.elastic" if !has_copies => {
                Some("it is for distorted copies, and `train.copies` is 0".to_owned())
            }
            "transform.raw_weight" if !has_both => {
                Some("it is for `features = hog+raw`".to_owned())
            }
            _ => None,
        })
    }

    /// Fails if a flag sets a key that starts with one of `prefixes`, which `command` ignores.
    pub fn refuse_prefixes(&self, command: &str, prefixes: &[&str]) -> Result<(), ConfigError> {
        self.refuse_flags("", |key| {
            let is_ignored = prefixes.iter().any(|prefix| key.starts_with(prefix));
            is_ignored.then(|| format!("`hoglet {command}` does not use {key}"))
        })
    }
}
