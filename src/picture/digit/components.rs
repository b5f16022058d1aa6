//! Connected components of the foreground.

use std::cmp::Reverse;

use image::{GrayImage, Luma};
use imageproc::contrast::{ThresholdType, threshold};
use imageproc::region_labelling::{Connectivity, connected_components};

use super::background::Foreground;
use crate::picture::histogram::Histogram;

/// Only the heaviest components are kept, which bounds the work on a picture full of texture.
const MAX_COMPONENT_COUNT: usize = 1000;

/// An inked pixel.
#[derive(Clone, Copy)]
pub(in crate::picture) struct InkPixel {
    pub x: i32,
    pub y: i32,
    pub ink: u8,
}

/// Ink pixels and their bounding box. `right` and `bottom` are exclusive.
pub(in crate::picture) struct Component {
    pub pixels: Vec<InkPixel>,
    pub mass: f32,
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Component {
    fn new(pixels: Vec<InkPixel>) -> Self {
        let (xs, ys) = (pixels.iter().map(|pixel| pixel.x), pixels.iter().map(|pixel| pixel.y));
        Self {
            mass: pixels.iter().map(|pixel| f32::from(pixel.ink)).sum(),
            left: xs.clone().min().unwrap_or(0),
            top: ys.clone().min().unwrap_or(0),
            right: xs.max().unwrap_or(0) + 1,
            bottom: ys.max().unwrap_or(0) + 1,
            pixels,
        }
    }

    pub(super) fn width(&self) -> f32 {
        (self.right - self.left) as f32
    }

    pub(super) fn height(&self) -> f32 {
        (self.bottom - self.top) as f32
    }

    pub(super) fn extent(&self) -> f32 {
        self.width().max(self.height())
    }

    /// The level of solid ink.
    pub(super) fn intensity(&self) -> u8 {
        Histogram::new(self.pixels.iter().map(|pixel| pixel.ink)).compute_quantile(0.8)
    }

    /// Whether it is a round spot or a few pixels, and so no stroke.
    pub(super) fn is_blob(&self) -> bool {
        self.extent() < 4.0 || self.extent().powi(2) < 1.6 * self.pixels.len() as f32
    }

    /// Whether it is a rectangle drawn around `other`.
    pub(super) fn is_box_around(&self, other: &Self) -> bool {
        let tolerance = 1 + self.width().min(self.height()) as i32 / 14;
        let is_on_outline = |InkPixel { x, y, .. }: InkPixel| {
            (x - self.left).min(y - self.top).min(self.right - 1 - x).min(self.bottom - 1 - y)
                <= tolerance
        };
        other.height() < self.height()
            && self.compute_overlap(other) == [other.width(), other.height()]
            && self.sample_pixels(256).all(is_on_outline)
    }

    /// The overlap of the bounding boxes along x and y; a gap is negative.
    pub(super) fn compute_overlap(&self, other: &Self) -> [f32; 2] {
        [
            (self.right.min(other.right) - self.left.max(other.left)) as f32,
            (self.bottom.min(other.bottom) - self.top.max(other.top)) as f32,
        ]
    }

    /// The distance between the inks if it is at most `limit`, from a sample of each.
    pub(super) fn measure_gap(&self, other: &Self, limit: f32) -> Option<f32> {
        if self.compute_overlap(other).iter().any(|&overlap| -overlap > limit) {
            return None;
        }
        let nearest = |component: &Self, to: InkPixel, sample_size| {
            let squared_distance = |pixel: InkPixel| {
                i64::from(pixel.x - to.x).pow(2) + i64::from(pixel.y - to.y).pow(2)
            };
            component
                .sample_pixels(sample_size)
                .map(|pixel| (squared_distance(pixel), pixel))
                .min_by_key(|&(squared_distance, _)| squared_distance)
        };
        let pairs = self.sample_pixels(48).filter_map(|pixel| nearest(other, pixel, 48));
        let (_, other_pixel) = pairs.min_by_key(|&(squared_distance, _)| squared_distance)?;
        let (_, own_pixel) = nearest(self, other_pixel, 2048)?;
        let (squared_distance, _) = nearest(other, own_pixel, 2048)?;
        Some((squared_distance as f32).sqrt() - 1.0).filter(|&gap| gap <= limit)
    }

    fn sample_pixels(&self, max_count: usize) -> impl Iterator<Item = InkPixel> {
        self.pixels.iter().step_by(self.pixels.len().div_ceil(max_count)).copied()
    }

    pub(super) fn merge_with(&mut self, mut other: Self) {
        self.pixels.append(&mut other.pixels);
        self.mass += other.mass;
        (self.left, self.top) = (self.left.min(other.left), self.top.min(other.top));
        (self.right, self.bottom) = (self.right.max(other.right), self.bottom.max(other.bottom));
    }
}

/// The components, heaviest first.
pub(super) fn find_components(foreground: &Foreground) -> Vec<Component> {
    let mut assumed_intensity =
        foreground.ink.iter().fold(0, |max_level, &level| level.max(max_level));
    let mut components = threshold_components(foreground, assumed_intensity);
    // Noise may be darker than a pencil, and then the threshold was too high for the strokes.
    if find_strongest_stroke(&components).is_none_or(|stroke| stroke.extent() < 16.0) {
        assumed_intensity /= 4;
        components = threshold_components(foreground, assumed_intensity);
    }
    match find_strongest_stroke(&components).map(Component::intensity) {
        Some(intensity) if intensity.abs_diff(assumed_intensity) > assumed_intensity / 3 => {
            threshold_components(foreground, intensity)
        }
        _ => components,
    }
}

fn find_strongest_stroke(components: &[Component]) -> Option<&Component> {
    let strokes = components.iter().filter(|component| !component.is_blob());
    strokes.max_by_key(|component| u64::from(component.intensity()) * (component.extent() as u64))
}

/// The components that ink of this intensity leaves. A component starts where it is clearly darker than the
/// noise and the grain of the background, and extends along whatever is faintly so.
fn threshold_components(foreground: &Foreground, intensity: u8) -> Vec<Component> {
    let low_threshold = foreground.noise_floor.max((f32::from(intensity) * 0.28) as u8);
    label_components(
        &foreground.ink,
        low_threshold,
        low_threshold.saturating_add(low_threshold / 2),
    )
}

/// Hysteresis thresholding: the components above `low_threshold` that reach `high_threshold`, heaviest first.
pub(super) fn label_components(
    ink: &GrayImage,
    low_threshold: u8,
    high_threshold: u8,
) -> Vec<Component> {
    let mask = threshold(ink, low_threshold, ThresholdType::Binary);
    let labels = connected_components(&mask, Connectivity::Eight, Luma([0]));
    let mut pixels =
        vec![Vec::new(); labels.iter().fold(0, |max_label, &label| label.max(max_label)) as usize];
    let width = mask.width() as usize;
    for (index, (&label, &ink)) in labels.iter().zip(ink.iter()).enumerate() {
        if label > 0 {
            pixels[label as usize - 1].push(InkPixel {
                x: (index % width) as i32,
                y: (index / width) as i32,
                ink,
            });
        }
    }
    let reaches_high_threshold =
        |pixels: &Vec<InkPixel>| pixels.iter().any(|pixel| pixel.ink >= high_threshold);
    let mut components: Vec<Component> =
        pixels.into_iter().filter(reaches_high_threshold).map(Component::new).collect();
    components.sort_by_key(|component| Reverse(component.mass as u64));
    components.truncate(MAX_COMPONENT_COUNT);
    components
}
