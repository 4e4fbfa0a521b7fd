"""Run the full-size studies, storing each run as it finishes and skipping those already stored."""

import json
import os
import platform
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from joblib import Parallel, delayed
from llvmlite.binding import get_host_cpu_name
from tqdm.auto import tqdm

from msnn import audio, layers, learning, optimiser, results, video
from msnn.checks import check_choice, check_counts
from msnn.corpora import lips as disturbances
from msnn.corpora.lips import load_lips
from msnn.data import augment
from msnn.experiments import dubbing
from msnn.experiments.job import Job, unpack_mask
from msnn.experiments.plan import STUDIES, Study
from msnn.kernels import has_bf16
from msnn.network import Settings
from msnn.neurons import Neuron


def reproduce(
    names: Iterable[str] = (),
    folder: str | os.PathLike[str] = "msnn-results",
    *,
    seeds: int = 5,
    source: str = "full",
    jobs: int = 1,
    studies: Mapping[str, Study] = STUDIES,
) -> None:
    """Run the named studies, or all of them, into `folder`, for `msnn.load_results`."""
    offered = [name for name, study in studies.items() if source == "full" or not study.filmed]
    names, folder = list(names) or offered, Path(folder)
    for name in names:
        check_choice("experiment", name, studies)
        if name not in offered:
            raise ValueError(f"{name} needs film, which the sample lacks. Use the full data.")
    check_counts(seeds=seeds)
    # Fetched once, before workers ask for it.
    for filmed in {studies[name].filmed for name in names}:
        load_lips() if filmed else Job(source, studies[names[0]].recipe, 0, 0).data()
    if any(studies[name].masked for name in names):
        names.insert(0, "masks")
    for name in dict.fromkeys(names):  # refuse a wrong folder now, not hours from now
        _claim(folder / name, _settings(name, source, studies))
    for name in dict.fromkeys(names):
        study = studies[name]
        masks = _masks(folder) if study.masked else {}
        runs = {
            _path(folder / name, case, seed): (
                Job(source, study.recipe, seed, study.samples, masks.get(seed)),
                case,
            )
            for case in study.cases
            for seed in range(seeds)
        }
        tasks = [
            delayed(_run)(study, *run, path) for path, run in runs.items() if not path.exists()
        ]
        finished = Parallel(jobs, return_as="generator_unordered", batch_size=1)(tasks)
        for path, run in tqdm(
            finished, name, len(runs), initial=len(runs) - len(tasks), unit="run"
        ):
            results.write(path, run)


def _path(folder: Path, case: dict[str, Any], seed: int) -> Path:
    words = [f"{key}={value}" for key, value in (case | {"seed": seed}).items()]
    return folder / f"{','.join(words).replace(' ', '_')}.json"


def _masks(folder: Path) -> dict[int, torch.Tensor]:
    table = results.load_results("masks", folder).query("mask == 'union'")
    return dict(zip(table["seed"], map(unpack_mask, table["edges"]), strict=True))


def _settings(name: str, source: str, studies: Mapping[str, Study]) -> dict[str, Any]:
    """All that a study's numbers depend on, short of the code itself."""
    study = studies[name]
    constants = {
        key: value
        for module in (audio, augment, layers, learning, optimiser)
        for key, value in vars(module).items()
        if key.isupper() and isinstance(value, int | float)
    }
    settings = {"source": source, "samples": study.samples, **asdict(study.recipe)}
    for module in (video, disturbances, dubbing) if study.filmed else ():
        own = {key: value for key, value in vars(module).items() if key.isupper()}
        settings |= {f"{module.__name__}.{key}": repr(value) for key, value in own.items()}
    if study.masked:
        settings["masks"] = asdict(studies["masks"].recipe)
    return json.loads(json.dumps(settings | Neuron()._asdict() | constants))


def _claim(folder: Path, settings: dict[str, Any]) -> None:
    if not any(folder.glob(results.RUNS)):
        results.write(folder / results.SETTINGS, settings)
    stored = results.read(folder / results.SETTINGS)
    if changed := sorted(key for key in stored | settings if stored.get(key) != settings.get(key)):
        raise ValueError(
            f"{folder} holds runs made with other settings ({', '.join(changed)}). "
            "Choose another folder with --out, or delete that one."
        )


def _run(study: Study, job: Job, case: dict[str, Any], path: Path) -> tuple[Path, dict[str, Any]]:
    """One run, on any worker. Every row gets the case, the seed and the sizes."""
    recipe, tables, made_with = job.recipe, {}, _provenance()
    shared = {
        "seed": job.seed,
        "rule": recipe.rule,
        "channels": recipe.channels,
        "neurons": recipe.neurons,
        "steps": recipe.steps or Settings.steps,
        "trained_on": recipe.epochs * recipe.epoch_size,
        **case,
    }
    for name, table in study.run(job, **case).items():
        table = table.assign(**{key: value for key, value in shared.items() if key not in table})
        tables[name] = {
            key: json.loads(column.to_json(orient="values")) for key, column in table.items()
        }
    return path, {"made_with": made_with, "tables": tables}


@cache  # the code that a worker runs is the code that it first imported
def _provenance() -> dict[str, Any]:
    package = Path(audio.__file__).parent
    commit = None
    if (package.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        commit = subprocess.run(command, cwd=package, capture_output=True, text=True).stdout.strip()
    return {
        "commit": commit,
        "python": platform.python_version(),
        **{name: version(name) for name in ("msnn", "torch", "numba", "numpy")},
        "cpu": get_host_cpu_name(),
        "bf16": has_bf16(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
    }
