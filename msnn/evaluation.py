"""Run a network over a data set."""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor

from msnn.checks import check_finite
from msnn.data.dataset import Dataset
from msnn.kernels.devices import Device, running
from msnn.network import MSNN, Activity
from msnn.seeding import derive

BATCH = 50
SILENT, SATURATED = 1e-4, 0.97  # shares of the steps in which a layer's neurons fire


class Responses(NamedTuple):
    """A row for each example."""

    scores: Tensor  #: (examples, classes), or (examples, steps, classes)
    rates: Tensor  #: (examples, neurons), the integration layer's spikes a step


def evaluate(
    net: MSNN, data: Dataset, *, per_step: bool = False, seed: int = 0, device: Device = None
) -> float:
    """Return the share of `data` whose label `net` names, from 0 to 1.

    With `per_step`, each step answers by its own spikes. `seed` and `device` are as in `respond`.
    """
    answers = respond(net, data, per_step=per_step, seed=seed, device=device).scores.argmax(-1)
    return float((data.labels == answers.numpy().T).mean())


@torch.no_grad()
def respond(
    net: MSNN, data: Dataset, *, per_step: bool = False, seed: int = 0, device: Device = None
) -> Responses:
    """Return the `Responses` of `net` to every example of `data`, with scores `per_step` or not.

    `seed` draws the spikes and the noise. `device` is where to compute, as in `fit`.
    """

    def step(spikes: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, ...]:
        activity = net(**spikes)
        scores = activity.scores_by_step.transpose(0, 1) if per_step else activity.scores
        rates = activity.hidden.mean(0)
        return scores, rates, firing(net, activity, rates)[None]

    net.shared_senses(data)
    check_finite(net.state_dict())
    with running(net, device, BATCH, len(data)) as prepare:
        run, outputs = prepare(step), []
        for start in range(0, len(data), BATCH):
            outputs.append(run(data[start : start + BATCH], derive(seed, "test", start)))
    scores, rates, layers = (torch.cat(column).cpu() for column in zip(*outputs, strict=True))
    report_firing(net, layers)
    return Responses(scores, rates)


def firing(net: MSNN, activity: Activity, hidden_rates: Tensor) -> Tensor:
    """The share of steps in which a neuron fires: for each sense, then the integration layer.

    NaN stands for a sense that is missing, or has no neurons of its own.
    """
    hidden = hidden_rates.detach().clamp(max=1).mean()
    senses = [
        activity.rates[name].detach().mean()
        if name in activity.rates and pathway.convolved
        else hidden * torch.nan
        for name, pathway in net.pathways_of().items()
    ]
    return torch.stack([*senses, hidden]).float()


def report_firing(net: MSNN, batches: Tensor) -> None:
    """Warn of layers that almost never, or almost always, fire. `batches` are rows of `firing`."""
    names = [f"{name} convolution" for name in net.settings.senses] + ["integration"]
    for name, share in zip(names, batches.nanmean(0).tolist(), strict=True):
        if share < SILENT or share > SATURATED:
            state = "silent: almost no" if share < SILENT else "saturated: almost every"
            warnings.warn(
                f"The {name} layer is {state} neuron fires at each step. Check its input, the "
                "neuron's threshold and the learning rate.",
                RuntimeWarning,
                stacklevel=4,
            )
