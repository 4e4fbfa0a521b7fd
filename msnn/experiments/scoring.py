"""Score a run, and summarise many with intervals that count both seeds and test recordings.

Ten thousand test pairs share 300 recordings, so more seeds cannot make up for a lucky draw of
them. Each run therefore keeps its `errors`: for each recording, one character whose code, less
that of "0", is the number of its examples that were answered wrongly.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from torch import Tensor

from msnn.data.dataset import Dataset

ZERO = ord("0")


def score(scores: Tensor, data: Dataset) -> dict[str, Any]:
    """The columns `accuracy`, `examples` and `errors` for one run's scores (examples, classes)."""
    wrong = scores.argmax(1).numpy() != data.labels
    by_clip = np.bincount(np.unique(data.groups, return_inverse=True)[1], wrong).astype(int)
    errors = "".join(map(chr, by_clip + ZERO))
    return {"accuracy": 1 - float(wrong.mean()), "examples": len(data), "errors": errors}


def pool(folds: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Join each group's rows of `score`, from separate test sets. Adds the `worst_fold`."""
    rows = []
    for key, group in folds.groupby(list(by), sort=False, dropna=False):
        shares = group.drop(columns=[*by, "errors", "examples"])
        rows.append(
            dict(zip(by, key, strict=True))
            | dict(zip(shares, np.average(shares, 0, group["examples"]), strict=True))
            | {"examples": group["examples"].sum(), "errors": "".join(group["errors"])}
            | {"worst_fold": group["accuracy"].min()}
        )
    return pd.DataFrame(rows)


def summarise(table: pd.DataFrame, by: Sequence[str], value: str = "accuracy") -> pd.DataFrame:
    """For each group: the `mean` of `value`, its 95% interval (`low`, `high`), and its `seeds`.

    Rows of a group that share a seed are averaged first. One seed gives no interval.
    """
    summary = _by_group(table, by, lambda group: by_seed(group, value))
    if value == "accuracy":
        summary[["low", "high"]] = summary[["low", "high"]].clip(0, 1)
    return summary


def compare(
    table: pd.DataFrame,
    first: Any,
    second: Any,
    by: Sequence[str] = (),
    column: str = "network",
    value: str = "accuracy",
) -> pd.DataFrame:
    """As `summarise`, for the paired difference: `column == first` less `column == second`."""

    def difference(group: pd.DataFrame) -> pd.DataFrame:
        sides = [group[group[column] == name] for name in (first, second)]
        a, b = (by_seed(side, value) for side in sides)
        if sorted(sides[0]["seed"]) != sorted(sides[1]["seed"]) or a.shape != b.shape:
            raise ValueError(f"{first!r} and {second!r} need the same seeds, cases and test set.")
        return a - b

    for name in (first, second):
        if not (table[column] == name).any():
            raise ValueError(f"No row has {column} {name!r}. There are: {set(table[column])}.")
    return _by_group(table[table[column].isin([first, second])], by, difference)


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean of (seeds, recordings) values and its 95% interval, both factors being random."""
    (seeds, clips), mean = values.shape, float(values.mean())
    if seeds < 2:
        return mean, np.nan, np.nan
    seed_means, clip_means = values.mean(1, keepdims=True), values.mean(0, keepdims=True)
    of_seeds, of_clips = seed_means.var(ddof=1) / seeds, 0.0
    if clips > 1:
        # What varies with neither alone is already in the spread of the seeds.
        rest = ((values - seed_means - clip_means + mean) ** 2).sum() / ((seeds - 1) * (clips - 1))
        of_clips = max(clip_means.var(ddof=1) - rest / seeds, 0) / clips
    if (variance := of_seeds + of_clips) == 0:
        return mean, mean, mean
    # Satterthwaite's degrees of freedom, for a sum of two variances.
    freedom = variance**2 / (of_seeds**2 / (seeds - 1) + of_clips**2 / max(clips - 1, 1))
    half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variance))
    return mean, mean - half, mean + half


def by_seed(rows: pd.DataFrame, value: str) -> pd.DataFrame:
    """A row for each seed: the value, spread over the recordings where their errors are known."""
    values = rows[[value]].to_numpy(float)
    if value == "accuracy" and "errors" in rows and len(rows):
        if rows["errors"].str.len().nunique() > 1:
            raise ValueError("A group mixes test sets. Name more columns in `by`.")
        errors = np.array([list(map(ord, text)) for text in rows["errors"]]) - ZERO
        values = 1 - errors * errors.shape[1] / rows[["examples"]].to_numpy()
    return pd.DataFrame(values, index=rows["seed"].to_numpy()).groupby(level=0).mean()


def _by_group(table: pd.DataFrame, by: Sequence[str], values_of: Any) -> pd.DataFrame:
    by = [by] if isinstance(by, str) else list(by)
    rows = []
    for key, group in table.groupby(by, sort=False, dropna=False) if by else [((), table)]:
        values = values_of(group).to_numpy()
        rows.append((*key, *interval(values), len(values)))
    return pd.DataFrame(rows, columns=[*by, "mean", "low", "high", "seeds"])
