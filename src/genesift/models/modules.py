"""The sparse modules prior: the response depends on a few atoms, each a gene or a gene with its neighbours.

The number of atoms is Poisson. The share of modules among them is uniform, atoms of one kind are equally
likely, and none is used twice. Coefficients are N(0, slab²), on a standardised response.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from genesift.models.arrays import pad, round_up, static
from genesift.models.likelihood import Outcome
from genesift.network.atoms import Atoms

EXPECTED_ATOMS = 5.0
# Inverse gamma priors (shape, rate) on variances. For classes the slab and the noise are fixed at 1.
SLAB_PRIOR = (2.0, 0.18)
NOISE_PRIOR = (0.5, 0.01)
INTERCEPT_DEVIATION = 2.0
COVARIATE_DEVIATION = 2.5


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ModuleModel:
    scores: Any  # (atoms, samples)
    is_module: Any
    log_share: Any  # of each atom within its kind; −∞ for padding
    both_kinds: Any
    expected_atoms: Any
    fixed: Any  # (samples, 1 + covariates)
    fixed_deviation: Any
    outcome: Outcome
    capacity: int = static()

    @classmethod
    def of(
        cls, atoms: Atoms, covariates: np.ndarray, outcome: Outcome, expected_atoms: float, capacity: int
    ) -> ModuleModel:
        n_samples, n_atoms = len(outcome.value), round_up(len(atoms.centre), 64)
        scores = pad(atoms.scores, n_atoms, n_samples, dtype=np.float32)
        of_kind = np.bincount(atoms.is_module, minlength=2)
        log_share = np.full(n_atoms, -np.inf, np.float32)
        log_share[: len(atoms.centre)] = -np.log(of_kind[atoms.is_module.astype(int)])
        return cls(
            scores=scores,
            is_module=pad(atoms.is_module, n_atoms, dtype=bool),
            log_share=log_share,
            both_kinds=of_kind.all(),
            expected_atoms=np.float64(expected_atoms),
            fixed=pad(np.c_[np.ones(len(covariates)), covariates], n_samples, 1 + covariates.shape[1]),
            fixed_deviation=np.r_[INTERCEPT_DEVIATION, np.full(covariates.shape[1], COVARIATE_DEVIATION)],
            outcome=outcome,
            capacity=capacity,
        )


def log_odds_of_adding(model: ModuleModel, n_atoms: Array, n_modules: Array) -> Array:
    """The prior odds of appending a gene (entry 0) or a module (entry 1) to a list of atoms.

    A particular atom also pays its `log_share`.
    """
    kind = jnp.stack([n_atoms - n_modules + 1, n_modules + 1]) / (n_atoms + 2.0)
    odds = jnp.log(model.expected_atoms / (n_atoms + 1) * jnp.where(model.both_kinds, kind, 1.0))
    return jnp.where(n_atoms < model.capacity, odds, -jnp.inf)


def log_noise_prior(log_noise: Array) -> Array:
    shape, rate = NOISE_PRIOR
    return -2 * shape * log_noise - rate * jnp.exp(-2 * log_noise)
