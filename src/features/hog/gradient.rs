//! Pixels → each pixel's orientation and magnitude.
//!
//! The steps are separate loops, as a processor overlaps more iterations of a short dependency chain.

use std::f64::consts::PI;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::options::HogOptions;
use super::pass::Pass;

/// OpenCV's arctangent on [0, 1], as the coefficients of c, c³, c⁵ and c⁷. An exact one misses
/// OpenCV's values by more than the tolerance.
const ARCTANGENT: [f64; 4] =
    [0.9997878412794807, -0.3258083974640975, 0.1555786518463281, -0.04432655554792128];

/// A pixel's gradient in polar form. Until it is complete, the fields hold intermediate values.
#[derive(Clone, Copy)]
pub(super) struct Gradient<S: Simd> {
    /// The orientation, in bins.
    position: S::f32s,
    /// The orientation relative to the centre of the group of bins that is being pooled.
    pub(super) group_position: S::f32s,
    pub(super) magnitude: S::f32s,
}

impl<S: Simd> Gradient<S> {
    pub(super) fn new(zero: S::f32s) -> Self {
        Self { position: zero, group_position: zero, magnitude: zero }
    }
}

/// Computes the gradients of a row. Each of `lines` starts one pixel to the left of the first.
#[inline(always)]
pub(super) fn compute_gradients<S: Simd>(
    simd: S,
    pass: &Pass,
    lines: [&[S::f32s]; 3],
    gradients: &mut [Gradient<S>],
) {
    if pass.uses_degrees {
        compute_in_degrees(simd, &pass.options, lines, gradients);
    } else if pass.options.signed {
        compute_in_bins::<S, true>(simd, &pass.options, lines, gradients);
    } else {
        compute_in_bins::<S, false>(simd, &pass.options, lines, gradients);
    }
}

/// Sets each `group_position`, wrapped to the nearest turn and clamped to one bin outside `group`.
#[inline(always)]
pub(super) fn center_on_group<S: Simd>(
    pass: &Pass,
    group: &Range<usize>,
    gradients: &mut [Gradient<S>],
) {
    if !pass.uses_degrees && group.len() == pass.options.bins {
        // `compute_in_bins` has done it.
        return;
    }
    let bins = pass.options.bins as f32;
    let origin = if pass.uses_degrees { 0.0 } else { (bins - 1.0) / 2.0 };
    let center = (group.start + group.end - 1) as f32 / 2.0 - origin;
    let limit = (group.len() + 1) as f32 / 2.0;
    for Gradient { position, group_position, .. } in gradients {
        let turns = position.mul_add(1.0 / bins, -center / bins).round_ties_even();
        *group_position = (*position - turns.mul_add(bins, center)).max(-limit).min(limit);
    }
}

/// The pixels to the left of, to the right of, above and below each of `count` pixels. Each of the
/// three lines starts one pixel to the left of the first.
#[inline(always)]
fn slice_neighbours<T>([above, current, below]: [&[T]; 3], count: usize) -> [&[T]; 4] {
    [&current[..count], &current[2..][..count], &above[1..][..count], &below[1..][..count]]
}

fn compute_bins_per_radian(options: &HogOptions) -> f64 {
    options.bins as f64 / if options.signed { 2.0 * PI } else { PI }
}

/// Computes gradients with OpenCV's rounding at every step, by way of degrees. Bin `k` is at
/// position `k`.
#[inline(always)]
fn compute_in_degrees<S: Simd>(
    simd: S,
    options: &HogOptions,
    lines: [&[S::f32s]; 3],
    gradients: &mut [Gradient<S>],
) {
    let [left, right, above, below] = slice_neighbours(lines, gradients.len());
    let [c1, c3, c5, c7] = ARCTANGENT.map(|factor| factor as f32 * (180.0 / PI) as f32);
    let zero = S::f32s::splat(simd, 0.0);
    let (quarter_turn, half_turn, full_turn) = (zero + 90.0, zero + 180.0, zero + 360.0);
    let bins_per_radian = compute_bins_per_radian(options) as f32;
    for (x, gradient) in gradients.iter_mut().enumerate() {
        let (dx, dy) = (right[x] - left[x], below[x] - above[x]);
        gradient.group_position =
            dx.abs().min(dy.abs()) / (dx.abs().max(dy.abs()) + f64::EPSILON as f32);
    }
    for (x, gradient) in gradients.iter_mut().enumerate() {
        let (dx, dy, ratio) = (right[x] - left[x], below[x] - above[x], gradient.group_position);
        gradient.magnitude = dx.mul_add(dx, dy * dy).sqrt();
        let square = ratio * ratio;
        let angle = square.mul_add(c7, c5).mul_add(square, c3).mul_add(square, c1) * ratio;
        let angle = dx.abs().simd_lt(dy.abs()).select(quarter_turn - angle, angle);
        let angle = dx.is_sign_negative().select(half_turn - angle, angle);
        let angle = dy.is_sign_negative().select(full_turn - angle, angle);
        gradient.position = angle * (PI / 180.0) as f32 * bins_per_radian - 0.5;
    }
}

/// Computes gradients by a shorter formula, as the nearest axis plus an arctangent. Position 0 is
/// the centre of all the bins.
#[inline(always)]
fn compute_in_bins<S: Simd, const SIGNED: bool>(
    simd: S,
    options: &HogOptions,
    lines: [&[S::f32s]; 3],
    gradients: &mut [Gradient<S>],
) {
    let [left, right, above, below] = slice_neighbours(lines, gradients.len());
    let bins = options.bins as f32;
    let quarter_turn = bins / if options.signed { 4.0 } else { 2.0 };
    let mut axes = [S::f32s::splat(simd, 0.0); 5];
    for (index, axis) in axes.iter_mut().enumerate() {
        *axis = S::f32s::splat(simd, index as f32 * quarter_turn - bins / 2.0);
    }
    for (x, gradient) in gradients.iter_mut().enumerate() {
        let (dx, dy) = (right[x] - left[x], below[x] - above[x]);
        let is_steep = dx.abs().simd_lt(dy.abs());
        // The tangent of the angle from the nearest axis. The tiny term avoids 0 / 0.
        let tangent = is_steep.select(-dx, dy) / is_steep.select(dy, dx + f32::MIN_POSITIVE);
        let position = if SIGNED {
            let horizontal = dx
                .is_sign_negative()
                .select(axes[2], dy.is_sign_negative().select(axes[4], axes[0]));
            is_steep.select(dy.is_sign_negative().select(axes[3], axes[1]), horizontal)
        } else {
            is_steep.select(axes[1], axes[2].copysign(-(dx * dy)))
        };
        *gradient =
            Gradient { position, group_position: tangent, magnitude: dx.mul_add(dx, dy * dy) };
    }
    let [c1, c3, c5, c7] =
        ARCTANGENT.map(|factor| (factor * compute_bins_per_radian(options)) as f32);
    for gradient in gradients {
        let square = gradient.group_position * gradient.group_position;
        let slope = square.mul_add(c7, c5).mul_add(square, c3).mul_add(square, c1);
        gradient.position = slope.mul_add(gradient.group_position, gradient.position);
        gradient.group_position = gradient.position;
        gradient.magnitude = gradient.magnitude.sqrt();
    }
}
