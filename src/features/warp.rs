//! Bilinear resampling of small images. imageproc's `warp_into` gives the same pixels for an affine
//! map, one at a time; these kernels take eight or more.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, i32x8};
use imageproc::geometric_transformations::Projection;

use crate::Size;
use crate::util::simd;

const LANES: usize = 8;
/// Control points along each axis of a [`Mesh`].
const MESH_SIDE: usize = 4;

/// The source position (x, y) of each control point, by row and column. The points are evenly
/// spaced over the output image, and positions between them are interpolated bilinearly, so an
/// affine map is represented exactly.
pub(super) struct Mesh([[(f32, f32); MESH_SIDE]; MESH_SIDE]);

impl Mesh {
    /// The mesh of `projection`, which maps source to output, with each control point of the output
    /// moved by one call of `draw_displacement`.
    pub(super) fn new(
        projection: Projection,
        size: Size,
        mut draw_displacement: impl FnMut() -> (f32, f32),
    ) -> Self {
        let inverse = projection.invert();
        let [step_x, step_y] = [size.width, size.height].map(compute_mesh_step);
        Self(std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                let (dx, dy) = draw_displacement();
                inverse * (column as f32 * step_x + dx, row as f32 * step_y + dy)
            })
        }))
    }
}

fn compute_mesh_step(side: usize) -> f32 {
    (side.max(2) - 1) as f32 / (MESH_SIDE - 1) as f32
}

/// Resamples one source image through any number of meshes.
pub(super) struct MeshSampler {
    size: Size,
    /// The source, with a border of one pixel above and to the left, and two below and to the right.
    padded: Vec<u8>,
    /// The 2×2 neighbourhood of each pixel of `padded` in one word, so that a sample is one load.
    neighbourhoods: Vec<i32>,
    /// For each group of output columns, the weight of each mesh column.
    column_weights: Vec<[[f32; LANES]; MESH_SIDE]>,
    /// For each output row, the mesh row above it and the weight of the mesh row below it.
    row_weights: Vec<(usize, f32)>,
    /// For each output pixel: first the index of its neighbourhood, and then the neighbourhood.
    samples: Vec<i32>,
    /// For each output pixel, the weights of its right and of its lower neighbours.
    weights_x: Vec<f32>,
    weights_y: Vec<f32>,
}

impl MeshSampler {
    pub(super) fn new(size: Size) -> Self {
        let [step_x, step_y] = [size.width, size.height].map(compute_mesh_step);
        let column_weights = (0..size.width).step_by(LANES).map(|first_column| {
            std::array::from_fn(|point| {
                std::array::from_fn(|lane| {
                    (1.0 - ((first_column + lane) as f32 / step_x - point as f32).abs()).max(0.0)
                })
            })
        });
        let row_weights = (0..size.height).map(|row| {
            let position = row as f32 / step_y;
            let above = (position as usize).min(MESH_SIDE - 2);
            (above, position - above as f32)
        });
        Self {
            size,
            padded: vec![0; (size.width + 3) * (size.height + 3) + 1],
            neighbourhoods: vec![0; (size.width + 3) * (size.height + 2)],
            column_weights: column_weights.collect(),
            row_weights: row_weights.collect(),
            samples: vec![0; size.area() + LANES],
            weights_x: vec![0.0; size.area() + LANES],
            weights_y: vec![0.0; size.area() + LANES],
        }
    }

    /// Sets the source image. Positions outside it have the value `background`.
    pub(super) fn load_image(&mut self, pixels: &[u8], background: u8) {
        let (width, pitch) = (self.size.width, self.size.width + 3);
        self.padded.fill(background);
        let padded_rows = self.padded[pitch..].chunks_exact_mut(pitch);
        for (row, padded_row) in pixels.chunks_exact(width).zip(padded_rows) {
            padded_row[1..=width].copy_from_slice(row);
        }
        let count = self.neighbourhoods.len();
        let [a, b, c, d] = [0, 1, pitch, pitch + 1].map(|offset| &self.padded[offset..][..count]);
        let neighbourhoods = &mut self.neighbourhoods[..count];
        dispatch!(simd::get_level(), _simd => {
            for index in 0..count {
                neighbourhoods[index] = i32::from_le_bytes([a[index], b[index], c[index], d[index]]);
            }
        });
    }

    /// Writes the source image, resampled through `mesh`, to `output`. Three short loops keep more
    /// pixels in flight than one long one. No product is fused with a sum, so that every instruction
    /// set gives the same pixels.
    pub(super) fn sample_image(&mut self, mesh: &Mesh, output: &mut [u8]) {
        /// Adding this rounds to an integer, and leaves that integer in the low bits.
        const ROUNDER: f32 = 8_388_608.0;
        dispatch!(simd::get_level(), simd => {
            self.locate_samples(simd, mesh);
            let neighbourhoods = self.neighbourhoods.as_slice();
            let samples = &mut self.samples[..output.len()];
            for sample in &mut *samples {
                *sample = neighbourhoods[*sample as u32 as usize];
            }
            let weights = self.weights_x.iter().zip(&self.weights_y);
            for ((pixel, &word), (weight_x, weight_y)) in output.iter_mut().zip(&*samples).zip(weights) {
                let (a, b) = ((word & 0xff) as f32, (word >> 8 & 0xff) as f32);
                let (c, d) = ((word >> 16 & 0xff) as f32, (word >> 24 & 0xff) as f32);
                let (upper, lower) = (a + (b - a) * weight_x, c + (d - c) * weight_x);
                *pixel = (upper + (lower - upper) * weight_y + ROUNDER).to_bits() as u8;
            }
        });
    }

    /// Stores the index of each output pixel's neighbourhood in `samples`, and its weights.
    #[inline(always)]
    fn locate_samples<S: Simd>(&mut self, simd: S, mesh: &Mesh) {
        let Size { width, height } = self.size;
        let zero = f32x8::splat(simd, 0.0);
        let (limit_x, limit_y) = (zero + (width + 1) as f32, zero + (height + 1) as f32);
        let samples = self.samples.as_mut_slice();
        let weights_x = &mut self.weights_x[..samples.len()];
        let weights_y = &mut self.weights_y[..samples.len()];
        // From the right and from the top, as the last group of a row spills into the next rows.
        for (group, weights) in self.column_weights.iter().enumerate().rev() {
            // The positions in `padded` along each mesh row.
            let mut lines = [(zero + 1.0, zero + 1.0); MESH_SIDE];
            for (line, points) in lines.iter_mut().zip(&mesh.0) {
                for (&(x, y), weights) in points.iter().zip(weights) {
                    let weights = f32x8::from_slice(simd, weights);
                    *line = (line.0 + weights * x, line.1 + weights * y);
                }
            }
            let starts = (group * LANES..).step_by(width);
            for (&(above, weight), start) in self.row_weights.iter().zip(starts) {
                let (upper, lower) = (lines[above], lines[above + 1]);
                let x = (upper.0 + (lower.0 - upper.0) * weight).max(zero).min(limit_x);
                let y = (upper.1 + (lower.1 - upper.1) * weight).max(zero).min(limit_y);
                let (left, top) = (x.to_int::<i32x8<S>>(), y.to_int::<i32x8<S>>());
                (top * (width + 3) as i32 + left).store_slice(&mut samples[start..][..LANES]);
                (x - left.to_float::<f32x8<S>>()).store_slice(&mut weights_x[start..][..LANES]);
                (y - top.to_float::<f32x8<S>>()).store_slice(&mut weights_y[start..][..LANES]);
            }
        }
    }
}

/// Applies `shear`, a horizontal shear with a translation, with a border of 0. A whole row has the
/// same interpolation weights, so this is faster than a mesh. Stored models depend on its fixed-point
/// rounding. `padded` is scratch space for images of one size.
pub(super) fn shear_image(
    pixels: &[u8],
    size: Size,
    shear: Projection,
    padded: &mut Vec<u8>,
    output: &mut [u8],
) {
    const ONE: f32 = 256.0;
    const CHUNK: usize = 16;
    let Size { width, height } = size;
    // The border is one image wide on each side, and two rows high above and below.
    let pitch = 3 * width + 2;
    padded.resize(pitch * (height + 4) + CHUNK, 0);
    let padded_rows = padded[2 * pitch..].chunks_exact_mut(pitch);
    for (row, padded_row) in pixels.chunks_exact(width).zip(padded_rows) {
        padded_row[width + 1..][..width].copy_from_slice(row);
    }
    let inverse = shear.invert();
    let split_position = |position: f32, border: usize, side: usize| {
        let clamped = (position + border as f32).clamp(0.0, (border + side) as f32);
        let fixed_point = (clamped * ONE + 0.5) as u32;
        ((fixed_point >> 8) as usize, (fixed_point & 0xff) as u16)
    };
    let blend = |first: u16, second: u16, weight: u16| {
        (first * (256 - weight) + second * weight + 128) >> 8
    };
    dispatch!(simd::get_level(), _simd => {
        for row in 0..height {
            let (source_x, source_y) = inverse * (0.0, row as f32);
            let (left, weight_x) = split_position(source_x, width + 1, width);
            let (top, weight_y) = split_position(source_y, 2, height);
            for column in (0..width).step_by(CHUNK) {
                let source = &padded[top * pitch + left + column..];
                let (above, below) = (&source[..=CHUNK], &source[pitch..][..=CHUNK]);
                let mut chunk = [0; CHUNK];
                for (x, pixel) in chunk.iter_mut().enumerate() {
                    let upper = blend(above[x].into(), above[x + 1].into(), weight_x);
                    let lower = blend(below[x].into(), below[x + 1].into(), weight_x);
                    *pixel = blend(upper, lower, weight_y) as u8;
                }
                // What spills past the end of a row is overwritten by the next row.
                let rest = &mut output[row * width + column..];
                match rest.first_chunk_mut() {
                    Some(destination) => *destination = chunk,
                    None => rest.copy_from_slice(&chunk[..rest.len()]),
                }
            }
        }
    });
}
