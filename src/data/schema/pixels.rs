//! Converts numbers to 8-bit pixels, with one range for the whole source.

use std::borrow::Cow;
use std::ops::RangeBounds;

use fearless_simd::dispatch;

use super::error::TableError;
use crate::data::error::{DataErrorKind, Location};
use crate::data::limits;
use crate::util::simd;

/// How far rounding errors may carry a pixel past the end of its range.
const TOLERANCE: f32 = 1e-3;
/// Adding 2²³ + 2²² leaves the nearest integer in a float's low bits. Unlike `round` and `as u8`,
/// that compiles to vector code for every target.
const ROUNDING_BIAS: f32 = 12_582_912.0;

/// The range of one row. Each row is converted by its own range at once, so that the floats need
/// not be kept; [`PixelRows::finish`] then checks that the rows agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RowRange {
    /// Integers up to 255.
    Integer,
    /// Fractions up to 255, rounded.
    Rounded,
    /// Fractions from 0 to 1, times 255.
    Unit,
    /// From −1 to 1, as in USPS.
    Signed,
}

/// A value outside every pixel range, at `index` among the given values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InvalidPixel {
    pub(crate) index: usize,
    value: f32,
}

impl InvalidPixel {
    /// The error, for rows of `area` pixels. `locate_pixel` takes a row index and a pixel index.
    pub(crate) fn into_error(
        self,
        area: usize,
        locate_pixel: impl Fn(usize, usize) -> Location,
    ) -> DataErrorKind {
        TableError::InvalidPixel(self.value.to_string())
            .with_location(locate_pixel(self.index / area, self.index % area))
    }
}

/// Values that are not yet known to be pixels.
pub(crate) enum Numbers {
    Bytes(Vec<u8>),
    /// NaN stands for a cell that is not a number.
    Floats(Vec<f32>),
}

impl Numbers {
    /// The numbers `to_float(value)`, as bytes if all of them fit, which takes a quarter of the memory.
    pub(crate) fn from_values<T: Copy>(values: &[T], to_float: impl Fn(T) -> f32 + Copy) -> Self {
        dispatch!(simd::get_level(), _ => {
            let (mut bytes, mut is_exact) = (vec![0; values.len()], true);
            for (byte, &value) in bytes.iter_mut().zip(values) {
                *byte = (to_float(value) + ROUNDING_BIAS).to_bits() as u8;
                is_exact &= f32::from(*byte) == to_float(value);
            }
            if is_exact { Some(Self::Bytes(bytes)) } else { None }
        })
        .unwrap_or_else(|| Self::Floats(values.iter().copied().map(to_float).collect()))
    }

    pub(crate) fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Floats(_) => None,
        }
    }

    pub(crate) fn to_floats(&self, range: impl RangeBounds<usize>) -> Cow<'_, [f32]> {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        match self {
            Self::Bytes(bytes) => bytes[range].iter().copied().map(f32::from).collect(),
            Self::Floats(floats) => floats[range].into(),
        }
    }

    pub(crate) fn concat_with(mut self, other: Self) -> Self {
        match (&mut self, &other) {
            (Self::Bytes(bytes), Self::Bytes(other)) => bytes.extend(other),
            (Self::Floats(floats), _) => floats.extend(&*other.to_floats(..)),
            (Self::Bytes(_), _) => {
                return Self::Floats([self.to_floats(..), other.to_floats(..)].concat());
            }
        }
        self
    }

    /// The values as rows of `area` pixels.
    pub(crate) fn into_pixels(self, area: usize) -> Result<PixelRows, InvalidPixel> {
        match self {
            Self::Bytes(bytes) => Ok(PixelRows::from_bytes(bytes, area)),
            Self::Floats(floats) => PixelRows::from_floats(&floats, area),
        }
    }
}

/// Rows of pixels, as they are read.
#[derive(Debug, Default)]
pub(crate) struct PixelRows {
    bytes: Vec<u8>,
    ranges: Vec<RowRange>,
}

impl PixelRows {
    pub(crate) fn from_bytes(bytes: Vec<u8>, area: usize) -> Self {
        Self { ranges: vec![RowRange::Integer; bytes.len() / area], bytes }
    }

    pub(crate) fn from_floats(values: &[f32], area: usize) -> Result<Self, InvalidPixel> {
        dispatch!(simd::get_level(), _ => Self::quantize_rows(values, area))
    }

    #[inline(always)]
    fn quantize_rows(values: &[f32], area: usize) -> Result<Self, InvalidPixel> {
        let mut pixels = Self::from_bytes(vec![0; values.len()], area);
        let rows = values.chunks_exact(area).zip(pixels.bytes.chunks_exact_mut(area));
        for (row, (values, bytes)) in rows.enumerate() {
            let range = detect_range(values).map_err(|pixel| InvalidPixel {
                index: row * area + pixel,
                value: values[pixel],
            })?;
            let (factor, offset) = match range {
                RowRange::Integer | RowRange::Rounded => (1.0, 0.0),
                RowRange::Unit => (255.0, 0.0),
                RowRange::Signed => (127.5, 127.5),
            };
            for (byte, value) in bytes.iter_mut().zip(values) {
                *byte = (value * factor + offset + ROUNDING_BIAS).to_bits() as u8;
            }
            pixels.ranges[row] = range;
        }
        Ok(pixels)
    }

    pub(crate) fn row_count(&self) -> usize {
        self.ranges.len()
    }

    /// Reserves `pixel_count` pixels if the allocator has them; otherwise `append` reallocates.
    pub(crate) fn reserve_pixels(&mut self, pixel_count: usize) {
        let _ = self.bytes.try_reserve(pixel_count.min(limits::ALL_PIXELS.maximum as usize));
    }

    pub(crate) fn append_rows(&mut self, other: Self) -> Result<(), DataErrorKind> {
        limits::ROWS.check(self.row_count() + other.row_count())?;
        limits::ALL_PIXELS.check(self.bytes.len() + other.bytes.len())?;
        self.bytes.extend(other.bytes);
        self.ranges.extend(other.ranges);
        Ok(())
    }

    /// The pixels from 0 to 255. `locate_pixel` takes a row index and a pixel index.
    pub(crate) fn finish(
        mut self,
        locate_pixel: impl Fn(usize, usize) -> Location,
        notes: &mut Vec<String>,
    ) -> Result<Vec<u8>, DataErrorKind> {
        let area = self.bytes.len().checked_div(self.row_count()).ok_or(DataErrorKind::NoRows)?;
        let find_row = |range| self.ranges.iter().position(|&other| other == range);
        let signed_row = find_row(RowRange::Signed);

        let Some(normalized_row) = signed_row.or(find_row(RowRange::Unit)) else {
            match (find_maximum(&self.bytes), find_row(RowRange::Rounded)) {
                (1, None) => self.rescale_rows(area, false, notes),
                (maximum @ ..32, Some(_)) => {
                    return Err(TableError::UnknownRange { maximum }.into());
                }
                (_, Some(_)) => notes.push("rounded fractional pixels to whole numbers".into()),
                _ => {}
            }
            return Ok(self.bytes);
        };

        let (mut minimum, mut minimum_position) = (u8::MAX, (0, 0));
        for (row, (bytes, range)) in self.bytes.chunks_exact(area).zip(&self.ranges).enumerate() {
            let find_pixel = |value: u8| bytes.iter().position(|&byte| byte == value).unwrap_or(0);
            match range {
                RowRange::Integer if find_maximum(bytes) <= 1 => {}
                RowRange::Integer | RowRange::Rounded => {
                    let error = TableError::MixedRanges {
                        other_row: locate_pixel(normalized_row, 0).without_column().to_string(),
                        minimum: -i8::from(signed_row.is_some()),
                    };
                    return Err(
                        error.with_location(locate_pixel(row, find_pixel(find_maximum(bytes))))
                    );
                }
                RowRange::Signed if minimum > 0 => {
                    let row_minimum = bytes.iter().copied().fold(u8::MAX, u8::min);
                    if row_minimum < minimum {
                        (minimum, minimum_position) = (row_minimum, (row, find_pixel(row_minimum)));
                    }
                }
                RowRange::Signed | RowRange::Unit => {}
            }
        }
        // A few negative rows, or values just below 0, are errors in a file that runs from 0 to 1.
        let signed_count = self.ranges.iter().filter(|&&range| range == RowRange::Signed).count();
        if signed_row.is_some() && (minimum > 32 || signed_count * 2 < self.row_count()) {
            let value = format!("{:.2}", f32::from(minimum) / 127.5 - 1.0);
            return Err(TableError::InvalidPixel(value)
                .with_location(locate_pixel(minimum_position.0, minimum_position.1)));
        }
        self.rescale_rows(area, signed_row.is_some(), notes);
        Ok(self.bytes)
    }

    /// Converts the rows whose own values did not show the source's range, 0–1 or −1–1.
    fn rescale_rows(&mut self, area: usize, is_signed: bool, notes: &mut Vec<String>) {
        for (bytes, &range) in self.bytes.chunks_exact_mut(area).zip(&self.ranges) {
            if range == RowRange::Integer {
                bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_neg());
            }
            if is_signed && range != RowRange::Signed {
                bytes.iter_mut().for_each(|byte| *byte = 128 + *byte / 2);
            }
        }
        let minimum = if is_signed { "−1" } else { "0" };
        notes.push(format!("rescaled the pixels from {minimum}–1 to 0–255"));
    }
}

/// The range of `row`, or the index of its first value that fits none.
#[inline(always)]
fn detect_range(row: &[f32]) -> Result<RowRange, usize> {
    let is_valid = |value: f32| (-1.0 - TOLERANCE..255.5).contains(&value);
    let (mut has_invalid, mut has_negative, mut has_large, mut has_fraction) =
        (false, false, false, false);
    for &value in row {
        has_invalid |= !is_valid(value);
        has_negative |= value < -TOLERANCE;
        has_large |= value > 1.0 + TOLERANCE;
        has_fraction |= (value + ROUNDING_BIAS - ROUNDING_BIAS - value).abs() > TOLERANCE;
    }
    if has_invalid || (has_negative && has_large) {
        let invalid = row.iter().position(|&value| !is_valid(value));
        return Err(invalid.or(row.iter().position(|&value| value < -TOLERANCE)).unwrap_or(0));
    }
    Ok(match (has_negative, has_fraction, has_large) {
        (true, ..) => RowRange::Signed,
        (_, false, _) => RowRange::Integer,
        (_, true, true) => RowRange::Rounded,
        (_, true, false) => RowRange::Unit,
    })
}

/// The largest byte. Nearly all data reaches 255 within its first rows, where the search ends.
fn find_maximum(bytes: &[u8]) -> u8 {
    let mut maximum = 0;
    for block in bytes.chunks(4096) {
        maximum = block.iter().copied().fold(maximum, u8::max);
        if maximum == u8::MAX {
            break;
        }
    }
    maximum
}
