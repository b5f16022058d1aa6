//! One suite for every learner, through linfa's traits.

use std::assert_matches;

use hoglet::Progress;
use hoglet::features::{Extractor, HogOptions, PreprocessOptions};
use hoglet::perceptron::{
    ClassWeight, Decision, KernelKind, Learner, Perceptron, PerceptronError, PerceptronParams,
    StopReason, TrainOptions,
};
use linfa::prelude::*;
use ndarray::{Array1, Array2, Axis, Ix1, array};

use crate::support::{EXPECTED, digits, make_digits_directory, parse};

fn make_hog_dataset(rows: std::ops::Range<usize>) -> Dataset<f32, usize, Ix1> {
    let (images, labels) = digits(rows);
    Dataset::new(
        HogOptions::default().plan().unwrap().compute(images).unwrap(),
        Array1::from(labels.to_vec()),
    )
}

fn list_named_learners() -> impl Iterator<Item = (Learner, PerceptronParams)> {
    let with_kernels = [
        (Learner::Dual, KernelKind::Poly),
        (Learner::Dual, KernelKind::Rbf),
        (Learner::Kernel, KernelKind::Poly),
        (Learner::Kernel, KernelKind::Linear),
    ];
    let with_kernels = with_kernels
        .map(|(learner, kernel)| (learner, PerceptronParams::new(learner).kernel(kernel)));
    let defaults = Learner::ALL.map(|learner| (learner, PerceptronParams::new(learner)));
    (defaults.into_iter().chain(with_kernels)).map(|(learner, params)| {
        (learner, params.epochs(8).batch_size(64).max_iteration(20_000).max_correct_count(20_000))
    })
}

fn list_learners() -> impl Iterator<Item = PerceptronParams> {
    list_named_learners().map(|(_, params)| params)
}

fn compute_accuracy(model: &Perceptron<usize>, test: &Dataset<f32, usize, Ix1>) -> f64 {
    let predicted = model.predict(&test.records);
    predicted.iter().zip(&test.targets).filter(|(a, b)| a == b).count() as f64
        / predicted.len() as f64
}

fn get_peer_accuracy(name: &str) -> f64 {
    parse(&EXPECTED["peers"][name])
}

/// Trains on one thread and on three, and asserts that the models and their scores are equal.
fn fit_at_two_thread_counts(
    params: &PerceptronParams,
    train: &Dataset<f32, usize, Ix1>,
) -> Perceptron<usize> {
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let model = params.fit(train).unwrap();
            (model.decision_function(&train.records.slice(ndarray::s![..700, ..])).unwrap(), model)
        })
    });
    assert!(one == three, "{params:?}");
    one.1
}

/// Points in the unit square, labelled by a 2×2 chequerboard, with every `flip_interval`th label flipped.
fn make_chequerboard(
    rows: std::ops::Range<usize>,
    flip_interval: usize,
) -> Dataset<f32, usize, Ix1> {
    let points = Array2::from_shape_fn((rows.len(), 2), |(row, axis)| {
        ((rows.start + row) as f64 * [0.754_877_666_2, 0.569_840_291][axis]).fract() as f32
    });
    let labels = points.rows().into_iter().enumerate().map(|(row, point)| {
        usize::from((point[0] > 0.5) ^ (point[1] > 0.5) ^ ((row + 1) % flip_interval == 0))
    });
    let labels = Array1::from_iter(labels);
    Dataset::new(points, labels)
}

#[test]
fn equals_a_plain_numpy_perceptron() {
    for case in EXPECTED["learners"].as_array().unwrap() {
        let rows: usize = parse(&case["rows"]);
        let pixels = |rows| {
            Extractor::raw(28.into(), PreprocessOptions::default())
                .unwrap()
                .compute(digits(rows).0)
                .unwrap()
        };
        let train = Dataset::new(pixels(0..rows), Array1::from(digits(0..rows).1.to_vec()));
        let model = PerceptronParams::from(parse::<TrainOptions>(&case["options"]))
            .seed(7)
            .fit(&train)
            .unwrap();
        assert_eq!(model.training().updates, case["updates"], "{}", case["options"]);
        let expected = Array1::from(parse::<Vec<Vec<f64>>>(&case["scores"]).concat());
        let errors =
            &model.decision_function(&pixels(rows..rows + 5)).unwrap().flatten() - &expected;
        assert!(errors.dot(&errors) < 1e-9 * expected.dot(&expected), "{}", case["options"]);
    }
}

#[test]
fn learns_ten_classes_as_well_as_scikit_learn_at_any_thread_count() {
    let (train, test) = (make_hog_dataset(0..2500), make_hog_dataset(5000..7000));
    for (learner, params) in list_named_learners() {
        let accuracy = compute_accuracy(&fit_at_two_thread_counts(&params, &train), &test);
        // The last weights vary by a few points from one update to the next, and their mean does not.
        let floor = if !matches!(learner, Learner::Averaged | Learner::Kernel) {
            get_peer_accuracy("perceptron") - 0.03
        } else {
            get_peer_accuracy("linear_svc") - 0.01
        };
        assert!(accuracy > floor, "{accuracy} is not above {floor}: {params:?}");
    }
}

#[test]
fn averaged_matches_linear_svc_on_few_unbalanced_rows() {
    let (all, test) = (make_hog_dataset(0..1000), make_hog_dataset(5000..7000));
    let rows = Vec::from_iter((0..1000).filter(|&row| row % (all.targets[row] + 1) == 0));
    let train =
        Dataset::new(all.records.select(Axis(0), &rows), all.targets.select(Axis(0), &rows));
    let model = PerceptronParams::new(Learner::Averaged).fit(&train).unwrap();
    let accuracy = compute_accuracy(&model, &test);
    assert!(accuracy > get_peer_accuracy("linear_svc_unbalanced") - 0.005, "{accuracy}");
}

#[test]
fn averaged_ignores_the_offset_and_scale_of_the_features() {
    let train = make_hog_dataset(0..400);
    let [original, moved] = [(1.0, 0.0), (1024.0, 3000.0)].map(|(scale, offset)| {
        let records = train.records.mapv(|value| f64::from(value) * scale + offset);
        let train = Dataset::new(records, train.targets.clone());
        let model = PerceptronParams::new(Learner::Averaged).fit(&train).unwrap();
        (*model.training(), model.predict(&train.records))
    });
    assert_eq!(original, moved);
}

#[test]
fn the_learning_step_only_scales_the_scores() {
    let train = make_hog_dataset(0..300);
    for params in list_learners() {
        let [unit, small] = [1.0, 1.0 / 1024.0].map(|step| {
            let model = params.clone().learning_step(step).fit(&train).unwrap();
            model.decision_function(&train.records).unwrap() / step
        });
        assert!(unit == small, "{params:?}");
    }
}

#[test]
fn the_quantized_kernel_matches_an_svm_at_any_thread_count() {
    let (train, test) = (make_hog_dataset(0..5000), make_hog_dataset(5000..7000));
    let model = fit_at_two_thread_counts(&PerceptronParams::new(Learner::Kernel), &train);
    let accuracy = compute_accuracy(&model, &test);
    // 0.005 is 10 of the 2,000 test rows, 1.5 standard errors of either accuracy.
    assert!(accuracy > get_peer_accuracy("svc") - 0.005, "{accuracy}");
}

#[test]
fn the_quantized_kernel_is_as_accurate_without_simd() {
    let directory = make_digits_directory(6500);
    let [native, portable] = ["", "scalar"].map(|instruction_set| {
        let mut command = directory.build_command("run digits.csv --learner kernel --json");
        let output = command.env("HOGLET_SIMD", instruction_set).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["accuracy"]
            .as_f64()
            .unwrap()
    });
    assert!((native - portable).abs() < 0.004, "{native} and {portable}");
}

#[test]
fn shrinking_tolerates_noisy_labels() {
    // If the correct rows stayed skipped, the model would fit the flipped ones.
    let (train, test) = (make_chequerboard(0..6000, 13), make_chequerboard(6000..8000, usize::MAX));
    let model = PerceptronParams::new(Learner::Kernel).fit(&train).unwrap();
    let accuracy = compute_accuracy(&model, &test);
    assert!(accuracy > 0.96, "{accuracy}");
}

#[test]
fn an_outlier_does_not_coarsen_the_kernel() {
    let (mut train, test) =
        (make_chequerboard(0..6000, usize::MAX), make_chequerboard(6000..8000, usize::MAX));
    // At this row's scale, every other row would round to one point.
    train.records[[1, 0]] = 1e4;
    let model = PerceptronParams::new(Learner::Kernel).kernel_gamma(20.0).fit(&train).unwrap();
    let accuracy = compute_accuracy(&model, &test);
    assert!(accuracy > 0.98, "{accuracy}");
}

#[test]
fn balanced_weights_raise_the_recall_of_a_rare_class() {
    // The classes overlap: one row in 20 is uniform on [0.5, 1.5], and the others on [0, 1].
    let labels = Array1::from_iter((0..5000).map(|row| usize::from(row % 20 == 0)));
    let records = Array2::from_shape_fn((5000, 1), |(row, _)| {
        (row as f64 * 0.754_877_666_2).fract() + 0.5 * labels[row] as f64
    });
    let train = Dataset::new(records, labels);
    for learner in [Learner::Averaged, Learner::Kernel] {
        let [plain, balanced] = [ClassWeight::None, ClassWeight::Balanced].map(|class_weight| {
            let model =
                PerceptronParams::new(learner).class_weight(class_weight).fit(&train).unwrap();
            model.predict(&train.records).iter().step_by(20).sum::<usize>()
        });
        assert!(balanced > plain + 25, "{learner}: {balanced} and {plain} of 250");
    }
}

#[test]
fn logistic_regression_matches_converged_scikit_learn() {
    let comparison = make_digits_directory(1500).run_json("compare digits.csv --repeats 1");
    for features in ["raw", "hog"] {
        let mut results = comparison["results"].as_array().unwrap().iter();
        let result = results
            .find(|row| row["learner"] == "logistic" && row["features"] == features)
            .unwrap();
        let error =
            result["mean"].as_f64().unwrap() - get_peer_accuracy(&format!("logistic_{features}"));
        assert!(error.abs() < 0.005, "{result}");
    }
}

#[test]
fn stops_when_interrupted() {
    let (train, progress) = (make_hog_dataset(0..100), Progress::default());
    progress.request_stop();
    for params in list_learners() {
        let result = params.check().unwrap().fit_with_progress(&train.view(), &progress);
        assert_matches!(result, Err(PerceptronError::Interrupted));
    }
}

#[test]
fn round_trips_through_serde_and_rejects_inconsistent_shapes() {
    let train = make_hog_dataset(0..60);
    for params in list_learners() {
        let model = params.fit(&train).unwrap();
        let json = serde_json::to_value(&model).unwrap();
        assert!(parse::<Perceptron<usize>>(&json) == model, "{params:?}");
        for (key, value) in [("feature_count", 7.into()), ("classes", serde_json::json!([0, 1]))] {
            let mut json = json.clone();
            json[key] = value;
            assert!(serde_json::from_value::<Perceptron<usize>>(json).is_err(), "{key}");
        }
    }
}

#[test]
fn another_seed_gives_another_model_unless_the_order_is_fixed() {
    let train = make_hog_dataset(0..300);
    for learner in Learner::ALL {
        let [first, second] =
            [1, 2].map(|seed| PerceptronParams::new(learner).seed(seed).fit(&train).unwrap());
        assert_eq!(
            first == second,
            matches!(learner, Learner::Primal | Learner::Dual),
            "{learner}"
        );
    }
}

#[test]
fn rejects_bad_data() {
    for params in list_learners() {
        let fit = |records: Array2<f64>, targets: Array1<usize>| {
            params.fit(&Dataset::new(records, targets)).unwrap_err()
        };
        assert_matches!(fit(Array2::zeros((0, 2)), array![]), PerceptronError::Empty);
        assert_matches!(fit(Array2::zeros((2, 0)), array![0, 1]), PerceptronError::Empty);
        assert_matches!(fit(array![[1.0], [2.0]], array![3, 3]), PerceptronError::OneClass);
        assert_matches!(
            fit(array![[1.0], [2.0]], array![0, 1, 1]),
            PerceptronError::Unpaired { rows: 2, targets: 3 }
        );
        for bad in [f64::NAN, f64::INFINITY] {
            assert_matches!(
                fit(array![[1.0, 2.0], [3.0, bad]], array![0, 1]),
                PerceptronError::NotFinite { row: 1, column: 1, .. }
            );
        }
        assert_matches!(
            fit(array![[1e200], [-1e200]], array![0, 1]),
            PerceptronError::Overflow,
            "{params:?}"
        );
    }
}

#[test]
fn rejects_illegal_settings() {
    let illegal_setters: [fn(PerceptronParams) -> PerceptronParams; 9] = [
        |params| params.learning_step(0.0),
        |params| params.learning_step(f64::NAN),
        |params| params.max_iteration(0),
        |params| params.batch_size(0),
        |params| params.epochs(0),
        |params| params.margin(-1.0),
        |params| params.kernel_gamma(0.0),
        |params| params.degree(0),
        |params| params.coef0(f64::INFINITY),
    ];
    let train = Dataset::new(array![[0.0], [1.0]], array![0, 1]);
    for params in list_learners() {
        for set_illegal in illegal_setters {
            assert_matches!(
                set_illegal(params.clone()).fit(&train),
                Err(PerceptronError::Setting(_))
            );
        }
    }
}

#[test]
fn rejects_a_model_that_exceeds_memory() {
    // Half a million classes of as many rows need two terabytes of scores.
    let rows = 500_000;
    let train = Dataset::new(Array2::<f32>::ones((rows, 1)), Array1::from_iter(0..rows));
    assert_matches!(
        PerceptronParams::new(Learner::Kernel).fit(&train),
        Err(PerceptronError::Memory(_))
    );
}

#[test]
fn returns_string_labels_and_checks_the_number_of_features() {
    let train = Dataset::new(
        array![[4.0, 0.0], [0.0, 4.0], [-4.0, -4.0]],
        array!["east", "north", "south-west"],
    );
    for params in list_learners() {
        let model = params.fit(&train).unwrap();
        assert_eq!(model.predict(&train), train.targets);
        assert_matches!(
            model.decision_function(&array![[1.0]]),
            Err(PerceptronError::WrongFeatureCount { found: 1, needed: 2 })
        );
    }
}

#[test]
fn scores_rows_of_every_length_exactly() {
    for length in 1..=65 {
        let row = Array1::from_iter((1..=length).map(|value| value as f32));
        let train = Dataset::new(ndarray::stack![Axis(0), row, -&row], array![1, 0]);
        // The first row sets w to itself and b to 1; after that, only a length of 1 errs again.
        let model = PerceptronParams::new(Learner::Primal).fit(&train).unwrap();
        let squares = f64::from(length * (length + 1) * (2 * length + 1) / 6);
        let expected = if length == 1 { 2.0 } else { squares + 1.0 };
        assert_eq!(
            model.decision_function(&train.records).unwrap()[[0, 0]],
            expected,
            "length {length}"
        );
    }
}

#[test]
fn the_dual_form_makes_the_primal_forms_updates() {
    // Whole numbers keep every sum exact, in weights and in kernel values alike.
    let (images, labels) = digits(0..2200);
    let records =
        images.mapv(|pixel| f32::from(pixel / 64)).into_shape_with_order((2200, 784)).unwrap();
    let train = Dataset::new(records, Array1::from(labels.to_vec()));
    let primal = PerceptronParams::new(Learner::Primal).fit(&train).unwrap();
    let dual = PerceptronParams::new(Learner::Dual)
        .kernel(KernelKind::Poly)
        .degree(1)
        .coef0(0.0)
        .fit(&train)
        .unwrap();
    assert_matches!(dual.decision(), Decision::Kernel { .. });
    assert_eq!(primal.training().stop_reason, StopReason::Converged);
    assert_eq!(primal.training(), dual.training());
    assert_eq!(
        primal.decision_function(&train.records).unwrap(),
        dual.decision_function(&train.records).unwrap()
    );
}

#[test]
fn cross_validates_with_linfa() {
    let mut dataset = make_hog_dataset(0..1500);
    let learners = [Learner::Averaged, Learner::Kernel].map(PerceptronParams::new);
    let accuracies = dataset
        .cross_validate_single(3, &learners, |predicted, truth| {
            Ok(predicted.confusion_matrix(truth)?.accuracy())
        })
        .unwrap();
    assert!(accuracies.iter().all(|&accuracy| accuracy > 0.9), "{accuracies}");
}
