"""Make the network that `msnn.pretrained()` returns, and the tables of how well it does.

book/reference/data.md lists what to install. Empty the folder of `--resume` after changing any
code.
"""

import argparse
from collections.abc import Callable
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
STEPS = 8  # trained for so few, a network does as well at 28, for a third of the work
LISTENER = Recipe("bp", steps=STEPS, epochs=8, epoch_size=50_000, augment=2, smoothing=0.1)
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


def other_words() -> list[Clips]:
    """Real words, synthetic ones, and nonsense in the voices that say the digits."""
    rng, real = stream(0, "other words"), fsdd.load()[0]
    parts = [other_sounds.foreign_words(), other_sounds.synthetic_words(rng)]
    speakers = [real.select(real.speakers == speaker) for speaker in fsdd.SPEAKERS]
    return parts + [other_sounds.nonsense(own, 250, rng) for own in speakers]


def other_voices(words: list[Clips]) -> Clips:
    """The words, variations of them, and beeps."""
    rng = stream(0, "other voices")
    # Some of these voices swoop, and Praat can hang if their range of pitch is widened.
    varied = [multiply(x, VARIATIONS["other"] * len(x.labels), rng, melody=1) for x in words]
    return join([*words, *varied, other_sounds.beeps(1000, rng)])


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


def train(images: Images, clips: Clips) -> msnn.MSNN:
    data = pair("many hands and voices", images, clips)
    mask = Recipe(steps=STEPS).union_mask(data[data.labels != OTHER], seed=0)
    data = data.with_noise((0, 0, 0, 0, 0.3, 0.6), kind="mixed", sense="image")
    # Most of the pictures are bent already, so they vary less than the sounds.
    data = data.with_augmentation(2).with_tracks("image", training_augmentation=0.8)
    net = msnn.MSNN.for_data(data, mask, steps=STEPS)
    sizes = {"epochs": 30, "epoch_size": 50_000, "batch_size": 100}
    msnn.fit(net, data, rule=doubting, drop_sense=0.8, device="cpu", **sizes)
    return unhurried(net)


def unhurried(net: msnn.MSNN) -> msnn.MSNN:
    net.settings = replace(net.settings, steps=28)
    return net


def network(kept: Callable) -> None:
    """Make the network, and score it."""
    others = kept(other_voices, ignore=["words"])(kept(other_words)())
    images, clips = kept(many_pictures)(), join([kept(digit_voices)(), others])
    kept(train, ignore=["images", "clips"])(images, clips).half().save(PRETRAINED)
    table = pd.DataFrame(scores(msnn.pretrained())).set_index("test").round(4)
    table.drop(columns="accuracy").to_csv(CONFIDENCE)
    store(table)


def speakers(kept: Callable) -> None:
    """For each of FSDD's speakers, score a network that learned everyone else's digits."""
    clips, everyone = kept(digit_voices)(), join([*fsdd.load()])
    for speaker in fsdd.SPEAKERS:
        known = pair("others", mnist.load()[0], clips.select(clips.speakers != speaker))
        mask = Recipe(steps=STEPS).learn_mask(known, "sound", seed=0)
        net = unhurried(LISTENER.train(known.only("sound"), mask, seed=0, progress=True).net)
        waves, labels, _ = everyone.select(everyone.speakers == speaker)
        store(pd.DataFrame([hearing(net, f"Left out: {speaker}", waves, labels)]).set_index("test"))


def store(table: pd.DataFrame) -> None:
    """Put these accuracies in place of the stored ones, and keep the rest."""
    both = pd.concat([pd.read_csv(PRETRAINED_SCORES, index_col="test"), table])
    latest = both[["examples", "accuracy"]].dropna().groupby("test", sort=False).last()
    latest.round(4).to_csv(PRETRAINED_SCORES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["network", "speakers"])
    parser.add_argument("--resume", metavar="FOLDER", help="where finished stages are kept")
    options = parser.parse_args()
    {"network": network, "speakers": speakers}[options.part](Memory(options.resume).cache)
