"""Penalties that sum, over groups of genes, the largest size in each group.

A penalty is only ever solved on a few genes at a time. There it becomes a `NodeGraph`, which is the same
thing for every penalty. Its "genes" are the nodes of a `GeneGraph`, so some may be unmeasured.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from genesift.aliases import Floats, Indices
from genesift.network.closure import best_closure
from genesift.network.hierarchy import Hierarchy


@dataclass(frozen=True)
class NodeGraph:
    """Nodes with costs: first `genes`, then groups. Each bounds its gene and its children."""

    genes: Indices
    costs: Floats
    parents: Indices
    children: Indices
    arc_keys: NDArray[np.uint64]  # name an arc across working sets

    def pad(self, per_gene: Floats) -> Floats:
        """Values of all nodes, with 0 for the groups."""
        return np.concatenate([per_gene, np.zeros(len(self.costs) - len(self.genes))])

    def maxima(self, sizes: Floats) -> Floats:
        """The least value of each node, given the sizes of `genes`. The penalty is `costs @ maxima`."""
        maxima = self.pad(sizes)
        while (maxima[self.children] > maxima[self.parents]).any():
            np.maximum.at(maxima, self.parents, maxima[self.children])
        return maxima

    def overloaded(self, loads: Floats) -> Indices:
        """The set of genes whose loads most exceed the cost of their groups; empty if none does."""
        closure = best_closure(self.pad(loads[self.genes]) - self.costs, self.parents, self.children)
        return self.genes[closure[: len(self.genes)]]


class Penalty(Protocol):
    """What the solver needs to know of a penalty."""

    covered: NDArray[np.bool_]  # genes in some group; the others are held at zero

    def restrict(self, genes: Indices) -> NodeGraph:
        """The penalty when all but these genes, and any that it must add, are zero."""

    def suspects(self, loads: Floats) -> Indices:
        """A cheap superset of the overloaded genes."""


class TreePenalty:
    """One group for each gene: itself and all below it."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.covered = hierarchy.levels >= 0
        self._parents, self._children = hierarchy.parents, hierarchy.children
        self._layers = hierarchy.layers()

    def restrict(self, genes: Indices) -> NodeGraph:
        inside = np.zeros(len(self.covered), bool)
        inside[genes] = True
        for parents, children in reversed(self._layers):
            inside[parents[inside[children]]] = True
        genes, arcs = np.flatnonzero(inside), np.flatnonzero(inside[self._children])
        number = np.empty(len(inside), np.intp)
        number[genes] = np.arange(len(genes))
        ends = number[self._parents[arcs]], number[self._children[arcs]]
        return NodeGraph(genes, np.ones(len(genes)), *ends, arcs.astype(np.uint64))

    def suspects(self, loads: Floats) -> Indices:
        # A gene can gain at most its own profit and its children's gains. It is cleared if that is
        # nothing, or if a parent is cleared.
        gain = loads - 1
        for parents, children in reversed(self._layers):
            np.add.at(gain, parents, np.maximum(gain[children], 0))
        cleared = gain <= 0
        for parents, children in self._layers:
            cleared[children[cleared[parents]]] = True
        return np.flatnonzero(~cleared & self.covered)


class GroupPenalty:
    """Listed groups, given as pairs of a group's number and a member."""

    def __init__(self, groups: Indices, members: Indices, n_nodes: int) -> None:
        entries = np.ones(len(groups)), (groups.astype(np.int32), members.astype(np.int32))
        self._members = csc_array(entries, shape=(groups.max(initial=0) + 1, n_nodes))
        self._groups_of = self._members.T
        self._counts = np.diff(self._members.indptr)
        self.covered = self._counts > 0
        # The sum of its members' tags identifies a group.
        self._tags = np.random.default_rng(0).integers(2**64, size=n_nodes, dtype=np.uint64)

    @classmethod
    def of_rows(cls, tables: list[Indices], n_nodes: int) -> GroupPenalty:
        """A group for each row of each table."""
        sizes = np.concatenate([np.full(len(table), table.shape[1]) for table in tables])
        members = np.concatenate([table.ravel() for table in tables])
        return cls(np.repeat(np.arange(len(sizes)), sizes), members, n_nodes)

    def restrict(self, genes: Indices) -> NodeGraph:
        """Groups that agree on these genes merge into one node; a group of one joins its gene's cost."""
        groups, members = self._entries(genes)
        shared = np.bincount(groups)[groups] > 1
        own_costs = np.bincount(members[~shared], minlength=len(genes))
        groups, members = np.unique(groups[shared], return_inverse=True)[1], members[shared]
        keys = np.zeros(groups.max(initial=-1) + 1, np.uint64)
        np.add.at(keys, groups, self._tags[genes[members]])
        _, first, node, repeats = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        kept = first[node[groups]] == groups
        groups, members = groups[kept], members[kept]
        costs = np.concatenate([own_costs, repeats]).astype(np.float64)
        arc_keys = keys[groups] ^ (self._tags[genes[members]] >> np.uint64(1))
        return NodeGraph(genes, costs, len(genes) + node[groups], members, arc_keys)

    def suspects(self, loads: Floats) -> Indices:
        # Genes are cleared together if the groups that hold no suspect can pay their loads. Each group
        # shares out its cost in proportion to its members' needs.
        needs = np.maximum(loads, 1e-12) / np.maximum(self._counts, 1)
        demand = self._members @ needs
        rate = np.divide(1, demand, out=np.zeros(len(demand)), where=demand > 0)
        suspect = ~self.covered
        while len(short := np.flatnonzero((needs * (self._groups_of @ rate) < loads) & ~suspect)):
            suspect[short] = True
            rate[self._entries(short)[0]] = 0
        # A suspect is cleared if the groups in which it is the only one can pay.
        genes = np.flatnonzero(suspect & self.covered)
        groups, members = self._entries(genes)
        while True:
            alone = np.bincount(groups)[groups] == 1
            unpaid = loads[genes] > np.bincount(members, alone, len(genes))
            if (kept := unpaid[members]).sum() >= 0.9 * len(kept):
                return genes[unpaid]
            groups, members, genes = groups[kept], np.cumsum(unpaid)[members[kept]] - 1, genes[unpaid]

    def _entries(self, genes: Indices) -> tuple[Indices, Indices]:
        """Every group of these genes, with the position in `genes` of its member."""
        counts = self._counts[genes]
        members = np.repeat(np.arange(len(genes)), counts)
        offsets = self._members.indptr[genes] - np.cumsum(counts) + counts
        return self._members.indices[offsets[members] + np.arange(len(members))].astype(np.intp), members
