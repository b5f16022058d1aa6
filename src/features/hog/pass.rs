//! The pooling weights, in the form that the kernel reads.

use std::ops::Range;

use super::options::{Axis, HogOptions};

/// The rows of pixels that are added to the histograms together.
pub(super) const BAND_HEIGHT: usize = 4;

/// The most bins that are pooled together, each in a register of its own.
pub(super) const MAX_GROUP_SIZE: usize = 9;

/// The least `clip` for the faster formulas. Clipping amplifies rounding errors by up to 1 / `clip`.
const MIN_FAST_CLIP: f64 = 0.15;

/// The most bins in 360° at which OpenCV's rounding of angles is far below the tolerance.
const MAX_FAST_BINS: usize = 18;

/// What the kernel computes from the pixels in each lane.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub(super) options: HogOptions,
    /// The number of output values.
    pub(super) length: usize,
    /// The number of values that are normalised together; `None` skips normalisation.
    pub(super) block_length: Option<usize>,
    /// Each column of cells in each column of blocks.
    pub(super) columns: Vec<Taps>,
    /// For each band of rows, its weights in each row of cells that overlaps it.
    pub(super) bands: Vec<Vec<BandWeights>>,
    /// The rows of pixels that have a weight.
    pub(super) rows: Range<usize>,
    /// The bins that are pooled together.
    pub(super) bin_groups: Vec<Range<usize>>,
    /// Whether to pool by second differences, which is faster and rounds more.
    pub(super) uses_ramps: bool,
    /// Whether angles must be rounded at each step as OpenCV rounds them.
    pub(super) uses_degrees: bool,
}

/// The weights of consecutive pixels in one cell of one block, along one axis.
#[derive(Clone, Debug)]
pub(super) struct Taps {
    pub(super) first_pixel: usize,
    pub(super) weights: Vec<f32>,
    /// This axis's term of the cell's offset in the descriptor.
    pub(super) offset: usize,
}

/// The weights of a band's rows of pixels in one row of cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct BandWeights {
    pub(super) weights: [f32; BAND_HEIGHT],
    pub(super) offset: usize,
}

impl Pass {
    /// The pass over whole images, and its taps along y. `options` must be valid.
    pub(super) fn new(options: HogOptions) -> (Self, Vec<Taps>) {
        let [x_axis, y_axis] = options.axes();
        let (sigma, bins) = (options.effective_sigma(), options.bins);
        // OpenCV's order, slowest first: block x, block y, cell x, cell y, bin.
        let block_length = x_axis.cells() * y_axis.cells() * bins;
        let columns =
            compute_taps(x_axis, sigma, y_axis.blocks() * block_length, y_axis.cells() * bins);
        let rows = compute_taps(y_axis, sigma, block_length, bins);
        let mut bands = vec![Vec::new(); options.window.height.div_ceil(BAND_HEIGHT)];
        for taps in &rows {
            let end = taps.first_pixel + taps.weights.len();
            let overlapping = bands.iter_mut().enumerate().take(end.div_ceil(BAND_HEIGHT));
            for (band, cell_rows) in overlapping.skip(taps.first_pixel / BAND_HEIGHT) {
                let weights = std::array::from_fn(|row| {
                    let index = (band * BAND_HEIGHT + row).checked_sub(taps.first_pixel);
                    index.and_then(|index| taps.weights.get(index).copied()).unwrap_or(0.0)
                });
                cell_rows.push(BandWeights { weights, offset: taps.offset });
            }
        }
        let group_count = bins.div_ceil(MAX_GROUP_SIZE);
        let uses_ramps = bins > 1 && options.clip >= MIN_FAST_CLIP;
        let bins_per_turn = if options.signed { bins } else { 2 * bins };
        let pass = Self {
            options,
            length: x_axis.blocks() * y_axis.blocks() * block_length,
            block_length: Some(block_length),
            columns,
            bands,
            rows: 0..options.window.height,
            bin_groups: (0..group_count)
                .map(|group| group * bins / group_count..(group + 1) * bins / group_count)
                .collect(),
            uses_ramps,
            uses_degrees: !uses_ramps || bins_per_turn > MAX_FAST_BINS,
        };
        (pass, rows)
    }
}

/// A pixel's weight is a Gaussian over the block times a triangle over the cell.
fn compute_taps(axis: Axis, sigma: f64, block_step: usize, cell_step: usize) -> Vec<Taps> {
    let mut taps = Vec::new();
    for cell in 0..axis.cells() {
        let triangle = |pixel: usize| {
            1.0 - ((pixel as f64 + 0.5) / axis.cell as f64 - 0.5 - cell as f64).abs()
        };
        // OpenCV centres the Gaussian on B/2, half a pixel off the block's middle.
        let gaussian = |pixel: usize| {
            (-0.5 * ((pixel as f64 - axis.block as f64 / 2.0) / sigma).powi(2)).exp()
        };
        let pixels: Vec<usize> = (0..axis.block).filter(|&pixel| triangle(pixel) > 0.0).collect();
        let weights: Vec<f32> =
            pixels.iter().map(|&pixel| (gaussian(pixel) * triangle(pixel)) as f32).collect();
        taps.extend((0..axis.blocks()).map(|block| Taps {
            first_pixel: block * axis.stride + pixels[0],
            weights: weights.clone(),
            offset: block * block_step + cell * cell_step,
        }));
    }
    taps.sort_by_key(|taps| taps.first_pixel);
    taps
}
