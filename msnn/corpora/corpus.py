"""Labelled pictures, films and recordings, as every source of data delivers them."""

from typing import NamedTuple

import numpy as np

from msnn.speech import Clips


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


def split_clips(
    samples: np.ndarray,
    lengths: np.ndarray,
    labels: np.ndarray,
    speakers: np.ndarray,
    is_test: np.ndarray,
) -> tuple[Clips, Clips]:
    """Cut clips that are stored end to end into a training set and a test set."""
    waves = np.split(samples, np.cumsum(lengths)[:-1])
    clips = Clips(waves, labels.astype(np.int64), speakers)
    return clips.select(~is_test), clips.select(is_test)
