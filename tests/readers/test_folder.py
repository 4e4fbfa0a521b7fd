"""All on made-up files: we have no copy of TIDigits."""

import numpy as np
import pytest

import msnn
from msnn.experiments import score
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
        ("training/AnnaOne2.webm", 1, "anna"),
        ("anna/nine/take 2.ogg", 9, "anna"),
        ("ADULTS/TRAIN/MAN/AE/ZA.WAV", 0, "ae"),
        ("train/girl/bk/4b.sph", 4, "bk"),
        ("1_seven_1.wav", 7, "you"),
        ("seven/1_7_1.wav", 7, "you"),
    ],
)
def test_names(record, name, digit, speaker):
    train, _ = folder.load(record(name, f"test/{digit}_zed.wav"))
    assert (train.labels.tolist(), train.speakers.tolist()) == ([digit], [speaker])


@pytest.mark.parametrize("form", ["{}_anna_{}.wav", "digit_{}/{}.wav", "{}/take_{}.wav"])
def test_ten_takes_of_a_few_digits_are_not_mistaken_for_speakers(record, form):
    train, test = folder.load(record(*(form.format(d, t) for d in (0, 1) for t in range(10))))
    assert (np.bincount(train.labels).tolist(), test.labels.tolist()) == ([8, 8], [0, 0, 1, 1])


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
        ([], "no recording of a single word"),
        (["3_a.wav"], "each word twice"),
        (["3_a.wav", "memo 3.wav"], r"memo 3\.wav does not say which digit"),
        (["3_a.wav", "12.wav", "one two.wav"], "Mend or move 2 of"),
        (["1/3_anna.wav", "all of 4/1.wav"], "Mend or move 2 of"),
        (["1_7_1.wav", "1_7_2.wav"], r"1_7_1\.wav may start with the speaker or the digit"),
        (["1/1_7_1.wav", "01_07_2.wav", "02-7-1.wav", "7/1_7_1.wav"], "Mend or move 4 of"),
        *(
            ([form.format(who, n) for who in speakers for n in digits], "speaker or the digit")
            for form in ("{}_{}.wav", "{}/{}.wav", "{}_{}_take1.wav", "{}_m_{}_0.wav")
            for speakers, digits in (((1, 2), range(10)), ((0, 1), range(1, 10)))
        ),
        (["train/3_a.wav", "dev/3_b.wav", "test/3_c.wav"], r'3_b\.wav is not under "train"'),
        (["train_audio/3_a.wav", "eval/3_b.wav"], r'3_b\.wav is not under "train"'),
        (["train/3.wav", "train/val/3.wav"], "both train and val"),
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


def heard(data):
    """The lengths of a set's recordings, which tell the takes apart."""
    return sorted(len(data.speech.clips.waves[row]) for row in data.clip_pool)


@pytest.mark.parametrize("load", [msnn.load_digits, msnn.load_recordings])
@pytest.mark.parametrize("seed", range(3))
def test_copies_change_neither_the_sets_nor_a_later_split(
    tmp_path, write_sound, spoken, load, seed
):
    random = np.random.default_rng(seed)
    takes = {f"{d}/me_{t}": spoken(d, t) for d in (2, 6) for t in random.permutation(30)[:5]}
    for name, wave in takes.items():
        write_sound(tmp_path / f"{name}.wav", wave)
    before = [heard(data) for data in load(tmp_path)]
    for name, wave in takes.items():
        copy = random.choice([f"{name}.m4a", f"backup/{name}.wav", f"{name} copy.mp3"])
        write_sound(tmp_path / copy, np.pad(0.5 * wave, ((0, 0), (random.integers(9000), 0))))
    train, test = load(tmp_path)
    assert [heard(train), heard(test)] == before
    rest, held = train.split(0.25, seed)
    assert (len(heard(rest)), len(heard(held)), len(heard(test))) == (6, 2, 2)


@pytest.mark.parametrize("copy", ["train/3/x.wav", "train/3/x.m4a", "backup/3/x.ogg"])
def test_a_test_recording_is_not_trained_on(record, write_sound, spoken, copy):
    path = record("test/3/a.wav", "train/3/b.wav")
    before = [heard(data) for data in msnn.load_digits(path)]
    write_sound(path / copy, spoken(3, 0))
    assert [heard(data) for data in msnn.load_digits(path)] == before


def test_a_copy_under_another_word_is_refused(record, write_sound, spoken):
    write_sound((path := record("yes/a.wav", "yes/b.wav")) / "yes copy/a.wav", spoken(3, 0))
    with pytest.raises(ValueError, match=r"yes copy.a\.wav is a copy of .*yes.a\.wav"):
        msnn.load_recordings(path)


def test_val_is_the_test_set_only_if_there_is_no_other(record):
    train, test = msnn.load_digits(record("train/3_ann.wav", "val/3_bob.wav"))
    assert (train.speakers, test.speakers) == (["ann"], ["bob"])
    train, test = msnn.load_digits(record("train/3_ann.wav", "val/3_bob.wav", "test/3_cy.wav"))
    assert (train.speakers, test.speakers) == (["ann"], ["cy"])


def test_a_folder_is_read_whole_from_inside_it(record, monkeypatch):
    monkeypatch.chdir(record("ann/3.wav", "bob/3.wav") / "ann")
    assert sum(len(data.clip_pool) for data in msnn.load_digits("..")) == 2


def test_links_are_followed_but_not_back_up(record):
    path = record("mine/a/3_ann.wav", "elsewhere/3_bob.wav", "unrelated/3_cy.wav")
    for link, target in {
        "a/up": "..",
        "a/top": "../..",
        "a/here": ".",
        "b": "../elsewhere",
    }.items():
        (path / "mine" / link).symlink_to(target)
    (path / "elsewhere/back").symlink_to(path / "mine")
    assert [p.name for p in folder._recordings(path / "mine")] == ["3_ann.wav", "3_bob.wav"]


@pytest.mark.parametrize("sound", ["whole", "streamed"])
def test_any_words_train_a_network(tmp_path, write_sound, spoken, small, sound):
    for word, digit in {"yes": 6, "no": 9, "über": 2}.items():
        for take in range(10):
            name = f"{word}/{('ann', 'bob')[take % 2]}_{take}.wav"
            write_sound(tmp_path / "words" / name, spoken(digit, take))
    train, test = msnn.load_recordings(tmp_path / "words", sound=sound)
    assert (train.classes, train.speakers) == (("no", "yes", "über"), ["ann", "bob"])
    assert (np.bincount(train.labels).tolist(), test.labels.tolist()) == (
        [8] * 3,
        [0, 0, 1, 1, 2, 2],
    )
    rest, held = train.split(0.25)
    assert len({*rest.clip_pool, *held.clip_pool, *test.clip_pool}) == 30
    msnn.fit(net := small(train), train, epochs=3, epoch_size=1000)
    net.save(tmp_path / "words.msnn")
    net = msnn.load(tmp_path / "words.msnn")
    assert net.settings.classes == train.classes
    assert msnn.evaluate(net, train) > 0.8
    for view in test.with_noise(0.5, snr_db=0), test.with_talker(0.8), test.with_talker(0.8, "no"):
        assert not net.features(view)["sound"].equal(net.features(test)["sound"])
        assert score(msnn.respond(net, view).scores, view)["examples"] == 6


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["yes/a.wav", "b.wav"], r"b\.wav is in no folder of a word"),
        (["unzipped/yes/a.wav", "unzipped/no/a.wav"], "has one word, unzipped"),
        (["train/yes_1.wav", "test/yes_2.wav"], "in no folder of a word"),
        (["train/yes/a.wav", "test/no/a.wav"], "no recording of no to train on"),
    ],
)
def test_a_folder_of_words_that_cannot_be_used(record, names, message):
    with pytest.raises(ValueError, match=message):
        msnn.load_recordings(record(*names))


@pytest.mark.parametrize(("words", "talking"), [("abcdefghij", 10), (["eight", *"fghijklmn"], 1)])
def test_the_second_talker_says_eight_or_else_any_word(record, words, talking):
    train, _ = msnn.load_recordings(record(*(f"{w}/{take}.wav" for w in words for take in "ab")))
    (talker,) = train.with_talker(0.5).tracks["sound"].effects
    assert talker.words == tuple(range(talking))
