"""Filmed words: real lips, with the sound that they made."""

import math
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from msnn import video
from msnn.checks import check_choice
from msnn.corpora import grid
from msnn.corpora.corpus import Film
from msnn.data.dataset import Dataset
from msnn.data.signals import Sense, Signal
from msnn.data.tracks import Effect, Noise, Track
from msnn.seeding import stream
from msnn.speech import Hiss, Speech

FOLDS = 5
STEPS = 14  # about two for each frame of a digit
# The film is scarce and clean. Training on noisy copies teaches a network which sense to trust.
TRAINING_AUGMENTATION = 0.6
TRAINING_EFFECTS: dict[str, Effect] = {
    "sound": Hiss((math.inf, math.inf, math.inf, 20, 10, 0, -10, -15)),
    "lips": Noise((0, 0, 0, 0, 0, 0.3, 0.6, 0.8), "mixed", "lips"),
}


class Lips(Signal):
    """Film of a mouth, streamed as the coefficients of `video.describe`."""

    sense = Sense((2 * video.COEFFICIENTS,), True, video.COEFFICIENTS)
    gain = video.GAIN
    least_deviation = 1e-3

    def __init__(self, film: Film) -> None:
        self.film = film
        self.milliseconds = 1000 * float(np.diff(film.spans).mean()) / video.FRAME_RATE
        # Halve the resolution, and give every word the same mean brightness.
        frames = F.avg_pool2d(torch.from_numpy(film.frames).float(), 2)
        self._frames = frames / frames.mean((1, 2, 3), keepdim=True)

    def read(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        return self._frames[rows], torch.from_numpy(self.film.spans[rows])

    def describe(
        self, raw: tuple[Tensor, Tensor], steps: int, augmentation: float, random: Generator
    ) -> Tensor:
        return video.describe(*raw, steps, augmentation, random)


def load_lips(words: str = "digits", fold: int = 0) -> tuple[Dataset, Dataset]:
    """Return a training and a test set of the `words`, "digits" or "letters", of GRID's talker 1.

    The senses are "lips" and "sound", both streamed. The sentences form five folds, each
    with a fifth of every word: `fold`, from 0 to 4, is the test set. The film is downloaded once or
    read from `MSNN_DATA`. A warning names the damaged clips, which are left out.
    """
    check_choice("fold", fold, range(FOLDS))
    return load_folds(words)[fold]


def load_folds(words: str) -> list[tuple[Dataset, Dataset]]:
    """Return what `load_lips` gives for these `words`, for each fold."""
    check_choice("kind of word", words, grid.WORDS)
    film, clips = grid.load(words)
    signals = {"lips": Lips(film), "sound": Speech(clips, streamed=True, exact=True)}
    classes = range(10) if words == "digits" else map(str.upper, grid.WORDS[words])
    names = f"GRID talker 1, {words}", tuple(map(str, classes))
    order = np.lexsort((stream(0, "folds").random(len(film.labels)), film.labels))
    folds = np.argsort(order) % FOLDS

    def part(chosen: np.ndarray) -> Dataset:
        rows = np.flatnonzero(chosen)
        track = partial(Track, rows=rows, pool=rows, training_augmentation=TRAINING_AUGMENTATION)
        tracks = {s: track(signals[s], training_effects=(TRAINING_EFFECTS[s],)) for s in signals}
        return Dataset(*names, film.labels[rows], tracks, STEPS)

    return [(part(folds != fold), part(folds == fold)) for fold in range(FOLDS)]
