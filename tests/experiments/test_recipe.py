import inspect
import re
from dataclasses import replace

import pytest
import torch

import msnn
from msnn import experiments, results
from msnn.experiments import Recipe, claims, job, listeners, measures, recipe, reproduce, scoring

TINY = Recipe("bp", channels=2, neurons=20, epochs=1, epoch_size=1000)


@pytest.mark.parametrize("change", [{"centre": False}, {"learn_filters": False}])
def test_a_mask_is_learned_by_the_whole_recipe(change, sample):
    sizes = {"channels": 2, "neurons": 20, "epochs": 1, "epoch_size": 1000, "progress": False}
    mask = replace(TINY, **change).learn_mask(sample[0], "image", 0)
    assert torch.equal(mask, msnn.learn_mask(sample[0], "image", **sizes, **change))
    assert not torch.equal(mask, TINY.learn_mask(sample[0], "image", 0))


def test_film_is_augmented_unless_the_recipe_says_0(real_data):
    film = msnn.load_lips()[0]
    plain = TINY.train(film.with_augmentation(0), None, 0).history
    assert replace(TINY, augment=0).train(film, None, 0).history.equals(plain)
    assert not TINY.train(film, None, 0).history.equals(plain)


MODULES = claims, experiments.cost, job, listeners, measures, recipe, reproduce, results, scoring


@pytest.mark.parametrize("home", [*MODULES, *claims.QUESTIONS, Recipe], ids=lambda x: x.__name__)
def test_docstrings_name_every_argument_and_the_return_value(home):
    for name, function in inspect.getmembers(home, inspect.isfunction):
        ours = function.__module__.startswith(("msnn.experiments", "msnn.results"))
        if ours and name[0] != "_" and name == function.__name__:
            signature, text = inspect.signature(function), function.__doc__
            named = set(re.findall(r"`(\w+)`", text) + re.findall(r"(\w+): ", text))
            assert signature.parameters.keys() - {"self"} <= named, name
            assert signature.return_annotation is None or "Return" in text, name
