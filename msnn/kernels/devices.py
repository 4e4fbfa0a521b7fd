"""Where a network computes, and how its batches get there."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map
from torch.utils.weak import WeakIdKeyDictionary

from msnn import learning
from msnn.kernels import draws, trial
from msnn.kernels.graph import Step, replayed
from msnn.layers import Pathway
from msnn.motifs.wiring import Wiring
from msnn.network import MSNN
from msnn.neurons import is_standard

Device = str | torch.device | None
# Work is counted in multiplications, of which two CPU threads do about 6e10 a second. We allow a
# GPU 10 ms to launch a step, however small, and 0.1 s to take the weights and capture a graph.
SMALL_STEP, SMALL_JOB = 5e8, 5e9
_HOOKS = "_forward", "_forward_pre", "_backward", "_backward_pre", "_post_accumulate_grad"
_copies = WeakIdKeyDictionary()  # for each weight, its values when last sent, and what was sent


def pick_device(net: MSNN, asked: Device, batch: int, size: int, training: bool) -> torch.device:
    """The device asked for, or MSNN_DEVICE; else the network's own, or a GPU if that is quicker."""
    work = sum(x.numel() for x in net.parameters()) * net.settings.steps * (3 if training else 1)
    is_small = work * min(batch, size) < SMALL_STEP or work * size < SMALL_JOB
    stays = net.backend in ("fp32", "bf16") or (net.backend == "auto" and is_small)
    asked = os.environ.get("MSNN_DEVICE") if asked is None else asked
    if asked in (None, ""):
        goes = net.bias.is_cpu and not stays and torch.cuda.is_available()
        asked = "cuda" if goes else net.bias.device
    try:
        device = torch.device(asked)
    except RuntimeError:
        raise ValueError(f'device and MSNN_DEVICE take "cpu" or "cuda", not {asked!r}.') from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise ValueError('PyTorch finds no GPU. Leave out device and MSNN_DEVICE, or give "cpu".')
    return device


@contextmanager
def running(
    net: MSNN, device: Device, batch: int, size: int, rule: Any = None, wiring: Any = None
) -> Iterator[Callable[[Step], Step]]:
    """Lend a network to a device for `size` examples, in train mode if there is a `rule`.

    Yields a function that turns `step(spikes, labels)` into `step(data, seed)`.
    """
    device = pick_device(net, device, batch, size, rule is not None)
    modules, replay, is_ours = [net, wiring] if wiring else [net], False, False
    if device.type == "cuda":
        is_ours = is_standard(net.settings.neuron) and _only_our_code(modules, rule)
        if net.backend == "auto":
            trial.convolution(device)  # now, while its failure can still send the work to the CPU
        wanted = net.backend == "graph" or (net.backend == "auto" and is_ours)
        replay = wanted and trial.works("graph", device)
        device = device if trial.works("plain", device) else torch.device("cpu")

    def prepare(step: Step) -> Step:
        def drawing(senses: dict[str, Any], labels: Tensor) -> tuple[Tensor, ...]:
            plans = {name: x for name, x in senses.items() if isinstance(x, tuple)}
            drawn = {name: draws.draw(net.settings.steps, *x) for name, x in plans.items()}
            return step(senses | drawn, labels)

        run = replayed(drawing, device, trial.give_up) if replay else drawing
        return lambda data, seed: run(*_sent(net, data, seed))

    with ExitStack() as stack:
        stack.callback(net.train, net.training)
        cudnn = torch.backends.cudnn
        stack.callback(setattr, cudnn, "deterministic", cudnn.deterministic)
        cudnn.deterministic = True  # its quickest methods would give one seed different results
        for module in modules:
            stack.enter_context(_lent(module, device, read_only=is_ours and rule is None))
        net.train(rule is not None)
        yield prepare


def _sent(net: MSNN, data: Any, seed: int) -> tuple:
    """A batch's spikes and labels on the network's device. A GPU gets rates, to draw the spikes."""
    is_gpu, is_ours = net.bias.is_cuda, getattr(net.encode, "__func__", None) is MSNN.encode
    senses = net.encode(data, seed, draws.plan) if is_gpu and is_ours else net.encode(data, seed)
    batch = senses, torch.from_numpy(data.labels)
    with suppress(RuntimeError):  # where memory cannot be pinned, a copy may wait for the GPU
        batch = tree_map(Tensor.pin_memory, batch) if is_gpu else batch
    return tree_map(lambda x: x.to(net.bias.device, non_blocking=is_gpu), batch)


@contextmanager
def _lent(module: nn.Module, device: torch.device, read_only: bool) -> Iterator[None]:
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


def _only_our_code(modules: list[Any], rule: Any) -> bool:
    """A replay runs no Python, so it would skip what a user's rule, cell, hook or subclass does."""
    layers = [layer for module in modules for layer in module.modules()]
    holders = [*layers, *(x for module in modules for x in module.parameters())]
    added = [getattr(x, f"{name}_hooks", None) for x in holders for name in _HOOKS]
    added += [getattr(nn.modules.module, f"_global{name}_hooks", None) for name in _HOOKS]
    added += [callable(x) for layer in layers for x in vars(layer).values()]
    added += [type(layer) not in (MSNN, nn.ModuleDict, Pathway, Wiring) for layer in layers]
    rule = rule.func if isinstance(rule, partial) else rule
    return rule in (None, learning.bp, learning.reward, learning.drtp) and not any(added)
