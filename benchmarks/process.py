"""What needs a fresh process: peak memory, and the time to a first training step."""

import importlib
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks.network import SOURCE, Row, Size, is_library, paper_fit, ranked, task
from benchmarks.peers import Peer, Variant

IMPORTS = {  # which count as imports, though they would happen at the first step
    "ours": "msnn.kernels.cpu",
    "snnTorch": "snntorch",
    "SpikingJelly": "spikingjelly.activation_based.functional",
    "Norse": "norse.torch",
    "torch.compile": "torch._inductor.compile_fx",
}


def _peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _train(size: Size, variant: Variant | None) -> tuple[float, float]:
    """Megabytes above imports, after loading the data and after three steps."""
    importlib.import_module(IMPORTS[variant.library.split()[0] if variant else "ours"])
    importlib.import_module("torch._dynamo")  # as PyTorch's Adam class does
    imported = _peak()
    net = size.network()
    loaded = _peak()
    task("fit", Peer(net, variant) if variant else net, size)(3)
    return loaded - imported, _peak() - imported


def memory(size: Size) -> Iterator[Row]:
    times = paper_fit(size)
    fastest, library = ranked(times)[0], ranked(times, is_library)[0]
    # A spawned process would start with this one's peak as its own.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        (data, ours), (_, peer), (_, other) = (
            pool.submit(_train, size, variant).result() for variant in (None, fastest, library)
        )
    yield {
        "work": "fit, peak memory above imports",
        "ours": f"{ours:,.0f} MB",
        "peer": str(fastest),
        "theirs": f"{peer:,.0f} MB",
        "ratio": peer / ours,
        "target": "3x",
        "library": f"{other / ours:.1f}x {library}",
        "note": f"each had reached about {data:,.0f} MB with the data and the weights alone",
    }


def _seconds(code: str, repeat: int, **variables: str) -> float:
    times = []
    for _ in range(repeat):
        start = time.time()
        command = [sys.executable, "-c", f"{code}\nimport time; print(time.time())"]
        end = subprocess.check_output(command, env=os.environ | variables).split()[-1]
        times.append(float(end) - start)  # leaves out the interpreter's shutdown
    return min(times)


def start(size: Size) -> Iterator[Row]:
    code = (
        f"import msnn; data, _ = msnn.load_digits({SOURCE!r})\n"
        f"mask = msnn.random_mask({size.neurons}, 0.5)\n"
        f"net = msnn.MSNN.for_data(data, mask, channels={size.channels}, steps={size.steps})\n"
        f"msnn.fit(net, data, epochs=1, epoch_size={size.batch}, device='cpu', progress=False)"
    )
    repeat = 1 if size.quick else 3
    with tempfile.TemporaryDirectory() as cache:
        cold = _seconds(code, 1, NUMBA_CACHE_DIR=cache)
        warm = _seconds(code, repeat, NUMBA_CACHE_DIR=cache)
    torch = _seconds("import torch", repeat)
    for work, seconds, target in ("caches warm", warm, 3), ("first ever compile", cold, 30):
        yield {
            "work": f"fresh process to first step, {work}",
            "ours_s": seconds - torch,
            "target": f"under {target} s",
            "note": f"beyond the {torch:.1f} s of importing torch; data loading included",
        }
