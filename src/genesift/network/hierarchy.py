"""A network hung from its centre genes: levels, and arcs from each level to the next."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from genesift.aliases import Indices
from genesift.network.graph import GeneGraph


@dataclass(frozen=True)
class Hierarchy:
    """A node's level is its distance from the nearest centre, or -1 if it is out of reach or cut off.

    Arcs are sorted by level. Edges within a level have no arc.
    """

    levels: Indices
    parents: Indices
    children: Indices

    @classmethod
    def of(cls, graph: GeneGraph, centers: Indices, max_level: int | None = None) -> Hierarchy:
        ends = graph.heads.astype(np.int32), graph.tails.astype(np.int32)
        adjacency = csr_array((np.ones(len(graph.heads)), ends), shape=(graph.n_nodes,) * 2)
        limit = np.inf if max_level is None else max_level
        distance = dijkstra(adjacency, directed=False, indices=centers, min_only=True, limit=limit)
        levels = np.where(np.isfinite(distance), distance, -1).astype(np.intp)
        parents, children = np.r_[graph.heads, graph.tails], np.r_[graph.tails, graph.heads]
        downward = np.flatnonzero((levels[parents] >= 0) & (levels[children] == levels[parents] + 1))
        downward = downward[np.argsort(levels[parents[downward]], kind="stable")]
        return cls(levels, parents[downward], children[downward])

    def layers(self) -> list[tuple[Indices, Indices]]:
        """The parents and children of the arcs that leave each level, from the top."""
        cuts = np.searchsorted(self.levels[self.parents], np.arange(self.levels.max() + 1))
        return [(self.parents[start:stop], self.children[start:stop]) for start, stop in pairwise(cuts)]

    def leaves(self) -> Indices:
        return np.setdiff1d(np.flatnonzero(self.levels >= 0), self.parents)

    def count_paths(self) -> float:
        """How many paths lead from any node down to a leaf, without listing them."""
        counts = np.zeros(len(self.levels))
        counts[self.leaves()] = 1
        with np.errstate(over="ignore"):
            for parents, children in reversed(self.layers()):
                np.add.at(counts, parents, counts[children])
            return float(counts.sum())

    def paths(self) -> list[Indices]:
        """Those paths, as one array for each length, with a row per path."""
        by_child = np.argsort(self.children, kind="stable")
        first_arc = np.searchsorted(self.children[by_child], np.arange(len(self.levels) + 1))
        found, paths = [], self.leaves()[:, None]
        while len(paths):
            found.append(paths)
            first, counts = first_arc[paths[:, 0]], np.diff(first_arc)[paths[:, 0]]
            arcs = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
            paths = np.column_stack([self.parents[by_child[arcs]], np.repeat(paths, counts, axis=0)])
        return found

    def best_parents(self, merit: NDArray[np.float64]) -> Indices:
        """Each node's parent on the route to a centre with the largest sum of `merit`; -1 if it has none."""
        total, best = merit.copy(), np.full(len(self.levels), -1)
        for parents, children in self.layers():
            order = np.lexsort((parents, -total[parents], children))
            below, first = np.unique(children[order], return_index=True)
            best[below] = parents[order[first]]
            total[below] += total[best[below]]
        return best
