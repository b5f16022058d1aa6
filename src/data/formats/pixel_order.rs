//! The order of the values in a flat row: its colour channels, and its row stride.

use crate::Size;
use crate::data::error::DataErrorKind;
use crate::data::options::ChannelOrder;
use crate::picture::compute_luma;

/// The number of images that an order is inferred from.
const SAMPLE_COUNT: usize = 200;
/// How much rougher every other reading must be than the inferred one.
const MIN_ROUGHNESS_RATIO: f64 = 1.1;

/// Converts images of `size` with three channels to grey.
pub(crate) fn convert_to_grey(
    values: &[u8],
    size: Size,
    order: ChannelOrder,
    notes: &mut Vec<String>,
) -> Vec<u8> {
    let (pixel_stride, channel_stride, position) = match order {
        ChannelOrder::First => (1, size.area(), "first"),
        ChannelOrder::Last => (3, 1, "last"),
    };
    notes.push(format!("converted red, green and blue (channels {position}) to grey"));
    let convert_pixel = |image: &[u8], index: usize| {
        compute_luma(
            [0, 1, 2].map(|channel| image[index * pixel_stride + channel * channel_stride]),
        )
    };
    let images = values.chunks_exact(3 * size.area());
    images
        .flat_map(|image| (0..size.area()).map(move |index| convert_pixel(image, index)))
        .collect()
}

/// The channel order of flat colour images of `size`. A pixel resembles the one below it, so the true
/// row stride has the smallest differences: the width with channels first, and three times that with
/// channels last. Any stride between those suggests grey images of another shape.
pub(crate) fn infer_channel_order(
    values: &[u8],
    size: Size,
) -> Result<ChannelOrder, DataErrorKind> {
    let length = 3 * size.area();
    let strides = (size.width..=3 * size.width).filter(|&stride| length.is_multiple_of(stride));
    let mut readings =
        Vec::from_iter(strides.map(|stride| (compute_roughness(values, length, stride), stride)));
    readings.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((roughness, stride), (next_roughness, _)) = (readings[0], readings[1]);
    match roughness * MIN_ROUGHNESS_RATIO < next_roughness {
        true if stride == size.width => Ok(ChannelOrder::First),
        true if stride == 3 * size.width => Ok(ChannelOrder::Last),
        _ => Err(DataErrorKind::AmbiguousChannels { size }),
    }
}

/// Whether flat grey images that were read as `size` clearly have its width and height swapped.
pub(crate) fn has_swapped_sides(values: &[u8], size: Size) -> bool {
    let [current, swapped] =
        [size.width, size.height].map(|stride| compute_roughness(values, size.area(), stride));
    size.width.min(size.height) > 1 && swapped * MIN_ROUGHNESS_RATIO < current
}

/// The mean absolute difference between values `stride` apart, within images of `length` values.
fn compute_roughness(values: &[u8], length: usize, stride: usize) -> f64 {
    let images = values.chunks_exact(length).take(SAMPLE_COUNT);
    let pairs = images.flat_map(|image| image.iter().zip(&image[stride..]));
    let sum: u64 = pairs.map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    sum as f64 / (length - stride).max(1) as f64
}
