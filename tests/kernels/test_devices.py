"""The GPU's paths on the pretend device and, where marked `gpu`, on a real one too."""

import copy
import functools
import gc
from collections import Counter

import numpy as np
import pretend_cuda
import pytest
import torch

import msnn
from msnn import learning, neurons
from msnn.kernels import draws, trial

pytestmark = pytest.mark.filterwarnings("error:msnn will do without")
BRIEF = {"epochs": 1, "epoch_size": 40, "batch_size": 10, "progress": False}


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def any_card(request):
    return request.getfixturevalue("card") if request.param == "pretend" else None


@pytest.fixture
def spikes():
    """Data that is spikes already, so that every device gets the same."""
    random = np.random.default_rng(0)
    senses = {"eye": random.random((60, 6, 6)) < 0.4, "ear": random.random((60, 4, 5)) < 0.4}
    return msnn.Dataset.from_arrays(senses, np.arange(60) % 3, streamed="ear")


@pytest.fixture
def net(small, spikes):
    return small(spikes)


def trained(net, data, backend="auto", **options):
    net = copy.deepcopy(net)
    net.backend = backend
    history = msnn.fit(net, data, **BRIEF | options)
    scores = msnn.respond(net, data[[*range(60)] * 3], device=options.get("device")).scores
    return net.state_dict(), torch.tensor(history.to_numpy()), scores


def counted(card, work):
    before = card.counts.copy()
    work()
    return card.counts - before


def a_step(card, work):
    """What one more batch adds to `work(examples)`, once it has run, and has been captured."""
    work(100)
    return counted(card, lambda: work(150)) - counted(card, lambda: work(100))


def test_the_pretend_device_refuses_what_cuda_refuses(card):
    there = torch.ones(3).cuda()
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(3)
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(there)
    with (
        pytest.raises(RuntimeError, match="capturing"),
        torch.cuda.graph(graph := torch.cuda.CUDAGraph(), None),
    ):
        float(there.add_(1).sum())
    assert there.tolist() == [1, 1, 1]
    graph.replay()
    assert there.tolist() == [2, 2, 2]
    assert (card.counts["bytes in"], card.counts["bytes out"], card.counts["waits"]) == (12, 24, 4)


@pytest.fixture
def idle_kernel(card, monkeypatch):
    """The fused convolution, counted but not run: the simulator would take hours at this size."""
    from msnn.kernels import cuda

    def zero(kernel, neuron, *tensors):
        for tensor in tensors[-1:] if kernel is cuda._backward else [tensors[0], *tensors[4:]]:
            tensor.zero_()

    assert trial.works("graph", pretend_cuda.DEVICE)
    monkeypatch.setattr(cuda, "_launch", card.kernel(zero))
    monkeypatch.setattr(trial, "HAS_NUMBA_CUDA", True)
    trial.verdicts["kernel", 0] = True


@pytest.mark.filterwarnings("ignore:.*silent")
def test_the_counts_of_a_step_at_the_papers_size(card, idle_kernel, sample):
    train = sample[0]
    net = msnn.MSNN.for_data(train, msnn.random_mask(200, 0.5))

    def teach(examples):
        msnn.fit(net, train, epochs=1, epoch_size=examples, progress=False)

    fit = a_step(card, teach)
    for step in fit, a_step(card, lambda n: msnn.evaluate(net, train[:n])):
        assert step["replays"] == 1
        assert 0 < step["launches"] <= 50
        assert 0 < step["bytes in"] < 350_000
        assert step["waits"] == 0
    assert fit["bytes out"] == 0
    net = copy.deepcopy(net)
    net.backend = "plain"
    plain = counted(card, lambda: teach(100)) - counted(card, lambda: teach(50))
    assert 0 < fit["traffic"] < plain["traffic"] / 10
    print(f"A default step: {fit}\nA plain step: {plain}")


@pytest.mark.parametrize(
    "rule", ["bp", "reward", "drtp", functools.partial(learning.bp, smoothing=0.1)]
)
@pytest.mark.parametrize("streamed", [False, True])
def test_no_step_waits_or_copies_out(card, small, rule, streamed):
    data = msnn.load_digits("sample", sound="streamed" if streamed else "whole")[0].with_noise(0.3)
    wiring = msnn.Wiring(30, 0.3)
    net = small(data, mask=wiring.mask, steps=3).constrain(inhibitory=[0], silent=[1])
    options = {"rule": rule, "wiring": wiring, "epochs": 1, "device": "cuda", "progress": False}
    step = a_step(card, lambda n: msnn.fit(net, data, epoch_size=n, **options))
    assert (step["replays"], step["waits"], step["bytes out"]) == (1, 0, 0)
    assert step["launches"] <= 50


@pytest.mark.parametrize("rule", learning.RULES)
@pytest.mark.parametrize("learn_mask", [False, True])
def test_replays_equal_plain_steps_with_dropped_senses_and_short_batches(
    any_card, small, spikes, rule, learn_mask
):
    data, results = spikes.with_noise(0.3), []
    for backend in "plain", "graph":
        wiring = msnn.Wiring(30, 0.3)
        options = {"epochs": 4, "epoch_size": 43, "drop_sense": 0.4, "validation": data}
        options |= {"rule": rule, "wiring": wiring if learn_mask else None, "device": "cuda"}
        results.append(trained(small(data, mask=wiring.mask), data, backend, **options))
    torch.testing.assert_close(*results, rtol=0, atol=0)
    assert any_card is None or any_card.counts["replays"] > 12


def test_the_default_path_learns_what_the_cpu_learns(any_card, net, spikes):
    on_cpu = trained(net, spikes, "plain", device="cpu")
    torch.testing.assert_close(trained(net, spikes, device="cuda"), on_cpu, atol=1e-3, rtol=0)


@pytest.mark.parametrize("streamed", [False, True])
def test_drawn_spikes_keep_their_rates_and_are_independent(any_card, streamed):
    steps, levels = 4000, torch.tensor([0, 0.02, 0.5, 0.5, 0.5, 0.9, 1])

    def draw(seed):
        rates = levels.expand(3, steps, -1) if streamed else levels.expand(3, -1)
        plan = draws.plan(rates, steps, np.random.default_rng(seed), streamed)
        return draws.draw(steps, *(x.cuda() for x in plan)).cpu().float()

    first = draw(0)
    assert torch.equal(first, draw(0))
    assert torch.equal(first[..., [0, -1]], levels[[0, -1]].expand(steps, 3, -1))
    torch.testing.assert_close(first.mean((0, 1)), levels, atol=0.015, rtol=0)
    halves = torch.cat([x[..., 2:5].flatten(1) for x in (first, first.roll(1, 0), draw(1))], 1)
    assert (halves.T.corrcoef() - torch.eye(27)).abs().max() < 0.07


def test_the_hash_is_splitmix64():
    """The generator's first output from the seed 0 is 0xE220A8397B1DCDAF."""
    pieces = torch.tensor([0, 0, 0, 0, 0x4DAF, 0x7B1D, 0x2839, 0x6220])
    assert not draws.draw(1, pieces[None] / 2**15, torch.tensor([0])).any()
    assert draws.draw(1, (pieces[None] + 1) / 2**15, torch.tensor([0])).all()


def test_each_replay_draws_new_spikes(card, small, sample):
    scores = msnn.respond(small(steps=4), sample[1][[0] * 200], device="cuda").scores
    assert card.counts["replays"] >= 3
    assert len({tuple(batch.flatten().tolist()) for batch in scores.split(50)}) == 4


@pytest.mark.parametrize("own", ["rule", "cell", "hook", "gradient hook", "subclass", "surrogate"])
def test_a_users_python_runs_at_every_step(card, net, spikes, own):
    calls = []

    def noting(function):
        return functools.wraps(function)(lambda *x, **y: calls.append(1) or function(*x, **y))

    options, each = {"rule": noting(learning.bp)} if own == "rule" else {}, 1
    if own == "cell":
        net.cell, each = noting(neurons.adaptive_step), spikes.steps
    elif own == "hook":
        net.pathways["eye"].register_forward_hook(noting(lambda *_: None))
    elif own == "gradient hook":
        net.readout.register_hook(noting(lambda gradient: gradient))
    elif own == "subclass":
        encode = noting(lambda self, data, seed=0: msnn.MSNN.encode(self, data, seed))
        net.__class__ = type("Own", (msnn.MSNN,), {"encode": encode})
    elif own == "surrogate":
        neuron = type("Own", (msnn.Neuron,), {"surrogate": noting(msnn.Neuron.surrogate)})()
        net, each = msnn.MSNN.for_data(spikes, neurons=9, channels=2, neuron=neuron), spikes.steps
    msnn.fit(net, spikes, device="cuda", **BRIEF | options | {"epoch_size": 60})
    assert len(calls) >= 6 * each
    assert card.counts["launches"] > 600
    assert card.counts["replays"] == 0


def fail(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")


FAULTS = {  # and what msnn then does without
    "old card": "the GPU,",
    "wrong sums": "the GPU,",
    "kernel raises": "fused convolution",
    "kernel is wrong": "fused convolution",
    "capture raises": "CUDA graphs",
    "replay does nothing": "CUDA graphs",
    "Adam cannot be captured": "CUDA graphs",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_path_that_fails_says_so_once_and_harms_nothing(card, small, spikes, fault, monkeypatch):
    from msnn.kernels import cuda

    def run(backend, device):
        wiring = msnn.Wiring(30, 0.3)
        return trained(
            small(spikes, mask=wiring.mask), spikes, backend, wiring=wiring, device=device
        )

    def too_large(x, weight):
        return torch.nn.functional.linear(x, weight) * (1.5 if x.is_cuda else 1)

    def ones(kernel, neuron, first, *others):
        others[-1].fill_(1)

    on_cpu = FAULTS[fault] == "the GPU,"
    expected, random = run("auto" if on_cpu else "plain", "cpu"), torch.get_rng_state()
    monkeypatch.setattr(trial, "HAS_NUMBA_CUDA", on_cpu or fault.startswith("kernel"))
    monkeypatch.setattr(
        *{
            "old card": (card, "fault", fail),
            "wrong sums": (trial.plain, "project", too_large),
            "kernel raises": (cuda, "_launch", fail),
            "kernel is wrong": (cuda, "_launch", card.kernel(ones)),
            "capture raises": (torch.cuda, "CUDAGraph", fail),
            "replay does nothing": (pretend_cuda.Graph, "replay", lambda _: None),
            "Adam cannot be captured": (
                card,
                "fault",
                lambda x: card.recording and "adam" in x and fail(),
            ),
        }[fault]
    )
    with pytest.warns(RuntimeWarning, match=FAULTS[fault]) as said:
        found = [run("auto", "cuda") for _ in range(2)]
    assert len(said) == 1
    torch.testing.assert_close(found, [expected] * 2)
    assert torch.equal(torch.get_rng_state(), random)


def test_a_gpu_that_dies_in_training_leaves_a_whole_network(card, net, spikes, monkeypatch):
    def rule(*arguments):
        card.fault = card.cross = fail
        return learning.bp(*arguments)

    before = copy.deepcopy(net.state_dict())
    with pytest.raises(RuntimeError, match="CUDA error"):
        msnn.fit(net, spikes, rule=rule, device="cuda", **BRIEF)
    torch.testing.assert_close(net.state_dict(), before)


def test_small_work_stays_on_the_cpu(card, small, sample):
    msnn.fit(small(), sample[0], epochs=1, epoch_size=500, progress=False)
    msnn.evaluate(msnn.pretrained(), sample[1][:10])
    assert card.counts == Counter()


@pytest.mark.parametrize(
    ("backend", "setting", "device", "expected"),
    [
        ("auto", "", None, "cuda"),
        ("fp32", "", None, "cpu"),
        ("bf16", "", None, "cpu"),
        ("auto", "cpu", None, "cpu"),
        ("graph", "cpu", None, "cpu"),
        ("auto", "cpu", "cuda", "cuda"),
        ("auto", "cuda", "cpu", "cpu"),
    ],
)
def test_who_chooses_the_device_of_large_work(
    card, monkeypatch, backend, setting, device, expected
):
    net = msnn.pretrained()
    net.backend = backend
    monkeypatch.setenv("MSNN_DEVICE", setting)
    assert msnn.kernels.devices.pick_device(net, device, 50, 1000, False).type == expected


@pytest.mark.parametrize(("setting", "message"), [("gpu", "not 'gpu'"), ("cuda", "finds no GPU")])
def test_a_setting_that_cannot_be_met_is_refused(net, spikes, monkeypatch, setting, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("MSNN_DEVICE", setting)
    with pytest.raises(ValueError, match=message):
        msnn.evaluate(net, spikes)


@pytest.mark.parametrize("by", ["argument", "setting"])
def test_predict_takes_a_device(card, spoken, write_sound, tmp_path, monkeypatch, by):
    net, sound = msnn.pretrained(), write_sound(tmp_path / "three.wav", spoken(3))
    monkeypatch.setenv("MSNN_DEVICE", "cuda" if by == "setting" else "")
    chances = msnn.predict(net, sound=sound, device="cuda" if by == "argument" else None)
    assert chances.idxmax() == 3
    assert card.counts["bytes in"] > 4 * net.count_parameters()


def test_a_slider_sends_the_network_once_and_never_a_stale_one(card, small, sample):
    net, data = small(steps=4), sample[1][:2]

    def slide():
        return msnn.respond(net, data, device="cuda").scores

    first, again = slide(), counted(card, slide)
    assert again["bytes in"] < 13_000 < 4 * net.count_parameters()
    assert again["bytes out"] < 1000
    net.readout_bias.data += 1  # which PyTorch's count of a tensor's versions misses
    torch.testing.assert_close(slide(), first + 1)
    assert all(x.is_cpu for x in net.state_dict().values())


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_fit_leaves_nothing_on_the_gpu(card, small, spikes, mode):
    wiring = msnn.Wiring(30, 0.3)
    net, first = small(spikes, mask=wiring.mask), wiring.mask
    with mode():
        msnn.fit(net, spikes, wiring=wiring, validation=spikes, device="cuda", **BRIEF)
    gc.collect()
    assert card.counts["replays"]
    assert not card.memory
    assert torch.equal(net.mask, wiring.mask)
    assert not torch.equal(net.mask, first)


@pytest.mark.parametrize("hooked", [False, True])
def test_inference_mode_spoils_no_weight(card, small, spikes, net, hooked):
    with torch.inference_mode():
        made_there = small(spikes)
        for each in [net, made_there] * hooked:
            each.register_forward_hook(lambda *_: None)
        scores = msnn.respond(net, spikes, device="cuda").scores
    assert torch.equal(msnn.respond(made_there, spikes, device="cuda").scores, scores)
    before = net.readout.clone()
    msnn.fit(net, spikes, device="cuda", **BRIEF)
    assert not torch.equal(net.readout, before)


def test_a_network_on_the_gpu_is_used_there_and_stays(any_card, small, sample):
    net = small(steps=4).cuda()
    msnn.fit(net, sample[0], **BRIEF)
    msnn.evaluate(net, sample[1][:5], device="cpu")
    assert all(x.is_cuda for x in net.state_dict().values())
    assert net(**net.encode(sample[1][:5])).scores.is_cuda


def test_spike_plots_take_cuda_tensors(any_card):
    from msnn.plot import figure, spikes

    values = torch.rand(4, 6).cuda().requires_grad_()
    ax = figure()[1]
    spikes.draw_raster(ax, values > 0.5)
    assert len(ax.lines[0].get_xdata()) == (values > 0.5).sum()
    spikes.draw_voltage(ax, values[0], 0.5)
    spikes.draw_wave(ax, values[0])
    spikes.draw_split(ax, values)
    assert ax.images[0].get_array().tolist() == values.tolist()
