"""Ask a network about one picture, one recording, or both."""

import numpy as np
import pandas as pd

from msnn.checks import check_choice
from msnn.data.dataset import Dataset
from msnn.data.files import File
from msnn.data.signals import Arrays
from msnn.data.tracks import Track
from msnn.evaluation import respond
from msnn.kernels.devices import Device
from msnn.network import MSNN, load
from msnn.readers.photos import read_digit
from msnn.readers.recordings import read_word
from msnn.results import PUBLISHED
from msnn.speech import Clips, Speech

PRETRAINED = PUBLISHED / "pretrained.msnn"  # made by scripts/train_pretrained.py
PRETRAINED_SCORES = PUBLISHED / "pretrained.csv"
DRAWS = 10  # of the spikes, whose answers are averaged


def pretrained() -> MSNN:
    """Return a trained M-SNN of the paper's size, for written digits, spoken ones, or both."""
    return load(PRETRAINED).float()


def predict(
    net: MSNN,
    image: File | None = None,
    sound: File | None = None,
    *,
    seed: int = 0,
    device: Device = None,
) -> pd.Series:
    """Return each class's probability by `net`, for an `image` of a digit, a `sound`, or both.

    The digit or the word is found in its file, and a blank page or silence is refused. Classes that
    are all digits come as numbers. `seed` and `device` are as in `respond`.
    """
    examples = read_example(net, image, sound)[[0] * DRAWS]
    chances = respond(net, examples, seed=seed, device=device).scores.double().softmax(1).mean(0)
    classes = pd.Index(net.settings.classes, name="class")
    if classes.str.fullmatch("[0-9]").all():
        classes = classes.astype(int).rename("digit")
    return pd.Series(chances.numpy(), classes, name="probability")


def read_example(net: MSNN, image: File | None = None, sound: File | None = None) -> Dataset:
    """Return `predict`'s `image` and `sound` as a data set for `net`: one example, labelled 0."""
    if not isinstance(net, MSNN):
        raise TypeError('Give the network first: predict(msnn.pretrained(), sound="three.wav").')
    if image is None and sound is None:
        raise ValueError('Give image="three.jpg", sound="three.wav", or both.')
    senses, first, tracks = net.settings.senses, np.zeros(1, np.int64), {}
    if "lips" in senses:
        raise ValueError("This network learned from film. Use one that learned from load_digits.")
    if image is not None:
        check_choice("sense for this network", "image", senses)
        tracks["image"] = Track(Arrays(read_digit(image)[None], peak=255), first, first)
    if sound is not None:
        check_choice("sense for this network", "sound", senses)
        clips = Clips([read_word(sound)], first, np.array(["you"]))
        tracks["sound"] = Track(Speech(clips, senses["sound"].streamed), first, first)
    return Dataset("Your example", net.settings.classes, first, tracks)
