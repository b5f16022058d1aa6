//! The same images give the same accuracy by every route, and random labels give chance.

use image::imageops::{FilterType, resize};
use ndarray::{Array3, ArrayView3, Axis};

use crate::support::{TestDirectory, csv, digits, make_digits_directory, parse};

const ROW_COUNT: usize = 900;

fn measure_accuracy(directory: &TestDirectory, arguments: &str) -> f64 {
    parse(&directory.run_json(&format!("run {arguments}"))["accuracy"])
}

fn resize_images(images: ArrayView3<u8>, width: usize, height: usize) -> Array3<u8> {
    let pixels = images.outer_iter().flat_map(|image| {
        let image = image::GrayImage::from_raw(28, 28, image.iter().copied().collect()).unwrap();
        resize(&image, width as u32, height as u32, FilterType::Triangle).into_raw()
    });
    Array3::from_shape_vec((images.dim().0, height, width), pixels.collect()).unwrap()
}

fn write_pictures(directory: &TestDirectory, name: &str, images: ArrayView3<u8>, labels: &[usize]) {
    let (_, height, width) = images.dim();
    for (row, (image, label)) in images.outer_iter().zip(labels).enumerate() {
        let header = format!("P5 {width} {height} 255\n").into_bytes();
        let file = Vec::from_iter(header.into_iter().chain(image.iter().copied()));
        directory.write(&format!("{name}/{label}/{row}.pgm"), file);
    }
}

#[track_caller]
fn assert_within_noise(actual: f64, expected: f64, case: &str) {
    assert!(
        expected > 0.85 && (actual - expected).abs() < 0.04,
        "{case}: {actual}, not {expected}"
    );
}

#[test]
fn enlarged_images_and_pictures_score_as_the_table_does() {
    let (directory, (images, labels)) = (make_digits_directory(ROW_COUNT), digits(0..ROW_COUNT));
    for preset in ["", "--config builtin:fast"] {
        let expected = measure_accuracy(&directory, &format!("digits.csv --folds 3 {preset}"));
        for (width, height) in [(28, 28), (75, 101), (128, 128)] {
            let name = format!("{width}x{height}");
            write_pictures(&directory, &name, resize_images(images, width, height).view(), labels);
            let actual = measure_accuracy(&directory, &format!("{name} --folds 3 {preset}"));
            assert_within_noise(actual, expected, &format!("{name} {preset}"));
        }
    }
}

#[test]
fn rows_sorted_by_class_score_as_shuffled_ones_do() {
    let (directory, (images, labels)) = (make_digits_directory(ROW_COUNT), digits(0..ROW_COUNT));
    let mut rows = Vec::from_iter(0..ROW_COUNT);
    rows.sort_by_key(|&row| labels[row]);
    let sorted_labels = Vec::from_iter(rows.iter().map(|&row| labels[row]));
    directory.write("sorted.csv", csv(images.select(Axis(0), &rows).view(), &sorted_labels));
    let (test_images, test_labels) = digits(ROW_COUNT..2 * ROW_COUNT);
    directory.write("test.csv", csv(test_images, test_labels));
    for learner in ["primal --epochs 10", "dual --epochs 10", "averaged", "kernel", "sgd"] {
        let [actual, expected] = ["sorted.csv", "digits.csv"].map(|name| {
            let arguments = format!("run {name} --test test.csv --repeats 20 --learner {learner}");
            parse(&directory.run_json(&arguments)["mean"])
        });
        assert_within_noise(actual, expected, learner);
    }
}

#[test]
fn another_range_or_polarity_scores_the_same() {
    let directory = TestDirectory::new();
    type Conversion = fn(u8) -> u8;
    let conversions: [(&str, Conversion); 3] = [
        ("plain", |level| level),
        ("narrow", |level| level.div_ceil(16)),
        ("inverted", |level| !level),
    ];
    for (name, convert) in conversions {
        for (part, rows) in [("train", 0..ROW_COUNT), ("test", ROW_COUNT..2 * ROW_COUNT)] {
            let (images, labels) = digits(rows);
            directory
                .write(&format!("{part}-{name}.csv"), csv(images.mapv(convert).view(), labels));
        }
    }
    for features in ["hog", "raw --learner kernel"] {
        let measure = |train: &str, test: &str| {
            let arguments =
                format!("train-{train}.csv --test test-{test}.csv --features {features}");
            measure_accuracy(&directory, &arguments)
        };
        let expected = measure("plain", "plain");
        for (train, test) in
            [("narrow", "narrow"), ("narrow", "plain"), ("plain", "narrow"), ("plain", "inverted")]
        {
            assert_within_noise(
                measure(train, test),
                expected,
                &format!("{features}: {train}, {test}"),
            );
        }
    }
}

#[test]
fn random_labels_on_repeated_images_give_chance_by_every_route() {
    let directory = TestDirectory::new();
    let rows = Vec::from_iter((0..600).map(|row| row % 200));
    let images = digits(0..200).0.select(Axis(0), &rows);
    // The labels of other digits say nothing about these.
    let labels = Vec::from_iter(rows.iter().map(|&row| digits(5000..5200).1[row] % 2));
    directory.write("table.csv", csv(images.view(), &labels));
    directory.write("test.csv", csv(images.slice(ndarray::s![..100, .., ..]), &labels[..100]));
    write_pictures(&directory, "pictures", images.view(), &labels);
    for (arguments, pointer) in [
        ("run table.csv", "/accuracy"),
        ("run pictures", "/accuracy"),
        ("run table.csv --folds 5", "/mean"),
        ("run table.csv --test test.csv", "/accuracy"),
        ("run table.csv --set train.copies=2 --set transform.components=20", "/accuracy"),
        ("train table.csv --test test.csv -o model", "/accuracy"),
        ("compare table.csv --repeats 2", "/results/1/mean"),
        ("compare table.csv --folds 3", "/results/1/mean"),
        ("tune table.csv --set tune.bins=[6,9]", "/best/validation_accuracy"),
        ("tune table.csv --set tune.bins=[6,9]", "/best/test_accuracy"),
    ] {
        let result = directory.run_json(&format!("{arguments} --learner kernel"));
        let accuracy: f64 = parse(result.pointer(pointer).unwrap());
        assert!((0.3..0.7).contains(&accuracy), "{arguments}: {accuracy}");
    }
    assert!(measure_accuracy(&directory, "table.csv --learner kernel --keep-duplicates") > 0.85);
}

#[test]
fn predict_on_the_test_rows_gives_the_answers_of_the_run() {
    let directory = TestDirectory::new();
    for (name, rows) in [("data/train", 0..300), ("data/test", 300..450)] {
        let (images, labels) = digits(rows);
        write_pictures(&directory, name, resize_images(images, 40, 33).view(), labels);
    }
    for flags in ["", "--resize 20", "--config builtin:general", "--config builtin:best"] {
        directory.run_ok(&format!("run data {flags} --save model --predictions run.csv"));
        let listing = directory.read_text("run.csv");
        let expected =
            listing.lines().skip(1).map(|line| line.split(',').nth(2).unwrap().to_owned());
        let result = directory.run_json("predict model data");
        let actual =
            result["predictions"].as_array().unwrap().iter().map(|row| row["label"].to_string());
        assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected), "{flags}");
    }
}
