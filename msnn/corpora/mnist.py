"""MNIST: 70,000 handwritten digits, by LeCun, Cortes and Burges (CC BY-SA 3.0)."""

import gzip
import hashlib
from pathlib import Path

import numpy as np

from msnn.corpora.corpus import Images
from msnn.corpora.download import UNREADABLE, Arrays, DataError, Source

ADDRESSES = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
# Of the unpacked bytes, because copies of the same data differ in their gzip wrapping.
MD5 = {
    "train-images-idx3-ubyte.gz": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte.gz": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte.gz": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte.gz": "27ae3e4e09519cfbb04c329615203637",
}


def load() -> tuple[Images, Images]:
    """Return the 60,000 training images and the 10,000 test images."""
    arrays = Source("MNIST", "mnist", list(MD5), ADDRESSES, _decode).arrays()
    train, test = (Images(arrays[f"{x}-images"], arrays[f"{x}-labels"]) for x in ("train", "t10k"))
    return train, test


def _decode(folder: Path) -> Arrays:
    arrays: Arrays = {}
    for name, md5 in MD5.items():
        try:
            content = gzip.decompress((folder / name).read_bytes())
        except UNREADABLE as error:
            raise DataError(f"{name} is not a whole gzip file") from error
        if hashlib.md5(content, usedforsecurity=False).hexdigest() != md5:
            raise DataError(f"{name} has the wrong checksum")
        # An idx header is four bytes, and four more for each dimension. A copy is writable.
        key, raw = name.partition("-idx")[0], np.frombuffer(content, np.uint8).copy()
        arrays[key] = raw[16:].reshape(-1, 28, 28) if "images" in key else raw[8:].astype(np.int64)
    return arrays
