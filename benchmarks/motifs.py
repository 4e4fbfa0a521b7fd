"""The motif census and its nulls beside igraph."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import igraph
import numpy as np
import pandas as pd
import torch
from scipy import sparse

from benchmarks import mixing
from msnn.motifs import motif_census, motif_profile, random_mask
from msnn.motifs.graphs import adjacency

NEURONS, SAMPLES, LARGE = 200, 2000, 50_000
DENSITIES = 0.05, 0.5, 0.75
Row = dict[str, Any]


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def to_igraph(matrix: Any) -> igraph.Graph:
    edges = adjacency(matrix)
    return igraph.Graph(edges.shape[0], np.c_[edges.row, edges.col].tolist(), directed=True)


def igraph_censuses(graphs: list[igraph.Graph]) -> list[Any]:
    return [graph.triad_census() for graph in graphs]


def profiles() -> Iterator[Row]:
    threads = f"ours on {torch.get_num_threads()} thread(s)"
    for density in DENSITIES:
        mask = random_mask(NEURONS, density)
        size = f"{NEURONS} nodes, {density:.0%} full"
        few = 20 if density < 0.1 else 2  # igraph would need many minutes for them all
        graphs = [to_igraph(random_mask(NEURONS, density, seed)) for seed in range(few)]
        yield {
            "work": f"motif_profile, {SAMPLES:,} density nulls, {size}",
            "ours_s": seconds(partial(motif_profile, mask, "density", SAMPLES), repeat=5),
            "peer": "igraph",
            "peer_s": SAMPLES / few * seconds(partial(igraph_censuses, graphs)),
            "target": "100x",
            "note": f"{threads}, drawing included; igraph timed on {few} graphs and scaled",
        }
        yield {
            "work": f"motif_profile, {SAMPLES:,} degree nulls, {size}",
            "ours_s": 5 * seconds(partial(motif_profile, mask, "degree", SAMPLES // 5), repeat=1),
            "target": "under 60 s",
            "note": f"{threads}; {SAMPLES // 5} nulls x 5",
        }


def large_graphs() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, exponent in ("even degrees", 0.0), ("hubs", 0.6):
        chance = rng.permutation(np.arange(1, LARGE + 1) ** -exponent)
        ends = rng.choice(LARGE, (2, 5 * LARGE), p=chance / chance.sum())
        matrix = sparse.csr_array((np.ones(5 * LARGE), tuple(ends)), shape=(LARGE, LARGE))
        graph = to_igraph(matrix)
        yield {
            "work": f"motif_census, {LARGE:,} nodes, {name}",
            "ours_s": seconds(partial(motif_census, matrix)),
            "peer": "igraph",
            "peer_s": seconds(graph.triad_census, repeat=2),
            "target": "1x",
            "note": f"{graph.ecount():,} edges; largest degree {graph.maxdegree():,}",
        }


def measure() -> pd.DataFrame:
    for null in "density", "degree":  # compile before timing
        motif_profile(random_mask(10, 0.5), null, samples=2)
    lattices = [mixing.row(NEURONS, density) for density in (*DENSITIES, 0.95)]
    table = pd.DataFrame([*profiles(), *large_graphs(), *lattices])
    table["ratio"] = table["peer_s"] / table["ours_s"]
    return table[["work", "ours_s", "ours_sd", "peer", "peer_s", "ratio", "target", "note"]]


if __name__ == "__main__":
    print(measure().to_string(index=False, na_rep="", float_format="{:.3f}".format))
