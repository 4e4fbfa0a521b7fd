"""Test a graph's motif counts against those of random graphs."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from tqdm.contrib.concurrent import thread_map

from msnn.checks import check_choice, check_counts
from msnn.motifs.census import bitsets, count_motifs, motif_census
from msnn.motifs.graphs import Graph, adjacency
from msnn.motifs.nulls import density_nulls, dyad_kinds, rewire_dyads

NULLS = ("paper", "density", "degree")
MAX_NODES = 5_000  # a null's time and memory grow with the square of this, or faster
BATCH_GRAPHS, BATCH_ENTRIES = 100, 4_000_000  # the most that one thread draws at a time
QUIET_SECONDS = 2  # before a progress bar appears


def motif_profile(
    graph: Graph, null: str = "degree", samples: int = 2000, seed: int = 0, progress: bool = True
) -> pd.DataFrame:
    """Compare the motif counts of a graph with those of random graphs.

    Args:
        graph: Anything that `motif_census` takes, of at most 5,000 nodes.
        null: How the random graphs are drawn. "degree": every node keeps its in, out and mutual
            degree. "density": the graph's own number of edges, placed at random. "paper": every
            edge is present with probability 1/2.
        samples: How many random graphs; at least 2.
        seed: Chooses them.
        progress: Show a bar once the work has taken two seconds.

    Returns:
        A table by triad code, with these columns.

        - count, and frequency: its share of all the connected triads (0 if there are none).
        - mean, sd: of the null's counts.
        - z: (count - mean) / sd. If the null never varied, sd is replaced by 1 / sqrt(samples), its
          value had one sample differed by one. So z is finite, and 0 if the null fixes the count.
        - p: the share of graphs, this one included, with at least this count. Ties are not
          evidence, so p is 1 for a motif that is absent or fixed by the null; and it is never 0.
        - plausible: the paper's plausible frequency, frequency * (1 - p).
    """
    check_choice("null", null, NULLS)
    check_counts(samples=samples)
    if samples < 2:
        raise ValueError("samples must be at least 2, to give a standard deviation.")
    edges = adjacency(graph)
    if edges.shape[0] > MAX_NODES:
        raise ValueError(
            f"motif_profile takes at most {MAX_NODES:,} nodes, got {edges.shape[0]:,}. "
            "Pass a subgraph, or use motif_census, which has no limit."
        )
    count = motif_census(edges)
    counts = _null_counts(edges, null, samples, seed, progress)
    mean, sd = counts.mean(axis=0), counts.std(axis=0, ddof=1)
    z = (count - mean) / np.where(sd > 0, sd, samples**-0.5)
    p = (1 + (counts >= count.to_numpy()).sum(axis=0)) / (1 + samples)
    table = count.to_frame().assign(frequency=count / max(count.sum(), 1), mean=mean, sd=sd)
    return table.assign(z=z, p=p, plausible=table["frequency"] * (1 - p))


def _null_counts(
    edges: sparse.coo_array, null: str, samples: int, seed: int, progress: bool
) -> np.ndarray:
    """The censuses of the random graphs, shaped (sample, motif)."""
    nodes, rng = edges.shape[0], np.random.default_rng(seed)
    if null == "degree":
        # All samples start from one rewiring. The chain is reversible, so under the null the graph
        # itself is one more such sample, and p is valid however slowly the chain mixes.
        origin = rewire_dyads(dyad_kinds(edges), rng)

    def census(size: int, rng: np.random.Generator) -> np.ndarray:
        if null == "degree":
            graphs = (np.nonzero(rewire_dyads(origin, rng) & 1) for _ in range(size))
            return np.concatenate([count_motifs(bitsets(nodes, *graph)) for graph in graphs])
        if null == "density":
            return count_motifs(density_nulls(nodes, np.full(size, edges.nnz), rng))
        return count_motifs(density_nulls(nodes, rng.binomial(nodes**2 - nodes, 0.5, size), rng))

    # Each batch has its own generator, so that the number of threads changes nothing.
    batch = int(np.clip(BATCH_ENTRIES // max(nodes, 1) ** 2, 1, BATCH_GRAPHS))
    sizes = [min(batch, samples - done) for done in range(0, samples, batch)]
    bar = {"unit": " batches", "leave": False, "delay": QUIET_SECONDS if progress else np.inf}
    rngs, threads = rng.spawn(len(sizes)), torch.get_num_threads()
    return np.concatenate(thread_map(census, sizes, rngs, max_workers=threads, **bar))
