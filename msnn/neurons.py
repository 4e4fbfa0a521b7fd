"""One time step of each kind of neuron.

A step is a pure function, `(input, state, neuron) -> (spikes, state)`, in plain arithmetic. These
very functions run on tensors and, compiled by `msnn.kernels`, on the CPU's vector registers.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Neuron(NamedTuple):
    """The constants of Eq. 3 and 7-9, at the paper's values. Rest and reset are both 0."""

    decay: float = 0.2  #: g, the share of the voltage that survives a step
    threshold: float = 0.5  #: the voltage above which a neuron fires
    window: float = 0.5  #: half the width of the boxcar gradient
    adaptation_decay: float = 0.9  #: alpha, the share of the adaptation that survives a step
    adaptation_jump: float = 0.1  #: beta, what each spike adds to it
    adaptation_strength: float = 1.0  #: gamma, how much of it is taken from the voltage

    def surrogate(self, voltage: Tensor) -> Tensor:
        """Return the slope that learning assumes for a spike at `voltage`. Override it at will."""
        return boxcar(voltage, self)


class LIFState(NamedTuple):
    """What a leaky integrate-and-fire neuron remembers. At rest, all zero."""

    voltage: Tensor
    spikes: Tensor


class AdaptiveState(NamedTuple):
    """What an integration neuron remembers. At rest, all zero."""

    forward_voltage: Tensor
    recurrent_voltage: Tensor
    adaptation: Tensor
    spikes: Tensor


def lif_step(current: Tensor, state: LIFState, neuron: Neuron) -> tuple[Tensor, LIFState]:
    """Eq. 3: `v = g v (1 - s) + current`, and then `s = [v > threshold]`."""
    voltage = leak(state.voltage, state.spikes, neuron) + current
    spikes = fire(voltage, neuron)
    return spikes, LIFState(voltage, spikes)


def adaptive_step(
    current: Tensor, recurrent: Tensor, state: AdaptiveState, neuron: Neuron
) -> tuple[Tensor, AdaptiveState]:
    """Eq. 5-8: a forward and a recurrent voltage each fire, so a neuron sends 0, 1 or 2 spikes.

    `recurrent` is the last step's spikes s, weighted by the masked synapses, and a the adaptation::

        vf = g (vf + vr) (1 - min(s, 1)) + current - gamma a
        vr = recurrent
        s = [vf > threshold] + [vr > threshold]
        a = alpha a + beta s
    """
    kept = leak(state.forward_voltage + state.recurrent_voltage, state.spikes, neuron)
    voltage = kept + current - neuron.adaptation_strength * state.adaptation
    spikes = fire(voltage, neuron) + fire(recurrent, neuron)
    adaptation = neuron.adaptation_decay * state.adaptation + neuron.adaptation_jump * hold(spikes)
    return spikes, AdaptiveState(voltage, recurrent, adaptation, spikes)


def leak(voltage: Tensor, spikes: Tensor, neuron: Neuron) -> Tensor:
    """The voltage left after one step: nothing, if the neuron has just fired."""
    # Eq. 3 has (1 - s), which two spikes would make -1. The comparison also passes no gradient.
    return neuron.decay * voltage * (spikes < 1.0)


def heaviside(voltage: Tensor, neuron: Neuron) -> Tensor:
    """Eq. 2: whether the voltage is over the threshold."""
    return voltage > neuron.threshold


def boxcar(voltage: Tensor, neuron: Neuron) -> Tensor:
    """Eq. 9: the slope that learning assumes for `heaviside`, `[|v - threshold| < window]`."""
    return abs(voltage - neuron.threshold) < neuron.window


def fire(voltage: Tensor, neuron: Neuron) -> Tensor:
    """Spikes: `heaviside` on the way forward, the neuron's `surrogate` on the way back."""
    return _Fire.apply(voltage, neuron)


def hold(spikes: Tensor) -> Tensor:
    """The same spikes, with no gradient. A function, so that the kernels can supply their own."""
    return spikes.detach()


class _Fire(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, voltage: Tensor, neuron: Neuron) -> Tensor:
        ctx.save_for_backward(voltage)
        ctx.neuron = neuron
        return heaviside(voltage, neuron).to(voltage.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.neuron.surrogate(ctx.saved_tensors[0]), None


def is_standard(neuron: Neuron) -> bool:
    """Whether no equation is overridden or patched. Kernels and saved files know only these."""
    return type(neuron) is Neuron and _equations() == _AS_WRITTEN


def _equations() -> tuple:
    return lif_step, adaptive_step, leak, heaviside, boxcar, fire, hold, Neuron.surrogate


_AS_WRITTEN = _equations()
