//! Results as standalone SVG files, each with its title, axes and legend. Labels are text elements,
//! so an editor can change them, and users' text in them is escaped.
//!
//! ```
//! use hoglet::experiment::{RunOptions, Task, run};
//!
//! let config = hoglet::Config::default();
//! let result = run(&config, &Task::load(&config)?, &RunOptions::default())?;
//! let figures = hoglet::report::figures::render_run(&result);
//! assert_eq!(figures[0].file_name, "confusion-matrix.svg");
//! assert!(figures[0].svg.contains(">Predicted class</text>"));
//! # Ok::<(), hoglet::Error>(())
//! ```

mod confusion;
mod gallery;
mod hog;

use super::charts::{compare, run, tune};
use super::drawing::chart::Chart;
use super::format::format_learner;
use crate::experiment::{Comparison, ComparisonKind, Run, Tuning};
use crate::features::FeatureSet;
pub use hog::HogFigure;

/// One standalone SVG.
#[derive(Clone, Debug)]
pub struct Figure {
    /// A name such as `learning-curve.svg`. It is unique within a result, and holds no user text.
    pub file_name: String,
    /// The contents of the file.
    pub svg: String,
}

/// The figures of a run. Its learning curve needs [`Run::details`].
pub fn render_run(result: &Run) -> Vec<Figure> {
    let feature_set = match result.config.features {
        FeatureSet::Hog => "HOG",
        FeatureSet::Raw => "raw pixels",
        FeatureSet::HogRaw => "HOG and raw pixels",
    };
    let subtitle = format!(
        "{}: {} on {}",
        result.source.name,
        format_learner(&result.config.train.perceptron),
        feature_set
    );
    let curve = result.details.as_ref().map(run::build_learning_curve);
    let mut figures =
        render_charts(run::build_spread_chart(result).into_iter().chain(curve), &subtitle);
    let model_name = if result.support_vectors.is_some() { "support-vectors" } else { "weights" };
    figures.extend([
        Figure {
            file_name: "confusion-matrix.svg".into(),
            svg: confusion::render_svg(result, &subtitle),
        },
        Figure {
            file_name: format!("{model_name}.svg"),
            svg: gallery::render_svg(result, &subtitle),
        },
    ]);
    figures
}

/// The figures of a comparison.
pub fn render_comparison(result: &Comparison) -> Vec<Figure> {
    let score_chart = compare::build_score_chart(result);
    let mut subtitle = result.source.name.clone();
    // Only the score chart names the learners.
    if let (None, ComparisonKind::Features, Some(row)) =
        (&score_chart, result.kind, result.results.first())
    {
        subtitle += &format!(": {}", row.learner);
    }
    let charts = score_chart
        .into_iter()
        .chain(compare::build_train_size_charts(result))
        .chain(compare::build_perturbation_charts(result))
        .chain([compare::build_difference_chart(result)]);
    render_charts(charts, &subtitle)
}

/// The figures of a search.
pub fn render_tuning(result: &Tuning) -> Vec<Figure> {
    let charts =
        tune::build_round_charts(result).into_iter().chain(tune::build_effect_charts(result));
    render_charts(charts, &result.source.name)
}

fn render_charts(charts: impl Iterator<Item = Chart>, subtitle: &str) -> Vec<Figure> {
    let render_chart = |chart: Chart| Figure {
        file_name: format!("{}.svg", chart.name),
        svg: chart.render_svg(subtitle),
    };
    charts.map(render_chart).collect()
}
