"""Where a network computes, and how its batches get there."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import RLock
from typing import Any

import torch
from torch import Tensor, nn
from torch.backends import cudnn
from torch.utils._pytree import tree_map
from torch.utils.weak import WeakIdKeyDictionary

from msnn.kernels import draws, trial
from msnn.kernels.graph import Step, replayed
from msnn.neurons import is_standard

Device = str | torch.device | None
# Work is counted in multiplications, of which two CPU threads do about 6e10 a second. We allow a
# GPU 10 ms to launch a step, however small, and 0.1 s to take the weights and capture a graph.
SMALL_STEP, SMALL_JOB = 5e8, 5e9
_HOOKS = "_forward", "_forward_pre", "_backward", "_backward_pre", "_post_accumulate_grad"
_gpu_lock = RLock()  # without it, one thread would spoil the capture of another
_copies = WeakIdKeyDictionary()  # for each weight, its values when last sent, and what was sent


def pick_device(net: Any, asked: Device, batch: int, size: int, training: bool) -> torch.device:
    """The device asked for, or MSNN_DEVICE; else the network's own, or a GPU if that is quicker."""
    work = sum(x.numel() for x in net.parameters()) * net.settings.steps * (3 if training else 1)
    is_small = work * min(batch, size) < SMALL_STEP or work * size < SMALL_JOB
    wanted = net.backend in ("plain", "graph") or (net.backend == "auto" and not is_small)
    asked, own = os.getenv("MSNN_DEVICE") if asked is None else asked, net.bias.device
    if asked in (None, ""):
        asked = "cuda" if wanted and own.type == "cpu" and torch.cuda.is_available() else own
    try:
        device = torch.device(asked)
    except RuntimeError:
        raise ValueError(f'device and MSNN_DEVICE take "cpu" or "cuda", not {asked!r}.') from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise ValueError('PyTorch finds no GPU. Leave out device and MSNN_DEVICE, or give "cpu".')
    return device


@contextmanager
def running(
    net: Any, device: Device, batch: int, size: int, rule: Any = None, wiring: Any = None
) -> Iterator[Callable[[Step], Step]]:
    """Lend a network to a device for `size` examples, in train mode if there is a `rule`.

    Yields a function that turns `step(spikes, labels)` into `step(data, seed)`.
    """
    device, replay = pick_device(net, device, batch, size, rule is not None), False
    modules, steps = [net, wiring] if wiring else [net], net.settings.steps
    is_ours = device.type == "cuda" and _only_our_code(net, rule, modules)

    def prepare(step: Step) -> Step:
        def drawing(senses: dict[str, Any], labels: Tensor) -> tuple[Tensor, ...]:
            drawn = {n: draws.draw(steps, *x) for n, x in senses.items() if isinstance(x, tuple)}
            return step(senses | drawn, labels)

        run = replayed(drawing, net.bias.device, trial.give_up) if replay else drawing
        return lambda data, seed: run(*_sent(net, data, seed))

    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(_gpu_lock)
            stack.callback(setattr, cudnn, "deterministic", cudnn.deterministic)
            cudnn.deterministic = True  # its quickest methods would give one seed different results
            if net.backend == "auto":
                trial.convolution(device)  # now, while a failure can still send the work to the CPU
            wanted = net.backend == "graph" or (net.backend == "auto" and is_ours)
            replay = wanted and trial.works("graph", device)
            device = device if trial.works("plain", device) else torch.device("cpu")
        stack.callback(net.train, net.training)
        for module in modules:
            stack.enter_context(_moved_to(module, device, read_only=is_ours and rule is None))
        net.train(rule is not None)
        yield prepare


def _sent(net: Any, data: Any, seed: int) -> tuple:
    """A batch's spikes and labels on the network's device. A GPU gets rates, to draw the spikes."""
    how = [draws.plan] if (is_gpu := net.bias.is_cuda) and _is_ours(net.encode) else []
    batch = net.encode(data, seed, *how), torch.from_numpy(data.labels)
    if net.bias.is_cpu:
        return batch
    with suppress(RuntimeError):  # where memory cannot be pinned, a copy may wait for the GPU
        batch = tree_map(Tensor.pin_memory, batch) if is_gpu else batch
    return tree_map(lambda x: x.to(net.bias.device, non_blocking=is_gpu), batch)


@contextmanager
def _moved_to(module: nn.Module, device: torch.device, read_only: bool) -> Iterator[None]:
    """Give the module's tensors memory on the device. If `read_only`, it is kept for next time."""
    home, moved = next(module.parameters()).device, []
    try:
        for name, x in [*module.named_parameters(), *module.named_buffers()]:
            # The CPU works out the rates, and must not have to ask the GPU for their scales.
            is_scale = name.startswith("pathways.") and name.endswith((".mean", ".deviation"))
            target = torch.device("cpu") if is_scale else device
            if x.device.type != target.type or target.index not in (None, x.device.index):
                moved.append((x, x.data))
                x.data = _copy(x, target, keep=read_only and x.is_cpu)
        yield
    finally:
        results = [(x, x.data) for x, _ in moved if not read_only]
        for x, own in moved:  # first, so that the network outlives a GPU that has failed
            x.data = own
        with torch.inference_mode():
            for x, result in results:
                x.copy_(result)
        if moved:
            module.to(home)  # gradients, and whatever the user's code has added


def _copy(x: Tensor, device: torch.device, keep: bool) -> Tensor:
    values, place, copy = _copies.pop(x, (None, None, None))
    if place != (device, x.dtype) or not torch.equal(values, x.data.cpu()):
        with torch.inference_mode(x.is_inference()):  # a copy must be of the weight's own kind
            values, place, copy = x.data.clone(), (device, x.dtype), x.data.to(device)
    if keep:
        _copies[x] = values, place, copy
    return copy


def _only_our_code(net: Any, rule: Any, modules: list[Any]) -> bool:
    """A replay runs no Python, so it would skip what a user's rule, cell, hook or subclass does."""
    layers = [layer for module in modules for layer in module.modules()]
    holders = [*layers, *(x for module in modules for x in module.parameters())]
    added = [getattr(x, f"{name}_hooks", None) for x in holders for name in _HOOKS]
    added += [getattr(nn.modules.module, f"_global{name}_hooks", None) for name in _HOOKS]
    added += [callable(x) for layer in layers for x in vars(layer).values()]
    added += [not type(x).__module__.startswith(("msnn.", "torch.nn.modules.")) for x in layers]
    return is_standard(net.settings.neuron) and (rule is None or _is_ours(rule)) and not any(added)


def _is_ours(function: Any) -> bool:
    """A wrapper can borrow its `__module__` from what it wraps, but not its globals."""
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__globals__", {}).get("__name__", "").startswith("msnn.")
