"""Training and inference beside the peers.

Method. Every contestant starts from the same weights, and a peer is timed only once it has given
our spikes. After a step to warm up and compile, contestants take turns at three rounds of about
0.6 s, and each keeps its best mean. One whose step takes over 1.5 s is timed for a single step.
All variants race at paper size. Other sizes get the two fastest compiled ones and the fastest
library; the two largest, which need gigabytes, get only the fastest that convolves stepwise.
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
from msnn.kernels import has_bf16
from msnn.kernels.cpu import Fused

SOURCE = "full" if os.environ.get("MSNN_DATA") else "sample"
ROUND, ROUNDS, SLOW = 0.6, 3, 1.5
Row = dict[str, Any]
Work = Callable[[int], object]  # does this many steps
Times = dict[Any, float]  # seconds a step, by backend for ours and by `Variant` for peers
Key = TypeVar("Key")


@cache
def load(sound: str = "whole") -> msnn.Dataset:
    return msnn.load_digits(SOURCE, sound=sound)[0]


@dataclass(frozen=True)
class Size:
    """A workload. The defaults are the paper's."""

    batch: int = 50
    channels: int = 28
    neurons: int = 200
    steps: int = 28
    streamed: bool = False  # sound alone, with no convolution
    quick: bool = False  # time one step only

    def data(self, count: int) -> msnn.Dataset:
        data = load("streamed").only("sound") if self.streamed else load()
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


def task(name: str, model: Any, size: Size, device: str = "cpu", **options: Any) -> Work:
    """Steps of "fit", "evaluate" or "single", for our network or for a peer."""
    ours = isinstance(model, msnn.MSNN)
    if name == "fit":
        options |= {"epochs": 1, "device": device, "progress": False}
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
    net = size.network()
    net.backend = "fp32"
    task("fit", net, replace(size, batch=2))(1)  # sets the centres
    spikes = net.encode(size.data({"fit": size.batch, "evaluate": BATCH, "single": 1}[name]))
    with torch.no_grad():
        hidden = net(**spikes).hidden
    models: dict[Any, Any] = {backend: copy.deepcopy(net).to(device) for backend in backends}
    for backend in backends:
        models[backend].backend = backend
    for variant in peers:
        models[variant] = Peer(net, variant, device)
        with torch.inference_mode(name != "fit"):  # as when timed, or it would compile twice
            models[variant].check(spikes, hidden)
    works = {key: task(name, x, size, device) for key, x in models.items()}
    if device == "cpu" and not size.streamed:
        for backend in backends:
            works[backend, "products"] = products(net, backend, hidden.shape[:2], name == "fit")
    return race(works, size.quick)


def products(net: msnn.MSNN, backend: str, rows: tuple[int, ...], learning: bool) -> Work:
    """The limit: steps in which nothing takes time but the projections' dense matrix products."""
    fused = Fused(torch.bfloat16 if backend == "auto" and has_bf16() else torch.float32)
    weights = [pathway.get_parameter("projection") for pathway in net.pathways.values()]
    features = torch.rand(*rows, weights[0].shape[1], dtype=fused.dtype, requires_grad=learning)
    pull = torch.randn(*rows, len(weights[0]))

    @torch.set_grad_enabled(learning)
    def work(steps: int) -> None:
        for weight in weights * steps:
            currents = fused.project(features, weight)
            if learning:
                torch.autograd.grad(currents, (features, weight), pull)

    return work


def ranked(times: Times, keep: Callable[[Variant], bool] = lambda _: True) -> list[Variant]:
    """The peers, fastest first."""
    peers = [key for key in times if isinstance(key, Variant) and keep(key)]
    return sorted(peers, key=times.__getitem__)


def is_library(variant: Variant) -> bool:
    return variant.library in LIBRARIES


def row(work: str, times: Times, target: str, backend: str = "auto", note: str = "") -> Row:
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


@cache
def paper_fit(size: Size) -> Times:
    backends = ("auto", "fp32") if has_bf16() else ("auto",)
    return contest("fit", size, variants(*LIBRARIES, COMPILED), backends)


def fit(size: Size) -> Iterator[Row]:
    times = paper_fit(size)
    field = "; ".join(f"{variant}: {1000 * times[variant]:.0f} ms" for variant in ranked(times))
    if has_bf16():
        yield row("fit, a step, bf16", times, "10x", note=field)
        yield row("fit, a step, fp32", times, "5x", "fp32", "against fp32 peers only")
    else:
        yield row("fit, a step, fp32", times, "5x", note=f"this CPU has no bf16; {field}")


def reward(size: Size) -> Iterator[Row]:
    for learn in True, False:
        works = {
            rule: task("fit", size.network(), size, rule=rule, learn_filters=learn)
            for rule in ("reward", "bp")
        }
        ours, bp = race(works, size.quick).values()
        work = f"fit with reward, filters {'learning' if learn else 'frozen'}"
        yield dict(work=work, ours_s=ours, peer="our bp", peer_s=bp, ratio=bp / ours, target="1x")


def evaluate(size: Size) -> Iterator[Row]:
    times = contest("evaluate", size, variants(*LIBRARIES, COMPILED), ("auto",))
    yield row(f"evaluate, {BATCH} examples", times, "10x")


def single(size: Size) -> Iterator[Row]:
    peers = [*variants(*LIBRARIES, COMPILED), Variant(UNROLLED)]
    yield row("one example, already encoded", contest("single", size, peers, ("auto",)), "10x")


def sizes(size: Size) -> Iterator[Row]:
    paper = paper_fit(size)
    usual = ranked(paper, lambda v: v.library == COMPILED)[:2] + ranked(paper, is_library)[:1]
    lean = ranked(paper, lambda variant: not variant.at_once)[:1]
    changes: dict[str, Any] = {"batch": (1, 512), "channels": (4, 64), "neurons": (50, 1000)}
    changes["steps"] = (280,)
    if size.quick:
        changes = {"batch": (2 * size.batch,), "steps": (2 * size.steps,)}

    def cost(size: Size, times: Times) -> float:
        return 1e6 * times["auto"] / (size.batch * size.steps)

    for field, values in changes.items():
        for value in values:
            other = replace(size, **{field: value})
            larger = other.batch * other.steps > size.batch * size.steps
            times = contest("fit", other, lean if larger else usual, ("auto",))
            note = f"{cost(other, times):.1f} µs for each example and time step"
            yield row(f"fit, {field} {value:,}", times, "6x", note=note)
            if larger:
                yield {
                    "work": f"linear cost, {field} {getattr(size, field)} to {value}",
                    "ratio": cost(size, paper) / cost(other, times),
                    "target": "0.8x",
                    "note": f"{cost(size, paper):.1f} µs, then {note}; linear is 1x",
                }


def streamed(size: Size) -> Iterator[Row]:
    peers = [variant for variant in variants(PLAIN, COMPILED) if variant.at_once]
    for neurons in size.neurons, 5 * size.neurons:
        times = contest("fit", replace(size, streamed=True, neurons=neurons), peers, ("auto",))
        note = "no convolution, so no library's neuron applies"
        yield row(f"fit, streamed sound, neurons {neurons:,}", times, "2x", note=note)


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
