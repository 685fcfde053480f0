"""From probes or other identifiers to genes.

The rule never looks at the outcome or at other samples: an identifier that names no gene, or several, is
dropped, and the identifiers of one gene are averaged within each sample.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from genesift.io import geo
from genesift.io.identifiers import DATE, describe
from genesift.io.lines import open_lines
from genesift.io.tables import find_layout, read_rows
from genesift.io.text import File, opening, reading
from genesift.names import locate
from genesift.notices import Change, InputError, changed, some

type Annotation = File | Mapping[str, str]

SEVERAL = "///"
_NO_GENE = {"", "-", "---", "NA", "N/A", "#N/A", "null", "NULL", "NaN", "nan"}
_SYMBOL_HEADERS = (
    r"(gene|hgnc|mgi|official|approved|pr_gene)?.?symbols?",
    r"(preferred|(external.)?gene).?name|ilmn_gene|identifier|gene_assignment",
    r"genes?",
)
_ENTREZ_HEADER = r".*entrez.*|(ncbi.?)?gene.?id"
_ID_HEADER = r".*(\bid|_id|probe|ensembl|accession).*"


def genes_of(names: pd.Index, annotation: Annotation, *, prefer_entrez: bool = False) -> pd.Index:
    """The gene of each name: blank for none, and `A///B` for several."""
    if isinstance(annotation, Mapping):
        return _look_up(names, pd.Series(list(annotation)), pd.Series(list(annotation.values())))
    with reading(annotation) as path:
        return _look_up(names, *_columns(read_annotation_table(path), names, prefer_entrez))


def read_annotation_table(path: Path) -> pd.DataFrame:
    if geo.is_soft(opening(path)):
        return geo.read_platform(path)
    with open_lines(path) as lines:
        return read_rows(*find_layout(lines))


def usable(names: pd.Index, genes: pd.Index, what: str) -> tuple[NDArray[np.bool_], list[Change]]:
    """Which names stand for exactly one gene."""
    none = np.asarray(genes == "")
    several = np.array([SEVERAL in gene for gene in genes.tolist()], dtype=bool)
    changes = changed("genes", "dropped", f"{what} names no gene", names[none])
    changes += changed("genes", "dropped", f"{what} names several genes", names[several])
    return ~(none | several), changes


def merge_probes(
    values: NDArray[np.float64], probes: pd.Index, genes: pd.Index
) -> tuple[NDArray[np.float64], pd.Index, list[Change]]:
    """One column per gene, in the order of first appearance."""
    genes, dates = _keep_dates_apart(genes)
    keep, changes = usable(probes, genes, "the identifier")
    changes += changed(
        "genes", "kept", "a spreadsheet made the name a date; restore it to match a network", dates
    )
    if not keep.any():
        raise InputError("No identifier names exactly one gene.")
    codes, distinct = pd.factorize(genes[keep])
    if len(distinct) == keep.sum():
        return values if keep.all() else values[:, keep], distinct, changes
    members = sparse.csr_array(
        (np.ones(len(codes)), (np.flatnonzero(keep), codes)), (len(genes), len(distinct))
    )
    merged = np.empty((len(values), len(distinct)))
    for start in range(0, len(values), 64):  # in slices, so that the temporary arrays stay small
        part = values[start : start + 64]
        seen = ~np.isnan(part) @ members
        merged[start : start + 64] = np.nan_to_num(part) @ members / np.where(seen > 0, seen, np.nan)
    repeated = distinct[np.bincount(codes) > 1]
    return (
        merged,
        distinct,
        changes + changed("genes", "merged", "the mean of several probes or rows", repeated),
    )


def _keep_dates_apart(genes: pd.Index) -> tuple[pd.Index, list[str]]:
    """MARCH1 and MARC1 both become 1-Mar, so equal dates are numbered and never averaged."""
    if not any(map(DATE.fullmatch, names := genes.tolist())):
        return pd.Index(genes, dtype=object), []
    dates = []
    for position, name in enumerate(names):
        if DATE.fullmatch(name):
            dates.append(name)
            if (count := dates.count(name)) > 1:
                names[position] = f"{name} ({count})"
    return pd.Index(names, dtype=object), dates


def _columns(table: pd.DataFrame, names: pd.Index, prefer_entrez: bool) -> tuple[pd.Series, pd.Series]:
    """The column of identifiers that best matches `names`, and the column of symbols."""
    header = list(table.columns)

    def titled(pattern: str) -> list[int]:
        return [at for at, title in enumerate(header) if re.fullmatch(pattern, title, re.IGNORECASE)]

    known = [at for pattern in _SYMBOL_HEADERS for at in titled(pattern)]
    if len(header) == 2:
        symbol = known[0] if titled(_SYMBOL_HEADERS[0]) else 1
        table = pd.DataFrame([header, *table.to_numpy()], dtype=object)  # there may be no header
    elif known:
        symbol = known[0]
    else:
        raise InputError(
            f"It has no column of gene symbols among {some(header, 12)}. Name one 'symbol', or give a table "
            "of two columns: identifier and gene."
        )
    entrez = titled(_ENTREZ_HEADER)
    first = next(
        at
        for at in range(len(header) + 1)
        if at != symbol and (at >= len(header) or header[at] or len(header) == 2)
    )
    options = [
        at for at in dict.fromkeys([first, *entrez, *titled(_ID_HEADER)]) if at != symbol and at < len(header)
    ]
    if not options:
        raise InputError("It needs a column of identifiers beside the column of genes.")
    wanted = _unversioned(names).unique()
    matches = {at: (locate(wanted, _unversioned(table.iloc[:, at]).unique()) >= 0).sum() for at in options}
    # A platform may number its probes, and those numbers match a network's Entrez ids by accident.
    preferred = [at for at in entrez if prefer_entrez and matches.get(at)]
    ids, symbols = table.iloc[:, max(preferred or options, key=matches.__getitem__)], table.iloc[:, symbol]
    if header[symbol].lower() == "gene_assignment":  # Affymetrix: accession // symbol // title /// ...
        symbols = symbols.map(lambda cell: SEVERAL.join(re.findall(r"(?:^|/// )[^/]* // (\S+)", cell)))
    return ids, symbols


def _look_up(names: pd.Index, ids: pd.Series, symbols: pd.Series) -> pd.Index:
    listed: dict[str, dict[str, None]] = {}
    for identifier, cell in zip(_unversioned(ids), symbols.tolist(), strict=True):
        parts = (part.strip() for part in str(cell).split(SEVERAL))
        listed.setdefault(identifier, {}).update({part: None for part in parts if part not in _NO_GENE})
    listed.pop("", None)
    codes, wanted = pd.factorize(_unversioned(names))
    position = locate(wanted, listed)
    if not (position >= 0).any():
        raise InputError(
            f"The annotation has none of the identifiers that it should translate. It has "
            f"{describe(list(listed))}, but they are {describe(names)}. Use the annotation of this platform."
        )
    genes = np.array([*map(SEVERAL.join, listed.values()), ""], dtype=object)
    return pd.Index(genes[position[codes]], dtype=object)


def _unversioned(names: pd.Index | pd.Series) -> pd.Index:
    """ENSG00000141510.17 and ENSG00000141510 are the same gene."""
    texts = map(str, names.tolist())
    return pd.Index(
        [name.partition(".")[0] if name.startswith("ENS") else name for name in texts], dtype=object
    )
