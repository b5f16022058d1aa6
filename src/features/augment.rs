//! Random affine and elastic distortions of training images (Simard et al., 2003).

use imageproc::geometric_transformations::Projection;
use serde::{Deserialize, Serialize};

use super::moments::compute_centre;
use super::warp::Mesh;
use crate::Size;
use crate::util::rng::Rng;
use crate::util::validation::{IllegalSetting, check_range};

/// Randomly distorted copies of the training images: part of the `[train]` table of a config.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AugmentOptions {
    /// Copies of each image, from 0 to 100. Default 0.
    pub copies: usize,
    /// The largest rotation in either direction, in degrees. Default 10.
    pub rotation: f64,
    /// The largest relative change of the width and of the height. Default 0.1.
    pub scale: f64,
    /// The largest translation along each axis, in pixels. Default 1.2.
    pub shift: f64,
    /// The standard deviation, in pixels along each axis, of the displacement of each point of a 4×4
    /// mesh over the image. Default 0.
    pub elastic: f64,
}

impl Default for AugmentOptions {
    fn default() -> Self {
        Self { copies: 0, rotation: 10.0, scale: 0.1, shift: 1.2, elastic: 0.0 }
    }
}

impl AugmentOptions {
    pub(crate) fn check(&self) -> Result<(), IllegalSetting> {
        check_range("train.copies", self.copies, 0..=100)?;
        check_range("train.rotation", self.rotation, 0.0..=180.0)?;
        check_range("train.scale", self.scale, 0.0..=0.5)?;
        check_range("train.shift", self.shift, 0.0..=1024.0)?;
        check_range("train.elastic", self.elastic, 0.0..=1024.0)
    }

    /// `preprocessing`, followed by a random distortion about the centre of the image.
    pub(super) fn draw_mesh(&self, preprocessing: Projection, size: Size, rng: &mut Rng) -> Mesh {
        let mut draw =
            |radius: f64| if radius > 0.0 { rng.next_symmetric(radius) as f32 } else { 0.0 };
        let (x, y) = compute_centre(size);
        let projection = preprocessing
            .and_then(Projection::translate(-x, -y))
            .and_then(Projection::scale(1.0 + draw(self.scale), 1.0 + draw(self.scale)))
            .and_then(Projection::rotate(draw(self.rotation).to_radians()))
            .and_then(Projection::translate(x + draw(self.shift), y + draw(self.shift)));
        // A uniform distribution's radius is √3 standard deviations.
        let radius = self.elastic * 3f64.sqrt();
        Mesh::new(projection, size, || (draw(radius), draw(radius)))
    }
}
