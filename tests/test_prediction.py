"""`predict` on made-up files that have the faults of real ones."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pages
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.io import wavfile

import msnn
from msnn.audio import RATE
from msnn.corpora import grid, sample
from msnn.prediction import PRETRAINED, PRETRAINED_SCORES, read_example
from msnn.readers import photos

SURE = 0.8


@pytest.fixture(scope="module")
def net():
    return msnn.pretrained()


@pytest.fixture(scope="module")
def written():
    """Two written examples of each digit, with their labels."""
    images = sample.load_images()[1]
    return list(zip(images.pixels[::50], images.labels[::50], strict=True))


def strokes(pixels, rng, thin=1):
    """The digit as a mask, off centre on a page of 800 by 600."""
    side = int(rng.integers(150, 400))
    digit = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC)
    digit = digit.point(lambda x: 255 * (x > 110)).filter(ImageFilter.MinFilter(thin))
    page = Image.new("L", (800, 600))
    page.paste(digit, tuple(rng.integers(60, (740 - side, 540 - side))))
    return page


def photo(pixels, rng, ink=(30, 40, 110), ruled=False, table=False, thin=1):
    page = Image.new("RGB", (800, 600), (225, 218, 200))
    draw = ImageDraw.Draw(page)
    for row in range(20, 600, 45) if ruled else ():
        draw.line([0, row, 800, row + 9], (170, 185, 205), 2)
    if table:
        draw.polygon([0, 0, 50, 0, 25, 570, 800, 555, 800, 600, 0, 600], (70, 45, 25))
    page.paste(ink, mask=strokes(pixels, rng, thin))
    light = np.linspace(1, 0.55, 800)[:, None]
    grain = rng.normal(0, 5, (600, 800, 1))
    return Image.fromarray((np.asarray(page) * light + grain).clip(0, 255).astype(np.uint8))


def turned(pixels, rng):
    picture = photo(pixels, rng).transpose(Image.Transpose.ROTATE_90)
    picture.getexif()[0x0112] = 6
    picture.info["exif"] = picture.getexif().tobytes()
    return picture


def transparent(shade):
    def make(pixels, rng):
        picture = Image.new("RGBA", (800, 600), (shade,) * 3)
        picture.putalpha(strokes(pixels, rng))
        return picture

    return make


def cropped(pixels, rng):
    mask = strokes(pixels, rng)
    return mask.crop(mask.getbbox()).point(lambda x: 255 - x)


def shadowed(pixels, rng):
    picture = np.array(photo(pixels, rng))
    picture[200:, 300:480] //= 2
    return Image.fromarray(picture)


def on_a_table(pixels, rng):
    table = Image.new("RGB", (1300, 900), (80, 50, 30))
    table.paste(photo(pixels, rng), (250, 120))
    return table


def boxed(pixels, rng):
    picture = photo(pixels, rng)
    ImageDraw.Draw(picture).rectangle([20, 20, 780, 580], outline="black", width=3)
    return picture


STYLES = {
    "shadow.jpg": shadowed,
    "table.jpg": on_a_table,
    "boxed.png": boxed,
    "mnist.png": lambda pixels, rng: Image.fromarray(pixels),
    "photo.jpg": photo,
    "pencil.jpg": lambda *args: photo(*args, ink=(150, 150, 150), table=True),
    "ruled.webp": lambda *args: photo(*args, ruled=True),
    "fine.jpg": lambda *args: photo(*args, thin=5, table=True),
    "turned.jpg": turned,
    "black.png": transparent(0),
    "white.png": transparent(255),
    "cropped.gif": cropped,
    "chalk.bmp": lambda *args: strokes(*args).point(lambda x: 50 + x * 0.7),
    "deep.tiff": lambda *args: Image.fromarray(60_000 - np.uint16(200) * np.array(strokes(*args))),
}


def save(picture, path):
    picture.save(path, exif=picture.info.get("exif", b""))
    return path


@pytest.mark.parametrize("name", STYLES)
def test_pictures_as_people_make_them(net, written, tmp_path, name):
    rng, right = np.random.default_rng(0), 0
    for pixels, label in written[::2]:
        path = save(STYLES[name](pixels, rng), tmp_path / name)
        right += msnn.predict(net, image=path).idxmax() == label
    assert right >= 9


def test_a_phones_photo_of_a_printed_digit(net, tmp_path):
    page = Image.new("RGB", (4000, 3000), "white")
    ImageDraw.Draw(page).text((2900, 300), "3", "black", ImageFont.load_default(600))
    assert msnn.predict(net, image=save(page, tmp_path / "a.jpg")).idxmax() == 3


# Lines between points, with x and y from 0 to 1. None is among the forms that it learned from.
DRAWN = {
    "1 with a long flag": [[(0.15, 0.5), (0.6, 0), (0.58, 1)]],
    "1 with a foot": [[(0.3, 0.25), (0.5, 0), (0.5, 1)], [(0.25, 1), (0.75, 1)]],
    "3": [[(0.2, 0.1), (0.5, 0), (0.7, 0.2), (0.4, 0.48), (0.75, 0.7), (0.5, 1), (0.2, 0.9)]],
    "4 in two strokes": [[(0.25, 0), (0.15, 0.55), (0.62, 0.55)], [(0.7, 0), (0.7, 1)]],
    "7": [[(0.15, 0.03), (0.85, 0), (0.45, 1)]],
    "7 with a bar": [[(0.15, 0.03), (0.8, 0), (0.4, 1)], [(0.3, 0.52), (0.85, 0.5)]],
}


def drawn(name, size=(420, 420), paper=255, ink=0, width=1, squares=0):
    page, height = Image.new("L", size, paper), 0.45 * size[1]
    draw = ImageDraw.Draw(page)
    for place in range(30, max(size), squares) if squares else ():
        draw.line([place, 0, place + 12, size[1]], paper - 40, 3)
        draw.line([0, place, size[0], place - 12], paper - 40, 3)
    for line in DRAWN[name]:
        draw.line((np.array(line) * height + 0.3 * size[1]).ravel().tolist(), ink, width, "curve")
    return page


@pytest.mark.parametrize("name", DRAWN)
@pytest.mark.parametrize(
    "style",
    [
        {"size": (1920, 1080)},
        {"paper": 180, "ink": 30, "width": 5, "squares": 110},
        {"paper": 200, "ink": 120, "width": 4, "squares": 40},
        {"paper": 30, "ink": 230, "width": 12},
    ],
    ids=["one-pixel pencil", "pen on squares", "pencil on squares", "chalk"],
)
def test_other_hands_pens_and_papers(net, tmp_path, name, style):
    path = save(drawn(name, **style), tmp_path / "a.png")
    assert msnn.predict(net, image=path).idxmax() == int(name[0])


def beside_a_three(path, shape, *place, **style):
    page = Image.new("RGB", (1200, 900), "white")
    draw = ImageDraw.Draw(page)
    draw.text((500, 250), "3", "gray", ImageFont.load_default(300))
    getattr(draw, shape)(place, **style)
    page.save(path)
    return path


def test_a_ring_and_a_punched_hole_are_not_the_digit_and_nor_is_a_pen(net, tmp_path):
    path = tmp_path / "page.jpg"
    ring = beside_a_three(path, "ellipse", 380, 220, 800, 660, outline="gray", width=12)
    assert msnn.predict(net, image=ring).idxmax() == 3
    hole = beside_a_three(path, "ellipse", 60, 150, 160, 250, fill="black")
    assert msnn.predict(net, image=hole).idxmax() == 3
    pen = beside_a_three(path, "line", 950, 200, 1020, 750, fill="black", width=32)
    with pytest.raises(ValueError, match="more than one mark"):
        msnn.predict(net, image=pen)


def test_random_pages_are_read_and_seldom_misread_with_confidence(net, written, tmp_path):
    rng, right, sure_and_wrong = np.random.default_rng(0), 0, 0
    for pixels, label in written:
        page = pages.photograph(Image.fromarray(pixels).resize((80, 80)), rng)
        with suppress(ValueError):
            chances = msnn.predict(net, image=save(page, tmp_path / "a.png"))
            right += chances.idxmax() == label
            sure_and_wrong += chances.drop(label).max() >= SURE
    assert right >= 18
    assert sure_and_wrong == 0


def test_it_is_unsure_of_letters_in_a_font_that_it_never_saw(net, tmp_path):
    sure = ""
    for letter in "AEFHKMRWXaekmnw":
        page = Image.new("L", (200, 200), 255)
        ImageDraw.Draw(page).text((40, 20), letter, 0, ImageFont.load_default(120))
        sure += letter * int(msnn.predict(net, image=save(page, tmp_path / "a.png")).max() >= SURE)
    assert sure == ""


def two_digits(rng):
    page = Image.new("L", (300, 200), 255)
    ImageDraw.Draw(page).text((60, 30), "81", 0, ImageFont.load_default(120))
    return page


BLANK = np.zeros((28, 28), np.uint8)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda rng: Image.new("RGB", (640, 480), "white"), "blank"),
        (lambda rng: Image.new("RGBA", (640, 480)), "blank"),
        (lambda rng: Image.new("L", (1, 1)), "blank"),
        (lambda rng: photo(BLANK, rng), "blank"),
        (lambda rng: photo(BLANK, rng, ruled=True), "blank"),
        (lambda rng: photo(BLANK, rng, table=True), "blank"),
        (lambda rng: shadowed(BLANK, rng), "blank"),
        (lambda rng: on_a_table(BLANK, rng), "blank"),
        (lambda rng: boxed(BLANK, rng), "blank"),
        (two_digits, "more than one"),
    ],
)
def test_a_picture_with_no_single_digit_gets_a_message(net, tmp_path, make, message):
    with pytest.raises(ValueError, match=rf"a\.png .*({message})"):
        msnn.predict(net, image=save(make(np.random.default_rng(0)), tmp_path / "a.png"))


def test_bad_picture_files(net, written, tmp_path, monkeypatch):
    path = save(photo(written[0][0], np.random.default_rng(0)), tmp_path / "a.jpg")
    whole = path.read_bytes()
    for body, message in ((b"", "empty"), (whole[:9000], "truncated"), (b"RIFF", "as a picture")):
        path.write_bytes(body)
        with pytest.raises(ValueError, match=rf"a\.jpg.*{message}"):
            msnn.predict(net, image=path)
    path.write_bytes(whole)
    monkeypatch.setattr(photos, "MOST_PIXELS", 400_000)
    with pytest.raises(ValueError, match=r"a\.jpg has over 400,000 pixels"):
        msnn.predict(net, image=path)


def in_a_room(word, rng):
    """Quiet, late, and with an offset, hum, hiss, a loud click and a breath."""
    wave = np.pad(0.02 * word / np.abs(word).max(), ((0, 0), (100_000, 150_000)))
    wave += 0.05 + 0.004 * np.sin(np.arange(wave.size) * 2 * np.pi * 50 / 48_000)
    wave[0, 9000:9100] += 0.5
    wave[0, 40_000:55_000] += rng.normal(0, 0.02, 15_000) * np.hanning(15_000)
    return np.tile(wave, (2, 1)) + rng.normal(0, 3e-4, (2, wave.size))


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a", "ogg", "webm", "sph"])
def test_sound_as_people_record_it(net, spoken, write_sound, tmp_path, suffix):
    rng = np.random.default_rng(0)
    for digit in (1, 6, 8):
        path = write_sound(tmp_path / f"a.{suffix}", in_a_room(spoken(digit, take=1), rng))
        assert msnn.predict(net, sound=path).idxmax() == digit


def rumble(rng):
    return np.fft.irfft(np.fft.rfft(rng.normal(0, 99, 96_000)) / np.arange(1, 48_002))[None]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda rng, word: np.zeros((1, 96_000)), "only silence"),
        (lambda rng, word: np.full((1, 96_000), 0.3), "only silence"),
        (lambda rng, word: rng.normal(0, 0.01, (1, 96_000)), "only silence"),
        (lambda rng, word: rumble(rng), "only silence"),
        (lambda rng, word: in_a_room(np.ones((1, 1)), rng), "only silence"),
        (lambda rng, word: word[:, 9000:10_000], "too short"),
        (lambda rng, word: np.tile(np.pad(word, ((0, 0), (0, 30_000))), 2), "more than one"),
    ],
)
def test_a_recording_with_no_single_word_gets_a_message(
    net, spoken, write_sound, tmp_path, make, message
):
    path = write_sound(tmp_path / "a.wav", make(np.random.default_rng(0), spoken(3)))
    with pytest.raises(ValueError, match=rf"a\.wav .*{message}"):
        msnn.predict(net, sound=path)


def test_both_senses_and_a_streamed_network(net, small, written, spoken, tmp_path):
    pixels, label = written[6]
    files = {
        "image": save(Image.fromarray(pixels), tmp_path / "a.png"),
        "sound": tmp_path / "a.wav",
    }
    wavfile.write(files["sound"], 48_000, (128 + 100 * spoken(label)[0]).astype(np.uint8))
    chances = msnn.predict(net, **files)
    assert (chances.idxmax(), chances.sum()) == (label, pytest.approx(1))
    assert chances.equals(msnn.predict(net, **files))
    listener = small(msnn.load_digits("sample", sound="streamed")[0], senses="sound")
    assert msnn.predict(listener, sound=files["sound"]).index.tolist() == list(range(10))
    with pytest.raises(ValueError, match="Unknown sense for this network 'image'"):
        msnn.predict(listener, **files)
    with pytest.raises(ValueError, match="or both"):
        msnn.predict(net)
    with pytest.raises(TypeError, match="network first"):
        msnn.predict(None, **files)


def test_the_answer_names_the_networks_own_classes(small, spoken, write_sound, tmp_path):
    train = msnn.load_digits("sample")[0]
    path = write_sound(tmp_path / "a.wav", spoken(1))
    for classes, index in ((("no", "yes"), ["no", "yes"]), (("3", "7"), [3, 7])):
        net = small(replace(train[train.labels < 2], classes=classes), senses="sound")
        assert msnn.predict(net, sound=path).index.tolist() == index
        assert list(read_example(net, sound=path).tracks) == ["sound"]


def test_the_pretrained_network_is_small_and_works_with_either_sense(net, full):
    assert PRETRAINED.stat().st_size <= 5_000_000
    test = full[1][::10]
    for view, least in ((test, 0.99), (test.only("image"), 0.98), (test.only("sound"), 0.95)):
        assert msnn.evaluate(net, view) > least


def heard(net, wave, folder):
    wavfile.write(folder / "a.wav", RATE, wave)
    return msnn.predict(net, sound=folder / "a.wav")


def test_the_pretrained_network_understands_a_stranger(net, real_data, tmp_path):
    with pytest.warns(UserWarning, match="Skipped"):
        clips = grid.load("digits")[1]
    right = [
        heard(net, wave, tmp_path).idxmax() == label
        for wave, label in zip(clips.waves[::10], clips.labels[::10], strict=True)
    ]
    assert np.mean(right) > 0.7


def test_it_is_unsure_of_a_strangers_letters_and_of_a_beep(net, real_data, tmp_path):
    with pytest.warns(UserWarning, match="Skipped"):
        waves = grid.load("letters")[1].waves[::6]
    sure = 0
    for wave in waves:
        with suppress(ValueError):  # too short for a word
            sure += heard(net, wave, tmp_path).max() >= SURE
    assert sure < 0.05 * len(waves)
    beep = np.pad(np.sin(np.arange(RATE // 3) * 2 * np.pi * 440 / RATE) / 2, RATE // 4)
    assert heard(net, beep, tmp_path).max() < 0.5


def test_the_readme_gives_the_stored_scores_of_left_out_speakers():
    scores = pd.read_csv(PRETRAINED_SCORES, index_col="test").accuracy.filter(like="Left out")
    guides = ["Left out: george", "Left out: nicolas"]
    readme = " ".join((Path(__file__).parents[1] / "README.md").read_text("utf-8").split())
    assert f"{scores.drop(guides).mean():.0%} of the digits of four" in readme
    assert f"{scores[guides].mean():.0%} for the two" in readme


def test_the_reference_gives_the_stored_scores():
    sure = pd.read_csv(PRETRAINED.with_name("pretrained_confidence.csv"), index_col="test")
    stored = sure.join(pd.read_csv(PRETRAINED_SCORES, index_col="test").accuracy)
    page = (Path(__file__).parents[1] / "book/reference/data.md").read_text("utf-8")
    table = page.split("| Sure and wrong |\n")[1].split("\n\n")[0]
    for line in table.splitlines()[1:]:
        test, _, *shares = (cell.strip() for cell in line.split("|")[1:-1])
        values = stored.loc[test, ["accuracy", "sure", "sure_and_wrong"]]
        assert shares == ["" if pd.isna(value) else f"{value:.1%}" for value in values]
