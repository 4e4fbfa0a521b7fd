"""Ask a network about one picture, one recording, or both."""

import numpy as np
import pandas as pd

from msnn.checks import check_choice
from msnn.data.dataset import Dataset
from msnn.data.files import File
from msnn.data.signals import Arrays, Signal
from msnn.data.tracks import Track
from msnn.evaluation import respond
from msnn.network import MSNN, load
from msnn.readers.photos import read_digit
from msnn.readers.recordings import read_word
from msnn.results import PUBLISHED
from msnn.speech import Clips, Speech

# Both are made by scripts/train_pretrained.py.
PRETRAINED = PUBLISHED / "pretrained.msnn"
PRETRAINED_SCORES = PUBLISHED / "pretrained.csv"
DRAWS = 10  # of the spikes, whose answers are averaged


def pretrained() -> MSNN:
    """A trained M-SNN of the paper's size, for written digits, spoken ones, or both together."""
    return load(PRETRAINED).float()


def predict(
    net: MSNN, image: File | None = None, sound: File | None = None, *, seed: int = 0
) -> pd.Series:
    """Each digit's probability, for a picture of one digit, a recording of one, or both.

    The digit is found in the picture, and the word in the recording. A blank page or silence is
    refused.
    """
    return _ask(net, read_example(net, image, sound), seed)


def read_example(net: MSNN, image: File | None = None, sound: File | None = None) -> Dataset:
    """The files of `predict` as a data set of one example, labelled 0, to draw or disturb."""
    pixels = None if image is None else read_digit(image)
    return _example(net, pixels, None if sound is None else read_word(sound))


def answer(
    net: MSNN, pixels: np.ndarray | None = None, wave: np.ndarray | None = None, seed: int = 0
) -> pd.Series:
    """`predict` for what `read_digit` and `read_word` return."""
    return _ask(net, _example(net, pixels, wave), seed)


def _example(net: MSNN, pixels: np.ndarray | None, wave: np.ndarray | None) -> Dataset:
    if not isinstance(net, MSNN):
        raise TypeError('Give the network first: predict(msnn.pretrained(), sound="three.wav").')
    given = [name for name, x in (("image", pixels), ("sound", wave)) if x is not None]
    if not given:
        raise ValueError('Give image="three.jpg", sound="three.wav", or both.')
    senses, first = net.settings.senses, np.zeros(1, np.int64)
    if "lips" in senses:
        raise ValueError("This network learned from film. Use one that learned from load_digits.")
    for name in given:
        check_choice("sense for this network", name, senses)
    signals: dict[str, Signal] = {}
    if pixels is not None:
        signals["image"] = Arrays(pixels[None], peak=255)
    if wave is not None:
        signals["sound"] = Speech(Clips([wave], first, np.array(["you"])), senses["sound"].streamed)
    tracks = {name: Track(signal, first, first) for name, signal in signals.items()}
    return Dataset("Your example", net.settings.classes, first, tracks)


def _ask(net: MSNN, example: Dataset, seed: int) -> pd.Series:
    chances = respond(net, example[[0] * DRAWS], seed=seed).scores.double().softmax(1).mean(0)
    return pd.Series(chances.numpy(), pd.RangeIndex(10, name="digit"), name="probability")
