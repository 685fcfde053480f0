"""The numbers of an expression file, parsed at the same speed whichever way round the table is."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.io.cells import decimal_mark, is_number, is_text, parse_plain, to_numbers
from genesift.io.limits import check_matrix
from genesift.io.lines import Lines
from genesift.io.tables import Layout, is_comment, split, tidy, wrong_width
from genesift.notices import InputError

type Orientation = Literal["samples-in-rows", "genes-in-rows"]

_FIRST_CELLS = 2**25
_NAME_HEADER = re.compile(
    r"(gene|probe|sample|patient|entrez)(.?(id|name|symbol))?|id|name|symbol", re.IGNORECASE
)
# Numbers about a gene, as cBioPortal and featureCounts put them beside its name.
_NOTE_HEADER = re.compile(r"entrez.*|gene.?id|chr(omosome)?|start|end|strand|(gene.?)?length", re.IGNORECASE)

PLAIN_TABLE = "table"


@dataclass(frozen=True)
class Matrix:
    """An expression file as it lies on disk. The notes are text, indexed by row name and by column name."""

    values: NDArray[np.float64]
    row_notes: pd.DataFrame
    column_notes: pd.DataFrame
    format: str = PLAIN_TABLE
    orientation: Orientation | None = None  # None where the format leaves it open
    why: str = "the format fixes it"

    @property
    def rows(self) -> pd.Index:
        return self.row_notes.index

    @property
    def columns(self) -> pd.Index:
        return self.column_notes.index

    def of_genes(self, format: str, samples: pd.DataFrame | None = None) -> Matrix:
        """This table as the body of a format that has genes in rows."""
        notes = self.column_notes if samples is None else samples.reindex(self.columns).fillna("")
        return replace(self, column_notes=notes, format=format, orientation="genes-in-rows")


def names_only(names: Sequence[str] | pd.Index) -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index(names, dtype=object))


def parse_matrix(
    layout: Layout,
    lines: Lines,
    n_labels: int | None = None,
    within: Callable[[Iterator[Any]], Iterator[Any]] = iter,
) -> Matrix:
    """Read the rows below a header. The first `n_labels` columns, or else all columns of text, are notes.

    `within` cuts the numbered lines off where the table ends, if that is before the end of the file.
    """
    labels, numeric = _column_roles(layout, n_labels)
    columns = [tidy(layout.header[column]) for column in numeric]
    if not columns:
        raise InputError(
            "It has no columns of numbers. Give a table of genes by samples, or samples by genes."
        )
    if sum(is_number(name) and not name.isdigit() for name in columns) > len(columns) / 2:
        raise InputError(f"Line {layout.header_line} holds values, not names. Add a header row.")
    first_cells = (row[column] for row in layout.first_rows for column in numeric[:500] if column < len(row))
    decimal = decimal_mark(islice(first_cells, 20_000), layout.delimiter)

    parser = _Parser(layout, labels, numeric, decimal)
    notes: list[list[str]] = [[] for _ in labels]
    # Room that is never written costs nothing, and one large request gets the system's quicker large pages.
    values, n_rows = np.empty((_FIRST_CELLS // len(columns), len(columns))), 0
    for number, found in within(lines.skim(parser.plain)):
        if (rows := parser.line(number, found) if isinstance(found, str) else found) is None:
            continue
        for column, more in zip(notes, rows.notes, strict=True):
            column += more
        n_rows += len(rows)
        check_matrix(*sorted((n_rows, len(columns))))
        if n_rows > len(values):  # in place, so it is never held twice
            values.resize((n_rows + n_rows // 64, len(columns)), refcheck=False)
        values[n_rows - len(rows) : n_rows] = rows.values
    values.resize((n_rows, len(columns)), refcheck=False)
    if not n_rows:
        raise InputError("It has a header but no rows.")
    names = pd.Index(list(map(tidy, notes[0])), dtype=object).rename(layout.header[labels[0]])
    row_notes = pd.DataFrame(dict(enumerate(notes[1:])), names, dtype=object)
    row_notes = row_notes.set_axis([layout.header[column] for column in labels[1:]], axis=1)
    return Matrix(values, row_notes, names_only(columns))


def _column_roles(layout: Layout, n_labels: int | None) -> tuple[list[int], list[int]]:
    """The columns of text, with the row names first, and the columns of numbers."""
    width = len(layout.header)
    rows = [row for row in layout.first_rows if len(row) >= width and not is_comment(row)]
    blank = {
        at for at, name in enumerate(layout.header) if not name and rows and not any(r[at] for r in rows)
    }
    used = [column for column in range(width) if column not in blank] or [0]
    if n_labels is not None:
        return list(range(n_labels)), [column for column in used if column >= n_labels]

    def is_note(column: int) -> bool:
        if column < 10 and _NOTE_HEADER.fullmatch(layout.header[column]):
            return True
        cells = (row[column] for row in rows)
        return not any(map(is_number, cells)) and any(is_text(row[column]) for row in rows)

    if len(used) > 2 and not layout.header[used[0]] and all(row[used[0]].isdigit() for row in rows):
        second = {row[used[1]] for row in rows}
        is_named = _NAME_HEADER.fullmatch(layout.header[used[1]]) or 2 * sum(map(is_text, second)) > len(rows)
        used = used[1:] if is_named else used  # R and pandas write row numbers before the names
    labels = [used[0], *filter(is_note, used[1:])]
    title, first = layout.header[used[0]], [row[used[0]] for row in rows]
    if title and not _NAME_HEADER.fullmatch(title) and not any(map(is_text, first)):
        if named := [column for column in used if _NAME_HEADER.fullmatch(layout.header[column])]:
            labels = [named[0], *(column for column in labels[1:] if column != named[0])]
        elif 2 * sum(is_number(cell) and not cell.isdigit() for cell in first) > len(rows):
            raise InputError(f"The first column, {title}, holds values. Put the names of the rows there.")
    set_aside = set(labels)
    return labels, [column for column in used if column not in set_aside]


@dataclass(frozen=True)
class _Rows:
    notes: list[list[str]]  # by column
    values: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class _Parser:
    """Turns lines into their labels and their numbers."""

    layout: Layout
    labels: list[int]
    numeric: list[int]
    decimal: str

    def plain(self, text: str) -> _Rows | None:
        """Lines of labels and then only numbers, without making a Python object of each cell."""
        header, first = self.layout.header, self.numeric[0]
        if len(self.numeric) != len(header) - first:
            return None
        if (parsed := parse_plain(text, len(header), first, self.layout.delimiter, self.decimal)) is None:
            return None
        notes = [
            [cell[1:-1] if cell[:1] == cell[1:][-1:] == '"' else cell for cell in column]
            for column in parsed[0]
        ]
        if any('"' in "".join(column) for column in notes):
            return None
        if any(cell.lstrip().startswith(("#", "!")) for cell in notes[0]):  # a padded comment or end marker
            return None
        notes = [list(map(str.strip, notes[column])) for column in self.labels]
        return None if {"", header[self.labels[0]]}.intersection(notes[0]) else _Rows(notes, parsed[1])

    def line(self, number: int, line: str) -> _Rows | None:
        """None for a line that is not a row."""
        header, cells = self.layout.header, split(line, self.layout.delimiter)
        if not any(cells) or is_comment(cells) or cells == header:
            return None
        if len(cells) <= max(self.numeric[-1], *self.labels) or any(cells[len(header) :]):
            raise wrong_width(number, len(cells), len(header))
        values = self._numbers(number, cells[self.labels[0]], [cells[column] for column in self.numeric])
        return _Rows([[cells[column]] for column in self.labels], values[None])

    def _numbers(self, line: int, name: str, cells: list[str]) -> NDArray[np.float64]:
        if len(cells) > 100:  # below that, Python's own parsing is quicker
            row = parse_plain("\t".join(cells) + "\n", len(cells), 0, "\t", self.decimal)
            if row is not None:
                return row[1][0]
        values, unreadable = to_numbers(cells, self.decimal)
        for at in [*unreadable, *np.flatnonzero(np.isinf(values))][:1]:
            place = f"Line {line} ({name}), column {self.layout.header[self.numeric[at]]},"
            fault = (
                "not a number. Use plain numbers with one kind of decimal mark, and NA for a missing value"
                if unreadable
                else "infinite. If it is the logarithm of 0, add a constant first"
            )
            raise InputError(f"{place} has {cells[at][:40]!r}, which is {fault}.")
        return values
