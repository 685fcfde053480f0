"""Which atom to propose for an empty slot, and with what coefficient.

All of this is approximate and in float32. It decides how often a move is accepted, never what is sampled.
"""

from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy.special import log_ndtr

from genesift.models.arrays import product, row_products, take
from genesift.models.likelihood import Derivatives, likelihood_terms
from genesift.models.modules import ModuleModel

REFINED = 4
NEWTON_STEPS = 2
LEAST_FACTOR = 0.25  # of a correction, which keeps a precision above 0

_GRID = np.linspace(-5, 4, 200)
_LOG_TAIL = np.polyfit(_GRID, log_ndtr(_GRID), 10)


class Vacancy(NamedTuple):
    """The rest of the model, as an empty slot sees it."""

    predictor: Array
    noise: Array
    slab: Array


class Proposals(NamedTuple):
    """Laplace's approximation for each candidate."""

    log_evidence: Array  # against an empty slot
    mode: Array
    precision: Array


def rough_tail(x: Array) -> Derivatives:
    """`normal_tail` from a polynomial, which is much quicker. A parabola continues it to the left."""
    near, beyond = jnp.clip(x, float(_GRID[0]), float(_GRID[-1])), jnp.minimum(x - float(_GRID[0]), 0)
    value, slope, bend = (
        reduce(lambda total, term: total * near + term, np.polyder(_LOG_TAIL, order).tolist())
        for order in range(3)
    )
    return value + beyond * (slope - beyond / 2), slope - beyond, jnp.maximum(-bend, 1e-4)


def weigh_atoms(model: ModuleModel, vacancy: Vacancy, atoms: Array) -> Proposals:
    fit, slope, information = _terms(model, vacancy, vacancy.predictor)
    scores, is_gaussian = take(model.scores, atoms), not model.outcome.has_bounds
    curvature = jnp.sum(information) if is_gaussian else row_products(scores * information, scores)
    precision = jnp.broadcast_to(curvature + vacancy.slab**-2, atoms.shape)
    gradient = product(scores, slope)
    mode = gradient / precision
    gain = gradient * mode / 2
    if not is_gaussian:
        # A quadratic at 0 misjudges strong atoms, and a chain sticks to any atom that it underrates.
        # So the best atoms are fitted properly, and what that changes calibrates all the others.
        best = lax.top_k(gain, REFINED)[1]
        fitted = _fit(model, vacancy, take(scores, best), take(mode, best), fit)
        gain, mode, precision = _calibrate(jnp.stack([gain, mode, precision]), fitted, best)
    return Proposals(gain - jnp.log(precision * vacancy.slab**2) / 2, mode, precision)


def _terms(model: ModuleModel, vacancy: Vacancy, predictor: Array) -> Derivatives:
    # Without the barrier the polynomials would be fused into each sum over the samples, and run slowly there.
    return lax.optimization_barrier(likelihood_terms(model.outcome, predictor, vacancy.noise, rough_tail))


def _fit(model: ModuleModel, vacancy: Vacancy, scores: Array, mode: Array, empty: Array) -> Array:
    """The most that each atom would add to the log posterior, at which coefficient, and how sharply."""
    prior_precision = vacancy.slab**-2
    for _ in range(NEWTON_STEPS):
        fit, slope, information = _terms(model, vacancy, vacancy.predictor + mode[:, None] * scores)
        gradient = row_products(scores, slope) - prior_precision * mode
        precision = row_products(scores**2, information) + prior_precision
        gain = jnp.sum(fit - empty, axis=1) + gradient**2 / (2 * precision) - prior_precision * mode**2 / 2
        mode += gradient / precision
    return jnp.stack([gain, mode, precision])


def _calibrate(rough: Array, fitted: Array, best: Array) -> Array:
    """Correct every candidate as the best ones were, in proportion to its gain, which is the first row."""
    shift = rough * rough[0]
    rates = row_products(fitted - rough[:, best], shift[:, best]) / (jnp.sum(shift[:, best] ** 2, axis=1) + 1)
    return (rough * jnp.maximum(1 + rates[:, None] * rough[0], LEAST_FACTOR)).at[:, best].set(fitted)
