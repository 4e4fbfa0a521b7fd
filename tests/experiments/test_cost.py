import pandas as pd
import pytest

from msnn.experiments import training_cost
from msnn.experiments.cost import cost_ratios, synaptic_operations
from msnn.results import SETTINGS, write


def curves(seed=0, **networks):
    return pd.DataFrame(
        {"seed": seed, "network": name, "epoch": epoch, "accuracy": value, "parameters": size}
        for name, (size, values) in networks.items()
        for epoch, value in enumerate(values, start=1)
    )


CURVES = curves(quick=(100, [0.5, 0.75, 0.7, 1.0]), slow=(80, [0.25, 0.5, 0.5, 0.75]))


def test_eq_11_at_given_levels():
    cost = training_cost(CURVES.sample(frac=1, random_state=0), [0.5, 0.72]).set_index("network")
    assert cost["mean_epoch"].to_dict() == {"quick": 1.5, "slow": 3}
    assert cost["cost"].to_dict() == {"quick": 150, "slow": 240}


def test_shared_levels_are_found_for_each_seed():
    other = curves(1, quick=(100, [0.9, 0.9]), slow=(80, [0.9, 0.95]))
    # Seed 0's levels are 0.25, 0.5 and 0.75: epochs 1, 1, 2 against 1, 2, 4.
    costs = training_cost(pd.concat([CURVES, other]), 3)["cost"].tolist()
    assert costs == pytest.approx([400 / 3, 560 / 3, 100, 80])


def test_bad_curves():
    with pytest.raises(ValueError, match="slow never reaches"):
        training_cost(CURVES, [0.9])
    with pytest.raises(ValueError, match="one accuracy an epoch"):
        training_cost(pd.concat([CURVES, CURVES]))
    with pytest.raises(ValueError, match="parameters"):
        training_cost(CURVES.drop(columns="parameters"))


def test_synaptic_operations_count_spikes_times_their_targets(small, sample):
    net, data = small(mask=[[0, 1, 1], [0, 0, 0], [0, 0, 0]], senses="image"), sample[1][:1]
    spikes = net.encode(data)
    activity = net(**spikes, record=True)
    hidden = activity.hidden.sum((0, 1)).tolist()
    expected = (
        spikes["image"].sum() * 25 * 3
        + activity.traces["image"]["spikes"].sum() * 3
        + hidden[0] * 2
        + sum(hidden) * 10
    )
    assert hidden[0] > 0
    assert synaptic_operations(net, data) == pytest.approx(expected.item())


@pytest.fixture
def stored(tmp_path):
    """Two seeds. The M-SNN is twice the size, and a whole epoch behind in mixed noise alone."""

    def store(study, case, **tables):
        write(tmp_path / study / SETTINGS, {})
        tables = {name: table.to_dict("list") for name, table in tables.items()}
        write(tmp_path / study / f"{case}.json", {"tables": tables, "made_with": {}})

    for seed in (0, 1):
        # The union is not trained, so it has no parameters.
        masks = pd.DataFrame({"parameters": [10, 30, None], "trained_on": 150 * (seed + 1)})
        store("masks", f"seed={seed}", masks=masks.assign(seed=seed))
        for kind, level, first in [("added", 0.1, 0.9), ("added", 0.5, 0.9), ("mixed", 0.5, 0.0)]:
            case = {"seed": seed, "kind": kind, "level": level, "trained_on": 100}
            runs = curves(**{"M-SNN": (200, [first, 0.9]), "F-SNN": (100, [0.9, 0.9])})
            effort = pd.DataFrame(
                {"network": ["F-SNN", "M-SNN"], "operations": [10, 11], "cpu_seconds": [1, level]}
            )
            name = f"kind={kind},level={level},seed={seed}"
            store("cocktail", name, curves=runs.assign(**case), effort=effort.assign(**case))
    return tmp_path


def test_cost_ratios_pair_each_seed_and_level_and_charge_it_for_its_own_masks(stored):
    # Seed 0's masks took three epochs of 50 examples with 40 parameters: 120, on top of 200.
    expected = pd.DataFrame(
        {
            "seed": [0, 0, 1, 1],
            "level": [0.1, 0.5, 0.1, 0.5],
            "cost": 2.0,
            "with_masks": [3.2, 3.2, 4.4, 4.4],
            "operations": 1.1,
            "cpu_seconds": [0.1, 0.5, 0.1, 0.5],
        }
    )
    pd.testing.assert_frame_equal(cost_ratios(stored), expected)


def test_cost_ratios_keep_the_kinds_of_noise_apart(stored):
    # The M-SNN meets the lowest of the 20 levels in its first epoch, and the rest in its second.
    assert cost_ratios(stored, "mixed")["cost"].tolist() == pytest.approx([2 * 39 / 20] * 2)
    with pytest.raises(ValueError, match="Unknown kind of noise"):
        cost_ratios(stored, "pink")


def test_counting_operations_does_not_train_the_network(small, sample):
    net = small().train()
    synaptic_operations(net, sample[0][:4])
    assert (net.training, net.examples_seen()) == (True, 0)
