//! The confusion matrix as a standalone SVG.

use crate::experiment::Run;
use crate::report::charts::confusion::{ConfusionHeatMap, MAX_TABULATED_CLASSES};
use crate::report::drawing::svg::{
    CONTENT_TOP, Color, MARGIN, draw_color_legend, draw_text, estimate_text_width, render_document,
};

const MAX_LABEL_WIDTH: f64 = 150.0;
const MIN_DOCUMENT_WIDTH: f64 = 480.0;
/// The side of a matrix that is drawn without counts, in pixels, and the classes that it names.
const HEAT_MAP_SIDE: f64 = 480.0;
const HEAT_MAP_LABELS: usize = 16;

pub(super) fn render_svg(run: &Run, subtitle: &str) -> String {
    let (heat_map, counts) = (ConfusionHeatMap::new(run), run.confusion.counts());
    let class_count = run.classes.len();
    let is_tabulated = class_count <= MAX_TABULATED_CLASSES;
    let side = if is_tabulated {
        let max_count = counts.iter().flatten().max().unwrap_or(&0).to_string();
        ((estimate_text_width(&max_count) + 10.0).max(34.0).ceil() * class_count as f64).max(240.0)
    } else {
        HEAT_MAP_SIDE
    };
    let pitch = side / class_count as f64;
    let label_step = if is_tabulated { 1 } else { class_count.div_ceil(HEAT_MAP_LABELS) };
    let labels = Vec::from_iter(
        run.classes.iter().map(|label| label.as_str()).enumerate().step_by(label_step),
    );
    let widths = labels.iter().map(|(_, label)| estimate_text_width(label));
    let label_width = widths.fold(0.0, f64::max).min(MAX_LABEL_WIDTH).ceil();
    let is_rotated = label_width > pitch * label_step as f64 - 4.0;
    let (left, top) = (MARGIN + 28.0 + label_width, CONTENT_TOP + 26.0);

    let mut body = draw_color_legend(&[
        (Color::BLUE, "correct"),
        (Color::RED, "mistakes, on a scale of their own"),
    ]);
    if is_tabulated {
        for (actual, predicted) in ndarray::indices((class_count, class_count)) {
            let (x, y) = (left + pitch * predicted as f64, top + pitch * actual as f64);
            let count = counts[actual][predicted];
            let heat = heat_map.compute_heat(actual, predicted);
            let fill = Color::from_signed_value(if count > 0 {
                0.06 * heat.signum() + 0.42 * heat
            } else {
                0.0
            });
            body += &format!(
                r##"<rect x="{x:.1}" y="{y:.1}" width="{pitch:.1}" height="{pitch:.1}" fill="{fill}" stroke="#dde1e8"/>"##
            );
            let attributes = format!(
                r#"class="count" x="{:.1}" y="{:.1}" text-anchor="middle" fill="{}""#,
                x + pitch / 2.0,
                y + pitch / 2.0 + 4.5,
                if count > 0 { Color::BLACK } else { Color::LIGHT_GREY }
            );
            body += &draw_text(&attributes, &count.to_string(), f64::INFINITY);
        }
    } else {
        body += &heat_map.draw_picture().to_svg([left, top], [side; 2]);
    }
    for (class, label) in labels {
        let offset = pitch * (class as f64 + 0.5);
        let attributes = format!(
            r#"class="y" x="{}" y="{:.1}" text-anchor="end""#,
            left - 7.0,
            top + offset + 4.5
        );
        body += &draw_text(&attributes, label, MAX_LABEL_WIDTH);
        let (x, y) = (left + offset, top + side);
        let position = if is_rotated {
            format!(
                r#"transform="translate({:.1} {}) rotate(-90)" text-anchor="end""#,
                x + 4.5,
                y + 7.0
            )
        } else {
            format!(r#"x="{x:.1}" y="{}" text-anchor="middle""#, y + 18.0)
        };
        body += &draw_text(&format!(r#"class="x" {position}"#), label, MAX_LABEL_WIDTH);
    }
    let bottom = top + side + 26.0 + if is_rotated { label_width } else { 14.0 };
    for (title, position) in [
        ("Predicted class", format!(r#"x="{}" y="{bottom}""#, left + side / 2.0)),
        (
            "True class",
            format!(r#"transform="translate({} {}) rotate(-90)""#, MARGIN + 10.0, top + side / 2.0),
        ),
    ] {
        let attributes = format!(
            r#"class="axis-title" text-anchor="middle" fill="{}" {position}"#,
            Color::BLACK
        );
        body += &draw_text(&attributes, title, side);
    }
    let size = [(left + side + MARGIN).max(MIN_DOCUMENT_WIDTH), bottom + MARGIN];
    render_document("Confusion matrix", subtitle, size, &body)
}
