"""A data set: labels, and a `Track` for each sense.

A `Signal` stores one sense's inputs. A track says which of them each example uses, and what noise
to add. A view is a data set that shares its signals with another.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor
from torch.utils.data._utils.collate import default_collate_fn_map

from msnn.checks import (
    check_choice,
    check_shares,
    checked_array,
    checked_levels,
    is_finite,
    numbered,
    several,
)
from msnn.data.sampling import assign, hold_out
from msnn.data.signals import Arrays, Sense
from msnn.data.tracks import Effect, Noise, Track
from msnn.encoding import NOISE_KINDS, split_signs
from msnn.seeding import stream
from msnn.speech import views

Levels = float | Iterable[float]
Scales = Mapping[str, tuple[Tensor, Tensor]]  # by sense, the mean and the standard deviation


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled examples for any number of senses. Methods return new views and change nothing."""

    name: str
    classes: tuple[str, ...]  #: their names
    labels: np.ndarray  #: (examples,) indices into `classes`
    tracks: Mapping[str, Track]
    steps: int = 28  # that a network gets by default
    subjects: np.ndarray | None = None  # (examples,)
    missing: frozenset[str] = frozenset()  # the senses that `only` left out

    @classmethod
    def from_arrays(
        cls,
        senses: Mapping[str, ArrayLike | Tensor],
        labels: Any,
        *,
        streamed: str | Iterable[str] = (),
        signed: str | Iterable[str] = (),
        groups: Any = None,
        classes: Sequence[Any] | None = None,
    ) -> Self:
        """Return a data set of your own arrays, which are copied.

        Args:
            senses: Arrays or tensors by name: (examples, values), (examples, height, width) or
                (examples, colours, height, width). Booleans are spikes; numbers, rates in [0, 1].
            labels: One for each example, of any kind. `data.labels` indexes `data.classes`.
            streamed: The senses whose second axis is time, as in (examples, steps, values).
            signed: The senses with values of any size or sign. They are standardised along the
                axis after examples and time, and each half of the range gets its own inputs.
            groups: Each example's subject. `split` keeps one together, and `score` counts them.
            classes: Every label, in order. By default, those that occur, sorted.
        """
        if not isinstance(senses, Mapping) or {isinstance(x, str) for x in senses} != {True}:
            raise TypeError('Give the arrays by name, as in from_arrays({"eeg": x}, labels).')
        streamed, signed = several(streamed), several(signed)
        for name in (*streamed, *signed):
            check_choice("sense", name, senses)
        arrays = {n: checked_array(n, x, n in streamed, n in signed) for n, x in senses.items()}
        labels, names = numbered("labels", labels, classes)
        sizes = {"the labels": len(labels)} | {n: len(x) for n, x in arrays.items()}
        if groups is not None:
            numbers, subjects = numbered("groups", groups)
            groups, sizes["the groups"] = subjects[numbers], len(numbers)
        lengths = {name: arrays[name].shape[1] for name in streamed}
        for what, counts in (("examples", sizes), ("steps", lengths)):
            if len(set(counts.values())) > 1:
                raise ValueError(f"The numbers of {what} must be equal, but are {counts}.")
        rows, steps = np.arange(len(labels)), max(lengths.values(), default=cls.steps)
        tracks = {
            n: Track(Arrays(x, n in streamed, n in signed), rows, rows) for n, x in arrays.items()
        }
        return cls("Your arrays", tuple(map(str, names)), labels, tracks, steps, groups)

    @property
    def senses(self) -> dict[str, Sense]:
        """The senses that this set offers, by name."""
        return {n: track.signal.sense for n, track in self.tracks.items() if n not in self.missing}

    @property
    def groups(self) -> np.ndarray:
        """Each example's subject; without subjects, its recording, or else its own number."""
        return [*self.tracks.values()][-1].rows if self.subjects is None else self.subjects

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        effects = [f", {effect}" for name in self.senses for effect in self.tracks[name].effects]
        senses = " and ".join(self.senses)
        return f"<{self.name}: {len(self):,} examples, {senses}{''.join(effects)}>"

    def __getitem__(self, which: int | slice | ArrayLike) -> Self:
        """Return the examples at `which`: `data[:100]`, or `data[data.labels == 0]` for class 0."""
        index = which if isinstance(which, slice) else np.atleast_1d(np.asarray(which))
        if not isinstance(index, slice) and not index.size:
            index = slice(0)  # an empty list is not an array of whole numbers
        tracks = {n: replace(track, rows=track.rows[index]) for n, track in self.tracks.items()}
        subjects = None if self.subjects is None else self.subjects[index]
        return replace(self, labels=self.labels[index], tracks=tracks, subjects=subjects)

    def only(self, *senses: str) -> Self:
        """Return the same examples with all but these `senses` missing."""
        for sense in senses or [None]:
            check_choice("sense", sense, self.senses)
        return replace(self, missing=frozenset(self.tracks).difference(senses))

    def split(self, share: float, seed: int = 0) -> tuple[Self, Self]:
        """Return (train, test). Test gets `share` of the groups, drawn by `seed`.

        No group, picture or recording is in both. If no group mixes classes, each class is split
        alone, and gives at least one group to each side if it can.
        """
        check_shares(share=share)
        # The first sense decides. One whose rows are interchangeable is split separately.
        random, rows = stream(seed, "split"), next(iter(self.tracks.values())).rows
        groups = rows if self.subjects is None else self.subjects
        held = hold_out(groups, self.labels, share, random)
        parts = [self[~held], self[held]]
        if lost := [self.classes[x] for x in np.setxor1d(parts[0].labels, parts[1].labels)]:
            warnings.warn(f"One side of this split has no example of {lost}.", stacklevel=2)
        for name, track in self.tracks.items():
            held_pool = np.isin(track.pool, rows[held])
            if track.interchangeable:
                held_pool = hold_out(track.pool, track.signal.labels[track.pool], share, random)
            for side, pool in enumerate((track.pool[~held_pool], track.pool[held_pool])):
                parts[side] = parts[side].with_pool(name, pool, random)
        return parts[0], parts[1]

    def features(
        self, sense: str, scales: Scales, steps: int = 28, seed: int = 0, idle: Tensor | None = None
    ) -> Tensor:
        """Turn one sense's stored inputs into the probabilities that `MSNN.encode` draws spikes at.

        Returns (examples, *shape), or (examples, steps, *shape) if the sense is streamed. `idle`
        fills the steps that `with_delay` adds.
        """
        track = self.tracks[sense]
        values = self.coefficients(steps, seed, sense)  # read, add raw noise, extract features
        if track.signal.sense.coefficients:
            shape = -1, *[1] * (values.ndim - 2)
            mean, deviation = (scale.to(values).view(shape) for scale in scales[sense])
            values = split_signs((values - mean) / (deviation / track.signal.gain))
        if track.signal.sense.streamed:
            values = values.movedim(-1, 1)
        return track.delayed(track.disturb("rates", values, seed), idle)

    def coefficients(self, steps: int = 28, seed: int = 0, sense: str = "sound") -> Tensor:
        """Return a `sense`'s features before scaling, such as MFCCs (examples, 14, frames).

        A streamed sense has `steps` frames. `seed` draws the disturbances and the augmentation.
        """
        check_choice("sense", sense, self.tracks)
        track = self.tracks[sense]
        how = steps, track.augmentation, stream(seed, f"vary {sense}")
        if track.effects_at("raw"):
            raw = track.disturb("raw", track.signal.read(track.rows), seed)
            return track.signal.describe(raw, *how)
        return track.signal.describe_rows(track.rows, *how)

    def with_augmentation(self, strength: float = 1.0) -> Self:
        """Return a view in which pictures, speech and lips vary by `strength`, before any noise.

        For data from `load_lips`, `fit` does this by default, and adds noise at random levels to
        each sense that you gave none. A strength of 0 turns both off.
        """
        if not is_finite(strength) or strength < 0:
            raise ValueError(f"strength must be a number from 0 up, not {strength!r}.")
        if strength and not any(self.tracks[name].signal.can_vary for name in self.senses):
            raise ValueError("Only pictures, speech and lips can be augmented. Try with_noise.")
        return self.with_tracks(*self.tracks, augmentation=strength, training_augmentation=strength)

    def for_training(self) -> Self:
        """The view that `fit` draws from."""
        tracks = {
            n: replace(x, augmentation=x.training_augmentation) for n, x in self.tracks.items()
        }
        return replace(self, tracks=tracks)

    def with_noise(
        self,
        level: Levels | None = None,
        *,
        kind: str = "added",
        sense: str | None = None,
        snr_db: Levels | None = None,
    ) -> "Dataset":
        """Return a view with noise on every sense, or on the one `sense` named.

        `level` and `kind` act on the [0, 1] features, as in `msnn.add_noise`. `snr_db` adds white
        noise to the waveform, that many decibels below the speech. Given several levels, each
        example draws one.
        """
        check_choice("kind of noise", kind, NOISE_KINDS)
        data, senses = self, self.senses if sense is None else self.only(sense).senses
        if level is not None or snr_db is None:
            for name in senses:
                data = data.with_effect(name, Noise(checked_levels(level), kind, name))
        if snr_db is not None:
            if "sound" not in senses:
                raise ValueError("snr_db is for sound. For another sense, give a level.")
            return views.with_hiss(data, snr_db)
        return data

    def with_tracks(self, *senses: str, **changes: Any) -> Self:
        """A view in which these fields of the senses' tracks are replaced."""
        changed = {name: replace(self.tracks[name], **changes) for name in senses}
        return replace(self, tracks={**self.tracks, **changed})

    def with_effect(self, sense: str, effect: Effect) -> Self:
        """A view in which one more effect disturbs this sense."""
        return self.with_tracks(sense, effects=(*self.tracks[sense].effects, effect))

    def with_pool(self, sense: str, pool: np.ndarray, random: np.random.Generator) -> Self:
        """A view in which a sense has a smaller pool, and new rows if they are interchangeable."""
        track, rows = self.tracks[sense], self.tracks[sense].rows
        if track.interchangeable:
            rows = assign(track.signal.labels[rows], track.signal.labels, pool, random)
        elif not np.isin(rows, pool).all():
            raise ValueError("A dubbed set cannot be split. Split first, and then dub.")
        return self.with_tracks(sense, rows=rows, pool=pool)

    # For sets that hold recordings.
    speech, speakers = property(views.speech), property(views.speakers)
    clip_rows, clip_pool = property(views.clip_rows), property(views.clip_pool)
    waveforms = views.waveforms
    with_talker = views.with_talker
    with_babble = views.with_babble
    with_partners = views.with_partners
    with_speakers = views.with_speakers
    with_dubbing = views.with_dubbing
    with_delay = views.with_delay


def _collate(examples: Sequence[Dataset], **_: Any) -> Dataset:
    """Join the examples that a `DataLoader` drew into one batch, which is a data set too."""
    first = batch = examples[0]
    view = attrgetter("signal", "effects", "delay", "augmentation")
    for name, track in first.tracks.items():
        if any(view(x.tracks[name]) != view(track) or x.missing != first.missing for x in examples):
            raise ValueError("A batch must come from one data set. Join your arrays beforehand.")
        batch = batch.with_tracks(name, rows=np.hstack([x.tracks[name].rows for x in examples]))
    subjects = None if first.subjects is None else np.concatenate([x.groups for x in examples])
    return replace(batch, labels=np.concatenate([x.labels for x in examples]), subjects=subjects)


default_collate_fn_map[Dataset] = _collate
