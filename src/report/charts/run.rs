//! The charts of a run.

use crate::experiment::{CurvePoint, Details, Run};
use crate::report::drawing::chart::{Chart, Mark, Style};
use crate::report::drawing::scale::{Scale, compute_extent};
use crate::report::drawing::svg::Color;
use crate::text::thousands;

/// The accuracy of each seed or fold, if there are several.
pub(crate) fn build_spread_chart(run: &Run) -> Option<Chart> {
    let spread = run.spread.as_ref().filter(|spread| spread.std.is_some())?;
    let (name, unit) = if run.folds.is_some() { ("folds", "fold") } else { ("repeats", "seed") };
    let scale = Scale::new_linear([100.0 * spread.min, 100.0 * spread.max], 5).in_percent();
    let (title, x_axis) = (format!("The accuracy of each {unit}"), (scale, "Test accuracy".into()));
    let mut chart = Chart::with_rows(name, &title, x_axis, vec![String::new()], 72.0);
    chart.add_strip(Color::BLUE, &spread.accuracies, 0.0, 0.28);
    chart.add_legend_entry(Style(Color::BLUE, Mark::Sample), &format!("one {unit}"));
    chart.add_legend_entry(Style(Color::BLACK, Mark::Line), "the mean");
    Some(chart)
}

pub(crate) fn build_learning_curve(details: &Details) -> Chart {
    let list_errors = |get_accuracy: fn(&CurvePoint) -> f64| {
        let to_point =
            |point: &CurvePoint| [point.iterations as f64, 100.0 * (1.0 - get_accuracy(point))];
        Vec::from_iter(details.curve.iter().map(to_point))
    };
    let train = list_errors(|point| point.train_accuracy);
    let test = list_errors(|point| point.test_accuracy);
    let [iterations, errors] =
        [0, 1].map(|axis| compute_extent(train.iter().chain(&test).map(|point| point[axis])));
    let (train_rows, test_rows) = details.curve_rows;
    // An error of 0 is drawn near the smallest error that this many rows can show.
    let offset = f64::max(100.0 / train_rows.max(test_rows) as f64, 0.1);
    let mut chart = Chart::new(
        "learning-curve",
        "The training and test error by iteration",
        (Scale::for_counts(iterations), "Iterations".into()),
        (Scale::new_log(errors, offset).in_percent(), "Error rate".into()),
    );
    for (color, points, part, row_count) in
        [(Color::ORANGE, &train, "training", train_rows), (Color::BLUE, &test, "test", test_rows)]
    {
        chart.add_series(Style(color, Mark::Line), points);
        chart.add_series(Style(color, Mark::Dot), points.last().map_or(&[], std::slice::from_ref));
        let label = format!("{part} ({} images)", thousands(row_count));
        chart.add_legend_entry(Style(color, Mark::Line), &label);
    }
    chart
}
