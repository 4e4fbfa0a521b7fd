"""Whether the degree null makes enough trades to forget the graph that it starts from."""

from typing import Any

import numpy as np

from msnn.motifs import motif_census
from msnn.motifs.graphs import adjacency
from msnn.motifs.nulls import TRADES_PER_NODE, dyad_kinds, rewire_dyads

SETTLED = 5 * TRADES_PER_NODE  # trades a node in the chain that counts as fully mixed


def ring_lattice(nodes: int, density: float) -> np.ndarray:
    """Each node points to its nearest neighbours on a ring: as far from random as can be."""
    ahead = (np.arange(nodes) - np.arange(nodes)[:, None]) % nodes
    degree = round(density * nodes)
    behind = min(degree // 4, (nodes - degree) // 2)
    return (ahead > 0) & ((ahead <= degree - behind) | (ahead >= nodes - behind))


def rewirings(mask: np.ndarray, trades: int, draws: int = 40) -> np.ndarray:
    """For each draw, how many of the mask's edges it has kept, and its census."""
    dyads, rng = dyad_kinds(adjacency(mask)), np.random.default_rng(trades)
    drawn = (rewire_dyads(dyads, rng, trades) & 1 for _ in range(draws))
    return np.array([[(new & mask).sum(), *motif_census(new)] for new in drawn])


def row(nodes: int, density: float, used: int = TRADES_PER_NODE) -> dict[str, Any]:
    """How far a lattice's rewirings lie from fully mixed ones, after `used` trades a node."""
    ring = ring_lattice(nodes, density)
    settled = rewirings(ring, SETTLED)
    mean, sd = settled.mean(axis=0), np.maximum(settled.std(axis=0), 1)
    gaps = {
        trades: (abs(rewirings(ring, trades).mean(axis=0) - mean) / sd).max()
        for trades in sorted({1, 2, 5, 10, used})
    }
    return {
        "work": f"degree null's memory of a ring lattice, {density:.0%} full",
        "ours_sd": gaps[used],
        "target": "under 1 sd",
        "note": f"largest gap in sd (edges kept, 13 counts) from a chain of {SETTLED} trades a "
        f"node; {used} are used. By trades a node: "
        + ", ".join(f"{trades}: {gap:.1f}" for trades, gap in gaps.items()),
    }
