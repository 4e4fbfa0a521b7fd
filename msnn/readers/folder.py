"""A folder of someone's own recordings, or of TIDigits, each labelled by its name."""

import glob
import math
import re
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from msnn.readers.recordings import read_word
from msnn.seeding import stream
from msnn.speech import DIGIT_WORDS, Clips

SUFFIXES = "wav flac mp3 m4a mp4 mov mkv 3gp aac ogg oga opus webm sph aif aiff caf wma amr".split()  # noqa: SIM905
TEST_SHARE = 0.2
_DIGITS = {
    word: digit
    for digit, name in enumerate(DIGIT_WORDS)
    for word in (name, f"{name}s", f"{name}es", f"{digit}", f"0{digit}")
}
_LABELS = "digit", "digits", "class", "label"
_COUNTED = "take", "try", "session", "speaker", "spk", "s", "person", "user"
_SPLIT = re.compile(r"(?i)(?:(train(?:ing)?)|test(?:ing)?|val(?:id|idation)?)[ _-]?(?:set|data)?$")
# As in "man/ae/3a.wav": the kind of speaker, the speaker, then the digits spoken and the take.
_TIDIGITS = re.compile(r"(?:^|/)(?:man|woman|boy|girl)/([a-z]{2})/([1-9zo]+)[ab]$")


def load(folder: Path) -> tuple[Clips, Clips]:
    """The recordings anywhere in `folder`, to train on and to test on.

    Folders named "train" and "test" decide the split. Else a fifth of each digit is tested.
    """
    found, faults = [], []
    for path in tqdm(_recordings(folder), "Reading", unit=" files", leave=False, delay=1):
        try:
            if named := _name(path, folder):
                splits = filter(None, map(_SPLIT.match, path.relative_to(folder).parts[:-1]))
                sides = {bool(split[1]) for split in splits}
                found.append((read_word(path), *named, True in sides, False in sides))
        except ValueError as error:
            faults.append(str(error))
    if faults:
        listed = "".join(f"\n  {fault}" for fault in faults[:10])
        raise ValueError(f"Mend or move {len(faults)} of the recordings in {folder}:{listed}")
    if not found:
        raise ValueError(f"{folder} holds no recording of a single digit ({', '.join(SUFFIXES)}).")
    waves, *columns = zip(*found, strict=True)
    labels, speakers, in_train, in_test = map(np.array, columns)
    if not in_test.any():
        in_test = _fifth(list(waves), labels)
    elif (in_train & in_test).any():
        raise ValueError(f'{folder} has a "train" and a "test" folder, one inside the other.')
    if untaught := set(labels.tolist()) - set(labels[~in_test].tolist()):
        raise ValueError(f"{folder} has no recording of {min(untaught)} to train on. Add some.")
    if not in_test.any():
        raise ValueError(f"{folder} has no recording to spare for a test. Record each digit twice.")
    clips = Clips(list(waves), labels.astype(np.int64), speakers)
    return clips.select(~in_test), clips.select(in_test)


def _recordings(folder: Path) -> list[Path]:
    """Sound files at any depth, through links too, but not hidden ones."""
    found = sorted(glob.glob("**", root_dir=folder, recursive=True), key=len)  # noqa: PTH207
    once = {(folder / name).resolve(): folder / name for name in reversed(found)}
    return sorted(
        path for path in once.values() if path.suffix[1:].lower() in SUFFIXES and path.is_file()
    )


def _words(name: str) -> list[str]:
    """A name's words and numbers, less any that number a take or a speaker."""
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    counted = {i + 1 for i, word in enumerate(words) if word in _COUNTED}
    return [w for i, w in enumerate(words) if not (i in counted and (w.isdigit() or w in _DIGITS))]


def _name(path: Path, folder: Path) -> tuple[int, str] | None:
    """The digit and the speaker; or None for TIDigits' strings of digits, and its "oh"."""
    if ours := _TIDIGITS.search(path.absolute().with_suffix("").as_posix().lower()):
        digit = _DIGITS.get(ours[2].replace("z", "0"))
        return None if digit is None else (digit, ours[1])
    parts, words = path.relative_to(folder).parts[:-1], _words(path.stem)
    if len(words) == 3 and parts[-1:] == (words[1],):  # speaker/digit_speaker_take
        parts = parts[:-1]
    labelled = [part for part in parts if {*_words(part)} <= {*_DIGITS, *_LABELS}]
    cues = [word for part in labelled for word in _words(part)]
    if len(words) == 1 and words[0].isdigit():
        # A lone number is the take, unless no folder could be naming the digit.
        cues = cues or [*words, *(word for part in parts[-1:] for word in _words(part))]
    else:
        spelled = [w for w in words if w in _DIGITS and w.isalpha()]
        cues += spelled or [b for a, b in pairwise(words) if a in _LABELS] or words[:1]
    digits = {_DIGITS[word] for word in cues if word in _DIGITS}
    if len(digits) != 1:
        raise ValueError(
            f"{path} does not say which digit it is, or says two. Name it like 3_anna.wav or "
            "anna_three.wav, or like 3/anna.wav."
        )
    inner = [part.lower() for part in parts if part not in labelled and not _SPLIT.match(part)]
    speaker = [*inner[-1:], *(w for w in words if w.isalpha() and w not in _DIGITS), "you"][0]
    return digits.pop(), speaker


def _fifth(waves: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """Which clips to test on. Copies of one recording stay together."""
    originals = np.unique([sha256(w.tobytes()).hexdigest() for w in waves], return_inverse=True)[1]
    tested = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        own = stream(0, "folder", label).permutation(np.unique(originals[labels == label]))
        tested |= np.isin(originals, own[: min(math.ceil(TEST_SHARE * len(own)), len(own) - 1)])
    return tested
