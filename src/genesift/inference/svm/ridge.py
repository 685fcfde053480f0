"""The ordinary SVM, with the penalty ‖effects‖²/2. scikit-learn solves it; the gap is computed here."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lstsq
from sklearn.svm import SVC

from genesift.aliases import Floats
from genesift.models.svm import HingeProblem, Solution


def saturating_alpha(problem: HingeProblem) -> float:
    """About the alpha above which the coefficients only shrink, without changing direction."""
    return float(np.abs((problem.design @ problem.balance(problem.weights)) @ problem.design).max())


def solve_ridge_path(problem: HingeProblem, alphas: Floats, tol: float) -> Iterator[Solution]:
    """The solution at each alpha."""
    signs, weights = problem.signs, problem.weights
    samples = problem.design * signs
    kernel = samples.T @ samples

    def solution(duals: Floats, intercept: float, alpha: float) -> Solution:
        duals = problem.balance(duals)
        effects = problem.design @ duals / alpha
        penalty = alpha * float(effects @ effects) / 2
        margins = effects @ problem.design + intercept * signs
        objective = problem.hinge(margins) + penalty
        return Solution(effects, intercept, objective, max(objective + penalty - duals.sum(), 0.0), margins)

    def solve(alpha: float) -> Solution:
        machine = SVC(C=1 / alpha, kernel="precomputed", tol=max(tol / 10, 1e-9), random_state=0)
        machine.fit(kernel, signs, sample_weight=weights)
        duals, intercept = np.zeros(len(signs)), float(machine.intercept_[0])
        duals[machine.support_] = alpha * np.abs(machine.dual_coef_[0])
        rough = solution(duals, intercept, alpha)
        # libsvm holds its kernel in float32, so put the free samples on the margin exactly.
        free = np.flatnonzero((duals > 0) & (duals < weights * (1 - 1e-9)))
        system = np.pad(kernel[np.ix_(free, free)], (0, 1), constant_values=1)
        system[-1, -1], signed = 0, signs * duals / alpha
        error = np.append(signs[free] - kernel[free] @ signed - intercept, -signed.sum())
        change = lstsq(system, error, cond=1e-13, lapack_driver="gelsy", check_finite=False)[0]
        duals[free] += alpha * signs[free] * change[:-1]
        return min(rough, solution(duals, intercept + change[-1], alpha), key=lambda s: s.gap)

    return (solve(float(alpha)) for alpha in alphas)
