//! Directories and archives: classes of pictures, and sources with two parts.

use std::path::Path;

use hoglet::data::{self, DataOptions, Part};

use crate::support::*;

#[track_caller]
fn assert_parts(source: &Path, train: &Sample, test: &Sample) {
    let both = data::load(&make_options(source), WINDOW).unwrap();
    assert_reads(Ok(both.train), train, &[]);
    assert_reads(Ok(both.test.expect("there is a test part")), test, &[]);
    assert_reads(load_train(source), train, &["training part"]);
    assert_reads(data::load_part(&make_options(source), Part::Test, WINDOW), test, &["test part"]);
}

#[test]
fn reads_every_picture_format_that_pillow_writes() {
    assert_reads(
        load_train(get_fixture_path("pictures")),
        &Sample::from_fixtures().sort_by_class(),
        &["subdirectories"],
    );
}

#[test]
fn reads_class_directories_in_natural_order_and_ignores_metadata() {
    let sample = DIGITS.select_rows(0..40);
    let metadata = [
        "3/.DS_Store",
        "3/._0.png",
        "3/Thumbs.db",
        "desktop.ini",
        ".ipynb_checkpoints/1.png",
        "__MACOSX/3/1.png",
    ];
    for prefix in ["", "download/digits/"] {
        let mut files = sample.to_pictures(prefix);
        files.extend(metadata.map(|name| (format!("{prefix}{name}"), b"\0\x05".to_vec())));
        check_directory_and_archive(&files, |source| {
            assert_eq!(
                load_train(source).unwrap().notes,
                ["the labels are the names of the subdirectories"]
            );
            assert_reads(load_train(source), &sample.sort_by_class(), &[]);
        });
    }
}

#[test]
fn notes_the_files_that_it_skips() {
    let sample = DIGITS.select_rows(0..20);
    let mut all = sample.to_pictures("");
    all.extend(make_files(&[("7/notes.txt", b"sevens"), ("preview.png", &all[0].1.clone())]));
    assert_reads(
        load_train(TestDirectory::with_files(&all).root()),
        &sample.sort_by_class(),
        &["7/notes.txt", "preview.png"],
    );
}

#[test]
fn a_class_may_be_called_train() {
    let sample = DIGITS
        .select_rows(0..20)
        .map_labels(|label| if label < "5" { "bus" } else { "train" }.into());
    assert_reads(
        load_train(TestDirectory::with_files(&sample.to_pictures("")).root()),
        &sample.sort_by_class(),
        &[],
    );
}

#[test]
fn a_flat_directory_has_no_labels() {
    let sample = DIGITS.select_rows(0..12);
    let pictures = sample
        .images
        .outer_iter()
        .enumerate()
        .map(|(row, image)| (format!("img{row}.PNG"), encode_png(image)));
    assert_reads(
        load_train(TestDirectory::with_files(&Vec::from_iter(pictures)).root()),
        &sample.without_labels(),
        &[],
    );
}

#[test]
fn turns_colour_and_transparency_into_grey() {
    let rgba = |pixels: [[u8; 4]; 2]| {
        encode_picture(image::RgbaImage::from_raw(2, 1, pixels.concat()).unwrap())
    };
    let directory = TestDirectory::with_files(&[
        ("a/colour.png", rgba([[255, 0, 0, 255], [0, 255, 0, 255]])),
        ("b/dark.png", rgba([[0, 0, 0, 255], [0, 0, 0, 0]])),
        ("c/light.png", rgba([[255, 255, 255, 255], [255, 255, 255, 0]])),
    ]);
    let dataset = load_train(directory.root()).unwrap();
    assert_eq!(dataset.images.as_slice().unwrap(), [76, 150, 0, 255, 255, 0]);
    assert_contains(&dataset.notes.join("\n"), &["grey in 1 ", "transparency in 2 "]);
}

#[test]
fn names_a_picture_that_is_damaged_or_of_another_format() {
    let with = |bytes: &[u8]| {
        let directory = TestDirectory::with_files(
            &[DIGITS.select_rows(0..20).to_pictures(""), make_files(&[("9/odd.png", bytes)])]
                .concat(),
        );
        load_train(directory.root())
    };
    let small = encode_png(DIGITS.crop_images(16, 20).images.outer_iter().next().unwrap());
    assert_fails(with(&small[..50]), &["odd.png", "damaged"]);
    assert_fails(with(b"text"), &["odd.png", "not a PNG"]);
    let avif = with(b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf").unwrap_err().to_string();
    assert!(avif.contains("AVIF") && !avif.contains("damaged") && !avif.contains("CSV"), "{avif}");
}

#[test]
fn uses_a_sources_own_test_part() {
    let (train, test) =
        (DIGITS.select_rows(0..30).sort_by_class(), DIGITS.select_rows(30..50).sort_by_class());
    let idx = make_files(&[
        ("raw/train-images-idx3-ubyte", &train.to_idx_images()),
        ("raw/train-images-idx3-ubyte.gz", &compress_gzip(train.to_idx_images())),
        ("raw/train-labels-idx1-ubyte", &train.to_idx_labels()),
        ("raw/train-labels-idx1-ubyte.gz", &compress_gzip(train.to_idx_labels())),
        ("raw/t10k-images-idx3-ubyte.gz", &compress_gzip(test.to_idx_images())),
        ("raw/t10k-labels-idx1-ubyte.gz", &compress_gzip(test.to_idx_labels())),
        ("README", b"Digits, 1998"),
    ]);
    let tables = make_files(&[
        ("mnist_train.csv", train.to_csv().as_bytes()),
        ("mnist_test.csv", test.to_csv().as_bytes()),
    ]);
    let pictures = [train.to_pictures("train/"), test.to_pictures("test/")].concat();
    let wrapped =
        [train.to_pictures("mnist_png/training/"), test.to_pictures("mnist_png/testing/")].concat();
    for files in [idx, tables, pictures, wrapped] {
        check_directory_and_archive(&files, |source| assert_parts(source, &train, &test));
    }
    let sample = Sample::from_fixtures();
    assert_parts(
        &get_fixture_path("parts.npz"),
        &sample.select_rows(0..9),
        &sample.select_rows(9..12),
    );
}

#[test]
fn a_named_idx_file_has_no_test_part() {
    let (images, labels) = (DIGITS.to_idx_images(), DIGITS.to_idx_labels());
    let directory = TestDirectory::with_files(&[
        ("train-images", &images),
        ("train-labels", &labels),
        ("t10k-images", &images),
        ("t10k-labels", &labels),
    ]);
    let named = make_options(directory.root().join("train-images"));
    assert!(data::load(&named, WINDOW).unwrap().test.is_none());
    assert_fails(data::load_part(&named, Part::Test, WINDOW), &["no test part"]);
}

#[test]
fn does_not_test_on_kaggles_unlabelled_rows() {
    let unlabelled =
        Vec::from_iter(DIGITS.to_integer_cells().into_iter().map(|row| row[1..].to_vec()));
    let kaggle = make_files(&[
        ("train.csv", DIGITS.to_csv().as_bytes()),
        ("test.csv", join_cells(&unlabelled, ",").as_bytes()),
        ("sample_submission.csv", b"ImageId,Label\n1,0\n2,0\n"),
    ]);
    check_directory_and_archive(&kaggle, |source| {
        let source = data::load(&make_options(source), WINDOW).unwrap();
        assert!(source.test.is_none());
        assert_reads(Ok(source.train), &DIGITS, &["test.csv has no labels"]);
    });
}

#[test]
fn asks_which_of_several_tables_to_read() {
    let csv = DIGITS.select_rows(0..20).to_csv();
    check_directory_and_archive(
        &make_files(&[("a.csv", csv.as_bytes()), ("b.csv", csv.as_bytes())]),
        |source| {
            assert_fails(load_train(source), &["a.csv", "b.csv", "name one file"]);
        },
    );
    assert_fails(load_train(TestDirectory::with_files(&make_files(&[])).root()), &["no table"]);
    let failed =
        TestDirectory::with_files(&[("train.csv", &*csv), ("test.csv", "<html>404</html>")]);
    assert_fails(load_train(failed.root()), &["test.csv", "HTML"]);
}

#[test]
fn a_given_test_set_takes_the_training_sets_mapping_and_must_have_its_size() {
    let directory = TestDirectory::with_files(&[
        ("digits.csv", DIGITS.to_csv()),
        ("small.csv", DIGITS.crop_images(16, 16).to_csv()),
    ]);
    let with_test = |name| {
        let test = Some(make_options(directory.root().join(name)).source);
        data::load(&DataOptions { test, ..DataOptions::default() }, WINDOW)
    };
    let binary = DIGITS.map_labels(|label| label.min("1").into());
    assert_reads(
        with_test("digits.csv").map(|source| source.test.unwrap()),
        &binary,
        &["class 1 is 1, 2"],
    );
    assert_fails(with_test("small.csv"), &["small.csv", "16×16", "28×28"]);
}

#[cfg(unix)]
#[test]
fn a_link_back_to_its_own_directory_is_not_followed() {
    let sample = DIGITS.select_rows(0..20);
    let directory = TestDirectory::with_files(&sample.to_pictures(""));
    std::os::unix::fs::symlink(directory.root(), directory.root().join("7/again")).unwrap();
    assert_reads(load_train(directory.root()), &sample.sort_by_class(), &[]);
}

#[test]
fn parts_may_be_inside_the_class_directories() {
    let (train, test) =
        (DIGITS.select_rows(0..30).sort_by_class(), DIGITS.select_rows(30..50).sort_by_class());
    let nest = |sample: &Sample, part: &str| {
        Vec::from_iter(
            sample
                .to_pictures("")
                .into_iter()
                .map(|(path, bytes)| (format!("data/{}", path.replace('/', part)), bytes)),
        )
    };
    let files = [nest(&train, "/training/"), nest(&test, "/test/")].concat();
    check_directory_and_archive(&files, |source| assert_parts(source, &train, &test));

    let two_sets =
        ["a/train/", "a/test/", "b/train/", "b/test/"].map(|prefix| test.to_pictures(prefix));
    assert_fails(
        load_train(TestDirectory::with_files(&two_sets.concat()).root()),
        &["several sets", "a and b"],
    );
}

#[test]
fn the_validation_part_replaces_an_unlabelled_test_part() {
    let (train, validation) = (DIGITS.select_rows(0..20), DIGITS.select_rows(20..30));
    // The test picture is never decoded.
    let files = [
        train.to_pictures("train/"),
        validation.to_pictures("val/"),
        make_files(&[("test/0.png", b"")]),
    ];
    let source =
        data::load(&make_options(TestDirectory::with_files(&files.concat()).root()), WINDOW)
            .unwrap();
    assert_reads(Ok(source.train), &train.sort_by_class(), &["test has no labels"]);
    assert_reads(Ok(source.test.unwrap()), &validation.sort_by_class(), &[]);
}

#[test]
fn finds_the_class_directories_within_a_download() {
    let sample = DIGITS.select_rows(0..20);
    let preview = |path: &str| vec![(path.to_owned(), sample.to_pictures("").remove(0).1)];
    for (files, note) in [
        ([sample.to_pictures("repo/Dataset/"), preview("repo/Examples/0.png")], "Examples/0.png"),
        ([sample.to_pictures("signs/"), preview("cover.png")], "cover.png"),
        ([sample.to_pictures(""), sample.to_pictures("nested-copy/")], "nested-copy/"),
        (
            [
                vec![("all.zip".to_owned(), make_zip(&sample.to_pictures("all/")))],
                make_files(&[("README", b"Digits")]),
            ],
            "README",
        ),
    ] {
        check_directory_and_archive(&files.concat(), |source| {
            assert_reads(load_train(source), &sample.sort_by_class(), &[note])
        });
    }
}

#[test]
fn every_command_prefers_a_table_to_its_preview() {
    let sample = DIGITS.select_rows(0..24);
    let directory = TestDirectory::with_files(&[
        ("data/digits.csv", sample.to_csv().into_bytes()),
        ("data/preview.png", sample.to_pictures("").remove(0).1),
        ("train.csv", DIGITS.select_rows(0..100).to_csv().into_bytes()),
    ]);
    assert_eq!(directory.run_json("data show data")["rows"], 24);
    directory.run_ok("run train.csv --features raw --save model.safetensors");
    let result = directory.run_json("predict model.safetensors data");
    assert_eq!(result["predictions"].as_array().unwrap().len(), 24);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_stay_distinct() {
    use std::os::unix::ffi::OsStrExt;

    let directory = TestDirectory::new();
    let root = directory.root().join(std::ffi::OsStr::from_bytes(b"donn\xe9es"));
    // "Cat" and "dog" in GBK.
    for class in [b"\xc3\xa8\xdf\xe4", b"\xb9\xb7\xb9\xb7"] {
        let class = root.join(std::ffi::OsStr::from_bytes(class));
        std::fs::create_dir_all(&class).unwrap();
        std::fs::write(class.join("0.png"), DIGITS.select_rows(0..1).to_pictures("").remove(0).1)
            .unwrap();
    }
    let dataset = load_train(data::escape_path(&root)).unwrap();
    assert_eq!(dataset.require_labels().unwrap().counts(), [1, 1]);
    let output = directory.build_command("data show").arg(&root).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stdout), &["2 images", r"\xB9\xB7"]);
}
