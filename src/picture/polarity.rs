//! Whether images are light on dark or dark on light.

use ndarray::{ArrayView2, ArrayView3, Axis, Slice};
use serde::{Deserialize, Serialize};

use super::histogram::Histogram;

const SAMPLE_SIZE: usize = 128;

/// Whether the subject of an image is lighter or darker than its background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ink {
    /// Light on dark, like MNIST.
    Light,
    /// Dark on light, like a page.
    Dark,
    /// No common polarity, like photographs. [`Style::Plain`](super::Style::Plain) then inverts
    /// nothing, and [`Style::Mnist`](super::Style::Mnist) draws light on dark.
    Mixed,
}

/// At most [`SAMPLE_SIZE`] evenly spaced images.
pub(super) fn sample_images(images: ArrayView3<'_, u8>) -> ArrayView3<'_, u8> {
    let step = images.len_of(Axis(0)).div_ceil(SAMPLE_SIZE).max(1);
    images.slice_axis_move(Axis(0), Slice::new(0, None, step as isize))
}

/// The polarity of over half of a sample of `images`, provided that at most 2% have the opposite.
pub(super) fn estimate_ink(images: ArrayView3<'_, u8>) -> Ink {
    let sample = sample_images(images);
    let total = sample.len_of(Axis(0));
    let count_images = |ink| sample.outer_iter().filter(|&image| has_polarity(image, ink)).count();
    match (count_images(Ink::Light), count_images(Ink::Dark)) {
        (light, dark) if light * 2 > total && dark * 50 <= total => Ink::Light,
        (light, dark) if dark * 2 > total && light * 50 <= total => Ink::Dark,
        _ => Ink::Mixed,
    }
}

/// Whether `image` has the opposite polarity to `ink`.
pub(super) fn is_inverted(image: ArrayView2<'_, u8>, ink: Ink) -> bool {
    match ink {
        Ink::Light => has_polarity(image, Ink::Dark),
        Ink::Dark => has_polarity(image, Ink::Light),
        Ink::Mixed => false,
    }
}

/// The ink is dark if most of the border and three corners are lighter than the mean, and vice
/// versa. The corners estimate the background of a subject that touches the border.
pub(super) fn has_polarity(image: ArrayView2<'_, u8>, ink: Ink) -> bool {
    if image.is_empty() || ink == Ink::Mixed {
        return false;
    }
    let (bottom, right) = (image.nrows() - 1, image.ncols() - 1);
    let mut corners = [[0, 0], [0, right], [bottom, 0], [bottom, right]].map(|index| image[index]);
    corners.sort_unstable();
    // This is the common case over a whole data set, and reads only the corners.
    if if ink == Ink::Dark { corners[1] == 0 } else { corners[2] == u8::MAX } {
        return false;
    }
    let mean = image.fold(0, |sum, &level| sum + u64::from(level)) as f64 / image.len() as f64;
    let is_background = |level: u8| {
        if ink == Ink::Dark { f64::from(level) > mean } else { f64::from(level) < mean }
    };
    let sides = [image.row(0), image.row(bottom), image.column(0), image.column(right)];
    is_background(corners[if ink == Ink::Dark { 1 } else { 2 }])
        && is_background(Histogram::new(sides.into_iter().flatten().copied()).compute_quantile(0.5))
}
