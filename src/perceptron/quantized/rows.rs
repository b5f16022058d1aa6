//! Rows rounded to 8-bit integers, whose products cost a quarter of those of `f32`.

use rayon::prelude::*;

use crate::perceptron::kernel::ROUNDING_BIAS;
use crate::perceptron::statistics::compute_mean;

/// The largest magnitude of a quantized value. With this offset added to one operand, the sum of two
/// products is at most 2 × 180 × 90, which does not saturate 16 bits.
pub(super) const MAX_VALUE: i8 = 90;
/// The largest norm of the values that share a 16-bit accumulator: 181² < 2¹⁵.
const MAX_HALF_NORM: f32 = 181.0;
/// The largest rounding step, in units of the kernel's width 1 / √γ.
const MAX_RELATIVE_STEP: f64 = 0.05;
/// The largest expected γ‖rounding error‖² of a row.
const MAX_ROUNDING_ENERGY: f64 = 0.03;

/// Centred rows, at one scale. A word holds four values: its low pair goes to one 16-bit accumulator
/// and its high pair to another.
pub(in crate::perceptron) struct QuantizedRows {
    words: Vec<u32>,
    word_count: usize,
    pub(super) summaries: Vec<RowSummary>,
    /// K(x, z) = 2^(`exponent_scale` × ‖x − z‖²), for quantized x and z.
    pub(super) exponent_scale: f32,
}

#[derive(Clone, Copy)]
pub(super) struct RowSummary {
    pub(super) squared_norm: i32,
    /// Two initial accumulator values that cancel the other operand's offset, modulo 2¹⁶.
    pub(super) offset_correction: u32,
}

impl QuantizedRows {
    /// Returns `None` if rounding would distort the RBF kernel with this `gamma`, as it does when
    /// the kernel is narrow, the rows are very long, or some are far outliers.
    pub(in crate::perceptron) fn new(rows: &[&[f32]], gamma: f64) -> Option<Self> {
        let mean: Vec<f32> = compute_mean(rows).iter().map(|&value| value as f32).collect();
        let word_count = mean.len().div_ceil(4);
        let (max_value, max_half_norm) = rows
            .par_iter()
            .map(|row| measure_extent(row, &mean))
            .reduce(|| (0.0, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        // Rounding moves each of an accumulator's values by at most a half.
        let norm_limit = MAX_HALF_NORM - 0.5 * (2.0 * word_count as f32).sqrt();
        let scale = (f32::from(MAX_VALUE) / max_value).min(norm_limit / max_half_norm);
        let squared_step = gamma / f64::from(scale).powi(2);
        let is_precise = scale.is_normal()
            && scale > 0.0
            && squared_step.sqrt() <= MAX_RELATIVE_STEP
            && squared_step * mean.len() as f64 / 12.0 <= MAX_ROUNDING_ENERGY;
        if !is_precise {
            return None;
        }
        let mut words = vec![0; rows.len() * word_count];
        let summaries = words
            .par_chunks_mut(word_count)
            .zip(rows)
            .map(|(words, row)| quantize_row(row, &mean, scale, bytemuck::cast_slice_mut(words)))
            .collect();
        let exponent_scale = (-squared_step * std::f64::consts::LOG2_E) as f32;
        Some(Self { words, word_count, summaries, exponent_scale })
    }

    pub(super) fn word_count(&self) -> usize {
        self.word_count
    }

    #[inline(always)]
    pub(super) fn get_words(&self, row: usize) -> &[u32] {
        &self.words[row * self.word_count..][..self.word_count]
    }
}

/// The largest magnitude of `row - mean`, and the larger norm of its two accumulators' values.
fn measure_extent(row: &[f32], mean: &[f32]) -> (f32, f32) {
    let (mut maxima, mut squares) = ([0.0f32; 4], [0.0f32; 4]);
    let mut add_values = |values: &[f32], mean: &[f32]| {
        for (lane, (value, mean)) in values.iter().zip(mean).enumerate() {
            let magnitude = (value - mean).abs();
            maxima[lane] = if magnitude > maxima[lane] { magnitude } else { maxima[lane] };
            squares[lane] += magnitude * magnitude;
        }
    };
    let ((words, tail), (mean_words, mean_tail)) = (row.as_chunks::<4>(), mean.as_chunks::<4>());
    words.iter().zip(mean_words).for_each(|(values, mean)| add_values(values, mean));
    add_values(tail, mean_tail);
    let half_norm = (squares[0] + squares[1]).max(squares[2] + squares[3]).sqrt();
    (maxima.into_iter().fold(0.0, f32::max), half_norm)
}

fn quantize_row(row: &[f32], mean: &[f32], scale: f32, output: &mut [i8]) -> RowSummary {
    for ((output, value), mean) in output.iter_mut().zip(row).zip(mean) {
        *output = ((value - mean) * scale + ROUNDING_BIAS).to_bits() as i8;
    }
    let mut sums = [0i32; 4];
    for word in output.as_chunks::<4>().0 {
        sums.iter_mut().zip(word).for_each(|(sum, &value)| *sum += i32::from(value));
    }
    let corrections =
        [sums[0] + sums[1], sums[2] + sums[3]].map(|sum| (-i32::from(MAX_VALUE) * sum) as i16);
    RowSummary {
        squared_norm: output.iter().map(|&value| i32::from(value).pow(2)).sum(),
        offset_correction: bytemuck::cast(corrections),
    }
}
