//! The classic experiment, on raw pixels and on HOG, over twenty seeds.

use hoglet::Config;
use hoglet::experiment::{RunOptions, Task, run};
use hoglet::features::FeatureSet;

fn main() -> Result<(), hoglet::Error> {
    let task = Task::load(&Config::default())?;
    let options = RunOptions { repeats: Some(20), ..RunOptions::default() };
    for features in [FeatureSet::Raw, FeatureSet::Hog] {
        let result = run(&Config { features, ..Config::default() }, &task, &options)?;
        if let Some(spread) = result.spread {
            println!(
                "{features:?}: {:.4}, from {:.4} to {:.4}",
                spread.mean, spread.min, spread.max
            );
        }
    }
    Ok(())
}
