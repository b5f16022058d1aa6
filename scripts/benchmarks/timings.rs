//! Times the library for `scripts/bench.py`, with the system's allocator, and prints JSON.
//!
//! Usage: `timings machine`, or `timings features|single DATA [KEY=VALUE…]` with keys of a config.

use std::hint::black_box;
use std::time::Instant;

use hoglet::InstructionSet;
use hoglet::config::Layers;
use hoglet::data::{self, Part};
use hoglet::features::Extractor;
use ndarray::Axis;
use serde_json::json;

type Error = Box<dyn std::error::Error>;

/// The median time of `work`, which is repeated for a fifth of a second.
fn measure_median<T>(mut work: impl FnMut() -> T) -> f64 {
    let (first_start, mut samples) = (Instant::now(), Vec::new());
    while samples.is_empty() || first_start.elapsed().as_secs_f64() < 0.2 {
        let start = Instant::now();
        black_box(work());
        samples.push(start.elapsed().as_secs_f64());
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn time_job(job: &str, source: &str, settings: &[String]) -> Result<f64, Error> {
    let mut layers = Layers::default();
    layers.set("DATA", "data.source", source)?;
    for (key, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        layers.set_text(key, key, value)?;
    }
    let config = layers.config()?;
    let dataset = data::load_part(&config.data, Part::Train, config.hog.window)?;
    let extractor = Extractor::new(config.features, config.hog, config.preprocess, dataset.size())?;
    let images = dataset.images.view();
    match job {
        "features" => Ok(measure_median(|| extractor.compute(images))),
        "single" => Ok(measure_median(|| {
            let batches = images.axis_chunks_iter(Axis(0), 1);
            batches.for_each(|image| drop(black_box(extractor.compute(image))));
        })),
        _ => Err(format!("no job is called {job}").into()),
    }
}

fn main() -> Result<(), Error> {
    let result = match Vec::from_iter(std::env::args().skip(1)).as_slice() {
        [job, source, settings @ ..] => json!({ "seconds": time_job(job, source, settings)? }),
        _ => {
            json!({ "simd": InstructionSet::selected()?, "threads": rayon::current_num_threads() })
        }
    };
    println!("{result}");
    Ok(())
}
