//! Converts Arrow arrays to numbers, text cells and encoded pictures.

use polars_arrow::array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, DictionaryArray, FixedSizeListArray, ListArray,
    PrimitiveArray, StructArray, Utf8ViewArray, get_display,
};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::match_integer_type;
use polars_arrow::offset::Offset;
use polars_arrow::types::NativeType;
use polars_buffer::Buffer;

use crate::data::formats::text::parse_number_list;
use crate::data::schema::{Numbers, parse_column_value};

/// How a column holds a whole image in each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ImageEncoding {
    Pictures,
    /// Lists, nested lists, tensors, or strings that list numbers.
    Lists,
}

impl ImageEncoding {
    pub(super) fn from_dtype(dtype: &ArrowDataType) -> Option<Self> {
        use ArrowDataType::*;
        match dtype.to_storage() {
            Binary | LargeBinary | BinaryView => Some(Self::Pictures),
            Struct(fields) => {
                fields.iter().any(|field| field.name == "bytes").then_some(Self::Pictures)
            }
            List(_) | LargeList(_) | FixedSizeList(..) => Some(Self::Lists),
            _ => None,
        }
    }
}

/// Each value as a text table would have it. A null is empty.
pub(super) fn format_cells(array: &dyn Array) -> Vec<String> {
    let any = array.as_any();
    // Arrow displays string views and dictionaries of them as bytes, and decimals without padding.
    if let Some(strings) = any.downcast_ref::<Utf8ViewArray>() {
        return strings.iter().map(|cell| cell.unwrap_or_default().to_owned()).collect();
    }
    if let ArrowDataType::Dictionary(key_type, ..) = array.dtype().to_storage() {
        return match_integer_type!(key_type, |$Key| {
            let dictionary = any.downcast_ref::<DictionaryArray<$Key>>().expect("the dtype says so");
            let values = format_cells(dictionary.values().as_ref());
            let get_cell = |key: Option<usize>| values.get(key?).cloned();
            dictionary.keys_iter().map(|key| get_cell(key).unwrap_or_default()).collect()
        });
    }
    if let Some(values) = convert_decimals(array) {
        return values
            .into_iter()
            .map(|value| value.map(|value| value.to_string()).unwrap_or_default())
            .collect();
    }
    let display = get_display(array, "");
    let format_cell = |row| {
        let mut cell = String::new();
        display(&mut cell, row).map_or(String::new(), |()| cell)
    };
    (0..array.len()).map(format_cell).collect()
}

/// The values of a decimal array, with its declared scale applied.
fn convert_decimals(array: &dyn Array) -> Option<Vec<Option<f64>>> {
    fn apply_scale<T: NativeType>(
        array: &dyn Array,
        scale: usize,
        to_float: impl Fn(T) -> f64,
    ) -> Option<Vec<Option<f64>>> {
        let (array, divisor) =
            (array.as_any().downcast_ref::<PrimitiveArray<T>>()?, 10f64.powi(scale as i32));
        Some(array.iter().map(|value| value.map(|&value| to_float(value) / divisor)).collect())
    }
    match *array.dtype().to_storage() {
        ArrowDataType::Decimal32(_, scale) => apply_scale(array, scale, |value: i32| value.into()),
        ArrowDataType::Decimal64(_, scale) => apply_scale(array, scale, |value: i64| value as f64),
        ArrowDataType::Decimal(_, scale) => apply_scale(array, scale, |value: i128| value as f64),
        ArrowDataType::Decimal256(_, scale) => {
            apply_scale(array, scale, |value: polars_arrow::types::i256| value.0.as_f64())
        }
        _ => None,
    }
}

/// The values of `arrays`, concatenated, with NaN for a null.
pub(super) fn convert_to_numbers(arrays: &[ArrayRef]) -> Numbers {
    let numbers = arrays.iter().map(|array| convert_array(array.as_ref()));
    numbers.reduce(Numbers::concat_with).unwrap_or(Numbers::Bytes(Vec::new()))
}

fn convert_array(array: &dyn Array) -> Numbers {
    if let Some(values) = convert_decimals(array) {
        return Numbers::from_values(&values, |value| value.unwrap_or(f64::NAN) as f32);
    }
    let without_nulls = (array.null_count() == 0).then_some(array.as_any());
    macro_rules! convert {
        ($($type:ty),*) => {
            $(if let Some(array) = without_nulls.and_then(|any| any.downcast_ref::<PrimitiveArray<$type>>()) {
                return Numbers::from_values(array.values(), |value| value as f32);
            })*
        };
    }
    convert!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
    Numbers::Floats(
        format_cells(array).iter().map(|cell| parse_column_value(cell) as f32).collect(),
    )
}

/// The cells of a binary array, or of a struct with the field `bytes`, as Hugging Face stores images.
pub(super) fn split_pictures(array: &dyn Array) -> Vec<Option<Buffer<u8>>> {
    fn slice_binary<O: Offset>(array: &BinaryArray<O>, row: usize) -> Buffer<u8> {
        let (start, end) = array.offsets().start_end(row);
        array.values().clone().sliced(start..end)
    }
    fn slice_view(array: &BinaryViewArray, row: usize) -> Buffer<u8> {
        let view = array.views()[row];
        let start = view.offset as usize;
        match view.is_inline() {
            true => array.value(row).to_vec().into(),
            false => array.data_buffers()[view.buffer_idx as usize]
                .clone()
                .sliced(start..start + view.length as usize),
        }
    }
    fn get_cell(array: &dyn Array, row: usize) -> Option<Buffer<u8>> {
        let any = array.is_valid(row).then_some(array.as_any())?;
        if let Some(array) = any.downcast_ref::<StructArray>() {
            let field = array.fields().iter().position(|field| field.name == "bytes")?;
            return get_cell(array.values()[field].as_ref(), row);
        }
        (any.downcast_ref().map(|array| slice_view(array, row)))
            .or_else(|| any.downcast_ref().map(|array| slice_binary::<i32>(array, row)))
            .or_else(|| any.downcast_ref().map(|array| slice_binary::<i64>(array, row)))
    }
    (0..array.len()).map(|row| get_cell(array, row)).collect()
}

pub(super) fn is_string(dtype: &ArrowDataType) -> bool {
    matches!(
        dtype.to_storage(),
        ArrowDataType::Utf8 | ArrowDataType::LargeUtf8 | ArrowDataType::Utf8View
    )
}

/// [`flatten_lists`] for strings such as `0 12 255`.
fn parse_lists(array: &dyn Array) -> Result<(ArrayRef, Vec<usize>), usize> {
    let (mut values, mut length) = (Vec::new(), None);
    for (row, cell) in format_cells(array).iter().enumerate() {
        values.extend(parse_number_list(cell));
        if values.is_empty() || values.len() != (row + 1) * *length.get_or_insert(values.len()) {
            return Err(row);
        }
    }
    Ok((PrimitiveArray::from_vec(values).boxed(), Vec::from_iter(length)))
}

/// The values within lists or nested lists, and the lists' lengths from the outermost in. The
/// error is the index of the first row whose lists are null, empty or unlike the first row's.
pub(super) fn flatten_lists(mut array: ArrayRef) -> Result<(ArrayRef, Vec<usize>), usize> {
    fn unnest_list<O: Offset>(list: &ListArray<O>) -> (ArrayRef, Vec<usize>) {
        let (start, count) = (list.offsets().first().to_usize(), list.offsets().range().to_usize());
        (list.values().sliced(start, count), list.offsets().lengths().collect())
    }
    if is_string(array.dtype()) {
        return parse_lists(array.as_ref());
    }
    let unnest_fixed =
        |list: &FixedSizeListArray| (list.values().clone(), vec![list.size(); list.len()]);
    let mut shape = Vec::new();
    loop {
        let any = array.as_any();
        let unnested = (any.downcast_ref().map(unnest_list::<i32>))
            .or_else(|| any.downcast_ref().map(unnest_list::<i64>))
            .or_else(|| any.downcast_ref().map(unnest_fixed));
        let Some((values, lengths)) = unnested else { return Ok((array, shape)) };
        let is_invalid = |&index: &usize| {
            lengths[index] != lengths[0] || lengths[index] == 0 || array.is_null(index)
        };
        if let Some(index) = (0..lengths.len()).find(is_invalid) {
            return Err(index / shape.iter().product::<usize>());
        }
        shape.push(*lengths.first().ok_or(0usize)?);
        array = values;
    }
}
