"""The figures of an evaluation, all from predictions for samples that a fit had not seen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import roc_curve

from genesift.evaluation.scores import SCORE_NAMES
from genesift.notices import InputError, some
from genesift.report.figures import canvas
from genesift.report.figures.canvas import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    RED,
    Drawing,
    label,
    line_style,
    styled,
)
from genesift.report.figures.fitted import Classes, require

if TYPE_CHECKING:
    from genesift.evaluation.result import Evaluation

SCORE_TITLES = {score: name[0].upper() + name[1:] for score, name in SCORE_NAMES.items()}
CALIBRATION_BINS = 5


def own_methods(evaluation: "Evaluation") -> list[str]:
    """The methods and baselines, without their controls."""
    names = list(evaluation.scores.index)
    return [name for name in names if not any(name.startswith(f"{other}: ") for other in names)]


@styled
def scores(evaluation: "Evaluation") -> Drawing:
    """The main score of each method, baseline and control, with its interval."""
    table, score = evaluation.scores, evaluation.main_score
    better = "lower" if score == "mse" else "higher"
    title = f"{SCORE_TITLES[score]}, {100 * evaluation.interval:g}% interval ({better} is better)"
    figure, axes = canvas.rows([canvas.wrapped(name, 26, 2.0) for name in table.index], title, 1)
    is_own, places = table.index.isin(own_methods(evaluation)), np.arange(len(table))
    axes.hlines(places, table[f"{score}_lower"], table[f"{score}_upper"], list(np.where(is_own, BLUE, GREY)))
    for side, marker, colour, name in ((is_own, "o", BLUE, "Method"), (~is_own, "s", GREY, "Control")):
        if side.any():
            axes.plot(table[score][side], places[side], marker, color=colour, label=name)
    if score != "mse":
        axes.axvline(0.5, color="black", linewidth=0.8, linestyle=":", label="Chance")
    axes.locator_params(axis="x", nbins=4)
    canvas.legend(figure, *axes.get_legend_handles_labels(), columns=3)
    return figure


@styled
def controls(evaluation: "Evaluation") -> Drawing:
    """How far each method is ahead of each of its controls and baselines, with the paired interval."""
    verdicts, score = evaluation.verdicts, evaluation.main_score
    require(len(verdicts), "an evaluation with controls or baselines")
    names = [f"{label(row.method, 1.8)}\nagainst {row.against}" for row in verdicts.itertuples()]
    better = "negative" if score == "mse" else "positive"
    title = f"{SCORE_TITLES[score]}: difference, {100 * evaluation.interval:g}% interval"
    title += f"\n({better} favours the method)"
    figure, axes = canvas.rows(names, title, 1)
    axes.axvline(0, color="black", linewidth=0.8, linestyle=":")
    for verdict, marker, colour, name in (
        ("helped", "o", BLUE, "Better"),
        ("no evidence", "s", GREY, "No evidence"),
        ("hurt", "v", RED, "Worse"),
    ):
        places = np.flatnonzero(verdicts["verdict"] == verdict)
        found = verdicts.iloc[places]
        axes.hlines(places, found["lower"], found["upper"], colour)
        axes.plot(found["difference"], places, marker, color=colour, label=name)
    axes.locator_params(axis="x", nbins=3)
    canvas.legend(figure, *axes.get_legend_handles_labels(), columns=3)
    return figure


@styled
def roc(evaluation: "Evaluation", methods: Sequence[str] | None = None) -> Drawing:
    """ROC curves, averaged over the folds. By default those of the first seven methods and baselines."""
    require(evaluation.kind == "classes", "an evaluation with two classes")
    names = _chosen(evaluation, methods)
    figure, axes = canvas.chart("False positive rate (1 − specificity)", "Sensitivity", len(names))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    lines = [axes.plot(*mean_roc(evaluation, name), **line_style(n))[0] for n, name in enumerate(names)]
    areas = evaluation.scores["auc"]
    canvas.legend(figure, lines, [f"{label(name, 2.6)} (AUC {areas[name]:.2f})" for name in names])
    return figure


def mean_roc(evaluation: "Evaluation", method: str) -> tuple[np.ndarray, np.ndarray]:
    """Folds are weighted by their pairs of samples, so that the area is the AUC that is reported."""
    table = _predictions(evaluation, method)
    table = table.assign(positive=table["observed"] == evaluation.positive_class)
    grid, curves, weights = np.linspace(0, 1, 401), [], []
    for _, block in table.groupby(["repeat", "draw"] + ["fold"] * (not evaluation.pooled)):
        pairs = block["positive"].sum() * (~block["positive"]).sum()
        if pairs and np.isfinite(block["decision"]).all():
            curves.append(np.interp(grid, *roc_curve(block["positive"], block["decision"])[:2]))
            weights.append(pairs)
    mean = np.average(curves, axis=0, weights=weights) if curves else grid * np.nan
    return np.r_[0, grid], np.r_[0, mean]


@styled
def calibration(
    evaluation: "Evaluation", methods: Sequence[str] | None = None, *, classes: Classes = None
) -> Drawing:
    """The share of the positive class against its predicted probability, in fifths of the samples."""
    require(evaluation.kind == "classes", "an evaluation with two classes")
    tables = {name: _predictions(evaluation, name) for name in _chosen(evaluation, methods)}
    tables = {name: table for name, table in tables.items() if table["probability"].notna().all()}
    require(tables, "a method that gives probabilities")
    positive = label(evaluation.positive_class if classes is None else classes[1], 1.4)
    figure, axes = canvas.chart(
        f"Predicted probability of {positive}", f"Observed share of {positive}", len(tables)
    )
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    lines = []
    for number, table in enumerate(tables.values()):
        chance = table["probability"]
        fifth = np.ceil(chance.rank(pct=True) * CALIBRATION_BINS)
        share = (table["observed"] == evaluation.positive_class).groupby(fifth).mean()
        lines += axes.plot(
            chance.groupby(fifth).mean(), share, marker=MARKERS[number % len(MARKERS)], **line_style(number)
        )
    canvas.legend(figure, lines, [label(name, 3.4) for name in tables])
    return figure


@styled
def survival(evaluation: "Evaluation", method: str | None = None) -> Drawing:
    """Kaplan-Meier curves of the halves of each fold with the longer and the shorter predicted time."""
    require(evaluation.kind == "survival", "an evaluation of survival times")
    name, table = _first_repeat(evaluation, method)
    folds = np.zeros(len(table)) if evaluation.pooled else table["fold"]
    longer = table["prediction"] > table["prediction"].groupby(folds).transform("median")
    figure, axes = canvas.chart("Time", "Share free of the event", 3)
    for number, (group, risk) in enumerate(((table[longer], "Lower"), (table[~longer], "Higher"))):
        if group.empty:
            continue
        time, censored = group["observed"].to_numpy(float), group["event"].to_numpy() == 0
        curve = ecdf(CensoredData.right_censored(time, censored)).sf
        text = f"{risk} predicted risk: {len(group):,} samples, {(~censored).sum():,} events"
        axes.step(
            np.r_[0, curve.quantiles],
            np.r_[1, curve.probabilities],
            where="post",
            label=text,
            **line_style(number),
        )
        ticks = time[censored][canvas.evenly(censored.sum())]
        axes.plot(ticks, curve.evaluate(ticks), "|", color=COLOURS[number])
    axes.set(xlim=(0, None), ylim=(0, 1.03))
    axes.text(0.02, 0.03, label(name, 3), transform=axes.transAxes)
    canvas.legend(figure, *axes.get_legend_handles_labels())
    return figure


@styled
def predicted(evaluation: "Evaluation", method: str | None = None) -> Drawing:
    """The observed outcome against the predicted one, for an outcome that is a number."""
    require(evaluation.kind == "number", "an evaluation of a numeric outcome")
    name, table = _first_repeat(evaluation, method)
    table = table.iloc[canvas.evenly(len(table))]
    figure, axes = canvas.chart(f"Predicted by {label(name, 1.8)}", "Observed")
    axes.plot(table["prediction"], table["observed"], "o", color=BLUE, alpha=0.6, markeredgewidth=0)
    ends = [table["observed"].min(), table["observed"].max()]
    axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle=":")
    return figure


@styled
def selection_frequency(evaluation: "Evaluation", method: str | None = None, n_genes: int = 20) -> Drawing:
    """The genes that a method selected in most folds."""
    name = _chosen(evaluation, None if method is None else [method])[0]
    require(name in evaluation.selection_frequency, "a method that selects genes")
    shares = evaluation.selection_frequency[name].nlargest(n_genes)
    shares = shares[shares > 0]
    require(len(shares), "a gene that was selected in some fold")
    title = f"Folds in which {label(name, 1.8)} selected it (%)"
    figure, axes = canvas.rows([label(gene, 1.6) for gene in shares.index], title)
    axes.barh(range(len(shares)), 100 * shares, 0.6, color=BLUE)
    axes.set_xlim(0, 100)
    return figure


def _chosen(evaluation: "Evaluation", methods: Any) -> list[str]:
    if methods is None:
        return own_methods(evaluation)[: len(COLOURS)]
    names = [methods] if isinstance(methods, str) else list(methods)
    if unknown := [name for name in names if name not in evaluation.scores.index]:
        raise InputError(
            f"The evaluation has no {some(unknown)}. It has {some(evaluation.scores.index, 20)}."
        )
    return names


def _predictions(evaluation: "Evaluation", method: str) -> pd.DataFrame:
    return evaluation.predictions[evaluation.predictions["method"] == method]


def _first_repeat(evaluation: "Evaluation", method: str | None) -> tuple[str, pd.DataFrame]:
    """Each sample once."""
    name = _chosen(evaluation, method)[0]
    table = _predictions(evaluation, name)
    return name, table[(table["repeat"] == 1) & (table["draw"] == 1)]
