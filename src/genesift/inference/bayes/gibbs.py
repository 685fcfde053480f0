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
    blank_field,
    draw_field,
    draw_from_field,
    field_shapes,
    redraw_scales,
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

CHEAP_STEPS = 6  # of a walk whose density is quick to evaluate
REFLECTIONS = (2, 3, 2)
PERIOD = 4  # sweeps between renewals of the whole field, and one more for each 100 samples
SETTLING_STEPS = 6
FOCUS = 96  # genes whose scales are renewed in every sweep


class State(NamedTuple):
    at: Parameters
    field: Field
    gram: Array  # X·diag(field.variance)·Xᵀ; empty if there are more samples than genes
    estimate: Array  # the running mean of a quantity with β's posterior mean, and much less noise
    counted: Array  # the number of sweeps in that mean; it starts again after warm-up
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
    gram: Any = np.zeros((len(response) * (model.cross_products is None),) * 2)
    return State(Parameters(*values), field, gram, nothing, nothing[0], response, step_sizes)


def step(key: Array, state: State, model: Regression, tick: Tick) -> State:
    """Advance one sweep: the field; R², σ and the responses with the effects integrated out; the effects."""
    outcome = model.outcome
    n_samples, n_nodes = model.X.shape
    random = variates.uniforms(
        key,
        focus=(2, len(tick.plan)),
        effects=n_nodes,
        samples=(2, n_samples),
        fixed=model.fixed.shape[1],
        walks=(2, 3 + CHEAP_STEPS),
        collapsed=3 + _proposals(model),
    )
    state = _update_field(key, state, model, tick, random)
    field = state.field
    by_samples = model.cross_products is None
    covariance = (
        BySamples(model, field.variance, state.gram) if by_samples else ByGenes(model, field.variance)
    )
    field_part = row_products(model.X, field.variance * field.pull).astype(jnp.float64)
    state, lower = _update_scales(state, covariance, field_part, tick, random["collapsed"])
    bound = outcome.value * jnp.exp(-state.at.log_noise)
    state = _draw_effects(state, covariance, lower, field_part, random)
    state = _reflect_effects(state, covariance, lower, tick)
    if not outcome.has_bounds:
        return state._replace(response=bound)
    gene_part = row_products(model.X, state.at.effects)
    if not outcome.has_exact:
        state = _update_odds_given_effects(state, model, gene_part, tick, random["walks"][1])
    predictor = linear_predictor(model, gene_part, state.at.fixed, state.at.log_odds)
    return state._replace(response=draw_past_bound(predictor, bound, outcome.side, random["samples"][1]))


def _proposals(model: Regression) -> int:
    """How many values of R² to try with the effects integrated out. Each takes a factorisation.

    Where that costs many passes over X, classes rely on the update of R² given the effects.
    """
    is_cheap = min(model.X.shape) ** 3 < 50 * model.X.size
    return CHEAP_STEPS if is_cheap else 3 * model.outcome.has_exact


def _walk(
    state: State, name: str, parameter: str, weigh: Any, tick: Tick, uniform: Array
) -> tuple[State, Any]:
    step_size = state.step_sizes[name]
    position, kept, excess = variates.walk(weigh, getattr(state.at, parameter), step_size, uniform)
    step_sizes = state.step_sizes | {name: variates.adapt(step_size, excess, tick.adaptation)}
    return state._replace(at=state.at._replace(**{parameter: position}), step_sizes=step_sizes), kept


def _update_strength(state: State, model: Regression, tick: Tick, uniform: Array) -> State:
    """The strength given θ, under the paper's hyperpriors, which leave out the prior's normaliser."""
    penalty = roughness(model.prior, state.at.effects)

    def weigh(log_strength: Array, *_: Array) -> tuple[Array, None]:
        return log_hyperprior(model, state.at.log_odds, log_strength) - jnp.exp(log_strength) * penalty, None

    return _walk(state, "strength", "log_strength", weigh, tick, uniform)[0]


def _update_field(key: Array, state: State, model: Regression, tick: Tick, random: dict[str, Array]) -> State:
    """The field given θ.

    A new field needs a new Gram matrix and a random number for every edge, which cost more than the rest of
    a sweep. So most sweeps renew only the scales of the genes in the plan.
    """
    has_gram = model.cross_products is None

    def renew_all(state: State) -> State:
        if model.published:
            state = _update_strength(state, model, tick, random["walks"][0])
        numbers = variates.uniforms(~key, **field_shapes(model.prior))
        field = draw_field(
            model.prior, jnp.exp(state.at.log_strength), state.at.effects, state.field, numbers
        )
        return state._replace(
            field=field, gram=weighted_gram(model.X, field.variance) if has_gram else state.gram
        )

    def renew_focus(state: State) -> State:
        field = redraw_scales(state.field, state.at.effects, tick.plan, random["focus"])
        columns, change = model.X[:, tick.plan], (field.variance - state.field.variance)[tick.plan]
        return state._replace(field=field, gram=state.gram + product(columns * change, columns.T))

    if not has_gram:
        return renew_all(state)
    return lax.cond(tick.sweep % (PERIOD + len(model.X) // 100) == 0, renew_all, renew_focus, state)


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


def _reflect_effects(state: State, covariance: BySamples | ByGenes, lower: Array, tick: Tick) -> State:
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
