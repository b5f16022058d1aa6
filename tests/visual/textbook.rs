//! The values of Li Hang's examples 2.1 and 2.2, and of two more that were worked out exactly.

use serde_json::{Value, json};

use crate::harness::{TestDirectory, assert_contains};

fn demo(arguments: &str) -> Value {
    TestDirectory::new().run_json(&format!("demo {arguments}"))
}

fn column(demo: &Value, key: &str) -> Value {
    demo["trace"].as_array().unwrap().iter().map(|step| step[key].clone()).collect()
}

#[test]
fn both_forms_follow_the_book_step_by_step() {
    for learner in ["primal", "dual"] {
        let book = demo(&format!("builtin:book --learner {learner}"));
        assert_eq!(column(&book, "point"), json!([1, 3, 3, 3, 1, 3, 3]));
        assert_eq!(column(&book, "w"), json!([3., 2., 1., 0., 3., 2., 1.].map(|w| [w, w])));
        assert_eq!(column(&book, "b"), json!([1., 0., -1., -2., -1., -2., -3.]));
        assert_eq!(column(&book, "loss"), json!([7., 4., 1., 4., 5., 2., 0.]));
        assert_eq!(book["trace"][3]["alpha"], json!([1., 0., 3.]));
        assert_eq!([&book["w"], &book["b"]], [&json!([1., 1.]), &json!(-3.)]);
        assert_eq!(book["alpha"], json!([2., 0., 5.]));
        assert_eq!(book["gram"], json!([[18., 21., 6.], [21., 25., 7.], [6., 7., 2.]]));
        assert_eq!([&book["updates"], &book["converged"]], [&json!(7), &json!(true)]);
        let (radius, margin) = (26f64.sqrt(), 1.0 / 11f64.sqrt());
        assert_eq!(book["novikoff"], json!({ "radius": radius, "margin": margin, "bound": 286. }));
        assert_eq!(book["config"]["train"]["learner"], learner);
    }
}

#[test]
fn the_fourth_point_takes_26_updates() {
    for learner in ["primal", "dual"] {
        let book = demo(&format!("builtin:book4 --learner {learner}"));
        assert_eq!(book["updates"], 26);
        assert_eq!([&book["w"], &book["b"]], [&json!([-5., 9.]), &json!(-6.)]);
        assert_eq!(book["alpha"], json!([9., 1., 11., 5.]));
    }
}

#[test]
fn no_line_separates_xor() {
    let xor = demo("builtin:xor");
    assert_eq!([&xor["converged"], &xor["separable"]], [false, false]);
    assert_eq!([&xor["epochs"], &xor["updates"]], [1000, 4000]);
    assert_eq!(xor["trace"].as_array().unwrap().len(), 4000);
    assert!(xor["novikoff"].is_null());

    let text = TestDirectory::new().run_ok("demo builtin:xor");
    assert_contains(&text, &["did not converge"]);
    assert_contains(&text, &["No line separates"]);
    assert_contains(&text, &["shortened to 60 of the 4,000 updates"]);
    assert!(text.lines().count() < 100);
}

#[test]
fn a_polynomial_kernel_separates_xor() {
    for flags in ["--learner dual --kernel poly", "--kernel poly"] {
        let xor = demo(&format!("builtin:xor {flags}"));
        assert_eq!([&xor["updates"], &xor["converged"]], [&json!(25), &json!(true)]);
        assert_eq!([&xor["alpha"], &xor["b"]], [&json!([8., 6., 6., 5.]), &json!(-1.)]);
        assert_eq!(xor["gram"][3], json!([1., 4., 4., 9.]));
        assert!(xor["w"].is_null());
        // R² = 9 + 1; y f(x) is 2, 1, 1 and 6, so ‖(w, b)‖² = Σ α y f(x) = 58.
        assert_eq!(xor["novikoff"]["bound"], 580.0);
    }
}

#[test]
fn the_averaged_coefficients_and_the_gram_matrix_separate_xor() {
    let xor = demo("builtin:xor --learner kernel --set train.kernel_gamma=2");
    let (labels, number) = ([-1.0, 1.0, 1.0, -1.0], |value: &Value| value.as_f64().unwrap());
    assert_eq!(number(&xor["gram"][0][3]), (-4f64).exp());
    for (i, label) in labels.iter().enumerate() {
        let term = |j: usize| number(&xor["alpha"][j]) * labels[j] * number(&xor["gram"][j][i]);
        assert!(label * ((0..4).map(term).sum::<f64>() + number(&xor["b"])) > 0.0);
    }
    assert_eq!(xor["wrong"], 0);
}

#[test]
fn the_learning_step_scales_the_model_and_not_the_bound() {
    let book = demo("--learning-step 0.5");
    assert_eq!([&book["w"], &book["alpha"]], [&json!([0.5, 0.5]), &json!([1., 0., 2.5])]);
    assert_eq!(book["novikoff"]["bound"], 286.0);
}

#[test]
fn too_few_sweeps_are_not_blamed_on_the_points() {
    assert_contains(
        &TestDirectory::new().run_ok("demo builtin:book4 --epochs 2"),
        &["A line does separate"],
    );
}

#[test]
fn a_very_long_trace_keeps_its_start_and_its_end() {
    let updates = column(&demo("builtin:xor --epochs 30000"), "update");
    assert_eq!(updates.as_array().unwrap().len(), 100);
    assert_eq!([&updates[0], &updates[49], &updates[99]], [1, 50, 120_000]);
}

#[test]
fn refuses_settings_that_it_would_ignore() {
    for (flags, message) in [
        ("--learner primal --kernel rbf", "--kernel: it has no effect"),
        ("--set train.degree=3", "--kernel poly"),
        ("--set train.margin=1", "no effect"),
        ("--set train.copies=2", "about images"),
        ("--set hog.bins=4", "about images"),
        ("--seed 1", "only --learner kernel"),
        ("--set train.learner=sgd", "primal, dual and kernel"),
        ("--epochs 0", "train.epochs is 0"),
        ("builtin:mnist", "builtin:book4"),
    ] {
        TestDirectory::new().assert_fails(&format!("demo {flags}"), &[message]);
    }
}
