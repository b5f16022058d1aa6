//! Errors of the picture decoders.

use image::ImageError;

use crate::Size;

/// The maximum number of pixels in a picture.
const MAX_PIXEL_COUNT: usize = 1 << 27;

/// Why the bytes of a file gave no picture.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes match no picture format.
    #[error("it is not a PNG, JPEG, BMP, GIF, PNM, TIFF or WebP picture; save it as one of those")]
    UnknownFormat,
    /// The format is recognised, and has no decoder.
    #[error("{0} pictures are not supported; convert it to PNG or JPEG")]
    UnsupportedFormat(&'static str),
    /// The file uses a feature of its format that the decoder lacks.
    #[error("this kind of picture is not supported ({0}); convert it to PNG or JPEG")]
    UnsupportedFeature(String),
    /// The file is invalid.
    #[error("cannot read it as a picture; it may be damaged or truncated ({0})")]
    Corrupt(String),
    /// The header declares more than 2²⁷ pixels.
    #[error("the picture is {0}, and the limit is 134,217,728 pixels in a picture")]
    TooLarge(Size),
}

impl DecodeError {
    pub(super) fn from_cause(cause: impl ToString) -> Self {
        Self::Corrupt(cause.to_string().chars().take(120).collect())
    }

    pub(super) fn from_image_error(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(cause) => Self::UnsupportedFeature(cause.to_string()),
            cause => Self::from_cause(cause),
        }
    }
}

/// Validates the dimensions that a header declares, before any pixels are allocated.
pub(super) fn check_size((width, height): (u32, u32)) -> Result<Size, DecodeError> {
    let size = Size::new(width as usize, height as usize);
    match size.area() {
        0 => Err(DecodeError::from_cause("it has no pixels")),
        1..=MAX_PIXEL_COUNT => Ok(size),
        _ => Err(DecodeError::TooLarge(size)),
    }
}
