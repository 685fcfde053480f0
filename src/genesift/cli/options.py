"""The options that commands share, each declared once. A command takes a whole group as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from genesift.notices import InputError


def option(panel: str | None, flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


_outcome = partial(option, "Samples and outcome")
_values = partial(option, "Expression values")
_network = partial(option, "Network")
_method = partial(option, "Method")
ExpressionFile = Annotated[
    Path,
    typer.Argument(metavar="EXPRESSION", help="CSV, TSV, xlsx, GCT, GEO series matrix or SOFT, or h5ad."),
]
Orientation = Annotated[
    str | None,
    _values("--orientation", "WAY", "samples-in-rows or genes-in-rows; by default the names decide."),
]
Platform = Annotated[str | None, _values("--platform", "GPL", "Which platform of a GEO SOFT series to read.")]
Annotation = Annotated[
    Path | None,
    _values("--annotation", "FILE", "Probes or ids to genes: a GEO platform, .chip or two columns."),
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The result folder to make.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an earlier result.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print only warnings and errors.")]


@dataclass(frozen=True)
class InputOptions:
    """Which files to read, and how."""

    expression: ExpressionFile
    samples: Annotated[
        Path | None,
        _outcome("--samples", "FILE", "A sample table or CLS file; by default, those in EXPRESSION."),
    ] = None
    outcome: Annotated[str | None, _outcome("--outcome", "COLUMN", "Two classes, a number or a time.")] = None
    positive: Annotated[
        str | None, _outcome("--positive", "LABEL", "The class that signs refer to; alone, against the rest.")
    ] = None
    negative: Annotated[str | None, _outcome("--negative", "LABEL", "The class to compare it with.")] = None
    event: Annotated[
        str | None,
        _outcome("--event", "COLUMN", "1 for an event, 0 if censored; the outcome is then a time."),
    ] = None
    covariate: Annotated[
        list[str] | None, _outcome("--covariate", "COLUMN", "Adjust for this column. Can be repeated.")
    ] = None
    subset: Annotated[
        list[str] | None, _outcome("--subset", "COLUMN=VALUE", "Use only these samples. Can be repeated.")
    ] = None
    group: Annotated[
        str | None, _outcome("--group", "COLUMN", "Samples that stay together in folds, such as a patient's.")
    ] = None
    annotation: Annotation = None
    transform: Annotated[
        str | None,
        _values("--transform", "NAME", "log2, log-cpm or none. Needed for counts and intensities."),
    ] = None
    floor: Annotated[
        float | None, _values("--floor", "NUMBER", "Raise smaller values to this before log2 (default 1).")
    ] = None
    orientation: Orientation = None
    platform: Platform = None
    network: Annotated[
        Path | None, _network("--network", "FILE", "Edges, STRING, BioGRID, SIF, GraphML, GML, KGML or GMT.")
    ] = None
    network_annotation: Annotated[
        Path | None, _network("--network-annotation", "FILE", "The network's ids to genes.")
    ] = None
    min_score: Annotated[
        float | None, _network("--min-score", "NUMBER", "Drop weaker edges (for STRING, default 700).")
    ] = None
    organism: Annotated[
        str | None, _network("--organism", "TAXON", "Keep one organism of a BioGRID file, such as 9606.")
    ] = None
    only_network_genes: Annotated[
        bool, _network("--only-network-genes", None, "Drop the genes that the network lacks.")
    ] = False


@dataclass(frozen=True)
class MethodOptions:
    """Settings of the estimator. None leaves the estimator's own default."""

    genes: Annotated[int | None, _method("--genes", "N", "How many genes to select.")] = None
    center: Annotated[
        list[str] | None, _method("--center", "GENE", "A centre for svm-tree and svm-path. Can be repeated.")
    ] = None
    interval: Annotated[
        float | None, _method("--interval", "P", "The probability of credible intervals (default 0.95).")
    ] = None
    chains: Annotated[int | None, _method("--chains", "N", "Chains of the sampler.")] = None
    draws: Annotated[int | None, _method("--draws", "N", "Draws in each chain.")] = None
    warmup: Annotated[int | None, _method("--warmup", "N", "Warm-up steps in each chain.")] = None
    device: Annotated[str | None, _method("--device", "NAME", "auto, cpu or gpu.")] = None
    seed: Annotated[int, _method("--seed", "N", "The same seed gives the same result (default 0).")] = 0
    settings: Annotated[
        list[str] | None,
        _method("--set", "NAME=VALUE", "Any other parameter of the estimator. Can be repeated."),
    ] = None


def assignments(flag: str, texts: list[str] | None) -> list[tuple[str, str]]:
    """The two sides of each NAME=VALUE."""
    parts = [text.partition("=") for text in texts or []]
    for name, equals, _ in parts:
        if not (name and equals):
            raise InputError(f"{flag} needs the form NAME=VALUE, but got {name!r}.")
    return [(name.strip(), value.strip()) for name, _, value in parts]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flat(**values: Any) -> None:
        built = {
            name: groups[name](**{field: values.pop(field) for field in members[name]}) for name in groups
        }
        command(**built, **values)

    parameters = [p for name in own for p in (members[name].values() if name in groups else [own[name]])]
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    vars(flat)["__signature__"] = signature
    flat.__annotations__ = {p.name: p.annotation for p in parameters}
    return flat
