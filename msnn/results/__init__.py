"""The studies' results: those that ship in this folder, or your own.

Each study has a folder, holding `settings.json` and one JSON file for each finished run, with the
run's tables and where they were made.
"""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from msnn.atomic import replacing
from msnn.checks import check_choice

PUBLISHED = Path(__file__).parent
SETTINGS = "settings.json"
RUNS = "*seed=*.json"
FORMAT_VERSION = 2


def load_results(name: str, folder: str | os.PathLike[str] = PUBLISHED) -> pd.DataFrame:
    """Return the table of this `name`, such as "cocktail": the published one, or your `folder`'s.

    `attrs["settings"]` has each study's settings, and `attrs["made_with"]` the commits, versions
    and hardware of its runs.
    """
    runs = {path: run for path, run in _runs(folder).items() if name in run["tables"]}
    if not runs:
        check_choice("table", name, table_names(folder))
    table = pd.concat([pd.DataFrame(r["tables"][name]) for r in runs.values()], ignore_index=True)
    made_with = {json.dumps(run["made_with"]) for run in runs.values()}
    table.attrs = {
        "settings": {study.name: read(study / SETTINGS) for study in {p.parent for p in runs}},
        "made_with": [json.loads(text) for text in sorted(made_with)],
    }
    return table


def table_names(folder: str | os.PathLike[str] = PUBLISHED) -> list[str]:
    """Return the names that `load_results` accepts for this `folder`."""
    return sorted({table for run in _runs(folder).values() for table in run["tables"]})


def _runs(folder: str | os.PathLike[str]) -> dict[Path, dict[str, Any]]:
    runs = {path: read(path) for path in sorted(Path(folder).expanduser().glob(f"*/{RUNS}"))}
    if not runs:
        raise FileNotFoundError(f"{folder} holds no results. Run `msnn reproduce --out {folder}`.")
    return runs


def read(path: Path) -> dict[str, Any]:
    """Return the contents of the file that `write` made at `path`, with its `format`."""
    if (contents := read_if_whole(path)) is None:
        cure = "Delete its folder" if path.name == SETTINGS else "`msnn reproduce` makes it again"
        raise ValueError(f"{path} is missing or damaged. {cure}.")
    return contents


def read_if_whole(path: Path) -> dict[str, Any] | None:
    """Return `read` of the `path`, or None if the file is missing, emptied or cut short."""
    try:
        contents = json.loads(path.read_bytes())
        newer = contents["format"] > FORMAT_VERSION
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return None
    if newer:
        raise ValueError(f"Cannot read {path}: it needs a newer msnn.")
    return contents if path.name == SETTINGS or contents.get("tables") else None


def write(path: Path, contents: dict[str, Any]) -> None:
    """Store `contents` at `path`, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT_VERSION, **contents}) + "\n")
