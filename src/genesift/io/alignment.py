"""An expression file beside its sample table: which side the samples are, and which columns are not genes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.io.expression import count_found, orient, read_matrix
from genesift.io.matrix import Matrix
from genesift.io.samples import SampleTable, read_samples
from genesift.io.text import reading
from genesift.names import locate
from genesift.notices import Change, InputError, changed

Conditions = Sequence[tuple[str, str]]  # each a column and a value


def read_study(
    expression: Path,
    samples: Path | None,
    outcome: str | None,
    titles: Iterable[str | None] = (),
    *,
    orientation: str | None = None,
    platform: str | None = None,
    genes: Collection[str] = (),
) -> tuple[Matrix, SampleTable, list[Change]]:
    """The expression values with samples in rows, and what is known of the samples.

    `titles` are the other columns that describe the samples. `genes` are names that the file should hold.
    """
    with reading(expression) as path:
        matrix = read_matrix(path, platform)
    table = None
    if samples is not None:
        with reading(samples) as path:
            table = read_samples(path)
        if outcome is None and len(table.titles) == 1:
            outcome = table.titles[0]
    with reading(expression):
        matrix = orient(
            _hinted(matrix, table, outcome, genes), table.name_lists() if table else [], orientation
        )

    # An outcome left among the genes would predict itself.
    clinical = _describing(matrix, table, list(dict.fromkeys(filter(None, [outcome, *titles]))), genes)
    changes = changed("genes", "dropped", "it describes the samples", matrix.columns[clinical])
    if table is None:
        numbers = pd.DataFrame(matrix.values[:, clinical], matrix.rows, matrix.columns[clinical])
        cells = numbers.map(lambda value: str(value).removesuffix(".0"))
        table = SampleTable.of_notes(pd.concat([matrix.row_notes, cells], axis=1))
    if clinical.any():
        matrix = replace(
            matrix, values=matrix.values[:, ~clinical], column_notes=matrix.column_notes[~clinical]
        )
    return matrix, table, changes


def choose_samples(
    table: SampleTable, samples: pd.Index, subset: Conditions
) -> tuple[SampleTable, list[Change]]:
    """The rows of those of `samples` that are in the subset."""
    table, changes = table.matched(samples)
    keep = samples_where(table, "--subset", subset)
    changes += changed("samples", "dropped", "not in the subset", keep.index[~keep])
    return replace(table, cells=table.cells[keep]), changes


def samples_where(table: SampleTable, flag: str, conditions: Conditions) -> pd.Series:
    """Values of one column are alternatives; different columns must all hold."""
    keep = pd.Series(True, table.cells.index)
    for title in dict(conditions):
        keep &= table.where(title, [value for name, value in conditions if name == title])
    if not keep.any():
        raise InputError(f"No sample meets every {flag}.")
    return keep


def join_covariates(X: pd.DataFrame, covariates: list[pd.Series]) -> tuple[pd.DataFrame, list[Change]]:
    """The genes, then the covariates, which have the same samples."""
    if not covariates:
        return X, []
    twins = X.columns.intersection([column.name for column in covariates])
    changes = changed("genes", "dropped", "a covariate has the same name", twins)
    return pd.concat([X.drop(columns=twins), *covariates], axis=1), changes


def _hinted(matrix: Matrix, table: SampleTable | None, outcome: str | None, genes: Collection[str]) -> Matrix:
    """The matrix with its orientation, if the expected genes, the labels or the outcome show it."""
    rows, columns = 0, 0  # the evidence that these are the samples
    if genes:
        rows, columns = (count_found(genes, side.unique()) for side in (matrix.columns, matrix.rows))
        why = "the genes match"
    if rows == columns and matrix.orientation is None:
        if table is None and outcome is not None:
            rows, columns = count_found([outcome], dict.fromkeys([*matrix.columns, *matrix.row_notes])), 0
            why = "the outcome is a column"
        elif table is not None and table.is_cls:
            rows, columns = (side == len(table.cells) for side in matrix.values.shape)
            why = "the number of labels matches"
    if rows == columns:
        return matrix
    return replace(matrix, orientation="samples-in-rows" if rows > columns else "genes-in-rows", why=why)


def _describing(
    matrix: Matrix, table: SampleTable | None, titles: list[str], genes: Collection[str]
) -> np.ndarray:
    """Which columns of the matrix these titles name, in whichever letter case."""
    if table is not None:
        known = table.cells.columns.unique()
        spelt = zip(titles, locate(titles, known), strict=True)
        titles = list(dict.fromkeys(known[at] if at >= 0 else title for title, at in spelt))
    names = list(dict.fromkeys([*matrix.columns.tolist(), *(matrix.row_notes if table is None else ())]))
    clinical = np.zeros(len(matrix.columns), bool)
    for title, found in zip(titles, locate(titles, names), strict=True):
        if found < 0 or (names[found] != title and names[found] in genes):
            continue
        for at in np.flatnonzero(matrix.columns == names[found]):
            is_gene = table and _is_namesake(names[found], matrix.values[:, at], table, title)
            clinical[at] = not is_gene
    return clinical


def _is_namesake(name: str, values: np.ndarray, table: SampleTable, title: str) -> bool:
    """Whether this is a gene beside classes of its name, as TP53 is beside the mutation status of TP53."""
    if list(table.cells.columns).count(title) != 1:
        return False
    n_classes, n_values = table.labels(title).nunique(), pd.Series(values).nunique()
    if name != title:  # such as the mouse gene Kit beside the column kit
        numbers = pd.to_numeric(table.labels(title), errors="coerce").drop_duplicates()
        return n_values > max(n_classes, 5) and numbers.isin(values).mean() <= 0.5
    return name.isupper() and 0 < 4 * n_classes <= min(len(table.cells), n_values) and n_classes <= 5
