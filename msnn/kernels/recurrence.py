"""`plain.integrate` fused for the CPU: a few examples at a time run through every step."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels.compiler import inline, kernel
from msnn.kernels.plain import Variables
from msnn.kernels.vector import LANES, fill, load, load_whole, store
from msnn.neurons import AdaptiveState, Neuron, adaptive_step, boxcar, leak

GROUP = 8  # examples that share each load of a weight
FORWARD, RECURRENT, ADAPTATION = range(3)


class Integrate(torch.autograd.Function):
    """Arguments and result as `plain.integrate`. The weights' gradient is a product in `dtype`."""

    @staticmethod
    def forward(
        ctx: Any,
        currents: Tensor,
        weight: Tensor | None,
        neuron: Neuron,
        dtype: torch.dtype,
        state: Variables | None,
    ) -> Tensor:
        spikes, states = torch.empty(currents.shape), torch.empty(3, *currents.shape)
        states[RECURRENT, : None if weight is None else 1] = 0  # where no product will write
        _forward(-(-spikes.shape[1] // GROUP), currents, _panels(weight), neuron, states, spikes)
        ctx.save_for_backward(weight, states, spikes)
        ctx.options = neuron, dtype
        if state is not None:
            state.update(AdaptiveState._make([*states[:, -1], spikes[-1].detach()])._asdict())
        return spikes

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_spikes: Tensor) -> tuple[Any, ...]:
        (weight, states, spikes), (neuron, dtype) = ctx.saved_tensors, ctx.options
        d_forward, d_recurrent = d_voltages = torch.empty(2, *spikes.shape)
        # Until step t is done, d_recurrent[t] holds what its spikes did through the synapses.
        d_recurrent[0 if weight is None else -1 :] = 0
        panels = _panels(None if weight is None else weight.T)
        _backward(
            -(-spikes.shape[1] // GROUP), d_spikes, panels, neuron, states, spikes, d_voltages
        )
        if weight is None:
            return d_forward, None, None, None, None
        sent, felt = (x.flatten(0, 1).to(dtype) for x in (spikes[:-1], d_recurrent[1:]))
        return d_forward, (sent.T @ felt).float(), None, None, None


def _panels(weight: Tensor | None) -> Tensor:
    """A matrix cut into strips one vector wide, each of which is then read in order."""
    if weight is None:
        return torch.empty(0, 0, LANES)
    return F.pad(weight, (0, -len(weight) % LANES)).unflatten(1, (-1, LANES)).transpose(0, 1)


@inline
def _multiply(rows: Any, first: int, panels: Any, out: Any) -> None:
    """`out = rows @ matrix` for the group of rows that starts at `first`."""
    last = len(rows) - 1  # a short group repeats its last row
    i0, i1, i2, i3 = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    i4, i5, i6 = min(first + 4, last), min(first + 5, last), min(first + 6, last)
    i7 = min(first + 7, last)
    for strip in range(len(panels)):
        # Eight named sums, because only names stay in registers.
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = fill(0.0)
        for k in range(panels.shape[1]):
            w = load_whole(panels, (strip, k, 0))
            s0, s1 = s0 + rows[i0, k] * w, s1 + rows[i1, k] * w
            s2, s3 = s2 + rows[i2, k] * w, s3 + rows[i3, k] * w
            s4, s5 = s4 + rows[i4, k] * w, s5 + rows[i5, k] * w
            s6, s7 = s6 + rows[i6, k] * w, s7 + rows[i7, k] * w
        for i, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            store(out, (min(first + i, last), strip * LANES), total)


@inline
def _step(
    currents: Any, panels: Any, neuron: Neuron, t: int, first: int, states: Any, spikes: Any
) -> None:
    if t > 0:
        _multiply(spikes[t - 1], first, panels, states[RECURRENT, t])
    zero = fill(0.0)
    for b in range(first, min(first + GROUP, spikes.shape[1])):
        for n in range(0, spikes.shape[2], LANES):
            state = AdaptiveState(zero, zero, zero, zero)
            if t > 0:
                state = AdaptiveState(
                    load(states, (FORWARD, t - 1, b, n)),
                    load(states, (RECURRENT, t - 1, b, n)),
                    load(states, (ADAPTATION, t - 1, b, n)),
                    load(spikes, (t - 1, b, n)),
                )
            current, recurrent = load(currents, (t, b, n)), load(states, (RECURRENT, t, b, n))
            fired, state = adaptive_step(current, recurrent, state, neuron)
            store(states, (FORWARD, t, b, n), state.forward_voltage)
            store(states, (ADAPTATION, t, b, n), state.adaptation)
            store(spikes, (t, b, n), fired)


@kernel
def _forward(
    group: int, currents: Any, panels: Any, neuron: Neuron, states: Any, spikes: Any
) -> None:
    for t in range(len(spikes)):
        _step(currents, panels, neuron, t, group * GROUP, states, spikes)


@inline
def _step_back(
    d_spikes: Any,
    panels: Any,
    neuron: Neuron,
    t: int,
    first: int,
    states: Any,
    spikes: Any,
    d_voltages: Any,
) -> None:
    steps, batch, neurons = spikes.shape
    if t + 1 < steps:
        _multiply(d_voltages[RECURRENT, t + 1], first, panels, d_voltages[RECURRENT, t])
    for b in range(first, min(first + GROUP, batch)):
        for n in range(0, neurons, LANES):
            d_fired = load(d_spikes, (t, b, n)) + load(d_voltages, (RECURRENT, t, b, n))
            d_kept = fill(0.0)
            if t + 1 < steps:  # the leak is linear in the voltage, so it is its own derivative
                d_next = load(d_voltages, (FORWARD, t + 1, b, n))
                d_kept = leak(d_next, load(spikes, (t, b, n)), neuron)
            for channel in (FORWARD, RECURRENT):
                slope = boxcar(load(states, (channel, t, b, n)), neuron)
                store(d_voltages, (channel, t, b, n), d_fired * slope + d_kept)


@kernel
def _backward(
    group: int,
    d_spikes: Any,
    panels: Any,
    neuron: Neuron,
    states: Any,
    spikes: Any,
    d_voltages: Any,
) -> None:
    for t in range(len(spikes) - 1, -1, -1):
        _step_back(d_spikes, panels, neuron, t, group * GROUP, states, spikes, d_voltages)
