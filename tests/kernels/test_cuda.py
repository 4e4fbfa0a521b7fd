"""The GPU's convolution, without a GPU: run by Numba's simulator, and compiled to PTX.

The simulator must be chosen before Numba is imported, so this file also runs as a script.
"""

import os
import subprocess
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pretend_cuda
import pytest
import torch

import msnn
from msnn import Neuron
from msnn.kernels import plain, trial

pytest.importorskip("numba_cuda", reason="needs the `cuda` extra")

CASES = [  # (time, batch, height, width), channels, the share of inputs that spike, the neuron
    ((6, 2, 6, 8), 3, 0.3, Neuron(decay=0.5)),
    ((5, 3, 5, 7), 2, 0.5, Neuron(decay=0.25, threshold=1, window=0.25)),
    ((1, 1, 2, 2), 1, 1.0, Neuron(decay=0)),
    ((4, 1, 4, 2), 35, 0.0, Neuron(decay=0.5, threshold=0.25)),
]


def simulate():
    from numba import cuda

    from msnn.kernels import cuda as fused

    fused.THREADS, fused.FEWEST_BLOCKS = 16, 2  # each thread is one of Python's
    cuda.as_cuda_array = lambda tensor, sync: tensor.numpy()
    cuda.external_stream = lambda _: 0
    warnings.simplefilter("error")
    with pretend_cuda.plugged_in() as card:
        trial.HAS_NUMBA_CUDA, fused._launch = True, card.kernel(fused._launch)
        compare_layers(fused)
        compare_training(card)
    print("agree")


def compare_training(card):
    """The whole default path: its trials, and then the kernels inside a replayed step."""
    pictures = np.random.default_rng(0).random((6, 4, 4))
    data, results, launched = msnn.Dataset.from_arrays({"eye": pictures}, [0, 1] * 3), [], []
    card.fault = launched.append
    for backend in "plain", "auto":
        net = msnn.MSNN.for_data(data, msnn.random_mask(8, 0.5, seed=0), channels=2, steps=4)
        net.backend = backend
        msnn.fit(net, data, epochs=1, batch_size=2, device="cuda", progress=False)
        results.append(net.state_dict())
    torch.testing.assert_close(*results)
    assert trial.verdicts == {("plain", 0): True, ("kernel", 0): True, ("graph", 0): True}
    assert "kernel" in launched[-400:]
    assert card.counts["replays"] == 4  # two in the trial


def compare_layers(fused):
    """Weights are short binary fractions, so that spikes must agree even at the threshold."""
    torch.manual_seed(0)
    for shape, channels, share, neuron in CASES:
        spikes = torch.rand(shape) < share
        weights = [
            (torch.randint(-32, 33, size) / 64).requires_grad_()
            for size in ((channels, 1, 5, 5), (channels,))
        ]
        centre = torch.randint(64, (channels * (shape[2] // 2) * (shape[3] // 2),)) / 64
        states = {}, {}
        found, expected = (
            backend.convolve(spikes, *weights, centre, neuron, state=state)
            for backend, state in zip((fused, plain), states, strict=True)
        )
        assert type(found[0].grad_fn).__name__ == "_ConvolveBackward"
        assert torch.equal(found[0], expected[0])
        torch.testing.assert_close(found[1], expected[1])
        pooled = ..., slice(shape[2] // 2 * 2), slice(shape[3] // 2 * 2)
        for name, variable in states[1].items():
            assert torch.equal(states[0][name][pooled].float(), variable[pooled])
        pulls = [torch.randn_like(output) for output in expected]
        for used in slice(0, 1), slice(1, 2), slice(0, 2):  # features, rate, both
            ours, theirs = (
                torch.autograd.grad(outputs[used], weights, pulls[used], retain_graph=True)
                for outputs in (found, expected)
            )
            torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
        later = [
            backend.convolve(spikes, *weights, centre, neuron, state=state)[0]
            for backend, state in zip((fused, plain), states, strict=True)
        ]
        assert torch.equal(*later)


def test_spikes_states_and_gradients_equal_the_plain_ones_in_the_simulator():
    env = os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, __file__], env=env, capture_output=True, text=True)
    assert done.stdout == "agree\n", done.stderr


def test_colours_take_the_plain_path():
    from msnn.kernels import cuda as fused

    torch.manual_seed(0)
    layer = torch.rand(3, 2, 3, 4, 4) < 0.5, torch.randn(2, 3, 5, 5), torch.zeros(2), torch.zeros(8)
    torch.testing.assert_close(fused.convolve(*layer, Neuron()), plain.convolve(*layer, Neuron()))


@pytest.mark.parametrize("card", [(7, 5), (8, 0), (9, 0)])
def test_kernels_compile_to_single_precision_in_registers(card, monkeypatch):
    import numba
    from numba import cuda

    from msnn.kernels import cuda as fused

    device = SimpleNamespace(compute_capability=card)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    compiled = []

    def compile_instead(kernel, neuron, *tensors):
        arguments = neuron, tuple(tensor.detach().contiguous().numpy() for tensor in tensors)
        signature = tuple(map(numba.typeof, arguments))
        compiled.append(cuda.compile_ptx(kernel.py_func, signature, cc=card)[0])

    monkeypatch.setattr(fused, "_launch", compile_instead)
    weights = torch.zeros(2, 1, 5, 5, requires_grad=True), torch.zeros(2)
    spikes = torch.ones(3, 2, 4, 4, dtype=torch.bool)
    fused.convolve(spikes, *weights, torch.zeros(8), Neuron())[0].sum().backward()
    assert len(compiled) == 2
    for ptx in compiled:
        assert f".target sm_{card[0]}{card[1]}" in ptx
        assert ".f64" not in ptx
        assert ".local" not in ptx


@pytest.mark.gpu
def test_every_path_passes_its_trial_on_a_real_gpu():
    assert all(trial.works(path, torch.device("cuda")) for path in trial.PATHS)


if __name__ == "__main__":
    simulate()
