"""Make a few speakers into many: other throats, microphones and rooms."""

from contextlib import suppress

import numpy as np
import parselmouth
import torch
from scipy import ndimage, signal
from tqdm import tqdm

from msnn import audio
from msnn.audio import RATE
from msnn.readers.recordings import find_word
from msnn.speech import Clips

Random = np.random.Generator


def other_throat(wave: np.ndarray, rng: Random, melody: float) -> np.ndarray:
    """Move pitch and formants, from a large man's toward a child's.

    The range of pitch is multiplied by up to `melody`.
    """
    youth = rng.random()
    formants = 0.9 + 0.35 * youth + rng.uniform(-0.06, 0.06)
    pitch = 95 * 3**youth * rng.uniform(0.85, 1.15)
    melody, duration = rng.uniform(0.5, melody), rng.uniform(0.7, 1.3)
    sound = parselmouth.Sound(np.pad(wave, 400).astype(float), RATE)
    with suppress(parselmouth.PraatError):  # it finds no pitch in a few clips
        change = "Change gender", 60, 500, formants, pitch, melody, duration
        return parselmouth.praat.call(sound, *change).values[0]
    return wave


def other_room(wave: np.ndarray, rng: Random) -> np.ndarray:
    """Add echoes that fade by 60 dB in up to 0.6 s."""
    samples = int(rng.uniform(0.1, 0.6) * RATE)
    echoes = rng.standard_normal(samples) * np.geomspace(1, 1e-3, samples)
    echoes *= 10 ** (-rng.uniform(0, 20) / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    return signal.fftconvolve(wave, echoes)


def other_microphone(wave: np.ndarray, rng: Random, decibels: float = 5) -> np.ndarray:
    """Filter by a random smooth curve, with a random slope."""
    size = 1 << len(wave).bit_length()
    gains = rng.normal(0, decibels, 8) + np.linspace(-1, 1, 8) * rng.normal(0, decibels)
    curve = np.interp(np.fft.rfftfreq(size, 1 / RATE), np.geomspace(100, RATE / 2, 8), gains)
    return np.fft.irfft(np.fft.rfft(wave, size) * 10 ** (curve / 20))[: len(wave)]


def other_delivery(wave: np.ndarray, rng: Random) -> np.ndarray:
    """Stress other parts of the word, and make its faint consonants stronger or weaker."""
    envelope = np.sqrt(ndimage.gaussian_filter1d(np.square(wave), RATE / 100).clip(min=0))
    envelope = (envelope / envelope.max()).clip(min=0.02)
    stress = np.interp(np.linspace(0, 5, len(wave)), range(6), rng.normal(0, 4, 6))
    return wave * envelope ** rng.uniform(-0.6, 0.2) * 10 ** (stress / 20)


def in_a_sentence(wave: np.ndarray, other: np.ndarray, rng: Random) -> np.ndarray:
    """Clip the word's ends, and let scraps of another word stand beside it."""
    wave, other = (audio.trim(torch.tensor(x, dtype=torch.float32)[None])[0] for x in (wave, other))
    start, end = (len(wave) * rng.uniform(0, [0.1, 0.25])).astype(int)
    before, after = (
        other.roll(rng.integers(len(other)))[: max(int(len(wave) * rng.uniform(-0.1, 0.2)), 0)]
        for _ in range(2)
    )
    return np.concatenate([0.6 * before, wave[start : len(wave) - end], 0.4 * after])


def vary(wave: np.ndarray, other: np.ndarray, rng: Random, melody: float) -> np.ndarray:
    """A word as a stranger might have recorded it, and as `msnn.predict` would cut it out."""
    if rng.random() < 0.8:
        wave = other_delivery(wave, rng)
    if rng.random() < 0.25:
        wave = in_a_sentence(wave, other, rng)
    if rng.random() < 0.7:
        wave = other_throat(wave, rng, melody)
    if rng.random() < 0.3:
        wave = other_room(wave, rng)
    wave = other_microphone(np.pad(wave, 1200), rng)
    noise = other_microphone(rng.standard_normal(len(wave)), rng, 10)
    noise *= np.abs(wave).max() / noise.std() * 10 ** (-rng.uniform(22, 70) / 20)
    return find_word(wave + noise)


def multiply(clips: Clips, count: int, rng: Random, melody: float = 1.8) -> Clips:
    """About `count` variations of the clips. Each keeps its speaker's name."""
    waves, rows = [], []
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably(0)")
    for row in tqdm(np.resize(rng.permutation(len(clips.labels)), count), "Voices", leave=False):
        with suppress(ValueError):  # nothing like one word was left
            other = clips.waves[rng.integers(len(clips.waves))]
            waves.append(vary(clips.waves[row], other, rng, melody))
            rows.append(row)
    return Clips(waves, clips.labels[rows], clips.speakers[rows])
