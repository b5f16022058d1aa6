//! The header of an IDX file, MNIST's own format.

use std::io::Read;

use super::header::{Element, Header};
use crate::data::error::DataErrorKind;

/// Two zeros, the type, the number of axes, and each axis's length in four bytes, big-endian.
pub(super) fn read_header(reader: &mut dyn Read) -> Result<Header, DataErrorKind> {
    let mut read_word = || {
        let mut word = [0; 4];
        reader
            .read_exact(&mut word)
            .map_err(|cause| DataErrorKind::from_io("an IDX file", cause))?;
        Ok::<_, DataErrorKind>(word)
    };
    let [_, _, code, axes] = read_word()?;
    let (element, element_size) = match code {
        0x08 => (Element::Unsigned, 1),
        0x09 => (Element::Signed, 1),
        0x0b => (Element::Signed, 2),
        0x0c => (Element::Signed, 4),
        0x0d => (Element::Float, 4),
        0x0e => (Element::Float, 8),
        _ => return Err(DataErrorKind::damaged("an IDX file", "unknown type of value")),
    };
    let shape = (0..axes).map(|_| Ok(u32::from_be_bytes(read_word()?) as usize));
    let shape = shape.collect::<Result<_, DataErrorKind>>()?;
    Ok(Header { shape, element, element_size, is_big_endian: true, is_fortran_order: false })
}
