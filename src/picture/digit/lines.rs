//! Erases the lines of ruled or squared paper, and keeps the strokes that cross them.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2};

use super::background::Foreground;
use crate::picture::histogram::Histogram;

pub(super) fn remove_ruled_lines(foreground: &mut Foreground) {
    let shape = (foreground.ink.height() as usize, foreground.ink.width() as usize);
    let mut ink =
        ArrayViewMut2::from_shape(shape, &mut foreground.ink).expect("a byte for each pixel");
    // Both are found before either is erased, as erasing one cuts the other.
    let horizontal = detect_lines(ink.view(), foreground.noise_floor);
    let vertical = detect_lines(ink.t(), foreground.noise_floor);
    if let Some(lines) = horizontal {
        erase_lines(ink.view_mut(), &lines);
    }
    if let Some(lines) = vertical {
        erase_lines(ink.reversed_axes(), &lines);
    }
}

/// The intensity of the ruled line, if any, at each pixel. Such a line is thin and straight, enters
/// at the left or the right, leans by at most 1 in 8, and runs on until it leaves the picture.
fn detect_lines(ink: ArrayView2<'_, u8>, noise_floor: u8) -> Option<Array2<u8>> {
    let (height, width) = ink.dim();
    let max_rise = (width / 8).min(height) as isize;
    // In a tiny picture every stroke is thin.
    let max_thickness = if width < 64 { 0 } else { (width / 20).max(6) };
    let mut lines = None;
    for side in [0, width - 1] {
        for entry in find_runs(ink.column(side), noise_floor)
            .into_iter()
            .filter(|run| run.len() <= max_thickness)
        {
            let (middle, radius) =
                ((entry.start + entry.end) as f32 / 2.0, entry.len().div_ceil(2));
            for rise in -max_rise..=max_rise {
                let path = (0..width).map_while(|step| {
                    let y = middle + (rise * step as isize) as f32 / width as f32;
                    (y >= 0.0 && y < height as f32).then(|| [y as usize, side.abs_diff(step)])
                });
                let Some(intensity) = measure_line(ink, noise_floor, path.clone(), radius) else {
                    continue;
                };
                let lines = lines.get_or_insert_with(|| Array2::zeros(ink.dim()));
                for [y, x] in path {
                    for near in y.saturating_sub(radius)..height.min(y + radius + 1) {
                        lines[[near, x]] = intensity.max(lines[[near, x]]);
                    }
                }
            }
        }
    }
    lines
}

/// The intensity of the line on a path, if one is there that keeps within `radius` of it.
fn measure_line(
    ink: ArrayView2<'_, u8>,
    noise_floor: u8,
    path: impl Iterator<Item = [usize; 2]> + Clone,
    radius: usize,
) -> Option<u8> {
    // A fine line is often shared by two rows, and the path may be in the fainter one or just beside.
    let level = |y, x| ink.get([y, x]).copied().unwrap_or(0);
    let near =
        |[y, x]: [usize; 2]| level(y.wrapping_sub(1), x).max(level(y, x)).max(level(y + 1, x));
    let mut gaps =
        path.clone().enumerate().filter(|&(_, index)| near(index) <= noise_floor).enumerate();
    if gaps.any(|(count, (step, _))| count > 2 + step / 16) {
        return None;
    }
    let levels = Histogram::new(path.clone().map(near));
    let (length, intensity) = (levels.count(), levels.compute_quantile(0.7));
    let is_clear = |index| ink.get(index).is_none_or(|&level| level < intensity / 2);
    let is_thin = |&[y, x]: &[usize; 2]| {
        is_clear([y.wrapping_sub(radius + 1), x]) && is_clear([y + radius + 1, x])
    };
    (length * 4 > ink.ncols() && path.filter(is_thin).count() * 2 > length).then_some(intensity)
}

/// The index ranges of the levels above `noise_floor`.
fn find_runs(levels: ArrayView1<'_, u8>, noise_floor: u8) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in levels.indexed_iter().filter(|&(_, &level)| level > noise_floor) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// Clears the lines, except where the ink is darker than they are, or continues on both sides.
fn erase_lines(mut ink: ArrayViewMut2<'_, u8>, lines: &Array2<u8>) {
    for (mut column, lines) in ink.columns_mut().into_iter().zip(lines.columns()) {
        for run in find_runs(lines, 0) {
            let get_level = |y| column.get(y).copied().unwrap_or(0);
            let crossing = get_level(run.start.wrapping_sub(1)).min(get_level(run.end));
            for y in run {
                if column[y] <= lines[y].saturating_add(lines[y] / 3) {
                    column[y] = column[y].min(crossing);
                }
            }
        }
    }
}
