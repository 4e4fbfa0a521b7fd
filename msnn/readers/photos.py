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
    return _framed(find_digit(_read(path), str(path)))


def _read(path: File) -> np.ndarray:
    """Upright and grey, in [0, 1], and at most `SIDE` pixels a side."""
    path = existing(path)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            file.draft(None, (2 * SIDE, 2 * SIDE))
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise ValueError(f"{path} has over {MOST_PIXELS:,} pixels. Make it smaller.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(
            f"Cannot read {path} as a picture ({error}). Give a whole PNG, JPEG or WebP file."
        ) from error
    if picture.mode.startswith(("I", "F")):  # 16 bits and more, which `convert` would clip
        values = np.asarray(picture, np.float32)
        picture = Image.fromarray(255 * values / max(values.max(), 1)).convert("L")
    picture = picture.convert("LA")
    picture.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    grey, opacity = np.moveaxis(np.asarray(picture) / 255, 2, 0)
    shown = opacity > opacity.max() / 2
    if shown.sum() <= 0.6 * shown.any(0).sum() * shown.any(1).sum() or np.ptp(grey[shown]) < 0.1:
        return 1 - opacity  # only the strokes are there, whatever their colour
    return grey * opacity + (1 - opacity) * np.median(grey[shown])


def _framed(ink: np.ndarray) -> np.ndarray:
    fine = 8  # times the frame's resolution, to thicken or thin the strokes at
    ink = _resized(ink, BOX * fine)
    depth = ndimage.distance_transform_edt(np.pad(ink > 0.5, 1))
    stroke = 4 * depth[depth > 0].mean()  # a band's mean depth is a quarter of its width
    if (change := round(STROKE * fine - stroke)) > fine / 2:
        round_pen = np.hypot(*np.indices((change + 1,) * 2) - change / 2) <= change / 2
        ink = ndimage.grey_dilation(np.pad(ink, change // 2), footprint=round_pen)
    small = _resized(ink, BOX)
    frame = np.pad(small, FRAME)
    top, left = (np.array(ndimage.center_of_mass(frame)) - FRAME // 2).round().astype(int)
    return (255 * frame[top : top + FRAME, left : left + FRAME] / frame.max()).astype(np.uint8)


def _resized(ink: np.ndarray, longest: int) -> np.ndarray:
    height, width = (max(round(side * longest / max(ink.shape)), 1) for side in ink.shape)
    picture = Image.fromarray(ink.astype(np.float32)).resize(
        (width, height), Image.Resampling.LANCZOS
    )
    return np.asarray(picture).clip(0, 1)
