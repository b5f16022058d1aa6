//! A HOG descriptor, or the weights of one, as a star of strokes in each cell.

use std::f64::consts::{PI, TAU};

use image::{GrayImage, Luma};
use ndarray::Array3;

use super::svg::Color;
use crate::features::HogOptions;
use crate::features::hog::Axis;

/// The most strokes in a star. More bins are merged.
const MAX_STROKES_PER_STAR: usize = 24;
/// The opacity levels that strokes are drawn in.
const OPACITY_LEVELS: usize = 4;
/// Strokes weaker than this are left out.
const MIN_STRENGTH: f64 = 0.1;

/// The stroke that each value of a descriptor contributes to.
pub(crate) struct GlyphLayout {
    options: HogOptions,
    /// For each value of the descriptor: its star's column and row, and its stroke.
    stroke_indices: Vec<[usize; 3]>,
    shape: [usize; 3],
}

/// A drawing, in its own coordinates.
#[derive(Clone, Debug)]
pub(crate) struct Glyph {
    pub(crate) size: [f64; 2],
    stroke_width: f64,
    strokes: Vec<Stroke>,
    /// White on black for features; otherwise red and blue on white, for weights.
    is_dark: bool,
}

#[derive(Clone, Debug)]
struct Stroke {
    start: [f64; 2],
    offset: [f64; 2],
    is_positive: bool,
    /// From 1 to [`OPACITY_LEVELS`].
    level: usize,
}

impl GlyphLayout {
    /// Blocks overlap, so a region is described several times. Each cell of each block contributes
    /// to the star that holds its centre. Past `max_stars` a side, neighbouring cells are merged.
    pub(crate) fn new(options: &HogOptions, max_stars: usize) -> Self {
        let [x_axis, y_axis] = options.axes();
        let count_cells = |axis: Axis| (axis.window + axis.cell / 2) / axis.cell;
        let reduction = count_cells(x_axis).max(count_cells(y_axis)).max(max_stars);
        let count_stars = |axis: Axis| (count_cells(axis) * max_stars).div_ceil(reduction);
        let find_star = |axis: Axis, block: usize, cell: usize| {
            let twice_centre = 2 * (block * axis.stride + cell * axis.cell) + axis.cell;
            twice_centre * count_stars(axis) / (2 * axis.window)
        };
        let (bins, stroke_count) = (options.bins, options.bins.min(MAX_STROKES_PER_STAR));
        // OpenCV's order, the slowest index first.
        let order = [x_axis.blocks(), y_axis.blocks(), x_axis.cells(), y_axis.cells(), bins];
        let indices = ndarray::indices(order).into_iter().map(|(block_x, block_y, x, y, bin)| {
            let stroke = (2 * bin + 1) * stroke_count / (2 * bins);
            [find_star(x_axis, block_x, x), find_star(y_axis, block_y, y), stroke]
        });
        let shape = [count_stars(x_axis), count_stars(y_axis), stroke_count];
        Self { options: *options, stroke_indices: indices.collect(), shape }
    }

    /// The length of the descriptor.
    pub(crate) fn feature_count(&self) -> usize {
        self.stroke_indices.len()
    }

    /// The most strokes in a glyph.
    pub(crate) fn stroke_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The mean of the descriptor's `values` for each stroke.
    pub(crate) fn compute_means(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = Array3::from_elem(self.shape, (0.0, 0.0));
        for (&index, value) in self.stroke_indices.iter().zip(values) {
            sums[index] = (sums[index].0 + value, sums[index].1 + 1.0);
        }
        sums.iter().map(|&(sum, count)| sum / f64::max(count, 1.0)).collect()
    }

    /// Draws a strength from −1 to 1 for each stroke, in the order of [`Self::compute_means`].
    pub(crate) fn draw_glyph(&self, strengths: &[f64], is_dark: bool) -> Glyph {
        let HogOptions { window, signed, .. } = self.options;
        // Coordinates are written as integers, so a star needs about 40 units.
        let longer_side = (40 * self.shape[0].max(self.shape[1])).max(480) as f64;
        let unit = longer_side / window.width.max(window.height) as f64;
        let size = [window.width, window.height].map(|side| (side as f64 * unit).ceil());
        let pitch = [size[0] / self.shape[0] as f64, size[1] / self.shape[1] as f64];
        let radius = 0.46 * pitch[0].min(pitch[1]);

        let make_stroke = |((column, row, stroke), strength): ((usize, usize, usize), &f64)| {
            let magnitude = strength.abs().min(1.0);
            // A bin's angle is that of the gradient, with y downward. The edge is perpendicular.
            let angle =
                (stroke as f64 + 0.5) / self.shape[2] as f64 * if signed { TAU } else { PI };
            let [dx, dy] = [-angle.sin(), angle.cos()].map(|part| part * radius * magnitude.sqrt());
            let overhang = if signed { 0.0 } else { 1.0 };
            Stroke {
                start: [
                    (column as f64 + 0.5) * pitch[0] - overhang * dx,
                    (row as f64 + 0.5) * pitch[1] - overhang * dy,
                ],
                offset: [(1.0 + overhang) * dx, (1.0 + overhang) * dy],
                is_positive: *strength > 0.0,
                level: ((magnitude * OPACITY_LEVELS as f64) as usize + 1).min(OPACITY_LEVELS),
            }
        };
        let strokes = ndarray::indices(self.shape).into_iter().zip(strengths);
        let strokes = strokes.filter(|(_, strength)| strength.abs() >= MIN_STRENGTH);
        let stroke_width = (radius / 9.0).max(if signed { 5.0 } else { 4.0 }).round();
        Glyph { size, stroke_width, strokes: strokes.map(make_stroke).collect(), is_dark }
    }
}

impl Glyph {
    /// The background and the strokes, as SVG elements.
    pub(crate) fn to_svg_elements(&self) -> String {
        let mut paths = [(); 2 * OPACITY_LEVELS].map(|()| String::new());
        for &Stroke { start: [x, y], offset: [dx, dy], is_positive, level } in &self.strokes {
            paths[2 * (level - 1) + usize::from(is_positive)] +=
                &format!("M{x:.0} {y:.0}l{dx:.0} {dy:.0}");
        }
        let draw_path = |(index, path): (usize, &String)| {
            let color =
                if self.is_dark { Color::WHITE } else { [Color::RED, Color::BLUE][index % 2] };
            let opacity = (index / 2 + 1) as f64 / OPACITY_LEVELS as f64;
            format!(r#"<path stroke="{color}" opacity="{opacity}" d="{path}"/>"#)
        };
        let paths = paths.iter().enumerate().filter(|(_, path)| !path.is_empty());
        let ([width, height], background) = (self.size, if self.is_dark { "#000" } else { "#fff" });
        format!(
            r#"<rect width="{width}" height="{height}" fill="{background}"/><g fill="none" stroke-width="{}" stroke-linecap="round">{}</g>"#,
            self.stroke_width,
            String::from_iter(paths.map(draw_path))
        )
    }

    /// The strokes in white on black, antialiased, in an image of `width` by `height` pixels.
    pub(crate) fn to_image(&self, width: u32, height: u32) -> GrayImage {
        let zoom = f64::from(width.max(height)) / self.size[0].max(self.size[1]);
        let radius = zoom * self.stroke_width / 2.0;
        let mut image = GrayImage::new(width, height);
        for stroke in &self.strokes {
            let [start, offset] =
                [stroke.start, stroke.offset].map(|point| point.map(|x| x * zoom));
            let [columns, rows] = [(0, width), (1, height)].map(|(axis, limit)| {
                let (first, last) =
                    (start[axis] + offset[axis].min(0.0), start[axis] + offset[axis].max(0.0));
                (first - radius - 1.0) as u32..((last + radius + 2.0) as u32).min(limit)
            });
            let squared_length = offset[0].powi(2) + offset[1].powi(2);
            for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let (dx, dy) = (f64::from(x) + 0.5 - start[0], f64::from(y) + 0.5 - start[1]);
                let along = ((dx * offset[0] + dy * offset[1]) / squared_length).clamp(0.0, 1.0);
                let distance = f64::hypot(dx - along * offset[0], dy - along * offset[1]);
                let coverage = (radius + 0.5 - distance).clamp(0.0, 1.0);
                let Luma([pixel]) = image.get_pixel_mut(x, y);
                *pixel = (*pixel)
                    .max((255.0 * coverage * stroke.level as f64 / OPACITY_LEVELS as f64) as u8);
            }
        }
        image
    }
}

/// `values` divided by the 98th percentile of their nonzero magnitudes, so that a few outliers do
/// not fade the rest.
pub(crate) fn normalize_strengths(values: &[f64]) -> Vec<f64> {
    let mut magnitudes =
        Vec::from_iter(values.iter().map(|value| value.abs()).filter(|&x| x > 0.0));
    magnitudes.sort_by(f64::total_cmp);
    let scale = magnitudes.get(magnitudes.len() * 98 / 100).copied().unwrap_or(1.0);
    values.iter().map(|value| value / scale).collect()
}
