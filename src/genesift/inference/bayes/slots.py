"""The kernel of the modules prior: atoms are swapped, added and dropped one at a time."""

from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.linalg import cho_solve, solve_triangular

from genesift.inference.bayes import variates
from genesift.inference.bayes.atom_pool import Pool
from genesift.inference.bayes.atom_proposal import Vacancy, draw_atom, fit_alone, weigh_atoms
from genesift.inference.bayes.chains import Kernel, Tick
from genesift.models.arrays import round_up, take
from genesift.models.likelihood import LOG_ROOT_TWO_PI, likelihood_terms, log_likelihood
from genesift.models.modules import SLAB_PRIOR, ModuleModel, log_noise_prior, log_odds_of_adding

SLOT_UPDATES = 8
CANDIDATES_PER_SLOT = 6.4
NEW_SLOT_CHANCE = 0.15
# How much of its distance from the Newton point a joint proposal keeps, unless the likelihood is Gaussian.
PERSISTENCE = 0.4


class State(NamedTuple):
    atoms: Array  # the first `n_atoms` are in use
    coefficients: Array  # 0 past `n_atoms`
    n_atoms: Array
    fixed: Array
    predictor: Array
    log_noise: Array
    slab: Array
    noise_step: Array
    usage: Array  # each atom's summed chance of being proposed, which tunes the pool


def plan(model: ModuleModel, states: State) -> Pool:
    return Pool.of(
        np.asarray(states.usage).sum(axis=0), round_up(int(CANDIDATES_PER_SLOT * model.capacity), 16)
    )


def start(rng: np.random.Generator, model: ModuleModel) -> State:
    """A few atoms at random, without effect."""
    usable = np.flatnonzero(np.isfinite(model.log_share))
    count = min(int(rng.integers(1, 6)), len(usable), model.capacity)
    atoms = np.zeros(model.capacity, np.int32)
    atoms[:count] = rng.choice(usable, count, replace=False)
    n_samples, n_fixed = model.fixed.shape
    values: Any = atoms, np.zeros(model.capacity), np.int32(count), np.zeros(n_fixed), np.zeros(n_samples)
    rest: Any = 0.0, 0.5 if model.outcome.has_exact else 1.0, 0.05, np.zeros_like(model.log_share)
    return State(*values, *rest)


def step(key: Array, state: State, model: ModuleModel, tick: Tick) -> State:
    """Advance one sweep: some slots, then all coefficients together, then the scales."""
    random = variates.uniforms(
        key,
        slots=(SLOT_UPDATES, 6 + len(tick.plan.sizes)),
        joint=1 + len(state.fixed) + model.capacity,
        slab=int(2 * SLAB_PRIOR[0]) + model.capacity,
        noise=3 + 4,
    )
    update: Any = partial(_update_slot, model, tick.plan)
    state, (seen, chances) = lax.scan(update, state, random["slots"])
    state = state._replace(usage=state.usage.at[seen].add(chances, mode="promise_in_bounds"))
    state = _update_coefficients(state, model, random["joint"])
    return _update_scales(state, model, tick, random) if model.outcome.has_exact else state


def _update_slot(
    model: ModuleModel, pool: Pool, state: State, uniform: Array
) -> tuple[State, tuple[Array, Array]]:
    """Refill the last slot, or a new one after it, with any atom or with nothing.

    The list of atoms is exchangeable, so rotating it first is free and gives each atom its turn. The
    proposal depends only on the state with that slot emptied, which makes this an independence sampler.
    """
    place = jnp.arange(model.capacity)
    rotation = jnp.where(place < state.n_atoms, (place + 1) % jnp.maximum(state.n_atoms, 1), place)
    atoms, coefficients = state.atoms[rotation], state.coefficients[rotation]
    was_full = (state.n_atoms > 0) & (uniform[0] > NEW_SLOT_CHANCE)
    slot = state.n_atoms - was_full
    old_atom, old_coefficient = atoms[slot], was_full * coefficients[slot]
    base = state.predictor - old_coefficient * model.scores[old_atom]

    n_modules = jnp.sum(model.is_module[atoms] & (place < slot))
    chance_ratio = (1 - NEW_SLOT_CHANCE) / jnp.where(slot > 0, NEW_SLOT_CHANCE, 1.0)
    log_odds = log_odds_of_adding(model, slot, n_modules) + jnp.log(chance_ratio)
    noise = jnp.exp(state.log_noise)
    vacancy = Vacancy(*(value.astype(jnp.float32) for value in (base, noise, state.slab)))
    candidates = pool.candidates(old_atom, was_full, uniform[6:])
    log_priors = (
        jnp.where(take(model.is_module, candidates), log_odds[1], log_odds[0]).astype(jnp.float32)
        + take(model.log_share, candidates)
        + jnp.log(pool.sizes.astype(jnp.float32))
    )
    log_weights = weigh_atoms(model, vacancy, candidates, log_priors)
    drawn, is_full, chances = draw_atom(log_weights, uniform[1:4])
    new_atom, groups = candidates[drawn], jnp.stack([pool.group[old_atom], drawn])

    pair, full = jnp.stack([old_atom, new_atom]), jnp.stack([was_full, is_full])
    _, mode, precision = fit_alone(model, vacancy, pair)
    mode, precision = mode.astype(jnp.float64), precision.astype(jnp.float64)
    values = jnp.stack([old_coefficient, is_full * variates.near_normal(mode[1], precision[1], uniform[4])])
    predictors = base + values[:, None] * model.scores[pair]
    log_prior = log_priors[groups] - (values / state.slab) ** 2 / 2 - jnp.log(state.slab) - LOG_ROOT_TWO_PI
    log_proposal = log_weights[groups] + variates.near_normal_log_density(values, mode, precision)
    ratios = log_likelihood(model.outcome, predictors, noise).sum(axis=1)
    ratios += jnp.where(full, log_prior - log_proposal, 0.0)
    repeated = is_full & jnp.any((atoms == new_atom) & (place < slot))
    accept = (jnp.log(uniform[5]) < ratios[1] - ratios[0]) & ~repeated

    changed = accept & (place == slot)
    return state._replace(
        atoms=jnp.where(changed, new_atom, atoms),
        coefficients=jnp.where(changed, values[1], coefficients),
        n_atoms=jnp.where(accept, slot + is_full, state.n_atoms),
        predictor=jnp.where(accept, predictors[1], state.predictor),
    ), (candidates, chances)


def _update_coefficients(state: State, model: ModuleModel, uniform: Array) -> State:
    """A Crank-Nicolson step around the Newton point; for a Gaussian likelihood, an exact draw."""
    n_fixed = len(state.fixed)
    in_use = jnp.arange(n_fixed + model.capacity) < n_fixed + state.n_atoms
    design = jnp.concatenate([model.fixed.T, model.scores[state.atoms]]) * in_use[:, None]
    prior_precision = jnp.concatenate([model.fixed_deviation, jnp.full(model.capacity, state.slab)]) ** -2
    persistence = PERSISTENCE * model.outcome.has_bounds
    spread = (1 - persistence**2) ** 0.5

    def propose_from(point: Array) -> tuple[Array, Array, Array]:
        """The log target at a point, and the centre and precision factor of the proposal made there."""
        fit, slope, information = likelihood_terms(model.outcome, point @ design, jnp.exp(state.log_noise))
        curvature = (design * information) @ design.T + jnp.diag(prior_precision)
        lower = lax.linalg.cholesky(curvature, symmetrize_input=False)
        newton = cho_solve((lower, True), design @ slope - prior_precision * point)
        return (
            jnp.sum(fit) - jnp.sum(prior_precision * point**2) / 2,
            point + (1 - persistence) * newton,
            lower,
        )

    def log_proposal(point: Array, centre: Array, lower: Array) -> Array:
        return jnp.sum(jnp.log(jnp.diagonal(lower)) - ((point - centre) @ lower / spread) ** 2 / 2)

    old = jnp.concatenate([state.fixed, state.coefficients])
    old_target, centre, lower = propose_from(old)
    kick = spread * in_use * variates.normal(uniform[1:]).astype(jnp.float64)
    new = centre + solve_triangular(lower, kick, lower=True, trans="T")
    if model.outcome.has_bounds:
        new_target, *reverse = propose_from(new)
        log_ratio = new_target - old_target + log_proposal(old, *reverse) - log_proposal(new, centre, lower)
        new = jnp.where(jnp.log(uniform[0]) < log_ratio, new, old)
    return state._replace(fixed=new[:n_fixed], coefficients=new[n_fixed:], predictor=new @ design)


def _update_scales(state: State, model: ModuleModel, tick: Tick, random: dict[str, Array]) -> State:
    """The slab from its inverse gamma conditional, as a ratio to a chi-square; the noise by a walk."""
    shape, rate = SLAB_PRIOR
    counted = jnp.arange(len(random["slab"])) < 2 * shape + state.n_atoms
    chi_square = jnp.sum(counted * variates.normal(random["slab"]) ** 2)
    slab = jnp.sqrt((2 * rate + jnp.sum(state.coefficients**2)) / chi_square)

    def weigh(log_noise: Array, *_: Array) -> tuple[Array, None]:
        fit = jnp.sum(log_likelihood(model.outcome, state.predictor, jnp.exp(log_noise)))
        return fit + log_noise_prior(log_noise), None

    log_noise, _, excess = variates.walk(weigh, state.log_noise, state.noise_step, random["noise"])
    noise_step = variates.adapt(state.noise_step, excess, tick.adaptation)
    return state._replace(slab=slab, log_noise=log_noise, noise_step=noise_step)


def record(state: State, model: ModuleModel) -> dict[str, Array]:
    draw = {
        "atoms": jnp.where(jnp.arange(model.capacity) < state.n_atoms, state.atoms, -1),
        "coefficients": state.coefficients.astype(jnp.float32),
        "fixed": state.fixed,
        "n_atoms": state.n_atoms,
    }
    if model.outcome.has_exact:
        draw |= {"sigma": jnp.exp(state.log_noise), "slab": state.slab}
    return draw


SLOTS = Kernel(start, step, record, plan, cpu_batch=4)
