"""From the folds' predictions to scores, paired differences and verdicts."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.evaluation.baselines import FOLLOW_UP
from genesift.evaluation.cohort import Cohort, Kind
from genesift.evaluation.controls import BASELINES, CONTROLS, OWN_GENES
from genesift.evaluation.estimators import listed
from genesift.evaluation.folds import FoldResult, Job, Task
from genesift.evaluation.scores import MAIN_SCORE, SCORE_NAMES, Estimate, estimate_scores, stability
from genesift.evaluation.splits import Design
from genesift.notices import Change, warn

_VERDICT_COLUMNS = ["method", "against", "score", "difference", "lower", "upper", "verdict", "sentence"]
# Below this share of samples in folds that have a pair to compare, AUC and C are pooled over folds.
_LEAST_COMPARED = 0.5


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. A control's row is called like "mine: no network".

    Attributes
    ----------
    scores : one row per method, baseline and control: each score with `_lower` and `_upper`, `stability`
        and `n_selected`.
    verdicts : one row per comparison: the paired difference in `main_score` with its interval, `verdict`
        ("helped", "hurt" or "no evidence") and a `sentence` to quote.
    predictions : every held-out prediction, beside what was observed.
    fold_scores : each fold's own scores.
    selection_frequency : genes × rows of `scores`: the share of folds that selected the gene.
    notes : what a reader of the scores must know.
    """

    scores: pd.DataFrame
    verdicts: pd.DataFrame
    predictions: pd.DataFrame
    fold_scores: pd.DataFrame
    selection_frequency: pd.DataFrame
    kind: Kind
    main_score: str
    positive_class: Any
    design: str
    interval: float
    notes: tuple[str, ...]
    changes: tuple[Change, ...]
    pooled: bool = False  # whether AUC and C compare samples across folds

    def __repr__(self) -> str:
        def with_interval(name: str) -> list[str]:
            rows = self.scores[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()
            return ["{} ({} to {})".format(*map(_figure, row)) for row in rows]

        names = [name for name in ("auc", "accuracy", "mse", "r2", "c_index") if name in self.scores]
        shown = pd.DataFrame({name: with_interval(name) for name in names}, self.scores.index.rename(None))
        shown = shown.assign(
            stability=self.scores["stability"].round(2), genes=self.scores["n_selected"].round(1)
        )
        heading = f"Scores from {self.design}, with {100 * self.interval:g}% intervals."
        sentences = "\n".join([*self.verdicts["sentence"], *(f"Note: {note}" for note in self.notes)])
        return "\n\n".join(filter(None, [heading, shown.to_string(na_rep="-"), sentences]))


def assemble(job: Job, design: Design, results: dict[Task, FoldResult], level: float) -> Evaluation:
    cohort, main = job.cohort, MAIN_SCORE[job.cohort.kind]
    held_out, selections = _collect(job, results)
    pooled = _must_pool(cohort, design)
    estimates = {name: estimate_scores(cohort, table, pooled=pooled) for name, table in held_out.items()}
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    for name, scores in estimates.items():
        for score, estimate in scores.items():
            lower, upper = estimate.interval(design.score_inflation, level, design.trained)
            rows[name] |= {score: estimate.value, f"{score}_lower": lower, f"{score}_upper": upper}
        selected = selections.get(name)
        rows[name]["stability"] = np.nan if selected is None else stability(selected)
        rows[name]["n_selected"] = np.nan if selected is None else selected.sum(axis=1).mean()
    by_fold = [
        {"method": name, "repeat": repeat + 1, "fold": fold + 1}
        | {score: estimate.value for score, estimate in estimate_scores(cohort, part).items()}
        for name, table in held_out.items()
        for (repeat, fold), part in table.groupby(["repeat", "fold"])
    ]
    notes = [
        f"{name} does not predict, so its genes go into a {FOLLOW_UP[cohort.kind]}."
        for name, estimator in job.estimators.items()
        if not hasattr(estimator, "predict")
    ]
    notes += [
        f"{name} does not allow for the covariates: it sees only the genes."
        for name, estimator in job.estimators.items()
        if len(cohort.covariates.columns) and not listed(estimator, "covariates")
    ]
    if pooled:
        notes.append(
            f"The folds are too small to compare samples within them, so {SCORE_NAMES[main]} pools the "
            "predictions of different fits. That biases it, usually downwards. Larger folds avoid this."
        )
        warn(notes[-1])
    return Evaluation(
        scores=pd.DataFrame.from_dict(rows, orient="index").rename_axis("method"),
        verdicts=_verdicts(job, {name: scores[main] for name, scores in estimates.items()}, design, level),
        predictions=pd.concat([_labelled(cohort, *item) for item in held_out.items()], ignore_index=True),
        fold_scores=pd.DataFrame(by_fold),
        selection_frequency=pd.DataFrame(
            {name: selected.mean(axis=0) for name, selected in selections.items()},
            cohort.genes.columns.rename("gene"),
        ),
        kind=cohort.kind,
        main_score=main,
        positive_class=None if cohort.classes is None else cohort.classes.tolist()[1],
        design=design.description,
        interval=level,
        notes=tuple(notes),
        changes=(*cohort.changes, *_fitting_changes(results)),
        pooled=pooled,
    )


def _fitting_changes(results: dict[Task, FoldResult]) -> list[Change]:
    distinct = dict.fromkeys(text for result in results.values() for text in result.get("changes", ()))
    return [Change(**fields | {"names": tuple(fields["names"])}) for fields in map(json.loads, distinct)]


def _collect(
    job: Job, results: dict[Task, FoldResult]
) -> tuple[dict[str, pd.DataFrame], dict[str, np.ndarray]]:
    blocks: dict[str, list[np.ndarray]] = defaultdict(list)
    masks = defaultdict(list)
    for task, result in results.items():
        name, split = f"{task.name}: {task.control}" if task.control else task.name, job.splits[task.split]
        if "selected" in result:
            masks[name].append(result["selected"])
        for key in [key for key in result if key.startswith("predicted")]:
            if not np.isfinite(result[key][:, 0]).all():
                warn(f"{name} predicted values that are not finite, so its scores cannot be used.")
            blocks[name + key.removeprefix("predicted")] += [
                np.c_[split.test, np.tile([split.repeat, split.fold, draw], (len(split.test), 1)), values.T]
                for draw, values in enumerate(result[key])
            ]
    counters = dict.fromkeys(["row", "repeat", "fold", "draw"], int)
    columns = [*counters, "prediction", "decision", "probability"]
    tables = {
        name: pd.DataFrame(np.vstack(found), columns=columns).astype(counters)
        for name, found in blocks.items()
    }
    # A row that some folds lack would not be paired with the others.
    expected = sum(len(split.test) for split in job.splits)
    return (
        {name: table for name, table in tables.items() if (table["draw"] == 0).sum() == expected},
        {name: np.array(found) for name, found in masks.items() if len(found) == len(job.splits)},
    )


def _figure(value: float) -> str:
    return f"{value:#.3g}".removesuffix(".")


def _must_pool(cohort: Cohort, design: Design) -> bool:
    if cohort.kind == "number" or len(design.splits) == 1:
        return False
    strata = [cohort.strata[split.test] for split in design.splits]
    compared = [len(s) > 1 and s.any() and (cohort.kind == "survival" or not s.all()) for s in strata]
    return bool(np.average(np.array(compared), weights=[len(s) for s in strata]) < _LEAST_COMPARED)


def _labelled(cohort: Cohort, name: str, held_out: pd.DataFrame) -> pd.DataFrame:
    rows = held_out["row"].to_numpy()
    table = pd.DataFrame({"method": name, "sample": cohort.genes.index[rows].to_flat_index()})
    table[["repeat", "fold", "draw"]] = held_out[["repeat", "fold", "draw"]] + 1
    if cohort.kind == "survival":
        time, event = cohort.target[rows].T
        return table.assign(observed=time, event=event.astype(int), prediction=held_out["prediction"])
    table["observed"] = cohort.y(rows)
    if cohort.classes is None:
        return table.assign(prediction=held_out["prediction"])
    table["prediction"] = cohort.classes[held_out["prediction"].to_numpy(np.intp)]
    return table.join(held_out[["probability", "decision"]])


def _verdicts(job: Job, estimates: dict[str, Estimate], design: Design, level: float) -> pd.DataFrame:
    score, rows = MAIN_SCORE[job.cohort.kind], []
    for name in [name for name in job.estimators if name not in BASELINES]:
        for against, question in (CONTROLS | BASELINES).items():
            own = estimates.get(f"{name}: {OWN_GENES}" if against == "random genes" else name)
            other = estimates.get(against if against in BASELINES else f"{name}: {against}")
            if own is None or other is None:
                continue
            difference, lower, upper = own.minus(other, design.inflation, level)
            better, worse = (upper < 0, lower > 0) if score == "mse" else (lower > 0, upper < 0)
            verdict = "helped" if better else "hurt" if worse else "no evidence"
            opening = question.helped if better else question.hurt if worse else question.unclear
            sentence = (
                f"{opening.format(name)}: {SCORE_NAMES[score]} {_figure(own.value)}, "
                f"against {_figure(other.value)} "
                f"{question.against} (difference {difference:+.3g}, {100 * level:g}% interval {lower:+.3g} "
                f"to {upper:+.3g}; {design.description})."
            )
            rows.append((name, against, score, difference, lower, upper, verdict, sentence))
    return pd.DataFrame(rows, columns=_VERDICT_COLUMNS)
