//! Antialiased resizing: a box filter by an integer factor, then a triangle filter.

use image::imageops::{self, FilterType};
use image::{DynamicImage, GenericImageView, GrayImage};
use ndarray::Array2;

use super::grayscale::{compute_luma, has_color, has_transparency, to_array, to_grayscale};
use crate::Size;

/// The longest side of the default size for pictures of mixed sizes.
const MAX_DEFAULT_SIDE: usize = 64;

/// The box filter leaves this multiple of the target size for the triangle filter.
const OVERSAMPLING: u32 = 4;

/// The longest side that is passed to the triangle filter, whose buffer grows with the source width.
const MAX_FILTER_SIDE: u32 = 1 << 14;

/// A picture in 8-bit grey, and what the conversion discarded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConvertedPicture {
    /// The grey levels, with shape (height, width).
    pub pixels: Array2<u8>,
    /// Whether any pixel was coloured.
    pub had_color: bool,
    /// Whether any pixel was not opaque.
    pub had_transparency: bool,
}

/// Converts a picture to 8-bit grey, as the loader does, and stretches it to `size` if one is given.
/// 16-bit samples are divided by 257.
///
/// ```
/// let checkerboard = image::GrayImage::from_fn(640, 480, |x, y| [200 * ((x + y) % 2) as u8].into());
/// let converted = hoglet::picture::convert_picture(checkerboard.into(), Some(8.into()));
/// assert_eq!(converted.pixels, ndarray::Array2::from_elem((8, 8), 100));
/// ```
pub fn convert_picture(picture: DynamicImage, size: Option<Size>) -> ConvertedPicture {
    let (had_color, had_transparency) = (has_color(&picture), has_transparency(&picture));
    let size = size.unwrap_or(get_size(&picture));
    let pixels = match picture {
        DynamicImage::ImageLuma8(image) if get_size(&image) == size => to_array(image),
        picture => resize_picture(&picture, size),
    };
    ConvertedPicture { pixels, had_color, had_transparency }
}

/// Resizes images of shape (images, height, width), as [`convert_picture`] does.
pub(crate) fn resize_images(
    images: ndarray::ArrayView3<'_, u8>,
    size: Size,
) -> ndarray::Array3<u8> {
    let (count, height, width) = images.dim();
    let mut resized = ndarray::Array3::zeros((count, size.height, size.width));
    ndarray::Zip::from(resized.outer_iter_mut()).and(images.outer_iter()).par_for_each(
        |mut target, source| {
            let source =
                GrayImage::from_raw(width as u32, height as u32, source.iter().copied().collect());
            target.assign(&resize_picture(&source.expect("one byte per pixel").into(), size));
        },
    );
    resized
}

/// The median width and height, scaled down to a longer side of at most 64. `sizes` must not be empty.
pub(crate) fn compute_median_size(sizes: &[Size]) -> Size {
    let compute_median = |get_side: fn(&Size) -> usize| {
        *Vec::from_iter(sizes.iter().map(get_side)).select_nth_unstable(sizes.len() / 2).1
    };
    let sides = [compute_median(|size| size.width), compute_median(|size| size.height)];
    let divisor = sides[0].max(sides[1]).max(MAX_DEFAULT_SIDE);
    let [width, height] =
        sides.map(|side| ((side * MAX_DEFAULT_SIDE + divisor / 2) / divisor).max(1));
    Size::new(width, height)
}

pub(super) fn get_size(picture: &impl GenericImageView) -> Size {
    Size::new(picture.width() as usize, picture.height() as usize)
}

/// The picture in grey at `size`.
pub(super) fn resize_picture(picture: &DynamicImage, size: Size) -> Array2<u8> {
    let mut image = downsample_picture(picture, compute_box_factor(picture, size), Channel::Luma);
    let (width, height) = (size.width as u32, size.height as u32);
    if image.width().max(image.height()) > MAX_FILTER_SIDE && !image.is_empty() {
        let limit = |side: u32, target: u32| side.min(MAX_FILTER_SIDE.max(target));
        image =
            imageops::thumbnail(&image, limit(image.width(), width), limit(image.height(), height));
    }
    if image.dimensions() != (width, height) {
        image = imageops::resize(&image, width, height, FilterType::Triangle);
    }
    to_array(image)
}

/// The largest factor that leaves the picture [`OVERSAMPLING`] times `size`; 0 if it is smaller.
pub(super) fn compute_box_factor(picture: &DynamicImage, size: Size) -> u32 {
    let divide = |side: u32, target: usize| side / (target as u32).max(1) / OVERSAMPLING;
    divide(picture.width(), size.width).min(divide(picture.height(), size.height))
}

/// The component of a colour that becomes the grey level.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    Luma,
    Red,
    Blue,
}

/// Averages each square of `factor` × `factor` pixels, in one pass with the conversion to grey.
/// `image`'s own conversion and resizing of a large photo would take longer than decoding it.
pub(super) fn downsample_picture(
    picture: &DynamicImage,
    factor: u32,
    channel: Channel,
) -> GrayImage {
    // The sum of a larger square would overflow.
    let factor = factor.clamp(1, 4096);
    let to_level = |color @ [red, _, blue]: [u8; 3]| match channel {
        Channel::Luma => compute_luma(color),
        Channel::Red => red,
        Channel::Blue => blue,
    };
    let size = picture.dimensions();
    match picture {
        DynamicImage::ImageLuma8(gray) => apply_box_filter(gray, size, factor, |[level]| level),
        DynamicImage::ImageRgb8(rgb) => apply_box_filter(rgb, size, factor, to_level),
        DynamicImage::ImageRgba8(rgba) if !has_transparency(picture) => {
            apply_box_filter(rgba, size, factor, |[red, green, blue, _]| {
                to_level([red, green, blue])
            })
        }
        other => apply_box_filter(&to_grayscale(other), size, factor, |[level]| level),
    }
}

fn apply_box_filter<const CHANNELS: usize>(
    samples: &[u8],
    (width, height): (u32, u32),
    factor: u32,
    to_level: impl Fn([u8; CHANNELS]) -> u8,
) -> GrayImage {
    let mut output = GrayImage::new(width / factor, height / factor);
    if factor == 1 || output.is_empty() {
        output
            .iter_mut()
            .zip(samples.as_chunks().0)
            .for_each(|(level, &pixel)| *level = to_level(pixel));
        return output;
    }
    let (factor, row_length) = (factor as usize, width as usize * CHANNELS);
    // In 32-bit fixed point.
    let reciprocal = (1 << 32) / (factor * factor) as u64;
    let mut column_sums = vec![0_u32; row_length];
    let rows = output.chunks_exact_mut(width as usize / factor);
    for (row, band) in rows.zip(samples.chunks_exact(row_length * factor)) {
        column_sums.fill(0);
        for line in band.chunks_exact(row_length) {
            column_sums.iter_mut().zip(line).for_each(|(sum, &sample)| *sum += u32::from(sample));
        }
        let squares = column_sums.as_chunks::<CHANNELS>().0.chunks_exact(factor);
        for (level, square) in row.iter_mut().zip(squares) {
            let add =
                |a: [u32; CHANNELS], b: &[u32; CHANNELS]| std::array::from_fn(|c| a[c] + b[c]);
            let sums = square.iter().fold([0; CHANNELS], add);
            *level =
                to_level(sums.map(|sum| ((u64::from(sum) * reciprocal + (1 << 31)) >> 32) as u8));
        }
    }
    output
}
