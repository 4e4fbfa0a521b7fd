"""What one sense of a data set holds, and how it reads a batch."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from msnn import audio, video
from msnn.corpora.corpus import Film, Images
from msnn.data.speech import Clips

FRAMES = 28  # of sound heard whole


@dataclass(frozen=True)
class Sense:
    """How a network receives one kind of input."""

    shape: tuple[int, ...]  # of one step's spikes; two axes get a convolution, one does not
    streamed: bool = False  # a new frame at each step, rather than the whole at every step
    coefficients: int = 0  # signed features that the network standardises; 0 if already in [0, 1]

    def __post_init__(self) -> None:
        if len(self.shape) not in (1, 2) or min(self.shape) < len(self.shape):
            raise ValueError(f"Give a shape (values,), or (height, width) from 2 up: {self.shape}.")


@dataclass(frozen=True, eq=False)
class Pictures:
    """Still images."""

    images: Images

    @property
    def sense(self) -> Sense:
        return Sense(self.images.pixels.shape[1:])

    @property
    def labels(self) -> np.ndarray:
        return self.images.labels

    def read(self, rows: np.ndarray) -> Tensor:
        """Pixels in [0, 1]."""
        return torch.from_numpy(self.images.pixels[rows] / np.float32(255))


@dataclass(frozen=True, eq=False)
class Lips:
    """Moving pictures of a mouth, always streamed."""

    film: Film

    @property
    def sense(self) -> Sense:
        return Sense((2 * video.COEFFICIENTS,), True, video.COEFFICIENTS)

    @property
    def labels(self) -> np.ndarray:
        return self.film.labels

    @property
    def milliseconds(self) -> float:
        """How long a word lasts, on average."""
        return 1000 * float(np.diff(self.film.spans).mean()) / video.FRAME_RATE

    def read(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """Frames and spans, for `video.describe`."""
        return self._frames[rows], torch.from_numpy(self.film.spans[rows])

    @cached_property
    def _frames(self) -> Tensor:
        """At half the resolution, which is enough, and each word equally brightly lit."""
        frames = F.avg_pool2d(torch.from_numpy(self.film.frames).float(), 2)
        return frames / frames.mean((1, 2, 3), keepdim=True)


@dataclass(frozen=True, eq=False)
class Speech:
    """Recordings, heard whole or streamed."""

    clips: Clips
    streamed: bool
    exact: bool = False  # cut to the word already, so nothing is trimmed
    _features: dict[int, Tensor] = field(default_factory=dict, init=False, repr=False)

    @property
    def sense(self) -> Sense:
        rows = 2 * audio.COEFFICIENTS
        return Sense(
            (rows,) if self.streamed else (rows, FRAMES), self.streamed, audio.COEFFICIENTS
        )

    @property
    def labels(self) -> np.ndarray:
        return self.clips.labels

    @cached_property
    def voices(self) -> np.ndarray:
        """Each clip's speaker, as a number."""
        return np.unique(self.clips.speakers, return_inverse=True)[1]

    def read(self, rows: np.ndarray) -> Tensor:
        """Waveforms (clips, samples), padded with zeros."""
        waves = [self.clips.waves[row] for row in rows]
        batch = np.zeros((len(waves), max(map(len, waves))), np.float32)
        for line, wave in zip(batch, waves, strict=True):
            line[: len(wave)] = wave
        return torch.from_numpy(batch)

    def clean_features(self, frames: int) -> Tensor:
        """Every clip's MFCCs, computed once."""
        if frames not in self._features:
            chunks = np.array_split(np.arange(len(self.labels)), len(self.labels) // 25 + 1)
            parts = [audio.mfcc(self.read(chunk), frames, self.exact) for chunk in chunks]
            self._features[frames] = torch.cat(parts)
        return self._features[frames]
