"""The paper's own experiments as full-size studies, with the baselines that it lacks."""

import time
from dataclasses import replace

import pandas as pd
import torch

from msnn.audio import talker_db, talker_level
from msnn.data.dataset import Dataset
from msnn.experiments.cocktail import Lineup, score_lineup, train_lineup
from msnn.experiments.cost import learning_curves, synaptic_operations
from msnn.experiments.job import Job, Tables, describe, pack_mask
from msnn.experiments.mcgurk import mcgurk_map, mcgurk_pairs
from msnn.motifs import merge_masks
from msnn.motifs.wiring import Wiring

TALKER_LEVELS = (0.0, 0.1, 0.3, 0.4, 0.5, 0.7, 0.9)
BABBLE_DB = (10, 0, -10)


def masks(job: Job) -> Tables:
    """Algorithm 1's masks and their motifs: the paper's figure 3a-d."""
    train, learned, effort = job.data()[0], {}, {}
    for name, sense in (("visual", "image"), ("auditory", "sound")):
        start = time.process_time()
        learned[name] = job.recipe.learn_mask(train, sense, job.seed)
        net = job.recipe.build(train.only(sense), torch.ones_like(learned[name]), job.seed)
        effort[name] = {
            "cpu_seconds": time.process_time() - start,
            "parameters": net.count_parameters(),
        }
    profiles = [
        job.profile(mask, "paper", "density", "degree").assign(mask=name)
        for name, mask in learned.items()
    ]
    learned["union"] = merge_masks(*learned.values())
    rows = [
        {"mask": name, **describe(mask), **effort.get(name, {}), "edges": pack_mask(mask)}
        for name, mask in learned.items()
    ]
    return {"masks": pd.DataFrame(rows), "motifs": pd.concat(profiles)}


def one_sense(job: Job, sense: str) -> Tables:
    """An M-SNN that learns its mask as it goes, against an F-SNN: figure 3e-f."""
    train, test = (data.only(sense) for data in job.data())
    wiring, watched = Wiring(job.recipe.neurons, seed=job.seed), _watched(test)
    lineup = {
        "M-SNN": job.recipe.train(train, wiring.mask, job.seed, wiring=wiring, validation=watched),
        "F-SNN": job.recipe.train(train, None, job.seed, validation=watched),
    }
    return {
        "one_sense": score_lineup(lineup, test, job.seed),
        "one_sense_curves": learning_curves(lineup, job.seed),
    }


def two_senses(job: Job, filters: str, rule: str) -> Tables:
    """Each rule on clean data, and its answers to mismatched digits: figure 5."""
    train, test = job.data()
    recipe = replace(job.recipe, rule=rule, learn_filters=filters == "learned")
    lineup = train_lineup(train, job.mask, job.seed, recipe, alone=False)
    net = lineup["M-SNN"].net
    nets = {"trained": net}
    if (filters, rule) == ("fixed", "reward"):  # an untrained network has neither: one is enough
        # At a learning rate of 0 it is still centred, like the trained one.
        nets["untrained"] = recipe.train(train, job.mask, job.seed, learning_rate=0.0, epochs=1).net
    pairs = [mcgurk_pairs(n, test, seed=job.seed).assign(state=state) for state, n in nets.items()]
    return {
        "two_senses": score_lineup(lineup, test, job.seed),
        "mcgurk": pd.concat(pairs),
        "mcgurk_map": mcgurk_map(net, test, examples=50, seed=job.seed),
    }


def noise(job: Job, kind: str, level: float) -> Tables:
    """Cocktail A at one level, and its learning curves: figures 4a and 6.

    The networks trained with no noise go on to Cocktail B (figure 4b) and to babble.
    """
    train, test = (data.with_noise(level, kind=kind) if level else data for data in job.data())
    lineup = train_lineup(train, job.mask, job.seed, job.recipe, validation=_watched(test))
    scenes = [score_lineup(lineup, test, job.seed).assign(scene="A", kind=kind, level=level)]
    if level == 0:
        scenes += _parties(lineup, test, job.seed)
    effort = [
        {
            "network": name,
            "cpu_seconds": lineup[name].cpu_seconds,
            "operations": synaptic_operations(lineup[name].net, _watched(test)[:100]),
        }
        for name in ("M-SNN", "F-SNN")
    ]
    return {
        "cocktail": pd.concat(scenes).assign(trained="as the paper"),
        "curves": learning_curves(lineup, job.seed),
        "effort": pd.DataFrame(effort),
    }


def among_talkers(job: Job) -> Tables:
    """Cocktail B for networks that trained with a second talker, who never said "eight"."""
    train, test = job.data()
    party = train.with_talker((0.5, 0.7, 0.9), digit=(0, 1, 2, 3, 4, 5, 6, 7, 9))
    lineup = train_lineup(party, job.mask, job.seed, job.recipe)
    return {"cocktail": pd.concat(_parties(lineup, test, job.seed)).assign(trained="among talkers")}


def strangers(job: Job) -> Tables:
    """Test on a speaker left out of training: another one for each seed."""
    train, test = job.data()
    stranger = train.speakers[job.seed % len(train.speakers)]
    known = train.with_speakers(*(name for name in train.speakers if name != stranger))
    lineup = train_lineup(known, job.recipe.union_mask(known, job.seed), job.seed, job.recipe)
    table = score_lineup(lineup, test.with_speakers(stranger), job.seed)
    # Each seed has recordings of its own, so the spread over seeds already counts them.
    return {"strangers": table.drop(columns="errors").assign(speaker=stranger)}


def recipe(job: Job, level: float, learning_rates: str) -> Tables:
    """Cocktail A with no centring, at our learning rates and at the paper's constant 1e-4."""
    rate = 1e-4 if learning_rates == "paper" else job.recipe.learning_rate
    plain = replace(job.recipe, centre=False, learning_rate=rate)
    train, test = (data.with_noise(level) for data in job.data())
    lineup = train_lineup(train, job.mask, job.seed, plain, alone=False)
    return {"recipe": score_lineup(lineup, test, job.seed)}


def _parties(lineup: Lineup, test: Dataset, seed: int) -> list[pd.DataFrame]:
    talker = [
        score_lineup(lineup, test.with_talker(level), seed).assign(
            scene="B", kind="talker", level=level, snr_db=talker_db(level) if level else None
        )
        for level in TALKER_LEVELS
    ]
    babble = [
        score_lineup(lineup, test.with_babble(snr_db), seed).assign(
            scene="babble", kind="babble", level=talker_level(snr_db), snr_db=snr_db
        )
        for snr_db in BABBLE_DB
    ]
    return talker + babble


def _watched(test: Dataset) -> Dataset:
    """The examples that draw the learning curves. Nothing is chosen by them."""
    return test[::10]
