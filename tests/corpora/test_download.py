"""Both data sets, shrunk to a few made-up items and served from the loopback interface."""

import gzip
import hashlib
import io
import os
import shutil
import socket
import struct
import tarfile
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from msnn.corpora import download, fsdd, mnist
from msnn.corpora.download import DataError


class Handler(BaseHTTPRequestHandler):
    """The first part of a path says how to behave, and the rest names the file."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.requests.append(self.path)
        body = self.server.tiny.served(wrong=behaviour == "wrong")[name]
        body = {"page": b"<html>Sign in</html>", "short": body[:40]}.get(behaviour, body)
        if behaviour == "picky" and "msnn" not in self.headers["User-Agent"]:
            behaviour = "forbidden"
        if behaviour == "flaky":
            behaviour = ["busy", "cut", "busy", "good"][self.server.requests.count(self.path) - 1]
        if behaviour == "together":
            self.server.both.wait(timeout=20)
        self.send_response({"forbidden": 403, "busy": 503, "moved": 302}.get(behaviour, 200))
        self.send_header("Location", f"/good/{name}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:40] if behaviour == "cut" else body)

    def log_message(self, *args):
        pass


class TinyMnist:
    module, folder, remote = mnist, "mnist", ""
    values = np.random.default_rng(0).integers(0, 256, (3, 28, 28), dtype=np.uint8)

    def __init__(self, monkeypatch):
        md5 = {n: hashlib.md5(gzip.decompress(b)).hexdigest() for n, b in self.files().items()}
        monkeypatch.setattr(mnist, "MD5", md5)

    def files(self, wrong=False):
        files = {}
        for part, rows in (("train", self.values[:2]), ("t10k", self.values[2:])):
            images = struct.pack(">4i", 2051, *rows.shape) + (rows + wrong).tobytes()
            labels = struct.pack(">2i", 2049, len(rows)) + bytes(range(len(rows)))
            files[f"{part}-images-idx3-ubyte.gz"] = gzip.compress(images)
            files[f"{part}-labels-idx1-ubyte.gz"] = gzip.compress(labels)
        return files

    served = files

    def check(self):
        train, test = mnist.load()
        np.testing.assert_array_equal([*train.pixels, *test.pixels], self.values)
        assert (train.labels.tolist(), test.labels.tolist()) == ([0, 1], [0])
        assert train.pixels.flags.writeable


class TinyFsdd:
    module, folder, remote = fsdd, "fsdd/recordings", "fsdd.tar.gz"
    values = np.random.default_rng(0).integers(-9999, 9999, (3, 500), dtype=np.int16)

    def __init__(self, monkeypatch):
        self.clips = {f"{d}_theo_{t}.wav": (d, "theo", t) for d, t in [(3, 5), (3, 10), (7, 4)]}
        joined = b"".join(body for _, body in sorted(self.files().items()))
        monkeypatch.setattr(fsdd, "CLIPS", self.clips)
        monkeypatch.setattr(fsdd, "SHA256", hashlib.sha256(joined).hexdigest())

    def files(self, wrong=False):
        files = {}
        for name, row in zip(self.clips, self.values, strict=True):
            with wave.open(buffer := io.BytesIO(), "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes((row + wrong).tobytes())
            files[name] = buffer.getvalue()
        return files

    def served(self, wrong=False):
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
            for name, body in {**self.files(wrong), "../notes.txt": b"not a clip"}.items():
                member = tarfile.TarInfo(f"dataset-1.0.10/recordings/{name}")
                member.size = len(body)
                archive.addfile(member, io.BytesIO(body))
        return {self.remote: buffer.getvalue()}

    def check(self):
        train, test = fsdd.load()
        np.testing.assert_array_equal(train.waves + test.waves, self.values / 32768)
        assert (train.labels.tolist(), test.labels.tolist()) == ([3, 3], [7])


@pytest.fixture(params=[TinyMnist, TinyFsdd])
def tiny(request, monkeypatch, tmp_path):
    tiny = request.param(monkeypatch)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.tiny, server.requests, server.both = tiny, [], threading.Barrier(2)

    def serve(*behaviours, port=server.server_port):
        addresses = [f"http://127.0.0.1:{port}/{how}/{tiny.remote}" for how in behaviours]
        monkeypatch.setattr(tiny.module, "ADDRESSES", addresses)

    serve("good")
    tiny.serve, tiny.requests, tiny.home = serve, server.requests, tmp_path / "data" / tiny.folder
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("MSNN_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(download.pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield tiny
    server.shutdown()
    server.server_close()


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "behaviours", [["good"], ["moved"], ["picky"], ["flaky"], ["forbidden", "wrong", "good"]]
)
def test_downloads_once_and_keeps_only_the_data(tiny, tmp_path, behaviours):
    tiny.serve(*behaviours)
    tiny.check()
    tiny.requests.clear()
    tiny.check()
    assert not tiny.requests
    assert files_in(tmp_path / "data") == sorted(tiny.home / name for name in tiny.files())


def test_downloaded_files_are_as_readable_as_any_new_file(tiny, tmp_path):
    tiny.check()
    (tmp_path / "new").touch()
    modes = {path.stat().st_mode for path in files_in(tiny.home)}
    assert modes == {(tmp_path / "new").stat().st_mode}


def test_without_msnn_data_the_cache_folder_is_used(tiny, tmp_path, monkeypatch):
    monkeypatch.delenv("MSNN_DATA")
    tiny.check()
    assert len(files_in(tmp_path / "cache" / tiny.folder)) == len(tiny.files())


def test_an_empty_folder_is_filled(tiny):
    tiny.home.mkdir(parents=True)
    tiny.check()


@pytest.mark.parametrize("behaviour", ["busy", "cut", "short", "page", "wrong", "offline"])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(tiny, tmp_path, behaviour):
    tiny.serve(behaviour)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # bound but not listening, so it refuses connections
        if behaviour == "offline":
            tiny.serve(behaviour, port=deaf.getsockname()[1])
        with pytest.raises(DataError, match=r'(?s)not download.*MSNN_DATA.*load_digits\("sample"'):
            tiny.module.load()
    assert not files_in(tmp_path)
    tiny.serve("good")
    tiny.check()


def test_two_downloads_at_once_both_succeed(tiny):
    tiny.serve("together")
    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(tiny.check), pool.submit(tiny.check)]:
            job.result()
    assert list(tiny.home.parent.iterdir()) == [tiny.home]


def test_files_placed_by_hand_are_only_read(tiny, tmp_path):
    tiny.home.mkdir(parents=True)
    for name, body in {**tiny.files(), ".DS_Store": b""}.items():
        (tiny.home / name).write_bytes(body)
    paths = [tmp_path / "data", *(tmp_path / "data").rglob("*")]
    for path in paths:
        os.utime(path, (1, 1))
    tiny.check()
    assert not tiny.requests
    assert {path.stat().st_mtime for path in paths} == {1}


@pytest.mark.parametrize("harm", ["missing", "cut", "wrong"])
def test_damage_is_refused_though_the_cache_is_warm(tiny, harm):
    tiny.check()
    tiny.requests.clear()
    name, body = next(iter(tiny.files(wrong=True).items()))
    if harm == "missing":
        (tiny.home / name).unlink()
    else:
        (tiny.home / name).write_bytes(body[:40] if harm == "cut" else body)
        os.utime(tiny.home / name, (1, 1))  # a coarse clock might not have ticked
    with pytest.raises(DataError, match="damaged or incomplete") as refusal:
        tiny.module.load()
    assert str(tiny.home) in str(refusal.value)
    if harm == "missing" or tiny.module is mnist:  # FSDD has one checksum for all its clips
        assert name in str(refusal.value)
    assert not tiny.requests


@pytest.mark.parametrize(
    "harm",
    [lambda b: b"", lambda b: b[:-99], lambda b: b[:2000] + bytes(9) + b[2009:], lambda b: b"text"],
)
def test_a_damaged_cache_is_made_again_and_then_used(tiny, tmp_path, monkeypatch, harm):
    tiny.check()
    (cache,) = files_in(tmp_path / "cache")
    cache.write_bytes(harm(cache.read_bytes()))
    tiny.check()
    monkeypatch.setattr(tiny.module, "_decode", lambda folder: pytest.fail("decoded again"))
    tiny.check()


def test_a_cache_that_cannot_be_written_is_only_a_warning(tiny, tmp_path):
    tiny.check()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    with pytest.warns(UserWarning, match="decoded again"):
        tiny.check()
