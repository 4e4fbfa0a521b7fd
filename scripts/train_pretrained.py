"""Make the network that `msnn.pretrained()` returns, and the table of how well it does.

Needs `pip install -e ".[speech]"`, GRID, and Debian's package asterisk-core-sounds-en-wav. It never
trains on those two voices. About 20 minutes on one core. Praat draws its own random numbers, so
no two runs give quite the same network.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from voices import multiply

import msnn
from msnn.corpora import fsdd, grid, mnist, sample
from msnn.corpora.corpus import Images
from msnn.corpora.digits import pair
from msnn.data.files import read_audio
from msnn.experiments import Recipe
from msnn.prediction import PRETRAINED, PRETRAINED_SCORES, answer
from msnn.readers.recordings import find_word
from msnn.seeding import stream
from msnn.speech import Clips

WOMAN = Path("/usr/share/asterisk/sounds/en/digits")
# Trained for 8 steps, a network does as well at 28, for a third of the work.
RECIPE = Recipe(
    "bp", steps=8, epochs=20, epoch_size=50_000, drop_sense=0.8, augment=2, smoothing=0.1
)
# As many examples of sound alone as the above has.
LISTENER = replace(RECIPE, epochs=8)
VARIATIONS = {"real": 9, "synthetic": 6}  # of each clip


def join(parts: list[Clips]) -> Clips:
    waves, labels, speakers = zip(*parts, strict=True)
    return Clips([w for part in waves for w in part], *map(np.concatenate, (labels, speakers)))


def many_voices() -> Clips:
    """The training clips of FSDD and of the sample, and variations made within each speaker."""
    parts = []
    for kind, clips in (("real", fsdd.load()[0]), ("synthetic", sample.load_clips()[0])):
        for speaker in np.unique(clips.speakers):
            own = clips.select(clips.speakers == speaker)
            parts += [own, multiply(own, VARIATIONS[kind] * len(own.labels), stream(0, speaker))]
    return join(parts)


def handwriting() -> Images:
    """MNIST's training set, less the images that the sample is tested on."""
    images, tested = mnist.load()[0], {x.tobytes() for x in sample.load_images()[1].pixels}
    keep = np.array([x.tobytes() not in tested for x in images.pixels])
    return Images(images.pixels[keep], images.labels[keep])


def hearing(net: msnn.MSNN, test: str, clips: Clips) -> dict[str, object]:
    """The share that `msnn.predict` would name. A clip that it would refuse counts as wrong."""
    right = 0
    for wave, label in zip(clips.waves, clips.labels, strict=True):
        try:
            word = find_word(wave)
        except ValueError:
            continue
        right += answer(net, wave=word).argmax() == label
    return {"test": test, "examples": len(clips.labels), "accuracy": right / len(clips.labels)}


def unhurried(net: msnn.MSNN) -> msnn.MSNN:
    net.settings = replace(net.settings, steps=28)
    return net


def main() -> None:
    waves = [read_audio(WOMAN / f"{digit}.wav") for digit in range(10)]
    outside = {
        "Outside voice: Asterisk's woman": Clips(waves, np.arange(10), np.full(10, "woman")),
        "Outside voice: GRID's man, in sentences": grid.load("digits")[1],
    }
    images, clips, test = handwriting(), many_voices(), msnn.load_digits("full")[1]
    train = pair("many voices", images, clips)
    mask = Recipe(steps=8).union_mask(train, seed=0)
    snowy = train.with_noise((0, 0, 0, 0.3, 0.6), kind="mixed", sense="image")
    unhurried(RECIPE.train(snowy, mask, seed=0, progress=True).net).half().save(PRETRAINED)

    net = msnn.pretrained()
    views = {"MNIST + FSDD": test, "MNIST alone": test.only("image")}
    rows = [
        {"test": name, "examples": len(data), "accuracy": msnn.evaluate(net, data)}
        for name, data in views.items()
    ]
    rows += [hearing(net, *item) for item in ({"FSDD alone": fsdd.load()[1]} | outside).items()]
    print(pd.DataFrame(rows), flush=True)
    everyone = join(list(fsdd.load()))
    for speaker in fsdd.SPEAKERS:
        known = pair("others", images, clips.select(clips.speakers != speaker)).only("sound")
        mask = Recipe(steps=8).learn_mask(known, "sound", seed=0)
        listener = unhurried(LISTENER.train(known, mask, seed=0, progress=True).net)
        stranger = everyone.select(everyone.speakers == speaker)
        rows.append(hearing(listener, f"Left out: {speaker}", stranger))
    pd.DataFrame(rows).round(4).to_csv(PRETRAINED_SCORES, index=False)


if __name__ == "__main__":
    main()
