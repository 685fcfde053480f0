"""Auxiliary variables that make a dense prior diagonal, so that no genes × genes matrix is needed.

Local scales turn the Laplace part into a Gaussian. Edge noise c ~ N(s·(w_u + w_v), s), for an edge of
stiffness s and w = θ/√degree, cancels the coupling between its ends. Given both, the θ are independent.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.inference.bayes.variates import laplace_variance, normal, relax_laplace_variance, uniforms
from genesift.inference.lockstep import batchable, side_by_side
from genesift.models.arrays import row_products, take
from genesift.models.priors import Prior, edge_differences
from genesift.models.regression import Regression

PRIOR_CHAINS = 2


class Field(NamedTuple):
    """Given the auxiliary variables, θ ~ N(variance · pull, variance)."""

    scales: Array  # the variance of each θ's Laplace part
    rigidity: Array  # the precision that each θ has from its edges and the ridge
    pull: Array  # each node's summed edge noise, over √degree
    stiffness: Array  # in the layout of the incidence table

    @property
    def variance(self) -> Array:
        return 1 / (1 / self.scales + self.rigidity)


def field_shapes(prior: Prior) -> dict[str, int | tuple[int, ...]]:
    """The random numbers that `draw_field` uses."""
    n_nodes, n_edges = len(prior.ridge), len(prior.weights)
    return {"scales": (2, n_nodes), "edges": n_edges, "fusion": (2, n_edges * prior.fused)}


def blank_field(prior: Prior, scales: np.ndarray) -> Field:
    """Where a chain starts; `draw_field` reads only the scales."""
    nothing: Any = np.zeros_like(prior.ridge)
    stiffness: Any = np.zeros(prior.incidence.edge.shape, np.float32)
    return Field(nothing + scales, nothing, nothing, stiffness)


def draw_field(
    prior: Prior, strength: Array, effects: Array, field: Field, random: dict[str, Array]
) -> Field:
    """Draw the local scales, the stiffness of fused edges and the edge noise, given θ."""
    strength = strength.astype(jnp.float32)
    stiffness = strength * prior.weights
    if prior.fused:
        stiffness = stiffness**2 / laplace_variance(
            stiffness * edge_differences(prior, effects), random["fusion"]
        )
    noise = jnp.sqrt(stiffness) * normal(random["edges"])
    # Without the barrier the compiler would compute each edge's numbers again for both of its ends.
    stiffness, noise = lax.optimization_barrier((stiffness, noise))
    stiffness = take(stiffness, prior.incidence.edge)
    # A node's stiffness over its degree is just the strength, unless the edges have scales of their own.
    linked = prior.inverse_root_degree > 0
    coupling = _at_nodes(prior, stiffness) * prior.inverse_root_degree if prior.fused else strength * linked
    scales = relax_laplace_variance(effects, field.scales, random["scales"])
    pull = _at_nodes(prior, _edge_means(prior, stiffness, effects) + take(noise, prior.incidence.edge))
    return Field(scales, 2 * coupling + strength * prior.ridge, pull, stiffness)


def redraw_scales(field: Field, effects: Array, nodes: Array, uniform: Array) -> Field:
    """Draw the local scales of some nodes, given θ."""
    scales = relax_laplace_variance(effects[nodes], field.scales[nodes], uniform)
    return field._replace(scales=field.scales.at[nodes].set(scales))


def expected_pull(prior: Prior, stiffness: Array, effects: Array) -> Array:
    return _at_nodes(prior, _edge_means(prior, stiffness, effects))


def reflect_field(prior: Prior, field: Field, effects: Array) -> Field:
    """Mirror the edge noise about its mean given θ, which leaves its distribution as it is."""
    return field._replace(pull=2 * expected_pull(prior, field.stiffness, effects) - field.pull)


def draw_from_field(field: Field, uniform: Array) -> Array:
    return field.variance * field.pull + jnp.sqrt(field.variance) * normal(uniform)


def _edge_means(prior: Prior, stiffness: Array, effects: Array) -> Array:
    scaled = lax.optimization_barrier(effects * prior.inverse_root_degree)
    return stiffness * (take(scaled, prior.incidence.owner) + take(scaled, prior.incidence.neighbour))


def _at_nodes(prior: Prior, values: Array) -> Array:
    totals = jnp.zeros_like(prior.ridge).at[prior.incidence.owner]
    return prior.inverse_root_degree * totals.add(
        sum(values), indices_are_sorted=True, mode="promise_in_bounds"
    )


def with_unit_variance(model: Regression) -> Regression:
    """The model with the prior mean of ‖Xθ‖²/(n − 1) estimated by running the kernel without data.

    The random numbers are fixed, so that the model does not depend on the user's seed.
    """
    if model.published or model.strength == 0:
        return model
    sweeps = min(max(2_000_000 // (len(model.prior.ridge) + len(model.prior.weights)), 250), 20_000)
    field = blank_field(model.prior, np.ones(1, np.float32))

    def chain(number: int) -> float:
        arrays = model.prior, model.X, np.float32(model.strength), field, np.uint32(number)
        return float(_mean_square(*arrays, sweeps // PRIOR_CHAINS))

    total = np.mean(list(side_by_side(chain, range(PRIOR_CHAINS))))
    return replace(model, unit_variance=total / (model.outcome.present.sum() - 1))


@partial(batchable, counters=1)
def _mean_square(prior: Prior, X: Array, strength: Array, field: Field, chain: Array, sweeps: Array) -> Array:
    burn_in = 50

    def sweep(index: Array, carry: tuple[Array, Field, Array]) -> tuple[Array, Field, Array]:
        effects, field, total = carry
        key = jnp.stack([index.astype(jnp.uint32), chain])
        random = uniforms(key, effects=len(effects), **field_shapes(prior))
        field = draw_field(prior, strength, effects, field, random)
        effects = draw_from_field(field, random["effects"])
        field = reflect_field(prior, field, effects)
        effects = 2 * field.variance * field.pull - effects
        return effects, field, total + (index >= burn_in) * jnp.sum(row_products(X, effects) ** 2) / sweeps

    return lax.fori_loop(0, burn_in + sweeps, sweep, (jnp.zeros_like(prior.ridge), field, jnp.float32(0)))[2]
