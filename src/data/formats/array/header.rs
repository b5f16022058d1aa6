//! An array's header, and the decoding of its elements.

use std::ops::Range;

use npyz::half::f16;

use crate::data::error::DataErrorKind;
use crate::data::schema::Numbers;
use crate::util::transpose::{transposed, transposed_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Unsigned,
    Signed,
    Float,
    Utf8,
    Utf32,
    Unsupported(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) shape: Vec<usize>,
    pub(super) element: Element,
    pub(super) element_size: usize,
    pub(super) is_big_endian: bool,
    /// Whether the first axis changes fastest.
    pub(super) is_fortran_order: bool,
}

/// `$then`, in which `$values` are the elements in `$bytes` and `$number` reads one, whatever their type.
macro_rules! with_numbers {
    ($header:expr, $bytes:expr, |$values:ident, $number:ident| $then:expr) => {
        with_numbers!(@ $header, $bytes, $values, $number, $then,
            (Unsigned, 1, u8) (Unsigned, 2, u16) (Unsigned, 4, u32) (Unsigned, 8, u64)
            (Signed, 1, i8) (Signed, 2, i16) (Signed, 4, i32) (Signed, 8, i64)
            (Float, 4, f32) (Float, 8, f64))
    };
    (@ $header:expr, $bytes:expr, $values:ident, $number:ident, $then:expr,
        $(($kind:ident, $size:literal, $type:ty))*) => {
        match ($header.element, $header.element_size) {
            $((Element::$kind, $size) => {
                let ($values, $number) = ($bytes.as_chunks().0, <$type>::from_le_bytes);
                $then
            })*
            _ => {
                let ($values, $number) = ($bytes.as_chunks().0, |bytes| f16::from_le_bytes(bytes).to_f32());
                $then
            }
        }
    };
}

impl Header {
    pub(crate) fn row_count(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    /// The number of elements in a row, saturating.
    pub(crate) fn row_length(&self) -> usize {
        self.shape.iter().skip(1).fold(1, |length, &axis| length.saturating_mul(axis))
    }

    pub(super) fn row_bytes(&self) -> usize {
        self.row_length().saturating_mul(self.element_size)
    }

    pub(super) fn holds_unsigned(&self, element_size: usize) -> bool {
        (self.element, self.element_size) == (Element::Unsigned, element_size)
    }

    pub(super) fn require_numbers(&self) -> Result<(), DataErrorKind> {
        let actual = match self.element {
            Element::Unsigned | Element::Signed | Element::Float => return Ok(()),
            Element::Utf8 | Element::Utf32 => "strings",
            Element::Unsupported(description) => description,
        };
        Err(DataErrorKind::ElementType { actual })
    }

    /// Converts the elements of `bytes` to little-endian.
    pub(super) fn make_little_endian(&self, bytes: &mut [u8]) {
        let unit = if self.element == Element::Utf32 { 4 } else { self.element_size };
        if self.is_big_endian && unit > 1 {
            bytes.chunks_exact_mut(unit).for_each(<[u8]>::reverse);
        }
    }

    /// The values of little-endian numbers.
    #[expect(clippy::unnecessary_cast, reason = "the type varies")]
    pub(super) fn to_numbers(&self, bytes: Vec<u8>) -> Numbers {
        if self.holds_unsigned(1) {
            return Numbers::Bytes(bytes);
        }
        with_numbers!(self, bytes, |values, number| Numbers::from_values(
            values,
            move |value| number(value) as f32
        ))
    }

    /// A little-endian element as text.
    pub(super) fn format_element(&self, bytes: &[u8]) -> String {
        let text = match self.element {
            Element::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
            Element::Utf32 => {
                let codes = bytes.as_chunks().0.iter().map(|code| u32::from_le_bytes(*code));
                codes
                    .map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
                    .collect()
            }
            _ => with_numbers!(self, bytes, |values, number| number(values[0]).to_string()),
        };
        text.trim_end_matches('\0').to_owned()
    }

    /// The bytes of one column of a block of rows.
    pub(super) fn extract_column(&self, block: &[u8], column: usize) -> Vec<u8> {
        let (size, rows) = (self.element_size, block.chunks_exact(self.row_bytes()));
        rows.flat_map(|row| &row[column * size..][..size]).copied().collect()
    }

    /// Converts `rows` of the whole array `bytes` from Fortran order to C order.
    pub(super) fn to_c_order(&self, bytes: &[u8], rows: Range<usize>) -> Vec<u8> {
        // The offset of each column, in C order: the last axis has the longest stride.
        let (mut offsets, mut stride) = (vec![0], self.row_count());
        for &axis in &self.shape[1..] {
            let expand = |offset| (0..axis).map(move |index| offset + index * stride);
            offsets = offsets.into_iter().flat_map(expand).collect();
            stride *= axis;
        }
        match self.element_size {
            1 => transposed_bytes(&slice_columns(bytes, &offsets, rows)),
            2 => transposed(&slice_columns(bytes.as_chunks::<2>().0, &offsets, rows))
                .into_flattened(),
            4 => transposed(&slice_columns(bytes.as_chunks::<4>().0, &offsets, rows))
                .into_flattened(),
            _ => transposed(&slice_columns(bytes.as_chunks::<8>().0, &offsets, rows))
                .into_flattened(),
        }
    }
}

fn slice_columns<'a, T>(elements: &'a [T], offsets: &[usize], rows: Range<usize>) -> Vec<&'a [T]> {
    offsets.iter().map(|&offset| &elements[offset..][rows.clone()]).collect()
}
