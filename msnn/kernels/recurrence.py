"""`plain.integrate` fused for the CPU: each thread takes its examples through every step."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels import events
from msnn.kernels.compiler import inline, kernel, large
from msnn.kernels.vector import BLOCK, LANES, load, store
from msnn.neurons import AdaptiveState, adaptive_step, boxcar, leak

FORWARD, RECURRENT, ADAPTATION, SPIKES = range(4)  # the fields of `AdaptiveState`


class Integrate(torch.autograd.Function):
    """Arguments and result as `plain.integrate`. `paired` is as in `events`."""

    @staticmethod
    def forward(ctx: Any, currents: Tensor, weight: Tensor | None, *options: Any) -> Tensor:
        (neuron, paired, state), (steps, batch, size) = options, currents.shape
        states = large(4, 1 + steps, batch, size)
        states[:, 0] = torch.stack([state[x] for x in AdaptiveState._fields]) if state else 0
        sent = _run(_forward, states[SPIKES, 0], weight, paired, currents, states, neuron)
        ctx.save_for_backward(weight, states, sent)
        ctx.options = neuron, paired
        state.update(zip(AdaptiveState._fields, states[:, -1].clone(), strict=True))
        return states[SPIKES, 1:].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_spikes: Tensor) -> tuple[Tensor | None, ...]:
        (weight, states, sent), (neuron, paired) = ctx.saved_tensors, ctx.options
        d_forward, size, d_weight = large(*states[0].shape), d_spikes.shape[2], None
        d_forward[-1], back = 0, None if weight is None else weight.T
        d_sums = _run(_backward, d_forward[-1], back, paired, d_spikes, states, neuron, d_forward)
        if ctx.needs_input_grad[1]:
            d_weight = events.multiply(events.arranged(sent.T), d_sums, large(size, size), paired)
        return d_forward[:-1], d_weight, None, None, None


def _run(steps: Any, start: Tensor, weight: Tensor | None, paired: bool, *arguments: Any) -> Tensor:
    """Run a kernel that sends spikes, or gradients, through the weights. Return what was sent."""
    (batch, size), dtype = start.shape, torch.bfloat16 if paired else torch.float32
    sent = torch.zeros(len(arguments[0]) + 1, batch, size + size % 2, dtype=dtype)
    sent[0, :, :size] = start
    matrix = torch.empty(0, 0) if weight is None else events.arranged(weight, paired, strips=True)
    parts, sums = min(batch, torch.get_num_threads()), torch.empty(batch, matrix.shape[1])
    steps(parts, parts, events.entries(sent, paired), matrix, sums, sent, *arguments)
    return sent[:-1].flatten(0, 1)[:, :size]


@inline
def _send(part: int, t: int, parts: int, sent: Any, matrix: Any, sums: Any) -> range:
    """`sums = sent[t] @ matrix` for this part's examples, which are returned."""
    top, bottom = len(sums) * part // parts, len(sums) * (part + 1) // parts
    rows, sums[top:bottom] = sent[t, top:bottom], 0
    for left in range(0, matrix.shape[1], events.STRIP):
        for first in range(0, len(matrix), BLOCK):
            events.add_product(rows, first, matrix[first:, left:], sums[top:, left:])
    return range(top, bottom)


@kernel
def _forward(part: int, arguments: Any) -> None:
    sums, sent, currents, states, neuron = arguments[3:]
    for t in range(len(currents)):
        for b in _send(part, t, *arguments[:4]):
            for n in range(0, currents.shape[2], LANES):
                before = AdaptiveState(
                    load(states, (FORWARD, t, b, n)),
                    load(states, (RECURRENT, t, b, n)),
                    load(states, (ADAPTATION, t, b, n)),
                    load(states, (SPIKES, t, b, n)),
                )
                current, recurrent = load(currents, (t, b, n)), load(sums, (b, n))
                spikes, now = adaptive_step(current, recurrent, before, neuron)
                for field in range(len(now)):
                    store(states, (field, t + 1, b, n), now[field])
                store(sent, (t + 1, b, n), spikes)


@kernel
def _backward(part: int, arguments: Any) -> None:
    sums, d_recurrent, d_spikes, states, neuron, d_forward = arguments[3:]
    for t in range(len(d_spikes) - 1, -1, -1):
        for b in _send(part, t + 1, *arguments[:4]):
            for n in range(0, d_spikes.shape[2], LANES):
                d_fired = load(d_spikes, (t, b, n)) + load(sums, (b, n))
                # The leak is linear in the voltage, so it is its own derivative.
                fired = load(states, (SPIKES, t + 1, b, n))
                d_kept = leak(load(d_forward, (t + 1, b, n)), fired, neuron)
                slope = boxcar(load(states, (FORWARD, t + 1, b, n)), neuron)
                store(d_forward, (t, b, n), d_fired * slope + d_kept)
                slope = boxcar(load(states, (RECURRENT, t + 1, b, n)), neuron)
                store(d_recurrent, (t, b, n), d_fired * slope + d_kept)
