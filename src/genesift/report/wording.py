"""Sentences that both kinds of report use."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.methods import METHODS


def listing(names: Iterable[Any]) -> str:
    """Such as "a, b and c"."""
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * bool(count != 1)}"


def number(value: float) -> str:
    """Three significant digits, without an exponent for the sizes that people write out."""
    if pd.isna(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}"


def with_interval(value: float, lower: float, upper: float) -> str:
    ends = "\N{NO-BREAK SPACE}".join([number(lower), "to", number(upper)])
    return "–" if pd.isna(value) else f"{number(value)} ({ends})"


def classes_of(record: dict[str, Any]) -> tuple[str, str] | None:
    return None if record["positive_class"] is None else (record["negative_class"], record["positive_class"])


def family(record: dict[str, Any]) -> str:
    return METHODS[record["method"]].family


def subject(record: dict[str, Any]) -> str:
    """The question of the study, in a few words."""
    name, classes = record["outcome"]["name"], classes_of(record)
    return name if classes is None else f"{name}: {classes[1]} against {classes[0]}"


def study_sentences(record: dict[str, Any], y: Any) -> str:
    """What was compared with what."""
    name, kind, samples = record["outcome"]["name"], record["outcome"]["kind"], record["n_samples"]
    text = f"The expression of {counted(record['n_genes'], 'gene')} "
    if kind == "classes":
        positives = int(y.sum())
        text += (
            f"was compared between {counted(positives, 'sample')} whose “{name}” is "
            f"{record['positive_class']} and {samples - positives:,} whose “{name}” is "
            f"{record['negative_class']}."
        )
    elif kind == "survival":
        text += (
            f"was related to the time until an event (“{name}”) in {samples:,} samples, "
            f"of which {int(y['event'].sum()):,} had the event."
        )
    else:
        text += (
            f"was related to “{name}”, from {number(y.min())} to {number(y.max())}, in {samples:,} samples."
        )
    settings = record["settings"]
    if subset := settings.get("subset"):
        text += f" Only samples with {listing(subset)} were used."
    if covariates := settings.get("covariate"):
        plain = [f"“{name}”" for name in _methods(record) if METHODS[name].family != "bayesian"]
        text += f" The analysis allows for {listing(covariates)}"
        text += f", except in {listing(plain)}." if plain else "."
    if network := settings.get("network"):
        if uses_network(record):
            text += f" The gene network is that of the file {Path(network).name}."
        if settings.get("only_network_genes"):
            text += f" Only genes in the network of {Path(network).name} were kept."
    return text


def uses_network(record: dict[str, Any]) -> bool:
    return bool(record["has_network"]) and any(METHODS[name].network != "unused" for name in _methods(record))


def _methods(record: dict[str, Any]) -> list[str]:
    return list(record.get("methods") or [record["method"]])
