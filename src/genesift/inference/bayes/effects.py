"""The dense kernel's updates of the coefficients."""

import jax.numpy as jnp
from jax import Array, lax

from genesift.inference.bayes import variates
from genesift.inference.bayes.chains import Tick
from genesift.inference.bayes.covariance import Regress
from genesift.inference.bayes.field import draw_from_field, reflect_field
from genesift.inference.bayes.latent import reflect_responses
from genesift.inference.bayes.state import State
from genesift.models.regression import (
    Regression,
    bound_at,
    gain_at,
    gene_part_of,
    linear_predictor,
    linked_part_of,
)

REFLECTIONS = (2, 3, 2)
# Reflections of the latent responses. Fewer genes than samples follow them less closely, so they turn sooner.
WIDE_BOUNCES, TALL_BOUNCES = 8, 2


def draw_effects(
    state: State, model: Regression, regress: Regress, random: dict[str, Array]
) -> tuple[State, Array]:
    """An exact draw of the coefficients (Bhattacharya's method), which then move with the latent values.

    The linear predictor is returned too.
    """
    log_odds = state.at.log_odds
    effects = draw_from_field(state.field, random["effects"])
    fixed = model.fixed_deviation * variates.normal(random["fixed"])
    noisy = state.response + variates.normal(random["samples"][0])
    residual = noisy - linear_predictor(model, gene_part_of(model, effects), fixed, log_odds)
    predictor = noisy - regress(residual).unexplained
    if model.outcome.has_bounds:
        mean = gain_at(model, log_odds) * state.field_part
        response, predictor, change = reflect_responses(
            state.response,
            predictor,
            lambda response: response - regress(response - mean).unexplained,
            bound_at(model, state.at),
            model.outcome.side,
            WIDE_BOUNCES if model.by_samples else TALL_BOUNCES,
        )
        state, residual = state._replace(response=response), residual + change
    shift, fixed_shift, _ = regress(residual)
    return state._replace(at=state.at._replace(effects=effects + shift, fixed=fixed + fixed_shift)), predictor


def reflect_effects(
    state: State, predictor: Array, model: Regression, regress: Regress, tick: Tick
) -> tuple[State, Array]:
    """Mirror the edge noise and the coefficients in turn, and the linear predictor with them.

    This rotates them at constant density, which carries smooth patterns over the network much further than
    Gibbs steps do. The number of reflections cycles, so that no pattern is always brought back to its start.
    """
    at, field = state.at, state.field
    gain = gain_at(model, at.log_odds)

    def reflect(_: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        effects, fixed, predictor, pull = carry[:4]
        pull = reflect_field(model.prior, field._replace(pull=pull), effects).pull
        field_part = linked_part_of(model, field.variance * pull)
        residual = state.response - gain * field_part
        shift, fixed_mean, unexplained = regress(residual)
        mean, fitted = field.variance * pull + shift, state.response - unexplained
        return 2 * mean - effects, 2 * fixed_mean - fixed, 2 * fitted - predictor, pull, field_part, mean

    # With more samples than genes, the data hold the effects more firmly than the edge noise does.
    cycle = REFLECTIONS if model.by_samples and len(model.prior.weights) > 1 else (1,)
    start = at.effects, at.fixed, predictor, field.pull, state.field_part, at.effects
    effects, fixed, predictor, pull, field_part, mean = lax.fori_loop(
        0, jnp.array(cycle)[tick.sweep % len(cycle)], reflect, start
    )
    return state._replace(
        at=at._replace(effects=effects, fixed=fixed),
        field=field._replace(pull=pull),
        field_part=field_part,
        tally=state.tally.add(jnp.exp(at.log_noise) * gain, mean, pull, restart=tick.sweep == tick.warmup),
    ), predictor
