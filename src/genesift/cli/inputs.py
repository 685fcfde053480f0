"""From the files that a command was given to one aligned study."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.cli.options import InputOptions, assignments
from genesift.io.alignment import choose_samples, join_covariates, read_study
from genesift.io.expression import to_genes
from genesift.io.identifiers import describe
from genesift.io.matrix import Matrix
from genesift.io.network import read_network
from genesift.io.outcome import contrast, outcome_title, survival
from genesift.io.results import checksum
from genesift.io.samples import SampleTable, tally
from genesift.io.text import reading
from genesift.io.transform import Transform, scale_of
from genesift.names import locate
from genesift.network.graph import Network, list_edges
from genesift.notices import Change, InputError, changed, warn


@dataclass(frozen=True)
class Outcome:
    """`y` is boolean for classes, and a table of `time` and `event` for survival."""

    name: str
    y: pd.Series | pd.DataFrame
    positive: str | None = None
    negative: str | None = None

    @property
    def kind(self) -> str:
        return "classes" if self.positive is not None else "survival" if self.y.ndim == 2 else "number"

    def __str__(self) -> str:
        if self.kind == "classes":
            n_positive = int(self.y.sum())
            return (
                f"{self.name}: {self.positive} ({n_positive}) is the positive class, "
                f"against {self.negative} ({len(self.y) - n_positive})"
            )
        if self.kind == "survival":
            return f"{self.name}: a time, with {int(self.y['event'].sum())} events"
        return f"{self.name}: a number from {self.y.min():g} to {self.y.max():g}"


@dataclass(frozen=True)
class Inputs:
    """Everything has the same samples in the same order."""

    X: pd.DataFrame  # genes, then covariates
    outcome: Outcome
    network: "Network | None" = None
    covariates: list[str] = field(default_factory=list)
    groups: pd.Series | None = None
    samples: SampleTable = field(default_factory=lambda: SampleTable(pd.DataFrame()))
    transform: Transform = field(default_factory=Transform)
    genes_by_probe: dict[str, str] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # how the files were read, for run.json

    @property
    def n_genes(self) -> int:
        return self.X.shape[1] - len(self.covariates)

    def after(self, changes: Sequence[Change]) -> "Inputs":
        """With the changes that a fit made, and without the samples that it dropped."""
        names = [name for change in changes if change.subject == "samples" for name in change.names]
        kept = ~self.X.index.isin(names) if names else slice(None)
        outcome = replace(self.outcome, y=self.outcome.y.loc[kept])
        return replace(self, X=self.X.loc[kept], outcome=outcome, changes=[*self.changes, *changes])


def load_inputs(options: InputOptions, also: Sequence[str] = ()) -> Inputs:
    """`also` names more columns that describe the samples, and so are never genes."""
    _check_options(options)
    transform = Transform(options.transform or "none", options.floor)
    matrix, table, changes = read_files(options, also)
    with reading(options.samples or options.expression):
        table, outside = choose_samples(table, matrix.rows, assignments("--subset", options.subset))
        outcome, unknown = _outcome(table, options)
        table = replace(table, cells=table.cells.loc[outcome.y.index])
        covariates = [table.column(title) for title in dict.fromkeys(options.covariate or [])]
        groups = None if options.group is None else table.labels(options.group)
        outcomes = {table.labels(title).name for title in (outcome.name, options.event) if title is not None}
        if both := [column.name for column in covariates if column.name in outcomes]:
            raise InputError(f"{both[0]} is the outcome, so it cannot be a covariate too.")
    with reading(options.expression):
        used = matrix.rows.isin(outcome.y.index)
        _check_scale(matrix.values if used.all() else matrix.values[used], options.transform)
        expression = to_genes(matrix, transform, options.annotation)
    X = expression.X if expression.X.index.equals(outcome.y.index) else expression.X.loc[outcome.y.index]
    changes += outside + unknown + expression.changes

    network = None
    if options.network is not None:
        network = read_network(
            options.network,
            annotation=options.network_annotation,
            min_score=options.min_score,
            organism=options.organism,
            as_table=True,
        )
        changes += network.attrs["changes"]
        known = in_network(X.columns, network, options.network)
        if options.only_network_genes:
            changes += changed("genes", "dropped", "not in the network", X.columns[~known])
            X = X.loc[:, known]
    names = [str(column.name) for column in covariates]
    X, twins = join_covariates(X, covariates)
    facts = {
        "expression": {"format": matrix.format, "orientation": matrix.orientation, "why": matrix.why},
        "transform": asdict(transform),
        "checksums": {
            role: {"path": str(path), "sha256": checksum(path.expanduser())}
            for role, path in vars(options).items()
            if isinstance(path, Path)
        },
    }
    return Inputs(
        X,
        outcome,
        network,
        names,
        groups,
        table,
        transform,
        expression.genes_by_probe,
        changes + twins,
        facts,
    )


def _check_options(options: InputOptions) -> None:
    for name in ("network_annotation", "min_score", "organism", "only_network_genes"):
        value = getattr(options, name)
        if options.network is None and value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} needs --network.")
    for path in vars(options).values():
        if isinstance(path, Path):
            with reading(path) as file:
                file.stat()  # a mistyped name should not wait for a large file to be read
                if not (file.is_file() or file.is_dir()):
                    raise InputError("It is a pipe or a device. Save the data as a file.")


def read_files(
    options: InputOptions, also: Sequence[str] = (), genes: Collection[str] = ()
) -> tuple[Matrix, SampleTable, list[Change]]:
    subset = dict(assignments("--subset", options.subset))
    titles = [options.event, options.group, *(options.covariate or []), *subset, *also]
    layout: dict[str, Any] = {"orientation": options.orientation, "platform": options.platform}
    return read_study(options.expression, options.samples, options.outcome, titles, genes=genes, **layout)


def _outcome(table: SampleTable, options: InputOptions) -> tuple[Outcome, list[Change]]:
    title = outcome_title(table, options.outcome)
    if options.event is not None:
        times, changes = survival(table, title, options.event, options.positive, options.negative)
        return Outcome(title, times), changes
    column = table.column(title)
    is_number = pd.api.types.is_numeric_dtype(column) and column.nunique() > 2
    if is_number and options.positive is None and options.negative is None:
        if column.nunique() <= 5:
            warn(
                f"{title} is modelled as a number, but has only {tally(column)}. For classes, use --positive."
            )
        unknown = changed("samples", "dropped", "no outcome", column.index[column.isna()])
        return Outcome(str(column.name), column.dropna().astype(float)), unknown
    chosen = contrast(column, options.positive, options.negative)
    return Outcome(str(column.name), chosen.y, chosen.positive, chosen.negative), chosen.changes


def _check_scale(values: np.ndarray, transform: str | None) -> None:
    scale = scale_of(values)
    if transform is None and scale in ("counts", "unlogged intensities"):
        raise InputError(
            f"The values look like {scale} (up to {np.nanmax(values):,.0f}), not logarithms. "
            "Choose --transform log-cpm for RNA-seq counts, --transform log2 for intensities or TPM, "
            "or --transform none to use them as they are."
        )
    if (
        transform in ("log2", "log-cpm")
        and scale == "logged or standardised values"
        and (values % 1 > 0).any()
    ):
        warn(f"The values look logged already, so --transform {transform} may take their logarithm twice.")


def in_network(genes: pd.Index, network: Network, file: Path) -> np.ndarray:
    edges = list_edges(network)
    nodes = edges.nodes[~edges.is_set]
    known = locate(genes, nodes) >= 0
    if known.sum() < max(1, 0.02 * min(len(genes), len(nodes))):
        advice = (
            f"It has {describe(nodes)}; the expression data has {describe(genes)}. "
            "Translate the data with --annotation, or the network with --network-annotation."
        )
        if not known.any():
            raise InputError(f"{file}: It has no gene in common with the expression data. {advice}")
        warn(f"The network shares only {known.sum()} genes with the expression data. {advice}")
    return known
