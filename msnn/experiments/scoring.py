"""Score a run, and summarise many with intervals that count both seeds and groups of examples.

Ten thousand test pairs share 300 recordings, so more seeds cannot make up for a lucky draw of
them. Each run therefore keeps its `errors` by group (`Dataset.groups`), as text. "3/20 0/7" is
3 wrong of 20 and none of 7. Small groups of about one size get a character each instead, whose
code, less that of "0", is the number wrong.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit  # the quantiles of t; scipy.stats is slow to import
from torch import Tensor

from msnn import Dataset
from msnn.checks import check_choice, several

Columns = str | Sequence[str]
ZERO, LAST = ord("0"), ord("~")
EVEN_SIZES = 0.25  # sizes whose variance is under this share of their mean count as one size
ROUNDING = 1e-6  # by which an accuracy may differ from what its `errors` give
OUTCOMES = ("accuracy", "errors", "examples", "commonest_other")  # never a condition
DISTURBANCES = ("kind", "level", "snr_db")


def score(scores: Tensor, data: Dataset) -> dict[str, Any]:
    """Return one run's `accuracy` (0 to 1), its number of `examples`, and each group's `errors`.

    `scores` are (examples, classes), as from `msnn.respond`, for the examples in `data`.
    """
    if scores.shape != (shape := (len(data), len(data.classes))):
        raise ValueError(f"The data needs scores of shape {shape}, not {tuple(scores.shape)}.")
    wrong = np.array(scores.argmax(1).tolist()) != data.labels
    groups = pd.factorize(data.groups, sort=True)[0]
    errors = _encode(np.bincount(groups, wrong), np.bincount(groups))
    return {"accuracy": 1 - float(wrong.mean()), "examples": len(data), "errors": errors}


def summarise(
    table: pd.DataFrame, by: Columns, value: str = "accuracy", *, over: Columns = ()
) -> pd.DataFrame:
    """Return a row for each condition: `by`, `mean`, its 95% interval (`low`, `high`), and `seeds`.

    Args:
        table: A row for each run, with its `seed` and, if it has them, the columns of `score`.
        by: The columns of the conditions to keep apart. May be empty.
        value: The column to average. With one seed, `low` and `high` are NaN.
        over: The columns of the conditions to average over, within each seed. A condition that
            varies and is in neither `by` nor `over` is refused.
    """
    summary = _summary(table, by, value, over, lambda rows: by_seed(rows, value, over))
    if value == "accuracy":
        summary[["low", "high"]] = summary[["low", "high"]].clip(0, 1)
    return summary


def compare(
    table: pd.DataFrame,
    first: Any,
    second: Any,
    by: Columns = (),
    column: str = "network",
    value: str = "accuracy",
    *,
    over: Columns = (),
) -> pd.DataFrame:
    """Return `summarise` of a paired difference: the rows whose `column` is `first`, less `second`.

    `table`, `by`, `value` and `over` are as in `summarise`. Rows pair up by `seed` and by `over`.
    """

    def difference(rows: pd.DataFrame) -> np.ndarray:
        sides = [rows[rows[column] == name] for name in (first, second)]
        values = [by_seed(side, value, over) for side in sides if len(side)]
        cases = [set(_cases(side, over)) for side in sides]
        if cases[0] != cases[1] or values[0].shape != values[1].shape:
            raise ValueError(f"{first!r} and {second!r} need the same seeds, cases and test set.")
        tests = [name for name in DISTURBANCES if name in rows and column not in DISTURBANCES]
        if unlike := [name for name in tests if _differ(*(side[name] for side in sides))]:
            raise ValueError(f"{first!r} and {second!r} differ in {unlike}. Select the same.")
        return values[0] - values[1]

    check_choice("column", column, table.columns)
    for name in (first, second):
        if not (table[column] == name).any():
            raise ValueError(f"No row has {column} {name!r}. There are: {set(table[column])}.")
    return _summary(table[table[column].isin([first, second])], by, value, over, difference)


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """Return the mean of (seeds, groups) `values`, and its 95% interval. Both are random."""
    (seeds, groups), mean = values.shape, float(values.mean())
    if seeds < 2:
        return mean, np.nan, np.nan
    seed_means, group_means = values.mean(1, keepdims=True), values.mean(0, keepdims=True)
    of_seeds, of_groups = seed_means.var(ddof=1) / seeds, 0.0
    if groups > 1:
        # What varies with neither alone is already in the spread of the seeds.
        rest = ((values - seed_means - group_means + mean) ** 2).sum() / (seeds - 1) / (groups - 1)
        of_groups = max(group_means.var(ddof=1) - rest / seeds, 0) / groups
    if (variance := of_seeds + of_groups) == 0:
        return mean, mean, mean
    # Satterthwaite's degrees of freedom, for a sum of two variances.
    freedom = variance**2 / (of_seeds**2 / (seeds - 1) + of_groups**2 / max(groups - 1, 1))
    half = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return mean, mean - half, mean + half


def by_seed(rows: pd.DataFrame, value: str, over: Columns = ()) -> np.ndarray:
    """Return (seeds, groups): the mean `value` of `rows`, `over` those columns, by group."""
    check_one_condition(rows.drop(columns=value), over)
    values, seeds = rows[[value]].to_numpy(float), rows["seed"].to_numpy()
    if value == "accuracy" and ((values < 0) | (values > 1)).any():
        raise ValueError("An accuracy is a share from 0 to 1. If it is in per cent, divide by 100.")
    if value == "accuracy" and "errors" in rows and rows["errors"].notna().any():
        check_choice("column", "examples", rows.columns)
        runs = list(map(_by_group, rows["errors"], rows["examples"], rows["accuracy"]))
        if len(set(map(len, runs))) > 1:
            raise ValueError("These rows mix test sets. Keep them apart with `by`.")
        values = np.array(runs)
    return np.array([values[seeds == seed].mean(0) for seed in np.unique(seeds)])


def check_one_condition(rows: pd.DataFrame, over: Columns) -> None:
    """Refuse `rows` that differ in a condition which `over` does not name."""
    rows = rows if "seed" in rows else rows.assign(seed=0)
    cases, order, skipped = _cases(rows, over), rows["seed"].tolist(), ("seed", *several(over))
    seeds = Counter(order)
    cells = zip(rows.columns, rows.to_numpy(object).T, strict=True)
    others = {name: column for name, column in cells if name not in (*skipped, *OUTCOMES)}
    if repeated := len(set(cases)) < len(cases):
        mixed = [name for name, x in others.items() if _distinct(cases, x) > _distinct(cases)]
        # Name the conditions rather than the measurements: every seed has all their values.
        pairs = {name: _distinct(order, others[name]) for name in mixed}
        mixed = [x for x in mixed if pairs[x] == len(seeds) * _distinct(others[x])] or mixed
    else:  # conditions may have seeds of their own: look for text that only some seeds share
        mixed = []
        for name, column in others.items():
            text = {s: x for s, x in zip(order, column, strict=True) if isinstance(x, str)}
            if 1 < len({text.get(seed) for seed in seeds}) < len(seeds):
                mixed.append(name)
    if mixed:
        raise ValueError(
            f"These rows differ in {mixed}, so a mean would mix conditions. "
            "Select one; or in `summarise` and `compare`, name them in by=[...] or over=[...]."
        )
    if repeated or len({*seeds.values()}) > 1:
        raise ValueError("Every seed needs the same cases, once each. Drop or add some rows.")


def _summary(
    table: pd.DataFrame, by: Columns, value: str, over: Columns, values_of: Callable
) -> pd.DataFrame:
    by, rows = list(several(by)), []
    for column in ("seed", value, *by, *several(over)):
        check_choice("column", column, table.columns)
    if table.empty:
        raise ValueError("The table has no rows. Check how they were selected.")
    table = pd.DataFrame(dict(table.items()))  # without `attrs`, which pandas copies at every turn
    groups = table.groupby(by, sort=False, dropna=False, observed=True) if by else [((), table)]
    for key, group in groups:
        values = values_of(group)
        rows.append((*key, *interval(values), len(values)))
    return pd.DataFrame(rows, columns=[*by, "mean", "low", "high", "seeds"])


def _cases(rows: pd.DataFrame, over: Columns) -> list[str]:
    """Each row's seed and conditions, as text so that NaN equals NaN."""
    return list(map(repr, zip(*(rows[x] for x in ("seed", *several(over))), strict=True)))


def _differ(first: pd.Series, second: pd.Series) -> bool:
    """Whether both sides state a condition, and have none in common."""
    return bool(first.notna().any() and second.notna().any() and not first.isin(second).any())


def _distinct(*columns: Any) -> int:
    """How many different rows these columns make."""
    return len({*map(repr, zip(*columns, strict=True))})


def pool(folds: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return one row for the `folds`' scores that agree in `by`, with the `worst_fold` added."""
    rows = []
    for key, group in folds.groupby(list(by), sort=False, dropna=False):
        shares, examples = group.drop(columns=[*by, "errors", "examples"]), group["examples"]
        errors = _encode(*np.hstack(list(map(_decode, group["errors"], examples))))
        means = np.average(shares, 0, examples)
        rows.append((*key, *means, examples.sum(), errors, group["accuracy"].min()))
    return pd.DataFrame(rows, columns=[*by, *shares, "examples", "errors", "worst_fold"])


def _by_group(errors: str, examples: int, accuracy: float) -> np.ndarray:
    """A run's jackknife value for each group, which is its accuracy if all are of one size."""
    wrong, sizes = _decode(errors, examples)
    if not abs(1 - wrong.sum() / examples - accuracy) < ROUNDING:
        raise ValueError("An `accuracy` disagrees with its `errors`. To use it, drop that column.")
    effects = (len(sizes) - 1) * (sizes * (1 - accuracy) - wrong) / (examples - sizes).clip(min=1)
    return accuracy + effects - effects.mean()


def _encode(wrong: np.ndarray, sizes: np.ndarray) -> str:
    if sizes.max() <= LAST - ZERO and sizes.var() <= EVEN_SIZES * sizes.mean():
        return "".join(map(chr, wrong.astype(int) + ZERO))
    return " ".join(f"{n:.0f}/{size:.12g}" for n, size in zip(wrong, sizes, strict=True))


def _decode(errors: str, examples: int) -> np.ndarray:
    """Two rows: the number wrong in each group, and its size."""
    if not isinstance(errors, str):
        raise ValueError(f"`errors` is {errors!r}, not text. Read it with dtype=str, or drop it.")
    if "/" in errors:
        return np.array([group.split("/") for group in errors.split()], float).T
    return np.array([(ord(wrong) - ZERO, examples / len(errors)) for wrong in errors]).T
