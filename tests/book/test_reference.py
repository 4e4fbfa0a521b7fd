"""The reference pages against the package: their examples run, and they leave out no argument."""

import ast
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import msnn
import msnn.experiments

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "book" / "reference"


def test_the_researchers_page_runs_and_each_of_its_networks_learns(
    real_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("MSNN_DATA", str(real_data.resolve()))
    monkeypatch.chdir(tmp_path)
    page, names = (REFERENCE / "research.md").read_text(), {"__name__": "__main__"}
    blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(blocks) == 8
    for block in blocks:
        exec(block, names)
        assert msnn.evaluate(names["net"], names["test"]) > 0.7, block  # chance is 0.5


def described():
    """Each function, class and method that the API page shows, by name."""
    page, found = (REFERENCE / "api.md").read_text(), {}
    pattern = r"\.\. auto(function|class|module):: ([\w.]+)(\(\))?\n((?:   .*\n)*)"
    for kind, name, is_unsigned, options in re.findall(pattern, page):
        thing, members = pkgutil.resolve_name(name), re.sub(r":[\w-]+:", "", options)
        public = [x for x in vars(thing) if x[0] != "_"] if "imported-members" in options else []
        members = re.findall(r"\w+", members) or public
        found |= {} if kind == "module" or is_unsigned else {name: thing}
        fields = getattr(thing, "__dataclass_fields__", {})  # a class may have no value for these
        found |= {f"{name}.{x}": getattr(thing, x) for x in members if x not in fields}
    return {name: thing for name, thing in found.items() if callable(thing)}


def test_the_api_page_shows_every_public_name():
    page = (REFERENCE / "api.md").read_text()
    assert [name for name in msnn.__all__ if not re.search(rf":: msnn\.{name}\b", page)] == []


@pytest.mark.parametrize(("name", "thing"), described().items(), ids=list(described()))
def test_every_argument_and_return_value_is_described(name, thing):
    text, signature = inspect.getdoc(thing), inspect.signature(thing)
    if name.startswith("msnn.learning."):  # the page opens with what all the rules share
        text += msnn.learning.__doc__
    arguments = [x for x in signature.parameters if x != "self"]
    if inspect.isclass(thing):  # the page shows the comment on a field
        text += "".join(re.findall(r"\n    (\w+:) .*#: ", inspect.getsource(thing)))
    elif signature.return_annotation not in (None, "None"):
        assert re.search(r"\b[Rr]eturns?\b", text)
    if name.startswith("msnn.Dataset.") and arguments[:1] == ["data"]:
        del arguments[0]  # a function of msnn.speech.views, which serves as a method
    assert [x for x in arguments if not re.search(rf"`{x}`|\b{x}(, \w+)*:", text)] == []


def test_modules_import_only_from_their_own_row_and_those_above():
    table = (REFERENCE / "contributing.md").read_text().split("## Architecture")[1]
    rows = re.findall(r"^\| (`.*?) \|", table, re.M)
    level = {name: n for n, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}
    for path in (ROOT / "msnn").rglob("*.py"):
        own = path.relative_to(ROOT / "msnn").parts[0].removesuffix(".py")
        for node in [] if own.startswith("__") else ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("msnn"):
                for name in node.names:
                    other = f"{node.module}.{name.name}".split(".")[1]
                    if other in msnn.__all__:
                        other = getattr(msnn, other).__module__.split(".")[1]
                    assert level[other] <= level[own], f"{path.name} imports {other}"
