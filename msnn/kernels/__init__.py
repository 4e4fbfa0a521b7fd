"""Ways to run a neuron's step through time: `plain` is the reference, and the rest are fast."""

from typing import Any

import torch
from torch import Tensor

from msnn.checks import check_choice
from msnn.kernels import plain, trial

BACKENDS = ("auto", "plain", "fp32", "bf16", "graph")
Backend = Any  # has `convolve`, `project` and `integrate`, as `plain` defines them


def choose(name: str, weight: Tensor, inputs: list[Tensor], standard: bool = True) -> Backend:
    """The named backend if it can give the right answer for this call, and else the plain one.

    The kernels know only the `standard` neurons, those of `msnn.neurons` as it was written.
    """
    check_choice("backend", name, BACKENDS)
    fusable = (
        standard
        and (weight.is_cpu or weight.is_cuda)
        and weight.dtype == torch.get_default_dtype() == torch.float32
        and all(spikes.dtype == torch.bool for spikes in inputs)
        and not (torch.compiler.is_compiling() or torch.is_autocast_enabled(weight.device.type))
    )
    if name in ("plain", "graph") or not fusable:
        return plain
    if weight.is_cuda:
        return trial.convolution(weight.device) if name == "auto" else plain
    from msnn.kernels.cpu import Fused  # sets up the kernels, which a GPU has no use for

    use_bf16 = name == "bf16" or (name == "auto" and has_bf16())
    return Fused(torch.bfloat16 if use_bf16 else torch.float32)


def has_bf16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware. Emulated, it is slower than float32."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and torch.cpu._is_avx512_bf16_supported()
