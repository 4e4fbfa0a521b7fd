"""Labelled pictures and film, as the corpora deliver them."""

from typing import NamedTuple

import numpy as np


class Images(NamedTuple):
    """Light digits on a dark ground."""

    pixels: np.ndarray  # (images, 28, 28) uint8
    labels: np.ndarray  # (images,) int64


class Film(NamedTuple):
    """A mouth speaking single words."""

    frames: np.ndarray  # (words, frames, video.HEIGHT, video.WIDTH) uint8
    spans: np.ndarray  # (words, 2) float32: when each starts and ends, in frames
    labels: np.ndarray  # (words,) int64
    sentences: np.ndarray  # (words,) str: the name of the clip that each was cut from
