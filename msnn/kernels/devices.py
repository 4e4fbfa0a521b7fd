"""Where a network computes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from msnn.kernels.graph import Step, replayed

Device = str | torch.device | None


def pick_device(net: Any, device: Device) -> torch.device:
    """The device asked for; else a GPU, the network's own before any other; else the CPU."""
    if device is None:
        device = "cuda" if net.bias.is_cpu and torch.cuda.is_available() else net.bias.device
    return torch.device(device)


@contextmanager
def running(
    net: Any, device: Device, training: bool, wiring: nn.Module | None = None
) -> Iterator[Callable[[Step], Step]]:
    """Move a network to its device and set its mode, and afterwards put both back.

    Yields a function that prepares a step to take its spikes and labels from the CPU.
    """
    device, was_training = pick_device(net, device), net.training
    homes = {module: next(module.parameters()).device for module in (net, wiring) if module}
    was_deterministic = torch.backends.cudnn.deterministic

    @torch.inference_mode(False)  # weights copied in that mode could never be trained again
    def place(away: bool) -> None:
        for module, home in homes.items():
            if device != home:
                module.to(device if away else home)

    def prepare(step: Step) -> Step:
        if net.backend == "graph" and device.type == "cuda":
            step = replayed(step, device)
        return lambda spikes, labels: step(
            {name: x.to(device) for name, x in spikes.items()}, labels.to(device)
        )

    try:
        place(away=True)
        net.train(training)
        # cuDNN's quickest methods would give the same seed different results.
        torch.backends.cudnn.deterministic = True
        yield prepare
    finally:
        torch.backends.cudnn.deterministic = was_deterministic
        place(away=False)
        net.train(was_training)
