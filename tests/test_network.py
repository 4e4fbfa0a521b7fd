import networkx as nx
import pytest
import torch

import msnn

BACKENDS = ["plain", "fp32", "bf16"]


def test_paper_size(sample):
    net = msnn.MSNN.for_data(sample[0], mask=torch.ones(200, 200))
    spikes = msnn.rate_encode(torch.full((3, 28, 28), 0.3))
    activity = net(image=spikes, sound=spikes)
    assert (activity.scores.shape, activity.hidden.shape) == ((3, 10), (28, 3, 200))
    assert activity.hidden.unique().tolist() == [0, 1, 2]
    assert net.count_parameters() == 2 * (28 * 26 + 5488 * 200) + 200 + 200 * 199 + 2010


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_edge_outside_the_mask_carries_no_signal(small, sample, backend):
    net = small()
    net.backend = backend
    spikes = net.encode(sample[1][:5])
    before = net(**spikes).hidden
    net.recurrent.data[~net.mask] = 100
    assert torch.equal(net(**spikes).hidden, before)
    net.recurrent.data[net.mask] = 100
    assert not torch.equal(net(**spikes).hidden, before)


def test_mask_i_j_is_the_edge_from_i_to_j(small, sample):
    net = small(mask=[[0, 1], [0, 0]])
    net.bias.data[:] = 5
    traces = net(**net.encode(sample[1][:2]), record=True).traces["hidden"]
    assert traces["recurrent_voltage"].abs().sum((0, 1)).bool().tolist() == [False, True]


def test_an_msnn_with_no_edges_is_its_fsnn(small, sample):
    empty, forward = small(mask=torch.zeros(30, 30)), small(mask=None, neurons=30)
    spikes = empty.encode(sample[1][:5])
    assert torch.equal(empty(**spikes).scores, forward(**spikes).scores)
    assert empty.count_parameters() == forward.count_parameters()


def test_a_missing_sense_adds_no_current_unlike_a_silent_one(small, sample):
    net = small()
    msnn.fit(net, sample[0], epochs=1, epoch_size=200)
    image = net.encode(sample[1][:5])["image"]
    missing, silent = (
        net(image=image).hidden,
        net(image=image, sound=torch.zeros_like(image)).hidden,
    )
    assert not torch.equal(missing, silent)
    net.pathways["sound"].projection.data.zero_()
    assert torch.equal(net(image=image, sound=image).hidden, missing)


def test_recorded_voltages_explain_the_spikes(small, sample):
    net = small()
    activity = net(**net.encode(sample[1][:2]), record=True)
    hidden, image = activity.traces["hidden"], activity.traces["image"]
    channels = [(hidden[f"{name}_voltage"] > 0.5).float() for name in ("forward", "recurrent")]
    assert activity.hidden.any()
    assert torch.equal(sum(channels), activity.hidden)
    assert image["voltage"].shape == (28, 2, 3, 28, 28)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"image": torch.zeros(4, 28, 28)}, "rate_encode adds the time axis"),
        ({"image": torch.zeros(2, 4, 28, 27)}, r"\(time, batch, 28, 28\)"),
        ({"image": torch.zeros(0, 4, 28, 28)}, r"\(time, batch, 28, 28\)"),
        ({"image": torch.full((2, 4, 28, 28), 2.0)}, r"must lie in \[0, 1\]"),
        ({"sound": torch.full((2, 4, 28, 28), torch.nan)}, "sound contains NaN"),
        ({"image": torch.zeros(2, 4, 28, 28), "sound": torch.zeros(2, 1, 28, 28)}, "same time"),
        ({"smell": torch.zeros(2, 4, 28, 28)}, "'image', 'sound'"),
        ({"image": None}, "at least one sense"),
    ],
)
def test_bad_spikes(small, inputs, message):
    with pytest.raises(ValueError, match=message):
        small()(**inputs)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mask": torch.ones(3, 4)}, r"shape \(3, 3\)"),
        ({"neurons": 31}, r"shape \(31, 31\)"),
        ({"mask": torch.full((3, 3), 0.5)}, "only 0 and 1"),
        ({"neuron": msnn.Neuron(decay=float("nan"))}, "finite numbers"),
        ({"channels": 0}, "channels must be"),
        ({"senses": ("lips",)}, "Unknown sense"),
    ],
)
def test_bad_settings(small, settings, message):
    with pytest.raises(ValueError, match=message):
        small(**settings)


def test_a_graph_is_a_mask(small):
    assert small(mask=nx.path_graph(3, nx.DiGraph)).mask.nonzero().tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("shape", [(), (0,), (1, 8), (3, 1, 8), (2, 3, 8, 8)])
def test_a_sense_needs_a_usable_shape(shape):
    with pytest.raises(ValueError, match="Give a shape"):
        msnn.Sense(shape)
