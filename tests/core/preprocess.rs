use hoglet::Size;
use hoglet::features::{Extractor, PreprocessOptions};
use image::{GrayImage, Luma};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp};
use ndarray::{Array3, ArrayView2, ArrayView3, Axis, s};

use crate::support::{digits, stored_images};

const NORMALIZE: PreprocessOptions = PreprocessOptions { deskew: true, normalize_moments: true };

fn preprocess_images(images: ArrayView3<u8>, options: PreprocessOptions) -> Array3<f32> {
    let features = Extractor::raw(Size::of(images), options).unwrap().compute(images).unwrap();
    (features * 255.0).round().into_shape_with_order(images.dim()).unwrap()
}

fn deskew_images(images: ArrayView3<u8>) -> Array3<f32> {
    preprocess_images(images, PreprocessOptions { deskew: true, normalize_moments: false })
}

/// The centroid (x, y), and the central moments (xx, xy, yy).
fn compute_moments(image: ArrayView2<f32>) -> [f32; 5] {
    let average = |term: &dyn Fn(f32, f32) -> f32| {
        let terms = image.indexed_iter().map(|((y, x), value)| value * term(x as f32, y as f32));
        terms.sum::<f32>() / image.sum()
    };
    let (mean_x, mean_y) = (average(&|x, _| x), average(&|_, y| y));
    [
        mean_x,
        mean_y,
        average(&|x, _| (x - mean_x).powi(2)),
        average(&|x, y| (x - mean_x) * (y - mean_y)),
        average(&|_, y| (y - mean_y).powi(2)),
    ]
}

#[test]
fn deskews_to_the_same_pixels_as_release_0_1() {
    let pixels = deskew_images(digits(0..300).0);
    let checksum: u64 = pixels.iter().zip(1..).map(|(&pixel, index)| pixel as u64 * index).sum();
    // From `hoglet features --features raw --deskew` in that release.
    assert_eq!(checksum, 905_303_073_947);
}

#[test]
fn normalizes_moments_as_imageproc_warps_at_every_width() {
    for (width, height) in (3..=35).map(|width| (width, 38 - width)) {
        let mut images = Array3::from_shape_fn((1, height, width), |(_, y, x)| {
            ((x * 37 + y * 91 + x * y * 13) % 256 * usize::from(x + y < 24)) as u8
        });
        images.slice_mut(s![.., ..;height - 1, ..;width - 1]).fill(0);
        let [x, y, xx, xy, yy] =
            compute_moments(images.index_axis(Axis(0), 0).mapv(f32::from).view());
        let slant = xy / yy;
        let deviation_x = (xx - slant * xy + 1.0 / 12.0).sqrt() / width as f32;
        let deviation_y = (yy + 1.0 / 12.0).sqrt() / height as f32;
        let scale = |deviation: f32| 6.0 / 28.0 / (deviation * deviation_x.max(deviation_y)).sqrt();
        let projection = Projection::translate(-x, -y)
            .and_then(Projection::from_matrix([1., -slant, 0., 0., 1., 0., 0., 0., 1.]).unwrap())
            .and_then(Projection::scale(scale(deviation_x), scale(deviation_y)))
            .and_then(Projection::translate((width - 1) as f32 / 2.0, (height - 1) as f32 / 2.0));
        let source = GrayImage::from_vec(width as u32, height as u32, images.flatten().to_vec());
        let border = Border::Constant(Luma([0]));
        let expected = warp(&source.unwrap(), projection, Interpolation::Bilinear, border);
        let actual = preprocess_images(images.view(), NORMALIZE);
        // imageproc truncates after each axis.
        let is_close = |(&a, &b): (&f32, &u8)| (a - f32::from(b)).abs() <= 2.0;
        assert!(actual.iter().zip(expected.iter()).all(is_close), "{width}×{height}");
    }
}

#[test]
fn normalized_digits_are_centred_upright_and_of_one_size() {
    // A digit in the corner of a canvas of twice the side has half the relative size. These nine lie
    // within 2.25 standard deviations of their centroids, so nothing of them is cropped.
    let mut images = Array3::zeros((9, 56, 56));
    images.slice_mut(s![.., ..28, 28..]).assign(&digits(6..15).0);
    for image in preprocess_images(images.view(), NORMALIZE).outer_iter() {
        let [x, y, xx, xy, yy] = compute_moments(image);
        assert!((x - 27.5).abs() < 0.3 && (y - 27.5).abs() < 0.3, "centroid ({x}, {y})");
        assert!((xy / yy).abs() < 0.03, "slant {}", xy / yy);
        assert!((xx.max(yy).sqrt() - 12.0).abs() < 0.4, "variances {xx} and {yy}");
    }
}

#[test]
fn normalization_does_not_shrink_a_figure_that_fills_a_small_image() {
    let mut images = Array3::zeros((1, 8, 8));
    images.slice_mut(s![.., .., 3..5]).fill(200);
    let output = preprocess_images(images.view(), NORMALIZE);
    assert!(output.slice(s![.., .., 3..5]).iter().all(|&pixel| pixel == 200.0), "{output}");
}

#[test]
fn normalizes_ink_on_grey_paper_like_ink_on_black() {
    let faint = digits(0..20).0.mapv(|pixel| pixel / 2);
    let on_paper = preprocess_images(faint.mapv(|pixel| 200 - pixel).view(), NORMALIZE);
    let differences = 200.0 - on_paper - preprocess_images(faint.view(), NORMALIZE);
    assert!(differences.iter().all(|difference| difference.abs() <= 1.0));
}

#[test]
fn normalizes_blank_and_one_pixel_images() {
    for (height, width) in [(1, 1), (1, 9), (9, 1), (5, 5)] {
        let mut images = Array3::zeros((2, height, width));
        images[[1, height / 2, width / 2]] = 100;
        let output = preprocess_images(images.view(), NORMALIZE);
        assert_eq!(output.index_axis(Axis(0), 0).sum(), 0.0);
        assert_eq!(output[[1, height / 2, width / 2]], 100.0);
    }
}

#[test]
fn deskews_as_scipy_does_with_opencvs_moments() {
    let differences =
        (deskew_images(digits(0..20).0) - stored_images("deskewed").mapv(f32::from)).abs();
    // Positions are rounded to 1/256 of a pixel, and levels after each axis.
    assert!(differences.iter().all(|&difference| difference <= 2.0));
    assert!(differences.mean().unwrap() < 0.1);
}

#[test]
fn deskews_dark_ink_like_light_ink() {
    let light = digits(0..20).0;
    assert_eq!(255.0 - deskew_images((!&light).view()), deskew_images(light));
}

#[test]
fn keeps_a_blank_image_and_centres_a_horizontal_stroke() {
    let mut images = Array3::zeros((2, 5, 7));
    images.slice_mut(ndarray::s![1, 0, ..3]).fill(200);
    let mut expected = Array3::zeros((2, 5, 7));
    expected.slice_mut(ndarray::s![1, 2, 2..5]).fill(200.0);
    assert_eq!(deskew_images(images.view()), expected);
}

#[test]
fn copies_are_of_training_images_only_and_help_a_small_set() {
    let directory = crate::support::make_digits_directory(3000);
    let [plain, copied] = [0, 6].map(|copies| {
        directory.run_json(&format!(
            "run digits.csv --test-size 0.9 --set train.copies={copies} --epochs 3 --repeats 5"
        ))
    });
    assert_eq!((&copied["test_rows"], &copied["train_rows"]), (&2700.into(), &300.into()));
    assert_eq!(copied["iterations"], 3 * 7 * 300);
    assert!(copied["min"].as_f64().unwrap() > plain["mean"].as_f64().unwrap());
}

#[test]
fn copies_without_distortion_are_the_images_themselves() {
    let directory = crate::support::make_digits_directory(300);
    let run =
        |settings: &str| directory.run_json(&format!("run digits.csv --learner primal {settings}"));
    let twice = run(
        "--epochs 1 --set train.copies=1 --set train.rotation=0 --set train.scale=0 --set train.shift=0",
    );
    let two_sweeps = run("--epochs 2");
    assert_eq!(
        (&twice["updates"], &twice["confusion"]),
        (&two_sweeps["updates"], &two_sweeps["confusion"])
    );
}

#[test]
fn elastic_copies_alone_help_a_small_set() {
    let directory = crate::support::make_digits_directory(1000);
    let [rigid, elastic] = [0.0, 1.5].map(|elastic| {
        let flags =
            "--features raw --test-size 0.9 --learner kernel --repeats 3 --set train.copies=8";
        let no_affine = "--set train.rotation=0 --set train.scale=0 --set train.shift=0";
        let result = directory
            .run_json(&format!("run digits.csv {flags} {no_affine} --set train.elastic={elastic}"));
        result["mean"].as_f64().unwrap()
    });
    assert!(elastic > rigid + 0.02, "{elastic} against {rigid}");
}
