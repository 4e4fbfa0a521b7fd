"""Each GPU path is tried once against the plain path on the CPU, before it is given any work."""

import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from msnn.kernels import draws, plain
from msnn.kernels.graph import replayed
from msnn.neurons import Neuron, is_standard

PATHS = {"plain": "the GPU", "kernel": "the GPU's fused convolution", "graph": "CUDA graphs"}
TOLERANCE = 0.02  # of an output's largest value: room for bfloat16, and none for a wrong spike
# Weights and constants are short binary fractions, and the threshold lies between their sums. So
# the spikes must be the same, however a device rounds.
NEURON, STEPS = Neuron(0.5, 0.5 + 2**-13, 0.5, 0.5, 0.125), 4
HAS_NUMBA_CUDA = find_spec("numba_cuda") is not None
verdicts: dict[tuple[str, int], bool] = {}  # by path and GPU, once tried


def works(path: str, device: torch.device) -> bool:
    """Whether this one of `PATHS` can be used. One that fails says so, the first time."""
    if path != "plain" and not works("plain", device):
        return False
    if (key := (path, device.index or 0)) not in verdicts:
        try:
            backend = import_module("msnn.kernels.cuda") if path == "kernel" else plain
            compare(convolution(device) if path == "graph" else backend, device, path == "graph")
        except Exception as error:  # drivers, compilers and PyTorch each have their own kinds
            give_up(path, device, error)
    return verdicts.setdefault(key, True)


def convolution(device: torch.device) -> Any:
    """The quickest backend that works on this GPU. The fused one needs the extra `cuda`."""
    is_fused = is_standard(NEURON) and HAS_NUMBA_CUDA and works("kernel", device)
    return import_module("msnn.kernels.cuda") if is_fused else plain


def give_up(path: str, device: torch.device, error: Exception) -> None:
    """Do without this path from now on."""
    verdicts.pop(("plain", device.index or 0), None)  # an error can leave the whole GPU unusable
    verdicts[path, device.index or 0] = False
    message = f"msnn will do without {PATHS[path]}, and may be slower. {error!r:.300}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def compare(backend: Any, device: torch.device, replay: bool = False) -> float:
    """How far small layers' spikes and gradients are from the plain CPU path's. Raises if far."""
    outputs = _outputs(backend, device, replay), _outputs(plain, torch.device("cpu"), False)
    gaps = [(x - y).abs().max() / y.abs().max() for x, y in zip(*outputs, strict=True)]
    if not (gap := float(torch.stack(gaps).max())) <= TOLERANCE:
        raise RuntimeError(f"Its results are {gap:.0%} off those of the plain path on the CPU.")
    return gap


@torch.inference_mode(False)
def _outputs(backend: Any, device: torch.device, replay: bool) -> list[Tensor]:
    random, shapes = np.random.default_rng(0), [(3, 1, 5, 5), (3,), (20, 36), (20, 20)]
    weights = [torch.tensor(random.integers(-3, 4, x) / 8).float().to(device) for x in shapes]
    filters, bias, projection, recurrent = (x.requires_grad_() for x in weights)

    def step(rates: Tensor, seed: Tensor) -> tuple[Tensor, ...]:
        spikes = draws.draw(STEPS, rates, seed)
        if not is_standard(NEURON):  # patched equations have no reference to compare with
            return (spikes,)
        features, rate = backend.convolve(spikes, filters, bias, bias.new_full([36], 0.25), NEURON)
        hidden = backend.integrate(backend.project(features, projection), recurrent, NEURON)
        gradients = torch.autograd.grad(hidden.square().mean() + rate.square().mean(), weights)
        return spikes, rate.detach(), hidden.detach(), *gradients

    run = replayed(step, device, give_up) if replay else step
    batches = torch.from_numpy(random.random((3, 5, 6, 8), np.float32))  # to run, capture, replay
    plans = [[x.to(device) for x in draws.plan(rates, STEPS, random, False)] for rates in batches]
    with torch.autocast(device.type, enabled=False):
        return [output.float().cpu() for plan in plans for output in run(*plan)]
