//! Principal components by randomised subspace iteration (Halko, Martinsson and Tropp, 2011).
//!
//! nalgebra decomposes only matrices as wide as the subspace. linfa-reduction's PCA is not used: it
//! is `f64` and serial, multiplies by all the rows in each of up to 2 × rows LOBPCG iterations, and
//! returns a result that has not converged as a success.

use nalgebra::DMatrix;
use ndarray::linalg::general_mat_mul;
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, Axis, LinalgScalar};

use crate::util::rng::{DEFAULT_SEED, Rng};

/// Up to this many columns, the covariance matrix is decomposed whole.
const MAX_EXACT_COLUMNS: usize = 256;
/// Dimensions of the subspace beyond the components that are kept.
const OVERSAMPLING: usize = 32;
const ITERATION_COUNT: usize = 2;

/// A projection on principal components: `components · (x − mean)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    /// The mean of the training rows, of shape (descriptor length).
    pub mean: Array1<f32>,
    /// Orthonormal rows in order of decreasing variance, of shape (components, descriptor length).
    pub components: Array2<f32>,
}

impl Pca {
    /// Fits `component_count` components, or as many as `rows` have dimensions if that is fewer.
    pub(super) fn fit(mut rows: Array2<f32>, component_count: usize) -> Self {
        let (row_count, column_count) = rows.dim();
        let mean = compute_column_means(rows.view());
        rows -= &mean;
        let mut basis = Array2::eye(column_count.min(MAX_EXACT_COLUMNS));
        if column_count > MAX_EXACT_COLUMNS {
            let rank = (component_count + OVERSAMPLING).min(row_count).min(column_count);
            let mut rng = Rng::new(DEFAULT_SEED);
            let mut projected =
                Array2::from_shape_simple_fn((row_count, rank), || rng.next_symmetric(1.0) as f32);
            for _ in 0..ITERATION_COUNT {
                basis = orthonormalize_columns(&multiply_matrices(rows.t(), projected.view()));
                projected = multiply_matrices(rows.view(), basis.view());
            }
            basis = orthonormalize_columns(&multiply_matrices(rows.t(), projected.view()));
        }
        let (_, rotation) = decompose_gram_matrix(&multiply_matrices(rows.view(), basis.view()));
        let rotation = rotation.slice(ndarray::s![.., ..component_count.min(rotation.ncols())]);
        let mut components = multiply_matrices(rotation.mapv(|value| value as f32).t(), basis.t());
        // scikit-learn's sign convention: the loading of the largest magnitude is positive.
        for mut component in components.rows_mut() {
            let largest = component.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
            component *= largest.map_or(1.0, f32::signum);
        }
        Self { mean, components }
    }
}

pub(super) fn compute_column_means(rows: ArrayView2<'_, f32>) -> Array1<f32> {
    let mut sums = Array1::<f64>::zeros(rows.ncols());
    for row in rows.rows() {
        sums.zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
    }
    sums.mapv(|sum| (sum / rows.nrows() as f64) as f32)
}

/// `left · right` on all threads. The chunks are fixed, so the thread count changes no sum.
fn multiply_matrices<T: LinalgScalar + Send + Sync>(
    left: ArrayView2<'_, T>,
    right: ArrayView2<'_, T>,
) -> Array2<T> {
    const CHUNK_ROWS: usize = 128;
    let mut product = Array2::zeros((left.nrows(), right.ncols()));
    let chunks = product.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS).into_par_iter();
    chunks.zip(left.axis_chunks_iter(Axis(0), CHUNK_ROWS)).for_each(|(mut product, left)| {
        general_mat_mul(T::one(), &left, &right, T::zero(), &mut product);
    });
    product
}

/// The eigenvalues of `matrixᵀ · matrix` in descending order, and their eigenvectors as columns.
/// Those at the level of `f32` rounding noise are left out, except for the first.
fn decompose_gram_matrix(matrix: &Array2<f32>) -> (Array1<f64>, Array2<f64>) {
    let matrix = matrix.mapv(f64::from);
    let gram = multiply_matrices(matrix.t(), matrix.view());
    let side = gram.nrows();
    let eigen = DMatrix::from_iterator(side, side, gram).symmetric_eigen();
    let values = eigen.eigenvalues.as_slice();
    let mut order = Vec::from_iter(0..side);
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let threshold = values[order[0]] * 1e-12;
    order.truncate(order.partition_point(|&index| values[index] > threshold).max(1));
    let vectors = Array2::from_shape_fn((side, order.len()), |(row, column)| {
        eigen.eigenvectors[(row, order[column])]
    });
    (order.iter().map(|&index| values[index]).collect(), vectors)
}

/// An orthonormal basis of the column space of `matrix`. A zero matrix gives one zero column.
fn orthonormalize_columns(matrix: &Array2<f32>) -> Array2<f32> {
    let (values, vectors) = decompose_gram_matrix(matrix);
    let whitening = vectors / values.mapv(|value| value.max(f64::MIN_POSITIVE).sqrt());
    multiply_matrices(matrix.mapv(f64::from).view(), whitening.view()).mapv(|value| value as f32)
}
