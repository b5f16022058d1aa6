//! The descriptor of Dalal and Triggs (2005), as OpenCV computes it.
//!
//! Each SIMD lane holds a different image, so every step is the scalar algorithm on whole vectors,
//! for any geometry. It processes one row of pixels at a time, to stay in the L1 cache.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::gradient::{Gradient, center_on_group, compute_gradients};
use super::lanes;
use super::pass::{BAND_HEIGHT, MAX_GROUP_SIZE, Pass};
use super::pooling::{pool_band, pool_row};
use crate::util::simd::prefetch_slice;

/// The rounding error that ramps leave in an empty bin, relative to the block's norm. Smaller values
/// become 0.
const RAMP_NOISE_FLOOR: f32 = 5e-7;

/// The pixels in a word of [`lanes::gather_lanes`].
const WORD_PIXELS: usize = 4;

/// Evaluates `$body` with the constant `$name` equal to `$size`, so that loops over bins unroll.
macro_rules! with_group_size {
    ($size:expr, $name:ident => $body:expr) => {
        with_group_size!($size, $name => $body, 1 2 3 4 5 6 7 8 9)
    };
    ($size:expr, $name:ident => $body:expr, $($value:literal)*) => {
        match $size {
            $($value => {
                const $name: usize = $value;
                $body
            })*
            _ => unreachable!("a group has at most {MAX_GROUP_SIZE} bins"),
        }
    };
}

/// The number of images that are processed together.
pub(super) fn get_lane_count<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

/// One row of pixels, unpacked.
struct Line<'a, S: Simd> {
    values: &'a mut [S::f32s],
    /// The index in `values` of the reflected pixel to the left of the row.
    start: usize,
    /// The span of the pixels that are above 0 in any image; `width..0` if there are none.
    nonzero: Range<usize>,
}

/// Writes the descriptors of `images` consecutively into `output`.
#[inline(always)]
pub(super) fn compute_descriptors<S: Simd>(
    simd: S,
    pass: &Pass,
    images: &[&[u8]],
    output: &mut [f32],
) {
    let lane_count = S::f32s::LEN;
    let (window, bins) = (pass.options.window, pass.options.bins);
    let zero = S::f32s::splat(simd, 0.0);
    let word_count = window.area().div_ceil(WORD_PIXELS).next_multiple_of(lane_count);
    let mut words = vec![S::u32s::splat(simd, 0); word_count];
    // Bit `i` is set if pixel `i` is above 0 in any image.
    let mut nonzero_bits = vec![0u8; word_count / 2 + 8];
    let mut gradients = vec![Gradient::<S>::new(zero); window.width];
    let (line_length, row_length) = (window.width + 2 * WORD_PIXELS, pass.columns.len() * bins);
    // One allocation, as several would be a large part of a single image's time.
    let mut buffer = vec![zero; 3 * line_length + BAND_HEIGHT * row_length + pass.length];
    let mut unassigned = buffer.as_mut_slice();
    let mut split_buffer =
        |length| unassigned.split_off_mut(..length).expect("`buffer` is the sum of its parts");
    let mut lines =
        [(); 3].map(|()| Line::<S> { values: split_buffer(line_length), start: 0, nonzero: 0..0 });
    let (band_sums, histograms) =
        (split_buffer(BAND_HEIGHT * row_length), split_buffer(pass.length));

    for (first, output) in
        (0..).step_by(lane_count).zip(output.chunks_mut(lane_count * pass.length))
    {
        let (images, next_images) = images[first..].split_at(lane_count.min(images.len() - first));
        lanes::gather_lanes(
            simd,
            images,
            &mut words,
            #[inline(always)]
            |tile, union| {
                let bits = (!union.simd_eq(0).to_bitmask()).to_le_bytes();
                let byte_count = S::u8s::LEN / 8;
                nonzero_bits[tile * byte_count..][..byte_count]
                    .copy_from_slice(&bits[..byte_count]);
            },
        );
        histograms.fill(zero);
        let mut prefetched_output = output.chunks(output.len().div_ceil(window.height));
        for y in 0..window.height.min(pass.rows.start + 2) {
            unpack_line(simd, pass, &words, &nonzero_bits, y, &mut lines[y % 3]);
        }
        let mut is_band_zero = true;
        for y in pass.rows.clone() {
            // Prefetching is spread over the rows, so that it overlaps their arithmetic.
            next_images.get(y).filter(|_| y < lane_count).inspect(|image| prefetch_slice(image));
            prefetch_slice(prefetched_output.next().unwrap_or_default());
            let [above, below] = reflect_neighbours(y, window.height);
            let [above, current, below] = [&lines[above % 3], &lines[y % 3], &lines[below % 3]];
            // A gradient is zero in all the images unless an adjacent pixel is nonzero in one.
            let start = (current.nonzero.start.saturating_sub(1))
                .min(above.nonzero.start)
                .min(below.nonzero.start);
            let end = (current.nonzero.end + 1).max(above.nonzero.end).max(below.nonzero.end);
            let end = end.min(window.width);
            let gradients = &mut gradients[..end.saturating_sub(start)];
            if start < end {
                let values = [above, current, below].map(|line| &line.values[line.start + start..]);
                compute_gradients(simd, pass, values, gradients);
            }
            if y + 2 < window.height {
                unpack_line(simd, pass, &words, &nonzero_bits, y + 2, &mut lines[(y + 2) % 3]);
            }
            let row_sums = &mut band_sums[y % BAND_HEIGHT * row_length..][..row_length];
            if start < end {
                is_band_zero = false;
                for group in &pass.bin_groups {
                    center_on_group(pass, group, gradients);
                    with_group_size!(group.len(), N => {
                        if pass.uses_ramps { pool_row::<S, N, true>(simd, pass, start, gradients, &mut row_sums[group.start..]); } else { pool_row::<S, N, false>(simd, pass, start, gradients, &mut row_sums[group.start..]); }
                    });
                }
            } else {
                row_sums.fill(zero);
            }
            // The last band may be short; its other rows then hold stale sums, whose weights are 0.
            if ((y + 1) % BAND_HEIGHT == 0 || y + 1 == pass.rows.end) && !is_band_zero {
                let cell_rows = &pass.bands[y / BAND_HEIGHT];
                for group in &pass.bin_groups {
                    with_group_size!(group.len(), N => {
                        pool_band::<S, N>(pass, group.start, cell_rows, band_sums, histograms);
                    });
                }
                is_band_zero = true;
            }
        }
        if let Some(block_length) = pass.block_length {
            for block in histograms.chunks_exact_mut(block_length) {
                normalize_block(simd, pass, block);
            }
        }
        lanes::scatter_lanes::<S>(histograms, output);
    }
}

/// The indices on either side of `index`. The border reflects without repeating its edge pixel.
#[inline(always)]
pub(super) fn reflect_neighbours(index: usize, length: usize) -> [usize; 2] {
    let before = index.abs_diff(1).min(length - 1);
    [before, if index + 1 < length { index + 1 } else { before }]
}

/// The span of the set bits among `width` bits from `first_bit`; `width..0` if there are none.
#[inline(always)]
fn find_set_span(bits: &[u8], first_bit: usize, width: usize) -> Range<usize> {
    const STEP: usize = 56;
    let (mut start, mut end) = (width, 0);
    for x in (0..width).step_by(STEP) {
        let bytes = bits[(first_bit + x) / 8..].first_chunk().expect("`bits` is padded");
        let chunk =
            u64::from_le_bytes(*bytes) >> (first_bit % 8) & ((1 << STEP.min(width - x)) - 1);
        if chunk != 0 {
            start = start.min(x + chunk.trailing_zeros() as usize);
            end = x + chunk.ilog2() as usize + 1;
        }
    }
    start..end
}

/// Unpacks row `y` into `line`, with a reflected pixel at each end.
#[inline(always)]
fn unpack_line<S: Simd>(
    simd: S,
    pass: &Pass,
    words: &[S::u32s],
    nonzero_bits: &[u8],
    y: usize,
    line: &mut Line<'_, S>,
) {
    let width = pass.options.window.width;
    line.nonzero = find_set_span(nonzero_bits, y * width, width);
    // Whole words are unpacked, so the row starts at its offset in the first one.
    line.start = y * width % WORD_PIXELS;
    let words = &words[y * width / WORD_PIXELS..((y + 1) * width).div_ceil(WORD_PIXELS)];
    let chunks = &mut line.values[1..].as_chunks_mut::<WORD_PIXELS>().0[..words.len()];
    let zero = S::f32s::splat(simd, 0.0);
    let nonzero = if line.nonzero.is_empty() {
        0..0
    } else {
        (line.start + line.nonzero.start) / WORD_PIXELS
            ..(line.start + line.nonzero.end).div_ceil(WORD_PIXELS)
    };
    for (index, (&word, values)) in words.iter().zip(chunks).enumerate() {
        let mut levels = [zero; WORD_PIXELS];
        if nonzero.contains(&index) {
            for (level, shift) in levels.iter_mut().zip([0, 8, 16, 24]) {
                *level = ((word >> shift) & 0xff).bitcast::<S::i32s>().to_float();
            }
            if pass.options.gamma {
                for level in &mut levels {
                    *level = level.sqrt();
                }
            }
        }
        *values = levels;
    }
    let values = &mut line.values[line.start..];
    values[0] = values[1 + reflect_neighbours(0, width)[0]];
    values[width + 1] = values[1 + reflect_neighbours(width - 1, width)[1]];
}

/// L2-Hys, with OpenCV's two constants.
#[inline(always)]
pub(super) fn normalize_block<S: Simd>(simd: S, pass: &Pass, block: &mut [S::f32s]) {
    let (zero, clip) = (S::f32s::splat(simd, 0.0), pass.options.clip as f32);
    let one = S::f32s::splat(simd, 1.0);
    let norm = compute_norm(simd, block);
    let noise_floor = if pass.uses_ramps { norm * RAMP_NOISE_FLOOR } else { zero };
    let scale = one / (norm + 0.1 * block.len() as f32);
    for value in &mut *block {
        *value = value.simd_lt(noise_floor).select(zero, (*value * scale).min(clip));
    }
    let scale = one / (compute_norm(simd, block) + 1e-3);
    for value in block {
        *value *= scale;
    }
}

#[inline(always)]
fn compute_norm<S: Simd>(simd: S, block: &[S::f32s]) -> S::f32s {
    // Four accumulators, so that no addition waits for the previous one.
    let mut sums = [S::f32s::splat(simd, 0.0); 4];
    let (chunks, remainder) = block.as_chunks::<4>();
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum = value.mul_add(value, *sum);
        }
    }
    for &value in remainder {
        sums[0] = value.mul_add(value, sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).sqrt()
}
