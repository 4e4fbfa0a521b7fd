"""Read any kind of graph as a sparse boolean adjacency matrix, and describe it."""

from typing import Any, TypeAlias

import numpy as np
import torch
from scipy import sparse

Graph: TypeAlias = Any
"""A square tensor, array or sparse matrix, M[i, j] being the edge i -> j; or a networkx graph."""


def adjacency(graph: Graph) -> sparse.coo_array:
    """Return each edge of `graph` once, by the rules that `motif_census` states."""
    if hasattr(graph, "is_directed"):
        import networkx as nx  # slow to import, and loaded already by whoever made this graph

        graph = nx.to_scipy_sparse_array(graph, weight=None) if len(graph) else np.zeros((0, 0))
    elif isinstance(graph, torch.Tensor):
        # NumPy has no bfloat16.
        graph = graph.detach().cpu().to(torch.promote_types(graph.dtype, torch.float32))
        if graph.layout != torch.strided:
            graph = graph.to_sparse_coo().coalesce()
            entries = graph.values().numpy(), tuple(graph.indices().numpy())
            graph = sparse.coo_array(entries, tuple(graph.shape))
    matrix = graph if sparse.issparse(graph) else np.asarray(graph)

    if matrix.dtype.kind not in "biuf":
        raise TypeError(
            f"Expected a matrix of real numbers, got {type(graph).__name__} of {matrix.dtype}. "
            "Pass a square tensor, array or sparse matrix, or a networkx graph."
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"An adjacency matrix must be square, got shape {matrix.shape}. "
            "For a list of edges, pass networkx.DiGraph(edges)."
        )
    # CSR adds up repeated entries; float64 because SciPy has no float16.
    weights = sparse.csr_array(matrix.astype(float)).tocoo()
    if not np.isfinite(weights.data).all():
        raise ValueError("The matrix holds NaN or infinity. Use 0 where there is no edge.")
    keep = (weights.data != 0) & (weights.row != weights.col)
    return sparse.coo_array((keep[keep], (weights.row[keep], weights.col[keep])), matrix.shape)


def mask_density(mask: Graph) -> float:
    """Return the share of its n (n - 1) possible edges that `mask`, or any graph, has."""
    edges = adjacency(mask)
    return edges.nnz / max(edges.shape[0] * (edges.shape[0] - 1), 1)


def reciprocity(mask: Graph) -> float:
    """Return the share of the edges of `mask` whose reverse is present too, or 0 if it has none."""
    edges = adjacency(mask)
    return edges.multiply(edges.T).nnz / max(edges.nnz, 1)
