"""Every kind of view must give the spikes that the published runs were made with.

A fingerprint is three sums of the spikes under random signs. Another processor may round a feature
differently, which moves a sum by one or two. Other random draws move it by about a hundred.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import msnn

ANY_VIEWS = {
    "clean": lambda d: d,
    "sound alone": lambda d: d.only("sound"),
    "added": lambda d: d.with_noise(0.5),
    "mixed": lambda d: d.with_noise([0, 0.3, 0.8], kind="mixed").with_noise(0.2, sense="sound"),
    "hiss": lambda d: d.with_noise(0.1, snr_db=[0, 10]),
    "talker": lambda d: d.with_talker([0.3, 0.6], [7, 8]).with_noise(snr_db=5),
    "babble": lambda d: d.with_babble(0),
    "partners": lambda d: d.with_partners(0.4, seed=1),
    "dubbed": lambda d: d.with_dubbing(2, seed=1),
    "speakers": lambda d: d.with_speakers(*d.speakers[:5], seed=1),
    "augmented": lambda d: d.with_augmentation(1.5),
    "augmented talker": lambda d: d.with_augmentation().with_talker(0.3),
    "for training": lambda d: d.for_training(),
    "rest": lambda d: d.split(0.2, seed=1)[0].with_talker(0.5),
    "held out": lambda d: d.only("sound").split(0.2, seed=1)[1].with_talker(0.5),
}
FILM_VIEWS = {
    "late": lambda d: d.with_delay(200).with_noise(0.3),
    "early": lambda d: d.with_delay(-300).with_delay(100).for_training(),
    "late lips alone": lambda d: d.with_delay(-100).only("lips"),
    "noisy lips": lambda d: d.with_noise(0.2, sense="lips").for_training(),
    "not augmented": lambda d: d.with_augmentation(0).for_training(),
}


def spikes(source):
    """Yields a name and the spikes for each view and sense."""
    film = source == "film"
    data = msnn.load_lips()[0] if film else msnn.load_digits("sample", sound=source)[0]
    for name, view in (ANY_VIEWS | (FILM_VIEWS if film else {})).items():
        shown = view(data)
        shown = shown[:: len(shown) // 12]
        net = msnn.MSNN.for_data(shown, channels=1, neurons=2)
        for pathway in net.pathways.values():
            pathway.centre.fill_(0.25)  # the rate of a sense that waits out a delay
        for sense, values in net.encode(shown, seed=3).items():
            yield f"{name}: {sense}", values.numpy()


def fingerprint(values):
    signs = 2 * np.random.default_rng(0).integers(2, size=(3, values.size)) - 1
    return [values.size, *(signs @ values.ravel()).tolist()]


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("source", ["whole", "streamed", "film"])
def test_spikes_are_those_of_the_first_release(source, request):
    if source == "film" and not any(request.getfixturevalue("real_data").glob("grid/s1/*.mp4")):
        pytest.skip("needs the re-encoded copy of GRID: the original's pixels differ")
    released = json.loads(Path(__file__).with_name("released_spikes.json").read_bytes())[source]
    found = {name: fingerprint(values) for name, values in spikes(source)}
    assert list(found) == list(released)
    for name, expected in released.items():
        assert found[name] == pytest.approx(expected, abs=6), name
