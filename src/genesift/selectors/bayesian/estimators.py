"""Bayesian regression for a number, a survival time or two classes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from genesift.aliases import Floats
from genesift.notices import InputError
from genesift.selectors.base import TwoClassMixin, match_rows
from genesift.selectors.bayesian.base import BayesianSelector
from genesift.selectors.bayesian.response import Response, binary_response, numeric_response
from genesift.selectors.predictors import both_classes
from genesift.selectors.study import Study, two_classes
from genesift.selectors.survival import concordance


class BayesianRegressor(RegressorMixin, BayesianSelector):
    """Gaussian regression or, if y is a table of `time` and `event`, log-normal survival regression."""

    def predict(self, X: Any) -> Floats:
        """The posterior mean of the outcome; for survival, the median time at the mean effects."""
        values = self._new_values(X)
        return self._mixture().centre(values)

    def predict_interval(self, X: Any) -> Floats:
        """The ends of each new sample's predictive interval, of probability `interval`: (samples, 2)."""
        values = self._new_values(X)
        return self._mixture().ends(values)

    def predict_survival(self, X: Any, times: ArrayLike | None = None) -> pd.DataFrame:
        """Each sample's probability of being free of the event, with a column for each time.

        The default is 101 times from 0 to the longest follow-up in the fit.
        """
        values, response = self._new_values(X), self._response
        if response.kind != "survival":
            raise InputError("Survival curves need a fit whose y is a table with the columns time and event.")
        grid = np.linspace(0, np.exp(response.observed.max()), 101) if times is None else np.ravel(times)
        samples = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._mixture().survival(values, grid), samples, pd.Index(grid, name="time"))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² or, for survival, Harrell's concordance."""
        matched = match_rows(X, y, sample_weight)
        predicted = self.predict(X)[matched.rows]
        if matched.y.ndim == 2:
            time, event = matched.y.astype(float).T
            return concordance(time, event, predicted, matched.sample_weight)
        return float(r2_score(matched.y, predicted, sample_weight=matched.sample_weight))

    def _read_response(self, study: Study) -> Response:
        return numeric_response(study)


class BayesianClassifier(TwoClassMixin, BayesianSelector):
    """Probit regression. Positive effects favour `classes_[1]`."""

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, averaged over the posterior."""
        return both_classes(self._predictions(X))

    def _read_response(self, study: Study) -> Response:
        self.classes_, positive = two_classes(study.y)
        return binary_response(positive)
