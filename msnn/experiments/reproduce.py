"""Run the full-size studies, storing each run as it finishes and skipping those already stored."""

import json
import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from importlib import import_module
from importlib.metadata import version
from itertools import product
from numbers import Real
from pathlib import Path
from threading import Thread
from typing import Any

import torch
from joblib import Parallel, delayed
from llvmlite.binding import get_host_cpu_name
from tqdm.auto import tqdm

from msnn import Neuron, load_digits, load_lips, results
from msnn.checks import check_choice, check_counts
from msnn.experiments.claims import STUDIES
from msnn.experiments.job import Job, Study, unpack_mask
from msnn.kernels import has_bf16
from msnn.network import Settings

# By module, the constants that every study depends on.
SHARED = {
    "msnn.audio": "RATE COEFFICIENTS BANDS WINDOW BLOCK SILENCE_DB FLOOR",
    "msnn.speech": "FRAMES TIMING RESPONSE",
    "msnn.data.signals": "DISTORTION",
    "msnn.layers": "MEMORY FILTER_BOUND",
    "msnn.learning": "TARGET_RATE TARGET_SHARE",
    "msnn.optimiser": "WARM_UP",
    "msnn.evaluation": "BATCH",
    "msnn.motifs.nulls": "TRADES_PER_NODE",
}


def reproduce(
    names: Iterable[str] = (),
    folder: str | os.PathLike[str] = "msnn-results",
    *,
    seeds: int = 5,
    source: str = "full",
    jobs: int = 1,
    studies: Mapping[str, Study] = STUDIES,
) -> None:
    """Run the `studies` with these `names`, or all of them, into `folder`, for `load_results`.

    Each case gets that many `seeds`, `jobs` runs at a time. `source` is as in `load_digits`.
    """
    offered = [name for name, study in studies.items() if source == "full" or not study.filmed]
    names, folder = list(names) or offered, Path(folder).expanduser()
    for name in names:
        check_choice("experiment", name, studies)
        if name not in offered:
            raise ValueError(f"{name} needs film, which the sample lacks. Use the full data.")
    check_counts(seeds=seeds)
    for filmed in {studies[name].filmed for name in names}:
        load_lips() if filmed else load_digits(source)  # once, before workers ask for it
    if any(studies[name].masked for name in names):
        names.insert(0, "masks")
    for name in names:  # refuse a wrong folder now, not hours from now
        _guard(folder / name, settings_of(name, source, studies))
    options = {"return_as": "generator_unordered", "batch_size": 1}
    parallel = Parallel(jobs, initializer=_end_with, initargs=(os.getpid(),), **options)
    for name in dict.fromkeys(names):
        study, tasks, total = studies[name], [], len(studies[name].cases) * seeds
        for case, seed in product(study.cases, range(seeds)):
            if not results.read_if_whole(path := _path(folder / name, case, seed)):
                mask = _union_mask(folder, seed) if study.masked else None
                job = Job(source, study.recipe, seed, study.samples, mask)
                tasks.append(delayed(_run)(study, job, case, path, os.getenv("MSNN_DEVICE", "")))
        for path, run in tqdm(parallel(tasks), name, total, initial=total - len(tasks), unit="run"):
            results.write(path, run)


def settings_of(name: str, source: str, studies: Mapping[str, Study]) -> dict[str, Any]:
    """Return the settings of the one of `studies` with this `name`, on the data `source`."""
    study = studies[name]
    settings = {"source": source, "samples": study.samples, **asdict(study.recipe)}
    if study.masked:
        settings["masks"] = asdict(studies["masks"].recipe)
    for module, names in (*SHARED.items(), *study.constants.items()):
        values = {name: getattr(import_module(module), name) for name in names.split()}
        settings |= {name: x if isinstance(x, Real) else repr(x) for name, x in values.items()}
    return settings | Neuron()._asdict()


def _guard(folder: Path, settings: dict[str, Any]) -> None:
    """Record the `settings` in a study's `folder`, unless it holds runs made with others."""
    if not any(folder.glob(results.RUNS)):
        results.write(folder / results.SETTINGS, settings)
    stored = results.read(folder / results.SETTINGS)
    stored = _from_version_1(stored, folder.name) if stored["format"] == 1 else stored
    if changed := [key for key, x in settings.items() if stored.get(key) not in (x, repr(x))]:
        raise ValueError(
            f"{folder} holds runs made with other settings ({', '.join(sorted(changed))}). "
            "Choose another folder with --out, or delete that one."
        )


def _from_version_1(old: dict[str, Any], study: str) -> dict[str, Any]:
    """Version 1 named constants by module, and left out some, which had the published values."""
    old.pop("msnn.video.COEFFICIENTS", None)  # follows from the others, and would hide the sound's
    new = {key.split(".")[-1].lstrip("_"): value for key, value in old.items()}
    new["RESPONSE"] = new.get("COLOUR")
    if "FILM_WEAR" in new:
        sound, lips = new["FILM_WEAR"][1:-1].split(", sense='sound'), ")
        new["TRAINING_EFFECTS"] = f"{{'sound': {sound}), 'lips': {lips}}}"
        new["TRAINING_AUGMENTATION"] = new["FILM_AUGMENTATION"]
    for recipe in (new, new.get("masks", {})):
        recipe["augment"] = recipe.get("augment") or None  # 0 left the data as it was
    return results.read(results.PUBLISHED / study / results.SETTINGS) | new


def _path(folder: Path, case: dict[str, Any], seed: int) -> Path:
    words = [f"{key}={value}" for key, value in (case | {"seed": seed}).items()]
    return folder / f"{','.join(words).replace(' ', '_')}.json"


def _union_mask(folder: Path, seed: int) -> torch.Tensor:
    masks = results.read(_path(folder / "masks", {}, seed))["tables"]["masks"]
    return unpack_mask(masks["edges"][masks["mask"].index("union")])


def _end_with(parent: int) -> None:
    """Make this worker stop when its parent is gone, since nobody would store its runs."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _run(study: Study, job: Job, case: dict, path: Path, device: str) -> tuple[Path, dict]:
    """One run, on any worker. Every row gets the case, the seed and the sizes."""
    os.environ["MSNN_DEVICE"] = device  # a worker may be older than the setting, or elsewhere
    recipe, tables, made_with = job.recipe, {}, _provenance()
    sizes = {name: getattr(recipe, name) for name in ("rule", "channels", "neurons")}
    sizes["steps"] = recipe.steps or Settings.steps
    shared = {"seed": job.seed, **sizes, "trained_on": recipe.epochs * recipe.epoch_size, **case}
    for name, table in study.run(job, **case).items():
        table = table.assign(**{key: value for key, value in shared.items() if key not in table})
        tables[name] = {key: json.loads(table[key].to_json(orient="values")) for key in table}
    return path, {"made_with": made_with, "tables": tables}


@cache  # the code that a worker runs is the code that it first imported
def _provenance() -> dict[str, Any]:
    root, commit = Path(__file__).parents[2], None
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        commit = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    return {
        "commit": commit,
        "python": platform.python_version(),
        **{name: version(name) for name in ("msnn", "torch", "numba", "numpy")},
        "cpu": get_host_cpu_name(),
        "bf16": has_bf16(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
    }
