"""Expression files of every format become one table: samples in rows, genes in columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from genesift.io.annotation import Annotation, genes_of, merge_probes
from genesift.io.formats import format_of
from genesift.io.identifiers import GENE_IDS, kind_of
from genesift.io.lines import open_lines
from genesift.io.matrix import PLAIN_TABLE, Matrix, Orientation, parse_matrix
from genesift.io.tables import find_layout
from genesift.io.text import File, reading
from genesift.io.transform import Transform
from genesift.names import locate
from genesift.notices import Change, InputError, Subject, changed, some

SAMPLE_WORDS = re.compile(r"sample|patient|subject|cell|barcode|array", re.IGNORECASE)
_GENE_WORDS = re.compile(r"gene|probe|symbol|id_ref|feature|transcript|ensembl|entrez", re.IGNORECASE)
_COMMON_GENES = ["ACTB", "GAPDH", "TP53", "EGFR", "MYC", "ESR1", "BRCA1", "CD4", "STAT1", "JUN", "FOS"]
# Counters write totals and gene coordinates among the genes and samples.
_TOTALS = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?total)")


@dataclass(frozen=True)
class Expression:
    """The values that are analysed, and which gene each identifier of the file was taken for."""

    X: pd.DataFrame
    genes_by_probe: dict[str, str]  # empty without an annotation
    changes: list[Change]


def read_expression(
    file: File,
    *,
    samples: Iterable[str] | None = None,
    orientation: Orientation | None = None,
    annotation: Annotation | None = None,
    transform: str = "none",
    floor: float | None = None,
    platform: str | None = None,
) -> pd.DataFrame:
    """Read a table, workbook, GCT, GEO or h5ad file as a table with samples in rows.

    Parameters
    ----------
    samples : sample names, such as `y.index`, which settle which way round a plain table is.
    orientation : "samples-in-rows" or "genes-in-rows", to say so outright.
    annotation : a file, or a mapping, from probes to genes. The probes of a gene are averaged.
    transform, floor : "log2" of values raised to `floor` (default 1), or "log-cpm". Done before averaging.
    platform : which platform of a GEO SOFT series to read, such as "GPL96".

    What was dropped, merged or filled in is listed in `.attrs["changes"]`.
    """
    scale = Transform(transform, floor)
    with reading(file) as path:
        matrix = orient(read_matrix(path, platform), [] if samples is None else [list(samples)], orientation)
        expression = to_genes(matrix, scale, annotation)
    expression.X.attrs["changes"] = expression.changes
    return expression.X


def read_matrix(path: Path, platform: str | None = None) -> Matrix:
    """The file as it lies on disk."""
    format = format_of(path)
    if platform is not None and not format.has_platforms:
        raise InputError("--platform is only for the SOFT file of a GEO series. Leave it out.")
    if format.matrix:
        return format.matrix(path) if platform is None else format.matrix(path, platform)
    with open_lines(path) as lines:
        return parse_matrix(*find_layout(lines))


def orient(matrix: Matrix, name_lists: Iterable[Iterable[str]] = (), stated: str | None = None) -> Matrix:
    """The matrix with samples in rows. Any of `name_lists` may hold the names of the samples."""
    if stated not in (None, *get_args(Orientation.__value__)):
        raise InputError(f"The orientation must be samples-in-rows or genes-in-rows, not {stated!r}.")
    if stated is not None:
        in_rows, why = stated == "samples-in-rows", "as stated"
    elif matrix.orientation is not None:
        in_rows, why = matrix.orientation == "samples-in-rows", matrix.why
    else:
        in_rows, why = _samples_are_rows(matrix, [list(dict.fromkeys(names)) for names in name_lists])
    if in_rows:
        return replace(matrix, orientation="samples-in-rows", why=why)
    return Matrix(matrix.values.T, matrix.column_notes, matrix.row_notes, matrix.format, "genes-in-rows", why)


def to_genes(matrix: Matrix, transform: Transform, annotation: Annotation | None = None) -> Expression:
    """Change the scale of an oriented matrix, then go from its identifiers to genes."""
    values, samples, probes = matrix.values, matrix.rows, matrix.columns
    if samples.has_duplicates:
        repeated = some(name or "(blank)" for name in samples[samples.duplicated()].unique())
        raise InputError(f"These sample names occur more than once: {repeated}. Rename or merge them.")
    is_total = np.array([_TOTALS.fullmatch(probe) is not None for probe in probes.tolist()])
    changes = changed("genes", "dropped", "a total, not a gene", probes[is_total])
    if is_total.any():
        values, probes = values[:, ~is_total], probes[~is_total]
    if matrix.format == PLAIN_TABLE:
        text = (matrix.row_notes if matrix.orientation == "samples-in-rows" else matrix.column_notes).columns
        subject: Subject = "genes" if matrix.orientation == "samples-in-rows" else "samples"
        changes += changed(subject, "dropped", "the column holds notes, not expression", text)
    values, raised = transform.apply(values)
    genes = probes if annotation is None else genes_of(probes, annotation)
    values, distinct, merges = merge_probes(values, probes, genes)
    X = pd.DataFrame(
        values, pd.Index(list(samples), name="sample"), pd.Index(distinct.tolist(), name="gene"), copy=False
    )
    kept = set() if annotation is None else set(distinct)
    pairs = () if annotation is None else zip(probes, genes, strict=True)
    return Expression(X, {probe: gene for probe, gene in pairs if gene in kept}, changes + raised + merges)


def count_found(names: Iterable[str], among: Iterable[str]) -> int:
    return int((locate(names, among) >= 0).sum())


def _samples_are_rows(matrix: Matrix, name_lists: list[list[str]]) -> tuple[bool, str]:
    """The first kind of evidence that tells rows from columns decides."""
    corner = str(matrix.rows.name or "")
    sides = matrix.rows.unique(), matrix.columns.unique()
    if name_lists:
        # As a share of the side, because a column of ages or row numbers matches some Entrez ids too.
        rows, columns = (max(count_found(names, side) for names in name_lists) / len(side) for side in sides)
        if rows != columns:
            return rows > columns, "the sample names match"
    kinds = [kind_of(side) for side in sides]
    rows, columns = (
        (kind == "GEO sample ids") - (kind in GENE_IDS or count_found(_COMMON_GENES, side) > 1)
        for kind, side in zip(kinds, sides, strict=True)
    )
    if rows != columns:
        return rows > columns, "going by the kind of names"
    if bool(SAMPLE_WORDS.search(corner)) != bool(_GENE_WORDS.search(corner)):
        return bool(SAMPLE_WORDS.search(corner)), f"the first column is called {corner}"
    return len(matrix.rows) <= len(matrix.columns), "a guess: the longer side is taken for the genes"
