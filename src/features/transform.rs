//! Descriptors → what the learner sees: a power, the weight of the pixels, and PCA, in that order.

use fearless_simd::dispatch;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use serde::{Deserialize, Serialize};

use super::pca::{Pca, compute_column_means};
use crate::util::memory::{self, OutOfMemory};
use crate::util::validation::{IllegalSetting, check_range, check_rule};
use crate::util::{parallel, simd};

/// A transform is fitted on at most this many rows, evenly spaced.
const MAX_SAMPLE_ROWS: usize = 8192;
const MAX_COMPONENTS: usize = 2048;

/// The `[transform]` table of a config.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TransformOptions {
    /// The exponent applied to each value, from 0.1 to 2. Default 1.
    pub power: f64,
    /// For `hog+raw`: the total standard deviation of the pixels relative to that of the HOG values,
    /// from 0.001 to 1000. Default 1.
    pub raw_weight: f64,
    /// The most principal components to keep, from 1 to 2048. Default: no PCA.
    pub components: Option<usize>,
}

impl Default for TransformOptions {
    fn default() -> Self {
        Self { power: 1.0, raw_weight: 1.0, components: None }
    }
}

impl TransformOptions {
    pub(crate) fn check(&self) -> Result<(), IllegalSetting> {
        check_range("transform.power", self.power, 0.1..=2.0)?;
        check_range("transform.raw_weight", self.raw_weight, 0.001..=1000.0)?;
        check_range("transform.components", self.components.unwrap_or(1), 1..=MAX_COMPONENTS)
    }
}

/// [`TransformOptions`] fitted to training rows. The default changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// The exponent applied to each value.
    pub power: f64,
    /// The factor applied next to the pixels of a `hog+raw` descriptor.
    pub raw_scale: f64,
    /// The projection applied last.
    pub pca: Option<Pca>,
}

impl Default for Transform {
    fn default() -> Self {
        Self { power: 1.0, raw_scale: 1.0, pca: None }
    }
}

/// The columns of a descriptor.
#[derive(Clone, Copy)]
pub(super) struct DescriptorLayout {
    pub(super) length: usize,
    /// The first pixel column of `hog+raw`; for the other feature sets, `length`.
    pub(super) raw_start: usize,
}

/// The indices of the rows, out of `row_count`, that a transform is fitted on.
pub(super) fn select_sample_indices(row_count: usize) -> impl Iterator<Item = usize> {
    let count = row_count.min(MAX_SAMPLE_ROWS);
    (0..count).map(move |index| index * row_count / count)
}

impl Transform {
    /// Whether it leaves descriptors as they are.
    pub fn is_identity(&self) -> bool {
        *self == Self::default()
    }

    /// Fits checked `options` on `descriptors`, which must not be empty.
    pub(super) fn fit(
        options: &TransformOptions,
        descriptors: &[&[f32]],
        layout: DescriptorLayout,
    ) -> Result<Self, OutOfMemory> {
        let mut transform = Self { power: options.power, ..Self::default() };
        let has_raw_part = layout.raw_start < layout.length;
        if !has_raw_part && options.components.is_none() {
            return Ok(transform);
        }
        let sample =
            Vec::from_iter(select_sample_indices(descriptors.len()).map(|i| descriptors[i]));
        // PCA holds about six f32 values for each column and dimension of its subspace.
        let basis_rows = 6 * options.components.unwrap_or(0).min(sample.len());
        memory::check_available::<f32>(sample.len() + basis_rows, layout.length, || {
            format!("fitting `transform` on descriptors of length {}", layout.length)
        })?;
        let mut sample = transform.transform_rows(&sample, layout);
        if has_raw_part {
            let (hog, mut raw) =
                sample.multi_slice_mut((s![.., ..layout.raw_start], s![.., layout.raw_start..]));
            let ratio = compute_sum_of_squares(hog.view()) / compute_sum_of_squares(raw.view());
            transform.raw_scale =
                options.raw_weight * if ratio.is_normal() { ratio.sqrt() } else { 1.0 };
            raw *= transform.raw_scale as f32;
        }
        transform.pca = options.components.map(|count| Pca::fit(sample, count));
        Ok(transform)
    }

    /// Checks a stored transform against the descriptors that it is for.
    pub(super) fn check(&self, layout: DescriptorLayout) -> Result<(), IllegalSetting> {
        TransformOptions { power: self.power, ..TransformOptions::default() }.check()?;
        let (scale, length) = (self.raw_scale, layout.length);
        let is_valid =
            if layout.raw_start < length { scale > 0.0 && scale < 1e30 } else { scale == 1.0 };
        let rule = "above 0 and below 1e30 for `hog+raw`, and otherwise 1";
        check_rule(is_valid, "transform.raw_scale", scale, rule)?;
        let Some(Pca { mean, components }) = &self.pca else { return Ok(()) };
        check_rule(
            components.nrows() > 0 && components.ncols() == length && mean.len() == length,
            "transform.components",
            format_args!("of shape {:?} with a mean of length {}", components.shape(), mean.len()),
            format_args!("one or more rows and a mean, each of length {length}"),
        )?;
        let non_finite = mean.iter().chain(components).find(|value| !value.is_finite());
        check_rule(
            non_finite.is_none(),
            "transform.components",
            non_finite.unwrap_or(&0.0),
            "finite",
        )
    }

    pub(super) fn count_features(&self, layout: DescriptorLayout) -> usize {
        self.pca.as_ref().map_or(layout.length, |pca| pca.components.nrows())
    }

    /// A row of features for each of `descriptors`, on all threads.
    pub(super) fn transform_rows(
        &self,
        descriptors: &[&[f32]],
        layout: DescriptorLayout,
    ) -> Array2<f32> {
        parallel::par_map_rows(
            descriptors,
            self.count_features(layout),
            |_, descriptors, output| {
                self.fill_features(layout, output, |buffer| {
                    for (row, descriptor) in buffer.chunks_exact_mut(layout.length).zip(descriptors)
                    {
                        row.copy_from_slice(descriptor);
                    }
                });
            },
        )
    }

    /// Fills `output` with the features of the descriptors that `fill_descriptors` writes. A row's
    /// features do not depend on the other rows.
    pub(super) fn fill_features(
        &self,
        layout: DescriptorLayout,
        output: &mut [f32],
        fill_descriptors: impl FnOnce(&mut [f32]),
    ) {
        let Some(Pca { mean, components }) = &self.pca else {
            fill_descriptors(output);
            return self.scale_values(layout, output);
        };
        let row_count = output.len() / components.nrows();
        let mut descriptors = Array2::zeros((row_count, layout.length));
        let values = descriptors.as_slice_mut().expect("a new array is in standard layout");
        fill_descriptors(values);
        self.scale_values(layout, values);
        descriptors -= mean;
        let mut output = ArrayViewMut2::from_shape((row_count, components.nrows()), output)
            .expect("`output` has whole rows");
        general_mat_mul(1.0, &descriptors, &components.t(), 0.0, &mut output);
    }

    /// Applies `power` and `raw_scale` in place. No descriptor value is negative.
    fn scale_values(&self, layout: DescriptorLayout, values: &mut [f32]) {
        let (power, raw_scale) = (self.power as f32, self.raw_scale as f32);
        dispatch!(simd::get_level(), _simd => {
            if power == 0.5 {
                for value in &mut *values {
                    *value = value.max(0.0).sqrt();
                }
            } else if power != 1.0 {
                for value in &mut *values {
                    *value = value.max(0.0).powf(power);
                }
            }
            for row in values.chunks_exact_mut(layout.length) {
                for value in &mut row[layout.raw_start..] {
                    *value *= raw_scale;
                }
            }
        });
    }

    pub(super) fn backproject_weights(
        &self,
        weights: ArrayView2<'_, f64>,
        layout: DescriptorLayout,
    ) -> Array2<f64> {
        let mut weights = match &self.pca {
            Some(pca) => weights.dot(&pca.components.mapv(f64::from)),
            None => weights.to_owned(),
        };
        weights.slice_mut(s![.., layout.raw_start..]).mapv_inplace(|value| value * self.raw_scale);
        weights.as_standard_layout().into_owned()
    }

    pub(super) fn reconstruct_descriptors(
        &self,
        features: ArrayView2<'_, f32>,
        layout: DescriptorLayout,
    ) -> Array2<f32> {
        let mut descriptors = match &self.pca {
            Some(pca) => features.dot(&pca.components) + &pca.mean,
            None => features.to_owned(),
        };
        let (power, raw_scale) = (self.power as f32, self.raw_scale as f32);
        descriptors.slice_mut(s![.., layout.raw_start..]).mapv_inplace(|value| value / raw_scale);
        descriptors.as_standard_layout().mapv(|value| value.max(0.0).powf(power.recip()))
    }
}

/// The sum of the squared deviations of `rows` from their mean.
fn compute_sum_of_squares(rows: ArrayView2<'_, f32>) -> f64 {
    let mean = compute_column_means(rows);
    let sum_row = |row: ndarray::ArrayView1<'_, f32>| {
        let deviations = &row - &mean;
        f64::from(deviations.dot(&deviations))
    };
    rows.rows().into_iter().map(sum_row).sum()
}
