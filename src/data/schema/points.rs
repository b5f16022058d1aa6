//! The roles of the columns in a table of points in a plane.

use super::columns::Columns;
use super::number::{parse_column_value, parse_number};

/// The columns of x1, x2 and the label, or else the number of candidates if that is not 3.
pub(crate) fn infer_point_columns(
    columns: &Columns,
    rows: &[&[String]],
) -> Result<[usize; 3], usize> {
    let get_cells = |column: usize| rows.iter().map(move |row| row[column].as_str());
    let find_name =
        |name: &str| columns.names.iter().position(|other| other.eq_ignore_ascii_case(name));
    // `y` is the label beside x1 and x2, and a coordinate beside x.
    let axis_names = if find_name("x").is_some() { ["x", "y", "z"] } else { ["x1", "x2", "x3"] };
    let axes = axis_names.map(find_name);
    let is_label =
        |&column: &usize| columns.has_label_name(column) && !axes.contains(&Some(column));

    let mut candidates = Vec::from_iter(0..columns.count);
    candidates.retain(|&column| get_cells(column).any(|cell| !cell.is_empty()));
    if axes[0].is_some() && axes[1].is_some() && candidates.iter().any(is_label) {
        candidates.retain(|column| is_label(column) || axes.contains(&Some(*column)));
    } else if let [first, _, _, _] = candidates[..] {
        let counts_from = |start: u32| {
            (start..)
                .zip(get_cells(first))
                .all(|(row, cell)| parse_column_value(cell) == f64::from(row))
        };
        if columns.is_metadata(first) || counts_from(0) || counts_from(1) {
            candidates.remove(0);
        }
    }
    let [left, middle, right] = candidates[..] else { return Err(candidates.len()) };

    let is_text = |&column: &usize| get_cells(column).all(|cell| parse_number(cell).is_none());
    let preference = [right, left, middle];
    let label = (preference.into_iter().find(is_label))
        .or_else(|| preference.into_iter().find(is_text))
        .unwrap_or(right);
    candidates.retain(|&column| column != label);
    if [Some(candidates[1]), Some(candidates[0])] == axes[..2] {
        candidates.reverse();
    }
    Ok([candidates[0], candidates[1], label])
}
