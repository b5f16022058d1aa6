//! HOG features and two perceptrons in linfa's cross-validation.

use hoglet::data::{DataOptions, Part, load_part};
use hoglet::features::HogOptions;
use hoglet::perceptron::{Learner, PerceptronParams};
use linfa::prelude::*;
use ndarray::Array1;

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let hog = HogOptions { bins: 12, signed: true, ..HogOptions::default() };
    let source = DataOptions { source: "builtin:mnist".into(), ..DataOptions::default() };
    let digits = load_part(&source, Part::Train, hog.window)?;

    let records = hog.plan()?.compute(digits.images.view())?;
    let targets = Array1::from(digits.require_labels()?.indices().to_vec());
    let learners = [Learner::Averaged, Learner::Kernel];
    let accuracies = Dataset::new(records, targets).cross_validate_single(
        3,
        &learners.map(PerceptronParams::new),
        |predicted, truth| Ok(predicted.confusion_matrix(truth)?.accuracy()),
    )?;
    for (learner, accuracy) in learners.iter().zip(accuracies) {
        println!("{learner}: {accuracy:.4}");
    }
    Ok(())
}
