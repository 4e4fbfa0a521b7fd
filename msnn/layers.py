"""One sense's way into the network."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from msnn.data.signals import Sense
from msnn.kernels import Backend, plain
from msnn.neurons import Neuron
from msnn.seeding import uniform

MEMORY = 500  # examples, roughly, in the running mean
FILTER_BOUND = 0.4  # large enough that filters which never learn still make their neurons fire


class Pathway(nn.Module):
    """Spikes -> 5x5 convolution -> LIF -> 2x2 pool -> centring -> current for the next layer.

    A sense whose frames have one axis skips the convolution, its neurons and the pooling.
    """

    centre: Tensor  # the running mean of the features
    examples: Tensor  # how many this sense has been trained on
    mean: Tensor  # of the sense's signed coefficients, in the first data it was trained on
    deviation: Tensor
    feedback: Tensor  # (classes, features): fixed random targets for `reward` and `drtp`
    reach: Tensor | None  # which integration neurons get this sense's current, if not all

    def __init__(
        self, sense: Sense, channels: int, neurons: int, classes: int, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.convolved = len(sense.shape) > 1
        size = sense.shape[0]
        if self.convolved:
            *colours, height, width = sense.shape
            size, planes = channels * (height // 2) * (width // 2), math.prod(colours)
            bound = FILTER_BOUND / math.sqrt(planes)
            self.filters = nn.Parameter(uniform(random, bound, channels, planes, 5, 5))
            self.filter_bias = nn.Parameter(torch.zeros(channels))
            self.register_buffer("feedback", uniform(random, 1, classes, size))
        self.projection = nn.Parameter(uniform(random, size**-0.5, neurons, size))
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("examples", torch.tensor(0))
        self.register_buffer("mean", torch.zeros(sense.coefficients))
        self.register_buffer("deviation", torch.ones(sense.coefficients))
        self.register_buffer("reach", None)

    def forward(
        self,
        spikes: Tensor,
        neuron: Neuron,
        backend: Backend,
        isolate: bool,
        traces: plain.Variables | None,
        state: plain.Variables,
    ) -> tuple[Tensor, Tensor]:
        """The current (time, batch, neurons), and the features' mean rate (batch, features)."""
        if self.convolved:
            layer = spikes, self.filters, self.filter_bias, self.centre, neuron
            recording = {} if traces is None else {"traces": traces}  # only on the plain path
            features, rate = backend.convolve(*layer, state=state, **recording)
        else:
            features, rate = spikes, spikes.mean(0, dtype=self.centre.dtype)
        synapses = self.projection, None if self.convolved else self.centre
        current = backend.project(features.detach() if isolate else features, *synapses)
        return current if self.reach is None else current * self.reach, rate

    @torch.no_grad()
    def update_centre(self, rate: Tensor, centre: bool) -> None:
        """Count a training batch and, if `centre`, move the centre toward its mean.

        Uncentred, a noisy input adds the same large current to a neuron whatever the label, and
        pushes it out of the window in which it can learn.
        """
        self.examples += len(rate)
        if centre:
            share = (len(rate) / self.examples.clamp(max=MEMORY)).clamp(max=1)
            self.centre += share * (rate.mean(0) - self.centre)
