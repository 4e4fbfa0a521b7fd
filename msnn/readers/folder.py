"""A folder of someone's own recordings: of any words, of digits, or of TIDigits."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from msnn.checks import check_choice
from msnn.data.dataset import Dataset
from msnn.data.files import File
from msnn.data.tracks import Track
from msnn.readers.recordings import find_copies, read_word
from msnn.seeding import stream
from msnn.speech import DIGIT_WORDS, Clips, Speech

SUFFIXES = "wav flac mp3 m4a mp4 mov mkv 3gp aac ogg oga opus webm sph aif aiff caf wma amr".split()  # noqa: SIM905
TEST_SHARE = 0.2
_DIGITS = {
    word: digit
    for digit, name in enumerate(DIGIT_WORDS)
    for word in (name, f"{name}s", f"{name}es", f"{digit}", f"0{digit}")
}
_LABELS = "digit", "digits", "class", "label"
_COUNTED = "take", "try", "session", "speaker", "spk", "s", "person", "user"
_SPLIT = re.compile(r"(?i)(train|test|val)(?:ing|id|idation)?[ _-]?(?:set|data|audio|files)?$")
# Either of the first two may be the speaker, unless only the second is padded, as in AudioMNIST.
_THREE_NUMBERS = re.compile(r"(\d+_\d|\d\d+_0\d)_\d")
_NEIGHBOURS = re.compile(r"(?:^|/)(\d+)[\W_]+(?:[a-zA-Z][\W_])?(\d+)")
_TWO_NUMBERS = "may start with the speaker or the digit. Spell the digit, as in 1_seven_1.wav."
# As in "man/ae/3a.wav": the kind of speaker, the speaker, then the digits spoken and the take.
_TIDIGITS = re.compile(r"(?:^|/)(?:man|woman|boy|girl)/([a-z]{2})/([1-9zo]+)[ab]$")


def load_recordings(folder: File, *, sound: str = "whole") -> tuple[Dataset, Dataset]:
    """Return a training and a test set, with the sense "sound" and the sorted words as classes.

    Args:
        folder: Has a subfolder for each word, as in `yes/anna_1.wav`. Folders named "train" and
            "test" decide the split; else a fifth of each word is tested. Copies count once.
        sound: "whole" (every step hears the whole word) or "streamed" (step t hears frame t).
    """
    check_choice("way to present sound", sound, ("whole", "streamed"))
    if not (root := Path(folder).expanduser().resolve()).is_dir():
        raise ValueError(f"There is no folder {root}. Give one with a subfolder for each word.")
    words = {word for path in _recordings(root) for word in _folders(path, root)[:1]}
    clips, tested = _read(root, lambda path, root: _word(path, root, words))
    classes, labels = np.unique(clips.labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"{root} has one word, {classes[0]}. Give a folder that holds several.")
    speech = Speech(clips._replace(labels=labels), sound == "streamed")
    train, test = (
        Dataset(root.name, tuple(classes.tolist()), labels[r], {"sound": Track(speech, r, r)})
        for r in map(np.flatnonzero, (~tested, tested))
    )
    return train, test


def load(folder: Path) -> tuple[Clips, Clips]:
    """The spoken digits anywhere in `folder`, to train on and to test on."""
    clips, tested = _read(folder, _digit)
    # In 1_7.wav or 1/7.wav, the first may count a few speakers if the second runs over the digits.
    names = (path.relative_to(folder).as_posix() for path in _recordings(folder))
    if pairs := list(filter(None, map(_NEIGHBOURS.search, names))):
        firsts, seconds = ({int(pair[i]) for pair in pairs} for i in (1, 2))
        counts = firsts == set(clips.labels) and firsts - {0} == set(range(1, max(firsts) + 1))
        if counts and seconds | {0} == set(range(10)) and len(firsts) < len(seconds):
            raise ValueError(f"In {folder}, {pairs[0].string} {_TWO_NUMBERS}")
    return clips.select(~tested), clips.select(tested)


def _read(folder: Path, identify: Callable) -> tuple[Clips, np.ndarray]:
    """Each recording once, with the label that `identify` gives it, and which are tested."""
    sides = {path: _side(path, folder) for path in _recordings(folder)}
    held = "test" if "test" in sides.values() else "val"  # a validation set is never trained on
    paths = [path for path in sides if sides[path] in (held, "train", "")]
    # Of a recording's copies the first is kept: the one to test on, or else the plainest.
    paths.sort(key=lambda p: (sides[p] != held, not sides[p], len(p.parts), p.suffix != ".wav"))
    found, faults = [], []
    for path in tqdm(paths, "Reading", unit=" files", leave=False, delay=1):
        try:
            if named := identify(path, folder):
                label, folders = named
                names = [w for w in _words(path.stem) if w.isalpha() and w not in (label, *_DIGITS)]
                speaker = [*folders[-1:], *names, "you"][0].lower()
                found.append((read_word(path), label, speaker, sides[path] == held, path))
        except ValueError as error:
            faults.append(str(error))
    if faults:
        listed = "".join(f"\n  {fault}" for fault in faults[:10])
        raise ValueError(f"Mend or move {len(faults)} of the recordings in {folder}:{listed}")
    if not found:
        raise ValueError(f"{folder} holds no recording of a single word ({', '.join(SUFFIXES)}).")
    waves, *columns = zip(*found, strict=True)
    labels, speakers, tested, files = map(np.array, columns)
    kept = np.ones(len(files), bool)
    for copy, first in find_copies(waves, [file.with_suffix("") for file in files]):
        if labels[copy] != labels[first]:
            raise ValueError(f"{files[copy]} is a copy of {files[first]}, filed as another word.")
        kept[copy] = False
    if "train" in sides.values() and (strays := [file for file in files[kept] if not sides[file]]):
        raise ValueError(f'{strays[0]} is not under "train", "test" or "val". Move it into one.')
    clips, tested = Clips(list(waves), labels, speakers).select(kept), tested[kept]
    for label in [] if tested.any() else np.unique(labels):
        own = stream(0, "folder", label).permutation(np.flatnonzero(clips.labels == label))
        tested[own[: min(math.ceil(TEST_SHARE * len(own)), len(own) - 1)]] = True
    if untaught := set(labels.tolist()) - set(clips.labels[~tested].tolist()):
        raise ValueError(f"{folder} has no recording of {min(untaught)} to train on. Add some.")
    if not tested.any():
        raise ValueError(f"{folder} has no recording to spare for a test. Record each word twice.")
    return clips, tested


def _recordings(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Sound files at any depth, but not hidden ones. A link is followed unless it leads back up."""
    above = *above, folder.resolve()
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir() and not any(seen.is_relative_to(path.resolve()) for seen in above):
            yield from _recordings(path, above)
        elif path.suffix[1:].lower() in SUFFIXES and path.is_file():
            yield path


def _side(path: Path, folder: Path) -> str:
    """Whether a file is under "train", "test" or "val", or else ""."""
    sides = {m[1].lower() for m in map(_SPLIT.match, path.relative_to(folder).parts[:-1]) if m}
    if len(sides) > 1:
        raise ValueError(f"{path} is under both {' and '.join(sorted(sides))}. Keep them apart.")
    return min(sides, default="")


def _folders(path: Path, folder: Path) -> list[str]:
    """The folders that lead to a file, other than those that name a side of the split."""
    return [part for part in path.relative_to(folder).parts[:-1] if not _SPLIT.match(part)]


def _words(name: str) -> list[str]:
    """A name's words and numbers, less any that number a take or a speaker."""
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    counted = {i + 1 for i, word in enumerate(words) if word in _COUNTED}
    return [w for i, w in enumerate(words) if not (i in counted and (w.isdigit() or w in _DIGITS))]


def _word(path: Path, folder: Path, words: set[str]) -> tuple[str, list[str]]:
    """The word, and the other folders. In "backup/yes/1.wav" the inner of two `words` counts."""
    if not (known := [part for part in _folders(path, folder) if part in words]):
        raise ValueError(f'{path} is in no folder of a word, other than "train", "test" or "val".')
    return known[-1], [part for part in _folders(path, folder) if part not in words]


def _digit(path: Path, folder: Path) -> tuple[int, list[str]] | None:
    """The digit, and the other folders; or None for TIDigits' strings of digits, and its "oh"."""
    if ours := _TIDIGITS.search(path.absolute().with_suffix("").as_posix().lower()):
        digit = _DIGITS.get(ours[2].replace("z", "0"))
        return None if digit is None else (digit, [ours[1]])
    parts, words = _folders(path, folder), _words(path.stem)
    if len(words) == 3 and parts[-1:] == words[1:2]:  # speaker/digit_speaker_take
        parts = parts[:-1]
    labelled = [part for part in parts if {*_words(part)} <= {*_DIGITS, *_LABELS}]
    cues = [word for part in labelled for word in _words(part)]
    spelled = [word for word in words if word in _DIGITS and word.isalpha()]
    if stated := spelled or [b for a, b in pairwise(words) if a in _LABELS]:
        cues += stated
    elif len(words) == 1 and words[0].isdigit():
        # A lone number is the take, unless no folder could be naming the digit.
        cues = cues or [*words, *(word for part in parts[-1:] for word in _words(part))]
    elif not _THREE_NUMBERS.match("_".join(words)):
        cues += words[:1]
    elif all(part.isdigit() for part in labelled):  # a folder's bare number is as unclear
        raise ValueError(f"{path} {_TWO_NUMBERS}")
    if len(digits := {_DIGITS[word] for word in cues if word in _DIGITS}) != 1:
        raise ValueError(
            f"{path} does not say which digit it is, or says two. Name it like 3_anna.wav or "
            "anna_three.wav, or like 3/anna.wav."
        )
    return digits.pop(), [part for part in parts if part not in labelled]
