use serde_json::json;

use crate::support::{
    EXPECTED, TestDirectory, assert_close, assert_contains, csv, digits, make_digits_directory,
    parse,
};

#[test]
fn gives_the_six_reference_runs_to_the_row() {
    let runs = [
        ("", 5000, 115, "max_iteration", 13_777),
        ("--no-stratify", 5000, 127, "max_iteration", 13_572),
        ("--features raw", 5000, 155, "max_iteration", 13_449),
        ("--max-iteration 100000", 10_174, 173, "max_correct_count", 13_792),
        ("--learner mini-batch", 22, 1029, "max_correct_count", 13_554),
        ("--learner mini-batch --max-correct-count 9999999", 5000, 6219, "max_iteration", 13_825),
    ];
    for (flags, iterations, updates, reason, correct) in runs {
        let run = TestDirectory::new().run_json(flags);
        let found = json!([run["iterations"], run["updates"], run["stop_reason"], run["accuracy"]]);
        assert_eq!(
            found,
            json!([iterations, updates, reason, f64::from(correct) / 13_860.0]),
            "{flags}"
        );
    }
}

#[test]
fn gives_the_default_run_on_every_instruction_set() {
    for cap in ["avx2", "sse4", "scalar"] {
        let output =
            TestDirectory::new().build_command("").env("HOGLET_SIMD", cap).output().unwrap();
        assert_contains(
            &String::from_utf8_lossy(&output.stdout),
            &["115 updates", "13,777 of 13,860"],
        );
    }
}

#[test]
fn reports_scikit_learns_scores_for_an_exported_csv() {
    let (directory, expected) = (TestDirectory::new(), &EXPECTED["binary"]);
    directory.run_ok("data export -o train_binary.csv");
    let run = directory.run_json("run train_binary.csv");
    assert_eq!(run["confusion"], expected["confusion"]);
    for (class, name) in
        [0, 1].into_iter().flat_map(|class| ["precision", "recall", "f1"].map(|name| (class, name)))
    {
        assert_close(&run["class_scores"][class][name], parse(&expected[name][class]), 1e-12);
    }
    assert_close(&run["baseline_accuracy"], 12_493.0 / 13_860.0, 0.0);
    let sizes = json!([
        run["rows"],
        run["train_rows"],
        run["test_rows"],
        run["feature_count"],
        run["classes"]
    ]);
    assert_eq!(sizes, json!([42_000, 28_140, 13_860, 324, [0, 1]]));
    assert_eq!(run["config"]["train"]["learner"], "sgd");
    for stage in ["load", "features", "train", "predict"] {
        assert!(
            (1e-9..parse(&run["seconds"]["total"])).contains(&parse::<f64>(&run["seconds"][stage]))
        );
    }
}

#[test]
fn a_single_run_says_that_it_is_one_draw() {
    let report = TestDirectory::new().run_ok("");
    assert_contains(
        &report,
        &[
            "42,000 images",
            "99.40% (13,777 of 13,860)",
            "90.14% (always answering 1)",
            "max_iteration",
            "one draw",
            "--repeats",
        ],
    );
    assert!(!report.contains('±') && !report.contains("correct count"));
    let report = TestDirectory::new().run_ok("--max-correct-count 10000");
    assert_contains(&report, &["cannot stop this run"]);
}

#[test]
fn sgd_is_the_default_only_for_the_classic_experiment_or_with_its_own_flags() {
    let (directory, (images, labels)) = (make_digits_directory(200), digits(0..200));
    directory.write("cropped.csv", csv(images.slice(ndarray::s![.., 4..24, 4..24]), labels));
    // A frame in the corner is not MNIST's style.
    let mut framed = images.to_owned();
    framed.slice_mut(ndarray::s![.., .., ..3]).fill(255);
    directory.write("framed.csv", csv(framed.view(), labels));
    for (arguments, expected) in [
        ("digits.csv --positive 1-9", "sgd"),
        ("digits.csv --classes 3,8", "averaged"),
        ("cropped.csv --positive 1-9", "averaged"),
        ("framed.csv --positive 1-9", "averaged"),
        ("framed.csv --positive 1-9 --max-iteration 5000", "sgd"),
        ("digits.csv --classes 3,8 --max-correct-count 50", "sgd"),
    ] {
        let run = directory.run_json(&format!("run {arguments}"));
        assert_eq!(run["config"]["train"]["learner"], expected, "{arguments}");
    }
}

#[test]
fn fits_the_geometry_and_sigma_unless_the_user_sets_them() {
    let (directory, (images, labels)) = (TestDirectory::new(), digits(0..100));
    let doubled =
        ndarray::Array3::from_shape_fn((100, 56, 56), |(row, y, x)| images[[row, y / 2, x / 2]]);
    directory.write("large.csv", csv(doubled.view(), labels));
    directory.write("mine.toml", "[hog]\nsigma = 4.0\n");
    for (flags, expected) in [
        ("", json!([56, 28, 14, 14, 8.0])),
        ("--config builtin:default", json!([56, 28, 14, 14, 8.0])),
        ("--window 56", json!([56, 28, 14, 14, 8.0])),
        ("--block 14 --stride 7 --cell 7", json!([56, 14, 7, 7, 4.0])),
        ("--block 42 --stride 14 --cell 21", json!([56, 42, 14, 21, 12.0])),
        ("--sigma 3", json!([56, 28, 14, 14, 3.0])),
        ("--config mine.toml", json!([56, 28, 14, 14, 4.0])),
    ] {
        let run = directory.run_json(&format!("run large.csv {flags}"));
        let actual =
            ["window", "block", "stride", "cell", "sigma"].map(|key| &run["config"]["hog"][key]);
        assert_eq!(json!(actual), expected, "{flags}");
    }
    directory.assert_fails("run large.csv --window 28", &["large.csv", "56×56", "28×28"]);
}

#[test]
fn repeats_equal_numpys_runs() {
    let (directory, expected) = (TestDirectory::new(), &EXPECTED["binary"]);
    let run = directory.run_json("run --seed 0 --repeats 50");
    let accuracies = Vec::from_iter(
        parse::<Vec<f64>>(&expected["correct"]["hog"])
            .into_iter()
            .map(|correct| correct / 13_860.0),
    );
    assert_eq!(run["accuracies"], json!(accuracies));
    assert_close(&run["std"], parse(&expected["hog_std"]), 1e-12);
    let report = directory.run_ok("run --seed 0 --repeats 50");
    assert_contains(&report, &["Accuracy   98.90% ± 0.7", "seeds 0 to 49"]);
    assert!(!report.contains("one draw"));
}

#[test]
fn the_learning_step_changes_no_prediction() {
    let run = TestDirectory::new().run_json("--learning-step 1");
    assert_eq!(run["confusion"], EXPECTED["binary"]["confusion"]);
    assert_contains(&run["hints"].to_string(), &["changes no prediction"]);
}

#[test]
fn the_presets_reach_their_marks() {
    let run = TestDirectory::new().run_json("run builtin:mnist --config builtin:fast");
    assert_eq!(run["test_rows"], 10_000);
    assert!(run["accuracy"].as_f64().unwrap() >= 0.9915, "{}", run["accuracy"]);
    // All of builtin:best is in the benchmark; here it learns from a thirtieth of the digits.
    let small = make_digits_directory(3000).run_json("run digits.csv --config builtin:best");
    assert!(small["accuracy"].as_f64().unwrap() >= 0.98, "{}", small["accuracy"]);
}

#[test]
fn tests_on_other_data_and_keeps_word_labels() {
    let directory = TestDirectory::new();
    let words = |rows| {
        let (images, labels) = digits(rows);
        csv(
            images,
            &Vec::from_iter(
                labels.iter().map(|&digit| ["round", "straight", "other"][digit.min(2)]),
            ),
        )
    };
    directory.write("train.csv", words(0..500));
    directory.write("test.csv", words(500..700));
    let run = directory.run_json("run train.csv --test test.csv");
    assert_eq!(
        json!([run["train_rows"], run["test_rows"], run["classes"]]),
        json!([500, 200, ["other", "round", "straight"]])
    );
    assert_eq!(run["config"]["train"]["learner"], "averaged");
    assert!(run["accuracy"].as_f64().unwrap() > 0.9);
}

#[test]
fn refuses_data_that_cannot_be_learnt_from() {
    let (directory, images) = (make_digits_directory(60), digits(0..6).0);
    directory.write("one.csv", csv(images, &[0; 6]));
    directory.write("lonely.csv", csv(images, &[0, 1, 2, 3, 4, 5]));
    directory.write("other.csv", csv(images, &[0, 0, 0, 1, 1, 77]));
    directory.assert_fails("run missing.csv", &["missing.csv"]);
    directory.assert_fails("run one.csv", &["one.csv", "every label is 0", "two classes"]);
    directory
        .assert_fails("run lonely.csv", &["lonely.csv", "class 0 has only 1 row", "--no-stratify"]);
    directory.assert_fails(
        "run digits.csv --test-size 0.05",
        &["digits.csv", "test part would have 3 rows", "10 classes"],
    );
    directory.assert_fails("run digits.csv --test-size 0.999", &["none to train on"]);
    directory.assert_fails("run digits.csv --test other.csv", &["other.csv", "label 77"]);
    directory.assert_fails(
        "run digits.csv --seed 4294967295 --repeats 2",
        &["seed", "at most 4294967294"],
    );
}

#[test]
fn refuses_a_flag_that_would_be_ignored() {
    let directory = make_digits_directory(100);
    directory.assert_fails(
        "run --epochs 3",
        &["--epochs", "sgd ignores it", "primal, dual, averaged and kernel"],
    );
    directory.assert_fails(
        "run digits.csv --max-iteration 9",
        &["--max-iteration", "averaged ignores it"],
    );
    directory.assert_fails(
        "run digits.csv --learner primal --kernel rbf",
        &["--kernel", "dual and kernel"],
    );
    directory.assert_fails(
        "run digits.csv --learner kernel --set train.degree=3",
        &["train.degree", "--kernel poly"],
    );
    directory.assert_fails("run digits.csv --features raw --bins 12", &["--bins", "raw pixels"]);
    directory.assert_fails("run builtin:mnist --test-size 0.5", &["--test-size", "no split"]);
    directory.assert_fails(
        "run digits.csv --set train.shift=3",
        &["train.shift", "`train.copies` is 0"],
    );
    directory.assert_fails("run digits.csv --set tune.bins=[6,9]", &["tune.bins", "does not use"]);
    directory.assert_fails("run digits.csv --set transform.raw_weight=2", &["--features hog+raw"]);
    directory.write("shared.toml", "[train]\nbatch_size = 8\n");
    directory.run_ok("run digits.csv --config shared.toml");
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in [
        "comapre",
        "run --bins many",
        "run --learner svm",
        "run --threads 0",
        "run --repeats 0",
        "run --set hog.bins",
        "--nonsense",
    ] {
        TestDirectory::new().run_with_status(2, arguments);
    }
}
