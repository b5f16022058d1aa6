//! Decodes Parquet, one column of a row group at a time.

use std::io::{Cursor, Read, Seek, SeekFrom};

use polars_arrow::array::ArrayRef;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_buffer::Buffer;
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::schema::read_custom_key_value_metadata;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader,
    column_iter_to_arrays, infer_schema, read_metadata,
};

use super::file::ColumnarFile;
use crate::data::error::DataErrorKind;
use crate::data::limits;
use crate::data::source::SharedReader;

pub(super) const FORMAT: &str = "Parquet";

fn to_format_error(cause: impl ToString) -> DataErrorKind {
    DataErrorKind::damaged(FORMAT, cause)
}

pub(super) fn open(file: SharedReader) -> Result<ColumnarFile, DataErrorKind> {
    let metadata = read_metadata(&mut file.clone()).map_err(to_format_error)?;
    let (mut bytes, mut values) = (0u128, 0u128);
    for chunk in metadata.row_groups.iter().flat_map(|group| group.parquet_columns()) {
        let size =
            |count: i64| u128::try_from(count).map_err(|_| to_format_error("a size is negative"));
        bytes += size(chunk.uncompressed_size())?;
        values += size(chunk.num_values())?;
        if chunk.byte_range().end > file.length() {
            return Err(to_format_error("a column lies past the end of the file"));
        }
    }
    limits::DECOMPRESSED_BYTES.check(bytes)?;
    limits::ALL_PIXELS.check(values)?;

    let schema = infer_schema(&metadata).map_err(to_format_error)?;
    let fields = Vec::from_iter(schema.iter_values().map(|field| {
        // Categories and extension types are stored as their plain values.
        let dtype = match field.dtype.to_storage() {
            ArrowDataType::Dictionary(_, values, _) => values,
            plain => plain,
        };
        Field { dtype: dtype.clone(), ..field.clone() }
    }));
    Ok(ColumnarFile {
        format: FORMAT,
        group_lengths: metadata.row_groups.iter().map(|group| group.num_rows()).collect(),
        fields: schema.iter_values().cloned().collect(),
        metadata: read_custom_key_value_metadata(&metadata.key_value_metadata),
        decoder: Box::new(move |group, columns, sink| {
            columns.iter().try_for_each(|&column| {
                sink(decode_column(&file, &metadata, group, &fields[column])?)
            })
        }),
    })
}

fn decode_column(
    file: &SharedReader,
    metadata: &FileMetadata,
    group: usize,
    field: &Field,
) -> Result<Vec<ArrayRef>, DataErrorKind> {
    let group = &metadata.row_groups[group];
    let chunks = Vec::from_iter(group.columns_under_root_iter(&field.name).into_iter().flatten());
    let pages =
        chunks.iter().map(|chunk| read_pages(file.clone(), chunk)).collect::<Result<_, _>>()?;
    let types = chunks.iter().map(|chunk| &chunk.descriptor().descriptor.primitive_type).collect();
    let rows = Filter::new_limited(group.num_rows());
    Ok(column_iter_to_arrays(pages, types, field.clone(), Some(rows)).map_err(to_format_error)?.0)
}

fn read_pages(
    mut file: SharedReader,
    chunk: &ColumnChunkMetadata,
) -> Result<BasicDecompressor, DataErrorKind> {
    let range = chunk.byte_range();
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    let bytes = Buffer::from(bytes);
    let reader =
        || PageReader::new(Cursor::new(bytes.clone()), chunk, Vec::new(), bytes.len() * 2 + 4096);

    // The decoder allocates the size that each page declares, so those sizes are checked first.
    let mut values = 0;
    for page in reader() {
        if let CompressedPage::Data(page) = page.map_err(to_format_error)? {
            values += page.num_values();
            let max_size = chunk.uncompressed_size().max(chunk.compressed_size());
            if values > chunk.num_values() as usize || page.uncompressed_size() > max_size as usize
            {
                return Err(to_format_error("a page is larger than its column"));
            }
        }
    }
    Ok(BasicDecompressor::new(reader(), Vec::new()))
}
