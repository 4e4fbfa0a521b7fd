"""Replay a whole step as one CUDA graph, so that the GPU does not wait for Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

Step = Callable[..., tuple[Tensor, ...]]  # of tensors, which may be in tuples and dictionaries
_side = cache(lambda device: torch.cuda.Stream(device))  # each stream keeps memory of its own


def replayed(step: Step, device: torch.device, give_up: Callable[..., None]) -> Step:
    """`step`, run once for each set of input shapes, then replayed unless its capture fails."""
    graphs: dict[str, Any] = {}
    failed = False

    def run(*inputs: Any) -> tuple[Tensor, ...]:
        nonlocal failed
        key = repr(tree_map(Tensor.size, inputs))
        if key in graphs and not (graphs[key] or failed):
            try:
                graph, slots = torch.cuda.CUDAGraph(), tree_map(Tensor.clone, inputs)
                with torch.cuda.graph(graph, stream=_side(device)):  # records, and does no work
                    outputs = step(*slots)
                graphs[key] = graph, slots, outputs
            except Exception as error:
                failed = True
                give_up("graph", device, error)
        if not graphs.setdefault(key, None):  # a first run lets libraries and Adam set up
            return step(*inputs)
        graph, slots, outputs = graphs[key]
        for slot, given in zip(tree_leaves(slots), tree_leaves(inputs), strict=True):
            slot.copy_(given)
        graph.replay()
        return tuple(output.clone() for output in outputs)  # the next replay overwrites them

    return _on_side_stream(device)(run)


@contextmanager
def _on_side_stream(device: torch.device) -> Iterator[None]:
    """Work on a side stream, in turn with the current one. The default cannot be captured."""
    side, current = _side(device), torch.cuda.current_stream(device)
    side.wait_stream(current)
    try:
        with torch.cuda.stream(side):
            yield
    finally:
        current.wait_stream(side)


class Adam(torch.optim.Adam):
    """Without the check for a capture, which warns of a first run and starts an unused GPU."""

    _cuda_graph_capture_health_check = _accelerator_graph_capture_health_check = lambda _: None
