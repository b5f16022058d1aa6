//! The result of `predict`.

use std::path::PathBuf;

use ndarray::Array2;
use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::data::{Label, Origin};
use crate::model::Prediction;

/// A model's predictions for its inputs.
#[derive(Debug, Default, Serialize)]
pub struct Predictions {
    /// One for each row and each readable picture, in order.
    pub predictions: Vec<Answer>,
    /// `correct` over `labelled`, if the model knows all the labels of the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The number of inputs that have a label known to the model, and were not rejected.
    pub labelled: usize,
    /// How many of those were predicted correctly.
    pub correct: usize,
    /// The number of inputs whose probability was below the minimum.
    pub rejected: usize,
    /// Why there is no accuracy, although there are labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_accuracy: Option<String>,
    /// The error for each input that could not be labelled.
    pub failures: Vec<String>,
    /// What was inferred, skipped or changed.
    pub notes: Vec<String>,
    /// The settings that the model was trained with.
    pub config: serde_json::Value,
    /// The preprocessed input of the first answers: one image, or each digit of a line.
    #[serde(skip)]
    pub images: Vec<Vec<Array2<u8>>>,
    /// The files that were read.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

/// The prediction for one row or picture.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The row or the picture.
    pub source: Origin,
    /// The prediction. A line has its digits joined, the product of their probabilities, and the
    /// score nearest to 0; its runner-up differs in the least probable digit.
    pub prediction: Prediction,
    /// The input's own label, mapped as in training if the model knows it.
    pub true_label: Option<Label>,
    /// Whether the probability is below the minimum, so that reports omit the label.
    pub is_rejected: bool,
    /// Whether the label is a line of digits, which is always written as a string.
    pub is_line: bool,
}

impl Answer {
    /// The predicted label, unless it was rejected.
    pub fn accepted_label(&self) -> Option<&Label> {
        (!self.is_rejected).then_some(&self.prediction.label)
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsonLabel<'a> {
    Class(&'a Label),
    Line(&'a str),
}

impl Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let to_json = |label| {
            if self.is_line {
                JsonLabel::Line(Label::as_str(label))
            } else {
                JsonLabel::Class(label)
            }
        };
        let mut object = serializer.serialize_struct("Answer", 5)?;
        object.serialize_field("source", &self.source)?;
        object.serialize_field("label", &self.accepted_label().map(to_json))?;
        object.serialize_field("score", &self.prediction.score)?;
        object.serialize_field("probability", &self.prediction.probability)?;
        object.serialize_field("runner_up", &to_json(&self.prediction.runner_up))?;
        object.end()
    }
}
