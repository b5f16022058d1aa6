//! What a command writes: the extensions that suit it, and how an earlier such file is recognised.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use hoglet::Config;

/// Enough for a config, and for the first line or the header of the other kinds.
const PREFIX_BYTES: u64 = 1 << 16;

/// Extensions that promise a format. Any other, such as `.bin` or `.v2`, suits every kind.
const KNOWN_EXTENSIONS: &str = "7z arff arrow avif bmp bz2 ckpt csv doc docx eps feather gif gz h5 \
    hdf5 heic htm html ipynb joblib jpeg jpg json jsonl keras libsvm mat md mp4 npy npz ods onnx \
    parquet pbm pdf pgm pickle pkl png pnm ppm pptx pt pth py rs safetensors svg tar tex tgz tif \
    tiff toml tsv txt webp xls xlsx xml xz yaml yml zip zst";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Model,
    Html,
    Gif,
    Config,
    OpenCv,
    Svg,
    Png,
    Npz,
    Npy,
    Parquet,
    Libsvm,
    /// A CSV file with this column name or run of names in its header.
    Csv(&'static str),
}

impl OutputKind {
    /// The kind as a message names it, and its extensions, the usual one first.
    fn get_names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Model => ("a hoglet model", &["safetensors"]),
            Self::Html => ("an HTML page", &["html", "htm"]),
            Self::Gif => ("a GIF", &["gif"]),
            Self::Config => ("a hoglet config", &["toml", "txt"]),
            Self::OpenCv => ("an OpenCV XML file", &["xml"]),
            Self::Svg => ("an SVG figure", &["svg"]),
            Self::Png => ("a PNG picture", &["png"]),
            Self::Npz => ("an .npz file of features", &["npz"]),
            Self::Npy => ("an .npy file of features", &["npy"]),
            Self::Parquet => ("a Parquet file of features", &["parquet"]),
            Self::Libsvm => ("a libsvm file", &["libsvm", "txt"]),
            Self::Csv(_) => ("plain CSV", &["csv", "txt"]),
        }
    }

    /// Whether the loader could take such a file for part of a data set.
    pub fn is_data(self) -> bool {
        !matches!(self, Self::Model | Self::Html | Self::Config | Self::OpenCv | Self::Svg)
    }

    /// Fails if the extension of `path` promises another format.
    pub fn check_extension(self, path: &Path) -> Result<(), String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, extensions) = self.get_names();
        let is_known = KNOWN_EXTENSIONS.split(' ').any(|known| known == extension);
        match is_known && !extensions.contains(&extension.as_str()) {
            true => Err(format!("this output is {name}; end the name in .{}", extensions[0])),
            false => Ok(()),
        }
    }

    /// Fails unless the file at `path` is empty or of this kind.
    pub fn check_contents(self, path: &Path) -> Result<(), String> {
        let prefix = read_prefix(path).map_err(|error| error.to_string())?;
        if prefix.trim_ascii().is_empty() || self.matches_prefix(path, &prefix) {
            return Ok(());
        }
        let expected = match self {
            Self::Csv(header) => format!("a CSV file with `{header}` in its header"),
            _ => self.get_names().0.to_owned(),
        };
        Err(format!("it exists and is not {expected}; choose another name, or delete it first"))
    }

    fn matches_prefix(self, path: &Path, prefix: &[u8]) -> bool {
        let text = String::from_utf8_lossy(prefix);
        let first_line = text.lines().next().unwrap_or_default();
        match self {
            Self::Model => prefix.get(8) == Some(&b'{') && text.contains("\"hoglet\""),
            Self::Html => text.to_lowercase().contains("<html"),
            Self::Gif => prefix.starts_with(b"GIF8"),
            Self::Config => Config::read(path).is_ok(),
            Self::OpenCv => text.contains("opencv-object-detector-hog"),
            Self::Svg => text.contains("<svg") && !Self::Html.matches_prefix(path, prefix),
            Self::Png => prefix.starts_with(b"\x89PNG"),
            Self::Npz => prefix.starts_with(b"PK") && text.contains("features.npy"),
            Self::Npy => {
                let shape = first_line.split(['(', ')']).nth(1).unwrap_or_default();
                let axis_count = shape.split(',').filter(|axis| !axis.trim().is_empty()).count();
                prefix.starts_with(b"\x93NUMPY") && first_line.contains("<f4") && axis_count == 2
            }
            Self::Parquet => prefix.starts_with(b"PAR1") && has_feature_columns(path),
            Self::Libsvm => {
                first_line.split(' ').skip(1).all(|cell| cell.contains(':')) && text.contains(':')
            }
            Self::Csv(header) => first_line.contains(header),
        }
    }
}

fn read_prefix(path: &Path) -> io::Result<Vec<u8>> {
    let mut prefix = Vec::new();
    File::open(path)?.take(PREFIX_BYTES).read_to_end(&mut prefix)?;
    Ok(prefix)
}

/// Parquet names its columns in a footer, which ends with the last column's chunk.
fn has_feature_columns(path: &Path) -> bool {
    use io::Seek;
    let read_suffix = || -> io::Result<Vec<u8>> {
        let (mut file, mut suffix) = (File::open(path)?, Vec::new());
        let start = file.metadata()?.len().saturating_sub(16 * PREFIX_BYTES);
        file.seek(io::SeekFrom::Start(start))?;
        file.read_to_end(&mut suffix)?;
        Ok(suffix)
    };
    read_suffix().is_ok_and(|suffix| memchr::memmem::find(&suffix, b"feature").is_some())
}
