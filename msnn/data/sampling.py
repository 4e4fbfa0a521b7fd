"""Random pairing, noise levels and hold-out sets."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor


def assign(
    wanted: np.ndarray, labels: np.ndarray, pool: np.ndarray, random: Generator
) -> np.ndarray:
    """A row from the pool for each wanted label, all of them used equally often."""
    rows = np.empty(len(wanted), np.int64)
    for label in np.unique(wanted):
        if not len(offered := pool[labels[pool] == label]):
            raise ValueError(
                f"No recording of class {label} is left. Keep more speakers, or split nearer 0.5."
            )
        rows[wanted == label] = np.resize(random.permutation(offered), (wanted == label).sum())
    return rows


def hold_out(groups: np.ndarray, labels: np.ndarray, share: float, random: Generator) -> np.ndarray:
    """Which examples to hold out: a share of the groups, class by class if none mixes classes."""
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    classes, held = labels[firsts], np.zeros(len(firsts), bool)
    if (classes[group_of] != labels).any():
        classes[:] = 0
    for label in np.unique(classes):
        members = random.permutation(np.flatnonzero(classes == label))
        held[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    if not held.any() or not 0 < round(share * len(held)) < len(held):
        raise ValueError(
            f"A share of {share} would leave one side of the split with none of the {len(held)} "
            "groups or examples. Use a share nearer 0.5, or more of them in each class."
        )
    return held[group_of]


def draw_levels(levels: tuple[float, ...], batch: Tensor, random: Generator) -> Tensor | float:
    """One of the levels for each example of a batch."""
    if len(levels) == 1:
        return levels[0]
    shape = (len(batch),) + (1,) * (batch.ndim - 1)
    return torch.from_numpy(random.choice(np.array(levels, np.float32), shape))
