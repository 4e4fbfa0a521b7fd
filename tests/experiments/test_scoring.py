import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import msnn
from msnn.experiments import compare, summarise
from msnn.experiments.scoring import interval, pool, score

TABLE = pd.DataFrame(
    {
        "network": list("aaabbb"),
        "seed": [0, 1, 2, 2, 1, 0],
        "accuracy": [0.5, 0.6, 0.7, 0.68, 0.59, 0.47],
    }
)


def test_without_clips_the_intervals_are_students():
    alone, paired = summarise(TABLE, ["network"]).iloc[0], compare(TABLE, "a", "b").iloc[0]
    for row, values in ((alone, [0.5, 0.6, 0.7]), (paired, [0.03, 0.01, 0.02])):
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert (row["low"], row["high"]) == pytest.approx(expected)


@pytest.mark.parametrize(("of_seeds", "of_clips"), [(0, 0), (0.3, 0), (0, 2), (0.2, 2)])
def test_intervals_cover_the_truth_95_times_in_100(of_seeds, of_clips):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        values = random.normal(0, of_seeds, (5, 1)) + random.normal(0, of_clips, (1, 100))
        _, low, high = interval(values + random.normal(size=(5, 100)))
        covered.append(low < 0 < high)
    assert 0.925 < np.mean(covered) < 0.98


def test_seeds_that_agree_still_leave_doubt_about_the_recordings(sample):
    test = sample[1]
    answers = np.where(test.clip_rows % 10 == 0, (test.labels + 1) % 10, test.labels)
    row = score(torch.eye(10)[answers], test)
    summary = summarise(pd.DataFrame({"seed": seed, **row} for seed in range(5)), []).iloc[0]
    assert summary["mean"] == pytest.approx((answers == test.labels).mean())
    assert summary["high"] - summary["mean"] == pytest.approx(1.96 * (0.09 / 360) ** 0.5, rel=0.15)


def test_an_accuracy_is_never_said_to_pass_1():
    assert summarise(TABLE.assign(accuracy=TABLE["accuracy"] + 0.29), "network")["high"].max() == 1


def test_a_comparison_must_be_paired():
    with pytest.raises(ValueError, match="same seeds"):
        compare(TABLE[:-1], "a", "b")
    with pytest.raises(ValueError, match="once each"):
        compare(pd.concat([TABLE, TABLE[3:]]), "a", "b")
    with pytest.raises(ValueError, match="No row has network 'c'"):
        compare(TABLE, "a", "c")


def test_folds_are_pooled_by_their_sizes():
    folds = pd.DataFrame(
        {"network": "a", "accuracy": [0.5, 1.0], "examples": [2, 6], "errors": ["10", "000000"]}
    )
    pooled = pool(folds, ["network"]).iloc[0]
    assert pooled[["accuracy", "errors", "worst_fold"]].tolist() == [7 / 8, "10000000", 0.5]


def test_conditions_are_averaged_only_when_asked():
    runs = msnn.load_results("cocktail")
    with pytest.raises(ValueError, match=r"differ in .*'scene'.*'trained'"):
        summarise(runs, ["network", "level"])
    added = runs.query("kind == 'added'")
    with pytest.raises(ValueError, match=r"differ in \['level'\]"):
        compare(added, "M-SNN", "F-SNN")
    means = added.groupby("network", sort=False)["accuracy"].mean()
    assert summarise(added, "network", over="level")["mean"].tolist() == pytest.approx(list(means))
    gap = compare(added, "M-SNN", "F-SNN", over="level")["mean"][0]
    assert gap == pytest.approx(means["M-SNN"] - means["F-SNN"])
    with pytest.raises(ValueError, match="same cases"):
        summarise(added[1:], "network", over="level")


def test_conditions_with_seeds_of_their_own_are_not_mixed():
    with pytest.raises(ValueError, match=r"differ in \['network'\]"):
        summarise(TABLE.assign(seed=range(6)), [])
    assert summarise(msnn.load_results("strangers"), "network")["seeds"].eq(5).all()


def test_pairs_must_have_the_same_cases():
    table = pd.concat([TABLE.assign(level=0), TABLE.assign(level=[1, 1, 1, 2, 2, 2])])
    with pytest.raises(ValueError, match="same seeds, cases"):
        compare(table, "a", "b", over="level")


@pytest.mark.parametrize("judge", [lambda t: summarise(t, "network"), lambda t: compare(t, *"ab")])
def test_accuracies_that_cannot_be_trusted_are_refused(judge):
    with pytest.raises(ValueError, match="per cent"):
        judge(TABLE.assign(accuracy=100 * TABLE["accuracy"]))
    scored = TABLE.assign(accuracy=0.75, examples=4, errors="0100")
    assert len(judge(scored))
    with pytest.raises(ValueError, match="disagrees with its `errors`"):
        judge(scored.assign(accuracy=0.8))
    with pytest.raises(ValueError, match="not text"):
        judge(scored.assign(errors=100))


def test_one_seed_gives_a_mean_and_no_interval():
    row = compare(TABLE.query("seed == 0"), "a", "b").iloc[0]
    assert (row["mean"], row["seeds"]) == (pytest.approx(0.03), 1)
    assert row[["low", "high"]].isna().all()


def scored(right, groups):
    """Five seeds that all answer rightly where `right` is true."""
    labels = np.resize(["left", "up"], len(right))
    data = msnn.Dataset.from_arrays({"eeg": np.zeros((len(right), 1))}, labels, groups=groups)
    row = score(torch.eye(2)[np.where(right, data.labels, 1 - data.labels)], data)
    return summarise(pd.DataFrame({"seed": seed, **row} for seed in range(5)), []).iloc[0]


@pytest.mark.parametrize("size", [10, 60_000])
def test_intervals_count_the_subjects_of_anyones_data(size):
    shares = [0.9, 0.8, 0.0, 0.7, 0.6]
    right = np.concatenate([np.arange(size) < round(share * size) for share in shares])
    row = scored(right, np.repeat(list("vwxyz"), size))
    low, high = stats.ttest_1samp(shares, 0).confidence_interval()
    assert row[["mean", "low", "high"]].tolist() == pytest.approx([0.6, low, min(high, 1)])


def test_subjects_of_unequal_size_but_equal_accuracy_add_no_doubt():
    row = scored(np.resize([True] * 3 + [False], 444), np.repeat([0, 1, 2], [4, 40, 400]))
    assert row[["low", "high"]].tolist() == pytest.approx([0.75, 0.75])


def test_scores_must_fit_the_data(sample):
    with pytest.raises(ValueError, match="scores of shape"):
        score(torch.zeros(1, 10), sample[1])


def test_a_refusal_names_the_conditions_and_not_the_measurements():
    pairs = msnn.load_results("mcgurk").query("state == 'trained' and rule == 'drtp'")
    with pytest.raises(ValueError, match=r"differ in \['heard', 'seen'\], so"):
        summarise(pairs, [], "position")


def test_two_networks_are_compared_only_under_the_same_noise():
    runs = msnn.load_results("cocktail").query("scene == 'A' and level == 0.9")
    crossed = runs[(runs["network"] == "M-SNN") == (runs["kind"] == "added")]
    with pytest.raises(ValueError, match=r"differ in \['kind'\]"):
        compare(crossed, "M-SNN", "F-SNN")
    assert compare(runs.query("network == 'M-SNN'"), "added", "mixed", column="kind")["low"][0] > 0
    with pytest.raises(ValueError, match="examples"):
        summarise(runs[["network", "kind", "seed", "accuracy", "errors"]], ["network", "kind"])
