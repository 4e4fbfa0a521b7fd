"""The learning rules. Each is a function `rule(net, spikes, labels) -> (loss, activity)`.

`spikes` are those of `net.encode`, `labels` are class numbers, and `activity` is what `net`
returns. Adam moves the weights that the loss depends on, and no others. So a rule may also change
weights itself, under `torch.no_grad()`, and give None as the loss if Adam has nothing to do.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch.nn.functional as F
from torch import Tensor

from msnn.network import MSNN, Activity

Rule = Callable[[MSNN, dict[str, Tensor], Tensor], tuple[Tensor | None, Activity]]

TARGET_RATE = 0.6
TARGET_SHARE = 0.3  # of a layer's neurons, asked to fire for any one label
_FILTERS_HAVE_TARGETS = ContextVar("filters_have_targets", default=True)


def bp(
    net: MSNN, spikes: dict[str, Tensor], labels: Tensor, smoothing: float = 0.0
) -> tuple[Tensor, Activity]:
    """Back-propagation of the output error through layers and time, with Eq. 9's gradient.

    `smoothing` spreads that share of the target evenly over the classes.
    """
    activity = net(**spikes)
    return F.cross_entropy(activity.scores, labels, label_smoothing=smoothing), activity


def reward(net: MSNN, spikes: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, Activity]:
    """Eq. 10: pull each hidden layer's rate h toward the label's random pattern, `|h - B R|^2 / 2`.

    R is the one-hot label. B is fixed: `TARGET_RATE` in a random `TARGET_SHARE` of its entries, and
    else 0. The output error trains the readout alone.
    """
    with filters_learning(net, _FILTERS_HAVE_TARGETS.get()):
        activity = net(**spikes, isolate=True)
    loss = F.cross_entropy(activity.scores, labels)
    for rate, feedback in _hidden_layers(net, activity, labels):
        target = TARGET_RATE * (feedback < 2 * TARGET_SHARE - 1)
        loss = loss + (rate - target).square().sum(1).mean() / 2
    return loss, activity


def drtp(net: MSNN, spikes: dict[str, Tensor], labels: Tensor) -> tuple[Tensor, Activity]:
    """Direct random target projection: a layer's loss is `h . B R`, so `B R` is its gradient."""
    with filters_learning(net, _FILTERS_HAVE_TARGETS.get()):
        activity = net(**spikes, isolate=True)
    loss = F.cross_entropy(activity.scores, labels)
    for rate, feedback in _hidden_layers(net, activity, labels):
        loss = loss + (rate * feedback).sum(1).mean()
    return loss, activity


RULES: dict[str, Rule] = {"bp": bp, "reward": reward, "drtp": drtp}


def _hidden_layers(
    net: MSNN, activity: Activity, labels: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Each learning layer's mean rate, with the labels' rows of its matrix, uniform in (-1, 1)."""
    yield activity.hidden.mean(0), net.feedback[labels]
    for name, pathway in net.pathways_of(activity.rates).items():
        if pathway.convolved and activity.rates[name].requires_grad:
            yield activity.rates[name], pathway.feedback[labels]


@contextmanager
def filters_learning(net: MSNN, asked: bool | None) -> Iterator[None]:
    """Apply `fit`'s `learn_filters`. Only True gives the filters random targets to learn from."""
    filters = [x for name, x in net.pathways.named_parameters() if ".filter" in name]
    frozen = [] if asked is None or asked else [x for x in filters if x.requires_grad]
    token = _FILTERS_HAVE_TARGETS.set(bool(asked))
    try:
        for weight in frozen:
            weight.requires_grad_(False)
        yield
    finally:
        _FILTERS_HAVE_TARGETS.reset(token)
        for weight in frozen:
            weight.requires_grad_(True)
