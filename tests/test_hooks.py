"""What a researcher can put into a network: state, a neuron, a surrogate, a rule, constraints."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn

import msnn
from msnn import neurons


class Synaptic(nn.Module):
    """A synaptic current, and a decay that each neuron learns."""

    class State(NamedTuple):
        current: torch.Tensor
        voltage: torch.Tensor
        spikes: torch.Tensor

    def __init__(self, size):
        super().__init__()
        self.decay = nn.Parameter(torch.zeros(size))

    def forward(self, current, recurrent, state, neuron):
        current = 0.5 * state.current + 0.5 * (current + recurrent)
        voltage = self.decay.sigmoid() * state.voltage * (1 - state.spikes.detach()) + current
        spikes = neurons.fire(voltage, neuron)
        return spikes, self.State(current, voltage, spikes)


class Flat(msnn.Neuron):
    def surrogate(self, voltage):
        return torch.zeros_like(voltage)


@pytest.mark.parametrize("backend", ["plain", "fp32"])
@pytest.mark.parametrize("settings", [{}, {"mask": None}, {"cell": Synaptic(30)}])
def test_calls_that_carry_state_give_the_spikes_of_one_long_call(small, sample, backend, settings):
    net = small(**settings)
    net.backend, spikes, state, parts = backend, net.encode(sample[1][::100]), None, []
    for steps in np.s_[:1, 1:12, 12:]:
        part = {name: x[steps] for name, x in spikes.items()}
        activity = net(**part, state=state)
        assert torch.equal(net(**part, state=state).hidden, activity.hidden)  # state is not changed
        activity.scores.sum().backward()  # and holds no graph
        state, parts = activity.state, [*parts, activity.hidden]
    assert torch.equal(torch.cat(parts), net(**spikes).hidden)
    assert not torch.equal(parts[-1], net(**part).hidden)
    with pytest.raises(ValueError, match="earlier call on 2 examples"):
        net(image=spikes["image"][:, :2], state=state)


def test_each_step_has_its_own_scores(small, sample):
    net, test = small(), sample[1][::20]
    msnn.fit(net, sample[0], epochs=1, epoch_size=1000)
    activity = net(**net.encode(test))
    by_step = activity.scores_by_step
    torch.testing.assert_close(by_step[5], activity.hidden[5] @ net.readout.T + net.readout_bias)
    torch.testing.assert_close(by_step.mean(0), activity.scores)
    answers = msnn.respond(net, test, per_step=True).scores.argmax(2).numpy()
    assert answers.shape == (50, 28)
    share = msnn.evaluate(net, test, per_step=True)
    assert 0.2 < share == (answers == test.labels[:, None]).mean() < msnn.evaluate(net, test)


def test_a_neuron_of_ones_own_learns(small, sample):
    net = small(mask=msnn.random_mask(60, 0.3), cell=Synaptic(60), steps=10)
    msnn.fit(net, sample[0], epochs=1)
    assert msnn.evaluate(net, sample[1][::5]) > 0.8
    assert net.cell.decay.std() > 0.01
    traces = net(**net.encode(sample[1][:2]), record=True).traces["hidden"]
    assert list(traces) == ["current", "voltage", "spikes"]


@pytest.mark.parametrize("how", ["subclass", "patch"])
def test_a_surrogate_of_ones_own_reaches_every_layer(small, sample, monkeypatch, tmp_path, how):
    if how == "patch":
        monkeypatch.setattr(neurons, "boxcar", lambda voltage, neuron: 0 * voltage)
    net = small(neuron=Flat() if how == "subclass" else msnn.Neuron())
    net(**net.encode(sample[1][:3])).scores.square().sum().backward()
    moved = [name for name, weight in net.named_parameters() if weight.grad.any()]
    assert moved == ["readout", "readout_bias"]
    with pytest.raises(ValueError, match="own neuron or surrogate"):
        net.save(tmp_path / "net.msnn")


def stdp(net, spikes):
    """Strengthen i -> j when i fires a step before j, and weaken it when j fires first."""
    activity = net(**spikes, isolate=True)
    with torch.no_grad():
        before = torch.einsum("tbi,tbj->ij", activity.hidden[:-1], activity.hidden[1:])
        change = 1e-4 * (before - before.T) * net.mask
        net.recurrent += change
    return change, activity


@pytest.mark.parametrize("readout_learns", [False, True])
def test_stdp_changes_weights_with_no_adam_in_between(readout_learns):
    wave = np.tile(np.eye(3, dtype=bool), (20, 4, 1))  # inputs 0, 1 and 2 fire in turn
    data = msnn.Dataset.from_arrays({"wave": wave}, [0, 1] * 10, streamed="wave")
    net, changes = msnn.MSNN.for_data(data, torch.ones(3, 3), centre=False), []
    net.pathways["wave"].projection.data[:] = 2 * torch.eye(3)
    net.bias.data[:] = net.recurrent.data[:] = 0
    start = {name: weight.detach().clone() for name, weight in net.named_parameters()}

    def rule(net, spikes, labels):
        change, activity = stdp(net, spikes)
        changes.append(change)
        loss = nn.functional.cross_entropy(activity.scores, labels)
        return loss if readout_learns else None, activity

    msnn.fit(net, data, rule=rule, batch_size=10)
    assert torch.equal(net.recurrent, sum(changes))
    assert net.recurrent.sign().tolist() == [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]
    moved = {name for name, x in net.named_parameters() if not torch.equal(x, start[name])}
    assert moved == {"recurrent", *["readout", "readout_bias"] * readout_learns}


def test_under_dales_law_weights_follow_a_rule_and_stop_at_zero(small, sample):
    net = small().constrain(inhibitory=slice(6))
    before, signs = net.synapses().detach(), torch.tensor([-1] * 6 + [1] * 24)[:, None]
    assert float(before.sum()) == pytest.approx(0, abs=1e-4)  # excitation balances inhibition
    change = 0.1 * torch.randn(30, 30, generator=torch.manual_seed(0)) * net.mask
    with torch.no_grad():
        net.recurrent += change
    assert torch.equal(net.synapses(), signs * (signs * (before + change)).clamp(min=0))
    net.recurrent.data.zero_()
    msnn.fit(net, sample[0], epochs=1, epoch_size=500)
    weights = net.synapses().detach()
    assert (weights * signs).min() == 0 < (weights * signs).max()
    assert torch.equal(net.constrain(inhibitory=slice(6)).synapses(), weights)


def test_a_state_dict_carries_a_cell_and_constraints(small, sample):
    cell = Synaptic(30)
    net = small(cell=cell).constrain(inhibitory=[0], silent=[1], reach={"image": slice(9)})
    msnn.fit(net, sample[0], epochs=1, epoch_size=100)
    assert net.cell.decay.any()
    assert not cell.decay.any()  # the network trained its own copy
    other, spikes = small(cell=cell), net.encode(sample[1][:3])
    other.load_state_dict(net.state_dict())
    assert torch.equal(other(**spikes).hidden, net(**spikes).hidden)


def test_a_cells_parameters_learn_at_one_rate_whatever_their_names():
    assert msnn.Rates(other=0).of("cell.recurrent", torch.ones(3)) == 0


def test_hooks_that_cannot_work_say_why(small, sample):
    with pytest.raises(TypeError, match="not its class"):
        small(cell=Synaptic)
    with pytest.raises(TypeError, match="not the loss alone"):
        msnn.fit(small(), sample[0], rule=lambda net, spikes, _: net(**spikes).scores.sum())
    sizes = {"neurons": 10, "channels": 2, "epochs": 1, "epoch_size": 50}
    with pytest.raises(ValueError, match="mask learned nothing"):
        msnn.learn_mask(sample[0], "image", rule=lambda net, x, _: (None, net(**x)), **sizes)


def test_constraints_hold_through_training_and_saving(small, sample, tmp_path):
    reach = {"image": range(15), "sound": np.arange(30) >= 15}
    net = small().constrain(inhibitory=slice(6), silent=[7, 20], reach=reach)
    msnn.fit(net, sample[0], epochs=1, epoch_size=2000)
    net.save(tmp_path / "net.msnn")
    net, before = msnn.load(tmp_path / "net.msnn"), msnn.evaluate(net, sample[1][::5])
    assert msnn.evaluate(net, sample[1][::5]) == before > 0.5
    weights, spikes = net.synapses(), net.encode(sample[1][::50])
    assert weights[:6].min() < weights[:6].max() == 0 == weights[6:].min() < weights[6:].max()
    assert not net(**spikes).hidden[..., [7, 20]].any()
    assert not weights[[7, 20]].any()
    assert net.constrain(silent=[])(**spikes).hidden[..., [7, 20]].any()
    net.mask.zero_()  # so that nothing crosses from one half to the other
    both, seen = net(**spikes).hidden, net(image=spikes["image"]).hidden
    assert torch.equal(both[..., :15], seen[..., :15])
    assert not torch.equal(both[..., 15:], seen[..., 15:])


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ({"silent": [30]}, "distinct numbers in 0 to 29"),
        ({"silent": [0, 1] * 15}, "30 booleans"),
        ({"inhibitory": [True, False]}, "30 booleans"),
        ({"inhibitory": 0.2}, "30 booleans"),
        ({"reach": {"smell": [1]}}, "Unknown sense"),
    ],
)
def test_bad_constraints(small, constraint, message):
    with pytest.raises(ValueError, match=message):
        small().constrain(**constraint)


@pytest.mark.parametrize("wrong", [{"silent": [99]}, {"reach": {"smell": [0]}}])
def test_a_refused_constraint_changes_nothing(small, wrong):
    net = small()
    before = {name: tensor.clone() for name, tensor in net.state_dict().items()}
    with pytest.raises(ValueError, match=r"silent|smell"):
        net.constrain(inhibitory=[0], **wrong)
    torch.testing.assert_close(net.state_dict(), before, atol=0, rtol=0)


def test_a_sparse_mask_a_wrong_state_and_a_sense_named_like_a_layer():
    mask = msnn.random_mask(6, 0.5)
    net = msnn.MSNN({"hidden": msnn.Sense((4, 4))}, "ab", sparse.csr_array(mask.numpy()))
    assert torch.equal(net.mask, mask)
    spikes = {"hidden": torch.ones(2, 1, 4, 4)}
    assert net(**spikes, record=True).traces["hidden_"]["voltage"].shape[-2:] == (4, 4)
    with pytest.raises(ValueError, match="of an earlier call"):
        net(**spikes, state={"voltage": 0})
