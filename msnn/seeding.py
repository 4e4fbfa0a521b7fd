"""Independent streams of random numbers from one seed."""

import zlib

import numpy as np
import torch
from torch import Tensor


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """The generator that belongs to this seed and purpose.

    With a stream for each purpose, two runs that differ in one thing (a mask, a sense, a noise
    level) still share every other random choice, so their results are paired.
    """
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng([zlib.crc32("/".join(map(str, purpose)).encode()), seed])


def derive(seed: int, *purpose: str | int) -> int:
    """A seed of its own for this purpose."""
    return int(stream(seed, *purpose).integers(2**63))


def or_fresh(seed: int | None) -> int:
    """This seed or, for None, a new one that follows `torch.manual_seed`."""
    return int(torch.randint(2**62, (), device="cpu")) if seed is None else seed


def uniform(random: np.random.Generator, bound: float, *shape: int) -> Tensor:
    """Random numbers between -bound and bound."""
    return torch.from_numpy((2 * random.random(shape, np.float32) - 1) * np.float32(bound))
