//! Transposes between one slice per image and one SIMD lane per image.

use fearless_simd::prelude::*;

/// The most 32-bit lanes in any vector.
pub(super) const MAX_LANES: usize = 16;

/// Gathers the images' bytes, four to a word, so that lane `i` of each word is from image `i`.
/// `words` holds a whole number of square tiles. Unused lanes repeat the last image.
///
/// `on_tile` gets each tile's index and the bitwise OR of its bytes over the images.
#[inline(always)]
pub(super) fn gather_lanes<S: Simd>(
    simd: S,
    images: &[&[u8]],
    words: &mut [S::u32s],
    mut on_tile: impl FnMut(usize, S::u8s),
) {
    let (lane_count, tile_bytes) = (S::u32s::LEN, S::u8s::LEN);
    let length = images[0].len();
    let mut sources = [images[0]; MAX_LANES];
    for (lane, source) in sources[..lane_count].iter_mut().enumerate() {
        *source = &images[lane.min(images.len() - 1)][..length];
    }
    let zero = S::u8s::splat(simd, 0);
    for (index, tile) in words.chunks_exact_mut(lane_count).enumerate() {
        let start = index * tile_bytes;
        let mut square = [zero; MAX_LANES];
        let vectors = square.iter_mut().zip(&sources[..lane_count]);
        if start + tile_bytes <= length {
            for (vector, source) in vectors {
                *vector = S::u8s::from_slice(simd, &source[start..start + tile_bytes]);
            }
        } else {
            let mut bytes = [[0; 4 * MAX_LANES]; MAX_LANES];
            for (bytes, source) in bytes.iter_mut().zip(&sources[..lane_count]) {
                bytes[..length - start].copy_from_slice(&source[start..]);
            }
            for (vector, bytes) in square.iter_mut().zip(&bytes[..lane_count]) {
                *vector = S::u8s::from_slice(simd, &bytes[..tile_bytes]);
            }
        }
        let mut union = zero;
        let mut rows = [S::u32s::splat(simd, 0); MAX_LANES];
        for lane in 0..lane_count {
            union |= square[lane];
            rows[lane] = square[lane].bitcast();
        }
        on_tile(index, union);
        tile.copy_from_slice(&transpose_tile(rows)[..lane_count]);
    }
}

/// Writes lane `i` of `values` to row `i` of `output`, whose rows have `values.len()` elements.
#[inline(always)]
pub(super) fn scatter_lanes<S: Simd>(values: &[S::f32s], output: &mut [f32]) {
    let (lane_count, length) = (S::f32s::LEN, values.len());
    if length < lane_count {
        for (lane, row) in output.chunks_exact_mut(length).enumerate() {
            row.iter_mut().zip(values).for_each(|(target, vector)| *target = vector[lane]);
        }
        return;
    }
    for start in (0..length).step_by(lane_count) {
        // The last tile overlaps the one before it.
        let start = start.min(length - lane_count);
        let mut square = [values[0]; MAX_LANES];
        square[..lane_count].copy_from_slice(&values[start..][..lane_count]);
        let square = transpose_tile(square);
        for (lane, vector) in square[..lane_count].iter().enumerate() {
            let offset = lane * length + start;
            if let Some(target) = output.get_mut(offset..offset + lane_count) {
                vector.store_slice(target);
            }
        }
    }
}

/// Transposes the first `V::LEN` vectors, with log2(`V::LEN`) rounds of perfect shuffles.
#[inline(always)]
fn transpose_tile<S: Simd, V: SimdBase<S>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let previous = square;
        for pair in 0..V::LEN / 2 {
            (square[2 * pair], square[2 * pair + 1]) =
                previous[pair].interleave(previous[pair + V::LEN / 2]);
        }
    }
    square
}
