"""Resampling intervals, in a form that ArviZ reads, for the methods that have no posterior."""

from collections import Counter
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr
from sklearn.utils import check_random_state

from genesift.evaluation.cohort import Cohort
from genesift.evaluation.estimators import ranking_of
from genesift.evaluation.folds import Job, Task
from genesift.evaluation.parallel import run_tasks
from genesift.evaluation.recording import recorded_warnings
from genesift.evaluation.splits import make_design
from genesift.notices import InputError, warn
from genesift.progress import countdown
from genesift.selectors.base import GeneSelector


@dataclass(frozen=True)
class _Refits:
    job: Job

    def batches(self, tasks: list[Task]) -> list[list[Task]]:
        return self.job.batches(tasks)

    def run(self, task: Task) -> tuple[dict[str, np.ndarray], list[str]]:
        with recorded_warnings() as messages:
            fitted = self.job.fit(task)
        if hasattr(fitted, "coef_"):
            effect = fitted.coef_ * fitted.scaling_.deviation
        else:  # t grows with the number of samples, but the difference of means behind it does not
            counts = np.bincount(self.job.cohort.strata[self.job.splits[task.split].train])
            effect = fitted.t_ * np.sqrt((1 / counts).sum())
        rank = np.argsort(ranking_of(fitted, fitted.genes_)) + 1
        return {"effect": effect, "selected": fitted.support_, "rank": rank}, messages


def resample(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 100,
    groups: Any = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> xr.DataTree:
    """Refit an SVM or a ranking method on random halves of the samples.

    The group `resamples` holds `effect`, `selected` and `rank` by (chain, draw, gene), for
    `arviz_stats.summary(tree, group="resamples", kind="stats")`. Their spread gives resampling intervals,
    which are not a posterior. Halves vary as much as bootstrap samples, but repeat no sample, which would
    leak across inner folds.
    """
    if not isinstance(estimator, GeneSelector) or hasattr(estimator, "prior"):
        raise InputError(
            "`resample` is for genesift's SVMs and ranking methods. Bayesian fits have `posterior_`."
        )
    if not (isinstance(n_resamples, Integral) and 2 <= n_resamples <= 2000):
        raise InputError(f"n_resamples must be a whole number from 2 to 2,000, not {n_resamples!r}.")
    cohort = Cohort.of(X, y, groups, None, [estimator])
    seed = int(check_random_state(random_state).randint(2**31))
    splits = make_design(cohort, 2, (n_resamples + 1) // 2, None, seed).splits
    refits, results = _Refits(Job(cohort, {"method": estimator}, splits, seed)), {}
    with countdown("Resamples", 0, n_resamples, progress) as advance:
        tasks = [Task("method", "", split) for split in range(n_resamples)]
        for task, result in run_tasks(refits, tasks, n_jobs, scheduler):
            results[task.split] = result
            advance()
    for message, count in Counter(text for _, messages in results.values() for text in messages).items():
        warn(f"In {count} of {n_resamples} resamples: {message}")
    variables = {
        name: (
            ("chain", "draw", "gene"),
            np.array([[results[n][0][name] for n in range(n_resamples)]], float),
        )
        for name in ("effect", "selected", "rank")
    }
    genes = cohort.genes.columns
    coordinates = {"chain": [0], "draw": range(n_resamples), "gene": np.array(genes.tolist())}
    about = {"about": "resampling distribution over random halves of the samples"}
    if cohort.classes is not None:
        about["positive_class"] = str(cohort.classes[1])
    return xr.DataTree.from_dict({"resamples": xr.Dataset(variables, coordinates, about)})
