"""Networks that are tables: edge lists, STRING, BioGRID, SIF and GMT."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.io.cells import decimal_mark, is_number, to_numbers
from genesift.io.limits import check_limit
from genesift.io.tables import Layout, layout_of, read_chunks, tidy
from genesift.io.text import open_text
from genesift.notices import Change, InputError, changed, some

STRING_CUT = 700  # STRING's "high confidence"
SET_PREFIX = "set:"

_END = r"(gene|protein|node|symbol|interactor|name|id|(official|gene).symbol(.interactor)?)"
_END_HEADERS = (
    (r"official.symbol.(interactor.)?a", r"official.symbol.(interactor.)?b"),
    (r"source.genesymbol", r"target.genesymbol"),
    (rf"{_END}.?[a1]", rf"{_END}.?[b2]"),
    (r"(source|from|tf|regulator)(.?(gene|node)(.?id)?)?", r"(target|to)(.?(gene|node)(.?id)?)?"),
)
_WEIGHT_HEADER = r"(edge.?)?weights?|(combined.)?score|confidence"


@dataclass(frozen=True)
class Edges:
    """A network as its file lists it. A node may be listed twice, and an edge may be repeated."""

    nodes: pd.Index
    ends: NDArray[np.intp]  # (2, edges), positions in `nodes`
    format: str
    weights: NDArray[np.float64] | None = None
    sets: frozenset[str] = frozenset()
    changes: list[Change] = field(default_factory=list)
    has_lone_nodes: bool = True  # on purpose; those of a table are left from edges that were cut

    @classmethod
    def of_pairs(
        cls,
        pairs: Sequence[tuple[str, str]],
        format: str,
        nodes: Iterable[str] = (),
        sets: Iterable[str] = (),
    ) -> Edges:
        names = np.array([*(name for pair in pairs for name in pair), *nodes], dtype=object)
        codes, distinct = pd.factorize(names)
        ends = codes[: 2 * len(pairs)].reshape(-1, 2).T
        return cls(pd.Index(distinct, dtype=object), ends, format, sets=frozenset(sets))


def read_sif(path: Path) -> Edges:
    """Lines of a source, a type and any number of targets. The extended form ends at its table of nodes."""
    pairs: list[tuple[str, str]] = []
    lone, extended = [], False
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            cells = [cell.strip() for cell in line.split("\t" if "\t" in line else None)]
            if cells[:1] == ["PARTICIPANT_A"]:
                extended = True
            elif extended and cells[:1] == ["PARTICIPANT"]:
                break
            elif targets := list(filter(None, cells[2:3] if extended else cells[2:])):
                pairs += [(cells[0], target) for target in targets]
                check_limit("edges", len(pairs))
            elif any(cells[1:]):
                raise InputError(f"Line {number} needs a source, a type of interaction and a target.")
            elif any(cells):
                lone.append(cells[0])
    return Edges.of_pairs(pairs, "extended SIF" if extended else "SIF", lone)


def read_gmt(path: Path) -> Edges:
    """Each set is one node joined to its members, so m genes cost m edges."""
    pairs: list[tuple[str, str]] = []
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            name, *cells = (cell.strip('"\n ') for cell in line.split("\t"))
            if name and not cells:
                raise InputError(f"Line {number} needs a set's name, a description and genes, between tabs.")
            pairs += [(SET_PREFIX + name, gene) for gene in cells[1:] if gene]
            check_limit("edges", len(pairs))
    return Edges.of_pairs(pairs, "GMT gene sets", sets=(name for name, _ in pairs))


def read_edge_table(path: Path, min_score: float | None, organism: str | None) -> Edges:
    layout = layout_of(path)
    (first, second), weight, has_header = _columns(layout)
    is_string = has_header and "combined_score" in layout.header
    is_biogrid = layout.header[0].startswith("BioGRID")
    species = _titled(layout, r"organism (id )?interactor [ab]") if is_biogrid else []
    weight = None if is_biogrid else weight  # its scores are on each study's own scale
    if min_score is not None and weight is None:
        raise InputError("--min-score needs a column of scores or weights, and this network has none.")
    if organism is not None and not species:
        raise InputError("--organism is only for BioGRID files. Leave it out.")
    scores = [row[weight] for row in layout.first_rows if weight is not None and weight < len(row)]
    decimal = decimal_mark(scores, layout.delimiter)
    out_of_1000 = is_string and to_numbers(scores, decimal)[0].max(initial=0) > 1
    if out_of_1000 and min_score is not None and 0 < min_score <= 1:
        raise InputError(f"Its scores go up to 1000, so use --min-score {1000 * min_score:g}.")
    if is_string and min_score is None:
        min_score = STRING_CUT if out_of_1000 else STRING_CUT / 1000

    heads, tails, weights, taxa, n_rows, n_weak = [], [], [], [], 0, 0
    used = [first, second, *species, *([] if weight is None else [weight])]
    for chunk in read_chunks(path, layout, used, with_header=not has_header):
        check_limit("edges", n_rows := n_rows + len(chunk))
        if weight is not None:
            values = _weights(chunk[first], chunk[second], chunk[weight], decimal)
            weak = values < (-np.inf if min_score is None else min_score)
            chunk, n_weak = chunk[~weak], n_weak + int(weak.sum())
            weights.append(values[~weak] / (1000 if out_of_1000 else 1))
        if len(chunk):
            heads.append(chunk[first])
            tails.append(chunk[second])
            taxa.append(chunk[species].to_numpy(str))
    if not heads:
        cure = f" None of {n_weak:,} has a score of {min_score:g}: lower --min-score." if n_weak else ""
        raise InputError(f"It has no edges.{cure}")
    names, ends = _numbered_together([*heads, *tails])
    changes = [Change("edges", "dropped", f"the score is below {min_score:g}", n_weak)] if n_weak else []
    if has_header and weight is None and not is_biogrid:
        unused = [
            title for at, title in enumerate(layout.header) if at not in used and _is_numeric(layout, at)
        ]
        changes += changed("values", "dropped", "edges are unweighted, as no column is called weight", unused)
    nodes = pd.Index([tidy(name).strip('"') for name in names], dtype=object)
    format = "STRING" if is_string else "BioGRID" if is_biogrid else "table of edges"
    if is_biogrid:
        nodes = nodes.where(nodes != "-", "")
    if species:
        ends, foreign = _one_organism(nodes, ends, np.concatenate(taxa), organism)
        changes += foreign
    sets = frozenset(name for name in nodes if name.startswith(SET_PREFIX))
    return Edges(nodes, ends, format, np.concatenate(weights) if weights else None, sets, changes, False)


def _numbered_together(columns: list[pd.Series]) -> tuple[list[str], NDArray[np.intp]]:
    """The names in categorical pieces of the heads and then of the tails, and each edge's two numbers."""
    own = [column.cat.categories.to_numpy() for column in columns]
    numbers, names = pd.factorize(np.concatenate(own))
    by_piece = np.split(numbers, np.cumsum(list(map(len, own)))[:-1])
    ends = [piece.take(column.array.codes) for piece, column in zip(by_piece, columns, strict=True)]
    return names.tolist(), np.concatenate(ends).reshape(2, -1)


def names_two_ends(layout: Layout) -> bool:
    """Whether a table's header is that of a list of edges."""
    return any(all(_titled(layout, pattern) for pattern in patterns) for patterns in _END_HEADERS)


def _titled(layout: Layout, pattern: str) -> list[int]:
    return [at for at, title in enumerate(layout.header) if re.fullmatch(pattern, title, re.IGNORECASE)]


def _cells(layout: Layout, column: int) -> list[str]:
    return [row[column] for row in layout.first_rows if column < len(row) and row[column]]


def _is_numeric(layout: Layout, column: int) -> bool:
    cells = _cells(layout, column)
    return 2 * sum(map(is_number, cells)) > len(cells)


def _columns(layout: Layout) -> tuple[tuple[int, int], int | None, bool]:
    """The columns of the two ends, the column of weights, and whether the first row is a header."""
    header = layout.header
    weight = next(iter(_titled(layout, _WEIGHT_HEADER)), None)
    for patterns in _END_HEADERS:
        firsts, seconds = (_titled(layout, pattern) for pattern in patterns)
        if firsts and seconds:
            ends = firsts[0], seconds[0]
            recurs = {header[end] for end in ends} & {cell for end in ends for cell in _cells(layout, end)}
            is_edge = any(map(is_number, header)) or (recurs and header not in layout.first_rows)
            if not is_edge:  # made-up genes are called gene1 and gene2 too
                return ends, weight, True
    used = [at for at, title in enumerate(header) if title]
    if len([at for at in used if at != weight]) < 2:
        raise InputError("A table of edges needs two columns of genes, such as gene_a and gene_b.")
    if (
        len(used) > 2
        and set(_cells(layout, 0)) <= set(header)
        and all(_is_numeric(layout, at) for at in used[1:])
    ):
        raise InputError("It looks like an adjacency matrix. List the edges instead: gene_a, gene_b, weight.")
    first, second = used[:2]
    if len(used) == 2:
        return (first, second), None, False
    third = used[2]
    if is_number(header[third]) and (_is_numeric(layout, second) or not _is_type(layout, second)):
        if len(used) > 3:
            raise InputError("It has several columns and no header. Add one: gene_a, gene_b, weight.")
        return (first, second), third, False
    has_header = weight is not None or (_is_numeric(layout, third) and not is_number(header[third]))
    return (first, third if _is_type(layout, second) and not has_header else second), weight, has_header


def _is_type(layout: Layout, column: int) -> bool:
    """Whether a middle column holds types of interaction, as in a SIF file under another extension."""
    words = r"p[pdrm]|[a-z]+(-[a-z]+)+|(interact|activat|inhibit|bind|regulat)[a-z ]*"
    return all(re.fullmatch(words, cell) for cell in [layout.header[column], *_cells(layout, column)])


def _weights(heads: pd.Series, tails: pd.Series, cells: pd.Series, decimal: str) -> NDArray[np.float64]:
    values = to_numbers(cells.cat.categories, decimal)[0][cells.cat.codes]
    for row in np.flatnonzero(np.isnan(values) & (tails != "").to_numpy())[:1]:
        raise InputError(
            f"The edge {heads.iloc[row]} - {tails.iloc[row]} has the weight {cells.iloc[row]!r}. "
            "Give every edge a number, or remove the column."
        )
    return values


def _one_organism(
    nodes: pd.Index, ends: NDArray[np.intp], taxa: NDArray[np.str_], organism: str | None
) -> tuple[NDArray[np.intp], list[Change]]:
    """Yeast CDC42 must not lend its edges to the human gene for being spelt alike."""
    counts = pd.Series(taxa.ravel()).value_counts()
    found = some(f"{taxon} ({count:,})" for taxon, count in counts.items())
    taxon = counts.index[0] if organism is None else organism
    is_own = np.broadcast_to(np.transpose(taxa) == taxon, ends.shape)
    own = is_own.all(axis=0)
    if own.all():
        return ends, []
    reason, foreign = "of another organism", int((~own).sum())
    if organism is None:
        reason = f"of other organisms than the commonest; choose one with --organism from {found}"
        ours, theirs = (set(nodes[np.unique(ends[side])].str.casefold()) for side in (is_own, ~is_own))
        if not (own.any() and ours & theirs - {""}):
            return ends, [Change("edges", "kept", reason, foreign)]
    if not own.any():
        raise InputError(f"It has no edge within organism {organism}. Its taxonomy ids are {found}.")
    return ends[:, own], [Change("edges", "dropped", reason, foreign)]
