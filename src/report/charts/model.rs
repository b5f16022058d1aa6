//! A model's features, weights and support vectors, as pictures.

use ndarray::{Array2, Axis};

use crate::experiment::{Run, Sample};
use crate::perceptron::Decision;
use crate::report::drawing::glyph::{GlyphLayout, normalize_strengths};
use crate::report::drawing::picture::Picture;

const MAX_SAMPLES: usize = 12;
/// The most classes or support vectors that are drawn.
const MAX_CARDS: usize = 20;
/// The most stars along a side of a glyph, and the most strokes in a gallery. They bound the size
/// of the page.
const MAX_STARS: usize = 12;
const MAX_STROKES: usize = 16_000;

/// The pictures of one image, class or support vector.
pub(crate) struct Card<'a> {
    pub(crate) pictures: Vec<Picture>,
    /// `None` for the weights of both classes together.
    pub(crate) label: Option<&'a str>,
}

/// Draws vectors in the layout of a run's untransformed features: the HOG values, then the pixels.
pub(crate) struct ModelRenderer<'a> {
    run: &'a Run,
    /// `None` for raw pixels alone.
    layout: Option<GlyphLayout>,
}

impl<'a> ModelRenderer<'a> {
    pub(crate) fn new(run: &'a Run) -> Self {
        let hog = run.model.extractor().hog_options();
        Self { run, layout: hog.map(|options| GlyphLayout::new(options, MAX_STARS)) }
    }

    /// Each sample, its preprocessed image if preprocessing changes any, and its HOG.
    pub(crate) fn draw_samples<'s>(&self, samples: &'s [Sample]) -> Vec<Card<'s>> {
        let is_preprocessed = self.run.config.preprocess != Default::default();
        let draw_sample = |sample: &'s Sample| {
            let features = Vec::from_iter(sample.features.iter().copied().map(f64::from));
            let pictures = [
                Some(Picture::from_pixels(sample.exhibit.image.view())),
                is_preprocessed.then(|| Picture::from_pixels(sample.preprocessed.view())),
                self.draw_descriptor(&features),
            ];
            let label = Some(sample.exhibit.label.as_str());
            Card { pictures: pictures.into_iter().flatten().collect(), label }
        };
        samples.iter().take(self.limit_card_count(MAX_SAMPLES)).map(draw_sample).collect()
    }

    /// The weights of each class, or else the support vectors with the largest coefficients.
    pub(crate) fn draw_model(&self) -> Vec<Card<'a>> {
        match self.run.model.perceptron().decision() {
            Decision::Linear { weights, .. } => self.draw_weights(weights),
            Decision::Kernel { support_vectors, coefficients, .. } => {
                self.draw_support_vectors(support_vectors, coefficients)
            }
        }
    }

    fn limit_card_count(&self, count: usize) -> usize {
        self.layout.as_ref().map_or(count, |layout| count.min(MAX_STROKES / layout.stroke_count()))
    }

    fn get_label(&self, class: usize) -> Option<&'a str> {
        Some(self.run.classes[class].as_str())
    }

    /// The pixel part of `values`, if the feature set has one.
    fn get_pixels<'v>(&self, values: &'v [f64]) -> Option<&'v [f64]> {
        let pixels = &values[self.layout.as_ref().map_or(0, GlyphLayout::feature_count)..];
        (!pixels.is_empty()).then_some(pixels)
    }

    fn draw_descriptor(&self, values: &[f64]) -> Option<Picture> {
        let layout = self.layout.as_ref()?;
        // A PCA reconstruction may dip below 0, where a histogram cannot.
        let means = Vec::from_iter(layout.compute_means(values).iter().map(|mean| mean.max(0.0)));
        Some(Picture::Glyph(layout.draw_glyph(&normalize_strengths(&means), true)))
    }

    fn draw_weights(&self, weights: &Array2<f64>) -> Vec<Card<'a>> {
        let draw_card = |output: usize, label, filter: fn(f64) -> f64| {
            let weights = self
                .run
                .model
                .extractor()
                .backproject_weights(weights.select(Axis(0), &[output]).view());
            let weights = Vec::from_iter(weights);
            let to_strengths = |values: &[f64]| {
                Vec::from_iter(normalize_strengths(values).into_iter().map(filter))
            };
            let glyph = self.layout.as_ref().map(|layout| {
                Picture::Glyph(
                    layout.draw_glyph(&to_strengths(&layout.compute_means(&weights)), false),
                )
            });
            let heat_map = self.get_pixels(&weights).map(|pixels| {
                Picture::from_signed_values(&to_strengths(pixels), self.run.source.image_size)
            });
            Card { pictures: glyph.into_iter().chain(heat_map).collect(), label }
        };
        if weights.nrows() == 1 {
            return vec![
                draw_card(0, self.get_label(0), |weight| weight.min(0.0)),
                draw_card(0, self.get_label(1), |weight| weight.max(0.0)),
                draw_card(0, None, |weight| weight),
            ];
        }
        let classes = 0..weights.nrows().min(self.limit_card_count(MAX_CARDS));
        classes.map(|class| draw_card(class, self.get_label(class), |weight| weight)).collect()
    }

    /// Takes the classes in turn, and within a class the largest coefficient first.
    fn draw_support_vectors(
        &self,
        vectors: &Array2<f32>,
        coefficients: &Array2<f32>,
    ) -> Vec<Card<'a>> {
        let mut by_class = vec![Vec::new(); self.run.classes.len()];
        for (index, row) in coefficients.rows().into_iter().enumerate() {
            let output = (0..row.len())
                .fold(0, |best, next| if row[next] > row[best] { next } else { best });
            let class = if row.len() == 1 { usize::from(row[0] > 0.0) } else { output };
            by_class[class].push((row[output].abs(), index));
        }
        let mut ranked = Vec::new();
        for (class, members) in by_class.iter_mut().enumerate() {
            members.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            ranked
                .extend(members.iter().enumerate().map(|(rank, &(_, index))| (rank, class, index)));
        }
        ranked.sort_unstable();

        let size = self.run.source.image_size;
        let draw_card = |&(_, class, index): &(usize, usize, usize)| {
            let features = self
                .run
                .model
                .extractor()
                .reconstruct_descriptors(vectors.select(Axis(0), &[index]).view());
            let features = Vec::from_iter(features.into_iter().map(f64::from));
            let image = self.get_pixels(&features).map(|pixels| {
                let brightest = pixels.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
                let get_pixel = |(y, x): (usize, usize)| {
                    (255.0 * pixels[y * size.width + x] / brightest).round() as u8
                };
                Picture::from_pixels(
                    Array2::from_shape_fn((size.height, size.width), get_pixel).view(),
                )
            });
            let pictures = self.draw_descriptor(&features).into_iter().chain(image).collect();
            Card { pictures, label: self.get_label(class) }
        };
        ranked.iter().take(self.limit_card_count(MAX_CARDS)).map(draw_card).collect()
    }
}
