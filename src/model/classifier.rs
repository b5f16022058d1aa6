//! A model, and its predictions for images in memory.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView1, ArrayView3, Axis};
use serde::Serialize;

use super::error::PredictError;
use super::input::InputSettings;
use crate::Progress;
use crate::data::{DataOptions, Dataset};
use crate::features::{Extractor, FeatureError};
use crate::labels::Label;
use crate::perceptron::{Calibration, Perceptron, select_class};
use crate::picture::{Adjustment, Appearance, Normalization, Style};
use crate::util::parallel::split_rows;

/// A trained classifier, with the preprocessing that its input needs.
///
/// ```
/// use hoglet::experiment::{RunOptions, Task, run};
/// use hoglet::{Config, Model};
/// use image::{GrayImage, Luma};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("zeros.safetensors");
/// let config = Config::default();
/// run(&config, &Task::load(&config)?, &RunOptions::default())?.model.save(&path)?;
///
/// let model = Model::load(&path)?;
/// let on_ring = |x: u32, y: u32| (25.0..33.0).contains(&f64::hypot(1.3 * (x as f64 - 50.0), y as f64 - 50.0));
/// let zero = GrayImage::from_fn(100, 100, |x, y| Luma([if on_ring(x, y) { 0 } else { 255 }]));
/// assert_eq!(model.predict_picture(&zero.into())?.label, 0.into());
///
/// let one = ndarray::Array3::from_shape_fn((1, 28, 28), |(_, y, x)| 255 * u8::from((4..24).contains(&y) && x / 2 == 7));
/// assert_eq!(model.predict(one.view())?[0].label, 1.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) extractor: Extractor,
    pub(super) appearance: Appearance,
    /// Whether [`with_style`](Self::with_style) chose the style. It is not saved.
    pub(super) is_style_explicit: bool,
    pub(super) perceptron: Perceptron<Label>,
    pub(super) mapping: BTreeMap<Label, Label>,
    pub(super) input: Option<InputSettings>,
    pub(super) calibration: Option<Calibration>,
    /// Plain JSON, so that a model opens whatever becomes of the config's keys.
    pub(super) trained_with: serde_json::Value,
}

/// The results of training that make up a [`Model`].
pub(crate) struct ModelParts<'a> {
    pub(crate) extractor: Extractor,
    pub(crate) perceptron: Perceptron<Label>,
    /// The training part, after `normalization`.
    pub(crate) train: &'a Dataset,
    pub(crate) normalization: Normalization,
    pub(crate) data: &'a DataOptions,
    pub(crate) trained_with: serde_json::Value,
}

/// The label that a model gives an image.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// The label.
    pub label: Label,
    /// The output of the predicted class. Two classes share one output, which is above 0 for the
    /// second. It is not a probability.
    pub score: f64,
    /// The calibrated probability of `label`, if the model [has one](Model::has_probabilities).
    pub probability: Option<f64>,
    /// The class with the second highest output.
    pub runner_up: Label,
}

impl Model {
    pub(crate) fn new(parts: ModelParts<'_>) -> Self {
        let ModelParts { extractor, perceptron, train, normalization, data, trained_with } = parts;
        let input = InputSettings {
            normalization,
            from_pictures: train.from_pictures,
            resized: train.resized,
            white_level: train.white_level,
            transpose: data.transpose,
            label_column: data.label_column.clone(),
            label_pattern: data.label_pattern.clone(),
            group_column: data.group_column.clone(),
            class_names: train.class_names.clone(),
        };
        Self {
            extractor,
            appearance: Appearance::of(train.images.view()),
            is_style_explicit: false,
            perceptron,
            mapping: train.mapping.clone(),
            input: Some(input),
            calibration: None,
            trained_with,
        }
    }

    pub(crate) fn with_calibration(self, calibration: Option<Calibration>) -> Self {
        Self { calibration, ..self }
    }

    /// The preprocessing and the features.
    pub fn extractor(&self) -> &Extractor {
        &self.extractor
    }

    /// The labels, the weights and the training statistics.
    pub fn perceptron(&self) -> &Perceptron<Label> {
        &self.perceptron
    }

    /// The size, polarity and style of the training images.
    pub fn appearance(&self) -> Appearance {
        self.appearance
    }

    /// The config of the run that made the model, and its results.
    pub fn trained_with(&self) -> &serde_json::Value {
        &self.trained_with
    }

    /// Whether the model is calibrated. One from a file of format version 1 is not.
    pub fn has_probabilities(&self) -> bool {
        self.calibration.is_some()
    }

    pub(crate) fn input(&self) -> Option<&InputSettings> {
        self.input.as_ref()
    }

    /// The same model, preparing pictures in another style than its training images suggested.
    pub fn with_style(mut self, style: Style) -> Self {
        self.appearance.style = style;
        self.is_style_explicit = true;
        self
    }

    pub(crate) fn is_style_explicit(&self) -> bool {
        self.is_style_explicit
    }

    /// The class that training mapped `label` to, or `None` if the training data lacked that label.
    pub fn class_of<'a>(&'a self, label: &'a Label) -> Option<&'a Label> {
        if self.mapping.is_empty() {
            self.perceptron.classes.binary_search(label).ok().map(|_| label)
        } else {
            self.mapping.get(label)
        }
    }

    /// The labels for which [`class_of`](Self::class_of) gives a class.
    pub(crate) fn list_known_labels(&self) -> Vec<&Label> {
        if self.mapping.is_empty() {
            self.perceptron.classes.iter().collect()
        } else {
            self.mapping.keys().collect()
        }
    }

    /// Labels images of shape (images, height, width). As one set, they are first brought to the
    /// training range and polarity: see [`Normalization`]. A model from a file of format version 1
    /// takes them as they are.
    ///
    /// # Errors
    /// They are not the size of the training images.
    pub fn predict(&self, images: ArrayView3<'_, u8>) -> Result<Vec<Prediction>, FeatureError> {
        self.predict_adjusted(images, self.resolve_adjustment(images), &Progress::default())
    }

    /// [`predict`](Self::predict), which reports to `progress` and ends when that requests a stop.
    pub fn predict_with_progress(
        &self,
        images: ArrayView3<'_, u8>,
        progress: &Progress,
    ) -> Result<Vec<Prediction>, PredictError> {
        let predictions =
            self.predict_adjusted(images, self.resolve_adjustment(images), progress)?;
        if progress.stop_requested() { Err(PredictError::Interrupted) } else { Ok(predictions) }
    }

    /// The probability of each class, with shape (images, classes). The images are read as by
    /// [`predict`](Self::predict).
    ///
    /// # Errors
    /// The model has no probabilities, the images have another size, or `progress` requests a stop.
    pub fn predict_probabilities(
        &self,
        images: ArrayView3<'_, u8>,
        progress: &Progress,
    ) -> Result<Array2<f64>, PredictError> {
        let calibration = self.calibration.as_ref().ok_or(PredictError::NoProbabilities)?;
        let mut probabilities = Array2::zeros((0, self.perceptron.classes.len()));
        self.for_each_score_chunk(images, self.resolve_adjustment(images), progress, |scores| {
            let chunk = calibration.compute_probabilities(scores.view());
            probabilities.append(Axis(0), chunk.view()).expect("one column per class");
        })?;
        if progress.stop_requested() { Err(PredictError::Interrupted) } else { Ok(probabilities) }
    }

    /// The mapping of grey levels that brings `images` to the training range and polarity.
    pub(crate) fn resolve_adjustment(&self, images: ArrayView3<'_, u8>) -> Adjustment {
        self.input()
            .map_or(Adjustment::IDENTITY, |input| input.normalization.resolve_adjustment(images))
    }

    /// Labels `images` after `adjustment`. The list is incomplete if `progress` requests a stop.
    pub(crate) fn predict_adjusted(
        &self,
        images: ArrayView3<'_, u8>,
        adjustment: Adjustment,
        progress: &Progress,
    ) -> Result<Vec<Prediction>, FeatureError> {
        let mut predictions = Vec::with_capacity(images.len_of(Axis(0)));
        let classes = &self.perceptron.classes;
        self.for_each_score_chunk(images, adjustment, progress, |scores| {
            let probabilities = self
                .calibration
                .as_ref()
                .map(|calibration| calibration.compute_probabilities(scores.view()));
            predictions.extend(scores.rows().into_iter().enumerate().map(|(row, scores)| {
                let (class, score) = select_class(scores);
                Prediction {
                    label: classes[class].clone(),
                    score,
                    probability: probabilities
                        .as_ref()
                        .map(|probabilities| probabilities[[row, class]]),
                    runner_up: classes[select_runner_up(scores, class)].clone(),
                }
            }));
        })?;
        Ok(predictions)
    }

    fn for_each_score_chunk(
        &self,
        images: ArrayView3<'_, u8>,
        adjustment: Adjustment,
        progress: &Progress,
        mut consume: impl FnMut(Array2<f64>),
    ) -> Result<(), FeatureError> {
        let images = adjustment.to_adjusted(images);
        let chunks = self.extractor.chunks(images.view(), progress)?;
        for features in chunks.take_while(|_| !progress.stop_requested()) {
            consume(self.perceptron.decision.compute_scores(&split_rows(&features)));
        }
        Ok(())
    }
}

/// The class other than `predicted` with the highest output. A tie goes to the first class.
fn select_runner_up(scores: ArrayView1<'_, f64>, predicted: usize) -> usize {
    if scores.len() == 1 {
        return 1 - predicted;
    }
    let others = (0..scores.len()).filter(|&class| class != predicted);
    others.min_by(|&a, &b| scores[b].total_cmp(&scores[a])).unwrap_or(predicted)
}
