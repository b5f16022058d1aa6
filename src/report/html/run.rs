//! The page of a run.

use minijinja::{Value, context};

use super::page::{Page, build_card, build_table};
use crate::experiment::Run;
use crate::features::FeatureSet;
use crate::metrics::Scores;
use crate::perceptron::Decision;
use crate::report::charts::confusion::{ConfusionHeatMap, MAX_TABULATED_CLASSES};
use crate::report::charts::model::{Card, ModelRenderer};
use crate::report::charts::run::{build_learning_curve, build_spread_chart};
use crate::report::format::{
    count_seeds, format_accuracy, format_duration, format_kernel, format_labelled_source,
    format_mean, format_number, format_percent, format_range, format_splits, get_single_run_hint,
    list_run_fields,
};
use crate::text::thousands;

/// The most frequent mistakes that are listed beside a confusion matrix without counts.
const MAX_LISTED_MISTAKES: usize = 10;

/// The page of a run. Its learning curve and its test images need [`Run::details`].
pub fn run(run: &Run, command: &str) -> String {
    let details = run.details.as_ref();
    let spread = run.spread.as_ref().filter(|spread| spread.std.is_some());
    let (extractor, renderer) = (run.model.extractor(), ModelRenderer::new(run));
    let kernel = match run.model.perceptron().decision() {
        Decision::Linear { .. } => None,
        Decision::Kernel { kernel, .. } => Some(format_kernel(Some(*kernel))),
    };
    let hints = get_single_run_hint(run).into_iter().chain(run.hints.iter().map(String::as_str));
    let sections = context! {
        hints => Value::from_iter(hints),
        spread => spread.map(|spread| context! {
            chart => build_spread_chart(run),
            splits => format_splits(run),
            has_repeats => count_seeds(run) > 1,
            mean => format_mean(spread),
            range => format_range(spread),
            first => format_accuracy(run.confusion.correct(), run.test_rows),
        }),
        has_folds => run.folds.is_some(),
        curve => details.map(build_learning_curve),
        classes => build_class_section(run),
        mistake_count => thousands(run.test_rows - run.confusion.correct()),
        mistakes => details.map(|details| Value::from_iter(details.mistakes.iter().map(build_card))),
        hog => extractor.hog_options().map(|hog| context! { signed => hog.signed }),
        has_pixels => extractor.feature_set() != FeatureSet::Hog,
        is_preprocessed => run.config.preprocess != Default::default(),
        power => (extractor.transform().power != 1.0).then(|| format_number(extractor.transform().power)),
        components => extractor.transform().pca.as_ref().map(|_| thousands(extractor.feature_count())),
        samples => details.map(|details| build_gallery(renderer.draw_samples(&details.samples))),
        kernel,
        support_vectors => run.support_vectors.map(thousands),
        model => build_gallery(renderer.draw_model()),
    };
    let mut fields = vec![("Data", format_labelled_source(&run.source, run.classes.len()))];
    fields.extend(list_run_fields(run));
    let [total, train] = [run.seconds.total, run.seconds.train].map(format_duration);
    fields.push(("Time", format!("{total}, of which {train} to train")));
    let page =
        Page { source: &run.source, config: &run.config, command, tiles: list_tiles(run), fields };
    page.render_template("run.html", sections)
}

/// With repeats or folds, the headline figures are their means.
fn list_tiles(run: &Run) -> Vec<[String; 3]> {
    let means =
        run.mean_scores.filter(|_| run.spread.as_ref().is_some_and(|spread| spread.std.is_some()));
    let Run { accuracy, balanced_accuracy, macro_f1, .. } = *run;
    let scores = means.unwrap_or(Scores { accuracy, balanced_accuracy, macro_f1 });
    let (name, remark) = match means {
        Some(_) => ("Mean accuracy", format!("over {}", format_splits(run))),
        None => (
            "Test accuracy",
            format!("{} of {}", thousands(run.confusion.correct()), thousands(run.test_rows)),
        ),
    };
    let make_tile =
        |name: &str, fraction, remark| [name.to_owned(), format_percent(fraction), remark];
    let format_remark = |text: &str| if means.is_some() { remark.clone() } else { text.to_owned() };
    vec![
        make_tile(name, scores.accuracy, remark.clone()),
        make_tile(
            "Baseline",
            run.baseline_accuracy,
            format!("always answering {}", run.baseline_label),
        ),
        make_tile(
            "Balanced accuracy",
            scores.balanced_accuracy,
            format_remark("mean recall of the classes"),
        ),
        make_tile("Macro-F1", scores.macro_f1, format_remark("mean F1 of the classes")),
    ]
}

fn build_gallery(cards: Vec<Card<'_>>) -> Value {
    let to_value =
        |Card { pictures, label }| context! { pictures => Value::from_iter(pictures), label };
    cards.into_iter().map(to_value).collect()
}

/// The confusion matrix and the scores of each class.
fn build_class_section(run: &Run) -> Value {
    let (counts, class_count) = (run.confusion.counts(), run.classes.len());
    let heat_map = ConfusionHeatMap::new(run);
    let get_label = |class: usize| run.classes[class].to_string();
    let mut class_scores = Vec::from_iter(run.class_scores.iter().enumerate());
    let matrix = if class_count <= MAX_TABULATED_CLASSES {
        let build_cell = |actual: usize, predicted: usize| {
            let heat = (heat_map.compute_heat(actual, predicted) * 100.0) as i64;
            context! { count => counts[actual][predicted], heat, is_correct => actual == predicted }
        };
        let build_row = |actual| {
            Value::from_iter((0..class_count).map(|predicted| build_cell(actual, predicted)))
        };
        context! {
            labels => Value::from_iter((0..class_count).map(get_label)),
            has_rotated_labels => class_count > 2 && run.classes.iter().any(|label| label.as_str().len() > 3),
            rows => Value::from_iter((0..class_count).map(build_row)),
        }
    } else {
        class_scores.sort_by(|(_, a), (_, b)| a.f1.total_cmp(&b.f1));
        let rows =
            heat_map.mistakes.iter().take(MAX_LISTED_MISTAKES).map(|&(actual, predicted)| {
                vec![get_label(actual), get_label(predicted), thousands(counts[actual][predicted])]
            });
        context! {
            picture => heat_map.draw_picture(),
            frequent_mistakes => build_table(&["Class", "Predicted", "Images"], &[0, 1], rows.collect()),
        }
    };
    let rows = class_scores.iter().take(MAX_TABULATED_CLASSES).map(|&(class, scores)| {
        let percentages = [scores.precision, scores.recall, scores.f1].map(format_percent);
        [get_label(class), thousands(scores.support)].into_iter().chain(percentages).collect()
    });
    context! {
        count => class_count,
        scores => build_table(&["Class", "Images", "Precision", "Recall", "F1"], &[0], rows.collect()),
        ..matrix
    }
}
