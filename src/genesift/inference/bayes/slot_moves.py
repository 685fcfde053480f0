"""The moves of the modules prior that swap, add and drop atoms, one at a time."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from genesift.inference.bayes import variates
from genesift.inference.bayes.atom_pool import Pool
from genesift.inference.bayes.atom_proposal import Vacancy, weigh_atoms
from genesift.inference.bayes.slot_state import State
from genesift.models.arrays import take
from genesift.models.likelihood import LOG_ROOT_TWO_PI, log_likelihood
from genesift.models.modules import ModuleModel, log_odds_of_adding

SLOT_UPDATES = 12
NEW_SLOT_CHANCE = 0.15


class Luck(NamedTuple):
    """All that is random in a move."""

    sent: Array  # one atom of each group
    gumbel: Array  # for each group and the empty slot; the largest sum with a log weight wins
    slot: Array
    coefficient: Array
    acceptance: Array


def move_shapes(pool: Pool) -> dict[str, int | tuple[int, ...]]:
    """The random numbers that `update_slots` uses."""
    groups = len(pool.sizes)
    return {
        "members": (SLOT_UPDATES, groups),
        "races": (SLOT_UPDATES, groups + 1),
        "slots": (3, SLOT_UPDATES),
    }


def update_slots(state: State, model: ModuleModel, pool: Pool, random: dict[str, Array]) -> State:
    luck = Luck(pool.send(random["members"]), -jnp.log(-jnp.log(random["races"])), *random["slots"])
    update: Any = partial(_update_slot, model, pool)
    fit = jnp.sum(log_likelihood(model.outcome, state.predictor, jnp.exp(state.log_noise)))
    (state, _), (seen, log_weights) = lax.scan(update, (state, fit), luck)
    chances = jax.nn.softmax(log_weights)[:, :-1]
    return state._replace(usage=state.usage.at[seen].add(chances, mode="promise_in_bounds"))


def _update_slot(
    model: ModuleModel, pool: Pool, carry: tuple[State, Array], luck: Luck
) -> tuple[tuple[State, Array], tuple[Array, Array]]:
    """Refill the last slot, or a new one after it, with any atom or with nothing.

    The list of atoms is exchangeable, so rotating it first is free and gives each atom its turn. The
    proposal depends only on the state with that slot emptied, which makes this an independence sampler.
    """
    state, old_fit = carry
    place = jnp.arange(model.capacity, dtype=jnp.int32)
    rotation = jnp.where(place < state.n_atoms - 1, place + 1, jnp.where(place < state.n_atoms, 0, place))
    atoms, coefficients = take(state.atoms, rotation), take(state.coefficients, rotation)
    was_full = (state.n_atoms > 0) & (luck.slot > NEW_SLOT_CHANCE)
    slot = state.n_atoms - was_full
    old_atom, old_coefficient = state.atoms[0], was_full * state.coefficients[0]
    base = state.predictor - old_coefficient * take(model.scores, old_atom)

    own_group = take(pool.group, old_atom)  # for which the atom that holds the slot stands
    candidates = jnp.where(was_full & (jnp.arange(len(luck.sent)) == own_group), old_atom, luck.sent)
    noise = jnp.exp(state.log_noise)
    vacancy = Vacancy(*(value.astype(jnp.float32) for value in (base, noise, state.slab)))
    proposals = weigh_atoms(model, vacancy, candidates)
    n_modules = jnp.sum(take(model.is_module, atoms) & (place < slot), dtype=jnp.int32)
    log_priors = _log_priors(model, pool, candidates, slot, n_modules)
    top = jnp.maximum(proposals.log_evidence.max(), 0)  # it can be so large that float32 would lose the rest
    log_weights = jnp.append(log_priors + (proposals.log_evidence - top), -top)
    winner = jnp.argmax(log_weights + luck.gumbel).astype(jnp.int32)
    is_full = winner < len(candidates)
    new_group = winner * is_full
    new_atom = take(candidates, new_group)

    pair = take(jnp.stack(proposals, axis=1), jnp.stack([own_group, new_group]))
    log_evidence, mode, precision = pair.T.astype(jnp.float64)
    coefficient = is_full * variates.near_normal(mode[1], precision[1], luck.coefficient)
    predictor = base + coefficient * take(model.scores, new_atom)
    fit = jnp.sum(log_likelihood(model.outcome, predictor, noise))
    values = jnp.stack([old_coefficient, coefficient])
    log_slab = -((values / state.slab) ** 2) / 2 - jnp.log(state.slab) - LOG_ROOT_TWO_PI
    log_proposal = log_evidence + variates.near_normal_log_density(values, mode, precision)
    ratios = jnp.where(jnp.stack([was_full, is_full]), log_slab - log_proposal, 0.0)
    repeated = is_full & jnp.any((atoms == new_atom) & (place < slot))
    accept = (jnp.log(luck.acceptance) < fit - old_fit + ratios[1] - ratios[0]) & ~repeated

    changed = accept & (place == slot)
    state = state._replace(
        atoms=jnp.where(changed, new_atom, atoms),
        coefficients=jnp.where(changed, coefficient, coefficients),
        n_atoms=jnp.where(accept, slot + is_full, state.n_atoms),
        predictor=jnp.where(accept, predictor, state.predictor),
    )
    return (state, jnp.where(accept, fit, old_fit)), (candidates, log_weights)


def _log_priors(
    model: ModuleModel, pool: Pool, candidates: Array, n_others: Array, n_modules: Array
) -> Array:
    """Each candidate's odds against an empty slot, allowing for how it and the slot were chosen."""
    chance_ratio = (1 - NEW_SLOT_CHANCE) / jnp.where(n_others > 0, NEW_SLOT_CHANCE, 1.0)
    by_kind = (log_odds_of_adding(model, n_others, n_modules) + jnp.log(chance_ratio)).astype(jnp.float32)
    return (
        jnp.where(take(model.is_module, candidates), by_kind[1], by_kind[0])
        + take(model.log_share, candidates)
        + jnp.log(pool.sizes.astype(jnp.float32))
    )
