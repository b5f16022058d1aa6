//! Sets of pictures: sizes, bit depths, pages, and labels in file names.

use hoglet::Size;
use hoglet::data::{self, DataOptions, Dataset};
use image::{GrayImage, ImageBuffer, Luma};

use crate::support::*;

/// A picture whose left half is `level` and whose right half is 250.
fn encode_halves(width: u32, height: u32, level: u8) -> Vec<u8> {
    encode_picture(GrayImage::from_fn(width, height, |x, _| {
        Luma([if x < width / 2 { level } else { 250 }])
    }))
}

fn make_sized_set(sizes: &[(u32, u32)]) -> TestDirectory {
    let to_file = |(index, &(width, height)): (usize, _)| {
        (format!("train/{index}/0.png"), encode_halves(width, height, 10 * index as u8))
    };
    TestDirectory::with_files(&Vec::from_iter(sizes.iter().enumerate().map(to_file)))
}

fn list_origins(dataset: &Dataset, directory: &TestDirectory) -> Vec<String> {
    let root = format!("{}/", directory.root().display());
    (0..dataset.rows()).map(|row| dataset.format_origin(row).replace(&root, "")).collect()
}

#[test]
fn resizes_mixed_sizes_to_the_median_shape() {
    for (sizes, expected) in [
        ([(20, 30), (24, 36), (90, 100)], Size::new(24, 36)),
        ([(200, 100), (256, 128), (300, 300)], Size::new(64, 32)),
        ([(600, 600); 3], Size::square(64)),
    ] {
        let dataset = load_train(make_sized_set(&sizes).root()).unwrap();
        assert_eq!((dataset.size(), dataset.resized), (expected, true));
        for (index, image) in dataset.images.outer_iter().enumerate() {
            assert_eq!([image[(5, 2)], image[(5, expected.width - 3)]], [10 * index as u8, 250]);
        }
    }
    let uniform = load_train(make_sized_set(&[(100, 80); 3]).root()).unwrap();
    assert_eq!((uniform.size(), uniform.resized), (Size::new(100, 80), false));
}

#[test]
fn resize_overrides_the_window_and_the_test_part_gets_the_training_size() {
    let directory = make_sized_set(&[(20, 30), (24, 36), (90, 100)]);
    directory.write("test/0/0.png", encode_halves(50, 50, 0));
    let load_sizes = |resize, default_size, transpose| {
        let options =
            DataOptions { resize, default_size, transpose, ..make_options(directory.root()) };
        let source = data::load(&options, WINDOW).unwrap();
        [source.train.size(), source.test.unwrap().size()]
    };
    let (window, resize) = (Size::new(16, 12), Size::new(10, 8));
    assert_eq!(load_sizes(None, None, false), [Size::new(24, 36); 2]);
    assert_eq!(load_sizes(None, Some(window), false), [window; 2]);
    assert_eq!(load_sizes(Some(resize), Some(window), false), [resize; 2]);
    assert_eq!(load_sizes(Some(resize), None, true), [resize; 2]);
    assert_eq!(read_with(DIGITS.to_csv(), "resize = 14", WINDOW).unwrap().size(), Size::square(14));
}

#[test]
fn names_the_first_corrupt_picture_among_mixed_sizes() {
    let directory = make_sized_set(&[(20, 30), (24, 36), (90, 100)]);
    directory.write("train/1/truncated.png", &encode_halves(300, 300, 7)[..200]);
    assert_fails(load_train(directory.root()), &["1/truncated.png"]);
}

#[test]
fn sixteen_bit_pictures_share_one_scale() {
    let load_pixels = |samples: [u16; 2]| {
        let encode = |sample| encode_picture(ImageBuffer::from_pixel(1, 1, Luma([sample])));
        let files = [("a/0.png", encode(samples[0])), ("b/0.png", encode(samples[1]))];
        Vec::from_iter(load_train(TestDirectory::with_files(&files).root()).unwrap().images)
    };
    assert_eq!(load_pixels([255, 65_535]), [1, 255]);
    assert_eq!(load_pixels([255, 4_095]), [16, 255]);
    assert_eq!(load_pixels([100, 255]), [100, 255]);

    let encode = |sample: u16| encode_picture(ImageBuffer::from_pixel(1, 1, Luma([sample])));
    let parts = TestDirectory::with_files(&[
        ("train/a/0.png", encode(65_535)),
        ("test/a/0.png", encode(255)),
    ]);
    let source = data::load(&make_options(parts.root()), WINDOW).unwrap();
    assert_eq!(Vec::from_iter(source.test.unwrap().images), [1]);
}

#[test]
fn each_page_of_a_tiff_is_an_image() {
    let sample = Sample::from_fixtures();
    assert_reads(load_train(get_fixture_path("pages.tif")), &sample.without_labels(), &[]);
    let pages = std::fs::read(get_fixture_path("pages.tif")).unwrap();
    let directory = TestDirectory::with_files(&[("a/pages.tif", &pages), ("b/pages.tiff", &pages)]);
    let dataset = load_train(directory.root()).unwrap();
    assert_eq!(dataset.require_labels().unwrap().counts(), [12, 12]);
    assert_eq!(list_origins(&dataset, &directory)[11..13], ["a/pages.tif#12", "b/pages.tiff#1"]);
}

#[test]
fn reads_pnm_and_pictures_with_unknown_extensions() {
    let directory = TestDirectory::with_files(&[
        ("a/plain.pgm", &b"P2\n2 1\n255\n10 200\n"[..]),
        ("a/raw.happy", b"P5\n2 1\n255\n\x01\x02"),
        ("b/color.ppm", b"P6\n2 1\n255\n\xff\0\0\0\xff\0"),
    ]);
    assert_eq!(
        Vec::from_iter(load_train(directory.root()).unwrap().images),
        [10, 200, 1, 2, 76, 150]
    );
}

/// Pictures named `LABEL_writerN_ROW.png`, three for each writer.
fn make_named_set(sample: &Sample) -> TestDirectory {
    let rows = sample.images.outer_iter().zip(&sample.labels).enumerate();
    let to_file =
        |(row, (image, label))| (format!("{label}_writer{}_{row}.png", row / 3), encode_png(image));
    TestDirectory::with_files(&Vec::from_iter(rows.map(to_file)))
}

#[test]
fn label_pattern_takes_labels_from_file_names() {
    let sample = DIGITS.select_rows(0..12);
    let directory = make_named_set(&sample);
    let load_with = |pattern: &str| {
        let options =
            DataOptions { label_pattern: Some(pattern.into()), ..make_options(directory.root()) };
        data::load(&options, WINDOW).map(|source| source.train)
    };
    assert_reads(load_with(r"^(\d)_"), &sample.sort_by_class(), &[]);
    assert_fails(load_with(r"^([0-8])_"), &["`data.label_pattern`", "9_writer2_7.png"]);
    assert_fails(load_with(r"^\d_"), &["`data.label_pattern`", "no capture group"]);
    assert_fails(load_with(r"^(\d_"), &["`data.label_pattern`", "unclosed group"]);
    directory.assert_fails("run .", &["--label-pattern"]);
}

#[test]
fn a_label_pattern_with_a_slash_matches_the_path() {
    let sample = DIGITS.select_rows(0..12).sort_by_class();
    let directory = TestDirectory::with_files(
        &[sample.to_pictures("ann/"), sample.to_pictures("bob/")].concat(),
    );
    let options =
        DataOptions { label_pattern: Some(r"/(\d)/".into()), ..make_options(directory.root()) };
    assert_reads(
        data::load(&options, WINDOW).map(|source| source.train),
        &sample.select_rows((0..12).chain(0..12)),
        &[],
    );
}

#[test]
fn groups_and_origins_follow_the_selected_rows() {
    // The first digits are 7, 2, 1, 0, 4, 1, 4, 9.
    let directory = make_named_set(&DIGITS.select_rows(0..8));
    let options = DataOptions {
        label_pattern: Some(r"^(\d)".into()),
        group_pattern: Some(r"writer(\d+)".into()),
        classes: Some("1,9".parse().unwrap()),
        ..make_options(directory.root())
    };
    let train = data::load(&options, WINDOW).unwrap().train;
    assert_eq!(
        list_origins(&train, &directory),
        ["1_writer0_2.png", "1_writer1_5.png", "9_writer2_7.png"]
    );
    assert_eq!(train.groups.unwrap(), ["0", "1", "2"]);

    let partial = DataOptions { group_pattern: Some("writer([01])".into()), ..options.clone() };
    assert_fails(data::load(&partial, WINDOW), &["9_writer2_7.png", "`split.group_pattern`"]);
    let by_column =
        DataOptions { group_pattern: None, group_column: Some("writer".into()), ..options };
    assert_fails(data::load(&by_column, WINDOW), &["`split.group_column`", "table"]);

    let table = TestDirectory::with_file("digits.csv", DIGITS.select_rows(0..8).to_csv());
    let options = DataOptions {
        classes: Some("1,9".parse().unwrap()),
        ..make_options(table.path("digits.csv"))
    };
    let train = data::load(&options, WINDOW).unwrap().train;
    assert_eq!(list_origins(&train, &table), ["digits.csv#3", "digits.csv#6", "digits.csv#8"]);
}
