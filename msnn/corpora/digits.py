"""Written digits paired with spoken ones."""

from pathlib import Path

import numpy as np

from msnn.checks import check_choice
from msnn.corpora import fsdd, mnist, sample
from msnn.corpora.corpus import Images
from msnn.data.dataset import Dataset
from msnn.data.files import File
from msnn.data.sampling import assign
from msnn.data.signals import Arrays
from msnn.data.tracks import Track
from msnn.readers import folder
from msnn.seeding import stream
from msnn.speech import Clips, Speech


def load_digits(source: File = "full", *, sound: str = "whole") -> tuple[Dataset, Dataset]:
    """Return a training and a test set of "image" and "sound", sharing no picture or recording.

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
    streamed = sound == "streamed"
    return pair(name, images[0], clips[0], streamed), pair(name, images[1], clips[1], streamed)


def pair(name: str, images: Images, clips: Clips, streamed: bool = False) -> Dataset:
    """Return a set called `name` that gives each of the `images` one of the `clips` of its digit.

    Digits that nobody says are left out. `streamed` sound arrives a frame at each step.
    """
    pixels, labels = (part[np.isin(images.labels, clips.labels)] for part in images)
    rows, pool = np.arange(len(labels)), np.arange(len(clips.labels))
    spoken = assign(labels, clips.labels, pool, stream(0, "pairs"))
    tracks = {
        "image": Track(Arrays(pixels, peak=255), rows, rows),
        "sound": Track(Speech(clips, streamed), spoken, pool, interchangeable=True),
    }
    return Dataset(name, tuple(map(str, range(10))), labels, tracks)
