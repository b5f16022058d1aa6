//! A width and a height.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A width and a height in pixels. A config writes it as one number or as `[width, height]`, and a
/// flag as `28` or `32x16`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "SerializedSize", into = "SerializedSize")]
pub struct Size {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// A size of `side` by `side`.
    pub const fn square(side: usize) -> Self {
        Self::new(side, side)
    }

    /// The number of pixels, saturating at `usize::MAX`.
    pub const fn area(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// The size of the images in an array of shape (images, height, width).
    pub fn of(images: ndarray::ArrayView3<'_, u8>) -> Self {
        let (_, height, width) = images.dim();
        Self::new(width, height)
    }

    /// The size as a flag takes it.
    pub(crate) fn as_flag(self) -> String {
        if self.width == self.height {
            self.width.to_string()
        } else {
            format!("{}x{}", self.width, self.height)
        }
    }
}

impl From<usize> for Size {
    fn from(side: usize) -> Self {
        Self::square(side)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (width, height) = text.split_once(['x', 'X', '×', ',']).unwrap_or((text, text));
        match (width.trim().parse(), height.trim().parse()) {
            (Ok(width), Ok(height)) => Ok(Self::new(width, height)),
            _ => Err("expected one whole number, or WIDTHxHEIGHT"),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected one whole number or [width, height]")]
enum SerializedSize {
    Side(usize),
    Pair([usize; 2]),
    Flag(String),
}

impl TryFrom<SerializedSize> for Size {
    type Error = &'static str;

    fn try_from(serialized: SerializedSize) -> Result<Self, Self::Error> {
        match serialized {
            SerializedSize::Side(side) => Ok(Self::square(side)),
            SerializedSize::Pair([width, height]) => Ok(Self::new(width, height)),
            SerializedSize::Flag(text) => text.parse(),
        }
    }
}

impl From<Size> for SerializedSize {
    fn from(Size { width, height }: Size) -> Self {
        if width == height { Self::Side(width) } else { Self::Pair([width, height]) }
    }
}
