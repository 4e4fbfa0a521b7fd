"""What one run of a full-size study is given, and the columns that all its tables share."""

import base64
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from msnn.corpora.digits import load_digits
from msnn.data.dataset import Dataset
from msnn.experiments.recipe import Recipe
from msnn.motifs import mask_density, motif_profile, reciprocity

Tables = dict[str, pd.DataFrame]
_load = cache(load_digits)  # a worker does many jobs


@dataclass(frozen=True)
class Job:
    """One seed of one study."""

    source: str  # for `load_digits`
    recipe: Recipe
    seed: int
    samples: int  # random graphs for each motif profile
    mask: Any = None  # this seed's mask from Algorithm 1, for the studies that ask for it

    def data(self, sound: str = "whole") -> tuple[Dataset, Dataset]:
        """The training set and the test set."""
        return _load(self.source, sound=sound)

    def profile(self, mask: Tensor, *nulls: str) -> pd.DataFrame:
        """`motif_profile` as a tidy table, with the columns `null` and `motif`."""
        profiles = {null: motif_profile(mask, null, self.samples, self.seed) for null in nulls}
        table = pd.concat(profiles, names=["null", "motif"])
        return table[["count", "frequency", "z", "p", "plausible"]].reset_index()


def describe(mask: Tensor | None) -> dict[str, float]:
    """The columns `density` and `reciprocity`."""
    if mask is None:
        return {"density": 0.0, "reciprocity": 0.0}
    return {"density": mask_density(mask), "reciprocity": reciprocity(mask)}


def pack_mask(mask: Tensor) -> str:
    """A mask as text: its size, a colon, and its bits in base64."""
    return f"{len(mask)}:{base64.b64encode(np.packbits(mask.numpy()).tobytes()).decode()}"


def unpack_mask(edges: str) -> Tensor:
    """The mask in a table's `edges` column."""
    size, bits = edges.split(":")
    flat = np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8), count=int(size) ** 2)
    return torch.from_numpy(flat.reshape(int(size), -1) > 0)
