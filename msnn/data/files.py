"""Find a file, and decode its sound."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from msnn.audio import RATE

File = str | os.PathLike[str]
LONGEST = 30 * 60  # seconds


def existing(path: File) -> Path:
    """The path of a file that is there and is not empty, with any `~` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Give the path of a file, not {type(path).__name__}.")
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"There is no file {path}. Check its name and its folder.")
    if not path.stat().st_size:
        raise ValueError(f"Cannot read {path}: it is empty. Save or copy it again.")
    return path


def read_audio(path: File, rate: int = RATE) -> np.ndarray:
    """The first sound track of an audio or video file: mono, at `rate`, float32 in [-1, 1]."""
    import av  # slow to import, and not needed once a data set is cached

    path, parts, seconds = existing(path), [], 0.0
    advice = "Give a short, whole recording, such as a WAV, FLAC, MP3 or M4A file."
    resampler = av.AudioResampler(format="flt", rate=rate, frame_size=2**16)  # few large parts
    # Older releases refuse a file for a title that is not UTF-8, unless told otherwise.
    lenient: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        # FFmpeg would take the start of a relative name such as "12:30.wav" for a protocol.
        with av.open(str(path.absolute()), **lenient) as container:
            promised = _promised_seconds(container)
            for frame in container.decode(audio=0) if container.streams.audio else ():
                parts += resampler.resample(frame)
                seconds += frame.samples / frame.sample_rate
                if max(seconds, promised) > LONGEST:
                    raise ValueError(f"it lasts over {LONGEST // 60} minutes")
            parts += resampler.resample(None)
        if (parts and seconds < 0.95 * promised - 0.1) or _stops_short(path):
            raise ValueError("it is cut off")
    except (av.FFmpegError, ValueError) as error:
        raise ValueError(f"Cannot read {path} as sound ({error}). {advice}") from error
    if not parts:
        raise ValueError(f"{path} holds no sound. {advice}")
    # Averaged here, because FFmpeg's own mix makes stereo 3 dB louder than mono.
    wave = np.concatenate([part.to_ndarray().reshape(part.samples, -1).mean(1) for part in parts])
    if not np.isfinite(wave).all():
        raise ValueError(f"{path} holds samples that are NaN or infinite. {advice}")
    return wave.clip(-1, 1)


def _promised_seconds(container: Any) -> float:
    """How long the file says that its sound lasts, or 0 if it does not say."""
    if not container.streams.audio:
        return 0
    stream = container.streams.audio[0]
    if container.format.name in ("mp3", "aac") and not stream.start_time:
        return 0  # with no header, the length is only a guess from the first frames
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return 0 if container.streams.video else (container.duration or 0) / 1e6


def _stops_short(path: Path) -> bool:
    """Whether a WAV or Ogg file ends early. FFmpeg takes their length from what is there."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(max(size - 2**16, 0))
        page = file.read().rpartition(b"OggS")[2]
    if head.startswith(b"RIFF"):  # a streaming recorder writes a placeholder size, near 2 or 4 GB
        return size + 64 < int.from_bytes(head[4:], "little") < 0x7FF0_0000
    if head.startswith(b"OggS"):  # after 22 bytes, a page has a count of parts, and their sizes
        return len(page) < 23 or len(page) < 23 + page[22] + sum(page[23 : 23 + page[22]])
    return False
