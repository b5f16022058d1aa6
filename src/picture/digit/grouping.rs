//! Groups connected components into digits.

use super::components::Component;
use crate::picture::error::PictureError;

/// The one digit. Parts that together have the shape of a digit are taken for one, and a much
/// smaller mark elsewhere is ignored.
pub(in crate::picture) fn select_single_digit(
    mut digits: Vec<Component>,
) -> Result<Component, PictureError> {
    digits.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    let mut digits = digits.into_iter();
    let mut digit = digits.next().ok_or(PictureError::Blank)?;
    let (mass, extent, mut count) = (digit.mass, digit.extent(), 1);
    for other in digits {
        let [x_overlap, _] = digit.compute_overlap(&other);
        let is_narrow = digit.width() + other.width() - x_overlap < 1.1 * digit.extent();
        if digit.measure_gap(&other, 0.3 * extent).is_some()
            && (is_narrow || x_overlap > 0.1 * extent)
        {
            digit.merge_with(other);
        } else if other.mass > 0.12 * mass && other.height() > 0.6 * extent {
            count += 1;
        }
    }
    if count == 1 { Ok(digit) } else { Err(PictureError::Several { digits: count }) }
}

/// The digits from left to right.
pub(in crate::picture) fn sort_into_row(
    mut digits: Vec<Component>,
) -> Result<Vec<Component>, PictureError> {
    digits.sort_by_key(|digit| digit.left + digit.right);
    let is_one_row = digits.array_windows().all(|[a, b]| a.compute_overlap(b)[1] > 0.0);
    if is_one_row { Ok(digits) } else { Err(PictureError::NotARow) }
}

/// Joins components into digits, the nearest first, and drops the remaining noise.
pub(super) fn group_components(mut components: Vec<Component>, short_side: f32) -> Vec<Component> {
    let is_noise =
        |component: &Component| component.is_blob() && component.extent() < 0.15 * short_side;
    let is_box = |component: &Component| {
        components.iter().any(|other| !is_noise(other) && component.is_box_around(other))
    };
    let mut boxes = components.iter().map(is_box).collect::<Vec<_>>().into_iter();
    components.retain(|_| boxes.next() == Some(false));
    // Each round may make the digits taller, which lets them reach across wider gaps.
    loop {
        let count = components.len();
        let strokes = components.iter().filter(|component| !is_noise(component));
        let Some(heaviest) = strokes.max_by(|a, b| a.mass.total_cmp(&b.mass)) else {
            return Vec::new();
        };
        let scale = DigitScale {
            height: heaviest.height().max(0.6 * heaviest.width()),
            mass: heaviest.mass,
        };
        components = merge_components(components, scale);
        if components.len() == count {
            components.retain(|component| {
                !is_noise(component)
                    && component.extent() >= (0.4 * scale.height).max(0.015 * short_side).max(5.0)
                    && component.mass >= 0.06 * scale.mass
            });
            return components;
        }
    }
}

/// The current estimate of the size of a digit.
#[derive(Clone, Copy)]
struct DigitScale {
    height: f32,
    mass: f32,
}

fn merge_components(components: Vec<Component>, scale: DigitScale) -> Vec<Component> {
    let mut links = Vec::new();
    for (i, a) in components.iter().enumerate() {
        for (j, b) in components.iter().enumerate().skip(i + 1) {
            // Light components join heavier ones only: scattered noise must not add up to a stroke.
            if [a, b]
                .iter()
                .any(|component| component.mass >= 0.05 * scale.mass && !component.is_blob())
                && let Some(gap) = a.measure_gap(b, 0.4 * scale.height)
            {
                // Of two neighbours, a component belongs to the one that it is above or below.
                links.push((gap - 0.5 * a.compute_overlap(b)[0], gap, i, j));
            }
        }
    }
    links.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut owners: Vec<usize> = (0..components.len()).collect();
    let mut components: Vec<Option<Component>> = components.into_iter().map(Some).collect();
    for (_, gap, i, j) in links {
        let (i, j) = (owners[i], owners[j]);
        if let Ok([Some(a), other]) = components.get_disjoint_mut([i, j])
            && let Some(b) = other.take_if(|b| should_merge(a, b, gap, scale))
        {
            a.merge_with(b);
            owners.iter_mut().filter(|owner| **owner == j).for_each(|owner| *owner = i);
        }
    }
    components.into_iter().flatten().collect()
}

fn should_merge(a: &Component, b: &Component, gap: f32, scale: DigitScale) -> bool {
    let (light, heavy) = if a.mass < b.mass { (a, b) } else { (b, a) };
    let [x_overlap, y_overlap] = a.compute_overlap(b);
    let width = a.width() + b.width() - x_overlap;
    let shorter = a.height().min(b.height());
    let is_negligible =
        light.mass < 0.04 * scale.mass || light.is_blob() && light.mass < 0.5 * heavy.mass;
    let is_fragment = shorter < 0.6 * scale.height;
    let is_stacked = y_overlap < 0.5 * shorter;
    let is_nested = x_overlap > 0.7 * a.width().min(b.width());
    // The widest gap that is crossed and the widest digit that may result, in digit heights.
    let (max_gap, max_width) = if is_negligible {
        (0.08, f32::INFINITY)
    } else if is_fragment {
        (0.4, 1.6)
    } else if is_stacked {
        (0.2, f32::INFINITY)
    } else if is_nested {
        (0.15, 1.1)
    } else {
        (0.05, 0.9)
    };
    gap <= max_gap * scale.height && width < max_width * scale.height
}
