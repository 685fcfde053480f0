"""One fit on one training set, and its predictions for the samples held out."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from genesift.aliases import Floats
from genesift.evaluation.baselines import PlainModel
from genesift.evaluation.cohort import Cohort, Rows
from genesift.evaluation.controls import BASELINES, COVARIATES, OWN_GENES, RANDOM_SETS, weaken
from genesift.evaluation.estimators import (
    for_fold,
    group_inner_folds,
    listed,
    network_changes,
    ranking_of,
    support_of,
    takes_gaps,
    uses_gpu,
)
from genesift.evaluation.recording import recorded_warnings
from genesift.evaluation.splits import Split, deal
from genesift.names import locate
from genesift.notices import InputError

# What a fold returns, as plain arrays. "selected" is a mask of genes, "warnings" is text and "changes" is
# JSON. The key "predicted" + suffix holds (draws, [prediction, decision, probability], samples) for the row
# name + suffix.
FoldResult = dict[str, np.ndarray]


class Task(NamedTuple):
    name: str
    control: str  # empty for the method itself
    split: int


@dataclass(frozen=True)
class Job:
    """All that any fold needs, so that it can be sent to a worker once."""

    cohort: Cohort
    estimators: dict[str, Any]
    splits: list[Split]
    seed: int
    random_genes: bool = False
    then: dict[str, Any] = field(default_factory=dict)
    sizes: tuple[int, ...] = ()
    tune: float | None = None

    def run(self, task: Task) -> FoldResult:
        split = self.splits[task.split]
        with recorded_warnings() as messages:
            try:
                result = self._run(task, split)
            except InputError as error:
                control = f" ({task.control})" if task.control else ""
                raise InputError(f"{task.name}{control}, fold {split.fold + 1}: {error}") from error
        return result | {"warnings": np.array(messages, str)}

    def batches(self, tasks: list[Task]) -> list[list[Task]]:
        """The tasks in the groups that one process runs together: on a GPU, the folds of one method."""
        batched = {name for name, estimator in self.estimators.items() if uses_gpu(estimator)}
        groups: dict[tuple[Any, ...], list[Task]] = {}
        for task in tasks:
            groups.setdefault(task[:2] if task.name in batched else task, []).append(task)
        return list(groups.values())

    def fit(self, task: Task) -> Any:
        """The fitted estimator of a fold."""
        cohort, split = self.cohort, self.splits[task.split]
        rng = self._rng(split)
        estimator = for_fold(self.estimators[task.name], int(rng.integers(2**31)))
        train, arguments = split.train, {}
        strata = cohort.strata[self._outcome_rows(task)[train]]
        if self.tune is not None and has_fit_parameter(estimator, "X_tune"):
            aside = deal(strata, cohort.units[train], 20, rng)
            is_tuning = np.diff(np.floor(np.arange(21) * self.tune + 0.5))[aside] > 0
            train, tuning = train[~is_tuning], train[is_tuning]
            arguments = {"X_tune": self._X(task, tuning, train), "y_tune": self._y(task, tuning)}
        elif cohort.groups is not None:
            arguments = group_inner_folds(estimator, strata, cohort.groups[train], rng)
        weaken(estimator, task.control, cohort.genes.columns, rng)
        return estimator.fit(self._X(task, train, train), self._y(task, train), **arguments)

    def _run(self, task: Task, split: Split) -> FoldResult:
        fitted, held_out = self.fit(task), self._X(task, split.test, split.train)
        genes, result = self.cohort.genes.columns, {}
        support = support_of(fitted, held_out.shape[1])
        if support is not None and task.name != COVARIATES:
            result["selected"] = genes.isin(pd.DataFrame(held_out).columns[support])
        if hasattr(fitted, "predict"):
            result["predicted"] = self._predict(fitted, held_out)[None]
        elif support is None:
            raise InputError("It neither predicts nor selects: it has no `predict` and no `get_support`.")
        else:
            result["predicted"] = self._ridge(task, split, np.flatnonzero(result["selected"]))[None]
        if task.control or task.name in BASELINES:
            return result
        if task.split == 0:
            result["changes"] = np.array(
                [json.dumps(vars(change)) for change in network_changes(fitted)], str
            )
        if self.random_genes and "selected" in result:
            rng, own = self._rng(split), np.flatnonzero(result["selected"])
            varying = np.flatnonzero(self.cohort.genes.iloc[split.train].std() > 0)
            sets = [rng.permutation(varying)[: len(own)] for _ in range(RANDOM_SETS)]
            result[f"predicted: {OWN_GENES}"] = self._ridge(task, split, own)[None]
            result["predicted: random genes"] = np.array([self._ridge(task, split, drawn) for drawn in sets])
        if self.then:
            result |= self._along_ranking(task, split, ranking_of(fitted, genes))
        return result

    def _along_ranking(self, task: Task, split: Split, ranking: Rows) -> FoldResult:
        train, test = (
            np.asarray(self.cohort.X(rows, split.train, [], fill=True, genes=ranking[: max(self.sizes)]))
            for rows in (split.train, split.test)
        )
        result = {}
        for label, follower in self.then.items():
            for size in self.sizes:
                model = make_pipeline(StandardScaler(), for_fold(follower, self.seed))
                model.fit(train[:, :size], self.cohort.y(split.train))
                result[f"predicted: top {size}, {label}"] = self._predict(model, test[:, :size])[None]
        return result

    def _ridge(self, task: Task, split: Split, genes: Rows) -> Floats:
        covariates = self._covariates(task)
        train, test = (
            self.cohort.X(rows, split.train, covariates, genes=genes) for rows in (split.train, split.test)
        )
        if not train.shape[1]:  # no gene was selected, which leaves the intercept
            train, test = np.zeros((len(train), 1)), np.zeros((len(test), 1))
        y = self._y(task, split.train)
        model = PlainModel(self.cohort.kind, covariates=covariates)
        return self._predict(model.fit(train, y if isinstance(train, pd.DataFrame) else _unnamed(y)), test)

    def _predict(self, fitted: Any, X: Any) -> Floats:
        predicted, missing = np.ravel(fitted.predict(X)), np.full(len(X), np.nan)
        if self.cohort.classes is None:
            return np.array([predicted, missing, missing], float)
        predicted = predicted == self.cohort.classes[1]
        probability = fitted.predict_proba(X)[:, 1] if hasattr(fitted, "predict_proba") else missing
        if hasattr(fitted, "decision_function"):  # probabilities round to 1, and then tie
            return np.array([predicted, np.ravel(fitted.decision_function(X)), probability], float)
        return np.array([predicted, predicted if probability is missing else probability, probability], float)

    def _X(self, task: Task, rows: Rows, train: Rows) -> Any:
        fill = not takes_gaps(self.estimators[task.name])
        genes = slice(0) if task.name == COVARIATES else None
        return self.cohort.X(rows, train, self._covariates(task), fill=fill, genes=genes)

    def _outcome_rows(self, task: Task) -> Rows:
        """For each sample, the one whose outcome it has while learning."""
        rows, split = np.arange(len(self.cohort.target)), self.splits[task.split]
        if task.control == "shuffled outcomes":
            rows[split.train] = self._rng(split).permutation(split.train)
        return rows

    def _y(self, task: Task, rows: Rows) -> Any:
        y = self.cohort.y(self._outcome_rows(task)[rows], rows)
        return y if self.cohort.labelled else _unnamed(y)

    def _covariates(self, task: Task) -> list[Any]:
        columns = self.cohort.covariates.columns
        return list(columns[locate(listed(self.estimators[task.name], "covariates"), columns)])

    def _rng(self, split: Split) -> np.random.Generator:
        return np.random.default_rng([self.seed, split.repeat, split.fold, 1])


def _unnamed(y: Any) -> Any:
    return y.reset_index(drop=True) if isinstance(y, pd.DataFrame) else y
