//! Finds handwritten digits in a picture, and frames them as MNIST does.

mod background;
mod components;
mod framing;
mod grouping;
mod lines;
mod page_detection;
mod search;

pub(super) use background::MIN_CONTRAST;
pub(super) use components::Component;
pub(super) use framing::{has_empty_background, is_framed, render_framed};
pub(super) use grouping::{select_single_digit, sort_into_row};
pub(super) use search::{compute_resolution_ratio, find_digits};
