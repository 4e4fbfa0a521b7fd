import numpy as np
import pytest
import torch

import msnn
from msnn.encoding import split_signs


def test_rates_are_the_values_and_the_ends_are_exact():
    values = torch.tensor([[0, 0.01, 0.3, 0.9, 1]])
    spikes = msnn.rate_encode(values, steps=200_001, seed=0)
    assert spikes.shape == (200_001, 1, 5)
    assert spikes.unique().tolist() == [0, 1]
    torch.testing.assert_close(spikes.mean(0), values, atol=0.004, rtol=0)
    assert not spikes[..., 0].any()
    assert spikes[..., -1].all()


def test_spikes_are_independent_across_steps_and_pixels():
    spikes = msnn.rate_encode(torch.full((1, 8), 0.5), steps=20_000, seed=0)[:, 0]
    together = torch.cat([spikes[1:], spikes[:-1]], 1).T.corrcoef() - torch.eye(16)
    assert together.abs().max() < 0.04


def test_only_the_seed_decides():
    values, state = np.full((2, 28, 28), 0.5), torch.get_rng_state()
    assert torch.equal(msnn.rate_encode(values, seed=1), msnn.rate_encode(values, seed=1))
    assert not torch.equal(msnn.rate_encode(values, seed=1), msnn.rate_encode(values, seed=2))
    assert torch.equal(state, torch.get_rng_state())


def test_streamed_step_t_is_frame_t():
    frames = torch.eye(3).expand(2, 3, 3)
    assert torch.equal(msnn.rate_encode(frames, steps=3, streamed=True), frames.transpose(0, 1))
    with pytest.raises(ValueError, match="number of frames"):
        msnn.rate_encode(frames, steps=4, streamed=True)


def test_both_kinds_of_noise_follow_their_formulas():
    values = torch.linspace(0, 1, 5000)
    uniform = msnn.add_noise(torch.zeros(5000), 1, seed=0)
    assert float(uniform.mean()) == pytest.approx(0.5, abs=0.02)
    torch.testing.assert_close(
        msnn.add_noise(values, 0.9, seed=0), (values + 0.9 * uniform).clamp(max=1)
    )
    torch.testing.assert_close(
        msnn.add_noise(values, 0.8, "mixed", 0), 0.2 * values + 0.8 * uniform
    )


def test_split_signs():
    assert split_signs(torch.tensor([[1.0, -3.0]])).tolist() == [[0.5, 0, 0, 1]]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([[0, 255]], {}, "divide 8-bit pixels by 255"),
        ([[-0.1]], {}, r"must lie in \[0, 1\]"),
        ([[0.5, np.nan]], {}, "contains NaN"),
        ([], {}, "is empty"),
        ([[0.5]], {"steps": 0}, "steps must be"),
        ([[0.5]], {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(ValueError, match=message):
        msnn.rate_encode(values, **options)


@pytest.mark.parametrize("draw", [msnn.rate_encode, lambda values: msnn.add_noise(values, 0.5)])
def test_with_no_seed_each_call_draws_anew_and_follows_pytorchs_seed(draw):
    values = torch.full((2, 50), 0.5)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        first, second = draw(values), draw(values)
        torch.manual_seed(0)
        assert torch.equal(draw(values), first)
    assert not torch.equal(first, second)


def test_a_level_for_each_example_is_checked_too():
    with pytest.raises(ValueError, match="level must lie in"):
        msnn.add_noise(torch.zeros(2, 3), torch.tensor([[0.5], [-5]]))
