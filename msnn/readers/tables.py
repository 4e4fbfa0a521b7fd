"""The cells of a user's table, as text."""

import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MAX_BYTES = 60_000_000  # a matrix of 5,000 nodes, the most that `motif_profile` takes, has 50 MB
ADVICE = "Save it as CSV UTF-8, xlsx or GraphML."
COMMENT = re.compile(r"\s*(([#%]+|//)( |$)|[#%][-#%=]|sep=.$)")
# Text that would pass for a table: JSON, markup, PDF, Pajek, Matrix Market, GML and DOT.
FOREIGN = re.compile(
    r'\s*([{[]\s*["{[]|<(\?xml|!|html)|%PDF|\*(vertices|network)|%%Matrix|Creator "'
    r"|(strict )?(di)?graph\b[^,;\t\n]*\s*[{[])",
    re.IGNORECASE,
)
BLANKS = ["", "-", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"]


def limit_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds over {MAX_BYTES // 10**6} MB. Save a part of it.")


@dataclass
class Table:
    """Cells, and their values: NaN for a word, and 0 for a blank. Indexed like an array."""

    cells: np.ndarray
    values: np.ndarray

    def __getitem__(self, key: Any) -> "Table":
        return Table(self.cells[key], self.values[key])

    @property
    def words(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def given(self) -> np.ndarray:
        return ~np.isin(self.cells, BLANKS)

    @property
    def numeric(self) -> np.ndarray:
        """The columns that are numbers, but for a few slips."""
        return 2 * self.words.sum(0) < len(self.cells)

    def numbers(self) -> np.ndarray:
        if self.words.any():
            word = self.cells[self.words][0]
            raise ValueError(f"the weight {word!r} is not a number. Write it like 1234.5.")
        return self.values

    def trimmed(self) -> "Table":
        filled = self.cells != ""
        return self[np.ix_(filled.any(1), filled.any(0))]


def read_table(path: Path, sheet: str | None) -> Table:
    """Read a workbook or separated text, leaving out comments and empty lines."""
    table = _sheet(path, sheet) if zipfile.is_zipfile(path) else _text(path)
    # Cells repeat, so each distinct one is tidied and parsed once.
    codes, distinct = pd.factorize(table.to_numpy(object).ravel(), use_na_sentinel=False)
    cells = pd.Series(distinct, dtype=object).fillna("#ERROR").str.strip().str.normalize("NFC")
    spelled = cells.mask(cells.isin(BLANKS) | cells.isin(["FALSE", "False", "false"]), "0")
    spelled = spelled.mask(cells.isin(["TRUE", "True", "true"]), "1")
    # "1,200" alone may be 1.2 or 1200, and so stays a word.
    commas = cells[cells.str.fullmatch(r"-?\d+,\d+([eE].+)?")]
    if not commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        spelled = spelled.str.replace(",", ".")
    values = pd.to_numeric(spelled, errors="coerce").to_numpy(float)
    values = np.where(np.isfinite(values), values, np.nan)
    return Table(cells.to_numpy(object), values)[codes.reshape(table.shape)]


def _sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        limit_size(sum(member.file_size for member in archive.infolist()))
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
    except Exception as error:  # openpyxl passes on the errors of whatever it was parsing with
        raise ValueError(f"it is not a whole workbook ({error}). {ADVICE}") from error
    tables = [name for name, table in sheets.items() if (table != "").any().sum() > 1]
    if sheet is None and len(tables) < 2:
        return sheets[(tables or list(sheets))[0]]
    if sheet not in sheets:
        raise ValueError(f"it has the sheets {list(sheets)}. Pass one of them as sheet=.")
    return sheets[sheet]


def _text(path: Path) -> pd.DataFrame:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"it is neither UTF-8 text nor a whole workbook. {ADVICE}") from error
    if "\0" in text or FOREIGN.match(text):
        raise ValueError(f"it is another kind of file. {ADVICE}")
    lines = [line for line in text.split("\n") if line.strip(" \x1a") and not COMMENT.match(line)]
    if not lines:
        raise ValueError("it has only comments and blank lines.")
    sep = _separator(lines[-100:])
    widths = [len(line.split(sep)) for line in lines]
    limit_size(len(lines) * max(widths))  # short rows are padded to the longest
    if not text.endswith("\n") and len(set(widths[-9:-1])) == 1 and widths[-1] < widths[-2]:
        raise ValueError(f"it seems cut off at {lines[-1][-60:]!r}. If not, end that line.")
    try:
        return pd.read_csv(
            io.StringIO("\n".join(lines)),
            sep=sep or r"\s+",
            names=range(max(widths)),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"it is cut off, or a quote is not closed ({error}).") from error


def _separator(lines: list[str]) -> str | None:
    """The separator that most lines have, or None for spaces.

    `read_csv(sep=None)` asks the first line alone, and so splits at a title or a decimal comma.
    """
    decimal = re.compile(r"(?<![^;\t ])-?\d+,\d+(?![^;\t ])")
    lines = [re.sub(r'"[^"]*"|(?<=[,;])\t', "x", line) for line in lines]
    lines = [decimal.sub("x", s) if re.search(r"[;\t]|\S +\S+ +\S", s) else s for s in lines]
    count, _, sep = max((sum(s in line for line in lines), i, s) for i, s in enumerate(",;\t"))
    few = len(lines) < 8 and sep in lines[-1]  # titles may outnumber the rows
    return sep if few or 2 * count > len(lines) else None
