"""Find the edges in a table, be it an adjacency matrix or an edge list."""

import re
from collections.abc import Sequence

import numpy as np

from msnn.readers.tables import Table

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The nodes, the source and target of each edge, and the weights."""
Columns = Sequence[str | int] | None

ROLES = (
    "source|src|from|pre|presynaptic|origin|sender|regulator|tf|parent|start",
    "target|tgt|dst|dest|destination|to|post|postsynaptic|receiver|recipient|child|end",
    "weights?|w|strength|synapses|count|number|nbr|value",
)
TITLE_ROWS = 30


def find_edges(table: Table, layout: str | None, header: bool | None, columns: Columns) -> Edges:
    """Interpret a table. The keywords are those of `read_network`."""
    grid = table[_first_row(table, header, columns) :]
    table = grid.trimmed()
    cells = table.cells
    if cells.shape[1] < 2:
        raise ValueError("it has no two columns. Separate them by comma, semicolon, tab or space.")
    # R, and any table set out with spaces, leaves out the cell above the names of the rows.
    if cells[0, 0] and not cells[0, -1] and len(cells) > 1 and all(cells[1:, -1]):
        top = table[0, :-1]
        indexed = (top.words.all() or _is_index(top)) and _is_index(table[1:, 0])
        if indexed or _same(cells[0, :-1], cells[1:, 0]):
            cells[0], table.values[0] = np.roll(cells[0], 1), np.roll(table.values[0], 1)
    listed = layout == "edges" or columns or (not layout and None not in _roles(cells[0])[:2])
    edges = None if listed else _matrix(table, grid, layout, header)
    return edges or _edge_list(table, header, columns)


def _roles(row: np.ndarray) -> list[int | None]:
    """The columns that a row names as source, target and weight."""
    names = [re.sub(r"[\W_]|node|neuron|cell|gene|id$|name$", "", c.lower()) for c in row[:100]]
    return [next((i for i, n in enumerate(names) if re.fullmatch(r, n)), None) for r in ROLES]


def _same(top: np.ndarray, side: np.ndarray) -> bool:
    """Whether two lists name the same nodes, once each."""
    return len(top) == len(side) and len(set(top) & set(side) - {""}) == len(top)


def _is_index(column: Table) -> bool:
    steps = np.diff(column.values)
    return len(steps) > 0 and column.values[0] in (0, 1) and bool((steps == 1).all())


def _first_row(table: Table, header: bool | None, columns: Columns) -> int:
    """Where the table starts, below any titles."""
    filled = table.cells != ""
    rows = np.flatnonzero(filled.any(1))
    side, widths = table.cells[rows, filled[rows].argmax(1)], filled[rows].sum(1)
    body = widths[min(TITLE_ROWS, len(rows) // 2) :]
    first = None
    for at, row in enumerate(rows[:TITLE_ROWS]):
        line, below = table[row, filled[row]], len(rows) - at - 1
        names, width, start = line.cells, widths[at], rows[at - 1] + 1 if at else 0
        if width == 1 and line.words[0]:
            continue
        if header is not False and width > 1:
            heads_list = None not in _roles(names)[:2] or (columns and set(columns) <= set(names))
            heads_matrix = 1 < below <= width and _same(names[-below:], side[at + 1 :])
            if (heads_list and width <= filled[rows[at + 1 :]].any(0).sum() + 1) or (
                heads_matrix and (first is None or below > 2)
            ):
                return start
        if not line.words[0] or (table.cells[row + 1 :, :9] == names[0]).any():
            return start if first is None else first
        prose = (width > body.max() and line.words[2:].any()) or width < body.min() - 1
        if width == len(filled) - row - 1 and not filled[row + 1 :, : body.max()].all():
            prose = False  # names, over a matrix with blanks for zeros
        if first is None and not prose and not names[0].endswith(":"):
            first = start
    return first or 0


def _matrix(table: Table, grid: Table, layout: str | None, header: bool | None) -> Edges | None:
    """Read a trimmed table as a matrix, if it is one. `grid` still has its blank rows."""
    cells, (n, m) = table.cells, table.cells.shape
    numeric = table[1:, 1:].numeric.all()
    named = _same(cells[0, 1:], cells[1:, 0])
    if named and not table.words[0, 0] and cells[0, 0] and header is None:
        named = False
        if m > 3:
            raise ValueError("its first row and column may be names. Pass header=True or False.")
    if named and numeric and header is not False and m > 2:
        return _entries(table[1:, 1:], cells[1:, 0], cells[0, 1:])

    # Where blanks stand for zeros, a blank row or column is still a node.
    blank = cells == ""
    part = grid if blank.any() and table.values[1:, 1:][~blank[1:, 1:]].all() else table
    height, width = part.cells.shape
    top, side = height == width + 1 and header is not False, width == height + 1
    weights, names = part[int(top) :, int(side) :], np.arange(height).astype(str).astype(object)
    fits = height == width
    if top or side:
        labels = part[0] if top else part[:, 0]
        names = labels.cells
        fits = all(names) and len(set(names)) == len(names)
        fits = fits and bool(layout or labels.words.any() or _is_index(labels))
    elif table[0, 1:].words.all() or table[1:, 0].words.all():
        fits = False
    if fits and weights.numeric.all():
        short = width < 4 or (width == 4 and _is_index(part[int(top) :, 0]))
        if layout or not short or (top and labels.words.all() and not weights.values.trace()):
            return _entries(weights, names, names)
        raise ValueError(
            f"a {n} x {m} table of numbers may be a matrix or a list of edges. "
            'Pass layout="matrix" or layout="edges".'
        )
    if layout and n > 1 and (table[0, 1:].words.any() or not cells[0, 0]):
        return _entries(table[1:, 1:], cells[1:, 0], cells[0, 1:])
    unlike_list = m > 4 or (m == 4 and n < 6) or (not cells[0, 0] and table[1:, 0].words.any())
    if layout or (
        numeric and unlike_list and (cells[0, 0] or m > 4 or not _is_index(table[1:, 0]))
    ):
        raise ValueError(
            f"as a matrix, its {n} rows and {m} columns are not the same nodes. Is it cut off? "
            'If both have names, pass layout="matrix"; for an edge list, layout="edges".'
        )
    return None


def _entries(weights: Table, rows: np.ndarray, columns: np.ndarray) -> Edges:
    if any(len(set(names) - {""}) < len(names) for names in (rows, columns)):
        raise ValueError("a name in its matrix is blank or repeated. Give each node its own.")
    i, j = weights.numbers().nonzero()
    return np.concatenate([columns, rows]), np.stack([rows[i], columns[j]], 1), weights.values[i, j]


def _edge_list(table: Table, header: bool | None, columns: Columns) -> Edges:
    top = list(table.cells[0])
    source, target, weight = _roles(table.cells[0])
    named = source is not None and target is not None and header is not False
    if columns:
        if any(c not in top and c not in range(len(top)) for c in columns):
            raise ValueError(f"it has no columns={columns!r}. Its first row is {top}.")
        source, target, weight = [*(top.index(c) if c in top else int(c) for c in columns), None][
            :3
        ]
        named = any(c in top for c in columns)
    if source is None or target is None or not (named or columns):
        source = int(_has_index(table))
        target = source + 1
    if header is None:
        header = named or _has_header(table, [source, target])
    body = table[(table.cells != table.cells[0]).any(1)] if header else table
    guessed = not columns and (weight is None or not header)
    if guessed:
        measured = body.numeric & (body.cells != "").any(0)
        weight = next((i for i in range(max(source, target) + 1, len(top)) if measured[i]), None)

    ends, weights = body.cells[:, [source, target]], np.ones(len(body.cells))
    if (lone := (ends == "").any(1)).any():
        row = list(body.cells[lone][0])
        raise ValueError(f"the row {row} lacks a source or a target. Complete it or delete it.")
    # "#a,b" is surely an edge from a hashtag only if such names are targets too.
    marked = [sorted(name for name in set(end) if name[0] in "#%") for end in ends.T]
    if marked[0] and not marked[1] and not columns:
        raise ValueError(
            f"{marked[0][0]!r} may start a comment or an edge. For a comment, put a space after "
            f"its first sign; for an edge, pass columns={source, target}."
        )
    if weight is not None:
        weights = np.where(body[:, weight].given, body[:, weight].numbers(), 1.0)
        if guessed and header and not weights.all():
            raise ValueError(
                f"a 0 under {top[weight]!r} may mean no edge. If so, pass "
                f"columns={source, target, weight}; if not, columns={source, target}."
            )
    nodes, kinds = ends.ravel(), [name.lower() for name in top]
    if header and "type" in kinds:  # as Gephi writes it
        mutual = np.isin(body.cells[:, kinds.index("type")], ["Undirected", "undirected"])
        ends, weights = both_ways(ends, weights, mutual)
    return nodes, ends, weights


def both_ways(
    ends: np.ndarray, weights: np.ndarray, mutual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the reverse of each mutual edge."""
    mutual = mutual & (ends[:, 0] != ends[:, 1])
    return np.concatenate([ends, ends[mutual, ::-1]]), np.concatenate([weights, weights[mutual]])


def _has_index(table: Table) -> bool:
    """Whether the first column of an edge list only numbers the rows."""
    corner, body = table.cells[0, 0].lower(), table[1:]
    if table.cells.shape[1] < 3 or corner in ("", "#", "index", "unnamed: 0"):
        return table.cells.shape[1] > 2
    if not (_is_index(table[:, 0]) or _is_index(body[:, 0])):
        return False
    if not body.numeric[1:3].any():
        return True
    second, third = set(body.cells[:, 1]), set(body.cells[:, 2])
    if len(third) > 1 and second & third:
        raise ValueError(
            "its first column may be nodes or row numbers. "
            "For nodes, pass columns=(0, 1, 2); for row numbers, columns=(1, 2)."
        )
    return False


def _has_header(table: Table, ends: list[int]) -> bool:
    """Whether the first row of an edge list, which names no source and target, is a header."""
    top, body = table[0], table[1:]
    names, nodes = top.cells[ends], set(body.cells[:, ends].ravel())
    over_numbers = top.words & ~body.words.any(0) & body.given.any(0)
    # pandas numbers the columns that have no names.
    numbered = top.values[min(ends)] == 0 and _is_index(top[min(ends) :])
    if numbered and (not top.cells[0] or not body.numeric[ends].any()):
        return True
    if not nodes or not top.words.any() or (nodes.intersection(names) and not over_numbers.any()):
        return False
    pair = re.fullmatch(r"(.+)[1a]\n\1[2b]", "\n".join(names).lower())  # node1 and node2
    if not nodes.intersection(names) and (
        over_numbers[ends].all()
        or over_numbers[max(ends) + 1 :].any()
        or (pair and not any(node.lower().startswith(pair[1]) for node in nodes))
    ):
        return True
    after = top[max(ends) + 1 :]
    if (after.given & ~after.words).any():
        return False
    raise ValueError(
        f"its first row, {list(top.cells)}, may be a header or an edge. "
        "Pass header=True or header=False, or skip= a number of title rows."
    )
