"""Adam, with a learning rate for each kind of weight."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from msnn.checks import is_finite
from msnn.kernels.graph import Adam

WARM_UP, LATER_WARM_UP = 10, 3  # steps, for a new network and for one that has been trained


@dataclass(frozen=True)
class Rates:
    """Peak learning rates, chosen on validation data. They warm up, then fall linearly to 0."""

    filters: float = 3e-3  #: of the convolutions
    projection: float = 8e-2  #: from a sense's features; divided by the root of their number
    recurrent: float = 3e-3  #: between integration neurons
    readout: float = 2e-2  #: from those to the classes
    other: float = 3e-3  #: biases, the scores of a `Wiring` and the parameters of a cell

    def of(self, name: str, weight: Tensor) -> float:
        """The peak rate for the parameter of this name."""
        kind = "other" if name.startswith("cell.") else name.rpartition(".")[2]
        rate = vars(self).get(kind, self.other)
        return rate / math.sqrt(weight.shape[-1]) if kind == "projection" else rate


class Optimiser:
    """`torch.optim.Adam` over named weights. `rates` is a `Rates`, or one constant rate for all.

    The schedule is kept in tensors, so that a CUDA graph can replay a step.
    """

    def __init__(
        self, weights: dict[str, Tensor], rates: Rates | float, steps: int, is_new: bool = True
    ) -> None:
        self.weights, self.warm_up = list(weights.values()), WARM_UP if is_new else LATER_WARM_UP
        self.steps = steps if isinstance(rates, Rates) else None
        peaks = [rates.of(*item) if isinstance(rates, Rates) else rates for item in weights.items()]
        if not peaks or not all(is_finite(peak) and peak >= 0 for peak in peaks):
            raise ValueError(f"Give a learning rate from 0 up, and weights to learn, not {rates}.")
        by_peak: dict[float, list[Tensor]] = {}  # each of Adam's groups costs time at every step
        for weight, peak in zip(self.weights, peaks, strict=True):
            by_peak.setdefault(peak, []).append(weight)
        self.peaks = torch.tensor([*by_peak], dtype=torch.float32).to(self.weights[0].device)
        self.rates, self.done = self.peaks.clone(), self.peaks.new_zeros(())
        groups = [{"params": x, "lr": self.rates[n]} for n, x in enumerate(by_peak.values())]
        self.adam = Adam(groups, fused=True, capturable=self.peaks.is_cuda)

    def step(self, loss: Tensor | None) -> None:
        """Move every weight that the loss depends on."""
        if self.steps is not None:
            share = ((self.done + 1) / self.warm_up).clamp(max=1) * (1 - self.done / self.steps)
            self.rates.copy_(self.peaks * share)
        self.done += 1
        if loss is not None and loss.requires_grad:
            self.adam.zero_grad()
            loss.backward(inputs=self.weights)
            self.adam.step()
            self.adam.zero_grad()  # frees the memory
        torch.clear_autocast_cache()  # or autocast would go on with the old weights
