"""Tests of dual feasibility for the whole problem, which bound the optimum from below."""

import numpy as np

from genesift.aliases import Floats, Indices
from genesift.models.svm import HingeProblem
from genesift.network.penalties import Penalty


def overloaded(penalty: Penalty, loads: Floats) -> Indices:
    """The genes whose loads most exceed the cost of their groups. None means that the duals are feasible.

    The set only grows when the loads are scaled up.
    """
    return penalty.restrict(penalty.suspects(loads)).overloaded(loads)


def dual_norm(penalty: Penalty, gradient: Floats) -> float:
    """The least alpha at which no genes are overloaded, from above, to nine digits (Dinkelbach's method)."""
    if not gradient.any():
        return 0.0

    def ratio(genes: Indices) -> float:
        graph = penalty.restrict(genes)
        return float(gradient[graph.genes].sum() / graph.costs.sum()) * (1 + 1e-9)

    alpha = ratio(np.argmax(gradient, keepdims=True))
    genes = overloaded(penalty, gradient / alpha)
    while len(genes):
        alpha = max(ratio(genes), alpha * (1 + 1e-9))
        genes = penalty.restrict(genes).overloaded(gradient / alpha)
    return alpha


def null_alpha(problem: HingeProblem) -> float:
    """An alpha at which no gene is selected: the least one if the classes weigh the same."""
    return dual_norm(problem.penalty, problem.gradient(problem.balance(problem.weights)))


def lower_bound(problem: HingeProblem, duals: Floats, alpha: float) -> float:
    """The dual objective of any duals, once they are scaled down until they are feasible."""
    duals = problem.balance(duals)
    return float(duals.sum()) * alpha / max(alpha, dual_norm(problem.penalty, problem.gradient(duals)))
