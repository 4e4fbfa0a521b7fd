"""The motif-topology spiking network, and its feed-forward control."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from numpy.typing import ArrayLike
from torch import Tensor, nn

from msnn import kernels
from msnn.checks import check_choice, check_counts, check_unit_range
from msnn.data.dataset import Dataset
from msnn.data.sources import Sense
from msnn.encoding import bernoulli
from msnn.kernels import plain
from msnn.layers import Pathway
from msnn.motifs import merge_masks
from msnn.neurons import Neuron
from msnn.seeding import stream, uniform


@dataclass(frozen=True)
class Settings:
    """Everything about a network that is not a tensor. The defaults are the paper's sizes."""

    senses: Mapping[str, Sense]
    classes: tuple[str, ...]
    channels: int = 28
    neurons: int = 200
    steps: int = 28  # for which `fit` and `evaluate` present an example
    centre: bool = True  # subtract each feature's running mean, which the paper does not
    neuron: Neuron = Neuron()


class Activity(NamedTuple):
    """What a network did with one batch."""

    scores: Tensor  # (batch, classes); softmax makes them probabilities
    hidden: Tensor  # (time, batch, neurons): the integration layer's 0, 1 or 2 spikes
    rates: dict[str, Tensor]  # by sense, (batch, features): the mean of the pooled spikes
    traces: dict[str, plain.Variables]  # if recorded: by sense and "hidden", the neurons' states


class MSNN(nn.Module):
    """Senses feed one layer of integration neurons, wired to each other by a mask (Eq. 4-8).

    `mask[i, j]` allows the synapse i -> j. With no mask there is no recurrence: the F-SNN. Keyword
    arguments are the fields of `Settings`. A new network is in eval mode. In train mode each call
    also updates the running means that centre the features.
    """

    mask: Tensor | None
    feedback: Tensor  # Eq. 10's fixed random matrix, for the integration layer

    def __init__(
        self,
        senses: Mapping[str, Sense],
        classes: Sequence[str],
        mask: Tensor | ArrayLike | None = None,
        *,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        super().__init__()
        if mask is not None and hasattr(mask, "edges"):  # a networkx graph
            mask = merge_masks(mask)
        mask = None if mask is None else torch.as_tensor(mask, device="cpu")
        if mask is not None and mask.ndim == 2:
            settings.setdefault("neurons", len(mask))
        self.settings = Settings(dict(senses), tuple(classes), **settings)
        self.backend = "auto"  # or any other of `kernels.BACKENDS`
        channels, neurons = self.settings.channels, self.settings.neurons
        check_counts(channels=channels, neurons=neurons, steps=self.settings.steps)
        check_counts(**{"The number of senses": len(senses)})
        if not all(isinstance(x, Real) and math.isfinite(x) for x in self.settings.neuron):
            raise ValueError(f"A neuron's constants must be finite numbers: {self.settings.neuron}")

        self.pathways = nn.ModuleDict(
            {
                name: Pathway(sense, channels, neurons, len(classes), stream(seed, "weights", name))
                for name, sense in senses.items()
            }
        )
        random = stream(seed, "weights")
        # Just under the threshold, so that every neuron starts inside the gradient's window.
        self.bias = nn.Parameter(torch.full((neurons,), 0.8 * self.settings.neuron.threshold))
        self.readout = nn.Parameter(uniform(random, neurons**-0.5, len(classes), neurons))
        self.readout_bias = nn.Parameter(torch.zeros(len(classes)))
        self.register_buffer("feedback", uniform(random, 1, len(classes), neurons))
        self.register_buffer("mask", None if mask is None else _checked_mask(mask, neurons))
        if mask is not None:  # drawn last, so that an M-SNN and its F-SNN start out alike
            self.recurrent = nn.Parameter(uniform(random, neurons**-0.5, neurons, neurons))
        self.to(torch.get_default_dtype()).eval()

    @classmethod
    def for_data(
        cls,
        data: Dataset,
        mask: Tensor | ArrayLike | None = None,
        *,
        senses: str | Sequence[str] | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> Self:
        """A network for this data set's classes and senses, or for the senses named."""
        if senses is not None:
            data = data.only(senses) if isinstance(senses, str) else data.only(*senses)
        settings["steps"] = data.steps if settings.get("steps") is None else settings["steps"]
        net = cls(data.senses, data.classes, mask, seed=seed, **settings)
        net.calibrate(data)
        return net

    def forward(self, *, record: bool = False, isolate: bool = False, **spikes: Tensor) -> Activity:
        """Run from rest on spikes (time, batch, ...), by sense. A missing sense adds no current.

        `record` keeps every neuron's voltage. `isolate` stops gradients between the layers.
        """
        inputs = self._checked(spikes)
        neuron = self.settings.neuron
        backend = kernels.choose("plain" if record else self.backend, self.bias, [*inputs.values()])
        traces: dict[str, plain.Variables] = {name: {} for name in (*inputs, "hidden") if record}

        currents, rates = self.bias, {}
        for name, pathway in self._pathways(inputs).items():
            current, rates[name] = pathway(inputs[name], neuron, backend, isolate, traces.get(name))
            currents = currents + current
            if self.training:
                pathway.follow(rates[name], self.settings.centre)

        layer = currents, None if self.mask is None else self.recurrent * self.mask, neuron
        hidden = plain.integrate(*layer, traces["hidden"]) if record else backend.integrate(*layer)
        rate = (hidden.detach() if isolate else hidden).mean(0)
        return Activity(F.linear(rate, self.readout, self.readout_bias), hidden, rates, traces)

    def features(self, data: Dataset, seed: int = 0) -> dict[str, Tensor]:
        """The firing rates in [0, 1] that this network makes of the examples, by sense."""
        pathways = self._pathways(self.shared_senses(data))
        scales = {name: (pathway.mean, pathway.deviation) for name, pathway in pathways.items()}
        return {
            name: data.features(name, scales, self.settings.steps, seed, idle=pathway.centre)
            for name, pathway in pathways.items()
        }

    def encode(self, data: Dataset, seed: int = 0) -> dict[str, Tensor]:
        """The examples as boolean spikes, ready for `net(**spikes)`."""
        senses, steps = self.settings.senses, self.settings.steps
        return {
            name: bernoulli(values, steps, stream(seed, "spikes", name), senses[name].streamed)
            for name, values in self.features(data, seed).items()
        }

    @torch.no_grad()
    def calibrate(self, data: Dataset) -> None:
        """Take the mean and deviation of each sense's coefficients from this data.

        `for_data` calls this, and the network's first `fit` calls it again, on the training data.
        """
        for name, pathway in self._pathways(self.shared_senses(data)).items():
            if len(pathway.mean):
                some = data[stream(0, "calibration").permutation(len(data))[:500]]
                values = some.coefficients(self.settings.steps, sense=name)
                deviation, mean = torch.std_mean(values, (0, 2))
                pathway.mean.copy_(mean)
                pathway.deviation.copy_(deviation.clamp(min=1e-3))

    def shared_senses(self, data: Dataset) -> list[str]:
        """The senses that both the network and the data have, once the two are known to fit."""
        if not isinstance(data, Dataset):
            raise TypeError(
                f"Expected a data set, not {type(data).__name__}. "
                "Get two with `train, test = msnn.load_digits(...)`."
            )
        if len(data) == 0:
            raise ValueError("The data set is empty. Select at least one example.")
        ours, theirs = self.settings.senses, data.senses
        shared = [name for name in ours if name in theirs]
        fits = shared and all(ours[name] == theirs[name] for name in shared)
        if not fits or data.classes != self.settings.classes:
            raise ValueError(
                f"The network takes {ours} in classes {self.settings.classes}, but the data has "
                f"{theirs} in classes {data.classes}. Load the data as for training (is the sound "
                "whole or streamed?), or build a network with MSNN.for_data."
            )
        return shared

    def count_parameters(self) -> int:
        """Weights and biases, without the synapses that the mask rules out."""
        absent = 0 if self.mask is None else int((~self.mask).sum())
        return sum(parameter.numel() for parameter in self.parameters()) - absent

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write weights, mask, settings and feature statistics to one file, for `msnn.load`."""
        from msnn.storage import save  # which needs this class

        save(self, path)

    def _pathways(self, names: Any) -> dict[str, Any]:
        return {name: pathway for name, pathway in self.pathways.items() if name in names}

    def _checked(self, spikes: dict[str, Tensor]) -> dict[str, Tensor]:
        """The inputs on the network's device, as booleans wherever that loses nothing."""
        senses, inputs = self.settings.senses, {}
        for name, given in spikes.items():
            check_choice("sense", name, senses)
            if given is None:
                continue
            values = torch.as_tensor(given, device=self.bias.device)
            if values.shape[2:] != senses[name].shape or values.numel() == 0:
                raise ValueError(
                    f"{name} must be spikes of shape (time, batch, "
                    f"{', '.join(map(str, senses[name].shape))}), not {tuple(values.shape)}. "
                    "msnn.rate_encode adds the time axis to a batch."
                )
            if values.dtype != torch.bool and not torch.compiler.is_compiling():
                check_unit_range(name, values)
                if not values.requires_grad and not values.float().frac().any():
                    values = values.bool()
            inputs[name] = values
        if not inputs:
            raise ValueError(f"Give spikes for at least one sense: net({next(iter(senses))}=...).")
        if len({values.shape[:2] for values in inputs.values()}) > 1:
            shapes = {name: tuple(values.shape) for name, values in inputs.items()}
            raise ValueError(f"Give every sense the same time and batch sizes, not {shapes}.")
        return inputs


def _checked_mask(mask: Tensor, neurons: int) -> Tensor:
    if mask.shape != (neurons, neurons):
        raise ValueError(
            f"The mask must have the shape ({neurons}, {neurons}), a row and a column for each "
            f"neuron, not {tuple(mask.shape)}."
        )
    if not ((mask == 0) | (mask == 1)).all():
        raise ValueError("The mask must hold only 0 and 1. Threshold it first: `weights > 0`.")
    return (mask != 0).fill_diagonal_(False).contiguous()
