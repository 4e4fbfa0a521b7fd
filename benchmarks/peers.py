"""The same network in other libraries.

None of them has the two-channel adaptive neuron. So each supplies the convolution's LIF neurons,
which are nearly all the cost, and they share the rest. All get channels-last tensors, one
projection for all steps, centring folded into its bias, fused Adam and inference mode. Where a
library's quickest surrogate gradient is not the boxcar, it keeps its own: the spikes are the same.
"""

import copy
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from msnn import MSNN, Dataset, Neuron
from msnn.evaluation import BATCH
from msnn.learning import TARGET_RATE, TARGET_SHARE
from msnn.neurons import AdaptiveState, adaptive_step, boxcar, fire

LIBRARIES = "snnTorch", "SpikingJelly", "SpikingJelly fused", "Norse"
PLAIN, COMPILED, UNROLLED = "PyTorch", "torch.compile", "torch.compile unrolled"
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # current, voltage -> features, voltage


class Variant(NamedTuple):
    """One way to write the network."""

    library: str
    dtype: torch.dtype = torch.float32  # any other means autocast
    at_once: bool = True  # convolve all steps in one call, or a step at a time, within the cache

    def __str__(self) -> str:
        dtype = str(self.dtype).removeprefix("torch.").replace("bfloat", "bf")
        return f"{self.library}, {dtype.replace('float', 'fp')}{', stepwise' * (not self.at_once)}"


def pool(spikes: Tensor) -> Tensor:
    return F.avg_pool2d(spikes, 2).permute(0, 2, 3, 1).flatten(1)


def channels_last(frames: Tensor) -> Tensor:
    return frames.movedim(2, -1).contiguous().movedim(-1, 2)


def torch_step(current: Tensor, voltage: Tensor, neuron: Neuron) -> tuple[Tensor, Tensor]:
    """Eq. 3 and pooling, with the voltage as the only state, which halves the memory traffic."""
    voltage = neuron.decay * voltage * (voltage <= neuron.threshold) + current
    return pool(fire(voltage, neuron)), voltage


@cache
def compiled(step: Callable[..., Any]) -> Callable[..., Any]:
    """`step`, compiled to recompute its intermediates in the backward pass.

    By default the compiler stores boolean masks instead, which on a CPU is several times slower,
    and slower than not compiling at all.
    """
    torch.compiler.config.recompile_limit = 256  # every size and dtype gets its own kernel

    def recomputed(*inputs: Any) -> Any:
        with torch.autograd.graph.region_activation_memory_budget(0.0):
            return step(*inputs)

    return torch.compile(recomputed, dynamic=False, fullgraph=True)


def library_step(library: str, neuron: Neuron, device: str) -> Step:
    """One step of the library's LIF neurons, then pooling."""
    if library == "snnTorch":
        import snntorch
        from snntorch.surrogate import custom_surrogate

        slope = custom_surrogate(lambda x, grad, _: grad * boxcar(x, neuron._replace(threshold=0)))
        leaky = snntorch.Leaky(neuron.decay, neuron.threshold, slope, reset_mechanism="zero")
        leaky.to(device)

        def step(current: Tensor, voltage: Tensor) -> tuple[Tensor, Tensor]:
            spikes, voltage = leaky(current, voltage)
            return pool(spikes), voltage

    elif library == "Norse":
        from norse.torch.functional import lif_box

        # Norse scales its input by 1 - decay, and so the threshold must shrink with it.
        loss = torch.tensor(1 - neuron.decay)
        box = lif_box.LIFBoxParameters(tau_mem_inv=loss, v_th=loss * neuron.threshold)

        def step(current: Tensor, voltage: Tensor) -> tuple[Tensor, Tensor]:
            state = lif_box.LIFBoxFeedForwardState(voltage)
            spikes, state = lif_box.lif_box_feed_forward_step(current, state, box, dt=1.0)
            return pool(spikes), state.v

    else:
        lif = compiled(torch_step) if library == COMPILED else torch_step

        def step(current: Tensor, voltage: Tensor) -> tuple[Tensor, Tensor]:
            return lif(current, voltage, neuron)

    return step


def scan(step: Step, currents: Iterable[Tensor]) -> Tensor:
    features, voltage = [], None
    for current in currents:
        pooled, voltage = step(current, rest(current) if voltage is None else voltage)
        features.append(pooled)
    return torch.stack(features)


def rest(like: Tensor) -> Tensor:
    """Zeros that ask for a gradient as later states do, so that one compiled step serves all."""
    zeros = torch.zeros_like(like)
    return zeros if torch.compiler.is_compiling() else zeros.requires_grad_(like.requires_grad)


def jelly(currents: Tensor, neuron: Neuron, fused: bool) -> Tensor:
    """SpikingJelly's multi-step LIF.

    Its fused operator, Triton on a GPU, needs float32 voltages and has no boxcar.
    """
    from spikingjelly.activation_based import functional, surrogate

    spikes, *_ = functional.lif_multi_step(
        currents,
        torch.zeros_like(currents[0], dtype=torch.float32 if fused else None),
        tau=1 / (1 - neuron.decay),
        decay_input=False,
        v_threshold=neuron.threshold,
        surrogate_function=surrogate.PiecewiseQuadratic() if fused else surrogate.Rect(),
        detach_reset=True,
    )
    return pool(spikes.flatten(0, 1)).unflatten(0, spikes.shape[:2])


class Peer:
    """A copy of a network's weights, run by another library. `reward` freezes its filters."""

    def __init__(
        self, net: MSNN, variant: Variant, device: str = "cpu", reward: bool = False
    ) -> None:
        self.variant, self.device, self.neuron = variant, device, net.settings.neuron
        self.encode = net.encode
        self.net: Any = copy.deepcopy(net).to(device)
        self.net.to(memory_format=torch.channels_last)
        self.reward = reward
        for name, weight in self.net.named_parameters():
            weight.requires_grad_(not (reward and "filter" in name))
        self.adam = torch.optim.Adam(self.net.parameters(), lr=1e-4, fused=True)
        self.step = library_step(variant.library, self.neuron, device)
        self.adapt = compiled(adaptive_step) if variant.library == COMPILED else adaptive_step
        self.run = self.forward
        if variant.library == UNROLLED:
            mode = "reduce-overhead" if device == "cuda" else None  # CUDA graphs
            self.run = torch.compile(self.forward, dynamic=False, mode=mode)

    def __call__(self, spikes: dict[str, Tensor]) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The scores, the integration layer's spikes, and each sense's pooled spikes."""
        if self.device == "cuda":
            torch.compiler.cudagraph_mark_step_begin()
        dtype = self.variant.dtype
        with torch.autocast(self.device, dtype, enabled=dtype != torch.float32):
            return self.run({name: x.to(self.device) for name, x in spikes.items()})

    def forward(self, spikes: dict[str, Tensor]) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        net, features = self.net, {}
        currents = net.bias
        for name, given in spikes.items():
            pathway, given = net.pathways[name], given.to(self.variant.dtype)
            features[name] = self.convolve(given, pathway) if pathway.convolved else given
            # Cloned, because training moves the centre before the backward pass reads it.
            offset = F.linear(-pathway.centre.clone(), pathway.projection)
            currents = currents + F.linear(features[name], pathway.projection, offset)
        hidden = self.integrate(currents)
        rates = (hidden.detach() if self.reward else hidden).mean(0)
        return F.linear(rates, net.readout, net.readout_bias), hidden, features

    def convolve(self, spikes: Tensor, pathway: Any) -> Tensor:
        conv = partial(F.conv2d, weight=pathway.filters, bias=pathway.filter_bias, padding=2)
        frames = spikes[:, :, None] if spikes.ndim == 4 else channels_last(spikes)
        if not self.variant.at_once:
            return scan(self.step, map(conv, frames))
        currents = conv(frames.flatten(0, 1)).unflatten(0, spikes.shape[:2])
        if self.variant.library.startswith("SpikingJelly"):
            return jelly(currents, self.neuron, self.variant.library.endswith("fused"))
        return scan(self.step, currents.unbind())

    def integrate(self, currents: Tensor) -> Tensor:
        weight, first = (self.net.recurrent * self.net.mask).to(self.variant.dtype), currents[0]
        state = AdaptiveState(rest(first), rest(first), torch.zeros_like(first), rest(first))
        hidden = []
        for current in currents.unbind():
            spikes, state = self.adapt(current, (state.spikes @ weight).float(), state, self.neuron)
            hidden.append(spikes)
        return torch.stack(hidden)

    def loss(self, scores: Tensor, hidden: Tensor, labels: Tensor) -> Tensor:
        """That of `bp`, or of `reward`."""
        loss = F.cross_entropy(scores.float(), labels)
        if not self.reward:
            return loss
        target = TARGET_RATE * (self.net.feedback[labels] < 2 * TARGET_SHARE - 1)
        return loss + (hidden.mean(0) - target).square().sum(1).mean() / 2

    def fit(self, data: Dataset, batch_size: int) -> None:
        """One pass over the data."""
        for start in range(0, len(data), batch_size):
            batch = data[start : start + batch_size]
            scores, hidden, features = self(self.encode(batch, start))
            for name, pooled in features.items():
                self.net.pathways[name].update_centre(pooled.detach().mean(0).float(), centre=True)
            labels = torch.from_numpy(batch.labels).to(self.device)
            self.loss(scores, hidden, labels).backward()
            self.adam.step()
            self.adam.zero_grad()

    @torch.inference_mode()
    def evaluate(self, data: Dataset) -> float:
        """Accuracy, in batches of the size that `msnn.evaluate` uses."""
        answers = [
            self(self.encode(data[start : start + BATCH], start))[0].argmax(1)
            for start in range(0, len(data), BATCH)
        ]
        return float((torch.cat(answers).cpu().numpy() == data.labels).mean())

    def check(self, spikes: dict[str, Tensor], ours: Tensor) -> float:
        """The share of our integration layer's spikes that this peer gets wrong, if it is small.

        Only the first steps count, because recurrence spreads any one rounding at the threshold.
        Half precision gets a loose bound, since it rounds the voltages themselves.
        """
        steps, tolerance = (6, 0.01) if self.variant.dtype == torch.float32 else (2, 0.25)
        ours, theirs = ours[:steps].cpu(), self(spikes)[1].detach()[:steps].cpu()
        wrong = float((ours - theirs).abs().sum() / ours.sum())
        if not wrong <= tolerance:
            raise AssertionError(
                f"{self.variant} is not our network: {wrong:.1%} of spikes differ."
            )
        return wrong
