"""A working set of genes and samples, laid out for the splitting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genesift.aliases import Floats
from genesift.inference.svm.projection import Shape
from genesift.inference.svm.splitting import Program, Progress
from genesift.models.svm import HingeProblem
from genesift.network.penalties import NodeGraph

MARGIN_WEIGHT = 1 / 16
ARC_WEIGHT = 1 / 2


class Iterate(NamedTuple):
    """A primal and dual point of the whole problem."""

    effects: Floats  # of every gene
    intercept: float
    duals: Floats
    arc_keys: NDArray[np.uint64]
    flows: Floats
    step_size: float


class Subproblem:
    """The problem, divided by alpha, on the genes of `graph` and the samples marked 0 in `sides`.

    Samples beyond the margin (1) are left out, and those inside it (-1) merge into their class's mean.
    Both can only lower the hinge, and change nothing while those samples stay on their side.
    """

    def __init__(
        self, problem: HingeProblem, graph: NodeGraph, sides: NDArray[np.int8], alpha: float
    ) -> None:
        self.problem, self.graph, self.sides, self.alpha = problem, graph, sides, alpha
        self.kept = np.flatnonzero(sides == 0)
        inside = (sides < 0) & (problem.signs == np.array([[-1], [1]]))
        inside = inside[inside.any(axis=1)]
        self._merged_weights = inside @ problem.weights
        self._shares = inside * problem.weights / self._merged_weights[:, None]
        caps = np.concatenate([problem.weights[self.kept], self._merged_weights]) / alpha
        # The intercept is one more node, without a kink.
        self.shape = Shape(len(graph.costs) + 1, len(caps), len(graph.parents))
        whole = np.zeros((self.shape.nodes, len(sides)))
        whole[: len(graph.genes)], whole[-1] = problem.design[graph.genes], problem.signs
        design = np.hstack([whole[:, self.kept], whole @ self._shares.T]).T

        # Weighted so, each effect counts in the units of its coefficient, whose columns are all alike.
        nodes = np.append(graph.pad(problem.gene_weights[graph.genes] ** 2), 0.1)
        grouped = graph.parents >= len(graph.genes)
        np.maximum.at(nodes, graph.parents[grouped], nodes[graph.children[grouped]])
        rows = MARGIN_WEIGHT * np.concatenate([np.ones(len(self.kept)), inside.sum(axis=1)])
        arcs = ARC_WEIGHT * np.minimum(nodes[graph.parents], nodes[graph.children])
        walls = np.append(np.full(len(graph.costs), -np.inf), 0)
        no_nodes, no_arcs = np.zeros(len(nodes)), np.zeros(len(arcs))
        self.program = Program(
            design,
            np.array([graph.parents, graph.children]),
            kinks=_join(no_nodes, np.ones(len(caps)), no_arcs),
            low_slopes=_join(walls, -caps, no_arcs - np.inf),
            high_slopes=_join(np.append(graph.costs / 2, 0), np.zeros(len(caps)), no_arcs),
            weights=_join(nodes / 2, rows, arcs),
            padded=self.shape.padded(len(sides)),
        )

    def start(self, iterate: Iterate) -> Progress:
        """The iterate, which may come from another working set, as the splitting's unknowns."""
        graph, design, n_nodes = self.graph, self.program.design, self.shape.nodes
        effects = np.append(graph.pad(iterate.effects[graph.genes]), iterate.intercept)
        maxima = np.append(graph.maxima(np.abs(effects[: len(graph.genes)])), 0)
        slacks = maxima[graph.parents] - maxima[graph.children]
        primal = np.concatenate([maxima - effects, maxima + effects, design @ effects, slacks])

        flows = np.zeros(len(graph.parents))
        _, new, old = np.intersect1d(
            graph.arc_keys, iterate.arc_keys, assume_unique=True, return_indices=True
        )
        flows[new] = iterate.flows[old]
        duals = np.concatenate([iterate.duals[self.kept], self._merged_weights]) / self.alpha
        inflow = np.bincount(graph.parents, flows, n_nodes) - np.bincount(graph.children, flows, n_nodes)
        gradient = duals @ design
        subgradient = np.concatenate([(inflow - gradient) / 2, (inflow + gradient) / 2, -duals, -flows])
        return Progress(primal, subgradient, iterate.step_size)

    def read(self, progress: Progress) -> Iterate:
        above, below, _, _ = self.shape.split(progress.primal)
        _, _, margin_slopes, slack_slopes = self.shape.split(progress.subgradient)
        local, effects = (below - above) / 2, np.zeros(len(self.problem.design))
        effects[self.graph.genes] = local[: len(self.graph.genes)]
        duals = -self.alpha * margin_slopes[len(self.kept) :] @ self._shares
        duals[self.kept] = -self.alpha * margin_slopes[: len(self.kept)]
        return Iterate(
            effects, float(local[-1]), duals, self.graph.arc_keys, -slack_slopes, progress.step_size
        )

    def pattern(self, progress: Progress) -> NDArray[np.int8]:
        """Which side of its kink each unknown lies on. This names a face of the problem."""
        pattern = np.sign(progress.primal - self.program.kinks).astype(np.int8)
        above, below, _, slacks = self.shape.split(pattern)
        slacks[(above | below)[self.graph.parents] == 0] = 1  # flows among zeros are arbitrary
        return pattern


def _join(nodes: Floats, rows: Floats, arcs: Floats) -> Floats:
    return np.concatenate([nodes, nodes, rows, arcs])
