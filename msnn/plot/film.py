"""Show film: a word's frames, a dubbed clip to play, and answers to dubs."""

import html
import io
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from msnn import video
from msnn.corpora import grid
from msnn.corpora.corpus import Film
from msnn.corpora.lips import Lips
from msnn.data.dataset import Dataset
from msnn.data.files import read_audio
from msnn.experiments.listeners import CHOICES
from msnn.plot.style import COLOURS, data_uri, figure

_RATE = 22_050
_FACE = np.s_[96:288, 64:272]


def draw_lips(examples: Dataset, moments: int = 6) -> Figure:
    """A row for each example: its mouth at evenly spaced moments of the word."""
    film = _film(examples)
    fig, axes = figure(len(examples), moments, 0.15 + 0.68 * len(examples), squeeze=False)
    for row, word, label in zip(axes, examples.tracks["lips"].rows, examples.labels, strict=True):
        start, end = film.spans[word]
        frames = film.frames[word, np.linspace(start, end, 2 * moments + 1)[1::2].astype(int)]
        for ax, frame in zip(row, frames, strict=True):
            ax.imshow(frame, cmap="gray", vmin=frames.min(), vmax=frames.max())
            ax.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(examples.classes[label], rotation=0, labelpad=10, va="center")
    return fig


def draw_choices(ax: Axes, shares: Mapping[str, pd.Series]) -> None:
    """For each name, a bar divided among the answers B, D and G."""
    left = np.zeros(len(shares))
    for letter, colour in zip(CHOICES, ("sky", "orange", "green"), strict=True):
        widths = 100 * np.array([row[letter] for row in shares.values()], float)
        bars = ax.barh(list(shares), widths, left=left, color=COLOURS[colour], edgecolor="white")
        labels = [f"{letter} {w:.0f}" if w > 16 else letter if w > 4 else "" for w in widths]
        ax.bar_label(bars, labels, label_type="center", fontsize=9)
        left += widths
    ax.set(xlim=(0, 100), ylim=(len(shares) - 0.5, -0.5))


def dubbed_clip(test: Dataset, heard: str = "B", seen: str = "G") -> str:
    """HTML for a whole sentence that has the letter `seen`, with `heard` in its sound's place.

    Of the set's clips it takes the two whose letters are most nearly as long as each other.
    """
    import av  # slow to import

    film = _film(test)
    rows = [test.tracks["lips"].rows[test.labels == test.classes.index(x)] for x in (heard, seen)]
    mismatch = np.abs(np.diff(film.spans[rows[0]]) - np.diff(film.spans[rows[1]]).T)
    best = np.unravel_index(mismatch.argmin(), mismatch.shape)
    (donor, _, last), (path, start, end) = (
        grid.locate(film.sentences[each[i]], "letters") for each, i in zip(rows, best, strict=True)
    )
    wave, letter = read_audio(path, _RATE), slice(round(start * _RATE), round(end * _RATE))
    length = letter.stop - letter.start
    fade = (np.minimum(np.arange(length), np.arange(length)[::-1]) / (0.005 * _RATE)).clip(max=1)
    wave[letter] += fade * (
        read_audio(donor, _RATE)[: round(last * _RATE)][-length:] - wave[letter]
    )

    with (
        av.open(str(path.absolute())) as source,
        av.open(mp4 := io.BytesIO(), "w", "mp4") as target,
    ):
        faces = [frame.to_ndarray(format="rgb24")[_FACE].copy() for frame in source.decode(video=0)]
        pictures = target.add_stream("h264", video.FRAME_RATE)
        pictures.height, pictures.width = faces[0].shape[:2]
        sounds = target.add_stream("aac", _RATE, layout="mono")
        track = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
        track.sample_rate, track.pts = _RATE, 0
        for frame in (*map(av.VideoFrame.from_ndarray, faces), None):
            target.mux(pictures.encode(frame))
        target.mux([*sounds.encode(track), *sounds.encode(None)])
    Image.fromarray(faces[0]).save(poster := io.BytesIO(), "jpeg")
    label = html.escape(f"A man speaks a sentence. His lips say {seen}, and the sound is {heard}.")
    return (
        f'<video controls playsinline width="416" style="max-width:100%" aria-label="{label}"'
        f' poster="{data_uri(poster.getvalue(), "image/jpeg")}"'
        f' src="{data_uri(mp4.getvalue(), "video/mp4")}"></video>'
    )


def _film(data: Dataset) -> Film:
    lips = data.tracks["lips"].signal if "lips" in data.tracks else None
    if not isinstance(lips, Lips):
        raise ValueError("This needs film. Get some with msnn.load_lips.")
    return lips.film
