use hoglet::features::{
    Extractor, FeatureSet, HogOptions, Pca, PreprocessOptions, Transform, TransformOptions,
};
use hoglet::perceptron::Learner;
use hoglet::{Model, Size};
use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayView3, Axis, s};

use crate::support::{TestDirectory, csv, digits};

const ALL_STEPS: &str = "--features hog+raw --deskew --set preprocess.normalize_moments=true \
    --set transform.power=0.5 --set transform.raw_weight=0.5 --set transform.components=24 \
    --set train.copies=2 --set train.elastic=1";

fn make_extractor(set: FeatureSet, images: ArrayView3<u8>) -> Extractor {
    Extractor::new(set, HogOptions::default(), PreprocessOptions::default(), Size::of(images))
        .unwrap()
}

fn fit_extractor(set: FeatureSet, components: Option<usize>, images: ArrayView3<u8>) -> Extractor {
    let options = TransformOptions { power: 0.5, raw_weight: 0.25, components };
    make_extractor(set, images).fit_transform(&options, images).unwrap()
}

fn make_split_directory() -> TestDirectory {
    let parts = [("train.csv", 0..150), ("test.csv", 150..250), ("other.csv", 250..350)];
    TestDirectory::with_files(&parts.map(|(name, rows)| {
        let (images, labels) = digits(rows);
        (name, csv(images, labels))
    }))
}

#[track_caller]
fn assert_all_close(actual: ArrayView2<f32>, expected: ArrayView2<f32>, tolerance: f32) {
    assert_eq!(actual.dim(), expected.dim());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
    }
}

#[test]
fn pca_matches_scikit_learn() {
    // `PCA(20, svd_solver="full")` on √(pixel / 255): four variances, the sum of all 20, and the first
    // row. The whole digits take the randomised path, and their 12×12 centres the exact one.
    let cases = [
        (0..28, [6.5922, 4.6292, 3.9696, 3.692], 40.503, [0.8564, 2.0556, -0.734, 1.2791]),
        (8..20, [4.0765, 2.7457, 2.346, 1.9452], 22.595, [-0.0627, -1.6345, -0.3167, -0.4528]),
    ];
    for (crop, expected_variances, expected_total, expected_row) in cases {
        let images = digits(0..300).0.slice_move(s![.., crop.clone(), crop]);
        let features = fit_extractor(FeatureSet::Raw, Some(20), images).compute(images).unwrap();
        let variances = features.var_axis(Axis(0), 1.0);
        assert_eq!(features.ncols(), 20);
        assert!((variances.sum() / expected_total - 1.0).abs() < 2e-3, "{variances}");
        for index in 0..4 {
            assert!((variances[index] - expected_variances[index]).abs() < 2e-3, "{variances}");
            assert!((features[[0, index]] - expected_row[index]).abs() < 0.01, "{features}");
        }
    }
}

#[test]
fn power_applies_to_each_value() {
    let images = ndarray::array![[[0, 51], [102, 255]]];
    for (power, expected) in [(0.5, [0.0, 0.447214, 0.632456, 1.0]), (2.0, [0.0, 0.04, 0.16, 1.0])]
    {
        let options = TransformOptions { power, ..TransformOptions::default() };
        let extractor = make_extractor(FeatureSet::Raw, images.view());
        let features =
            extractor.fit_transform(&options, images.view()).unwrap().compute(images.view());
        assert_all_close(features.unwrap().view(), ndarray::aview2(&[expected]), 1e-6);
    }
}

#[test]
fn hog_raw_concatenates_and_raw_weight_is_the_ratio_of_deviations() {
    let images = digits(0..40).0;
    let [hog, raw, both] = [FeatureSet::Hog, FeatureSet::Raw, FeatureSet::HogRaw]
        .map(|set| make_extractor(set, images).compute(images).unwrap());
    assert_eq!(both, ndarray::concatenate![Axis(1), hog, raw]);
    let features = fit_extractor(FeatureSet::HogRaw, None, images).compute(images).unwrap();
    let (hog, raw) = features.view().split_at(Axis(1), 324);
    let ratio = (raw.var_axis(Axis(0), 0.0).sum() / hog.var_axis(Axis(0), 0.0).sum()).sqrt();
    assert!((ratio - 0.25).abs() < 1e-4, "{ratio}");
}

#[test]
fn components_stop_at_the_rank_and_then_lose_nothing() {
    let images = digits(0..12).0;
    let extractor = fit_extractor(FeatureSet::HogRaw, Some(100), images);
    assert_eq!((extractor.feature_count(), extractor.descriptor_length()), (11, 324 + 784));
    let reconstructed =
        extractor.reconstruct_descriptors(extractor.compute(images).unwrap().view());
    let descriptors = make_extractor(FeatureSet::HogRaw, images).compute(images).unwrap();
    assert_all_close(reconstructed.view(), descriptors.view(), 1e-3);
}

#[test]
fn identical_images_give_finite_features() {
    for (image_count, set) in [(1, FeatureSet::Hog), (5, FeatureSet::HogRaw)] {
        let images = Array3::from_elem((image_count, 28, 28), 7);
        let features = fit_extractor(set, Some(8), images.view()).compute(digits(0..3).0).unwrap();
        assert!(features.ncols() > 0 && features.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn backprojected_weights_give_the_same_score_differences() {
    let images = digits(0..40).0;
    let extractor = fit_extractor(FeatureSet::HogRaw, Some(6), images);
    let weights = ndarray::array![[1.0, -2.0, 0.5, 3.0, 0.0, -1.0]];
    let scores = extractor.compute(images).unwrap().mapv(f64::from).dot(&weights.row(0));
    let roots = make_extractor(FeatureSet::HogRaw, images).compute(images).unwrap().sqrt();
    let offsets =
        roots.mapv(f64::from).dot(&extractor.backproject_weights(weights.view()).row(0)) - scores;
    assert!(offsets.std(0.0) < 1e-4, "{offsets}");
}

#[test]
fn a_row_has_the_same_features_alone_and_in_a_batch() {
    let images = digits(0..300).0;
    let extractor = fit_extractor(FeatureSet::Raw, Some(10), images.slice(s![..50, .., ..]));
    let batch = extractor.compute(images).unwrap();
    for row in [0, 7, 255, 299] {
        let alone = extractor.compute(images.slice(s![row..=row, .., ..])).unwrap();
        assert_eq!(alone.row(0), batch.row(row));
    }
}

#[test]
fn rejects_an_invalid_stored_transform() {
    let with_pca = |mean_length, shape, value| Transform {
        pca: Some(Pca {
            mean: Array1::zeros(mean_length),
            components: Array2::from_elem(shape, value),
        }),
        ..Transform::default()
    };
    let extractor = Extractor::raw(2.into(), PreprocessOptions::default()).unwrap();
    assert_eq!(
        extractor.clone().with_transform(with_pca(4, (3, 4), 0.5)).unwrap().feature_count(),
        3
    );
    for (transform, key) in [
        (Transform { power: 0.0, ..Transform::default() }, "transform.power"),
        (Transform { raw_scale: 2.0, ..Transform::default() }, "transform.raw_scale"),
        (with_pca(3, (3, 4), 0.5), "transform.components"),
        (with_pca(4, (3, 5), 0.5), "transform.components"),
        (with_pca(4, (0, 4), 0.5), "transform.components"),
        (with_pca(4, (3, 4), f32::NAN), "transform.components"),
    ] {
        let message = extractor.clone().with_transform(transform).unwrap_err().to_string();
        assert!(message.contains(key), "{message}");
    }
}

#[test]
fn rejects_settings_out_of_range() {
    let directory = make_split_directory();
    for (key, value, rule) in [
        ("transform.power", "0", "from 0.1 to 2"),
        ("transform.components", "0", "from 1 to 2048"),
        ("transform.raw_weight", "-1", "from 0.001 to 1000"),
        ("train.elastic", "nan", "from 0 to 1024"),
    ] {
        let flags = format!("--features hog+raw --set train.copies=1 --set {key}={value}");
        directory.assert_fails(&format!("run train.csv {flags}"), &[key, rule]);
    }
}

#[test]
fn every_learner_trains_with_every_step_and_its_model_repeats_the_run() {
    let directory = make_split_directory();
    let (images, labels) = digits(150..250);
    for learner in Learner::ALL {
        let limit = match learner {
            Learner::Sgd | Learner::MiniBatch => "",
            _ => "--epochs 10",
        };
        let result = directory.run_json(&format!(
            "run train.csv --test test.csv --learner {learner} {limit} {ALL_STEPS} --save m.safetensors"
        ));
        assert_eq!(result["feature_count"], 24);
        let accuracy = result["accuracy"].as_f64().unwrap();
        assert!(accuracy >= 0.85, "{learner}: {accuracy}");
        let predictions =
            Model::load(directory.path("m.safetensors")).unwrap().predict(images).unwrap();
        let answers = predictions.iter().map(|prediction| prediction.label.as_integer().unwrap());
        let correct_count =
            answers.zip(labels).filter(|&(answer, &label)| answer == label as i64).count();
        assert_eq!(correct_count as f64 / 100.0, accuracy, "{learner}");
    }
}

#[test]
fn the_model_depends_on_neither_the_test_rows_nor_the_thread_count() {
    let directory = make_split_directory();
    let models = ["test.csv --threads 1", "other.csv --threads 3"].map(|flags| {
        directory.run_ok(&format!("run train.csv --test {flags} {ALL_STEPS} --save m.safetensors"));
        Model::load(directory.path("m.safetensors")).unwrap()
    });
    assert!(models[0].extractor().transform().pca.is_some());
    assert_eq!(models[0].extractor().transform(), models[1].extractor().transform());
    assert_eq!(models[0].perceptron().decision(), models[1].perceptron().decision());
}
