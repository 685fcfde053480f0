"""The dense priors: p(θ) ∝ exp(−Σ|θ| − strength · roughness(θ))."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from genesift.models.arrays import pad, round_up, static
from genesift.network.graph import GeneGraph
from genesift.network.incidence import Incidence, incidence_of


class PriorKind(NamedTuple):
    default_strength: float
    uses_network: bool
    without_network: Callable[[int], GeneGraph] = GeneGraph.edgeless
    ridge: bool = False  # whether a gene without edges pays θ²/2, the unit diagonal of the Laplacian
    fused: bool = False  # whether an edge pays the absolute difference and not half its square


PRIORS = {
    "network": PriorKind(3.0, uses_network=True, ridge=True),
    "lasso": PriorKind(0.0, uses_network=False),
    "elastic-net": PriorKind(3.0, uses_network=False, ridge=True),
    "fused": PriorKind(1.0, uses_network=True, without_network=GeneGraph.chain, fused=True),
}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Prior:
    """Edges compare θ/√degree. The last edge has weight 0 and fills the spare places of `incidence`."""

    heads: Any
    tails: Any
    weights: Any
    incidence: Incidence
    inverse_root_degree: Any
    ridge: Any
    fused: bool = static()

    @classmethod
    def of(cls, kind: PriorKind, graph: GeneGraph) -> Prior:
        n_nodes, n_edges = round_up(graph.n_nodes), len(graph.heads) + 1
        # The Laplacian ignores the unit of the weights; dividing by the mean makes the fused prior do so too.
        unit = graph.weights.mean() if len(graph.weights) else 1.0
        degrees = graph.degrees() / unit
        return cls(
            heads=pad(graph.heads, n_edges, dtype=np.int32),
            tails=pad(graph.tails, n_edges, dtype=np.int32),
            weights=pad(graph.weights / unit, n_edges, dtype=np.float32),
            incidence=incidence_of(graph),
            inverse_root_degree=pad(
                np.where(degrees > 0, degrees, np.inf) ** -0.5, n_nodes, dtype=np.float32
            ),
            ridge=pad((degrees == 0) & kind.ridge, n_nodes, dtype=np.float32),
            fused=kind.fused,
        )


def edge_differences(prior: Prior, effects: Array) -> Array:
    scaled = effects * prior.inverse_root_degree
    return scaled[prior.heads] - scaled[prior.tails]


def roughness(prior: Prior, effects: Array) -> Array:
    """θᵀLθ/2 with L the normalised Laplacian or, if fused, the weighted sum of absolute differences."""
    differences = edge_differences(prior, effects)
    per_edge = jnp.abs(differences) if prior.fused else differences**2 / 2
    return jnp.sum(prior.weights * per_edge) + jnp.sum(prior.ridge * effects**2) / 2
