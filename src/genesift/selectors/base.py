"""What every estimator shares: fitting by name, reading new samples, and the ranked summary."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from genesift.aliases import Floats
from genesift.names import locate, sort_keys
from genesift.notices import InputError, some
from genesift.selectors.predictors import Predictions
from genesift.selectors.study import Study, gather_study, numeric_table, refuse_repeats

RANKING_CUT = 50


class GeneSelector(SelectorMixin, BaseEstimator):
    """Base of all methods. `fit` starts with `_begin_fit` and ends by setting the three below.

    Attributes
    ----------
    scores_ : what ranks the genes, in column order.
    support_ : which genes are selected.
    changes_ : every sample, gene and edge that was dropped, merged or filled in.
    """

    scores_: Floats
    support_: NDArray[np.bool_]

    def summary(self) -> pd.DataFrame:
        """One row per gene, best first."""
        check_is_fitted(self)
        columns = {"score": self.scores_, "selected": self.support_, **self._summary_columns()}
        if hasattr(self, "classes_"):
            columns["positive_class"] = self.classes_[1]
        table = pd.DataFrame(columns, index=self.genes_.rename("gene")).iloc[self.gene_order()]
        table.insert(0, "rank", np.arange(1, len(table) + 1))
        return table

    def details(self) -> dict[str, Any]:
        """Facts about the fit as plain values, for `run.json`. `selection` says what "selected" means."""
        raise NotImplementedError

    def tables(self) -> dict[str, pd.DataFrame]:
        """The method's result tables besides `summary()`, by the stem of their file name."""
        return {}

    def uses_network(self) -> bool:
        """Whether a network is given, and the fit depends on it."""
        return False

    def drop_network(self) -> None:
        """Become the same method with no ties between genes."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        """The selected genes of X, found by name, with gaps filled by the training means."""
        check_is_fitted(self)
        return self.scaling_.fill(self.aligned(X, self.support_))[:, self.support_]

    def _begin_fit(self, X: Any, y: Any, **along: Any) -> Study:
        self.__dict__.pop("support_", None)  # so that a fit which fails leaves the estimator unfitted
        self._validate_params()
        study = gather_study(X, y, survival=is_regressor(self), **along)
        self.genes_, self.scaling_, self.changes_ = study.genes, study.scaling, list(study.changes)
        self.n_features_in_ = len(study.genes)
        if all(isinstance(gene, str) for gene in study.genes):
            self.feature_names_in_ = study.genes.to_numpy(object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return study

    def aligned(self, X: Any, needed: NDArray[np.bool_]) -> Floats:
        """X in the column order of the fit, with NaN for gaps. Only the `needed` genes must be there."""
        numbered = self.genes_.equals(pd.RangeIndex(self.n_features_in_))
        by_name = isinstance(X, pd.DataFrame) and (not numbered or self.genes_.isin(X.columns).all())
        if by_name and not X.columns.equals(self.genes_):
            return columns_by_name(X, self.genes_, needed)
        values = numeric_table(X)
        if values.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return values

    def gene_order(self) -> NDArray[np.intp]:
        """Column numbers, best first."""
        return self._order(self.scores_)

    def _order(self, scores: Floats) -> NDArray[np.intp]:
        """Ties go by name, so that the order of the columns cannot matter."""
        return np.lexsort((sort_keys(self.genes_), -scores, self.scaling_.constant))

    def _top(self, n_genes: int, scores: Floats | None = None) -> NDArray[np.bool_]:
        """The first genes of the ranking, or by `scores`, as a mask; never a constant one."""
        chosen = np.zeros(self.n_features_in_, bool)
        chosen[(self.gene_order() if scores is None else self._order(scores))[:n_genes]] = True
        return chosen & ~self.scaling_.constant

    def _summary_columns(self) -> dict[str, ArrayLike]:
        return {}

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_clone__(self) -> Self:
        # A deep copy of a large network takes longer than many fits, and no method changes it.
        if getattr(self, "network", None) is None:
            return super().__sklearn_clone__()
        return clone(copy(self).set_params(network=None)).set_params(network=self.network)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class TwoClassMixin(ClassifierMixin):
    """For the methods that predict one of two classes, by the rule of their `predictor()`."""

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each sample."""
        return self._predictions(X)["prediction"]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with samples matched by name."""
        study = match_rows(X, y, sample_weight)
        return float(accuracy_score(study.y, self.predict(X)[study.rows], sample_weight=study.sample_weight))

    def _predictions(self: Any, X: Any) -> Predictions:
        predictor = self.predictor()
        needed = np.isin(np.arange(self.n_features_in_), predictor.columns[predictor.needed])
        return predictor.rule.predict(self.aligned(X, needed)[:, predictor.columns], self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def columns_by_name(X: pd.DataFrame, genes: pd.Index, needed: NDArray[np.bool_]) -> Floats:
    """The columns of X in the order of `genes`, with NaN for those that are absent and not `needed`."""
    distinct = X.columns.unique()
    position = locate(genes, distinct)
    if len(absent := genes[needed & (position < 0)]):
        raise InputError(
            f"The new data lacks {len(absent):,} of the genes that the fit uses: {some(absent)}. "
            f"Its columns are {some(X.columns)}."
        )
    values = np.full((len(X), len(genes)), np.nan)
    if (position >= 0).any():
        found = X.loc[:, distinct[position[position >= 0]]]
        refuse_repeats(found.columns, "gene names")
        values[:, position >= 0] = numeric_table(found)
    return values


def match_rows(X: Any, y: Any, sample_weight: Any = None) -> Study:
    """A study without genes: the rows of X that have an outcome, with those outcomes and weights."""
    is_table = isinstance(X, pd.DataFrame)
    nothing = pd.DataFrame(0.0, X.index, [0]) if is_table else np.zeros((len(np.asarray(X)), 1))
    return gather_study(nothing, y, sample_weight=sample_weight, survival=True, least=1)
