"""Network files of every format become one table of edges, or a networkx graph."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift.io.annotation import Annotation, genes_of, usable
from genesift.io.edges import Edges, read_edge_table
from genesift.io.formats import format_of
from genesift.io.identifiers import DATE, describe
from genesift.io.text import File, reading
from genesift.names import locate
from genesift.network.graph import Network, list_edges, match_network
from genesift.notices import Change, InputError, changed, warn

if TYPE_CHECKING:
    import networkx as nx


def read_network(
    file: File,
    *,
    annotation: Annotation | None = None,
    min_score: float | None = None,
    organism: str | int | None = None,
    as_table: bool = False,
) -> Network:
    """Read a table of edges, or a STRING, BioGRID, SIF, GraphML, GML, KGML or GMT file.

    Direction is ignored, self-loops are dropped, and a repeated edge keeps its largest weight.

    Parameters
    ----------
    annotation : a file, or a mapping, from the network's identifiers to genes.
    min_score : drop edges with a lower score or weight. For STRING the default is 700 of 1000.
    organism : a taxonomy id, such as 9606, to keep one organism of a BioGRID file.
    as_table : return a table of `gene_a`, `gene_b` and, where they apply, `weight` and `is_set` (true if
        `gene_a` is a gene set). Estimators take it as it is, and it is much cheaper to build than a graph.

    What was dropped or merged is listed in `.graph["changes"]`, or `.attrs["changes"]` for a table.
    """
    with reading(file) as path:
        edges = _read_edges(path, min_score, None if organism is None else str(organism))
        edges = _named(edges, annotation)
        table = _tidy(edges)
    return table if as_table else _as_graph(table, edges)


def in_network(genes: pd.Index, network: Network, file: Path) -> np.ndarray:
    """Which genes the network has. Next to none means that the two use different identifiers."""
    edges = list_edges(network)
    nodes = edges.nodes[~edges.is_set]
    known = locate(genes, nodes) >= 0
    if known.sum() < max(1, 0.02 * min(len(genes), len(nodes))):
        advice = (
            f"It has {describe(nodes)}; the expression data has {describe(genes)}. "
            "Translate the data with --annotation, or the network with --network-annotation."
        )
        if not known.any():
            raise InputError(f"{file}: It has no gene in common with the expression data. {advice}")
        warn(f"The network shares only {known.sum()} genes with the expression data. {advice}")
    return known


def _read_edges(path: Path, min_score: float | None, organism: str | None) -> Edges:
    if (read := format_of(path).network) is None:
        return read_edge_table(path, min_score, organism)
    edges = read(path)
    if min_score is not None or organism is not None:
        raise InputError(f"--min-score and --organism are for tables of edges, not for {edges.format}.")
    return edges


def _named(edges: Edges, annotation: Annotation | None) -> Edges:
    """Give each node its gene's name, once, and drop the edges of nodes that have none."""
    genes, changes = edges.nodes, list(edges.changes)
    keep = np.asarray(genes != "")
    if annotation is not None:
        is_set = genes.isin(edges.sets)
        genes = genes.where(is_set, genes_of(genes, annotation, prefer_entrez=True))
        keep, unnamed = usable(edges.nodes, genes, "the network's identifier")
        changes += unnamed
    codes, nodes = pd.factorize(genes.where(keep))
    ends = codes.astype(np.int32).take(edges.ends)
    whole = (ends >= 0).all(axis=0)
    blank_rows = np.asarray(edges.nodes == "")[edges.ends[:, ~whole]].all(axis=0)
    if lost := int((~blank_rows).sum()):
        changes.append(Change("edges", "dropped", "an end has no gene name", lost))
    dates = filter(DATE.fullmatch, nodes)
    changes += changed("genes", "kept", "a spreadsheet made the network's name a date; restore it", dates)
    weights = None if edges.weights is None else edges.weights[whole]
    return replace(edges, nodes=nodes, ends=ends.compress(whole, axis=1), weights=weights, changes=changes)


def _tidy(edges: Edges) -> pd.DataFrame:
    """Each edge once, by the convention that the estimators use."""
    if not edges.ends.size:
        raise InputError("It has no edges between named genes.")
    names = pd.CategoricalDtype(edges.nodes)

    def as_table(ends: Any, weights: Any) -> pd.DataFrame:
        # Categorical names spare every later step the hashing of a million strings.
        first, second = (pd.Categorical.from_codes(end, dtype=names, validate=False) for end in ends)
        table = pd.DataFrame({"gene_a": first, "gene_b": second})
        return table if edges.weights is None else table.assign(weight=weights)

    graph = match_network(as_table(edges.ends, edges.weights), edges.nodes)
    if not len(graph.heads):
        raise InputError("It has only self-loops and edges of weight 0.")
    is_set = edges.nodes.isin(edges.sets)
    heads, tails = graph.sets_first(is_set)
    table = as_table((heads, tails), graph.weights)
    if edges.sets:
        table["is_set"] = is_set[heads]
    merges = [change for change in graph.changes if change.subject == "edges"]
    table.attrs.update(changes=edges.changes + merges, format=edges.format)
    return table


def _as_graph(table: pd.DataFrame, edges: Edges) -> "nx.Graph":
    import networkx as nx

    graph = nx.Graph(**table.attrs)
    if edges.has_lone_nodes:
        graph.add_nodes_from(edges.nodes)
    columns = [table[name].tolist() for name in ("gene_a", "gene_b", "weight") if name in table]
    add = graph.add_weighted_edges_from if "weight" in table else graph.add_edges_from
    add(zip(*columns, strict=True))
    nx.set_node_attributes(graph, dict.fromkeys(edges.sets, True), "is_set")
    return graph
