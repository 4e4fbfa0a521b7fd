import numpy as np
import pytest

import msnn
from msnn.experiments import Recipe, cocktail_a, cocktail_b, learning_curves, train_lineup

TINY = Recipe(channels=4, neurons=50, epochs=2, epoch_size=1000)


def accuracies(table):
    return table.set_index(["level", "network"])["accuracy"]


def test_noise_on_both_senses_hurts_every_network(sample):
    table = cocktail_a(*sample, levels=[0, 0.8], kind="mixed", seeds=[0], recipe=TINY)
    found = accuracies(table)
    assert list(found[0].index) == ["M-SNN", "F-SNN", "sight alone", "sound alone", "late fusion"]
    assert (found[0] > found[0.8] + 0.1).all()
    assert found[0, "late fusion"] > found[0, "sight alone"]


def test_a_talker_hurts_all_but_sight_alone(sample):
    mask = msnn.random_mask(50, 0.5)
    table = cocktail_b(*sample, mask, levels=[0, 0.9], seeds=[0], recipe=TINY)
    found = accuracies(table)
    loss = found[0] - found[0.9]
    assert loss["sight alone"] == 0
    assert (loss.drop("sight alone") > 0.1).all()
    assert round(table["snr_db"].min()) == -19


def test_learning_curves_are_those_of_the_two_sense_networks(sample):
    rest, held = sample[0].split(0.1)
    lineup = train_lineup(rest, msnn.random_mask(50, 0.5), recipe=TINY, validation=held)
    curves = learning_curves(lineup).set_index(["network", "epoch"])
    assert len(curves) == 4
    assert curves.loc[("M-SNN", 2), "accuracy"] == msnn.evaluate(lineup["M-SNN"].net, held)
    assert curves["parameters"].max() - curves["parameters"].min() == 50 * 49 / 2


def test_the_party_takes_any_senses():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=200)
    senses = {name: (labels[:, None] + random.random((200, 6))) / 2 for name in ("eeg", "touch")}
    parts = msnn.Dataset.from_arrays(senses, np.array(["no", "yes"])[labels]).split(0.25)
    recipe = Recipe("bp", neurons=20, epochs=1, epoch_size=1000)
    found = accuracies(cocktail_a(*parts, levels=[0.1], seeds=[0], recipe=recipe))[0.1]
    assert list(found.index) == ["M-SNN", "F-SNN", "eeg alone", "touch alone", "late fusion"]
    assert found.tolist() == pytest.approx([1] * 5, abs=0.1)
