"""Graphs in people's files."""

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from msnn.checks import check_choice
from msnn.data.files import File, existing
from msnn.readers.tables import MAX_BYTES, check_size, map_cells, read_cells, to_numbers, to_weights

if TYPE_CHECKING:
    import networkx as nx

Edges = tuple[Any, Any, Any]  # the nodes, the pairs of source and target, and their weights
TITLE_ROWS = 30
WORD = r"[^\W\d]([^>]*\w)?"  # a node's name, but not "a:" or "a -> b"
# Column names, in lower case and without punctuation. An earlier pattern wins over a later one.
NODE = "(id|node|vertex|neuron|cell|gene|protein|user|root|body|pt|skeleton|synaptic|name|label)"
SOURCES = "source|src|pre|sender|origin|tf|regulator", "from|parent|start(?=id|node)"
TARGETS = "target|tgt|dst|dest|destination|post|receiver|recipient", "to|child|end(?=id|node)"
SYNAPSES = "(n|num)?syn(apse)?s?(count)?"
WEIGHTS = "weight", ".*weight(?!ed).*", f"{SYNAPSES}|w|strength|count|nbr|value|score"


def read_network(
    path: File,
    *,
    layout: str | None = None,
    header: bool | None = None,
    columns: Sequence[str | int] | None = None,
    skip: int = 0,
    sheet: str | None = None,
) -> "nx.DiGraph":
    """Read a table (UTF-8 text or xlsx), GraphML, GML, GEXF or an edge list from networkx.

    In a table, a header that names the source and the target (or from and to, pre and post, and the
    like) decides, wherever they stand; the weight is the column with a name such as "weight" or
    "synapses". Without such a header, only two columns of nodes, two and a weight, or a square
    matrix (from row to column) is read. Anything else raises a ValueError with the keyword to pass.

    Args:
        path: The file, which may be packed as gz, bz2, xz or zip.
        layout: "edges" or "matrix". With "matrix", rows and columns may be different nodes.
        header: Whether the first row below any titles holds names.
        columns: Source, target and, if wanted, weight, by name or by position from 0.
        skip: How many title rows to drop, not counting blank rows and comments.
        sheet: The name of a workbook's sheet.

    Returns:
        A directed graph, its nodes named by text. An edge's `weight` is 1 if none is given, and
        the sum if it is repeated. An edge that the file calls undirected is a mutual pair.
    """
    import networkx as nx  # slow to import

    check_choice("layout", layout, (None, "edges", "matrix"))
    if not isinstance(header, bool | None) or not isinstance(skip, int) or skip < 0:
        raise ValueError(f"header is True or False and skip a count, not {header!r} and {skip!r}.")
    path = existing(path)
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            check_size(len(content := file.handle.read(MAX_BYTES + 1)))
        if not (found := _from_networkx(content)):
            cells, spaced = read_cells(content, sheet, _ends)
            found = _from_table(cells[skip:], spaced, layout, header, columns or ())
    except Exception as error:  # each kind of archive and each parser has errors of its own
        advice = "" if type(error) is ValueError else ". Is it not whole, or a quote not closed?"
        raise ValueError(f"Cannot read {path} as a network: {error}{advice}") from error
    if not (graph := nx.empty_graph(dict.fromkeys(found[0]), nx.DiGraph)):
        raise ValueError(f"{path} has no nodes. Save or copy it again.")
    for (source, target), weight in zip(*found[1:], strict=True):
        if weight:
            earlier = graph.get_edge_data(source, target, {"weight": 0})["weight"]
            graph.add_edge(source, target, weight=earlier + float(weight))
    return graph


def _from_networkx(content: bytes) -> Edges | None:
    """The edges in one of the formats that networkx reads, or None for any other."""
    import networkx as nx

    start = content[:10_000].decode("utf-8-sig", "replace")
    if "<graphml" in start:
        graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    elif "<gexf" in start:
        graph = nx.read_gexf(io.BytesIO(content))
    elif re.search(r"(?m)^\s*graph\s*\[\s*\w+\s", start):
        graph = nx.parse_gml(content.decode("utf-8-sig"), "label" if "label" in start else "id")
    elif gap := re.search(r"(?m)([ ,;\t])\{('.*)?\}\r?$", start):
        text = re.sub(r"np\.\w+\((.*?)\)", r"\1", content.decode("utf-8-sig"))  # np.int64(2)
        graph = nx.parse_edgelist(
            re.findall(r"(?m)^(?!# ).*\S", text), None, gap[1], nx.MultiDiGraph
        )
    else:
        return None
    default, edges = graph.graph.get("edge_default", {}), graph.to_directed().edges(data=True)
    table = pd.DataFrame([default | data for *_, data in edges], range(len(edges)), dtype=str)
    weights = to_weights(table.fillna("").to_numpy(object)[:, _named(table, WEIGHTS)[:1]], 1)
    return map(str, graph), [(str(a), str(b)) for a, b, _ in edges], weights.prod(1)


def _named(names: Any, patterns: Sequence[str]) -> list[int]:
    """The columns whose names fit a pattern: the first pattern that any of them fits."""
    names = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    fits = ([i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in patterns)
    return next(filter(None, fits), [])


def _ends(names: Any) -> list[int]:
    """The columns that a header names as source, and then those that it names as target."""
    for roles in zip(SOURCES, TARGETS, strict=True):
        source, target = (_named(names, [f"{NODE}*({role}){NODE}*"]) for role in roles)
        if source and target:
            return source + target
    return []


def _hints_at(name: str) -> str:
    """Whether the first telling word of a name, such as "post_idx", means "source" or "target"."""
    roles = f"(?P<source>{'|'.join(SOURCES)})|(?P<target>{'|'.join(TARGETS)})"
    found = re.search(rf"(?<![a-z])(?:{roles})(?:synaptic)?(?![a-z])", name.lower())
    return (found and found.lastgroup) or ""


def _from_table(
    cells: np.ndarray, spaced: bool, layout: str | None, header: bool | None, columns: Sequence
) -> Edges:
    """The edges in a table's cells. `spaced` says that mere spaces separate its columns."""
    cells = _below_titles(cells, spaced, columns)
    names_ends = bool(_ends(cells[0]) or set(columns) & set(cells[0]))
    if header is None:
        header = names_ends or _has_header(cells, spaced)
    is_list = layout == "edges" or columns or (names_ends and cells[0, 0] and not layout)
    return (not is_list and _matrix(cells, header, layout)) or _edge_list(cells, header, columns)


def _is_numbering(cells: Any) -> bool:
    """Whether these only number rows or columns, as pandas (0, 1, ...) and R (V1, V2, ...) do."""
    styles = ("", 0), ("", 1), ("V", 1), ("X", 1)
    return any(all(c == f"{v}{i}" for i, c in enumerate(cells, start)) for v, start in styles)


def _below_titles(cells: np.ndarray, spaced: bool, columns: Sequence) -> np.ndarray:
    """Drop blank columns, and the rows above the header or the first row that is like the rest."""
    width, start = (cells[len(cells) // 2 :] != "").any(0).sum(), None
    for at, row in enumerate(cells[:TITLE_ROWS]):
        names, below = row[row != ""], set(cells[at + 1 :, 0])
        # A header may lack its corner. Split at spaces, a title has too many words.
        is_full = len(names) >= max(2, width - 1) and not (spaced and len(names) > width)
        is_header = is_full and (_ends(names) or (columns and set(columns) <= set(names)))
        is_data = len(names) > 1 and (names[0].isdigit() or {*names[:2], names[-1]} & below)
        if is_header or (start is None and (is_full or is_data)):
            start = at
        if is_header or is_data:
            break
    cells = cells[start:, (cells[start:] != "").any(0)]
    if cells.shape[1] < 2:
        raise ValueError("it has no two columns. Separate them by comma, semicolon, tab or space.")
    if not cells[0, -1] and sorted(cells[0, :-1]) == sorted(cells[1:, 0]):
        cells[0] = np.roll(cells[0], 1)  # R leaves out the cell above the names of the rows
    return cells


def _has_header(cells: np.ndarray, spaced: bool) -> bool:
    """Whether the first row is a header, if all the columns that give evidence agree."""
    top, is_word = cells[0], np.isnan(to_numbers(cells))
    below = set(cells[1:, :3].ravel()) - {""}
    # Above a column of numbers, a word is a header and a number is data. So is a node seen below.
    signs = {*is_word[0, ~is_word[1:].any(0) & (top != "")]} if below else {False}
    signs |= {False for name in top[:2][is_word[1:, :2].any(0)] if name in below}
    repeats_side = len(set(top[1:]) & set(cells[1:, 0])) == len(top) - 1 == len(cells) - 1 > 2
    if not top[0] or (repeats_side and is_word[0, 0]) or signs == {True}:
        return True
    # A row such as 0,1,2 may be an edge, or what pandas or R writes over unnamed columns.
    is_above_square = len(cells) - 1 == len(top) > 2
    is_like_pandas = top[0] == "0" and not (spaced and "0" in below)
    may_be_numbering = _is_numbering(top) and (is_above_square or is_like_pandas)
    if signs != {False} or repeats_side or may_be_numbering:
        raise ValueError(
            f"its first row, {top[:12].tolist()}, may be a header or not. "
            "Pass header=True or header=False, or skip= a number of title rows."
        )
    return False


def _matrix(cells: np.ndarray, header: bool, layout: str | None) -> Edges | None:
    """The edges of an adjacency matrix, or None if the table is not one."""
    rows = cells[1:] if header else cells
    has_side = len(rows) < cells.shape[1] or (header and not cells[0, 0])
    body = rows[:, 1:] if has_side else rows
    # The nodes are named along the top, down the side, in both places or in neither.
    lists = ([cells[0, int(has_side) :]] if header else []) + ([rows[:, 0]] if has_side else [])
    named_twice = len(lists) == 2 and set(lists[0]) == set(lists[1])
    if len(body) == body.shape[1] and not named_twice:  # prefer names to mere numbering
        lists = [names for names in lists if not _is_numbering(names)] or lists[-1:]
    top, side = (lists[0], lists[-1]) if lists else [np.arange(len(body)).astype(str)] * 2
    is_whole = (len(set(side) - {""}), len(set(top) - {""})) == body.shape
    is_square = is_whole and set(top) == set(side) and body.size and (lists or body.all())
    if layout and not (is_square or (is_whole and header and has_side)):
        raise ValueError("the matrix is cut off, repeats a name, or needs header=True.")
    if not layout and (not is_square or np.isnan(to_numbers(body)).all(0).any()):
        return None
    weights, has_words = to_weights(body, 0), np.isnan(to_numbers(top)).all()
    # Up to three columns, or four with an index, a square of numbers is also a list of edges.
    fits_a_list = len(top) < 4 or (len(top) == 4 and _is_numbering(body[:, 0]))
    is_evident = not _is_numbering(top) and (named_twice or (has_words and not weights.trace()))
    if not layout and fits_a_list and not is_evident:
        raise ValueError('it may be a matrix or a list. Pass layout="matrix" or layout="edges".')
    if not layout and (_hints_at(cells[0, 0]) == "target" or top[-1].lower() in ("all", "total")):
        raise ValueError('its rows may be targets, or end in totals. If not, pass layout="matrix".')
    i, j = weights.nonzero()
    return map(str, [*top, *side]), np.c_[side[i], top[j]].tolist(), weights[i, j]


def _edge_list(cells: np.ndarray, header: bool, columns: Sequence) -> Edges:
    """The edges in a table that has a row for each."""
    top = list(cells[0]) if header else []
    body = cells[(cells != top).any(1)] if _ends(top) else cells[int(header) :]  # headers repeat
    if columns:
        at = [top.index(column) if column in top else column for column in columns]
    elif at := _ends(top):
        at = at + _named(top, WEIGHTS) if len(at) == 2 else []
        rest = [i for i, name in enumerate(top) if name and i not in at]
        if len(at) == 2 and len(rest) == 1 and (to_numbers(body[:, rest], 1) == 0).sum() > 1:
            at = []  # those zeros may mean that there is no edge
    else:
        at = _plain_columns(body, top)
    # With a name too few, as R writes above its row names, only positions can be trusted.
    is_shifted = top[-1:] == [""] and body[:, -1].any() and not (columns and at == [*columns])
    if len(at) not in (2, 3) or not set(at) <= set(range(cells.shape[1])) or is_shifted:
        raise ValueError(
            f"it starts {cells[:2, :12].tolist()}. Pass columns=(source, target) or (source, "
            f"target, weight), by {'' if is_shifted or not header else 'name or '}position from 0; "
            'or, for a matrix, layout="matrix".'
        )
    ends = body[:, at[:2]]
    if (is_lone := (ends == "").any(1)).any():
        raise ValueError(f"the row {list(body[is_lone][0])} lacks a source or a target. Mend it.")
    ends = ends if np.isnan(to_numbers(ends)).any() else map_cells(_whole, ends)
    weights, kinds = to_weights(body[:, at[2:]], 1).prod(1), body[:, _named(top, ["type"])]
    mutual = np.isin(kinds, ["Undirected", "undirected"]).any(1) & (ends[:, 0] != ends[:, 1])
    pairs = zip(*np.r_[ends, ends[mutual, ::-1]].T, strict=True)
    return ends.ravel(), pairs, np.r_[weights, weights[mutual]]


def _plain_columns(body: np.ndarray, header: list[str]) -> list[int]:
    """The columns of a table that is plainly two of nodes and perhaps one of weights, or none."""
    has_index = header[:1] == [""] and all(map(str.isdigit, body[:, 0]))
    at = list(range(has_index, body.shape[1]))
    sources, targets, weights = set(body[:, at[0]]), set(body[:, at[1:2]].ravel()), body[:, at[2:]]
    # Some node is both a source and a target, or all have one kind of name: not so in "Ann,31".
    kinds = [WORD, r"\d+"] if not header else [] if weights.size else [WORD]
    alike = any(all(re.fullmatch(kind, name) for name in sources | targets) for kind in kinds)
    is_index = weights.size and sum(map(str.isdigit, sources)) == len(body)
    is_comment = any(name.startswith("#") for name in sources)
    weighed = weights.all() and not np.isnan(to_numbers(weights)).any()
    hints = [_hints_at(name) for name in header[at[0] :][:2]]
    is_doubtful = is_index or is_comment or hints[:1] == ["target"] or hints[1:] == ["source"]
    return at if (sources & targets or alike) and weighed and not is_doubtful else []


def _whole(name: str) -> str:
    """A node's number without the ".0" that it gets in a column of floats."""
    if not re.fullmatch(r"\d+[.eE][\deE+]+", name) or not float(name).is_integer():
        return name
    if float(name) >= 2**53:
        raise ValueError(f"the node {name} has lost its last digits. Save the nodes as text.")
    return str(int(float(name)))
