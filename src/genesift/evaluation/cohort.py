"""The samples to evaluate on, matched by name once, and the parts of them that a fold sees."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from genesift.aliases import Floats
from genesift.notices import Change, InputError
from genesift.selectors.covariates import Covariates
from genesift.selectors.outcomes import numeric_outcome
from genesift.selectors.study import Scaling, gather_study, two_classes

Kind = Literal["classes", "number", "survival"]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Cohort:
    """`target` is the outcome as numbers: 0 or 1 for classes, and (time, event) for survival."""

    genes: pd.DataFrame
    covariates: pd.DataFrame
    columns: pd.Index  # genes and covariates in the order given
    labelled: bool
    kind: Kind
    target: Floats
    classes: NDArray[Any] | None
    groups: NDArray[np.intp] | None
    given_rows: Rows
    n_given: int
    changes: tuple[Change, ...]

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, covariates: Any, estimators: Iterable[Any]) -> Cohort:
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
        found = Covariates.find(table, covariates)
        positions = found.positions
        study = gather_study(found.encode(X), y, groups=groups, covariates=positions, survival=True, least=4)
        is_gene = ~np.isin(np.arange(len(study.genes)), positions)
        kind = _kind(study.y, list(estimators))
        classes, target = two_classes(study.y) if kind == "classes" else (None, numeric_outcome(study))
        in_folds = "missing, so set to the mean of each training set"
        return cls(
            pd.DataFrame(study.X[:, is_gene] if positions else study.X, study.samples, study.genes[is_gene]),
            table.iloc[study.rows, positions].infer_objects(),
            table.columns,
            isinstance(X, pd.DataFrame) or bool(positions),
            kind,
            target.astype(float),
            classes,
            None if study.groups is None else pd.factorize(study.groups)[0],
            study.rows,
            len(table),
            tuple(
                replace(change, reason=in_folds) if change.action == "filled" else change
                for change in study.changes
                if change.subject != "genes"
            ),
        )

    @property
    def units(self) -> NDArray[np.intp]:
        """What is independent: groups, or else samples."""
        return np.arange(len(self.target)) if self.groups is None else self.groups

    @property
    def strata(self) -> NDArray[np.intp]:
        """What folds should balance: the classes, or the events."""
        if self.kind == "number":
            return np.zeros(len(self.target), np.intp)
        return (self.target[:, 1] if self.kind == "survival" else self.target).astype(np.intp)

    def y(self, rows: Rows, like: Rows | None = None) -> Any:
        """The outcomes of `rows` as an estimator takes them, under the sample names of `like`."""
        if self.kind == "survival":
            index = self.genes.index[rows if like is None else like]
            return pd.DataFrame(self.target[rows], index, ["time", "event"])
        return self.target[rows] if self.classes is None else self.classes[self.target[rows].astype(np.intp)]

    def X(
        self, rows: Rows, train: Rows, covariates: list[Hashable], *, fill: bool = False, genes: Any = None
    ) -> Any:
        """The values of `rows`. What is filled in or blanked depends on the rows `train` alone."""
        values = self.genes if genes is None else self.genes.iloc[:, genes]
        table = values.iloc[rows]
        if fill and np.isnan(table.to_numpy()).any():
            filled = Scaling.of(values.iloc[train].to_numpy()).fill(table.to_numpy())
            table = pd.DataFrame(filled, table.index, table.columns)
        if not covariates:
            return table if self.labelled else table.to_numpy()
        table = pd.concat([table, *(self._covariate(name, rows, train) for name in covariates)], axis=1)
        return table[self.columns[self.columns.isin(table.columns)]]

    def _covariate(self, name: Hashable, rows: Rows, train: Rows) -> pd.Series:
        column = self.covariates[name]
        if pd.api.types.is_numeric_dtype(column):
            return column.iloc[rows]
        # A level that the training samples lack is as good as unknown.
        level = column.astype(str).str.strip().str.casefold()
        return column.where(level.isin(level.iloc[train]).to_numpy()).iloc[rows]


def _kind(y: NDArray[Any], estimators: list[Any]) -> Kind:
    classify, regress = (any(map(test, estimators)) for test in (is_classifier, is_regressor))
    if classify and (regress or y.ndim == 2):
        raise InputError("A classifier cannot be evaluated beside a regressor, or on survival times.")
    if y.ndim == 2:
        return "survival"
    has_classes = y.dtype.kind not in "iuf" or len(np.unique(y)) <= 2
    return "classes" if classify or (has_classes and not regress) else "number"
