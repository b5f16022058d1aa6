//! The header of a NumPy `.npy` file.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::header::{Element, Header};
use crate::data::error::DataErrorKind;

const FORMAT: &str = "a NumPy file";
/// NumPy's own limit.
const MAX_HEADER_LENGTH: usize = 10_000;

pub(super) fn read_header(reader: &mut dyn Read) -> Result<Header, DataErrorKind> {
    let to_error = |cause| DataErrorKind::from_io(FORMAT, cause);
    let mut bytes = vec![0; 12];
    reader.read_exact(&mut bytes).map_err(to_error)?;
    // The length field has two bytes in version 1, and four in later versions.
    let text_offset = if bytes[6] == 1 { 10 } else { 12 };
    let length =
        bytes[8..text_offset].iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    if !(2..=MAX_HEADER_LENGTH).contains(&length) {
        return Err(DataErrorKind::damaged(FORMAT, format!("its header has {length} bytes")));
    }
    bytes.resize(text_offset + length, 0);
    reader.read_exact(&mut bytes[12..]).map_err(to_error)?;
    // Python 2 wrote a shape as `(18L, 28L)`.
    for index in text_offset + 1..bytes.len() {
        if bytes[index] == b'L' && bytes[index - 1].is_ascii_digit() {
            bytes[index] = b' ';
        }
    }
    let header = NpyHeader::from_reader(&bytes[..]).map_err(to_error)?;

    let shape = header.shape().iter().map(|&axis| axis.try_into().unwrap_or(usize::MAX)).collect();
    let is_fortran_order = header.order() == Order::Fortran;
    let DType::Plain(dtype) = header.dtype() else {
        let element = Element::Unsupported("records");
        return Ok(Header {
            shape,
            element,
            element_size: 0,
            is_big_endian: false,
            is_fortran_order,
        });
    };
    let element_size = dtype.num_bytes().unwrap_or(0);
    let element = match (dtype.type_char(), element_size) {
        (TypeChar::Bool | TypeChar::Uint, 1 | 2 | 4 | 8) => Element::Unsigned,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Element::Signed,
        (TypeChar::Float, 2 | 4 | 8) => Element::Float,
        (TypeChar::UnicodeStr, 1..) => Element::Utf32,
        (TypeChar::ByteStr, 1..) => Element::Utf8,
        (TypeChar::Object, _) => Element::Unsupported("pickled Python objects"),
        _ => Element::Unsupported("values that are neither plain numbers nor strings"),
    };
    let is_big_endian = dtype.endianness() == Endianness::Big;
    Ok(Header { shape, element, element_size, is_big_endian, is_fortran_order })
}
