"""What tests may need from the machine: real data, a browser, a GPU."""

import os
import shutil
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if a test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a CUDA GPU, and is deselected without one")


def pytest_collection_modifyitems(config, items):
    needing_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if needing_gpu:
        import torch

        if not torch.cuda.is_available():
            items[:] = [item for item in items if item not in needing_gpu]
            config.hook.pytest_deselected(items=needing_gpu)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if skipped and session.config.getoption("--no-skips"):
        reporter.write_line(f"\n--no-skips: {len(skipped)} skipped, so the run fails", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests download any that it lacks, except GRID's 424 MB."""
    if not os.environ.get("MSNN_DATA"):
        pytest.skip("needs real data: set MSNN_DATA to its folder")
    folder = Path(os.environ["MSNN_DATA"]).expanduser()
    with pytest.MonkeyPatch.context() as patch:
        if not any(folder.glob("grid/*")):
            reason = "needs GRID in MSNN_DATA: call msnn.load_lips() once"
            patch.setattr("msnn.corpora.grid.load", lambda words: pytest.skip(reason))
        yield folder


@pytest.fixture(scope="session")
def reference(real_data):
    """Finds a table in the data folder that only tests use, and that nothing downloads."""

    def find(name):
        if not (real_data / name).exists():
            pytest.skip(f"needs {name} in MSNN_DATA")
        return real_data / name

    return find


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("needs a browser: put chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """A fresh Chromium tab."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def card():
    """A pretend CUDA device, which counts what it is asked to do."""
    import pretend_cuda

    with pretend_cuda.plugged_in() as card:
        yield card


@pytest.fixture(scope="session")
def sample():
    """The embedded training and test sets."""
    import msnn

    return msnn.load_digits("sample")


@pytest.fixture(scope="session")
def full(real_data):
    """MNIST + FSDD."""
    import msnn

    return msnn.load_digits("full")


@pytest.fixture(scope="session")
def write_sound():
    """Writes (channels, samples) floats at 48 kHz, in the format that the path's suffix names."""
    import av

    codecs = {"wav": "pcm_s24le", "m4a": "aac", "ogg": "libopus", "webm": "libopus"}

    def write(path, wave):
        path.parent.mkdir(parents=True, exist_ok=True)
        if (suffix := path.suffix[1:].lower()) == "sph":
            header = (
                f"NIST_1A\n   1024\nchannel_count -i {len(wave)}\nsample_count -i {wave.shape[1]}\n"
                "sample_rate -i 48000\nsample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
            )
            path.write_bytes(header.encode().ljust(1024) + (wave.T * 32767).astype("<i2").tobytes())
            return path
        layout = ("mono", "stereo")[len(wave) - 1]
        frame = av.AudioFrame.from_ndarray(wave.astype("f", order="C"), "fltp", layout)
        frame.sample_rate, frame.pts = 48_000, 0
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codecs.get(suffix, suffix), rate=48_000, layout=layout)
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return write


@pytest.fixture(scope="session")
def spoken(sample):
    """Gives a synthetic test clip of a digit, as (1, samples) at 48 kHz."""
    from scipy.signal import resample_poly

    clips = sample[1].speech.clips
    return lambda digit, take=0: resample_poly(
        clips.select(clips.labels == digit).waves[take], 6, 1
    )[None]


@pytest.fixture
def small(sample):
    """Makes a small untrained two-sense M-SNN."""
    import msnn

    def make(data=sample[0], **settings):
        settings = {"mask": msnn.random_mask(30, 0.5), "channels": 3} | settings
        return msnn.MSNN.for_data(data, **settings)

    return make
