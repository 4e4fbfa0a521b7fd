"""A researcher's own arrays, from `from_arrays` to a saved network."""

import enum

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.datasets import load_digits
from torch.utils.data import ConcatDataset, DataLoader, Subset

import msnn
from msnn import Dataset
from msnn.experiments import score
from msnn.experiments.cost import synaptic_operations

RATES = np.random.default_rng(0).random((12, 4))
LABELS = [0, 1] * 6


def time_series(scale=1.0):
    """Three signed senses of 12 subjects. A movement shows as a slow wave in each, under noise."""
    random = np.random.default_rng(0)
    labels = random.choice(["left", "right", "rest"], 720)
    sign = pd.Series(labels).map({"left": -1, "right": 1, "rest": 0}).to_numpy()[:, None, None]
    wave = np.sin(np.linspace(0, np.pi, 20))[:, None]
    senses = {
        name: scale * (5 + sign * wave * random.normal(size=n) + random.normal(size=(720, 20, n)))
        for name, n in (("eeg", 8), ("emg", 3), ("gaze", 2))
    }
    subjects = [f"s{n % 12}" for n in range(720)]
    return Dataset.from_arrays(senses, labels, streamed=senses, signed=senses, groups=subjects)


def test_scikit_learns_digits():
    digits = load_digits()
    train, test = Dataset.from_arrays({"pixels": digits.images / 16}, digits.target).split(0.2)
    net = msnn.MSNN.for_data(train)
    msnn.fit(net, train, epochs=8)
    assert msnn.evaluate(net, test) > 0.95


@pytest.mark.parametrize("scale", [1, 1e-6])  # as microvolts, and as volts
def test_three_signed_time_series(tmp_path, scale):
    train, test = time_series(scale).split(0.25)
    assert (len(set(train.groups)), len(set(test.groups) - set(train.groups))) == (9, 3)
    mask = msnn.learn_mask(train, "eeg", neurons=40, density=0.2, epochs=1, epoch_size=300)
    net = msnn.MSNN.for_data(train, mask)
    msnn.fit(net, train, epochs=5)
    assert (accuracy := msnn.evaluate(net, test)) > 0.9
    assert msnn.evaluate(net, test.with_noise(1, kind="mixed")) < 0.5
    row = score(msnn.respond(net, test).scores, test)
    assert (row["accuracy"], len(row["errors"])) == (pytest.approx(accuracy), 3)
    net.save(tmp_path / "net.msnn")
    assert msnn.evaluate(msnn.load(tmp_path / "net.msnn"), test) == accuracy


@pytest.mark.parametrize("signed", [False, True])
def test_classes_that_differ_only_in_colour(signed):
    random, labels = np.random.default_rng(0), np.arange(300) % 3
    pictures = random.random((300, 1, 7, 9)) * np.eye(3)[labels][:, :, None, None]
    data = Dataset.from_arrays({"photo": pictures}, labels, signed=["photo"] * signed)
    train, test = data.split(0.2)
    net = msnn.MSNN.for_data(train, channels=4, neurons=20, steps=6)
    msnn.fit(net, train if signed else train.with_augmentation(), epochs=5)
    assert msnn.evaluate(net, test) > 0.95


@pytest.mark.parametrize("shape", [(5,), (4, 6), (2, 4, 6)])
@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_booleans_are_the_very_spikes(shape, make):
    spikes = np.random.default_rng(0).random((12, 7, *shape)) < 0.3
    given = make(spikes)
    data = Dataset.from_arrays({"cells": given}, LABELS, streamed="cells")
    given[:] = False  # the data set has its own copy
    net = msnn.MSNN.for_data(data, channels=2, neurons=5)
    assert np.array_equal(net.encode(data)["cells"], spikes.swapaxes(0, 1))
    assert net(**net.encode(data)).hidden.shape == (7, 12, 5)


def test_a_signed_sense_is_standardised_and_a_constant_channel_is_silent():
    values = np.array([[1.0, 7], [3, 7]] * 6)
    data = Dataset.from_arrays({"x": values}, LABELS, signed="x")
    half = 0.5 / values[:, 0].std(ddof=1)
    expected = torch.tensor([[0, 0, half, 0], [half, 0, 0, 0]]).float()
    torch.testing.assert_close(msnn.MSNN.for_data(data).features(data)["x"][:2], expected)


@pytest.mark.parametrize(
    "name",
    ["labels", "record", "state", "isolate", "self", "hidden", "filterbank", "lips", "type", "a.b"],
)
def test_a_senses_name_changes_nothing(tmp_path, name):
    values = np.eye(2)[LABELS].repeat(4, 1)[:, None].repeat(4, 1) - 0.5
    data = Dataset.from_arrays({name: values, "other": RATES}, LABELS, signed=name)
    net = msnn.MSNN.for_data(data, channels=2, neurons=20, steps=4)
    assert float(net.features(data)[name].max()) == pytest.approx(0.5, abs=0.01)
    projection = net.pathways_of()[name].projection
    before = projection.detach().clone()
    msnn.fit(net, data, rule="reward", epochs=30, learn_filters=False, drop_sense=0.2)
    assert not torch.equal(projection, before)
    net.save(tmp_path / "net.msnn")
    assert msnn.evaluate(msnn.load(tmp_path / "net.msnn"), data.only(name)) == 1
    assert synaptic_operations(net, data) > 0
    first = net(**net.encode(data), record=True)
    assert "adaptation" in first.traces["hidden"]
    assert set(net(**net.encode(data), state=first.state).rates) == {name, "other"}


@pytest.mark.parametrize(
    ("labels", "classes", "numbers"),
    [
        (["b", "a", "b"], ("a", "b"), [1, 0, 1]),
        (np.array([10, -1, 2]), ("-1", "2", "10"), [2, 0, 1]),
        (torch.tensor([True, False, True]), ("False", "True"), [1, 0, 1]),
        (list(torch.tensor([4, 3, 4])), ("3", "4"), [1, 0, 1]),
        (pd.Series(["x", "y", "x"], [9, 8, 7], "category"), ("x", "y"), [0, 1, 0]),
        ([0.5, 1.5, 0.5], ("0.5", "1.5"), [0, 1, 0]),
        ([(1, "a"), (0, "b"), (1, "a")], ("(0, 'b')", "(1, 'a')"), [1, 0, 1]),
        (["a", 1, "a"], ("1", "a"), [1, 0, 1]),
    ],
)
def test_labels_of_any_kind(labels, classes, numbers):
    data = Dataset.from_arrays({"x": RATES[:3]}, labels)
    assert (data.classes, data.labels.tolist()) == (classes, numbers)


def test_a_test_set_that_lacks_a_class_is_refused_until_it_names_them_all():
    train = Dataset.from_arrays({"x": RATES}, ["a", "b", "c"] * 4)
    net = msnn.MSNN.for_data(train)
    with pytest.raises(ValueError, match="in classes"):
        msnn.evaluate(net, Dataset.from_arrays({"x": RATES[:2]}, ["b", "c"]))
    test = Dataset.from_arrays({"x": RATES[:2]}, ["b", "c"], classes=train.classes)
    assert test.labels.tolist() == [1, 2]
    assert net.shared_senses(test) == ["x"]


@pytest.mark.parametrize("seed", range(20))
def test_a_split_loses_nothing_and_divides_no_group(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(random.integers(12, 40), size=200)
    labels = (
        groups % 2 if seed % 2 else random.integers(3, size=200)
    )  # a label for each group, or not
    values = np.arange(200)[:, None] / 255
    data = Dataset.from_arrays({"a": values, "b": values}, labels, groups=groups)
    rest, held = data.split(0.3, seed)
    assert not set(rest.groups) & set(held.groups)
    assert len(set(held.groups)) == pytest.approx(0.3 * len(set(groups)), abs=1.01)
    found = []
    for part in (rest, held):
        rows = (255 * part.features("a", {})[:, 0]).round().int().numpy()
        assert torch.equal(part.features("a", {}), part.features("b", {}))
        assert np.array_equal(part.labels, labels[rows])
        assert np.array_equal(part.groups, groups[rows])
        assert set(part.labels) == set(labels)
        found += rows.tolist()
    assert sorted(found) == list(range(200))


def test_a_class_of_one_example_stays_in_training():
    with pytest.warns(UserWarning, match="One side"):
        rest, held = Dataset.from_arrays({"x": RATES}, [0] * 11 + [1]).split(0.7)
    assert (rest.labels.tolist(), len(held)) == ([0, 0, 0, 1], 8)


def test_a_data_loader_gives_batches_that_are_data_sets(small, sample):
    for data in (time_series()[:30], sample[1][::34].with_noise(0.3).with_talker(0.2)):
        net = small(data)
        batches = list(DataLoader(Subset(data, range(5, 30)), batch_size=20))
        assert [len(batch) for batch in batches] == [20, 5]
        assert np.array_equal(batches[1].labels, data.labels[25:])
        assert np.array_equal(batches[1].groups, data.groups[25:])
        torch.testing.assert_close(net.encode(batches[0]), net.encode(data[5:25]))
    with pytest.raises(ValueError, match="one data set"):
        list(DataLoader(ConcatDataset([sample[0][:2], sample[1][:2]]), batch_size=4))
    some = sample[0][:2]
    for view in some.only("image"), some.with_augmentation():
        with pytest.raises(ValueError, match="one data set"):
            list(DataLoader(ConcatDataset([some, view]), batch_size=4))


@pytest.mark.parametrize(
    ("senses", "options", "message"),
    [
        ({"x": RATES - 1}, {}, r"x must lie in \[0, 1\].*signed=\['x'\]"),
        ({"x": np.uint8(255 * RATES)}, {}, "divide 8-bit pixels by 255"),
        ({"x": RATES * np.inf}, {"signed": "x"}, "x has NaN, infinite"),
        ({"x": RATES[:, 0]}, {}, r"\(examples, values\)"),
        ({"x": RATES}, {"streamed": "x"}, r"\(examples, steps, values\)"),
        ({"x": RATES.astype(str)}, {}, "must be numbers"),
        ({"x": np.zeros((12, 8, 8, 3))}, {}, "colours last"),
        ({"x": RATES, "y": RATES[:5]}, {}, "numbers of examples.*'y': 5"),
        ({"x": RATES}, {"groups": [1, 2]}, "'the groups': 2"),
        ({"x": RATES}, {"signed": ["y"]}, "Unknown sense 'y'"),
        ({"x": RATES}, {"labels": [0.0, np.nan] * 6}, "Entry 1 of the labels"),
        ({"x": RATES}, {"labels": np.eye(12)}, "not one-hot"),
        ({"x": RATES}, {"classes": [0, 2]}, "Entry 1 of the labels"),
        ({"x": np.ones((12, 3, 2)), "y": np.ones((12, 4, 2))}, {"streamed": ["x", "y"]}, "steps"),
    ],
)
def test_bad_arrays(senses, options, message):
    with pytest.raises(ValueError, match=message):
        Dataset.from_arrays(senses, **{"labels": LABELS} | options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.with_talker(0.5), "needs recordings"),
        (lambda d: d.with_noise(snr_db=0), "needs recordings"),
        (lambda d: d.with_delay(100), "needs film"),
        (lambda d: d.with_augmentation(), "can be augmented"),
        (lambda d: msnn.evaluate(msnn.MSNN.for_data(d, steps=9), d), "3 steps, not 9"),
    ],
)
def test_what_arrays_cannot_do_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(Dataset.from_arrays({"sound": np.ones((12, 3, 2))}, LABELS, streamed="sound"))


def test_a_test_set_takes_the_classes_of_its_training_set():
    train = Dataset.from_arrays({"x": RATES}, [10, 2, 3] * 4)
    test = Dataset.from_arrays({"x": RATES[:2]}, [10, 3], classes=train.classes)
    assert (test.classes, test.labels.tolist()) == (("2", "3", "10"), [2, 1])


def test_a_misspelt_sense_is_not_taken_for_a_missing_one():
    net = msnn.MSNN.for_data(Dataset.from_arrays({"eeg": RATES, "touch": RATES}, LABELS))
    test = Dataset.from_arrays({"EEG": RATES, "touch": RATES}, LABELS)
    with pytest.raises(ValueError, match="Is 'EEG' 'eeg'"):
        msnn.evaluate(net, test)
    assert list(net.encode(test.only("touch"))) == ["touch"]


def test_a_rare_class_is_on_both_sides_of_a_split_or_is_named():
    patients = Dataset.from_arrays({"x": RATES}, [1, 1] + [0] * 10, groups=range(12))
    assert [part.labels.sum() for part in patients.split(0.25)] == [1, 1]
    with pytest.warns(UserWarning, match=r"no example of \['rare'\]"):
        Dataset.from_arrays({"x": RATES}, ["rare"] + ["common"] * 11).split(0.25)


def test_a_frame_of_mixed_types_and_labels_that_are_enums():
    side = enum.Enum("Side", ["LEFT", "RIGHT"])
    frame = pd.DataFrame({"on": [True, False], "level": pd.array([0.5, 1], "Float64")})
    data = Dataset.from_arrays({np.str_("x"): frame}, [side.RIGHT, side.LEFT])
    assert (data.classes, data.labels.tolist()) == (("LEFT", "RIGHT"), [1, 0])
    assert msnn.MSNN.for_data(data).features(data)["x"].tolist() == [[1, 0.5], [0, 1]]


@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        ([[0.1], [0.1, 0.2]], [0, 1], "Pad trials"),
        (sparse.csr_array(RATES), LABELS, "toarray"),
        (np.ma.masked_greater(RATES, 0.9), LABELS, "masked"),
        (RATES[..., None], LABELS, "named in `streamed`"),
        (RATES[:2], [1, "1"], "different names"),
    ],
)
def test_arrays_that_would_be_misread(values, labels, message):
    with pytest.raises(ValueError, match=message):
        Dataset.from_arrays({"x": values}, labels)
