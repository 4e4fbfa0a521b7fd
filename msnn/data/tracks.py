"""A track is one sense of a data set: a signal, the row of each example, and what disturbs them."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import torch
from torch import Tensor

from msnn.data.sampling import draw_levels
from msnn.data.signals import Signal
from msnn.encoding import add_noise
from msnn.seeding import derive, stream


class Effect(Protocol):
    """A disturbance, at the stage "raw" or "rates". `number` gives each its own random draws."""

    stage: ClassVar[str]

    def __call__(self, values: Tensor, track: "Track", seed: int, number: int, /) -> Tensor: ...


@dataclass(frozen=True)
class Noise:
    """`add_noise`, at one of `levels` for each example."""

    stage: ClassVar[str] = "rates"
    levels: tuple[float, ...]
    kind: str
    sense: str  # gives each sense noise of its own

    def __call__(self, rates: Tensor, track: "Track", seed: int, number: int) -> Tensor:
        level = draw_levels(self.levels, rates, stream(seed, "levels", self.sense, number))
        return add_noise(rates, level, self.kind, derive(seed, self.sense, number))


@dataclass(frozen=True, eq=False)
class Track:
    """Which of a signal's rows each example uses, and what is done to it."""

    signal: Signal
    rows: np.ndarray  # (examples,) into the signal
    pool: np.ndarray  # all the rows that this side of a split may use
    interchangeable: bool = False  # any row with the right label could serve an example
    effects: tuple[Effect, ...] = ()
    delay: float = 0.0  # after the other senses, as a share of an example's length
    augmentation: float = 0.0
    training_augmentation: float = 0.0  # the strength that `fit` uses
    training_effects: tuple[Effect, ...] = ()  # while augmented, if there are no other effects

    def effects_at(self, stage: str) -> list[Effect]:
        """The effects that act at this stage, in order."""
        active = self.effects or (self.training_effects if self.augmentation else ())
        return [effect for effect in active if effect.stage == stage]

    def disturb(self, stage: str, values: Tensor, seed: int) -> Tensor:
        """The values after each effect of this stage."""
        for number, effect in enumerate(self.effects_at(stage)):
            values = effect(values, self, seed, number)
        return values

    def delayed(self, rates: Tensor, idle: Tensor | None) -> Tensor:
        """Streamed rates, with steps of `idle` before them if they are late, or after if early."""
        if not self.delay:
            return rates
        examples, steps, size = rates.shape
        waiting = rates.new_zeros(examples, round(abs(self.delay) * steps), size)
        waiting += 0 if idle is None else idle.to(rates)
        return torch.cat([waiting, rates] if self.delay > 0 else [rates, waiting], dim=1)
