"""Do motifs matter? Learned masks beside masks that have as many edges and nothing else."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from msnn.corpora.worm import load_worm
from msnn.data.dataset import Dataset
from msnn.evaluation import respond
from msnn.experiments.job import Job, Tables, describe
from msnn.experiments.scoring import score
from msnn.motifs import MOTIFS, merge_masks, motif_mask, random_mask, rewire
from msnn.motifs.wiring import Wiring
from msnn.network import MSNN
from msnn.seeding import derive

TASKS = {
    "image": ("image", "whole"),
    "whole sound": ("sound", "whole"),
    "streamed sound": ("sound", "streamed"),
}


def density(job: Job, budget: float, task: str) -> Tables:
    """One wiring budget: a learned mask with the weights it grew with, and in a new network."""
    if budget in (0, 1):
        neurons = job.recipe.neurons
        mask = random_mask(neurons, 1) if budget else None
        return {"density": _try(job, task, {"full" if budget else "none": mask})}
    net = _grow(job, task, budget)
    assert net.mask is not None
    masks = {
        "learned": net.mask,
        "rewired": rewire(net.mask, job.seed),
        "random": random_mask(len(net.mask), budget, job.seed),
    }
    grown = pd.DataFrame([_row(job, task, "learned, own weights", net)])
    return {
        "density": pd.concat([grown, _try(job, task, masks)]),
        "density_motifs": job.profile(net.mask, "density", "degree"),
    }


def transfer(job: Job, budget: float) -> Tables:
    """Each sense's mask on each task, in new networks: does a mask suit its own task?"""
    names = {"visual": "image", "auditory": "whole sound", "auditory, streamed": "streamed sound"}
    masks: dict[str, Any] = {name: _grow(job, task, budget).mask for name, task in names.items()}
    for how in ("union", "intersection"):
        masks[how] = merge_masks(masks["visual"], masks["auditory"], how=how)
    masks["random"] = random_mask(job.recipe.neurons, budget, job.seed)
    return {"transfer": pd.concat(_try(job, task, masks).assign(task=task) for task in TASKS)}


def motif_rich(job: Job, budget: float, task: str) -> Tables:
    """Masks grown from each of the 13 motifs, beside a random one."""
    masks = {motif: motif_mask(job.recipe.neurons, budget, motif, job.seed) for motif in MOTIFS}
    scores = [job.profile(mask, "density").set_index("motif")["z"][m] for m, mask in masks.items()]
    masks["random"] = random_mask(job.recipe.neurons, budget, job.seed)
    return {"motif_rich": _try(job, task, masks).assign(z=[*scores, None])}


def worm(job: Job, task: str) -> Tables:
    """A real nervous system's wiring, beside its own shuffles."""
    mask = load_worm()
    masks = {
        "worm": mask,
        "rewired": rewire(mask, job.seed),
        "random": random_mask(len(mask), describe(mask)["density"], job.seed),
        "none": None,
    }
    job = replace(job, recipe=replace(job.recipe, neurons=len(mask)))
    return {"worm": _try(job, task, masks).assign(neurons=len(mask))}


def _data(job: Job, task: str) -> tuple[Dataset, Dataset]:
    sense, sound = TASKS[task]
    train, test = (data.only(sense) for data in job.data(sound))
    if sense == "sound":  # without pictures, all that is left to vary is the spikes' randomness
        test = test[np.repeat(np.unique(test.clip_rows, return_index=True)[1], 5)]
    return train, test


def _grow(job: Job, task: str, budget: float) -> MSNN:
    """A network that learned its mask, from other first weights than any new network has."""
    seed = derive(job.seed, "grown", task)
    wiring = Wiring(job.recipe.neurons, budget, seed)
    return job.recipe.train(_data(job, task)[0], wiring.mask, seed, wiring=wiring).net


def _try(job: Job, task: str, masks: dict[str, Any]) -> pd.DataFrame:
    """A new network for each mask, all from the same weights and on the same examples."""
    nets = {n: job.recipe.train(_data(job, task)[0], m, job.seed).net for n, m in masks.items()}
    return pd.DataFrame(_row(job, task, name, net) for name, net in nets.items())


def _row(job: Job, task: str, name: str, net: MSNN) -> dict[str, Any]:
    test = _data(job, task)[1]
    scores = respond(net, test, seed=job.seed).scores
    return {"mask": name, **describe(net.mask), **score(scores, test)}
