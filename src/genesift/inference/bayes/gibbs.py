"""The blocked Gibbs kernel of the dense priors."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.inference.bayes import variates
from genesift.inference.bayes.chains import Kernel, Tick
from genesift.inference.bayes.covariance import ByGenes, BySamples, weighted_gram
from genesift.inference.bayes.field import (
    Field,
    draw_field,
    draw_from_field,
    field_shapes,
    reflect_field,
    settle,
)
from genesift.inference.bayes.latent import draw_past_bound, reflect_responses
from genesift.models.arrays import product, row_products
from genesift.models.likelihood import log_likelihood
from genesift.models.priors import roughness
from genesift.models.regression import (
    Parameters,
    Regression,
    gain_at,
    linear_predictor,
    log_hyperprior,
    noise_power,
    report,
    total_scale,
)

MOST_REFLECTIONS = 3
FOCUS = 96  # genes whose scales are renewed in every sweep


class State(NamedTuple):
    at: Parameters
    scales: Array
    variance: Array  # of θ given the field
    gram: Array  # X·diag(variance)·Xᵀ; empty if there are more samples than genes
    estimate: Array  # the running mean of a quantity with β's posterior mean, and much less noise
    count: Array  # of the sweeps in that mean; it starts again after warm-up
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
    step_sizes: Any = dict.fromkeys(("collapsed", "given_effects", "strength"), 1.0)
    nothing: Any = np.zeros_like(values[0])
    gram: Any = np.zeros((len(response) * (model.design is None),) * 2)
    return State(
        Parameters(*values),
        np.abs(values[0]) + 1,
        nothing,
        gram,
        nothing,
        np.float32(0),
        response,
        step_sizes,
    )


def step(key: Array, state: State, model: Regression, tick: Tick) -> State:
    """Advance one sweep: the field; R², σ and the responses with the effects integrated out; the effects."""
    outcome = model.outcome
    n_samples, n_nodes = model.X.shape
    random = variates.uniforms(
        key,
        **field_shapes(model.prior),
        effects=n_nodes,
        samples=(2, n_samples),
        fixed=model.fixed.shape[1],
        walks=(2, 4, 3),
        collapsed=(1 + _proposals(model), 3),
    )
    if model.published:
        state = _update_strength(state, model, tick, random["walks"][0])
    state, field, covariance = _update_field(state, model, tick, random)
    field_part = row_products(model.X, field.variance * field.pull).astype(jnp.float64)
    state, lower = _update_scales(state, covariance, field_part, tick, random["collapsed"])
    bound = outcome.value * jnp.exp(-state.at.log_noise)
    state = _draw_effects(state, covariance, lower, field, field_part, random)
    state = _reflect_effects(state, covariance, lower, field, tick)
    if not outcome.has_bounds:
        return state._replace(response=bound)
    gene_part = row_products(model.X, state.at.effects)
    if not outcome.has_exact:
        state = _update_odds_given_effects(state, model, gene_part, tick, random["walks"][1])
    predictor = linear_predictor(model, gene_part, state.at.fixed, state.at.log_odds)
    return state._replace(response=draw_past_bound(predictor, bound, outcome.side, random["samples"][1]))


def _proposals(model: Regression) -> int:
    """How many values of R² a sweep tries. Each takes a factorisation, which may cost many passes over X."""
    cost = min(model.X.shape) ** 3 / model.X.size
    return 6 if cost < 3 else 3 if cost < 50 else 1


def _walk(
    state: State, name: str, parameter: str, weigh: Any, tick: Tick, uniform: Array
) -> tuple[State, Any]:
    step_size = state.step_sizes[name]
    position, kept, acceptance = variates.metropolis(weigh, getattr(state.at, parameter), step_size, uniform)
    step_sizes = state.step_sizes | {name: variates.adapt(step_size, acceptance, tick.adaptation)}
    return state._replace(at=state.at._replace(**{parameter: position}), step_sizes=step_sizes), kept


def _update_strength(state: State, model: Regression, tick: Tick, uniform: Array) -> State:
    """The strength given θ, under the paper's hyperpriors, which leave out the prior's normaliser."""
    penalty = roughness(model.prior, state.at.effects)

    def weigh(log_strength: Array, *_: Array) -> tuple[Array, None]:
        return log_hyperprior(model, state.at.log_odds, log_strength) - jnp.exp(log_strength) * penalty, None

    return _walk(state, "strength", "log_strength", weigh, tick, uniform)[0]


def _update_field(
    state: State, model: Regression, tick: Tick, random: dict[str, Array]
) -> tuple[State, Field, BySamples | ByGenes]:
    """The field given θ.

    New scales for all genes need a new Gram matrix, which costs more than the rest of a sweep. So most sweeps
    renew only those of the genes in the plan.
    """
    effects, n_nodes = state.at.effects, len(state.scales)
    is_lazy = model.design is None and not (model.prior.fused or model.published)
    renews_all = tick.sweep % (4 + len(model.X) // 100) == 0 if is_lazy else True
    renewed = jnp.full(n_nodes, renews_all).at[tick.plan].set(True)
    field = draw_field(model.prior, jnp.exp(state.at.log_strength), effects, state.scales, renewed, random)
    if model.design is not None:
        return state._replace(scales=field.scales), field, ByGenes(model, field.variance)
    changed, change = model.X[:, tick.plan], (field.variance - state.variance)[tick.plan]
    gram = lax.cond(
        renews_all,
        lambda: weighted_gram(model.X, field.variance),
        lambda: state.gram + product(changed * change, changed.T),
    )
    state = state._replace(scales=field.scales, variance=field.variance, gram=gram)
    return state, field, BySamples(model, field.variance, gram)


def _update_scales(
    state: State, covariance: BySamples | ByGenes, field_part: Array, tick: Tick, uniform: Array
) -> tuple[State, Array]:
    """R² and a factor u on the whole response, with the coefficients integrated out.

    u·response ~ N(gain·field_part, C). Each proposal of R² comes with a u from close to its conditional.
    For measured responses u rescales 1/σ; for classes it is the parameter expansion of the latent values.
    """
    model = covariance.model
    vectors = jnp.stack([state.response, field_part], axis=1)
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
            - jnp.sum(jnp.log(jnp.diagonal(lower)))
            + power * log_factor
            - (square * factor**2 - 2 * cross * factor + gain**2 * forms[1, 1]) / 2
        )
        return target - variates.near_normal_log_density(log_factor, *guess), (log_factor, lower)

    state, (log_factor, lower) = _walk(state, "collapsed", "log_odds", weigh, tick, uniform)
    at = state.at._replace(log_noise=state.at.log_noise - log_factor * model.outcome.has_exact)
    return state._replace(at=at, response=state.response * jnp.exp(log_factor)), lower


def _shifted(covariance: BySamples | ByGenes, lower: Array, point: Parameters, residual: Array) -> Parameters:
    """Move a point of the prior as its residual would move the prior's mean."""
    shift, n_nodes = covariance.regress(point.log_odds, lower, residual), len(point.effects)
    gene_shift = (shift[:n_nodes] / gain_at(covariance.model, point.log_odds)).astype(jnp.float32)
    fixed_shift = shift[n_nodes:] / total_scale(point.log_odds)
    return point._replace(effects=point.effects + gene_shift, fixed=point.fixed + fixed_shift)


def _predictor_at(model: Regression, point: Parameters) -> Array:
    return linear_predictor(model, row_products(model.X, point.effects), point.fixed, point.log_odds)


def _draw_effects(
    state: State,
    covariance: BySamples | ByGenes,
    lower: Array,
    field: Field,
    field_part: Array,
    random: dict[str, Array],
) -> State:
    """An exact draw of the coefficients (Bhattacharya's method), which then move with the latent values."""
    model, log_odds = covariance.model, state.at.log_odds
    point = state.at._replace(
        effects=draw_from_field(field, random["effects"]),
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


def _reflect_effects(
    state: State, covariance: BySamples | ByGenes, lower: Array, field: Field, tick: Tick
) -> State:
    """Mirror the edge noise and the coefficients in turn.

    This rotates them at constant density, which carries smooth patterns over the network much further than
    Gibbs steps do. The number of reflections cycles, so that no pattern is always brought back to its start.
    """
    model, at = covariance.model, state.at

    def reflect(_: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        effects, fixed, pull, _ = carry
        pull = reflect_field(model.prior, field._replace(pull=pull), effects).pull
        centre = at._replace(effects=field.variance * pull, fixed=jnp.zeros_like(fixed))
        mean = _shifted(covariance, lower, centre, state.response - _predictor_at(model, centre))
        return 2 * mean.effects - effects, 2 * mean.fixed - fixed, pull, mean.effects

    reflections = 1 + tick.sweep % MOST_REFLECTIONS if len(model.prior.weights) > 1 else 1
    effects, fixed, pull, mean = lax.fori_loop(
        0, reflections, reflect, (at.effects, at.fixed, field.pull, at.effects)
    )
    scale = jnp.exp(at.log_noise) * gain_at(model, at.log_odds)
    estimate = scale.astype(jnp.float32) * settle(model.prior, field._replace(pull=pull), mean)
    count = jnp.where(tick.sweep == tick.warmup, 0, state.count) + 1
    estimate = state.estimate + (estimate - state.estimate) / count
    return state._replace(at=at._replace(effects=effects, fixed=fixed), estimate=estimate, count=count)


def _update_odds_given_effects(
    state: State, model: Regression, gene_part: Array, tick: Tick, uniform: Array
) -> State:
    """R² given θ and the classes, with the latent responses integrated out; they would pin it in place."""

    def weigh(log_odds: Array, *_: Array) -> tuple[Array, None]:
        predictor = linear_predictor(model, gene_part, state.at.fixed, log_odds)
        fit = jnp.sum(log_likelihood(model.outcome, predictor, jnp.ones(())))
        return fit + log_hyperprior(model, log_odds, state.at.log_strength), None

    return _walk(state, "given_effects", "log_odds", weigh, tick, uniform)[0]


def mean_effects(states: State) -> np.ndarray:
    """The estimate of β's posterior mean from the states of all chains."""
    return np.mean(states.estimate, axis=0, dtype=np.float64)


def plan(model: Regression, states: State) -> np.ndarray:
    """The genes with the largest effects, whose scales mix slowest."""
    sizes = np.abs(mean_effects(states))
    return np.argsort(-sizes, kind="stable")[: min(FOCUS, len(sizes) // 16)].astype(np.int32)


GIBBS = Kernel(start, step, lambda state, model: report(model, state.at), plan)
