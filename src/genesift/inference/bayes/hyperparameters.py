"""The dense kernel's updates of R², the noise and the strength, and of the responses along with them."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from genesift.inference.bayes import variates
from genesift.inference.bayes.chains import Tick
from genesift.inference.bayes.covariance import Covariance
from genesift.inference.bayes.latent import draw_past_bound
from genesift.inference.bayes.state import State
from genesift.models.likelihood import log_likelihood
from genesift.models.priors import roughness
from genesift.models.regression import (
    Regression,
    bound_at,
    gain_at,
    linear_predictor,
    log_hyperprior,
    noise_power,
)

CHEAP_STEPS = 6  # of a walk whose density is quick to evaluate


def proposals(model: Regression) -> int:
    """How many values of R² to try with the effects integrated out. Each takes a factorisation.

    Classes also have the update of R² given the effects, and rely on it where a factorisation costs many
    passes over X.
    """
    is_cheap = min(model.X.shape) ** 3 < 50 * model.X.size
    return 3 + is_cheap if model.outcome.has_exact else 2 * is_cheap


def update_strength(state: State, model: Regression, tick: Tick, uniform: Array) -> State:
    """The strength given θ, under the paper's hyperpriors, which leave out the prior's normaliser."""
    penalty = roughness(model.prior, state.at.effects)

    def weigh(log_strength: Array, *_: Array) -> tuple[Array, None]:
        return log_hyperprior(model, state.at.log_odds, log_strength) - jnp.exp(log_strength) * penalty, None

    return _walk(state, "strength", "log_strength", weigh, tick, uniform)[0]


def update_scales(state: State, covariance: Covariance, tick: Tick, uniform: Array) -> tuple[State, Array]:
    """R² and a factor u on the whole response, with the coefficients integrated out.

    u·response ~ N(gain·field_part, C). Each proposal of R² comes with a u from close to its conditional.
    For measured responses u rescales 1/σ; for classes it is the parameter expansion of the latent values.
    """
    model = covariance.model
    if not proposals(model):
        return state, covariance.factor(state.at.log_odds)
    vectors = jnp.stack([state.response, state.field_part], axis=1)
    power = jnp.sum(model.outcome.present) + noise_power(model)

    def weigh(log_odds: Array, is_start: Array, spare: Array) -> tuple[Array, tuple[Array, Array]]:
        lower, gain = covariance.factor(log_odds), gain_at(model, log_odds)
        forms = covariance.quadratic(log_odds, lower, vectors)
        square, cross = (
            forms[0, 0] + 2 * model.noise_rate * jnp.exp(-2 * state.at.log_noise),
            gain * forms[0, 1],
        )
        mode = (cross + jnp.sqrt(cross**2 + 4 * square * power)) / (2 * square)
        guess = jnp.log(mode), power + square * mode**2
        log_factor = jnp.where(is_start, 0.0, variates.near_normal(*guess, spare))
        factor = jnp.exp(log_factor)
        target = (
            log_hyperprior(model, log_odds, state.at.log_strength)
            - covariance.log_determinant(log_odds, lower) / 2
            + power * log_factor
            - (square * factor**2 - 2 * cross * factor + gain**2 * forms[1, 1]) / 2
        )
        return target - variates.near_normal_log_density(log_factor, *guess), (log_factor, lower)

    state, (log_factor, lower) = _walk(state, "collapsed", "log_odds", weigh, tick, uniform)
    at = state.at._replace(log_noise=state.at.log_noise - log_factor * model.outcome.has_exact)
    return state._replace(at=at, response=state.response * jnp.exp(log_factor)), lower


def update_given_effects(
    state: State, predictor: Array, model: Regression, tick: Tick, random: dict[str, Array]
) -> State:
    """The responses given the coefficients.

    For classes R² moves first, with the latent responses integrated out, as they would pin it in place.
    """
    at, outcome = state.at, model.outcome
    fixed_part = linear_predictor(model, 0 * predictor, at.fixed, at.log_odds)
    gene_part = (predictor - fixed_part) / gain_at(model, at.log_odds)

    def weigh(log_odds: Array, *_: Array) -> tuple[Array, Array]:
        predictor = linear_predictor(model, gene_part, at.fixed, log_odds)
        fit = jnp.sum(log_likelihood(outcome, predictor, jnp.ones(())))
        return fit + log_hyperprior(model, log_odds, at.log_strength), predictor

    if not outcome.has_exact:
        state, predictor = _walk(state, "given_effects", "log_odds", weigh, tick, random["odds"])
    response = bound_at(model, at)
    if outcome.has_bounds:
        response = draw_past_bound(predictor, response, outcome.side, random["samples"][1])
    return state._replace(response=response)


def _walk(
    state: State, name: str, parameter: str, weigh: Any, tick: Tick, uniform: Array
) -> tuple[State, Any]:
    step_size = state.step_sizes[name]
    position, kept, excess = variates.walk(weigh, getattr(state.at, parameter), step_size, uniform)
    step_sizes = state.step_sizes | {name: variates.adapt(step_size, excess, tick.adaptation)}
    return state._replace(at=state.at._replace(**{parameter: position}), step_sizes=step_sizes), kept
