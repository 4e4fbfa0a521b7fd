"""A written digit, as people photograph or draw it, made to look like one of MNIST's."""

import warnings

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from msnn.data.files import File, existing
from msnn.readers.ink import find_digit

MOST_PIXELS = 120_000_000
SIDE = 400  # pixels at which the ink is sought
BOX, FRAME = 20, 28  # MNIST fits each digit in a box, and centres its weight in a frame
STROKE = 2.3  # pixels of the frame: about MNIST's pen


def read_digit(path: File) -> np.ndarray:
    """The one digit in a picture file: (28, 28) uint8, light on dark. A blank page is refused."""
    return framed(find_digit(_read(existing(path)), str(path)))


def _read(path: File) -> np.ndarray:
    """Upright and grey, in [0, 1], and at most `SIDE` pixels a side."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            file.draft(None, (2 * SIDE, 2 * SIDE))
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise ValueError(f"{path} has over {MOST_PIXELS:,} pixels. Make it smaller.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"Cannot read {path} as a picture ({error}). Try PNG or JPEG.") from error
    if picture.mode.startswith(("I", "F")):  # 16 bits and more, which `convert` would clip
        picture = Image.fromarray(255 * (deep := np.asarray(picture, "f")) / max(deep.max(), 1))
    picture = picture.convert("LA")
    picture.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    grey, opacity = np.moveaxis(np.asarray(picture) / 255, 2, 0)
    behind = np.sum((grey - 0.5) * opacity) < 0  # white behind dark strokes, black behind light
    return grey * opacity + behind * (1 - opacity)


def framed(ink: np.ndarray) -> np.ndarray:
    """Ink in [0, 1], cut out, as MNIST would show it: thickened if thin, scaled and centred."""
    ink = _resized(ink, max(*ink.shape, 3 * BOX))
    stroke = ink > ink.max() / 2
    # A band's mean depth is a quarter of its width, and half a pixel.
    width = 4 * ndimage.distance_transform_edt(np.pad(stroke, 1)).sum() / stroke.sum() - 2
    if (reach := (STROKE / BOX * max(ink.shape) - width) / 2) > 0:
        ink, stroke = (np.pad(x, round(reach)) for x in (ink, stroke))
        ink = np.maximum(ink, (reach + 1 - ndimage.distance_transform_edt(~stroke)).clip(0, 1))
    frame = np.pad(_resized(ink, BOX), FRAME)
    top, left = (np.array(ndimage.center_of_mass(frame)) - FRAME // 2).round().astype(int)
    return (255 * frame[top : top + FRAME, left : left + FRAME] / frame.max()).astype(np.uint8)


def _resized(ink: np.ndarray, longest: int) -> np.ndarray:
    height, width = (max(round(side * longest / max(ink.shape)), 1) for side in ink.shape)
    picture = Image.fromarray(ink.astype(np.float32))
    return np.asarray(picture.resize((width, height), Image.Resampling.LANCZOS)).clip(0, 1)
