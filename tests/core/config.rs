use hoglet::features::HogOptions;
use hoglet::{Config, Size};
use serde_json::json;

use crate::support::{TestDirectory, in_repository, make_digits_directory, parse};

const XML: &str = include_str!("../../config/hog.xml");
/// As OpenCV's `save` writes it, with values that are not the defaults.
const YAML: &str = "%YAML:1.0\n---\nmy-detector: !!opencv-object-detector-hog\n   winSize: [ 28, 28 ]\n   blockSize: [ 12, 8 ]\n   blockStride: [ 8, 4 ]\n   cellSize: [ 6, 4 ]\n   nbins: 7\n   derivAperture: 1\n   winSigma: -1.\n   histogramNormType: 0\n   L2HysThreshold: 2.5000000000000000e-01\n   gammaCorrection: 0\n   nlevels: 64\n   signedGradient: 1\n   SVMDetector: [ 1., 2.,\n       3. ]\n";

fn hog_of(directory: &TestDirectory, flags: &str) -> HogOptions {
    parse(&directory.run_json(&format!("features digits.csv -o out.npy {flags}"))["config"]["hog"])
}

fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.to_owned(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\n{}", text.replace('\n', "  \n")),
    ];
    texts.map(String::into_bytes).into_iter().chain([utf16]).collect()
}

#[test]
fn the_default_file_equals_the_default_values() {
    let text = std::fs::read_to_string(in_repository("config/default.toml")).unwrap();
    assert_eq!(
        text.parse::<toml::Table>().unwrap(),
        Config::default().to_toml().parse::<toml::Table>().unwrap()
    );
    assert_eq!(Config::read("builtin:default").unwrap(), Config::default());
}

#[test]
fn a_flag_beats_the_opencv_file_which_beats_the_config() {
    let directory = make_digits_directory(3);
    directory.write("mine.toml", "[hog]\nbins = 5\nsigma = 2\n");
    directory.write("hog.xml", XML.replace(">9<", ">6<"));
    let [config, opencv, flag] = ["", "--hog hog.xml", "--bins 7 --hog hog.xml --set hog.sigma=3"]
        .map(|flags| hog_of(&directory, &format!("{flags} --config mine.toml")));
    assert_eq!(
        [config, opencv, flag].map(|hog| (hog.bins, hog.sigma)),
        [(5, 2.0), (6, 4.0), (7, 3.0)]
    );
}

#[test]
fn reads_toml_xml_and_yaml_however_they_were_saved() {
    let directory = make_digits_directory(3);
    let (block, stride, cell) = (Size::new(12, 8), Size::new(8, 4), Size::new(6, 4));
    let unusual = HogOptions {
        window: 28.into(),
        block,
        stride,
        cell,
        bins: 7,
        sigma: -1.0,
        clip: 0.25,
        gamma: false,
        signed: true,
    };
    let toml = "hog.block = [12, 8]\nhog.stride = \"8x4\"\nhog.cell = [6, 4]\nhog.bins = 7\nhog.sigma = -1\nhog.clip = 0.25\nhog.gamma = false\nhog.signed = true\n";
    let older_xml = XML
        .replace("<hog ", "<other ")
        .replace("</hog>", "</other>")
        .replace("  <signedGradient>0</signedGradient>\n", "")
        .replace(">0.2<", ">2.0000000000000001e-001<");
    for (flag, text, expected) in [
        ("--config", toml, unusual),
        ("--hog", YAML, unusual),
        ("--hog", XML, HogOptions::default()),
        ("--hog", &older_xml, HogOptions::default()),
    ] {
        for bytes in ways_to_save(text) {
            directory.write("settings", bytes);
            assert_eq!(hog_of(&directory, &format!("{flag} settings")), expected, "{text}");
        }
    }
}

#[test]
fn data_paths_are_relative_to_the_config() {
    let directory = make_digits_directory(100);
    directory
        .write("settings/mine.toml", "[data]\nsource = \"../digits.csv\"\npositive = \"1-9\"\n");
    let run = directory.run_json("run --config settings/mine.toml");
    assert_eq!(json!([run["rows"], run["classes"]]), json!([100, [0, 1]]));
}

#[test]
fn names_the_place_and_the_cause_in_a_bad_config() {
    let cases: [(&str, &[&str]); 12] = [
        ("[hog]\nbnis = 12", &["line 2", "unknown key `bnis`; did you mean `bins`?"]),
        ("bins = 12", &["line 1", "did you mean `bins` under [hog]?"]),
        ("[train]\nseed = 1", &["line 2", "`seed`, above the first table"]),
        ("[trian]\nepochs = 1", &["`trian.epochs`", "[train]"]),
        (
            "[hog]\n\nstride = 4",
            &["line 3", "stride 4 does not divide 28 − 14", "strides 1, 2, 7 and 14 do"],
        ),
        ("[hog]\nbins = \"nine\"", &["line 2", "hog.bins is \"nine\"", "a whole number"]),
        ("[hog]\nblock = [1, 2, 3]", &["hog.block", "[width, height]"]),
        ("[hog]\nsigma = nan", &["line 2", "hog.sigma is NaN"]),
        ("[train]\nlearner = \"svm\"", &["train.learner is \"svm\"", "`averaged`"]),
        ("[split]\ntest_size = 33", &["line 2", "split.test_size is 33", "below 1"]),
        ("seed = 1\n[hog]\nclip = 0,2", &["line 3", "`clip = 0,2`"]),
        (XML, &["--hog"]),
    ];
    let directory = TestDirectory::new();
    for (text, phrases) in cases {
        directory.write("bad.toml", text);
        directory.assert_fails("run --config bad.toml", &[&["bad.toml"], phrases].concat());
    }
    directory.assert_fails("run --config absent.toml", &["absent.toml", "cannot read"]);
    directory.assert_fails("run --config builtin:slow", &["builtin:fast"]);
    directory.assert_fails("run --set hog.sigm=3", &["did you mean `hog.sigma`?"]);
    directory.assert_fails("run --stride 4", &["--stride", "strides 1, 2, 7 and 14 do"]);
}

#[test]
fn never_takes_the_defaults_for_a_file_that_is_no_hog_config() {
    let cases = [
        (String::new(), "not an OpenCV HOG file"),
        (
            "<opencv_storage><cascade><width>24</width></cascade></opencv_storage>".to_owned(),
            "not an OpenCV HOG file",
        ),
        ("[hog]\nbins = 9\n".to_owned(), "not an OpenCV HOG file"),
        (XML[..200].to_owned(), "not well-formed"),
        (XML.replace("  <nbins>9</nbins>\n", ""), "lacks nbins"),
        (
            XML.replace("signedGradient", "signedGradients"),
            "line 15: unknown setting `signedGradients`",
        ),
        (XML.replace(">28 28<", ">28<"), "line 4: winSize is `28`"),
        (XML.replace("Type>0<", "Type>1<"), "histogramNormType is `1`"),
        (XML.replace("<blockStride>7 7", "<blockStride>4 4"), "stride 4 does not divide"),
        (YAML.replace("nbins: 7", "nbins: 7.5"), "line 8: nbins is `7.5`"),
        (YAML.replace("nlevels", "nbins"), "nbins is given a second time"),
        (YAML.to_owned() + &YAML[14..].replace("my-", "your-"), "2 HOG descriptors"),
    ];
    let directory = TestDirectory::new();
    for (text, phrase) in cases {
        directory.write("bad.xml", text);
        directory.assert_fails("run --hog bad.xml", &["bad.xml", phrase]);
    }
}
