"""Which atom to propose for an empty slot, and with what coefficient.

All of this is approximate and in float32. It decides how often a move is accepted, never what is sampled.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from genesift.models.arrays import row_products, take
from genesift.models.likelihood import likelihood_terms
from genesift.models.modules import ModuleModel

REFINED = 8
NEWTON_STEPS = 3
BLOCKS = 16


class Vacancy(NamedTuple):
    """The rest of the model, as an empty slot sees it."""

    predictor: Array
    noise: Array
    slab: Array


def weigh_atoms(model: ModuleModel, vacancy: Vacancy, atoms: Array, log_prior: Array) -> Array:
    """Laplace's approximation to each of these atoms' log odds against an empty slot."""
    _, slope, information = likelihood_terms(model.outcome, vacancy.predictor, vacancy.noise)
    scores, is_gaussian = take(model.scores, atoms), not model.outcome.has_bounds
    curvature = jnp.sum(information) if is_gaussian else row_products(scores * information, scores)
    precision = curvature + vacancy.slab**-2
    evidence = row_products(scores, slope) ** 2 / (2 * precision)
    rest = log_prior - jnp.log(precision * vacancy.slab**2) / 2
    if is_gaussian:
        return rest + evidence

    # A quadratic at 0 misjudges strong atoms, and a chain sticks to any atom that it underrates.
    # So the best atoms are fitted properly, and what that changes calibrates all the others.
    best = lax.top_k(evidence, REFINED)[1]
    gain, _, fitted_precision = fit_alone(model, vacancy, atoms[best])
    fitted = gain - jnp.log(fitted_precision / precision[best]) / 2
    stretch = jnp.sum(fitted - evidence[best]) / (jnp.sum(evidence[best] ** 2) + 1)
    return (rest + evidence * (1 + stretch * evidence)).at[best].set(rest[best] + fitted)


def fit_alone(model: ModuleModel, vacancy: Vacancy, atoms: Array) -> tuple[Array, Array, Array]:
    """The most that each atom would add to the log posterior, at which coefficient, and how sharply."""
    scores, prior_precision = take(model.scores, atoms), vacancy.slab**-2

    def newton(mode: Array, predictor: Array) -> tuple[Array, Array, Array]:
        fit, slope, information = likelihood_terms(model.outcome, predictor, vacancy.noise)
        gradient = jnp.sum(scores * slope, axis=-1) - prior_precision * mode
        precision = jnp.sum(scores**2 * information, axis=-1) + prior_precision
        peak = jnp.sum(fit, axis=-1) - prior_precision * mode**2 / 2 + gradient**2 / (2 * precision)
        return peak, mode + gradient / precision, precision

    peak, mode, precision = newton(jnp.zeros(len(atoms), jnp.float32), vacancy.predictor)
    for _ in range((NEWTON_STEPS - 1) * model.outcome.has_bounds):
        peak, mode, precision = newton(mode, vacancy.predictor + mode[:, None] * scores)
    return (
        peak - jnp.sum(likelihood_terms(model.outcome, vacancy.predictor, vacancy.noise)[0]),
        mode,
        precision,
    )


def draw_atom(log_weights: Array, uniform: Array) -> tuple[Array, Array, Array]:
    """A candidate by its weight, whether it beats the empty slot (of weight 1), and each one's chance.

    A block is drawn first and then a row in it, which avoids a long running sum.
    """
    table = log_weights.reshape(-1, BLOCKS)
    top = jnp.maximum(table.max(), 0)
    weights = jnp.exp(table - top)
    totals = weights.sum(axis=0)
    block = _draw_index(totals, uniform[0])
    row = _draw_index(weights[:, block], uniform[1])
    whole = totals.sum() + jnp.exp(-top)
    return row * BLOCKS + block, uniform[2] * whole < totals.sum(), weights.ravel() / whole


def _draw_index(weights: Array, uniform: Array) -> Array:
    running = jnp.cumsum(weights)
    return jnp.sum(running < uniform * running[-1], dtype=jnp.int32)
