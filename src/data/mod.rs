//! Any input → images and labels.
//!
//! ```
//! use hoglet::Size;
//! use hoglet::data::{DataOptions, Part, load_part};
//!
//! let options = DataOptions {
//!     source: "builtin:mnist".into(),
//!     classes: Some("3,8".parse()?),
//!     ..DataOptions::default()
//! };
//! let digits = load_part(&options, Part::Test, Size::square(28))?;
//! assert_eq!(digits.images.dim(), (1984, 28, 28));
//! assert_eq!(digits.require_labels()?.counts(), [1010, 974]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "io"), allow(dead_code, reason = "most of it serves the file readers"))]

mod dataset;
#[cfg(feature = "io")]
pub(crate) mod discovery;
mod error;
pub(crate) mod formats;
#[cfg(feature = "io")]
mod limits;
#[cfg(feature = "io")]
mod load;
#[cfg(feature = "io")]
mod opened_part;
mod options;
#[cfg(feature = "io")]
mod reader;
#[cfg(feature = "io")]
pub(crate) mod schema;
#[cfg(feature = "io")]
pub(crate) mod source;
#[cfg(feature = "io")]
pub(crate) mod write;

pub use crate::labels::{Label, Labels};
pub use dataset::{Dataset, Origin, Source};
pub use error::DataError;
#[cfg(feature = "io")]
pub(crate) use error::{DataErrorKind, Location};
#[cfg(feature = "builtin")]
pub use formats::builtin::load_builtin;
pub use options::{ChannelOrder, DataOptions, LabelColumn, LabelSet, Part};
#[cfg(feature = "io")]
pub(crate) use {formats::pictures::PictureSet, load::open_part, opened_part::OpenedPart};
#[cfg(feature = "io")]
pub use {load::load, load::load_part, source::escape_path};
