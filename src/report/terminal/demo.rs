use std::iter::once;

use super::TextReport;
use crate::experiment::{Demo, Novikoff, Step};
use crate::report::format::{
    format_convergence, format_count, format_hyperplane, format_kernel, format_learner,
    format_number, format_vector,
};
use crate::text::thousands;

/// The most updates in the table.
const MAX_STEPS: usize = 60;
/// The most points whose Gram matrix and coefficients fit a terminal.
const MAX_POINTS: usize = 12;

/// The report of a demo.
pub fn demo(demo: &Demo) -> String {
    let (points, settings) = (demo.points.points(), &demo.config.train.perceptron);
    let positives = points.iter().filter(|point| point.y > 0.0).count();
    let [negative, positive] = &demo.points.classes;
    let mut report = TextReport::default();
    report.add_field(
        "Points",
        format!(
            "{}: {} positive (label {positive}), {} negative (label {negative})",
            demo.points.source,
            thousands(positives),
            thousands(points.len() - positives)
        ),
    );
    demo.points.notes.iter().for_each(|note| report.add_field("", note));
    let step = format_number(settings.learning_step.unwrap_or(1.0));
    report.add_field("Learner", format!("{}, learning step {step}", format_learner(settings)));
    report.add_field("Gram", format!("K(x, z) = {}", format_kernel(demo.kernel)));
    add_gram_matrix(&mut report, demo);
    add_update_table(&mut report, demo);

    let alpha = demo.alpha.as_ref().map(|alpha| match alpha.iter().filter(|&&a| a > 0.0).count() {
        _ if alpha.len() <= MAX_POINTS => format!(", α = {}", format_vector(alpha)),
        support => format!(", α is above 0 for {}", format_count(support, "point")),
    });
    let model = format_hyperplane(demo.w, demo.b) + &alpha.unwrap_or_default();
    report.add_field(if demo.is_averaged() { "Averaged" } else { "Result" }, model);
    report.add_field(
        "Wrong",
        format!("{} of {}", thousands(demo.wrong), format_count(points.len(), "point")),
    );
    report.add_field("Novikoff", format_novikoff_bound(demo));
    report.add_blank_line();
    report.add_line(format_convergence(demo));
    if !demo.converged {
        report.add_line(match (demo.kernel, demo.separable) {
            (None, false) => "No line separates these points. Try --kernel poly or --kernel rbf.",
            (None, true) => "A line does separate these points, so more --epochs would find one.",
            (Some(_), _) => "More --epochs, or another kernel, may separate these points.",
        });
    }
    report.finish()
}

fn add_gram_matrix(report: &mut TextReport, demo: &Demo) {
    let points = demo.points.points();
    let Some(gram) = demo.gram.as_ref().filter(|_| points.len() <= MAX_POINTS) else {
        let elsewhere = if demo.gram.is_some() { "; --json has it" } else { "" };
        return report.add_field("", format!("the matrix is too large to show{elsewhere}"));
    };
    let header = ["point", "x", "y"].map(String::from).into_iter();
    let rows = (1..).zip(points).zip(gram).map(|((number, point), values)| {
        let about = [format!("x{number}"), format_vector(&point.x), format!("{:+}", point.y)];
        about.into_iter().chain(values.iter().copied().map(format_number)).collect()
    });
    let kernels = (1..=points.len()).map(|number| format!("K(x, x{number})"));
    report.add_table(header.chain(kernels), |column| column < 2, rows);
}

fn add_update_table(report: &mut TextReport, demo: &Demo) {
    let steps = demo.sample_steps(MAX_STEPS);
    let alpha = if steps[0].alpha.is_some() { "α" } else { "its α" };
    let header = ["update", "point"].into_iter().chain(demo.w.map(|_| "w"));
    let row = |step: &&Step| {
        let alpha = step.alpha.as_deref().map_or(format_number(step.point_alpha), format_vector);
        once(thousands(step.update))
            .chain([format!("x{}", step.point)])
            .chain(step.w.map(|w| format_vector(&w)))
            .chain([format_number(step.b), alpha, format_number(step.loss), thousands(step.wrong)])
            .collect()
    };
    let header = header.chain(["b", alpha, "loss", "wrong"]);
    report.add_table(header, |column| column == 1, steps.iter().map(row));
    if steps.len() < demo.updates {
        let whole = if demo.trace.len() == demo.updates { "; --json has them all" } else { "" };
        let (shown, all) = (steps.len(), thousands(demo.updates));
        report.add_line(format!("The table is shortened to {shown} of the {all} updates{whole}."));
        report.add_blank_line();
    }
}

fn format_novikoff_bound(demo: &Demo) -> String {
    match demo.novikoff {
        Some(Novikoff { radius, margin, bound }) => format!(
            "at most (R/γ)² = {} updates, and it took {} (R = {}; γ = {} for this separator)",
            format_number(bound),
            thousands(demo.updates),
            format_number(radius),
            format_number(margin)
        ),
        None if demo.is_averaged() => {
            "the bound is for primal and dual, which ask for no margin".to_owned()
        }
        None => "no bound, as no separator was found".to_owned(),
    }
}
