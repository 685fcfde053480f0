"""A slot weighs a pool of candidates and not every atom, which would take hundreds of times longer.

The atoms are split into groups, and each group sends one member at random. Atoms that the posterior favours
are groups by themselves. Dividing a candidate's weight by its chance of being sent keeps the sampler exact.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from genesift.models.arrays import take

EVEN_SHARE = 0.25  # of the groups, spread over all atoms alike so that none is overlooked


class Pool(NamedTuple):
    members: Any  # all atoms, group by group
    starts: Any
    sizes: Any
    group: Any  # of each atom

    @classmethod
    def of(cls, usage: np.ndarray, n_groups: int) -> Pool:
        """Groups in which each atom is sent about in proportion to its usage."""
        n_groups = min(n_groups, len(usage))
        members = np.argsort(-usage, kind="stable").astype(np.int32)
        shares = usage[members].astype(float)
        shares = (1 - EVEN_SHARE) * shares / (shares.sum() or 1.0) + EVEN_SHARE / len(usage)
        reached, starts = np.r_[0, np.cumsum(shares)], [0]
        for left in range(n_groups, 1, -1):
            first = starts[-1]
            end = (
                np.searchsorted(reached, reached[first] + (reached[-1] - reached[first]) / left, "right") - 1
            )
            starts.append(min(max(int(end), first + 1), len(usage) - left + 1))
        sizes = np.diff(starts, append=len(usage)).astype(np.int32)
        group = np.empty_like(members)
        group[members] = np.repeat(np.arange(n_groups), sizes)
        return cls(members, np.array(starts, np.int32), sizes, group)

    def send(self, uniform: Array) -> Array:
        """One atom of each group."""
        place = self.starts + jnp.minimum((uniform * self.sizes).astype(jnp.int32), self.sizes - 1)
        return take(self.members, place)
