//! Deskewing and size normalisation.

use imageproc::geometric_transformations::Projection;
use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::warp::{Mesh, MeshSampler, shear_image};
use crate::Size;

/// What is done to every image before its features are taken: the `[preprocess]` table of a config.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PreprocessOptions {
    /// Whether to shear the foreground upright by its moments, and centre it. Default false.
    pub deskew: bool,
    /// Whether to scale the foreground to a standard size by its moments, and centre it. Default
    /// false.
    pub normalize_moments: bool,
}

/// Applies [`PreprocessOptions`] to images of one size, reusing its buffers.
pub(super) struct Preprocessor {
    options: PreprocessOptions,
    size: Size,
    /// The current image, inverted if necessary so that its foreground is light.
    foreground: Vec<u8>,
    /// Made on first use: deskewing alone needs none.
    sampler: Option<MeshSampler>,
    shear_buffer: Vec<u8>,
}

impl Preprocessor {
    pub(super) fn new(options: PreprocessOptions, size: Size) -> Self {
        let foreground = vec![0; size.area()];
        Self { options, size, foreground, sampler: None, shear_buffer: Vec::new() }
    }

    /// Writes the preprocessed `image` to `output`.
    pub(super) fn preprocess_image(&mut self, image: &[u8], output: &mut [u8]) {
        let size = self.size;
        if self.options.normalize_moments {
            return self.warp_image(image, output, |projection| {
                Mesh::new(projection, size, || (0.0, 0.0))
            });
        }
        let inversion_mask = self.load_foreground(image);
        match self.options.deskew.then(|| Moments::compute(&self.foreground, size, 0)).flatten() {
            Some(moments) => {
                let shear = moments.compute_shear(moments.compute_slant(), size);
                shear_image(&self.foreground, size, shear, &mut self.shear_buffer, output);
                apply_mask(output, inversion_mask);
            }
            None => output.copy_from_slice(image),
        }
    }

    /// Fills `output` with warps of `image`, one for each image that it has room for. `make_mesh`
    /// gets the preprocessing as a projection and may add a distortion, so that a copy is
    /// interpolated only once.
    pub(super) fn warp_image(
        &mut self,
        image: &[u8],
        output: &mut [u8],
        mut make_mesh: impl FnMut(Projection) -> Mesh,
    ) {
        let inversion_mask = self.load_foreground(image);
        // Deskewing alone takes the background as 0, and its copies must match their originals.
        let background = match self.options {
            PreprocessOptions { deskew: true, normalize_moments: false } => 0,
            _ => sort_corners(&self.foreground, self.size)[1],
        };
        let projection = self.compute_projection(background);
        let sampler = self.sampler.get_or_insert_with(|| MeshSampler::new(self.size));
        sampler.load_image(&self.foreground, background);
        for output in output.chunks_exact_mut(self.size.area()) {
            sampler.sample_image(&make_mesh(projection), output);
        }
        apply_mask(output, inversion_mask);
    }

    fn compute_projection(&self, background: u8) -> Projection {
        let PreprocessOptions { deskew, normalize_moments } = self.options;
        let moments = (deskew || normalize_moments)
            .then(|| Moments::compute(&self.foreground, self.size, background));
        let Some(moments) = moments.flatten() else { return Projection::translate(0.0, 0.0) };
        let slant = if deskew { moments.compute_slant() } else { 0.0 };
        let shear = moments.compute_shear(slant, self.size);
        if normalize_moments {
            shear.and_then(moments.compute_scaling(slant, self.size))
        } else {
            shear
        }
    }

    /// Returns the mask whose XOR restores the polarity. An image with three light corners is
    /// inverted, so that dark ink on paper has the same moments and border as light ink on black.
    fn load_foreground(&mut self, image: &[u8]) -> u8 {
        let inversion_mask = if sort_corners(image, self.size)[1] > 127 { u8::MAX } else { 0 };
        self.foreground.copy_from_slice(image);
        apply_mask(&mut self.foreground, inversion_mask);
        inversion_mask
    }
}

fn sort_corners(image: &[u8], size: Size) -> [u8; 4] {
    let mut corners =
        [0, size.width - 1, size.area() - size.width, size.area() - 1].map(|index| image[index]);
    corners.sort_unstable();
    corners
}

fn apply_mask(pixels: &mut [u8], inversion_mask: u8) {
    if inversion_mask != 0 {
        pixels.iter_mut().for_each(|pixel| *pixel ^= inversion_mask);
    }
}
