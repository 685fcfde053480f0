"""The objective of the sparse SVMs, and its dual.

Primal: minimise Σ weight·max(0, 1 − margin) + alpha·penalty(|effects|), where a gene's effect is its
coefficient over its gene weight.
Dual: maximise Σ duals, where 0 ≤ duals ≤ weight, the two classes' sums agree, and no set of genes has a
load (the size of the gradient, over alpha) above the cost of the groups that it meets.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift.aliases import Floats, Indices
from genesift.network.penalties import Penalty


class Solution(NamedTuple):
    effects: Floats
    intercept: float
    objective: float
    gap: float  # the objective is at most this far above the optimum
    margins: Floats

    @property
    def freedom(self) -> int:
        """The number of free parameters. The work of finding a solution grows with its cube."""
        return int(min(np.sum(self.effects != 0), np.sum(np.abs(self.margins - 1) < 1e-6)))


@dataclass(frozen=True)
class HingeProblem:
    """Everything but alpha."""

    design: Floats  # (nodes, samples): sign × value × gene weight
    signs: Floats
    weights: Floats  # positive, with sum 1
    gene_weights: Floats
    penalty: Penalty

    @classmethod
    def of(
        cls, X: Floats, positive: NDArray[np.bool_], weights: Floats, gene_weights: Floats, penalty: Penalty
    ) -> HingeProblem:
        """X has centred columns, for the first of the penalty's nodes; the rest get zeros."""
        used = weights > 0
        signs = np.where(positive[used], 1.0, -1.0)
        design = np.zeros((len(gene_weights), len(signs)))
        design[: X.shape[1]] = X.T if used.all() else X[used].T
        design *= signs
        design *= (gene_weights * penalty.covered)[:, None]
        return cls(design, signs, weights[used] / weights.sum(), gene_weights, penalty)

    def margins(self, genes: Indices, effects: Floats, intercept: float) -> Floats:
        return effects @ self.design[genes] + intercept * self.signs

    def hinge(self, margins: Floats) -> float:
        return float(self.weights @ np.maximum(1 - margins, 0))

    def objective(self, effects: Floats, intercept: float, alpha: float) -> float:
        graph = self.penalty.restrict(np.flatnonzero(effects))
        effects = effects[graph.genes]
        size = graph.costs @ graph.maxima(np.abs(effects))
        return self.hinge(self.margins(graph.genes, effects, intercept)) + alpha * float(size)

    def balance(self, duals: Floats) -> Floats:
        """The duals within their bounds, with the class of larger sum scaled down to the other's."""
        duals, positive = np.clip(duals, 0, self.weights), self.signs > 0
        sums = np.array([duals @ ~positive, duals @ positive])
        return duals * (sums.min() / np.maximum(sums, np.finfo(float).tiny))[positive.astype(np.intp)]

    def gradient(self, duals: Floats) -> Floats:
        """The size of each gene's gradient."""
        return np.abs(self.design @ duals)
