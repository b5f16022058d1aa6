//! Features, a perceptron and labels together: save, load, predict, export.

mod classifier;
mod error;
mod export;
mod file;
mod input;

pub(crate) use classifier::ModelParts;
pub use classifier::{Model, Prediction};
pub use error::PredictError;
pub use export::ExportError;
pub use file::{ModelError, ModelFault};
