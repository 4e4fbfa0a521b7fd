"""The Free Spoken Digit Dataset 1.0.10, by Jackson and contributors (CC BY-SA 4.0)."""

import hashlib
import tarfile
from itertools import product
from pathlib import Path

import numpy as np

from msnn.audio import RATE
from msnn.corpora.download import Arrays, DataError, Source, download
from msnn.data.files import read_audio
from msnn.speech import Clips

ADDRESSES = (
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/refs/tags/v1.0.10.tar.gz",
)
# Of the clips joined in the order of their names, because the archive's own bytes may change.
SHA256 = "ddb17656a0bca4c5ddace082be188ca630516dc2ef1110afe3c4e9cc71173de4"
SPEAKERS = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
CLIPS = {
    f"{digit}_{speaker}_{take}.wav": (digit, speaker, take)
    for digit, speaker, take in product(range(10), SPEAKERS, range(50))
}
TEST_TAKES = 5  # takes 0-4, the data set's own split


def load() -> tuple[Clips, Clips]:
    """Return the 2,700 training clips and the 300 test clips, by digit, speaker and take."""
    arrays = Source("FSDD", "fsdd/recordings", list(CLIPS), ADDRESSES, _decode, _fetch).arrays(RATE)
    labels, speakers, takes = map(np.array, zip(*CLIPS.values(), strict=True))
    waves = np.split(arrays["samples"], arrays["lengths"].cumsum()[:-1])
    clips = Clips(waves, labels.astype(np.int64), speakers)
    return clips.select(takes >= TEST_TAKES), clips.select(takes < TEST_TAKES)


def _fetch(address: str, folder: Path) -> None:
    with tarfile.open(path := download(address, folder / "fsdd.tar.gz")) as archive:
        for member in archive:
            # Only known names are written, so no path in the archive can lead out of the folder.
            name = member.name.partition("/recordings/")[2]
            if name in CLIPS and member.isfile() and (clip := archive.extractfile(member)):
                (folder / name).write_bytes(clip.read())
    path.unlink()


def _decode(folder: Path) -> Arrays:
    joined = b"".join((folder / name).read_bytes() for name in sorted(CLIPS))
    if hashlib.sha256(joined).hexdigest() != SHA256:
        raise DataError("the clips have the wrong checksum")
    waves = [read_audio(folder / name) for name in CLIPS]
    return {"samples": np.concatenate(waves), "lengths": np.array([len(w) for w in waves])}
