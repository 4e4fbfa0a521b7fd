"""Make the network that `msnn.pretrained()` returns, and the tables of how well it does.

book/reference/data.md lists what to install. Given a folder, the script keeps each finished stage
there and resumes from it; empty the folder after changing any code.
"""

import sys
from dataclasses import replace

import numpy as np
import other_sounds
import pandas as pd
import torch.nn.functional as F
from handwriting import OTHER, many_hands
from joblib import Memory
from score_pretrained import hearing, scores
from torch import Tensor
from voices import multiply

import msnn
from msnn.corpora import fsdd, mnist, sample
from msnn.corpora.corpus import Images
from msnn.corpora.digits import pair
from msnn.experiments import Recipe
from msnn.network import Activity
from msnn.prediction import PRETRAINED, PRETRAINED_SCORES
from msnn.seeding import stream
from msnn.speech import Clips

CONFIDENCE = PRETRAINED.with_name("pretrained_confidence.csv")
# Trained for 8 steps, a network does as well at 28, for a third of the work.
RECIPE = Recipe("bp", steps=8, epochs=30, epoch_size=50_000, drop_sense=0.8, augment=2)
# As many examples of sound alone as the above has.
LISTENER = replace(RECIPE, epochs=12)
SMOOTHING = 0.05  # the share of a digit's target that is spread over all ten
VARIATIONS = {"real": 9, "synthetic": 6, "other": 2}  # of each clip


def join(parts: list[Clips]) -> Clips:
    waves, labels, speakers = zip(*parts, strict=True)
    return Clips([w for part in waves for w in part], *map(np.concatenate, (labels, speakers)))


def digit_voices() -> Clips:
    """The training clips of FSDD and of the sample, and variations made within each speaker."""
    parts = []
    for kind, clips in (("real", fsdd.load()[0]), ("synthetic", sample.load_clips()[0])):
        for speaker in np.unique(clips.speakers):
            own = clips.select(clips.speakers == speaker)
            parts += [own, multiply(own, VARIATIONS[kind] * len(own.labels), stream(0, speaker))]
    return join(parts)


def other_voices() -> Clips:
    """Words, nonsense and beeps, and variations of them."""
    rng, real = stream(0, "other sounds"), fsdd.load()[0]
    parts = [other_sounds.foreign_words(), other_sounds.synthetic_words(rng)]
    for speaker in fsdd.SPEAKERS:
        parts.append(other_sounds.nonsense(real.select(real.speakers == speaker), 250, rng))
    parts += [multiply(part, VARIATIONS["other"] * len(part.labels), rng) for part in parts]
    return join([*parts, other_sounds.beeps(1000, rng)])


def many_pictures() -> Images:
    """MNIST's training set, less the images that the sample is tested on, and other writing."""
    images, tested = mnist.load()[0], {x.tobytes() for x in sample.load_images()[1].pixels}
    keep = np.array([x.tobytes() not in tested for x in images.pixels])
    return many_hands(Images(images.pixels[keep], images.labels[keep]), 130_000, stream(0, "hands"))


def doubting(net: msnn.MSNN, spikes: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, Activity]:
    """`bp`, but the target for what is not a digit is the same probability for all ten."""
    activity, is_digit = net(**spikes), (labels != OTHER)[:, None]
    targets = (1 - SMOOTHING) * is_digit * F.one_hot(labels.clamp(min=0), 10)
    targets += (1 - targets.sum(1, keepdim=True)) / 10
    return F.cross_entropy(activity.scores, targets), activity


def train(images: Images, clips: Clips, left_out: str | None = None) -> msnn.MSNN:
    """A network for both senses, or one for sound alone that never hears a certain speaker."""
    data = pair("many", images, clips.select(clips.speakers != left_out))
    data, recipe = (data.only("sound"), LISTENER) if left_out else (data, RECIPE)
    mask = Recipe(steps=8).union_mask(data[data.labels != OTHER], seed=0)
    if not left_out:
        data = data.with_noise((0, 0, 0, 0, 0.3, 0.6), kind="mixed", sense="image")
    net = recipe.train(data, mask, seed=0, rule=doubting, progress=True).net
    net.settings = replace(net.settings, steps=28)
    return net


def main(folder: str | None = None) -> None:
    kept = Memory(folder, verbose=0).cache
    images, clips = kept(many_pictures)(), join([kept(digit_voices)(), kept(other_voices)()])
    trained = kept(train, ignore=["images", "clips"])
    trained(images, clips).half().save(PRETRAINED)
    rows, everyone = [*scores(msnn.pretrained())], join([*fsdd.load()])
    print(pd.DataFrame(rows).to_string(), flush=True)
    for speaker in fsdd.SPEAKERS:
        waves, labels, _ = everyone.select(everyone.speakers == speaker)
        rows.append(hearing(trained(images, clips, speaker), f"Left out: {speaker}", waves, labels))
    table = pd.DataFrame(rows).set_index("test").round(4)
    table[["examples", "accuracy"]].dropna().to_csv(PRETRAINED_SCORES)
    table.drop(columns="accuracy").to_csv(CONFIDENCE)


if __name__ == "__main__":
    main(*sys.argv[1:])
