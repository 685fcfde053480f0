"""Finished folds on disk, each under a digest of all that it depends on, so that none is reused wrongly."""

from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from genesift.evaluation.controls import BASELINES
from genesift.evaluation.estimators import parts
from genesift.evaluation.folds import FoldResult, Job, Task
from genesift.io.results import drafting
from genesift.network.graph import list_edges


class Checkpoint:
    def __init__(self, folder: Path, job: Job) -> None:
        cohort = job.cohort
        data = (
            np.ascontiguousarray(cohort.genes),
            list(cohort.columns),
            cohort.covariates.to_json(orient="values", double_precision=15),
            (cohort.kind, cohort.target, cohort.groups, str(cohort.classes)),
        )
        shared = joblib.hash((version("genesift"), data, job.seed, job.sizes, job.tune))
        self._folder, self._splits = folder, job.splits
        self._digests = {
            name: joblib.hash(
                (shared, _settings(estimator), name in BASELINES or (job.random_genes, job.then))
            )
            for name, estimator in job.estimators.items()
        }

    def load(self, task: Task) -> FoldResult | None:
        try:
            with self._path(task).open("rb") as file, np.load(file) as saved:
                return dict(saved)
        except OSError, ValueError, EOFError, BadZipFile:
            return None

    def save(self, task: Task, result: dict[str, Any]) -> None:
        with drafting(self._path(task)) as draft:
            np.savez_compressed(draft, **result)

    def _path(self, task: Task) -> Path:
        split = self._splits[task.split]
        return self._folder / f"fold-{joblib.hash((self._digests[task.name], task.control, split))}.npz"


def _settings(estimator: Any) -> Any:
    """A copy with each network as arrays, because a graph's own pickle changes with its caches."""
    copy = clone(estimator)
    for part in parts(copy):
        if getattr(part, "network", None) is not None:
            edges = list_edges(part.network)
            part.network = (
                pd.Index(edges.nodes).astype(str).to_numpy(str),
                edges.ends,
                edges.weights,
                edges.is_set,
            )
    return copy
