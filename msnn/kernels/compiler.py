"""Compile kernels, and the equations of `msnn.neurons` inside them, with Numba."""

import ctypes
import math
import weakref
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable
from torch import Tensor

from msnn import neurons
from msnn.kernels.threads import TORCH, share_cores

for _name in "lif_step", "adaptive_step", "leak", "heaviside", "boxcar":
    register_jitable(forceinline=True)(getattr(neurons, _name))
# Kernels work out their own gradients, so these two need only their forward halves.
overload(neurons.fire, strict=False)(lambda voltage, neuron: neurons.heaviside)
overload(neurons.hold, strict=False)(lambda spikes: lambda spikes: spikes)

# Numba's cache watches only a kernel's own file. With this in its name, a kernel is also compiled
# anew when someone edits the equations.
_SOURCES = [Path(neurons.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_SEEN_AS = {torch.bfloat16: torch.int16, torch.bool: torch.uint8}
_INDEX = ir.IntType(64)
_CALLBACK = ir.FunctionType(ir.VoidType(), [_INDEX, _INDEX, cgutils.voidptr_t])
_TASKS: dict[str, Any] = {}
REUSED = range(2**21, 2**25)  # bytes
_spare = lru_cache(8)(lambda size: deque[np.ndarray](maxlen=5))  # free memory of the latest sizes

inline = numba.njit(forceinline=True, error_model="numpy", _nrt=False)


def cached(function: Callable[..., Any]) -> Any:
    """Compile a function that releases the GIL, and keep it on disk if there is anywhere to."""
    compiled = numba.njit(nogil=True)(function)
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled.enable_caching()
    return compiled


def kernel(task: Callable[..., None]) -> Callable[..., None]:
    """Compile `task(i, arguments)` as `run(count, *arguments)`, which does it for each i < count.

    `run` takes tensors, and shares the tasks among PyTorch's threads. Numba's own never start.
    """
    name = f"{task.__module__}.{task.__name__}"
    address = ctypes.cast(TORCH.torch_parallel_for, ctypes.c_void_p)
    llvmlite.binding.add_symbol("msnn_for", address.value)

    def launch(count: int, arguments: tuple[Any, ...]) -> None:
        _parallel_for(name, count, arguments)

    launch.__qualname__ = f"{name}_{_VERSION:x}"
    _TASKS[name], compiled = inline(task), cached(launch)

    def run(count: int, *arguments: Any) -> None:
        share_cores()
        compiled(count, tuple(_as_array(x) if isinstance(x, Tensor) else x for x in arguments))

    return run


@intrinsic(prefer_literal=True)
def _parallel_for(typing: Any, name: Any, count: Any, arguments: Any) -> Any:
    """Call `torch_parallel_for`, of PyTorch's stable C interface, with a loop over the tasks."""
    if not isinstance(name, types.Literal):
        return None
    task = _TASKS[name.literal_value].get_compile_result(types.void(count, arguments))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        context.add_linking_libs([task.library])
        packed = cgutils.alloca_once_value(builder, values[2])
        loop = ir.Function(builder.module, _CALLBACK, f"{builder.function.name}_loop")
        inner, (start, stop, address) = ir.IRBuilder(loop.append_basic_block()), loop.args
        unpacked = inner.load(inner.bitcast(address, packed.type))
        with cgutils.for_range_slice(inner, start, stop, _INDEX(1)) as (i, _):
            context.call_internal_no_propagate(inner, task.fndesc, task.signature, [i, unpacked])
        inner.ret_void()
        call(builder, "msnn_for", ir.IntType(32), _INDEX(0), values[1], _INDEX(1), loop, packed)

    return types.void(name, count, arguments), emit


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of the named function, which returns the LLVM type `result`."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def large(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """`torch.empty`, in the memory of an earlier step if it can: new pages are slow to get."""
    if (size := math.prod(shape) * dtype.itemsize) < REUSED.start:
        return torch.empty(shape, dtype=dtype)
    spare = _spare(size) if size in REUSED else deque()
    try:
        memory = spare.pop()
    except IndexError:
        memory = np.empty(size + 64, np.uint8)  # NumPy asks Linux for huge pages
    aligned = memory[-memory.ctypes.data % 64 :][:size]  # to a cache line
    weakref.finalize(aligned, spare.append, memory)  # once no tensor uses it
    return torch.from_numpy(aligned).view(dtype).view(shape)


def _as_array(tensor: Tensor) -> np.ndarray:
    tensor = tensor.view(_SEEN_AS[tensor.dtype]) if tensor.dtype in _SEEN_AS else tensor
    return tensor.contiguous().numpy(force=True)
