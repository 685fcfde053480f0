"""The one table of file formats: how each is recognised, and what can be read from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from genesift.io import edges, gct, geo, graphs, h5ad
from genesift.io.matrix import Matrix
from genesift.io.text import extension, opening


@dataclass(frozen=True)
class Format:
    """What a format has no reader for is read as a plain table."""

    role: str | None = None  # what such a file is usually for
    extension: str | None = None
    opens: Callable[[str], bool] = lambda start: False
    matrix: Callable[..., Matrix] | None = None
    samples: Callable[[Path], pd.DataFrame] | None = None  # indexed by sample
    network: Callable[[Path], edges.Edges] | None = None
    has_platforms: bool = False  # `matrix` takes the one to read
    by_position: bool = False  # `samples` has no names


def _is_soft_with(*marks: str) -> Callable[[str], bool]:
    return lambda start: geo.is_soft(start) and any(mark in start for mark in marks)


_SOFT = Format(
    "annotation", opens=geo.is_soft, matrix=geo.read_soft, samples=geo.read_soft_samples, has_platforms=True
)
# The first that matches is taken.
FORMATS = (
    Format("expression", ".h5ad", matrix=h5ad.read_h5ad, samples=h5ad.read_obs),
    Format(
        "expression",
        opens=gct.is_gct,
        matrix=gct.read_gct,
        samples=lambda path: gct.read_gct(path).column_notes,
    ),
    Format(
        "expression",
        opens=geo.is_series_matrix,
        matrix=geo.read_series_matrix,
        samples=geo.read_series_samples,
    ),
    replace(_SOFT, role="expression", opens=_is_soft_with("^DATASET"), has_platforms=False),
    replace(_SOFT, role="expression", opens=_is_soft_with("^SERIES", "^SAMPLE")),
    _SOFT,
    Format("samples", ".cls", samples=gct.read_cls, by_position=True),
    Format("annotation", ".chip"),
    Format(
        "network",
        opens=lambda start: start.startswith("<") and "<graphml" in start,
        network=lambda path: graphs.read_graph(path, "GraphML"),
    ),
    Format("network", opens=lambda start: start.startswith("<"), network=graphs.read_kgml),
    Format("network", ".gml", network=lambda path: graphs.read_graph(path, "GML")),
    Format("network", ".gmt", network=edges.read_gmt),
    Format("network", ".sif", lambda start: start.startswith("PARTICIPANT_A"), network=edges.read_sif),
)


def format_of(path: Path) -> Format:
    suffix = extension(path)
    start = "" if suffix == ".h5ad" else "<" if path.is_dir() else opening(path)  # a folder is of KGML
    return next((known for known in FORMATS if known.extension == suffix or known.opens(start)), Format())
