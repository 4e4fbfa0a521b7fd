"""The paper's experiments, each a function that returns a tidy table."""

from msnn.experiments.claims import scorecard
from msnn.experiments.cocktail import cocktail_a, cocktail_b
from msnn.experiments.cost import learning_curves, training_cost
from msnn.experiments.mcgurk import mcgurk_map, mcgurk_pairs
from msnn.experiments.recipe import Recipe, score_lineup, train_lineup
from msnn.experiments.scoring import compare, score, summarise
