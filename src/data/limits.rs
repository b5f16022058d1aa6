//! Input size limits. `docs/inputs.md` lists them.

use super::error::DataErrorKind;
use crate::Size;
use crate::util::memory;

/// An upper bound on a quantity that a file controls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub(crate) maximum: u64,
    unit: &'static str,
}

pub(crate) const ROWS: Limit = Limit { maximum: 10_000_000, unit: "rows" };
pub(crate) const FILES: Limit = Limit { maximum: ROWS.maximum, unit: "files" };
pub(crate) const LINES: Limit = Limit { maximum: 3 * ROWS.maximum, unit: "lines" };
pub(crate) const LINE_BYTES: Limit = Limit { maximum: 32 << 20, unit: "bytes in a row" };
pub(crate) const LABEL_BYTES: Limit = Limit { maximum: 1024, unit: "bytes in a label" };
pub(crate) const IMAGE_PIXELS: Limit = Limit { maximum: 1 << 20, unit: "pixels in an image" };
pub(crate) const ALL_PIXELS: Limit = Limit { maximum: 4 << 30, unit: "pixels in all" };
pub(crate) const DECOMPRESSED_BYTES: Limit = Limit { maximum: 8 << 30, unit: "decompressed bytes" };

impl Limit {
    pub(crate) fn check(self, actual: impl TryInto<u64>) -> Result<(), DataErrorKind> {
        let (actual, Self { maximum, unit }) = (actual.try_into().unwrap_or(u64::MAX), self);
        match actual > maximum {
            true => Err(DataErrorKind::LimitExceeded { actual, maximum, unit }),
            false => Ok(()),
        }
    }
}

/// Checks `row_count` images of `size` before they are allocated.
pub(crate) fn check_images(row_count: usize, size: Size) -> Result<(), DataErrorKind> {
    ROWS.check(row_count)?;
    IMAGE_PIXELS.check(size.area())?;
    ALL_PIXELS.check(row_count.saturating_mul(size.area()))?;
    Ok(memory::check_available::<u8>(row_count, size.area(), || "the images".to_owned())?)
}
