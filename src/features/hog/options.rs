//! The descriptor's settings, and the rules that make them legal.

use serde::{Deserialize, Serialize};

use crate::Size;
use crate::text::{format_list, thousands};
use crate::util::validation::{IllegalSetting, check_positive, check_range, check_rule};

/// The longest side of a window, in pixels.
pub(super) const MAX_SIDE: usize = 1024;
/// The most values in a descriptor.
const MAX_LENGTH: usize = 1 << 20;
/// The default `sigma`, for blocks of up to 14×14.
pub(super) const DEFAULT_SIGMA: f64 = 4.0;

/// The settings of OpenCV's `HOGDescriptor`: the `[hog]` table of a config.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HogOptions {
    /// The size of the images. Default 28.
    pub window: Size,
    /// The area that is normalised together. It must fit in the window. Default 14.
    pub block: Size,
    /// The step between blocks. It must divide window − block. Default 7.
    pub stride: Size,
    /// The area of one histogram. It must divide the block. Default 7.
    pub cell: Size,
    /// The orientations in a histogram, from 1 to 360. Default 9. Above 128, the values differ from
    /// OpenCV's.
    pub bins: usize,
    /// The width of the Gaussian over a block; zero or less means (width + height) / 8. Default 4.
    pub sigma: f64,
    /// The largest value that a block keeps between its two normalisations. Default 0.2.
    pub clip: f64,
    /// Whether to take the square root of each pixel first. Default true.
    pub gamma: bool,
    /// Whether the bins cover 360° and not 180°. Default false.
    pub signed: bool,
}

impl Default for HogOptions {
    fn default() -> Self {
        Self {
            window: Size::square(28),
            block: Size::square(14),
            stride: Size::square(7),
            cell: Size::square(7),
            bins: 9,
            sigma: DEFAULT_SIGMA,
            clip: 0.2,
            gamma: true,
            signed: false,
        }
    }
}

/// Why a descriptor could not be planned or computed.
///
/// `axis` is empty when both axes are alike, and otherwise names the one at fault.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum HogError {
    #[error(transparent)]
    Setting(#[from] IllegalSetting),
    #[error("block{axis} {block} does not fit in window{axis} {window}; blocks up to {window} do")]
    BlockTooLarge { axis: &'static str, block: usize, window: usize },
    #[error("cell{axis} {cell} does not divide block{axis} {block}; {}", format_divisors("cell", *block))]
    UnevenCell { axis: &'static str, cell: usize, block: usize },
    #[error("stride{axis} {stride} does not divide {window} − {block} (window − block); {}", format_divisors("stride", window - block))]
    UnevenStride { axis: &'static str, stride: usize, window: usize, block: usize },
    #[error("the descriptor would have {} values, and the limit is {}; use a larger stride or cell, or fewer bins", thousands(*length), thousands(MAX_LENGTH))]
    TooLong { length: usize },
    #[error("the images are {images} and the HOG window is {window}; {}", format_size_advice(*images))]
    WrongImageSize { images: Size, window: Size },
}

impl HogError {
    /// The config keys whose values conflict.
    pub fn keys(&self) -> Vec<&'static str> {
        match self {
            Self::Setting(setting) => vec![setting.key],
            Self::BlockTooLarge { .. } => vec!["hog.block", "hog.window"],
            Self::UnevenCell { .. } => vec!["hog.cell", "hog.block"],
            Self::UnevenStride { .. } => vec!["hog.stride", "hog.block", "hog.window"],
            Self::TooLong { .. } => vec!["hog.stride", "hog.cell", "hog.bins", "hog.window"],
            Self::WrongImageSize { .. } => vec!["hog.window"],
        }
    }
}

impl HogOptions {
    pub(crate) fn with_axes(self, [x_axis, y_axis]: [Axis; 2]) -> Self {
        Self {
            window: Size::new(x_axis.window, y_axis.window),
            block: Size::new(x_axis.block, y_axis.block),
            stride: Size::new(x_axis.stride, y_axis.stride),
            cell: Size::new(x_axis.cell, y_axis.cell),
            ..self
        }
    }

    /// The Gaussian's width, with OpenCV's meaning for zero or less.
    pub fn effective_sigma(&self) -> f64 {
        if self.sigma > 0.0 {
            self.sigma
        } else {
            (self.block.width + self.block.height) as f64 / 8.0
        }
    }

    /// Checks every rule, and returns the descriptor's length.
    pub(crate) fn check(&self) -> Result<usize, HogError> {
        let sizes = [
            ("hog.window", self.window),
            ("hog.block", self.block),
            ("hog.stride", self.stride),
            ("hog.cell", self.cell),
        ];
        for (key, size) in sizes {
            check_range(key, size.width, 1..=MAX_SIDE)?;
            check_range(key, size.height, 1..=MAX_SIDE)?;
        }
        check_range("hog.bins", self.bins, 1..=360)?;
        check_rule(self.sigma.is_finite(), "hog.sigma", self.sigma, "a finite number")?;
        check_positive("hog.clip", self.clip)?;

        let axes = self.axes();
        let names = if axes[0] == axes[1] { ["", ""] } else { [" width", " height"] };
        let mut length = self.bins;
        for (geometry, axis) in axes.into_iter().zip(names) {
            geometry.check_sizes(axis)?;
            length = length.saturating_mul(geometry.blocks() * geometry.cells());
        }
        if length > MAX_LENGTH { Err(HogError::TooLong { length }) } else { Ok(length) }
    }

    /// The geometry along x and along y.
    pub(crate) fn axes(&self) -> [Axis; 2] {
        let sides: [fn(Size) -> usize; 2] = [|size| size.width, |size| size.height];
        sides.map(|side| Axis {
            window: side(self.window),
            block: side(self.block),
            stride: side(self.stride),
            cell: side(self.cell),
        })
    }
}

/// The geometry along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis {
    pub(crate) window: usize,
    pub(crate) block: usize,
    pub(crate) stride: usize,
    pub(crate) cell: usize,
}

impl Axis {
    pub(super) fn check_sizes(self, axis: &'static str) -> Result<(), HogError> {
        let Self { window, block, stride, cell } = self;
        let slack =
            window.checked_sub(block).ok_or(HogError::BlockTooLarge { axis, block, window })?;
        if !block.is_multiple_of(cell) {
            return Err(HogError::UnevenCell { axis, cell, block });
        }
        if !slack.is_multiple_of(stride) {
            return Err(HogError::UnevenStride { axis, stride, window, block });
        }
        Ok(())
    }

    /// The blocks in the window.
    pub(crate) fn blocks(self) -> usize {
        (self.window - self.block) / self.stride + 1
    }

    /// The cells in a block.
    pub(crate) fn cells(self) -> usize {
        self.block / self.cell
    }
}

pub(crate) fn divisors(number: usize) -> impl Iterator<Item = usize> {
    (1..=number).filter(move |&divisor| number.is_multiple_of(divisor))
}

fn format_divisors(setting: &str, number: usize) -> String {
    match number {
        1 => format!("only {setting} 1 does"),
        _ => format!("{setting}s {} do", format_list(divisors(number))),
    }
}

fn format_size_advice(images: Size) -> String {
    if images.width.max(images.height) > MAX_SIDE {
        format!("no window is larger than {}, so set `data.resize`", Size::square(MAX_SIDE))
    } else {
        "they must be equal: change `hog.window` or set `data.resize`".to_owned()
    }
}
