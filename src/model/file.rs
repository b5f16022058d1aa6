//! The model file: safetensors, with one JSON header. `docs/models.md` describes it.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use ndarray::{Array, Dimension, IxDyn};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::classifier::Model;
use super::input::InputSettings;
use crate::features::{
    Extractor, FeatureError, FeatureSet, HogOptions, Pca, PreprocessOptions, Transform,
};
use crate::labels::Label;
use crate::perceptron::{Calibration, Decision, Kernel, Perceptron, Training};
use crate::picture::Appearance;
use crate::{IllegalSetting, OutputError, OutputFile};

const VERSION: u64 = 2;
/// The only metadata key: safetensors writes several in an order that varies.
const HEADER_KEY: &str = "hoglet";
/// The length of the prefix that identifies a model, so that a large foreign file is not read.
const SIGNATURE_LENGTH: usize = 4096;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u64,
    images: Appearance,
    input: Option<InputSettings>,
    preprocess: PreprocessOptions,
    features: FeatureSet,
    hog: Option<HogOptions>,
    transform: TransformHeader,
    classes: Vec<Label>,
    mapping: Vec<(Label, Label)>,
    kernel: Option<Kernel>,
    calibration: Option<Calibration>,
    training: Training,
    trained_with: Value,
}

/// The scalars of a [`Transform`]. Its arrays are tensors.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TransformHeader {
    power: f64,
    raw_scale: f64,
    components: Option<usize>,
}

/// Why a model could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct ModelError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: ModelFault,
}

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ModelFault {
    #[error("cannot read it: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is not a hoglet model; `hoglet train` makes one")]
    Foreign,
    #[error("the model is truncated or has trailing bytes; copy it again")]
    Cut,
    #[error(
        "the model has format version {0}, and this hoglet reads up to {VERSION}; upgrade hoglet"
    )]
    Newer(u64),
    #[error("the model is damaged: {0}")]
    Damaged(String),
    #[error("the model's settings are illegal: {0}")]
    Features(#[from] FeatureError),
    #[error("the model's settings are illegal: {0}")]
    Setting(#[from] IllegalSetting),
}

impl ModelFault {
    fn from_cause(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl Model {
    /// Writes the model to a file. If that fails, an existing file is unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), OutputError> {
        OutputFile::new(path.as_ref(), &[])?.write_bytes(self.to_bytes())
    }

    /// The contents of the model's file. The same model gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (decision, transform) = (&self.perceptron.decision, self.extractor.transform());
        let mut tensors = vec![("bias", to_tensor(decision.bias()))];
        let kernel = match decision {
            Decision::Linear { weights, .. } => {
                tensors.push(("weights", to_tensor(weights)));
                None
            }
            Decision::Kernel { kernel, support_vectors, coefficients, .. } => {
                tensors.push(("support_vectors", to_tensor(support_vectors)));
                tensors.push(("coefficients", to_tensor(coefficients)));
                Some(*kernel)
            }
        };
        if let Some(Pca { mean, components }) = &transform.pca {
            tensors
                .extend([("pca_mean", to_tensor(mean)), ("pca_components", to_tensor(components))]);
        }
        let header = Header {
            format_version: VERSION,
            images: self.appearance,
            input: self.input.clone(),
            preprocess: self.extractor.preprocess(),
            features: self.extractor.feature_set(),
            hog: self.extractor.hog_options().copied(),
            transform: TransformHeader {
                power: transform.power,
                raw_scale: transform.raw_scale,
                components: transform.pca.as_ref().map(|pca| pca.components.nrows()),
            },
            classes: self.perceptron.classes.clone(),
            mapping: self.mapping.clone().into_iter().collect(),
            kernel,
            calibration: self.calibration.clone(),
            training: self.perceptron.training,
            trained_with: self.trained_with.clone(),
        };
        let metadata = HashMap::from([(HEADER_KEY.to_owned(), json!(header).to_string())]);
        safetensors::serialize(tensors, Some(metadata)).expect("the tensors match their shapes")
    }

    /// Reads a model that this or an earlier release saved.
    ///
    /// # Errors
    /// The file is not a model, is truncated or corrupt, or is from a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref();
        read_model_file(path)
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|fault| ModelError { path: path.to_owned(), fault })
    }

    /// [`load`](Self::load) for a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelFault> {
        let to_fault = |error| match error {
            _ if !has_signature(bytes) => ModelFault::Foreign,
            SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => {
                ModelFault::Cut
            }
            error => ModelFault::from_cause(error),
        };
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(to_fault)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = parse_header(header.ok_or(ModelFault::Foreign)?)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(to_fault)?;

        let extractor = read_extractor(&header, &tensors)?;
        let Header { classes, mapping, calibration, .. } = header;
        if classes.len() < 2
            || !classes.is_sorted_by(|a, b| a < b)
            || !mapping.iter().all(|(_, class)| classes.binary_search(class).is_ok())
        {
            return Err(ModelFault::from_cause(
                "it needs two or more distinct classes in order, and a mapping onto them",
            ));
        }
        let output_count = if classes.len() == 2 { 1 } else { classes.len() };
        let decision =
            read_decision(header.kernel, &tensors, output_count, extractor.feature_count())?;
        Ok(Self {
            extractor,
            appearance: header.images,
            is_style_explicit: false,
            perceptron: Perceptron { classes, decision, training: header.training },
            mapping: mapping.into_iter().collect(),
            input: header.input,
            calibration,
            trained_with: header.trained_with,
        })
    }
}

fn parse_header(text: &str) -> Result<Header, ModelFault> {
    let mut stored: Value = serde_json::from_str(text).map_err(ModelFault::from_cause)?;
    match stored["format_version"].as_u64() {
        Some(1) => migrate_version_1(&mut stored),
        Some(VERSION) => {}
        Some(version @ VERSION..) => return Err(ModelFault::Newer(version)),
        _ => return Err(ModelFault::from_cause("it has no format version")),
    }
    let header = Header::deserialize(&stored).map_err(ModelFault::from_cause)?;
    // A config may leave settings to their defaults. A model must state them all.
    let list_keys =
        |table: &Value| table.as_object().map(|table| BTreeSet::from_iter(table.keys().cloned()));
    let tables = [
        ("hog", json!(header.hog)),
        ("preprocess", json!(header.preprocess)),
        ("input", json!(header.input)),
        ("transform", json!(header.transform)),
    ];
    for (name, parsed) in tables {
        if stored.get(name).map(list_keys) != Some(list_keys(&parsed)) {
            return Err(ModelFault::from_cause(format!(
                "`{name}` lacks a key or has an unknown one"
            )));
        }
    }
    Ok(header)
}

/// Adds the keys of version 2, with the values that disable its steps.
fn migrate_version_1(header: &mut Value) {
    header["input"] = Value::Null;
    header["calibration"] = Value::Null;
    header["transform"] = json!({ "power": 1.0, "raw_scale": 1.0, "components": null });
    if let Some(preprocess) = header["preprocess"].as_object_mut() {
        preprocess.insert("normalize_moments".to_owned(), false.into());
    }
}

fn read_extractor(header: &Header, tensors: &SafeTensors<'_>) -> Result<Extractor, ModelFault> {
    if header.hog.is_some() == (header.features == FeatureSet::Raw) {
        return Err(ModelFault::from_cause("`features` and `hog` disagree"));
    }
    let hog = header.hog.unwrap_or_default();
    let extractor = Extractor::new(header.features, hog, header.preprocess, header.images.size)?;
    let TransformHeader { power, raw_scale, components } = header.transform;
    let length = extractor.descriptor_length();
    let pca = match components {
        Some(count) => Some(Pca {
            mean: read_tensor(tensors, "pca_mean", &[length])?,
            components: read_tensor(tensors, "pca_components", &[count, length])?,
        }),
        None => None,
    };
    Ok(extractor.with_transform(Transform { power, raw_scale, pca })?)
}

fn read_decision(
    kernel: Option<Kernel>,
    tensors: &SafeTensors<'_>,
    output_count: usize,
    feature_count: usize,
) -> Result<Decision, ModelFault> {
    let bias = read_tensor(tensors, "bias", &[output_count])?;
    let Some(kernel) = kernel else {
        let weights = read_tensor(tensors, "weights", &[output_count, feature_count])?;
        return Ok(Decision::Linear { weights, bias });
    };
    kernel.check()?;
    let vectors = tensors.tensor("support_vectors").map_err(ModelFault::from_cause)?;
    let vector_count = vectors.shape().first().copied().unwrap_or_default();
    Ok(Decision::Kernel {
        kernel,
        support_vectors: read_tensor(tensors, "support_vectors", &[vector_count, feature_count])?,
        coefficients: read_tensor(tensors, "coefficients", &[vector_count, output_count])?,
        bias,
    })
}

fn has_signature(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SIGNATURE_LENGTH)];
    start.get(8) == Some(&b'{')
        && memchr::memmem::find(start, format!("\"{HEADER_KEY}\"").as_bytes()).is_some()
}

fn read_model_file(path: &Path) -> Result<Vec<u8>, ModelFault> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.by_ref().take(SIGNATURE_LENGTH as u64).read_to_end(&mut bytes)?;
    if !has_signature(&bytes) {
        return Err(ModelFault::Foreign);
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn get_dtype<T>() -> Dtype {
    if size_of::<T>() == size_of::<f32>() { Dtype::F32 } else { Dtype::F64 }
}

fn to_tensor<T: bytemuck::Pod, D: Dimension>(array: &Array<T, D>) -> TensorView<'_> {
    let values = array.as_slice().expect("a model's arrays are in standard layout");
    TensorView::new(get_dtype::<T>(), array.shape().to_vec(), bytemuck::cast_slice(values))
        .expect("the values match the shape")
}

fn read_tensor<T: bytemuck::Pod + Into<f64>, D: Dimension>(
    tensors: &SafeTensors<'_>,
    name: &str,
    shape: &[usize],
) -> Result<Array<T, D>, ModelFault> {
    let tensor = tensors
        .tensor(name)
        .map_err(|_| ModelFault::from_cause(format!("it has no tensor `{name}`")))?;
    if (tensor.dtype(), tensor.shape()) != (get_dtype::<T>(), shape) {
        let (actual, expected) = (tensor.dtype(), get_dtype::<T>());
        return Err(ModelFault::from_cause(format!(
            "`{name}` is {actual} of shape {:?}, and its settings need {expected} of shape {shape:?}",
            tensor.shape()
        )));
    }
    let values: Vec<T> =
        tensor.data().chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect();
    if !values.iter().fold(true, |finite, &value| finite & value.into().is_finite()) {
        return Err(ModelFault::from_cause(format!("`{name}` has a value that is not finite")));
    }
    Array::from_shape_vec(IxDyn(shape), values)
        .and_then(Array::into_dimensionality)
        .map_err(ModelFault::from_cause)
}
