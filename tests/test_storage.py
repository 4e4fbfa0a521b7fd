from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import msnn


@pytest.mark.parametrize("sound", ["whole", "streamed"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mask": None, "neurons": np.int64(17), "senses": "sound", "steps": 9, "centre": False},
        {"neuron": msnn.Neuron(decay=0.7)},
    ],
)
def test_a_saved_network_comes_back_whole(small, tmp_path, sound, settings):
    train, test = msnn.load_digits("sample", sound=sound)
    net = small(train, seed=3, **settings)
    msnn.fit(net, train, epochs=1, epoch_size=100)
    net.save(tmp_path / "net.msnn")
    loaded = msnn.load(tmp_path / "net.msnn")
    assert [path.name for path in tmp_path.iterdir()] == ["net.msnn"]
    assert loaded.settings == net.settings
    assert torch.equal(msnn.respond(loaded, test[:50]).scores, msnn.respond(net, test[:50]).scores)
    # It goes on learning toward the same reward targets.
    histories = [msnn.fit(n, train, rule="reward", epoch_size=50) for n in (net, loaded)]
    assert histories[0].equals(histories[1])


def rewrite(path, drop=None, **changes):
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata() | changes
    tensors = safetensors.torch.load(path.read_bytes())
    tensors.pop(drop, None)
    safetensors.torch.save_file(tensors, path, metadata)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-10]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: torch.save({"a": 1}, path), "as a network"),
        (lambda path: rewrite(path, format="other"), "not written by MSNN.save"),
        (lambda path: rewrite(path, version="3"), "needs a newer msnn"),
        (lambda path: rewrite(path, drop="mask"), "checksum"),
        (lambda path: rewrite(path, drop="mask", version="1"), "recurrent"),
    ],
)
def test_a_bad_file_is_refused_by_name(small, tmp_path, damage, message):
    small().save(path := tmp_path / "net.msnn")
    damage(path)
    with pytest.raises(ValueError, match=rf"(?s)net\.msnn.*{message}"):
        msnn.load(path)


def test_a_failed_save_keeps_the_old_file(small, tmp_path):
    net = small()
    net.save(path := tmp_path / "net.msnn")
    before = path.read_bytes()
    net.bias.data[0] = torch.nan
    with pytest.raises(ValueError, match="bias contains NaN"):
        net.save(path)
    assert path.read_bytes() == before


def test_a_network_that_would_not_load_is_not_saved(small, tmp_path):
    net = small()
    net.mask = None
    with pytest.raises(ValueError, match="would not load again"):
        net.save(tmp_path / "net.msnn")
    assert not list(tmp_path.iterdir())


def test_a_version_1_file_opens_whole():
    """Written once, by the first release. Never write it again."""
    path = Path(__file__).with_name("version1.msnn")
    net = msnn.load(path)
    net.backend = "plain"
    stored = safetensors.torch.load(path.read_bytes())
    assert all(torch.equal(net.state_dict()[name], tensor) for name, tensor in stored.items())
    assert net.settings.neuron.decay == 0.3
    assert msnn.evaluate(net, msnn.load_digits("sample")[1][::5]) > 0.7


@pytest.mark.gpu
def test_a_network_saved_on_a_gpu_opens_on_the_cpu(small, tmp_path):
    net = small().cuda()
    net.save(tmp_path / "net.msnn")
    for name, tensor in msnn.load(tmp_path / "net.msnn").state_dict().items():
        assert tensor.is_cpu
        assert torch.equal(tensor, net.state_dict()[name].cpu())


def test_damage_anywhere_is_refused_or_harmless(small, tmp_path):
    net, random = small(), np.random.default_rng(0)
    net.save(path := tmp_path / "net.msnn")
    whole, refused = path.read_bytes(), 0
    for start in [*random.integers(len(whole), size=30), whole.index(b"0.9")]:
        path.write_bytes(whole[:start] + b"0.8" + whole[start + 3 :])
        try:
            loaded = msnn.load(path)
        except ValueError:
            refused += 1
        else:
            assert loaded.settings == net.settings
            torch.testing.assert_close(loaded.state_dict(), net.state_dict(), atol=0, rtol=0)
    assert refused >= 30
    path.write_bytes(whole[:-5000] + bytes(4000) + whole[-1000:])
    with pytest.raises(ValueError, match="checksum is wrong"):
        msnn.load(path)


class Reversed(msnn.MSNN):
    def forward(self, **spikes):
        return super().forward(**{name: x.flip(0) for name, x in spikes.items()})


class Named(msnn.MSNN):
    def describe(self):
        return "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda net: setattr(net, "__class__", Reversed), "MSNN.forward"),
        (lambda net: setattr(net, "encode", print), "MSNN.encode"),
        (lambda net: setattr(net, "_checked", print), "MSNN._checked"),
        (lambda net: setattr(net.pathways["sound"], "forward", print), "Pathway.forward"),
        (lambda net: net.pathways["image"].register_forward_hook(print), "hook on Pathway"),
        (lambda net: setattr(net, "cell", print), "own neuron"),
        (lambda net: setattr(net, "extra", torch.nn.Linear(1, 1)), "extra.weight"),
    ],
)
def test_code_that_a_file_cannot_hold_is_refused(small, tmp_path, change, message):
    change(net := small())
    with pytest.raises(ValueError, match=f"(?s)would not load again.*{message}.*state_dict"):
        net.save(tmp_path / "net.msnn")
    assert not list(tmp_path.iterdir())


def test_a_subclass_that_changes_nothing_is_saved_and_a_tilde_is_home(
    sample, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    net = Named.for_data(sample[0], channels=1, neurons=3)
    net.save("~/net.msnn")
    assert (tmp_path / "net.msnn").is_file()
    assert torch.equal(msnn.load("~/net.msnn").readout, net.readout)
