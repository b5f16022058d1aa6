//! Classify small images with HOG features and perceptrons.
//!
//! The descriptor is OpenCV's, the split is scikit-learn's, and the learners work with linfa's
//! datasets and cross-validation.
//!
//! ```
//! use hoglet::data::{DataOptions, Part, load_part};
//! use hoglet::features::HogOptions;
//! use hoglet::perceptron::{Learner, PerceptronParams};
//! use linfa::prelude::*;
//!
//! let hog = HogOptions::default();
//! let digits = load_part(&DataOptions::default(), Part::Train, hog.window)?;
//! let records = hog.plan()?.compute(digits.images.view())?;
//! let targets = ndarray::Array1::from(digits.require_labels()?.indices().to_vec());
//! let (train, test) = Dataset::new(records, targets).split_with_ratio(0.67);
//!
//! let model = PerceptronParams::new(Learner::Averaged).fit(&train)?;
//! assert!(model.predict(&test).confusion_matrix(&test)?.accuracy() > 0.99);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Read images in any format | [`data::load`] |
//! | Compute features | [`features::HogOptions`], [`features::Extractor`] |
//! | Train on any features | [`perceptron::PerceptronParams`] |
//! | Do what a command does | [`experiment`], with a [`Config`]; [`report`] renders the result |
//! | Label pictures with a saved model | [`Model`] |
//!
//! With `default-features = false` the crate has no loader, reports or binary. The features `builtin`
//! (MNIST), `io`, `report` and `cli` add them.
//!
//! The library never prints or exits. It works on rayon's current thread pool, and its results do
//! not depend on the number of threads.

#![deny(unsafe_code)]
#![warn(missing_docs)]
// Some crate-private items serve only the optional modules. The default build checks them all.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod error;
mod labels;
mod util;

pub mod config;
pub mod data;
pub mod experiment;
pub mod features;
pub mod metrics;
pub mod model;
pub mod perceptron;
pub mod picture;
#[cfg(feature = "report")]
pub mod report;
pub mod split;

pub use config::Config;
pub use error::Error;
pub use model::Model;
pub use util::atomic_file::{OutputError, OutputFile};
pub use util::memory::OutOfMemory;
pub use util::panic::is_panic_caught;
pub use util::progress::Progress;
pub use util::simd::{InstructionSet, UnknownInstructionSet};
pub use util::size::Size;
pub use util::text;
pub use util::validation::IllegalSetting;
