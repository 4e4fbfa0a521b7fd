"""Written digits paired with spoken ones."""

from pathlib import Path

import numpy as np

from msnn.checks import check_choice
from msnn.corpora import fsdd, mnist, sample
from msnn.corpora.corpus import Images
from msnn.data.dataset import Dataset
from msnn.data.files import File
from msnn.data.sampling import deal
from msnn.data.sources import Pictures, Speech
from msnn.data.speech import Clips
from msnn.readers import folder
from msnn.seeding import stream


def load_digits(source: File = "full", *, sound: str = "whole") -> tuple[Dataset, Dataset]:
    """A training set and a test set that share no picture and no recording.

    Args:
        source: "full" is MNIST and FSDD, downloaded once or read from `MSNN_DATA`. "sample" is
            5,000 MNIST digits and synthetic speech, and needs no network. Anything else is a folder
            of your own recordings, which are paired with the sample's pictures.
        sound: "whole" (every step hears the whole word) or "streamed" (step t hears frame t).
    """
    check_choice("way to present sound", sound, ("whole", "streamed"))
    if source == "full":
        name, images, clips = "MNIST + FSDD", mnist.load(), fsdd.load()
    elif source == "sample":
        name, images = "MNIST sample + synthetic speech", sample.load_images()
        clips = sample.load_clips()
    elif (path := Path(source).expanduser()).is_dir():
        name, images = f"MNIST sample + {path.resolve().name}", sample.load_images()
        clips = folder.load(path)
    else:
        raise ValueError(f"There is no folder {path}. Give one, or use one of: 'full', 'sample'.")
    train, test = (
        pair(name, *part, sound == "streamed") for part in zip(images, clips, strict=True)
    )
    return train, test


def pair(name: str, images: Images, clips: Clips, streamed: bool = False) -> Dataset:
    """Give each picture a recording of the same digit. Digits that nobody says are left out."""
    images = Images(*(part[np.isin(images.labels, clips.labels)] for part in images))
    speech, pool = Speech(clips, streamed), np.arange(len(clips.labels))
    return Dataset(
        name=name,
        classes=tuple(map(str, range(10))),
        labels=images.labels,
        pictures=Pictures(images),
        speech=speech,
        image_rows=np.arange(len(images.labels)),
        clip_rows=deal(images.labels, speech, pool, stream(0, "pairs")),
        clip_pool=pool,
    )
