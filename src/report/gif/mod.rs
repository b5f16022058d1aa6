//! A demo as an animation.

mod canvas;
mod frame;

use rayon::prelude::*;

use super::format::{format_convergence, format_hyperplane, format_kernel, format_number};
use crate::experiment::Demo;
use crate::text::thousands;
use frame::{FrameContent, FrameRenderer, HEIGHT, WIDTH};

/// The most updates that get a frame.
const MAX_STEPS: usize = 60;
/// Two frames a second, in hundredths.
const DELAY: u16 = 50;

/// A GIF with a frame for the start, one for each update, and one for the result. Of more than 60
/// updates it shows a sample, and says so.
pub fn animation(demo: &Demo) -> Vec<u8> {
    let steps = demo.sample_steps(MAX_STEPS);
    let all = thousands(demo.updates);
    let shortened =
        (steps.len() < demo.updates).then(|| format!(" (shortened: {} are shown)", steps.len()));
    let shortened = shortened.unwrap_or_default();
    let model = |w, b| match demo.kernel {
        None => format_hyperplane(w, b),
        kernel => format!("K = {}, {}", format_kernel(kernel), format_hyperplane(w, b)),
    };

    let captions = ["Start".to_owned(), model(demo.w.map(|_| [0.0; 2]), 0.0)];
    let mut contents = vec![FrameContent { captions, decision: None, updated: None }];
    contents.extend(steps.iter().zip(demo.replay_models(&steps)).map(|(step, decision)| {
        FrameContent {
            captions: [
                format!(
                    "Update {} of {all}, on x{}{shortened}",
                    thousands(step.update),
                    step.point
                ),
                format!("{}, loss {}", model(step.w, step.b), format_number(step.loss)),
            ],
            decision: Some(decision),
            updated: Some(step.point - 1),
        }
    }));
    let averaged = if demo.is_averaged() { "Averaged: " } else { "" };
    let captions = [format_convergence(demo), format!("{averaged}{}", model(demo.w, demo.b))];
    contents.push(FrameContent { captions, decision: Some(demo.decision.clone()), updated: None });

    let renderer = FrameRenderer::new(&demo.points);
    let frames: Vec<Vec<u8>> =
        contents.par_iter().map(|content| renderer.draw_frame(content)).collect();
    encode_gif(frames).expect("a GIF of this size can be written to memory")
}

fn encode_gif(frames: Vec<Vec<u8>>) -> Result<Vec<u8>, gif::EncodingError> {
    let (width, height) = (WIDTH as u16, HEIGHT as u16);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &canvas::build_palette())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for pixels in frames {
        let frame = gif::Frame::from_indexed_pixels(width, height, pixels, None);
        encoder.write_frame(&gif::Frame { delay: DELAY, ..frame })?;
    }
    encoder.into_inner()
}
