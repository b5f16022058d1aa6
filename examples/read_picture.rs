//! Labels a picture with a model that `hoglet train` wrote.

use hoglet::Model;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, model, picture] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: read_picture MODEL PICTURE".into());
    };
    // Unlike `image::open`, this applies the EXIF orientation of a photo.
    let picture = hoglet::picture::decode(&std::fs::read(picture)?)?;
    let prediction = Model::load(model)?.predict_picture(&picture)?;
    match prediction.probability {
        Some(probability) => println!("{} (probability {probability:.3})", prediction.label),
        None => println!("{} (score {:.3})", prediction.label, prediction.score),
    }
    Ok(())
}
