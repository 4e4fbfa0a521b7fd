"""Training and inference beside the peers.

Method. Every contestant starts from the same weights, and a peer is timed only once it has given
our spikes. After a step to warm up and compile, contestants take turns at three rounds of about
0.6 s, and each keeps its best mean. One whose step takes over 1.5 s is timed for a single step.
All variants race at paper size. Other work gets the two fastest compiled ones and the fastest
library; the two largest sizes, which need gigabytes, get only the fastest that convolves stepwise.
Compiling the whole unrolled network takes so long that on a CPU it is tried for one example alone.
"""

import copy
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import torch

import msnn
from benchmarks.peers import COMPILED, LIBRARIES, PLAIN, UNROLLED, Peer, Variant
from msnn.evaluation import BATCH
from msnn.kernels import choose, has_bf16

SOURCE = "full" if os.environ.get("MSNN_DATA") else "sample"
ROUND, ROUNDS, SLOW = 0.6, 3, 1.5
ARRAYS = {"16 values": (16,), "784 values": (784,), "3x32x32 pictures": (3, 32, 32)}
BACKENDS = ("bf16", "fp32") if has_bf16() else ("fp32",)  # the first is the default
TARGETS = {  # by task and backend; every other ratio has `USUAL`
    "fit": {"bf16": "3.3x", "fp32": "2.7x"},
    "evaluate": {"bf16": "3.3x", "fp32": "3.2x"},
    "single": {"bf16": "4x", "fp32": "4x"},
}
USUAL = "2x"
Row = dict[str, Any]
Work = Callable[[int], object]  # does this many steps
Times = dict[Any, float]  # seconds a step, by backend for ours and by `Variant` for peers
Key = TypeVar("Key")


@cache
def load(kind: str = "digits") -> msnn.Dataset:
    """The digits as they are, "noisy" or "streamed"; or arrays of one of the `ARRAYS`."""
    if kind in ARRAYS:
        # Each class has its own pattern of rates, which are 0.2 on average.
        labels = np.arange(500) % 10
        patterns = np.random.default_rng(0).random((10, *ARRAYS[kind]), np.float32) ** 4
        return msnn.Dataset.from_arrays({"input": patterns[labels]}, labels)
    if kind == "streamed":
        return msnn.load_digits(SOURCE, sound="streamed")[0].only("sound")
    return load().with_noise(0.9) if kind == "noisy" else msnn.load_digits(SOURCE)[0]


@dataclass(frozen=True)
class Size:
    """A workload. The defaults are the paper's."""

    batch: int = 50
    channels: int = 28
    neurons: int = 200
    steps: int = 28
    kind: str = "digits"  # of data, for `load`
    quick: bool = False  # time one step only

    def data(self, count: int) -> msnn.Dataset:
        data = load(self.kind)
        return data[np.random.default_rng(0).integers(len(data), size=count)]

    def network(self) -> msnn.MSNN:
        mask = msnn.random_mask(self.neurons, 0.5)
        return msnn.MSNN.for_data(self.data(500), mask, channels=self.channels, steps=self.steps)


def race(works: Mapping[Key, Work], quick: bool) -> dict[Key, float]:
    """Seconds a step for each."""

    def timed(work: Work, steps: int) -> float:
        start = time.perf_counter()
        work(steps)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / steps

    best = {}
    for key, work in works.items():
        timed(work, 1)
        best[key] = timed(work, 1)
    for _ in range(0 if quick else ROUNDS):
        for key, work in works.items():
            if best[key] < SLOW:
                best[key] = min(best[key], timed(work, math.ceil(ROUND / best[key])))
    return best


def task(name: str, model: Any, size: Size, device: str = "cpu") -> Work:
    """Steps of "fit", "reward", "evaluate" or "single", for our network or for a peer."""
    ours = isinstance(model, msnn.MSNN)
    if name in ("fit", "reward"):
        rule = "bp" if name == "fit" else name
        options: Any = {"rule": rule, "epochs": 1, "device": device, "progress": False}
        fit: Any = partial(msnn.fit, model, **options) if ours else model.fit
        return lambda steps: fit(size.data(steps * size.batch), batch_size=size.batch)
    if name == "evaluate":
        evaluate = partial(msnn.evaluate, model, device=device) if ours else model.evaluate
        return lambda steps: evaluate(size.data(steps * BATCH))
    spikes = model.encode(size.data(1))

    def single(steps: int) -> None:
        with torch.no_grad() if ours else torch.inference_mode():
            for _ in range(steps):
                model(**spikes) if ours else model(spikes)

    return single


def variants(*libraries: str, device: str = "cpu") -> list[Variant]:
    """Each library in float32, and in half precision where the hardware has it."""
    dtypes = [torch.float32, torch.bfloat16] if has_bf16() else [torch.float32]
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        dtypes = [torch.float32, torch.bfloat16 if native else torch.float16]
    ways = {"snnTorch": [False], "Norse": [False], COMPILED: [False, True]}
    return [
        Variant(library, dtype, at_once)
        for library in libraries
        for dtype in dtypes
        for at_once in ways.get(library, [True])
    ]


def contest(
    name: str, size: Size, peers: list[Variant], backends: tuple[str, ...], device: str = "cpu"
) -> Times:
    net, learning = size.network(), name in ("fit", "reward")
    net.backend = "fp32"
    task("fit", net, replace(size, batch=2))(1)  # sets the centres
    spikes = net.encode(size.data({"evaluate": BATCH, "single": 1}.get(name, size.batch)))
    with torch.no_grad():
        hidden = net(**spikes).hidden
    models: dict[Any, Any] = {backend: copy.deepcopy(net).to(device) for backend in backends}
    for backend in backends:
        models[backend].backend = backend
    for variant in peers:
        models[variant] = Peer(net, variant, device, reward=name == "reward")
        with torch.inference_mode(not learning):  # as when timed, or it would compile twice
            models[variant].check(spikes, hidden)
    works = {key: task(name, x, size, device) for key, x in models.items()}
    for backend in backends if device == "cpu" else ():
        works[backend, "products"] = products(name, models[backend], spikes)
    return race(works, size.quick)


def products(name: str, net: Any, spikes: dict[str, torch.Tensor]) -> Work:
    """The limit: steps in which only the projections and the integration layer take time."""
    fused, neuron = choose(net.backend, net.bias, []), net.settings.neuron

    @torch.set_grad_enabled(name in ("fit", "reward"))
    def work(steps: int) -> None:
        for _ in range(steps):
            currents = sum((fused.project(*layer) for layer in layers), net.bias)
            hidden = fused.integrate(currents, net.synapses(), neuron)
            if hidden.requires_grad:
                torch.autograd.grad(hidden.sum(), inputs)

    layers, inputs = [], [net.recurrent]
    for sense, pathway in net.pathways_of().items():
        features, centre = spikes[sense], pathway.centre
        if pathway.convolved:
            filters = pathway.filters, pathway.filter_bias
            pooled = fused.convolve(features, *filters, centre, neuron)[0].detach()
            inputs += [pooled.zeros.requires_grad_()] if name == "fit" else []
            features, centre = pooled, None
        layers.append((features, pathway.projection, centre))
        inputs.append(pathway.projection)
    return work


def ranked(times: Times, keep: Callable[[Variant], bool] = lambda _: True) -> list[Variant]:
    """The peers, fastest first."""
    peers = [key for key in times if isinstance(key, Variant) and keep(key)]
    return sorted(peers, key=times.__getitem__)


def is_library(variant: Variant) -> bool:
    return variant.library in LIBRARIES


def row(
    work: str, times: Times, target: str = USUAL, backend: str = BACKENDS[0], note: str = ""
) -> Row:
    """Ours against the fastest peer and, for comparison, against the fastest SNN library."""
    peers = ranked(times, lambda variant: backend != "fp32" or variant.dtype == torch.float32)
    ours, library = times[backend], next(filter(is_library, peers), None)
    return {
        "work": work,
        "ours_s": ours,
        "peer": str(peers[0]),
        "peer_s": times[peers[0]],
        "ratio": times[peers[0]] / ours,
        "target": target,
        "limit": times[peers[0]] / times.get((backend, "products"), math.nan),
        "library": library and f"{times[library] / ours:.1f}x {library}",
        "note": note,
    }


def both(name: str, work: str, times: Times) -> Iterator[Row]:
    """A row for each backend. In float32, only the peers in float32 count."""
    field = "; ".join(f"{variant}: {1000 * times[variant]:.0f} ms" for variant in ranked(times))
    for backend in BACKENDS:
        note = field if backend == BACKENDS[0] and name == "fit" else ""
        target = TARGETS.get(name, {}).get(backend, USUAL)
        yield row(f"{work}, {backend}", times, target, backend, note)


@cache
def paper_fit(size: Size) -> Times:
    return contest("fit", size, variants(*LIBRARIES, COMPILED), BACKENDS)


def fastest(size: Size) -> list[Variant]:
    """Of the peers at paper size, the two fastest compiled ones and the fastest library."""
    paper = paper_fit(size)
    return ranked(paper, lambda v: v.library == COMPILED)[:2] + ranked(paper, is_library)[:1]


def fit(size: Size) -> Iterator[Row]:
    yield from both("fit", "fit, a step", paper_fit(size))


def reward(size: Size) -> Iterator[Row]:
    times = contest("reward", size, variants(*LIBRARIES, COMPILED), BACKENDS)
    yield from both("reward", "fit with reward", times)


def evaluate(size: Size) -> Iterator[Row]:
    times = contest("evaluate", size, variants(*LIBRARIES, COMPILED), BACKENDS)
    yield from both("evaluate", f"evaluate, {BATCH} examples", times)


def single(size: Size) -> Iterator[Row]:
    times = contest("single", size, [*variants(*LIBRARIES, COMPILED), Variant(UNROLLED)], BACKENDS)
    yield from both("single", "one example, already encoded", times)


def sizes(size: Size) -> Iterator[Row]:
    paper, usual = paper_fit(size), fastest(size)
    noisy = contest("fit", replace(size, kind="noisy"), usual, BACKENDS[:1])
    yield row("fit, noise 0.9", noisy, note="more spikes cost us more, and the peers nothing")
    lean = ranked(paper, lambda variant: not variant.at_once)[:1]
    changes: dict[str, Any] = {"batch": (1, 512), "channels": (4, 64), "neurons": (50, 1000)}
    changes["steps"] = (280,)
    if size.quick:
        changes = {"batch": (2 * size.batch,), "steps": (2 * size.steps,)}

    def cost(size: Size, times: Times) -> float:
        return 1e6 * times[BACKENDS[0]] / (size.batch * size.steps)

    for field, values in changes.items():
        for value in values:
            other = replace(size, **{field: value})
            larger = other.batch * other.steps > size.batch * size.steps
            times = contest("fit", other, lean if larger else usual, BACKENDS[:1])
            note = f"{cost(other, times):.1f} µs for each example and time step"
            yield row(f"fit, {field} {value:,}", times, note=note)
            if larger:
                yield {
                    "work": f"linear cost, {field} {getattr(size, field)} to {value}",
                    "ratio": cost(size, paper) / cost(other, times),
                    "target": "0.8x",
                    "note": f"{cost(size, paper):.1f} µs, then {note}; linear is 1x",
                }


def flat(work: str, size: Size) -> Row:
    """With no convolution, no library's neuron applies."""
    peers = [variant for variant in variants(PLAIN, COMPILED) if variant.at_once]
    return row(f"{work}, neurons {size.neurons:,}", contest("fit", size, peers, BACKENDS[:1]))


def streamed(size: Size) -> Iterator[Row]:
    for neurons in size.neurons, 5 * size.neurons:
        yield flat("fit, streamed sound", replace(size, kind="streamed", neurons=neurons))


def arrays(size: Size) -> Iterator[Row]:
    small, large, pictures = ARRAYS
    yield flat(f"fit, arrays of {small}", replace(size, kind=small, neurons=size.neurons // 4))
    yield flat(f"fit, arrays of {large}", replace(size, kind=large))
    times = contest("fit", replace(size, kind=pictures), fastest(size), BACKENDS[:1])
    yield row(f"fit, arrays of {pictures}", times)


def gpu(size: Size) -> Iterator[Row]:
    for name in "fit", "evaluate":
        if not torch.cuda.is_available():
            yield {"work": f"GPU: {name}", "target": "5x", "ours": "has not run: no GPU"}
            continue
        peers = variants(*LIBRARIES, COMPILED, UNROLLED, device="cuda")
        times = contest(name, size, peers, ("auto", "plain"), "cuda")
        note = "SpikingJelly fused is its Triton back end; version 2 has no CuPy one"
        for backend in "auto", "plain":
            yield row(f"GPU: {name}, {backend}", times, "5x", backend, note)
