"""Score a network as `msnn.predict` would use it, on voices and writing that it never met."""

import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pages
from handwriting import LETTERS, OTHER, enlarged, glyph
from other_sounds import KLETTRES, english_words
from PIL import Image

import msnn
from msnn.corpora import fsdd, grid, mnist
from msnn.corpora.corpus import Images
from msnn.corpora.digits import pair
from msnn.data.files import read_audio
from msnn.prediction import DRAWS
from msnn.readers.photos import read_digit
from msnn.readers.recordings import find_word
from msnn.seeding import stream
from msnn.speech import Clips

SURE = 0.8
WOMAN = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
# None of these fonts, and no Greek letter, is in the training set.
HANDS = [f"BecauseWe{x}-Regular" for x in ("Build", "Connect", "Create", "Learn", "Mentor")]
HANDS += ["BecauseWeOrganize-Regular", "Delphine", "SteveHand"]
GREEK = "ΓΔΛΞΠΣΦΨΩλμξπφψω"

Row = dict[str, Any]


def summary(test: str, chances: np.ndarray, labels: np.ndarray) -> Row:
    """A refused example has no chances. It counts as wrong, but not as sure."""
    right = (chances.argmax(1) == labels) & chances.any(1)
    sure = chances.max(1) >= SURE
    shares = {"accuracy": right, "sure": sure, "sure_and_wrong": sure & ~right}
    if (labels == OTHER).all():
        del shares["accuracy"]
    return {"test": test, "examples": len(labels)} | {k: x.mean() for k, x in shares.items()}


def ask(net: msnn.MSNN, data: msnn.Dataset, draws: int = DRAWS) -> np.ndarray:
    scores = [msnn.respond(net, data, seed=seed).scores for seed in range(draws)]
    return np.mean([each.softmax(1).numpy() for each in scores], 0)


def _accepted(read: Callable, inputs: Iterable) -> dict[int, np.ndarray]:
    """By their places, the inputs that the reader does not refuse."""
    found = {}
    for row, each in enumerate(inputs):
        with suppress(ValueError):
            found[row] = read(each)
    return found


def hearing(net: msnn.MSNN, test: str, waves: list[np.ndarray], labels: Any = OTHER) -> Row:
    words, chances = _accepted(find_word, waves), np.zeros((len(waves), 10))
    rows = np.arange(len(words))
    blanks, clips = (
        Images(np.zeros((len(rows), 28, 28)), rows),
        Clips([*words.values()], rows, rows),
    )
    chances[[*words]] = ask(net, pair(test, blanks, clips).only("sound"))
    return summary(test, chances, np.broadcast_to(labels, len(waves)))


def seeing(net: msnn.MSNN, test: str, marks: list[Image.Image], labels: Any = OTHER) -> Row:
    """Each mark is traced on a synthetic page of its own."""
    rng, chances = stream(0, test), np.zeros((len(marks), 10))
    with TemporaryDirectory() as folder:

        def read(mark: Image.Image) -> np.ndarray:
            pages.photograph(mark, rng).save(path := Path(folder, "page.bmp"))
            return read_digit(path) / 255

        found = _accepted(read, marks)
    pixels, classes = {"image": np.stack([*found.values()])}, range(10)
    chances[[*found]] = ask(
        net, msnn.Dataset.from_arrays(pixels, [0] * len(found), classes=classes)
    )
    return summary(test, chances, np.broadcast_to(labels, len(marks)))


def scores(net: msnn.MSNN) -> Iterator[Row]:
    """A row for each test."""
    test = msnn.load_digits("full")[1]
    for name, data in {"MNIST + FSDD": test, "MNIST alone": test.only("image")}.items():
        yield summary(name, ask(net, data, draws=1), data.labels)
    yield hearing(net, "FSDD alone", *fsdd.load()[1][:2])
    waves = [read_audio(WOMAN / f"digits/{digit}.wav") for digit in range(10)]
    yield hearing(net, "Outside voice: Asterisk's woman", waves, range(10))
    yield hearing(net, "Outside voice: GRID's man, in sentences", *grid.load("digits")[1][:2])
    letters = [*KLETTRES.glob("en*/alpha/*.ogg")]
    for name, paths in {"English words": english_words(), "English letters": letters}.items():
        yield hearing(net, f"Spoken: {name}", [read_audio(path) for path in sorted(paths)])

    (pixels, labels), rng = mnist.load()[1], stream(0, "pens")
    marks = [enlarged(each, rng) for each in pixels[::25]]
    yield seeing(net, "Synthetic pages: MNIST's test digits", marks, labels[::25])
    marks = [glyph(digit, font) for font in HANDS * 2 for digit in string.digits]
    yield seeing(net, "Synthetic pages: digits in new fonts", marks, [*range(10)] * 2 * len(HANDS))
    marks = [glyph(letter, font) for n, font in enumerate(HANDS) for letter in LETTERS[n % 2 :: 2]]
    yield seeing(net, "Synthetic pages: letters in new fonts", marks)
    marks = [glyph(x, font) for font in ("DejaVuSansMono", "DejaVuSerif-Bold") for x in GREEK]
    yield seeing(net, "Synthetic pages: Greek letters", marks)
