"""From the files that a command was given to one aligned study."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.cli.options import InputOptions, assignments
from genesift.io.alignment import choose_samples, join_covariates, read_study
from genesift.io.expression import to_genes
from genesift.io.matrix import Matrix
from genesift.io.network import in_network, read_network
from genesift.io.outcome import NamedOutcome, outcome_of
from genesift.io.samples import SampleTable
from genesift.io.text import reading
from genesift.io.transform import Transform, check_scale
from genesift.network.graph import Network
from genesift.notices import Change, InputError, changed


@dataclass(frozen=True)
class Inputs:
    """Everything has the same samples in the same order."""

    X: pd.DataFrame  # genes, then covariates
    outcome: NamedOutcome
    network: Network | None = None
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

    def after(self, changes: Sequence[Change]) -> Inputs:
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
        outcome = outcome_of(table, options.outcome, options.event, options.positive, options.negative)
        table = replace(table, cells=table.cells.loc[outcome.y.index])
        covariates = [table.column(title) for title in dict.fromkeys(options.covariate or [])]
        groups = None if options.group is None else table.labels(options.group)
        outcomes = {table.labels(title).name for title in (outcome.name, options.event) if title is not None}
        if both := [column.name for column in covariates if column.name in outcomes]:
            raise InputError(f"{both[0]} is the outcome, so it cannot be a covariate too.")
    with reading(options.expression):
        used = matrix.rows.isin(outcome.y.index)
        check_scale(matrix.values if used.all() else matrix.values[used], options.transform)
        expression = to_genes(matrix, transform, options.annotation)
    X = expression.X if expression.X.index.equals(outcome.y.index) else expression.X.loc[outcome.y.index]
    changes += outside + outcome.changes + expression.changes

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
            role: {"path": str(path), "sha256": _checksum(path.expanduser())}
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


def _checksum(path: Path) -> str:
    """The SHA-256 of a file, or for a folder that of its files' checksums in order of name."""
    if path.is_dir():
        parts = (_checksum(file) for file in sorted(path.iterdir()) if file.is_file())
        return hashlib.sha256("".join(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
