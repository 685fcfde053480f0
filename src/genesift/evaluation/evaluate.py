"""`genesift.evaluate`: methods, baselines and controls on the same splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from genesift.evaluation.baselines import PlainModel
from genesift.evaluation.checkpoint import Checkpoint
from genesift.evaluation.cohort import Cohort
from genesift.evaluation.controls import BASELINES, COVARIATES, ELASTIC_NET, chosen_controls, needs_own_fit
from genesift.evaluation.estimators import listed, parts
from genesift.evaluation.folds import FoldResult, Job, Task
from genesift.evaluation.parallel import run_tasks
from genesift.evaluation.result import Evaluation, assemble
from genesift.evaluation.splits import make_design
from genesift.notices import InputError, is_about_convergence, warn
from genesift.progress import countdown
from genesift.selectors.base import RANKING_CUT, GeneSelector


def evaluate(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    folds: int | str | None = None,
    repeats: int = 1,
    test: Any = None,
    groups: Any = None,
    covariates: Any = None,
    controls: bool | str | Sequence[str] = False,
    baselines: bool = True,
    then: Mapping[str, Any] | None = None,
    sizes: Iterable[int] | None = None,
    tune: float | None = None,
    interval: float = 0.95,
    n_jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> Evaluation:
    """Score estimators on samples that they have not seen. Everything is learnt inside the folds.

    Parameters
    ----------
    estimators : scikit-learn estimators by name, or one alone.
    y : two classes, a number, or a table of `time` and `event`.
    folds, repeats : stratified folds (default 5), or "loo" for leave-one-out.
    test : in place of folds, the names of the test samples, or a mask.
    groups : such as patients. A group is never on both sides of a split.
    covariates : columns of X that are not genes; by default those that the estimators name. They go to the
        baselines and to estimators with a parameter `covariates`. Other estimators see only the genes.
    controls : True for all that apply, or some of "no network", "shuffled network", "random centres",
        "random genes" and "shuffled outcomes".
    baselines : add a tuned elastic net, and the covariates alone if there are any.
    then, sizes : also feed the top genes of each ranking, at each size (default 50), to these estimators.
    tune : the share of each training set that goes to `X_tune`, for estimators whose `fit` takes one.
    interval : the level of the intervals and verdicts.
    n_jobs, scheduler : processes on this machine, or the address of a Dask scheduler.
    checkpoint : a folder that keeps finished folds, so that the same call resumes.
    random_state : seeds the splits, the controls, and estimators that have no seed of their own.
    """
    methods = _named(estimators, covariates)
    given = [] if covariates is None else [covariates] if np.isscalar(covariates) else list(covariates)
    covariates = given + [name for method in methods.values() for name in listed(method, "covariates")]
    wanted, sizes = chosen_controls(controls), _checked_sizes(methods, then, sizes)
    if not 0 < interval < 1:
        raise InputError(f"The interval must be a probability between 0 and 1, not {interval}.")
    tunable = any(has_fit_parameter(method, "X_tune") for method in methods.values())
    if tune is not None and not (tunable and 0.05 <= tune <= 0.95):
        raise InputError("`tune` is a share from 0.05 to 0.95, and needs an estimator such as NetworkSVMCV.")
    cohort = Cohort.of(X, y, groups, covariates, methods.values())
    seed = int(check_random_state(random_state).randint(2**31))
    design = make_design(cohort, folds, repeats, test, seed)

    plain, adjusted = {}, list(cohort.covariates.columns)
    if baselines:
        plain[ELASTIC_NET] = PlainModel(cohort.kind, tuned=True, covariates=adjusted)
        plain |= {COVARIATES: PlainModel(cohort.kind, covariates=adjusted)} if adjusted else {}
    job = Job(
        cohort, methods | plain, design.splits, seed, "random genes" in wanted, dict(then or {}), sizes, tune
    )
    rows = [(name, "") for name in job.estimators]
    rows += [
        (name, control) for name in methods for control in wanted if needs_own_fit(control, methods[name])
    ]
    # Fold by fold, so that the pace so far says how long the rest will take.
    tasks = [Task(*row, split) for split in range(len(design.splits)) for row in rows]
    saved = None if checkpoint is None else Checkpoint(Path(checkpoint), job)
    results = _finish(job, tasks, saved, n_jobs, scheduler, progress)
    # A control is meant to find nothing, so only its failure to converge is news.
    counts = Counter(
        (f"{task.name}: {task.control}" if task.control else task.name, message)
        for task in tasks
        for message in results[task]["warnings"]
        if not task.control or is_about_convergence(message)
    )
    for (name, message), count in counts.items():
        warn(f"{name}, in {count} of {len(design.splits)} folds: {message}")
    return assemble(job, design, {task: results[task] for task in tasks}, interval)


def _finish(
    job: Job, tasks: list[Task], saved: Checkpoint | None, n_jobs: int, scheduler: str | None, progress: bool
) -> dict[Task, FoldResult]:
    results = {task: found for task in tasks if saved and (found := saved.load(task)) is not None}
    with countdown("Fits", len(results), len(tasks), progress) as advance:
        for task, result in run_tasks(
            job, [task for task in tasks if task not in results], n_jobs, scheduler
        ):
            results[task] = result
            if saved:
                saved.save(task, result)
            advance()
    return results


def _named(estimators: Any, covariates: Any) -> dict[str, Any]:
    named = estimators if isinstance(estimators, Mapping) else {type(estimators).__name__: estimators}
    if not named or not all(
        hasattr(method, "fit") and hasattr(method, "get_params") for method in named.values()
    ):
        raise InputError(
            "Give scikit-learn estimators by name, such as {'mine': BayesianClassifier(network)}."
        )
    methods = {str(name): clone(method) for name, method in named.items()}
    for name, method in methods.items():
        if name in BASELINES or any(name.startswith(f"{other}: ") for other in methods):
            raise InputError(f"The name {name!r} is kept for a baseline or control. Choose another.")
        for part in parts(method):
            if isinstance(part, GeneSelector) and getattr(part, "covariates", ()) is None:
                part.set_params(covariates=covariates)
    return methods


def _checked_sizes(methods: dict[str, Any], then: Any, sizes: Any) -> tuple[int, ...]:
    if not then:
        if sizes is not None:
            raise InputError("`sizes` needs `then`: the estimators that the top genes go into.")
        return ()
    for name, method in methods.items():
        if not (isinstance(method, GeneSelector) or hasattr(method, "score_func")):
            raise InputError(f"`then` needs a ranking of the genes, which {name} does not give.")
    sizes = (RANKING_CUT,) if sizes is None else tuple(sizes)
    if not sizes or not all(isinstance(size, Integral) and int(size) > 0 for size in sizes):
        raise InputError("`sizes` must be numbers of genes, each at least 1.")
    return tuple(map(int, sizes))
