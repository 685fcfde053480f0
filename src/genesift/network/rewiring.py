"""Networks and centre genes that keep the degrees and lose the biology, for controls."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.names import locate
from genesift.network.graph import GeneGraph, Network, match_network

# Rare degrees are pooled with the next ones until a class has this many genes.
SMALLEST_CLASS = 10


def shuffle_names(
    network: Network, genes: pd.Index, centers: Sequence[Hashable], rng: np.random.Generator
) -> pd.DataFrame:
    """The measured part of the network, with names exchanged among genes of like degree. Centres stay."""
    graph, names, is_center = _matched(network, genes, centers)
    is_set = (np.arange(graph.n_nodes) >= graph.n_genes) & ~is_center
    for members in degree_classes(graph, ~is_center & ~is_set):
        names[members] = names[rng.permutation(members)]
    first, second = graph.sets_first(is_set)
    return pd.DataFrame(
        {"gene_a": names[first], "gene_b": names[second], "weight": graph.weights, "is_set": is_set[first]}
    )


def random_centers(
    network: Network, genes: pd.Index, centers: Sequence[Hashable], rng: np.random.Generator
) -> list[Hashable]:
    """For each centre, another gene from among those nearest to it in degree."""
    graph, names, is_center = _matched(network, genes, centers)
    counts = _neighbour_counts(graph)
    free = (counts > 0) & ~is_center & (np.arange(graph.n_nodes) < graph.n_genes)
    chosen = []
    for center in np.flatnonzero(is_center)[: free.sum()]:
        others = rng.permutation(np.flatnonzero(free))
        nearest = others[np.argsort(np.abs(counts[others] - counts[center]), kind="stable")]
        chosen.append(rng.choice(nearest[:SMALLEST_CLASS]))
        free[chosen[-1]] = False
    return list(names[chosen])


def degree_classes(graph: GeneGraph, eligible: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """The eligible nodes that have edges, in classes of like degree."""
    counts = np.where(eligible, _neighbour_counts(graph), 0)
    classes: list[NDArray[np.intp]] = []
    pending = np.empty(0, np.intp)
    for degree in np.unique(counts[counts > 0])[::-1]:
        pending = np.r_[pending, np.flatnonzero(counts == degree)]
        if len(pending) >= SMALLEST_CLASS:
            classes, pending = [*classes, pending], pending[:0]
    return [*classes[:-1], np.concatenate([*classes[-1:], pending])]


def _neighbour_counts(graph: GeneGraph) -> NDArray[np.intp]:
    return np.bincount(np.r_[graph.heads, graph.tails], minlength=graph.n_nodes)


def _matched(
    network: Network, genes: pd.Index, centers: Sequence[Hashable]
) -> tuple[GeneGraph, NDArray[np.object_], NDArray[np.bool_]]:
    graph = match_network(network, genes, centers)
    names = np.fromiter([*genes, *graph.unmeasured], object)
    return graph, names, np.isin(np.arange(len(names)), locate(dict.fromkeys(centers), names))
