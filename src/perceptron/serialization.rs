//! A [`Perceptron`] as serde data, which is checked when it is read.

use ndarray::{Array1, Array2};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Decision, Kernel, Perceptron, Training};

#[derive(Serialize, Deserialize)]
struct StoredPerceptron<Classes> {
    classes: Classes,
    feature_count: usize,
    decision: StoredDecision,
    bias: Vec<f64>,
    training: Training,
}

/// Matrices are in row-major order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredDecision {
    Linear { weights: Vec<f64> },
    Kernel { kernel: Kernel, support_vectors: Vec<f32>, coefficients: Vec<f32> },
}

impl<L: Serialize> Serialize for Perceptron<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let decision = match &self.decision {
            Decision::Linear { weights, .. } => {
                StoredDecision::Linear { weights: weights.iter().copied().collect() }
            }
            Decision::Kernel { kernel, support_vectors, coefficients, .. } => {
                StoredDecision::Kernel {
                    kernel: *kernel,
                    support_vectors: support_vectors.iter().copied().collect(),
                    coefficients: coefficients.iter().copied().collect(),
                }
            }
        };
        let stored = StoredPerceptron {
            classes: &self.classes,
            feature_count: self.decision.feature_count(),
            decision,
            bias: self.decision.bias().to_vec(),
            training: self.training,
        };
        stored.serialize(serializer)
    }
}

impl<'de, L: Deserialize<'de>> Deserialize<'de> for Perceptron<L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredPerceptron::<Vec<L>> { classes, feature_count, decision, bias, training } =
            Deserialize::deserialize(deserializer)?;
        let output_count = if classes.len() == 2 { 1 } else { classes.len() };
        if classes.len() < 2 || feature_count == 0 || bias.len() != output_count {
            return Err(D::Error::custom(format_args!(
                "inconsistent perceptron: {} classes, {feature_count} features and {} biases",
                classes.len(),
                bias.len()
            )));
        }
        let bias = Array1::from(bias);
        let decision = match decision {
            StoredDecision::Linear { weights } => {
                let weights = build_matrix("weights", (output_count, feature_count), weights)?;
                Decision::Linear { weights, bias }
            }
            StoredDecision::Kernel { kernel, support_vectors, coefficients } => {
                kernel.check().map_err(D::Error::custom)?;
                let count = coefficients.len() / output_count;
                Decision::Kernel {
                    kernel,
                    support_vectors: build_matrix(
                        "support_vectors",
                        (count, feature_count),
                        support_vectors,
                    )?,
                    coefficients: build_matrix(
                        "coefficients",
                        (count, output_count),
                        coefficients,
                    )?,
                    bias,
                }
            }
        };
        Ok(Self { classes, decision, training })
    }
}

fn build_matrix<T, E: serde::de::Error>(
    name: &str,
    shape: (usize, usize),
    values: Vec<T>,
) -> Result<Array2<T>, E> {
    let length = values.len();
    Array2::from_shape_vec(shape, values).map_err(|_| {
        E::custom(format_args!(
            "`{name}` has {length} values, which do not fit the shape {shape:?}"
        ))
    })
}
