//! Picture formats. The files are written byte by byte from their specifications.

use std::assert_matches;

use hoglet::picture::{DecodeError, decode};

/// A little-endian TIFF with one uncompressed strip of `indices` and a palette.
fn encode_palette_tiff(width: u32, bit_depth: u32, indices: &[u8], palette: &[u16]) -> Vec<u8> {
    let palette_offset = 8 + indices.len() as u32;
    let directory_offset = palette_offset + 2 * palette.len() as u32;
    let entries = [
        (256_u16, 3_u16, 1, width),
        (257, 3, 1, 1),
        (258, 3, 1, bit_depth),
        (259, 3, 1, 1),
        (262, 3, 1, 3),
        (273, 4, 1, 8),
        (278, 3, 1, 1),
        (279, 4, 1, indices.len() as u32),
        (320, 3, palette.len() as u32, palette_offset),
    ];
    let mut file = [b"II*\0", &directory_offset.to_le_bytes(), indices].concat();
    file.extend(palette.iter().flat_map(|value| value.to_le_bytes()));
    file.extend((entries.len() as u16).to_le_bytes());
    for (tag, value_type, count, value) in entries {
        file.extend([tag, value_type].map(u16::to_le_bytes).as_flattened());
        file.extend([count, value].map(u32::to_le_bytes).as_flattened());
    }
    file.extend([0; 4]);
    file
}

#[test]
fn decodes_every_pnm_format() {
    let files: [&[u8]; 7] = [
        b"P1\n2 1\n1 0\n",
        b"P2\n# comment\n2 1\n15\n0 15\n",
        b"P3 2 1 255 0 0 0 255 255 255\n",
        b"P4\n2 1\n\x80",
        b"P5\n2 1\n255\n\0\xff",
        b"P6\n2 1\n255\n\0\0\0\xff\xff\xff",
        b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE GRAYSCALE\nENDHDR\n\0\xff",
    ];
    for file in files {
        assert_eq!(decode(file).unwrap().into_luma8().into_raw(), [0, 255], "P{}", file[1] as char);
    }
}

#[test]
fn decodes_tiff_palettes_of_4_and_8_bits() {
    for (bit_depth, indices) in [(4, &[0x12, 0xf0][..]), (8, &[1, 2, 15, 0])] {
        let colors = 0..1_u16 << bit_depth;
        let channels = [|i| i, |i| 255 - i, |_| 7]
            .map(|level: fn(u16) -> u16| colors.clone().map(move |i| level(i) * 257));
        let palette = Vec::from_iter(channels.into_iter().flatten());
        let picture = decode(&encode_palette_tiff(4, bit_depth, indices, &palette)).unwrap();
        assert_eq!(picture.into_rgb8().into_raw(), [1, 254, 7, 2, 253, 7, 15, 240, 7, 0, 255, 7]);
    }
}

#[test]
fn rejects_a_truncated_tiff_or_palette() {
    let file = encode_palette_tiff(4, 4, &[0x12, 0xf0], &[0; 48]);
    for length in 0..file.len() - 4 {
        assert!(decode(&file[..length]).is_err(), "length {length}");
    }
    assert_matches!(
        decode(&encode_palette_tiff(4, 4, &[0, 0], &[0; 47])),
        Err(DecodeError::Corrupt(_))
    );
}

#[test]
fn names_the_cause_of_a_refusal() {
    let cases: [(&[u8], &str); 6] = [
        (b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF pictures are not supported"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC pictures are not supported"),
        (b"P1,P2,P3\n0,0,0\n", "not a PNG"),
        (b"P1 P2 P3\n0 0 0\n", "not a PNG"),
        (b"P5\n2 2\n255\n\0", "truncated"),
        (b"P5\n20000 20000\n255\n\0", "20000×20000, and the limit"),
    ];
    for (file, expected) in cases {
        let message = decode(file).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
