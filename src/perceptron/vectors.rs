//! A few vectors that one row at a time is multiplied with.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, dispatch};

use crate::util::simd;

/// Bytes in the widest SIMD register, and in a cache line.
const CACHE_LINE_BYTES: usize = 64;

/// The type of a record's values: `f32` or `f64`.
pub trait Real: linfa::Float + Lane {}

impl Real for f32 {}
impl Real for f64 {}

/// What the SIMD code needs of a [`Real`]. Users cannot name it, and so cannot add a type.
pub trait Lane: SimdFloatElement + Into<f64> + bytemuck::Pod + Send + Sync {
    fn from_f64(value: f64) -> Self;
}

impl Lane for f32 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Lane for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// Vectors of one length, each starting a cache line and padded with zeros to the end of one.
pub(super) struct Vectors<W> {
    values: Vec<W>,
    start: usize,
    length: usize,
    stride: usize,
}

impl<W: Lane> Vectors<W> {
    pub(super) fn zeros(count: usize, length: usize) -> Self {
        let per_line = CACHE_LINE_BYTES / size_of::<W>();
        let stride = length.next_multiple_of(per_line);
        let values = vec![W::default(); count * stride + per_line];
        Self {
            start: values.as_ptr().align_offset(CACHE_LINE_BYTES) % per_line,
            values,
            length,
            stride,
        }
    }

    pub(super) fn from_rows(rows: ndarray::ArrayView2<'_, f64>) -> Self {
        let mut vectors = Self::zeros(rows.nrows(), rows.ncols());
        for (index, row) in rows.rows().into_iter().enumerate() {
            vectors
                .get_mut(index)
                .iter_mut()
                .zip(row)
                .for_each(|(value, &x)| *value = W::from_f64(x));
        }
        vectors
    }

    /// All the vectors, with zeros between them.
    pub(super) fn as_padded_slice(&self) -> &[W] {
        &self.values[self.start..][..self.values.len() - CACHE_LINE_BYTES / size_of::<W>()]
    }

    /// Writes `row` less a vector to `difference`.
    pub(super) fn subtract_from<X: Lane>(&self, index: usize, row: &[X], difference: &mut [W]) {
        dispatch!(simd::get_level(), _simd => {
            for ((difference, &x), &value) in difference.iter_mut().zip(row).zip(self.get(index)) {
                *difference = W::from_f64(x.into()) - value;
            }
        });
    }

    pub(super) fn get(&self, index: usize) -> &[W] {
        &self.values[self.start + index * self.stride..][..self.length]
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut [W] {
        &mut self.values[self.start + index * self.stride..][..self.length]
    }

    /// Adds `amount × row` to a vector. The product is rounded before the sum, as in NumPy.
    pub(super) fn add_scaled<X: Lane>(&mut self, index: usize, amount: f64, row: &[X]) {
        let (vector, amount) = (self.get_mut(index), W::from_f64(amount));
        dispatch!(simd::get_level(), _simd => {
            for (value, &x) in vector.iter_mut().zip(row) {
                *value += amount * W::from_f64(x.into());
            }
        });
    }

    /// The dot products of `row` with the first `out.len()` vectors.
    pub(super) fn compute_dots<X: Lane, O: Lane>(&self, row: &[X], out: &mut [O]) {
        dispatch!(simd::get_level(), simd => {
            let (tens, rest) = out.as_chunks_mut::<10>();
            let (fours, ones) = rest.as_chunks_mut::<4>();
            let first = self.compute_dot_groups(simd, 0, row, tens);
            let first = self.compute_dot_groups(simd, first, row, fours);
            for (index, dot) in (first..).zip(ones) {
                *dot = O::from_f64(self.compute_dot(simd, index, row).into());
            }
        });
    }

    /// One dot product, in four independent sums: one would wait for each multiply-add's latency.
    #[inline(always)]
    fn compute_dot<S: Simd, X: Lane>(&self, simd: S, index: usize, row: &[X]) -> W {
        let lanes = W::Native::<S>::LEN;
        let vector = &self.values[self.start + index * self.stride..][..self.stride];
        let mut sums = [[W::Native::<S>::splat(simd, W::default())]; 4];
        let chunks = row.chunks_exact(4 * lanes);
        let tail = chunks.remainder();
        for (chunk, vector) in chunks.zip(vector.chunks_exact(4 * lanes)) {
            for (part, sum) in sums.iter_mut().enumerate() {
                let start = part * lanes;
                multiply_add::<S, W, X, 1>(
                    simd,
                    &chunk[start..start + lanes],
                    &[vector],
                    start,
                    sum,
                );
            }
        }
        for (part, values) in tail.chunks(lanes).enumerate() {
            let start = row.len() - tail.len() + part * lanes;
            multiply_add::<S, W, X, 1>(simd, values, &[vector], start, &mut sums[0]);
        }
        let [[a], [b], [c], [d]] = sums;
        ((a + b) + (c + d)).reduce_sum()
    }

    /// Takes `N` vectors at a time, so that each part of the row is loaded once for all of them.
    /// Gives the index of the next vector.
    #[inline(always)]
    fn compute_dot_groups<S: Simd, X: Lane, O: Lane, const N: usize>(
        &self,
        simd: S,
        mut first: usize,
        row: &[X],
        groups: &mut [[O; N]],
    ) -> usize {
        let lanes = W::Native::<S>::LEN;
        let parts = row.chunks_exact(lanes);
        let whole = row.len() - parts.remainder().len();
        for group in groups {
            let mut vectors = [&self.values[..0]; N];
            for (index, vector) in (first..).zip(&mut vectors) {
                *vector = &self.values[self.start + index * self.stride..][..self.stride];
            }
            let mut sums = [W::Native::<S>::splat(simd, W::default()); N];
            for (index, part) in parts.clone().enumerate() {
                multiply_add::<S, W, X, N>(simd, part, &vectors, index * lanes, &mut sums);
            }
            if whole < row.len() {
                multiply_add::<S, W, X, N>(simd, parts.remainder(), &vectors, whole, &mut sums);
            }
            for (dot, sum) in group.iter_mut().zip(sums) {
                *dot = O::from_f64(sum.reduce_sum().into());
            }
            first += N;
        }
        first
    }
}

/// Adds `part`, padded with zeros, times each vector's values from `start` on, to that vector's sum.
#[inline(always)]
fn multiply_add<S: Simd, W: Lane, X: Lane, const N: usize>(
    simd: S,
    part: &[X],
    vectors: &[&[W]; N],
    start: usize,
    sums: &mut [W::Native<S>; N],
) {
    let x = W::Native::<S>::from_fn(
        simd,
        #[inline(always)]
        |lane| W::from_f64(part.get(lane).map_or(0.0, |&x| x.into())),
    );
    for (sum, vector) in sums.iter_mut().zip(vectors) {
        *sum = x.mul_add(
            W::Native::<S>::from_slice(simd, &vector[start..start + W::Native::<S>::LEN]),
            *sum,
        );
    }
}
