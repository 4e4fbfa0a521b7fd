"""The fused layers for float32 networks on the CPU, with the interface of `plain`."""

from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels import events, plain
from msnn.kernels.compiler import kernel, large
from msnn.kernels.convolution import POOL, SIZE, Convolve
from msnn.kernels.recurrence import Integrate
from msnn.kernels.vector import HAS_PAIRS, LANES, load, store
from msnn.neurons import Neuron, heaviside

# The share of active features from which a dense product in bfloat16 is quicker than events.
DENSE = 0 if torch.cpu._is_amx_tile_supported() else 0.6


class Features(NamedTuple):
    """`scale * counts - centre`, kept as counts.

    The shape is (batch, time, features): a feature's neighbouring steps are often silent together.
    """

    counts: Tensor
    scale: float
    centre: Tensor
    zeros: Tensor  # receive the features' gradient

    def detach(self) -> "Features":
        """The same features, with no gradient."""
        return self._replace(zeros=self.zeros.detach())


class Fused:
    """`dtype` is that of the products' factors. Their sums and the neurons' states are float32."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype, self.paired = dtype, dtype == torch.bfloat16 and HAS_PAIRS

    def convolve(self, spikes: Tensor, *layer: Any, state: Any = None) -> tuple[Any, Tensor]:
        """See `plain.convolve`. The features are for `project`."""
        (weight, bias, centre, neuron), state = layer, {} if state is None else state
        frames = spikes if spikes.ndim == 5 else spikes[:, :, None]
        fits = _fits(weight, len(bias), frames.shape[2], SIZE, SIZE) and _fits(bias, len(weight))
        if not fits or (state and (heaviside(state["voltage"], neuron) != state["spikes"]).any()):
            return plain.convolve(spikes, weight, bias, centre, neuron, state=state)
        learning = torch.is_grad_enabled() and (weight.requires_grad or bias.requires_grad)
        options = _floats(neuron), self.dtype, state, learning
        counts, rate, zeros = Convolve.apply(frames, weight, bias, *options)
        return Features(counts, 1 / POOL, centre.clone(), zeros), rate

    def project(self, features: Any, weight: Tensor, centre: Any = None) -> Tensor:
        """See `plain.project`."""
        if isinstance(features, Tensor) and features.dtype != torch.bool:
            return plain.project(features, weight, centre)
        if isinstance(features, Tensor):
            counts = torch.from_numpy(features.numpy().swapaxes(0, 1).copy()).view(torch.uint8)
            zeros = torch.zeros((), dtype=self.dtype).expand_as(counts)
            features = Features(counts, 1.0, centre.clone(), zeros)
        counts, scale, centre, zeros = features
        if not (_fits(weight, len(weight), counts.shape[2]) and _fits(centre, counts.shape[2])):
            values = (scale * counts - centre + zeros).float()
            return plain.project(values.transpose(0, 1), weight.float())
        return _Project.apply(zeros, weight, counts, scale, centre, self.paired).transpose(0, 1)

    def integrate(self, currents: Tensor, weight: Any, neuron: Neuron, state: Any = None) -> Tensor:
        """See `plain.integrate`."""
        if weight is not None and not _fits(weight, currents.shape[2], currents.shape[2]):
            return plain.integrate(currents, weight, neuron, state=state)
        options = _floats(neuron), self.paired, {} if state is None else state
        return Integrate.apply(currents, weight, *options)


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, zeros: Tensor, weight: Tensor, counts: Tensor, *options: Any) -> Tensor:
        (scale, centre, paired), rows, size = options, counts.flatten(0, 1), len(weight)
        ones = torch.ones(len(rows))
        if paired and _dense_is_quicker(counts, size):
            rows = large(*rows.shape, dtype=zeros.dtype)
            _to_dense(len(rows), counts.flatten(0, 1), scale, centre, rows)
            currents = F.linear(rows, weight.to(rows)).float()
        else:
            currents = torch.empty(len(rows), size)
            events.multiply(rows, weight.T, currents, paired, scale, (ones, centre))
        ctx.save_for_backward(zeros, weight, rows)
        ctx.options = paired, scale, (centre, ones)
        return currents.view(*counts.shape[:2], size)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_currents: Tensor) -> tuple[Tensor | None, ...]:
        (zeros, weight, rows), d_rows = ctx.saved_tensors, d_currents.flatten(0, 1)
        d_weight, d_features, paired = large(*weight.shape), None, ctx.options[0]
        if rows.is_floating_point():
            d_weight.copy_(d_rows.to(rows).T @ rows)
        else:
            events.multiply(events.arranged(rows.T), d_rows, d_weight.T, *ctx.options)
        if ctx.needs_input_grad[0]:
            d_features = large(*zeros.shape, dtype=zeros.dtype)
            if paired:  # few of these gradients are zero, and in bfloat16 PyTorch wins
                torch.mm(d_rows.bfloat16(), weight.bfloat16(), out=d_features.flatten(0, 1))
            else:
                events.multiply(d_rows, weight, d_features.flatten(0, 1), paired=False)
        return d_features, d_weight, None, None, None, None


def _dense_is_quicker(counts: Tensor, neurons: int) -> bool:
    """Judged by the last step. An event costs whole strips, however few the neurons."""
    active = np.count_nonzero(counts[:, -1].numpy()) / counts[:, -1].numel()
    return bool(active * (neurons + -neurons % events.STRIP) >= DENSE * neurons)


@kernel
def _to_dense(row: int, arguments: Any) -> None:
    counts, scale, centre, features = arguments
    for x in range(0, len(centre), LANES):
        store(features, (row, x), scale * load(counts, (row, x)) - load(centre, (x,)))


def _fits(weight: Tensor, *shape: int) -> bool:
    """Kernels do not check bounds, so a layer that someone has reshaped must not reach them."""
    return weight.shape == shape and weight.dtype == torch.float32


def _floats(neuron: Neuron) -> Neuron:
    """One type for the kernels, whether a constant was given as 1 or as 1.0."""
    return Neuron._make(map(float, neuron))
