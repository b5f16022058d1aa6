//! OpenCV's HOG files, in XML, YAML and JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use yaml_rust2::parser::{Event, Parser};

use super::HogOptions;
use crate::Size;
use crate::text::format_list;

const REQUIRED: [&str; 8] = [
    "winSize",
    "blockSize",
    "blockStride",
    "cellSize",
    "nbins",
    "winSigma",
    "L2HysThreshold",
    "gammaCorrection",
];
const OPTIONAL: [&str; 6] =
    ["signedGradient", "histogramNormType", "derivAperture", "nlevels", "SVMDetector", "type_id"];

/// Why a file is not one of OpenCV's HOG files.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum OpenCvError {
    #[error("it is not well-formed XML: {0}")]
    Xml(#[from] roxmltree::Error),
    #[error("it is not an OpenCV HOG file: it is not XML, YAML or JSON ({0})")]
    Yaml(#[from] yaml_rust2::ScanError),
    #[error("it is not an OpenCV HOG file: it has no winSize, blockSize or other setting of one")]
    NoDescriptor,
    #[error("it holds {0} HOG descriptors; keep the one to use")]
    SeveralDescriptors(usize),
    #[error("line {line}: unknown setting `{name}`; did you mean `{nearest}`?")]
    Unknown { line: usize, name: String, nearest: &'static str },
    #[error("line {line}: {name} is given a second time")]
    Repeated { line: usize, name: String },
    #[error("it lacks {}, which an OpenCV HOG file must have", format_list(.0))]
    Missing(Vec<&'static str>),
    #[error("line {line}: {name} is `{value}`; it must be {rule}")]
    Value { line: usize, name: &'static str, value: String, rule: &'static str },
}

/// A named value in the file. A list's items are joined with spaces.
struct Field {
    name: String,
    text: String,
    line: usize,
}

impl HogOptions {
    /// Parses the text of a file that OpenCV's `HOGDescriptor::save` wrote: XML, YAML or JSON.
    ///
    /// # Errors
    /// The text is malformed, or does not hold exactly one complete descriptor.
    pub fn from_opencv(text: &str) -> Result<Self, OpenCvError> {
        parse_descriptor(text)
    }
}

/// Reads the one descriptor in a file, whatever its element is called.
fn parse_descriptor(text: &str) -> Result<HogOptions, OpenCvError> {
    let mut groups = if text.trim_start().starts_with('<') {
        parse_xml_groups(text)?
    } else {
        parse_yaml_groups(text)?
    };
    groups.retain(|fields| fields.iter().any(|field| REQUIRED.contains(&field.name.as_str())));
    if groups.len() > 1 {
        return Err(OpenCvError::SeveralDescriptors(groups.len()));
    }
    let fields = Fields::new(groups.pop().ok_or(OpenCvError::NoDescriptor)?)?;
    let size = |name| {
        fields.read_value(name, "a width and a height", |numbers| match *numbers {
            [width, height] => Some(Size::new(to_count(width)?, to_count(height)?)),
            _ => None,
        })
    };
    let number = |name| fields.read_value(name, "a number", get_single);
    let flag = |name| {
        fields.read_value(name, "0 or 1", |numbers| {
            get_single(numbers).filter(|n| [0.0, 1.0].contains(n)).map(|n| n == 1.0)
        })
    };
    fields.read_value("histogramNormType", "0, for L2-Hys", |numbers| {
        get_single(numbers).filter(|&n| n == 0.0)
    })?;
    Ok(HogOptions {
        window: size("winSize")?,
        block: size("blockSize")?,
        stride: size("blockStride")?,
        cell: size("cellSize")?,
        bins: fields
            .read_value("nbins", "a whole number", |numbers| to_count(get_single(numbers)?))?,
        sigma: number("winSigma")?,
        clip: number("L2HysThreshold")?,
        gamma: flag("gammaCorrection")?,
        signed: flag("signedGradient")?,
    })
}

fn get_single(numbers: &[f64]) -> Option<f64> {
    <[f64; 1]>::try_from(numbers).ok().map(|[number]| number)
}

fn to_count(number: f64) -> Option<usize> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}

struct Fields(BTreeMap<&'static str, Field>);

impl Fields {
    fn new(fields: Vec<Field>) -> Result<Self, OpenCvError> {
        let mut by_name = BTreeMap::new();
        for field in fields {
            let (line, name) = (field.line, field.name.clone());
            let nearest = crate::util::validation::find_nearest_name(
                &name,
                REQUIRED.into_iter().chain(OPTIONAL),
            );
            if nearest != name {
                return Err(OpenCvError::Unknown { line, name, nearest });
            }
            if by_name.insert(nearest, field).is_some() {
                return Err(OpenCvError::Repeated { line, name });
            }
        }
        let missing: Vec<_> =
            REQUIRED.into_iter().filter(|name| !by_name.contains_key(name)).collect();
        if missing.is_empty() { Ok(Self(by_name)) } else { Err(OpenCvError::Missing(missing)) }
    }

    /// The field's value, or the type's default if an optional field is absent.
    fn read_value<T: Default>(
        &self,
        name: &'static str,
        rule: &'static str,
        convert: impl Fn(&[f64]) -> Option<T>,
    ) -> Result<T, OpenCvError> {
        let Some(Field { text, line, .. }) = self.0.get(name) else { return Ok(T::default()) };
        let words: Vec<&str> = text.split_whitespace().collect();
        let number = |word: &&str| match word.to_ascii_lowercase().parse::<bool>() {
            Ok(flag) => Some(f64::from(flag)),
            Err(_) => word.parse().ok(),
        };
        let numbers: Option<Vec<f64>> = words.iter().map(number).collect();
        numbers.and_then(|numbers| convert(&numbers)).ok_or_else(|| OpenCvError::Value {
            line: *line,
            name,
            value: words.join(" "),
            rule,
        })
    }
}

/// The children of each element that has any.
fn parse_xml_groups(text: &str) -> Result<Vec<Vec<Field>>, OpenCvError> {
    let start = text.len() - text.trim_start().len();
    let document = roxmltree::Document::parse(&text[start..])?;
    let is_setting = |node: roxmltree::Node| REQUIRED.contains(&node.tag_name().name());
    let field = |node: roxmltree::Node| Field {
        name: node.tag_name().name().to_owned(),
        text: node
            .children()
            .filter(|child| child.is_text())
            .filter_map(|child| child.text())
            .collect(),
        line: crate::text::find_line_number(text, start + node.range().start),
    };
    let descriptors = document.descendants().filter(|node| node.children().any(is_setting));
    Ok(descriptors
        .map(|node| node.children().filter(|child| child.is_element()).map(field).collect())
        .collect())
}

/// The entries of each mapping; JSON is a subset of YAML. Events, unlike a loaded tree, keep their lines and expand no aliases.
fn parse_yaml_groups(text: &str) -> Result<Vec<Vec<Field>>, OpenCvError> {
    // OpenCV's first line, `%YAML:1.0`, is not YAML.
    let text = text.replacen("%YAML", "#YAML", 1);
    let mut parser = Parser::new_from_str(&text);
    let (mut groups, mut open) = (Vec::new(), Vec::<Vec<Field>>::new());
    let (mut in_value, mut in_list) = (false, false);
    loop {
        let (event, marker) = parser.next_token()?;
        match (event, open.last_mut()) {
            (Event::StreamEnd, _) => return Ok(groups),
            (Event::MappingStart(..), _) => {
                open.push(Vec::new());
                (in_value, in_list) = (false, false);
            }
            (Event::MappingEnd, _) => groups.extend(open.pop()),
            (Event::SequenceStart(..), _) => in_list = true,
            (Event::SequenceEnd | Event::Alias(_), _) => (in_value, in_list) = (false, false),
            (Event::Scalar(word, ..), Some(fields)) => match fields.last_mut() {
                Some(field) if in_value => {
                    field.text += &(word + " ");
                    in_value = in_list;
                }
                _ => {
                    fields.push(Field { name: word, text: String::new(), line: marker.line() });
                    in_value = true;
                }
            },
            _ => {}
        }
    }
}

/// A file that `HOGDescriptor::load` reads. `detector` is the weights, then the bias.
pub(crate) fn to_xml(options: &HogOptions, detector: &[f32]) -> String {
    let pair = |size: Size| format!("{} {}", size.width, size.height);
    let lines: Vec<String> = detector
        .chunks(4)
        .map(|line| line.iter().map(|value| format!(" {value:e}")).collect())
        .collect();
    let fields = [
        ("winSize", pair(options.window)),
        ("blockSize", pair(options.block)),
        ("blockStride", pair(options.stride)),
        ("cellSize", pair(options.cell)),
        ("nbins", options.bins.to_string()),
        ("derivAperture", "1".to_owned()),
        ("winSigma", format!("{:?}", options.effective_sigma())),
        ("histogramNormType", "0".to_owned()),
        ("L2HysThreshold", format!("{:?}", options.clip)),
        ("gammaCorrection", u8::from(options.gamma).to_string()),
        ("nlevels", "64".to_owned()),
        ("signedGradient", u8::from(options.signed).to_string()),
        ("SVMDetector", format!("\n   {}", lines.join("\n   "))),
    ];
    let mut xml = String::from(
        "<?xml version=\"1.0\"?>\n<opencv_storage>\n<hog type_id=\"opencv-object-detector-hog\">\n",
    );
    for (name, value) in fields {
        let _ = writeln!(xml, "  <{name}>{value}</{name}>");
    }
    xml + "</hog>\n</opencv_storage>\n"
}
