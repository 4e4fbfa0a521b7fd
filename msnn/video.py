"""Film of a face to features of its lips. The sizes suit GRID, and were set on validation data."""

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor

from msnn.seeding import uniform

FRAME_RATE = 25  # a second
HEIGHT, WIDTH = 48, 64  # pixels kept around the mouth
LIPS_HEIGHT, LIPS_WIDTH = 36, 48  # the pixels described; the rest are a margin for augmentation
WAVES_DOWN, WAVES_ACROSS = 14, 5  # cosines that describe the mouth's shape
CONTEXT = 2  # frames back and ahead with which each frame is compared
COEFFICIENTS = 4 * WAVES_DOWN * WAVES_ACROSS
GAIN = 2  # a rate of 1 at one standard deviation, not two, since film has only a few steps
SHIFT, ZOOM, PACE = 1.5, 0.05, 0.1  # augmentation: pixels, a share of size, a share of the word

SEARCH = np.s_[170:250, 110:220]  # rows and columns within which the lips lie
CENTRES = np.s_[15:-10, 25:-25]  # where in that their centre may be, clear of the red ears
MOUTH_BLUR = 4, 9  # pixels down and across
NOSE = 40, 4, 26  # pixels above, below and to each side of the lips' centre
REACH = 8  # pixels by which the nose may correct the lips' position


def crop_constants() -> tuple[object, ...]:
    """Return the constants that decide which pixels of a film are kept."""
    return FRAME_RATE, HEIGHT, WIDTH, SEARCH, CENTRES, MOUTH_BLUR, NOSE, REACH


def find_lips(face: np.ndarray) -> tuple[int, int]:
    """Return the row and column of the reddest mouth-sized patch of an RGB `face`."""
    red, green = (face[SEARCH][..., channel].astype(np.float32) for channel in (0, 1))
    redness = ndimage.gaussian_filter((red - green) / (red + green + 1), MOUTH_BLUR)[CENTRES]
    row, column = map(int, np.unravel_index(redness.argmax(), redness.shape))
    return SEARCH[0].start + CENTRES[0].start + row, SEARCH[1].start + CENTRES[1].start + column


def stabilise(faces: list[np.ndarray], rounds: int = 2) -> np.ndarray:
    """Return the (row, column) shifts that align the noses of grey `faces`, cut around the lips.

    Centring on the lips would hide their movement. Each of the `rounds` refines the average nose.
    """
    from scipy import signal  # slow to import, and not needed once the film is cached

    edges = [ndimage.gaussian_filter(face, 1) - ndimage.gaussian_filter(face, 6) for face in faces]
    shifts = np.zeros((len(faces), 2), int)
    for _ in range(rounds):
        nose = np.mean([_nose(*pair) for pair in zip(edges, shifts, strict=True)], axis=0)
        for shift, face in zip(shifts, edges, strict=True):
            match = signal.correlate(_nose(face, (0, 0), REACH), nose, "valid")
            shift[:] = np.array(np.unravel_index(match.argmax(), match.shape)) - REACH
    return shifts


def _nose(face: np.ndarray, shift: np.ndarray | tuple[int, int], margin: int = 0) -> np.ndarray:
    row, column = np.array(face.shape) // 2 + shift
    above, below, side = np.add(NOSE, margin)
    return face[row - above : row + below, column - side : column + side]


def describe(frames: Tensor, spans: Tensor, steps: int, strength: float, rng: Generator) -> Tensor:
    """Return the lips at `steps` evenly spread moments of each word: (words, COEFFICIENTS, steps).

    A mouth's shape is its weights on a few cosine waves, as a sound's spectrum is in `audio.mfcc`.
    Each moment has the shape, its speed, and its change to `CONTEXT` frames ahead and back.

    Args:
        frames: (words, frames, rows, columns), covering HEIGHT by WIDTH pixels at any resolution.
        spans: (words, 2), when each word starts and ends. Frame k lasts from k to k + 1.
        strength: Of random changes to position, size and pace, which `rng` draws for training.
    """

    def jitter(bound: float) -> Tensor:
        return uniform(rng, strength * bound, len(frames), 1)

    zoom, (rows, columns) = 1 + jitter(ZOOM), frames.shape[2:]
    down = _waves(WAVES_DOWN, 1, rows, HEIGHT, LIPS_HEIGHT * zoom, jitter(SHIFT))
    # Even waves alone, since a mouth is nearly symmetric.
    across = _waves(WAVES_ACROSS, 2, columns, WIDTH, LIPS_WIDTH * zoom, jitter(SHIFT))
    partly = (frames.flatten(1, 2) @ across.mT).unflatten(1, frames.shape[1:3])
    shapes = (down[:, None] @ partly).flatten(2)

    start, end = spans.T[..., None]
    share = (torch.arange(steps) + 0.5) / steps
    now = start + (end - start) * (share + jitter(PACE) * (1 - share) + jitter(PACE) * share)

    def shape(offset: float) -> Tensor:
        # Only the word's own frames are read, since in GRID its neighbours give the answer away.
        place = (now + offset - 0.5).clamp(start.floor(), end.ceil() - 1)
        return (1 - (place[..., None] - torch.arange(frames.shape[1])).abs()).clamp(min=0) @ shapes

    here = shape(0)
    changes = shape(0.5) - shape(-0.5), shape(CONTEXT) - here, shape(-CONTEXT) - here
    return torch.cat([here, *changes], dim=2).mT


def _waves(count: int, stride: int, cells: int, pixels: int, size: Tensor, shift: Tensor) -> Tensor:
    """Cosines (words, count, cells) over a window of `size` pixels, `shift` from the middle."""
    cell = pixels / cells
    place = (torch.arange(cells) + 0.5) * cell - pixels / 2 - shift
    inside = ((size / 2 - place.abs()) / cell + 0.5).clamp(0, 1)
    angles = torch.pi * stride * torch.arange(count)[:, None] * (place / size + 0.5)[:, None]
    return angles.cos() * (inside / inside.sum(1, keepdim=True))[:, None]
