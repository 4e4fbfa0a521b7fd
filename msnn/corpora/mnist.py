"""MNIST: 70,000 handwritten digits, by LeCun, Cortes and Burges (CC BY-SA 3.0)."""

import gzip
import hashlib
from pathlib import Path

import numpy as np

from msnn.corpora.corpus import Images
from msnn.corpora.download import UNREADABLE, Arrays, DataError, Source, download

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
    """The 60,000 training images and the 10,000 test images."""
    arrays = Source("MNIST", "mnist", list(MD5), ADDRESSES, _fetch, _verify, _decode).arrays()
    train, test = (
        Images(arrays[f"{part}-images"], arrays[f"{part}-labels"]) for part in ("train", "t10k")
    )
    return train, test


def _fetch(address: str, folder: Path) -> None:
    for name in MD5:
        download(address + name, folder / name)


def _unpack(path: Path) -> bytes:
    try:
        return gzip.decompress(path.read_bytes())
    except UNREADABLE as error:
        raise DataError(f"{path.name} is missing, or is not a whole gzip file") from error


def _verify(folder: Path) -> None:
    for name, md5 in MD5.items():
        if hashlib.md5(_unpack(folder / name), usedforsecurity=False).hexdigest() != md5:
            raise DataError(f"{name} has the wrong checksum")


def _decode(folder: Path) -> Arrays:
    arrays: Arrays = {}
    for part in ("train", "t10k"):
        # An idx header is four bytes, and four more for each dimension.
        pixels = np.frombuffer(_unpack(folder / f"{part}-images-idx3-ubyte.gz")[16:], np.uint8)
        labels = np.frombuffer(_unpack(folder / f"{part}-labels-idx1-ubyte.gz")[8:], np.uint8)
        arrays[f"{part}-images"] = pixels.reshape(-1, 28, 28).copy()  # torch wants it writable
        arrays[f"{part}-labels"] = labels.astype(np.int64)
    return arrays
