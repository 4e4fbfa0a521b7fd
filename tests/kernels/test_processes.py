"""msnn beside forks, threads, other work and read-only folders, each in a fresh process."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch

import msnn
from msnn.kernels import threads

TRAIN = """
import torch
torch.set_num_threads(2)
torch.ones(10**6).sum()  # starts PyTorch's threads
import msnn
data = msnn.load_digits("sample")[1][::10]

def train(seed):
    net = msnn.MSNN.for_data(data, msnn.random_mask(40, 0.5), channels=3, steps=8, seed=seed)
    msnn.fit(net, data, epochs=2, device="cpu", progress=False)
    return msnn.respond(net, data, device="cpu").rates.tolist()

expected = [train(0), train(1)]
assert expected[0] != expected[1]
"""


def run(code, folder=None, **variables):
    environment = {name: x for name, x in (os.environ | variables).items() if x is not None}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_forked_children_can_train():
    code = """
import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(train, [0, 1]).get(120) == expected
assert train(0) == expected[0]
print(torch.get_num_threads())
"""
    assert run(TRAIN + code) == "2"


def test_threads_can_train_at_once_and_numba_starts_none():
    code = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(2) as pool:
    assert list(pool.map(train, [0, 1, 0, 1])) == 2 * expected
import sys
print([name for name in sys.modules if name.endswith(("omppool", "tbbpool", "workqueue"))])
"""
    assert run(TRAIN + code, NUMBA_THREADING_LAYER="workqueue") == "[]"


def test_nothing_need_be_writable(tmp_path):
    """A file stands where each cache's folder would go, which stops root too."""
    copy = tmp_path / "msnn"
    shutil.copytree(Path(msnn.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    home = tmp_path / "home"
    for path in home, *(init.with_name("__pycache__") for init in copy.rglob("__init__.py")):
        path.touch()
    code = """
import torch, msnn
net = msnn.MSNN({"touch": msnn.network.Sense((3,), streamed=True)}, "ab", neurons=4)
assert net(touch=torch.ones(2, 1, 3, dtype=torch.bool)).scores.shape == (1, 2)
assert msnn.motif_census(1 - torch.eye(4))["300"] == 4
print(msnn.__file__)
"""
    unset = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"))
    assert run(code, tmp_path, HOME=str(home), **unset) == str(copy / "__init__.py")


@pytest.mark.parametrize(
    ("queued", "count", "variable", "pauses"),
    [
        (0.5, 2, None, 1),
        (0.01, 2, None, 0),
        (0.5, 1, None, 0),
        (0.5, 2, "OMP_WAIT_POLICY", 0),
        (0.5, 2, "GOMP_SPINCOUNT", 0),
    ],
)
def test_spinning_stops_only_on_busy_cores(monkeypatch, queued, count, variable, pauses):
    for name in "OMP_WAIT_POLICY", "GOMP_SPINCOUNT":
        monkeypatch.delenv(name, raising=False)
    if variable:
        monkeypatch.setenv(variable, "1")
    started = []
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread))
    monkeypatch.setattr(torch, "get_num_threads", lambda: count)
    monkeypatch.setattr(threads, "_checked", 0.0)
    monkeypatch.setattr(threads, "_queued", 0.0)
    for now in 1.0, 2.0:  # the second falls within the pause
        monkeypatch.setattr(threads.time, "monotonic", lambda now=now: now)
        monkeypatch.setattr(threads, "_seconds_queued", lambda now=now: queued * now)
        threads.share_cores()
    assert len(started) == pauses


def test_a_pause_gives_openmp_more_threads_than_cores():
    code = """
import os
from msnn.kernels import threads
count = lambda: len(os.listdir("/proc/self/task"))
before = count()
threads.time.sleep = lambda _: print(count() - before - len(os.sched_getaffinity(0)))
threads._stop_spinning()
"""
    assert run(code) == "0"
