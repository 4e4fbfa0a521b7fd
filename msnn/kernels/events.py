"""Matrix products that pay only for events: each entry that is not zero adds one row to a sum.

A strip of the sum stays in registers while the events among `BLOCK` entries are added, and their
rows of the matrix stay in the fastest cache. If `paired`, two neighbouring entries are one event,
and their rows are interleaved in bfloat16.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload
from torch import Tensor

from msnn.kernels import vector
from msnn.kernels.compiler import inline, kernel, large
from msnn.kernels.vector import BLOCK, LANES, load, registers, store, vectors

WIDTH = 13  # vectors in a strip: they fit AVX2's 16 registers, and hold the paper's 200 neurons
STRIP = WIDTH * LANES
ROWS = 700  # at most in a tile, so that their sums stay in the second cache
FEW = 64  # rows, below which two threads share each sum, since reading the matrix takes longest

# What a byte of counts, or a pair of them, multiplies by. Looking up is quicker than converting.
_PAIRS = torch.from_numpy(np.arange(2**16, dtype="<u2").view(np.uint8)).bfloat16()
_AMOUNTS = {types.uint8: np.arange(256, dtype="f"), types.uint16: _PAIRS.view(torch.int32).numpy()}


def multiply(
    rows: Tensor, matrix: Tensor, out: Tensor, paired: bool, scale: float = 1.0, outer: Any = None
) -> Tensor:
    """Fill `out` with `(scale * rows - torch.outer(*outer)) @ matrix`, and return it."""
    by_row, by_column = outer or (torch.zeros(len(rows)), torch.zeros(len(matrix)))
    factors = entries(rows, paired), scale, by_row, entries(by_column[None], paired)
    threads, is_split = torch.get_num_threads(), len(rows) < FEW and len(matrix) > out.shape[1]
    outs = out.new_empty(2, *out.shape) if is_split else out[None]
    height = min(ROWS, max(FEW, -(-len(rows) // threads)), len(rows))
    scratch = torch.empty(threads, BLOCK + height + 1, STRIP)
    _multiply(threads, *factors, *_stored(matrix), paired, *_stored(outs), scratch)
    return torch.add(*outs, out=out) if is_split else out


def entries(rows: Tensor, paired: bool) -> Tensor:
    """Rows of counts or of floats, as `add_product` takes them."""
    if not paired:
        return rows
    rows = F.pad(rows, (0, 1)) if rows.shape[-1] % 2 else rows.contiguous()
    is_float = rows.is_floating_point()
    return rows.bfloat16().view(torch.int32) if is_float else rows.view(torch.uint16)


def arranged(matrix: Tensor, paired: bool = False, strips: bool = False) -> Tensor:
    """A contiguous copy, far quicker than PyTorch's of a transpose. It may be in whole `strips`."""
    columns = matrix.shape[1] + strips * (-matrix.shape[1] % STRIP)
    copy = large(-(-len(matrix) >> paired), columns, dtype=matrix.dtype)
    _arrange(-(-len(copy) // BLOCK), *_stored(matrix), paired, copy)
    return copy


def _stored(matrix: Tensor) -> tuple[Tensor, bool]:
    """A matrix as it lies in memory, and whether that is its transpose."""
    return (matrix.mT, True) if matrix.stride(-2) < matrix.stride(-1) else (matrix, False)


@inline
def _copy(source: Any, top: int, left: int, target: Any, flip: bool, paired: bool) -> None:
    """Fill the target from (top, left) of the source, transposed if `flip`. Pad it with zeros."""
    for x in range(0, target.shape[1], LANES):
        for y in range(0, len(target), LANES >> paired):
            square, down = registers(), (top + y) << paired
            row, column = (left + x, down) if flip else (down, left + x)
            for i in range(LANES):
                if row + i < len(source):
                    square[i] = load(source, (row + i, column))
            if flip:
                vector.transpose(square)
            if paired:
                for i in range(LANES // 2):
                    square[i] = vector.pair(square[2 * i], square[2 * i + 1])
            for i in range(LANES):
                if i < min(LANES >> paired, len(target) - y):
                    store(target, (y + i, x), square[i])


@kernel
def _arrange(block: int, arguments: Any) -> None:
    (matrix, flip, paired, copy), top = arguments, block * BLOCK
    _copy(matrix, top, 0, copy[top : top + BLOCK], flip, paired)


def _amount(entry: Any) -> Any:
    table = _AMOUNTS.get(entry)
    return (lambda entry: entry) if table is None else (lambda entry: table[entry])


overload(_amount, jit_options={"forceinline": True}, strict=False)(_amount)


@inline
def add_product(rows: Any, first: int, panel: Any, sums: Any) -> None:
    """`sums[:, :STRIP] += rows[:, first : first + BLOCK] @ panel[:BLOCK, :STRIP]`."""
    for row in range(len(rows)):
        events, strip = vector.nonzero(rows, (row, first)), vectors(sums, (row, 0))
        if events == 0:
            continue
        total = registers()
        for i in range(WIDTH):
            total[i] = strip[i]
        while events:
            k, events = trailing_zeros(events), events & (events - 1)
            amount, weights = _amount(rows[row, np.uint64(first + k)]), vectors(panel, (k, 0))
            for i in range(WIDTH):
                total[i] = vector.add_times(total[i], amount, weights[i])
        for i in range(WIDTH):
            strip[i] = total[i]


@kernel
def _multiply(thread: int, arguments: Any) -> None:
    """This thread's tiles. A tile is some rows by one strip, for one of the `outs`."""
    rows, scale, by_row, by_column, matrix, flip, paired, outs, flip_out, scratch = arguments
    panel, sums, offset = scratch[thread, :BLOCK], scratch[thread, BLOCK:-1], scratch[thread, -1:]
    parts, strips = -(-len(rows) // len(sums)), -(-matrix.shape[1 - flip] // STRIP)
    for tile in range(thread, len(outs) * parts * strips, len(scratch)):
        (share, part), left = divmod(tile // strips, parts), tile % strips * STRIP
        top, bottom = part * len(sums), min((part + 1) * len(sums), len(rows))
        scratch[thread, BLOCK:] = 0
        for first in range(share * BLOCK, rows.shape[1], len(outs) * BLOCK):
            _copy(matrix, first, left, panel, flip, paired)
            add_product(by_column, first, panel, offset)
            add_product(rows[top:bottom], first, panel, sums)
        for row in range(bottom - top):
            total, centring = vectors(sums, (row, 0)), vectors(offset, (0, 0))
            for i in range(WIDTH):
                total[i] = scale * total[i] - by_row[top + row] * centring[i]
        out, right = outs[share], left + STRIP
        target = out[left:right, top:bottom] if flip_out else out[top:bottom, left:right]
        _copy(sums, 0, 0, target, flip_out, False)
