import numpy as np
import pandas as pd
import pytest

from msnn.experiments.listeners import (
    CHOICES,
    CONDITION,
    beside_listeners,
    flmp,
    likeness,
    listeners,
)


def test_the_percentages_are_the_listeners_own(reference):
    answers = pd.read_csv(reference("mcgurk/lindborg_andersen_2021.csv"), keep_default_na=False)
    answers.columns = ["listener", *CONDITION, *CHOICES]
    counts = answers.groupby(CONDITION)[CHOICES].sum()
    ours = listeners().set_index(CONDITION).loc[counts.index]
    np.testing.assert_allclose(ours, counts.div(counts.sum(axis=1), axis=0), atol=1e-9)


def test_flmp_is_the_normalised_product():
    rows = [
        ("B", "", "hi", "", "", 0.6, 0.3, 0.1),
        ("", "G", "", "lo", "", 0.1, 0.4, 0.5),
        ("B", "G", "hi", "lo", "synch", 1, 0, 0),
    ]
    predicted = flmp(pd.DataFrame(rows, columns=[*CONDITION, *CHOICES]))
    assert predicted[CHOICES].to_numpy().tolist() == [pytest.approx([6 / 23, 12 / 23, 5 / 23])]


def test_likeness_of_a_network_that_is_off_by_a_known_amount():
    dubs = listeners().assign(seed=0, rule="bp", mask="none")
    dubs.loc[dubs.timing == "synch", CHOICES] += [0.03, -0.03, 0]
    table = likeness(dubs).set_index("who")
    assert table.error["network"] == pytest.approx(0.03 * (2 / 3) ** 0.5)
    assert table.error["FLMP of network"] == table.error["FLMP of listeners"] > 0
    changes = table.loc["listeners", ["sound_noise", "lips_noise", "asynchrony"]]
    assert changes.tolist() == pytest.approx([0.04 - 0.17, 0.585 - 0.17, 0.435 - 0.17])


def test_rules_and_masks_are_never_averaged_together():
    like = listeners().assign(seed=0, rule="bp", mask="none")
    dubs = pd.concat([like, like.assign(rule="reward", B=1.0, D=0.0, G=0.0)])
    best = beside_listeners(dubs).query("audio == video == 'hi' and timing == 'synch'")
    assert best[best.who == "network"].set_index("rule").B.to_dict() == {"bp": 0.17, "reward": 1}
    assert best[best.who == "listeners"].B.tolist() == [0.17]
    for judge in (beside_listeners, likeness):
        with pytest.raises(ValueError, match=r"differ in \['neurons'\]"):
            judge(pd.concat([like.assign(neurons=50), like.assign(neurons=200)]))
