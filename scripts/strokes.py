"""Synthetic handwriting: the ways in which people form digits and letters, drawn with a pen.

A form is a list of smooth strokes, parted by "|". A stroke is a list of points, each two figures:
x from left to right and y from top to bottom. Strokes that share a point stay joined.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import make_interp_spline

Random = np.random.Generator

SIDE = 80  # pixels of a drawing
DIGITS = [
    [
        "40 12 05 18 49 78 85 72 40",
        "50 21 05 28 49 77 83 60 31",
        "30 13 17 49 77 73 50 32",
        "41 13 17 49 77 83 61 30",
        "40 12 05 18 49 78 85 72 40|71 18",
    ],
    [
        "40 49",
        "22 40|40 49",
        "13 32 50|50 59",
        "04 32 50|50 59",
        "05 33 60|60 59",
        "06 33 50|50 54 59",
        "07 34 50|50 69",
        "22 40|40 49|19 79",
        "13 40|40 49|19 79",
        "04 32 50|50 59|29 89",
    ],
    [
        "12 30 60 72 55 19|19 89",
        "12 40 72 56 28 09|09 38 69 88",
        "12 40 62 56 29 08 17 48 79 98",
        "23 11 40 71 64 27 19|19 49 88",
        "11 40 61 45 19|19 88",
        "01 30 52 46 19 07 26 58 89",
    ],
    [
        "11 40 71 63 34|34 65 77 49 08",
        "10 70|70 34|34 64 77 49 08",
        "12 30 61 53 34|34 75 77 59 29 17",
        "10 40 62 24|24 55 67 48 19",
        "21 50 72 44 24|24 54 76 68 39 18",
    ],
    [
        "60 06|06 86|60 69",
        "50 06|06 96|50 59",
        "20 05|05 85|60 69",
        "40 06|06 86|53 59",
        "30 14 16 46 85|64 59",
        "10 13 25 55 73|70 73 79",
        "10 14|14 74|70 74 79",
        "50 23 06|06 46 86|64 69",
    ],
    [
        "70 20|20 14|14 43 75 77 49 08",
        "80 21|21 24|24 54 76 58 29 07",
        "20 14|14 44 66 48 19|31 90",
        "80 40 21 23 55 67 49 08",
        "10 14|14 33 64 77 59 18|10 70",
    ],
    [
        "60 31 14 17 39 68 76 54 25 17",
        "50 23 16 28 49 77 65 45 27",
        "71 50 22 15 28 59 77 65 35 16",
        "40 14 17 49 77 75 55 38",
        "60 33 16 29 58 66 45 16",
    ],
    [
        "00 80|80 39",
        "00 80|80 39|25 85",
        "01 40 70|70 54 49|15 84",
        "12 10|10 80|80 54 49",
        "12 10|10 80|80 39|35 75",
        "01 20 41 70|70 29|15 75",
        "10 70|70 69|35 95",
        "11 70|70 74 69",
    ],
    [
        "71 40 11 23 66 68 49 18 16 53 71",
        "40 21 23 44 63 61 40|44 16 18 49 78 76 44",
        "61 40 21 33 56 58 39 18 26 53 80",
        "60 30 12 44 77 49 17 44 72 50",
    ],
    [
        "71 40 11 13 34 63 71|71 79",
        "71 40 11 13 34 63 71|71 75 68 39 08",
        "71 40 12 24 54 71|71 75 78 49 17",
        "71 50 21 13 34 72|71 55 39",
        "72 50 21 13 45 73 72|72 75 58 29",
        "61 30 02 24 53 61|61 66 59 29 07",
        "70 30 12 34 63 70|70 65 69|69 88",
    ],
]
# Without O, o, I and l, which are twins of 0 and 1.
LETTERS = [
    *("09 40|40 89|26 66", "10 19|10 50 72 54 14|14 65 77 59 19", "71 40 12 05 28 59 88"),
    *("10 19|00 51 84 68 09", "10 19|10 70|14 64|19 79", "10 19|10 80|14 64"),
    *("71 40 12 06 39 78 85|45 85", "10 19|70 79|15 75", "60 66 49 17|30 90"),
    *("10 19|70 15|15 79", "10 19|19 79", "09 10|10 46|46 80|80 99", "19 10|10 79|79 70"),
    *("10 19|10 50 72 55 15", "40 12 05 38 77 83 40|56 99", "10 19|10 50 72 54 14|14 79"),
    *("00 80|40 49", "10 16 39 59 76 70", "00 49|49 80", "00 29|29 43|43 79|79 90"),
    *(
        "00 89|80 09",
        "00 44|80 44|44 49",
        "71 40 13 17 39 67 71|71 77 99",
        "05 64 62 30 03 18 49 88",
    ),
    *("64 34 16 28 48 66|60 69", "10 19|16 44 66 69", "10 19|63 16|16 69", "30 37 49 68|03 63"),
    *("02 09|04 22 44 49|44 62 84 89", "11 19|14 41 73 79", "11 19|15 32 61 82", "10 45|70 29"),
    *("71 50 32 39|14 64", "21 50 72 79|74 35 17 39 77", "10 16 38 66 70|70 78 99"),
    # Signs: plus, equals, tick, triangle, square, star, hash, arrow and heart.
    *("40 48|04 84", "03 93|06 96", "05 39|39 90", "09 40|40 99|99 09", "00 90|90 99|99 09|09 00"),
    *("19 40|40 79|79 03|03 93|93 19", "30 29|70 69|03 93|06 96", "05 95|62 95|68 95"),
    "49 04 11 31 43|43 61 81 94 49",
]


def write(form: str, rng: Random) -> Image.Image:
    """The form in an unsteady hand, light on dark."""
    tremor = rng.normal(0, rng.uniform(0.1, 0.4), (100, 2))
    strokes = []
    for stroke in form.split("|"):
        codes = np.array(stroke.split(), int)
        strokes.append(np.stack(np.divmod(codes, 10), 1) + tremor[codes] + rng.normal(0, 0.12, 2))
    return _draw(strokes, rng)


def scribble(rng: Random) -> Image.Image:
    """A line or two through random points."""
    points = [rng.uniform(0, 9, (rng.integers(5, 14), 2)) for _ in range(rng.integers(1, 3))]
    return _draw(points, rng)


def _draw(strokes: list[np.ndarray], rng: Random) -> Image.Image:
    picture, width = Image.new("L", (SIDE, SIDE)), int(rng.integers(2, 9))
    degree = 1 if rng.random() < 0.1 else 2  # a mouse draws corners
    for points in strokes:
        knots = np.linspace(0, 1, len(points))
        curve = make_interp_spline(knots, points, min(degree, len(points) - 1))
        line = (curve(np.linspace(0, 1, 4 * len(points) - 3)) + 2.5) * SIDE / 14
        ImageDraw.Draw(picture).line(line.ravel().tolist(), 255, width, joint="curve")
    return picture
