import numpy as np
import pandas as pd
import pytest

from msnn.plot import describe_gap, in_words


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ((0.02, 0.01, 0.03), "+2.0 points (95% interval +1.0 to +3.0: clearly above zero)"),
        ((-0.02, -0.03, -0.01), "clearly below zero"),
        ((0.02, -0.01, 0.05), "cannot be told from zero"),
        ((0, 0, 0), "cannot be told from zero"),
        ((-2e-17, -3e-17, -1e-17), "+0.00 points (95% interval +0.00 to +0.00: cannot be told"),
        ((0.02, np.nan, np.nan), "no interval"),
    ],
)
def test_the_verdict_follows_the_interval(row, words):
    assert words in in_words(pd.Series(row, ["mean", "low", "high"]))


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (0.01, 0.03, "A is ahead of B (+2.0 points, 95% interval +1.0 to +3.0)"),
        (-0.03, -0.01, "A is behind B (-2.0 points, 95% interval -3.0 to -1.0)"),
        (-0.01, 0.05, "A cannot be told from B (+2.0 points, 95% interval -1.0 to +5.0)"),
    ],
)
def test_a_gap_has_a_winner_only_if_its_interval_leaves_out_zero(low, high, words):
    gap = pd.Series({"mean": (low + high) / 2, "low": low, "high": high})
    assert describe_gap(gap, "A", "B") == words
