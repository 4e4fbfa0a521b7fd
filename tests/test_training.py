import warnings

import numpy as np
import pytest
import torch

import msnn
from msnn.learning import RULES, bp


def algorithm_1(train, test, **training):
    mask = msnn.merge_masks(*(msnn.learn_mask(train, sense, seed=0) for sense in train.senses))
    net = msnn.MSNN.for_data(train, mask=mask, seed=0)
    msnn.fit(net, train, rule="reward", batch_size=50, seed=0, **training)
    return msnn.evaluate(net, test)


def test_algorithm_1_on_real_data(full):
    assert algorithm_1(*full, epochs=3, epoch_size=5000) >= 0.985


def test_algorithm_1_on_the_sample(sample):
    assert algorithm_1(*sample, epochs=2, epoch_size=2000) >= 0.9


@pytest.mark.parametrize("rule", ["reward", "bp"])
@pytest.mark.parametrize(("level", "kind", "least"), [(0.9, "added", 0.95), (0.8, "mixed", 0.6)])
def test_heavy_noise_collapses_no_seed(full, rule, level, kind, least):
    train, test = (data.with_noise(level, kind=kind) for data in full)
    for seed in range(5):
        net = msnn.MSNN.for_data(train, mask=msnn.random_mask(200, 0.7, seed), seed=seed)
        msnn.fit(net, train, rule=rule, epochs=1, epoch_size=8000, seed=seed)
        assert msnn.evaluate(net, test[:1000]) > least


@pytest.mark.parametrize("backend", ["plain", "auto"])
@pytest.mark.parametrize("rule", RULES)
def test_an_edge_outside_the_mask_never_changes(small, sample, rule, backend):
    net = small()
    net.backend = backend
    weights, mask = net.recurrent.detach().clone(), net.mask.clone()
    msnn.fit(net, sample[0], rule=rule, epochs=1, epoch_size=150)
    assert torch.equal(net.mask, mask)
    assert torch.equal(net.recurrent[~mask], weights[~mask])
    assert (net.recurrent[mask] != weights[mask]).float().mean() > 0.5


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("sense", ["image", "sound"])
def test_every_rule_learns_each_sense_with_sound_streamed(small, rule, sense):
    train, test = msnn.load_digits("sample", sound="streamed")
    net = small(train, mask=msnn.random_mask(100, 0.5), senses=(sense,))
    msnn.fit(net, train, rule=rule, epochs=4)
    assert msnn.evaluate(net, test) > 0.55


@pytest.mark.parametrize(
    ("rule", "asked", "moves"),
    [("bp", None, True), ("bp", False, False), ("reward", None, False), ("reward", True, True)],
)
def test_which_filters_learn(small, sample, rule, asked, moves):
    net = small()
    filters = net.pathways["image"].filters
    before = filters.detach().clone()
    msnn.fit(net, sample[0], rule=rule, learn_filters=asked, epochs=1, epoch_size=100)
    assert torch.equal(filters, before) != moves
    assert filters.requires_grad


def test_history_and_seeds(small, sample):
    rest, held = sample[0].split(0.1)
    state = torch.get_rng_state()
    a, b, c = (
        msnn.fit(small(), rest, epochs=2, epoch_size=330, validation=held, seed=seed)
        for seed in (1, 1, 2)
    )
    assert list(a) == ["epoch", "examples", "loss", "accuracy", "rate", "validation"]
    assert a["examples"].tolist() == [330, 660]
    assert a["loss"][1] < a["loss"][0]
    assert a.equals(b)
    assert not a.equals(c)
    assert torch.equal(state, torch.get_rng_state())


def test_an_epoch_is_the_whole_set_and_validation_changes_nothing(small, sample):
    data, seen = sample[0][::31], []

    def watching(net, spikes, labels):
        seen.extend(labels.tolist())
        return bp(net, spikes, labels)

    nets = small(), small()
    msnn.fit(nets[0], data, rule=watching, epochs=2)
    msnn.fit(nets[1], data, epochs=2, validation=sample[1][:50])
    assert sorted(seen[: len(data)]) == sorted(data.labels)
    torch.testing.assert_close(nets[0].state_dict(), nets[1].state_dict(), atol=0, rtol=0)


def test_the_first_fit_sets_the_feature_statistics_for_good(small, sample):
    net, hissing = small(), sample[0].with_noise(snr_db=0)
    msnn.fit(net, hissing, epochs=1, epoch_size=50)
    first = net.pathways["sound"].mean.clone()
    assert torch.equal(first, small(hissing).pathways["sound"].mean)
    assert not torch.equal(first, small().pathways["sound"].mean)
    msnn.fit(net, sample[0], epochs=1, epoch_size=50)
    assert torch.equal(net.pathways["sound"].mean, first)


def test_senses_are_dropped_as_often_as_asked(small, sample):
    given = []

    def watching(net, spikes, labels):
        given.append(" ".join(spikes))
        return bp(net, spikes, labels)

    msnn.fit(small(), sample[0][:300], rule=watching, epochs=1, batch_size=1, drop_sense=0.5)
    shares = [given.count(senses) / 300 for senses in ("image", "sound", "image sound")]
    assert shares == pytest.approx([0.25, 0.25, 0.5], abs=0.08)


def test_an_interrupted_fit_leaves_a_usable_network(small, sample):
    def interrupted(net, spikes, labels):
        raise KeyboardInterrupt

    wiring = msnn.Wiring(30)
    net = small(mask=wiring.mask)
    with pytest.raises(KeyboardInterrupt):
        msnn.fit(net, sample[0], rule=interrupted, wiring=wiring, learn_filters=False)
    assert not net.training
    assert net.mask.dtype == torch.bool
    assert all(weight.requires_grad for weight in net.parameters())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "stdp"}, "'bp', 'reward', 'drtp'"),
        ({"epochs": 0}, "epochs must be"),
        ({"batch_size": 2.5}, "batch_size must be"),
        ({"learning_rate": -1}, "learning rate"),
        ({"learning_rate": None}, "learning rate"),
        ({"drop_sense": 2}, "drop_sense must be"),
        ({"wiring": msnn.Wiring(7)}, "mask=wiring.mask"),
    ],
)
def test_bad_options(small, sample, options, message):
    with pytest.raises(ValueError, match=message):
        msnn.fit(small(), sample[0], **options)


@pytest.mark.parametrize("run", [msnn.fit, msnn.evaluate])
def test_bad_data_or_weights(small, sample, run):
    net = small()
    with pytest.raises(TypeError, match="train, test ="):
        run(net, sample)
    with pytest.raises(ValueError, match="is empty"):
        run(net, sample[0][[]])
    with pytest.raises(ValueError, match="whole or streamed"):
        run(net, msnn.load_digits("sample", sound="streamed")[0])
    net.pathways["image"].filters.data[0] = torch.nan
    with pytest.raises(ValueError, match="filters contains NaN"):
        run(net, sample[0])


def test_fit_works_in_any_mode_and_default_dtype(small, sample):
    data, net = sample[0].with_talker(0.2).with_augmentation(), small()
    with torch.inference_mode():
        usual = msnn.fit(net, data, epochs=1, epoch_size=100)
    try:
        torch.set_default_dtype(torch.float64)
        double = msnn.fit(small(), data, epochs=1, epoch_size=100)
    finally:
        torch.set_default_dtype(torch.float32)
    assert double["loss"][0] == pytest.approx(usual["loss"][0], rel=0.05)


def test_one_sense_can_learn_while_it_is_sometimes_dropped(small, sample):
    net = small().requires_grad_(False)
    weight = net.pathways["sound"].projection.requires_grad_()
    before = weight.detach().clone()
    msnn.fit(net, sample[0], epochs=1, epoch_size=400, drop_sense=1)
    assert not torch.equal(weight, before)


@pytest.mark.parametrize("run", [msnn.evaluate, lambda n, d: msnn.fit(n, d, epochs=1)])
@pytest.mark.parametrize(("bias", "state"), [(-100, "silent"), (100, "saturated")])
@pytest.mark.parametrize("layer", ["sound convolution", "integration"])
def test_a_dead_layer_is_reported_by_name(small, sample, run, bias, state, layer):
    net = small()
    with warnings.catch_warnings(action="error"):
        run(net, sample[0][::80])
    (net.bias if layer == "integration" else net.pathways["sound"].filter_bias).data.fill_(bias)
    with pytest.warns(RuntimeWarning, match=f"The {layer} layer is {state}"):
        run(net, sample[0][::80])


def test_many_short_fits_learn_as_one_long_one(small, sample):
    def accuracy(calls, epochs):
        net = small(senses="image", mask=None, channels=4, neurons=50, steps=8)
        for _ in range(calls):
            msnn.fit(net, sample[0], epochs=epochs, epoch_size=500)
        return msnn.evaluate(net, sample[1])

    assert accuracy(calls=8, epochs=1) > accuracy(calls=1, epochs=8) - 0.025


def test_a_later_fit_goes_on_with_new_examples(small, sample):
    def orders(net):
        seen = []

        def watching(net, spikes, labels):
            seen.append(tuple(labels.tolist()))
            return bp(net, spikes, labels)

        for _ in range(3):
            msnn.fit(net, sample[0], rule=watching, epochs=1, epoch_size=50)
        return seen

    first = orders(small())
    assert len(set(first)) == 3
    assert orders(small()) == first


@pytest.mark.parametrize("learn_filters", [None, False, True])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_does_the_same_inside_a_function(small, sample, rule, learn_filters):
    nets = small(), small()
    for net, given in zip(nets, (rule, lambda *batch: RULES[rule](*batch)), strict=True):
        msnn.fit(net, sample[0], rule=given, epochs=1, epoch_size=100, learn_filters=learn_filters)
    torch.testing.assert_close(nets[0].state_dict(), nets[1].state_dict(), atol=0, rtol=0)


def test_learn_mask_takes_the_networks_settings(sample):
    given = []

    def watching(net, spikes, labels):
        given.append((net.settings.centre, net.settings.channels, net.settings.steps))
        return bp(net, spikes, labels)

    sizes = {"neurons": 5, "channels": 1, "steps": 2, "epochs": 1, "epoch_size": 9}
    msnn.learn_mask(sample[0], "image", centre=False, rule=watching, **sizes)
    assert given == [(False, 1, 2)]


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="needs PyTorch 2.9")
def test_pytorchs_precision_setting_is_no_obstacle(small, sample, monkeypatch):
    net, test = small(), sample[1][::20]
    usual = msnn.evaluate(net, test)
    monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    assert msnn.evaluate(net, test) == pytest.approx(usual, abs=0.05)
    assert len(msnn.fit(net, test, epochs=1)) == 1
    assert torch.backends.fp32_precision == "tf32"


def test_a_network_learns_under_autocast():
    labels = np.arange(200) % 4
    data = msnn.Dataset.from_arrays({"x": np.eye(4)[labels].repeat(5, 1)}, labels)
    net = msnn.MSNN.for_data(data, neurons=16, steps=4)
    with torch.autocast("cpu"):
        history = msnn.fit(net, data, epochs=10, device="cpu")
    assert history["accuracy"].iloc[-1] > 0.95
