//! Readers that threads can share, and a reader that enforces a limit.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use crate::data::error::DataErrorKind;

/// Reads `length` bytes from `offset`, in parallel and without an intermediate buffer.
pub(crate) fn read_file_range(path: &Path, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let chunk_length = length.div_ceil(rayon::current_num_threads()).max(1 << 20);
    let mut bytes = vec![0; length];
    bytes.par_chunks_mut(chunk_length).enumerate().try_for_each(|(index, chunk)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset + (index * chunk_length) as u64))?;
        file.read_exact(chunk)
    })?;
    Ok(bytes)
}

/// A reader whose errors name `format`, and whose cumulative byte count must pass `check`.
pub(super) struct CheckedReader<R, F> {
    format: &'static str,
    reader: R,
    check: F,
    byte_count: u64,
}

impl<R: Read, F: Fn(u64) -> Result<(), DataErrorKind>> CheckedReader<R, F> {
    pub(super) fn new(format: &'static str, reader: R, check: F) -> Self {
        Self { format, reader, check, byte_count: 0 }
    }
}

impl<R: Read, F: Fn(u64) -> Result<(), DataErrorKind>> Read for CheckedReader<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let result = self.reader.read(buffer);
        let count =
            result.map_err(|error| io::Error::other(DataErrorKind::from_io(self.format, error)))?;
        self.byte_count += count as u64;
        (self.check)(self.byte_count).map_err(io::Error::other)?;
        Ok(count)
    }
}

pub(super) trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

type PositionedReader = (BufReader<Box<dyn ReadSeek>>, u64);

/// A reader whose clones each keep their own position, so that threads can share a file.
#[derive(Clone)]
pub(crate) struct SharedReader {
    inner: Arc<Mutex<PositionedReader>>,
    position: u64,
    length: u64,
}

impl SharedReader {
    pub(super) fn new(mut reader: impl ReadSeek + 'static) -> io::Result<Self> {
        let length = reader.seek(SeekFrom::End(0))?;
        let reader = BufReader::new(Box::new(reader) as Box<dyn ReadSeek>);
        Ok(Self { inner: Arc::new(Mutex::new((reader, length))), position: 0, length })
    }

    pub(crate) fn length(&self) -> u64 {
        self.length
    }
}

impl Read for SharedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (reader, position) = &mut *self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        reader.seek_relative(self.position.wrapping_sub(*position) as i64)?;
        *position = self.position;
        let count = reader.read(buffer)?;
        self.position += count as u64;
        *position = self.position;
        Ok(count)
    }
}

impl Seek for SharedReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
