import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from msnn.audio import RATE
from msnn.data.files import LONGEST, read_audio


def tone(rate):
    """One second at 440 Hz."""
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)).astype(np.float32)


@pytest.mark.parametrize("rate", [4000, 8000, 22_050, 96_000])
@pytest.mark.parametrize("channels", [1, 2, 3, 8])
def test_any_rate_and_channel_count_give_the_same_wave(tmp_path, rate, channels):
    wavfile.write(tmp_path / "a.wav", rate, np.tile(tone(rate)[:, None], channels))
    wave = read_audio(tmp_path / "a.wav")
    assert wave.dtype == np.float32
    np.testing.assert_allclose(wave[100:-100], tone(RATE)[100:-100], atol=1e-3)


FORMATS = ["wav", "flac", "mp3", "m4a", "ogg", "webm", "sph"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_keeps_pitch_level_and_length(tmp_path, write_sound, suffix):
    path = write_sound(tmp_path / f"a.{suffix}", np.tile(tone(48_000), (2, 1)))
    wave = read_audio(path)
    assert len(wave) == pytest.approx(RATE, rel=0.05)
    assert np.abs(np.fft.rfft(wave, RATE)).argmax() == 440
    assert wave.std() == pytest.approx(tone(RATE).std(), rel=0.05)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_cut_off_file_is_refused(tmp_path, write_sound, suffix, share):
    path = write_sound(tmp_path / f"a.{suffix}", np.tile(tone(48_000), (1, 3)))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"Cannot read .*a\.{suffix}"):
        read_audio(path)


def test_a_streamed_wav_with_a_latin_1_tag_is_whole(tmp_path, write_sound):
    path = write_sound(tmp_path / "a.wav", tone(48_000)[None])
    expected, body = read_audio(path), bytearray(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    for place in (4, body.index(b"data") + 4):
        body[place : place + 4] = b"\xff" * 4
    path.write_bytes(body)
    np.testing.assert_array_equal(read_audio(path), expected)


def test_the_limit_on_duration(tmp_path):
    wavfile.write(tmp_path / "a.wav", 100, np.zeros(100 * (LONGEST + 1), np.int16))
    with pytest.raises(ValueError, match=r"a\.wav.*over 30 minutes"):
        read_audio(tmp_path / "a.wav")


def test_a_loud_file_with_a_colon_in_its_name_is_read_and_clipped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wavfile.write("take:1.wav", RATE, 4 * tone(RATE))
    assert np.abs(read_audio("take:1.wav")).max() == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.mkdir(), "no file"),
        (lambda path: path.touch(), "Cannot read"),
        (lambda path: path.write_text("not a recording"), "Cannot read"),
        (lambda path: Image.new("L", (8, 8)).save(path, "png"), "no sound"),
        (lambda path: wavfile.write(path, RATE, np.zeros(0, np.int16)), "no sound"),
        (lambda path: wavfile.write(path, RATE, tone(RATE) * np.nan), "NaN"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, make, cause):
    make(tmp_path / "three.wav")
    with pytest.raises((ValueError, FileNotFoundError), match=cause) as refusal:
        read_audio(tmp_path / "three.wav")
    assert "three.wav" in str(refusal.value)
