import numpy as np
from scipy.io import wavfile

from msnn.corpora import fsdd


def test_takes_0_to_4_are_the_test_set_and_every_clip_is_its_file(real_data):
    for clips, takes in zip(fsdd.load(), (range(5, 50), range(5)), strict=True):
        assert len(clips.waves) == 60 * len(takes)
        assert clips.labels.dtype == np.int64
        for i, (wave, label, speaker) in enumerate(zip(*clips, strict=True)):
            name = f"{label}_{speaker}_{takes[i % len(takes)]}.wav"
            _, samples = wavfile.read(real_data / "fsdd/recordings" / name)
            assert wave.dtype == np.float32
            assert np.array_equal(wave, samples / 32768)
