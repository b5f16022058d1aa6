#!/usr/bin/env python3
"""Open each kind of report page and figure in headless Chromium, and check it against --json.

Usage: scripts/check_pages.py PATH_TO_HOGLET

It needs `chromium` or Chrome on PATH, or its path in $CHROMIUM.
"""

import html
import json
import math
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Check = Callable[[Json, Json], None]

WIDTHS = (1100, 360)
MAX_BYTES = 500_000
MARKUP_LABELS = [
    "<script>document.title='x'</script>",
    '"><img src=x onerror=alert(1)>',
    "</svg>{{7*7}}&amp;",
    "W" * 150,
]
MARKUP_FILE = '<u>it\'s "$HOME" & {{x}}.csv'
MARKUP_CONFIG = "<b>&{{x}} a config file with a name that is too long for a phone.toml"
SMALL = ["--window", "8", "--block", "4", "--stride", "2", "--cell", "2"]
# Every element that the templates write. Any other came from a label or a file name.
TAGS = """html head meta link title style body main header section footer h1 h2 h3 small p
    span b i code pre ul li dl dt dd div figure figcaption img table thead tbody tr th td
    svg rect line text polyline polygon g circle path image"""

# Runs in a page that frames the reports and figures, and records how the browser rendered them.
INSPECTOR = """<script>
onload = () => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const getText = element => element.textContent;
  const getBox = element => element.getBoundingClientRect();
  const mapById = (elements, read) => Object.fromEntries(elements.map(e => [e.id, read(e)]));
  const getCentre = element => {
    const box = getBox(element);
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const listTicks = (chart, selector, axis) => all(chart, selector).map(
    label => [getCentre(label.previousElementSibling)[axis], getText(label)]);
  const listPoints = series => series.points
    ? [...series.points].map(point => point.matrixTransform(series.getScreenCTM())).map(p => [p.x, p.y])
    : all(series, "circle").map(getCentre);
  const readChart = chart => ({
    ticks: [listTicks(chart, "text.x", 0), listTicks(chart, "text.y", 1)],
    rows: all(chart, "text.row, text.y").map(label => getText(label.querySelector("title") ?? label)),
    series: all(chart, "g, polyline, polygon").map(series => [series.classList.value, listPoints(series)]),
    legend: all(chart.closest("figure") ?? chart.ownerDocument, ".legend > span, .legend > text")
      .map(label => getText(label.querySelector("title") ?? label).trim()),
  });
  const listBadTexts = root => {
    const labels = all(root, "text").filter(getText).map(label => [getText(label), getBox(label)]);
    const width = root.clientWidth, height = root.localName == "svg" ? getBox(root).height : Infinity;
    const overlaps = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
      && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1.5;
    return labels.filter(([, box], index) =>
      box.left < 0 || box.top < 0 || box.right > width || box.bottom > height
      || labels.slice(0, index).some(([, other]) => overlaps(box, other))).map(([text]) => text);
  };
  const results = all(document, "iframe").map(({contentDocument: page}) => ({
    text: page.body?.innerText ?? all(page, "text").map(getText).join("\\n"),
    tags: [...new Set(all(page, "*").map(element => element.localName))],
    links: all(page, "[src], [*|href]").map(e => (e.src || e.href.baseVal || e.href).slice(0, 5)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    blank: all(page, "img").filter(image => !image.naturalWidth).length
      + all(page, ".glyph > g").filter(glyph => !glyph.getBBox().width).length,
    bad_texts: listBadTexts(page.documentElement),
    texts: mapById(all(page, "#command, .config"), getText),
    svg_texts: Object.fromEntries(["title", "axis-title", "count", "caption"].map(
      name => [name, all(page, "text." + name).map(getText)])),
    tiles: Object.fromEntries(all(page, ".tiles li").map(tile => [...tile.children].map(getText))),
    tables: mapById(all(page, "table"), t => all(t, "tbody tr").map(r => [...r.cells].map(getText))),
    galleries: mapById(all(page, ".gallery"), g => all(g, "figure").map(f => all(f, "b").map(getText))),
    sources: mapById(all(page, ".gallery"), g => all(g, "small[title]").map(small => small.title)),
    charts: Object.fromEntries(all(page, ".plot-area").map(
      chart => [chart.closest("figure")?.dataset.name ?? "", readChart(chart)])),
  }));
  document.body.replaceChildren(JSON.stringify(results));
};
</script>"""
SERIES_COLORS = ("orange", "blue", "green", "purple")


def assert_equal(subject: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{subject}: expected {expected!r}, found {actual!r}")


def assert_contains(page: Json, *parts: str) -> None:
    assert_equal("missing text", [part for part in parts if part not in page["text"]], [])


def format_percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}%"


def assert_points(chart: Json, style: str, axis: int, expected: Sequence[float], unit: float = 0.01) -> None:
    """Reads the points of a style off the tick labels of an axis, on which 1 stands for `unit`."""
    ticks = [(pixel, float(label.rstrip("%").replace(",", "")) * unit) for pixel, label in chart["ticks"][axis]]
    (start, low), (middle, value), (end, high) = ticks[0], ticks[1], ticks[-1]
    is_linear = abs(start + (end - start) * (value - low) / (high - low) - middle) < 1.5
    # Two ticks at powers of ten fit either kind of axis; only counts are logarithmic.
    warp = math.log if not is_linear or (len(ticks) == 2 and unit == 1 and high >= 10 * low > 0) else float
    scale = (end - start) / (warp(high) - warp(low))
    actual = sorted(point[axis] for name, points in chart["series"] if name == style for point in points)
    assert_equal(f"the number of `{style}` points", len(actual), len(expected))
    pixels = sorted(start + (warp(number) - warp(low)) * scale for number in expected)
    misplaced = [(a, b) for a, b in zip(actual, pixels, strict=True) if abs(a - b) > 2]
    assert_equal(f"misplaced `{style}` points", misplaced, [])


def remove_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: remove_nulls(item) for key, item in value.items() if item is not None}
    return value


def check_document(document: Json) -> None:
    assert_equal("foreign elements", set(document["tags"]) - set(TAGS.split()), set())
    assert_equal("external links", set(document["links"]) - {"data:"}, set())
    assert_equal("blank pictures", document["blank"], 0)
    assert_equal("clipped or overlapping labels", document["bad_texts"], [])


def check_page(page: Json, result: Json, arguments: list[str]) -> None:
    check_document(page)
    assert_equal("pixels of horizontal scrolling", page["overflow"], 0)
    assert_equal("the command", shlex.split(page["texts"]["command"]), ["hoglet", *arguments])
    # A sigma that follows the block is a comment.
    config = tomllib.loads(page["texts"]["config"].replace("# sigma", "sigma"))
    assert_equal("the config", config, remove_nulls(result["config"]))
    assert_contains(page, result["source"]["name"], *result.get("hints", []))


def check_run_page(page: Json, result: Json) -> None:
    labels, confusion = [str(label) for label in result["classes"]], result["confusion"]
    if "accuracies" in result:
        headline = format_percent(statistics.mean(result["accuracies"]))
        assert_equal("the headline", next(iter(page["tiles"].items())), ("Mean accuracy", headline))
    else:
        keys = ("accuracy", "baseline_accuracy", "balanced_accuracy", "macro_f1")
        assert_equal("the tiles", list(page["tiles"].values()), [format_percent(result[key]) for key in keys])
    if len(labels) <= 20:
        rows = [[label, *map(str, row)] for label, row in zip(labels, confusion, strict=True)]
        assert_equal("the confusion matrix", page["tables"]["confusion"], rows)
    else:
        for label, predicted, count in page["tables"]["frequent-mistakes"]:
            assert_equal("a frequent mistake", int(count), confusion[labels.index(label)][labels.index(predicted)])
    assert_equal("scored classes", len(page["tables"]["scores"]), min(len(labels), 20))
    for label, _, *cells in page["tables"]["scores"]:
        scores = result["class_scores"][labels.index(label)]
        assert_equal("scores", cells, [format_percent(scores[key]) for key in ("precision", "recall", "f1")])

    galleries = page["galleries"]
    mistake_count = result["test_rows"] - sum(row[index] for index, row in enumerate(confusion))
    if result.get("folds"):
        # The gallery is of the first fold. The folds of this data are equal in size.
        mistake_count = round((1 - result["accuracies"][0]) * result["test_rows"] / result["folds"])
    assert_equal("mistakes", len(galleries.get("mistakes", [])), min(mistake_count, 24))
    assert_equal("sources of mistakes", len(set(page["sources"].get("mistakes", []))), min(mistake_count, 24))
    for label, predicted in galleries.get("mistakes", []):
        count = confusion[labels.index(label)][labels.index(predicted)]
        assert_equal(f"{label} predicted as {predicted}", label != predicted and count > 0, True)
    for gallery in ("samples", "support-vectors" if result["support_vectors"] else "weights"):
        assert_equal(gallery, galleries[gallery][:2], [[label] for label in labels[:2]])


def check_run_charts(charts: Json, result: Json) -> None:
    curves = [len(points) > 5 for name, points in charts["learning-curve"]["series"] if name.endswith("line")]
    assert_equal("curves", curves, [True, True])
    if "accuracies" in result:
        assert_points(charts["folds" if result.get("folds") else "repeats"], "blue sample", 0, result["accuracies"])


def check_comparison_page(page: Json, result: Json) -> None:
    rows = result["results"]
    for cells, row in zip(page["tables"]["results"], rows, strict=True):
        percentages = [cell.split()[0] for cell in cells if "%" in cell]
        expected = [format_percent(row[key]) for key in ("mean", "balanced_accuracy", "macro_f1")]
        assert_equal(f"the scores of {row['name']}", (row["learner"] in cells, percentages), (True, expected))
    assert_equal("conclusions", page["text"].count(result["conclusion"]), 1)
    if result["kind"] == "features" and not result["train_sizes"] and not result["perturbations"]:
        raw, hog = [row["accuracies"][0] for row in rows if row["train"]][-2:]
        only_hog, only_raw = map(int, re.findall(r"right: (\d+)", page["text"]))
        assert_equal("HOG's lead", only_hog - only_raw, round((hog - raw) * result["test_rows"]))
        shown = [len(page["galleries"][name]) for name in ("only-hog", "only-raw")]
        assert_equal("disagreements", shown, [min(only_hog, 24), min(only_raw, 24)])


def check_comparison_charts(charts: Json, result: Json) -> None:
    rows = [row for row in result["results"] if row["feature_count"]]
    key = "features" if result["kind"] == "features" else "name"
    names = list(dict.fromkeys(row[key] for row in rows))
    sizes, perturbations = result["train_sizes"], result["perturbations"]

    def list_scores(rows: list[Json]) -> list[float]:
        return [score for row in rows for score in row["scores"]]

    def check_lines(chart: Json, color: str, rows: list[Json], x_values: list[float]) -> None:
        assert_points(chart, f"{color} dot", 0, x_values, unit=1)
        assert_points(chart, f"{color} dot", 1, [statistics.mean(row["scores"]) for row in rows])
        assert_points(chart, f"{color} band", 1, [end(row["scores"]) for row in rows for end in (min, max)])

    if key == "name" and not sizes and not perturbations:
        assert_equal("variants", charts["scores"]["rows"], names)
        assert_points(charts["scores"], "blue sample", 0, list_scores(rows))
        names = []
    for color, name in zip(SERIES_COLORS, names, strict=False):
        series = [row for row in rows if row[key] == name]
        if not sizes and not perturbations:
            assert_points(charts["scores"], f"{color} sample", 0, list_scores(series))
        if sizes:
            unperturbed = [row for row in series if row.get("perturbation", "none") == "none"]
            check_lines(charts["train-sizes"], color, unperturbed, sizes)
            label = {"raw": "raw pixels", "hog": "HOG"}.get(name, name)
            assert_equal(f"{label} in the legend", label in charts["train-sizes"]["legend"], True)
        if perturbations:
            largest = [row for row in series if row.get("train_size") == max(sizes, default=None)]
            assert_equal("perturbations", charts["perturbations"]["rows"], perturbations)
            assert_points(charts["perturbations"], f"{color} sample", 0, list_scores(largest))
            shifted = [row for row in largest if row["perturbation"].startswith(("none", "shift"))]
            if len(shifted) > 2:
                amounts = [float(row["perturbation"].partition("=")[2] or 0) for row in shifted]
                check_lines(charts["perturbation-shift"], color, shifted, amounts)

    differences = result["differences"]
    assert_points(charts["differences"], "blue dot", 0, [difference["mean"] for difference in differences])
    ends = [d["mean"] if d[end] is None else d[end] for d in differences for end in ("low", "high")]
    assert_points(charts["differences"], "blue bar", 0, ends)


def check_tuning_page(page: Json, result: Json) -> None:
    tables = page["tables"]
    assert_contains(page, result["verdict"])
    keys = ("test_accuracy", "balanced_accuracy", "macro_f1")
    expected = [[format_percent(result[name][key]) for key in keys] for name in ("best", "start")]
    assert_equal("test scores", [row[2:5] for row in tables["finalists"]], expected)
    leaders = [format_percent(entry["validation_score"]) for entry in result["leaderboard"][:20]]
    assert_equal("the leaderboard", [row[1] for row in tables["leaderboard"]], leaders)
    winner = tomllib.loads(page["texts"]["winner"])["hog"]
    assert_equal("the winner", winner, {key: result["best"]["hog"][key] for key in winner})


def check_tuning_charts(charts: Json, result: Json) -> None:
    def list_scores(stage: Json) -> list[tuple[Json, float]]:
        entries = result["leaderboard"]
        return [(entry, score) for entry in entries for rows, score in entry["rounds"] if rows == stage["train_rows"]]

    def get_setting(entry: Json, key: str) -> Any:
        return next(entry[table][key] for table in ("hog", "train", "transform") if key in entry[table])

    for number, stage in enumerate(result["rounds"], 1):
        points = [(entry["feature_count"], score) for entry, score in list_scores(stage)]
        assert_points(charts[f"round-{number}"], "grey sample", 1, [score for _, score in points])
        frontier = {max(score for other, score in points if other <= length) for length, _ in points}
        assert_points(charts[f"round-{number}"], "blue dot", 1, list(frontier))

    first = list_scores(result["rounds"][0])
    varied = {key: values for key, values in remove_nulls(result["config"]["tune"]).items() if len(values) > 1}
    effects = {name.removeprefix("effect-"): chart for name, chart in charts.items() if name.startswith("effect-")}
    assert_equal("settings with a chart", set(effects), set(varied))
    for key, values in varied.items():
        groups = [[score for entry, score in first if get_setting(entry, key) == value] for value in values]
        assert_points(effects[key], "blue dot", 0, [statistics.median(group) for group in groups])
        assert_points(effects[key], "orange dot", 0, [max(group) for group in groups])


def check_audit_page(page: Json, result: Json) -> None:
    suspects, groups = result["suspects"][:48], result["duplicates"]
    expected = [[str(suspect["label"]), str(suspect["predicted"])] for suspect in suspects]
    assert_equal("suspects", page["galleries"]["suspects"], expected)
    assert_equal("their sources", page["sources"]["suspects"], [suspect["source"] for suspect in suspects])
    assert_equal("sets of identical images", len(page["galleries"]["duplicates"]), min(len(groups), 24))
    assert_contains(page, *(f"#{row + 1}" for row in groups[0]))


def check_figures(figures: Json, page: Json, result: Json) -> Json:
    """Checks the standalone SVGs of one command, and returns their charts by name."""
    for name, figure in figures.items():
        try:
            check_document(figure)
        except AssertionError as error:
            raise AssertionError(f"{name}.svg: {error}") from None
        assert_equal(f"titles of {name}.svg", len(figure["svg_texts"]["title"]), 1)
        for chart in figure["charts"].values():
            has_y_axis = name.startswith(("learning-curve", "train-sizes", "perturbation-", "round-"))
            assert_equal(f"axis titles of {name}.svg", len(figure["svg_texts"]["axis-title"]), 1 + has_y_axis)
            assert_equal(f"{name}.svg has a legend", bool(chart["legend"]), True)
    if "confusion" in result and len(result["classes"]) <= 20:
        counts = [str(count) for row in result["confusion"] for count in row]
        assert_equal("confusion-matrix.svg", figures["confusion-matrix"]["svg_texts"]["count"], counts)
    charts = {name: figure["charts"][""] for name, figure in figures.items() if figure["charts"]}
    assert_equal("charts with a figure", set(charts), set(page["charts"]))
    return charts


def write_images(path: Path, labels: Sequence[str], copies: int) -> None:
    """Writes noisy 8×8 images of a pattern for each class, which a perceptron mostly gets right."""
    rng = random.Random(0)
    lines = [",".join(["label", *(f"pixel{index}" for index in range(64))])]
    for label in labels:
        pattern = [rng.randrange(80) for _ in range(64)]
        quoted = '"' + label.replace('"', '""') + '"'
        for _ in range(copies):
            lines.append(",".join([quoted, *(str(p + rng.randrange(176)) for p in pattern)]))
    path.write_text("\n".join(lines), encoding="utf-8")


def inspect_documents(directory: Path, frames: Sequence[tuple[str, int]]) -> list[Json]:
    """What Chromium shows of each document at its width."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        sys.exit("Chromium is not on PATH; install it, or name it in $CHROMIUM")
    tags = "".join(f'<iframe src="{name}" width="{width}"></iframe>' for name, width in frames)
    inspector = directory / "inspector.html"
    inspector.write_text(f'<meta charset="utf-8">{INSPECTOR}<body>{tags}', encoding="utf-8")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --hide-scrollbars
        --allow-file-access-from-files --dump-dom"""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [browser, *flags.split(), *(["--no-sandbox"] if is_root else [])]
    command += [f"--user-data-dir={directory / 'profile'}", inspector.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
    results: list[Json] = json.loads(html.unescape(dom.split("<body>")[1].split("</body>")[0]))
    return results


def main(hoglet: Path, directory: Path) -> int:
    write_images(directory / MARKUP_FILE, MARKUP_LABELS, 60)
    write_images(directory / "sixty.csv", [f"class {number}" for number in range(60)], 15)
    write_images(directory / "search.csv", ["a", "b", "c"], 4000)
    lines = (directory / MARKUP_FILE).read_text(encoding="utf-8").splitlines()
    (directory / "repeated.csv").write_text("\n".join(lines + lines[1::50]), encoding="utf-8")
    (directory / MARKUP_CONFIG).write_text('features = "raw"')

    def set_space(*assignments: str) -> list[str]:
        return [word for assignment in assignments for word in ("--set", f"tune.{assignment}")]

    descriptors = set_space("bins=[4, 6, 8, 9, 12, 16]", "signed=[false, true]", "clip=[0.1, 0.2, 0.4, 0.8]")
    learners = set_space('learner=["averaged", "kernel"]', "power=[0.5, 1]", "components=[8, 32]")
    transform = ["--features", "hog+raw", "--set", "transform.power=0.5", "--set", "transform.components=20"]
    variants = ["--against", MARKUP_CONFIG, "--against", "train.learner=primal"]
    shifts = ["--perturb", "shift=1", "--perturb", "shift=2", "--perturb", "contrast=0.2"]
    compare = ["compare", MARKUP_FILE, *SMALL]
    cases = {
        "run": ["run"],
        "run-repeats": ["run", MARKUP_FILE, "--features", "raw", "--repeats", "5"],
        "run-folds": ["run", MARKUP_FILE, "--folds", "4", *transform],
        "run-kernel": ["run", MARKUP_FILE, *SMALL, "--learner", "kernel", "--deskew"],
        "run-sixty": ["run", "sixty.csv", *SMALL, "--set", "hog.signed=true"],
        "compare": [*compare, "--repeats", "4"],
        "compare-once": ["compare", "--learner", "sgd", "--repeats", "1"],
        "compare-variants": [*compare, *variants, "--folds", "4", "--metric", "macro-f1"],
        "compare-sizes": [*compare, "--repeats", "3", "--train-sizes", "8,40,160"],
        "compare-perturb": [*compare, "--repeats", "3", *shifts],
        "compare-all": [*compare, "--repeats", "2", *variants, *shifts, "--train-sizes", "20,100"],
        "tune": ["tune", "search.csv", *SMALL, "--epochs", "2", *descriptors],
        "tune-learners": ["tune", MARKUP_FILE, *SMALL, *learners, "--metric", "balanced-accuracy"],
        "tune-one": ["tune", MARKUP_FILE, *SMALL, *set_space("bins=[9]")],
        "audit": ["data", "audit", "repeated.csv"],
    }
    checks: dict[str, tuple[Check, Check | None]] = {
        "run": (check_run_page, check_run_charts),
        "compare": (check_comparison_page, check_comparison_charts),
        "tune": (check_tuning_page, check_tuning_charts),
        "data": (check_audit_page, None),
    }
    results = {}
    for name, arguments in cases.items():
        arguments += ["--report", f"{name}.html", "--json", "--quiet"]
        arguments += ["--figures", name] if checks[arguments[0]][1] else []
        results[name] = json.loads(subprocess.check_output([hoglet, *arguments], cwd=directory))
    hog_arguments = ["features", MARKUP_FILE, "--row", "2", "--deskew", "--output", "hog.svg", "--quiet"]
    subprocess.check_output([hoglet, *hog_arguments], cwd=directory)

    frames = [(f"{name}.html", width) for name in cases for width in WIDTHS]
    frames += [(path.relative_to(directory).as_posix(), WIDTHS[0]) for path in sorted(directory.rglob("*.svg"))]
    documents = dict(zip(frames, inspect_documents(directory, frames), strict=True))

    def check_view(name: str, width: int | None) -> None:
        """Checks a page at `width`, or the figures of its command if `width` is None."""
        check_content, check_charts = checks[cases[name][0]]
        page, result = documents[f"{name}.html", width or WIDTHS[0]], results[name]
        if width:
            assert_equal("a small page", (directory / f"{name}.html").stat().st_size < MAX_BYTES, True)
            check_page(page, result, cases[name])
            check_content(page, result)
        if check_charts:
            figures = {Path(path).stem: svg for (path, _), svg in documents.items() if path.startswith(f"{name}/")}
            check_charts(page["charts"] if width else check_figures(figures, page, result), result)

    def check_hog_figure() -> None:
        figure = documents["hog.svg", WIDTHS[0]]
        check_document(figure)
        assert_contains(figure, f"{MARKUP_FILE}#2", "Image, 8×8", "Preprocessed, 8×8", "HOG, 324 values")

    views: dict[str, Callable[[], None]] = {"the figure of one image": check_hog_figure}
    for name, arguments in cases.items():
        views |= {f"{name} at {width} px": partial(check_view, name, width) for width in WIDTHS}
        if "--figures" in arguments:
            views[f"the figures of {name}"] = partial(check_view, name, None)
    failure_count = 0
    for description, check in views.items():
        try:
            check()
            print(f"ok      {description}")
        except AssertionError as error:
            failure_count += 1
            print(f"FAILED  {description}: {error}")
    return failure_count


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        sys.exit(1 if main(Path(sys.argv[1]).resolve(), Path(temporary_directory)) else 0)
