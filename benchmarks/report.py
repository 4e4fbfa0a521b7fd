"""Rows as a Markdown table, under the machine that made them."""

import math
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from benchmarks.network import Row, load
from msnn.kernels import has_bf16

PACKAGES = "torch", "numba", "numpy", "snntorch", "spikingjelly", "norse", "igraph"


def verdict(row: Row) -> str:
    """Whether the row meets its target: "10x", "under 3 s" or "under 1 sd". Blank if not run."""
    if least := re.fullmatch(r"([\d.]+)x", row["target"]):
        figure = row.get("ratio", math.nan)
        met = figure >= float(least[1])
    elif most := re.fullmatch(r"under ([\d.]+) (s|sd)", row["target"]):
        figure = row.get(f"ours_{most[2]}", math.nan)
        met = figure < float(most[1])
    else:
        raise ValueError(f"No figure could meet or miss the target {row['target']!r}.")
    return "" if math.isnan(figure) else "met" if met else "missed"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def cells(row: Row) -> dict[str, Any]:
    row = {key: value for key, value in row.items() if pd.notna(value)}
    ours = f"{row['ours_sd']:.1f} sd" if "ours_sd" in row else duration(row.get("ours_s"))
    return {
        "Work": row["work"],
        "Ours": row.get("ours", ours),
        "Fastest peer": row.get("peer", ""),
        "Theirs": row.get("theirs", duration(row.get("peer_s"))),
        "Ratio": f"{row['ratio']:,.2f}x" if "ratio" in row else "",
        "Target": row["target"],
        "Result": verdict(row),
        "Limit": f"{row['limit']:.1f}x" if "limit" in row else "",
        "Against SNN libraries": row.get("library", ""),
    }


def table(rows: list[Row]) -> str:
    """The table, and below it the rows' notes."""
    body = pd.DataFrame(map(cells, rows)).to_markdown(index=False, disable_numparse=True)
    notes = [f"- **{row['work']}**: {row['note']}." for row in rows if _has_note(row)]
    return "\n".join([body, "", *notes])


def _has_note(row: Row) -> bool:
    return isinstance(row.get("note"), str) and bool(row["note"])


def setting() -> str:
    """Hardware, versions, commit and data."""
    cpu = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=Path(__file__).parent, capture_output=True, text=True)
    return (
        f"{cpu} ({torch.backends.cpu.get_cpu_capability()}, {'with' if has_bf16() else 'no'} bf16),"
        f" {torch.get_num_threads()} thread(s), {gpu}. {platform.system()}, Python "
        f"{platform.python_version()}, {', '.join(f'{x} {version(x)}' for x in PACKAGES)}. "
        f"Commit {commit.stdout.strip() or 'unknown'}. Data: {load().name}."
    )
