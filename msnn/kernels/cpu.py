"""The fused layers for float32 networks on the CPU, with the interface of `plain`."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from msnn.kernels import plain
from msnn.kernels.convolution import SIZE, Convolve
from msnn.kernels.recurrence import Integrate
from msnn.neurons import Neuron


@dataclass(frozen=True)
class Fused:
    """`dtype` is that of the pooled features and the large products. States are always float32."""

    dtype: torch.dtype

    def convolve(
        self,
        spikes: Tensor,
        weight: Tensor,
        bias: Tensor,
        centre: Tensor,
        neuron: Neuron,
        *,
        state: plain.Variables | None = None,
    ) -> tuple[Tensor, Tensor]:
        """See `plain.convolve`."""
        if state or not (_fits(weight, len(bias), 1, SIZE, SIZE) and _fits(bias, len(weight))):
            return plain.convolve(spikes, weight, bias, centre, neuron, state=state)
        return Convolve.apply(spikes, weight, bias, centre, _floats(neuron), self.dtype, state)

    def project(self, features: Tensor, weight: Tensor) -> Tensor:
        """See `plain.project`."""
        steps, batch, size = features.shape
        if features.dtype == torch.bfloat16:
            return _Project.apply(features.flatten(0, 1), weight).view(steps, batch, -1)
        if min(steps * batch, size) < 256:
            return F.linear(features, weight)
        # As a 1x1 convolution the product goes to oneDNN, which on AMD is twice as fast as MKL.
        pixels = features.view(1, steps, batch, size).permute(0, 3, 1, 2)
        return F.conv2d(pixels, weight[:, :, None, None])[0].permute(1, 2, 0)

    def integrate(
        self,
        currents: Tensor,
        weight: Tensor | None,
        neuron: Neuron,
        *,
        state: plain.Variables | None = None,
    ) -> Tensor:
        """See `plain.integrate`."""
        if state or (
            weight is not None and not _fits(weight, currents.shape[2], currents.shape[2])
        ):
            return plain.integrate(currents, weight, neuron, state=state)
        return Integrate.apply(currents, weight, _floats(neuron), self.dtype, state)


class _Project(torch.autograd.Function):
    """`features @ weight.T` in bfloat16, for float32 weights and currents."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor) -> Tensor:
        weight = weight.bfloat16()
        ctx.save_for_backward(features, weight)
        return (features @ weight.T).float()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_currents: Tensor) -> tuple[Tensor | None, Tensor]:
        (features, weight), d_currents = ctx.saved_tensors, d_currents.bfloat16()
        d_weight, d_features = (d_currents.T.contiguous() @ features).float(), None
        if ctx.needs_input_grad[0]:
            # Unless the graph is kept for another pass, the features are now spent. Writing over
            # them, warm in the cache, takes half as long as writing to new memory.
            kept = torch._C._autograd._get_current_graph_task_keep_graph()
            d_features = torch.mm(d_currents, weight, out=None if kept else features.detach())
        return d_features, d_weight


def _fits(weight: Tensor, *shape: int) -> bool:
    """Kernels do not check bounds, so a layer that someone has reshaped must not reach them."""
    return weight.shape == shape and weight.dtype == torch.float32


def _floats(neuron: Neuron) -> Neuron:
    """One type for the kernels, whether a constant was given as 1 or as 1.0."""
    return Neuron._make(map(float, neuron))
