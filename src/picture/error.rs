//! Errors of picture preparation.

/// Why a picture gave no image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PictureError {
    /// Nothing but noise differs from the background.
    #[error("the picture is blank")]
    Blank,
    /// One digit was expected.
    #[error("the picture holds {digits} separate digits; crop it to one, or read it as a line")]
    Several {
        /// How many were found.
        digits: usize,
    },
    /// A row was expected, and some digits are above others.
    #[error("the digits are not in one row; crop the picture to one row")]
    NotARow,
}
