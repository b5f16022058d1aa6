//! The meaning of file, directory and array names.

use std::collections::BTreeSet;

const IMAGE_WORDS: [&str; 11] =
    ["images", "image", "imgs", "img", "x", "xs", "data", "features", "pixels", "inputs", "idx3"];
const LABEL_WORDS: [&str; 11] =
    ["labels", "label", "lbls", "lbl", "y", "ys", "target", "targets", "classes", "idx1", "idx2"];
/// Extensions of data files and their containers.
const DATA_EXTENSIONS: &str = "csv tsv tab txt lst dat data arff train test tra tes ubyte int idx \
    npy npz parquet pq arrow feather ipc gz zst zip";
/// Includes unsupported formats, so that those are reported and not skipped.
const PICTURE_EXTENSIONS: &str =
    "png jpg jpeg jpe jfif bmp gif tif tiff webp pgm ppm pbm pnm pam heic heif avif jxl jp2";

/// The part of a data set that a name declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Train,
    Validation,
    Test,
}

/// A word precedes its own prefixes.
const ROLE_WORDS: [(&str, Role); 10] = [
    ("training", Role::Train),
    ("train", Role::Train),
    ("testing", Role::Test),
    ("test", Role::Test),
    ("t10k", Role::Test),
    ("validation", Role::Validation),
    ("valid", Role::Validation),
    ("val", Role::Validation),
    ("tra", Role::Train),
    ("tes", Role::Test),
];

/// The meaning of a relative path, such as `raw/train-labels-idx1-ubyte.gz` or `x_test.npy`.
#[derive(Clone, Debug, Default)]
pub(super) struct PathInfo {
    pub(super) role: Option<Role>,
    pub(super) names_images: bool,
    pub(super) names_labels: bool,
    /// The other words, which an image file shares with its label file.
    words: BTreeSet<String>,
}

impl PathInfo {
    pub(super) fn parse(path: &str) -> Self {
        let mut info = Self::default();
        // A component overrides its parents.
        for component in path.to_lowercase().split('/') {
            // In `label=train`, the value is a class.
            let is_part_key = |key| matches!(key, "split" | "set" | "subset" | "part" | "usage");
            if component.split_once('=').is_some_and(|(key, _)| !is_part_key(key)) {
                continue;
            }
            let (mut names_images, mut names_labels) = (false, false);
            for word in component.split(|c: char| !c.is_alphanumeric()) {
                let (role, word) = split_role(word);
                info.role = role.or(info.role);
                if IMAGE_WORDS.contains(&word) {
                    names_images = true;
                } else if LABEL_WORDS.contains(&word) {
                    names_labels = true;
                } else if !matches!(word, "" | "set") && !contains_word(DATA_EXTENSIONS, word) {
                    info.words.insert(word.to_owned());
                }
            }
            if names_images || names_labels {
                (info.names_images, info.names_labels) = (!names_labels, names_labels);
            }
        }
        info
    }

    /// Whether both paths name the same part of the same data set.
    pub(super) fn is_same_part(&self, other: &Self) -> bool {
        self.role == other.role && self.words == other.words
    }
}

/// The role in a word such as `train`, `xtest` or `trainingset`, and the rest of the word.
fn split_role(word: &str) -> (Option<Role>, &str) {
    let is_known = |rest: &&str| {
        matches!(*rest, "" | "set") || IMAGE_WORDS.contains(rest) || LABEL_WORDS.contains(rest)
    };
    let split = ROLE_WORDS.iter().find_map(|&(role_word, role)| {
        let rest = word.strip_prefix(role_word).or_else(|| word.strip_suffix(role_word));
        rest.filter(is_known).map(|rest| (Some(role), rest))
    });
    split.unwrap_or((None, word))
}

fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

/// The directory, with its trailing `/`, and the file name.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |index| index + 1))
}

pub(super) fn get_extension(path: &str) -> Option<&str> {
    Some(split_path(path).1.rsplit_once('.')?.1)
}

/// Whether the extension is one of the space-separated `extensions`.
pub(super) fn has_extension(path: &str, extensions: &str) -> bool {
    get_extension(path).is_some_and(|extension| contains_word(extensions, extension))
}

pub(super) fn has_picture_extension(path: &str) -> bool {
    has_extension(path, PICTURE_EXTENSIONS)
}

pub(super) fn has_data_extension(path: &str) -> bool {
    path.ends_with("ubyte") || has_extension(path, DATA_EXTENSIONS)
}
