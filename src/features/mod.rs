//! Images → numbers: preprocessing, raw pixels and HOG, and a fitted transform.

mod augment;
mod extractor;
pub(crate) mod hog;
mod moments;
mod pca;
mod preprocess;
mod space;
mod transform;
mod warp;

pub use augment::AugmentOptions;
pub(crate) use extractor::preprocess_images;
pub use extractor::{Extractor, FeatureError, FeatureSet};
pub use hog::{FixedGeometry, HogError, HogOptions, HogPlan, OpenCvError};
pub use pca::Pca;
pub use preprocess::PreprocessOptions;
pub(crate) use space::DEFAULT_SPACE_KEYS;
pub use space::{Candidate, SearchSpace};
pub use transform::{Transform, TransformOptions};
