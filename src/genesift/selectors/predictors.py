"""Fitted rules as plain arrays. An estimator and its saved signature predict through the same one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from genesift.aliases import Floats
from genesift.models.bhattacharyya import GaussianClasses
from genesift.selectors.covariates import Covariates
from genesift.selectors.predictive import Predictive
from genesift.selectors.study import Scaling

Predictions = dict[str, NDArray[Any]]


class Rule:
    """From the values of its columns to the columns of a table of predictions."""

    def predict(self, values: Floats, classes: Any, times: Sequence[float] = ()) -> Predictions:
        """`classes` are the negative and the positive label, or None for a number or a time."""
        raise NotImplementedError

    @property
    def covariates(self) -> Covariates:
        return Covariates({}, [])

    @property
    def takes_times(self) -> bool:
        return False


def both_classes(predictions: Predictions) -> Floats:
    """The probabilities as `predict_proba` gives them."""
    return np.c_[1 - predictions["probability"], predictions["probability"]]


def _classified(classes: Any, is_positive: NDArray[np.bool_], **more: Floats) -> Predictions:
    return {"prediction": np.asarray(classes)[is_positive.astype(np.intp)], **more}


@dataclass(frozen=True)
class Linear(Rule):
    """A weighted sum, in which a gap counts as the gene's `mean`. With `logistic`, the sum is a log odds."""

    mean: Floats
    coefficients: Floats
    intercept: float
    logistic: bool = False

    def decision(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.mean, values) @ self.coefficients + self.intercept

    def predict(self, values: Floats, classes: Any, times: Sequence[float] = ()) -> Predictions:
        decision = self.decision(values)
        if self.logistic:
            return _classified(classes, decision > 0, probability=expit(decision))
        return _classified(classes, decision > 0, decision=decision)


class Quadratic(GaussianClasses, Rule):
    def predict(self, values: Floats, classes: Any, times: Sequence[float] = ()) -> Predictions:
        log_odds = self.log_odds(values)
        return _classified(classes, log_odds > 0, probability=expit(log_odds))


@dataclass(frozen=True)
class Terms:
    """From encoded columns to a column of ones, the covariates' terms and the genes, standardised."""

    covariates: Covariates
    term_scaling: Scaling
    scaling: Scaling

    def design(self, encoded: Floats) -> Floats:
        terms = self.term_scaling.standardise(self.covariates.expand(encoded))
        genes = np.delete(self.scaling.standardise(encoded), self.covariates.positions, axis=1)
        return np.c_[np.ones(len(encoded)), terms, genes]


@dataclass(frozen=True)
class Mixture(Rule):
    """A posterior predictive distribution. The outcome, or its log, is `location + scale · response`."""

    terms: Terms
    predictive: Predictive
    mean_coefficients: Floats
    location: float
    scale: float
    is_time: bool
    interval: float

    def predict(self, values: Floats, classes: Any, times: Sequence[float] = ()) -> Predictions:
        if classes is not None:
            probability = self.predictive.above(self.terms.design(values), np.zeros(1))[:, 0]
            return _classified(classes, probability > 0.5, probability=probability)
        lower, upper = self.ends(values).T
        curves = self.survival(values, np.array(times, float)).T if len(times) else ()
        survival = {f"survival_{time:g}": curve for time, curve in zip(times, curves, strict=True)}
        return {"prediction": self.centre(values), "lower": lower, "upper": upper, **survival}

    @property
    def covariates(self) -> Covariates:
        return self.terms.covariates

    @property
    def takes_times(self) -> bool:
        return self.is_time

    def centre(self, encoded: Floats) -> Floats:
        return self._as_outcome(self.terms.design(encoded) @ self.mean_coefficients)

    def ends(self, encoded: Floats) -> Floats:
        ends = np.array([1 - self.interval, 1 + self.interval]) / 2
        return self._as_outcome(self.predictive.quantiles(self.terms.design(encoded), ends))

    def survival(self, encoded: Floats, times: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            thresholds = (np.log(np.maximum(times, 0)) - self.location) / self.scale
        return self.predictive.above(self.terms.design(encoded), thresholds)

    def _as_outcome(self, standardised: Floats) -> Floats:
        values = self.location + self.scale * standardised
        return np.exp(values) if self.is_time else values


@dataclass(frozen=True)
class Predictor:
    """A rule, the columns of the fit's X that it reads, and which of these new samples must have."""

    rule: Rule
    columns: NDArray[np.intp]
    needed: NDArray[np.bool_]

    @classmethod
    def of(cls, rule: Rule, columns: NDArray[np.intp]) -> Predictor:
        return cls(rule, columns, np.ones(len(columns), bool))
