"""The one way in for data: labelled tables become aligned, checked arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from genesift.aliases import Floats
from genesift.names import locate
from genesift.notices import Change, InputError, changed, some, warn


@dataclass(frozen=True)
class Scaling:
    """Each gene's mean and standard deviation (divisor n) after its gaps are filled with its mean."""

    mean: Floats
    deviation: Floats  # 1 for a constant gene
    constant: NDArray[np.bool_]

    @classmethod
    def of(cls, X: Floats, weights: Floats | None = None) -> Scaling:
        weights = np.ones(len(X)) if weights is None else weights
        seen = ~np.isnan(X) & (weights > 0)[:, None]
        total = weights @ seen
        mean = weights @ np.where(seen, X, 0.0) / np.where(total > 0, total, 1.0)
        deviation = np.sqrt(weights @ np.where(seen, X - mean, 0.0) ** 2 / weights.sum())
        constant = deviation <= 1e-12 * np.abs(mean)  # rounding leaves a constant gene a tiny spread
        return cls(mean, np.where(constant, 1.0, deviation), constant)

    def fill(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self.mean, X)

    def standardise(self, X: Floats) -> Floats:
        """Gaps and constant genes become 0."""
        return np.where(np.isnan(X) | self.constant, 0.0, (X - self.mean) / self.deviation)


@dataclass(frozen=True)
class Study:
    """Samples that have both expression values and an outcome, in the order of X's rows."""

    X: Floats  # as given: NaN marks a gap
    y: NDArray[Any]
    rows: NDArray[np.intp]  # of the given X
    samples: pd.Index
    genes: pd.Index  # column numbers if X has no names
    scaling: Scaling
    sample_weight: Floats | None
    groups: NDArray[Any] | None
    changes: tuple[Change, ...]


def gather_study(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    covariates: Sequence[int] = (),
    survival: bool = False,
    least: int = 2,
) -> Study:
    """Match X with y, and with the weights and groups, by sample name where both sides have names.

    With `survival`, y may be a table of `time` and `event`, which become the two columns of `Study.y`.
    `covariates` are the positions of the columns that are not genes.
    """
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    values = numeric_table(X)
    labelled = isinstance(X, pd.DataFrame)
    samples = X.index if labelled else pd.RangeIndex(values.shape[0])
    genes = X.columns if labelled else pd.RangeIndex(values.shape[1])
    refuse_repeats(genes, "gene names")

    timed = isinstance(y, pd.DataFrame) and y.shape[1] > 1
    if timed and not (survival and {"time", "event"} <= set(y.columns)):
        raise InputError(
            f"y has the columns {some(y.columns)}. Give one column or, for survival with BayesianRegressor, "
            "a table with the columns time and event."
        )
    y = y[["time", "event"]] if timed else y
    outcome, unused = _by_sample(y, samples, "outcome", labelled)
    if len(unused) and len(y) == len(samples):
        warn(
            f"X and y have {len(y)} samples each, but {len(unused)} of them differ and are left out. "
            "If these are scikit-learn's folds, which go by position, put y in the order of X first."
        )
    outcome = outcome if timed else column_or_1d(outcome, warn=True)
    known = ~pd.isna(outcome).reshape(len(outcome), -1).any(axis=1)
    if known.sum() < least:
        raise InputError(
            f"At least {least} samples need an outcome, but there is only {known.sum()} sample(s)."
        )
    changes = changed("samples", "dropped", "no outcome", samples[~known])
    changes += changed("samples", "dropped", "no expression values", unused)
    gaps = np.isnan(values)
    blank = known & (gaps | np.isin(np.arange(len(genes)), covariates)).all(axis=1)
    if blank.sum() < known.sum() - 1 and values.shape[1] - len(covariates) > 1:
        changes += changed("samples", "dropped", "every expression value is missing", samples[blank])
        known &= ~blank
    if not known.all():
        values, gaps, outcome = values[known], gaps[known], outcome[known]
    if outcome.dtype == object and isinstance(y, pd.Series):
        outcome = pd.Series(outcome).infer_objects().to_numpy()
    _refuse_leak(values, genes, y, outcome)

    def along(column: Any, what: str) -> Any:
        aligned = np.asarray(_by_sample(column, samples, what, labelled)[0])
        if aligned.ndim != 1 or pd.isna(aligned[known]).any():
            raise InputError(f"Give one value of the {what} for every sample.")
        return aligned[known]

    weights = None if sample_weight is None else along(sample_weight, "sample weights").astype(np.float64)
    if weights is not None and not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("Sample weights must be finite and at least 0, and not all zero.")
    scaling = Scaling.of(values, weights)
    if gaps.any():
        where = tuple(map(str, genes[gaps.any(axis=0)]))
        changes.append(
            Change(
                "values", "filled", "missing, so set to the mean of the other samples", int(gaps.sum()), where
            )
        )
    changes += changed("genes", "kept", "constant or empty, so never selected", genes[scaling.constant])
    grouping = None if groups is None else along(groups, "groups")
    return Study(
        values,
        outcome,
        np.flatnonzero(known),
        samples[known],
        genes,
        scaling,
        weights,
        grouping,
        tuple(changes),
    )


def numeric_table(X: Any) -> Floats:
    """X as floats; text and infinite values are refused by position."""
    if isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, set(X.dtypes))):
        for gene, column in X.select_dtypes(exclude=["number", "bool"]).items():
            text = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
            if len(text):
                raise InputError(
                    f"Gene {gene} has the text {text.iloc[0]!r} for sample {text.index[0]}. "
                    "Expression values must be numbers or missing."
                )
    if isinstance(X, pd.DataFrame) and X.size:
        values = X.to_numpy(np.float64, na_value=np.nan)  # check_array would visit every column
    else:
        values = check_array(X, dtype=np.float64, ensure_all_finite=False)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        sample, gene = (X.index[row], X.columns[column]) if isinstance(X, pd.DataFrame) else (row, column)
        raise InputError(
            f"Gene {gene} is infinite for sample {sample}. If that is the logarithm of 0, "
            "add a constant before taking logarithms."
        )
    return values


def two_classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The sorted pair of labels, and which samples have the second."""
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise InputError("Input y contains infinity, which is not a class. Correct or remove that sample.")
    check_classification_targets(y)
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    found = some(f"{label} ({count})" for label, count in zip(classes, counts, strict=True))
    if len(classes) == 1:
        raise InputError(f"The outcome has only one class: {found}. Two are needed.")
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported, but the outcome has {len(classes)} classes: {found}. "
            "Choose a pair, or one against the rest."
        )
    return classes, codes == 1


def refuse_repeats(names: pd.Index, what: str) -> None:
    if names.has_duplicates:
        repeated = some(names[names.duplicated()].unique())
        raise InputError(f"These {what} occur more than once: {repeated}. Merge or rename them.")


def _refuse_leak(values: Floats, genes: pd.Index, y: Any, outcome: NDArray[Any]) -> None:
    """A column under the outcome's name may be a gene, as TP53 is beside its status, but not a copy."""
    titles = y.attrs.get("titles", y.columns) if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
    for title, part in zip(titles, outcome.reshape(len(outcome), -1).T, strict=False):
        spellings = (
            [title, title.lower(), title.upper(), title.capitalize()] if isinstance(title, str) else []
        )
        for at in np.flatnonzero(genes.isin(spellings)) if spellings else ():
            pairs = pd.DataFrame({"x": values[:, at], "y": part}).dropna().drop_duplicates()
            is_code = pairs["x"].is_unique and 2 * len(pairs) <= len(part)
            if pairs["y"].nunique() > 1 and (is_code or (pairs["x"] == pairs["y"]).all()):
                raise InputError(
                    f"The column {genes[at]} of X is the outcome itself, and would predict it perfectly. "
                    f"Remove it: X.drop(columns={genes[at]!r})."
                )


def _by_sample(column: Any, samples: pd.Index, what: str, labelled: bool) -> tuple[Any, pd.Index]:
    """The column in the order of `samples`, and the names in it that are not among them."""
    index = column.index if labelled and isinstance(column, pd.Series | pd.DataFrame) else None
    if index is None or index.equals(samples) or not _both_named(index, samples):
        column = np.asarray(column)
        check_consistent_length(samples, column)
        return column, pd.Index([])
    refuse_repeats(samples, "sample names")
    refuse_repeats(index, f"sample names of the {what}")
    position = locate(samples, index)
    if not (position >= 0).any():
        raise InputError(
            f"The expression data and the {what} have no sample in common. The data has {some(samples)}; "
            f"the {what} has {some(index)}. Samples must be in rows, under the same names."
        )
    aligned = column.reset_index(drop=True)
    aligned = aligned if (position >= 0).all() else aligned.astype(object)
    return aligned.reindex(position).to_numpy(), index.delete(position[position >= 0])


def _both_named(first: pd.Index, second: pd.Index) -> bool:
    """Whether neither index is pandas' default numbering, which says nothing about identity."""
    if not any(index.equals(pd.RangeIndex(len(index))) for index in (first, second)):
        return True
    if len(first) == len(second) and first.is_unique and second.is_unique and first.isin(second).all():
        raise InputError(
            "X and y number the same samples in different orders, so they could be matched by number or "
            "by position. Give both the same index, or pass arrays to match by position."
        )
    return False
