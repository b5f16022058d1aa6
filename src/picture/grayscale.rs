//! Colour, transparency and wide samples → 8-bit grey.

use image::{DynamicImage, GrayImage};
use ndarray::Array2;

/// The luma of a colour, with the BT.601 weights that OpenCV and Pillow use.
#[inline]
pub(crate) fn compute_luma([red, green, blue]: [u8; 3]) -> u8 {
    let sum = 19_595 * u32::from(red) + 38_470 * u32::from(green) + 7_471 * u32::from(blue);
    ((sum + 0x8000) >> 16) as u8
}

/// Converts to grey. Transparency gets a white background behind dark ink, and a black one behind
/// light ink.
pub(super) fn to_grayscale(picture: &DynamicImage) -> Vec<u8> {
    if !picture.color().has_alpha() && !picture.color().has_color() {
        return picture.to_luma8().into_raw();
    }
    let rgba = picture.to_rgba8();
    let pixels = rgba.as_chunks::<4>().0.iter().map(|&[red, green, blue, alpha]| {
        (u64::from(compute_luma([red, green, blue])), u64::from(alpha))
    });
    let (luma_sum, alpha_sum) =
        pixels.clone().fold((0, 0), |(luma_sum, alpha_sum), (luma, alpha)| {
            (luma_sum + luma * alpha, alpha_sum + alpha)
        });
    let background = if luma_sum > alpha_sum * 127 { 0 } else { 255 };
    pixels
        .map(|(luma, alpha)| ((luma * alpha + background * (255 - alpha) + 127) / 255) as u8)
        .collect()
}

/// A 16-bit grey picture whose samples all fit in a byte, as those bytes. Pillow saves an array of
/// wide integers in 16 bits, whatever its values.
pub(super) fn narrow_samples(picture: &DynamicImage) -> Option<DynamicImage> {
    let samples = picture.as_luma16()?.iter().map(|&sample| u8::try_from(sample).ok());
    GrayImage::from_raw(picture.width(), picture.height(), samples.collect::<Option<_>>()?)
        .map(Into::into)
}

/// The sample value that is white in a 16-bit grey picture, or `None` for any other picture. Cameras
/// store 10 or 12 bits in such samples, and Pillow stores any array of wide integers in them.
pub(crate) fn find_white_level(picture: &DynamicImage) -> Option<u16> {
    let maximum = picture.as_luma16()?.iter().copied().fold(0, u16::max);
    [255, 1023, 4095, u16::MAX].into_iter().find(|&level| maximum <= level)
}

/// Scales a 16-bit grey picture so that `white_level` becomes 65,535.
pub(crate) fn expand_samples(picture: &mut DynamicImage, white_level: u16) {
    if let Some(samples) = picture.as_mut_luma16().filter(|_| (1..u16::MAX).contains(&white_level))
    {
        let scale = |sample| u32::from(sample) * u32::from(u16::MAX) / u32::from(white_level);
        samples.iter_mut().for_each(|sample| *sample = scale(*sample) as u16);
    }
}

pub(super) fn has_color(picture: &DynamicImage) -> bool {
    fn is_colored<const CHANNELS: usize>(samples: &[u8]) -> bool {
        samples
            .as_chunks::<CHANNELS>()
            .0
            .iter()
            .any(|pixel| pixel[0] != pixel[1] || pixel[1] != pixel[2])
    }
    match picture {
        DynamicImage::ImageRgb8(rgb) => is_colored::<3>(rgb),
        DynamicImage::ImageRgba8(rgba) => is_colored::<4>(rgba),
        other => other.color().has_color() && is_colored::<3>(&other.to_rgb8()),
    }
}

pub(super) fn has_transparency(picture: &DynamicImage) -> bool {
    let is_transparent =
        |rgba: &[u8]| rgba.as_chunks().0.iter().any(|&[_, _, _, alpha]| alpha < 255);
    match picture {
        DynamicImage::ImageRgba8(rgba) => is_transparent(rgba),
        other => other.color().has_alpha() && is_transparent(&other.to_rgba8()),
    }
}

/// The pixels, with shape (height, width).
pub(super) fn to_array(image: GrayImage) -> Array2<u8> {
    let shape = (image.height() as usize, image.width() as usize);
    Array2::from_shape_vec(shape, image.into_raw()).expect("a grey image has one byte per pixel")
}
