//! Image moments, and the affine normalisation that they define (LeCun et al., 1998).

use fearless_simd::dispatch;
use imageproc::geometric_transformations::Projection;

use crate::Size;
use crate::util::simd;

/// The standard deviation of the foreground along its longer axis after normalisation, as a
/// fraction of the image's side: 6 pixels of 28. Shrinking a figure below 4 pixels loses detail, so
/// in small images it grows up to 0.29, at which a uniform figure fills the image.
fn compute_target_deviation(size: Size) -> f64 {
    (4.0 / size.width.max(size.height) as f64).clamp(6.0 / 28.0, 0.29)
}

pub(super) fn compute_centre(size: Size) -> (f32, f32) {
    ((size.width - 1) as f32 / 2.0, (size.height - 1) as f32 / 2.0)
}

/// The centroid and the central second moments of a foreground.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    x: f64,
    y: f64,
    variance_x: f64,
    variance_y: f64,
    covariance: f64,
}

impl Moments {
    /// The moments of what `pixels` have above `background`, or `None` if that is nothing.
    pub(super) fn compute(pixels: &[u8], size: Size, background: u8) -> Option<Self> {
        /// Columns summed at a time. Their sums stay in registers.
        const LANES: usize = 16;
        // Every sum is an integer below 2^53, so the order of summation does not change it.
        let [mut mass, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy, mut sum_yy] = [0.0f64; 6];
        dispatch!(simd::get_level(), _simd => {
            for first_column in (0..size.width).step_by(LANES) {
                let [mut masses, mut sums_y, mut sums_yy] = [[0.0f64; LANES]; 3];
                for row in 0..size.height {
                    // Lanes past the end of the row read the next row, and are dropped below.
                    let rest = &pixels[row * size.width + first_column..];
                    let values = rest.first_chunk::<LANES>().copied().unwrap_or_else(|| {
                        std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0))
                    });
                    let y = row as f64;
                    for lane in 0..LANES {
                        let value = f64::from(i32::from(values[lane].saturating_sub(background)));
                        masses[lane] += value;
                        sums_y[lane] += y * value;
                        sums_yy[lane] += y * y * value;
                    }
                }
                for lane in 0..LANES.min(size.width - first_column) {
                    let x = (first_column + lane) as f64;
                    mass += masses[lane];
                    sum_x += x * masses[lane];
                    sum_xx += x * x * masses[lane];
                    sum_y += sums_y[lane];
                    sum_xy += x * sums_y[lane];
                    sum_yy += sums_yy[lane];
                }
            }
        });
        let (x, y) = (sum_x / mass, sum_y / mass);
        (mass > 0.0).then_some(Self {
            x,
            y,
            variance_x: sum_xx / mass - x * x,
            variance_y: sum_yy / mass - y * y,
            covariance: sum_xy / mass - x * y,
        })
    }

    /// The horizontal displacement of the principal axis for each pixel down.
    pub(super) fn compute_slant(self) -> f64 {
        // A horizontal stroke has next to no height, and an unbounded shear would move it out of
        // the image.
        if self.variance_y > 1e-2 {
            (self.covariance / self.variance_y).clamp(-2.0, 2.0)
        } else {
            0.0
        }
    }

    /// The shear that removes `slant`, with the translation that centres the centroid. Stored
    /// models depend on the rounding of these `f32` operations.
    pub(super) fn compute_shear(self, slant: f64, size: Size) -> Projection {
        let (x, y, slant) = (self.x as f32, self.y as f32, slant as f32);
        let (centre_x, centre_y) = compute_centre(size);
        let matrix = [1.0, -slant, centre_x - x + slant * y, 0.0, 1.0, centre_y - y, 0.0, 0.0, 1.0];
        Projection::from_matrix(matrix).expect("a shear is invertible")
    }

    /// The scaling about the image's centre that normalises the size, once `slant` is removed.
    /// The longer axis gets the target deviation, and the aspect ratio becomes its square root, so
    /// that a 1 stays narrower than a 0 (Liu et al., 2004).
    pub(super) fn compute_scaling(self, slant: f64, size: Size) -> Projection {
        let sheared_variance =
            self.variance_x - 2.0 * slant * self.covariance + slant * slant * self.variance_y;
        // A pixel is a unit square, whose own variance is 1/12.
        let deviations = [(sheared_variance, size.width), (self.variance_y, size.height)]
            .map(|(variance, side)| (variance + 1.0 / 12.0).sqrt() / side as f64);
        let larger = deviations[0].max(deviations[1]);
        let target = compute_target_deviation(size);
        let [scale_x, scale_y] =
            deviations.map(|deviation| (target / (deviation * larger).sqrt()).min(4.0));
        let (x, y) = compute_centre(size);
        Projection::translate(-x, -y)
            .and_then(Projection::scale(scale_x as f32, scale_y as f32))
            .and_then(Projection::translate(x, y))
    }
}
