import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from msnn.audio import RATE, mfcc
from msnn.corpora import mnist, sample


@pytest.fixture(scope="module")
def clips():
    return sample.load_clips()


def distinct(images):
    return {(pixels.tobytes(), label) for pixels, label in zip(*images, strict=True)}


def test_images_are_balanced_and_none_is_in_both_sets():
    train, test = sample.load_images()
    assert (train.pixels.shape, train.pixels.dtype) == ((4000, 28, 28), np.uint8)
    assert np.bincount(train.labels).tolist() == [400] * 10
    assert np.bincount(test.labels).tolist() == [100] * 10
    assert len(distinct(train) | distinct(test)) == 5000


def test_every_image_is_from_the_training_set_of_mnist(real_data):
    images = set().union(*map(distinct, sample.load_images()))
    train, test = mnist.load()
    assert images <= distinct(train)
    assert not images & distinct(test)


def test_speech_is_small_and_balanced(clips):
    assert sample.SPEECH.stat().st_size < 5e6
    for part, count in zip(clips, (144, 36), strict=True):
        assert np.bincount(part.labels).tolist() == [count] * 10
        assert len(set(zip(part.speakers, part.labels, strict=True))) == 220


def test_every_clip_is_one_audible_word_between_silences(clips):
    for wave in clips[0].waves + clips[1].waves:
        assert wave.dtype == np.float32
        assert 0.15 < len(wave) / RATE < 1.5
        assert 0.1 < np.abs(wave).max() < 1
        assert np.abs(wave[[0, -1]]).max() < 0.01


def test_no_test_clip_repeats_a_training_clip(clips):
    # By correlation, because the codec would make two copies of one clip differ slightly.
    train, test = (
        np.array([np.resize(wave, 4000) / np.linalg.norm(np.resize(wave, 4000)) for wave in waves])
        for waves, _, _ in clips
    )
    assert (test @ train.T).max() < 0.95


def test_a_plain_classifier_hears_the_right_words(clips):
    train, test = (
        np.array([mfcc(torch.from_numpy(wave)[None], frames=8).numpy().ravel() for wave in waves])
        for waves, _, _ in clips
    )
    classifier = make_pipeline(StandardScaler(), SVC()).fit(train, clips[0].labels)
    assert classifier.score(test, clips[1].labels) > 0.95


def test_speech_that_does_not_match_its_index_is_refused(tmp_path, monkeypatch):
    (tmp_path / "speech.mp3").write_bytes(sample.SPEECH.read_bytes())
    (tmp_path / "speech.csv").write_text("label,speaker,part,length\n3,someone,test,100\n")
    monkeypatch.setattr(sample, "SPEECH", tmp_path / "speech.mp3")
    with pytest.raises(OSError, match=r"speech\.mp3 does not match"):
        sample.load_clips()
