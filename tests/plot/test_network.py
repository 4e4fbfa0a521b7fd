import io

import numpy as np
import pytest

import msnn
from msnn.plot import draw_answer, draw_network


@pytest.fixture(scope="module", params=["whole", "streamed"])
def data(request):
    return msnn.load_digits("sample", sound=request.param)[1][::100]


@pytest.mark.parametrize("density", [None, 0.3])
def test_the_drawing_has_the_networks_own_layers_and_synapses(data, density):
    mask = None if density is None else msnn.random_mask(6, density)
    fig = draw_network(msnn.MSNN.for_data(data, mask, neurons=6, channels=2))
    fig.savefig(io.BytesIO())
    text = " ".join(label.get_text() for label in fig.axes[0].texts)
    synapses = [patch for patch in fig.axes[0].patches if patch.get_gid() == "synapse"]
    assert len(synapses) == (0 if mask is None else mask.sum())
    assert f"{len(synapses) or 'no'} synapses" in text
    assert text.count("1,568 LIF neurons") == (1 if data.senses["sound"].streamed else 2)


@pytest.mark.parametrize("sound", ["whole", "streamed"])
@pytest.mark.parametrize("senses", [("image", "sound"), ("sound",)])
def test_the_answer_is_the_networks_own_to_the_features_shown(small, sound, senses):
    data = msnn.load_digits("sample", sound=sound)[1]
    net, example = small(data), data[3].with_noise(0.5).only(*senses)
    fig = draw_answer(net, example, seed=1, raster=True)
    fig.savefig(io.BytesIO())
    *inputs, bars, raster = fig.axes
    for ax, (name, values) in zip(inputs, net.features(example, 1).items(), strict=True):
        expected = values[0].T if (name, sound) == ("sound", "streamed") else values[0]
        assert np.array_equal(ax.images[0].get_array(), expected)
    activity = net(**net.encode(example, 1))
    chances = activity.scores[0].softmax(0).detach()
    assert np.allclose(bars.containers[0].datavalues, chances)
    assert sum(len(line.get_xdata()) for line in raster.lines) == activity.hidden.count_nonzero()
    assert f"answers {chances.argmax()}," in fig.caption


def test_several_examples_are_refused(small, sample):
    with pytest.raises(ValueError, match="one example"):
        draw_answer(small(), sample[1][:2])


def test_senses_of_any_shape_are_drawn():
    random = np.random.default_rng(0)
    arrays = {"row": random.random((2, 5)), "photo": random.random((2, 3, 4, 6))}
    data = msnn.Dataset.from_arrays(arrays, ["a", "b"])
    net = msnn.MSNN.for_data(data, neurons=4, channels=2)
    row, photo, _ = draw_answer(net, data[1]).axes
    assert np.allclose(row.images[0].get_array(), arrays["row"][1:])
    assert np.allclose(photo.images[0].get_array(), np.vstack(arrays["photo"][1]))
    assert any("48 LIF neurons" in text.get_text() for text in draw_network(net).axes[0].texts)
