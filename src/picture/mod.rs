//! A user's picture → an image that matches a model's training images.
//!
//! ```
//! use hoglet::Size;
//! use hoglet::picture::{Appearance, Ink, Style};
//! use image::{GrayImage, Luma};
//!
//! let stroke = |x, y| (20..24).contains(&x) && (10..70).contains(&y);
//! let drawing = GrayImage::from_fn(200, 100, |x, y| Luma([if stroke(x, y) { 0 } else { 255 }]));
//! let mnist = Appearance { size: Size::square(28), ink: Ink::Light, style: Style::Mnist };
//! let image = mnist.prepare(&drawing.into())?;
//! assert_eq!((image[[14, 14]], image[[14, 4]]), (255, 0));
//! # Ok::<(), hoglet::picture::PictureError>(())
//! ```

mod appearance;
mod decode;
mod digit;
mod error;
mod grayscale;
mod histogram;
mod normalization;
mod polarity;
mod resize;

pub use appearance::{Appearance, Style};
pub use decode::{DecodeError, decode};
pub(crate) use decode::{Page, decode_page, has_preview_size, is_picture, list_pages, read_size};
pub use error::PictureError;
pub(crate) use grayscale::{compute_luma, expand_samples, find_white_level};
pub use normalization::{Adjustment, Normalization};
pub use polarity::Ink;
pub use resize::{ConvertedPicture, convert_picture};
pub(crate) use resize::{compute_median_size, resize_images};
