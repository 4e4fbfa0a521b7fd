"""Many kinds of writing for the pretrained network: digits, and marks that are not digits."""

import string
from collections.abc import Callable
from functools import cache

import numpy as np
import strokes
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage
from strokes import SIDE, Random
from tqdm import tqdm

from msnn.corpora.corpus import Images
from msnn.readers.photos import framed

OTHER = -100  # the label of whatever is not a digit, which PyTorch's losses pass over
LETTERS = [letter for letter in string.ascii_letters if letter not in "OoIl"]  # twins of 0 and 1
# Pillow finds these among the system's fonts. book/reference/data.md lists Debian's packages.
FONTS = [
    *("ComicNeue-Regular", "ComicNeue-Bold", "dkg", "DancingScript-Bold", "Ecolier-court"),
    *("Humor-Sans", "KaushanScript-Regular", "kiloji", "KleeOne-SemiBold", "Kristi", "setofont"),
    *("Purisa", "YuseiMagic-Regular", "Dustismo", "El_Abogado_Loco", "Junkyard", "PenguinAttack"),
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "NimbusSans-Regular.otf"),
    *("NimbusRoman-Regular.otf", "Z003-MediumItalic.otf", "URWGothic-Book.otf"),
]


@cache
def glyph(text: str, font: str, side: int = SIDE) -> Image.Image:
    """The text in the middle of a square, light on dark."""
    picture = Image.new("L", (3 * side, 3 * side))
    ImageDraw.Draw(picture).text((side, side), text, 255, _font(font, side))
    picture = picture.crop(picture.getbbox())
    reach = 0.75 * max(picture.size)
    x, y = picture.width / 2, picture.height / 2
    return picture.crop((x - reach, y - reach, x + reach, y + reach)).resize((side, side))


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(name, size)


def enlarged(pixels: np.ndarray, rng: Random, side: int = SIDE) -> Image.Image:
    """One of MNIST's digits, with a finer or a broader pen."""
    picture = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC)
    edge = rng.uniform(0.25, 0.65) * pixels.max()
    return Image.fromarray(np.uint8((128 + 4 * (np.asarray(picture) - edge)).clip(0, 255)))


def other_hand(picture: Image.Image, rng: Random) -> Image.Image:
    """Slant, turn, squeeze and bend it."""
    slant, turn, squeeze = rng.normal([0.08, 0, 0.05], [0.17, 0.09, 0.2])
    affine = [[1, turn], [slant - turn, np.exp(squeeze)]]
    corners = np.linspace(-0.6, 0.6, 4) * SIDE
    places = np.einsum("ij,jyx->iyx", affine, np.meshgrid(corners, corners, indexing="ij"))
    places += SIDE / 2 + rng.normal(0, 0.03 * SIDE, places.shape)
    blend = _blend()
    bent = ndimage.map_coordinates(np.asarray(picture), blend @ places @ blend.T, order=1)
    return Image.fromarray(bent)


@cache
def _blend() -> np.ndarray:
    """Interpolates smoothly from four places to each pixel of a side."""
    return np.vander(np.linspace(0, 1, SIDE), 4) @ np.linalg.inv(np.vander(np.linspace(0, 1, 4)))


def other_paper(picture: Image.Image, rng: Random) -> Image.Image:
    """Add what a photo leaves: scraps of ruled lines, specks, gaps in the stroke, and bold ink."""
    if rng.random() < 0.1:
        picture = picture.filter(ImageFilter.MaxFilter(3))
    draw, ink = ImageDraw.Draw(picture), np.argwhere(np.asarray(picture) > 127)[:, ::-1]
    for _ in range(rng.choice([0, 0, 0, 0, 1, 2]) if len(ink) else 0):
        point, way = rng.choice(ink), rng.permutation([1, rng.normal(0, 0.1)])
        start, end = point + np.outer(rng.uniform([-8, 0], [0, 8]), way)
        kind = rng.integers(3)
        if kind == 0:
            draw.line([*start, *end], int(rng.integers(60, 160)), 2)
        elif kind == 1:
            draw.circle(tuple(point + rng.normal(0, 6, 2)), 1, 255)
        else:
            draw.circle(tuple(point), rng.uniform(2, 4), int(rng.integers(100)))
    return picture


def many_hands(real: Images, count: int, rng: Random) -> Images:
    """The real digits, and about `count` pictures made from them, from strokes and from fonts."""

    def real_digit() -> tuple[Image.Image, int]:
        row = rng.integers(len(real.labels))
        return enlarged(real.pixels[row], rng), real.labels[row]

    def drawn_digit() -> tuple[Image.Image, int]:
        digit = rng.integers(10)
        return strokes.write(rng.choice(strokes.DIGITS[digit]), rng), digit

    def font_digit() -> tuple[Image.Image, int]:
        digit = rng.integers(10)
        return glyph(str(digit), rng.choice(FONTS)), digit

    def fallen_digit() -> tuple[Image.Image, int]:
        """Real handwriting that is no digit, so that a real hand is no clue."""
        picture, digit = real_digit()
        turns = [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270]
        turns += [Image.Transpose.FLIP_LEFT_RIGHT] * 2 * (digit in (3, 7, 9))
        return picture.transpose(turns[rng.integers(len(turns))]), OTHER if digit else 0

    def two_digits() -> tuple[Image.Image, int]:
        left, right = (np.asarray(real_digit()[0]) for _ in range(2))
        shift = SIDE // 5
        both = np.maximum(np.roll(left, -shift, 1), np.roll(right, shift, 1))
        return Image.fromarray(both), OTHER

    shares: dict[Callable[[], tuple[Image.Image, int]], float] = {
        real_digit: 0.2,
        drawn_digit: 0.3,
        font_digit: 0.12,
        lambda: (glyph(rng.choice(LETTERS), rng.choice(FONTS)), OTHER): 0.18,
        lambda: (strokes.write(rng.choice(strokes.LETTERS), rng), OTHER): 0.11,
        lambda: (strokes.scribble(rng), OTHER): 0.04,
        fallen_digit: 0.035,
        two_digits: 0.015,
    }
    pixels, labels = [*real.pixels], [*real.labels]
    for make in tqdm(
        rng.choice(list(shares), count, p=list(shares.values())), "Hands", leave=False
    ):
        picture, label = make()
        picture = other_paper(other_hand(picture, rng).copy(), rng)
        if picture.getextrema()[1] > 200:
            pixels.append(framed(np.asarray(picture.crop(picture.getbbox())) / 255))
            labels.append(label)
    return Images(np.stack(pixels), np.array(labels))
