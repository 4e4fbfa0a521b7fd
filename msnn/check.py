"""`msnn check`: the hardware, and whether each path agrees with the plain one, and its speed."""

import platform
import time
import warnings
from contextlib import suppress
from importlib.metadata import version

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

from msnn import MSNN, Dataset, fit, kernels, random_mask
from msnn.kernels import trial

BATCH = 50
LOSS_TOLERANCE = 0.05  # rounding changes a few spikes, and a GPU draws its own


def check() -> bool:
    """Print the report, and return whether every path agrees."""
    packages = ["msnn", "torch", "numba", *["numba-cuda"] * trial.HAS_NUMBA_CUDA]
    print(f"Python {platform.python_version()},", ", ".join(f"{x} {version(x)}" for x in packages))
    cpu, gpu = f"{get_host_cpu_name()}, {torch.get_num_threads()} thread(s)", "none found"
    with suppress(AssertionError, RuntimeError):
        gpu = f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}"
    print(f"{platform.platform()}\nCPU: {cpu}\nGPU: {gpu}")
    paths = [("cpu", name) for name in ["plain", "fp32", *["bf16"] * kernels.has_bf16()]]
    paths += [("cuda", name) for name in ("plain", "graph", "auto") if torch.cuda.is_available()]
    losses: list[float] = []  # of the paths that agree
    for device, backend in paths:
        print(f"{device:5}{backend:6}", end="", flush=True)
        trial.verdicts.clear()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "msnn will do without")
                loss, seconds = _train(device, backend)
            weight = torch.zeros(1, device=device)
            gap = trial.compare(kernels.choose(backend, weight, []), weight.device)
            if losses and not abs(loss - losses[0]) < LOSS_TOLERANCE * losses[0]:
                raise RuntimeError(f"Its loss is {loss:.3f}, and not {losses[0]:.3f}.")
            print(f"agrees within {gap:.0e}, loss {loss:.3f}, {1000 * seconds:6.1f} ms a step")
            losses.append(loss)
        except Exception as error:  # the other paths still belong in the report
            print(f"FAILS: {error}")
    return len(losses) == len(paths)


def _train(device: str, backend: str) -> tuple[float, float]:
    """At the paper's size: the loss in three steps, which also warm up, and a step's seconds."""
    pictures = np.random.default_rng(0).random((2, BATCH, 28, 28), np.float32) ** 4
    data = Dataset.from_arrays({"image": pictures[0], "sound": pictures[1]}, np.arange(BATCH) % 10)
    net = MSNN.for_data(data, random_mask(200, 0.5, seed=0))
    net.backend, steps = backend, 100 if device == "cuda" else 1 if backend == "plain" else 10
    history = fit(net, data, epochs=1, epoch_size=3 * BATCH, device=device, progress=False)
    start = time.perf_counter()
    fit(net, data, epochs=1, epoch_size=steps * BATCH, device=device, progress=False)
    return history["loss"].iloc[0], (time.perf_counter() - start) / steps
