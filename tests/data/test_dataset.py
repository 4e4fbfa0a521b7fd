import numpy as np
import pytest
import torch

import msnn
from msnn import audio
from msnn.speech import Talker

UNSCALED = {"sound": (torch.zeros(14), torch.ones(14))}


def spoken(data):
    return data.speech.labels[data.clip_rows]


def contents(data):
    image = data.tracks["image"]
    pictures = {picture.tobytes() for picture in image.signal.values[image.rows]}
    return pictures, {data.speech.clips.waves[row].tobytes() for row in data.clip_pool}


@pytest.mark.parametrize("source", ["sample", "full"])
def test_pairs_match_and_no_test_item_is_trained_on(source, request):
    train, test = request.getfixturevalue(source)
    for data in (train, test):
        assert np.array_equal(spoken(data), data.labels)
        assert set(data.clip_rows) == set(data.clip_pool)
    for trained, tested in zip(contents(train), contents(test), strict=True):
        assert not trained & tested


def test_full_sizes_and_names(full, sample):
    assert [(len(d), len(d.clip_pool)) for d in full] == [(60_000, 2700), (10_000, 300)]
    assert "FSDD" in full[0].name
    assert "synthetic" in sample[0].name


@pytest.mark.parametrize(("share", "seed"), [(0.1, 0), (0.5, 1), (0.9, 2)])
def test_a_split_shares_nothing_not_even_a_talker(sample, share, seed):
    rest, held = sample[0].split(share, seed)
    assert len(held) == round(share * len(sample[0])) == len(sample[0]) - len(rest)
    for a, b in zip(contents(rest), contents(held), strict=True):
        assert not a & b
    for part in (rest, held):
        assert np.array_equal(spoken(part), part.labels)
        talkers = Talker((0.5,), (8,)).choose(part.tracks["sound"], np.random.default_rng(0))
        assert {*talkers, *part.clip_rows} <= set(part.clip_pool)


def test_the_other_talker_is_someone_else_saying_the_digit(sample):
    test = sample[1]
    others = Talker((0.5,), (8,)).choose(test.tracks["sound"], np.random.default_rng(0))
    assert set(test.speech.labels[others]) == {8}
    assert (test.speech.voices[others] != test.speech.voices[test.clip_rows]).all()


def test_views_disturb_only_what_they_name(sample):
    clean = sample[1][:20]
    views = [
        (clean.with_noise(0.5), {"image", "sound"}),
        (clean.with_noise(0.0), set()),
        (clean.with_noise(0.5, kind="mixed", sense="sound"), {"sound"}),
        (clean.with_noise(0.5, sense="image"), {"image"}),
        (clean.with_noise(snr_db=0), {"sound"}),
        (clean.with_talker(0.5), {"sound"}),
        (clean.with_dubbing(7), {"sound"}),
        (clean.with_augmentation(), {"image", "sound"}),
    ]
    for view, expected in views:
        for sense in clean.senses:
            values = view.features(sense, UNSCALED)
            assert torch.equal(values, clean.features(sense, UNSCALED)) != (sense in expected)
            assert torch.equal(values, view.features(sense, UNSCALED))
            assert 0 <= values.min() <= values.max() <= 1
    assert set(spoken(clean.with_dubbing(7))) == {7}


def test_streamed_sound_is_the_same_features_a_frame_a_step(sample):
    streamed = msnn.load_digits("sample", sound="streamed")[1][:5]
    whole = sample[1][:5].features("sound", UNSCALED)
    assert torch.equal(streamed.features("sound", UNSCALED), whole.mT)
    assert streamed.features("sound", UNSCALED, steps=40).shape == (5, 40, 28)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.with_noise(90), "0.9 is 90%"),
        (lambda d: d.with_noise(np.nan), "level must be"),
        (lambda d: d.with_noise(), "level must be"),
        (lambda d: d.with_noise(0.5, kind="pink"), "'added', 'mixed'"),
        (lambda d: d.with_noise(0.5, sense="smell"), "'image', 'sound'"),
        (lambda d: d.with_noise(snr_db=0, sense="image"), "for sound"),
        (lambda d: d.with_talker(0.5, digit=11), "Unknown digit"),
        (lambda d: d.only("image").with_talker(0.5), "Unknown sense"),
        (lambda d: (few := d.split(0.02)[1]).with_speakers(few.speakers[0]), "No recording"),
        (lambda d: d.split(0.0001), "nearer 0.5"),
        (lambda d: msnn.load_digits("ful"), "'full', 'sample'"),
        (lambda d: msnn.load_digits("sample", sound="stream"), "'whole', 'streamed'"),
    ],
)
def test_bad_requests(sample, call, message):
    with pytest.raises(ValueError, match=message):
        call(sample[0])


def test_speakers_can_be_left_out(sample):
    first, *others = sample[1].speakers
    for data, names in (
        (sample[1].with_speakers(first), [first]),
        (sample[1].with_speakers(*others), others),
    ):
        assert data.speakers == sorted(set(data.speech.clips.speakers[data.clip_rows])) == names
        assert np.array_equal(spoken(data), data.labels)


@pytest.mark.parametrize("snr_db", [-10, 10])
def test_babble_has_the_ratio_asked_for(sample, snr_db):
    clean = sample[1][::50]
    mixture, share = clean.with_babble(snr_db).waveforms(), 1 / (1 + 10 ** (-snr_db / 20))
    target = share * audio.trim(clean.waveforms())
    mixture[:, : target.shape[1]] -= target
    found = 20 * (share / audio.find_speech(mixture)[2]).log10()
    assert found.tolist() == pytest.approx([snr_db] * len(clean), abs=0.5)
