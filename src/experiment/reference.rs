//! Logistic regression, as a reference for the perceptrons.

use super::trial::FeatureMatrix;
use crate::perceptron::{Examples, LogisticError, train_logistic};
use crate::split::Split;

/// The class that logistic regression, fitted on the untransformed training rows, gives each test row.
pub(super) fn fit_logistic(
    matrix: &FeatureMatrix<'_>,
    split: &Split,
) -> Result<Vec<usize>, LogisticError> {
    let rows = matrix.get_descriptors(&split.train);
    let targets = Vec::from_iter(split.train.iter().map(|&row| matrix.task.targets()[row]));
    let examples =
        Examples { rows: &rows, targets: &targets, classes: matrix.task.classes().len() };
    let decision = train_logistic(examples)?;
    Ok(decision.predict_classes(&matrix.get_descriptors(&split.test)))
}
