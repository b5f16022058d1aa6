//! Points in a plane, of two classes: the textbook's, or a user's.

use std::fs::File;
use std::io::{self, Read};

use serde::Serialize;

use crate::data::formats::text::{LineError, Records};
use crate::data::schema::{
    LabelCells, MAX_POINT_FILE_MIB, MAX_POINTS, PointsError, TableError, infer_point_columns,
    parse_number,
};
use crate::data::{DataErrorKind, Location};
use crate::error::Error;
use crate::labels::{Label, Labels};
use crate::util::text::decode_text;

/// Squares of larger coordinates would swamp the bias.
const MAX_COORDINATE: f64 = 1e9;

const BUILTIN: [(&str, &str); 3] = [
    ("builtin:book", "x1,x2,label\n3,3,1\n4,3,1\n1,1,-1"),
    ("builtin:book4", "x1,x2,label\n3,3,1\n4,3,1\n1,1,-1\n5,2,-1"),
    ("builtin:xor", "x1,x2,label\n0,0,-1\n0,1,1\n1,0,1\n1,1,-1"),
];

/// A point and its class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    /// x1 and x2.
    pub x: [f64; 2],
    /// +1 or −1.
    pub y: f64,
}

/// Up to 10,000 points, with both classes among them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Points {
    pub(crate) source: String,
    /// What the reader inferred or skipped.
    pub(crate) notes: Vec<String>,
    /// The labels of the negative class and of the positive one.
    pub(crate) classes: [Label; 2],
    pub(crate) points: Vec<Point>,
}

impl Points {
    /// Reads `builtin:book`, `builtin:book4`, `builtin:xor`, `-` for standard input, or a text file
    /// of `x1,x2,label`.
    pub fn read(source: &str) -> Result<Self, Error> {
        if source.starts_with("builtin:") {
            let builtin = BUILTIN.iter().find(|(name, _)| *name == source);
            let (_, text) = builtin.ok_or(Error::from(PointsError::UnknownBuiltin).of(source))?;
            return Self::parse(source, text);
        }
        let name = if source == "-" { "standard input" } else { source };
        let (mut bytes, max_bytes) = (Vec::new(), MAX_POINT_FILE_MIB << 20);
        let length = match source {
            "-" => io::stdin().take(max_bytes + 1).read_to_end(&mut bytes),
            _ => {
                File::open(source).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
            }
        };
        if length.map_err(|error| DataErrorKind::from(error).with_name(name))? as u64 > max_bytes {
            return Err(Error::from(PointsError::TooLarge).of(name));
        }
        Self::parse(name, &decode_text(&bytes))
    }

    /// Reads rows of `x1,x2,label` from `text`, which messages call `name`. The larger of the two
    /// labels is the positive class.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let add_name = |error: PointsError| Error::from(error).of(name);
        let mut records =
            Records::parse(text).map_err(|error| add_name(convert_line_error(error)))?;
        let [x1, x2, label_column] = select_columns(&mut records).map_err(add_name)?;
        let coordinates = parse_coordinates(&records, [x1, x2]).map_err(add_name)?;
        let mut cells = LabelCells::default();
        records.rows.iter().for_each(|row| cells.push(&row.cells[label_column]));
        let labels = cells.finish(|row| Location::from_line(records.rows[row].line_number));
        let labels = labels.map_err(|error| error.with_name(name))?.unwrap_or_default();
        let classes = order_classes(&labels).map_err(add_name)?;
        let point = |(x, label)| Point { x, y: if label == &classes[1] { 1.0 } else { -1.0 } };
        let points = coordinates.into_iter().zip(labels.iter()).map(point).collect();
        Ok(Self { source: name.to_owned(), notes: records.notes, classes, points })
    }

    /// The points, in order.
    pub fn points(&self) -> &[Point] {
        &self.points
    }
}

/// `error` is a row of the wrong length, the only error that records have.
fn convert_line_error(LineError { line_number: line, error, .. }: LineError) -> PointsError {
    match error {
        TableError::RowLength { actual, expected } => {
            PointsError::RowLength { line, found: actual, expected }
        }
        _ => PointsError::NoPoints,
    }
}

/// The columns of x1, x2 and the label. Adds a note unless they are the first three.
fn select_columns(records: &mut Records) -> Result<[usize; 3], PointsError> {
    let has_number = |cells: &[String]| cells.iter().any(|cell| parse_number(cell).is_some());
    let rows = Vec::from_iter(records.rows.iter().map(|row| row.cells.as_slice()));
    if rows.len() > MAX_POINTS {
        return Err(PointsError::TooLarge);
    } else if !rows.iter().any(|cells| has_number(cells)) {
        return Err(PointsError::NoPoints);
    }
    let columns = infer_point_columns(&records.columns, &rows)
        .map_err(|found| PointsError::Columns { line: records.rows[0].line_number, found })?;
    if columns != [0, 1, 2] || records.columns.count > 3 {
        let [x1, x2, label] = columns.map(|column| column + 1);
        records.notes.push(format!("x1, x2 and the label are columns {x1}, {x2} and {label}"));
    }
    Ok(columns)
}

fn parse_coordinates(records: &Records, columns: [usize; 2]) -> Result<Vec<[f64; 2]>, PointsError> {
    let get_cells = || {
        records
            .rows
            .iter()
            .flat_map(|row| columns.map(|column| (row.line_number, &*row.cells[column])))
    };
    // `1,234` is a fraction where decimal commas are usual, and `1.234` where they are absent.
    let has_mark = |mark: char| get_cells().any(|(_, cell)| cell.contains(mark));
    let has_decimal_commas = records.separator == b';'
        || get_cells().any(|(_, cell)| cell.contains(',') && !could_be_thousands(cell, ','));
    let ambiguous_marks = [(',', has_mark('.') || !has_decimal_commas), ('.', has_mark(','))];
    let parse_cell = |(line, cell): (usize, &str)| {
        if ambiguous_marks
            .iter()
            .any(|&(mark, is_ambiguous)| is_ambiguous && could_be_thousands(cell, mark))
        {
            return Err(PointsError::Ambiguous { line, cell: cell.to_owned() });
        }
        let value = parse_number(cell).filter(|value| value.abs() <= MAX_COORDINATE);
        value.ok_or_else(|| PointsError::Coordinate { line, cell: cell.to_owned() })
    };
    let values: Vec<f64> = get_cells().map(parse_cell).collect::<Result<_, _>>()?;
    Ok(values.as_chunks().0.to_vec())
}

/// Whether `mark` could be a thousands separator in `cell`.
fn could_be_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['-', '+', '−']).split_once(mark).is_some_and(|(integer, fraction)| {
        (1..=3).contains(&integer.len())
            && !integer.starts_with('0')
            && fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// The negative class and the positive one.
fn order_classes(labels: &Labels) -> Result<[Label; 2], PointsError> {
    match labels.classes() {
        // `+` sorts before `-`.
        [plus, other] if plus.as_str() == "+" => Ok([other.clone(), plus.clone()]),
        [smaller, larger] => Ok([smaller.clone(), larger.clone()]),
        found => Err(PointsError::Classes { found: found.to_vec() }),
    }
}

/// The points as the training loop takes them.
pub(super) fn get_coordinates(points: &[Point]) -> Vec<&[f64]> {
    points.iter().map(|point| point.x.as_slice()).collect()
}
