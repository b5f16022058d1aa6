//! Theorems about the perceptron, on seeded random points. Whole coordinates keep the sums exact.

use hoglet::Config;
use hoglet::experiment::{Demo, Points, demo};
use hoglet::perceptron::{KernelKind, Learner};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Labelled = Vec<([i64; 2], i64)>;

fn has_both_classes(points: &Labelled) -> bool {
    points.iter().any(|point| point.1 != points[0].1)
}

fn any_points(most: usize) -> impl Strategy<Value = Labelled> {
    let point = ([-4i64..=4, -4i64..=4], prop_oneof![Just(-1), Just(1)]);
    prop::collection::vec(point, 2..=most).prop_filter("one class", has_both_classes)
}

/// Points, and the w and b of a line that separates them.
fn separable_points() -> impl Strategy<Value = (Labelled, [i64; 3])> {
    let places = prop::collection::vec([-9i64..=9, -9i64..=9], 2..30);
    let labelled = (places, [-4i64..=4, -4i64..=4, -9i64..=9]).prop_map(|(places, line)| {
        let sides = places.into_iter().map(|x| (x, score(line, x).signum()));
        (sides.filter(|point| point.1 != 0).collect(), line)
    });
    labelled.prop_filter("one class", |(points, _)| has_both_classes(points))
}

fn score([w1, w2, b]: [i64; 3], x: [i64; 2]) -> i64 {
    w1 * x[0] + w2 * x[1] + b
}

fn follow(points: &Labelled, learner: Learner, kernel: Option<KernelKind>, epochs: u64) -> Demo {
    let text = String::from_iter(points.iter().map(|([x1, x2], y)| format!("{x1},{x2},{y}\n")));
    let mut config = Config::default();
    let settings = &mut config.train.perceptron;
    (settings.learner, settings.kernel, settings.epochs) = (Some(learner), kernel, Some(epochs));
    demo(&config, Points::parse("points", &text).unwrap(), &Default::default()).unwrap()
}

/// The dual form as the textbook states it: each update's point, from 1, and the b and the loss
/// after it; and α.
fn by_gram_matrix(
    points: &Labelled,
    kernel: fn(i64) -> i64,
    epochs: u64,
) -> (Vec<(usize, f64, f64)>, Vec<f64>) {
    let gram_row = |a: [i64; 2]| points.iter().map(move |(b, _)| kernel(a[0] * b[0] + a[1] * b[1]));
    let gram = Vec::from_iter(points.iter().map(|point| Vec::from_iter(gram_row(point.0))));
    let (all, mut alpha, mut b, mut trace) =
        (0..points.len(), vec![0; points.len()], 0, Vec::new());
    let lead = |alpha: &[i64], b: i64, i: usize| {
        points[i].1 * (all.clone().map(|j| alpha[j] * points[j].1 * gram[j][i]).sum::<i64>() + b)
    };
    for i in (0..epochs).flat_map(|_| all.clone()) {
        if lead(&alpha, b, i) <= 0 {
            alpha[i] += 1;
            b += points[i].1;
            let loss: i64 = all.clone().map(|k| -lead(&alpha, b, k).min(0)).sum();
            trace.push((i + 1, b as f64, loss as f64));
        }
    }
    (trace, alpha.into_iter().map(|count| count as f64).collect())
}

fn outline(demo: &Demo) -> (Vec<(usize, f64, f64)>, Vec<f64>) {
    let trace = demo.trace.iter().map(|step| (step.point, step.b, step.loss));
    (trace.collect(), demo.alpha.clone().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1962),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn updates_never_exceed_novikoffs_bound((points, line) in separable_points()) {
        let result = follow(&points, Learner::Primal, None, 1_000_000);
        prop_assert!(result.converged && result.separable && result.wrong == 0);

        let bound_of = |line: [i64; 3]| {
            let radius = points.iter().map(|([a, b], _)| a * a + b * b + 1).max().unwrap();
            let lead = points.iter().map(|&(x, y)| y * score(line, x)).min().unwrap();
            (radius * line.iter().map(|value| value * value).sum::<i64>()) as f64 / lead.pow(2) as f64
        };
        let ([w1, w2], bound) = (result.w.unwrap(), result.novikoff.unwrap().bound);
        prop_assert_eq!(bound, bound_of([w1, w2, result.b].map(|value| value as i64)));
        prop_assert!(result.updates as f64 <= bound.min(bound_of(line)));
    }

    #[test]
    fn primal_dual_and_the_gram_matrix_agree(points in any_points(12)) {
        let [primal, dual] = [Learner::Primal, Learner::Dual].map(|form| follow(&points, form, None, 30));
        prop_assert_eq!(&primal.trace, &dual.trace);
        prop_assert_eq!(primal.w, dual.trace.last().unwrap().w);
        prop_assert_eq!(outline(&dual), by_gram_matrix(&points, |dot| dot, 30));
    }

    #[test]
    fn a_polynomial_kernel_agrees_with_its_gram_matrix(points in any_points(12)) {
        let dual = follow(&points, Learner::Dual, Some(KernelKind::Poly), 30);
        prop_assert_eq!(outline(&dual), by_gram_matrix(&points, |dot| (1 + dot).pow(2), 30));
    }

    #[test]
    fn points_are_called_separable_just_when_training_converges(points in any_points(6)) {
        let result = follow(&points, Learner::Primal, None, 60_000);
        prop_assert_eq!(result.separable, result.converged);
    }
}
