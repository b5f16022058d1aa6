//! The settings that a search tries.

use std::collections::HashSet;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::hog::{Axis, FixedGeometry, divisors};
use super::{AugmentOptions, FeatureSet, HogOptions, PreprocessOptions, TransformOptions};
use crate::Size;
use crate::perceptron::{ClassWeight, KernelKind, Learner, ResolvedTrainOptions, TrainOptions};
use crate::util::validation::{IllegalSetting, check_rule};

/// The maximum number of combinations in a search.
const MAX_COMBINATIONS: usize = 100_000;

/// The default space's cell, block and stride for a side of 28. Other sides get the nearest legal
/// values in proportion.
const GEOMETRIES: [[f64; 3]; 7] = [
    [7., 14., 7.],
    [6., 12., 8.],
    [5., 10., 6.],
    [4., 12., 8.],
    [6., 12., 4.],
    [4., 8., 5.],
    [4., 8., 4.],
];

/// The default space prefers geometries within this, which is the most that [`GEOMETRIES`] has.
const MAX_HISTOGRAMS_PER_AXIS: usize = 12;

/// The config keys that the default space varies, unless they are set.
pub(crate) const DEFAULT_SPACE_KEYS: [&str; 9] = [
    "hog.block",
    "hog.stride",
    "hog.cell",
    "hog.bins",
    "hog.signed",
    "hog.gamma",
    "hog.sigma",
    "hog.clip",
    "preprocess.deskew",
];

/// Declares each key of `[tune]` once: its type, and the field of a [`Candidate`] that it sets.
macro_rules! define_search_space {
    ($($key:ident: $value:ty => $($field:ident).+,)*) => {
        /// The `[tune]` table of a config: the values to try for `features` and for the keys of
        /// `[hog]`, `[preprocess]`, `[transform]` and `[train]`. A key that is left out keeps its
        /// one value. With no key at all, the search has a default space.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        #[allow(missing_docs)]
        pub struct SearchSpace {
            $(pub $key: Option<Vec<$value>>,)*
        }

        impl SearchSpace {
            fn expand_keys(&self, start: Candidate) -> Result<Vec<Candidate>, IllegalSetting> {
                let mut candidates = vec![start];
                $(if let Some(values) = &self.$key {
                    let key = concat!("tune.", stringify!($key));
                    candidates = expand_key(&candidates, key, values, |candidate, value| {
                        candidate.$($field).+ = value.into();
                    })?;
                })*
                Ok(candidates)
            }
        }
    };
}

// A key comes after those that decide whether it has an effect.
define_search_space! {
    features: FeatureSet => features,
    block: Size => hog.block,
    stride: Size => hog.stride,
    cell: Size => hog.cell,
    bins: usize => hog.bins,
    signed: bool => hog.signed,
    gamma: bool => hog.gamma,
    sigma: f64 => hog.sigma,
    clip: f64 => hog.clip,
    deskew: bool => preprocess.deskew,
    normalize_moments: bool => preprocess.normalize_moments,
    power: f64 => transform.power,
    components: usize => transform.components,
    raw_weight: f64 => transform.raw_weight,
    learner: Learner => train.learner,
    learning_step: f64 => train.learning_step,
    max_iteration: u64 => train.max_iteration,
    max_correct_count: u64 => train.max_correct_count,
    batch_size: usize => train.batch_size,
    epochs: u64 => train.epochs,
    margin: f64 => train.margin,
    kernel: KernelKind => train.kernel,
    kernel_gamma: f64 => train.kernel_gamma,
    degree: u32 => train.degree,
    coef0: f64 => train.coef0,
    class_weight: ClassWeight => train.class_weight,
    copies: usize => augment.copies,
    rotation: f64 => augment.rotation,
    scale: f64 => augment.scale,
    shift: f64 => augment.shift,
    elastic: f64 => augment.elastic,
}

/// One combination of feature and training settings. It serialises as the tables of a config.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The feature set.
    pub features: FeatureSet,
    /// The descriptor.
    pub hog: HogOptions,
    /// What is done to the images first.
    pub preprocess: PreprocessOptions,
    /// What is done to the features.
    pub transform: TransformOptions,
    /// The learner and its settings.
    pub train: TrainOptions,
    /// The distorted copies of the training images.
    pub augment: AugmentOptions,
}

impl Candidate {
    /// The settings that have an effect, as keys of `[tune]` and their values.
    pub fn list_settings(&self) -> Vec<(String, String)> {
        let mut settings = Map::from_iter([("features".to_owned(), json!(self.features))]);
        if self.features != FeatureSet::Raw {
            settings.extend(to_map(self.hog).into_iter().filter(|(key, _)| key != "window"));
            let HogOptions { block, stride, cell, .. } = self.hog;
            for (key, size) in [("block", block), ("stride", stride), ("cell", cell)] {
                settings[key] = size.as_flag().into();
            }
        }
        settings.extend(to_map(self.preprocess));
        let is_concatenated = self.features == FeatureSet::HogRaw;
        let transform = to_map(self.transform).into_iter();
        settings.extend(transform.filter(|(key, _)| key != "raw_weight" || is_concatenated));
        let train = self.resolve_learner().train;
        let resolved = ResolvedTrainOptions::new(&train, 2);
        let ignored_keys = resolved.map(|options| options.list_ignored_keys()).unwrap_or_default();
        settings.extend(
            to_map(train).into_iter().filter(|(key, _)| !ignored_keys.contains(&key.as_str())),
        );
        let augment = to_map(self.augment).into_iter();
        settings.extend(augment.filter(|(key, _)| key == "copies" || self.augment.copies > 0));
        let format_setting = |(key, value)| match value {
            Value::Null => None,
            Value::String(text) => Some((key, text)),
            Value::Number(number) => Some((key, number.as_f64()?.to_string())),
            value => Some((key, value.to_string())),
        };
        settings.into_iter().filter_map(format_setting).collect()
    }

    /// Fills in the learner's defaults. The default learner of a search is `averaged`.
    pub(crate) fn resolve_learner(self) -> Self {
        let learner = self.train.learner.unwrap_or(Learner::Averaged);
        Self { train: self.train.resolved_for(learner), ..self }
    }

    /// A key that is equal for candidates whose untransformed features are equal.
    pub(crate) fn make_feature_key(&self) -> String {
        let hog = (self.features != FeatureSet::Raw).then_some(self.hog);
        json!([self.features, hog, self.preprocess]).to_string()
    }
}

impl Serialize for Candidate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut train = to_map(self.train);
        train.extend(to_map(self.augment));
        let mut tables = serializer.serialize_struct("Candidate", 5)?;
        tables.serialize_field("features", &self.features)?;
        tables.serialize_field("hog", &self.hog)?;
        tables.serialize_field("preprocess", &self.preprocess)?;
        tables.serialize_field("transform", &self.transform)?;
        tables.serialize_field("train", &train)?;
        tables.end()
    }
}

fn to_map(options: impl Serialize) -> Map<String, Value> {
    match json!(options) {
        Value::Object(map) => map,
        _ => unreachable!("options are structs"),
    }
}

impl SearchSpace {
    /// Whether it lists no key, and so stands for the default space.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Every distinct combination, legal or not. `fixed_keys` are those of [`DEFAULT_SPACE_KEYS`]
    /// that the user set.
    pub(crate) fn list_candidates(
        &self,
        start: Candidate,
        fixed_keys: &[&str],
    ) -> Result<Vec<Candidate>, IllegalSetting> {
        let mut candidates = if self.is_default() {
            list_default_candidates(start, fixed_keys)?
        } else {
            self.expand_keys(start)?
        };
        let has_free_sigma =
            self.block.is_some() && self.sigma.is_none() && !fixed_keys.contains(&"hog.sigma");
        for candidate in &mut candidates {
            if candidate.features == FeatureSet::Raw {
                candidate.hog = start.hog;
            } else if has_free_sigma && candidate.hog.block != start.hog.block {
                candidate.hog.sigma = HogOptions::compute_default_sigma(candidate.hog.block);
            }
        }
        Ok(candidates)
    }
}

/// Replaces each candidate with one for each of `values`, and drops equivalent ones.
fn expand_key<T: Copy + PartialEq + Serialize>(
    candidates: &[Candidate],
    key: &'static str,
    values: &[T],
    set_value: fn(&mut Candidate, T),
) -> Result<Vec<Candidate>, IllegalSetting> {
    check_rule(!values.is_empty(), key, "[]", "a list of at least one value")?;
    check_rule(
        candidates.len().saturating_mul(values.len()) <= MAX_COMBINATIONS,
        key,
        format_args!("a list of {} values", values.len()),
        format_args!("shorter, as a search has at most {MAX_COMBINATIONS} combinations"),
    )?;
    let (mut expanded, mut seen) = (Vec::new(), HashSet::new());
    for mut candidate in candidates.iter().copied() {
        for &value in values {
            set_value(&mut candidate, value);
            if seen.insert(json!(candidate.list_settings()).to_string()) {
                expanded.push(candidate);
            }
        }
    }
    check_rule(
        expanded.len() > candidates.len() || values.iter().all(|value| *value == values[0]),
        key,
        json!(values),
        "left out, as no candidate's features, learner or copies use it",
    )?;
    Ok(expanded)
}

fn list_default_candidates(
    start: Candidate,
    fixed_keys: &[&str],
) -> Result<Vec<Candidate>, IllegalSetting> {
    let is_free = |key| !fixed_keys.contains(&key);
    let vary_switch = |key| is_free(key).then(|| vec![false, true]);
    let preprocessing =
        SearchSpace { deskew: vary_switch("preprocess.deskew"), ..SearchSpace::default() };
    if start.features == FeatureSet::Raw {
        return preprocessing.expand_keys(start);
    }
    let fixed = FixedGeometry {
        block: !is_free("hog.block"),
        stride: !is_free("hog.stride"),
        cell: !is_free("hog.cell"),
        sigma: !is_free("hog.sigma"),
    };
    let mut candidates = Vec::new();
    for axes in list_default_geometries(start.hog, fixed) {
        let hog = start.hog.with_axes(axes);
        let side = (hog.block.width + hog.block.height) as f64 / 2.0;
        let space = SearchSpace {
            bins: is_free("hog.bins").then(|| vec![9, 12, 16]),
            signed: vary_switch("hog.signed"),
            gamma: vary_switch("hog.gamma"),
            sigma: (!fixed.sigma).then(|| vec![side / 4.0, side / 2.0]),
            clip: is_free("hog.clip").then(|| vec![0.2, 0.4]),
            ..preprocessing.clone()
        };
        candidates.extend(space.expand_keys(Candidate { hog, ..start })?);
    }
    if !candidates.contains(&start) {
        candidates.push(start);
    }
    Ok(candidates)
}

/// A distinct geometry near each of [`GEOMETRIES`], with the `fixed` sizes of `start`.
fn list_default_geometries(start: HogOptions, fixed: FixedGeometry) -> Vec<[Axis; 2]> {
    let mut geometries = Vec::new();
    let mut legal_axes = start.axes().map(|axis| list_legal_axes(axis, fixed));
    for target in GEOMETRIES {
        let [x_axes, y_axes] = legal_axes.each_mut().map(|axes| {
            axes.sort_by(|a, b| {
                let is_long = |axis: &Axis| axis.blocks() * axis.cells() > MAX_HISTOGRAMS_PER_AXIS;
                is_long(a)
                    .cmp(&is_long(b))
                    .then(compute_distance(a, target).total_cmp(&compute_distance(b, target)))
                    .then((a.cell, a.block, a.stride).cmp(&(b.cell, b.block, b.stride)))
            });
            &*axes
        });
        let mut pairs = (0..x_axes.len().max(y_axes.len()))
            .map(|rank| [x_axes, y_axes].map(|axes| axes[rank.min(axes.len() - 1)]));
        geometries.extend(pairs.find(|pair| !geometries.contains(pair)));
    }
    geometries
}

/// `start`, and the geometries of up to three cells a block that keep its `fixed` sizes.
fn list_legal_axes(start: Axis, fixed: FixedGeometry) -> Vec<Axis> {
    let window = start.window;
    let mut axes = Vec::new();
    for cell in 1..=window {
        for block in (1..=3).map(|cell_count| cell_count * cell).filter(|&block| block <= window) {
            // A stride above the block would skip pixels. With one block, all strides are equivalent.
            let strides = divisors(window - block)
                .filter(|&stride| stride <= block)
                .chain((block == window).then_some(block));
            axes.extend(strides.map(|stride| Axis { window, block, stride, cell }));
        }
    }
    axes.retain(|axis| {
        *axis != start
            && (!fixed.block || axis.block == start.block)
            && (!fixed.stride || axis.stride == start.stride)
            && (!fixed.cell || axis.cell == start.cell)
    });
    axes.push(start);
    axes
}

/// The squared logarithmic distance of `axis` from a cell, block and stride for a side of 28. The
/// number of histograms counts too, so that rounding on small images does not multiply the length.
fn compute_distance(axis: &Axis, [cell, block, stride]: [f64; 3]) -> f64 {
    let scale = 28.0 / axis.window as f64;
    let histogram_count = ((28.0 - block) / stride + 1.0) * block / cell;
    let ratios = [
        axis.cell as f64 * scale / cell,
        axis.block as f64 * scale / block,
        axis.stride as f64 * scale / stride,
        ((axis.blocks() * axis.cells()) as f64 / histogram_count).powi(2),
    ];
    ratios.into_iter().map(|ratio| ratio.ln().powi(2)).sum()
}
