"""A signal stores one sense's inputs, and extracts the features of those that are asked for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from msnn.seeding import uniform

# Of each entry of the affine map: about 6 degrees, 10% or 1.4 pixels. Chosen on validation data.
DISTORTION = 0.1


@dataclass(frozen=True)
class Sense:
    """How a network receives one kind of input.

    Args:
        shape: Of one step's spikes: (values,), or ([colours,] height, width) for a convolution.
        streamed: Whether each step brings a new frame, rather than the whole input again.
        coefficients: How many signed features the network standardises; 0 if they are rates.
    """

    shape: tuple[int, ...]
    streamed: bool = False
    coefficients: int = 0

    def __post_init__(self) -> None:
        too_small_to_pool = len(self.shape) > 1 and 1 in self.shape[-2:]
        if len(self.shape) not in (1, 2, 3) or 0 in self.shape or too_small_to_pool:
            raise ValueError(
                f"Give a shape (values,), or ([colours,] height, width) from 2 up: {self.shape}."
            )


class Signal(ABC):
    """Pictures, recordings or any other inputs, a row for each."""

    sense: Sense
    labels: np.ndarray  # of each row, needed only where rows are interchangeable
    gain = 1  # multiplies the standardised coefficients
    least_deviation = 0.0  # so that standardising does not magnify what is only noise
    milliseconds = 0.0  # how long a row lasts on average, where that is known
    can_vary = True  # whether augmentation changes it

    @abstractmethod
    def read(self, rows: np.ndarray) -> Any:
        """These rows in their raw form."""

    @abstractmethod
    def describe(self, raw: Any, steps: int, augmentation: float, random: Generator) -> Tensor:
        """Extract features (examples, ...): probabilities or signed values, any steps last."""

    def describe_rows(self, rows: np.ndarray, steps: int, *variation: Any) -> Tensor:
        """`describe` for rows that nothing has disturbed, which a signal may have in a cache."""
        return self.describe(self.read(rows), steps, *variation)


class Arrays(Signal):
    """Values that are features already, once they are divided by `peak`."""

    def __init__(
        self, values: np.ndarray, streamed: bool = False, signed: bool = False, peak: int = 1
    ) -> None:
        self.values, self.peak = values, np.float32(peak)
        first, *others = values.shape[1 + streamed :]
        self.sense = Sense((2 * first if signed else first, *others), streamed, first * signed)
        self.can_vary = bool(others) and not streamed and not signed

    def read(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(self.values[rows] / self.peak)

    def describe(self, raw: Tensor, steps: int, augmentation: float, random: Generator) -> Tensor:
        if augmentation and self.can_vary:
            return vary_pictures(raw, augmentation, random)
        if self.sense.streamed and (length := raw.shape[1]) != steps:
            raise ValueError(f"The data has {length} steps, not {steps}. Set `steps`, or pad it.")
        return raw.movedim(1, -1) if self.sense.streamed else raw


def vary_pictures(pictures: Tensor, strength: float, random: Generator) -> Tensor:
    """Shift, turn, shear and scale each of (pictures, [colours,] height, width) a little."""
    affine = torch.eye(2, 3).float() + uniform(random, strength * DISTORTION, len(pictures), 2, 3)
    planes = pictures.reshape(len(pictures), -1, *pictures.shape[-2:])
    grid = F.affine_grid(affine, list(planes.shape), align_corners=False)
    return F.grid_sample(planes, grid, align_corners=False).view_as(pictures).clamp(0, 1)
