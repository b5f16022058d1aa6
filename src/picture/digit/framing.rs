//! The ink of a digit → an image framed as MNIST's are.

use image::GrayImage;
use image::imageops::{self, FilterType};
use imageproc::contrast::{ThresholdType, threshold};
use imageproc::distance_transform::Norm;
use imageproc::morphology::dilate;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::components::Component;
use crate::Size;
use crate::picture::grayscale::to_array;
use crate::picture::polarity::Ink;

/// The fraction of the frame that a digit's box takes.
const BOX_FRACTION: f32 = 20.0 / 28.0;

/// Thinner strokes are widened to this fraction of the digit's size.
const MIN_STROKE_FRACTION: f32 = 0.11;

/// The size at which strokes are measured and widened.
const CANVAS_SIDE: f32 = 64.0;

/// The maximum level of JPEG and resampling artefacts around a stroke.
const MAX_ARTEFACT_LEVEL: u8 = 40;

/// Where MNIST puts the centre of mass: on pixel 14 of 0–27, half a pixel past the true middle.
fn compute_target_centre(side: usize) -> f32 {
    side as f32 * (14.5 / 28.0) - 0.5
}

/// The centre of mass as [x, y], in pixels.
fn compute_centroid(image: ArrayView2<'_, u8>) -> [f32; 2] {
    let (mut mass, mut x_moment, mut y_moment) = (0, 0, 0);
    for (y, row) in image.outer_iter().enumerate() {
        for (x, &level) in row.iter().enumerate() {
            let level = usize::from(level);
            (mass, x_moment, y_moment) = (mass + level, x_moment + x * level, y_moment + y * level);
        }
    }
    [x_moment, y_moment].map(|moment| moment as f32 / mass.max(1) as f32)
}

/// Draws the digit light on black.
pub(in crate::picture) fn render_framed(digit: &Component, size: Size) -> Array2<u8> {
    let bounds = [size.width, size.height].map(|side| (side as f32 * BOX_FRACTION).round());
    let mut fitted = to_array(resize_to_fit(&dilate_strokes(&crop_digit(digit)), bounds));
    let peak = fitted.fold(1, |peak, &level| level.max(peak));
    fitted.mapv_inplace(|level| (u16::from(level) * 255 / u16::from(peak)) as u8);
    // MNIST moves a digit by whole pixels, even where that cuts it at an edge.
    let [x, y] = compute_centroid(fitted.view());
    let (left, top) = (
        (compute_target_centre(size.width) - x).round(),
        (compute_target_centre(size.height) - y).round(),
    );
    Array2::from_shape_fn((size.height, size.width), |(y, x)| {
        let index = [y.wrapping_sub(top as isize as usize), x.wrapping_sub(left as isize as usize)];
        fitted.get(index).copied().unwrap_or(0)
    })
}

/// The digit alone in its box, with solid ink at 255.
fn crop_digit(digit: &Component) -> GrayImage {
    let intensity = f32::from(digit.intensity());
    let mut image = GrayImage::new(digit.width() as u32, digit.height() as u32);
    for pixel in &digit.pixels {
        let level = (f32::from(pixel.ink) / intensity - 0.15) / 0.75 * 255.0;
        image[((pixel.x - digit.left) as u32, (pixel.y - digit.top) as u32)].0 = [level as u8];
    }
    image
}

/// Resizes to fit `max_width` × `max_height`, keeping the aspect ratio.
fn resize_to_fit(image: &GrayImage, [max_width, max_height]: [f32; 2]) -> GrayImage {
    let (width, height) = (image.width() as f32, image.height() as f32);
    let scale = (max_width / width).min(max_height / height);
    let [width, height] = [width, height].map(|side| (side * scale).round().max(1.0) as u32);
    imageops::resize(image, width, height, FilterType::CatmullRom)
}

fn dilate_strokes(digit: &GrayImage) -> GrayImage {
    let extent = digit.width().max(digit.height()) as f32;
    let thickness = measure_thickness(digit) / extent;
    // Widening also makes the digit larger, and so its strokes thinner again.
    let radius = ((MIN_STROKE_FRACTION - thickness) / (1.0 - MIN_STROKE_FRACTION) * CANVAS_SIDE
        / 2.0)
        .round() as u8;
    if radius == 0 {
        return digit.clone();
    }
    let scaled = resize_to_fit(digit, [CANVAS_SIDE; 2]);
    let margin = u32::from(radius);
    let mut canvas = GrayImage::new(scaled.width() + 2 * margin, scaled.height() + 2 * margin);
    imageops::replace(&mut canvas, &scaled, margin.into(), margin.into());
    // A stroke that is narrower than a pixel of the canvas is that much fainter.
    let cutoff = (thickness * CANVAS_SIDE).min(1.0) * 90.0;
    dilate(&threshold(&canvas, cutoff as u8, ThresholdType::Binary), Norm::L2, radius)
}

/// The mean width of the strokes: twice their area over the length of their outline.
fn measure_thickness(digit: &GrayImage) -> f32 {
    let level = |x: u32, y: u32| digit.get_pixel_checked(x, y).map_or(0.0, |p| f32::from(p[0]));
    let (mut area, mut outline) = (0.0, 0.0);
    for y in 0..=digit.height() {
        for x in 0..=digit.width() {
            let current = level(x, y);
            let [left, above] = [level(x.wrapping_sub(1), y), level(x, y.wrapping_sub(1))];
            area += current;
            outline += ((current - left).powi(2) + (current - above).powi(2)).sqrt();
        }
    }
    2.0 * area / outline.max(1.0)
}

/// Whether strong ink on an empty background fills MNIST's box and is centred by mass. The tolerance
/// admits MNIST that was resized or saved as JPEG. It does not admit EMNIST, whose box is 24 pixels,
/// or USPS, whose digits fill the frame: to frame pictures as MNIST would make them unlike those.
pub(in crate::picture) fn is_framed(image: ArrayView2<'_, u8>, ink: Ink) -> bool {
    let image = image.mapv(|level| if ink == Ink::Dark { !level } else { level });
    let (height, width) = image.dim();
    let peaks = [0, 1].map(|axis| image.fold_axis(Axis(axis), 0, |&peak, &level| level.max(peak)));
    let fills_box = |min_level: u8| {
        let span = |peaks: &Array1<u8>| {
            let first = peaks.iter().position(|&peak| peak > min_level)?;
            let last = peaks.iter().rposition(|&peak| peak > min_level)?;
            Some((last - first + 1) as f32 / peaks.len() as f32)
        };
        let longer = peaks.iter().filter_map(span).fold(0.0, f32::max);
        (0.87 * BOX_FRACTION..1.12 * BOX_FRACTION).contains(&longer)
    };
    let is_centred = |centre: f32, side: usize| {
        (centre - compute_target_centre(side)).abs() <= 0.75 * (side as f32 / 28.0).max(1.0)
    };
    let [x, y] = compute_centroid(image.view());
    (fills_box(0) || fills_box(MAX_ARTEFACT_LEVEL))
        && is_centred(x, width)
        && is_centred(y, height)
        && image.fold(0, |peak, &level| level.max(peak)) >= 192
}

/// Whether a non-empty `image` has some ink, and none in its corners.
pub(in crate::picture) fn has_empty_background(image: ArrayView2<'_, u8>, ink: Ink) -> bool {
    let is_ink = |level: u8| (if ink == Ink::Dark { !level } else { level }) > MAX_ARTEFACT_LEVEL;
    let (bottom, right) = (image.nrows() - 1, image.ncols() - 1);
    let corners = [[0, 0], [0, right], [bottom, 0], [bottom, right]];
    !corners.into_iter().any(|index| is_ink(image[index])) && image.iter().copied().any(is_ink)
}
