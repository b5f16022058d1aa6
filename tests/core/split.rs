use std::collections::BTreeSet;

use hoglet::data::{Label, Labels};
use hoglet::split::SplitOptions;
use ndarray::{Array3, Axis};

use crate::support::{
    EXPECTED, TestDirectory, assert_contains, csv, digits, make_digits_directory, parse,
};

#[test]
fn equals_scikit_learn_row_for_row_and_refuses_what_it_refuses() {
    let cases = EXPECTED["splits"].as_array().unwrap();
    assert!(cases.iter().any(|case| case["rows"].is_null()));
    for case in cases {
        let labels: Labels = parse::<Vec<Label>>(&case["labels"]).into_iter().collect();
        let split = parse::<SplitOptions>(case).split(&labels, parse(&case["seed"]));
        assert_eq!(
            split.ok().map(|split| [split.train, split.test]),
            parse::<Option<_>>(&case["rows"]),
            "{case}"
        );
    }
}

#[test]
fn splits_the_classic_experiment() {
    let labels: Labels =
        digits(0..42_000).1.iter().map(|&digit| Label::from(i64::from(digit > 0))).collect();
    let starts = |stratify| {
        let split =
            SplitOptions { stratify, ..SplitOptions::default() }.split(&labels, 23323).unwrap();
        [split.train[..5].to_vec(), split.test[..5].to_vec()]
    };
    assert_eq!(starts(true), [[10, 295, 2642, 2912, 22791], [16068, 1536, 32919, 14560, 32582]]);
    assert_eq!(
        starts(false),
        [[5878, 17340, 36200, 35232, 17682], [11450, 29074, 28586, 20149, 24759]]
    );
}

/// The rows from 0 that were tested on.
fn list_test_rows(directory: &TestDirectory, arguments: &str) -> BTreeSet<usize> {
    directory.run_ok(&format!("run {arguments} --predictions tested.csv"));
    let parse_row =
        |line: &str| line.split(['#', ',']).nth(1).unwrap().parse::<usize>().unwrap() - 1;
    directory.read_text("tested.csv").lines().skip(1).map(parse_row).collect()
}

fn write_rows(directory: &TestDirectory, name: &str, rows: &[usize]) {
    let (images, labels) = digits(0..1000);
    let labels = Vec::from_iter(rows.iter().map(|&row| labels[row]));
    directory.write(name, csv(images.select(Axis(0), rows).view(), &labels));
}

#[test]
fn keeps_identical_images_on_one_side_unless_told_otherwise() {
    let directory = TestDirectory::new();
    write_rows(&directory, "copies.csv", &Vec::from_iter((0..600).map(|row| row % 200)));
    let count_straddling = |flags| {
        let tested = list_test_rows(&directory, &format!("copies.csv {flags}"));
        assert!(tested.len().abs_diff(198) <= 15, "{}", tested.len());
        tested.iter().filter(|&row| !tested.contains(&((row + 200) % 600))).count()
    };
    for flags in ["", "--seed 1", "--no-stratify"] {
        assert_eq!(count_straddling(flags), 0, "{flags}");
    }
    assert!(count_straddling("--keep-duplicates") > 50);
    assert_eq!(directory.run_json("run copies.csv")["duplicate_rows"], 400);
}

#[test]
fn leaves_the_images_of_a_given_test_part_out_of_training() {
    let directory = TestDirectory::new();
    write_rows(&directory, "train.csv", &Vec::from_iter(0..300));
    write_rows(&directory, "test.csv", &Vec::from_iter(270..400));
    for command in ["run", "train -o model"] {
        let result = directory.run_json(&format!("{command} train.csv --test test.csv"));
        assert_eq!(
            [&result["train_rows"], &result["duplicate_rows"], &result["test_rows"]],
            [270, 30, 130]
        );
    }
    let report = directory.run_ok("run train.csv --test test.csv");
    assert_contains(&report, &["train.csv: 300 images", "also in the test part: 30"]);
    assert_eq!(
        directory.run_json("run train.csv --test test.csv --keep-duplicates")["train_rows"],
        300
    );
    directory
        .assert_fails("run train.csv --test train.csv", &["none to train on", "--keep-duplicates"]);
}

/// 40 writers, each with 6 near copies of one digit and one label that says nothing of the pixels.
fn make_writers_directory() -> TestDirectory {
    let (directory, mut images) = (TestDirectory::new(), Array3::zeros((240, 28, 28)));
    for (row, mut image) in images.outer_iter_mut().enumerate() {
        image.assign(&digits(0..40).0.index_axis(Axis(0), row % 40));
        image[[0, row / 40]] = 9;
        let picture = image::GrayImage::from_raw(28, 28, image.iter().copied().collect()).unwrap();
        let name = format!("pictures/{}/writer{}_{}.png", row % 4, row % 40, row / 40);
        directory.write(&name, "");
        picture.save(directory.path(&name)).unwrap();
    }
    let labels = Vec::from_iter((0..240).map(|row| format!("w{},{}", row % 40, row % 4)));
    directory.write("table.csv", format!("writer,{}", csv(images.view(), &labels)));
    directory
}

#[test]
fn keeps_a_group_on_one_side_of_every_split_and_fold() {
    let directory = make_writers_directory();
    let tested = list_test_rows(&directory, "table.csv --group-column writer");
    assert!(
        (60..=96).contains(&tested.len())
            && tested.iter().all(|row| tested.contains(&((row + 40) % 240)))
    );
    assert_eq!(directory.run_json("run pictures --folds 4")["mean"], 1.0);
    for source in ["table.csv --group-column writer", r"pictures --group-pattern '(writer\d+)_'"] {
        let run = directory.run_json(&format!("run {source} --folds 4"));
        assert!(parse::<f64>(&run["mean"]) < 0.5, "{source}: {}", run["mean"]);
        let search = directory.run_json(&format!("tune {source} --set tune.bins=[6,9]"));
        assert!(parse::<f64>(&search["best"]["validation_accuracy"]) < 0.7, "{source}");
    }
    directory
        .assert_fails("run table.csv --group-column writer --folds 41", &["40 groups", "41 parts"]);
}

#[test]
fn folds_test_each_row_once_and_are_stratified() {
    let directory = make_digits_directory(300);
    assert_eq!(list_test_rows(&directory, "digits.csv --folds 4"), BTreeSet::from_iter(0..300));
    let run = directory.run_json("run digits.csv --folds 4 --repeats 2");
    let accuracies: Vec<f64> = parse(&run["accuracies"]);
    assert_eq!((accuracies.len(), &run["test_rows"]), (8, &300.into()));
    assert!(
        accuracies[..4] != accuracies[4..] && accuracies.iter().all(|&accuracy| accuracy > 0.75)
    );
    // Each class is dealt evenly, so the folds differ by at most one row.
    assert_eq!(run["train_rows"], 225);
    directory.assert_fails("run digits.csv --folds 1", &["folds is 1", "from 2 to 100"]);
}

#[test]
fn a_class_of_one_row_goes_to_the_training_part() {
    let (directory, (images, labels)) = (TestDirectory::new(), digits(0..101));
    directory.write("all.csv", csv(images, &[&labels[..100], &[77]].concat()));
    write_rows(&directory, "rest.csv", &Vec::from_iter(0..100));
    assert_eq!(list_test_rows(&directory, "all.csv"), list_test_rows(&directory, "rest.csv"));
    assert_contains(
        &directory.run_ok("run all.csv"),
        &["68 to train", "goes to the training part: 77"],
    );
}
