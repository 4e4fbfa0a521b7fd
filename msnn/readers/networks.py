"""Networks in files."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from msnn.data.files import File, existing
from msnn.readers.layouts import Columns, Edges, both_ways, find_edges
from msnn.readers.tables import limit_size, read_table

if TYPE_CHECKING:
    import networkx as nx

MAX_NODES = 500_000


def read_network(
    path: File,
    *,
    layout: str | None = None,
    header: bool | None = None,
    columns: Columns = None,
    skip: int = 0,
    sheet: str | None = None,
) -> "nx.DiGraph":
    """Read an edge list or an adjacency matrix (UTF-8 text or xlsx), or GraphML.

    Text is separated by commas, semicolons, tabs or spaces. Titles, blank rows and columns, an
    index column, and comment lines (`#` or `%`, then a space) are passed over. The limits are
    60 MB (unpacked, for xlsx) and 500,000 nodes; `motif_profile` takes 5,000.

    - Nodes are named by text, in order of first appearance; in a bare matrix, "0", "1" and so on.
    - Each row of an edge list is an edge, from the first column to the second unless a header
      says otherwise. Its weight is under a name such as "weight", or else in the next column of
      numbers. Other columns are ignored, so rows of all kinds count. A matrix holds the weight of
      the edge from the row to the column.
    - Every edge has a `weight`. Zero means no edge, but the nodes are kept. A blank or NA is 1 in
      an edge list and 0 in a matrix. Decimals take a point or a comma; thousands take no mark.
    - Repeated edges become one, and their weights add up.
    - Self-loops are kept. The motif census ignores them.
    - An edge that the file calls undirected (in GraphML, or in a column "Type") becomes a mutual
      pair. Other edges are directed: for a list of undirected ones, call `.to_undirected()`.

    A file that can be read in two ways raises a ValueError, which names the keyword to pass:

    - layout: "edges" or "matrix". A square of numbers above 3 x 3 is taken for a matrix.
    - header: whether the first row below the titles holds names. Numbers, such as the "0,1" that
      pandas writes over unnamed columns, are taken for an edge where the nodes are numbers too.
    - columns: source, target and, if wanted, weight, by name or by position from 0.
    - skip: how many title rows to drop, not counting blank rows and comments.
    - sheet: the name of a workbook's sheet.
    """
    import networkx as nx  # slow to import

    if layout not in (None, "edges", "matrix"):
        raise ValueError(f'layout must be "edges" or "matrix", got {layout!r}.')
    if not isinstance(header, bool | None):  # to pandas, header=0 means True
        raise ValueError(f"header must be True or False, got {header!r}.")
    if columns is not None and (isinstance(columns, str) or len(columns) not in (2, 3)):
        raise ValueError(f"columns must be (source, target[, weight]), got {columns!r}.")
    if not isinstance(skip, int) or skip < 0:
        raise ValueError(f"skip must be a number of rows, got {skip!r}.")
    path = existing(path)
    try:
        limit_size(path.stat().st_size)
        if path.suffix.lower() in (".graphml", ".xml"):
            nodes, ends, weights = _graphml(path)
        else:
            table = read_table(path, sheet)
            if skip:
                table = table[np.cumsum((table.cells != "").any(1)) > skip]
            nodes, ends, weights = find_edges(table, layout, header, columns)
        if not len(nodes := pd.unique(nodes)):
            raise ValueError("it has no nodes. Save or copy it again.")
        if len(nodes) > MAX_NODES:
            raise ValueError(f"it has over {MAX_NODES:,} nodes. Save a part of it.")
    except ValueError as error:
        raise ValueError(f"Cannot read {path} as a network: {error}") from error

    edges = pd.DataFrame(ends, dtype=object).assign(weight=weights)[weights != 0]
    edges = edges.groupby([0, 1], sort=False, as_index=False).sum()
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from(zip(*(edges[name].tolist() for name in edges), strict=True))
    return graph


def _graphml(path: Path) -> Edges:
    import networkx as nx

    try:
        graph = nx.read_graphml(path, force_multigraph=True)
    except (SyntaxError, LookupError, ValueError, nx.NetworkXError) as error:
        raise ValueError(f"it is not whole, valid GraphML ({error}). Export it again.") from error
    default = graph.graph["edge_default"].get("weight", 1)
    edges = np.array(list(graph.edges(data="weight", default=default)), object).reshape(-1, 3)
    if not np.isfinite(weights := edges[:, 2].astype(float)).all():
        raise ValueError("a weight is NaN or infinite. Use 0 where there is no edge.")
    mutual = np.full(len(edges), not graph.is_directed())
    return np.array(list(graph), object), *both_ways(edges[:, :2], weights, mutual)
