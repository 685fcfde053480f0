"""Two Gaussian classes, the Bhattacharyya distance between them, and the bound it sets on the Bayes error.

    B = δᵀ Σ⁻¹ δ / 8 + ½ log(det Σ / √(det Σ₀ det Σ₁)),   Σ = (Σ₀ + Σ₁) / 2,   δ = μ₁ − μ₀

The first term alone is an eighth of the squared Mahalanobis distance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from genesift.aliases import Floats
from genesift.models.correlation import Mask

SHRINKAGE = 0.9


@dataclass(frozen=True)
class GaussianClasses:
    """A quadratic classifier as plain arrays. It acts on (X − `center`) / `scale`; a gap counts as 0."""

    center: Floats  # genes
    scale: Floats  # genes
    means: Floats  # 2 × genes
    covariances: Floats  # 2 × genes × genes
    priors: Floats  # 2

    @classmethod
    def fit(cls, X: Floats, positive: Mask, targets: Floats | None = None) -> GaussianClasses:
        """Covariances are shrunk towards `targets`, a correlation matrix per class (default: identity)."""
        center, scale = X.mean(axis=0), pooled_deviation(X, positive)
        scaled = (X - center) / scale
        means = np.array([scaled[~positive].mean(axis=0), scaled[positive].mean(axis=0)])
        observed = np.array([factor.T @ factor for factor in covariance_factors(scaled, positive)])
        target = np.eye(X.shape[1]) if targets is None else targets
        covariances = (1 - SHRINKAGE) * observed + SHRINKAGE * target
        return cls(center, scale, means, covariances, np.array([np.mean(~positive), np.mean(positive)]))

    def log_odds(self, X: Floats) -> Floats:
        """Of the second class, for each sample."""
        return self._log_odds_terms(X).sum(axis=1) + self._prior_log_odds()

    def nested_log_odds(self, X: Floats) -> Floats:
        """Samples × sizes: the log odds from the first gene, the first two, and so on."""
        return self._log_odds_terms(X).cumsum(axis=1) + self._prior_log_odds()

    def _log_odds_terms(self, X: Floats) -> Floats:
        """What each gene adds, given those before it: a Cholesky factor holds those of its leading blocks."""
        scaled = np.where(np.isnan(X), 0.0, (X - self.center) / self.scale)
        terms = []
        for mean, root in zip(self.means, np.linalg.cholesky(self.covariances), strict=True):
            whitened = solve_triangular(root, (scaled - mean).T, lower=True).T
            terms.append(-(whitened**2) / 2 - np.log(root.diagonal()))
        return terms[1] - terms[0]

    def _prior_log_odds(self) -> float:
        return np.log(self.priors[1] / self.priors[0])


def error_bound(distance: Floats, positive: Mask) -> Floats:
    """The Bayes error is at most √(P₀P₁) exp(−B), and never above the smaller class's share."""
    share = min(positive.mean(), 1 - positive.mean())
    return np.exp(np.minimum(np.log(share * (1 - share)) / 2 - distance, np.log(share)))


def mean_difference(X: Floats, positive: Mask) -> Floats:
    return X[positive].mean(axis=0) - X[~positive].mean(axis=0)


def covariance_factors(X: Floats, positive: Mask) -> list[Floats]:
    """For each class, the samples × genes matrix A whose AᵀA is its covariance (divisor n − 1)."""
    classes = X[~positive], X[positive]
    return [(rows - rows.mean(axis=0)) / np.sqrt(max(len(rows) - 1, 1)) for rows in classes]


def pooled_deviation(X: Floats, positive: Mask) -> Floats:
    """Each gene's standard deviation within classes; never 0, so that it can divide."""
    squares = sum(len(rows) * rows.var(axis=0) for rows in (X[~positive], X[positive]))
    # A gene may be constant within both classes and still separate them.
    deviation = np.maximum(np.sqrt(squares / max(len(X) - 2, 1)), 1e-4 * np.abs(mean_difference(X, positive)))
    return np.where(np.ptp(X, axis=0) > 0, deviation, 1.0)


def t_statistics(X: Floats, positive: Mask) -> Floats:
    """Student's two-sample t, positive where the second class is higher."""
    spread = np.sqrt(1 / np.count_nonzero(positive) + 1 / np.count_nonzero(~positive))
    return mean_difference(X, positive) / (pooled_deviation(X, positive) * spread)
