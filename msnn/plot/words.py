"""Put a row of `compare` into words, with a verdict only if its interval leaves out zero."""

import pandas as pd


def in_words(difference: pd.Series, scale: float = 100, unit: str = "points") -> str:
    """As a quantity: "+2.0 points (95% interval +1.0 to +3.0: clearly above zero)"."""
    size, interval, verdict = _parts(difference, scale, unit, "clearly above", "clearly below")
    ending = "" if pd.isna(difference["low"]) else f": {verdict} zero"
    return f"{size} ({interval}{ending})"


def describe_gap(difference: pd.Series, first: str, second: str) -> str:
    """As a sentence: "A is ahead of B (+2.0 points, 95% interval +1.0 to +3.0)"."""
    size, interval, verdict = _parts(difference, 100, "points", "is ahead of", "is behind")
    return f"{first} {verdict} {second} ({size}, {interval})"


def _parts(row: pd.Series, scale: float, unit: str, above: str, below: str) -> tuple[str, ...]:
    # Rounded, so that a rounding error in a difference of zero gets neither a sign nor a verdict.
    mean, low, high = (round(scale * row[column], 9) + 0 for column in ("mean", "low", "high"))
    digits = 2 if high - low < 0.5 else 1  # or a narrow interval would round to nothing
    ends = f"{low:+.{digits}f} to {high:+.{digits}f}"
    interval = "one seed, so no interval" if pd.isna(low) else f"95% interval {ends}"
    verdict = above if low > 0 else below if high < 0 else "cannot be told from"
    return f"{mean:+.{digits}f} {unit}", interval, verdict
