"""`plain.convolve` fused for the CPU, never storing a (time, batch, channel, height, width) tensor.

Spikes are bits, so five neighbours in a column make a 5-bit code, and the 5x5 convolution is five
look-ups in a table of partial sums. Four neurons that pool together run through all of time in
registers, `LANES` channels at once. Each step leaves a byte that counts their spikes, and one with
two flags for each: whether it fired, and its `boxcar`. The backward pass takes a frame of the
voltages' gradients back through time, and each input spike adds the patch around it to a sum.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba.cpython.unsafe.numbers import trailing_zeros
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels.compiler import inline, kernel, large
from msnn.kernels.vector import BLOCK, LANES, bit, fill, load, nonzero, registers, store, vectors
from msnn.neurons import LIFState, boxcar, heaviside, leak, lif_step

SIZE, MARGIN, TAPS, POOL = 5, 2, 25, 4
BITS = (torch.arange(2**SIZE)[:, None] >> torch.arange(SIZE) & 1).float()  # by code and row


class Convolve(torch.autograd.Function):
    """Spikes (time, batch, colours, height, width) to `Features.counts` and their mean rate.

    A third result, of zeros that take no memory, receives the features' gradient.
    """

    @staticmethod
    def forward(ctx: Any, spikes: Tensor, weight: Tensor, bias: Tensor, *options: Any) -> Any:
        neuron, dtype, state, learning = options
        steps, batch, colours, height, width = spikes.shape
        grid = batch, height // 2, width // 2, len(bias)
        codes = torch.zeros(batch * grid[1], steps, colours, 2, width + SIZE - 1, dtype=torch.uint8)
        blocks = F.pad(weight.transpose(0, 3), (0, -len(bias) % LANES)).unflatten(3, (-1, LANES))
        table = BITS @ blocks.permute(3, 1, 0, 2, 4)  # by block, colour, column and code
        counts, flags = (
            large(x, steps, *grid[1:], dtype=torch.uint8) for x in (batch, batch * learning)
        )
        rate, new = torch.empty(grid), torch.zeros if height % 2 or width % 2 else large
        last = [new(batch, height, width, len(bias), dtype=x) for x in (torch.float32, torch.bool)]
        first = state["voltage"].movedim(1, 3).to(rate).expand_as(last[0]) if state else last[0][:0]
        _forward(len(codes), spikes, codes, table, bias, neuron, first, *last, counts, flags, rate)
        state.update(voltage=last[0].movedim(3, 1), spikes=last[1].movedim(3, 1))
        ctx.save_for_backward(F.pad(spikes, [MARGIN] * 4) if learning else None, flags)
        ctx.set_materialize_grads(False)
        ctx.neuron, counts = neuron, counts.flatten(2)
        return counts, rate.flatten(1), torch.zeros((), dtype=dtype).expand_as(counts)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, _: Any, d_rate: Tensor | None, d_features: Tensor | None) -> Any:
        spikes, flags = ctx.saved_tensors
        steps, batch, colours, height, width = spikes.shape
        grid = batch, *flags.shape[2:]
        d_rate = torch.zeros(grid) if d_rate is None else d_rate.reshape(grid) / steps
        d_features = (torch.empty(0) if d_features is None else d_features).reshape(
            -1, *flags.shape[1:]
        )
        # Each example has its own sums, so that threads never meet. The last is for the bias.
        sums = torch.zeros(batch, -(-grid[3] // LANES), colours * TAPS + 1, LANES)
        frames = torch.empty(batch, height, width, LANES)
        _backward(batch, flags, d_features, d_rate, ctx.neuron, spikes.flatten(3), frames, sums)
        d_weights = sums.sum(0).mT.flatten(0, 1)[: grid[3]]
        return None, d_weights[:, :-1].unflatten(1, (-1, SIZE, SIZE)), d_weights[:, -1], *[None] * 4


@kernel
def _forward(task: int, arguments: Any) -> None:
    inputs, codes, table, bias, neuron, first, voltage, fired, counts, flags, rate = arguments
    steps, (b, y) = len(inputs), divmod(task, rate.shape[1])
    for t, colour, i in np.ndindex((steps, table.shape[1], 2)):  # code this task's two rows
        for x in range(0, inputs.shape[4], LANES):
            bits, top = fill(0.0), 2 * y + i - MARGIN
            for row in range(max(0, -top), min(SIZE, inputs.shape[3] - top)):
                bits += float(1 << row) * load(inputs, (t, b, colour, top + row, x))
            store(codes, (task, t, colour, i, x + MARGIN), bits)
    for x in range(rate.shape[2]):
        for block in range(len(table)):
            channel, total, voltages, currents = block * LANES, fill(0.0), registers(), registers()
            start = load(bias, (channel,))
            for i in range(POOL):
                if len(first):  # else the neurons start from rest
                    voltages[i] = load(first, (b, 2 * y + i // 2, 2 * x + i % 2, channel))
            for t in range(steps):
                for i in range(POOL):
                    currents[i] = start
                for colour in range(table.shape[1]):
                    sums = vectors(table, (block, colour, 0, 0, 0))
                    for i in range(POOL):
                        for column in range(SIZE):
                            code = codes[task, t, colour, i // 2, 2 * x + i % 2 + column]
                            currents[i] += sums[(column << SIZE) + code]
                count = bits = fill(0.0)
                for i in range(POOL - 1, -1, -1):
                    before = LIFState(voltages[i], heaviside(voltages[i], neuron))
                    voltages[i], spikes = lif_step(currents[i], before, neuron)[1]
                    count += spikes
                    bits = 4.0 * bits + (2.0 * boxcar(voltages[i], neuron) + spikes)
                store(counts, (b, t, y, x, channel), count)
                if len(flags):
                    store(flags, (b, t, y, x, channel), bits)
                total += count
            store(rate, (b, y, x, channel), total * (1 / POOL / steps))
            for i in range(POOL):
                where = b, 2 * y + i // 2, 2 * x + i % 2, channel
                store(voltage, where, voltages[i])
                store(fired, where, heaviside(voltages[i], neuron))


@inline
def _step_back(t: int, b: int, channel: int, frame: Any, arguments: Any) -> Any:
    """Take a frame of the voltages' gradients one step back in time, and return its sum."""
    (flags, d_features, d_mean, neuron), total = arguments[:4], fill(0.0)
    for y in range(flags.shape[2]):
        for x in range(flags.shape[3]):
            bits, d_pooled = load(flags, (b, t, y, x, channel)), load(d_mean, (b, y, x, channel))
            if len(d_features):  # a local rule judges only the rate
                d_pooled += load(d_features, (b, t, y, x, channel))
            d_sum = fill(0.0)
            for i in range(POOL):
                d_voltage = vectors(frame, (2 * y + i // 2 + MARGIN, 2 * x + i % 2 + MARGIN, 0))
                # The leak is linear in the voltage, so it is its own derivative.
                d_kept = leak(d_voltage[0], bit(bits, 2 * i), neuron)
                d_voltage[0] = d_pooled * (1 / POOL) * bit(bits, 2 * i + 1) + d_kept
                d_sum += d_voltage[0]
            total += d_sum
    return total


@kernel
def _backward(b: int, arguments: Any) -> None:
    spikes, frames, sums = arguments[4:]
    frame, width = vectors(frames, (b, 0, 0, 0)), frames.shape[2]
    for block in range(sums.shape[1]):
        frames[b], d_weights = 0, vectors(sums, (b, block, 0, 0))
        for t in range(len(spikes) - 1, -1, -1):
            d_weights[sums.shape[2] - 1] += _step_back(t, b, block * LANES, frames[b], arguments)
            for colour in range(spikes.shape[2]):
                taps = registers()
                for first in range(0, spikes.shape[3], BLOCK):
                    events = nonzero(spikes, (t, b, colour, first))
                    while events:
                        corner = first + trailing_zeros(events) - MARGIN * (width + 1)
                        events &= events - 1
                        for row in range(SIZE):
                            for column in range(SIZE):
                                taps[row * SIZE + column] += frame[corner + row * width + column]
                for k in range(TAPS):
                    d_weights[colour * TAPS + k] += taps[TAPS - 1 - k]
