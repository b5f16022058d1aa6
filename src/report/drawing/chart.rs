//! Charts. One renderer draws a chart in percent for a page, where it stretches to any width while
//! its text and dots keep their size, and in pixels for a standalone SVG.

use minijinja::{Value, context};

use super::scale::Scale;
use super::svg::{
    CONTENT_TOP, Color, MARGIN, draw_text, escape_text, estimate_text_width, render_document,
};

/// The most dots in one series.
const MAX_DOTS: usize = 1000;
/// The width of a standalone chart, in pixels.
const DOCUMENT_WIDTH: f64 = 720.0;
/// The width of a page's chart on a phone, in pixels.
const MIN_PAGE_WIDTH: f64 = 310.0;
/// Wider row labels go above their rows, where they do not squeeze the plot area.
const MAX_GUTTER_WIDTH: f64 = 90.0;
const LINE_HEIGHT: f64 = 20.0;
const SWATCH_WIDTH: f64 = 22.0;

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Line,
    DashedLine,
    /// A thick translucent line, for an interval.
    Bar,
    /// A translucent polygon.
    Band,
    Dot,
    /// A translucent dot, for points that may overlap.
    Sample,
    /// A circle of this radius around a point.
    Ring(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style(pub(crate) Color, pub(crate) Mark);

/// A scale and its title.
pub(crate) type Axis = (Scale, String);

pub(crate) struct Chart {
    /// The stem of the chart's file name. It never holds user text.
    pub(crate) name: String,
    title: String,
    axes: [Axis; 2],
    /// The height of the plot area, in pixels.
    height: f64,
    /// Whether the y labels are drawn above their rows, inside the plot area.
    has_inline_labels: bool,
    series: Vec<(Style, Vec<[f64; 2]>)>,
    legend: Vec<(Style, String)>,
    note: Option<String>,
}

/// The size of the plot area, in `unit`.
#[derive(Clone, Copy)]
struct Viewport {
    size: [f64; 2],
    unit: &'static str,
}

impl Style {
    /// Draws `points`, which are in the viewport's coordinates.
    fn draw_points(self, points: &[[f64; 2]], unit: &str) -> String {
        let Self(color, mark) = self;
        let draw_stroke =
            |width: f64| format!(r#"fill="none" stroke="{color}" stroke-width="{width}""#);
        let (class, attributes) = match mark {
            Mark::Line => ("line", draw_stroke(2.0) + r#" stroke-linejoin="round""#),
            Mark::DashedLine => ("dashed", draw_stroke(1.3) + r#" stroke-dasharray="5 3""#),
            Mark::Bar => ("bar", draw_stroke(10.0) + r#" stroke-opacity=".3""#),
            Mark::Band => ("band", format!(r#"fill="{color}" fill-opacity=".16""#)),
            Mark::Dot => ("dot", format!(r#"fill="{color}""#)),
            Mark::Sample => ("sample", format!(r#"fill="{color}" fill-opacity=".42""#)),
            Mark::Ring(_) => ("ring", draw_stroke(2.2)),
        };
        let attributes = format!(r#"class="{} {class}" {attributes}"#, color.name);
        if let Mark::Dot | Mark::Sample | Mark::Ring(_) = mark {
            let radius = if let Mark::Ring(radius) = mark { radius } else { 4.0 };
            let circles = String::from_iter(points.iter().map(|[x, y]| {
                format!(r#"<circle cx="{x:.1}{unit}" cy="{y:.1}{unit}" r="{radius}"/>"#)
            }));
            return format!("<g {attributes}>{circles}</g>\n");
        }
        let element = if mark == Mark::Band { "polygon" } else { "polyline" };
        let points = Vec::from_iter(points.iter().map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ");
        if unit.is_empty() {
            return format!("<{element} {attributes} points=\"{points}\"/>\n");
        }
        // `points` takes no percentages, so a stretched viewport stands in for them.
        format!(
            "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\"><{element} {attributes} vector-effect=\"non-scaling-stroke\" points=\"{points}\"/></svg>\n"
        )
    }

    /// The legend's symbol, in a box of [`SWATCH_WIDTH`] by 14 pixels.
    fn draw_swatch(self) -> String {
        match self.1 {
            Mark::Dot | Mark::Sample => self.draw_points(&[[11.0, 7.0]], ""),
            Mark::Ring(_) => Self(self.0, Mark::Ring(5.5)).draw_points(&[[11.0, 7.0]], ""),
            Mark::Band => {
                self.draw_points(&[[2.0, 1.0], [20.0, 1.0], [20.0, 13.0], [2.0, 13.0]], "")
            }
            _ => self.draw_points(&[[2.0, 7.0], [20.0, 7.0]], ""),
        }
    }
}

impl Chart {
    pub(crate) fn new(name: &str, title: &str, x_axis: Axis, y_axis: Axis) -> Self {
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            axes: [x_axis, y_axis],
            height: 280.0,
            has_inline_labels: false,
            series: Vec::new(),
            legend: Vec::new(),
            note: None,
        }
    }

    /// A chart with a row of `row_height` pixels for each of `labels`, at y = 0, 1 and so on.
    pub(crate) fn with_rows(
        name: &str,
        title: &str,
        x_axis: Axis,
        labels: Vec<String>,
        row_height: f64,
    ) -> Self {
        let has_inline_labels =
            labels.iter().any(|label| estimate_text_width(label) > MAX_GUTTER_WIDTH);
        let label_height = if has_inline_labels { LINE_HEIGHT } else { 0.0 };
        let height = (row_height + label_height) * labels.len() as f64;
        let scale = Scale::from_categories(labels, label_height / (row_height + label_height));
        Self { height, has_inline_labels, ..Self::new(name, title, x_axis, (scale, String::new())) }
    }

    pub(crate) fn add_legend_entry(&mut self, style: Style, label: &str) {
        self.legend.push((style, label.to_owned()));
    }

    pub(crate) fn set_note(&mut self, note: String) {
        self.note = Some(note);
    }

    pub(crate) fn add_series(&mut self, style: Style, points: &[[f64; 2]]) {
        let step = points.len().div_ceil(MAX_DOTS).max(1);
        if step > 1 {
            self.set_note(format!("Of more than {MAX_DOTS} dots, an even sample is drawn."));
        }
        self.series.push((style, points.iter().copied().step_by(step).collect()));
    }

    /// A vertical line at `x`, over the whole plot area.
    pub(crate) fn add_reference_line(&mut self, x: f64) {
        let points = self.axes[1].0.domain().map(|y| [x, y]);
        self.add_series(Style(Color::BLACK, Mark::DashedLine), &points);
    }

    /// A dot for each of `scores`, in percent, within `jitter` of `y`, and a line at their mean.
    pub(crate) fn add_strip(&mut self, color: Color, scores: &[f64], y: f64, jitter: f64) {
        // Multiples of the golden ratio spread evenly, whatever their number.
        let get_offset = |index: usize| (0.5 + 0.618_034 * index as f64).fract() * 2.0 - 1.0;
        let to_point =
            |(index, score): (usize, &f64)| [100.0 * score, y + jitter * get_offset(index)];
        let points = Vec::from_iter(scores.iter().enumerate().map(to_point));
        self.add_series(Style(color, Mark::Sample), &points);
        let mean = 100.0 * scores.iter().sum::<f64>() / scores.len() as f64;
        let ends = [[mean, y - 1.4 * jitter], [mean, y + 1.4 * jitter]];
        self.add_series(Style(Color::BLACK, Mark::Line), &ends);
    }

    /// The width of the y labels left of the plot area, in pixels.
    fn compute_gutter_width(&self) -> f64 {
        let labels = self.axes[1].0.ticks.iter().filter(|_| !self.has_inline_labels);
        labels.map(|(_, label)| estimate_text_width(label) + 9.0).fold(10.0, f64::max).ceil()
    }

    /// The frame, the grid, the tick labels and the series.
    fn draw_plot_area(&self, Viewport { size, unit }: Viewport, max_label_width: f64) -> String {
        let [(x_scale, _), (y_scale, _)] = &self.axes;
        let project = |[x, y]: [f64; 2]| {
            [size[0] * x_scale.normalize_value(x), size[1] * (1.0 - y_scale.normalize_value(y))]
        };
        let [right, bottom] = size.map(|length| format!("{length:.0}{unit}"));
        let grid = r##"stroke="#e8ebf0" shape-rendering="crispEdges""##;
        let mut svg =
            format!(r##"<rect width="{right}" height="{bottom}" fill="none" stroke="#c9ced8"/>"##);
        for (value, label) in &x_scale.ticks {
            let position = x_scale.normalize_value(*value);
            let x = format!("{:.1}{unit}", size[0] * position);
            let anchor = match position {
                0.95.. if label.len() > 5 => "end",
                ..0.05 if label.len() > 4 && self.has_inline_labels => "start",
                _ => "middle",
            };
            svg += &format!(r#"<line x1="{x}" x2="{x}" y2="{bottom}" {grid}/>"#);
            let attributes =
                format!(r#"class="x" x="{x}" y="{bottom}" dy="18" text-anchor="{anchor}""#);
            svg += &draw_text(&attributes, label, f64::INFINITY);
        }
        let mut inline_labels = String::new();
        for (value, label) in &y_scale.ticks {
            let y = format!("{:.1}{unit}", project([0.0, *value])[1]);
            svg += &format!(r#"<line x2="{right}" y1="{y}" y2="{y}" {grid}/>"#);
            if self.has_inline_labels {
                let offset = 16.0 - (self.height / y_scale.ticks.len() as f64 + LINE_HEIGHT) / 2.0;
                let attributes = format!(
                    r##"class="row" x="6" y="{y}" dy="{offset:.0}" fill="{}" stroke="#fff" stroke-width="4" paint-order="stroke""##,
                    Color::BLACK
                );
                inline_labels += &draw_text(&attributes, label, max_label_width);
            } else {
                let attributes = format!(r#"class="y" x="-7" y="{y}" dy="4.5" text-anchor="end""#);
                svg += &draw_text(&attributes, label, f64::INFINITY);
            }
        }
        for (style, points) in &self.series {
            svg += &style.draw_points(&Vec::from_iter(points.iter().copied().map(project)), unit);
        }
        svg + &inline_labels
    }

    /// The chart as a standalone SVG file.
    pub(crate) fn render_svg(&self, subtitle: &str) -> String {
        let [(_, x_title), (_, y_title)] = &self.axes;
        let content_width = DOCUMENT_WIDTH - 2.0 * MARGIN;
        let (mut body, mut x, mut y) = (String::new(), MARGIN, CONTENT_TOP);
        for (style, label) in &self.legend {
            let label_x = SWATCH_WIDTH + 4.0;
            let width = label_x + estimate_text_width(label);
            if x > MARGIN && x + width > MARGIN + content_width {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            let text =
                draw_text(&format!(r#"x="{label_x}" y="11.5""#), label, content_width - label_x);
            let swatch = style.draw_swatch();
            body += &format!(
                "<g class=\"legend\" transform=\"translate({x:.0} {y})\">{swatch}{text}</g>\n"
            );
            x += width + 12.0;
        }

        let top = y + LINE_HEIGHT + 6.0;
        let y_title_width = if y_title.is_empty() { 0.0 } else { LINE_HEIGHT };
        let left = MARGIN + y_title_width + self.compute_gutter_width();
        let size = [DOCUMENT_WIDTH - MARGIN - 6.0 - left, self.height];
        let plot_area = self.draw_plot_area(Viewport { size, unit: "" }, size[0] - 12.0);
        body += &format!(
            "<g class=\"plot-area\" transform=\"translate({left} {top})\">\n{plot_area}</g>\n"
        );

        let mut bottom = top + self.height + 2.0 * LINE_HEIGHT;
        let title_attributes =
            format!(r#"class="axis-title" text-anchor="middle" fill="{}""#, Color::BLACK);
        let position = format!(r#"x="{}" y="{bottom}""#, left + size[0] / 2.0);
        body += &draw_text(&format!("{title_attributes} {position}"), x_title, size[0]);
        if !y_title.is_empty() {
            let middle = top + self.height / 2.0;
            let position =
                format!(r#"transform="translate({} {middle}) rotate(-90)""#, MARGIN + 10.0);
            body += &draw_text(&format!("{title_attributes} {position}"), y_title, self.height);
        }
        if let Some(note) = &self.note {
            bottom += LINE_HEIGHT;
            body += &draw_text(&format!(r#"x="{MARGIN}" y="{bottom}""#), note, content_width);
        }
        render_document(&self.title, subtitle, [DOCUMENT_WIDTH, bottom + MARGIN], &body)
    }
}

/// The argument of the `chart` macro in `parts.html`.
impl From<Chart> for Value {
    fn from(chart: Chart) -> Self {
        let plot_area =
            chart.draw_plot_area(Viewport { size: [100.0; 2], unit: "%" }, MIN_PAGE_WIDTH - 12.0);
        let svg = format!(
            "<svg class=\"plot-area\" height=\"{}\" fill=\"{}\" role=\"img\" aria-label=\"{}\">\n{plot_area}</svg>",
            chart.height,
            Color::GREY,
            escape_text(&chart.title)
        );
        let legend = chart.legend.iter().map(|(style, label)| {
            context! { swatch => Value::from_safe_string(style.draw_swatch()), label }
        });
        context! {
            name => &chart.name,
            title => &chart.title,
            svg => Value::from_safe_string(svg),
            gutter => chart.compute_gutter_width(),
            x_title => &chart.axes[0].1,
            y_title => &chart.axes[1].1,
            legend => Value::from_iter(legend),
            note => chart.note.as_deref(),
        }
    }
}
