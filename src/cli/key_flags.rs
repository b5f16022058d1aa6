//! The library's messages name config keys. This adds the flag that sets each.

/// The flags that take no value, and the setting that each stands for.
const SWITCHES: [(&str, &str); 5] = [
    ("data.transpose", "--transpose"),
    ("preprocess.deskew", "--deskew"),
    ("split.stratify", "--no-stratify"),
    ("split.keep_duplicates", "--keep-duplicates"),
    ("data.transpose = false", "--no-transpose"),
];

/// The keys whose flag is their last part, with hyphens.
const KEYS: &str = "features seed metric repeats folds data.test data.label_column data.label_pattern \
    data.classes data.positive data.resize data.channel_order hog.window hog.block hog.stride hog.cell hog.bins hog.sigma \
    split.test_size split.group_column split.group_pattern train.learner train.learning_step \
    train.max_iteration train.max_correct_count train.batch_size train.epochs train.kernel \
    train.class_weight";

const TABLES: [&str; 6] = ["data.", "hog.", "preprocess.", "transform.", "split.", "train."];

/// `message` with the flag in brackets after each `` `key` `` or `` `key = value` ``.
pub fn append_flags(message: &str) -> String {
    // A suggested spelling is not advice to set that key.
    if message.contains("unknown key") {
        return message.to_owned();
    }
    let mut result = String::with_capacity(message.len());
    for (index, piece) in message.split_inclusive('`').enumerate() {
        result.push_str(piece);
        let quoted = piece.strip_suffix('`').filter(|_| index > 0);
        result.extend(quoted.and_then(find_flag).map(|flag| format!(" ({flag})")));
    }
    result
}

fn find_flag(setting: &str) -> Option<String> {
    let (key, value) = setting.split_once(" = ").unwrap_or((setting, ""));
    let value = value.trim_matches('"');
    if let Some((_, flag)) = SWITCHES.iter().rfind(|(name, _)| [key, setting].contains(name)) {
        Some((*flag).to_owned())
    } else if KEYS.split(' ').any(|known| known == key) {
        let name = key.rsplit('.').next()?.replace('_', "-");
        Some(format!("--{name} {value}").trim_end().to_owned())
    } else {
        let is_key = TABLES.iter().any(|table| key.starts_with(table)) && !value.is_empty();
        is_key.then(|| format!("--set {key}={value}"))
    }
}
