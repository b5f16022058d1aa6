//! The perceptron family, behind linfa's traits. Start at [`PerceptronParams`].

mod bias;
mod calibration;
mod decision;
mod error;
mod exact;
mod fitted;
mod form;
mod kernel;
#[cfg(feature = "io")]
mod logistic;
mod options;
mod params;
mod quantized;
mod resolved;
mod schedule;
mod screening;
mod serialization;
mod statistics;
mod support;
mod train;
mod trainer;
mod vectors;
mod weights;

pub use calibration::Calibration;
pub use decision::Decision;
pub(crate) use decision::select_class;
pub use error::PerceptronError;
pub use fitted::Perceptron;
pub use kernel::{Kernel, KernelKind};
#[cfg(feature = "io")]
pub(crate) use logistic::{LogisticError, train_logistic};
pub use options::{ClassWeight, Learner, TrainOptions};
pub use params::{PerceptronParams, PerceptronValidParams};
pub use resolved::ResolvedTrainOptions;
pub(crate) use train::{Examples, train};
pub(crate) use trainer::TrainingCallbacks;
pub use trainer::{StopReason, Training};
pub use vectors::Real;
