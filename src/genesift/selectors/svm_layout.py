"""From a network, centre genes and a penalty's name to the arrays of an SVM, and back to routes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.aliases import Floats, Indices
from genesift.names import locate, sort_keys
from genesift.network.graph import GeneGraph, list_edges, match_network
from genesift.network.hierarchy import Hierarchy
from genesift.network.penalties import GroupPenalty, Penalty, TreePenalty
from genesift.notices import Change, InputError, changed, some

MAX_PATHS = 500_000
DEGREE_POWERS = {"one": 0.0, "sqrt-degree": 0.5, "degree": 1.0}


@dataclass(frozen=True)
class NetworkLayout:
    """The network as an SVM sees it. Genes are sorted by name, so that the order of X cannot matter."""

    columns: Indices  # of X, for the first nodes
    graph: GeneGraph
    names: pd.Index  # of all nodes
    hierarchy: Hierarchy | None
    usable: NDArray[np.bool_]  # nodes within `max_level`

    @classmethod
    def of(cls, network: Any, genes: pd.Index, centers: Any, max_level: int | None) -> NetworkLayout:
        columns = np.argsort(sort_keys(genes), kind="stable")
        genes = genes[columns]
        listed = [] if centers is None else list(centers) if pd.api.types.is_list_like(centers) else [centers]
        centers = list(dict.fromkeys(listed))
        if network is None and centers:
            raise InputError("Centre genes need a network. Give one, or leave `centers` out.")
        if max_level is not None and not centers:
            raise InputError("`max_level` is a distance from the centre genes. Name them in `centers`.")
        graph = GeneGraph.edgeless(len(genes)) if network is None else match_network(network, genes, centers)
        names = pd.Index([*genes, *graph.unmeasured], dtype=object, tupleize_cols=False)
        hierarchy, usable = None, np.ones(len(names), bool)
        if centers:
            hierarchy = Hierarchy.of(graph, _find_centers(centers, network, names), max_level)
            if not (hierarchy.levels[: len(genes)] >= 0).any():
                raise InputError(
                    f"No measured gene is within reach of the centre {some(centers)}. Choose another centre, "
                    "a denser network or a larger `max_level`."
                )
            usable = usable if max_level is None else hierarchy.levels >= 0
        return cls(columns, graph, names, hierarchy, usable)

    def gene_weights(self, weight: str) -> Floats:
        """A power of each gene's number of measured neighbours."""
        measured = self.graph.tails < self.graph.n_genes
        ends = np.concatenate([self.graph.heads[measured], self.graph.tails[measured]])
        return np.maximum(np.bincount(ends, minlength=len(self.names)), 1.0) ** DEGREE_POWERS[weight]

    def penalty(self, name: str) -> Penalty:
        return PENALTIES[name].groups(self)

    def left_out(self, penalty: Penalty, name: str) -> list[Change]:
        """The record of the genes in no group."""
        out = ~penalty.covered[: self.graph.n_genes]
        if out.all():
            raise InputError("No edge joins two of the genes. Use a denser network, or the penalty 'l1'.")
        reason = PENALTIES[name].why_left_out.format(reach="" if self.usable.all() else " within max_level")
        return changed("genes", "dropped", f"{reason}, so held at zero", self.names[: len(out)][out])

    def by_column(self, per_node: NDArray[Any]) -> NDArray[Any]:
        """Values of the nodes (the last axis), in the order of X's columns."""
        return per_node[..., np.argsort(self.columns)]

    def routes(self, scores: Floats) -> dict[str, Any]:
        """Each gene's level, centre and route from it, in the order of X's columns."""
        if self.hierarchy is None:
            return {}
        levels, parents = self.hierarchy.levels, self._parents(scores)
        names = self.names.astype(str).to_numpy(object)
        routes, centers = names.copy(), self.names.to_numpy(object, copy=True)
        routes[levels < 0] = centers[levels < 0] = None
        for level in range(1, levels.max() + 1):
            nodes = np.flatnonzero(levels == level)
            routes[nodes], centers[nodes] = (
                routes[parents[nodes]] + " > " + names[nodes],
                centers[parents[nodes]],
            )
        level_of = pd.array(self.by_column(np.where(levels >= 0, levels, np.nan)), dtype="Int64")
        return {"level": level_of, "center": self.by_column(centers), "route": self.by_column(routes)}

    def subnetwork(self, selected: NDArray[np.bool_], scores: Floats, coefficients: Floats) -> nx.Graph:
        """The selected genes, the nodes on their routes, and every edge among these."""
        chosen, sizes = self._by_node(selected), self._by_node(coefficients)
        inside = chosen.copy()
        if self.hierarchy is not None:
            parents, nodes = self._parents(scores), np.flatnonzero(chosen)
            while len(nodes := parents[nodes][parents[nodes] >= 0]):
                inside[nodes] = True
        result = nx.Graph()
        for node in np.flatnonzero(inside):
            facts: dict[str, Any] = {"selected": bool(chosen[node]), "coefficient": float(sizes[node])}
            if self.hierarchy is not None and self.hierarchy.levels[node] >= 0:
                facts["level"] = int(self.hierarchy.levels[node])
            result.add_node(self.names[node], **facts)
        edges = inside[self.graph.heads] & inside[self.graph.tails]
        ends = self.names[self.graph.heads[edges]], self.names[self.graph.tails[edges]]
        result.add_edges_from(zip(*ends, strict=True))
        return result

    def _by_node(self, per_column: NDArray[Any]) -> NDArray[Any]:
        return np.pad(per_column[self.columns], (0, len(self.graph.unmeasured)))

    def _parents(self, scores: Floats) -> Indices:
        """Of the shortest routes, prefer that with most genes in the model, then with the largest effects."""
        assert self.hierarchy is not None
        scores = self._by_node(scores)
        return self.hierarchy.best_parents((scores > 0) + scores / (1 + scores.sum()))


def _find_centers(centers: list[Hashable], network: Any, names: pd.Index) -> Indices:
    nodes = list_edges(network).nodes
    found = np.concatenate([locate([center], nodes) for center in centers])
    if (found < 0).any():
        center = centers[int(np.argmin(found))]
        spellings = {str(node).upper(): str(node) for node in nodes}
        near = [spellings[match] for match in get_close_matches(str(center).upper(), spellings, 5)]
        raise InputError(
            f"The centre {center} is {'measured but ' * (center in names)}not in the network. "
            + (
                f"Near matches: {some(near)}."
                if near
                else f"The network's genes are named like {some(nodes)}."
            )
        )
    return locate(nodes[np.unique(found)], names)


def _hierarchy(layout: NetworkLayout) -> Hierarchy:
    if layout.hierarchy is None:
        hubs = layout.names[np.argsort(-layout.graph.degrees(), kind="stable")[:3]]
        raise InputError(
            "The penalties 'tree' and 'path' need a centre: a gene known to drive the disease. Name "
            f"one or more with `centers` (--center in the command). The best connected are {some(hubs)}. "
            "The penalty 'edge' needs no centre."
        )
    return layout.hierarchy


def _paths(layout: NetworkLayout) -> Penalty:
    hierarchy = _hierarchy(layout)
    if (count := hierarchy.count_paths()) > MAX_PATHS:
        raise InputError(
            f"The penalty 'path' would have {count:,.0f} groups here, and the limit is {MAX_PATHS:,}. "
            "Use the penalty 'tree' (the method svm-tree), or cut the hierarchy with `max_level`."
        )
    return GroupPenalty.of_rows(hierarchy.paths(), len(layout.names))


def _edges(layout: NetworkLayout) -> Penalty:
    """One group for each edge between genes, and one for the members of each gene set."""
    graph, hierarchy = layout.graph, layout.hierarchy
    usable = layout.usable.copy()
    if hierarchy is not None:
        usable[graph.n_genes :] &= hierarchy.levels[graph.n_genes :] != 0  # an unmeasured centre is no set
    kept = usable[graph.heads] & usable[graph.tails] & (graph.heads < graph.n_genes)
    heads, tails = graph.heads[kept], graph.tails[kept]
    paired = tails < graph.n_genes
    groups = np.where(paired, len(graph.unmeasured) + np.arange(len(heads)), tails - graph.n_genes)
    return GroupPenalty(np.r_[groups, groups[paired]], np.r_[heads, tails[paired]], graph.n_nodes)


def _single_genes(layout: NetworkLayout) -> Penalty:
    genes = np.flatnonzero(layout.usable[: layout.graph.n_genes])
    return GroupPenalty.of_rows([genes[:, None]], len(layout.names))


class PenaltyKind(NamedTuple):
    groups: Callable[[NetworkLayout], Penalty]
    uses_network: bool = True
    is_sparse: bool = True  # if not, the penalty is a ridge, and the groups only say which genes take part
    why_left_out: str = "out of reach of every centre"


PENALTIES = {
    "tree": PenaltyKind(lambda layout: TreePenalty(_hierarchy(layout))),
    "path": PenaltyKind(_paths),
    "edge": PenaltyKind(_edges, why_left_out="without an edge{reach}"),
    "l1": PenaltyKind(_single_genes, uses_network=False),
    "l2": PenaltyKind(_single_genes, uses_network=False, is_sparse=False),
}
