"""`plain.convolve` fused for NVIDIA GPUs by numba-cuda, with the interface of `plain`.

A thread runs the four neurons of one pool and channel through all of time, in registers. A warp's
threads are neighbouring channels, so they read the same spikes and write neighbouring features.
The backward pass needs two bits of each neuron and step: whether it fired, and its `boxcar`.
"""

from types import FunctionType
from typing import Any

import torch
import torch.nn.functional as F
from numba import boolean, cuda, float32
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn import neurons
from msnn.kernels import plain
from msnn.neurons import LIFState, Neuron

SIZE, POOL = 5, 4  # a filter's width, and the neurons in a pool
TAPS, WEIGHTS = SIZE**2, SIZE**2 + 1  # of a filter, without and with its bias
THREADS = 128  # in a block
FEWEST_BLOCKS = 128  # Numba warns of fewer, and the spare ones end at once

project, integrate = plain.project, plain.integrate
inline = cuda.jit(device=True)

# The equations of `msnn.neurons`, compiled in a scope where they find each other compiled.
_scope = dict(vars(neurons))
for _name in "lif_step", "leak", "heaviside", "boxcar":
    _scope[_name] = inline(FunctionType(_scope[_name].__code__, _scope))
_scope["fire"] = _scope["heaviside"]  # the kernels work out their own gradients
lif_step, leak, boxcar = _scope["lif_step"], _scope["leak"], _scope["boxcar"]


def convolve(
    spikes: Tensor, weight: Tensor, bias: Tensor, centre: Tensor, neuron: Neuron, state: Any = None
) -> tuple[Tensor, Tensor]:
    """See `plain.convolve`, which also takes colours, and neurons that do not start from rest."""
    fits = weight.shape == (len(bias), 1, SIZE, SIZE) and weight.dtype == bias.dtype == torch.float
    if state or spikes.ndim != 4 or not fits:
        return plain.convolve(spikes, weight, bias, centre, neuron, state=state)
    # A T4 is 32 times slower in double precision, which Python's numbers would bring in.
    single = Neuron._make(map(float32, neuron))
    frames, filters = F.pad(spikes, [SIZE // 2] * 4), torch.cat([weight.flatten(1).T, bias[None]])
    features, rate, voltage = _Convolve.apply(frames.float(), filters, centre, single)
    if state is not None:
        state.update(voltage=voltage, spikes=neurons.heaviside(voltage, neuron))
    return features, rate


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, frames: Tensor, filters: Tensor, centre: Tensor, neuron: Neuron) -> tuple:
        (steps, batch, height, width), channels = frames.shape, filters.shape[1]
        features = filters.new_empty(steps, batch, len(centre))
        rate, flags = torch.empty_like(features[0]), torch.empty_like(features, dtype=torch.uint8)
        last = filters.new_zeros(batch, height - SIZE + 1, width - SIZE + 1, channels)
        _launch(_forward, neuron, rate, frames, filters, centre, features, flags, last)
        ctx.save_for_backward(frames, flags)
        ctx.mark_non_differentiable(voltage := last.permute(0, 3, 1, 2))
        ctx.options = neuron, channels
        return features, rate, voltage

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor, d_rate: Tensor, _: Tensor) -> tuple:
        (frames, flags), (neuron, channels) = ctx.saved_tensors, ctx.options
        # Each thread has sums of its own, since atomic additions would differ from run to run.
        sums = frames.new_empty(WEIGHTS, d_rate.numel() // channels, channels)
        _launch(_backward, neuron, d_rate, frames, flags, d_features, sums)
        return None, sums.sum(1), None, None


def _launch(kernel: Any, neuron: Neuron, *tensors: Tensor) -> None:
    """Queue a thread for each value of the first tensor on PyTorch's stream, for it to capture."""
    blocks = max(FEWEST_BLOCKS, -(-tensors[0].numel() // THREADS))
    with torch.cuda.device(tensors[0].device):
        arrays = tuple(cuda.as_cuda_array(x.detach().contiguous(), sync=False) for x in tensors)
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel[blocks, THREADS, stream](neuron, arrays)


@inline
def _step(patch: Any, taps: Any, i: int, state: LIFState, neuron: Neuron) -> tuple[LIFState, int]:
    """The next state of neuron i in the pool that sees this patch, and its two flags."""
    current = taps[TAPS]  # the bias
    for k in range(TAPS):
        current += taps[k] * patch[i // 2 + k // SIZE, i % 2 + k % SIZE]
    fired, now = lif_step(current, state, neuron)
    return now, int(fired) << i | int(boxcar(now.voltage, neuron)) << (POOL + i)


@cuda.jit
def _forward(neuron: Neuron, arrays: tuple) -> None:
    rate, frames, filters, centre, features, flags, last = arrays
    b, feature = divmod(cuda.grid(1), rate.shape[1])
    if b >= len(rate):
        return
    pool, channel = divmod(feature, filters.shape[1])
    y, x = divmod(pool, (frames.shape[3] - SIZE + 1) // 2)
    taps = cuda.local.array(WEIGHTS, float32)
    for k in range(WEIGHTS):
        taps[k] = filters[k, channel]
    mean, total = centre[feature], float32(0)
    # Four names, because a loop over the pool would keep its neurons in memory.
    n0 = n1 = n2 = n3 = LIFState(float32(0), boolean(False))
    for t in range(len(frames)):
        patch = frames[t, b, 2 * y :, 2 * x :]
        n0, bits0 = _step(patch, taps, 0, n0, neuron)
        n1, bits1 = _step(patch, taps, 1, n1, neuron)
        n2, bits2 = _step(patch, taps, 2, n2, neuron)
        n3, bits3 = _step(patch, taps, 3, n3, neuron)
        count = int(n0.spikes) + int(n1.spikes) + int(n2.spikes) + int(n3.spikes)
        pooled = float32(count) / float32(POOL)
        features[t, b, feature], flags[t, b, feature] = pooled - mean, bits0 | bits1 | bits2 | bits3
        total += pooled
    rate[b, feature] = total / float32(len(frames))
    for i, now in enumerate((n0, n1, n2, n3)):
        last[b, 2 * y + i // 2, 2 * x + i % 2, channel] = now.voltage


@inline
def _step_back(
    patch: Any, d_taps: Any, i: int, bits: int, d_spikes: float, d_next: float, neuron: Neuron
) -> float:
    """The gradient of neuron i's voltage, which is also added to that of the taps."""
    # The leak is linear in the voltage, so it is its own derivative.
    d_voltage = leak(d_next, bits & (1 << i) > 0, neuron)
    if bits & (1 << (POOL + i)):
        d_voltage += d_spikes
    for k in range(TAPS):
        d_taps[k] += d_voltage * patch[i // 2 + k // SIZE, i % 2 + k % SIZE]
    d_taps[TAPS] += d_voltage
    return d_voltage


@cuda.jit
def _backward(neuron: Neuron, arrays: tuple) -> None:
    d_rate, frames, flags, d_features, sums = arrays
    b, feature = divmod(cuda.grid(1), d_rate.shape[1])
    if b >= len(d_rate):
        return
    pool, channel = divmod(feature, sums.shape[2])
    y, x = divmod(pool, (frames.shape[3] - SIZE + 1) // 2)
    d_taps = cuda.local.array(WEIGHTS, float32)
    d_taps[:] = 0
    d_mean = d_rate[b, feature] / float32(len(frames))
    d0 = d1 = d2 = d3 = float32(0)
    for t in range(len(frames) - 1, -1, -1):
        patch, bits = frames[t, b, 2 * y :, 2 * x :], flags[t, b, feature]
        d_spikes = (d_features[t, b, feature] + d_mean) / float32(POOL)
        d0 = _step_back(patch, d_taps, 0, bits, d_spikes, d0, neuron)
        d1 = _step_back(patch, d_taps, 1, bits, d_spikes, d1, neuron)
        d2 = _step_back(patch, d_taps, 2, bits, d_spikes, d2, neuron)
        d3 = _step_back(patch, d_taps, 3, bits, d_spikes, d3, neuron)
    for k in range(WEIGHTS):
        sums[k, cuda.grid(1) // sums.shape[2], channel] = d_taps[k]
