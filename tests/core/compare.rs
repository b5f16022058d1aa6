use hoglet::Config;
use hoglet::experiment::{CompareOptions, Task, Variant, compare};
use ndarray::Array3;
use serde_json::{Value, json};

use crate::support::{
    EXPECTED, TestDirectory, assert_close, assert_contains, csv, digits, make_digits_directory,
    parse,
};

/// `scipy.stats.t.ppf(0.975, 2)`.
const T_QUANTILE: f64 = 4.302652729749462;

/// The values of `key` in the rows of `list`.
fn collect_values(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// Checks `difference` against the paired t-interval of three pairs of scores.
#[track_caller]
fn assert_paired_interval(difference: &Value, variant: &Value, base: &Value) {
    let [variant, base] = [variant, base].map(parse::<[f64; 3]>);
    let gaps = [0, 1, 2].map(|index| variant[index] - base[index]);
    let mean = gaps.iter().sum::<f64>() / 3.0;
    let variance = gaps.iter().map(|gap| (gap - mean).powi(2)).sum::<f64>() / 2.0;
    let radius = T_QUANTILE * (variance / 3.0).sqrt();
    for (key, expected) in [("mean", mean), ("low", mean - radius), ("high", mean + radius)] {
        assert_close(&difference[key], expected, 1e-9);
    }
}

#[test]
fn equals_numpy_and_scipys_paired_interval() {
    let (comparison, expected) = (
        TestDirectory::new().run_json("compare --learner sgd --seed 0 --repeats 50"),
        &EXPECTED["binary"],
    );
    for (row, features, mean) in [(0, "raw", 0.9814), (1, "hog", 0.9890)] {
        let result = &comparison["results"][row];
        let accuracies = Vec::from_iter(
            parse::<Vec<f64>>(&expected["correct"][features])
                .into_iter()
                .map(|correct| correct / 13_860.0),
        );
        assert_eq!(
            json!([result["features"], result["accuracies"]]),
            json!([features, accuracies])
        );
        assert_close(&result["mean"], mean, 5e-5);
    }
    let [difference] = parse::<[Value; 1]>(&comparison["differences"]);
    assert_close(&difference["low"], parse(&expected["interval"][0]), 1e-12);
    assert_close(&difference["high"], parse(&expected["interval"][1]), 1e-12);
    assert_contains(difference["verdict"].as_str().unwrap(), &["HOG beats raw pixels by 0.7"]);
}

#[test]
fn every_row_equals_run_for_the_same_seeds() {
    let directory = make_digits_directory(600);
    let comparison = directory.run_json("compare digits.csv --seed 5 --repeats 3");
    let results = comparison["results"].as_array().unwrap();
    let learners = Vec::from_iter(results.iter().map(|row| row["learner"].as_str().unwrap()));
    assert_eq!(
        learners,
        [
            "sgd",
            "sgd",
            "mini-batch",
            "mini-batch",
            "averaged",
            "averaged",
            "logistic",
            "logistic",
            "majority"
        ]
    );
    for row in &results[..6] {
        let [learner, features] = ["learner", "features"].map(|key| row[key].as_str().unwrap());
        let run = directory.run_json(&format!(
            "run digits.csv --seed 7 --learner {learner} --features {features}"
        ));
        assert_eq!(row["accuracies"][2], run["accuracy"], "{learner} {features}");
        assert_eq!(results[8]["accuracies"][2], run["baseline_accuracy"]);
    }
    for (averaged, logistic) in results[4..6].iter().zip(&results[6..8]) {
        let [averaged, logistic] = [averaged, logistic].map(|row| parse::<f64>(&row["mean"]));
        assert!(logistic > 0.8 && logistic > averaged - 0.03, "{logistic} against {averaged}");
    }
    let baseline = parse::<f64>(&comparison["baseline_accuracy"]);
    assert!(results[..8].iter().all(|row| parse::<f64>(&row["min"]) > 3.0 * baseline));
    assert_eq!(comparison["failures"], json!([]));
}

#[test]
fn says_when_the_reference_got_fewer_repeats() {
    let report = make_digits_directory(200)
        .run_ok("compare digits.csv --test digits.csv --keep-duplicates --repeats 3");
    assert_contains(&report, &["Logistic regression got 1 of the 3 repeats"]);
}

#[test]
fn one_repeat_gives_no_interval() {
    let comparison =
        make_digits_directory(300).run_json("compare digits.csv --learner averaged --repeats 1");
    assert!(
        comparison["differences"][0]["low"].is_null() && comparison["results"][0]["std"].is_null()
    );
    assert_contains(&comparison["differences"][0]["verdict"].to_string(), &["one run cannot tell"]);
}

#[test]
fn variants_equal_separate_runs_and_are_paired_with_the_base() {
    let directory = make_digits_directory(240);
    directory.write("v=1.toml", "[hog]\nbins = 6\n[transform]\ncomponents = 20\n");
    let variants = [
        ("base", ""),
        ("train.learner=primal", "--learner primal"),
        ("v=1.toml", "--config v=1.toml"),
        ("features=raw", "--features raw"),
        ("builtin:fast", "--config builtin:fast"),
    ];
    let flags =
        String::from_iter(variants[1..].iter().map(|(name, _)| format!(" --against {name}")));
    let comparison =
        directory.run_json(&format!("compare digits.csv --repeats 3 --epochs 3{flags}"));
    let (results, differences) = (&comparison["results"], &comparison["differences"]);
    assert_eq!(collect_values(results, "name"), json!(variants.map(|(name, _)| name)));
    for (index, (name, flags)) in variants.into_iter().enumerate() {
        let run = directory.run_json(&format!("run digits.csv --repeats 3 --epochs 3 {flags}"));
        assert_eq!(results[index]["accuracies"], run["accuracies"], "{name}");
        if index > 0 {
            assert_eq!(differences[index - 1]["name"], name);
            assert_paired_interval(
                &differences[index - 1],
                &run["accuracies"],
                &results[0]["accuracies"],
            );
        }
    }
}

#[test]
fn folds_equal_those_of_run() {
    let directory = make_digits_directory(150);
    let comparison = directory.run_json("compare digits.csv --folds 3 --against hog.bins=4");
    let [base, variant] = ["", "--bins 4"]
        .map(|flag| directory.run_json(&format!("run digits.csv --folds 3 {flag}")));
    assert_eq!(
        collect_values(&comparison["results"], "accuracies"),
        json!([base["accuracies"], variant["accuracies"]])
    );
    assert_paired_interval(
        &comparison["differences"][0],
        &variant["accuracies"],
        &base["accuracies"],
    );
    assert_eq!(json!([comparison["train_rows"], comparison["test_rows"]]), json!([100, 50]));
}

#[test]
fn differences_are_in_the_chosen_metric() {
    let directory = make_digits_directory(240);
    let flags = "digits.csv --positive 8 --learner averaged";
    for (metric, key) in [("balanced-accuracy", "balanced_accuracy"), ("macro-f1", "macro_f1")] {
        let comparison =
            directory.run_json(&format!("compare {flags} --seed 0 --repeats 3 --metric {metric}"));
        let [raw, hog] = ["raw", "hog"].map(|features| {
            json!([0, 1, 2].map(|seed| {
                directory.run_json(&format!("run {flags} --seed {seed} --features {features}"))[key]
                    .clone()
            }))
        });
        assert_paired_interval(&comparison["differences"][0], &hog, &raw);
        assert_close(
            &comparison["results"][1][key],
            parse::<[f64; 3]>(&hog).iter().sum::<f64>() / 3.0,
            1e-12,
        );
        assert_eq!(comparison["results"][2]["balanced_accuracy"], 0.5, "the majority class");
    }
}

#[test]
fn training_sizes_end_at_the_accuracy_of_run() {
    let directory = make_digits_directory(300);
    let comparison = directory.run_json("compare digits.csv --train-sizes 201,10,50 --repeats 3");
    let (results, differences) = (&comparison["results"], &comparison["differences"]);
    assert_eq!(collect_values(results, "train_size"), json!([10, 10, 50, 50, 201, 201]));
    assert_eq!(collect_values(differences, "train_size"), json!([10, 50, 201]));
    assert_eq!(
        results[5]["accuracies"],
        directory.run_json("run digits.csv --repeats 3")["accuracies"]
    );
    let means = parse::<[f64; 6]>(&collect_values(results, "mean"));
    assert!((0..4).all(|index| means[index] + 0.03 < means[index + 2]), "{means:?}");
    assert_paired_interval(&differences[1], &results[3]["accuracies"], &results[2]["accuracies"]);
}

#[test]
fn the_smallest_subset_has_every_class_of_sorted_unbalanced_data() {
    // Each class is its own line, so one training image of each gives 100%. The last line makes
    // the images distinct.
    let labels = Vec::from_iter(
        [60, 6, 6, 6].into_iter().enumerate().flat_map(|(class, count)| vec![class; count]),
    );
    let images = Array3::from_shape_fn((labels.len(), 8, 8), |(row, y, x)| match y {
        7 => u8::from(row >> x & 1 == 1),
        _ => 255 * u8::from(y == labels[row] + 1),
    });
    let directory = TestDirectory::with_file("lines.csv", csv(images.view(), &labels));
    let comparison = directory.run_json("compare lines.csv --train-sizes 4 --repeats 5");
    assert_eq!(comparison["results"][0]["min"], 1.0);
}

#[test]
fn perturbations_equal_runs_on_changed_test_files() {
    let (directory, (images, labels)) = (make_digits_directory(200), digits(200..400));
    directory.write("test.csv", csv(images, labels));
    let get_pixel = |row: usize, y: usize, x: usize| images.get((row, y, x)).copied().unwrap_or(0);
    type PixelFunction<'a> = &'a dyn Fn(usize, usize, usize) -> u8;
    let cases: [(&str, PixelFunction); 4] = [
        ("none", &get_pixel),
        ("shift=3", &|row, y, x| match row % 4 {
            0 => get_pixel(row, y, x.wrapping_sub(3)),
            1 => get_pixel(row, y.wrapping_sub(3), x),
            2 => get_pixel(row, y, x + 3),
            _ => get_pixel(row, y + 3, x),
        }),
        ("rotate=90", &|row, y, x| [get_pixel(row, 27 - x, y), get_pixel(row, x, 27 - y)][row % 2]),
        ("contrast=50", &|row, y, x| get_pixel(row, y, x).saturating_mul(50)),
    ];
    let flags = String::from_iter(cases[1..].iter().map(|(name, _)| format!(" --perturb {name}")));
    let comparison =
        directory.run_json(&format!("compare digits.csv --test test.csv --repeats 1{flags}"));
    for (index, (name, get_changed)) in cases.into_iter().enumerate() {
        let changed = Array3::from_shape_fn(images.dim(), |(row, y, x)| get_changed(row, y, x));
        directory.write("changed.csv", csv(changed.view(), labels));
        assert_eq!(comparison["differences"][index]["perturbation"], name);
        for (offset, features) in ["raw", "hog"].into_iter().enumerate() {
            let run = directory
                .run_json(&format!("run digits.csv --test changed.csv --features {features}"));
            let row = &comparison["results"][2 * index + offset];
            assert_eq!(
                json!([row["perturbation"], row["mean"]]),
                json!([name, run["accuracy"]]),
                "{features}"
            );
        }
    }
}

#[test]
fn noise_has_the_requested_deviation_at_any_thread_count() {
    // The difference of two pixels separates the classes. The others are 0 in training, so they
    // have no weight.
    let labels = [0, 1].repeat(1000);
    let images = Array3::from_shape_fn((2000, 4, 4), |(row, y, x)| match (y, x) {
        (1, 1) => [98, 158][row % 2],
        (2, 2) => [158, 98][row % 2],
        _ => 0,
    });
    let directory = TestDirectory::with_file("pixels.csv", csv(images.view(), &labels));
    let flags = "pixels.csv --keep-duplicates --learner averaged --repeats 3 --perturb noise=42.43";
    let [one, three] = [1, 3].map(|count| {
        let comparison = directory.run_json(&format!("compare {flags} --threads {count}"));
        collect_values(&comparison["results"], "mean")
    });
    assert_eq!(one, three);
    // The two pixels differ by 60 with a deviation of 42.43 × √2 = 60, so Φ(1) of the rows are correct.
    assert_eq!(one[0], 1.0);
    assert_close(&one[2], 0.8413, 0.03);
}

#[test]
fn the_report_ends_with_one_conclusion() {
    let directory = make_digits_directory(300);
    let report = directory
        .run_ok("compare digits.csv --repeats 4 --perturb contrast=0.1 --perturb noise=120");
    assert_contains(&report, &["balanced", "macro-F1", "Baseline"]);
    let conclusion = report.lines().last().unwrap();
    assert_contains(
        conclusion,
        &["HOG beats raw pixels by", "contrast=0.1;", "raw pixels beat HOG by", "under noise=120"],
    );
    assert_eq!(report.matches("beats").count(), 1);
}

#[test]
fn fits_the_geometry_of_each_variant_to_the_images() {
    let (images, labels) = digits(0..90);
    let enlarged = Array3::from_shape_fn((90, 56, 56), |(row, y, x)| images[[row, y / 2, x / 2]]);
    let directory = TestDirectory::with_file("large.csv", csv(enlarged.view(), labels));
    let comparison = directory.run_json("compare large.csv --repeats 1 --against hog.cell=7");
    assert_eq!(collect_values(&comparison["results"], "feature_count"), json!([324, 49 * 36]));
    assert_eq!(comparison["config"]["hog"]["sigma"], 8.0);
}

#[test]
fn rejects_bad_variants_sizes_and_perturbations() {
    let directory = make_digits_directory(100);
    directory.write("other.toml", "[split]\ntest_size = 0.5\n");
    // This many iterations would not end, so each refusal precedes training.
    let command = "compare digits.csv --learner mini-batch --max-iteration 9999999999 --max-correct-count 9999999999999";
    for (flags, phrases) in [
        ("--against hog.bin=3", &["hog.bins"][..]),
        ("--against hog.stride=5", &["hog.stride=5", "stride 5 does not divide"]),
        ("--against train.copies=101", &["from 0 to 100"]),
        ("--against train.epochs=3", &["train.epochs=3", "learner"]),
        ("--against train.shift=3", &["train.shift=3", "copies"]),
        ("--against seed=1", &["all variants share"]),
        ("--against data.classes=3,8", &["data.classes", "all variants share"]),
        ("--against other.toml", &["other.toml", "split.test_size"]),
        ("--against missing.toml", &["missing.toml"]),
        ("--against hog.bins=4 --against hog.bins=4", &["given once"]),
        ("--features raw", &["--against"]),
        ("--train-sizes 20,68", &["68", "to 67 (the training rows)"]),
        ("--train-sizes 9", &["from 10 (the number of classes)"]),
        ("--perturb shift=28", &["from 0 to 27 pixels"]),
        ("--perturb rotate=nan", &["from 0 to 180 degrees"]),
        ("--perturb noise=-1", &["from 0 to 255"]),
        ("--perturb contrast=0", &["above 0"]),
        ("--folds 1", &["folds is 1"]),
    ] {
        directory.assert_fails(&format!("{command} {flags}"), phrases);
    }
    for (flags, phrase) in
        [("--perturb blur=1", "shift=PIXELS"), ("--train-sizes 1.5", "whole number")]
    {
        assert_contains(&directory.run_with_status(2, &format!("{command} {flags}")).1, &[phrase]);
    }
}

#[test]
fn the_library_rejects_a_variant_with_another_seed() {
    let directory = make_digits_directory(100);
    let mut config = Config::default();
    config.data.source = directory.path("digits.csv").display().to_string();
    let variants = vec![Variant::new("reseeded", Config { seed: 1, ..config.clone() })];
    let options = CompareOptions { variants, ..CompareOptions::default() };
    let error = compare(&config, &Task::load(&config).unwrap(), &options).unwrap_err();
    assert_contains(&error.to_string(), &["reseeded", "seed"]);
}

#[test]
fn a_single_reference_run_is_never_called_insignificant() {
    let (directory, (images, labels)) = (make_digits_directory(300), digits(300..600));
    directory.write("test.csv", csv(images, labels));
    let comparison = directory.run_json("compare digits.csv --test test.csv --repeats 5");
    let conclusion = comparison["conclusion"].as_str().unwrap();
    assert!(conclusion.contains("one run of logistic is untested"), "{conclusion}");
    assert!(!conclusion.contains("significantly with logistic"), "{conclusion}");
}
