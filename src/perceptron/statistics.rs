//! Statistics of the training rows, which set the scale of margins and kernels.

use super::vectors::Lane;

/// At most 1,024 rows, evenly spaced: enough for a scale.
fn sample_rows<'a, X>(rows: &[&'a [X]]) -> impl ExactSizeIterator<Item = &'a [X]> {
    rows.iter().copied().step_by(rows.len().div_ceil(1024))
}

/// The mean of `function` over a sample of `rows`.
pub(super) fn estimate_mean<X>(rows: &[&[X]], function: impl Fn(&[X]) -> f64) -> f64 {
    sample_rows(rows).map(function).sum::<f64>() / sample_rows(rows).len() as f64
}

/// The mean of a sample of `rows`.
pub(super) fn compute_mean<X: Lane>(rows: &[&[X]]) -> Vec<f64> {
    let count = sample_rows(rows).len() as f64;
    let mut mean = vec![0.0; rows[0].len()];
    for row in sample_rows(rows) {
        mean.iter_mut().zip(row).for_each(|(mean, &value)| *mean += value.into() / count);
    }
    mean
}

/// The mean squared distance of a sample of `rows` from `mean`, or `None` if they are all equal.
pub(super) fn compute_variance<X: Lane>(rows: &[&[X]], mean: &[f64]) -> Option<f64> {
    let variance = estimate_mean(rows, |row| {
        row.iter().zip(mean).map(|(&value, mean)| (value.into() - mean).powi(2)).sum()
    });
    (variance > 1e-30).then_some(variance)
}

/// ‖row‖², in double precision.
pub(super) fn sum_squares<X: Lane>(row: &[X]) -> f64 {
    // Independent sums vectorise.
    let (chunks, tail) = row.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &value)| *sum += value.into().powi(2));
    }
    sums.into_iter().chain(tail.iter().map(|&value| value.into().powi(2))).sum()
}
