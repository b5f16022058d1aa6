//! Bytes that can be read repeatedly, whatever their storage and compression.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::read::MultiGzDecoder;
use polars_buffer::Buffer;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::format::{EXTRACT, FileFormat};
use super::path::escape_path;
use super::reader::{CheckedReader, SharedReader};
use crate::data::error::{DataError, DataErrorKind};
use crate::data::limits;

const ZIP_FORMAT: &str = "a zip archive";

/// A file, bytes in memory, or a member of a zip archive.
#[derive(Clone)]
pub(crate) struct Input {
    /// The name in messages.
    pub(crate) name: String,
    storage: Storage,
    /// The compression layers, the outermost first.
    compressions: Vec<FileFormat>,
}

#[derive(Clone)]
enum Storage {
    File(PathBuf),
    Memory(Buffer<u8>),
    Member(Arc<Archive>, usize),
}

struct Archive {
    zip: ZipArchive<SharedReader>,
    containing_file: Option<PathBuf>,
}

type BoxedReader<'a> = Box<dyn Read + Send + 'a>;

impl Input {
    fn new(name: String, storage: Storage) -> Self {
        Self { name, storage, compressions: Vec::new() }
    }

    pub(crate) fn from_path(path: PathBuf) -> Self {
        Self::new(escape_path(&path), Storage::File(path))
    }

    pub(crate) fn from_buffer(name: String, bytes: Buffer<u8>) -> Self {
        Self::new(name, Storage::Memory(bytes))
    }

    /// Buffers a stream that cannot be read twice.
    pub(crate) fn from_stream(name: &str, mut stream: impl Read) -> Result<Self, DataErrorKind> {
        let mut bytes = Vec::new();
        stream.by_ref().take(1 << 16).read_to_end(&mut bytes)?;
        // An endless device is rejected by its first bytes.
        FileFormat::from_prefix(&bytes)?;
        stream.take(limits::DECOMPRESSED_BYTES.maximum).read_to_end(&mut bytes)?;
        limits::DECOMPRESSED_BYTES.check(bytes.len())?;
        Ok(Self::from_buffer(name.to_owned(), bytes.into()))
    }

    /// The path, if this is a file of its own.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.storage {
            Storage::File(path) => Some(path),
            Storage::Memory(_) | Storage::Member(..) => None,
        }
    }

    /// The path, if this is an uncompressed file of its own.
    pub(crate) fn plain_path(&self) -> Option<&Path> {
        self.path().filter(|_| self.compressions.is_empty())
    }

    /// The file that this is, or is a member of.
    pub(crate) fn containing_file(&self) -> Option<PathBuf> {
        match &self.storage {
            Storage::Member(archive, _) => archive.containing_file.clone(),
            _ => self.path().map(Path::to_owned),
        }
    }

    /// The number of bytes that [`read`](Self::read) gives, if it is known without decompressing.
    pub(crate) fn known_length(&self) -> Option<usize> {
        self.get_stored_length().ok().filter(|_| self.compressions.is_empty())?.try_into().ok()
    }

    fn get_stored_length(&self) -> Result<u64, DataErrorKind> {
        Ok(match &self.storage {
            Storage::File(path) => fs::metadata(path)?.len(),
            Storage::Memory(bytes) => bytes.len() as u64,
            Storage::Member(archive, index) => archive.zip.by_index_data(*index)?.size(),
        })
    }

    /// Detects the format by content. Later reads are decompressed.
    pub(crate) fn detect_format(&mut self) -> Result<FileFormat, DataError> {
        loop {
            let format = self.read_prefix(1024).and_then(|bytes| FileFormat::from_prefix(&bytes));
            match format.map_err(|kind| kind.with_name(&self.name))? {
                FileFormat::Gzip | FileFormat::Zstd if self.compressions.len() == 2 => {
                    let format = "compressed more than twice";
                    let kind = DataErrorKind::Unsupported { format, advice: EXTRACT };
                    return Err(kind.with_name(&self.name));
                }
                format @ (FileFormat::Gzip | FileFormat::Zstd) => self.compressions.push(format),
                format => return Ok(format),
            }
        }
    }

    /// Calls `consume` with a reader of the decompressed bytes.
    pub(crate) fn read<T>(
        &self,
        consume: impl FnOnce(&mut (dyn Read + Send)) -> Result<T, DataErrorKind>,
    ) -> Result<T, DataErrorKind> {
        let mut zip;
        let stored: BoxedReader = match &self.storage {
            Storage::File(path) => Box::new(File::open(path)?),
            Storage::Memory(bytes) => Box::new(&bytes[..]),
            Storage::Member(archive, index) => {
                zip = archive.zip.clone();
                let member = zip.by_index(*index)?;
                let length = member.size();
                Box::new(CheckedReader::new(ZIP_FORMAT, member, move |count| {
                    match count > length {
                        true => Err(DataErrorKind::damaged(ZIP_FORMAT, "member exceeds its size")),
                        false => Ok(()),
                    }
                }))
            }
        };
        consume(&mut self.decompress_reader(stored)?)
    }

    fn decompress_reader<'a>(
        &self,
        stored: BoxedReader<'a>,
    ) -> Result<BoxedReader<'a>, DataErrorKind> {
        if self.compressions.is_empty() {
            return Ok(stored);
        }
        let (length, consumed) = (self.get_stored_length()?, Arc::new(AtomicU64::new(0)));
        let counter = Arc::clone(&consumed);
        let mut reader: BoxedReader =
            Box::new(CheckedReader::new("a file", stored, move |count| {
                counter.store(count, Relaxed);
                Ok(())
            }));
        for compression in &self.compressions {
            reader = match compression {
                FileFormat::Gzip => Box::new(MultiGzDecoder::new(reader)),
                _ => Box::new(zstd::Decoder::new(reader)?),
            };
        }
        // Neither format declares a reliable length, so it is extrapolated from the ratio so far.
        Ok(Box::new(CheckedReader::new("a compressed file", reader, move |count| {
            let projected =
                u128::from(count) * u128::from(length) / u128::from(consumed.load(Relaxed).max(1));
            if count < 64 << 20 { Ok(()) } else { limits::DECOMPRESSED_BYTES.check(projected) }
        })))
    }

    /// Reads at most `length` bytes from the start.
    pub(crate) fn read_prefix(&self, length: usize) -> Result<Vec<u8>, DataErrorKind> {
        let mut bytes = Vec::with_capacity(length);
        self.read(|reader| Ok(reader.take(length as u64).read_to_end(&mut bytes)?))?;
        Ok(bytes)
    }

    pub(crate) fn read_bytes(&self) -> Result<Vec<u8>, DataErrorKind> {
        if let Some(path) = self.plain_path() {
            return Ok(fs::read(path)?);
        }
        let mut bytes = Vec::with_capacity(self.known_length().unwrap_or(0).min(1 << 24));
        self.read(|reader| Ok(reader.read_to_end(&mut bytes)?))?;
        Ok(bytes)
    }

    /// Opens the bytes for random access. Unless they are a plain file, they are held in memory.
    pub(crate) fn open_shared(&self) -> Result<SharedReader, DataErrorKind> {
        Ok(match (&self.storage, self.compressions.is_empty()) {
            (Storage::File(path), true) => SharedReader::new(File::open(path)?)?,
            (Storage::Memory(bytes), true) => SharedReader::new(Cursor::new(bytes.clone()))?,
            _ => SharedReader::new(Cursor::new(self.read_bytes()?))?,
        })
    }

    /// The files of a zip archive, each with its path in the archive.
    pub(super) fn list_members(&self) -> Result<Vec<(String, Self)>, DataErrorKind> {
        let zip = ZipArchive::new(self.open_shared()?)?;
        let archive = Arc::new(Archive { zip, containing_file: self.containing_file() });
        let (mut members, mut total_length) = (Vec::new(), 0u128);
        for index in 0..archive.zip.len() {
            let entry = archive.zip.by_index_data(index)?;
            let unsupported = match entry.compression() {
                _ if entry.encrypted() => Some("an encrypted zip archive"),
                CompressionMethod::STORE | CompressionMethod::DEFLATE => None,
                CompressionMethod::BZIP2 => Some("a zip archive compressed with bzip2"),
                CompressionMethod::LZMA => Some("a zip archive compressed with LZMA"),
                _ => Some("a zip archive compressed with another method than Deflate"),
            };
            if let Some(format) = unsupported {
                return Err(DataErrorKind::Unsupported { format, advice: EXTRACT });
            }
            // Many archivers write UTF-8 without its flag. CP437 keeps all other names distinct.
            let path = match str::from_utf8(entry.name_raw()) {
                Ok(path) => path.replace('\\', "/"),
                Err(_) => entry.name()?.into_owned(),
            };
            total_length += u128::from(entry.size());
            if !path.ends_with('/') {
                let name = format!("{}/{path}", self.name);
                members.push((path, Self::new(name, Storage::Member(archive.clone(), index))));
            }
        }
        limits::DECOMPRESSED_BYTES.check(total_length)?;
        Ok(members)
    }
}

impl From<ZipError> for DataErrorKind {
    fn from(error: ZipError) -> Self {
        Self::damaged(ZIP_FORMAT, error)
    }
}
