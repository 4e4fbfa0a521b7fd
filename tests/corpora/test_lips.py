import io
import re
import zipfile
from unittest.mock import Mock

import av
import numpy as np
import pytest
import torch

import msnn
from msnn import video
from msnn.corpora import grid
from msnn.corpora.lips import load_folds

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")


@pytest.fixture(scope="module")
def digits(real_data):
    return msnn.load_lips("digits")


@pytest.mark.parametrize(("words", "place"), [("letters", 3), ("digits", 4)])
def test_folds_test_each_sentence_once_under_its_own_label(real_data, words, place):
    with pytest.warns(UserWarning, match="Skipped") as caught:
        folds = load_folds(words)
    names = folds[0][0].tracks["lips"].signal.film.sentences
    assert sorted(np.concatenate([test.tracks["lips"].rows for _, test in folds])) == list(
        range(len(names))
    )
    assert len(names) > 980
    named = re.findall(r"(\w{6}) \(", "".join(str(warning.message) for warning in caught))
    assert sorted([*names, *named]) == list(grid._videos(real_data / "grid"))
    for train, test in folds:
        assert not set(train.clip_pool) & set(test.clip_pool)
        assert np.array_equal(test.tracks["lips"].rows, test.clip_rows)
        spelled = [name[place].upper() for name in names[test.tracks["lips"].rows]]
        spelled = ["0" if (words, x) == ("digits", "Z") else x for x in spelled]
        assert [test.classes[label] for label in test.labels] == spelled
        assert np.ptp(np.bincount(test.labels)) <= 2


def test_a_word_is_cut_exactly(digits):
    film, clips = digits[0].tracks["lips"].signal.film, digits[0].speech.clips
    _, start, end = grid.locate(film.sentences[0], "digits")
    assert len(clips.waves[0]) == pytest.approx(8000 * (end - start), abs=1)
    assert np.diff(film.spans[0]) == pytest.approx(25 * (end - start))


@pytest.mark.parametrize("seed", range(5))
def test_features_never_look_outside_the_word(seed):
    rng = np.random.default_rng(seed)
    start, end = rng.uniform(2, 3), rng.uniform(4, 9)
    frames, spans = torch.tensor(rng.random((1, 12, 24, 32), "f")), torch.tensor([[start, end]])
    other = frames.clone()
    other[:, :2], other[:, int(end) + 1 :] = 9, 9
    a, b = (
        video.describe(x, spans.float(), 14, 3, np.random.default_rng(0)) for x in (frames, other)
    )
    assert torch.equal(a, b)
    assert a.std(2).min() > 0


def test_the_lips_are_found_and_noses_aligned():
    face = np.full((288, 360, 3), 120.0)
    face[205:215, 150:180, 0] = 200
    assert video.find_lips(face) == pytest.approx((210, 165), abs=1)
    texture = np.random.default_rng(0).random((128, 128))
    moves = np.array([[0, 0]] * 4 + [[3, -2], [-5, 4]])
    shifts = video.stabilise([np.roll(texture, move, (0, 1)) for move in moves])
    assert (shifts - shifts[0]).tolist() == moves.tolist()


def test_a_split_keeps_each_sentence_whole(digits):
    rest, held = digits[0].split(0.2)
    assert len(rest) + len(held) == len(digits[0])
    assert not set(rest.clip_pool) & set(held.clip_pool)
    assert np.array_equal(held.tracks["lips"].rows, held.clip_rows)


def test_partners_hear_the_same_mixture_and_say_different_words(digits):
    pairs = digits[1].with_partners()
    assert len(pairs) > 0.9 * len(digits[1])
    assert (pairs.labels[::2] != pairs.labels[1::2]).all()
    waves = pairs.waveforms()
    assert torch.equal(waves[::2], waves[1::2])


@pytest.mark.parametrize(
    ("delay", "late", "early"), [(80, "sound", "lips"), (-80, "lips", "sound")]
)
def test_a_delay_shifts_one_sense_and_loses_nothing(digits, delay, late, early):
    net, data = msnn.MSNN.for_data(digits[0], neurons=2), digits[1][:3]
    net.train()(**net.encode(digits[0][:50]))
    plain, delayed = net.features(data), net.features(data.with_delay(delay))
    assert torch.equal(delayed[late][:, 4:], plain[late])  # 80 ms of a digit's 270, in 14 steps
    assert torch.equal(delayed[early][:, :-4], plain[early])
    for waiting, sense in ((delayed[late][:, :4], late), (delayed[early][:, -4:], early)):
        assert waiting.any()
        assert (waiting == net.pathways[sense].centre).all()
    assert net(**net.encode(data.with_delay(delay))).hidden.shape[0] == 18


def test_only_training_is_varied_and_own_noise_replaces_the_usual(digits):
    data = digits[0][:20]
    assert torch.equal(data.waveforms(0), data.waveforms(1))
    assert not torch.equal(data.for_training().waveforms(), data.waveforms())
    assert torch.equal(data.with_augmentation(0).for_training().waveforms(), data.waveforms())
    noisy = data.with_noise(snr_db=5)
    assert torch.equal(noisy.for_training().waveforms(), noisy.waveforms())


def test_lips_are_read_with_the_defaults_and_the_network_can_be_saved(digits, tmp_path):
    net = msnn.MSNN.for_data(digits[0], senses="lips")
    msnn.fit(net, digits[0], epochs=15)
    net.save(tmp_path / "lips.msnn")
    assert msnn.evaluate(msnn.load(tmp_path / "lips.msnn"), digits[1]) > 0.92


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: msnn.load_lips("words"), "'letters', 'digits'"),
        (lambda d: msnn.load_lips(fold=5), "0, 1, 2, 3, 4"),
        (lambda d: d.with_dubbing("B"), "Unknown digit or word"),
        (lambda d: d.with_dubbing(3).split(0.2), "Split first"),
        (lambda d: d.with_delay(np.nan), "A delay needs"),
        (lambda d: msnn.load_digits("sample")[0].with_delay(40), "needs film"),
        (lambda d: d[d.labels == 3].with_partners(), "different words"),
    ],
)
def test_bad_requests(digits, call, message):
    with pytest.raises(ValueError, match=message):
        call(digits[0])


def blank_clip():
    with av.open(buffer := io.BytesIO(), "w", "mpeg") as container:
        stream = container.add_stream("mpeg1video", video.FRAME_RATE, width=360, height=288)
        frame = np.zeros((288, 360, 3), np.uint8)
        for _ in range(grid.FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode(None))
    return buffer.getvalue()


@pytest.fixture
def archives(real_data, tmp_path, monkeypatch):
    """Stands in for Zenodo, with six of GRID's original clips. Gives their bytes by name."""
    clips = {path.stem: path.read_bytes() for path in sorted(real_data.glob("grid/s1/*.mpg"))[:6]}
    if len(clips) < 6:
        pytest.skip("needs six of GRID's original .mpg clips in MSNN_DATA")

    def download(address, path):
        with zipfile.ZipFile(path, "w") as archive:
            for name, clip in clips.items():
                if address.endswith("s1.zip"):
                    archive.writestr(f"s1/{name}.mpg", clip)
                    archive.writestr(f"__MACOSX/s1/._{name}.mpg", "junk")
                else:
                    aligned = real_data / f"grid/alignments/s1/{name}.align"
                    archive.write(aligned, f"alignments/s1/{name}.align")
                    archive.writestr(f"alignments/s11/{name}.align", "another talker's")
        return path

    monkeypatch.setattr(grid, "download", download)
    monkeypatch.setattr(grid, "SENTENCES", 3)
    monkeypatch.setenv("MSNN_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("msnn.corpora.download.cache_folder", lambda: tmp_path / "cache")
    return clips


def test_the_archives_are_unpacked_and_damaged_clips_named(archives):
    cut, junk, blank, *whole = archives
    archives |= {cut: archives[cut][:200_000], junk: b"not a film", blank: blank_clip()}
    reasons = rf"3 GRID clips: {cut} \(short\), {junk} \(unreadable\), {blank} \(blank frames\)"
    with pytest.warns(UserWarning, match=reasons):
        film, _ = grid.load("letters")
    assert [grid.WORDS["letters"][label] for label in film.labels] == [name[3] for name in whole]


def test_a_copy_with_too_few_sentences_is_refused(archives, tmp_path):
    for name in list(archives)[2:]:
        archives[name] = b"not a film"
    with pytest.raises(msnn.DataError, match=r"only 2 of 3 sentences can be read.*unreadable"):
        grid.load("digits")
    assert not list((tmp_path / "data").iterdir())


def test_a_fresh_download_is_decoded_only_once(archives, monkeypatch):
    decode = Mock(wraps=grid._decode)
    monkeypatch.setattr(grid, "_decode", decode)
    assert [len(grid.load(words)[0].labels) for words in grid.WORDS] == [6, 6]
    decode.assert_called_once()


def test_a_cut_off_archive_leaves_nothing(archives, tmp_path, monkeypatch):
    def download(address, path, whole=grid.download):
        path.write_bytes(whole(address, path).read_bytes()[:5000])
        return path

    monkeypatch.setattr(grid, "download", download)
    with pytest.raises(msnn.DataError, match="not a zip file"):
        grid.load("digits")
    assert not list((tmp_path / "data").iterdir())


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(video, "HEIGHT", 40), (video, "SEARCH", np.s_[20:100, 110:220]), (grid, "DROP", 6)],
)
def test_the_cache_follows_the_crop(archives, monkeypatch, module, name, value):
    for spare in list(archives)[3:]:
        del archives[spare]
    before = grid.load("digits")[0].frames
    monkeypatch.setattr(module, name, value)
    assert not np.array_equal(grid.load("digits")[0].frames, before)
