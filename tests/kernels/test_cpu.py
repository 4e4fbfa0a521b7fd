"""The fused kernels against the plain path.

Weights and constants are short binary fractions, so that sums are exact in any order and spikes
must agree exactly, even at the threshold.
"""

import os
import subprocess
import sys
from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import msnn
from msnn import Neuron, Sense
from msnn.kernels import choose, cpu, plain
from msnn.kernels.compiler import large
from msnn.learning import RULES

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
neurons = st.builds(
    Neuron,
    decay=st.sampled_from([0, 0.25, 0.5]),
    threshold=st.sampled_from([0.25, 0.5, 1]),
    window=st.sampled_from([0.25, 0.5]),
    adaptation_decay=st.just(0.5),
    adaptation_jump=st.just(0.125),
    adaptation_strength=st.sampled_from([0, 1.0, 2.0]),
)
rates = st.sampled_from([0, 0.1, 0.5, 1])  # silent and saturated too
dtypes = st.sampled_from([torch.float32, torch.bfloat16])
seeds = st.integers(0, 999)


def fractions(random, *shape, scale=1):
    return torch.randint(-32, 33, shape, generator=random) * (scale / 64)


def assert_same_gradients(outputs, expected, inputs, random, rounding=0):
    pulls = [fractions(random, *output.shape) for output in outputs]
    found, wanted = (
        torch.autograd.grad(
            sum((y.float() * pull).sum() for y, pull in zip(ys, pulls, strict=True)),
            inputs,
            retain_graph=True,
            materialize_grads=True,
        )
        for ys in (outputs, expected)
    )
    for ours, theirs in zip(found, wanted, strict=True):
        allowed = 1e-3 + max(rounding, 1e-5) * float(theirs.abs().max())
        torch.testing.assert_close(ours, theirs, atol=allowed, rtol=1e-4)


def in_two_calls(layer, inputs, cut):
    """The last call's results, and the state that it leaves. A cut of 0 starts from rest."""
    state = {}
    if cut := cut % len(inputs):
        layer(inputs[:cut], state)
    return layer(inputs[cut:], state), state


@quick
@given(
    shape=st.tuples(*(st.integers(*ends) for ends in ((1, 9), (1, 5), (1, 3), (2, 13), (2, 70)))),
    channels=st.integers(1, 35),
    dtype=dtypes,
    rate=rates,
    neuron=neurons,
    cut=st.integers(0, 3),
    seed=seeds,
)
def test_convolution(shape, channels, dtype, rate, neuron, cut, seed):
    random = torch.Generator().manual_seed(seed)
    spikes, rows, columns = torch.rand(shape, generator=random) < rate, shape[3] // 2, shape[4] // 2
    sizes = (channels, shape[2], 5, 5), (channels,)
    weights = [fractions(random, *size).requires_grad_() for size in sizes]
    centre = fractions(random, channels * rows * columns).abs()
    (expected, wanted), ((features, mean), state) = (
        in_two_calls(lambda x, state: path(x, *weights, centre, neuron, state=state), spikes, cut)  # noqa: B023
        for path in (plain.convolve, cpu.Fused(dtype).convolve)
    )
    counts, zeros = features.counts.transpose(0, 1), features.zeros.transpose(0, 1)
    assert torch.equal(features.scale * counts - features.centre, expected[0])
    torch.testing.assert_close(mean, expected[1])
    pooled = ..., slice(2 * rows), slice(2 * columns)  # the other neurons reach nothing
    assert all(torch.equal(state[name][pooled].float(), wanted[name][pooled]) for name in wanted)
    for used in (slice(0, 1), slice(1, 2), slice(0, 2)):  # features, rate, both
        assert_same_gradients((zeros, mean)[used], expected[used], weights, random)


@quick
@given(
    rows=st.sampled_from([(1, 1), (3, 5), (9, 7), (5, 13), (27, 53)]),
    size=st.sampled_from([1, 2, 31, 65, 300]),
    width=st.sampled_from([1, 17, 104, 209, 450]),
    dtype=dtypes,
    rate=rates,
    dense=st.sampled_from([0, float("inf")]),
    flat=st.booleans(),
    seed=seeds,
)
def test_projection(rows, size, width, dtype, rate, dense, flat, seed):
    random, shape = torch.Generator().manual_seed(seed), (*rows, size)
    spikes = torch.rand(shape, generator=random) < rate
    counts = spikes * torch.randint(1, 5, shape, generator=random, dtype=torch.uint8)
    weight = fractions(random, width, size).requires_grad_()
    centre, zeros = fractions(random, size).abs(), torch.zeros(shape, dtype=dtype).requires_grad_()
    pooled = cpu.Features(counts.transpose(0, 1), 0.25, centre, zeros.transpose(0, 1))
    given = spikes if flat else pooled
    with mock.patch.object(cpu, "DENSE", dense):
        found = cpu.Fused(dtype).project(given, weight, centre if flat else None)
    expected = plain.project(spikes if flat else 0.25 * counts + zeros.float(), weight, centre)
    rounding = 2**-7 * (dtype == torch.bfloat16)  # the last bit of a result in bfloat16
    torch.testing.assert_close(found, expected, atol=0, rtol=rounding * (dense == 0))
    assert_same_gradients([found], [expected], [weight, zeros], random, rounding)


@quick
@given(
    shape=st.tuples(st.integers(1, 9), st.integers(1, 19), st.integers(1, 50) | st.just(211)),
    drive=st.sampled_from([-3, 0.25, 0.5, 3]),
    density=st.sampled_from([None, 0, 0.2, 1]),
    dtype=dtypes,
    neuron=neurons,
    cut=st.integers(0, 3),
    seed=seeds,
)
def test_recurrence(shape, drive, density, dtype, neuron, cut, seed):
    random = torch.Generator().manual_seed(seed)
    inputs = [(fractions(random, *shape) + drive).requires_grad_()]
    weight = None
    if density is not None:
        weight = fractions(random, shape[2], shape[2]) * msnn.random_mask(shape[2], density, seed)
        inputs.append(weight.requires_grad_())
    (expected, wanted), (found, state) = (
        in_two_calls(lambda x, state: path(x, weight, neuron, state=state), inputs[0], cut)  # noqa: B023
        for path in (plain.integrate, cpu.Fused(dtype).integrate)
    )
    assert torch.equal(found, expected)
    torch.testing.assert_close(state, wanted, atol=0, rtol=0)
    assert_same_gradients([found], [expected], inputs, random, 2**-6 * (dtype == torch.bfloat16))


@quick
@given(
    rule=st.sampled_from(list(RULES)),
    backend=st.sampled_from(["fp32", "bf16"]),
    steps=st.integers(2, 7),
    batch=st.sampled_from([1, 3, 9, 131]),
    recurrent=st.booleans(),
    rate=rates,
    neuron=neurons,
    seed=seeds,
)
def test_whole_network_under_every_rule(rule, backend, steps, batch, recurrent, rate, neuron, seed):
    random = torch.Generator().manual_seed(seed)
    senses = {"eye": Sense((5, 6)), "ear": Sense((7,), streamed=True)}
    mask = msnn.random_mask(19, 0.5, seed) if recurrent else None
    net = msnn.MSNN(senses, "abc", mask, channels=3, neurons=19, neuron=neuron)
    for weight in net.parameters():  # coarse enough for bfloat16 to hold every current exactly
        weight.data = (fractions(random, *weight.shape) * 8).round() / 8
    spikes = {
        n: torch.rand(steps, batch, *s.shape, generator=random) < rate for n, s in senses.items()
    }
    labels, results = torch.randint(3, (batch,), generator=random), []
    for net.backend in (backend, "plain"):
        loss, activity = RULES[rule](net, spikes, labels)
        results.append((activity.hidden, torch.autograd.grad(loss, list(net.parameters()))))
    assert torch.equal(results[0][0], results[1][0])
    # Rounding scales with a sum's terms, which may cancel: hence the share of the largest gradient.
    tolerance, largest = 0.02 if backend == "bf16" else 1e-4, max(g.norm() for g in results[1][1])
    for found, wanted in zip(results[0][1], results[1][1], strict=True):
        assert (found - wanted).norm() <= tolerance * (wanted.norm() + 0.5 * largest) + 1e-6


def test_memory_is_used_again_only_when_no_view_of_it_is_left():
    view = large(1000, 1001)[0]
    address, other = view.data_ptr(), large(1000, 1001)
    assert other.data_ptr() != address
    del view
    assert large(1000, 1001).data_ptr() == address


def test_what_a_large_call_returned_outlives_later_calls(sample):
    net = msnn.MSNN.for_data(sample[0], msnn.random_mask(200, 0.5))
    first = net(**net.encode(sample[0][:50]))

    def results():
        gradient = torch.autograd.grad(first.scores[:, 0].sum(), weights, retain_graph=True)
        return [x.clone() for x in (*gradient, *first.state["image convolution"].values())]

    weights = list(net.parameters())
    before = results()
    net(**net.encode(sample[0][50:100])).scores.sum().backward()
    assert all(map(torch.equal, before, results()))


def test_the_fast_path_is_the_default(small):
    net = small()
    assert isinstance(choose(net.backend, net.bias, [torch.tensor(True)]), cpu.Fused)


def test_input_that_is_not_binary_is_not_rounded(small, sample):
    net = small()
    graded = {"image": net.features(sample[1][:4])["image"].expand(28, -1, -1, -1)}
    found, rounded = net(**graded), net(image=graded["image"].round())
    net.backend = "plain"
    assert torch.equal(found.hidden, net(**graded).hidden)
    assert not torch.equal(found.hidden, rounded.hidden)


def test_trained_accuracy_matches_over_five_seeds(sample):
    train, test = sample
    accuracies = torch.zeros(3, 5)
    for row, backend in enumerate(("plain", "fp32", "bf16")):
        for seed in range(5):
            mask = msnn.random_mask(50, 0.5, seed)
            net = msnn.MSNN.for_data(train, mask, channels=4, steps=10, seed=seed)
            net.backend = backend
            msnn.fit(net, train, epochs=1, epoch_size=1500, seed=seed, progress=False)
            accuracies[row, seed] = msnn.evaluate(net, test)
    assert accuracies.min() > 0.85
    assert (accuracies.mean(1) - accuracies[0].mean()).abs().max() < 0.01


def test_threads_change_no_bit_and_stay_as_set(small, sample):
    net, before, results = small(), torch.get_num_threads(), []
    net.backend, spikes = "fp32", net.encode(sample[1][:9])
    weights = net.pathways["image"].filters, net.pathways["image"].projection, net.recurrent
    try:
        for threads in (1, 2, 3):
            torch.set_num_threads(threads)
            results.append(torch.autograd.grad(net(**spikes).hidden.square().sum(), weights))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(results[1:], 2 * results[:1], atol=0, rtol=0)


def test_a_cpu_with_no_vector_extensions():
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    tests = [f"{__file__}::test_{name}" for name in ("convolution", "projection", "recurrence")]
    run = subprocess.run([sys.executable, "-m", "pytest", *tests], env=generic, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


def test_a_state_that_someone_has_edited_is_obeyed(small, sample):
    net = small()
    spikes = net.encode(sample[1][:3])
    state = net(**spikes).state
    for layer in state.values():
        layer["spikes"] = torch.full(layer["spikes"].shape, 0.5)
    net.backend = "fp32"
    found, net.backend = net(**spikes, state=state), "plain"
    assert torch.equal(found.hidden, net(**spikes, state=state).hidden)


@pytest.mark.parametrize("shape", [(7,), (2, 5, 6)])
def test_the_gradient_does_not_depend_on_what_becomes_of_the_input(shape):
    net = msnn.MSNN({"touch": Sense(shape)}, "ab", channels=3, neurons=200)
    with torch.inference_mode():
        spikes = torch.rand(4, 3, *shape, generator=torch.Generator().manual_seed(0)) < 0.3
    expected = torch.autograd.grad(net(touch=spikes.clone()).scores.sum(), [*net.parameters()])
    loss = net(touch=spikes).scores.sum()
    with torch.inference_mode():
        spikes.zero_()
    assert expected[-1].any()
    torch.testing.assert_close(torch.autograd.grad(loss, [*net.parameters()]), expected)


def test_a_kept_graph_gives_the_same_gradients_again(small, sample):
    net = small()
    net.backend = "bf16"
    loss, weights = net(**net.encode(sample[1][:4])).scores.square().sum(), list(net.parameters())
    first = torch.autograd.grad(loss, weights, retain_graph=True)
    torch.testing.assert_close(torch.autograd.grad(loss, weights), first, atol=0, rtol=0)


def test_a_projection_in_double_precision_gives_the_same_spikes(small, sample):
    net = small()
    net.backend, spikes = "fp32", net.encode(sample[0][:4])
    expected, projection = net(**spikes).hidden, net.pathways["image"].projection
    projection.data = projection.data.double()
    assert (net(**spikes).hidden != expected).float().mean() < 1e-3


def test_reshaped_layers_never_reach_a_kernel(small, sample):
    net = small()
    spikes = net.encode(sample[1][:3])
    for pathway in net.pathways.values():
        pathway.filters = torch.nn.Parameter(pathway.filters[..., 1:4, 1:4])
    found, net.backend = net(**spikes).rates, "plain"
    torch.testing.assert_close(found, net(**spikes).rates)
    net.backend = "auto"
    net.mask = net.mask.double()
    with pytest.raises(RuntimeError, match=r"dtype|type"):
        net(**spikes)
    net.recurrent, net.mask = torch.nn.Parameter(torch.ones(8, 8)), torch.ones(8, 8)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        net(**spikes)
