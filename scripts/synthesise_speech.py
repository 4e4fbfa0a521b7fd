"""Make the sample's synthetic spoken digits: msnn/corpora/speech.mp3 and its index, speech.csv.

Needs espeak-ng and flite on the path, `pip install -e ".[speech]"`, and a network for the models.
"""

import argparse
import subprocess
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import onnxruntime
import pandas as pd
import torch
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.signal import resample_poly
from tqdm import tqdm
from transformers import AutoModelForCTC, AutoTokenizer

from msnn.audio import RATE
from msnn.corpora.sample import SPEECH
from msnn.data.files import read_audio
from msnn.speech import DIGIT_WORDS

ESPEAK = [
    *("en-us+m3", "en-us+f2", "en-us+klatt", "en-us+f5", "en-us-nyc+m1", "en-us-nyc+f3"),
    *("en-gb+m2", "en-gb+f4", "en-gb-x-rp+m7", "en-gb-x-rp+f1", "en-gb-scotland+m4"),
    *("en-gb-scotland+Annie", "en-gb-x-gbclan+m6", "en-gb-x-gbcwmd+linda", "en-029+klatt2"),
]
FLITE = ["awb", "kal16", "rms", "slt"]
PIPER = ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"]
RECOGNISER = "facebook/wav2vec2-base-960h"
MOST_SURPRISE = 17  # nats; about a quarter of the real clips in FSDD score worse
ATTEMPTS = 100
MARGIN = RATE // 25  # silence on each side, so that the codec does not smear one clip into the next
BIT_RATE = 24_000

# (voice, word, stretch of time, random numbers) -> wave at RATE
Engine = Callable[[str, str, float, np.random.Generator], np.ndarray]


def record(*command: str) -> np.ndarray:
    """Run a synthesiser whose last argument is the file to write."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "word.wav")
        subprocess.run([*command, path], check=True)
        return read_audio(path)


def espeak(voice: str, word: str, stretch: float, rng: np.random.Generator) -> np.ndarray:
    speed, pitch = round(165 / stretch), rng.integers(25, 75)
    return record("espeak-ng", word, f"-v{voice}", f"-s{speed}", f"-p{pitch}", "-w")


def flite(voice: str, word: str, stretch: float, rng: np.random.Generator) -> np.ndarray:
    rate, pitch = f"duration_stretch={stretch}", f"f0_shift={rng.uniform(0.85, 1.2)}"
    return record("flite", "-voice", voice, "--setf", rate, "--setf", pitch, "-t", word, "-o")


def piper(voice: str, word: str, stretch: float, rng: np.random.Generator) -> np.ndarray:
    """Neural voices often garble a lone word, so try until a recogniser picks it out of ten."""
    model = load_piper(voice)
    for _ in range(ATTEMPTS):
        text = word + rng.choice(["", ".", ",", "!", "?"])
        (chunk,) = model.synthesize(text, SynthesisConfig(length_scale=stretch))
        wave = resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate)
        nats = surprise(wave)
        if DIGIT_WORDS[nats.argmin()] == word and nats.min() < MOST_SURPRISE:
            return wave
    raise RuntimeError(f"{voice} did not say {word!r} clearly in {ATTEMPTS} attempts.")


@cache
def load_piper(voice: str) -> PiperVoice:
    model, config = (
        hf_hub_download("rhasspy/piper-voices", f"en/{voice.replace('-', '/')}/{voice}{suffix}")
        for suffix in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


@cache
def load_recogniser() -> tuple[torch.nn.Module, AutoTokenizer]:
    return AutoModelForCTC.from_pretrained(RECOGNISER), AutoTokenizer.from_pretrained(RECOGNISER)


@torch.inference_mode()
def surprise(wave: np.ndarray) -> np.ndarray:
    """For each digit, -log of the recogniser's probability that the wave is that word alone."""
    model, tokenizer = load_recogniser()
    heard = torch.tensor(np.pad(resample_poly(wave, 16_000, RATE), 1600), dtype=torch.float32)
    letters = model(heard[None] / heard.std()).logits[0].log_softmax(-1)  # (time, letters)
    # "|" ends a word.
    spellings = [tokenizer.convert_tokens_to_ids([*word.upper(), "|"]) for word in DIGIT_WORDS]
    return torch.nn.functional.ctc_loss(
        letters[:, None].expand(-1, len(DIGIT_WORDS), -1),
        torch.tensor([letter for spelling in spellings for letter in spelling]),
        [len(letters)] * len(DIGIT_WORDS),
        [len(spelling) for spelling in spellings],
        reduction="none",
    ).numpy()


def finish(wave: np.ndarray, percent: int, peak: float) -> np.ndarray:
    """Play at `percent` of the speed, which moves pitch and formants, and crop the silence."""
    wave = resample_poly(wave, 100, percent)
    wave = wave / np.abs(wave).max()
    first, *_, last = np.flatnonzero(np.abs(wave) > 0.005)
    return np.pad(peak * wave[first : last + 1], MARGIN).astype(np.float32)


def write_mp3(wave: np.ndarray, path: Path) -> None:
    frame = av.AudioFrame.from_ndarray(wave[None], format="fltp", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono", bit_rate=BIT_RATE)
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main(out: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    onnxruntime.set_seed(seed)
    # The espeak-ng voices are many and alike, so each gets fewer takes.
    voices: list[tuple[Engine, str, int]] = [
        *((piper, voice, 15) for voice in PIPER),
        *((flite, voice, 15) for voice in FLITE),
        *((espeak, voice, 5) for voice in ESPEAK),
    ]
    waves, rows = [], []
    for (engine, voice, takes), digit in tqdm(list(product(voices, range(10)))):
        # No two takes share a pitch or a rate, so no test clip repeats a training clip.
        percents = rng.choice(np.arange(88, 115), takes, replace=False)
        stretches = rng.permutation(np.geomspace(0.8, 1.25, takes))
        for take in range(takes):
            wave = engine(voice, DIGIT_WORDS[digit], float(stretches[take]), rng)
            waves.append(finish(wave, percents[take], peak=rng.uniform(0.2, 0.8)))
            part = "test" if take % 5 == 0 else "train"
            rows.append((digit, f"{engine.__name__}:{voice}", part, len(waves[-1])))
    write_mp3(np.concatenate(waves), out)
    index = pd.DataFrame(rows, columns=["label", "speaker", "part", "length"])
    index.to_csv(out.with_suffix(".csv"), index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SPEECH)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
