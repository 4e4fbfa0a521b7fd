"""Signals: the stored inputs of one sense, which can describe any rows of themselves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from msnn.data.augment import vary_pictures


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
        sides = self.shape[-2:]
        if len(self.shape) not in (1, 2, 3) or 0 in self.shape or min(sides) < len(sides):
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
        """Rates or signed coefficients, (examples, ...). A streamed sense has its steps last."""

    def describe_rows(self, rows: np.ndarray, steps: int, *variation: Any) -> Tensor:
        """`describe` for rows that nothing has disturbed, which a signal may have in a cache."""
        return self.describe(self.read(rows), steps, *variation)


class Arrays(Signal):
    """Values that need no further description, stored as multiples of 1 / `peak`."""

    def __init__(
        self, values: np.ndarray, streamed: bool = False, signed: bool = False, peak: int = 1
    ) -> None:
        self.values, self.peak = values, np.float32(peak)
        first, *others = values.shape[1 + streamed :]
        self.sense = Sense((first * (1 + signed), *others), streamed, first * signed)
        self.can_vary = bool(others) and not streamed and not signed

    def read(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(self.values[rows] / self.peak)

    def describe(self, raw: Tensor, steps: int, augmentation: float, random: Generator) -> Tensor:
        if not self.sense.streamed:
            return (
                vary_pictures(raw, augmentation, random) if augmentation and self.can_vary else raw
            )
        if raw.shape[1] != steps:
            raise ValueError(
                f"The data has {raw.shape[1]} steps, and the network {steps}. Cut or pad the "
                "arrays, or leave `steps` to MSNN.for_data."
            )
        return raw.movedim(1, -1)
