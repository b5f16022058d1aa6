//! Files and flags, laid over the defaults one after another.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Table, Value};

use super::options::is_path;
use super::{Config, ConfigError, ConfigFault, Origin};
use crate::features::HogOptions;
use crate::features::SearchSpace;
use crate::text;
use crate::util::validation::find_nearest_name;

const DEFAULT: &str = include_str!("../../config/default.toml");
const BUILTIN: [(&str, &str); 4] = [
    ("builtin:default", DEFAULT),
    ("builtin:fast", include_str!("../../config/fast.toml")),
    ("builtin:best", include_str!("../../config/best.toml")),
    ("builtin:general", include_str!("../../config/general.toml")),
];

/// Room for an OpenCV file with the longest detector.
const MAX_FILE_MIB: u64 = 32;

/// Settings being gathered. Each remembers its origin, so that an error can name it.
#[derive(Clone, Debug)]
pub struct Layers {
    table: Table,
    /// The keys that were set, such as `hog.bins`, oldest first.
    origins: Vec<(String, Origin)>,
    known_keys: Vec<String>,
}

impl Default for Layers {
    fn default() -> Self {
        // JSON, unlike TOML, lists the keys that have no value.
        let mut all = serde_json::json!(Config::default());
        all["tune"] = serde_json::json!(SearchSpace::default());
        let mut known_keys = Vec::new();
        for (name, value) in all.as_object().into_iter().flatten() {
            match value.as_object() {
                Some(table) => known_keys.extend(table.keys().map(|key| format!("{name}.{key}"))),
                None => known_keys.push(name.clone()),
            }
        }
        Self {
            table: DEFAULT.parse().expect("default.toml is valid"),
            origins: Vec::new(),
            known_keys,
        }
    }
}

impl Config {
    /// The defaults, changed by a TOML file or by a preset such as `builtin:fast`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let mut layers = Layers::default();
        layers.read_toml(path.as_ref())?;
        layers.config()
    }
}

impl Layers {
    /// Adds a TOML file, or a preset such as `builtin:fast`.
    pub fn read_toml(&mut self, path: &Path) -> Result<(), ConfigError> {
        let whole_file = Origin::File(path.to_owned(), None);
        let text = match path.to_str().filter(|name| name.starts_with("builtin:")) {
            Some(name) => BUILTIN
                .iter()
                .find(|builtin| builtin.0 == name)
                .map(|builtin| builtin.1.to_owned())
                .ok_or(ConfigFault::UnknownBuiltin),
            None => read_text(path),
        }
        .map_err(|fault| whole_file.make_error(fault))?;
        if text.trim_start().starts_with(['<', '%']) {
            return Err(whole_file.make_error(ConfigFault::NotToml));
        }
        let locate_offset = |offset: usize| {
            Origin::File(path.to_owned(), Some(text::find_line_number(&text, offset)))
        };
        let syntax = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line =
                text.lines().nth(text::find_line_number(&text, offset) - 1).unwrap_or_default();
            locate_offset(offset).make_error(ConfigFault::Syntax {
                text: line.trim().chars().take(60).collect(),
                reason: error.message().to_owned(),
            })
        };
        let mut entries = Vec::new();
        for (name, value) in DeTable::parse(&text).map_err(syntax)?.into_inner() {
            let is_known_table =
                self.known_keys.iter().any(|key| key.starts_with(&format!("{name}.")));
            match value.get_ref() {
                DeValue::Table(table) if is_known_table || !table.is_empty() => {
                    entries.extend(table.iter().map(|(key, value)| {
                        (key.span().start, format!("{name}.{key}"), value.clone())
                    }));
                }
                _ => entries.push((name.span().start, name.to_string(), value)),
            }
        }
        entries.sort_by_key(|entry| entry.0);
        for (offset, key, value) in entries {
            let mut value = Value::deserialize(ValueDeserializer::from(value)).map_err(syntax)?;
            if let ("data.source" | "data.test", Value::String(source)) = (key.as_str(), &mut value)
                && is_path(source)
            {
                *source = path.parent().unwrap_or(path).join(&source).display().to_string();
            }
            self.insert_value(&key, value, locate_offset(offset))?;
        }
        Ok(())
    }

    /// Adds one of OpenCV's HOG files, in XML or YAML.
    pub fn read_opencv(&mut self, path: &Path) -> Result<(), ConfigError> {
        let origin = Origin::File(path.to_owned(), None);
        let options = read_text(path)
            .and_then(|text| Ok(HogOptions::from_opencv(&text)?))
            .map_err(|fault| origin.make_error(fault))?;
        options.check().map_err(|fault| origin.make_error(fault))?;
        Table::try_from(options).into_iter().flatten().try_for_each(|(key, value)| {
            self.insert_value(&format!("hog.{key}"), value, origin.clone())
        })
    }

    /// Sets a key such as `hog.bins` on behalf of `flag`.
    pub fn set(&mut self, flag: &str, key: &str, value: impl Serialize) -> Result<(), ConfigError> {
        let origin = Origin::Flag(flag.to_owned());
        let too_large = |_| ConfigFault::WrongType {
            key: key.to_owned(),
            value: serde_json::json!(value).to_string(),
            expected: "below 2^63".to_owned(),
        };
        let value = Value::try_from(&value).map_err(|error| origin.make_error(too_large(error)))?;
        self.insert_value(key, value, origin)
    }

    /// Sets a key to what `text` means in TOML. Words need no quotes.
    pub fn set_text(&mut self, flag: &str, key: &str, text: &str) -> Result<(), ConfigError> {
        match text.parse::<Value>() {
            Ok(value) => {
                self.set(flag, key, value).or_else(|error| self.set(flag, key, text).or(Err(error)))
            }
            // A shell strips the quotes from a list of words.
            Err(_) => match text.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
                Some(list) => self
                    .set(flag, key, Vec::from_iter(list.split(',').map(str::trim)))
                    .or_else(|error| self.set(flag, key, text).or(Err(error))),
                None => self.set(flag, key, text),
            },
        }
    }

    /// The settings, checked. The HOG geometry is left to [`check_geometry`](Self::check_geometry).
    pub fn config(&self) -> Result<Config, ConfigError> {
        let mut config: Config =
            self.table.clone().try_into().expect("each key was checked as it was set");
        config.check().map_err(|fault| self.origin(&[fault.key]).make_error(fault))?;
        for (key, origin) in &self.origins {
            match origin {
                Origin::File(path, _) if !is_path(&path.to_string_lossy()) => {
                    config.assigned.keys.remove(key)
                }
                _ => config.assigned.keys.insert(key.clone(), matches!(origin, Origin::Flag(_))),
            };
        }
        // The presets state their geometry for the default window.
        config.assigned.base_hog =
            HogOptions { window: HogOptions::default().window, ..config.hog };
        config.assigned.base_augment = config.train.augment;
        Ok(config.fit_to(config.hog.window))
    }

    pub(super) fn origins(&self) -> &[(String, Origin)] {
        &self.origins
    }

    /// The origin of the one of `keys` that was set last.
    pub fn origin(&self, keys: &[&str]) -> &Origin {
        let latest = self.origins.iter().rev().find(|(key, _)| keys.contains(&key.as_str()));
        latest.map_or(&Origin::Default, |(_, origin)| origin)
    }

    fn insert_value(&mut self, key: &str, value: Value, origin: Origin) -> Result<(), ConfigError> {
        if !self.known_keys.iter().any(|known| known == key) {
            return Err(origin.make_error(self.describe_unknown_key(key, &origin)));
        }
        let mut single_key = Table::new();
        insert_dotted_key(&mut single_key, key, value.clone());
        if let Err(error) = single_key.try_into::<Config>() {
            let expected = describe_expected_type(error.message());
            return Err(origin.make_error(ConfigFault::WrongType {
                key: key.to_owned(),
                value: value.to_string(),
                expected,
            }));
        }
        insert_dotted_key(&mut self.table, key, value);
        self.origins.push((key.to_owned(), origin));
        Ok(())
    }

    fn describe_unknown_key(&self, key: &str, origin: &Origin) -> ConfigFault {
        let split_key = |key: &'_ str| -> (String, String) {
            let (table, name) = key.split_once('.').unwrap_or(("", key));
            (table.to_owned(), name.to_owned())
        };
        let (table, name) = split_key(key);
        let known = || self.known_keys.iter().map(String::as_str);
        let misplaced = known().filter(|known| split_key(known).1 == name).collect::<Vec<_>>();
        let nearest = if misplaced.is_empty() {
            find_nearest_name(key, known())
        } else {
            find_nearest_name(key, misplaced)
        };
        let (key, suggestion) = match (origin, split_key(nearest)) {
            (Origin::Flag(_), _) => (key.to_owned(), format!("`{nearest}`")),
            (_, (nearest_table, nearest)) if nearest_table == table => {
                (name, format!("`{nearest}`"))
            }
            (_, (nearest_table, nearest)) if nearest_table.is_empty() => {
                (key.to_owned(), format!("`{nearest}`, above the first table"))
            }
            (_, (nearest_table, nearest)) => {
                (key.to_owned(), format!("`{nearest}` under [{nearest_table}]"))
            }
        };
        ConfigFault::UnknownKey { key, suggestion }
    }
}

fn insert_dotted_key(table: &mut Table, key: &str, value: Value) {
    match key.split_once('.') {
        Some((name, rest)) => {
            if let Value::Table(inner) = table.entry(name).or_insert_with(|| Table::new().into()) {
                insert_dotted_key(inner, rest, value);
            }
        }
        None => drop(table.insert(key.to_owned(), value)),
    }
}

/// What serde expected, without Rust's names for types.
fn describe_expected_type(message: &str) -> String {
    match message.rsplit("expected ").next().unwrap_or(message).trim() {
        "usize" | "u64" => "a whole number, 0 or more",
        "u32" => "a whole number from 0 to 4294967295",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list in [brackets]",
        "string only" | "string or map" | "string or table" => "a word in quotes",
        other => other,
    }
    .to_owned()
}

fn read_text(path: &Path) -> Result<String, ConfigFault> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take((MAX_FILE_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_MIB << 20 {
        return Err(ConfigFault::TooLarge(MAX_FILE_MIB));
    }
    Ok(text::decode_text(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}
