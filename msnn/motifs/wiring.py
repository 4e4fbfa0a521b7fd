"""Learning a mask."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from msnn.checks import check_counts, check_shares
from msnn.seeding import stream, uniform


class Wiring(nn.Module):
    """A mask that learns: each edge has a score, and exists while that is positive.

    Args:
        neurons: The size of the network.
        density: If given, that share of the edges exists instead: those with the highest scores.
        seed: Draws the first scores.
    """

    def __init__(self, neurons: int = 200, density: float | None = None, seed: int = 0) -> None:
        super().__init__()
        check_counts(neurons=neurons)
        if density is not None:
            check_shares(density=density)
        self.budget = None if density is None else round(density * neurons * (neurons - 1))
        # The first scores are small, so that a few steps of learning outweigh them.
        self.scores = nn.Parameter(uniform(stream(seed, "wiring"), 0.01, neurons, neurons))

    @property
    def mask(self) -> Tensor:
        """The edges that exist now."""
        scores = self.scores.detach().clone().fill_diagonal_(-torch.inf)
        if self.budget is None:
            return scores > 0
        best = scores.flatten().topk(self.budget, sorted=False).indices
        chosen = scores.new_zeros(scores.numel(), dtype=torch.bool)
        return chosen.index_fill_(0, best, True).view_as(scores)

    def forward(self, mask: Tensor) -> Tensor:
        """Return the values of `mask`, with its gradient passed straight through to the scores."""
        return mask + (self.scores - self.scores.detach())

    @contextmanager
    def attached(self, net: Any) -> Iterator[None]:
        """For one step, let the gradient of `net.mask` reach the scores; then update its edges."""
        mask = net.mask
        try:
            net.mask = self(mask)
            yield
        finally:
            net.mask = mask  # first, since the next line can fail with the GPU
            mask.copy_(self.mask)
