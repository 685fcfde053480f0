"""The kernel of the modules prior: a few slots, each empty or holding an atom with its coefficient."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.linalg import solve_triangular

from genesift.inference.bayes import variates
from genesift.inference.bayes.atom_pool import Pool
from genesift.inference.bayes.chains import Kernel, Tick
from genesift.inference.bayes.slot_moves import move_shapes, update_slots
from genesift.inference.bayes.slot_state import State, start
from genesift.models.arrays import round_up
from genesift.models.likelihood import likelihood_terms, log_likelihood
from genesift.models.modules import SLAB_PRIOR, ModuleModel, log_noise_prior

CANDIDATES_PER_SLOT = 3.2
ATOMS_PER_CANDIDATE = 320  # at most, so that even a short chain comes across every atom
# The Hamiltonian steps of a sweep, the widest angle of one, and the acceptance that warm-up aims at.
LEAPS, WIDEST_ANGLE, ACCEPTANCE = 4, 0.6, 0.8


def plan(model: ModuleModel, states: State) -> Pool:
    wanted = max(CANDIDATES_PER_SLOT * model.capacity, len(model.scores) / ATOMS_PER_CANDIDATE)
    return Pool.of(np.asarray(states.usage).sum(axis=0), round_up(int(wanted), 16))


def step(key: Array, state: State, model: ModuleModel, tick: Tick) -> State:
    """Advance one sweep: some slots, then all coefficients together, then the scales."""
    random = variates.uniforms(
        key,
        joint=2 + len(state.fixed) + model.capacity,
        slab=int(2 * SLAB_PRIOR[0]) + model.capacity,
        noise=3 + 4,
        **move_shapes(tick.plan),
    )
    state = update_slots(state, model, tick.plan, random)
    state = _update_coefficients(state, model, tick, random["joint"])
    return _update_scales(state, model, tick, random) if model.outcome.has_exact else state


def _update_coefficients(state: State, model: ModuleModel, tick: Tick, uniform: Array) -> State:
    """Hamiltonian steps, whitened as if each sample had its usual information.

    The steps are exact for that Gaussian, so for measured responses a quarter turn is a fresh draw. The
    information at the current point would not do: where classes separate, it changes too fast.
    """
    n_fixed, noise = len(state.fixed), jnp.exp(state.log_noise)
    in_use = jnp.arange(n_fixed + model.capacity) < n_fixed + state.n_atoms
    design = jnp.concatenate([model.fixed.T, model.scores[state.atoms]]) * in_use[:, None]
    prior_precision = jnp.concatenate([model.fixed_deviation, jnp.full(model.capacity, state.slab)]) ** -2
    curvature = (design * state.information / noise**2) @ design.T + jnp.diag(prior_precision)
    lower = lax.linalg.cholesky(curvature, symmetrize_input=False)
    whiten = solve_triangular(lower, jnp.eye(len(lower)), lower=True)
    leaps, angle = (
        (LEAPS, state.angle * (0.7 + 0.6 * uniform[0])) if model.outcome.has_bounds else (1, np.pi / 2)
    )

    def assess(point: Array) -> tuple[Array, Array, Array]:
        fit, slope, information = likelihood_terms(model.outcome, point @ design, noise)
        force = whiten @ (design @ slope - prior_precision * point)
        return jnp.sum(fit) - jnp.sum(prior_precision * point**2) / 2, force, information * noise**2

    def leap(_: Array, carry: tuple[Any, ...]) -> tuple[Any, ...]:
        point, velocity, _, force = carry
        velocity += jnp.tan(angle / 2) * force
        point += jnp.sin(angle) * velocity @ whiten
        target, force, _ = assess(point)
        return point, velocity + jnp.tan(angle / 2) * force, target, force

    old = jnp.concatenate([state.fixed, state.coefficients])
    kick, (old_target, force, information) = in_use * variates.normal(uniform[2:]).astype(float), assess(old)
    new, velocity, target, _ = lax.fori_loop(0, leaps, leap, (old, kick, old_target, force))
    if model.outcome.has_bounds:
        log_ratio = jnp.nan_to_num(target - old_target - (velocity @ velocity - kick @ kick) / 2, nan=-np.inf)
        new = jnp.where(jnp.log(uniform[1]) < log_ratio, new, old)
        excess = jnp.exp(jnp.minimum(log_ratio, 0)) - ACCEPTANCE
        state = state._replace(
            angle=jnp.minimum(state.angle * jnp.exp(tick.adaptation * excess), WIDEST_ANGLE),
            information=state.information + tick.adaptation / 2 * (information - state.information),
        )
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
