"""Sounds that are not digits, of which the pretrained network learns to be unsure."""

import re
import string
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from handwriting import OTHER
from scipy import signal
from synthesise_speech import ESPEAK, FLITE, PIPER, espeak, flite, load_piper
from tqdm import tqdm
from voices import Random, other_microphone, other_room

from msnn import audio
from msnn.audio import RATE
from msnn.data.files import read_audio
from msnn.readers.recordings import find_word
from msnn.speech import DIGIT_WORDS, Clips

DICTIONARY = Path("/usr/share/dict/american-english-small")
KTUBERLING, KLETTRES = Path("/usr/share/ktuberling/sounds"), Path("/usr/share/klettres")
HOMOPHONES = {"won", "to", "too", "for", "fore", "ate", "sics"}
LONGEST = 1.2  # seconds


def others(waves: list[np.ndarray], speaker: str) -> Clips:
    return Clips(waves, np.full(len(waves), OTHER), np.full(len(waves), speaker))


def recorded_words(paths: list[Path], speaker: str) -> Clips:
    """Those of the files that hold one short word."""
    waves = []
    for path in sorted(paths):
        with suppress(ValueError):
            waves.append(find_word(read_audio(path)))
    return others([wave for wave in waves if len(wave) < LONGEST * RATE], speaker)


def foreign_words() -> Clips:
    """Words, syllables and letters in the many languages of two KDE games, English apart."""
    folders = [*KTUBERLING.iterdir(), *KLETTRES.iterdir()]
    foreign = [folder for folder in folders if not folder.name.startswith("en")]
    kinds = ".ogg", ".opus", ".wav"
    paths = [path for folder in foreign for path in folder.rglob("*") if path.suffix in kinds]
    return recorded_words(paths, "foreign")


def english_words() -> list[Path]:
    """The games' English words, which are kept for the test."""
    return [*KTUBERLING.glob("en/*.ogg"), *KLETTRES.glob("en*/syllab/*.ogg")]


def synthetic_words(rng: Random) -> Clips:
    """Short words and the letters' names, in the sample's voices. No test word is among them."""
    words = set(re.findall(r"^[a-z]{2,6}(?<!s)$", DICTIONARY.read_text(), re.MULTILINE))
    tested = {path.stem.split("_")[-1] for path in english_words()}
    words = [*sorted(words - {*DIGIT_WORDS, *HOMOPHONES, *tested}), *string.ascii_uppercase * 10]
    chances = np.array([0.5 ** max(len(word), 3) for word in words])  # most digits are short
    waves = []
    for engine, voices, count in (
        (espeak, ESPEAK, 800),
        (flite, FLITE, 1200),
        (_piper, PIPER[:2], 400),
    ):
        for word in tqdm(rng.choice(words, count, p=chances / chances.sum()), "Words", leave=False):
            waves.append(engine(str(rng.choice(voices)), str(word), rng.uniform(0.8, 1.25), rng))
    return others(waves, "synthetic")


def _piper(voice: str, word: str, stretch: float, rng: Random) -> np.ndarray:
    """It may garble the word, which does no harm here."""
    chunk, *_ = load_piper(voice).synthesize(word + rng.choice([".", "!", "?"]))
    return signal.resample_poly(chunk.audio_float_array, round(RATE * stretch), chunk.sample_rate)


def nonsense(clips: Clips, count: int, rng: Random) -> Clips:
    """Halves of two of one speaker's digits, each played forward or backward, and joined.

    With these a voice is no clue to whether it says a digit.
    """
    waves = []
    while len(waves) < count:
        rows = rng.integers(len(clips.labels), size=2)
        if clips.labels[rows[0]] == clips.labels[rows[1]]:
            continue
        first, second = (_trimmed(clips.waves[row]) for row in rows)
        first, second = (wave[:: rng.choice([1, -1])] for wave in (first, second))
        cut = rng.uniform(0.35, 0.6)
        head, tail = first[: int(cut * len(first))], second[int(cut * len(second)) :]
        waves.append(np.concatenate([head, tail]))
    return others(waves, clips.speakers[0])


def _trimmed(wave: np.ndarray) -> np.ndarray:
    return audio.trim(torch.tensor(wave, dtype=torch.float32)[None])[0].numpy()


def beeps(count: int, rng: Random) -> Clips:
    """Beeps, buzzes, whistles, chords and bursts of noise."""
    waves = []
    for _ in range(count):
        time = np.linspace(0, 1, int(rng.uniform(0.1, 1.2) * RATE))
        wave = sum(_tone(time, rng) for _ in range(rng.choice([1, 1, 2, 3])))
        if rng.random() < 0.25:
            wave = other_microphone(rng.standard_normal(len(time)), rng, 10)
        swell = np.interp(time, np.linspace(0, 1, 5), rng.random(5))
        wave = wave * [1, swell, np.exp(-rng.uniform(1, 8) * time)][rng.integers(3)]
        wave = np.pad(other_room(wave, rng) if rng.random() < 0.3 else wave, 400)
        hiss = rng.standard_normal(len(wave)) * 10 ** (-rng.uniform(25, 90) / 20)
        waves.append(np.float32(0.5 * wave / np.abs(wave).max() + hiss))
    return others(waves, "beeps")


def _tone(time: np.ndarray, rng: Random) -> np.ndarray:
    glide = np.interp(time, [0, 0.5, 1], rng.normal(0, rng.choice([0, 0.4]), 3))
    phase = 2 * np.pi * np.cumsum(100 * 35 ** rng.random() * np.exp(glide)) / RATE
    return [np.sin, np.sin, signal.square, signal.sawtooth][rng.integers(4)](phase)
