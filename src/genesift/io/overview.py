"""What a file holds, as lines of a title and a text."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.io import geo
from genesift.io.annotation import read_annotation_table
from genesift.io.cells import is_number
from genesift.io.edges import names_two_ends
from genesift.io.expression import SAMPLE_WORDS, orient, read_matrix, to_genes
from genesift.io.formats import format_of
from genesift.io.identifiers import GENE_IDS, describe, kind_of
from genesift.io.network import read_network
from genesift.io.samples import SampleTable, read_samples, tally
from genesift.io.tables import layout_of
from genesift.io.transform import Transform, scale_of
from genesift.network.graph import list_edges
from genesift.notices import InputError, some

type Facts = Iterator[tuple[str, str]]

_TRANSFORMS = {"counts": " --transform log-cpm", "unlogged intensities": " --transform log2"}


def role_of(path: Path) -> str:
    """A guess at what a file is for."""
    if role := format_of(path).role:
        return role
    layout = layout_of(path)
    cells = [cell for row in layout.first_rows for cell in row[1:] if cell]
    is_numeric = sum(map(is_number, cells)) > 0.75 * len(cells)
    if is_numeric and len(layout.header) > 20:
        return "expression"
    if names_two_ends(layout):
        return "network"
    if SAMPLE_WORDS.search(layout.header[0]):
        return "samples"
    if is_numeric and len(layout.header) > 3:
        return "expression"
    first = [row[0] for row in layout.first_rows]
    if kind_of(first) in GENE_IDS or any("symbol" in title.lower() for title in layout.header):
        return "annotation"
    seconds = {cell for row in layout.first_rows for cell in row[1:2]}
    return "network" if seconds & set(first) and not all(map(is_number, seconds)) else "samples"


def of_expression(path: Path, orientation: str | None, platform: str | None) -> Facts:
    try:
        matrix = orient(read_matrix(path, platform), stated=orientation)
    except geo.NoValuesError:
        yield "Read as", "a GEO series without values: the counts are in the supplementary files"
        yield from _columns(read_samples(path).named())
        yield "Use", f"--samples {shlex.quote(str(path))} --outcome COLUMN"
        return
    values, scale = matrix.values, scale_of(matrix.values)
    gaps = np.isnan(values)
    yield "Read as", f"expression data ({matrix.format})"
    yield "Orientation", f"{str(matrix.orientation).replace('-', ' ')} ({matrix.why})"
    yield "Samples", f"{len(matrix.rows):,} ({some(matrix.rows, 3)})"
    yield "Genes", f"{len(matrix.columns):,}: {describe(matrix.columns)}"
    span = "" if gaps.all() else f", from {np.nanmin(values):g} to {np.nanmax(values):g}"
    yield "Scale", scale + span
    where = (
        f", in {gaps.any(axis=0).sum():,} of the genes and {gaps.any(axis=1).sum():,} of the samples"
        if gaps.any()
        else ""
    )
    yield "Gaps", f"{gaps.sum():,}{where}"
    for change in to_genes(matrix, Transform()).changes:
        yield "Note", str(change)
    has_notes = len(matrix.row_notes.columns) > 0
    if has_notes:
        yield from _columns(SampleTable.of_notes(matrix.row_notes).named())
    command = (
        f"genesift run {shlex.quote(str(path))}{'' if has_notes else ' --samples FILE'} --outcome COLUMN"
    )
    command += "".join(
        f" --{flag} {value}"
        for flag, value in (("orientation", orientation), ("platform", platform))
        if value
    )
    command += "" if "symbols" in kind_of(matrix.columns) else " --annotation FILE"
    yield "Use", f"{command}{_TRANSFORMS.get(scale, '')} --network FILE --out DIR"


def of_samples(path: Path) -> Facts:
    table = read_samples(path).named()
    yield "Read as", "class labels (CLS), matched by position" if table.is_cls else "a sample table"
    names = "" if table.is_cls else f" ({some(table.cells.index, 3)})"
    yield "Samples", f"{len(table.cells):,}{names}"
    yield from _columns(table)
    yield "Use", f"--samples {shlex.quote(str(path))}" + ("" if table.is_cls else " --outcome COLUMN")


def of_network(path: Path) -> Facts:
    table = read_network(path, as_table=True)
    edges = list_edges(table)
    genes = edges.nodes[~edges.is_set]
    yield "Read as", f"a network ({table.attrs['format']})"
    yield "Genes", f"{len(genes):,} with an edge: {describe(genes)}"
    if edges.is_set.any():
        yield "Gene sets", f"{edges.is_set.sum():,}"
    span = f"weights from {edges.weights.min():g} to {edges.weights.max():g}"
    yield "Edges", f"{len(table):,}, {span if 'weight' in table else 'unweighted'}"
    for change in table.attrs["changes"]:
        yield "Note", str(change)
    translate = "" if "symbols" in kind_of(genes) else " --network-annotation FILE"
    yield "Use", f"--network {shlex.quote(str(path))}{translate}"


def of_annotation(path: Path) -> Facts:
    table = read_annotation_table(path)
    yield "Read as", "an annotation"
    yield "Rows", f"{len(table):,}: {describe(table.iloc[:, 0].tolist())}"
    yield "Columns", some(table.columns, 12)
    yield "Use", f"--annotation {shlex.quote(str(path))} (or --network-annotation)"


OTHER_ROLES = {"samples": of_samples, "network": of_network, "annotation": of_annotation}


def _columns(table: SampleTable) -> Facts:
    """The columns that could be an outcome, with their counts."""
    for title in filter(None, table.cells.columns.unique()):
        try:
            column = table.column(title)
        except InputError as error:
            yield "Column", f"{title}: {error}"
            continue
        if table.labels(title).tolist() == table.cells.index.tolist():
            continue
        n_values, n_gaps = column.nunique(), column.isna().sum()
        if pd.api.types.is_numeric_dtype(column) and n_values > 5:
            text = f"numbers from {column.min():g} to {column.max():g}"
        elif n_values == len(column) > 2:
            text = f"different for every sample ({some(column.astype(str).str[:30], 2)})"
        else:
            text = tally(column.map(lambda label: str(label)[:60], na_action="ignore"))
        yield "Column", f"{title}: {text}" + (f"; {n_gaps} missing" if n_gaps else "")
