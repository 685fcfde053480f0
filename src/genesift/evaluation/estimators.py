"""Looking into and adjusting any scikit-learn estimator, including those inside a pipeline or a search."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from genesift.evaluation.cohort import Rows
from genesift.evaluation.splits import deal
from genesift.inference import runtime
from genesift.notices import Change
from genesift.selectors.base import GeneSelector

# Enough for a predictive mean, which is all that a fold needs.
SHORT_CHAINS = {
    "dense": {"chains": 2, "draws": 150, "warmup": 50},
    "modules": {"chains": 8, "draws": 150, "warmup": 100},
    "nuts": {"chains": 2, "draws": 150, "warmup": 300},
}


def parts(estimator: Any) -> list[Any]:
    """The estimator and those inside it."""
    return [estimator, *(part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))]


def network_part(estimator: Any) -> Any:
    """The first part whose fit depends on a network, or None."""
    for part in parts(estimator):
        is_own = isinstance(part, GeneSelector)
        if part.uses_network() if is_own else getattr(part, "network", None) is not None:
            return part
    return None


def listed(estimator: Any, parameter: str) -> list[Hashable]:
    """The names that a parameter such as `covariates` holds, in any part."""
    values = [getattr(part, parameter, None) for part in parts(estimator)]
    lists = [value if pd.api.types.is_list_like(value) else [value] for value in values if value is not None]
    return list(dict.fromkeys(name for names in lists for name in names))


def for_fold(estimator: Any, seed: int) -> Any:
    """A fresh copy that is seeded and silent, and skips the work that predictions do not depend on."""
    copy = clone(estimator)
    for part in parts(copy):
        own = part.get_params(deep=False)
        changes: dict[str, Any] = {"random_state": seed} if own.get("random_state", 0) is None else {}
        if isinstance(part, GeneSelector):
            changes |= {
                name: value for name, value in (("progress", False), ("permutations", 0)) if name in own
            }
            if own.get("draws", 0) is None:
                short = SHORT_CHAINS.get(own["sampler"]) or SHORT_CHAINS.get(
                    own["prior"], SHORT_CHAINS["dense"]
                )
                changes |= {name: value for name, value in short.items() if own[name] is None}
        part.set_params(**changes)
    return copy


def uses_gpu(estimator: Any) -> bool:
    asked = [getattr(part, "device", "cpu") for part in parts(estimator) if isinstance(part, GeneSelector)]
    return any(device != "cpu" for device in asked) and runtime.prefers_batches()


def takes_gaps(estimator: Any) -> bool:
    handles = any(
        isinstance(part, GeneSelector) or type(part).__module__.startswith("sklearn.impute")
        for part in parts(estimator)
    )
    return handles or get_tags(estimator).input_tags.allow_nan


def group_inner_folds(estimator: Any, strata: Rows, groups: Rows, rng: np.random.Generator) -> dict[str, Any]:
    """Keep groups together in inner folds: sets `cv`, and returns the arguments that `fit` needs."""
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return {
            f"{name}__{key}": groups
            for name, step in steps
            for key in group_inner_folds(step, strata, groups, rng)
        }
    if not isinstance(estimator, GeneSelector) and hasattr(estimator, "cv"):
        cv = estimator.cv
        if cv is None or isinstance(cv, Integral):
            fold_of = deal(strata, groups, min(int(cv or 5), len(set(groups))), rng)
            estimator.set_params(cv=list(PredefinedSplit(fold_of).split()))
        elif hasattr(cv, "get_n_splits"):  # one that ignores groups warns of it
            estimator.set_params(cv=list(cv.split(strata, strata, groups)))
    return {"groups": groups} if has_fit_parameter(estimator, "groups") else {}


def support_of(fitted: Any, n_columns: int) -> NDArray[np.bool_] | None:
    """The columns that a fit selected, or None if it does not select or that cannot be traced."""
    fitted = getattr(fitted, "best_estimator_", fitted)
    if isinstance(fitted, Pipeline):
        kept, selects = np.arange(n_columns), False
        for _, step in fitted.steps:
            if (inner := support_of(step, len(kept))) is not None:
                kept, selects = kept[inner], True
            elif hasattr(step, "components_"):  # its columns are no longer genes
                break
        return np.isin(np.arange(n_columns), kept) if selects else None
    if hasattr(fitted, "get_support"):
        support = np.asarray(fitted.get_support())
        return support if len(support) == n_columns else None
    support = np.ravel(getattr(fitted, "coef_", [])) != 0
    return support if len(support) == n_columns and not support.all() else None


def network_changes(fitted: Any) -> list[Change]:
    """The edges and genes that a fit lost by its network, which are the same in every fold."""
    own = [
        part for part in parts(getattr(fitted, "best_estimator_", fitted)) if isinstance(part, GeneSelector)
    ]
    return [
        change
        for part in own
        for change in getattr(part, "changes_", ())
        if change.subject == "edges" or (change.subject, change.action) == ("genes", "dropped")
    ]


def ranking_of(fitted: Any, genes: pd.Index) -> NDArray[np.intp]:
    """Positions in `genes`, best first."""
    if isinstance(fitted, GeneSelector):
        return genes.get_indexer(fitted.genes_[fitted.gene_order()])
    return np.argsort(-np.nan_to_num(fitted.scores_, nan=-np.inf), kind="stable")
