//! Entry points of the loader.

use std::collections::BTreeSet;

use super::dataset::{Dataset, Source};
use super::discovery::{Candidate, Content, Parts, compile_pattern, resolve_source};
use super::error::{DataError, DataErrorKind};
use super::formats::pixel_order::has_swapped_sides;
use super::limits;
use super::opened_part::{OpenedPart, check_same_size, transpose_images};
use super::options::{DataOptions, LabelColumn, Part};
use super::reader::open_candidate;
use super::schema::TableOptions;
use crate::Size;
use crate::labels::{Label, Labels};
use crate::picture::resize_images;
use crate::text::{format_short_list, thousands};

/// Reads the training part and the test part, if there is one. A flat row takes the shape `window`
/// when it has that many pixels, and is otherwise square. With `transpose`, `window` may be the size
/// before or after transposing.
pub fn load(options: &DataOptions, window: Size) -> Result<Source, DataError> {
    if options.source == "-" && options.test.as_deref() == Some("-") {
        return Err(DataErrorKind::StdinReused.with_name("standard input"));
    }
    let resolve_parts = |source: &str| {
        resolve_source(
            source,
            options.label_pattern.as_deref(),
            make_table_options(options, window, false),
        )
    };
    let Parts { main, held_out } = resolve_parts(&options.source)?;
    let given_test = options.test.as_deref().map(resolve_parts).transpose()?;
    let mut train = open_rows(main, options, window, true)?;
    train.drop_unlabelled_rows()?;
    train.check_listed_labels(options)?;
    if options.label_pattern.is_some() && !train.dataset.from_pictures {
        let (key, requirement) = ("data.label_pattern", "picture files");
        return Err(DataErrorKind::Inapplicable { key, requirement }.with_name(&train.dataset.name));
    }

    let candidates = match given_test {
        None => held_out,
        Some(given) => {
            if !held_out.is_empty() {
                train.dataset.notes.push("`data.test` replaces the source's own test part".into());
            }
            if given.held_out.is_empty() { vec![given.main] } else { given.held_out }
        }
    };
    let test = open_test_part(candidates, &mut train.dataset, options, window)?;
    train.select_classes(options)?;
    assign_groups(&mut train.dataset, options)?;
    let mut train = read_images(train, options, None)?;
    let test = test.map(|mut test| {
        test.select_classes(options)?;
        let size = (train.from_pictures && test.pictures.is_some()).then(|| train.size());
        if let Some(pictures) = &mut test.pictures {
            pictures.min_white_level = train.white_level.unwrap_or(0);
        }
        let test = read_images(test, options, size)?;
        check_same_size(&test, &train).map(|()| test)
    });
    let test = test.transpose()?;
    train.resized |= test.as_ref().is_some_and(|test| test.resized);
    Ok(Source { train, test })
}

/// Opens the first of `candidates` that has labels, and converts them to those of `train`.
fn open_test_part(
    candidates: Vec<Candidate>,
    train: &mut Dataset,
    options: &DataOptions,
    window: Size,
) -> Result<Option<OpenedPart>, DataError> {
    let mut candidates = candidates.into_iter();
    let classes = train.labels.as_ref().map_or(&[][..], Labels::classes);
    while let Some(candidate) = candidates.next() {
        let mut test = open_rows(candidate, options, window, false)?;
        // Without declared class names, −1 is a placeholder only if it is not a training class.
        let placeholder = Label::from(-1);
        let is_placeholder = |labels: &mut Labels| labels.classes() == [placeholder.clone()];
        if !classes.contains(&placeholder) && test.dataset.labels.take_if(is_placeholder).is_some()
        {
            test.dataset.why_unlabelled = Some("every label is -1".to_owned());
        }
        let name = test.dataset.name.clone();
        if test.dataset.labels.is_none() && (options.test.is_none() || candidates.len() > 0) {
            train.notes.push(format!("{name} has no labels, so it cannot be the test part"));
            continue;
        }
        if options.test.is_none() && name != train.name {
            test.dataset.notes.insert(0, format!("the images are from {name}"));
        }
        train.notes.extend(candidates.map(|unread| format!("did not read {}", unread.name)));
        test.drop_unlabelled_rows()?;
        test.align_classes(&train.class_names, classes);
        test.apply_mapping(&train.mapping)?;
        return Ok(Some(test));
    }
    Ok(None)
}

/// Reads one part. The test part is [`DataOptions::test`] if that is given.
pub fn load_part(options: &DataOptions, part: Part, window: Size) -> Result<Dataset, DataError> {
    let mut opened = open_selected_part(options, Some(part), window)?;
    opened.drop_unlabelled_rows()?;
    opened.check_listed_labels(options)?;
    opened.select_classes(options)?;
    read_images(opened, options, None)
}

/// Opens one part for prediction: by default the test part, if there is one. Rows without a label
/// are kept, and labels are aligned with the model's `class_names`. Pictures are left undecoded, and
/// so are neither resized nor transposed.
pub(crate) fn open_part(
    options: &DataOptions,
    part: Option<Part>,
    window: Size,
    class_names: &[String],
) -> Result<OpenedPart, DataError> {
    let mut opened = open_selected_part(options, part, window)?;
    opened.align_classes(class_names, &[]);
    opened.check_listed_labels(options)?;
    opened.select_classes(options)?;
    match opened.pictures {
        Some(_) => Ok(opened),
        None => Ok(read_images(opened, options, None)?.into()),
    }
}

fn open_selected_part(
    options: &DataOptions,
    part: Option<Part>,
    window: Size,
) -> Result<OpenedPart, DataError> {
    let given_test = options.test.as_ref().filter(|_| part == Some(Part::Test));
    let source = given_test.unwrap_or(&options.source);
    let parts = resolve_source(
        source,
        options.label_pattern.as_deref(),
        make_table_options(options, window, false),
    )?;
    let is_test = parts.is_main_held_out() || given_test.is_some();
    let (candidate, note) = match (part, parts.held_out.into_iter().next()) {
        (Some(Part::Train), Some(_)) => {
            (parts.main, Some("this is the training part; the source also has a test part"))
        }
        (_, Some(test)) => (test, Some("this is the test part")),
        (Some(Part::Test), None) if !is_test => {
            return Err(DataErrorKind::NoTestPart.with_name(source));
        }
        (_, None) => (parts.main, None),
    };
    let mut opened = open_rows(candidate, options, window, false)?;
    opened.dataset.notes.splice(..0, note.map(str::to_owned));
    Ok(opened)
}

/// With `transpose`, a non-square `window` may be the size of a flat row before or after the swap.
/// It is the size after, unless the pixels show otherwise.
fn open_rows(
    candidate: Candidate,
    options: &DataOptions,
    window: Size,
    require_groups: bool,
) -> Result<OpenedPart, DataError> {
    let has_shape = matches!(&candidate.content, Content::Array { images, .. } if images.header.shape.len() > 2);
    let table_options = make_table_options(options, window, require_groups);
    let mut part = open_candidate(candidate, table_options, options.channel_order)?;
    let (dataset, size) = (&mut part.dataset, table_options.window);
    if size != window
        && dataset.size() == size
        && !has_shape
        && dataset.images.as_slice().is_some_and(|pixels| has_swapped_sides(pixels, size))
    {
        let (pixels, _) = std::mem::take(&mut dataset.images).into_raw_vec_and_offset();
        dataset.images = Dataset::from_pixels(pixels, window).images;
        dataset.notes.push(format!("the rows hold images of {window} before transposing"));
    }
    Ok(part)
}

fn make_table_options(
    options: &DataOptions,
    window: Size,
    require_groups: bool,
) -> TableOptions<'_> {
    TableOptions {
        label_column: options.label_column.as_ref().map(LabelColumn::as_str),
        group_column: options.group_column.as_deref(),
        require_groups,
        window: to_stored_size(window, options),
    }
}

/// The size before transposing of an image that has `size` after it.
fn to_stored_size(size: Size, options: &DataOptions) -> Size {
    if options.transpose { Size::new(size.height, size.width) } else { size }
}

/// Decodes, resizes and transposes. `picture_size` is the size that pictures must have.
fn read_images(
    OpenedPart { mut dataset, pictures, .. }: OpenedPart,
    options: &DataOptions,
    picture_size: Option<Size>,
) -> Result<Dataset, DataError> {
    let [size, default_size] = [options.resize.or(picture_size), options.default_size]
        .map(|size| size.map(|size| to_stored_size(size, options)));
    if size.is_some_and(|size| size.area() == 0) {
        let (key, requirement) = ("data.resize", "a positive width and height");
        return Err(DataErrorKind::Inapplicable { key, requirement }.with_name(&dataset.name));
    }
    if let Some(pictures) = pictures {
        pictures.read_images(&mut dataset, size, default_size.filter(|size| size.area() > 0))?;
    } else if let Some(size) = size.filter(|&size| size != dataset.size()) {
        limits::check_images(dataset.rows(), size).map_err(|kind| kind.with_name(&dataset.name))?;
        dataset.notes.push(format!("resized the images from {} to {size}", dataset.size()));
        dataset.images = resize_images(dataset.images.view(), size);
    }
    dataset.resized |= options.resize.is_some();
    if options.transpose {
        transpose_images(&mut dataset);
    } else if dataset.name.to_lowercase().contains("emnist") {
        let note =
            "EMNIST's own files store their images transposed; `data.transpose` corrects that";
        dataset.notes.push(note.to_owned());
    }
    Ok(dataset)
}

/// Sets the groups from `group_pattern`, or checks that `group_column` gave them.
fn assign_groups(dataset: &mut Dataset, options: &DataOptions) -> Result<(), DataError> {
    if let Some(pattern) = compile_pattern("split.group_pattern", options.group_pattern.as_deref())?
    {
        // The path within the source is tried first, so that its location does not affect the groups.
        let find_group = |row| {
            let path = dataset.get_origin(row).name.replace(std::path::MAIN_SEPARATOR, "/");
            let relative = path.trim_prefix(&*options.source).trim_start_matches('/');
            let file_name = path.rsplit('/').next().unwrap_or_default();
            let capture = [relative, &path, file_name]
                .into_iter()
                .find_map(|text| pattern.captures(text)?.get(1));
            capture.map(|capture| capture.as_str().to_owned()).ok_or_else(|| {
                DataErrorKind::GroupPatternMismatch { pattern: pattern.to_string() }
                    .with_name(&path)
            })
        };
        dataset.groups = Some((0..dataset.rows()).map(find_group).collect::<Result<_, _>>()?);
    }
    if let Some(groups) = &dataset.groups {
        let names = Vec::from_iter(BTreeSet::from_iter(groups));
        let (count, names) = (thousands(names.len()), format_short_list(&names));
        dataset.notes.push(format!("found {count} groups: {names}"));
    } else if options.group_column.is_some() {
        let (key, requirement) = ("split.group_column", "a table with that column");
        return Err(DataErrorKind::Inapplicable { key, requirement }.with_name(&dataset.name));
    }
    Ok(())
}
