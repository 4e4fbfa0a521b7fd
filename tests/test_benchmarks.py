"""The benchmark's peer is our network, and its verdicts follow from its figures."""

import pytest
import torch

import msnn
from benchmarks import mixing, network, report
from benchmarks.peers import COMPILED, PLAIN, Peer, Variant
from msnn.learning import RULES, filters_learning


@pytest.fixture(scope="module", params=["whole", "streamed", *network.ARRAYS])
def trained(request):
    if request.param in network.ARRAYS:
        data = network.load(request.param)[:10]
    else:
        data = msnn.load_digits("sample", sound=request.param)[0][::400]
    net = msnn.MSNN.for_data(data, msnn.random_mask(24, 0.5), channels=3, steps=6)
    net.backend = "plain"
    msnn.fit(net, data, epochs=1, device="cpu", progress=False)
    return net, data


@pytest.mark.parametrize("rule", ["bp", "reward"])
@pytest.mark.parametrize("at_once", [True, False])
def test_peer_gives_our_spikes_and_gradients(trained, at_once, rule):
    net, data = trained
    spikes, labels = net.encode(data), torch.from_numpy(data.labels)
    peer = Peer(net, Variant(PLAIN, at_once=at_once), reward=rule == "reward")
    with filters_learning(net, None):  # as in `fit`
        (loss, ours), (scores, hidden, _) = RULES[rule](net, spikes, labels), peer(spikes)
    assert ours.hidden.any()
    assert torch.equal(hidden, ours.hidden)
    peer.loss(scores, hidden, labels).backward()
    expected = torch.autograd.grad(loss, [*net.parameters()], allow_unused=True)
    torch.testing.assert_close([x.grad for x in peer.net.parameters()], expected)


@pytest.mark.parametrize("name", ["fit", "reward", "evaluate", "single"])
@pytest.mark.parametrize("kind", ["16 values", "3x32x32 pictures"])
def test_a_contest_times_us_the_peer_and_the_limit(name, kind):
    size = network.Size(batch=4, channels=2, neurons=16, steps=3, kind=kind, quick=True)
    times = network.contest(name, size, [Variant(PLAIN)], ("fp32",))
    assert list(times) == ["fp32", Variant(PLAIN), ("fp32", "products")]


def test_check_refuses_another_network(trained):
    net, data = trained
    spikes, peer = net.encode(data), Peer(net, Variant(PLAIN))
    hidden = net(**spikes).hidden.detach()
    assert peer.check(spikes, hidden) == 0
    peer.neuron = peer.neuron._replace(decay=0.5)
    with pytest.raises(AssertionError, match="not our network"):
        peer.check(spikes, hidden)


def test_peer_trains_every_weight_of_its_own_copy(trained):
    net, data = trained
    peer = Peer(net, Variant(PLAIN))
    peer.fit(data, batch_size=5)
    for ours, theirs in zip(net.parameters(), peer.net.parameters(), strict=True):
        assert not torch.equal(ours, theirs)


def test_ratio_is_against_the_fastest_peer_of_the_precision():
    times = {
        "bf16": 1.0,
        "fp32": 2.0,
        Variant("Norse"): 30.0,
        Variant(COMPILED): 12.0,
        Variant(COMPILED, torch.bfloat16): 8.0,
    }
    half = report.cells(network.row("", times, "10x", "bf16"))
    full = report.cells(network.row("", times, "5x", "fp32"))
    assert (half["Ratio"], half["Result"]) == ("8.00x", "missed")
    assert (full["Ratio"], full["Result"]) == ("6.00x", "met")
    assert half["Against SNN libraries"] == "30.0x Norse, fp32"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"target": "under 3 s", "ours_s": 2.9}, "met"),
        ({"target": "under 3 s", "ours_s": 3.1}, "missed"),
        ({"target": "5x"}, ""),
        ({"target": "5x", "ratio": float("nan")}, ""),
    ],
)
def test_verdict(row, expected):
    assert report.verdict(row) == expected


def test_a_target_that_cannot_be_judged_is_refused():
    with pytest.raises(ValueError, match="meet or miss"):
        report.verdict({"target": "fast enough", "ours_s": 1.0})


@pytest.mark.parametrize("density", [0.05, 0.5, 0.75, 0.95])
def test_a_ring_lattice_row_is_missed_with_too_few_trades(density):
    assert report.cells(mixing.row(40, density))["Result"] == "met"
    assert report.cells(mixing.row(40, density, used=1))["Result"] == "missed"
