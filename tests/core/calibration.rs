//! Probabilities, from synthetic scores whose true probabilities are known, and from trained models.

use hoglet::perceptron::Calibration;
use hoglet::{Model, Progress};
use ndarray::{Array2, ArrayView2, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{TestDirectory, csv, digits, make_digits_directory};

/// The highest probability of each row, and whether its class is the target.
fn list_outcomes(probabilities: ArrayView2<f64>, targets: &[usize]) -> Vec<(f64, bool)> {
    let rows = probabilities.rows().into_iter().zip(targets);
    rows.map(|(row, &target)| {
        let highest = row.fold(0.0, |highest, &value| value.max(highest));
        (highest, row[target] == highest)
    })
    .collect()
}

/// The expected calibration error, over ten bins of equal width.
fn compute_calibration_error(outcomes: &[(f64, bool)]) -> f64 {
    let mut bins = [0.0; 10];
    for &(probability, is_correct) in outcomes {
        bins[((probability * 10.0) as usize).min(9)] += f64::from(is_correct) - probability;
    }
    bins.iter().map(|sum| sum.abs()).sum::<f64>() / outcomes.len() as f64
}

#[test]
fn recovers_known_probabilities_at_any_scale() {
    // Of 1,000 rows with the gap g, the best of four classes is correct in 1000 / (1 + 2 exp(−g)).
    let compute_expected = |gap: f64| 1.0 / (1.0 + 2.0 * (-gap).exp());
    for scale in [1e-9, 1.0, 1e9] {
        let scores = Array2::from_shape_fn((5000, 4), |(row, class)| {
            scale * [0.1 + (row / 1000) as f64, 0.0, -1.0, -2.0][class]
        });
        let targets = Vec::from_iter((0..5000).map(|row| {
            usize::from((row % 1000) as f64 >= 1000.0 * compute_expected(0.1 + (row / 1000) as f64))
        }));
        let probabilities =
            Calibration::fit(scores.view(), &targets).compute_probabilities(scores.view());
        for group in 0..5 {
            let error = probabilities[[group * 1000, 0]] - compute_expected(0.1 + group as f64);
            assert!(error.abs() < 0.003, "scale {scale}, group {group}: {error}");
        }
    }
}

#[test]
fn separable_rows_give_laplaces_rule_of_succession() {
    for row_count in [2, 8, 1000] {
        let targets = Vec::from_iter((0..row_count).map(|row| row % 2));
        let scores = Array2::from_shape_fn((row_count, 1), |(row, _)| [-3.0, 3.0][row % 2]);
        let probabilities =
            Calibration::fit(scores.view(), &targets).compute_probabilities(scores.view());
        let expected = (row_count + 1) as f64 / (row_count + 2) as f64;
        assert!((probabilities[[0, 0]] - expected).abs() < 1e-6, "{probabilities}");
        assert!((probabilities[[1, 1]] - expected).abs() < 1e-6, "{probabilities}");
    }
}

#[test]
fn uninformative_scores_give_equal_probabilities() {
    let always_wrong = (array![[1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]], vec![1, 2, 0]);
    for (scores, targets) in
        [always_wrong, (Array2::zeros((2, 3)), vec![0, 1]), (Array2::zeros((0, 3)), vec![])]
    {
        let calibration = Calibration::fit(scores.view(), &targets);
        let probabilities = calibration.compute_probabilities(array![[5.0, 1.0, 0.0]].view());
        assert!(
            probabilities.iter().all(|value| (value - 1.0 / 3.0).abs() < 1e-9),
            "{probabilities}"
        );
    }
}

#[test]
fn rejects_stored_values_out_of_range() {
    for (inverse_temperature, tie_odds, key) in
        [(-1.0, 1.0, "inverse_temperature"), (1.0, 0.5, "tie_odds")]
    {
        let stored = json!({ "inverse_temperature": inverse_temperature, "tie_odds": tie_odds });
        let error = serde_json::from_value::<Calibration>(stored).unwrap_err();
        assert!(error.to_string().contains(key), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn probabilities_sum_to_one_and_keep_the_order_of_the_scores(
        scores in prop::collection::vec(-20..20, 3..8),
        inverse_temperature in prop_oneof![0.0..0.5, 0.0..500.0],
        tie_odds in 1.0..10.0,
    ) {
        let stored = json!({ "inverse_temperature": inverse_temperature, "tie_odds": tie_odds });
        let calibration: Calibration = serde_json::from_value(stored).unwrap();
        let matrix = Array2::from_shape_fn((1, scores.len()), |(_, class)| f64::from(scores[class]));
        let probabilities = calibration.compute_probabilities(matrix.view());
        prop_assert!((probabilities.sum() - 1.0).abs() < 1e-9, "{probabilities}");
        for (score, probability) in scores.iter().zip(&probabilities) {
            for (other_score, other_probability) in scores.iter().zip(&probabilities) {
                prop_assert!(score <= other_score || *probability >= other_probability - 1e-12);
            }
        }
    }
}

fn train_and_predict(directory: &TestDirectory, flags: &str) -> Array2<f64> {
    directory.run_ok(&format!("train digits.csv -o model.safetensors {flags}"));
    let model = Model::from_bytes(&directory.read("model.safetensors")).unwrap();
    model.predict_probabilities(digits(10_000..13_000).0, &Progress::default()).unwrap()
}

#[test]
fn saved_models_are_calibrated_on_new_rows() {
    // These models are 77 to 90% correct, and nearly perfect on their training rows.
    let directory = make_digits_directory(500);
    for learner in ["sgd", "primal", "averaged", "kernel"] {
        let probabilities =
            train_and_predict(&directory, &format!("--features raw --learner {learner}"));
        let error = compute_calibration_error(&list_outcomes(
            probabilities.view(),
            digits(10_000..13_000).1,
        ));
        assert!(error < 0.05, "{learner}: {error}");
    }
}

#[test]
fn duplicates_with_random_labels_give_no_confidence() {
    let rows = Vec::from_iter((0..500).map(|row| row % 100));
    let images = digits(0..100).0.select(ndarray::Axis(0), &rows);
    let labels = Vec::from_iter(rows.iter().map(|&row| digits(5000..5100).1[row] % 2));
    let directory = TestDirectory::with_file("digits.csv", csv(images.view(), &labels));
    train_and_predict(&directory, "--learner kernel");
    let model = Model::from_bytes(&directory.read("model.safetensors")).unwrap();
    let probabilities = model.predict_probabilities(images.view(), &Progress::default()).unwrap();
    // Folds that split the duplicates would score 100%, and give these rows about 0.998.
    let outcomes = list_outcomes(probabilities.view(), &labels);
    let mean = outcomes.iter().map(|(probability, _)| probability).sum::<f64>() / 500.0;
    assert!(mean < 0.85, "{mean}");
}

#[test]
fn two_rows_give_no_confidence() {
    let probabilities = train_and_predict(&make_digits_directory(2), "");
    assert!(probabilities.iter().all(|&probability| probability == 0.5), "{probabilities}");
}
