//! What can be wrong with a setting, and where it came from.

use std::fmt;
use std::path::PathBuf;

use crate::IllegalSetting;
use crate::features::HogError;
use crate::features::OpenCvError;

/// Where a setting came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Nothing changed it.
    Default,
    /// A file, and the line if it is known.
    File(PathBuf, Option<usize>),
    /// A flag, such as `--bins`.
    Flag(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("the defaults"),
            Self::File(path, None) => write!(f, "{}", path.display()),
            Self::File(path, Some(line)) => write!(f, "{}, line {line}", path.display()),
            Self::Flag(flag) => f.write_str(flag),
        }
    }
}

/// A fault in the settings, with its origin.
#[derive(Debug, thiserror::Error)]
#[error("{origin}: {fault}")]
pub struct ConfigError {
    /// Where it came from.
    pub origin: Origin,
    /// The fault.
    pub fault: Box<ConfigFault>,
}

/// What is wrong with a setting or a file of settings.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ConfigFault {
    #[error("cannot read it: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is larger than {0} MiB, so it is no config")]
    TooLarge(u64),
    #[error(
        "there is no such config; there are builtin:default, builtin:fast, builtin:best and builtin:general"
    )]
    UnknownBuiltin,
    #[error("it is XML or YAML, and a config is TOML; an OpenCV HOG file goes with --hog")]
    NotToml,
    #[error("`{text}` is not valid TOML: {reason}")]
    Syntax { text: String, reason: String },
    #[error("unknown key `{key}`; did you mean {suggestion}?")]
    UnknownKey { key: String, suggestion: String },
    #[error("{key} is {value}; it must be {expected}")]
    WrongType { key: String, value: String, expected: String },
    #[error("it has no effect, as {0}")]
    Ignored(String),
    #[error(transparent)]
    Illegal(#[from] IllegalSetting),
    #[error(transparent)]
    Geometry(#[from] HogError),
    #[error(transparent)]
    OpenCv(#[from] OpenCvError),
}

impl Origin {
    pub(super) fn make_error(&self, fault: impl Into<ConfigFault>) -> ConfigError {
        ConfigError { origin: self.clone(), fault: Box::new(fault.into()) }
    }
}
