//! Scales a descriptor's geometry to another window.

use super::options::{Axis, DEFAULT_SIGMA, HogOptions, MAX_SIDE, divisors};
use crate::Size;

/// The weight of the descriptor's length in [`Target::compute_cost`]; each side has weight 1.
const LENGTH_WEIGHT: f64 = 6.0;

/// The settings that [`HogOptions::fit_to`] must keep. By default, none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FixedGeometry {
    /// Keep `block`.
    pub block: bool,
    /// Keep `stride`.
    pub stride: bool,
    /// Keep `cell`.
    pub cell: bool,
    /// Keep `sigma`.
    pub sigma: bool,
}

impl HogOptions {
    /// The default settings with a geometry that fits `window`.
    pub fn fitting(window: Size) -> Self {
        Self::default().fit_to(window, FixedGeometry::default())
    }

    /// The `sigma` for `block` when none is set: the larger of 4 and (width + height) / 7.
    pub fn compute_default_sigma(block: Size) -> f64 {
        (sum_sides(block) / 7.0).max(DEFAULT_SIGMA)
    }

    /// Scales `block`, `stride`, `cell` and `sigma` from `self.window` to `window`, except those
    /// that are `fixed`.
    ///
    /// The result is the nearest legal geometry, with a descriptor of about the same length. A fixed
    /// `block` or `cell` sets the scale of the other sizes. No size changes if `window` is
    /// `self.window`. If the fixed sizes allow no legal geometry, [`plan`](Self::plan) reports why.
    ///
    /// ```
    /// use hoglet::features::{FixedGeometry, HogOptions};
    ///
    /// let hog = HogOptions::default().fit_to(56.into(), FixedGeometry::default());
    /// assert_eq!((hog.block, hog.stride, hog.cell, hog.sigma), (28.into(), 14.into(), 14.into(), 8.0));
    /// ```
    pub fn fit_to(self, window: Size, fixed: FixedGeometry) -> Self {
        let [x_axis, y_axis] = self.axes();
        let is_legal = |side| (1..=MAX_SIDE).contains(&side);
        let fitted = if window != self.window && is_legal(window.width) && is_legal(window.height) {
            self.with_axes([
                fit_axis(x_axis, window.width, fixed),
                fit_axis(y_axis, window.height, fixed),
            ])
        } else {
            Self { window, ..self }
        };
        // A sigma of zero or less already follows the block.
        let sigma = if fixed.sigma || self.sigma <= 0.0 {
            self.sigma
        } else if fixed.block && self.sigma == DEFAULT_SIGMA {
            Self::compute_default_sigma(fitted.block)
        } else if fitted.block == self.block {
            self.sigma
        } else {
            let scaled = self.sigma * sum_sides(fitted.block) / sum_sides(self.block);
            scaled.max(self.sigma.min(DEFAULT_SIGMA))
        };
        Self { sigma, ..fitted }
    }
}

fn sum_sides(size: Size) -> f64 {
    size.width as f64 + size.height as f64
}

/// The geometry of one axis before it is rounded to legal values.
struct Target {
    block: f64,
    stride: f64,
    cell: f64,
}

impl Target {
    fn new(source: Axis, window: usize, fixed: FixedGeometry) -> Self {
        let scale = window as f64 / source.window.max(1) as f64;
        let [block, stride, cell] =
            [source.block, source.stride, source.cell].map(|side| side.max(1) as f64);
        // A fixed block or cell implies the usual proportions: two cells a block, half overlap.
        let (block, free_stride, cell) = match (fixed.block, fixed.cell) {
            (true, true) => (block, block / 2.0, cell),
            (true, false) => (block, block / 2.0, block / 2.0),
            (false, true) => (2.0 * cell, cell, cell),
            (false, false) => (block * scale, stride * scale, cell * scale),
        };
        Self { block, stride: if fixed.stride { stride } else { free_stride }, cell }
    }

    /// The weighted squared distance of `axis` from this target, on a logarithmic scale.
    fn compute_cost(&self, axis: Axis) -> f64 {
        let distance = |actual: usize, target: f64| (actual as f64 / target).ln().powi(2);
        let block_count = (axis.window as f64 - self.block).max(0.0) / self.stride + 1.0;
        let histogram_count = block_count * self.block / self.cell;
        LENGTH_WEIGHT * distance(axis.blocks() * axis.cells(), histogram_count)
            + distance(axis.block, self.block)
            + distance(axis.stride, self.stride)
            + distance(axis.cell, self.cell)
    }
}

fn fit_axis(source: Axis, window: usize, fixed: FixedGeometry) -> Axis {
    let target = Target::new(source, window, fixed);
    let mut candidates = Vec::new();
    for block in (1..=window).filter(|&block| !fixed.block || block == source.block) {
        let strides = match window - block {
            _ if fixed.stride => vec![source.stride],
            // With one block, all strides are equivalent.
            0 => vec![(target.stride.round() as usize).clamp(1, block)],
            // A stride above the block would skip pixels.
            slack => divisors(slack).take_while(|&stride| stride <= block).collect(),
        };
        for cell in divisors(block).filter(|&cell| !fixed.cell || cell == source.cell) {
            candidates.extend(strides.iter().map(|&stride| Axis { window, block, stride, cell }));
        }
    }
    let legal =
        candidates.into_iter().filter(|axis| axis.stride > 0 && axis.check_sizes("").is_ok());
    let nearest =
        legal.map(|axis| (target.compute_cost(axis), axis)).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, axis)| axis).unwrap_or_else(|| {
        // Free sizes get values that break no rule, so that the error names the fixed ones.
        let cell = if fixed.cell { source.cell } else { 1 };
        let block = if fixed.block { source.block } else { cell };
        Axis { window, block, stride: if fixed.stride { source.stride } else { 1 }, cell }
    })
}
