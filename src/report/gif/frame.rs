//! One frame: the axes, a model's regions, the points and the legend.

use std::f64::consts::SQRT_2;

use super::canvas::{Background, CHARACTER_WIDTH, Canvas, Foreground};
use crate::data::Label;
use crate::experiment::Points;
use crate::perceptron::Decision;
use crate::report::drawing::scale::{Scale, compute_extent};
use crate::text::for_terminal;
use crate::text::truncate_text;

pub(super) const WIDTH: usize = 640;
pub(super) const HEIGHT: usize = 640;
/// The plot is a square, and this is its corner and its side.
const LEFT: f64 = 110.0;
const TOP: f64 = 72.0;
const SIDE: usize = 480;
/// Scores are computed this many pixels apart, and interpolated. For a line, that is exact.
const SPACING: usize = 4;
const NODES: usize = SIDE / SPACING + 1;
/// The most points that are named and drawn large.
const MAX_LABELLED_POINTS: usize = 12;

/// What one frame shows.
pub(super) struct FrameContent {
    pub(super) captions: [String; 2],
    pub(super) decision: Option<Decision>,
    /// The point that was just updated on, from 0.
    pub(super) updated: Option<usize>,
}

pub(super) struct FrameRenderer<'a> {
    points: &'a Points,
    scales: [Scale; 2],
    /// The points at which a model is scored, in rows from the top.
    nodes: Vec<[f64; 2]>,
}

impl<'a> FrameRenderer<'a> {
    pub(super) fn new(points: &'a Points) -> Self {
        let padding = if points.points().len() <= MAX_LABELLED_POINTS { 0.4 } else { 0.08 };
        let extents =
            [0, 1].map(|axis| compute_extent(points.points().iter().map(|point| point.x[axis])));
        let spans = extents.map(|[low, high]| high - low);
        let widest = spans[0].max(spans[1]);
        let ranges = [0, 1].map(|axis| {
            // Axes of a like span share their scale, so that angles are true.
            let span =
                if spans[axis] == 0.0 || 4.0 * spans[axis] > widest { widest } else { spans[axis] };
            let middle = extents[axis][0].midpoint(extents[axis][1]);
            let half_width =
                if span > 1e-12 * middle.abs().max(1e-18) { span * (0.5 + padding) } else { 1.0 };
            [middle - half_width, middle + half_width]
        });
        let interpolate = |[low, high]: [f64; 2], node: usize| {
            low + (high - low) * node as f64 / (NODES - 1) as f64
        };
        let node = |index: usize| {
            [
                interpolate(ranges[0], index % NODES),
                interpolate(ranges[1], NODES - 1 - index / NODES),
            ]
        };
        Self {
            points,
            scales: ranges.map(|range| {
                let scale = Scale::new_exact(range, 7);
                let is_crowded = scale.ticks.iter().any(|(_, text)| text.len() > 7);
                if is_crowded { Scale::new_exact(range, 4) } else { scale }
            }),
            nodes: (0..NODES * NODES).map(node).collect(),
        }
    }

    /// The pixels of a frame.
    pub(super) fn draw_frame(&self, content: &FrameContent) -> Vec<u8> {
        let mut canvas = Canvas::new(WIDTH, HEIGHT);
        content.decision.iter().for_each(|decision| self.draw_regions(&mut canvas, decision));
        self.draw_axes(&mut canvas);
        let points = self.points.points();
        let radius = match points.len() {
            501.. => 2.2,
            count if count > MAX_LABELLED_POINTS => 4.0,
            _ => 6.5,
        };
        for (number, point) in (1..).zip(points) {
            let [x, y] = self.project_point(point.x);
            draw_marker(&mut canvas, [x, y], radius, point.y > 0.0);
            if points.len() <= MAX_LABELLED_POINTS {
                canvas.draw_text(
                    [x + 13.0, y - 15.0],
                    0.0,
                    Foreground::Black,
                    &format!("x{number}"),
                );
            }
        }
        content
            .updated
            .iter()
            .for_each(|&index| draw_ring(&mut canvas, self.project_point(points[index].x), 13.0));
        for (caption, y) in content.captions.iter().zip([22.0, 47.0]) {
            canvas.draw_text([WIDTH as f64 / 2.0, y], 0.5, Foreground::Black, caption);
        }
        draw_legend(&mut canvas, &self.points.classes);
        canvas.pixels
    }

    fn project_point(&self, [x1, x2]: [f64; 2]) -> [f64; 2] {
        let (across, up) = (self.scales[0].normalize_value(x1), self.scales[1].normalize_value(x2));
        [LEFT + across * SIDE as f64, TOP + (1.0 - up) * SIDE as f64]
    }

    /// Tints each pixel by its class, and draws the boundary through those near a score of 0. Having no slope to
    /// compute, this draws a vertical line or a curve like any other.
    fn draw_regions(&self, canvas: &mut Canvas, decision: &Decision) {
        let scores =
            decision.compute_scores(&Vec::from_iter(self.nodes.iter().map(|node| &node[..])));
        for (row, column) in (0..SIDE).flat_map(|row| (0..SIDE).map(move |column| (row, column))) {
            let first = row / SPACING * NODES + column / SPACING;
            let [a, b, c, d] = [0, 1, NODES, NODES + 1].map(|offset| scores[[first + offset, 0]]);
            let [u, v] =
                [column, row].map(|pixel| ((pixel % SPACING) as f64 + 0.5) / SPACING as f64);
            let (upper, lower) = (a + u * (b - a), c + u * (d - c));
            let score = upper + v * (lower - upper);
            let slope = f64::hypot((b - a) + v * (d - c - (b - a)), lower - upper) / SPACING as f64;
            let position = [LEFT + column as f64, TOP + row as f64];
            if score != 0.0 {
                canvas.set_background(
                    position,
                    if score > 0.0 { Background::Blue } else { Background::Red },
                );
            }
            // A kernel's score may fade toward 0 far from the points without crossing it.
            let [lowest, highest] = compute_extent([a, b, c, d]);
            let is_near = lowest * highest <= 0.0 || highest.abs().min(lowest.abs()) < slope;
            if slope > 0.0 && is_near {
                canvas.blend_pixel(position, Foreground::Black, 1.5 - score.abs() / slope);
            }
        }
    }

    fn draw_axes(&self, canvas: &mut Canvas) {
        let (right, bottom) = (LEFT + SIDE as f64, TOP + SIDE as f64);
        for (value, text) in &self.scales[0].ticks {
            let [x, _] = self.project_point([*value, 0.0]);
            canvas.draw_rectangle(
                [x, TOP],
                [x, bottom],
                Foreground::Grey,
                if *value == 0.0 { 0.5 } else { 0.14 },
            );
            canvas.draw_text([x, bottom + 15.0], 0.5, Foreground::Grey, text);
        }
        for (value, text) in &self.scales[1].ticks {
            let [_, y] = self.project_point([0.0, *value]);
            canvas.draw_rectangle(
                [LEFT, y],
                [right, y],
                Foreground::Grey,
                if *value == 0.0 { 0.5 } else { 0.14 },
            );
            canvas.draw_text([LEFT - 8.0, y], 1.0, Foreground::Grey, text);
        }
        for (x, y) in [(LEFT, TOP), (right, bottom)] {
            canvas.draw_rectangle([x, TOP], [x, bottom], Foreground::Grey, 1.0);
            canvas.draw_rectangle([LEFT, y], [right, y], Foreground::Grey, 1.0);
        }
        canvas.draw_text([LEFT.midpoint(right), bottom + 37.0], 0.5, Foreground::Black, "x(1)");
        canvas.draw_text([10.0, TOP.midpoint(bottom)], 0.0, Foreground::Black, "x(2)");
    }
}

/// A blue dot or a red cross.
fn draw_marker(canvas: &mut Canvas, position: [f64; 2], radius: f64, is_positive: bool) {
    if is_positive {
        return canvas.draw_shape(position, radius, Foreground::Blue, &|x, y| radius - x.hypot(y));
    }
    let arms = |x: f64, y: f64| radius / 4.5 - (x.abs() - y.abs()).abs() / SQRT_2;
    canvas.draw_shape(position, 1.3 * radius, Foreground::Red, &|x, y| {
        arms(x, y).min(1.3 * radius - x.hypot(y))
    });
}

fn draw_ring(canvas: &mut Canvas, position: [f64; 2], radius: f64) {
    canvas.draw_shape(position, radius + 2.0, Foreground::Gold, &|x, y| {
        1.5 - (x.hypot(y) - radius).abs()
    });
}

fn draw_legend(canvas: &mut Canvas, [negative, positive]: &[Label; 2]) {
    let name = |side: &str, label: &Label| match label.as_str() {
        "1" | "+1" | "-1" | "+" | "-" => side.to_owned(),
        label => format!("{side} ({})", truncate_text(&for_terminal(label), 12)),
    };
    let names = [name("+1", positive), name("-1", negative), "update".into(), "f(x) = 0".into()];
    let widths = names.each_ref().map(|name| 46.0 + CHARACTER_WIDTH * name.chars().count() as f64);
    let (mut x, y) =
        ((WIDTH as f64 - widths.iter().sum::<f64>()) / 2.0 + 20.0, HEIGHT as f64 - 22.0);
    for (entry, (name, width)) in names.iter().zip(widths).enumerate() {
        match entry {
            0 | 1 => draw_marker(canvas, [x, y], 5.5, entry == 0),
            2 => draw_ring(canvas, [x, y], 7.0),
            _ => canvas.draw_rectangle([x - 9.0, y - 1.0], [x + 8.0, y], Foreground::Black, 1.0),
        }
        canvas.draw_text([x + 15.0, y], 0.0, Foreground::Black, name);
        x += width;
    }
}
