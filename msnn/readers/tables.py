"""The cells of a table in a file, as text and as numbers."""

import csv
import io
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any
from unicodedata import normalize
from zipfile import ZipFile

import numpy as np
import pandas as pd

MAX_BYTES = 60_000_000  # a matrix of 5,000 nodes, the most that `motif_profile` takes, has 50 MB
MISSING = "", "-", "na", "n/a", "nan", "null"
COMMENT = re.compile(r"\s*(([#%]+|//)(\s|$)|[#%][-#%=]|sep=.$)")
# Text that would pass for a table: JSON, Python, markup, PDF, Pajek, Matrix Market and DOT.
FOREIGN = r"""(?i)\s*([{[(]([\s"'{[(]|\d+,)|<[?!h]|%PDF|\*[vn]e|%%Matrix|(strict |di)*graph\b.*{)"""


def read_cells(content: bytes, sheet: str | None, is_header: Callable) -> tuple[np.ndarray, bool]:
    """A table without its blank rows and comments, and whether mere spaces separate its columns."""
    is_workbook = content.startswith(b"PK\3\4")
    rows, separator = (_sheet(content, sheet), "") if is_workbook else _text(content, is_header)
    check_size(len(rows) * max(map(len, rows), default=0))
    cells = np.array([*zip_longest(*rows, fillvalue="")], object, ndmin=2).T
    cells = map_cells(lambda cell: normalize("NFC", cell.strip()), cells)
    return cells[(cells != "").any(1)], separator == " "


def check_size(size: int) -> None:
    """Refuse more bytes, or cells, than are safe to hold."""
    if size > MAX_BYTES:
        raise ValueError(f"it holds over {MAX_BYTES // 10**6} MB. Save a part of it.")


def map_cells(function: Callable[[str], Any], cells: np.ndarray) -> np.ndarray:
    """The function of each cell, worked out once for each distinct one."""
    codes, distinct = pd.factorize(cells.ravel())
    return np.array([*map(function, distinct)], object)[codes].reshape(cells.shape)


def to_numbers(cells: np.ndarray, missing: int = 0) -> np.ndarray:
    """The cells as numbers, with a point or a comma before the decimals. A word gives NaN."""
    codes, distinct = pd.factorize(cells.ravel())
    spelled = dict.fromkeys(MISSING, missing) | {"false": 0, "true": 1}
    texts = [spelled.get(cell.lower(), cell.replace(",", ".")) for cell in distinct]
    return pd.to_numeric(texts, errors="coerce").astype(float)[codes].reshape(cells.shape)


def to_weights(cells: np.ndarray, missing: int) -> np.ndarray:
    """`to_numbers`, refusing any word, and commas that may all be marking thousands."""
    weights, commas = to_numbers(cells, missing), [c for c in set(cells.ravel()) if "," in c]
    unsure = commas if all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", c) for c in commas) else []
    if wrong := [*cells[~np.isfinite(weights)], *unsure]:
        raise ValueError(f"the weight {wrong[0]!r} is not a number. Write it like 1234.5.")
    return weights


def _sheet(content: bytes, sheet: str | None) -> list[list[str]]:
    check_size(sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()))
    sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=str, na_filter=False)
    tables = [name for name, table in sheets.items() if (table != "").any().sum() > 1]
    if sheet not in sheets and (sheet or len(tables) > 1):
        raise ValueError(f"it has the sheets {list(sheets)}. Pass one of them as sheet=.")
    return sheets[sheet or (tables or list(sheets))[0]].fillna("#ERROR").to_numpy().tolist()


def _text(content: bytes, is_header: Callable) -> tuple[list[list[str]], str]:
    text = content.decode("utf-8-sig", "replace")
    every = [line.rstrip(" ") for line in text.splitlines() if line.strip(" \x1a")]
    lines = [line for line in every if not COMMENT.match(line)]
    if not lines or "\ufffd" in text or "\0" in text or re.match(FOREIGN, text):
        raise ValueError("it is another kind of file, or has only comments. Save it as CSV UTF-8.")
    separator = _separator(lines[-100:])
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    if text[-1] not in "\r\n" and len(rows[-1]) < min(map(len, rows[-3:-1]), default=0):
        raise ValueError(f"it seems cut off at {lines[-1][-60:]!r}. If not, end that line.")
    comment = ["", *every][every.index(lines[0])]  # NumPy writes the header as the last comment
    names = comment.lstrip("#%/ ").split(separator.strip(" ") or None)
    is_named = is_header(names) and len(names) == len(rows[0]) and not is_header(rows[0])
    return [names, *rows] if is_named else rows, separator


def _separator(lines: list[str]) -> str:
    """The separator that most lines have. `csv.Sniffer` is misled by titles and decimal commas."""
    decimal = re.compile(r"(?<![^;\t ])-?\d+,\d+(?![^;\t ])")
    lines = [re.sub(r'"[^"]*"|(?<=[,;])\t', "x", line) for line in lines]
    lines = [decimal.sub("x", s) if re.search(r"[;\t]|\S +\S+ +\S", s) else s for s in lines]
    best = max("\t;,", key=lambda separator: sum(separator in line for line in lines))
    return best if any(best in line for line in lines[len(lines) // 2 :]) else " "
