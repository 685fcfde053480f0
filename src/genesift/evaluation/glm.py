"""Penalised linear, logistic and Cox regression on arrays: the models that methods are compared with."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from genesift.aliases import Floats

L1_SHARE = 0.5
# Keeps a covariate finite when it separates the classes or repeats another.
FIXED_RIDGE = 0.01

# From outcomes and linear predictors to the summed loss, its negative gradient and its diagonal curvature.
Family = Callable[[Floats, Floats], tuple[float, Floats, Floats]]


def gaussian(y: Floats, predictor: Floats) -> tuple[float, Floats, Floats]:
    return np.sum((y - predictor) ** 2) / 2, y - predictor, np.ones(len(y))


def logistic(y: Floats, predictor: Floats) -> tuple[float, Floats, Floats]:
    chance = expit(predictor)
    return np.sum(np.logaddexp(0, predictor) - y * predictor), y - chance, chance * (1 - chance)


def cox(y: Floats, predictor: Floats) -> tuple[float, Floats, Floats]:
    """Breslow's partial likelihood. The curvature is the expected count, which bounds the Hessian."""
    moment, event = np.unique(y[:, 0], return_inverse=True)[1], y[:, 1]
    centred = np.maximum(predictor - predictor.max(), -200)
    at_risk = np.bincount(moment, np.exp(centred))[::-1].cumsum()[::-1]
    expected = np.exp(centred) * (np.bincount(moment, event) / at_risk).cumsum()[moment]
    return event @ (np.log(at_risk[moment]) - centred), event - expected, expected


@dataclass(frozen=True)
class Problem:
    """Minimise `loss + l1 |effects|₁ + l2 |effects|² / 2`. `fixed` starts with a column of ones."""

    family: Family
    y: Floats
    fixed: Floats
    genes: Floats

    def rows(self, rows: np.ndarray) -> Problem:
        return Problem(self.family, self.y[rows], self.fixed[rows], self.genes[rows])

    def predictor(self, solution: tuple[Floats, Floats]) -> Floats:
        return self.fixed @ solution[0] + self.genes @ solution[1]

    def solve(
        self, l1: float, l2: float, start: tuple[Floats, Floats] | None = None, tol: float = 1e-3
    ) -> tuple[Floats, Floats]:
        """Proximal Newton steps, each on the genes that are in the model or break its optimality."""
        solution = start or (np.zeros(self.fixed.shape[1]), np.zeros(self.genes.shape[1]))
        predictor = self.predictor(solution)
        for _ in range(100):
            _, residual, curvature = self.family(self.y, predictor)
            active = np.flatnonzero((solution[1] != 0) | (np.abs(residual @ self.genes) > l1))
            root = np.sqrt(np.maximum(curvature, 1e-3))[:, None]
            columns = np.c_[self.genes[:, active], predictor + residual / root[:, 0] ** 2] * root
            # Projecting out the unpenalised columns leaves a plain elastic net.
            ridge = np.sqrt(FIXED_RIDGE) * np.eye(self.fixed.shape[1])[1:]
            fixed = np.r_[self.fixed * root, ridge]
            columns = np.pad(columns, ((0, len(ridge)), (0, 0)))
            loadings = np.linalg.solve(fixed.T @ fixed, fixed.T @ columns)
            columns = np.asfortranarray(columns - fixed @ loadings)
            effects = np.zeros(self.genes.shape[1])
            effects[active] = _least_squares(
                columns[:, :-1], columns[:, -1], l1, l2, solution[1][active], tol
            )
            solution = loadings[:, -1] - loadings[:, :-1] @ effects[active], effects
            previous, predictor = predictor, self.predictor(solution)
            if np.abs(predictor - previous).max() < tol:
                break
        return solution

    def strengths(self, count: int = 16) -> Floats:
        """From the l1 at which no gene enters down to a fiftieth of it."""
        residual = self.family(self.y, self.predictor(self.solve(np.inf, 1.0)))[1]
        return max(np.abs(residual @ self.genes).max(), 1e-9) * np.geomspace(1, 0.02, count)

    def path(self, strengths: Floats) -> Iterator[tuple[Floats, Floats]]:
        solution = None
        for l1 in strengths:
            solution = self.solve(l1, l1 * (1 - L1_SHARE) / L1_SHARE, solution, tol=0.03)
            yield solution

    def tuned(self, fold_of: np.ndarray) -> tuple[Floats, Floats]:
        """The elastic net with the least held-out loss, taken as all minus training, which suits Cox too."""
        strengths = self.strengths()
        losses = np.zeros(len(strengths))
        for fold in np.unique(fold_of):
            train = fold_of != fold
            for step, solution in enumerate(self.rows(train).path(strengths * train.mean())):
                predictor = self.predictor(solution)
                losses[step] += self.family(self.y, predictor)[0]
                losses[step] -= self.family(self.y[train], predictor[train])[0]
        return list(self.path(strengths[: losses.argmin() + 1]))[-1]


def _least_squares(X: Floats, y: Floats, l1: float, l2: float, start: Floats, tol: float) -> Floats:
    n_rows, n_genes = X.shape
    if l1 == 0 and n_genes > n_rows:
        return X.T @ np.linalg.solve(X @ X.T + l2 * np.eye(n_rows), y)
    if l1 == 0 or n_genes == 0:
        return np.linalg.solve(X.T @ X + l2 * np.eye(n_genes), X.T @ y)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the next step goes on
        return enet_path(
            X,
            y,
            l1_ratio=l1 / (l1 + l2),
            alphas=np.array([(l1 + l2) / n_rows]),
            coef_init=start,
            precompute=False,
            check_input=False,
            tol=tol**2,
        )[1][:, 0]
