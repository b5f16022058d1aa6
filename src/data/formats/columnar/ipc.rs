//! Decodes an Arrow IPC file (Feather) or stream, some columns of a record batch at a time.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};

use polars_arrow::io::ipc::format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow::io::ipc::format::ipc::{
    Block, Message, MessageHeader, MessageHeaderRef, MessageRef, MetadataVersion, RecordBatchRef,
};
use polars_arrow::io::ipc::read::common::read_record_batch;
use polars_arrow::io::ipc::read::{
    FileMetadata, read_file_dictionaries, read_file_metadata, read_stream_metadata,
};

use super::file::ColumnarFile;
use crate::data::error::DataErrorKind;
use crate::data::limits;
use crate::data::schema::TableError;
use crate::data::source::SharedReader;

pub(super) const FORMAT: &str = "Arrow IPC";

fn to_format_error(cause: impl ToString) -> DataErrorKind {
    DataErrorKind::damaged(FORMAT, cause)
}

pub(super) fn open_file(mut file: SharedReader) -> Result<ColumnarFile, DataErrorKind> {
    let metadata = read_file_metadata(&mut file).map_err(to_format_error)?;
    open(file, metadata)
}

/// A stream is a file without the index at its end, which one walk over its messages makes up for.
pub(super) fn open_stream(mut file: SharedReader) -> Result<ColumnarFile, DataErrorKind> {
    let stream = read_stream_metadata(&mut file).map_err(to_format_error)?;
    let (mut blocks, mut dictionaries, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
    let mut offset = file.stream_position()?;
    while offset != file.length() {
        let bytes = read_message(&mut file, offset)?;
        if bytes.is_empty() {
            break;
        }
        let message = MessageRef::read_as_root(&bytes).map_err(to_format_error)?;
        let body_length = message.body_length().map_err(to_format_error)?;
        let body = file.stream_position()?;
        let block =
            Block { offset: offset as i64, meta_data_length: (body - offset) as i32, body_length };
        match message.header().map_err(to_format_error)? {
            Some(MessageHeaderRef::DictionaryBatch(batch))
                if ids.insert(batch.id().map_err(to_format_error)?) =>
            {
                dictionaries.push(block);
            }
            Some(MessageHeaderRef::DictionaryBatch(_)) => {
                return Err(TableError::DictionaryReplacement.into());
            }
            _ => blocks.push(block),
        }
        offset = body.saturating_add(body_length as u64);
    }
    let metadata = FileMetadata {
        schema: stream.schema.into(),
        custom_schema_metadata: stream.custom_schema_metadata.map(Into::into),
        custom_metadata: None,
        ipc_schema: stream.ipc_schema,
        blocks,
        dictionaries: Some(dictionaries),
        size: file.length(),
    };
    open(file, metadata)
}

fn open(mut file: SharedReader, metadata: FileMetadata) -> Result<ColumnarFile, DataErrorKind> {
    let mut total_bytes = 0;
    let mut check = |block| check_block(&mut file, block, &mut total_bytes);
    let group_lengths = metadata.blocks.iter().map(&mut check).collect::<Result<_, _>>()?;
    metadata.dictionaries.iter().flatten().try_for_each(|block| check(block).map(drop))?;
    let dictionaries =
        read_file_dictionaries(&mut file, &metadata, &mut Vec::new(), Default::default())
            .map_err(to_format_error)?;
    Ok(ColumnarFile {
        format: FORMAT,
        fields: metadata.schema.iter_values().cloned().collect(),
        group_lengths,
        metadata: metadata.custom_schema_metadata.as_deref().cloned().unwrap_or_default(),
        decoder: Box::new(move |group, columns, sink| {
            let mut file = file.clone();
            let (header, version) = read_batch_header(&mut file, &metadata.blocks[group])?;
            let batch = read_record_batch(
                RecordBatchRef::read_as_root(&header).map_err(to_format_error)?,
                &metadata.schema,
                &metadata.ipc_schema,
                Some(columns),
                None,
                &dictionaries,
                version,
                &mut file,
                0,
                &mut Vec::new(),
                Default::default(),
            );
            batch
                .map_err(to_format_error)?
                .into_arrays()
                .into_iter()
                .try_for_each(|array| sink(vec![array]))
        }),
    })
}

/// The header of a record batch, with buffer offsets from the start of the file.
///
/// In a compressed batch, polars expects every buffer to start with its decompressed length, but
/// pyarrow writes an empty string view buffer as no bytes at all. Such a buffer is redirected to
/// eight zero bytes, which the message has in that buffer's own length field.
fn read_batch_header(
    file: &mut SharedReader,
    block: &Block,
) -> Result<(Vec<u8>, MetadataVersion), DataErrorKind> {
    let bytes = read_message(file, block.offset as u64)?;
    let message_offset = file.stream_position()? as i64 - bytes.len() as i64;
    let message =
        MessageRef::read_as_root(&bytes).and_then(Message::try_from).map_err(to_format_error)?;
    let Some(MessageHeader::RecordBatch(mut batch)) = message.header else {
        return Err(to_format_error("a message is not a record batch"));
    };
    let zeros = memchr::memmem::find(&bytes, &[0; 8]).filter(|_| batch.compression.is_some());
    for buffer in batch.buffers.iter_mut().flatten() {
        match zeros {
            Some(index) if buffer.length == 0 => {
                (buffer.offset, buffer.length) = (message_offset + index as i64, 8)
            }
            _ => buffer.offset += block.offset + i64::from(block.meta_data_length),
        }
    }
    Ok((Builder::new().finish(&*batch, None).to_vec(), message.version))
}

fn read_bytes_at<const N: usize>(
    file: &mut SharedReader,
    offset: u64,
) -> Result<[u8; N], DataErrorKind> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes).map_err(to_format_error)?;
    Ok(bytes)
}

/// A message's header. It follows its length, which old writers put no marker before.
fn read_message(file: &mut SharedReader, offset: u64) -> Result<Vec<u8>, DataErrorKind> {
    let length = match read_bytes_at(file, offset)? {
        [0xff, 0xff, 0xff, 0xff] => read_bytes_at(file, offset + 4)?,
        length => length,
    };
    let mut bytes = Vec::new();
    file.take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The row count of a batch. The decoder allocates the size that a buffer declares, so this checks
/// those sizes, and adds them to `total_bytes`.
fn check_block(
    file: &mut SharedReader,
    block: &Block,
    total_bytes: &mut u64,
) -> Result<usize, DataErrorKind> {
    let bytes = read_message(file, block.offset as u64)?;
    let batch: Option<RecordBatchRef> = match MessageRef::read_as_root(&bytes)
        .and_then(|message| message.header())
        .map_err(to_format_error)?
    {
        Some(MessageHeaderRef::RecordBatch(batch)) => Some(batch),
        Some(MessageHeaderRef::DictionaryBatch(batch)) => batch.data().map_err(to_format_error)?,
        _ => None,
    };
    let batch = batch.ok_or_else(|| to_format_error("a message is not a record batch"))?;
    let is_compressed = batch.compression().map_err(to_format_error)?.is_some();
    let body = (block.offset as u64).saturating_add(block.meta_data_length as u64);
    for buffer in batch.buffers().map_err(to_format_error)?.into_iter().flatten() {
        let (start, mut length) =
            (body.saturating_add(buffer.offset() as u64), buffer.length() as u64);
        if start.saturating_add(length) > file.length() {
            return Err(to_format_error("a column lies past the end of the file"));
        }
        if is_compressed && length >= 8 {
            // −1 marks an uncompressed buffer.
            length = i64::from_le_bytes(read_bytes_at(file, start)?).try_into().unwrap_or(length);
        }
        *total_bytes = total_bytes.saturating_add(length);
    }
    limits::DECOMPRESSED_BYTES.check(*total_bytes)?;
    for node in batch.nodes().map_err(to_format_error)?.into_iter().flatten() {
        limits::ALL_PIXELS.check(node.length())?;
    }
    batch.length().map_err(to_format_error)?.try_into().map_err(to_format_error)
}
