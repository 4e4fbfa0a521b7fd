"""Count the 13 connected three-node motifs.

A dyad is a pair of nodes, and its kind is two bits: 0 absent, 1 out, 2 in, 3 mutual. The census
finds only the triangles, 64 nodes at a time; the open motifs then follow from the degrees.
"""

from functools import cache
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from numba.extending import intrinsic

from msnn.kernels.compiler import cached
from msnn.motifs.graphs import Graph, adjacency

MOTIF_EDGES = {
    "021D": ((0, 1), (0, 2)),
    "021U": ((1, 0), (2, 0)),
    "021C": ((1, 0), (0, 2)),
    "111D": ((0, 1), (1, 0), (2, 0)),
    "111U": ((0, 1), (1, 0), (0, 2)),
    "030T": ((0, 1), (0, 2), (1, 2)),
    "030C": ((0, 1), (1, 2), (2, 0)),
    "201": ((0, 1), (1, 0), (0, 2), (2, 0)),
    "120D": ((0, 1), (0, 2), (1, 2), (2, 1)),
    "120U": ((1, 0), (2, 0), (1, 2), (2, 1)),
    "120C": ((1, 0), (0, 2), (1, 2), (2, 1)),
    "210": ((0, 1), (1, 0), (0, 2), (2, 0), (1, 2)),
    "300": ((0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)),
}
"""The edges of each motif on nodes 0, 1 and 2. A code counts mutual, one-way and absent dyads."""
MOTIFS = tuple(MOTIF_EDGES)


class Bitsets(NamedTuple):
    """The dyads of each node with earlier nodes, for a batch of graphs. Empty words may be omitted.

    Node i owns words start[i] to start[i + 1]. Bit b of word w is about node j = 64 * block[w] + b:
    it is set in words[graph, 0, w] if i -> j, and in words[graph, 1, w] if j -> i.
    """

    start: np.ndarray
    block: np.ndarray
    words: np.ndarray


def motif_census(graph: Graph) -> pd.Series:
    """Return the exact number of sets of three nodes that form each motif, by triad code.

    Args:
        graph: A square tensor, array or sparse matrix, M[i, j] being the edge i -> j, or a networkx
            graph. Every nonzero entry and every networkx edge is one edge, whatever its weight or
            sign, repeated or not. Self-loops are ignored. An undirected edge is a mutual pair.
    """
    edges = adjacency(graph)
    counts = count_motifs(bitsets(edges.shape[0], edges.row, edges.col))[0]
    return pd.Series(counts, pd.Index(MOTIFS, name="triad"), name="count")


def bitsets(nodes: int, source: np.ndarray, target: np.ndarray) -> Bitsets:
    """Return the edges from `source` to `target` of a graph of this many `nodes`, packed."""
    # Hubs are numbered first, so that no node has many earlier neighbours.
    degree = np.bincount(np.r_[source, target], minlength=nodes)
    rank = np.empty(nodes, np.int64)
    rank[np.argsort(-degree)] = np.arange(nodes)
    source, target = rank[source], rank[target]
    late, early = np.maximum(source, target), np.minimum(source, target)
    keys, word = np.unique(late * nodes + (early >> 6), return_inverse=True)
    words = np.zeros((1, 2, len(keys)), np.int64)
    np.add.at(words.ravel(), word + len(keys) * (source < target), 1 << (early & 63))
    start = np.r_[0, np.bincount(keys // nodes, minlength=nodes).cumsum()]
    return Bitsets(start, keys % nodes, words)


def count_motifs(graphs: Bitsets) -> np.ndarray:
    """Return the census of each of the `graphs`, shaped (graph, motif)."""
    return _tally(*graphs).reshape(-1, 64) @ _tally_to_motifs()


@cache
def _tally_to_motifs() -> np.ndarray:
    """What each entry of `_tally` adds to each motif's count, shaped (64, motif)."""
    motif = np.zeros((4, 4, 4, len(MOTIFS)), np.int64)
    for index, edges in enumerate(MOTIF_EDGES.values()):
        for order in permutations(range(3)):
            dyads = combinations(order, 2)
            ij, ik, jk = (((u, v) in edges) + 2 * ((v, u) in edges) for u, v in dyads)
            motif[ij, ik, jk, index] = 1
    # Each corner of a triangle was also tallied as an open motif: subtract those three.
    for ij, ik, jk in product((1, 2, 3), repeat=3):
        motif[ij, ik, jk] -= motif[ij, ik, 0] + motif[ij, 0, jk] + motif[0, ik, jk]
    return motif.reshape(64, -1)


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits. LLVM uses the CPU's instruction where there is one."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit(inline="always")
def _by_kind(out: int, into: int) -> tuple[int, int, int]:
    return out & ~into, into & ~out, out & into


@cached
def _tally(start: np.ndarray, block: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Count triangles i > j > k by the kinds of dyads [ij, ik, jk].

    Entry [ij, ik, 0] counts the pairs of dyads that meet at a node, closed by a third or not.
    """
    tallies = np.zeros((len(batch), 4, 4, 4), np.int64)
    for graph in range(len(batch)):
        tally = tallies[graph]
        # Unsigned indices spare the inner loops Numba's check for negative ones.
        for degree in _triangles(start.view(np.uint64), block.view(np.uint64), batch[graph], tally):
            for ij in range(1, 4):
                tally[ij, ij, 0] += degree[ij] * (degree[ij] - 1) // 2
                for ik in range(1, ij):
                    tally[ij, ik, 0] += degree[ij] * degree[ik]
    return tallies


@cached
def _triangles(
    start: np.ndarray, block: np.ndarray, words: np.ndarray, tally: np.ndarray
) -> np.ndarray:
    """Add one graph's triangles to `tally`, and return its degrees, shaped (node, kind)."""
    nodes, one = len(start) - 1, np.uint64(1)
    out, into = words[0], words[1]
    linked = out | into
    degree = np.zeros((nodes, 4), np.int64)
    out_i, into_i = np.zeros(nodes // 64 + 1, np.int64), np.zeros(nodes // 64 + 1, np.int64)
    shared, kind = np.empty(len(block), np.uint64), np.empty(len(block), np.uint64)
    for i in range(nodes):
        # First list, without a branch, the neighbours' words that share a node with i's. In a
        # sparse graph few do, and only those need the nine counts.
        found = np.uint64(0)
        for w in range(start[i], start[i + 1]):
            out_i[block[w]], into_i[block[w]] = out[w], into[w]
            left = linked[w]
            while left:
                bit = _popcount(~left & (left - 1))  # the lowest one set
                left &= left - 1
                j = np.uint64(64 * np.int64(block[w]) + bit)
                sends, receives = out[w] >> bit & 1, into[w] >> bit & 1
                degree[i, sends + 2 * receives] += 1
                degree[j, receives + 2 * sends] += 1
                v = start[j]
                while v < start[j + one]:
                    shared[found], kind[found] = v, sends + 2 * receives
                    found += np.uint64((out_i[block[v]] | into_i[block[v]]) & linked[v] != 0)
                    v += one
        for entry in range(found):
            v = shared[entry]
            of_i, of_j = _by_kind(out_i[block[v]], into_i[block[v]]), _by_kind(out[v], into[v])
            for ik in range(3):
                for jk in range(3):
                    tally[kind[entry], ik + 1, jk + 1] += _popcount(of_i[ik] & of_j[jk])
        for w in range(start[i], start[i + 1]):
            out_i[block[w]] = into_i[block[w]] = 0
    return degree
