//! Histograms of oriented gradients: options → plan → kernel.

mod geometry;
mod gradient;
mod kernel;
mod lanes;
pub(crate) mod opencv;
mod options;
mod pass;
mod plan;
mod pooling;
mod strips;

pub use geometry::FixedGeometry;
pub use opencv::OpenCvError;
pub(crate) use options::{Axis, divisors};
pub use options::{HogError, HogOptions};
pub use plan::HogPlan;
