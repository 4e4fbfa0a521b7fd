"""A CUDA device for machines that have none. It computes on the CPU, and keeps CUDA's rules.

Mixing devices raises, as do NumPy's view of device memory and a wait during a capture. A captured
graph does no work until it is replayed, and then runs no Python of the caller's. Launches, copies
and waits are counted. It has no clock, no concurrent streams and no cuDNN.
"""

from collections import Counter
from contextlib import contextmanager, nullcontext
from functools import partial
from types import SimpleNamespace
from weakref import WeakSet

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from msnn.kernels import graph, trial

DEVICE = torch.device("cuda", 0)
READ_BACK = {"_local_scalar_dense", "equal", "masked_select", "nonzero", "_unique2"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}


def tensors_in(value):
    if isinstance(value, Tensor):
        return [value]
    return [x for each in value for x in tensors_in(each)] if type(value) in (list, tuple) else []


def pointers(value):
    """What a graph keeps of its arguments: their memory, whatever becomes of the tensors."""
    if type(value) in (list, tuple):
        return type(value)(map(pointers, value))
    return value.detach() if isinstance(value, Tensor) else value


@contextmanager
def unwatched():
    with torch._C.DisableTorchFunction(), _disable_current_modes(), torch.no_grad():
        yield


class Card:
    """The device's memory, and its `counts`. `fault(name)` is called before each launch."""

    def __init__(self):
        self.memory, self.pinned, self.counts = WeakSet(), WeakSet(), Counter()
        self.fault = lambda name: None
        self.recording = None

    def holds(self, tensor):
        with torch._C.DisableTorchFunction():
            return tensor.layout == torch.strided and tensor.untyped_storage() in self.memory

    def adopt(self, result):
        with torch._C.DisableTorchFunction():
            for storage in (x.untyped_storage() for x in tensors_in(result)):
                if self.recording and storage not in self.memory:
                    self.recording.own.add(storage)
                self.memory.add(storage)
        return result

    def wait(self):
        if self.recording:
            raise RuntimeError("CUDA error: operation not permitted when stream is capturing")
        self.counts["waits"] += 1

    def launch(self, name, tensors):
        """Traffic is that of reading or writing each tensor once."""
        self.fault(name)
        traffic = sum(min(x.nbytes, x.untyped_storage().nbytes()) for x in tensors)
        counts = self.recording.counts if self.recording else self.counts
        counts.update({"launches in graphs" if self.recording else "launches": 1})
        counts.update(traffic=traffic)

    def cross(self, source, inward, non_blocking):
        self.counts["bytes in" if inward else "bytes out"] += source.nbytes
        if not (inward and non_blocking and source.untyped_storage() in self.pinned):
            self.wait()

    def move(self, tensor, inward, non_blocking=False):
        if self.holds(tensor) == inward:
            return tensor
        self.cross(tensor, inward, non_blocking)
        with _disable_current_modes():
            copy = tensor.clone()
        if copy.requires_grad:
            copy.register_hook(partial(self.move, inward=not inward))
        return self.adopt(copy) if inward else copy

    def kernel(self, function):
        """Makes a function from outside PyTorch, which writes to its arguments, one launch."""

        def launched(*arguments):
            arguments = [x.contiguous() if isinstance(x, Tensor) else x for x in arguments]
            with unwatched():
                self.launch("kernel", tensors_in(arguments))
                if self.recording:
                    self.recording.work.append((partial(function, *pointers(arguments)), []))
                else:
                    function(*arguments)

        return launched


class Graph:
    def __init__(self, card):
        self.card, self.work, self.own, self.counts = card, [], WeakSet(), Counter(replays=1)

    @contextmanager
    def capture(self, stream):
        self.card.wait()
        self.card.counts["captures"] += 1
        self.card.recording = self
        try:
            yield
        finally:
            self.card.recording = None

    def replay(self):
        self.card.counts.update(self.counts)
        with unwatched():
            for work, places in self.work:
                for place, result in zip(places, tensors_in(work()), strict=False):
                    place.copy_(result)


class Operators(TorchDispatchMode):
    """Sees each operator, in the backward pass too."""

    def __init__(self, card):
        super().__init__()
        self.card = card

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            if torch.is_inference_mode_enabled() and operator._can_decompose():
                with self:  # as autograd does in any other mode
                    return operator.decompose(*args, **kwargs or {})
            return self.run(operator, args, kwargs or {})

    def run(self, operator, args, kwargs):
        card, name = self.card, operator.overloadpacket.__name__
        given = tensors_in([args, [*kwargs.values()]])
        if operator.is_view or name.startswith("_has_") or not any(map(card.holds, given)):
            return operator(*args, **kwargs)
        strangers = [x for x in given if x.ndim and not card.holds(x)]
        if name == "copy_" and card.holds(args[0]) != card.holds(args[1]):
            card.cross(args[1], card.holds(args[0]), non_blocking=any(args[2:]))
            return operator(*args, **kwargs)
        if name in INDEXING and card.holds(args[0]):
            if strangers or any(x.dtype == torch.bool for x in tensors_in(args[1])):
                card.wait()
        elif strangers and torch._C._current_graph_task_id() < 0:  # autograd makes its own zeros
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        if name in READ_BACK:
            card.wait()
        if "empty" in name or name == "_unsafe_view" or torch.Tag.inplace_view in operator.tags:
            return card.adopt(operator(*args, **kwargs))

        changed = tensors_in(args[0]) if operator._schema.is_mutable else []
        if card.recording and any(x.untyped_storage() not in card.recording.own for x in changed):
            result = args[0] if operator._schema.returns else None
        else:
            result = card.adopt(operator(*args, **kwargs))
        made = [] if changed else tensors_in(result)
        card.launch(name, given + made)
        if card.recording:
            work = partial(operator, *pointers(args), **kwargs)
            card.recording.work.append((work, pointers(made)))
        return result


class Functions(TorchFunctionMode):
    """Sees each call that names a device, or asks for a tensor's."""

    def __init__(self, card):
        super().__init__()
        self.card = card

    def __torch_function__(self, function, types, args=(), kwargs=None):
        card, kwargs, name = self.card, kwargs or {}, getattr(function, "__name__", "")
        if name == "__get__":
            answers = {"device": DEVICE, "is_cuda": True, "is_cpu": False}
            asked = getattr(function.__self__, "__name__", "")
            return answers[asked] if asked in answers and card.holds(args[0]) else function(*args)
        if name in ("cpu", "cuda"):
            return card.move(args[0], name == "cuda")
        if name == "to":
            tensor, *where = args
            tensor = tensor.clone() if kwargs.pop("copy", False) else tensor
            device, dtype, non_blocking, _ = torch._C._nn._parse_to(*where, **kwargs)
            if device is not None:
                inward = device.type == "cuda" or any(map(card.holds, tensors_in(where)))
                tensor = card.move(tensor, inward, non_blocking)
            return tensor if dtype is None else tensor.to(dtype)
        if name == "one_hot" and card.holds(args[0]):  # whose zeros would start on the CPU
            classes = [*args[1:], *kwargs.values()] or [int(args[0].max()) + 1]
            with self:
                return (args[0][..., None] == torch.arange(*classes, device=DEVICE)).long()
        if name == "pin_memory":
            card.pinned.add((copy := args[0].clone()).untyped_storage())
            return copy
        if name in ("numpy", "__array__", "tolist", "__repr__") and card.holds(args[0]):
            if name in ("numpy", "__array__") and not kwargs.get("force"):
                raise TypeError("can't convert cuda:0 device type tensor to numpy")
            return function(card.move(args[0].detach(), inward=False), **kwargs)
        if kwargs.get("device") is not None and name != "_parse_to":
            inward = torch.device(kwargs["device"]).type == "cuda"
            result = (make := partial(function, *args, **kwargs | {"device": "cpu"}))()
            if name in ("tensor", "as_tensor") or not inward:
                return card.move(result, inward)
            if card.recording:
                card.recording.work.append((make, [result]))
            return card.adopt(result)
        return function(*args, **kwargs)


@contextmanager
def plugged_in():
    """PyTorch finds a GPU, on which msnn has tried nothing yet, and numba-cuda is not installed."""
    card, stream = Card(), SimpleNamespace(wait_stream=lambda other: None, cuda_stream=0)
    grouped = torch.optim.Optimizer._group_tensors_by_device_and_dtype

    def grouped_by_device(lists, *options):
        return {
            (DEVICE if card.holds(group[0][0][0]) else device, dtype): group
            for (device, dtype), group in grouped(lists, *options).items()
        }

    stand_ins = {
        "is_available": lambda: True,
        "get_device_name": lambda *_: "a pretend device",
        "Stream": lambda *_: stream,
        "current_stream": lambda *_: stream,
        "stream": nullcontext,
        "device": nullcontext,
        "CUDAGraph": partial(Graph, card),
        "graph": Graph.capture,
    }
    with pytest.MonkeyPatch.context() as patch, Functions(card), Operators(card):
        for name, stand_in in stand_ins.items():
            patch.setattr(torch.cuda, name, stand_in)
        name = "_group_tensors_by_device_and_dtype"
        patch.setattr(torch.optim.Optimizer, name, staticmethod(grouped_by_device))
        patch.setattr(graph, "_side", torch.cuda.Stream)
        patch.setattr(trial, "verdicts", {})
        patch.setattr(trial, "HAS_NUMBA_CUDA", False)
        patch.delenv("MSNN_DEVICE", raising=False)
        yield card
