"""`encoding.bernoulli` on a GPU. A hash draws the spikes, so a graph has no generator to replay."""

import numpy as np
import torch
from torch import Tensor

# SplitMix64's constants, as signed numbers: its stride, and each round's shift and factor.
STRIDE = 0x9E3779B97F4A7C15 - 2**64
ROUNDS = (30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1)


def plan(rates: Tensor, steps: int, random: np.random.Generator, streamed: bool) -> tuple:
    """All that a GPU needs of `bernoulli`'s arguments: the rates with time first, and a seed."""
    frames = rates.swapaxes(0, 1) if streamed else rates[None]
    return frames.contiguous(), torch.tensor([int(random.integers(2**63))], device="cpu")


def draw(steps: int, frames: Tensor, seed: Tensor) -> Tensor:
    """The spikes for a `plan`. Each takes 15 random bits, as on the CPU, so a word serves four."""
    limits = (frames * 2**15 + 0.5).int().expand(max(steps, len(frames)), *frames.shape[1:])
    words = seed + STRIDE * torch.arange(limits.numel() // 4 + 1, device=seed.device)
    for shift, factor in ROUNDS:
        words = (words ^ (words >> shift) & (2 ** (64 - shift) - 1)) * factor  # an unsigned shift
    return (words.view(torch.int16)[: limits.numel()] & 0x7FFF).view(limits.shape) < limits
