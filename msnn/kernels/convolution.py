"""`plain.convolve` fused for the CPU, never storing a (time, batch, channel, height, width) tensor.

Spikes are bits, so five neighbours in a column make a 5-bit code, and the 5x5 convolution is five
look-ups in a table of partial sums. Four neurons that pool together run through all of time in
registers, `LANES` channels at once. The backward pass runs them again instead of remembering.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels.compiler import inline, kernel, large
from msnn.kernels.plain import Variables
from msnn.kernels.vector import LANES, fill, load, load_whole, store, store_whole
from msnn.neurons import LIFState, Neuron, boxcar, fire, heaviside, leak, lif_step

SIZE = 5
# Most columns are silent. With one code for that, the backward pass would queue up to add to one
# entry, so there are four more, one for each neuron of a pool.
SILENT = 2**SIZE
CODES = SILENT + 4
# BITS[row, code] says whether that row of the column spiked.
BITS = F.pad((torch.arange(SILENT) >> torch.arange(SIZE)[:, None] & 1).float(), (0, 4))


class Convolve(torch.autograd.Function):
    """Arguments and results as `plain.convolve`; spikes are boolean, and features are `dtype`."""

    @staticmethod
    def forward(
        ctx: Any,
        spikes: Tensor,
        weight: Tensor,
        bias: Tensor,
        centre: Tensor,
        neuron: Neuron,
        dtype: torch.dtype,
        state: Variables | None,
    ) -> tuple[Tensor, Tensor]:
        steps, batch, height, width = spikes.shape
        grid = (height // 2, width // 2, len(bias))
        codes = torch.zeros(batch, height, steps, width + SIZE - 1, dtype=torch.uint8)
        table = torch.empty(-(-len(bias) // LANES), SIZE * CODES * LANES)
        features = large(steps, batch, len(centre), dtype=dtype)
        rate = torch.empty(batch, len(centre))
        last = torch.zeros(batch, height, width, len(bias))
        outputs = features.view(steps, batch, *grid), rate.view(batch, *grid), last
        _tabulate(len(table), weight[:, 0].permute(1, 2, 0), bias, table)
        _encode(batch, spikes.view(torch.uint8), codes)
        _forward(batch * grid[0], codes, table, centre.view(grid), neuron, *outputs)
        ctx.saved = codes, table, neuron, grid, dtype
        if state is not None:
            voltage = last.permute(0, 3, 1, 2)
            state.update(voltage=voltage, spikes=heaviside(voltage, neuron))
        ctx.set_materialize_grads(False)
        return features, rate

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor | None, d_rate: Tensor | None) -> tuple[Any, ...]:
        codes, table, neuron, grid, dtype = ctx.saved
        batch, steps = len(codes), codes.shape[2]
        if d_features is None:  # a local rule: only the rate is judged
            d_features = torch.empty(0, batch, *grid, dtype=dtype)
        if d_rate is None:
            d_rate = torch.zeros(batch, *grid)
        d_table = torch.zeros(batch, *table.shape)  # one for each example, so threads never meet
        gradients = d_features.reshape(len(d_features), batch, *grid), d_rate.reshape(batch, *grid)
        _backward(
            batch, codes, table, neuron, *gradients, torch.empty(batch, steps, 5 * LANES), d_table
        )
        d_sums = d_table.sum(0).view(-1, SIZE, CODES, LANES).permute(0, 3, 1, 2).flatten(0, 1)
        d_sums = d_sums[: grid[-1]]  # (channel, column, code)
        return None, (BITS @ d_sums.mT)[:, None], d_sums[:, 0].sum(1), None, None, None, None


@inline
def _entry(column: int, code: int) -> int:
    return (column * CODES + code) * LANES


@kernel
def _tabulate(block: int, weight: Any, bias: Any, table: Any) -> None:
    """What each column of the filter adds for each code. The first also carries the bias."""
    for column in range(SIZE):
        start = load(bias, (block * LANES,)) if column == 0 else fill(0.0)
        for code in range(CODES):
            store_whole(table, (block, _entry(column, code)), start)
        for row in range(SIZE):
            synapse = load(weight, (row, column, block * LANES))
            for code in range(1 << row):
                without = load_whole(table, (block, _entry(column, code)))
                store_whole(table, (block, _entry(column, code + (1 << row))), without + synapse)


@kernel
def _encode(b: int, spikes: Any, codes: Any) -> None:
    """Fill example b's codes (height, time, padded width), which start as zeros."""
    steps, _, height, width = spikes.shape
    for y in range(height):
        for t in range(steps):
            line = codes[b, y, t]
            for row in range(max(0, 2 - y), min(SIZE, height + 2 - y)):
                source = spikes[t, b, y + row - 2]
                for x in range(width):
                    line[x + 2] |= source[x] << row
    for y in range(height):
        for t in range(steps):
            line = codes[b, y, t]
            for x in range(len(line)):
                line[x] = line[x] or SILENT + 2 * (y & 1) + (x & 1)


@inline
def _step(codes: Any, x: int, sums: Any, state: Any, neuron: Neuron) -> Any:
    current = load_whole(sums, (_entry(0, codes[x]),))
    for column in range(1, SIZE):
        current = current + load_whole(sums, (_entry(column, codes[x + column]),))
    return lif_step(current, state, neuron)[1]


@inline
def _step_pool(codes: Any, y: int, x: int, t: int, sums: Any, pool: Any, neuron: Neuron) -> Any:
    """One step of the four neurons in the pool at (y, x)."""
    top, bottom = codes[2 * y, t], codes[2 * y + 1, t]
    return (
        _step(top, 2 * x, sums, pool[0], neuron),
        _step(top, 2 * x + 1, sums, pool[1], neuron),
        _step(bottom, 2 * x, sums, pool[2], neuron),
        _step(bottom, 2 * x + 1, sums, pool[3], neuron),
    )


@inline
def _resting_pool() -> Any:
    rest = LIFState(fill(0.0), fill(0.0))
    return rest, rest, rest, rest


@kernel
def _forward(
    task: int,
    codes: Any,
    table: Any,
    centre: Any,
    neuron: Neuron,
    features: Any,
    rate: Any,
    last: Any,
) -> None:
    steps, (b, y) = len(features), divmod(task, len(centre))
    codes = codes[b]
    for x in range(centre.shape[1]):
        for block in range(len(table)):
            channel, sums = block * LANES, table[block]
            mean, total, pool = load(centre, (y, x, channel)), fill(0.0), _resting_pool()
            for t in range(steps):
                pool = _step_pool(codes, y, x, t, sums, pool, neuron)
                count = (pool[0].spikes + pool[1].spikes) + (pool[2].spikes + pool[3].spikes)
                store(features, (t, b, y, x, channel), 0.25 * count - mean)
                total = total + count
            store(rate, (b, y, x, channel), total * (0.25 / steps))
            for i, neurons in enumerate(pool):
                store(last, (b, 2 * y + i // 2, 2 * x + i % 2, channel), neurons.voltage)


@inline
def _step_back(
    codes: Any, x: int, voltage: Any, d_spikes: Any, d_next: Any, neuron: Neuron, d_sums: Any
) -> Any:
    """The gradient of one voltage, which is also that of the five entries that fed it."""
    # The leak is linear in the voltage, so it is its own derivative.
    d_voltage = d_spikes * boxcar(voltage, neuron) + leak(d_next, fire(voltage, neuron), neuron)
    for column in range(SIZE):
        entry = (_entry(column, codes[x + column]),)
        store_whole(d_sums, entry, load_whole(d_sums, entry) + d_voltage)
    return d_voltage


@inline
def _backward_row(
    codes: Any,
    table: Any,
    neuron: Neuron,
    d_features: Any,
    d_rate: Any,
    b: int,
    y: int,
    voltages: Any,
    d_table: Any,
) -> None:
    steps = len(voltages)
    for block in range(len(table)):
        channel, sums, d_sums = block * LANES, table[block], d_table[block]
        for x in range(d_rate.shape[2]):
            pool, d_mean = _resting_pool(), load(d_rate, (b, y, x, channel)) * (1 / steps)
            for t in range(steps):
                pool = _step_pool(codes, y, x, t, sums, pool, neuron)
                store_whole(voltages, (t, 0 * LANES), pool[0].voltage)
                store_whole(voltages, (t, 1 * LANES), pool[1].voltage)
                store_whole(voltages, (t, 2 * LANES), pool[2].voltage)
                store_whole(voltages, (t, 3 * LANES), pool[3].voltage)
                d_pooled = d_mean
                if len(d_features):
                    d_pooled = d_pooled + load(d_features, (t, b, y, x, channel))
                store_whole(voltages, (t, 4 * LANES), 0.25 * d_pooled)
            d0 = d1 = d2 = d3 = fill(0.0)
            for t in range(steps - 1, -1, -1):
                top, bottom = codes[2 * y, t], codes[2 * y + 1, t]
                d = load_whole(voltages, (t, 4 * LANES))
                d0 = _step_back(top, 2 * x, load_whole(voltages, (t, 0)), d, d0, neuron, d_sums)
                d1 = _step_back(
                    top, 2 * x + 1, load_whole(voltages, (t, LANES)), d, d1, neuron, d_sums
                )
                d2 = _step_back(
                    bottom, 2 * x, load_whole(voltages, (t, 2 * LANES)), d, d2, neuron, d_sums
                )
                d3 = _step_back(
                    bottom, 2 * x + 1, load_whole(voltages, (t, 3 * LANES)), d, d3, neuron, d_sums
                )


@kernel
def _backward(
    b: int,
    codes: Any,
    table: Any,
    neuron: Neuron,
    d_features: Any,
    d_rate: Any,
    voltages: Any,
    d_table: Any,
) -> None:
    for y in range(d_rate.shape[1]):
        _backward_row(codes[b], table, neuron, d_features, d_rate, b, y, voltages[b], d_table[b])
