"""The report of one fitted method."""

from pathlib import Path
from typing import Any

import pandas as pd

from genesift.inference.bayes.convergence import MAX_INCLUSION_ERROR, MAX_R_HAT, MIN_ESS
from genesift.methods import METHODS
from genesift.notices import some
from genesift.report.figures import chains, genes, networks, tuning
from genesift.report.figures.fitted import signed_effects
from genesift.report.gene_table import COLUMNS, Column, gene_table
from genesift.report.methods_text import references, run_paragraph
from genesift.report.page import Page, Section, Table, picture
from genesift.report.wording import (
    classes_of,
    counted,
    family,
    listing,
    number,
    study_sentences,
    subject,
    uses_network,
    with_interval,
)

NAMED_GENES, TABLE_ROWS = 5, 10


def write_run_report(
    path: Path, record: dict[str, Any], model: Any, X: Any, y: Any, command: str | None
) -> None:
    """`record` is the content of run.json, and `command` the one that would evaluate this analysis."""
    table, study = model.summary(), study_sentences(record, y)
    simulated = "The data are simulated. " * ("true_genes" in record)
    summary = {
        "What was compared": f"{simulated}{study} The method is {METHODS[record['method']].about}.",
        "Which genes stand out": _findings(record, table),
        "Whether it converged": _convergence(record),
        "How well it predicts": "This has not been evaluated: nothing on this page says how well the genes "
        f"predict new samples{', or whether the network helped' * uses_network(record)}. "
        + ("This command finds out:" if command else "For a real study, “genesift evaluate” finds out."),
    }
    alarm = (
        "Not converged: do not rely on these results",
        "The computation stopped before its answer had settled, so the genes, their order and every number "
        "below could change in a longer run. Ask for the analysis to be run again before you use it.",
    )
    if simulated:
        table["true"] = table.index.isin(record["true_genes"])
    columns = {name: column for name, column in COLUMNS.items() if name != "score" or "t" in table}
    columns["true"] = Column("True gene", "whether the simulation gave it an effect")
    methods = simulated + run_paragraph(record, study)
    Page(
        title=f"Genes related to {subject(record)}",
        record=record,
        summary=summary,
        alarm=alarm if record["converged"] is False else None,
        command=command,
        sections=_sections(record, model, X, y),
        genes=gene_table(table, columns, "The file genes.csv has these numbers in full."),
        methods=methods,
        references=references(methods),
    ).write(path)


def _findings(record: dict[str, Any], table: pd.DataFrame) -> str:
    chosen, selection = table[table["selected"]], record["details"]["selection"]
    if chosen.empty:
        text = f"No gene was selected; the rule was to take {selection}."
        if "inclusion" in table:
            likeliest = table["inclusion"].idxmax()
            text += (
                f" The likeliest is {likeliest}, with a probability of {table['inclusion'][likeliest]:.2f}."
            )
        return text
    best = signed_effects(chosen.head(NAMED_GENES))[0]
    classes = classes_of(record)
    down, up = [f"“{name}”" for name in classes or ()] or (
        ("an earlier event", "a later event")
        if record["outcome"]["kind"] == "survival"
        else (f"a lower {record['outcome']['name']}", f"a higher {record['outcome']['name']}")
    )
    # A gene that enters by its pair need not differ between the classes at all.
    directed = best[best.abs() > 2] if family(record) == "elimination" else best
    among = "" if best.index.equals(table.index[: len(best)]) else " among the selected genes"
    sentences = [f"{listing(best.index)} {'ranks' if len(best) == 1 else 'rank'} highest{among}."]
    for side, way in ((directed > 0, up), (directed < 0, down)):
        if side.any():
            named = "each" if 1 < side.sum() == len(best) else listing(directed.index[side])
            sentences.append(f"Higher expression of {named} points to {way}.")
    were = "was" if len(chosen) == 1 else "were"
    sentences.append(f"Of {counted(len(table), 'gene')}, {len(chosen):,} {were} selected ({selection}).")
    if "inclusion" in table:
        alone = "A selected gene may act alone or as the centre of a group of network neighbours."
        sentences += [alone] * uses_network(record)
    elif "lower" in table:
        clear = int(((table["lower"] > 0) | (table["upper"] < 0)).sum())
        interval = f"{100 * record['parameters']['interval']:g}% credible interval"
        sentences.append(
            f"The {interval} excludes zero for {counted(clear, 'gene')}."
            if clear
            else f"Every gene's {interval} includes zero, so no single gene's effect is established."
        )
    if "true_genes" in record:
        n_true = len(record["true_genes"])
        found = table.index[:n_true].isin(record["true_genes"]).sum()
        sentences.append(f"The top {n_true} of the ranking hold {found} of the {n_true} true genes.")
    return " ".join([*sentences, "An association does not show that a gene causes the outcome."])


def _convergence(record: dict[str, Any]) -> str:
    details, converged = record["details"], record["converged"]
    if converged is None:
        return "This method takes a fixed series of steps, so there is no convergence to check."
    opening = "Yes, the computation settled" if converged else "No, the computation did not settle"
    if family(record) == "svm":
        return (
            f"{opening}: the fit is within {details['dual_gap']:.1e} of the best possible one, and "
            f"{record['parameters']['tol']:g} is allowed."
        )
    if (worst := details.get("worst_diagnostics")) is None:
        return f"{opening}."
    if worst["r_hat"] is None or worst["ess_bulk"] is None:
        return f"{opening}: the sampler's runs were too short, or did not move."
    inclusion = ""
    if (error := worst.get("inclusion_error")) is not None:
        inclusion = (
            f" Inclusion probabilities have errors of up to {error:.3f} (at most {MAX_INCLUSION_ERROR})."
        )
    return (
        f"{opening}. The sampler's runs (chains) {'agree' if converged else 'fall short of the standard'}: "
        f"the worst R-hat checked is {worst['r_hat']:.3f} (at most {MAX_R_HAT} is needed), and there are "
        f"{worst['ess_bulk']:,.0f} effective draws (at least {MIN_ESS}).{inclusion}"
    )


def _sections(record: dict[str, Any], model: Any, X: Any, y: Any) -> list[Section]:
    classes, details, tables = classes_of(record), record["details"], model.tables()
    if family(record) == "bayesian":
        unit = {"classes": "probit units", "survival": "log time", "number": "the units of the outcome"}
        effects = (
            f"A point is the estimated effect of higher expression, in {unit[record['outcome']['kind']]}, "
            "with the other genes held fixed. A line that crosses zero leaves the direction in doubt."
        )
    elif family(record) == "svm":
        effects = "How far higher expression of each gene moves the classifier's decision."
    else:
        effects = "How far each gene differs between the classes on its own, in the order of the ranking."
    top = [
        *picture("Effects of the top genes", effects, genes.effects, model, classes=classes),
        *picture(
            "Expression of the top genes",
            "Each column is a sample: orange is above the gene's mean, blue below, and grey missing. The "
            "genes were picked on these same samples, so some pattern appears even by chance.",
            genes.heatmap,
            model,
            X,
            y,
            classes=classes,
        ),
        *picture(
            "Probability of inclusion",
            "The probability that the model uses the gene"
            + (", or a group of network neighbours centred on it." if uses_network(record) else "."),
            genes.inclusion,
            model,
        ),
    ]
    members = " Bold genes are selected; the others probably belong to a module in use." * (
        "modules" in tables
    )
    towards = f" (towards {classes[1]})" if classes else ""
    network = [
        *picture(
            "Selected genes in the network",
            f"Up to {networks.RING_GENES} genes; a line is a link in the network. Orange is a positive "
            f"effect{towards} and blue a negative one. Any squares are gene sets or unselected genes that "
            f"join them.{members}",
            networks.subnetwork,
            model,
        ),
        *picture(
            "Routes from the centre genes",
            "The best selected genes, each indented under the genes that lead to it from a centre.",
            networks.hierarchy,
            model,
        ),
    ]
    pairs = picture(
        "Pairs that behave differently in the two classes",
        "Each point is a sample, each axis a gene's expression, and r the correlation within a class. Only a "
        "pair with a small q (false discovery rate) is a finding.",
        genes.pairs,
        model,
        X,
        y,
        classes=classes,
    )
    size = picture(
        "Path of the classifier",
        "Genes' weights grow as the penalty is relaxed. The dotted line marks the penalty with the least "
        "error in tuning; that least error is optimistic.",
        tuning.svm_path,
        model,
    )
    if details.get("sparse", True):  # a ridge always uses every gene
        size += picture(
            "Error against number of genes",
            "These errors served to choose the number of genes, so they understate the error on new samples.",
            tuning.error_by_size,
            model,
        )
    checks = picture(
        "Trace and rank plots",
        "The two best genes, and the other selected gene, if any, whose chains agree least. In a sound run "
        "the traces (left) overlap without drift, and each chain's ranks (right) stay near the level line.",
        chains.trace,
        model,
    )
    return [
        Section("Top genes", top, _covariates(tables)),
        Section("Network", network, _modules(tables)),
        Section("Gene pairs", pairs, _pairs(tables, classes)),
        Section("Size of the model", size),
        Section("Convergence", checks),
    ]


def _short(
    tables: dict[str, pd.DataFrame], stem: str, title: str, caption: str, **columns: Any
) -> list[Table]:
    """The top of a method's table, if it has one. `columns` make the text of each row's cells."""
    rows = tables.get(stem, pd.DataFrame())
    if rows.empty:
        return []
    shown = list(rows.head(TABLE_ROWS).itertuples())
    cells = pd.DataFrame({name: [cell(row) for row in shown] for name, cell in columns.items()})
    more = f" These are the first {TABLE_ROWS} of {len(rows):,}; {stem}.csv has all." * (
        len(rows) > TABLE_ROWS
    )
    return [Table(title, caption + more, cells)]


def _effect(row: Any) -> str:
    return with_interval(row.mean, row.lower, row.upper)


def _covariates(tables: dict[str, pd.DataFrame]) -> list[Table]:
    caption = (
        "The effect of one unit, or of a category against the reference one, with its credible interval."
    )
    return _short(
        tables, "covariates", "Covariates", caption, Covariate=lambda row: row.covariate, Effect=_effect
    )


def _modules(tables: dict[str, pd.DataFrame]) -> list[Table]:
    if "credible_sets" not in tables:
        return []
    sets = tables["credible_sets"].groupby("credible_set", as_index=False)
    tables = tables | {
        "credible_sets": sets.agg(probability=("probability", "first"), members=("gene", list))
    }
    return _short(
        tables,
        "modules",
        "Modules",
        "A module is a gene with its network neighbours. Its effect and interval hold when it is in use.",
        Centre=lambda row: row.module,
        Inclusion=lambda row: f"{row.inclusion:.2f}",
        Effect=_effect,
        Genes=lambda row: f"{row.n_genes:,}: {some(row.members.split(';'), 4)}",
    ) + _short(
        tables,
        "credible_sets",
        "Credible sets",
        "With this probability the model uses at least one gene of the set. Its genes are alternatives.",
        Set=lambda row: row.credible_set,
        Probability=lambda row: f"{row.probability:.2f}",
        Genes=lambda row: some(row.members, 12),
    )


def _pairs(tables: dict[str, pd.DataFrame], classes: tuple[str, str] | None) -> list[Table]:
    if classes is None:
        return []
    columns = {
        "Genes": lambda row: f"{row.gene_a} and {row.gene_b}",
        f"r in {classes[0]}": lambda row: f"{row.r_0:.2f}",
        f"r in {classes[1]}": lambda row: f"{row.r_1:.2f}",
        "q": lambda row: number(row.q),
    }
    return _short(
        tables,
        "pairs",
        "Candidate pairs",
        "The correlation in each class, strongest difference first.",
        **columns,
    )
