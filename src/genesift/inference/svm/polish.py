"""From the pattern that an iterate shows to the exact primal and dual point with that pattern."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs, lstsq
from scipy.sparse import csr_array

from genesift.aliases import Floats, Indices
from genesift.inference.svm.subproblem import Iterate, Subproblem

ROUNDING = 1e-11


def polish(
    subproblem: Subproblem, pattern: NDArray[np.int8], iterate: Iterate, square_only: bool
) -> Iterate | None:
    """Solve, in float64, the equations that hold on the pattern's face. The caller must check the result.

    Nodes joined by flow share one maximum. The unknowns are those maxima, the effects below their maximum
    and the intercept; the equations put samples on the margin. The transposed system gives their duals.
    With `square_only`, give up unless the face is a vertex with as many equations as unknowns.
    """
    problem, graph = subproblem.problem, subproblem.graph
    above, below, margins, slacks = subproblem.shape.split(pattern)
    # An effect has room on no side at zero, on one side at its maximum, and on both sides below it.
    n_genes, nodes, tight = len(graph.genes), (above + below)[:-1], slacks == 0
    cluster = _components(len(nodes), graph.parents[tight], graph.children[tight])
    is_zero = np.zeros(len(nodes), bool)
    is_zero[cluster[nodes == 0]] = True
    effects = iterate.effects[graph.genes]
    active = np.flatnonzero(~is_zero[cluster[:n_genes]] & (effects != 0))
    free = nodes[active] == 2
    labels, first, unknown = np.unique(
        np.where(free, len(nodes) + active, cluster[active]), return_index=True, return_inverse=True
    )
    sides = subproblem.sides.copy()
    sides[subproblem.kept] = margins[: len(subproblem.kept)]
    on_margin = np.flatnonzero(sides == 0)
    if square_only and len(on_margin) != len(labels) + 1:
        return None

    members = np.argsort(unknown, kind="stable")
    starts = np.searchsorted(unknown[members], np.arange(len(labels) + 1))
    parts = np.sign(effects[active[members]]), graph.genes[active[members]], starts
    directions = csr_array(parts, (len(labels), len(problem.design)))
    columns = np.vstack([directions @ problem.design, problem.signs])
    costs = np.append(np.bincount(cluster, graph.costs, 2 * len(nodes))[labels], 0)
    sizes = np.append(np.abs(effects[active[first]]), iterate.intercept)
    duals = np.where(sides == 0, iterate.duals, np.where(sides < 0, problem.weights, 0))

    system = columns[:, on_margin]
    size_change, dual_change = _solve_both(
        system, 1 - sizes @ system, subproblem.alpha * costs - columns @ duals
    )
    sizes += size_change
    duals[on_margin] += dual_change
    sizes[:-1][np.abs(sizes[:-1]) * np.abs(columns[:-1]).max(axis=1) < ROUNDING] = 0
    polished = np.zeros(len(iterate.effects))
    polished[graph.genes[active]] = sizes[unknown] * np.sign(effects[active])
    return iterate._replace(effects=polished, intercept=float(sizes[-1]), duals=duals)


def _components(n_nodes: int, heads: Indices, tails: Indices) -> Indices:
    """Label each node with the least in its component. At this size SciPy's checks cost more than this."""
    labels = np.arange(n_nodes)
    while ((first := labels[heads]) != (second := labels[tails])).any():
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while ((jumped := labels[labels]) != labels).any():
            labels = jumped
    return labels


def _solve_both(system: Floats, primal_error: Floats, dual_error: Floats) -> tuple[Floats, Floats]:
    """The least changes x and y with x @ system = primal_error and system @ y = dual_error.

    Where the optimum is a face, as with identical genes, the least change keeps the iterate's symmetry.
    """
    if not system.size:
        return np.zeros(len(dual_error)), np.zeros(len(primal_error))
    if len(primal_error) == len(dual_error):
        factorise, solve = get_lapack_funcs(("getrf", "getrs"), (system,))
        factors, order, _ = factorise(system)
        if (pivots := np.abs(factors.diagonal())).min() > 1e-9 * pivots.max():
            return solve(factors, order, primal_error, trans=1)[0], solve(factors, order, dual_error)[0]
    first, second = (
        lstsq(matrix, error, cond=1e-11, lapack_driver="gelsy", check_finite=False)[0]
        for matrix, error in ((system.T, primal_error), (system, dual_error))
    )
    return first, second
