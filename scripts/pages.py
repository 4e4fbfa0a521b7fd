"""Made-up photos of a mark on paper, on which the reader of pictures is scored and tested."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from skimage.morphology import skeletonize

Random = np.random.Generator

PAPERS = ("plain", "ruled", "squared", "dotted", "board")
# How much each darkens the paper, and its width as a share of the mark: the least and the most.
PENS = {
    "pencil": ((0.2, 0.5), (0.012, 0.04)),
    "ballpoint": ((0.45, 0.85), (0.01, 0.05)),
    "marker": ((0.6, 0.9), (0.05, 0.13)),
}


def photograph(
    mark: Image.Image | None, rng: Random, paper: str | None = None, pen: str | None = None
) -> Image.Image:
    """Trace a light-on-dark mark, and photograph it. What is not given is left to chance."""
    paper, pen = paper or rng.choice(PAPERS), pen or rng.choice(list(PENS))
    shape = rng.integers(300, 640, 2)
    size = int(min(shape) * rng.uniform(0.15, 0.95))
    ink = np.zeros(shape) if mark is None else _traced(mark, shape, size, pen, rng)
    if paper == "board":
        page = rng.uniform(0.15, 0.35) + 0.8 * ink + 0.03 * _clouds(shape, 12, rng)
    else:
        page = rng.uniform(0.6, 0.95) * (1 - ink) * (1 - _ruling(paper, shape, size, rng))
    page = ndimage.gaussian_filter(page * _light(shape, rng), rng.uniform(0.5, 1.5))
    page += rng.uniform(0.003, 0.02) * rng.standard_normal(shape) + 0.004 * _clouds(shape, 90, rng)
    picture, file = Image.fromarray(np.uint8(255 * page.clip(0, 1))), io.BytesIO()
    if size > 200 and rng.random() < 0.3:
        picture = picture.reduce(int(rng.integers(2, 5)))
    picture.save(file, "JPEG", quality=int(rng.integers(60, 95)))
    return Image.open(file)


def _traced(mark: Image.Image, shape: np.ndarray, size: int, pen: str, rng: Random) -> np.ndarray:
    darkness, width = (rng.uniform(*bounds) for bounds in PENS[pen])
    mark = mark.rotate(rng.normal(0, 5), Image.Resampling.BILINEAR, expand=True)
    mark = mark.crop(mark.getbbox())
    mark = mark.resize([max(side * size // max(mark.size), 1) for side in mark.size])
    page = Image.new("L", tuple(shape[::-1]))
    page.paste(mark, tuple(np.int64(rng.beta(3, 3, 2) * np.subtract(page.size, mark.size))))
    distance = ndimage.distance_transform_edt(~skeletonize(np.asarray(page) > 100))
    pressure = 1 + 0.2 * _clouds(shape, 4 * max(shape) // size, rng)
    grain = 1 + (0.25 if pen == "pencil" else 0.05) * _clouds(shape, 200, rng)
    return (darkness * pressure * grain * (width * size / 2 + 1 - distance).clip(0, 1)).clip(
        0, 0.95
    )


def _ruling(paper: str, shape: np.ndarray, size: int, rng: Random) -> np.ndarray:
    """Lines or dots, turned, in perspective and a little bent."""
    spacing, turn = max(size * rng.uniform(0.2, 1.1), 16), rng.normal(0, 0.08)
    y, x = np.indices(shape) + rng.uniform(0, spacing, (2, 1, 1))
    depth = 1 + rng.normal(0, 1e-4) * x + rng.normal(0, 1e-4) * y
    places = np.stack([y + turn * x, x - turn * y]) / depth + _clouds(shape, 3, rng)
    reach = max(spacing * rng.uniform(0.008, 0.025), 0.5) * (2 if paper == "dotted" else 1)
    across, down = (reach + 0.5 - np.abs(places % spacing - spacing / 2)).clip(0, 1)
    lines = {"ruled": across, "squared": np.maximum(across, down), "dotted": across * down}
    return lines.get(paper, 0) * rng.uniform(0.08, 0.35) * (1 + 0.1 * _clouds(shape, 20, rng))


def _light(shape: np.ndarray, rng: Random) -> np.ndarray:
    """Uneven, and sometimes with the shadow of a hand or the edge of the page."""
    shadows = Image.new("L", tuple(shape[::-1]), 255)
    if rng.random() < 0.3:
        corner = rng.permutation([rng.random(), rng.integers(2)]) * shadows.size
        ImageDraw.Draw(shadows).circle(
            tuple(corner), rng.uniform(60, 250), int(rng.integers(130, 220))
        )
        shadows = shadows.filter(ImageFilter.GaussianBlur(rng.uniform(3, 30)))
    if rng.random() < 0.15:
        table = [0, 0, rng.uniform(0, 25), 0, rng.uniform(0, 25), shape[0], 0, shape[0]]
        ImageDraw.Draw(shadows).polygon(table, int(rng.integers(40, 150)))
    return np.asarray(shadows) / 255 * (1 + 0.06 * _clouds(shape, 3, rng))


def _clouds(shape: np.ndarray, cells: int, rng: Random) -> np.ndarray:
    """Smooth noise of about unit size."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(tuple(shape[::-1]), Image.Resampling.BICUBIC))
