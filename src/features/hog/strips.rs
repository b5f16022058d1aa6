//! A single image, which would leave most lanes empty: its rows take the lanes instead.
//!
//! The kernel gets each row of pixels, between its two neighbours, as an image, and pools it along
//! x. Pooling along y is done here, in the kernel's order, so that the result has the same bits.

use fearless_simd::prelude::*;

use super::kernel::{normalize_block, reflect_neighbours};
use super::lanes::{self, MAX_LANES};
use super::options::HogOptions;
use super::pass::{BandWeights, Pass, Taps};
use crate::Size;

/// The most row sums that are stored for one image.
const MAX_SUM_COUNT: usize = 1 << 22;

/// How to compute a descriptor from strips of three rows.
#[derive(Clone, Debug)]
pub(super) struct StripPlan {
    /// Gives the bins of each column of cells, for the middle row of a strip.
    pub(super) pass: Pass,
    /// Each row of cells in each row of blocks.
    rows: Vec<Taps>,
    height: usize,
}

impl StripPlan {
    pub(super) fn new(image_pass: &Pass, rows: Vec<Taps>) -> Self {
        let Pass { options, columns, .. } = image_pass;
        let offsets = (0..).step_by(options.bins);
        let pass = Pass {
            options: HogOptions { window: Size::new(options.window.width, 3), ..*options },
            length: (columns.len() * options.bins).next_multiple_of(MAX_LANES),
            block_length: None,
            columns: (columns.iter().cloned().zip(offsets))
                .map(|(taps, offset)| Taps { offset, ..taps })
                .collect(),
            bands: vec![vec![BandWeights {
                weights: std::array::from_fn(|y| f32::from(y == 1)),
                offset: 0,
            }]],
            rows: 1..2,
            ..image_pass.clone()
        };
        Self { pass, rows, height: options.window.height }
    }

    /// Whether `image_count` images are faster one at a time than in one vector of `lane_count`.
    pub(super) fn should_use_row_lanes(&self, image_count: usize, lane_count: usize) -> bool {
        image_count <= lane_count.div_ceil(6) && self.height * self.pass.length <= MAX_SUM_COUNT
    }

    /// The sums of each row of `image`. `run_kernel` applies the kernel with `self.pass`.
    pub(super) fn pool_rows(
        &self,
        image: &[u8],
        run_kernel: impl Fn(&[&[u8]], &mut [f32]),
    ) -> Vec<f32> {
        let (width, height) = (self.pass.options.window.width, self.height);
        let row = |y: usize| &image[y * width..][..width];
        let (top, bottom) =
            (reflect_neighbours(0, height)[0], reflect_neighbours(height - 1, height)[1]);
        // Strips are extended to whole vectors, which the kernel loads faster.
        let strip_length = (3 * width).next_multiple_of(4 * MAX_LANES);
        let padded = [row(top), image, row(bottom), &[0; 4 * MAX_LANES]].concat();
        let strips = Vec::from_iter(padded.windows(strip_length).step_by(width).take(height));
        let mut sums = vec![0.0; height * self.pass.length];
        run_kernel(&strips, &mut sums);
        sums
    }

    /// Pools the rows' `sums` along y into the descriptor `output`, and normalises it with one block
    /// in each lane. `image_pass` is the pass over whole images.
    #[inline(always)]
    pub(super) fn finish_descriptor<S: Simd>(
        &self,
        simd: S,
        image_pass: &Pass,
        sums: &[f32],
        output: &mut [f32],
    ) {
        let (lane_count, length, options) = (S::f32s::LEN, self.pass.length, &image_pass.options);
        let Some(block_length) = image_pass.block_length else { return };
        let zero = S::f32s::splat(simd, 0.0);
        let mut cells = vec![0.0; length];
        for taps in &self.rows {
            cells.fill(0.0);
            for (&weight, sums) in
                taps.weights.iter().zip(sums[taps.first_pixel * length..].chunks(length))
            {
                for (values, sums) in
                    cells.chunks_exact_mut(lane_count).zip(sums.chunks_exact(lane_count))
                {
                    let total = S::f32s::from_slice(simd, values);
                    S::f32s::from_slice(simd, sums).mul_add(weight, total).store_slice(values);
                }
            }
            for (column, bins) in image_pass.columns.iter().zip(cells.chunks(options.bins)) {
                output[column.offset + taps.offset..][..options.bins].copy_from_slice(bins);
            }
        }

        let mut words = vec![S::u32s::splat(simd, 0); block_length.next_multiple_of(lane_count)];
        let mut values = vec![zero; block_length];
        for blocks in output.chunks_mut(lane_count * block_length) {
            let mut bytes: [&[u8]; MAX_LANES] = [&[]; MAX_LANES];
            for (bytes, block) in bytes.iter_mut().zip(blocks.chunks(block_length)) {
                *bytes = bytemuck::cast_slice(block);
            }
            lanes::gather_lanes(simd, &bytes[..blocks.len() / block_length], &mut words, |_, _| ());
            for (value, word) in values.iter_mut().zip(&words) {
                *value = word.bitcast();
            }
            normalize_block(simd, image_pass, &mut values);
            lanes::scatter_lanes::<S>(&values, blocks);
        }
    }
}
