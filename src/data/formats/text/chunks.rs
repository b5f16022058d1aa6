//! Splits a byte stream into chunks of whole lines.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Decoder, Encoding, UTF_8};
use memchr::{memchr2, memchr2_iter, memrchr2};

use crate::data::error::DataErrorKind;
use crate::data::limits;

/// Bytes read at a time: few enough that a chunk, and all that is made from it, stays in cache.
const READ_BYTES: usize = 192 << 10;
/// The fewest line breaks in the first chunk, from which the dialect is detected.
const FIRST_CHUNK_LINE_BREAKS: usize = 24;

/// Whole lines of UTF-8 that is not yet validated, so that worker threads can do that.
pub(super) struct Chunk(pub(super) Vec<u8>);

impl Chunk {
    pub(super) fn to_text(&self) -> Cow<'_, str> {
        UTF_8.decode_without_bom_handling(&self.0).0
    }
}

/// The lines of `text`, which end in `\n`, `\r\n` or `\r`.
pub(super) fn split_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr2(b'\n', b'\r', text.as_bytes());
        let (line, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        (end.is_some() || !line.is_empty()).then_some(line)
    })
}

pub(super) struct ChunkReader<'a> {
    reader: &'a mut (dyn Read + Send),
    /// Set if the stream starts with a byte order mark.
    decoder: Option<Decoder>,
    partial_line: Vec<u8>,
    is_at_start: bool,
    is_at_end: bool,
}

impl<'a> ChunkReader<'a> {
    pub(super) fn new(reader: &'a mut (dyn Read + Send)) -> Self {
        Self {
            reader,
            decoder: None,
            partial_line: Vec::new(),
            is_at_start: true,
            is_at_end: false,
        }
    }

    /// The next chunk, which is empty after the end of the stream.
    pub(super) fn read_chunk(&mut self) -> Result<Chunk, DataErrorKind> {
        let min_line_breaks = if self.is_at_start { FIRST_CHUNK_LINE_BREAKS } else { 1 };
        let mut bytes = Vec::with_capacity(self.partial_line.len() + READ_BYTES);
        bytes.append(&mut self.partial_line);
        let (mut end, mut line_breaks) = (0, 0);
        while line_breaks < min_line_breaks {
            let start = bytes.len().saturating_sub(1);
            self.append_block(&mut bytes)?;
            if self.is_at_end {
                return Ok(Chunk(bytes));
            }
            // The `\n` of a final `\r` may be in the next block.
            let block = bytes[start..].strip_suffix(b"\r").unwrap_or(&bytes[start..]);
            line_breaks += memchr2_iter(b'\n', b'\r', block).take(min_line_breaks).count();
            end = memrchr2(b'\n', b'\r', block).map_or(end, |index| start + index + 1);
            limits::LINE_BYTES.check(bytes.len() - end)?;
        }
        self.partial_line.extend(bytes.drain(end..));
        Ok(Chunk(bytes))
    }

    fn append_block(&mut self, bytes: &mut Vec<u8>) -> Result<(), DataErrorKind> {
        let start = bytes.len();
        self.is_at_end = self.reader.take(READ_BYTES as u64).read_to_end(bytes)? < READ_BYTES;
        if std::mem::take(&mut self.is_at_start) {
            self.decoder = Encoding::for_bom(bytes).map(|(encoding, _)| encoding.new_decoder());
        }
        if let Some(decoder) = &mut self.decoder {
            let encoded = bytes.split_off(start);
            let capacity = decoder.max_utf8_buffer_length(encoded.len());
            bytes.resize(start + capacity.expect("a block is small"), 0);
            let (_, _, written, _) =
                decoder.decode_to_utf8(&encoded, &mut bytes[start..], self.is_at_end);
            bytes.truncate(start + written);
        }
        Ok(())
    }
}

impl Iterator for ChunkReader<'_> {
    type Item = Result<Chunk, DataErrorKind>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.is_at_end).then(|| self.read_chunk().inspect_err(|_| self.is_at_end = true))
    }
}
