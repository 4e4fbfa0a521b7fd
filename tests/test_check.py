import re

import pretend_cuda
import pytest
import torch

import msnn
from msnn import cli
from msnn.kernels import cpu, has_bf16

ROW = r"(?m)^(cpu|cuda) +(\w+) +(agrees within .* ms a step|FAILS)"


@pytest.fixture
def report(monkeypatch, capsys):
    """Runs `msnn check` on a small network. Gives its status, its text, and who failed."""
    build = msnn.MSNN.for_data
    monkeypatch.setattr(msnn.MSNN, "for_data", lambda *x: build(*x, channels=1, steps=3))

    def run():
        with pytest.raises(SystemExit) as stop:
            cli.main(["check"])
        text = capsys.readouterr().out
        rows = re.findall(ROW, text)
        return stop.value.code, text, {f"{x} {y}": z != "FAILS" for x, y, z in rows}

    return run


def test_without_a_gpu(report, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    status, text, rows = report()
    assert status == 0
    assert torch.__version__.partition("+")[0] in text
    assert rows == dict.fromkeys(["cpu plain", "cpu fp32", *["cpu bf16"] * has_bf16()], True)


def test_a_wrong_cpu_kernel_fails(report, monkeypatch):
    monkeypatch.setattr(cpu.Fused, "integrate", lambda _, x, *__, **___: x.sigmoid())
    status, _, rows = report()
    assert (status, rows["cpu plain"], rows["cpu fp32"]) == (1, True, False)


def test_with_a_gpu(card, report):
    status, text, rows = report()
    assert status == 0
    assert "GPU: a pretend device" in text
    assert all(rows[f"cuda {name}"] for name in ("plain", "graph", "auto"))


def test_a_gpu_path_that_falls_back_fails(card, report, monkeypatch):
    monkeypatch.setattr(pretend_cuda.Graph, "replay", lambda _: None)
    status, text, rows = report()
    assert status == 1
    assert [name for name, agrees in rows.items() if not agrees] == ["cuda graph", "cuda auto"]
    assert "do without CUDA graphs" in text
