//! Utilities that every stage shares.

pub(crate) mod atomic_file;
pub(crate) mod memory;
pub(crate) mod panic;
pub(crate) mod parallel;
pub(crate) mod progress;
pub(crate) mod rng;
pub(crate) mod simd;
pub(crate) mod size;
pub mod text;
pub(crate) mod transpose;
pub(crate) mod validation;
