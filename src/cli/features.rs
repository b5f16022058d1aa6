//! `hoglet features`: a file of features, or a figure of one image's HOG.

use std::path::{Path, PathBuf};

use hoglet::data::{self, DataOptions, Dataset, Part};
use hoglet::features::{Extractor, FeatureSet};
use hoglet::picture::{Normalization, convert_picture};
use hoglet::report::feature_file::{self, FeatureFormat};
use hoglet::report::figures::HogFigure;
use hoglet::text::{for_terminal, thousands};
use hoglet::{Config, Error, OutputFile, Progress, Size};
use image::{GrayImage, Luma};
use ndarray::Axis;

use super::files::OutputKind;
use super::flags::{self, Setup};
use super::{CliResult, Console};

/// The longest side of a HOG window. A larger image is reduced to it for a figure.
const MAX_WINDOW_SIDE: usize = 1024;

/// Write the features of each image to a file, or draw the HOG of one image
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hoglet features train_binary.csv -o hog.npz
  hoglet features builtin:mnist --part test --features raw -o pixels.parquet
  hoglet features photo.jpg --cell 16 -o hog.svg
  hoglet features builtin:mnist --row 5 -o hog.png")]
pub struct Args {
    /// The file to write: .npz, .npy, .parquet, .csv or .libsvm; .svg or .png for a figure; - for CSV on standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The part to read, of a source that has two
    #[arg(long, default_value = "train")]
    part: Part,
    /// The image of a data set to draw in a figure, counting from 1
    #[arg(long, value_name = "N")]
    row: Option<usize>,
    /// Fit the pixel range and the transform on this data [default: the training part of DATA]
    #[arg(long, value_name = "DATA", value_hint = clap::ValueHint::AnyPath, value_parser = flags::make_source_parser())]
    fit_on: Option<String>,
    #[command(flatten)]
    data: flags::Data,
    #[command(flatten)]
    settings: flags::Settings,
    #[command(flatten)]
    features: flags::Features,
    #[command(flatten)]
    hog: flags::Hog,
}

#[derive(Clone, Copy)]
enum OutputFormat {
    Features(FeatureFormat),
    Svg,
    Png,
}

/// What was written.
struct Summary {
    source: String,
    row_count: usize,
    feature_count: usize,
}

impl Args {
    pub fn run_command(self, console: &Console) -> CliResult {
        let mut setup = self.settings.build_setup(&[&self.data, &self.features, &self.hog])?;
        setup.layers.refuse_prefixes("features", &["train.", "split.", "tune.", "metric"])?;
        setup.layers.check_steps(&[&setup.config])?;
        let format = OutputFormat::from_path(&self.output)?;
        match (format, self.row, setup.config.features) {
            (OutputFormat::Features(_), Some(row), _) => {
                return Err(format!(
                    "--row {row} selects the image of a figure; the output must be .svg or .png"
                )
                .into());
            }
            (OutputFormat::Svg | OutputFormat::Png, _, FeatureSet::Raw) => {
                return Err("a figure draws HOG features, and `features` is raw".into());
            }
            _ => {}
        }
        let file = setup.files.check_output(&self.output, format.kind())?;
        let (dataset, summary) = console.run_with_progress(|progress| -> CliResult<_> {
            let (mut dataset, training) = self.load_datasets(&mut setup)?;
            let summary = match format {
                OutputFormat::Features(format) => write_features(
                    &mut setup,
                    &dataset,
                    training.as_ref(),
                    format,
                    &file,
                    progress,
                )?,
                _ => self.write_figure(&mut setup, &mut dataset, format, &file)?,
            };
            Ok((dataset, summary))
        })?;

        dataset.notes.iter().for_each(|note| console.print_note(note));
        if dataset.labels.is_some()
            && matches!(format, OutputFormat::Features(format) if !format.holds_labels())
        {
            console.print_note("A .npy file cannot hold the labels; a .npz file can.");
        }
        let (Summary { source, row_count, feature_count }, output) =
            (summary, self.output.display().to_string());
        let result = serde_json::json!({
            "source": source,
            "output": output,
            "rows": row_count,
            "feature_count": feature_count,
            "notes": dataset.notes,
            "config": setup.config,
        });
        console.print_result(&result, |_| {
            let [rows, features] = [row_count, feature_count].map(thousands);
            for_terminal(&match format {
                OutputFormat::Features(_) => {
                    format!("Wrote {rows} rows of {features} features from {source} to {output}.")
                }
                _ => {
                    format!("Wrote a figure of the {features} HOG values of {source} to {output}.")
                }
            }) + "\n"
        })
    }

    /// The requested part, and the training data if that is another data set. Both are in the
    /// training data's pixel range and polarity, as in a run.
    fn load_datasets(&self, setup: &mut Setup) -> CliResult<(Dataset, Option<Dataset>)> {
        let (mut options, window) = (setup.config.data_options(), setup.config.hog.window);
        let mut training = None;
        if self.fit_on.is_some() || self.part == Part::Test {
            let source = self.fit_on.clone().unwrap_or_else(|| options.source.clone());
            let dataset =
                data::load_part(&DataOptions { source, ..options.clone() }, Part::Train, window)?;
            if dataset.resized {
                options.resize = Some(dataset.size());
            }
            training = Some(dataset);
        }
        let mut dataset = data::load_part(&options, self.part, window)?;
        setup
            .files
            .add_inputs(training.iter().chain([&dataset]).flat_map(|dataset| &dataset.files))?;
        let adjustment = match &mut training {
            Some(training) => Normalization::fit(&mut training.images).apply(&mut dataset.images),
            None => Normalization::fit(&mut dataset.images).training_adjustment(),
        };
        dataset.notes.extend(adjustment.format_notes());
        Ok((dataset, training))
    }

    fn write_figure(
        &self,
        setup: &mut Setup,
        dataset: &mut Dataset,
        format: OutputFormat,
        file: &OutputFile,
    ) -> CliResult<Summary> {
        let (name, row_count) = (&dataset.name, dataset.rows());
        let rule = format!("--row must be from 1 to {}", thousands(row_count));
        let index = match self.row {
            None if row_count == 1 => 0,
            Some(row) if (1..=row_count).contains(&row) => row - 1,
            None => return Err(format!("{name}: a figure draws one image; {rule}").into()),
            Some(row) => return Err(format!("{name}: {rule}, and it is {row}").into()),
        };
        let source = if row_count == 1 { name.clone() } else { dataset.format_origin(index) };
        let (original_size, size) =
            (dataset.size(), select_figure_size(&setup.config, dataset.size()));
        let pixels = dataset.images.index_axis(Axis(0), index);
        let get_pixel = |x: u32, y: u32| Luma([pixels[[y as usize, x as usize]]]);
        let image =
            GrayImage::from_fn(original_size.width as u32, original_size.height as u32, get_pixel);

        setup.fit_geometry(size)?;
        let image = convert_picture(image.into(), Some(size)).pixels;
        if size != original_size {
            dataset.notes.push(format!(
                "resized the image from {original_size} to {size}, for the HOG geometry"
            ));
        }
        let figure = HogFigure::new(image.view(), setup.config.hog, setup.config.preprocess)
            .map_err(Error::from)?;
        match format {
            OutputFormat::Png => file.write_bytes(figure.to_png())?,
            _ => file.write_bytes(figure.to_svg(&source))?,
        }
        Ok(Summary { source, row_count: 1, feature_count: figure.feature_count() })
    }
}

impl OutputFormat {
    fn from_path(path: &Path) -> CliResult<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Self::Svg,
            Some("png") => Self::Png,
            _ if path == "-" || path == "/dev/stdout" => Self::Features(FeatureFormat::Csv),
            _ => Self::Features(
                FeatureFormat::from_path(path)
                    .map_err(|error| format!("{error}; a figure is .svg or .png"))?,
            ),
        })
    }

    fn kind(self) -> OutputKind {
        match self {
            Self::Svg => OutputKind::Svg,
            Self::Png => OutputKind::Png,
            Self::Features(FeatureFormat::Npz) => OutputKind::Npz,
            Self::Features(FeatureFormat::Npy) => OutputKind::Npy,
            Self::Features(FeatureFormat::Parquet) => OutputKind::Parquet,
            Self::Features(FeatureFormat::Csv) => OutputKind::Csv("feature0"),
            Self::Features(FeatureFormat::Libsvm) => OutputKind::Libsvm,
        }
    }
}

fn write_features(
    setup: &mut Setup,
    dataset: &Dataset,
    training: Option<&Dataset>,
    format: FeatureFormat,
    file: &OutputFile,
    progress: &Progress,
) -> CliResult<Summary> {
    let training = training.unwrap_or(dataset);
    setup.fit_geometry(training.size())?;
    let Config { features, hog, preprocess, transform, .. } = &setup.config;
    let extractor = Extractor::new(*features, *hog, *preprocess, training.size())
        .and_then(|extractor| extractor.fit_transform(transform, training.images.view()))
        .map_err(|error| Error::from(error).of(&training.name))?;
    let chunks = extractor
        .chunks(dataset.images.view(), progress)
        .map_err(|error| Error::from(error).of(&dataset.name))?;
    let (row_count, feature_count) = (dataset.rows(), extractor.feature_count());
    feature_file::write(format, file, row_count, feature_count, dataset.labels.as_ref(), chunks)?;
    Ok(Summary { source: dataset.name.clone(), row_count, feature_count })
}

/// The size at which an image of `size` is drawn: the window if it is set, and otherwise the
/// nearest size that the block, stride and cell that are set can tile.
fn select_figure_size(config: &Config, size: Size) -> Size {
    if config.is_set("hog.window") {
        return config.hog.window;
    }
    let reduction = (MAX_WINDOW_SIDE as f64 / size.width.max(size.height) as f64).min(1.0);
    let hog = config.hog;
    let select_side = |get_side: fn(Size) -> usize| {
        let [block, stride, cell] =
            [("hog.block", hog.block), ("hog.stride", hog.stride), ("hog.cell", hog.cell)]
                .map(|(key, size)| config.is_set(key).then(|| get_side(size)));
        let step = stride.or(cell).or(block.map(|block| block / 2)).unwrap_or(1).max(1);
        let first = block.or(cell.map(|cell| 2 * cell)).unwrap_or(step).clamp(1, MAX_WINDOW_SIDE);
        let step_count = ((get_side(size) as f64 * reduction - first as f64) / step as f64).round();
        first + (step_count as usize).min((MAX_WINDOW_SIDE - first) / step) * step
    };
    Size::new(select_side(|size| size.width), select_side(|size| size.height))
}
