//! Opens each input of `predict` as the training data was opened, and collects the answers.

use std::collections::BTreeSet;

use image::DynamicImage;
use ndarray::{Array3, ArrayView3, Axis};

use super::pictures::{PictureSource, Preparation, prepare_set, select_adjustment};
use super::results::{Answer, Predictions};
use crate::data::source::unescape_path;
use crate::data::{self, DataError, DataOptions, Dataset, Label, OpenedPart, Part, PictureSet};
use crate::metrics::compute_fraction;
use crate::model::{PredictError, Prediction};
use crate::picture::{Adjustment, Appearance, Ink, Style};
use crate::text::format_short_list;
use crate::util::validation::check_range;
use crate::{Error, Model, Progress, Size};

/// The number of prepared pictures that are scored together.
const BATCH_SIZE: usize = 1024;

/// How to [`predict`].
#[derive(Clone, Debug)]
pub struct PredictOptions {
    /// How to read the inputs. Its `source` is not used. Where it does not say how to find the
    /// labels, they are read as in training.
    pub data: DataOptions,
    /// The part to read, of an input that has two. Default: the test part.
    pub part: Part,
    /// Whether an input without a test part is an error when that is the `part`. By default it is
    /// read whole.
    pub require_part: bool,
    /// Whether the inputs are upright, although the training data needed `data.transpose`.
    pub no_transpose: bool,
    /// Whether to skip framing and the detection of range and polarity. Pictures are still
    /// converted to grey and resized.
    pub as_is: bool,
    /// Whether each picture is a row of digits, to be read as one string.
    pub line: bool,
    /// Predictions with a lower probability are rejected. From 0 to 1.
    pub min_probability: Option<f64>,
    /// For how many answers to keep the preprocessed images.
    pub keep_images: usize,
    /// Receives the progress.
    pub progress: Progress,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self {
            data: DataOptions::default(),
            part: Part::Test,
            require_part: false,
            no_transpose: false,
            as_is: false,
            line: false,
            min_probability: None,
            keep_images: 0,
            progress: Progress::default(),
        }
    }
}

/// Labels each of `inputs`: anything that the loader takes, with or without labels.
///
/// Range and polarity are resolved for each input as a whole, and for consecutive picture files
/// together.
///
/// # Errors
/// A data set cannot be read or does not fit the model. If any input has pictures, a bad input is
/// only listed in [`Predictions::failures`].
pub fn predict(
    model: &Model,
    inputs: &[String],
    options: &PredictOptions,
) -> Result<Predictions, Error> {
    let config = model.trained_with()["config"].clone();
    let mut predictor = Predictor {
        model,
        options,
        result: Predictions { config, ..Predictions::default() },
        unknown_labels: BTreeSet::new(),
    };
    if let Some(min_probability) = options.min_probability {
        check_range("min_probability", min_probability, 0.0..=1.0)?;
        if !model.has_probabilities() {
            return Err(PredictError::NoProbabilities.into());
        }
    }
    if !model.has_probabilities() {
        predictor.result.notes.push(PredictError::NoProbabilities.to_string());
    }

    let (mut picture_files, mut has_pictures, mut first_error) = (Vec::new(), false, None);
    for input in inputs {
        let outcome = match open_input(model, input, options) {
            Ok(OpenedPart { dataset, pictures: Some(mut pictures), .. }) => {
                pictures.min_white_level = model.get_min_white_level();
                has_pictures = true;
                let is_one_file = pictures.len() == 1 && unescape_path(input).is_file();
                if is_one_file {
                    picture_files.push((dataset, pictures));
                } else {
                    predictor.add_pictures(std::mem::take(&mut picture_files))?;
                    predictor.add_pictures(vec![(dataset, pictures)])?;
                }
                continue;
            }
            Ok(OpenedPart { dataset, pictures: None, .. }) => {
                predictor.add_pictures(std::mem::take(&mut picture_files))?;
                if needs_orientation(model, options) {
                    return Err(Error::from(PredictError::UnknownOrientation).of(input));
                }
                predictor.add_rows(dataset)
            }
            Err(error) => Err(error.into()),
        };
        if let Err(error) = outcome {
            predictor.result.failures.push(error.to_string());
            first_error.get_or_insert(error);
        }
    }
    predictor.add_pictures(picture_files)?;
    match first_error {
        Some(error) if !has_pictures => Err(error),
        _ if options.progress.stop_requested() => Err(PredictError::Interrupted.into()),
        _ => Ok(predictor.finish()),
    }
}

fn needs_orientation(model: &Model, options: &PredictOptions) -> bool {
    let version_1_setting = || model.trained_with()["config"]["data"]["transpose"] == true;
    let was_transposed = model.input().map_or_else(version_1_setting, |input| input.transpose);
    was_transposed && !options.data.transpose && !options.no_transpose && !options.line
}

/// Opens `input` with the training data's label settings. New data may lack the label column or
/// the group column, or not match the label pattern, so each is dropped if it does not apply.
fn open_input(
    model: &Model,
    input: &str,
    options: &PredictOptions,
) -> Result<OpenedPart, DataError> {
    let size = model.appearance().size;
    let part = (options.require_part || options.part == Part::Train).then_some(options.part);
    let class_names = model.input().map_or(&[][..], |settings| &settings.class_names);
    let open = |data: &DataOptions| data::open_part(data, part, size, class_names);
    let mut given = DataOptions { source: input.to_owned(), ..options.data.clone() };
    let Some(settings) = model.input() else { return open(&given) };
    given.resize = settings.resized.then_some(size);

    let with_labels = DataOptions {
        label_column: given.label_column.clone().or_else(|| settings.label_column.clone()),
        label_pattern: given.label_pattern.clone().or_else(|| settings.label_pattern.clone()),
        ..given.clone()
    };
    let add_group = |data: &DataOptions| DataOptions {
        group_column: data.group_column.clone().or_else(|| settings.group_column.clone()),
        ..data.clone()
    };
    let path = unescape_path(input);
    let mut attempts = Vec::new();
    // A pipe can be read only once.
    if path.is_file() || path.is_dir() {
        attempts.extend([add_group(&with_labels), with_labels, add_group(&given)]);
    }
    let mut attempts = attempts.into_iter().filter(|attempt| *attempt != given).collect::<Vec<_>>();
    attempts.dedup();
    attempts.iter().find_map(|attempt| open(attempt).ok()).map_or_else(|| open(&given), Ok)
}

struct Predictor<'a> {
    model: &'a Model,
    options: &'a PredictOptions,
    result: Predictions,
    unknown_labels: BTreeSet<Label>,
}

impl Predictor<'_> {
    fn add_rows(&mut self, mut dataset: Dataset) -> Result<(), Error> {
        let (model, options) = (self.model, self.options);
        if options.line {
            return Err(Error::NotAPicture.of(&dataset.name));
        }
        let adjustment = select_adjustment(model, &dataset.images, options.as_is);
        adjustment.apply_to(&mut dataset.images);
        let predictions = model
            .predict_adjusted(dataset.images.view(), Adjustment::IDENTITY, &options.progress)
            .map_err(|error| Error::from(error).of(&dataset.name))?;
        for (row, prediction) in predictions.into_iter().enumerate() {
            let image = dataset.images.slice_axis(Axis(0), (row..=row).into());
            self.add_answer(&dataset, row, image, prediction);
        }
        dataset.notes.extend(adjustment.format_notes());
        if model.input().is_none() && !options.as_is && is_mismatched(model, dataset.images.view())
        {
            let note = "the pixel range or the polarity seems to differ from the training data's, and a model of format version 1 does not adjust them; train it again";
            dataset.notes.push(note.to_owned());
        }
        self.add_notes_and_files(dataset);
        Ok(())
    }

    fn add_pictures(&mut self, parts: Vec<(Dataset, PictureSet)>) -> Result<(), Error> {
        if parts.is_empty() {
            return Ok(());
        }
        let (model, options) = (self.model, self.options);
        let is_transposed =
            options.data.transpose && model.input().is_some() || model.transposes_pictures();
        let preparation = Preparation {
            line: options.line,
            as_is: options.as_is,
            transpose: is_transposed && !options.no_transpose,
        };
        let rows = parts.iter().flat_map(|(dataset, pictures)| {
            (0..pictures.len()).map(move |row| PictureRow { dataset, pictures, row })
        });
        let rows = Vec::from_iter(rows);
        let prepared = prepare_set(model, &rows, preparation, &options.progress);

        for (rows, images) in rows.chunks(BATCH_SIZE).zip(prepared.images.chunks(BATCH_SIZE)) {
            let views = Vec::from_iter(images.iter().flatten().map(Array3::view));
            let batch = ndarray::concatenate(Axis(0), &views).ok();
            let predict_batch = |batch: Array3<u8>| {
                model.predict_adjusted(batch.view(), Adjustment::IDENTITY, &Progress::default())
            };
            let mut predictions = batch.map(predict_batch).transpose()?.into_iter().flatten();
            for (&PictureRow { dataset, row, .. }, images) in rows.iter().zip(images) {
                match images {
                    Ok(images) => {
                        let digits = Vec::from_iter(predictions.by_ref().take(images.dim().0));
                        self.add_answer(dataset, row, images.view(), join_digits(&digits));
                    }
                    Err(error @ Error::Data(_)) => self.result.failures.push(error.to_string()),
                    Err(error) => {
                        self.result.failures.push(format!("{}: {error}", dataset.get_origin(row)))
                    }
                }
            }
        }
        let name =
            if let [(dataset, _)] = &parts[..] { &dataset.name } else { "the picture files" };
        self.result.notes.extend(
            prepared.adjustment.format_notes().iter().map(|note| format!("{name}: {note}")),
        );
        parts.into_iter().for_each(|(dataset, _)| self.add_notes_and_files(dataset));
        Ok(())
    }

    fn add_notes_and_files(&mut self, dataset: Dataset) {
        self.result
            .notes
            .extend(dataset.notes.iter().map(|note| format!("{}: {note}", dataset.name)));
        self.result.files.extend(dataset.files);
    }

    fn add_answer(
        &mut self,
        dataset: &Dataset,
        row: usize,
        images: ArrayView3<'_, u8>,
        prediction: Prediction,
    ) {
        let Self { model, options, result, unknown_labels } = self;
        if result.images.len() < options.keep_images {
            let preprocessed =
                images.outer_iter().map(|image| model.extractor().preprocess_image(image));
            result.images.push(preprocessed.collect());
        }
        let is_rejected = prediction
            .probability
            .zip(options.min_probability)
            .is_some_and(|(probability, minimum)| probability < minimum);
        result.rejected += usize::from(is_rejected);
        let label = dataset.get_label(row).filter(|_| !options.line);
        let class = label.and_then(|label| model.class_of(label));
        match (label, class) {
            (_, Some(class)) if !is_rejected => {
                result.labelled += 1;
                result.correct += usize::from(*class == prediction.label);
            }
            (Some(label), None) => drop(unknown_labels.insert(label.clone())),
            _ => {}
        }
        result.predictions.push(Answer {
            source: dataset.get_origin(row),
            prediction,
            true_label: class.or(label).cloned(),
            is_rejected,
            is_line: options.line,
        });
    }

    fn finish(self) -> Predictions {
        let Self { model, mut result, unknown_labels, .. } = self;
        if !unknown_labels.is_empty() {
            let unknown = format_short_list(&Vec::from_iter(unknown_labels));
            let known = format_short_list(&model.list_known_labels());
            result.no_accuracy = Some(format!(
                "There is no accuracy, as the input has labels that the model does not know: {unknown}. It was trained on {known}."
            ));
        } else if result.labelled > 0 {
            result.accuracy = Some(compute_fraction(result.correct, result.labelled));
        }
        result
    }
}

/// Whether `images` seem inverted, or on a narrow range, for a model that stores only its polarity.
fn is_mismatched(model: &Model, images: ArrayView3<'_, u8>) -> bool {
    let inks = [model.appearance().ink, Appearance::of(images).ink];
    let expects_full_range = model.appearance().style == Style::Mnist;
    inks[0] != inks[1] && !inks.contains(&Ink::Mixed)
        || expects_full_range && images.iter().all(|&level| level < 128)
}

/// The prediction for a line of one or more digits.
fn join_digits(digits: &[Prediction]) -> Prediction {
    let get_confidence =
        |&index: &usize| digits[index].probability.unwrap_or(digits[index].score.abs());
    let weakest = (0..digits.len())
        .min_by(|a, b| get_confidence(a).total_cmp(&get_confidence(b)))
        .unwrap_or(0);
    let join_labels = |replaced: Option<usize>| {
        let labels = digits.iter().enumerate().map(|(index, digit)| {
            if Some(index) == replaced { digit.runner_up.as_str() } else { digit.label.as_str() }
        });
        Label::from(String::from_iter(labels).as_str())
    };
    let lowest_score =
        digits.iter().map(|digit| digit.score).reduce(|a, b| if a.abs() < b.abs() { a } else { b });
    Prediction {
        label: join_labels(None),
        score: lowest_score.unwrap_or_default(),
        probability: digits.iter().map(|digit| digit.probability).product(),
        runner_up: join_labels(Some(weakest)),
    }
}

/// One picture of an opened input.
struct PictureRow<'a> {
    dataset: &'a Dataset,
    pictures: &'a PictureSet,
    row: usize,
}

impl PictureSource for Vec<PictureRow<'_>> {
    fn picture_count(&self) -> usize {
        self.len()
    }

    fn read_size(&self, index: usize) -> Result<Size, Error> {
        Ok(self[index].pictures.read_size(self[index].row)?)
    }

    fn decode(&self, index: usize, target_size: Option<Size>) -> Result<DynamicImage, Error> {
        Ok(self[index].pictures.decode(self[index].row, target_size)?)
    }

    fn decode_preview(&self, index: usize, model: &Model) -> Option<DynamicImage> {
        let PictureRow { pictures, row, .. } = self[index];
        // The header rules out most files before they are read in full.
        let size = pictures.read_size(row).ok()?;
        crate::picture::has_preview_size(size)
            .then(|| model.appearance().preview(&pictures.read_bytes(row).ok()?))?
    }
}
