//! IDX, NumPy, Parquet and Arrow files, and the files that other libraries wrote.

use hoglet::data::{self, Part};

use crate::support::*;

#[test]
fn reads_the_same_images_from_every_form_that_python_saves() {
    let files = Vec::from_iter(get_fixture_path("same").read_dir().unwrap());
    assert!(files.len() >= 40);
    for file in files {
        assert_reads(load_train(file.unwrap().path()), &Sample::from_fixtures(), &["label"]);
    }
}

#[test]
fn reads_words_as_labels() {
    let words = ["boot", "T-shirt/top", "größe 1"];
    let expected =
        Sample::from_fixtures().map_labels(|label| words[label.parse::<usize>().unwrap()].into());
    assert_reads(load_train(get_fixture_path("words.npz")), &expected, &[]);
    assert_reads(load_train(get_fixture_path("words.parquet")), &expected, &[]);
}

#[test]
fn names_what_is_wrong_in_an_array() {
    assert_fails(
        load_train(get_fixture_path("pickled-labels.npz")),
        &["y.npy", "pickled", "astype"],
    );
    assert_fails(load_train(get_fixture_path("few-labels.npz")), &["11 labels for the 12 images"]);
    assert_fails(load_train(get_fixture_path("standardised.npy")), &["row 1", "-0.70", "0 to 255"]);
    assert_fails(load_train(get_fixture_path("gap.parquet")), &["row 5, column `pixel20`"]);
}

#[test]
fn finds_idx_labels_under_the_names_that_extractors_give() {
    let (images, labels) = (DIGITS.to_idx_images(), DIGITS.to_idx_labels());
    let other = DIGITS.sort_by_class().to_idx_labels();
    for name in [
        "train-#-idx%-ubyte",
        "train-#.idx%-ubyte",
        "train-#-idx%-ubyte/train-#-idx%-ubyte",
        "Train_#.gz",
        "emnist-letters-train-#-idx%-ubyte.gz",
    ] {
        let path = |what, axes| name.replace('#', what).replace('%', axes);
        let compress = |bytes: &Vec<u8>| {
            if name.ends_with("gz") { compress_gzip(bytes) } else { bytes.clone() }
        };
        let directory = TestDirectory::with_files(&[
            (path("images", "3"), compress(&images)),
            (path("labels", "1"), compress(&labels)),
            ("t10k-labels-idx1-ubyte".into(), other.clone()),
            ("emnist-digits-train-labels-idx1-ubyte".into(), other.clone()),
        ]);
        assert_reads(
            load_train(directory.root().join(path("images", "3"))),
            &DIGITS,
            &["labels are from"],
        );
        assert_reads(load_train(directory.root()), &DIGITS, &[]);
        assert_fails(load_train(directory.root().join(path("labels", "1"))), &["name the images"]);
    }
}

#[test]
fn reads_idx_images_without_labels_in_their_own_size() {
    let wide = DIGITS.crop_images(24, 20);
    assert_reads(read_bytes(wide.to_idx_images()), &wide.without_labels(), &[]);
}

#[test]
fn reads_a_large_array_in_either_order() {
    // Neither side is a multiple of a tile, and there is more than one block.
    let sample =
        DIGITS.select_rows((0..300).cycle().take(1_507)).crop_images(27, 27).without_labels();
    let npy = |fortran, values: Vec<u8>| encode_npy("'|u1'", fortran, "(1507, 27, 27)", &values);
    assert_reads(read_bytes(npy("False", sample.images.iter().copied().collect())), &sample, &[]);
    assert_reads(
        read_bytes(npy("True", sample.images.t().iter().copied().collect())),
        &sample,
        &[],
    );
}

#[test]
fn rejects_idx_that_is_shorter_or_longer_than_its_header_declares() {
    let file = DIGITS.select_rows(0..20).to_idx_images();
    let (cut, longer) = (&file[..16 + 11 * 784 + 5], [&file[..], &[0; 784]].concat());
    assert_fails(read_bytes(cut), &["expected 20 images, found 11"]);
    assert_fails(read_bytes(compress_gzip(cut)), &["expected 20 images, found 11"]);
    assert_fails(read_bytes(&longer), &["more data follows"]);
    assert_fails(read_bytes(compress_gzip(&longer)), &["more data follows"]);
}

#[test]
fn the_built_in_digits_are_the_idx_files_in_data() {
    let files = make_options(concat!(env!("CARGO_MANIFEST_DIR"), "/data"));
    // The CRC-32 of each image file of the original MNIST after its header, by Python's zlib.
    for (part, checksum) in [(Part::Train, 0xf363_9b56), (Part::Test, 0xe4ca_5f57)] {
        let built_in = data::load_part(&make_options("builtin:mnist"), part, WINDOW).unwrap();
        let mut crc = flate2::Crc::new();
        crc.update(built_in.images.as_slice().unwrap());
        assert_eq!(crc.sum(), checksum);
        assert_reads(data::load_part(&files, part, WINDOW), &Sample::from_dataset(&built_in), &[]);
    }
    let binary = load_train("builtin:mnist-binary").unwrap();
    assert_eq!(binary.require_labels().unwrap().counts(), [4_143, 37_857]);
    assert!(
        binary.images
            == load_train("builtin:mnist").unwrap().images.slice(ndarray::s![..42_000, .., ..])
    );
}

#[test]
fn the_class_is_the_first_of_several_idx_label_columns() {
    let labels = DIGITS.labels.iter().flat_map(|label| [label.parse().unwrap(), 4, 200, 1]);
    let directory = TestDirectory::with_files(&[
        ("qmnist-train-images-idx3-ubyte", DIGITS.to_idx_images()),
        ("qmnist-train-labels-idx2-int", encode_idx(&[300, 4], &Vec::from_iter(labels))),
    ]);
    for source in [directory.root(), &directory.path("qmnist-train-images-idx3-ubyte")] {
        assert_reads(load_train(source), &DIGITS, &["first of the 4 label columns"]);
    }
}

#[test]
fn reads_a_header_that_python_2_wrote() {
    let sample = DIGITS.select_rows(0..3).without_labels();
    let file =
        encode_npy("'|u1'", "False", "(3L, 28L, 28L)", &Vec::from_iter(sample.images.clone()));
    assert_reads(read_bytes(file), &sample, &[]);
}

#[test]
fn scales_a_sixteen_bit_array_as_a_whole() {
    let read_samples = |samples: [u16; 2]| {
        let file = encode_npy(
            "'<u2'",
            "False",
            "(2, 1, 1, 1)",
            samples.map(u16::to_le_bytes).as_flattened(),
        );
        read_bytes(file).map(|dataset| Vec::from_iter(dataset.images))
    };
    assert_eq!(read_samples([255, 65_535]).unwrap(), [1, 255]);
    assert_eq!(read_samples([255, 4_095]).unwrap(), [16, 255]);
    assert_eq!(read_samples([100, 255]).unwrap(), [100, 255]);
    assert_fails(read_samples([100, 300]), &["row 2", "300"]);
}

#[test]
fn infers_the_channel_order_of_flat_colour_rows() {
    // Green alone has 0.587 of the luma.
    let sample = DIGITS.select_rows(0..20).without_labels();
    let expected = Sample {
        images: sample.images.map(|&green| (f64::from(green) * 38_470.0 / 65_536.0).round() as u8),
        ..sample.clone()
    };
    let to_planes = |image: &[u8]| [&[0; 784], image, &[0; 784]].concat();
    let planes = Vec::from_iter(sample.images.as_slice().unwrap().chunks(784).flat_map(to_planes));
    let interleaved = Vec::from_iter(sample.images.iter().flat_map(|&green| [0, green, 0]));
    let encode_rows = |values: &[u8]| encode_npy("'|u1'", "False", "(20, 2352)", values);
    assert_reads(read_bytes(encode_rows(&planes)), &expected, &["channels first"]);
    assert_reads(read_bytes(encode_rows(&interleaved)), &expected, &["channels last"]);

    let uniform = encode_rows(&[90; 20 * 2352]);
    assert_fails(read_bytes(&uniform), &["28×28 colour", "`data.channel_order`"]);
    let dataset = read_with(&uniform, "channel_order = 'last'", WINDOW).unwrap();
    assert_eq!(dataset.images, ndarray::Array3::from_elem((20, 28, 28), 90));
}

#[test]
fn reads_zstd_that_starts_with_a_skippable_frame() {
    let frame = zstd::encode_all(DIGITS.to_csv().as_bytes(), 1).unwrap();
    assert_reads(
        read_bytes([&b"\x50\x2a\x4d\x18\x04\0\0\0size"[..], &frame].concat()),
        &DIGITS,
        &[],
    );
}
