"""The dense kernel's updates of the coefficients."""

import jax.numpy as jnp
from jax import Array, lax

from genesift.inference.bayes import variates
from genesift.inference.bayes.chains import Tick
from genesift.inference.bayes.covariance import Covariance
from genesift.inference.bayes.field import (
    draw_from_field,
    reflect_field,
    settle,
)
from genesift.inference.bayes.latent import reflect_responses
from genesift.inference.bayes.state import State
from genesift.models.arrays import row_products
from genesift.models.regression import (
    Parameters,
    Regression,
    gain_at,
    linear_predictor,
    total_scale,
)

REFLECTIONS = (2, 3, 2)
SETTLING_STEPS = 6


def draw_effects(
    state: State,
    covariance: Covariance,
    lower: Array,
    field_part: Array,
    random: dict[str, Array],
) -> State:
    """An exact draw of the coefficients (Bhattacharya's method), which then move with the latent values."""
    model, log_odds = covariance.model, state.at.log_odds
    point = state.at._replace(
        effects=draw_from_field(state.field, random["effects"]),
        fixed=model.fixed_deviation * variates.normal(random["fixed"]),
    )
    noisy = state.response + variates.normal(random["samples"][0])
    residual = noisy - _predictor_at(model, point)
    if model.outcome.has_bounds:
        mean = gain_at(model, log_odds) * field_part
        response, change = reflect_responses(
            state.response,
            noisy - covariance.solve(log_odds, lower, residual),
            lambda response: response - covariance.solve(log_odds, lower, response - mean),
            model.outcome.value * jnp.exp(-state.at.log_noise),
            model.outcome.side,
        )
        state, residual = state._replace(response=response), residual + change
    return state._replace(at=_shifted(covariance, lower, point, residual))


def reflect_effects(state: State, covariance: Covariance, lower: Array, tick: Tick) -> State:
    """Mirror the edge noise and the coefficients in turn.

    This rotates them at constant density, which carries smooth patterns over the network much further than
    Gibbs steps do. The number of reflections cycles, so that no pattern is always brought back to its start.
    """
    model, at, field = covariance.model, state.at, state.field

    def reflect(_: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        effects, fixed, pull, _ = carry
        pull = reflect_field(model.prior, field._replace(pull=pull), effects).pull
        centre = at._replace(effects=field.variance * pull, fixed=jnp.zeros_like(fixed))
        mean = _shifted(covariance, lower, centre, state.response - _predictor_at(model, centre))
        return 2 * mean.effects - effects, 2 * mean.fixed - fixed, pull, mean.effects

    reflections = jnp.array(REFLECTIONS)[tick.sweep % len(REFLECTIONS)] if len(model.prior.weights) > 1 else 1
    effects, fixed, pull, mean = lax.fori_loop(
        0, reflections, reflect, (at.effects, at.fixed, field.pull, at.effects)
    )
    scale = jnp.exp(at.log_noise) * gain_at(model, at.log_odds)
    # On a dense network settling would take most of the time, so there only some sweeps count.
    counts = (tick.sweep - tick.warmup) % (1 + 10 * len(model.prior.weights) // model.X.size) == 0
    field = field._replace(pull=pull)
    estimate = scale.astype(jnp.float32) * settle(model.prior, field, mean, counts * SETTLING_STEPS)
    count = jnp.where(tick.sweep == tick.warmup, 0, state.counted) + counts
    estimate = state.estimate + counts * (estimate - state.estimate) / jnp.maximum(count, 1)
    return state._replace(
        at=at._replace(effects=effects, fixed=fixed), field=field, estimate=estimate, counted=count
    )


def _shifted(covariance: Covariance, lower: Array, point: Parameters, residual: Array) -> Parameters:
    """Move a point of the prior as its residual would move the prior's mean."""
    shift, n_nodes = covariance.regress(point.log_odds, lower, residual), len(point.effects)
    gene_shift = (shift[:n_nodes] / gain_at(covariance.model, point.log_odds)).astype(jnp.float32)
    fixed_shift = shift[n_nodes:] / total_scale(point.log_odds)
    return point._replace(effects=point.effects + gene_shift, fixed=point.fixed + fixed_shift)


def _predictor_at(model: Regression, point: Parameters) -> Array:
    return linear_predictor(model, row_products(model.X, point.effects), point.fixed, point.log_odds)
