"""The rule that says whether a run has converged, on ArviZ's diagnostics.

The quicker ones of `diagnostics` only find the worst quantities, which ArviZ then judges.
"""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from genesift.inference.bayes.diagnostics import errors_of_means, ess_and_r_hat

MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_INCLUSION_ERROR = 0.01
LEAST_GROWTH, MOST_GROWTH = 1.12, 2.5


@dataclass(frozen=True)
class Convergence:
    """The worst of each diagnostic. NaN means that it could not be computed, which is not convergence."""

    r_hat: float
    ess_bulk: float
    inclusion_error: float | None = None
    divergences: int = 0

    @property
    def shortfalls(self) -> list[str]:
        missed = []
        if not self.r_hat <= MAX_R_HAT:
            missed.append(f"R-hat is {self.r_hat:.3f} (at most {MAX_R_HAT} is needed)")
        if not self.ess_bulk >= MIN_ESS:
            missed.append(f"bulk ESS is {self.ess_bulk:.0f} (at least {MIN_ESS} is needed)")
        if self.inclusion_error is not None and not self.inclusion_error <= MAX_INCLUSION_ERROR:
            missed.append(
                f"an inclusion probability has a Monte Carlo error of {self.inclusion_error:.3f} "
                f"(at most {MAX_INCLUSION_ERROR} is needed)"
            )
        return missed

    @property
    def growth(self) -> float:
        """By what factor to lengthen the run: a little less than it seems to need, which is a guess."""
        needs = MIN_ESS / self.ess_bulk, ((self.inclusion_error or 0) / MAX_INCLUSION_ERROR) ** 2
        return (
            float(np.fmin(np.fmax(0.85 * np.fmax(*needs), LEAST_GROWTH), MOST_GROWTH))
            if self.shortfalls
            else 1
        )


def worst_diagnostics(quantities: list[np.ndarray]) -> tuple[float, float]:
    """The largest R-hat and the smallest bulk ESS over arrays of shape (chain, draw, ...)."""
    draws = np.concatenate(
        [values.reshape(*values.shape[:2], -1) for values in quantities], axis=2, dtype=np.float32
    )
    if draws.shape[1] < 8 or not np.all(np.ptp(draws, axis=(0, 1)) > 0):
        return np.nan, np.nan
    ess, r_hat = ess_and_r_hat(np.ascontiguousarray(np.moveaxis(draws, 2, 0)))
    draws = draws[..., [ess.argmin(), r_hat.argmax()]].astype(float)
    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1, method="bulk")
    if len(draws) == 1:  # ArviZ needs two chains
        draws = draws[:, : draws.shape[1] // 2 * 2].reshape(2, -1, draws.shape[2])
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.max(array_stats.rhat(draws, chain_axis=0, draw_axis=1))), float(np.min(ess))


def worst_error(draws: np.ndarray) -> float:
    """The largest Monte Carlo error of a mean, for draws of shape (chain, draw, quantity)."""
    if draws.shape[1] < 8:
        return np.nan
    worst = draws[..., errors_of_means(np.moveaxis(draws, 2, 0)).argmax()]
    return float(array_stats.mcse(worst, chain_axis=0, draw_axis=1, method="mean"))
