"""What the figures read from a fitted estimator, whichever method it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genesift.notices import InputError
from genesift.selectors.base import match_rows

Classes = Sequence[Any] | None

_EFFECTS = {
    "mean": "Effect per standard deviation of the gene",
    "standardised": "Weight per standard deviation of the gene",
    "t": "t statistic of the gene alone",
}


class NothingToDraw(InputError):
    """The figure does not apply to this result."""


def signed_effects(genes: pd.DataFrame) -> tuple[pd.Series, str]:
    """The column of a summary that has a direction, and its title."""
    column = next(name for name in _EFFECTS if name in genes)
    return genes[column], _EFFECTS[column]


def class_names(model: Any, classes: Classes) -> list[str]:
    """The negative class, then the positive."""
    return [str(name) for name in (model.classes_ if classes is None else classes)]


def leading(model: Any, count: int) -> pd.DataFrame:
    """The top of the summary, without the genes that the method gives no weight at all."""
    if count < 1:
        raise InputError(f"A figure needs at least one gene, not {count}.")
    genes = model.summary().head(count)
    genes = genes[(genes["score"] > 0) | genes["selected"]]
    require(len(genes) > 0, "a fit in which some gene has an effect")
    return genes


def measured(model: Any, X: Any, y: Any, genes: pd.Index) -> tuple[pd.DataFrame, np.ndarray]:
    """These genes' values and the outcome, matched by name as in `fit`. Gaps are NaN."""
    study = match_rows(X, y)
    columns = model.genes_.get_indexer(genes)
    needed = np.isin(np.arange(model.n_features_in_), columns)
    return pd.DataFrame(model.aligned(X, needed)[np.ix_(study.rows, columns)], columns=genes), study.y


def is_positive(model: Any, outcome: np.ndarray) -> np.ndarray:
    require(np.isin(outcome, model.classes_).all(), f"a y with only the classes {model.classes_.tolist()}")
    return outcome == model.classes_[1]


def require(condition: Any, what: str) -> None:
    if not condition:
        raise NothingToDraw(f"This figure needs {what}.")
