//! Searches a picture for digits, from coarse to fine resolution.

use image::{DynamicImage, GenericImageView, GrayImage};

use super::background::{self, Foreground, Padding};
use super::components::{self, Component};
use super::grouping::group_components;
use super::{lines, page_detection};
use crate::picture::error::PictureError;
use crate::picture::resize::{Channel, downsample_picture};

/// The approximate pixel counts of the first pass and of the finest pass.
const COARSE_PIXEL_COUNT: f32 = 30_000.0;
const FINE_PIXEL_COUNT: f32 = 2_000_000.0;

/// The digits, in no order. There is at least one.
pub(in crate::picture) fn find_digits(
    picture: &DynamicImage,
) -> Result<Vec<Component>, PictureError> {
    let (width, height) = picture.dimensions();
    let compute_factor = |pixels: f32| {
        let factor = (width as f32 * height as f32 / pixels).sqrt().round() as u32;
        factor.min(width.min(height) / 64).max(1)
    };
    let search = |factor, channel| segment_digits(&downsample_picture(picture, factor, channel));
    let (coarse_factor, fine_factor) =
        (compute_factor(COARSE_PIXEL_COUNT), compute_factor(FINE_PIXEL_COUNT));
    let mut digits = search(coarse_factor, Channel::Luma);
    if compute_resolution_ratio(&digits) < 1.0 && fine_factor < coarse_factor {
        let factor = (coarse_factor as f32 * compute_resolution_ratio(&digits) / 1.25) as u32;
        digits = search(factor.max(fine_factor), Channel::Luma);
    }
    // Ink as bright as its background differs from it in red or in blue.
    for channel in [Channel::Red, Channel::Blue] {
        if digits.is_empty() && picture.color().has_color() {
            digits = search(coarse_factor, channel);
        }
    }
    if digits.is_empty() { Err(PictureError::Blank) } else { Ok(digits) }
}

/// The size of the largest digit over the size needed; below 1, a finer pass helps.
/// The gaps in a row need more pixels than a digit.
pub(in crate::picture) fn compute_resolution_ratio(digits: &[Component]) -> f32 {
    find_max_extent(digits) / if digits.len() > 1 { 48.0 } else { 24.0 }
}

fn find_max_extent(components: &[Component]) -> f32 {
    components.iter().map(Component::extent).fold(0.0, f32::max)
}

fn segment_digits(picture: &GrayImage) -> Vec<Component> {
    if picture.is_empty() {
        return Vec::new();
    }
    let extract_components = |mut foreground: Foreground| {
        lines::remove_ruled_lines(&mut foreground);
        components::find_components(&foreground)
    };
    let short_side = picture.width().min(picture.height()) as f32;
    if let Some(page) = page_detection::detect_page(picture) {
        let digits = extract_components(background::extract_masked_foreground(
            picture,
            &page.mask,
            page.is_dark,
        ));
        let digits = group_components(digits, short_side);
        // What is written on a strip is smaller than the strip is wide; the edges of a 1 are not.
        if page.strip_width.is_none_or(|width| (1.0..width).contains(&find_max_extent(&digits))) {
            return digits;
        }
    }
    let is_cropped = |components: &[Component]| {
        components.iter().any(|component| fills_picture(component, picture))
    };
    let mut components =
        extract_components(background::extract_foreground(picture, Padding::Replicate));
    if is_cropped(&components) || background::is_cropped_on_three_sides(picture) {
        let unpadded =
            extract_components(background::extract_foreground(picture, Padding::Background));
        if is_cropped(&unpadded) {
            components = unpadded;
        }
    }
    group_components(components, short_side)
}

/// Whether a component is a stroke that fills the picture. It touches an edge, unlike a desk it reaches
/// the middle, and unlike the background it leaves gaps, unless it is a 1.
fn fills_picture(component: &Component, picture: &GrayImage) -> bool {
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let margin = component
        .left
        .min(component.top)
        .min(width - component.right)
        .min(height - component.bottom);
    let is_interior = |position: i32, side: i32| (side / 7..side - side / 7).contains(&position);
    let is_background = component.pixels.len() * 4 > picture.len() * 3 && height < 2 * width;
    !is_background
        && margin <= background::compute_edge_margin(picture) as i32
        && component.height() > 0.6 * height as f32
        && component
            .pixels
            .iter()
            .any(|pixel| is_interior(pixel.x, width) && is_interior(pixel.y, height))
}
