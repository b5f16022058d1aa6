//! Limits, and files that are cut or corrupted.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

#[test]
fn rejects_a_header_that_declares_terabytes() {
    let huge = encode_idx(&[4_000_000_000, 28, 28], &[0; 784]);
    assert_fails(read_bytes(&huge), &["expected 4,000,000,000 images, found 1"]);
    assert_fails(read_bytes(compress_gzip(&huge)), &["4,000,000,000 rows", "limit is 10,000,000"]);
    assert_fails(
        read_bytes(compress_gzip(encode_idx(&[9_000_000, 28, 28], &[]))),
        &["pixels in all"],
    );
    assert_fails(
        read_bytes(compress_gzip(encode_idx(&[1, 2000, 2000], &[]))),
        &["pixels in an image"],
    );

    let npy = encode_npy("'<f8'", "True", "(9999999999, 9999999999, 99)", &[]);
    assert_fails(read_bytes(make_zip(&[("x.npy", npy)])), &["expected 9,999,999,999 images"]);
}

#[test]
fn rejects_a_picture_that_declares_gigabytes() {
    let mut picture = DIGITS.to_pictures("").remove(0).1;
    picture[16..24].copy_from_slice(&[[0, 0, 0xea, 0x60]; 2].concat());
    let mut crc = flate2::Crc::new();
    crc.update(&picture[12..29]);
    picture[29..33].copy_from_slice(&crc.sum().to_be_bytes());
    assert_fails(read_bytes(picture), &["60000×60000", "134,217,728 pixels"]);
}

#[test]
fn rejects_archives_that_decompress_past_the_limit() {
    // Three members that each declare 4 GB, in the central directory.
    let mut archive = make_zip(&[("a", "0"), ("b", "0"), ("c", "0")]);
    for offset in Vec::from_iter(memchr::memmem::find_iter(&archive, b"PK\x01\x02")) {
        archive[offset + 24..offset + 28].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    }
    assert_fails(read_bytes(archive), &["12,000,000,000 decompressed bytes"]);

    // 12 GB of good rows, refused on the evidence of the first hundredth.
    let rows = DIGITS.select_rows(0..2).to_csv().split_once('\n').unwrap().1.repeat(300);
    assert_fails(
        read_bytes(compress_gzip(&rows).repeat(12_000_000_000 / rows.len())),
        &["decompressed bytes"],
    );

    assert_fails(read_bytes(compress_gzip("0,".repeat(1 << 20)).repeat(100)), &["bytes in a row"]);
}

#[test]
fn an_intact_unsupported_file_is_not_called_damaged() {
    // The flags and the method are at these offsets of the local and the central header.
    let patch_zip = |offsets: [usize; 2], value: u8| {
        let mut archive = make_zip(&[("digits.csv", DIGITS.select_rows(0..2).to_csv())]);
        let central = memchr::memmem::rfind(&archive, b"PK\x01\x02").unwrap();
        (archive[offsets[0]], archive[central + offsets[1]]) = (value, value);
        archive
    };
    for (file, cause) in [
        (patch_zip([6, 8], 1), "encrypted"),
        (patch_zip([8, 10], 12), "bzip2"),
        (b"BZh11AY&SY\0\0".to_vec(), "bzip2"),
        (b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf".to_vec(), "AVIF"),
    ] {
        let message = read_bytes(file).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("damaged"), "{message}");
    }
}

/// A valid file of each format.
fn list_valid_files() -> Vec<(String, Vec<u8>)> {
    let sample = Sample::from_fixtures();
    let directories = ["same", "pictures/0", "pictures/1", "pictures/2"]
        .map(|name| get_fixture_path(name).read_dir().unwrap());
    let mut paths =
        Vec::from_iter(directories.into_iter().flatten().map(|entry| entry.unwrap().path()));
    paths.push(get_fixture_path("picture.jpg"));
    paths.sort();
    let fixtures =
        paths.iter().filter_map(|path| Some((path.display().to_string(), fs::read(path).ok()?)));
    let others = [
        ("idx", sample.to_idx_images()),
        ("idx.gz", compress_gzip(sample.to_idx_images())),
        ("pictures.zip", make_zip(&sample.to_pictures(""))),
    ];
    fixtures.chain(others.map(|(name, bytes)| (name.to_owned(), bytes))).collect()
}

/// `PROPTEST_CASES` asks for a longer search.
fn make_runner() -> TestRunner {
    let cases = std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap());
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn a_truncated_file_gives_an_error_or_the_complete_rows() {
    for (name, file) in list_valid_files() {
        let whole = Sample::from_dataset(&read_bytes(&file).unwrap());
        // Only text and an Arrow stream have no header or footer that says how long they are.
        let may_be_shorter =
            ["csv", "tsv", "txt", "arrow"].iter().any(|extension| name.ends_with(extension));
        let check = |offset: Index| {
            let Ok(dataset) = read_bytes(&file[..offset.index(file.len())]) else { return Ok(()) };
            if !may_be_shorter {
                prop_assert_eq!(&Sample::from_dataset(&dataset), &whole);
            } else if let Some(whole_rows @ 1..) = dataset.rows().checked_sub(1) {
                // The last row may have lost the end of its last number.
                let rows = ndarray::s![..whole_rows, .., ..];
                prop_assert_eq!(dataset.images.slice(rows), whole.images.slice(rows));
            }
            Ok(())
        };
        make_runner()
            .run(&any::<Index>(), check)
            .unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
}

#[test]
fn a_corrupted_file_gives_an_error_or_a_consistent_data_set() {
    let byte = prop_oneof![
        any::<u8>(),
        Just(0xff),
        Just(0x7f),
        Just(0),
        Just(b'"'),
        Just(b'\n'),
        Just(b',')
    ];
    let changes = prop::collection::vec((any::<Index>(), byte, 1..=4usize), 1..4);
    for (name, file) in list_valid_files() {
        let check = |changes: Vec<(Index, u8, usize)>| {
            let mut file = file.clone();
            for (offset, byte, length) in changes {
                let offset = offset.index(file.len());
                file[offset..].iter_mut().take(length).for_each(|old| *old = byte);
            }
            match read_bytes(&file) {
                Ok(dataset) => {
                    prop_assert!(dataset.rows() > 0);
                    prop_assert!(
                        dataset
                            .labels
                            .iter()
                            .all(|labels| labels.indices().len() == dataset.rows())
                    );
                }
                Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            }
            Ok(())
        };
        make_runner().run(&changes, check).unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
}
