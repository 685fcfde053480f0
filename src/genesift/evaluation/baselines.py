"""The plain models: a tuned elastic net, and the ridge regression that follows a set of genes."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from genesift.aliases import Floats
from genesift.evaluation.cohort import Kind
from genesift.evaluation.glm import Problem, cox, gaussian, logistic
from genesift.evaluation.splits import deal
from genesift.selectors.covariates import Covariates
from genesift.selectors.predictors import Linear, both_classes
from genesift.selectors.study import Scaling, gather_study, numeric_table, two_classes

INNER_FOLDS = 5
# Per gene, so that the prior spread of the linear predictor is 2 whatever the number of genes.
RIDGE_PER_GENE = 0.25
FOLLOW_UP = {
    "classes": "ridge logistic regression",
    "number": "ridge regression",
    "survival": "ridge Cox regression",
}


class PlainModel(BaseEstimator):
    """Linear, logistic or Cox regression on standardised genes and unpenalised covariates.

    With `tuned` it is an elastic net whose strength comes from inner folds, and otherwise a fixed ridge.
    For survival, `predict` is the reciprocal of the relative hazard: it orders times, but is not one.
    """

    def __init__(
        self, kind: Kind, *, tuned: bool = False, covariates: Any = None, random_state: int | None = None
    ) -> None:
        self.kind = kind
        self.tuned = tuned
        self.covariates = covariates
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._covariates = Covariates.find(X, self.covariates)
        study = gather_study(self._covariates.encode(X), y, groups=groups, survival=True)
        self._is_gene = ~np.isin(np.arange(study.X.shape[1]), self._covariates.positions)
        values, n_terms = self._columns(study.X), len(self._covariates.terms)
        scaling, location, scale = Scaling.of(values), 0.0, 1.0
        if self.kind == "classes":
            self.classes_, positive = two_classes(study.y)
            family, target, strata = logistic, positive.astype(float), positive.astype(float)
        elif self.kind == "survival":
            family, target, strata, scale = cox, study.y.astype(float), study.y[:, 1], -1.0
        else:
            location, scale = study.y.mean(), study.y.std() or 1.0
            family, target, strata = gaussian, (study.y - location) / scale, np.zeros(len(values))
        standard = scaling.standardise(values)
        genes = standard[:, n_terms:]
        problem = Problem(family, target, np.c_[np.ones(len(values)), standard[:, :n_terms]], genes)
        units = np.arange(len(values)) if study.groups is None else study.groups
        if self.tuned and len(set(units)) > 1:
            rng = np.random.default_rng(self.random_state)
            fixed, effects = problem.tuned(deal(strata.astype(np.intp), units, INNER_FOLDS, rng))
        else:
            fixed, effects = problem.solve(0.0, RIDGE_PER_GENE * genes.shape[1])
        coefficients = scale * np.r_[fixed[1:], effects] / scaling.deviation
        intercept = location + scale * fixed[0] * (self.kind != "survival") - coefficients @ scaling.mean
        self.rule_ = Linear(scaling.mean, coefficients, float(intercept), logistic=self.kind == "classes")
        self.support_ = self._is_gene.copy()
        self.support_[self._is_gene] = effects != 0
        return self

    def decision_function(self, X: Any) -> Floats:
        return self.rule_.decision(self._new_columns(X))

    def predict_proba(self, X: Any) -> Floats:
        return both_classes(self.rule_.predict(self._new_columns(X), [False, True]))

    def predict(self, X: Any) -> NDArray[Any]:
        if self.kind == "classes":
            return self.rule_.predict(self._new_columns(X), self.classes_)["prediction"]
        return np.exp(self.decision_function(X)) if self.kind == "survival" else self.decision_function(X)

    def get_support(self) -> NDArray[np.bool_]:
        return self.support_

    def _new_columns(self, X: Any) -> Floats:
        return self._columns(numeric_table(self._covariates.encode(X)))

    def _columns(self, encoded: Floats) -> Floats:
        return np.c_[self._covariates.expand(encoded), encoded[:, self._is_gene]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
