"""The posterior predictive distribution of new samples, from a compact set of draws."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from genesift.aliases import Floats

if TYPE_CHECKING:
    from genesift.inference.bayes.effect_draws import EffectDraws

# Draws are thinned to about this many coefficients in all, but never below the least number of draws.
MOST_NUMBERS, LEAST_DRAWS = 4_000_000, 250


@dataclass(frozen=True)
class Predictive:
    """An equal mixture of N(design · (draw + shift), noise²), for a design of [1, covariates, genes].

    `shift` moves the mean of the thinned and rounded draws to that of the whole posterior.
    """

    draws: NDArray[np.float16]
    shift: Floats
    noise: Floats

    @classmethod
    def of(cls, fixed: np.ndarray, effects: "EffectDraws", noise: np.ndarray, unit: np.ndarray) -> Predictive:
        """From arrays of shape (chain, draw, ...), each draw expressed in its own `unit`."""
        fixed = (fixed / unit[..., None]).reshape(unit.size, -1)
        means = np.r_[fixed.mean(axis=0), effects.mean(1 / unit)]
        count = min(max(MOST_NUMBERS // (len(means) - fixed.shape[1]), LEAST_DRAWS), unit.size)
        kept = np.arange(count) * unit.size // count
        draws = np.empty((count, len(means)), np.float16)
        draws[:, : fixed.shape[1]] = fixed[kept]
        draws[:, fixed.shape[1] :] = effects.rows(kept) / unit.flat[kept][:, None].astype(np.float32)
        return cls(draws, means - draws.mean(axis=0, dtype=np.float64), (noise / unit).flat[kept])

    def above(self, design: Floats, thresholds: Floats) -> Floats:
        """The probability that each sample's response exceeds each threshold: (samples, thresholds)."""
        centres = self._centres(design)
        return np.stack([ndtr((centres - value) / self.noise).mean(axis=1) for value in thresholds], axis=1)

    def quantiles(self, design: Floats, probabilities: Floats) -> Floats:
        """(samples, probabilities), by bisection between the quantiles of the components."""
        centres, found = self._centres(design), []
        for probability in probabilities:
            each = centres + ndtri(probability) * self.noise
            low, high = each.min(axis=1), each.max(axis=1)
            for _ in range(30):
                middle = (low + high) / 2
                too_low = ndtr((middle[:, None] - centres) / self.noise).mean(axis=1) < probability
                low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
            found.append((low + high) / 2)
        return np.stack(found, axis=1)

    def _centres(self, design: Floats) -> Floats:
        return design @ (self.draws + self.shift).T
