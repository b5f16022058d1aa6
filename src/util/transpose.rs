//! Columns → rows.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16};

use crate::util::simd;

const TILE: usize = 16;

type Tile<T> = [[T; TILE]; TILE];

/// How many rows of `row_bytes` to transpose at a time: enough that the stretch read from each
/// column is worth fetching, and few enough that the result stays in cache.
pub(crate) fn block_rows(row_bytes: usize) -> usize {
    (600usize << 10).div_ceil(row_bytes).next_multiple_of(64)
}

/// The values of `columns`, which have one length, row by row.
pub(crate) fn transposed<T: Copy + Default>(columns: &[&[T]]) -> Vec<T> {
    by_tiles(columns, |tile| std::array::from_fn(|y| std::array::from_fn(|x| tile[x][y])))
}

/// [`transposed`] for bytes, which the compiler does not turn into shuffles by itself.
pub(crate) fn transposed_bytes(columns: &[&[u8]]) -> Vec<u8> {
    dispatch!(simd::get_level(), simd => by_tiles(columns, #[inline(always)] |tile| transposed_tile(simd, tile)))
}

/// Interleaving the upper half of a tile with the lower, four times over, transposes it.
#[inline(always)]
fn transposed_tile<S: Simd>(simd: S, mut tile: Tile<u8>) -> Tile<u8> {
    for _ in 0..TILE.ilog2() {
        let before = tile;
        for y in 0..TILE / 2 {
            let upper = u8x16::from_slice(simd, &before[y]);
            let lower = u8x16::from_slice(simd, &before[y + TILE / 2]);
            tile[2 * y] = upper.zip_low(lower).into();
            tile[2 * y + 1] = upper.zip_high(lower).into();
        }
    }
    tile
}

#[inline(always)]
fn by_tiles<T: Copy + Default>(columns: &[&[T]], transpose: impl Fn(Tile<T>) -> Tile<T>) -> Vec<T> {
    let (width, height) = (columns.len(), columns.first().map_or(0, |column| column.len()));
    let mut rows = vec![T::default(); width * height];
    for (left, columns) in (0..).step_by(TILE).zip(columns.chunks(TILE)) {
        for (top, rows) in (0..).step_by(TILE).zip(rows.chunks_mut(width * TILE)) {
            if columns.len() == TILE && top + TILE <= height {
                let mut tile = Tile::<T>::default();
                for x in 0..TILE {
                    tile[x].copy_from_slice(&columns[x][top..top + TILE]);
                }
                for (y, values) in transpose(tile).iter().enumerate() {
                    rows[y * width + left..][..TILE].copy_from_slice(values);
                }
            } else {
                for (y, row) in rows.chunks_exact_mut(width).enumerate() {
                    row[left..].iter_mut().zip(columns).for_each(|(to, from)| *to = from[top + y]);
                }
            }
        }
    }
    rows
}
