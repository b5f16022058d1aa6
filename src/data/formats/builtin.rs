//! MNIST, compiled into the binary.

use rayon::prelude::*;
use zstd::zstd_safe::{find_frame_compressed_size, get_frame_content_size};

use crate::Size;
use crate::data::dataset::{Dataset, Source};
use crate::labels::{Label, Labels};

/// Each file is a sequence of zstd frames: the IDX header, and then chunks of rows that are
/// decompressed in parallel.
const TRAIN: [&[u8]; 2] = [
    include_bytes!("../../../data/train-images-idx3-ubyte.zst"),
    include_bytes!("../../../data/train-labels-idx1-ubyte.zst"),
];
const TEST: [&[u8]; 2] = [
    include_bytes!("../../../data/t10k-images-idx3-ubyte.zst"),
    include_bytes!("../../../data/t10k-labels-idx1-ubyte.zst"),
];
const SIZE: Size = Size::square(28);

/// The first `row_count` digits of an image file and a label file, with labels clamped to `max_label`.
pub(crate) struct BuiltinPart {
    name: String,
    files: [&'static [u8]; 2],
    row_count: usize,
    max_label: u8,
}

/// Reads `mnist` or `mnist-binary` from the embedded data. Any other `name` gives `None`.
pub fn load_builtin(name: &str) -> Option<Source> {
    let (train, test) = find_builtin_parts(name)?;
    Some(Source { train: train.read(), test: test.map(|test| test.read()) })
}

/// The training part and the test part of the data set `name`.
pub(crate) fn find_builtin_parts(name: &str) -> Option<(BuiltinPart, Option<BuiltinPart>)> {
    let make_part = |files, row_count, max_label| BuiltinPart {
        name: format!("builtin:{name}"),
        files,
        row_count,
        max_label,
    };
    match name {
        "mnist-binary" => Some((make_part(TRAIN, 42_000, 1), None)),
        "mnist" => Some((make_part(TRAIN, 60_000, 9), Some(make_part(TEST, 10_000, 9)))),
        _ => None,
    }
}

impl BuiltinPart {
    pub(crate) fn read(&self) -> Dataset {
        let [images, labels] = self.files;
        let to_label = |digit: u8| Label::from(i64::from(digit.min(self.max_label)));
        let (pixels, labels) = rayon::join(
            || decompress_rows(images, self.row_count * SIZE.area()),
            || Labels::from_keys(&decompress_rows(labels, 60_000)[..self.row_count], to_label),
        );
        let digits = (0..10).filter(|_| self.max_label < 9);
        let mapping = digits.map(|digit| (i64::from(digit).into(), to_label(digit))).collect();
        let dataset = Dataset::from_pixels(pixels, SIZE);
        Dataset { name: self.name.clone(), labels: Some(labels), mapping, ..dataset }
    }
}

/// Decompresses the frames after the header, as far as they fit in `length` bytes.
fn decompress_rows(file: &[u8], length: usize) -> Vec<u8> {
    const INTACT: &str = "the built-in data is intact";
    let mut rest = file;
    let frames = std::iter::from_fn(|| rest.split_off(..find_frame_compressed_size(rest).ok()?));
    let mut bytes = vec![0; length];
    let mut unfilled = bytes.as_mut_slice();
    let jobs = frames.skip(1).map_while(|frame| {
        let length = get_frame_content_size(frame).ok().flatten().expect(INTACT);
        Some((frame, unfilled.split_off_mut(..length as usize)?))
    });
    jobs.par_bridge().for_each(|(frame, target)| {
        zstd::bulk::decompress_to_buffer(frame, target).expect(INTACT);
    });
    bytes
}
