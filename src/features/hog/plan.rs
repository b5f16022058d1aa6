//! Checked settings, with the pooling weights precomputed.

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView3, Axis};
use rayon::prelude::*;

use super::kernel;
use super::lanes::MAX_LANES;
use super::options::{HogError, HogOptions};
use super::pass::Pass;
use super::strips::StripPlan;
use crate::util::{parallel, simd};
use crate::{InstructionSet, Size};

/// The pixels in a parallel task: enough to outweigh the kernel's set-up.
const TASK_PIXELS: usize = 200_000;

/// A legal descriptor, ready to compute. With up to 128 bins, it equals OpenCV 4's to within 2e-5.
///
/// ```
/// use hoglet::features::HogOptions;
///
/// let plan = HogOptions::default().plan()?;
/// let ramp = ndarray::Array3::from_shape_fn((1, 28, 28), |(_, _, x)| 9 * x as u8);
/// let descriptors = plan.compute(ramp.view())?;
/// assert_eq!(descriptors.dim(), (1, 324));
/// // A gradient at 0° lies between the first bin and the last.
/// assert_eq!(descriptors[[0, 0]], descriptors[[0, 8]]);
/// assert_eq!(descriptors[[0, 4]], 0.0);
/// # Ok::<(), hoglet::features::HogError>(())
/// ```
#[derive(Clone, Debug)]
pub struct HogPlan {
    pass: Pass,
    strips: StripPlan,
    level: Level,
}

impl HogOptions {
    /// Checks the settings.
    ///
    /// # Errors
    /// The rule that they break, with values that would work.
    pub fn plan(self) -> Result<HogPlan, HogError> {
        self.check()?;
        let (pass, rows) = Pass::new(self);
        Ok(HogPlan { strips: StripPlan::new(&pass, rows), pass, level: simd::get_level() })
    }
}

impl HogPlan {
    /// The settings.
    pub fn options(&self) -> &HogOptions {
        &self.pass.options
    }

    /// The number of values in a descriptor.
    pub fn feature_count(&self) -> usize {
        self.pass.length
    }

    /// The same plan on another instruction set, or `None` if this processor lacks it.
    pub fn with_instruction_set(self, set: InstructionSet) -> Option<Self> {
        Some(Self { level: set.level()?, ..self })
    }

    /// A row of values for each of `images`, whose shape is (images, height, width). Each row is in
    /// OpenCV's order, slowest first: block x, block y, cell x, cell y, bin.
    ///
    /// # Errors
    /// The images are not the size of the window.
    pub fn compute(&self, images: ArrayView3<'_, u8>) -> Result<Array2<f32>, HogError> {
        self.check_size(Size::of(images))?;
        let mut descriptors = Array2::zeros((images.len_of(Axis(0)), self.feature_count()));
        self.compute_into(images, descriptors.as_slice_mut().expect("a new array is contiguous"))?;
        Ok(descriptors)
    }

    /// [`compute`](Self::compute), into the rows of `output`. Reusing `output` avoids page faults.
    /// One image, or up to 200,000 pixels in all, is computed on the calling thread.
    ///
    /// # Errors
    /// The images are not the size of the window.
    ///
    /// # Panics
    /// If `output` does not have [`feature_count`](Self::feature_count) values for each image.
    pub fn compute_into(
        &self,
        images: ArrayView3<'_, u8>,
        output: &mut [f32],
    ) -> Result<(), HogError> {
        self.check_size(Size::of(images))?;
        let images = images.as_standard_layout();
        let images = parallel::split_images(&images);
        let length = self.feature_count();
        assert_eq!(output.len(), images.len() * length, "`output` must have a row for each image");
        // Large images make smaller tasks, so that a few of them still use every thread.
        let task_size =
            (TASK_PIXELS / self.options().window.area()).max(1).next_multiple_of(MAX_LANES);
        if images.len() <= task_size {
            // Waking the thread pool would take longer than the work.
            self.fill(&images, output);
        } else {
            let tasks = images.par_chunks(task_size).zip(output.par_chunks_mut(task_size * length));
            tasks.for_each(|(images, output)| self.fill(images, output));
        }
        Ok(())
    }

    fn check_size(&self, images: Size) -> Result<(), HogError> {
        let window = self.options().window;
        if images == window { Ok(()) } else { Err(HogError::WrongImageSize { images, window }) }
    }

    /// Writes the descriptors of `images` consecutively into `output`, on this thread.
    pub(crate) fn fill(&self, images: &[&[u8]], output: &mut [f32]) {
        let lane_count = dispatch!(self.level, simd => kernel::get_lane_count(simd));
        let remainder = Some(images.len() % lane_count)
            .filter(|&count| self.strips.should_use_row_lanes(count, lane_count));
        let (batch, singles) = images.split_at(images.len() - remainder.unwrap_or(0));
        let (batch_output, single_output) = output.split_at_mut(batch.len() * self.pass.length);
        if !batch.is_empty() {
            self.run_kernel(&self.pass, batch, batch_output);
        }
        for (image, output) in singles.iter().zip(single_output.chunks_exact_mut(self.pass.length))
        {
            let sums = self
                .strips
                .pool_rows(image, |strips, sums| self.run_kernel(&self.strips.pass, strips, sums));
            dispatch!(self.level, simd => self.strips.finish_descriptor(simd, &self.pass, &sums, output));
        }
    }

    fn run_kernel(&self, pass: &Pass, images: &[&[u8]], output: &mut [f32]) {
        dispatch!(self.level, simd => kernel::compute_descriptors(simd, pass, images, output));
    }
}
