//! Errors of prediction.

use crate::features::FeatureError;

/// Why a model could not label its input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PredictError {
    /// The images do not have the model's size.
    #[error(transparent)]
    Features(#[from] FeatureError),
    /// Probabilities were requested from a model without calibration.
    #[error(
        "the model has no probabilities: it is of format version 1, or was trained without calibration; train and save it again"
    )]
    NoProbabilities,
    /// The training images were transposed, and the orientation of a table is unspecified.
    #[error(
        "the model was trained with `data.transpose`, and a table does not declare its orientation"
    )]
    UnknownOrientation,
    /// [`Progress::request_stop`](crate::Progress::request_stop) was called.
    #[error("prediction was interrupted")]
    Interrupted,
}
