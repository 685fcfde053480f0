"""The report of an evaluation."""

from pathlib import Path
from typing import Any

import pandas as pd

from genesift.evaluation.controls import OWN_GENES
from genesift.evaluation.result import Evaluation
from genesift.methods import METHODS
from genesift.report.figures import held_out
from genesift.report.figures.held_out import SCORE_TITLES, own_methods
from genesift.report.gene_table import Column, gene_table
from genesift.report.methods_text import SHORT_CHAINS_NOTE, evaluation_paragraph, references
from genesift.report.page import Page, Section, Table, picture
from genesift.report.wording import classes_of, listing, study_sentences, subject, uses_network, with_interval

NAMED_GENES = 5
_SCORES = SCORE_TITLES | {"accuracy": "Accuracy", "r2": "R²"}
_MEANINGS = {
    "auc": "The AUC is the chance of ordering two samples from different classes rightly: 0.5 is guessing "
    "and 1 is perfect.",
    "c_index": "Harrell's C is the chance of saying rightly which of two samples has the event first: 0.5 is "
    "guessing and 1 is perfect.",
    "r2": "R² is the share of the outcome's variation that is predicted: 0 is no better than the mean and 1 "
    "is perfect.",
}


def write_evaluation_report(path: Path, record: dict[str, Any], evaluation: Evaluation, y: Any) -> None:
    """`record` is the content of run.json."""
    study, names = study_sentences(record, y), record["methods"]
    tried = listing(f"“{name}” ({METHODS[name].about})" for name in names)
    unsettled = record["converged"] is False
    summary = {
        "What was compared": f"{study} The test of {tried} was {evaluation.design}: every prediction is for "
        "a sample that the model had not seen.",
        "How well it predicts": _performance(evaluation),
        "Whether the network helped": _network(evaluation, record),
        "Which genes stand out": _findings(evaluation, names),
        "Whether it converged": "No. Some fits did not converge; the warnings say which."
        if unsettled
        else "No fit reported a failure to converge."
        + f" {SHORT_CHAINS_NOTE}" * any(METHODS[name].family == "bayesian" for name in names),
    }
    alarm = (
        "Not converged: treat these scores with caution",
        "Some fits stopped before their answer had settled, so a longer run could score differently.",
    )
    shares = evaluation.selection_frequency
    shares = shares[[name for name in own_methods(evaluation) if name in shares]]
    shares = shares.sort_values(list(shares), ascending=False, kind="stable")
    columns = {name: Column(name, decimals=2) for name in shares}
    compared = list(evaluation.verdicts["against"].unique())
    methods = evaluation_paragraph(record, study, evaluation.interval, compared)
    Page(
        title=f"How well genes predict {subject(record)}",
        record=record,
        summary=summary,
        alarm=alarm if unsettled else None,
        sections=_sections(evaluation, record),
        genes=gene_table(shares, columns, "The share of the splits in which each method selected the gene."),
        methods=methods,
        references=references(methods),
    ).write(path)


def _score(evaluation: Evaluation, name: str, score: str) -> str:
    return with_interval(*evaluation.scores.loc[name, [score, f"{score}_lower", f"{score}_upper"]])


def _performance(evaluation: Evaluation) -> str:
    score, chance = ("r2", 0.0) if evaluation.kind == "number" else (evaluation.main_score, 0.5)
    names = own_methods(evaluation)
    values = "; ".join(f"{name} {_score(evaluation, name, score)}" for name in names)
    text = f"{_SCORES[score]}, with its {100 * evaluation.interval:g}% interval: {values}. {_MEANINGS[score]}"
    if doubtful := [name for name in names if not evaluation.scores.loc[name, f"{score}_lower"] > chance]:
        text += f" These data do not show that {listing(doubtful)} can do better than guessing."
    return text


def _network(evaluation: Evaluation, record: dict[str, Any]) -> str:
    verdicts = evaluation.verdicts
    if sentences := list(verdicts.loc[verdicts["against"] == "no network", "sentence"]):
        return " ".join(sentences)
    if uses_network(record):
        return "This has not been tested. Add --controls to the command to find out."
    return "No network went into these methods."


def _findings(evaluation: Evaluation, names: list[str]) -> str:
    sentences = []
    for name in [name for name in names if name in evaluation.selection_frequency]:
        shares = evaluation.selection_frequency[name]
        always = shares.index[shares == 1]
        if not len(always):
            sentences.append(f"No gene was selected by {name} in every split.")
            continue
        more = [f"{len(always) - NAMED_GENES:,} more"] * (len(always) > NAMED_GENES)
        sentences.append(f"In every split, {name} selected {listing([*always[:NAMED_GENES], *more])}.")
    return " ".join([*sentences, "“genesift run” ranks the genes on all samples."])


def _sections(evaluation: Evaluation, record: dict[str, Any]) -> list[Section]:
    scores, names = evaluation.scores, record["methods"]
    cells = pd.DataFrame({"Method": scores.index})
    for score in [score for score in _SCORES if score in scores]:
        cells[_SCORES[score]] = [_score(evaluation, name, score) for name in scores.index]
    for column, title, form in (("stability", "Stability", "{:.2f}"), ("n_selected", "Genes", "{:,.0f}")):
        cells[title] = ["–" if pd.isna(value) else form.format(value) for value in scores[column]]
    caption = (
        f"Intervals are {100 * evaluation.interval:g}%. Stability is 1 if every split selects the same "
        "genes and 0 if they agree only by chance. Genes is the mean number selected."
        + " “Own genes” are a method's selection in the model that its random genes go into."
        * any(name.endswith(OWN_GENES) for name in scores.index)
    )
    curves = [
        *picture(
            "Scores on unseen samples",
            "A control is the method with one ingredient taken away. Compare two rows by their paired "
            "difference, under Controls, and not by whether their lines overlap.",
            held_out.scores,
            evaluation,
        ),
        *picture(
            "ROC curves",
            f"The share of {record['positive_class']} found, against the share of {record['negative_class']} "
            "wrongly flagged, as the threshold moves. The dotted line is guessing.",
            held_out.roc,
            evaluation,
        ),
        *picture(
            "Calibration",
            "Each point is a fifth of the samples. Points near the dotted line mean that the predicted "
            "probabilities can be taken at face value.",
            held_out.calibration,
            evaluation,
            classes=classes_of(record),
        ),
    ]
    stable = []
    for name in names:
        curves += picture(
            f"Time to the event: {name}",
            f"Kaplan-Meier curves of unseen samples, split at the median prediction. Time is "
            f"“{record['outcome']['name']}”; ticks mark the end of follow-up without an event.",
            held_out.survival,
            evaluation,
            name,
        )
        curves += picture(
            f"Observed against predicted: {name}",
            "Each point is an unseen sample. Perfect predictions would lie on the dotted line.",
            held_out.predicted,
            evaluation,
            name,
        )
    for name in names[:2]:  # the table of all genes has every method
        stable += picture(
            f"Genes most often selected: {name}",
            "A gene that is selected in only some splits depends on which samples were used.",
            held_out.selection_frequency,
            evaluation,
            name,
        )
    controls = picture(
        "Each method against its controls",
        "The difference in score on the same samples. A line that crosses zero is no evidence either way.",
        held_out.controls,
        evaluation,
    )
    return [
        Section("Prediction", curves, [Table("All scores", caption, cells)], list(evaluation.notes)),
        Section("Controls", controls, sentences=list(evaluation.verdicts["sentence"])),
        Section("Stability", stable),
    ]
