"""The studies with real lips. Each trains on all five folds, and pools their test sets."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
from torch import Tensor

from msnn.audio import talker_level
from msnn.corpora.lips import load_folds
from msnn.data.dataset import Dataset
from msnn.evaluation import respond
from msnn.experiments.dubbing import dub_answers
from msnn.experiments.job import Job, Tables
from msnn.experiments.scoring import pool, score
from msnn.motifs import mask_density, random_mask
from msnn.network import MSNN

HISS_DB = (None, 10, 0, -10)
TALKER_DB = (12, 6, 0, -6, -12)


def recognition(job: Job, words: str) -> Tables:
    """Each sense and both, in white noise; and for digits, with a second utterance mixed in."""
    hiss, party = [], []
    for train, test in load_folds(words):
        mask = _mask(job, train)
        nets = {"lips alone": job.recipe.train(train.only("lips"), mask, job.seed).net}
        nets |= _listening(job, train, mask)
        for snr_db in HISS_DB:
            noisy = test if snr_db is None else test.with_noise(snr_db=snr_db)
            hiss += [
                {"network": name, "snr_db": snr_db}
                | score(respond(net, noisy, seed=job.seed).scores, noisy)
                for name, net in nets.items()
            ]
        if words == "digits":
            nets |= _listening(job, train.with_talker(0.5, train.classes), mask)
            party += [face_party(nets, test, snr_db, job.seed) for snr_db in TALKER_DB]
    tables = {"lips": pd.DataFrame(hiss)} | ({"lips_party": pd.concat(party)} if party else {})
    return {name: pool(table, ["network", "snr_db"]) for name, table in tables.items()}


def face_party(
    nets: Mapping[str, MSNN], test: Dataset, snr_db: float, seed: int = 0
) -> pd.DataFrame:
    """Mix two utterances and show the lips of one, whose voice is `snr_db` louder than the other.

    A row for each `network`, as in `score`. `switched` is the share of pairs for which it names
    the right word with one face, and then with the other.
    """
    # The same partners for every seed, so that the intervals can count recordings.
    pairs, rows = test.with_partners(talker_level(snr_db)), []
    for name, net in nets.items():
        scores = respond(net, pairs, seed=seed).scores
        switched = (scores.argmax(1).numpy() == pairs.labels).reshape(-1, 2).all(1).mean()
        rows.append(
            {"network": name, "snr_db": snr_db, "switched": switched} | score(scores, pairs)
        )
    return pd.DataFrame(rows)


def mcgurk(job: Job, rule: str) -> Tables:
    """Dubbed letters, for networks that only ever met matching ones: with three kinds of mask."""
    recipe = replace(job.recipe, rule=rule)
    observers: dict[str, list] = {"learned": [], "random": [], "none": []}
    for train, test in load_folds("letters"):
        learned = _mask(job, train)
        masks = learned, random_mask(len(learned), mask_density(learned), job.seed), None
        for group, mask in zip(observers.values(), masks, strict=True):
            group.append((recipe.train(train, mask, job.seed).net, test))
    dubs = [
        dub_answers(group, job.seed, sweep=name == "learned").assign(mask=name)
        for name, group in observers.items()
    ]
    return {"dubs": pd.concat(dubs)}


def _mask(job: Job, train: Dataset) -> Tensor:
    """Algorithm 1's, from this fold alone. A quarter of the training is enough to learn one."""
    return replace(job.recipe, epochs=job.recipe.epochs // 4 + 1).union_mask(train, job.seed)


def _listening(job: Job, train: Dataset, mask: Tensor) -> dict[str, MSNN]:
    views = {"sound alone": train.only("sound"), "both": train}
    return {name: job.recipe.train(data, mask, job.seed).net for name, data in views.items()}
