use hoglet::Config;
use hoglet::experiment::{Task, TuneOptions, tune};
use serde_json::{Value, json};

use crate::support::{
    TestDirectory, assert_close, assert_contains, csv, digits, make_digits_directory, parse,
};

/// Three of its twelve geometries are legal: 8/4/4, 8/5/4 and 14/7/7.
const SPACE: &str = "[tune]\nblock = [8, 14]\nstride = [4, 5, 7]\ncell = [4, 7]\nbins = [6, 9]\ndeskew = [false, true]\n";

fn make_search_directory(row_count: usize) -> TestDirectory {
    let directory = make_digits_directory(row_count);
    directory.write("space.toml", SPACE);
    directory
}

#[test]
fn the_written_config_alone_gives_the_winners_test_accuracy() {
    let directory = make_search_directory(300);
    directory.write("out/.keep", "");
    for (flags, output) in [
        ("", "best.toml"),
        (
            "--folds 3 --classes 3,5,8 --learner kernel --seed 4 --set train.copies=1",
            "out/best.toml",
        ),
    ] {
        let tuning = directory.run_json(&format!(
            "tune digits.csv --config space.toml -o {output} --leaderboard board.csv {flags}"
        ));
        assert_eq!(json!([tuning["candidates"], tuning["skipped"]]), json!([12, 36]));
        let other_directory = TestDirectory::new();
        let run =
            other_directory.run_json(&format!("run --config {}", directory.path(output).display()));
        assert_eq!(
            json!([run["accuracy"], run["config"]["hog"]]),
            json!([tuning["best"]["test_accuracy"], tuning["best"]["hog"]])
        );
        let board = directory.read_text("board.csv");
        assert_eq!(board.lines().count(), 13);
        assert!(
            board.lines().nth(1).unwrap().starts_with(&format!(
                "1,{},",
                parse::<f64>(&tuning["best"]["validation_accuracy"])
            ))
        );
    }
    assert_eq!(
        directory.run_json("tune digits.csv --config space.toml")["start"]["test_accuracy"],
        directory.run_json("run digits.csv")["accuracy"]
    );
}

#[test]
fn the_test_labels_and_the_threads_do_not_affect_the_ranking() {
    let (directory, (images, labels)) = (make_digits_directory(200), digits(600..900));
    let space = "[tune]\nfeatures = ['hog', 'hog+raw']\nlearner = ['averaged', 'kernel']\npower = [0.5, 1]\ncomponents = [10, 30]\n";
    directory.write("space.toml", space);
    directory.write("test.csv", csv(images, labels));
    directory.write("shuffled.csv", csv(images, &Vec::from_iter(labels.iter().rev())));
    let [original, shuffled] = ["test.csv --threads 3", "shuffled.csv --threads 1"].map(|test| {
        directory.run_json(&format!(
            "tune digits.csv --config space.toml --folds 2 --test {test} -o best.toml"
        ))
    });
    assert_eq!(original["candidates"], 16);
    assert_eq!(original["leaderboard"], shuffled["leaderboard"]);
    let rerun = directory.run_json("run --config best.toml --test test.csv");
    assert_eq!(original["best"]["test_accuracy"], rerun["accuracy"]);
    assert!(parse::<f64>(&rerun["accuracy"]) > 0.8);
    assert!(parse::<f64>(&shuffled["best"]["test_accuracy"]) < 0.2);
}

#[test]
fn each_candidates_validation_accuracy_equals_cross_validation_by_run() {
    // With 15 images of each class, the five stratified folds have equal sizes.
    let (images, labels) = digits(0..400);
    let rows =
        Vec::from_iter((0..400).filter(|&row| {
            labels[..row].iter().filter(|&&label| label == labels[row]).count() < 15
        }));
    let train_labels = Vec::from_iter(rows.iter().map(|&row| labels[row]));
    let train = csv(images.select(ndarray::Axis(0), &rows).view(), &train_labels);
    let directory = TestDirectory::with_file("digits.csv", train);
    let (images, labels) = digits(400..450);
    directory.write("test.csv", csv(images, labels));
    // `margin` has no effect on sgd, nor `bins` on raw pixels: (2 + 1) × (2 + 1) candidates are distinct.
    let space = "[tune]\nfeatures = ['hog', 'raw']\nbins = [4, 6]\nlearner = ['averaged', 'sgd']\nmargin = [0.1, 2]\n";
    directory.write("space.toml", space);
    let tuning = directory
        .run_json("tune digits.csv --test test.csv --config space.toml --leaderboard board.csv");
    // Small data is cross-validated by default.
    assert_eq!(
        json!([tuning["candidates"], tuning["folds"], tuning["validation_rows"]]),
        json!([9, 5, 150])
    );
    for entry in tuning["leaderboard"].as_array().unwrap() {
        let mut flags =
            format!("--features {} --learner {}", entry["features"], entry["train"]["learner"]);
        if entry["features"] == "hog" {
            flags += &format!(" --bins {}", entry["hog"]["bins"]);
        }
        if let Some(margin) = entry["train"]["margin"].as_f64() {
            flags += &format!(" --set train.margin={margin}");
        }
        // The folds have equal sizes, so the mean of their accuracies is the pooled accuracy.
        let run = directory.run_json(&format!("run digits.csv --folds 5 {flags}"));
        assert_close(&entry["validation_accuracy"], parse(&run["mean"]), 1e-12);
    }
    let board = directory.read_text("board.csv");
    assert!(board.lines().next().unwrap().ends_with("macro_f1,features,learner,margin"), "{board}");
}

#[test]
fn duplicates_and_groups_stay_on_one_side_of_the_validation() {
    // 60 digits with arbitrary labels, five times each: only a leak scores above chance.
    let images = digits(0..60).0;
    let labels = Vec::from_iter((0..300).map(|row| row % 60 % 4));
    let repeated =
        ndarray::Array3::from_shape_fn((300, 28, 28), |(row, y, x)| images[[row % 60, y, x]]);
    let directory = TestDirectory::with_file("repeated.csv", csv(repeated.view(), &labels));
    let mut frames = repeated.clone();
    frames.outer_iter_mut().zip(0..).for_each(|(mut image, row)| image[[0, 0]] = (row / 60) as u8);
    let groups =
        std::iter::once("video".to_owned()).chain((0..300).map(|row| format!("v{}", row % 60)));
    let table = csv(frames.view(), &labels);
    directory.write(
        "frames.csv",
        String::from_iter(
            groups.zip(table.lines()).map(|(group, line)| format!("{line},{group}\n")),
        ),
    );
    let get_accuracy = |arguments: &str| -> f64 {
        let tuning =
            directory.run_json(&format!("tune {arguments} --learner kernel --set tune.bins=[9]"));
        parse(&tuning["best"]["validation_accuracy"])
    };
    assert!(get_accuracy("repeated.csv --keep-duplicates") > 0.85);
    assert!(get_accuracy("repeated.csv") < 0.5);
    assert!(get_accuracy("frames.csv --group-column video") < 0.5);
}

#[test]
fn ranks_by_the_chosen_metric() {
    let directory = make_digits_directory(300);
    let flags = "digits.csv --positive 8 --bins 2 --set tune.class_weight=[\\'none\\',\\'balanced\\'] --set tune.margin=[0.1,30]";
    let mut winners = Vec::new();
    for (metric, key) in [
        ("accuracy", "validation_accuracy"),
        ("balanced-accuracy", "balanced_accuracy"),
        ("macro-f1", "macro_f1"),
    ] {
        let tuning =
            directory.run_json(&format!("tune {flags} --metric {metric} -o {metric}.toml"));
        let scores = Vec::from_iter(
            tuning["leaderboard"].as_array().unwrap().iter().map(|entry| parse::<f64>(&entry[key])),
        );
        assert!(scores.is_sorted_by(|a, b| a >= b), "{metric}: {scores:?}");
        let [best, start] = [
            format!("--config {metric}.toml"),
            "digits.csv --positive 8 --bins 2 --learner averaged".to_owned(),
        ]
        .map(|flags| {
            parse::<f64>(&directory.run_json(&format!("run {flags}"))[metric.replace('-', "_")])
        });
        assert_close(&tuning["best"]["test_score"], best, 1e-12);
        assert_close(&tuning["gain"]["mean"], best - start, 1e-9);
        winners.push(tuning["best"]["train"].clone());
    }
    assert_ne!(winners[0], winners[1]);
}

#[test]
fn writes_only_the_settings_that_repeat_the_winner() {
    let directory = make_digits_directory(200);
    directory.run_ok("tune digits.csv --learner sgd --set tune.bins=[4] -o tuned.toml");
    let expected = "[data]\nsource = './digits.csv'\n[hog]\nbins = 4\n[train]\nlearner = 'sgd'\n";
    assert_eq!(directory.read_text("tuned.toml").parse::<toml::Table>(), expected.parse());
    let [overridden, direct] = ["--config tuned.toml", "digits.csv --bins 4"].map(|flags| {
        directory.run_json(&format!("run {flags} --learner averaged"))["accuracy"].clone()
    });
    assert_eq!(overridden, direct);
    let comparison = directory.run_json("compare digits.csv --against tuned.toml --repeats 1");
    assert_eq!(
        comparison["results"][1]["mean"],
        directory.run_json("run --config tuned.toml")["accuracy"]
    );
}

#[test]
fn set_values_are_kept_and_sigma_follows_each_block() {
    let (images, labels) = digits(0..40);
    let enlarged =
        ndarray::Array3::from_shape_fn((40, 56, 56), |(row, y, x)| images[[row, y / 2, x / 2]]);
    let directory = TestDirectory::with_file("large.csv", csv(enlarged.view(), labels));
    let list_values = |flags: &str, keys: &[&str]| {
        let tuning = directory
            .run_json(&format!("tune large.csv --positive 0-4 --epochs 1 --folds 2 {flags}"));
        let entries = tuning["leaderboard"].as_array().unwrap().iter();
        let mut values = Vec::from_iter(
            entries
                .map(|entry| Value::from_iter(keys.iter().map(|&key| entry["hog"][key].clone()))),
        );
        values.sort_by_key(Value::to_string);
        values.dedup();
        json!(values)
    };
    let flags = "--window 56 --block 14 --stride 7 --cell 7 --bins 3 --sigma 5 --deskew";
    assert_eq!(
        list_values(flags, &["block", "stride", "cell", "bins", "sigma", "clip"]),
        json!([0.2, 0.4].map(|clip| json!([14, 7, 7, 3, 5.0, clip])))
    );
    let flags = "--set tune.block=[14,28,42]";
    assert_eq!(list_values(flags, &["block", "sigma"]), json!([[14, 4.0], [28, 8.0], [42, 12.0]]));
    assert_eq!(list_values(&format!("{flags} --sigma 5"), &["sigma"]), json!([[5.0]]));
}

#[test]
fn a_tie_goes_to_the_shorter_descriptor_and_is_called_noise() {
    let directory = TestDirectory::new();
    let bars = ndarray::Array3::from_shape_fn((40, 28, 28), |(row, y, x)| {
        255 * u8::from([y, x][row % 2] == 14)
    });
    directory.write("bars.csv", csv(bars.view(), &[0, 1].repeat(20)));
    let tuning = directory.run_json("tune bars.csv --keep-duplicates --set tune.bins=[12,5,9]");
    assert_eq!(
        json!([
            tuning["best"]["hog"]["bins"],
            tuning["best"]["validation_accuracy"],
            tuning["within_noise"]
        ]),
        json!([5, 1.0, true])
    );
    assert_contains(
        &directory.run_ok("tune bars.csv --keep-duplicates --set tune.bins=[12,5,9]"),
        &["within noise"],
    );
}

#[test]
fn halving_keeps_the_best_of_each_round_and_matches_the_exhaustive_search() {
    let directory = TestDirectory::new();
    directory.write("space.toml", "[data]\nclasses = \"3,5\"\nsource = \"builtin:mnist\"\n[tune]\nbins = [2, 3, 4, 5, 6, 7, 8, 10, 11]\nsigned = [false, true]\ngamma = [false, true]\ndeskew = [false, true]\n");
    let [halving, exhaustive] = ["", "--exhaustive"].map(|flag| {
        parse::<Vec<Value>>(
            &directory.run_json(&format!("tune --config space.toml {flag}"))["leaderboard"],
        )
    });
    let full_row_count = &exhaustive[0]["train_rows"];
    assert!(exhaustive.iter().all(|entry| entry["train_rows"] == *full_row_count));
    let (finalists, dropped): (Vec<_>, Vec<_>) =
        halving.iter().partition(|entry| entry["train_rows"] == *full_row_count);
    assert_eq!((finalists.len(), dropped.len()), (12, 60));
    let get_first_score = |entry: &Value| parse::<f64>(&entry["rounds"][0][1]);
    assert!(
        finalists.iter().all(|kept| dropped
            .iter()
            .all(|entry| get_first_score(kept) >= get_first_score(entry)))
    );
    let get_key =
        |entry: &Value| json!([entry["hog"], entry["preprocess"], entry["validation_accuracy"]]);
    assert!(
        finalists.iter().all(|kept| exhaustive.iter().any(|entry| get_key(entry) == get_key(kept)))
    );
    assert_close(
        &halving[0]["validation_accuracy"],
        parse(&exhaustive[0]["validation_accuracy"]),
        0.001,
    );
}

#[test]
fn the_default_space_fits_the_image_size() {
    let (directory, (images, labels)) = (TestDirectory::new(), digits(0..100));
    for (width, height) in [(28, 28), (8, 8), (23, 13)] {
        directory.write(
            "crop.csv",
            csv(images.slice(ndarray::s![.., 28 - height.., 28 - width..]), labels),
        );
        let window =
            if width == height { String::new() } else { format!("--window {width}x{height}") };
        let tuning = directory
            .run_json(&format!("tune crop.csv --positive 0-4 --epochs 1 --folds 2 {window}"));
        assert!(parse::<usize>(&tuning["candidates"]) >= 500, "{width}×{height}");
        assert_eq!(tuning["skipped"], 0);
    }
}

#[test]
fn a_stopped_search_still_scores_a_winner() {
    let directory = make_digits_directory(300);
    let mut config = Config::default();
    config.data.source = directory.path("digits.csv").display().to_string();
    let options = TuneOptions::default();
    options.progress.request_stop();
    let tuning = tune(&config, &Task::load(&config).unwrap(), &options).unwrap();
    assert!(tuning.interrupted && tuning.leaderboard.len() <= 2);
    let task = Task::load(&config).unwrap();
    let rerun = hoglet::experiment::run(&tuning.best_config(), &task, &Default::default()).unwrap();
    assert_eq!(tuning.best.test_accuracy, rerun.accuracy);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_keeps_the_best_so_far() {
    let directory = TestDirectory::new();
    let search = directory
        .build_command("tune --exhaustive --epochs 50 -o best.toml --json")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // Loading takes far less than 3 s of CPU time, and the search far more. A tick is 10 ms.
    let is_searching = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", search.id())).unwrap();
        let user_ticks = stat.rsplit(") ").next().unwrap().split(' ').nth(11).unwrap();
        user_ticks.parse::<u64>().unwrap() >= 300
    };
    assert!((0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        is_searching()
    }));
    directory.run_shell(&format!("kill -INT {}", search.id()));
    let tuning: Value = serde_json::from_slice(&search.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(tuning["interrupted"], true);
    assert_eq!(
        directory.run_json("run --config best.toml")["accuracy"],
        tuning["best"]["test_accuracy"]
    );
}

#[test]
fn rejects_an_empty_or_illegal_space() {
    let directory = make_digits_directory(100);
    directory.assert_fails(
        "tune digits.csv --set tune.stride=[3,4] -o best.toml",
        &["none of the 2 combinations", "stride 3 does not divide"],
    );
    directory
        .assert_fails("tune digits.csv --set tune.bins=[]", &["tune.bins", "at least one value"]);
    directory.assert_fails("tune digits.csv --set tune.bins=9", &["tune.bins", "a list"]);
    directory.assert_fails("tune digits.csv --set tune.epochs=[0]", &["train.epochs is 0"]);
    directory
        .assert_fails("tune digits.csv --set tune.degree=[2,3]", &["tune.degree", "no candidate"]);
    directory.assert_fails("tune digits.csv --folds 1", &["folds is 1"]);
}
