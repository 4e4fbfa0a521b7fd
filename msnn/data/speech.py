"""Recorded words."""

from typing import NamedTuple

import numpy as np

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Clips(NamedTuple):
    """Mono recordings at `msnn.audio.RATE`, untrimmed."""

    waves: list[np.ndarray]  # float32 in [-1, 1], each of its own length
    labels: np.ndarray  # (clips,) int64
    speakers: np.ndarray  # (clips,) str

    def select(self, chosen: np.ndarray) -> "Clips":
        """The clips for which `chosen` is true."""
        waves = [self.waves[row] for row in np.flatnonzero(chosen)]
        return Clips(waves, self.labels[chosen], self.speakers[chosen])
