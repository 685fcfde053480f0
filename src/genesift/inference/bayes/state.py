"""The state of a chain of the dense priors."""

from typing import Any, NamedTuple

import numpy as np
from jax import Array

from genesift.inference.bayes.field import Field, blank_field
from genesift.inference.bayes.tally import Tally
from genesift.models.regression import Parameters, Regression


class State(NamedTuple):
    at: Parameters
    field: Field
    gram: Array  # X·diag(field.variance)·Xᵀ; empty if there are more samples than genes
    field_part: Array  # X·(the field's mean)
    tally: Tally  # it starts again after warm-up
    response: Array  # in units of the noise
    step_sizes: dict[str, Array]


def start(rng: np.random.Generator, model: Regression) -> State:
    """A point that differs enough between chains for R-hat to mean something."""
    outcome = model.outcome
    log_odds = rng.uniform(-2, 2)
    log_noise = -np.log1p(np.exp(log_odds)) / 2 * outcome.has_exact
    effects = rng.laplace(size=model.X.shape[1]) / np.sqrt(1 + model.strength)
    log_strength = np.log(max(model.strength, 1e-300))
    values: Any = (
        effects.astype(np.float32),
        np.zeros(model.fixed.shape[1]),
        log_odds,
        log_noise,
        log_strength,
    )
    response = outcome.value / np.exp(log_noise) + outcome.side * rng.exponential(size=len(outcome.side))
    step_sizes: Any = dict.fromkeys(("collapsed", "given_effects", "strength"), 0.3)
    nothing: Any = np.zeros_like(values[0])
    field = blank_field(model.prior, np.abs(values[0]) + 1)
    gram: Any = np.zeros((len(response) * model.by_samples,) * 2)
    tally = Tally(nothing, nothing, nothing, nothing[0])
    return State(Parameters(*values), field, gram, 0 * response, tally, response, step_sizes)
