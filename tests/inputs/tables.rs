//! Text tables.

use hoglet::Size;
use hoglet::data::{DataError, DataOptions, Dataset, Label};

use crate::support::*;

/// The digits as a CSV, after `change` to each row of cells. Row 0 is the header.
fn format_csv_with(change: impl Fn(usize, &mut Vec<String>)) -> String {
    let mut cells = DIGITS.to_integer_cells();
    cells.iter_mut().enumerate().for_each(|(row, cells)| change(row, cells));
    join_cells(&cells, ",")
}

fn replace_cell(mut cells: Vec<Vec<String>>, line: usize, column: usize, cell: &str) -> String {
    cells[line - 1][column] = cell.to_owned();
    join_cells(&cells, ",")
}

fn strip_header(csv: &str) -> &str {
    csv.split_once('\n').unwrap().1
}

fn make_unit_cells() -> Vec<Vec<String>> {
    DIGITS.to_cells(|value| format!("{:?}", f64::from(value) / 255.0))
}

#[test]
fn reads_any_separator_with_any_padding() {
    for separator in [",", ";", "\t", "|", " ", ", ", " ; ", "   ", " \t", "\u{a0},"] {
        assert_reads(
            read_bytes(join_cells(&DIGITS.to_integer_cells(), separator)),
            &DIGITS,
            &["`label`"],
        );
    }
}

#[test]
fn reads_any_line_end() {
    let csv = DIGITS.to_csv();
    for end in ["\r\n", "\r", "\r\r\n", ",\n", ",,,\r\n", " \n"] {
        assert_reads(read_bytes(csv.replace('\n', end)), &DIGITS, &[]);
    }
    assert_reads(read_bytes(csv.trim_end()), &DIGITS, &[]);
    assert_reads(read_bytes(csv + "\x1a"), &DIGITS, &[]);
}

#[test]
fn a_line_end_that_straddles_two_reads_is_one_line_end() {
    let csv = DIGITS.to_csv().replace('\n', "\r\n");
    let last_of_first_read = (192 << 10) - 1;
    let shift = last_of_first_read - csv[..last_of_first_read].rfind('\r').unwrap();
    let dataset = read_bytes(" ".repeat(shift) + &csv).unwrap();
    assert_eq!(dataset.notes, ["the label is column `label`, the first"]);
}

#[test]
fn reads_byte_order_marks_and_utf16() {
    let csv = format!("\u{feff}{}", DIGITS.to_csv());
    assert_reads(read_bytes(&csv), &DIGITS, &[]);
    assert_reads(
        read_bytes(Vec::from_iter(csv.encode_utf16().flat_map(u16::to_le_bytes))),
        &DIGITS,
        &[],
    );
    assert_reads(
        read_bytes(Vec::from_iter(csv.encode_utf16().flat_map(u16::to_be_bytes))),
        &DIGITS,
        &[],
    );
}

#[test]
fn reads_quotes_around_all_cells_or_some() {
    for (quote, every) in [('"', 1), ('\'', 1), ('"', 7)] {
        let quoted = |cell: &mut String| *cell = format!("{quote}{cell}{quote}");
        let csv = format_csv_with(|_, cells| cells.iter_mut().step_by(every).for_each(quoted));
        assert_reads(read_bytes(csv), &DIGITS, &[]);
    }
}

#[test]
fn reads_floats_and_exponents() {
    for spell in
        [|v| format!("{v}.0"), |v| format!("{:.18e}", f64::from(v)), |v: u8| format!("+{v:03}")]
    {
        let mut cells = DIGITS.to_cells(spell);
        cells[1..].iter_mut().for_each(|row| row[0] += ".0");
        assert_reads(read_bytes(join_cells(&cells, ",")), &DIGITS, &[]);
    }
}

#[test]
fn rescales_zero_to_one_with_a_point_or_a_comma() {
    assert_reads(read_bytes(join_cells(&make_unit_cells(), ",")), &DIGITS, &["from 0–1"]);
    assert_reads(
        read_bytes(join_cells(&make_unit_cells(), ";").replace('.', ",")),
        &DIGITS,
        &["from 0–1"],
    );
}

#[test]
fn judges_the_range_over_the_whole_file() {
    // A row of zeros and ones is dim among bytes, and black and white among fractions.
    let with_late_row = |mut cells: Vec<Vec<String>>| {
        cells[300][1..].iter_mut().enumerate().for_each(|(at, cell)| *cell = (at % 2).to_string());
        read_bytes(join_cells(&cells, ",")).unwrap().images[(299, 0, 1)]
    };
    assert_eq!(with_late_row(DIGITS.to_integer_cells()), 1);
    assert_eq!(with_late_row(make_unit_cells()), 255);

    let binary = Sample { images: DIGITS.images.mapv(|value| value / 128 * 255), ..DIGITS.clone() };
    assert_reads(
        read_bytes(join_cells(&binary.to_cells(|value| (value / 255).to_string()), ",")),
        &binary,
        &["from 0–1"],
    );
}

#[test]
fn rejects_one_value_outside_the_range_of_the_rest() {
    for cell in ["1.5", "200", "-0.2", "-1"] {
        assert_fails(
            read_bytes(replace_cell(make_unit_cells(), 280, 11, cell)),
            &["line 280, column `pixel10`"],
        );
    }
    let up_to_two = DIGITS.to_cells(|value| (f64::from(value) / 127.5).to_string());
    assert_fails(read_bytes(join_cells(&up_to_two, ",")), &["reach only about 2"]);
}

#[test]
fn keeps_the_small_whole_numbers_of_8_by_8_digits() {
    let images = DIGITS.images.slice(ndarray::s![.., 2..26;3, 2..26;3]).mapv(|value| value / 15);
    let small = Sample { images, ..DIGITS.clone() };
    let mut cells = small.to_integer_cells();
    cells.iter_mut().for_each(|row| row.rotate_left(1));
    assert_reads(read_bytes(join_cells(&cells[1..], ",")), &small, &["the last"]);
}

#[test]
fn reads_dark_ink_on_white() {
    let inverted = Sample { images: DIGITS.images.mapv(|value| 255 - value), ..DIGITS.clone() };
    assert_reads(read_bytes(inverted.to_csv()), &inverted, &[]);
}

#[test]
fn skips_titles_blank_rows_comments_and_repeated_headers_and_says_so() {
    let csv = DIGITS.select_rows(0..150).to_csv()
        + "\n,,,\n# second batch\n"
        + &DIGITS.select_rows(150..300).to_csv();
    let csv = format!("Digits, 2 batches\nsep=,\n\n{csv}");
    let notes = [
        "titles on lines 1 and 2",
        "blank rows on lines 155 and 156",
        "comment on line 157",
        "header on line 158",
    ];
    assert_reads(read_bytes(csv), &DIGITS, &notes);
}

#[test]
fn reads_a_table_that_starts_in_the_second_column() {
    let csv = format_csv_with(|_, cells| cells.insert(0, String::new()));
    assert_reads(read_bytes(&csv), &DIGITS, &[]);
    assert_reads(read_bytes(strip_header(&csv)), &DIGITS, &[]);
}

#[test]
fn reads_what_r_writes() {
    let mut cells = DIGITS.to_integer_cells();
    cells[0] = (1..=785).map(|number| format!("\"V{number}\"")).collect();
    cells
        .iter_mut()
        .enumerate()
        .skip(1)
        .for_each(|(row, cells)| cells.insert(0, format!("\"{row}\"")));
    // `write.table` has no header cell for the row names, and `write.csv2` an empty one.
    assert_reads(
        read_bytes(join_cells(&cells, " ")),
        &DIGITS,
        &["label is column `V1`", "dropped column 1"],
    );
    assert_reads(
        read_bytes(format!("\"\";{}", join_cells(&cells, ";"))),
        &DIGITS,
        &["dropped column 1"],
    );
}

#[test]
fn reads_arff() {
    let attributes = String::from_iter((1..=784).map(|n| format!("@ATTRIBUTE pixel{n} real\n")));
    let rows = format_csv_with(|_, cells| cells.rotate_left(1));
    let arff = format!(
        "@RELATION mnist\n{attributes}@ATTRIBUTE class {{0,1,2,3,4,5,6,7,8,9}}\n@DATA\n{}",
        strip_header(&rows)
    );
    assert_reads(read_bytes(arff), &DIGITS, &["the last"]);
}

#[test]
fn finds_the_label_wherever_the_header_names_it() {
    for (name, position) in
        [("Label", 0), (" CLASS ", 784), ("target", 400), ("Ziffer", 0), ("Ziffer", 784)]
    {
        let csv = format_csv_with(|row, cells| {
            let label = cells.remove(0);
            cells.insert(position, if row == 0 { name.to_owned() } else { label });
        });
        assert_reads(read_bytes(csv), &DIGITS, &[name.trim()]);
    }
}

#[test]
fn finds_the_label_without_a_header_even_when_the_rows_are_sorted() {
    let mut sorted = DIGITS.sort_by_class();
    // As in Fashion-MNIST, the corners are not always black.
    sorted.images[(1, 0, 0)] = 3;
    sorted.images[(2, 27, 27)] = 5;
    let mut cells = sorted.to_integer_cells();
    assert_reads(read_bytes(join_cells(&cells[1..], ",")), &sorted, &["no header", "the first"]);
    cells.iter_mut().for_each(|row| row.rotate_left(1));
    assert_reads(read_bytes(join_cells(&cells[1..], ",")), &sorted, &["no header", "the last"]);
}

#[test]
fn finds_a_rare_class_among_stray_corner_pixels() {
    let mut rare = DIGITS.map_labels(|label| u8::from(label == "0").to_string());
    (0..9).for_each(|row| rare.images[(row * 30, 0, 0)] = row as u8);
    let mut cells = rare.to_integer_cells();
    cells.iter_mut().for_each(|row| row.rotate_left(1));
    assert_reads(read_bytes(join_cells(&cells[1..], ",")), &rare, &["the last"]);
}

#[test]
fn takes_a_row_that_pandas_made_into_names_for_the_header() {
    let csv = format_csv_with(|row, cells| {
        if row == 0 {
            *cells = (0..785).map(|n| if n == 0 { "0".into() } else { format!("0.{n}") }).collect();
        }
    });
    assert_reads(read_bytes(csv), &DIGITS, &["line 1 for the header"]);
}

#[test]
fn requires_label_column_when_the_label_could_be_at_either_end() {
    let zeros = DIGITS.map_labels(|_| "0".into());
    let csv = zeros.to_csv();
    assert_fails(read_bytes(strip_header(&csv)), &["`data.label_column` to first or last"]);
    assert_reads(read_with(strip_header(&csv), "label_column = 'first'", WINDOW), &zeros, &[]);
    assert_reads(read_with(strip_header(&csv), "label_column = 1", WINDOW), &zeros, &[]);
}

#[test]
fn requires_label_column_when_two_columns_could_be_the_label() {
    let csv =
        format_csv_with(|row, cells| cells.push(if row == 0 { "class" } else { "digit" }.into()));
    assert_fails(read_bytes(&csv), &["`label` and `class`", "`data.label_column`"]);
    assert_reads(
        read_with(&csv, "label_column = 'LABEL'", WINDOW),
        &DIGITS,
        &["dropped column `class`"],
    );
    assert_fails(
        read_with(&csv, "label_column = 'lable'", WINDOW),
        &["no column `lable`", "`label`"],
    );
}

#[test]
fn tells_an_index_from_a_label() {
    let csv = format_csv_with(|row, cells| {
        cells[0] = if row == 0 { "ImageId".into() } else { row.to_string() }
    });
    assert_reads(read_bytes(&csv), &DIGITS.without_labels(), &["dropped column `ImageId`"]);
    assert_reads(read_bytes(strip_header(&csv)), &DIGITS.without_labels(), &["dropped column 1"]);

    let few = String::from_iter(csv.split_inclusive('\n').skip(1).take(5));
    assert_fails(read_bytes(&few), &["`data.label_column` to first or none"]);
    assert_reads(
        read_with(&few, "label_column = 'none'", WINDOW),
        &DIGITS.select_rows(0..5).without_labels(),
        &[],
    );
}

#[test]
fn reads_pixels_without_labels_and_says_why_they_cannot_be_trained_on() {
    let dataset = read_bytes(format_csv_with(|_, cells| drop(cells.remove(0)))).unwrap();
    assert_fails(dataset.require_labels(), &["784 columns are pixels with no label", "predict"]);
    assert_reads(Ok(dataset), &DIGITS.without_labels(), &[]);
    assert_reads(
        read_bytes(DIGITS.map_labels(|_| "?".into()).to_csv()),
        &DIGITS.without_labels(),
        &[],
    );
}

#[test]
fn puts_moved_pixel_columns_back() {
    assert_reads(
        read_bytes(format_csv_with(|_, cells| cells.reverse())),
        &DIGITS,
        &["order of their numbers"],
    );

    let grid = |name: fn(usize, usize) -> String, reversed: bool| {
        format_csv_with(|row, cells| {
            if row == 0 {
                cells.splice(1.., (0..784).map(|at| name(at / 28, at % 28)));
            }
            cells.insert(0, if row == 0 { String::new() } else { row.to_string() });
            if reversed {
                cells.reverse();
            }
        })
    };
    assert_reads(
        read_bytes(grid(|y, x| format!("{y}x{x}"), true)),
        &DIGITS,
        &["order of their numbers"],
    );
    assert_reads(read_bytes(grid(|y, x| format!("x{x}y{y}"), false)), &DIGITS, &[]);
}

#[test]
fn gives_labels_back_as_they_were_given() {
    let integers = ["-1", "007", "300", "99999999999", "0", "1", "2", "3", "4", "5"];
    let words = ["None", "#", "it's", "a \"b\", c", "größe", "1e3", "1.5", "?", "0", "=1+1"];
    for names in [integers, words] {
        let expected = DIGITS.map_labels(|label| names[label.parse::<usize>().unwrap()].into());
        let quoted = expected.map_labels(|label| format!("\"{}\"", label.replace('"', "\"\"")));
        let mut cells = quoted.to_integer_cells();
        assert_reads(read_bytes(join_cells(&cells, ",")), &expected, &[]);
        cells.iter_mut().for_each(|row| row.rotate_left(1));
        assert_reads(read_bytes(join_cells(&cells[1..], ",")), &expected, &[]);
    }
}

#[test]
fn rejects_a_label_that_is_missing_or_no_class() {
    for cell in ["", "NaN", "#N/A", "2.5", "inf", "about 7"] {
        let found = if cell.is_empty() { "empty" } else { cell };
        assert_fails(
            read_bytes(replace_cell(DIGITS.to_integer_cells(), 200, 0, cell)),
            &["line 200, column `label`", found],
        );
    }
    let latin1 = DIGITS.map_labels(|label| format!("_{label}")).to_csv().into_bytes();
    let latin1 =
        Vec::from_iter(latin1.into_iter().map(|byte| if byte == b'_' { 0xe9 } else { byte }));
    assert_fails(read_bytes(latin1), &["line 2", "UTF-8"]);
}

#[test]
fn names_the_line_column_and_value_of_a_bad_pixel() {
    for line in [2, 5, 301] {
        for cell in ["300", "-3", "n/a", "", "1 2", "nan", "1e9", "0x1f"] {
            let found = if cell.is_empty() { "empty".to_owned() } else { format!("`{cell}`") };
            let location = format!("line {line}, column `pixel300`");
            assert_fails(
                read_bytes(replace_cell(DIGITS.to_integer_cells(), line, 301, cell)),
                &[&location, &found, "0 to 255"],
            );
        }
    }
}

#[test]
fn names_a_row_of_the_wrong_length() {
    for (line, length) in [(2, 782), (5, 782), (5, 786), (2, 100), (301, 1)] {
        let csv = format_csv_with(|row, cells| {
            cells.resize(if row + 1 == line { length } else { 785 }, "0".into())
        });
        let count = format!(": {length} value");
        assert_fails(read_bytes(&csv), &[&format!("line {line}{count}"), "where 785 are expected"]);
        assert_fails(read_bytes(strip_header(&csv)), &[&format!("line {}{count}", line - 1)]);
    }
}

#[test]
fn shapes_rows_by_the_window_or_as_squares() {
    let (square, wide) = (DIGITS.crop_images(16, 16), DIGITS.crop_images(24, 20));
    assert_reads(read_bytes(square.to_csv()), &square, &[]);
    assert_reads(read_with(wide.to_csv(), "", Size::new(24, 20)), &wide, &[]);
    assert_fails(read_bytes(wide.to_csv()), &["480 pixels", "`hog.window`"]);
    assert_fails(read_bytes(strip_header(&wide.to_csv())), &["480 pixels"]);
}

#[test]
fn detects_compression_by_content() {
    let csv = DIGITS.to_csv();
    let (start, end) = csv.split_at(1000);
    assert_reads(read_bytes([compress_gzip(start), compress_gzip(end)].concat()), &DIGITS, &[]);
    assert_reads(read_bytes(compress_gzip(compress_gzip(strip_header(&csv)))), &DIGITS, &[]);
    assert_reads(
        read_bytes(make_zip(&[("a/digits.csv", &*csv), ("__MACOSX/a/._digits.csv", "\0\x05")])),
        &DIGITS,
        &[],
    );
    assert_fails(read_bytes(&compress_gzip(&csv)[..20_000]), &["truncated"]);
}

#[test]
fn names_the_type_of_a_file_without_data() {
    let header = DIGITS.to_integer_cells()[0].join(",");
    let workbook = make_zip(&[("xl/workbook.xml", "<workbook/>")]);
    let page = compress_gzip("\n<!DOCTYPE html>\n<html>503</html>");
    let cases: [(&[u8], &str); 8] = [
        (b"", "no rows"),
        (header.as_bytes(), "there are no rows"),
        (b"Dear reader\nthis is a letter\n", "no rows of numbers"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 7\n", "git lfs pull"),
        (&page, "an HTML page; the download probably failed"),
        (&workbook, "save the sheet as CSV"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x01\x02\x03\0\0\0", "binary"),
    ];
    for (bytes, cause) in cases {
        assert_fails(read_bytes(bytes), &["data: ", cause]);
    }
    assert_fails(load_train("no/such.csv"), &["no/such.csv", "no such file"]);
    assert_fails(load_train("builtin:cifar"), &["builtin:mnist"]);
}

pub fn read_with_groups(bytes: impl AsRef<[u8]>, column: &str) -> Result<Dataset, DataError> {
    let directory = TestDirectory::with_file("data", bytes);
    let options = DataOptions {
        group_column: Some(column.parse().unwrap()),
        ..make_options(directory.path("data"))
    };
    hoglet::data::load(&options, WINDOW).map(|source| source.train)
}

#[test]
fn reads_the_group_column_and_never_takes_it_for_the_label() {
    let add_writers = |empty_row: usize| {
        format_csv_with(|row, cells| match row {
            0 => drop(cells.splice(..1, ["Ziffer".into(), "writer".into()])),
            _ => cells
                .insert(1, if row == empty_row { String::new() } else { format!("w{}", row % 7) }),
        })
    };
    let dataset = read_with_groups(add_writers(0), "writer").unwrap();
    assert_eq!(dataset.groups, Some((1..=300).map(|row| format!("w{}", row % 7)).collect()));
    assert_reads(Ok(dataset), &DIGITS, &["group is column `writer`", "label is column `Ziffer`"]);
    assert_fails(
        read_with_groups(add_writers(0), "writr"),
        &["`split.group_column`", "nearest is `writer`"],
    );
    assert_fails(
        read_with_groups(add_writers(250), "writer"),
        &["line 251, column `writer`", "empty"],
    );
}

#[test]
fn reads_all_the_pixels_in_one_cell() {
    let sample = DIGITS.select_rows(0..20);
    let format_table = |open: &str, separator: &str, close: &str| {
        let format_row = |row: &Vec<String>| {
            format!("{},{open}{}{close},Training\n", row[0], row[1..].join(separator))
        };
        String::from_iter(sample.to_integer_cells()[1..].iter().map(format_row))
    };
    for (open, separator, close) in [("", " ", ""), ("\"", " ", "\""), ("\"[", ", ", "]\"")] {
        let csv = format!("emotion,pixels,Usage\n{}", format_table(open, separator, close));
        assert_reads(read_bytes(csv), &sample, &["images are in column `pixels`", "`emotion`"]);
    }
    let rows = format_table("", " ", "");
    assert_reads(read_bytes(rows.replace(",Training", "")), &sample, &["no header"]);
    let with_last_row =
        |pixels: String| read_bytes(format!("emotion,pixels,Usage\n{rows}1,{pixels},Training"));
    assert_fails(
        with_last_row("0 ".repeat(783)),
        &["line 22, column `pixels`", "783 values where 784"],
    );
    assert_fails(with_last_row("0 ".repeat(783) + "300"), &["line 22, column `pixels`", "`300`"]);
}

#[test]
fn reads_one_hot_label_columns() {
    let sample = DIGITS.select_rows(0..100);
    let format_table = |names: &dyn Fn(usize) -> String, values: [&str; 2], is_first: bool| {
        let mut cells = sample.to_integer_cells();
        for (row, cells) in cells.iter_mut().enumerate() {
            let label = cells.remove(0);
            cells.extend((0..10).map(|class| match row {
                0 => names(class),
                _ => values[usize::from(label == class.to_string())].to_owned(),
            }));
            cells.rotate_right(if is_first { 10 } else { 0 });
        }
        join_cells(&cells, " ")
    };
    for is_first in [false, true] {
        let numbered = format_table(&|class| format!("y{class}"), ["0", "1"], is_first);
        assert_reads(read_bytes(&numbered), &sample, &["one-hot"]);
        assert_reads(read_bytes(strip_header(&numbered)), &sample, &["one-hot"]);
        let two_classes =
            strip_header(&numbered).replacen("0 0 0 0 0 0 0 1 0 0", "0 0 0 0 0 0 0 1 1 0", 1);
        assert_fails(read_bytes(two_classes), &["793 pixels"]);
    }
    // As `pandas.get_dummies` writes them.
    let to_letter = |class: usize| char::from(b'a' + class as u8).to_string();
    let dummies =
        format_table(&|class| format!("kind_{}", to_letter(class)), ["False", "True"], false);
    assert_reads(
        read_bytes(dummies),
        &sample.map_labels(|label| to_letter(label.parse().unwrap())),
        &[],
    );
}

#[test]
fn keeps_labels_with_leading_zeros_apart() {
    let spell_labels = |names: [&str; 4]| {
        DIGITS.map_labels(|label| names[label.parse::<usize>().unwrap() % 4].into())
    };
    let roulette = spell_labels(["0", "00", "1", "01"]);
    assert_reads(read_bytes(roulette.to_csv()), &roulette, &[]);
    assert_reads(
        read_bytes(spell_labels(["0", "0.0", "+1", "1"]).to_csv()),
        &spell_labels(["0", "0", "1", "1"]),
        &[],
    );
}

#[test]
fn reads_back_the_labels_that_it_exports() {
    let names = ["+", "-", "=1+1", "@a", "'+", "'a'", "'=a'", "-7", "a,\"b\"", "#"];
    let expected = DIGITS
        .select_rows(0..100)
        .map_labels(|label| names[label.parse::<usize>().unwrap()].into());
    let labels = Vec::from_iter(expected.labels.iter().map(|label| Label::from(label.as_str())));
    let dataset = Dataset {
        images: expected.images.clone(),
        labels: Some(labels.iter().collect()),
        ..Dataset::default()
    };
    let mut csv = Vec::new();
    hoglet::report::dataset::write_csv(&dataset, &mut csv).unwrap();
    assert_contains(str::from_utf8(&csv).unwrap(), &["\n'+,", "\n'=1+1,", "\n'@a,", "\n-7,"]);
    assert_reads(read_bytes(csv), &expected, &[]);
}

#[test]
fn rejects_a_transposed_table() {
    let cells = DIGITS.select_rows(0..20).to_integer_cells();
    // With a header and an index, as pandas writes it, and with neither, as NumPy does.
    let mut transposed = Vec::from_iter(
        (0..785).map(|column| Vec::from_iter(cells[1..].iter().map(|row| row[column].clone()))),
    );
    assert_fails(
        read_bytes(join_cells(&transposed, " ")),
        &["seems to be transposed", "785 rows", "28×28"],
    );
    transposed.iter_mut().enumerate().for_each(|(index, row)| row.insert(0, index.to_string()));
    let header = String::from_iter((0..20).map(|index| format!(",{index}")));
    assert_fails(
        read_bytes(format!("{header}\n{}", join_cells(&transposed, ","))),
        &["seems to be transposed"],
    );
}

#[test]
fn rejects_a_transposed_table_whose_column_count_is_square() {
    let sample = DIGITS.select_rows(0..64);
    let columns = sample.images.to_shape((64, 784)).unwrap().reversed_axes();
    let cells = Vec::from_iter(
        columns.rows().into_iter().map(|row| row.iter().map(u8::to_string).collect()),
    );
    let csv = join_cells(&cells, ",");
    assert_fails(read_bytes(&csv), &["seems to be transposed", "784 rows", "`hog.window`"]);
    assert_eq!(read_with(&csv, "", Size::square(8)).unwrap().images.dim(), (784, 8, 8));
}

#[test]
fn rejects_a_table_without_pixel_columns() {
    assert_fails(read_bytes("ImageId,Label\n1,7\n2,3\n3,7\n"), &["no pixel columns"]);
}
