"""AnnData's h5ad files: the matrix `X`, and the annotations in `obs`."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genesift.io.limits import check_matrix
from genesift.io.matrix import Matrix
from genesift.io.text import parsing
from genesift.notices import InputError


def read_h5ad(path: Path) -> Matrix:
    with _opened(path) as data:
        check_matrix(*data.shape)
        stored = data.X[:]
        values = np.asarray(stored.toarray() if sparse.issparse(stored) else stored, dtype=np.float64)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"Gene {data.var_names[column]} is infinite for {data.obs_names[row]}. Correct it.")
    return Matrix(values, _as_text(data.obs), _as_text(data.var), "h5ad", "samples-in-rows")


def read_obs(path: Path) -> pd.DataFrame:
    with _opened(path) as data:
        return _as_text(data.obs)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file with X still on disk."""
    import anndata  # a second to import, so only for this format

    with parsing("h5ad"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # anndata reports on old layouts and repeated names
        data = anndata.read_h5ad(path, backed="r")
        with closing(data.file):
            yield data


def _as_text(notes: pd.DataFrame) -> pd.DataFrame:
    text = notes.astype(object).where(notes.notna(), "").map(lambda cell: str(cell).strip()).astype(object)
    return text.set_axis(pd.Index([str(name).strip() for name in notes.index], dtype=object))
