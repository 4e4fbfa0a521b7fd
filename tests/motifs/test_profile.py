import io
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import comb, perm

import numpy as np
import pytest
import torch
from scipy import sparse

from msnn.motifs import MOTIF_EDGES, motif_census, motif_profile, random_mask, rewire
from msnn.motifs import profile as profiling

NULLS = ["paper", "density", "degree"]
LABELLINGS = np.array([3, 3, 6, 6, 6, 6, 2, 3, 3, 3, 6, 6, 1])
EDGES = np.array([len(edges) for edges in MOTIF_EDGES.values()])


@pytest.mark.parametrize(("null", "density"), [("paper", 0.1), ("density", 0.1), ("density", 0.75)])
def test_null_means_match_theory(null, density):
    mask = random_mask(70, density)
    places, edges = 70 * 69, int(mask.sum())
    chance = np.array([perm(edges, k) * perm(places - edges, 6 - k) for k in EDGES], float)
    chance = 1 / 64 if null == "paper" else chance / perm(places, 6)
    profile = motif_profile(mask, null, samples=1000)
    error = profile["mean"] - comb(70, 3) * LABELLINGS * chance
    assert (error.abs() < 4 * profile["sd"] / 1000**0.5).all()


def test_degree_null_is_made_of_rewirings():
    mask = random_mask(30, 0.3)
    profile = motif_profile(mask, samples=200)
    direct = np.mean([motif_census(rewire(mask, seed)) for seed in range(200)], axis=0)
    assert ((profile["mean"] - direct).abs() < 0.4 * profile["sd"]).all()


@pytest.mark.parametrize("null", ["density", "degree"])
def test_planted_cycles_stand_out(null):
    mask = torch.block_diag(*[torch.eye(3).roll(1, 0)] * 20)
    cycle = motif_profile(mask, null, samples=99).loc["030C"]
    assert cycle["z"] == pytest.approx((20 - cycle["mean"]) / cycle["sd"])
    assert cycle["z"] > 10
    assert cycle[["count", "frequency", "p", "plausible"]].tolist() == [20, 1, 0.01, 0.99]


def test_the_papers_null_mistakes_density_for_structure():
    mask = random_mask(60, 0.75)
    z = {null: motif_profile(mask, null, samples=100).loc["300", "z"] for null in NULLS}
    assert z["paper"] > 20
    assert max(abs(z["density"]), abs(z["degree"])) < 3


@pytest.mark.parametrize("null", ["density", "degree"])
def test_p_is_calibrated_on_random_graphs(null):
    p = [motif_profile(random_mask(14, 0.4, s), null, 19, s)["p"] for s in range(60)]
    assert 0.1 < (np.array(p) <= 0.25).mean() < 0.3


@pytest.mark.parametrize("null", ["density", "degree"])
@pytest.mark.parametrize("graph", [np.zeros((0, 0)), [[0]], np.zeros((9, 9)), np.ones((9, 9))])
def test_a_count_that_the_null_fixes_is_no_evidence(graph, null):
    profile = motif_profile(graph, null, samples=5)
    assert (profile[["sd", "z", "plausible"]] == 0).all(axis=None)
    assert (profile["p"] == 1).all()


def test_a_motif_that_the_null_never_makes_has_a_finite_z():
    mask = torch.block_diag(torch.ones(3, 3), torch.zeros(97, 97))
    assert motif_profile(mask, "density", samples=100).loc["300", ["sd", "z"]].tolist() == [0, 10]


@pytest.mark.parametrize("null", NULLS)
def test_the_seed_alone_decides_the_result(null, monkeypatch):
    def run(threads, seed):
        monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
        return motif_profile(random_mask(20, 0.3), null, samples=330, seed=seed)

    assert run(1, seed=1).equals(run(3, seed=1))
    assert not run(1, seed=1).equals(run(1, seed=2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"null": "uniform"}, "'paper', 'density', 'degree'"),
        ({"samples": 1}, "at least 2"),
        ({"samples": 2.5}, "whole number"),
        ({"graph": sparse.eye_array(5001)}, "at most 5,000 nodes"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        motif_profile(**{"graph": np.ones((3, 3))} | arguments)


@pytest.mark.parametrize(
    ("quiet", "progress", "shown"), [(0, True, True), (0, False, False), (999, True, False)]
)
def test_only_a_long_run_shows_a_bar(monkeypatch, quiet, progress, shown):
    screen = io.StringIO()
    bar = {"file": screen, "mininterval": 0, "disable": False}
    monkeypatch.setattr(profiling, "thread_map", partial(profiling.thread_map, **bar))
    monkeypatch.setattr(profiling, "QUIET_SECONDS", quiet)
    motif_profile(random_mask(10, 0.3), "density", samples=250, progress=progress)
    assert ("/3 " in screen.getvalue()) == bool(screen.getvalue()) == shown


def test_an_interrupt_drops_the_batches_that_have_not_started(monkeypatch):
    batches, stopping = [], threading.Event()

    class Pool(ThreadPoolExecutor):
        def shutdown(self, **options):
            super().shutdown(**options | {"wait": False})
            stopping.set()
            super().shutdown()

    def count(graphs):  # the first batch is interrupted, and others last until the pool stops
        batches.append(graphs)
        if len(batches) == 1:
            raise KeyboardInterrupt
        stopping.wait()

    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    monkeypatch.setattr("concurrent.futures.ThreadPoolExecutor", Pool)
    monkeypatch.setattr(profiling, "count_motifs", count)
    with pytest.raises(KeyboardInterrupt):
        motif_profile(random_mask(10, 0.3), "density", samples=5000)
    assert len(batches) <= 2


def test_importing_compiles_nothing():
    script = """
from msnn.motifs import census, nulls
for module in census, nulls:
    print(*(len(f.signatures) for f in vars(module).values() if hasattr(f, "signatures")))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert set(run.stdout.split()) == {"0"}
