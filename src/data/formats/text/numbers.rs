//! The general parser of pixel cells, for anything that the scanner declines.
//!
//! Most cells of a table of images are background, spelled the same way each time. Runs of them are
//! skipped 16 bytes at a time, and polars parses the other cells.

use polars::io::csv::read::builder::Builder;
use polars::prelude::{ChunkedBuilder, PrimitiveChunkedBuilder};

use super::cells::Cells;
use crate::data::schema::{normalize_number_char, parse_number};

/// The most frequent pixel cell of a table.
#[derive(Debug)]
pub(super) struct Background {
    value: f32,
    /// The length of the cell with its padding and separator.
    byte_count: usize,
    /// That text, repeated.
    run: Vec<u8>,
}

impl Background {
    /// `text` is a numeric cell with its padding and its `separator`.
    pub(super) fn new(text: &str, separator: u8) -> Self {
        let value = Cells::new(text, separator).next().and_then(|cell| parse_number(&cell));
        Self {
            value: value.unwrap_or(f64::NAN) as f32,
            byte_count: text.len(),
            run: text.as_bytes().repeat(4096usize.div_ceil(text.len())),
        }
    }

    /// The number of background cells at the start of `text`.
    #[inline]
    fn count_leading(&self, text: &[u8]) -> usize {
        let mut length = 0;
        for (a, b) in text.as_chunks::<16>().0.iter().zip(self.run.as_chunks::<16>().0) {
            let difference = u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b);
            length += difference.trailing_zeros() / 8;
            if difference != 0 {
                break;
            }
        }
        if (length as usize) < self.byte_count {
            0
        } else {
            (length / self.byte_count as u32) as usize
        }
    }
}

/// Collects the pixels of a chunk as one long polars column, so that they need no transposition.
///
/// A column builder runs on the calling thread. polars' `CsvReader` would start a thread pool that
/// only the environment can size, and link all of `Series`.
pub(super) struct NumberParser<'a> {
    background: &'a Background,
    builder: Builder,
    /// The index among all pixels of each value in `builder`.
    indices: Vec<usize>,
    pixel_count: usize,
    is_ascii: bool,
}

impl<'a> NumberParser<'a> {
    /// A parser for the cells of `text`, which has this `separator`.
    pub(super) fn new(background: &'a Background, text: &str, separator: u8) -> Self {
        let capacity = text.len() / 8;
        let column = PrimitiveChunkedBuilder::new("pixel".into(), capacity);
        // Between commas, a decimal comma needs quotes.
        let may_have_decimal_commas = match separator {
            b',' => memchr::memchr2(b'"', b'\'', text.as_bytes()),
            _ => memchr::memchr(b',', text.as_bytes()),
        };
        let builder = match may_have_decimal_commas {
            Some(_) => Builder::DecimalFloat32(column, Vec::new()),
            None => Builder::Float32(column),
        };
        let indices = Vec::with_capacity(capacity);
        Self { background, builder, indices, pixel_count: 0, is_ascii: text.is_ascii() }
    }

    /// Parses the next `count` of `cells`. Returns `None` if there are fewer.
    pub(super) fn parse_cells(&mut self, cells: &mut Cells, count: usize) -> Option<()> {
        let end = self.pixel_count + count;
        while self.pixel_count < end {
            let rest = cells.rest?;
            let skipped =
                self.background.count_leading(rest.as_bytes()).min(end - self.pixel_count);
            cells.rest = Some(&rest[skipped * self.background.byte_count..]);
            self.pixel_count += skipped;
            if self.pixel_count < end {
                let mut cell = cells.next()?;
                if !self.is_ascii && !cell.is_ascii() {
                    cell = cell.chars().map(normalize_number_char).collect();
                }
                // With `ignore_errors`, an invalid cell becomes null.
                self.builder.add(cell.as_bytes(), true, false, true).ok()?;
                self.indices.push(self.pixel_count);
                self.pixel_count += 1;
            }
        }
        Some(())
    }

    /// All the pixels, with NaN for a cell that is not a number.
    pub(super) fn finish(self) -> Vec<f32> {
        let (Builder::Float32(column) | Builder::DecimalFloat32(column, _)) = self.builder else {
            unreachable!("`new` sets the type")
        };
        let column = column.finish();
        let mut pixels = vec![self.background.value; self.pixel_count];
        for (index, value) in self.indices.into_iter().zip(column.downcast_as_array()) {
            pixels[index] = value.copied().unwrap_or(f32::NAN);
        }
        pixels
    }
}
