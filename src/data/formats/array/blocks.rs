//! An array file, read in blocks of rows that are little-endian and in C order.

use std::cmp::Ordering;
use std::io::{self, Read};
use std::ops::Range;

use super::header::Header;
use super::{idx, npy};
use crate::data::error::DataErrorKind;
use crate::data::limits;
use crate::data::source::{FileFormat, Input, read_file_range};
use crate::util::parallel::{par_map_ordered, split_range};
use crate::util::transpose;

/// The size of a block, which fits in cache.
const BLOCK_BYTES: usize = 256 << 10;

/// An array whose header has been read.
#[derive(Clone)]
pub(crate) struct Array {
    pub(crate) input: Input,
    pub(crate) header: Header,
    pub(super) format: FileFormat,
    /// The offset of the first element.
    pub(super) offset: u64,
}

impl Array {
    pub(crate) fn open(input: Input, format: FileFormat) -> Result<Self, DataErrorKind> {
        let read_header =
            if format == FileFormat::Idx { idx::read_header } else { npy::read_header };
        let (header, offset) = input.read(|reader| {
            let mut counted = reader.take(u64::MAX);
            let header = DataErrorKind::catch_panic("an array", || read_header(&mut counted))?;
            Ok((header, u64::MAX - counted.limit()))
        })?;
        Ok(Self { input, header, format, offset })
    }

    /// Checks the header against the file's length and the limits. `unit` is what the rows are.
    pub(super) fn check_header(&self, unit: &'static str) -> Result<(), DataErrorKind> {
        let (row_count, row_bytes) = (self.header.row_count(), self.header.row_bytes());
        if row_count == 0 || row_bytes == 0 {
            return Err(DataErrorKind::NoRows);
        }
        if let Some(length) = self.input.known_length() {
            self.check_length(length.saturating_sub(self.offset as usize), unit)?;
        }
        limits::ROWS.check(row_count)?;
        limits::LINE_BYTES.check(row_bytes)?;
        limits::DECOMPRESSED_BYTES.check(row_count.saturating_mul(row_bytes))
    }

    fn check_length(&self, length: usize, unit: &'static str) -> Result<(), DataErrorKind> {
        let (expected, actual) = (self.header.row_count(), length / self.header.row_bytes());
        match length.cmp(&expected.saturating_mul(self.header.row_bytes())) {
            Ordering::Less => Err(DataErrorKind::Truncated { expected, actual, unit }),
            Ordering::Equal => Ok(()),
            Ordering::Greater => Err(DataErrorKind::TrailingData { expected, unit }),
        }
    }

    /// Runs `convert` in parallel on each block's first row index and elements, and passes the
    /// results to `consume` in order.
    pub(super) fn map_blocks<T: Send>(
        &self,
        unit: &'static str,
        convert: impl Fn(usize, Vec<u8>) -> Result<T, DataErrorKind> + Sync,
        consume: impl FnMut(T) -> Result<(), DataErrorKind> + Send,
    ) -> Result<(), DataErrorKind> {
        let header = &self.header;
        let (row_count, row_bytes) = (header.row_count(), header.row_bytes());
        let convert = |(first_row, mut bytes): (usize, Vec<u8>)| {
            header.make_little_endian(&mut bytes);
            convert(first_row, bytes)
        };
        let blocks = split_range(row_count, BLOCK_BYTES.div_ceil(row_bytes));
        if let Some(path) = self.input.plain_path().filter(|_| !header.is_fortran_order) {
            // Each thread reads its own blocks, as reading is most of the work.
            let read_block = |rows: Range<usize>| {
                let offset = self.offset + (rows.start * row_bytes) as u64;
                convert((rows.start, read_file_range(path, offset, rows.len() * row_bytes)?))
            };
            return par_map_ordered(blocks.map(Ok), read_block, consume);
        }
        self.input.read(|reader| {
            io::copy(&mut reader.take(self.offset), &mut io::sink())?;
            let mut read_block = |rows: Range<usize>| {
                // One more byte at the end detects trailing data and triggers the checksum check.
                let length = rows.len() * row_bytes + usize::from(rows.end == row_count);
                let mut bytes = Vec::new();
                let _ = bytes.try_reserve_exact(length);
                if reader.take(length as u64).read_to_end(&mut bytes)? != rows.len() * row_bytes {
                    self.check_length(rows.start * row_bytes + bytes.len(), unit)?;
                }
                Ok((rows.start, bytes))
            };
            if !header.is_fortran_order || header.row_length() == 1 {
                return par_map_ordered(blocks.map(read_block), convert, consume);
            }
            let (_, elements) = read_block(0..row_count)?;
            let blocks = split_range(row_count, transpose::block_rows(row_bytes)).map(Ok);
            let reorder =
                |rows: Range<usize>| convert((rows.start, header.to_c_order(&elements, rows)));
            par_map_ordered(blocks, reorder, consume)
        })
    }
}
