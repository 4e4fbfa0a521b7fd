"""The layers in plain PyTorch: any device, any dtype, and the reference for every fast path."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from msnn import neurons
from msnn.neurons import AdaptiveState, LIFState, Neuron

Variables = dict[str, Tensor]  # a layer's state variables, by name
Step = Callable[..., tuple[Tensor, Any]]  # like `lif_step` or `adaptive_step`


def scan(
    step: Step,
    rest: Any,
    currents: Tensor,
    neuron: Neuron,
    traces: Variables | None = None,
    state: Variables | None = None,
) -> Tensor:
    """Run neurons through `currents` (time, ...) and return their spikes.

    `rest` is the named tuple of their state variables. `traces` receives each at every step.
    The neurons start from `state`, or from rest if it is empty, and leave their last state in it.
    """
    now = rest._make(
        state[name].to(currents) if state else torch.zeros_like(currents[0])
        for name in rest._fields
    )
    spikes, states = [], []
    for current in currents.unbind():
        fired, now = step(current, now, neuron)
        spikes.append(fired)
        if traces is not None:
            states.append(now)
    if traces is not None:
        traces.update(zip(rest._fields, map(torch.stack, zip(*states, strict=True)), strict=True))
    if state is not None:
        state.update({name: x.detach() for name, x in zip(rest._fields, now, strict=True)})
    return torch.stack(spikes)


def convolve(
    spikes: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    neuron: Neuron,
    traces: Variables | None = None,
    state: Variables | None = None,
) -> tuple[Tensor, Tensor]:
    """Convolution, LIF neurons and 2x2 pooling of spikes (time, batch, [colours,] height, width).

    Returns the features less `centre`, (time, batch, features) with channels last, and their mean
    rate, (batch, features).
    """
    frames = spikes.to(weight.dtype).reshape(-1, weight.shape[1], *spikes.shape[-2:])
    currents = F.conv2d(frames, weight, bias, padding="same").unflatten(0, spikes.shape[:2])
    fired = scan(neurons.lif_step, LIFState, currents, neuron, traces, state)
    pooled = F.avg_pool2d(fired.flatten(0, 1), 2)
    features = pooled.permute(0, 2, 3, 1).reshape(*spikes.shape[:2], -1)
    return features - centre, features.mean(0)


def project(features: Tensor, weight: Tensor, centre: Tensor | None = None) -> Tensor:
    """The current of (time, batch, features), less any centre, through (neurons, features)."""
    return F.linear(features if centre is None else features.to(centre) - centre, weight)


def integrate(
    currents: Tensor,
    weight: Tensor | None,
    neuron: Neuron,
    traces: Variables | None = None,
    state: Variables | None = None,
    cell: Step | None = None,
) -> Tensor:
    """The integration layer's spikes. `weight[i, j]` is the synapse i -> j, already masked.

    A `cell` takes the place of `adaptive_step`, and its `State` that of `AdaptiveState`.
    """
    update = neurons.adaptive_step if cell is None else cell

    def step(current: Tensor, now: Any, neuron: Neuron) -> tuple[Tensor, Any]:
        recurrent = torch.zeros_like(current) if weight is None else now.spikes @ weight
        return update(current, recurrent, now, neuron)

    return scan(step, getattr(cell, "State", AdaptiveState), currents, neuron, traces, state)
