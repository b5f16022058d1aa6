//! `hoglet train`, and what `run` writes beside its report.

use serde_json::json;

use crate::support::{assert_close, assert_contains, csv, digits, make_digits_directory, parse};

#[test]
fn fits_every_row_and_equals_a_run_with_the_same_test_part() {
    let (directory, (images, labels)) = (make_digits_directory(400), digits(400..600));
    directory.write("test.csv", csv(images, labels));
    let alone = directory.run_json("train digits.csv -o alone");
    assert_eq!(json!([alone["train_rows"], alone["accuracy"]]), json!([400, null]));

    let trained = directory.run_json("train digits.csv --test test.csv -o tested");
    let run = directory.run_json("run digits.csv --test test.csv");
    for key in ["updates", "accuracy", "balanced_accuracy", "macro_f1", "confusion"] {
        assert_eq!(trained[key], run[key], "{key}");
    }
    // The test part changes neither the weights nor the probabilities.
    let [alone, tested] =
        ["alone", "tested"].map(|model| directory.run_json(&format!("predict {model} test.csv")));
    assert_eq!(alone["predictions"], tested["predictions"]);
    assert_eq!(alone["accuracy"], run["accuracy"]);
    assert!(alone["predictions"][0]["probability"].is_f64());
}

#[test]
fn uses_averaged_for_the_classic_labels_too() {
    let directory = make_digits_directory(200);
    let trained = directory.run_json("train digits.csv --positive 1-9 -o model");
    assert_eq!(trained["config"]["train"]["learner"], "averaged");
    directory
        .assert_fails("train digits.csv -o model --set split.test_size=0.5", &["does not use"]);
}

#[test]
fn a_saved_run_says_what_share_its_model_saw() {
    let (_, notes) = make_digits_directory(300).run_with_status(0, "run digits.csv --save model");
    assert_contains(&notes, &["201 of the 300 rows (67%)", "hoglet train"]);
}

#[test]
fn lists_every_test_image_with_the_metrics_that_follow_from_it() {
    let directory = make_digits_directory(300);
    let run = directory.run_json("run digits.csv --predictions out.csv");
    let text = directory.read_text("out.csv");
    let rows = Vec::from_iter(text.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    assert!(text.starts_with("source,label,predicted,margin\n") && rows.len() == 99);
    for row in &rows {
        let number: usize = row[0].strip_prefix("digits.csv#").unwrap().parse().unwrap();
        assert_eq!(row[1], digits(0..300).1[number - 1].to_string());
        assert_eq!(row[1] == row[2], row[3].parse::<f64>().unwrap() > 0.0, "{row:?}");
    }
    let (mut recall, mut f1) = (0.0, 0.0);
    for digit in (0..10).map(|digit| digit.to_string()) {
        let count_in = |columns: &[usize]| {
            rows.iter().filter(|row| columns.iter().all(|&column| row[column] == digit)).count()
                as f64
        };
        recall += count_in(&[1, 2]) / count_in(&[1]) / 10.0;
        f1 += 2.0 * count_in(&[1, 2]) / (count_in(&[1]) + count_in(&[2])) / 10.0;
    }
    assert_close(&run["balanced_accuracy"], recall, 1e-12);
    assert_close(&run["macro_f1"], f1, 1e-12);
    assert!(parse::<f64>(&run["accuracy"]) < 1.0);
}
