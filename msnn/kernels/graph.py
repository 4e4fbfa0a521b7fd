"""Replay a whole step as one CUDA graph, so that the GPU does not wait for Python.

This has not yet run on a real GPU, so it is used only where `net.backend = "graph"`.
"""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[dict[str, Tensor], Tensor], tuple[Tensor, ...]]
WARM_UP = 3  # ordinary runs before a capture, in which the GPU's libraries set themselves up


def replayed(step: Step, device: torch.device) -> Step:
    """`step`, captured once for each set of input shapes. It must never wait for the GPU."""
    runs: Counter[tuple] = Counter()
    captured = {}
    side = torch.cuda.Stream(device)

    def run(inputs: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, ...]:
        key = tuple((name, tensor.shape) for name, tensor in inputs.items())
        runs[key] += 1
        if runs[key] <= WARM_UP:
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                outputs = step(inputs, labels)
            torch.cuda.current_stream().wait_stream(side)
            return outputs
        if key not in captured:
            graph, slots = torch.cuda.CUDAGraph(), {name: x.clone() for name, x in inputs.items()}
            answers = labels.clone()
            with torch.cuda.graph(graph, stream=side):  # records the work, and does none
                captured[key] = graph, slots, answers, step(slots, answers)
        graph, slots, answers, outputs = captured[key]
        answers.copy_(labels)
        for name, slot in slots.items():
            slot.copy_(inputs[name])
        graph.replay()
        return tuple(output.clone() for output in outputs)

    def on_device(inputs: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, ...]:
        with torch.cuda.device(device):
            return run(inputs, labels)

    return on_device
