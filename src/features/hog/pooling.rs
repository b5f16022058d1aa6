//! Gradients → histograms. The weights are separable, so pooling runs along x and then along y.

use fearless_simd::prelude::*;

use super::gradient::Gradient;
use super::pass::{BAND_HEIGHT, BandWeights, MAX_GROUP_SIZE, Pass};

/// The bins of a group, and one more on each side.
type Slots<S> = [<S as Simd>::f32s; MAX_GROUP_SIZE + 2];

/// The position of slot `index` in a group of `N` bins, whose centre is at 0.
#[inline(always)]
fn get_slot_position<const N: usize>(index: usize) -> f32 {
    index as f32 - (N + 1) as f32 / 2.0
}

/// Pools the `gradients` of a row, which begin at pixel `start`, into a group of `N` bins. Each
/// column's sums go to the start of its `bins` elements of `row_sums`.
#[inline(always)]
pub(super) fn pool_row<S: Simd, const N: usize, const RAMPS: bool>(
    simd: S,
    pass: &Pass,
    start: usize,
    gradients: &[Gradient<S>],
    row_sums: &mut [S::f32s],
) {
    let bins = pass.options.bins;
    for (index, column) in pass.columns.iter().enumerate() {
        let weights =
            column.weights.get(start.saturating_sub(column.first_pixel)..).unwrap_or_default();
        let gradients =
            gradients.get(column.first_pixel.saturating_sub(start)..).unwrap_or_default();
        let mut slots = if RAMPS {
            pool_ramps::<S, N>(simd, weights, gradients)
        } else {
            pool_triangles::<S, N>(simd, weights, gradients)
        };
        if N == bins {
            // Orientations wrap around.
            slots[1] += slots[N + 1];
            slots[N] += slots[0];
        }
        for (target, &sum) in row_sums[index * bins..][..N].iter_mut().zip(&slots[1..]) {
            *target = sum;
        }
    }
}

/// Each slot's weighted sum of magnitude × max(0, 1 − |position − slot|).
#[inline(always)]
fn pool_triangles<S: Simd, const N: usize>(
    simd: S,
    weights: &[f32],
    gradients: &[Gradient<S>],
) -> Slots<S> {
    let one = S::f32s::splat(simd, 1.0);
    let mut slots = [S::f32s::splat(simd, 0.0); MAX_GROUP_SIZE + 2];
    for (&weight, &Gradient { group_position, magnitude, .. }) in weights.iter().zip(gradients) {
        let vote = magnitude * weight;
        if N == 1 {
            // With one bin, OpenCV stores the second vote over the first.
            slots[1] = (group_position - group_position.floor()).mul_add(vote, slots[1]);
            continue;
        }
        for (index, slot) in slots[..N + 2].iter_mut().enumerate() {
            let distance = (group_position - get_slot_position::<N>(index)).abs();
            *slot = (one - distance).max(0.0).mul_add(vote, *slot);
        }
    }
    slots
}

/// [`pool_triangles`] in two operations a slot: a triangle is the second difference of the ramps
/// min(position, slot). The differences leave a rounding error of about 1e-6 of the total.
#[inline(always)]
fn pool_ramps<S: Simd, const N: usize>(
    simd: S,
    weights: &[f32],
    gradients: &[Gradient<S>],
) -> Slots<S> {
    let zero = S::f32s::splat(simd, 0.0);
    let mut total = zero;
    let mut ramps = [zero; MAX_GROUP_SIZE + 2];
    for (&weight, &Gradient { group_position, magnitude, .. }) in weights.iter().zip(gradients) {
        let vote = magnitude * weight;
        total += vote;
        for (index, ramp) in (1..).zip(&mut ramps[1..N + 1]) {
            *ramp =
                min_bits::<S>(group_position, get_slot_position::<N>(index)).mul_add(vote, *ramp);
        }
        ramps[N + 1] = group_position.mul_add(vote, ramps[N + 1]);
    }
    ramps[0] = total * get_slot_position::<N>(0);
    let mut slots = [zero; MAX_GROUP_SIZE + 2];
    let mut slope = total;
    for index in 0..N + 1 {
        let next_slope = ramps[index + 1] - ramps[index];
        slots[index] = slope - next_slope;
        slope = next_slope;
    }
    slots[N + 1] = slope;
    slots
}

/// min(`values`, `limit`) by integer comparison, which does not compete with multiply-adds for ports.
#[inline(always)]
fn min_bits<S: Simd>(values: S::f32s, limit: f32) -> S::f32s {
    if limit < 0.0 {
        values.bitcast::<S::u32s>().max(limit.to_bits()).bitcast()
    } else {
        values.bitcast::<S::i32s>().min(limit.to_bits().cast_signed()).bitcast()
    }
}

/// Adds the row sums of a band to every row of cells that overlaps it: the weights are separable.
#[inline(always)]
pub(super) fn pool_band<S: Simd, const N: usize>(
    pass: &Pass,
    first_bin: usize,
    cell_rows: &[BandWeights],
    band_sums: &[S::f32s],
    histograms: &mut [S::f32s],
) {
    let (bins, row_length) = (pass.options.bins, band_sums.len() / BAND_HEIGHT);
    for (index, column) in pass.columns.iter().enumerate() {
        let rows: [_; BAND_HEIGHT] = std::array::from_fn(|row| {
            &band_sums[row * row_length + index * bins + first_bin..][..N]
        });
        for &BandWeights { weights, offset } in cell_rows {
            let cell = &mut histograms[column.offset + offset + first_bin..][..N];
            let mut totals = [cell[0]; N];
            totals.copy_from_slice(cell);
            for (sums, weight) in rows.iter().zip(weights) {
                for bin in 0..N {
                    totals[bin] = sums[bin].mul_add(weight, totals[bin]);
                }
            }
            for (value, total) in cell.iter_mut().zip(totals) {
                *value = total;
            }
        }
    }
}
