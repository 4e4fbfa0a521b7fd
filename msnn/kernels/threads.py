"""PyTorch's threads, which the kernels borrow: safe after a fork, and quick on busy cores."""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import torch

WINDOW = 0.05  # seconds between checks of the cores
BUSY = 0.2  # the share of that time which our threads must have spent queuing for a core
PAUSE = 2.0  # seconds for which they then stop spinning

TORCH = ctypes.CDLL("torch_cpu.dll" if sys.platform == "win32" else torch._C.__file__)
_CAN_PAUSE = sys.platform == "linux" and hasattr(TORCH, "GOMP_parallel")
_checked, _queued = 0.0, 0.0

if sys.platform != "win32":  # OpenMP's threads do not survive a fork, and a child would wait
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def share_cores() -> None:
    """While other work wants the cores, have PyTorch's idle threads sleep instead of spinning."""
    global _checked, _queued
    if (now := time.monotonic()) < _checked + WINDOW or torch.get_num_threads() == 1:
        return
    if _CAN_PAUSE and not {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys():
        before, _queued = _queued, _seconds_queued()
        if _queued - before > BUSY * (now - _checked):
            now += PAUSE
            threading.Thread(target=_stop_spinning, daemon=True).start()
    _checked = now


def _seconds_queued() -> float:
    total = 0
    for path in Path("/proc/self/task").glob("*/schedstat"):
        with suppress(OSError):  # the thread has ended
            total += int(path.read_text().split()[1])
    return total / 1e9


def _stop_spinning() -> None:
    """GNU OpenMP reads its settings only once, but hardly spins with more threads than cores."""
    global _queued
    # These run `free(NULL)`, which does nothing, and then sleep until this thread ends.
    TORCH.GOMP_parallel(TORCH.free, None, len(os.sched_getaffinity(0)) + 1, 0)
    time.sleep(PAUSE)
    _queued = _seconds_queued()
