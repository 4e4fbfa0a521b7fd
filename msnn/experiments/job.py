"""A full-size study, what one run of it is given, and the columns that all its tables share."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from msnn import Dataset, load_digits, mask_density, motif_profile, reciprocity
from msnn.experiments.recipe import Recipe

Tables = dict[str, pd.DataFrame]
PAPER = Recipe(epochs=10, epoch_size=2000)
WATCH_EVERY = 10  # one test example in so many draws the learning curves, and chooses nothing
_load = cache(load_digits)  # a worker does many jobs


@dataclass(frozen=True)
class Study:
    """`run(job, **case)` for each case and each seed."""

    run: Callable[..., Tables]
    recipe: Recipe
    cases: list[dict[str, Any]]
    # By module, the names of the constants that `run` depends on, beyond `reproduce.SHARED`.
    constants: Mapping[str, str] = field(default_factory=dict)
    masked: bool = False  # needs its seed's mask from the study "masks"
    samples: int = 2000  # random graphs for each motif profile
    filmed: bool = False  # runs on GRID, for which there is no sample


@dataclass(frozen=True)
class Job:
    """One seed of one study."""

    source: str  # for `load_digits`
    recipe: Recipe
    seed: int
    samples: int
    mask: Any = None  # this seed's mask from Algorithm 1, for the studies that ask for it

    def data(self, sound: str = "whole") -> tuple[Dataset, Dataset]:
        """Return the training set and the test set, with `sound` as in `load_digits`."""
        return _load(self.source, sound=sound)

    def profile(self, mask: Tensor, *nulls: str) -> pd.DataFrame:
        """Return `motif_profile` of `mask` as a tidy table, for each of the `nulls`."""
        profiles = {null: motif_profile(mask, null, self.samples, self.seed) for null in nulls}
        table = pd.concat(profiles, names=["null", "motif"])
        return table[["count", "frequency", "z", "p", "plausible"]].reset_index()


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Return a case for every combination of the values in `axes`."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def describe(mask: Tensor | None) -> dict[str, float]:
    """Return the columns `density` and `reciprocity` for a `mask`."""
    if mask is None:
        return {"density": 0.0, "reciprocity": 0.0}
    return {"density": mask_density(mask), "reciprocity": reciprocity(mask)}


def pack_mask(mask: Tensor) -> str:
    """Return the `mask` as text: its size, a colon, and its bits in base64."""
    return f"{len(mask)}:{base64.b64encode(np.packbits(mask.numpy()).tobytes()).decode()}"


def unpack_mask(edges: str) -> Tensor:
    """Return the boolean (neurons, neurons) mask that a cell of a table's `edges` holds."""
    size, bits = edges.split(":")
    flat = np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8), count=int(size) ** 2)
    return torch.from_numpy(flat.reshape(int(size), -1) > 0)
