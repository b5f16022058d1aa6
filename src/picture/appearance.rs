//! The size, polarity and framing of training images, and the preparation of a picture to match.

use image::DynamicImage;
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};
use serde::{Deserialize, Serialize};

use super::decode::decode_preview;
use super::digit::{self, Component, MIN_CONTRAST};
use super::error::PictureError;
use super::grayscale::narrow_samples;
use super::polarity::{Ink, estimate_ink, is_inverted, sample_images};
use super::resize::{compute_box_factor, get_size, resize_picture};
use crate::Size;

/// What a model's training images look like, and so what a picture must be converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Appearance {
    /// The size of the images.
    pub size: Size,
    /// Their polarity.
    pub ink: Ink,
    /// How a picture is prepared.
    pub style: Style,
}

/// How a picture is prepared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// The digit is separated from its background, fitted into 20/28 of the frame and centred by mass.
    Mnist,
    /// The whole picture is converted to the size and the polarity.
    Plain,
}

impl Appearance {
    /// Estimates it from an evenly spaced sample of training images of shape (images, height, width).
    pub fn of(images: ArrayView3<'_, u8>) -> Self {
        let plain = Self { size: Size::of(images), ink: estimate_ink(images), style: Style::Plain };
        let sample = sample_images(images);
        let is_mnist = plain.count_framed(sample) * 4 > sample.len_of(Axis(0)) * 3;
        if is_mnist { Self { style: Style::Mnist, ..plain } } else { plain }
    }

    /// The number of `images` that have this polarity and are framed as in [`Style::Mnist`].
    pub(crate) fn count_framed(&self, images: ArrayView3<'_, u8>) -> usize {
        images.outer_iter().filter(|&image| digit::is_framed(image, self.ink)).count()
    }

    /// The number of `images` that are not blank, and whose corners have the background level of
    /// this polarity.
    pub(crate) fn count_empty_backgrounds(&self, images: ArrayView3<'_, u8>) -> usize {
        images.outer_iter().filter(|&image| digit::has_empty_background(image, self.ink)).count()
    }

    /// Makes an image of shape (height, width) from a picture of one subject. A picture that
    /// already has this appearance is unchanged.
    ///
    /// # Errors
    /// The picture is blank or, in [`Style::Mnist`], holds several digits.
    pub fn prepare(&self, picture: &DynamicImage) -> Result<Array2<u8>, PictureError> {
        let narrowed = narrow_samples(picture);
        let picture = narrowed.as_ref().unwrap_or(picture);
        if self.style == Style::Plain {
            return self.prepare_plain(picture);
        }
        if get_size(picture) == self.size {
            let image = resize_picture(picture, self.size);
            for image in [!&image, image] {
                if digit::is_framed(image.view(), self.ink) {
                    return Ok(image);
                }
            }
        }
        Ok(self.render_digit(&digit::select_single_digit(digit::find_digits(picture)?)?))
    }

    /// Makes images of shape (digits, height, width) from a picture of a row of separate digits,
    /// left to right. Each is framed as in [`Style::Mnist`], whatever the style.
    ///
    /// # Errors
    /// The picture is blank, or its digits are not in one row.
    pub fn prepare_line(&self, picture: &DynamicImage) -> Result<Array3<u8>, PictureError> {
        let narrowed = narrow_samples(picture);
        let digits =
            digit::sort_into_row(digit::find_digits(narrowed.as_ref().unwrap_or(picture))?)?;
        let mut images = Array3::zeros((digits.len(), self.size.height, self.size.width));
        for (mut image, digit) in images.outer_iter_mut().zip(&digits) {
            image.assign(&self.render_digit(digit));
        }
        Ok(images)
    }

    /// A large JPEG file at 1/8 scale, upright, if that resolution is enough to prepare it. This
    /// takes about half as long as decoding the file in full.
    pub fn preview(&self, file: &[u8]) -> Option<DynamicImage> {
        decode_preview(file).filter(|preview| match self.style {
            Style::Mnist => digit::find_digits(preview)
                .is_ok_and(|digits| digit::compute_resolution_ratio(&digits) >= 1.0),
            Style::Plain => compute_box_factor(preview, self.size) > 0,
        })
    }

    fn render_digit(&self, digit: &Component) -> Array2<u8> {
        let image = digit::render_framed(digit, self.size);
        if self.ink == Ink::Dark { !image } else { image }
    }

    fn prepare_plain(&self, picture: &DynamicImage) -> Result<Array2<u8>, PictureError> {
        let image = resize_picture(picture, self.size);
        // A picture of the right size may be a training image, however smooth.
        let is_resized = get_size(picture) != self.size;
        if image.iter().min() == image.iter().max() || is_resized && is_smooth(image.view()) {
            return Err(PictureError::Blank);
        }
        Ok(if is_inverted(image.view(), self.ink) { !image } else { image })
    }
}

/// Whether an image has no second difference above [`MIN_CONTRAST`], like a gradient of illumination.
fn is_smooth(image: ArrayView2<'_, u8>) -> bool {
    let is_linear = |window: ArrayView2<'_, u8>| {
        let terms = window.iter().zip([1, -2, 1]).map(|(&level, weight)| i16::from(level) * weight);
        terms.sum::<i16>().abs() <= MIN_CONTRAST.into()
    };
    [(1, 3), (3, 1)].into_iter().all(|shape| image.windows(shape).into_iter().all(is_linear))
}
