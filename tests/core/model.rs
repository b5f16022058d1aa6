use std::assert_matches;

use hoglet::experiment::{RunOptions, Task, run};
use hoglet::model::{ModelFault, PredictError};
use hoglet::perceptron::{Decision, Learner};
use hoglet::picture::Style;
use hoglet::{Config, Model, Progress};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{EXPECTED, TestDirectory, assert_contains, csv, digits, in_repository, parse};

const LINEAR: &[u8] = include_bytes!("fixtures/models/v1-linear.safetensors");
const KERNEL: &[u8] = include_bytes!("fixtures/models/v1-rbf.safetensors");

/// The file with one substring of its header replaced.
fn edit_header(file: &[u8], old: &str, new: &str) -> Vec<u8> {
    let end = 8 + u64::from_le_bytes(file[..8].try_into().unwrap()) as usize;
    let [old, new] = [old, new].map(|text| text.replace('"', "\\\""));
    let header = std::str::from_utf8(&file[8..end]).unwrap();
    assert_contains(header, &[&old]);
    let header = header.replacen(&old, &new, 1);
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &file[end..]].concat()
}

#[test]
fn a_reloaded_model_predicts_exactly_as_before_for_every_learner() {
    let directory = crate::support::make_digits_directory(400);
    let mut config = Config::default();
    (config.data.source, config.preprocess.deskew) =
        (directory.path("digits.csv").display().to_string(), true);
    let (task, unseen) = (Task::load(&config).unwrap(), digits(400..600).0);
    for learner in Learner::ALL {
        config.train.perceptron.learner = Some(learner);
        let model = run(&config, &task, &RunOptions::default()).unwrap().model;
        model.save(directory.path("model")).unwrap();
        let reloaded = Model::load(directory.path("model")).unwrap();
        assert_eq!(reloaded.predict(unseen).unwrap(), model.predict(unseen).unwrap(), "{learner}");
        assert_eq!(reloaded.to_bytes(), directory.read("model"), "{learner}");
    }
}

#[test]
fn the_same_run_gives_the_same_bytes_at_any_thread_count() {
    let directory = crate::support::make_digits_directory(1800);
    for learner in ["sgd", "averaged", "kernel"] {
        for threads in [1, 3] {
            directory.run_ok(&format!("run digits.csv --learner {learner} --set train.copies=1 --threads {threads} --save {threads}.model"));
        }
        assert!(directory.read("1.model") == directory.read("3.model"), "{learner}");
    }
}

/// These files were saved by the first release. They must open in every later one.
#[test]
fn opens_version_1_files_with_the_scores_that_numpy_reads_from_them() {
    for (name, expected) in EXPECTED["models"].as_object().unwrap() {
        let model =
            Model::load(in_repository(&format!("tests/core/fixtures/models/{name}"))).unwrap();
        let expected: Vec<(hoglet::data::Label, f64)> = parse(expected);
        // This model deskews, which rounds a pixel up to a level away from SciPy's. Such errors, of
        // either sign, add up to about ‖weights‖ / 255 at most.
        let rounding = if name == "v1-raw.safetensors" { 0.14 } else { 0.0 };
        for (actual, (label, score)) in
            model.predict(digits(0..expected.len()).0).unwrap().into_iter().zip(expected)
        {
            assert_eq!(actual.label, label, "{name}");
            assert!(
                (actual.score - score).abs() <= f64::max(1e-3 * score.abs(), rounding),
                "{name}: {} is not {score}",
                actual.score
            );
        }
    }
    assert_eq!(Model::from_bytes(LINEAR).unwrap().class_of(&7.into()), Some(&1.into()));
}

#[test]
fn opens_a_config_that_the_first_release_wrote() {
    let path = in_repository("tests/core/fixtures/models/v1-tuned.toml");
    let stored: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
    let read = serde_json::json!(Config::read(&path).unwrap());
    for (name, value) in serde_json::json!(stored).as_object().unwrap() {
        match value {
            Value::Object(table) => table
                .iter()
                .for_each(|(key, value)| assert_eq!(&read[name][key], value, "{name}.{key}")),
            _ => assert_eq!(&read[name], value),
        }
    }
}

#[test]
fn explains_a_newer_truncated_foreign_or_illegal_file() {
    let foreign =
        safetensors::serialize(Vec::<(&str, safetensors::tensor::TensorView)>::new(), None)
            .unwrap();
    let with_nan = [&LINEAR[..LINEAR.len() - 8], &f64::NAN.to_le_bytes()].concat();
    let cases = [
        (edit_header(LINEAR, r#""format_version":1"#, r#""format_version":3"#), "format version 3"),
        (edit_header(LINEAR, r#""format_version":1"#, r#""format_version":2"#), "transform"),
        (edit_header(LINEAR, r#""deskew":false"#, ""), "`preprocess` lacks a key"),
        (LINEAR[..LINEAR.len() - 1].to_vec(), "truncated"),
        (LINEAR[..100].to_vec(), "truncated"),
        (foreign, "not a hoglet model"),
        (b"label,pixel0\n".to_vec(), "not a hoglet model"),
        (Vec::new(), "not a hoglet model"),
        (edit_header(LINEAR, r#""stride":7"#, r#""stride":4"#), "stride 4 does not divide"),
        (edit_header(LINEAR, r#""bins":9"#, r#""bins":8"#), "need F64 of shape [1, 288]"),
        (edit_header(LINEAR, r#""gamma":true,"#, ""), "lacks a key"),
        (edit_header(LINEAR, r#""classes":[0,1]"#, r#""classes":[1,1]"#), "distinct classes"),
        (
            edit_header(KERNEL, r#""kind":"rbf","gamma":"#, r#""kind":"rbf","gamma":-"#),
            "kernel_gamma",
        ),
        (with_nan, "not finite"),
    ];
    let directory = crate::support::make_digits_directory(2);
    for (bytes, phrase) in cases {
        directory.write("bad.model", bytes);
        directory.assert_fails("predict bad.model digits.csv", &["bad.model", phrase]);
    }
}

#[test]
fn exports_numpys_weights_as_an_opencv_detector() {
    let directory = TestDirectory::new();
    directory.run_ok("run --save zeros.model");
    directory.run_ok("export zeros.model -o hog.xml");
    let xml = directory.read_text("hog.xml");
    let detector =
        xml.split("SVMDetector>").nth(1).unwrap().trim_end_matches("</").split_whitespace();
    let detector: Vec<f64> = detector.map(|value| value.parse().unwrap()).collect();
    let expected: Vec<f64> = parse(&EXPECTED["binary"]["weights"]);
    assert_eq!(detector.len(), 325);
    assert!(
        detector.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-9)
    );
    assert_matches!(
        Model::load(directory.path("zeros.model")).unwrap().perceptron().decision(),
        Decision::Linear { .. }
    );
    assert_eq!(directory.run_json("run --hog hog.xml")["updates"], 115);
}

#[test]
fn refuses_to_export_what_opencv_cannot_reproduce() {
    let directory = crate::support::make_digits_directory(200);
    let cases = [
        ("", "10 classes"),
        ("--positive 0 --learner kernel", "a kernel"),
        ("--positive 0 --deskew", "deskews"),
        ("--positive 0 --features raw", "raw pixels"),
        ("--positive 0 --features hog+raw", "raw pixels"),
        ("--positive 0 --bins 129", "129 bins"),
        ("--positive 0 --set preprocess.normalize_moments=true", "normalize_moments"),
        ("--positive 0 --set transform.power=0.5", "transform.power"),
        ("--positive 0 --set transform.components=8", "transform.components"),
    ];
    for (flags, reason) in cases {
        directory.run_ok(&format!("run digits.csv --save model {flags}"));
        directory.assert_fails("export model -o hog.xml", &["model", reason]);
    }
    let (images, labels) = digits(0..200);
    directory.write("dim.csv", csv(images.mapv(|level| level / 16).view(), labels));
    directory.run_ok("run dim.csv --positive 0 --save model");
    directory.assert_fails("export model -o hog.xml", &["0–15"]);
    directory.run_ok("run digits.csv --positive 0 --bins 128 --save model");
    directory.run_ok("export model -o hog.xml");
}

#[test]
fn a_missing_file_is_unreadable() {
    let error = Model::load(TestDirectory::new().path("missing")).unwrap_err();
    assert_matches!(error.fault, ModelFault::Unreadable(cause) if cause.kind() == std::io::ErrorKind::NotFound);
}

#[test]
fn version_1_takes_rows_as_they_are_and_has_no_probabilities() {
    let path = in_repository("tests/core/fixtures/models/v1-linear.safetensors");
    let (model, images) = (Model::load(&path).unwrap(), digits(0..40).0);
    let resaved = Model::from_bytes(&model.to_bytes()).unwrap();
    for images in [!&images, images.mapv(|level| level / 16)] {
        let features = model.extractor().compute(images.view()).unwrap();
        let expected = model.perceptron().decision_function(&features).unwrap();
        for model in [&model, &resaved] {
            let predictions = model.predict(images.view()).unwrap();
            assert!(predictions.iter().map(|prediction| &prediction.score).eq(&expected));
            assert!(predictions.iter().all(|prediction| prediction.probability.is_none()));
        }
    }
    assert_matches!(
        model.predict_probabilities(images, &Progress::default()),
        Err(PredictError::NoProbabilities)
    );

    let directory = crate::support::make_digits_directory(2);
    directory.write("old.model", LINEAR);
    directory.write("inverted.csv", csv((!&images).view(), digits(0..40).1));
    assert_contains(
        &directory.run_with_status(0, "predict old.model inverted.csv").1,
        &["polarity"],
    );
    let (_, notes) = directory.run_with_status(0, "predict old.model digits.csv");
    assert_contains(&notes, &["no probabilities", "version 1"]);
    assert!(
        directory.run_json("predict old.model digits.csv")["predictions"][0]["probability"]
            .is_null()
    );
    directory.assert_fails(
        "predict old.model digits.csv --min-probability 0.5",
        &["old.model", "no probabilities"],
    );
}

/// A model file with every step of format version 2.
static FULL_MODEL: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
    let directory = crate::support::make_digits_directory(150);
    directory.run_ok("run digits.csv --features hog+raw --set preprocess.normalize_moments=true --set transform.power=0.5 --set transform.components=12 --save model");
    directory.read("model")
});

#[test]
fn probabilities_are_the_documented_function_of_the_file() {
    let (model, images) = (Model::from_bytes(&FULL_MODEL).unwrap(), digits(200..220).0);
    assert_eq!(model.to_bytes(), *FULL_MODEL);
    let (_, metadata) = safetensors::SafeTensors::read_metadata(&FULL_MODEL).unwrap();
    let header: Value =
        serde_json::from_str(&metadata.metadata().as_ref().unwrap()["hoglet"]).unwrap();
    assert_eq!(
        (&header["format_version"], &header["transform"]["components"]),
        (&2.into(), &12.into())
    );
    let [factor, tie_odds] =
        ["inverse_temperature", "tie_odds"].map(|key| header["calibration"][key].as_f64().unwrap());

    let scores =
        model.perceptron().decision_function(&model.extractor().compute(images).unwrap()).unwrap();
    let probabilities = model.predict_probabilities(images, &Progress::default()).unwrap();
    for (row, prediction) in model.predict(images).unwrap().into_iter().enumerate() {
        let mut ranking = Vec::from_iter(0..10);
        ranking.sort_by(|&a, &b| scores[[row, b]].total_cmp(&scores[[row, a]]));
        let gap = scores[[row, ranking[0]]] - scores[[row, ranking[1]]];
        let expected = 1.0 / (1.0 + tie_odds * (-factor * gap).exp());
        assert!((probabilities[[row, ranking[0]]] - expected).abs() < 1e-9);
        assert!((probabilities.row(row).sum() - 1.0).abs() < 1e-9);
        assert_eq!(prediction.probability, Some(probabilities[[row, ranking[0]]]));
        assert_eq!(
            [prediction.label, prediction.runner_up],
            [0, 1].map(|rank| (ranking[rank] as i64).into())
        );
    }
    let stopped = Progress::default();
    stopped.request_stop();
    assert_matches!(model.predict_with_progress(images, &stopped), Err(PredictError::Interrupted));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_corrupt_file_is_refused_or_predicts_and_saves_consistently(offset in 0..1200usize, byte in prop::sample::select(b"0129-.,\"[}e\0\xff".to_vec()), variant in 0..3usize) {
        let original = [LINEAR, KERNEL, &FULL_MODEL][variant];
        let mut file = original.to_vec();
        file[offset] = byte;
        match Model::from_bytes(&file) {
            Ok(model) => {
                let size = model.appearance().size;
                let images = ndarray::Array3::from_shape_fn((2, size.height, size.width), |(_, y, x)| (x * y) as u8);
                let predictions = model.predict(images.view()).unwrap();
                prop_assert_eq!(predictions.len(), 2);
                prop_assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().to_bytes(), model.to_bytes());
            }
            Err(fault) => {
                prop_assert!(file != original, "an intact file was refused: {fault}");
                // Bytes 8 to 32 start the header and hold its key. Past them, the file is still ours.
                prop_assert!(offset < 33 || !matches!(fault, ModelFault::Foreign), "offset {offset}");
            }
        }
    }
}

#[test]
fn version_1_prepares_pictures_as_the_first_release_did() {
    let is_ring = |x: u32, y: u32| {
        (f64::hypot(1.3 * (f64::from(x) - 50.0), f64::from(y) - 45.0) - 28.0).abs() < 4.0
    };
    let picture =
        image::GrayImage::from_fn(120, 90, |x, y| [if is_ring(x, y) { 0 } else { 255 }].into())
            .into();
    // The scores are from the binary of that release.
    let cases = [
        (LINEAR, Style::Mnist, -1.377_193_6e-4),
        (LINEAR, Style::Plain, -2.887_448_5e-5),
        (KERNEL, Style::Mnist, 1.688_929_2),
        (KERNEL, Style::Plain, 1.372_533_7),
    ];
    for (file, style, expected) in cases {
        let model = Model::from_bytes(file).unwrap().with_style(style);
        let actual = model.predict_picture(&picture).unwrap().score;
        assert!((actual / expected - 1.0).abs() < 1e-4, "{style:?}: {actual} is not {expected}");
    }
}
