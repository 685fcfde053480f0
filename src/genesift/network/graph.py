"""A user's network, matched to the measured genes and held as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.names import locate
from genesift.notices import Change, InputError, changed, some

if TYPE_CHECKING:
    import networkx as nx

type Network = nx.Graph | pd.DataFrame


@dataclass(frozen=True)
class GeneGraph:
    """Undirected edges, each once with `head < tail`, sorted, and with a positive weight.

    Nodes are the columns of X in order, then the unmeasured nodes named in `unmeasured`.
    """

    n_genes: int
    heads: NDArray[np.intp]
    tails: NDArray[np.intp]
    weights: NDArray[np.float64]
    unmeasured: tuple[Hashable, ...] = ()
    changes: tuple[Change, ...] = ()

    @property
    def n_nodes(self) -> int:
        return self.n_genes + len(self.unmeasured)

    def degrees(self) -> NDArray[np.float64]:
        """The sum of the weights of each node's edges."""
        ends = np.concatenate([self.heads, self.tails])
        return np.bincount(ends, np.tile(self.weights, 2), self.n_nodes).astype(np.float64)

    def sets_first(self, is_set: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The ends as a table of edges has them, which marks a gene set in its first column."""
        turn = is_set[self.tails]
        return np.where(turn, self.tails, self.heads), np.where(turn, self.heads, self.tails)

    @classmethod
    def edgeless(cls, n_genes: int) -> GeneGraph:
        return cls(n_genes, np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))

    @classmethod
    def chain(cls, n_genes: int) -> GeneGraph:
        """Each gene joined to the next."""
        return cls(n_genes, np.arange(n_genes - 1), np.arange(1, n_genes), np.ones(n_genes - 1))


@dataclass(frozen=True)
class EdgeList:
    """A network as it was given, with its nodes numbered."""

    nodes: pd.Index
    ends: NDArray[np.intp]  # (2, edges)
    weights: NDArray[np.float64]
    is_set: NDArray[np.bool_]  # per node


def list_edges(network: Network) -> EdgeList:
    """Number the nodes of a networkx graph or of a table with `gene_a`, `gene_b` and optional `weight`."""
    if isinstance(network, pd.DataFrame):
        nodes, ends, weights, is_set = _from_table(network)
    elif hasattr(network, "edges") and hasattr(network, "nodes"):
        nodes, ends, weights, is_set = _from_graph(network)
    else:
        raise InputError(
            f"The network must be a networkx graph or a table of edges, not a {type(network).__name__}. "
            "Use genesift.read_network to read a file."
        )
    weights = np.asarray(pd.to_numeric(weights, errors="coerce"), dtype=np.float64)
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        first, second = nodes[ends[:, bad[0]]]
        raise InputError(
            f"Edge weights must be finite numbers of at least 0, but {len(bad):,} are not, such as that "
            f"of {first} - {second}. Remove these edges or, if weights are signed, use their absolute values."
        )
    return EdgeList(nodes, ends, weights, is_set)


def _from_table(table: pd.DataFrame) -> tuple[pd.Index, NDArray[np.intp], Any, NDArray[np.bool_]]:
    if not {"gene_a", "gene_b"} <= set(table.columns):
        raise InputError(
            f"A table of edges needs the columns gene_a and gene_b; it has {some(table.columns)}."
        )
    codes, nodes = _numbered(table["gene_a"], table["gene_b"])
    if codes.min(initial=0) < 0:
        raise InputError("The table of edges has rows without a gene name. Remove them.")
    ends = codes.reshape(2, -1)
    is_set = np.zeros(len(nodes), bool)
    if "is_set" in table:
        is_set[ends[0, table["is_set"].to_numpy(bool)]] = True
    return nodes, ends, table.get("weight", np.ones(len(table))), is_set


def _numbered(first: pd.Series, second: pd.Series) -> tuple[NDArray[Any], pd.Index]:
    """The readers' categorical names are numbered already, unless a filter has left some unused."""
    if first.dtype.name == second.dtype.name == "category" and first.cat.categories.equals(
        second.cat.categories
    ):
        codes = np.concatenate([first.array.codes, second.array.codes], dtype=np.intp)
        if codes.min(initial=0) == 0 and np.bincount(codes, minlength=len(first.cat.categories)).all():
            return codes, first.cat.categories
    return pd.factorize(pd.concat([first, second], ignore_index=True))


def _from_graph(graph: Any) -> tuple[pd.Index, NDArray[np.intp], Any, NDArray[np.bool_]]:
    number = {node: position for position, node in enumerate(graph)}
    edges = list(graph.edges(data="weight", default=1.0))
    ends = np.array([[number[edge[side]] for edge in edges] for side in (0, 1)], dtype=np.intp)
    is_set = np.array([marked for _, marked in graph.nodes(data="is_set", default=False)], dtype=bool)
    return pd.Index(list(number), dtype=object, tupleize_cols=False), ends, [e[2] for e in edges], is_set


def match_network(network: Network, genes: pd.Index, anchors: Sequence[Hashable] = ()) -> GeneGraph:
    """Restrict a network to the measured genes, to its gene sets and to `anchors`.

    Direction is ignored, self-loops and edges of weight 0 are dropped, and an edge listed more than once
    keeps its largest weight. Genes that the network lacks stay, without edges.
    """
    given = list_edges(network)
    position = locate(given.nodes, genes)
    position[given.is_set] = -1
    if not (position >= 0).any():
        raise InputError(
            f"The network and the expression data have no gene in common. The network has "
            f"{some(given.nodes) or 'no nodes'}; the data has {some(genes)}. Use the same kind of "
            "identifier in both (with an array, the nodes are column numbers)."
        )
    extra = given.is_set.copy()
    anchored = locate(dict.fromkeys(anchors), given.nodes)
    extra[anchored[anchored >= 0]] = True
    extra &= position < 0
    position[extra] = len(genes) + np.arange(extra.sum())
    n_nodes = len(genes) + int(extra.sum())

    first, second = position.astype(np.int32).take(given.ends)
    heads, tails = np.minimum(first, second), np.maximum(first, second)
    keep = heads >= 0
    changes = _edge_change("dropped", "an end is not measured", ~keep)
    for reason, unusable in (("self-loop", heads == tails), ("weight 0", given.weights == 0)):
        changes += _edge_change("dropped", reason, keep & unusable)
        keep &= ~unusable
    bits, kept = n_nodes.bit_length(), slice(None) if keep.all() else np.flatnonzero(keep)
    key_type = np.uint32 if bits <= 16 else np.uint64
    keys = heads[kept].astype(key_type) << bits | tails[kept].astype(key_type)
    pairs, weights = _largest_by_key(keys, given.weights[kept])
    if repeats := len(keys) - len(pairs):
        changes.append(Change("edges", "merged", "listed more than once", repeats))
    heads, tails = (pairs >> bits).astype(np.intp), (pairs & (1 << bits) - 1).astype(np.intp)
    linked = np.zeros(n_nodes, bool)
    linked[heads] = linked[tails] = True
    linked = linked[: len(genes)]
    changes += changed("genes", "kept", "no edge in the network", genes[~linked])
    return GeneGraph(len(genes), heads, tails, weights, tuple(given.nodes[extra]), tuple(changes))


def _largest_by_key(
    keys: NDArray[Any], weights: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The distinct keys in order, each with its largest weight."""
    if np.all(keys[1:] > keys[:-1]):
        return keys, weights
    if weights.min() < weights.max():
        order = np.argsort(keys)
        keys, weights = keys[order], weights[order]
    else:
        keys.sort(kind="stable")  # quick for files, which list their edges nearly in order
    repeated = keys[1:] == keys[:-1]
    if not repeated.any():
        return keys, weights
    starts = np.flatnonzero(np.r_[True, ~repeated])
    return keys[starts], np.maximum.reduceat(weights, starts)


def _edge_change(action: Any, reason: str, affected: NDArray[np.bool_]) -> list[Change]:
    return [Change("edges", action, reason, int(affected.sum()))] if affected.any() else []
