"""Synthetic pictures of digits, as paint programs, phones and blackboards give them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw, ImageFont

Digit = NDArray[np.uint8]
Plane = NDArray[np.float32]

FONT_DIRECTORIES = ["/usr/share/fonts/truetype/dejavu", "/usr/share/fonts/truetype/liberation"]
PENS = [(30, 40, 100), (25, 25, 30), (160, 30, 40), (20, 90, 60)]


def resize_and_crop(plane: Plane, scale: float) -> Plane:
    """A smooth copy at another scale, cropped to its ink."""
    large = cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    left, top, width, height = cv2.boundingRect((large > 0.05).astype(np.uint8))
    return np.asarray(large[top : top + height, left : left + width], np.float32)


# A stroke is the ink of one digit, from 0 to 1, about `size` pixels tall.


def draw_written(digit: Digit, _label: int, size: int, _rng: Generator) -> Plane:
    """The digit as MNIST has it."""
    return resize_and_crop((digit / 255).astype(np.float32), size / 20)


def draw_thin(digit: Digit, label: int, size: int, rng: Generator) -> Plane:
    """The digit's skeleton (Zhang and Suen's thinning), traced with a fine pen."""
    ink = np.pad(draw_written(digit, label, 80, rng) > 0.35, 3).astype(np.uint8)
    ring = [(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)]
    for step in range(24):
        around = np.stack([np.roll(ink, shift, (0, 1)) for shift in ring])
        north, east, south, west = np.roll(around[::2], 2 * (step % 2), 0)
        simple = (around < np.roll(around, -1, 0)).sum(0) == 1
        exposed = east * south * (north | west) == 0
        ink[simple & exposed & (around.sum(0) >= 2) & (around.sum(0) <= 6)] = 0
    zoom = 4
    distance = cv2.distanceTransform(1 - np.kron(ink, np.ones((zoom, zoom), np.uint8)), 2, 5)
    pen = (distance <= rng.uniform(0.5, 2.5)).astype(np.float32)
    return resize_and_crop(np.asarray(cv2.blur(pen, (3, 3)), np.float32), size / 80 / zoom)


@cache
def list_fonts() -> list[Path]:
    """The DejaVu and Liberation faces that are installed."""
    return sorted(path for directory in FONT_DIRECTORIES for path in Path(directory).glob("*.ttf"))


def draw_printed(_digit: Digit, label: int, size: int, rng: Generator) -> Plane:
    """The label in an installed font, or else in Pillow's own."""
    points = size * 1.4
    font = (
        ImageFont.truetype(list_fonts()[rng.integers(len(list_fonts()))], points)
        if list_fonts()
        else ImageFont.load_default(points)
    )
    canvas = Image.new("L", (2 * size, 2 * size))
    ImageDraw.Draw(canvas).text((size, size), str(label), 255, font, "mm")
    return resize_and_crop(np.asarray(canvas) / np.float32(255), 1)


# A surface shows a sheet of ink.


def blend_colors(ink: Plane, paper: object, pen: object) -> Plane:
    """Colour pixels, from the colours of bare paper and of full ink."""
    under, over = np.asarray(paper, np.float32), np.asarray(pen, np.float32)
    return under + (over - under) * ink[..., None]


def to_picture(pixels: NDArray[np.floating]) -> Image.Image:
    """Rounds to bytes."""
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def make_ramp(shape: tuple[int, ...], angle: float) -> Plane:
    """Rises from 0 to 1 across the sheet."""
    ys, xs = np.indices(shape, np.float32)
    slope = xs * float(np.cos(angle)) + ys * float(np.sin(angle))
    return np.asarray((slope - slope.min()) / np.ptp(slope), np.float32)


def add_camera_effects(scene: Plane, rng: Generator) -> Image.Image:
    """Adds uneven light, a lens's blur and a sensor's noise."""
    light = 1 - rng.uniform(0.15, 0.45) * make_ramp(scene.shape[:2], rng.uniform(0, 7))
    noise = rng.standard_normal(scene.shape, np.float32) * rng.uniform(2, 7)
    return to_picture(cv2.GaussianBlur(scene * light[..., None], (3, 3), 0.7) + noise)


def render_page(ink: Plane, rng: Generator, paper: object = (228, 222, 206)) -> Plane:
    """Ink of some pen on paper."""
    return blend_colors(ink, paper, PENS[rng.integers(len(PENS))])


def draw_specks(shape: tuple[int, ...], rng: Generator) -> Plane:
    """Up to 30 spots of dirt."""
    dirt = np.zeros(shape, np.float32)
    for _ in range(rng.integers(5, 30)):
        centre = (int(rng.integers(shape[1])), int(rng.integers(shape[0])))
        cv2.circle(dirt, centre, int(rng.integers(1, 2 + min(shape) // 120)), (1,), -1)
    return dirt


def render_paint(ink: Plane, _rng: Generator) -> Image.Image:
    """Hard black on white."""
    return to_picture(blend_colors((ink > 0.4).astype(np.float32), [255] * 3, [0] * 3))


def render_transparent(ink: Plane, rng: Generator) -> Image.Image:
    """Black or white on nothing."""
    level = rng.choice([0, 255])
    return to_picture(blend_colors(ink, [level] * 3 + [0], [level] * 3 + [255]))


def render_chalk(ink: Plane, _rng: Generator) -> Image.Image:
    """Light on dark green."""
    return to_picture(blend_colors(ink, (32, 58, 44), (228, 232, 222)))


def render_photo(ink: Plane, rng: Generator) -> Image.Image:
    """A pen on paper."""
    return add_camera_effects(render_page(ink, rng), rng)


def render_shadow(ink: Plane, rng: Generator) -> Image.Image:
    """The edge of a shadow crosses the page."""
    edge = (make_ramp(ink.shape, rng.uniform(0, 7)) - rng.uniform(0.3, 0.7)) * rng.uniform(10, 150)
    light = 1 - rng.uniform(0.25, 0.55) * (0.5 + edge).clip(0, 1)
    return add_camera_effects(render_page(ink, rng) * light[..., None], rng)


def render_pencil(ink: Plane, rng: Generator) -> Image.Image:
    """Faint, grainy strokes among darker dirt."""
    grain = cv2.resize(rng.uniform(0.4, 1, [side // 2 for side in ink.shape]), ink.shape[::-1])
    scene = blend_colors(ink * grain.astype(np.float32), [225] * 3, [110] * 3)
    return add_camera_effects(scene * (1 - 0.85 * draw_specks(ink.shape, rng)[..., None]), rng)


def render_skipping(ink: Plane, rng: Generator) -> Image.Image:
    """A pen that skips, which leaves the strokes in pieces."""
    stripes = make_ramp(ink.shape, rng.uniform(0, 7)) * max(ink.shape) / np.ptp(ink.nonzero()[0])
    return render_photo(ink * (stripes * 2.5 % 1 > 0.12), rng)


def render_ruled(ink: Plane, rng: Generator) -> Image.Image:
    """Ruled or squared paper, a little askew."""
    tilt, spacing = rng.uniform(-0.06, 0.06), np.ptp(ink.nonzero()[0]) * rng.uniform(0.5, 1.3)
    ys, xs = np.indices(ink.shape) + rng.uniform(0, spacing)
    lines = (ys + tilt * xs) % spacing < 2
    if rng.random() < 0.5:
        lines |= (xs - tilt * ys) % spacing < 2
    paper = blend_colors(lines * np.float32(rng.uniform(0.3, 1)), (232, 230, 222), (90, 110, 160))
    return add_camera_effects(render_page(ink, rng, paper), rng)


def render_desk(ink: Plane, rng: Generator) -> Image.Image:
    """A crooked sheet on a darker desk with a grain."""
    margins = [rng.integers(0, side // 3, 2) for side in ink.shape]
    height, width = np.pad(ink, margins).shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-10, 10), 1)
    sheet, ink = (
        np.asarray(cv2.warpAffine(np.pad(plane, margins), turn, (width, height)), np.float32)
        for plane in (np.ones_like(ink), ink)
    )
    grain = cv2.resize(rng.uniform(0.8, 1.2, (height // 6, 4)), (width, height))
    wood = grain[..., None] * np.array([120, 85, 55]) * rng.uniform(0.3, 1.2)
    return add_camera_effects(render_page(ink, rng, blend_colors(sheet, wood, (228, 222, 206))), rng)


@dataclass(frozen=True)
class Style:
    """One way to picture digits."""

    surface: Callable[[Plane, Generator], Image.Image]
    suffix: str = "jpg"
    stroke: Callable[[Digit, int, int, Generator], Plane] = draw_written
    sizes: tuple[int, int] = (40, 220)
    """The range of a digit's height, in pixels."""
    margins: tuple[float, float] = (0.15, 1.5)
    """The range of each margin, in digit heights."""
    digits: int = 1
    sideways: bool = False
    """Whether the pixels are stored turned, with an EXIF orientation that undoes it."""

    def layout_digits(self, digits: Digit, labels: Digit, rng: Generator) -> Plane:
        """Lays the digits out in a wavering row, between random margins."""
        size = int(rng.integers(*self.sizes))
        strokes = [self.stroke(d, label, size, rng) for d, label in zip(digits, labels, strict=True)]
        height = max(len(stroke) for stroke in strokes) + (size // 4 if len(strokes) > 1 else 0)
        row: list[Plane] = []
        for stroke in strokes:
            above = int(rng.integers(height - len(stroke) + 1))
            gap = int(size * rng.uniform(0.1, 0.6)) if row else 0
            row.append(np.pad(stroke, [(above, height - len(stroke) - above), (gap, 0)]))
        return np.pad(np.hstack(row), (rng.uniform(*self.margins, (2, 2)) * size).astype(int))

    def save_picture(self, digits: Digit, labels: Digit, stem: Path, rng: Generator) -> Path:
        """Writes a picture of the digits."""
        picture, exif = self.surface(self.layout_digits(digits, labels, rng), rng), Image.Exif()
        if self.sideways:
            picture = picture.transpose(Image.Transpose.ROTATE_90)
            exif[ExifTags.Base.Orientation] = 6
        path = stem.with_suffix(f".{self.suffix}")
        picture.save(path, exif=exif, quality=85, compress_level=1)
        return path


EVERYDAY = {
    "paint": Style(render_paint, "png"),
    "transparent": Style(render_transparent, "png"),
    "chalk": Style(render_chalk, "png"),
    "photo": Style(render_photo),
    "sideways": Style(render_photo, sideways=True),
}
HARDER = {
    "shadow": Style(render_shadow),
    "pencil": Style(render_pencil),
    "skipping": Style(render_skipping),
    "ruled": Style(render_ruled),
    "desk": Style(render_desk),
    "cropped": Style(render_paint, "png", margins=(0, 0)),
    "tiny": Style(render_chalk, "png", sizes=(12, 24)),
    "distant": Style(render_photo, sizes=(30, 60), margins=(3, 8)),
    "thin": Style(render_photo, stroke=draw_thin, sizes=(100, 260)),
    "thin-ruled": Style(render_ruled, stroke=draw_thin, sizes=(100, 260)),
    "thin-desk": Style(render_desk, stroke=draw_thin, sizes=(70, 120), margins=(1, 3)),
    "font": Style(render_paint, "png", draw_printed),
    "line": Style(render_photo, sizes=(40, 100), digits=5),
    "thin-line": Style(render_photo, stroke=draw_thin, sizes=(80, 140), digits=5),
    "font-line": Style(render_paint, "png", draw_printed, sizes=(30, 100), digits=5),
}


def save_all(name: str, digits: Digit, labels: Digit, directory: Path) -> dict[str, str]:
    """Pictures the digits in one style. Gives each file's right reading."""
    style, rng = (EVERYDAY | HARDER)[name], np.random.default_rng(list(name.encode()))
    readings = {}
    for first in range(0, len(digits) - style.digits + 1, style.digits):
        rows = slice(first, first + style.digits)
        reading = "".join(map(str, labels[rows]))
        stem = directory / f"{name}-{first}-{reading}"
        readings[str(style.save_picture(digits[rows], labels[rows], stem, rng))] = reading
    return readings
