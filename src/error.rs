//! Every error of the library, as one type.

use crate::labels::Label;
use crate::text::thousands;

/// Anything that can go wrong in an experiment. Each stage also has a narrower error of its own.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] crate::config::ConfigError),
    #[error(transparent)]
    Setting(#[from] crate::IllegalSetting),
    #[error(transparent)]
    Data(#[from] crate::data::DataError),
    #[cfg(feature = "io")]
    #[error(transparent)]
    Points(#[from] crate::data::schema::PointsError),
    #[error(transparent)]
    Picture(#[from] crate::picture::PictureError),
    #[error(transparent)]
    Decode(#[from] crate::picture::DecodeError),
    #[error(transparent)]
    Predict(#[from] crate::model::PredictError),
    #[error(transparent)]
    Split(#[from] crate::split::SplitError),
    #[error(transparent)]
    Features(#[from] crate::features::FeatureError),
    #[error(transparent)]
    Perceptron(#[from] crate::perceptron::PerceptronError),
    #[error(transparent)]
    Model(#[from] crate::model::ModelError),
    #[error(transparent)]
    Export(#[from] crate::model::ExportError),
    #[error(transparent)]
    Output(#[from] crate::OutputError),
    #[error("every label{part} is {label}, and training needs two classes")]
    OneClass { part: &'static str, label: Label },
    #[error("there are {} different labels, and the limit is {}; if the wrong column was taken for them, set `data.label_column`", thousands(*classes), thousands(*limit))]
    TooManyClasses { classes: usize, limit: usize },
    #[error(
        "it has the label {label}, which the training data lacks; label both alike, or keep the shared ones with `data.classes`"
    )]
    UnseenTestLabel { label: Label },
    #[error("none of the {combinations} combinations in [tune] is legal; of the first: {first}")]
    NoCandidates { combinations: usize, first: crate::features::HogError },
    #[error(
        "every training row shares its image or its group with the test part, which leaves none to train on; test on other data, or set `split.keep_duplicates = true`"
    )]
    TestCoversTraining,
    #[error("setting rows aside for validation: {0}")]
    Validation(crate::split::SplitError),
    #[error("it is not a picture, and only a picture can be read as a line")]
    NotAPicture,
    /// Another error, and the file or source that it is about.
    #[error("{name}: {error}")]
    In { name: String, error: Box<Error> },
}

impl Error {
    /// This error, said of the file or source called `name`.
    pub fn of(self, name: impl ToString) -> Self {
        Self::In { name: name.to_string(), error: Box::new(self) }
    }
}
