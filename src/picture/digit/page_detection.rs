//! Detects a page on a desk, or a board on a wall.

use image::{GrayImage, Luma};
use imageproc::contrast::{ThresholdType, threshold};
use imageproc::distance_transform::Norm;
use imageproc::drawing::draw_polygon_mut;
use imageproc::geometry::convex_hull;
use imageproc::morphology::erode;
use imageproc::point::Point;

use super::components;
use crate::picture::histogram::Histogram;

/// The minimum fraction of the picture that a page, or what surrounds it, takes.
const MIN_AREA_FRACTION: f64 = 0.06;

/// A large, convex patch of one shade, with at least three of its sides in the picture.
pub(super) struct PageRegion {
    /// 255 inside it, clear of its edge.
    pub mask: GrayImage,
    /// Whether it is darker than what surrounds it.
    pub is_dark: bool,
    /// Its mean width, if its aspect ratio could also be that of a bold 1.
    pub strip_width: Option<f32>,
}

/// The threshold between the two modes of a bimodal histogram. A spotlight has every level in
/// between, and gives `None`.
fn find_bimodal_threshold(picture: &GrayImage) -> Option<u8> {
    let sample = picture.iter().step_by(7).copied();
    let levels = Histogram::new(sample.clone());
    let [dark, light] = [MIN_AREA_FRACTION, 1.0 - MIN_AREA_FRACTION]
        .map(|fraction| levels.compute_quantile(fraction));
    let middle = dark.midpoint(light);
    let between = sample.filter(|level| level.abs_diff(middle) <= (light - dark) / 16).count();
    (light - dark > 32 && between * 25 < levels.count()).then_some(middle)
}

pub(super) fn detect_page(picture: &GrayImage) -> Option<PageRegion> {
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let level = find_bimodal_threshold(picture)?;
    let border = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
    let border = border.chain((0..height).flat_map(|y| [(0, y), (width - 1, y)]));
    let light = border.filter(|&(x, y)| picture[(x as u32, y as u32)][0] > level).count() as i32;
    let is_dark = light > width + height;
    let contact = if is_dark { 2 * (width + height) - light } else { light };

    let threshold_type =
        if is_dark { ThresholdType::BinaryInverted } else { ThresholdType::Binary };
    let binary = threshold(picture, level, threshold_type);
    let count = |mask: &GrayImage| mask.iter().map(|&level| usize::from(level & 1)).sum::<usize>();
    let region = components::label_components(&binary, 0, 0).into_iter().next()?;
    // The lit side of a shadow is convex too, but most of its outline is the picture's.
    if (region.pixels.len() as f64) < MIN_AREA_FRACTION * binary.len() as f64
        || contact as f32 > 0.8 * (region.width() + region.height())
    {
        return None;
    }
    let rows = region.pixels.chunk_by(|a, b| a.y == b.y);
    let ends = rows.flat_map(|row| [row[0], row[row.len() - 1]]);
    let hull = convex_hull(ends.map(|pixel| Point::new(pixel.x, pixel.y)).collect::<Vec<_>>());
    if hull.len() < 3 {
        return None;
    }
    let mut mask = GrayImage::new(picture.width(), picture.height());
    draw_polygon_mut(&mut mask, &hull, Luma([255]));
    let area = count(&mask);
    (region.pixels.len() * 100 > area * 88).then(|| PageRegion {
        mask: erode(&mask, Norm::LInf, 2 + (region.extent() / 100.0) as u8),
        is_dark,
        strip_width: Some(area as f32 / region.extent())
            .filter(|width| region.extent() > 2.5 * width),
    })
}
