//! An axis scale: the position of a value on it, and its round ticks.

use crate::report::format::format_number;
use crate::text::thousands;

#[derive(Clone, Debug)]
pub(crate) struct Scale {
    /// The two ends; for a logarithmic scale, their logarithms.
    ends: [f64; 2],
    /// A logarithmic scale is of the value plus this offset, so that it can show 0.
    log_offset: Option<f64>,
    /// The value and the label of each tick.
    pub(crate) ticks: Vec<(f64, String)>,
}

/// The minimum and the maximum of `values`.
pub(crate) fn compute_extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

impl Scale {
    /// A linear scale from `low` to `high`, with at most about `tick_count` ticks.
    pub(crate) fn new_exact([low, high]: [f64; 2], tick_count: usize) -> Self {
        let min_step = (high - low) / tick_count as f64;
        let decade = 10f64.powf(min_step.log10().floor());
        let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= min_step);
        let step = factor.unwrap_or(10.0) * decade;
        let decimals = (-(step * 1.01).log10().floor()).max(0.0) as usize;
        let make_tick = |multiple: i64| {
            let value = multiple as f64 * step;
            let is_plain = (1e-6..1e6).contains(&step);
            (value, if is_plain { format!("{value:.decimals$}") } else { format_number(value) })
        };
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        if multiples.start() == multiples.end() && tick_count < 5 {
            // A single tick does not show the scale.
            return Self::new_exact([low, high], 5);
        }
        Self { ends: [low, high], log_offset: None, ticks: multiples.map(make_tick).collect() }
    }

    /// A linear scale from `low` to `high`, with padding.
    pub(crate) fn new_linear([low, high]: [f64; 2], tick_count: usize) -> Self {
        let padding = if high - low > 1e-9 { 0.06 * (high - low) } else { 1.0 };
        Self::new_exact([low - padding, high + padding], tick_count)
    }

    /// A logarithmic scale that turns linear below `offset`. A narrow range gets a linear scale.
    pub(crate) fn new_log([low, high]: [f64; 2], offset: f64) -> Self {
        let [bottom, top] = [low, high].map(|value| (value + offset).log10());
        if top - bottom < 0.9 {
            return Self::new_linear([low, high], 5).retain_ticks(0.0, f64::INFINITY);
        }
        let factors: &[f64] = match top - bottom {
            ..1.7 => &[1.0, 2.0, 5.0],
            ..2.7 => &[1.0, 3.0],
            _ => &[1.0],
        };
        let decades = (-8..12).step_by(if top - bottom > 5.2 { 2 } else { 1 });
        let values = decades.flat_map(|power| factors.iter().map(move |f| f * 10f64.powi(power)));
        let padding = 0.04 * (top - bottom);
        let ends = [bottom - padding, top + padding];
        let ticks = values
            .filter(|&value| value >= offset)
            .chain([0.0])
            .filter(|value| (ends[0]..=ends[1]).contains(&(value + offset).log10()))
            .map(|value| (value, format_number(value)));
        Self { ends, log_offset: Some(offset), ticks: ticks.collect() }
    }

    /// A logarithmic scale for integers from 1, whose labels fit side by side on a phone.
    pub(crate) fn for_counts(extent: [f64; 2]) -> Self {
        const MAX_LABEL_CHARACTERS: usize = 30;
        let mut scale = Self::new_log(extent, 0.0);
        scale.ticks.retain(|(value, _)| (value - value.round()).abs() < 1e-6);
        scale
            .ticks
            .iter_mut()
            .for_each(|(value, label)| *label = thousands(value.round() as usize));
        let longest = scale.ticks.iter().map(|(_, label)| label.len() + 1).max().unwrap_or(0);
        if longest * scale.ticks.len() > MAX_LABEL_CHARACTERS {
            let is_power_of_ten =
                |(value, _): &(f64, String)| 10f64.powf(value.log10().round()) == value.round();
            let powers =
                Vec::from_iter(scale.ticks.iter().filter(|tick| is_power_of_ten(tick)).cloned());
            scale.ticks = match powers.len() {
                count @ 2.. if longest * count <= MAX_LABEL_CHARACTERS + longest => powers,
                2.. => powers.into_iter().step_by(2).collect(),
                _ => scale.ticks.into_iter().step_by(2).collect(),
            };
        }
        scale
    }

    /// A row for each of `labels`, from the top down, at 0, 1 and so on. `header_fraction` of each
    /// row is left free above its marks.
    pub(crate) fn from_categories(labels: Vec<String>, header_fraction: f64) -> Self {
        let top = -0.5 - header_fraction / 2.0;
        let ends = [top + labels.len() as f64, top];
        Self { ends, log_offset: None, ticks: (0..).map(f64::from).zip(labels).collect() }
    }

    /// The same scale, for values in percent.
    pub(crate) fn in_percent(self) -> Self {
        let mut scale = self.retain_ticks(0.0, 100.0);
        scale.ticks.iter_mut().for_each(|(_, label)| label.push('%'));
        scale
    }

    /// The same scale, without ticks outside `low..=high`.
    fn retain_ticks(mut self, low: f64, high: f64) -> Self {
        self.ticks.retain(|(value, _)| (low..=high + 1e-9).contains(value));
        self
    }

    /// The values at the two ends.
    pub(crate) fn domain(&self) -> [f64; 2] {
        self.ends.map(|end| self.log_offset.map_or(end, |offset| 10f64.powf(end) - offset))
    }

    /// The position of `value`, from 0 at the start of the axis to 1 at its end.
    pub(crate) fn normalize_value(&self, value: f64) -> f64 {
        let value = self.log_offset.map_or(value, |offset| (value + offset).log10());
        (value - self.ends[0]) / (self.ends[1] - self.ends[0])
    }
}
