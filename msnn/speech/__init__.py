"""Recorded words as a `Signal`, and the effects on their waveforms."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from msnn import audio
from msnn.data.sampling import draw_levels
from msnn.data.signals import Sense, Signal
from msnn.seeding import stream, uniform

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
FRAMES = 28  # of sound heard whole
TIMING, RESPONSE = 0.1, 0.5  # augmentation: a share of a word's length, and in the MFCCs' units


class Clips(NamedTuple):
    """Mono recordings at `msnn.audio.RATE`, untrimmed."""

    waves: list[np.ndarray]  # float32 in [-1, 1], each of its own length
    labels: np.ndarray  # (clips,) int64
    speakers: np.ndarray  # (clips,) str

    def select(self, chosen: np.ndarray) -> "Clips":
        """The clips for which `chosen` is true."""
        waves = [self.waves[row] for row in np.flatnonzero(chosen)]
        return Clips(waves, self.labels[chosen], self.speakers[chosen])


class Speech(Signal):
    """Clips described by their MFCCs. `exact` ones are cut to the word already, and not trimmed."""

    least_deviation = 1e-3

    def __init__(self, clips: Clips, streamed: bool = False, exact: bool = False) -> None:
        self.clips, self.labels, self.exact = clips, clips.labels, exact
        self.voices = np.unique(clips.speakers, return_inverse=True)[1]
        rows = 2 * audio.COEFFICIENTS
        self.sense = Sense((rows,) if streamed else (rows, FRAMES), streamed, audio.COEFFICIENTS)
        self._clean: dict[int, Tensor] = {}  # every clip's MFCCs, by the number of frames

    def read(self, rows: np.ndarray) -> Tensor:
        waves = [self.clips.waves[row] for row in rows]
        batch = np.zeros((len(waves), max(map(len, waves))), np.float32)
        for line, wave in zip(batch, waves, strict=True):
            line[: len(wave)] = wave
        return torch.from_numpy(batch)

    def describe(self, raw: Tensor, steps: int, augmentation: float, random: Generator) -> Tensor:
        frames = steps if self.sense.streamed else FRAMES
        return vary_speech(audio.mfcc(raw, frames, self.exact), augmentation, random)

    def describe_rows(self, rows: np.ndarray, steps: int, *variation: Any) -> Tensor:
        frames = steps if self.sense.streamed else FRAMES
        if frames not in self._clean:
            chunks = np.array_split(np.arange(len(self.labels)), len(self.labels) // 25 + 1)
            self._clean[frames] = torch.cat(
                [audio.mfcc(self.read(chunk), frames, self.exact) for chunk in chunks]
            )
        return vary_speech(self._clean[frames][rows], *variation)


def vary_speech(coefficients: Tensor, strength: float, random: Generator) -> Tensor:
    """Change the timing of MFCCs (clips, coefficients, frames), and the microphone's response."""
    if not strength:
        return coefficients
    clips, rows, frames = coefficients.shape
    # A random piecewise-linear warp of time, applied as a matrix that interpolates the frames.
    knots = torch.linspace(0, 1, 4).float() + uniform(random, strength * TIMING, clips, 1, 4)
    time = F.interpolate(knots, frames, mode="linear", align_corners=True).clamp(0, 1)
    blend = (1 - (time * (frames - 1) - torch.arange(frames)[:, None]).abs()).clamp(min=0)
    # A fixed filter multiplies the spectrum, and so adds a constant to each coefficient.
    response = torch.from_numpy(random.standard_normal((clips, rows, 1), np.float32))
    return coefficients @ blend + strength * RESPONSE * response


@dataclass(frozen=True)
class Hiss:
    """White noise, at one of the levels `snr_db` for each example."""

    stage: ClassVar[str] = "raw"
    snr_db: tuple[float, ...]

    def __call__(self, waves: Tensor, track: Any, seed: int, number: int) -> Tensor:
        random = stream(seed, "waveform", number)
        snr_db = draw_levels(self.snr_db, waves, random)
        return audio.add_hiss(waves, snr_db, random, track.signal.exact)


@dataclass(frozen=True)
class Talker:
    """A `crowd` of other recordings of these `words`, or else each recording's own partner."""

    stage: ClassVar[str] = "raw"
    levels: tuple[float, ...]
    words: tuple[int, ...] = ()
    crowd: int = 1
    partners: tuple[int, ...] = field(default=(), repr=False)  # by recording

    def __call__(self, waves: Tensor, track: Any, seed: int, number: int) -> Tensor:
        random, speech = stream(seed, "waveform", number), track.signal
        if self.partners:
            others = speech.read(np.array(self.partners)[track.rows])
        else:
            rows = np.concatenate([self.choose(track, random) for _ in range(self.crowd)])
            voices = audio.trim(speech.read(rows), speech.exact)
            others = voices.unflatten(0, (self.crowd, -1)).sum(0)
        level = draw_levels(self.levels, waves, random)
        return audio.mix_talkers(waves, others, level, speech.exact)

    def choose(self, track: Any, random: Generator) -> np.ndarray:
        """For each example, a recording by another speaker if there is one, else another take."""
        own, voices = track.rows[:, None], track.signal.voices
        pool = track.pool[np.isin(track.signal.labels[track.pool], self.words)]
        preference = random.random((len(own), len(pool)), np.float32)
        # A point for another voice and a point for another take; chance breaks the ties.
        return pool[(preference + (voices[pool] != voices[own]) + (pool != own)).argmax(1)]
