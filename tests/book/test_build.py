"""The checks can fail: each is shown a small book with one fault."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]


def run(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def run_pytest(*arguments, **options):
    return run("-m", "pytest", "-p", "tests.conftest", *arguments, cwd=ROOT, **options)


@pytest.fixture
def build(tmp_path, write_chapter):
    def build(*code, prose="", options=()):
        write_chapter(tmp_path / "book/intro.ipynb", *code, prose=prose)
        shutil.copytree(ROOT / "book/_static", tmp_path / "book/_static")
        shutil.copy(ROOT / "_config.yml", tmp_path)
        (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/intro\n")
        return run(ROOT / "scripts/build_book.py", "--source", tmp_path, *options)

    return build


def test_a_page_shows_what_ran_and_nbval_notices_a_change(build, tmp_path):
    result = build(
        "import warnings\nwarnings.warn('for the ' + 'builder')\nprint('ran on', DATA)",
        "from tqdm.auto import tqdm\nfor _ in tqdm(range(3), disable=False): pass",
        "import matplotlib.pyplot\nfrom msnn.plot import figure\nfigure()[0]",
        "import uuid\nprint(uuid.uuid4())",
    )
    assert result.returncode == 0, result.stderr
    site = tmp_path / "_build/html"
    article = BeautifulSoup((site / "book/intro.html").read_bytes(), "html.parser").article
    page = article.text
    assert "book/intro.html" in (site / "index.html").read_text()
    assert "ran on sample" in page
    assert page.count("DATA = ") == page.count('DATA = "sample"') == 1
    assert len(article.select("img")) == 1
    assert "it/s" not in page
    assert "for the builder" not in page
    assert "for the builder" in result.stderr
    assert 'DATA = \\"full\\"' in (site / "_sources/book/intro.ipynb").read_text()

    rerun = run_pytest("--nbval", "--nbval-current-env", "-v", tmp_path / "_build/executed")
    assert "Cell 4 PASSED" in rerun.stdout  # the figure, pixel for pixel
    assert "Cell 5 FAILED" in rerun.stdout


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        (
            "from msnn.explore import explore\nfrom msnn.plot import figure\n"
            "explore(lambda run: figure(height=1 / run)[0], run=[1, 0])",
            "ZeroDivisionError",
        ),
        ("import ipywidgets\nipywidgets.interact(lambda run: 1 / 0, run=1);", "dead in the page"),
    ],
    ids=["cell", "slider", "interact"],
)
def test_an_error_fails_the_run(build, tmp_path, code, message):
    result = build(code)
    assert result.returncode != 0
    assert message in result.stderr
    assert not (tmp_path / "_build/html").exists()


def test_one_chapter_can_run_on_the_sample_and_quote_a_file_without_a_link(build, tmp_path):
    (tmp_path / "msnn").mkdir()
    (tmp_path / "msnn/quoted.py").write_text("# a quoted line\n")
    prose = "```{literalinclude} ../msnn/quoted.py\n```"
    options = ["--data", "full", "--on-sample", "intro"]
    result = build("print('ran on', DATA)", prose=prose, options=options)
    assert result.returncode == 0, result.stderr
    page = BeautifulSoup(
        (tmp_path / "_build/html/book/intro.html").read_bytes(), "html.parser"
    ).text
    for text in ("ran on sample", 'DATA = "sample"', "a quoted line"):
        assert text in page
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))  # Windows refuses them


def test_without_the_film_its_tests_are_skipped_and_download_nothing(tmp_path):
    test = tmp_path / "test_film.py"
    test.write_text(
        "import msnn\n"
        "def test_film(real_data, monkeypatch):\n"
        "    monkeypatch.delattr('pooch.Pooch')\n"
        "    msnn.load_lips()\n"
    )
    result = run_pytest(test, env={**os.environ, "MSNN_DATA": str(tmp_path)})
    assert result.returncode == 0
    assert "1 skipped" in result.stdout


def test_a_warning_fails_the_build(build):
    result = build(prose="[A link](nowhere.md)")
    assert result.returncode != 0
    assert "nowhere.md" in result.stderr


@pytest.mark.parametrize(
    "test",
    ["def test_data(real_data): pass", "import pytest\npytest.importorskip('not_installed')"],
    ids=["test", "module"],
)
def test_a_skip_is_visible_and_fails_under_no_skips(tmp_path, test):
    (tmp_path / "test_skips.py").write_text(test)
    (tmp_path / "test_passes.py").write_text("def test_passes(): pass")
    env = {**os.environ, "MSNN_DATA": ""}
    lenient = run_pytest(tmp_path, env=env)
    assert lenient.returncode == 0
    assert "1 passed, 1 skipped" in lenient.stdout
    assert run_pytest(tmp_path, "--no-skips", env=env).returncode == 1


def test_without_a_gpu_its_tests_are_deselected(tmp_path):
    tests = "import pytest\n@pytest.mark.gpu\ndef test_gpu(): assert 0\ndef test_cpu(): pass"
    (tmp_path / "test_devices.py").write_text(tests)
    result = run_pytest(tmp_path, "--no-skips", env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 0
    assert "1 passed, 1 deselected" in result.stdout
