use std::f64::consts::PI;

use hoglet::features::{FixedGeometry, HogOptions};
use hoglet::{InstructionSet, Size};
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{EXPECTED, assert_contains, digits, parse, stored_images, stored_values};

const TOLERANCE: f32 = 2e-5;

fn compute_max_difference(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
    assert_eq!(a.dim(), b.dim());
    (a - b).iter().map(|difference| difference.abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn equals_opencv_for_every_stored_geometry_and_instruction_set() {
    let cases: Vec<HogOptions> = parse(&EXPECTED["descriptors"]);
    assert!(cases.len() >= 40);
    for set in InstructionSet::available() {
        for (index, options) in cases.iter().enumerate() {
            // From 17 to 33 images, so that the last batch leaves any number of lanes empty.
            let rows = Vec::from_iter((0..17 + index % 17).map(|row| row % 3));
            let images = stored_images(&format!("images{index}")).select(Axis(0), &rows);
            let expected = stored_values(&format!("values{index}")).select(Axis(0), &rows);
            let actual = options
                .plan()
                .unwrap()
                .with_instruction_set(set)
                .unwrap()
                .compute(images.view())
                .unwrap();
            let difference = compute_max_difference(&actual, &expected);
            assert!(difference <= TOLERANCE, "{difference} on {set:?} for {options:?}");
        }
    }
}

#[test]
fn gives_opencvs_values_for_the_first_digit() {
    let actual = HogOptions::default().plan().unwrap().compute(digits(0..1).0).unwrap();
    let start = array![[
        0.0676011, 0.02196054, 0.067697, 0.07188173, 0.0477425, 0.00361019, 0.01371503, 0.05892819,
        0.03646059
    ]];
    assert!(
        compute_max_difference(&actual.slice(ndarray::s![.., ..9]).to_owned(), &start) <= TOLERANCE
    );
    assert!((actual.sum() - 39.152996).abs() < 1e-4);
}

#[test]
fn an_image_has_the_same_bits_alone_and_in_any_batch() {
    let mut cases = vec![(HogOptions::default(), digits(0..600).0.to_owned())];
    for (index, options) in
        parse::<Vec<HogOptions>>(&EXPECTED["descriptors"]).into_iter().enumerate()
    {
        cases.push((
            options,
            stored_images(&format!("images{index}")).select(Axis(0), &[0, 1, 2].repeat(16)),
        ));
    }
    for (set, (options, images)) in
        InstructionSet::available().flat_map(|set| cases.iter().map(move |case| (set, case)))
    {
        let images = images.view();
        let plan = options.plan().unwrap().with_instruction_set(set).unwrap();
        let all = plan.compute(images).unwrap();
        for batch in [1, 7, 17] {
            for (images, expected) in
                images.axis_chunks_iter(Axis(0), batch).zip(all.axis_chunks_iter(Axis(0), batch))
            {
                assert_eq!(plan.compute(images).unwrap(), expected);
            }
        }
    }
}

#[test]
fn reads_views_in_any_layout() {
    let plan = HogOptions::default().plan().unwrap();
    let transposed = digits(0..5).0.permuted_axes([0, 2, 1]);
    let copy = Array3::from_shape_fn(transposed.dim(), |index| transposed[index]);
    assert_eq!(plan.compute(transposed), plan.compute(copy.view()));
}

#[test]
fn flat_images_give_zeros_and_no_images_give_no_rows() {
    let plan = HogOptions::default().plan().unwrap();
    for level in [0, 200] {
        assert_eq!(
            plan.compute(Array3::from_elem((2, 28, 28), level).view()).unwrap(),
            Array2::<f32>::zeros((2, 324))
        );
    }
    assert_eq!(plan.compute(Array3::zeros((0, 28, 28)).view()).unwrap().dim(), (0, 324));
}

#[test]
fn takes_a_block_of_one_value_which_opencv_cannot() {
    let size = Size::new(3, 1);
    let options = HogOptions {
        window: size,
        block: size,
        cell: size,
        bins: 1,
        gamma: false,
        ..HogOptions::default()
    };
    let actual = options.plan().unwrap().compute(array![[[0, 5, 9]]].view()).unwrap();
    // The one value is clipped to 0.2, and then divided by itself plus 0.001.
    assert!((actual[[0, 0]] - 0.2 / 0.201).abs() < 1e-6);
}

#[test]
fn names_the_broken_rule_and_values_that_work() {
    let defaults = HogOptions::default();
    let cases = [
        (
            HogOptions { stride: 4.into(), ..defaults },
            "stride 4 does not divide 28 − 14 (window − block); strides 1, 2, 7 and 14 do",
        ),
        (
            HogOptions { cell: Size::new(7, 4), ..defaults },
            "cell height 4 does not divide block height 14; cells 1, 2, 7 and 14 do",
        ),
        (HogOptions { block: 35.into(), ..defaults }, "block 35 does not fit in window 28"),
        (HogOptions { stride: 0.into(), ..defaults }, "hog.stride is 0; it must be from 1 to 1024"),
        (HogOptions { bins: 0, ..defaults }, "hog.bins is 0"),
        (HogOptions { sigma: f64::NAN, ..defaults }, "hog.sigma is NaN"),
        (HogOptions { clip: 0.0, ..defaults }, "hog.clip is 0"),
        (
            HogOptions { window: 1024.into(), stride: 1.into(), ..defaults },
            "the limit is 1,048,576",
        ),
    ];
    for (options, message) in cases {
        assert_contains(&options.plan().unwrap_err().to_string(), &[message]);
    }
}

#[test]
fn the_environment_caps_the_instruction_set() {
    let directory = crate::support::make_digits_directory(40);
    let features = |cap: &str| {
        let status = directory
            .build_command("features digits.csv -o out.npy")
            .env("HOGLET_SIMD", cap)
            .output()
            .unwrap()
            .status;
        status.success().then(|| directory.read("out.npy"))
    };
    let scalar = HogOptions::default()
        .plan()
        .unwrap()
        .with_instruction_set(InstructionSet::Scalar)
        .unwrap()
        .compute(digits(0..40).0)
        .unwrap();
    assert!(
        features("scalar").unwrap().ends_with(bytemuck::cast_slice(scalar.as_slice().unwrap()))
    );
    assert_eq!(features("avx9"), None);
}

#[test]
fn computes_into_a_used_buffer() {
    let plan = HogOptions::default().plan().unwrap();
    let images = digits(0..300).0;
    let mut output = vec![f32::NAN; 300 * 324];
    plan.compute_into(images, &mut output).unwrap();
    assert_eq!(output, plan.compute(images).unwrap().as_slice().unwrap());
}

#[test]
fn reads_opencvs_json() {
    let text = r#"{
    "hog": {
        "type_id": "opencv-object-detector-hog",
        "winSize": [ 32, 16 ], "blockSize": [ 16, 8 ], "blockStride": [ 8, 4 ], "cellSize": [ 4, 2 ],
        "nbins": 7, "derivAperture": 1, "winSigma": 2.5, "histogramNormType": 0,
        "L2HysThreshold": 0.29999999999999999, "gammaCorrection": 0, "nlevels": 64, "signedGradient": 1
    }
}"#;
    let expected = HogOptions {
        window: Size::new(32, 16),
        block: Size::new(16, 8),
        stride: Size::new(8, 4),
        cell: Size::new(4, 2),
        bins: 7,
        sigma: 2.5,
        clip: 0.3,
        gamma: false,
        signed: true,
    };
    assert_eq!(HogOptions::from_opencv(text).unwrap(), expected);
    let error =
        HogOptions::from_opencv(&text.replace("\"nbins\": 7", "\"nbins\": 7.5")).unwrap_err();
    assert_contains(&error.to_string(), &["line 5: nbins is `7.5`"]);
}

fn get_geometry(hog: HogOptions) -> (Size, Size, Size, f64) {
    (hog.block, hog.stride, hog.cell, hog.sigma)
}

#[test]
fn scales_the_geometry_and_sigma_with_the_window() {
    for (window, block, cell, sigma) in
        [(8, 4, 2, 4.0), (28, 14, 7, 4.0), (56, 28, 14, 8.0), (512, 256, 128, 512.0 / 7.0)]
    {
        let expected = (block.into(), cell.into(), cell.into(), sigma);
        assert_eq!(get_geometry(HogOptions::fitting(window.into())), expected);
    }
    let fine = HogOptions {
        block: 8.into(),
        stride: 4.into(),
        cell: 4.into(),
        sigma: 3.0,
        ..HogOptions::default()
    };
    let fitted = fine.fit_to(84.into(), FixedGeometry::default());
    assert_eq!(get_geometry(fitted), (24.into(), 12.into(), 12.into(), 9.0));
}

#[test]
fn keeps_fixed_settings() {
    let (defaults, none) = (HogOptions::default(), FixedGeometry::default());
    let cases = [
        (
            HogOptions { cell: 4.into(), ..defaults },
            FixedGeometry { cell: true, ..none },
            64,
            (8, 4, 4, 4.0),
        ),
        (
            HogOptions { block: 28.into(), ..defaults },
            FixedGeometry { block: true, ..none },
            84,
            (28, 14, 14, 8.0),
        ),
        (
            HogOptions { block: 28.into(), ..defaults },
            FixedGeometry { block: true, ..none },
            28,
            (28, 7, 7, 8.0),
        ),
        (defaults, FixedGeometry { sigma: true, ..none }, 56, (28, 14, 14, 4.0)),
        (defaults, FixedGeometry { stride: true, ..none }, 56, (28, 7, 14, 8.0)),
        (
            defaults,
            FixedGeometry { block: true, stride: true, cell: true, sigma: true },
            56,
            (14, 7, 7, 4.0),
        ),
    ];
    for (hog, fixed, window, (block, stride, cell, sigma)) in cases {
        let expected = (block.into(), stride.into(), cell.into(), sigma);
        assert_eq!(get_geometry(hog.fit_to(window.into(), fixed)), expected, "{fixed:?}");
    }
    let error =
        defaults.fit_to(8.into(), FixedGeometry { block: true, ..none }).plan().unwrap_err();
    assert_contains(&error.to_string(), &["block 14 does not fit in window 8"]);
}

#[test]
fn every_window_gets_a_similar_length_and_overlapping_blocks() {
    for side in (12..=130).chain([251, 509, 1021, 1024]) {
        let hog = HogOptions::fitting(Size::new(side, side.min(101)));
        let length = hog.plan().unwrap().feature_count();
        assert!((216..=486).contains(&length), "{length} values for {hog:?}");
        let (block, stride) = (hog.block.width, hog.stride.width);
        assert!(4 * stride >= block && stride < block && 4 * block <= 3 * side + 3, "{hog:?}");
    }
}

/// The descriptor's definition in `f64`, one pixel and one cell at a time.
fn compute_reference(hog: &HogOptions, image: ArrayView2<'_, u8>) -> Vec<f32> {
    let Size { width, height } = hog.window;
    let reflect = |index: isize, side: usize| {
        (side as isize - 1 - (side as isize - 1 - index.abs()).abs()) as usize
    };
    let get_pixel = |x: isize, y: isize| {
        let level = f64::from(image[[reflect(y, height), reflect(x, width)]]);
        if hog.gamma { f64::from(level.sqrt() as f32) } else { level }
    };
    let compute_weight = |pixel: usize, cell_index: usize, block: usize, cell: usize| {
        let gaussian =
            (-(pixel as f64 - block as f64 / 2.0).powi(2) / (2.0 * hog.sigma.powi(2))).exp();
        gaussian
            * (1.0 - ((pixel as f64 + 0.5) / cell as f64 - 0.5 - cell_index as f64).abs()).max(0.0)
    };
    let compute_norm =
        |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
    let cell_rows = hog.block.height / hog.cell.height;
    let mut descriptor = Vec::new();
    for left in (0..=width - hog.block.width).step_by(hog.stride.width) {
        for top in (0..=height - hog.block.height).step_by(hog.stride.height) {
            let mut block = vec![0.0; hog.block.area() / hog.cell.area() * hog.bins];
            for (row, column) in ndarray::indices((hog.block.height, hog.block.width)) {
                let (x, y) = ((left + column) as isize, (top + row) as isize);
                let dx = get_pixel(x + 1, y) - get_pixel(x - 1, y);
                let dy = get_pixel(x, y + 1) - get_pixel(x, y - 1);
                let c = dx.abs().min(dy.abs()) / (dx.abs().max(dy.abs()) + f64::EPSILON);
                let angle = 0.9997878412794807 * c - 0.3258083974640975 * c.powi(3)
                    + 0.1555786518463281 * c.powi(5)
                    - 0.04432655554792128 * c.powi(7);
                let angle = if dx.abs() < dy.abs() { PI / 2.0 - angle } else { angle };
                let angle = if dx < 0.0 { PI - angle } else { angle };
                let angle = if dy < 0.0 { 2.0 * PI - angle } else { angle };
                let position =
                    angle * hog.bins as f64 / if hog.signed { 2.0 * PI } else { PI } - 0.5;
                let fraction = position - position.floor();
                let bin = (position.floor() + hog.bins as f64) as usize;
                for (cell, bins) in block.chunks_mut(hog.bins).enumerate() {
                    let vote = dx.hypot(dy)
                        * compute_weight(column, cell / cell_rows, hog.block.width, hog.cell.width)
                        * compute_weight(row, cell % cell_rows, hog.block.height, hog.cell.height);
                    bins[bin % hog.bins] += vote * (1.0 - fraction);
                    bins[(bin + 1) % hog.bins] += vote * fraction;
                }
            }
            let divisor = compute_norm(&block) + 0.1 * block.len() as f64;
            let clipped = Vec::from_iter(block.iter().map(|value| (value / divisor).min(hog.clip)));
            let divisor = compute_norm(&clipped) + 1e-3;
            descriptor.extend(clipped.iter().map(|value| (value / divisor) as f32));
        }
    }
    descriptor
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_window_has_a_legal_geometry(width in 1..90usize, height in 1..90usize) {
        let images = Array3::from_shape_fn((1, height, width), |(_, y, x)| (x * x + 31 * y) as u8);
        let actual = HogOptions::fitting(Size::new(width, height)).plan().unwrap().compute(images.view()).unwrap();
        prop_assert!(actual.iter().all(|value| (0.0..=1.0).contains(value)));
    }

    // A small sigma with sparse pixels gives blocks of tiny norm, which normalisation amplifies.
    #[test]
    fn equals_the_scalar_definition(
        (width, height, bins) in (2..70usize, 2..20usize, 2..24usize),
        (gamma, signed) in any::<(bool, bool)>(),
        sigma in prop::sample::select(vec![1.0, 4.0, 50.0]),
        clip in prop::sample::select(vec![0.1, 0.2, 1.0]),
        spacing in prop::sample::select(vec![1, 7, 61]),
    ) {
        let hog = HogOptions { bins, gamma, signed, sigma, clip, ..HogOptions::fitting(Size::new(width, height)) };
        let images = Array3::from_shape_fn((1, height, width), |(_, y, x)| {
            if (3 * x + 5 * y) % spacing == 0 { (x * x * 7 + y * (x + 31)) as u8 } else { 0 }
        });
        let expected = Array1::from(compute_reference(&hog, images.index_axis(Axis(0), 0))).insert_axis(Axis(0));
        let difference = compute_max_difference(&hog.plan().unwrap().compute(images.view()).unwrap(), &expected);
        prop_assert!(difference <= TOLERANCE, "{difference} for {hog:?}");
    }
}
