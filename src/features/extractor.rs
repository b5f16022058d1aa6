//! Images → descriptors → features.

use ndarray::{Array2, ArrayView2, ArrayView3, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::augment::AugmentOptions;
use super::hog::{HogError, HogOptions, HogPlan};
use super::preprocess::{PreprocessOptions, Preprocessor};
use super::transform::{DescriptorLayout, Transform, TransformOptions, select_sample_indices};
use crate::text::thousands;
use crate::util::memory::{self, OutOfMemory};
use crate::util::parallel;
use crate::util::rng::Rng;
use crate::{IllegalSetting, Progress, Size};

/// The values in one of [`Extractor::chunks`], which keeps a chunk in the processor's caches.
const CHUNK_VALUES: usize = 1 << 20;

/// The rows that a parallel task makes at a time: a multiple of every lane count.
const TASK_ROWS: usize = 256;

/// What describes an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum FeatureSet {
    /// Histograms of oriented gradients
    #[default]
    Hog,
    /// The pixels, divided by 255
    Raw,
    /// Both, concatenated
    #[serde(rename = "hog+raw")]
    #[cfg_attr(feature = "cli", value(name = "hog+raw"))]
    HogRaw,
}

/// Why features could not be computed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum FeatureError {
    #[error(transparent)]
    Hog(#[from] HogError),
    #[error("the images are {found}, and they must be {needed} like the training images")]
    WrongImageSize { found: Size, needed: Size },
    #[error("the images are {0}, and so have no pixels")]
    NoPixels(Size),
    #[error("{0}; use fewer rows, fewer `train.copies` or a shorter descriptor")]
    Memory(#[from] OutOfMemory),
    #[error(transparent)]
    Setting(#[from] IllegalSetting),
    #[error("`transform` cannot be fitted on 0 images")]
    NoImages,
}

/// Preprocessing, a feature set and a [`Transform`], checked against one image size.
///
/// The feature set gives an image's *descriptor*, and the transform makes that its *features*. A new
/// extractor has the identity transform.
///
/// ```
/// use hoglet::features::{Extractor, PreprocessOptions};
///
/// let extractor = Extractor::raw(2.into(), PreprocessOptions::default())?;
/// let features = extractor.compute(ndarray::array![[[0, 51], [102, 255]]].view())?;
/// assert_eq!(features, ndarray::array![[0.0, 0.2, 0.4, 1.0]]);
/// # Ok::<(), hoglet::features::FeatureError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Extractor {
    size: Size,
    preprocess: PreprocessOptions,
    set: FeatureSet,
    hog: Option<HogPlan>,
    transform: Transform,
}

impl Extractor {
    /// HOG features of images the size of the window.
    pub fn hog(options: HogOptions, preprocess: PreprocessOptions) -> Result<Self, FeatureError> {
        Self::new(FeatureSet::Hog, options, preprocess, options.window)
    }

    /// The pixels of images of `size`, divided by 255.
    pub fn raw(size: Size, preprocess: PreprocessOptions) -> Result<Self, FeatureError> {
        Self::new(FeatureSet::Raw, HogOptions::default(), preprocess, size)
    }

    /// Any feature set, for images of `size`.
    pub fn new(
        set: FeatureSet,
        hog: HogOptions,
        preprocess: PreprocessOptions,
        size: Size,
    ) -> Result<Self, FeatureError> {
        let hog = match set {
            FeatureSet::Raw if size.area() == 0 => return Err(FeatureError::NoPixels(size)),
            FeatureSet::Raw => None,
            _ if hog.window == size => Some(hog.plan()?),
            _ => return Err(HogError::WrongImageSize { images: size, window: hog.window }.into()),
        };
        Ok(Self { size, preprocess, set, hog, transform: Transform::default() })
    }

    /// This extractor with a transform that was fitted earlier, in place of its own.
    ///
    /// # Errors
    /// A value of `transform` is out of range, or its shapes do not match the descriptor.
    pub fn with_transform(self, transform: Transform) -> Result<Self, FeatureError> {
        transform.check(self.get_layout())?;
        Ok(Self { transform, ..self })
    }

    /// This extractor with `options` fitted to training `images`, of shape (images, height, width).
    ///
    /// ```
    /// use hoglet::features::{Extractor, TransformOptions};
    ///
    /// let images = ndarray::array![[[0, 0]], [[153, 204]]];
    /// let options = TransformOptions { components: Some(1), ..Default::default() };
    /// let extractor = Extractor::raw(hoglet::Size::new(2, 1), Default::default())?
    ///     .fit_transform(&options, images.view())?;
    /// let errors = extractor.compute(images.view())? - ndarray::array![[-0.5], [0.5]];
    /// assert!(errors.iter().all(|error| error.abs() < 1e-6));
    /// # Ok::<(), hoglet::features::FeatureError>(())
    /// ```
    pub fn fit_transform(
        &self,
        options: &TransformOptions,
        images: ArrayView3<'_, u8>,
    ) -> Result<Self, FeatureError> {
        let untransformed = Self { transform: Transform::default(), ..self.clone() };
        let indices = Vec::from_iter(select_sample_indices(images.len_of(Axis(0))));
        let descriptors = untransformed.compute(images.select(Axis(0), &indices).view())?;
        self.fit_on_descriptors(options, &parallel::split_rows(&descriptors))
    }

    /// [`fit_transform`](Self::fit_transform) for images whose descriptors are known.
    pub(crate) fn fit_on_descriptors(
        &self,
        options: &TransformOptions,
        descriptors: &[&[f32]],
    ) -> Result<Self, FeatureError> {
        options.check()?;
        if descriptors.is_empty() {
            return Err(FeatureError::NoImages);
        }
        let transform = Transform::fit(options, descriptors, self.get_layout())?;
        Ok(Self { transform, ..self.clone() })
    }

    /// The number of values for each image, after the transform.
    pub fn feature_count(&self) -> usize {
        self.transform.count_features(self.get_layout())
    }

    /// The number of values for each image, before the transform: HOG first, then any pixels.
    pub fn descriptor_length(&self) -> usize {
        self.get_layout().length
    }

    /// The feature set.
    pub fn feature_set(&self) -> FeatureSet {
        self.set
    }

    /// The HOG settings, or `None` for raw pixels.
    pub fn hog_options(&self) -> Option<&HogOptions> {
        self.hog.as_ref().map(HogPlan::options)
    }

    /// The preprocessing.
    pub fn preprocess(&self) -> PreprocessOptions {
        self.preprocess
    }

    /// The transform.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// A row of features for each of `images`, whose shape is (images, height, width).
    pub fn compute(&self, images: ArrayView3<'_, u8>) -> Result<Array2<f32>, FeatureError> {
        self.check_size(Size::of(images))?;
        let images = images.as_standard_layout();
        self.compute_flat(&parallel::split_images(&images), Vec::new(), &Progress::default())
    }

    /// The rows of [`compute`](Self::compute), a few thousand at a time.
    pub fn chunks<'a>(
        &'a self,
        images: ArrayView3<'a, u8>,
        progress: &'a Progress,
    ) -> Result<impl Iterator<Item = Array2<f32>> + 'a, FeatureError> {
        self.check_size(Size::of(images))?;
        let chunk_rows = (CHUNK_VALUES / self.feature_count()).max(1).next_multiple_of(64);
        let image_count = images.len_of(Axis(0));
        progress.begin_stage("features", image_count);
        Ok(parallel::split_range(image_count, chunk_rows).map(move |range| {
            let chunk = images.slice_axis(Axis(0), range.into());
            let chunk = chunk.as_standard_layout();
            self.compute_rows(&parallel::split_images(&chunk), Vec::new(), progress)
        }))
    }

    /// Linear `weights` of shape (outputs, features), as the equivalent weights on the descriptor
    /// values raised to the transform's power, of shape (outputs, descriptor length). The scores
    /// differ by a constant for each output.
    ///
    /// # Panics
    /// If `weights` does not have [`feature_count`](Self::feature_count) columns.
    pub fn backproject_weights(&self, weights: ArrayView2<'_, f64>) -> Array2<f64> {
        assert_eq!(weights.ncols(), self.feature_count(), "`weights` needs a column per feature");
        self.transform.backproject_weights(weights, self.get_layout())
    }

    /// The descriptors that rows of `features`, such as support vectors, came from. What PCA
    /// discarded is lost.
    ///
    /// # Panics
    /// If `features` does not have [`feature_count`](Self::feature_count) columns.
    pub fn reconstruct_descriptors(&self, features: ArrayView2<'_, f32>) -> Array2<f32> {
        assert_eq!(features.ncols(), self.feature_count(), "`features` needs a column per feature");
        self.transform.reconstruct_descriptors(features, self.get_layout())
    }

    /// An image of the right size, after preprocessing.
    pub(crate) fn preprocess_image(&self, image: ArrayView2<'_, u8>) -> Array2<u8> {
        let pixels = Vec::from_iter(image.iter().copied());
        preprocess_images(&[&pixels], self.size, self.preprocess)
            .into_shape_with_order(image.dim())
            .expect("the image has the extractor's size")
    }

    /// The same extractor, for images that [`preprocess_images`] has made.
    pub(crate) fn without_preprocessing(&self) -> Self {
        Self { preprocess: PreprocessOptions::default(), ..self.clone() }
    }

    /// [`compute`](Self::compute) for images of the right size, given as slices. It reuses the
    /// memory of `storage`.
    pub(crate) fn compute_flat(
        &self,
        images: &[&[u8]],
        storage: Vec<f32>,
        progress: &Progress,
    ) -> Result<Array2<f32>, FeatureError> {
        self.check_memory(images.len())?;
        Ok(self.compute_rows(images, storage, progress))
    }

    /// The features of rows whose descriptors are known.
    pub(crate) fn transform_descriptors(
        &self,
        descriptors: &[&[f32]],
    ) -> Result<Array2<f32>, FeatureError> {
        self.check_memory(descriptors.len())?;
        Ok(self.transform.transform_rows(descriptors, self.get_layout()))
    }

    /// The features of distorted copies: all those of the first image, then those of the second, and
    /// so on. Only one task's pixels and descriptors exist at a time on each thread.
    pub(crate) fn compute_copies(
        &self,
        images: &[&[u8]],
        augment: &AugmentOptions,
        seed: u32,
        progress: &Progress,
    ) -> Result<Array2<f32>, FeatureError> {
        let (row_count, area) = (images.len() * augment.copies, self.size.area());
        self.check_memory(row_count)?;
        let mut features = Array2::zeros((row_count, self.feature_count()));
        if row_count == 0 {
            return Ok(features);
        }
        let task_images = (TASK_ROWS / augment.copies).next_multiple_of(16);
        let outputs = features
            .as_slice_mut()
            .expect("a new array is in standard layout")
            .par_chunks_mut(task_images * augment.copies * self.feature_count());
        images.par_chunks(task_images).zip(outputs).enumerate().for_each(
            |(task, (images, output))| {
                // Each task has a stream of its own, so the thread count changes no copy. The odd
                // constant keeps the streams of consecutive seeds apart.
                let mut rng =
                    Rng::new(seed.wrapping_add((task as u32 + 1).wrapping_mul(0x9e37_79b9)));
                let mut preprocessor = Preprocessor::new(self.preprocess, self.size);
                let mut pixels = vec![0; images.len() * augment.copies * area];
                for (image, copies) in images.iter().zip(pixels.chunks_mut(augment.copies * area)) {
                    preprocessor.warp_image(image, copies, |preprocessing| {
                        augment.draw_mesh(preprocessing, self.size, &mut rng)
                    });
                }
                self.fill_features(&Vec::from_iter(pixels.chunks_exact(area)), output);
                progress.advance_by(images.len() * augment.copies);
            },
        );
        Ok(features)
    }

    fn get_layout(&self) -> DescriptorLayout {
        let hog_length = self.hog.as_ref().map(HogPlan::feature_count);
        let raw_start = hog_length.unwrap_or(self.size.area());
        let raw_length = if self.set == FeatureSet::HogRaw { self.size.area() } else { 0 };
        DescriptorLayout { length: raw_start + raw_length, raw_start }
    }

    fn check_size(&self, found: Size) -> Result<(), FeatureError> {
        if found == self.size {
            Ok(())
        } else {
            Err(FeatureError::WrongImageSize { found, needed: self.size })
        }
    }

    fn check_memory(&self, row_count: usize) -> Result<(), OutOfMemory> {
        let feature_count = self.feature_count();
        memory::check_available::<f32>(row_count, feature_count, || {
            format!("{} rows of {} features", thousands(row_count), thousands(feature_count))
        })
    }

    fn compute_rows(
        &self,
        images: &[&[u8]],
        storage: Vec<f32>,
        progress: &Progress,
    ) -> Array2<f32> {
        parallel::par_map_rows_into(storage, images, self.feature_count(), |_, images, output| {
            if self.preprocess == PreprocessOptions::default() {
                self.fill_features(images, output);
            } else {
                let pixels = preprocess_images(images, self.size, self.preprocess);
                self.fill_features(&parallel::split_rows(&pixels), output);
            }
            progress.advance_by(images.len());
        })
    }

    /// Writes the features of preprocessed `images`.
    fn fill_features(&self, images: &[&[u8]], output: &mut [f32]) {
        let layout = self.get_layout();
        self.transform.fill_features(layout, output, |descriptors| {
            if let Some(plan) = &self.hog {
                plan.fill(images, &mut descriptors[..images.len() * layout.raw_start]);
            }
            if self.set == FeatureSet::Hog {
                return;
            }
            let hog_length = layout.length - self.size.area();
            // The HOG rows are packed at the front, so they are moved apart from the last one back.
            for (row, image) in images.iter().enumerate().rev() {
                let start = row * layout.length;
                descriptors.copy_within(row * hog_length..(row + 1) * hog_length, start);
                for (value, &pixel) in descriptors[start + hog_length..].iter_mut().zip(*image) {
                    *value = f32::from(pixel) / 255.0;
                }
            }
        });
    }
}

/// `images` of `size` after preprocessing, one to a row.
pub(crate) fn preprocess_images(
    images: &[&[u8]],
    size: Size,
    options: PreprocessOptions,
) -> Array2<u8> {
    parallel::par_map_rows(images, size.area(), |_, images, output| {
        let mut preprocessor = Preprocessor::new(options, size);
        for (image, output) in images.iter().zip(output.chunks_exact_mut(size.area())) {
            preprocessor.preprocess_image(image, output);
        }
    })
}
