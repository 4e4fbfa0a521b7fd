"""Filmed words: real lips, with the sound that they made."""

from collections.abc import Sequence

import numpy as np

from msnn.checks import check_choice
from msnn.corpora import grid
from msnn.data.dataset import Dataset
from msnn.data.sources import Lips, Speech
from msnn.seeding import stream

FOLDS = 5


def load_lips(words: str = "digits", fold: int = 0) -> tuple[Dataset, Dataset]:
    """A training set and a test set of the "digits" or "letters" that GRID's first talker speaks.

    The senses are "lips" and "sound", both streamed. The sentences are dealt into five folds, each
    with a fifth of every word: `fold`, from 0 to 4, is the test set. The film is downloaded once or
    read from `MSNN_DATA`. A warning names the damaged clips, which are left out.
    """
    check_choice("fold", fold, range(FOLDS))
    return load_folds(words)[fold]


def load_folds(words: str) -> Sequence[tuple[Dataset, Dataset]]:
    """`load_lips` for each fold."""
    check_choice("kind of word", words, grid.WORDS)
    film, clips = grid.load(words)
    lips, speech = Lips(film), Speech(clips, streamed=True, exact=True)
    classes = range(10) if words == "digits" else map(str.upper, grid.WORDS[words])
    names = f"GRID talker 1, {words}", tuple(map(str, classes))
    order = np.lexsort((stream(0, "folds").random(len(film.labels)), film.labels))
    folds = np.argsort(order) % FOLDS

    def part(chosen: np.ndarray) -> Dataset:
        rows = np.flatnonzero(chosen)
        return Dataset(*names, film.labels[rows], lips, speech, rows, rows, rows, ("lips", "sound"))

    return [(part(folds != fold), part(folds == fold)) for fold in range(FOLDS)]
