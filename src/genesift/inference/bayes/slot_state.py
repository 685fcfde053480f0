"""The state of a chain of the modules prior."""

from typing import Any, NamedTuple

import numpy as np
from jax import Array

from genesift.models.modules import ModuleModel


class State(NamedTuple):
    atoms: Array  # the first `n_atoms` are in use
    coefficients: Array  # 0 past `n_atoms`
    n_atoms: Array
    fixed: Array
    predictor: Array
    log_noise: Array
    slab: Array
    # The rest affects only the speed.
    noise_step: Array
    angle: Array  # of a Hamiltonian step
    information: Array  # each sample's usual one, where a measured response has 1
    usage: Array  # each atom's summed chance of being proposed


def start(rng: np.random.Generator, model: ModuleModel) -> State:
    """A few atoms at random, without effect."""
    usable = np.flatnonzero(np.isfinite(model.log_share))
    count = min(int(rng.integers(1, 6)), len(usable), model.capacity)
    atoms = np.zeros(model.capacity, np.int32)
    atoms[:count] = rng.choice(usable, count, replace=False)
    n_samples, n_fixed = model.fixed.shape
    values: Any = atoms, np.zeros(model.capacity), np.int32(count), np.zeros(n_fixed), np.zeros(n_samples)
    scales: Any = 0.0, 0.5 if model.outcome.has_exact else 1.0
    tuning: Any = 0.05, 0.3, model.outcome.present, np.zeros_like(model.log_share)
    return State(*values, *scales, *tuning)
