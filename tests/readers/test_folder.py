"""All on made-up files: we have no copy of TIDigits."""

import numpy as np
import pytest

import msnn
from msnn.readers import folder


@pytest.fixture
def record(tmp_path, write_sound, spoken):
    def record(*names):
        for take, name in enumerate(names):
            write_sound(tmp_path / name, spoken(3, take))
        return tmp_path

    return record


@pytest.mark.parametrize(
    ("name", "digit", "speaker"),
    [
        ("3_anna_7.wav", 3, "anna"),
        ("Anna Three (2).M4A", 3, "anna"),
        ("1_three.wav", 3, "you"),
        ("7.flac", 7, "you"),
        ("zoë/0-1.mp3", 0, "zoë"),
        ("01/2_01_0.wav", 2, "you"),
        ("5/1.wav", 5, "you"),
        ("digit_5/1.wav", 5, "you"),
        ("Sixes/01.wav", 6, "you"),
        ("speaker2/3.wav", 3, "speaker2"),
        ("training/AnnaOne2.mov", 1, "anna"),
        ("anna/nine/take 2.ogg", 9, "anna"),
        ("ADULTS/TRAIN/MAN/AE/ZA.WAV", 0, "ae"),
        ("test/girl/bk/4b.sph", 4, "bk"),
    ],
)
def test_names(tmp_path, name, digit, speaker):
    assert folder._name(tmp_path / name, tmp_path) == (digit, speaker)


def test_tidigits_keeps_its_split_and_only_single_digits(record):
    path = record(
        *(f"train/man/ae/{name}.sph" for name in ("1a", "1b", "za", "oa", "12a", "1zo5b")),
        *("test/woman/ak/1a.sph", "test/boy/bc/zb.sph"),
    )
    train, test = msnn.load_digits(path)
    assert (train.speakers, test.speakers) == (["ae"], ["ak", "bc"])
    assert train.speech.labels.tolist() == [1, 1, 0]
    assert set(train.labels) == set(test.labels) == {0, 1}


def test_a_folder_trains_a_network_and_shares_no_clip_with_its_test(
    tmp_path, write_sound, spoken, small
):
    for digit in (2, 6):
        for take in range(10):
            for copy in ("", " copy"):
                write_sound(tmp_path / f"{digit}_me_{take}{copy}.wav", spoken(digit, take))
    (tmp_path / "._2_me_0.wav").write_text("left by a Mac")
    (tmp_path / "notes.txt").write_text("not a recording")
    train, test = (data.only("sound") for data in msnn.load_digits(str(tmp_path)))
    trained, tested = ({w.tobytes() for w in data.speech.clips.waves} for data in (train, test))
    assert (len(trained), len(tested), trained & tested) == (16, 4, set())
    msnn.fit(net := small(train), train, epochs=2)
    assert msnn.evaluate(net, test) > 0.9


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no recording of a single digit"),
        (["3_a.wav"], "each digit twice"),
        (["3_a.wav", "memo 3.wav"], r"memo 3\.wav does not say which digit"),
        (["3_a.wav", "12.wav", "one two.wav"], "Mend or move 2 of"),
        (["1/3_anna.wav", "all of 4/1.wav"], "Mend or move 2 of"),
        (["training/3.wav", "val/4.wav"], "no recording of 4 to train on"),
    ],
)
def test_a_folder_that_cannot_be_used(record, names, message):
    with pytest.raises(ValueError, match=message):
        msnn.load_digits(record(*names))


def test_a_silent_recording_is_named(record, write_sound):
    path = record("3_a.wav", "3_b.wav")
    write_sound(path / "3_c.wav", np.zeros((1, 48_000)))
    with pytest.raises(ValueError, match=r"3_c\.wav holds only silence"):
        msnn.load_digits(path)
