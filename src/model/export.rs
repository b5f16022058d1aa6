//! A model as an OpenCV detector.

use super::classifier::Model;
use crate::features::FeatureSet;
use crate::features::hog::opencv;
use crate::perceptron::Decision;

/// Above this, OpenCV's descriptor differs from ours.
const MAX_BINS: usize = 128;

/// Why OpenCV could not reproduce a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ExportError {
    #[error(
        "the model uses raw pixels, and an OpenCV detector takes only HOG; set `features` to hog"
    )]
    RawPixels,
    #[error(
        "the model has a kernel, and an OpenCV detector is linear; set `train.learner` to averaged"
    )]
    Kernel,
    #[error(
        "the model deskews its images, which OpenCV's detector does not; train one without `preprocess.deskew`"
    )]
    Deskewed,
    #[error(
        "the model has {0} classes, and an OpenCV detector has two; train one with `data.positive` or `data.classes`"
    )]
    ManyClasses(usize),
    #[error(
        "the model's blocks have {0} values, and OpenCV can crash on fewer than 4; increase `hog.bins`"
    )]
    TinyBlocks(usize),
    #[error(
        "the model has {0} bins, and OpenCV's HOG differs from it above {MAX_BINS}; reduce `hog.bins`"
    )]
    ManyBins(usize),
    #[error("the model uses `{0}`, which OpenCV's detector does not have; train one without it")]
    UnsupportedStep(&'static str),
    #[error(
        "the model rescales its pixels from 0–{0}, which OpenCV's detector does not; train one on pixels of 0–255"
    )]
    PixelRange(u8),
}

impl Model {
    /// An XML file for OpenCV's `HOGDescriptor::load`, whose `detect` then finds the second class.
    /// OpenCV must be given upright grey images of the model's size and polarity.
    ///
    /// # Errors
    /// The model has a step or a setting that OpenCV lacks.
    pub fn to_opencv_xml(&self) -> Result<String, ExportError> {
        let hog = self
            .extractor
            .hog_options()
            .filter(|_| self.extractor.feature_set() == FeatureSet::Hog);
        let hog = hog.ok_or(ExportError::RawPixels)?;
        let Decision::Linear { weights, bias } = &self.perceptron.decision else {
            return Err(ExportError::Kernel);
        };
        let (preprocess, transform) = (self.extractor.preprocess(), self.extractor.transform());
        let class_count = self.perceptron.classes.len();
        let block_length = hog.bins * hog.block.area() / hog.cell.area();
        let max_level = self
            .input()
            .map_or(u8::MAX, |input| input.normalization.training_adjustment().max_level.get());
        let checks = [
            (class_count > 2, ExportError::ManyClasses(class_count)),
            (preprocess.deskew, ExportError::Deskewed),
            (
                preprocess.normalize_moments,
                ExportError::UnsupportedStep("preprocess.normalize_moments"),
            ),
            (transform.power != 1.0, ExportError::UnsupportedStep("transform.power")),
            (transform.pca.is_some(), ExportError::UnsupportedStep("transform.components")),
            (max_level < u8::MAX, ExportError::PixelRange(max_level)),
            (hog.bins > MAX_BINS, ExportError::ManyBins(hog.bins)),
            (block_length < 4, ExportError::TinyBlocks(block_length)),
        ];
        if let Some((_, error)) = checks.into_iter().find(|(fails, _)| *fails) {
            return Err(error);
        }
        let detector = Vec::from_iter(weights.iter().chain(bias).map(|&value| value as f32));
        Ok(opencv::to_xml(hog, &detector))
    }
}
