"""An estimate of β's posterior mean with far less noise than the mean of the draws.

It starts from the mean of θ given the field. Each settling step then replaces the edge noise by its
expectation and keeps what the data add, which adds no bias. The steps are linear, so all the sweeps between
two renewals of the field are settled at once.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.inference.bayes.field import Field, expected_pull
from genesift.models.priors import Prior

SETTLING_STEPS = 8
USUAL_SCALE = 2.0  # the prior mean of a local scale


class Tally(NamedTuple):
    """Sums over sweeps, each on the scale of β."""

    settled: Array
    means: Array  # these two wait for the next renewal
    pulls: Array
    sweeps: Array

    def add(self, scale: Array, mean: Array, pull: Array, restart: Array) -> Tally:
        old, scale = Tally(*(jnp.where(restart, 0, part) for part in self)), scale.astype(jnp.float32)
        return Tally(old.settled, old.means + scale * mean, old.pulls + scale * pull, old.sweeps + 1)

    def settle(self, prior: Prior, field: Field, varied: Array) -> Tally:
        """The nodes whose scales have `varied` meanwhile take a fixed one, as their last would add a bias."""
        variance = field._replace(scales=field.scales.at[varied].set(USUAL_SCALE)).variance

        def step(_: Array, means: Array) -> Array:
            return self.means + variance * (expected_pull(prior, field.stiffness, means) - self.pulls)

        settled, nothing = lax.fori_loop(0, SETTLING_STEPS, step, self.means), jnp.zeros_like(self.means)
        return Tally(self.settled + settled, nothing, nothing, self.sweeps)


def mean_effects(tallies: Tally) -> np.ndarray:
    """From the tallies of all chains."""
    return np.sum(tallies.settled + tallies.means, axis=0, dtype=np.float64) / max(np.sum(tallies.sweeps), 1)
