"""Sample tables: reading them, matching them to the expression data, and typing their columns."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.io.cells import MISSING_LABELS, decimal_mark, is_number, is_text, to_numbers
from genesift.io.formats import format_of
from genesift.io.lines import open_lines
from genesift.io.tables import find_layout, read_rows
from genesift.names import locate
from genesift.notices import Change, InputError, changed, some

_NAME_HEADER = re.compile(r"sample.?(id|name)?|geo.?accession|gsm", re.IGNORECASE)


@dataclass(frozen=True)
class SampleTable:
    """What is known of the samples, as text. `named` and `matched` give it an index of sample names."""

    cells: pd.DataFrame
    delimiter: str = "\t"
    is_cls: bool = False  # such a file names no samples, so it goes by position

    @classmethod
    def of_notes(cls, notes: pd.DataFrame) -> SampleTable:
        """The annotations inside an expression file."""
        return cls(notes.rename_axis("sample").reset_index(allow_duplicates=True).astype(object))

    @property
    def titles(self) -> list[str]:
        """The columns that describe the samples."""
        return [title for title in self.cells.columns[0 if self.is_cls else 1 :] if title]

    def name_lists(self) -> list[list[str]]:
        """The columns that could hold the sample names, the likeliest first."""
        if self.is_cls:
            return []
        titles, lists = list(self.cells.columns), self.cells.to_numpy().T.tolist()

        def unlikeliness(at: int) -> tuple[bool, bool, bool]:
            is_row_number = not titles[at] and all(map(str.isdigit, lists[at])) and len(titles) > 2
            is_repetitive = len(set(lists[at])) < 0.9 * sum(map(bool, lists[at])) or not any(lists[at])
            return not _NAME_HEADER.fullmatch(titles[at]), is_repetitive, is_row_number

        order = sorted(range(len(titles)), key=unlikeliness)
        # Measurements are never names, though whole numbers among them can match numbered samples.
        is_name = [
            not unlikeliness(at)[1] and (at < 2 or any(map(is_text, lists[at])) or "id" in titles[at].lower())
            for at in order
        ]
        return [lists[at] for rank, at in enumerate(order) if rank == 0 or is_name[rank]]

    def named(self, names: list[str] | None = None) -> SampleTable:
        """Indexed by sample name. A row that is listed twice counts once."""
        if self.is_cls:
            return self
        index = pd.Index(self.name_lists()[0] if names is None else names, name="sample")
        cells = self.cells.set_axis(index)[(index != "") & ~self.cells.duplicated().to_numpy()]
        if cells.index.has_duplicates:
            repeated = some(cells.index[cells.index.duplicated()].unique())
            raise InputError(f"These samples are listed more than once: {repeated}. Keep one row for each.")
        return replace(self, cells=cells)

    def matched(self, samples: pd.Index) -> tuple["SampleTable", list[Change]]:
        """The rows of these samples, in their order and spelling, found by the column that matches best."""
        if self.is_cls:
            if len(self.cells) != len(samples):
                raise InputError(f"It has {len(self.cells)} labels, but there are {len(samples)} samples.")
            return replace(self, cells=self.cells.set_axis(samples)), []
        options = self.name_lists()
        names = max(options, key=lambda names: (locate(samples, dict.fromkeys(names)) >= 0).sum())
        cells = self.named(names).cells
        position = locate(samples, cells.index)
        found = position >= 0
        if not found.any():
            raise InputError(
                f"It has no sample in common with the expression data. It has {some(options[0])}; "
                f"the expression data has {some(samples)}. Use the same sample names in both."
            )
        changes = changed("samples", "dropped", "not in the sample table", samples[~found])
        changes += changed("samples", "dropped", "no expression values", cells.index.delete(position[found]))
        if nameless := names.count(""):
            changes.append(Change("samples", "dropped", "no name in the sample table", nameless))
        return replace(self, cells=cells.iloc[position[found]].set_axis(samples[found])), changes

    def labels(self, title: str) -> pd.Series:
        """A column as text, with NaN for gaps."""
        titles = self.cells.columns
        position = locate([title], titles.unique())[0]
        if position < 0:
            raise InputError(
                f"It has no column {title!r}. Its columns are: {some(filter(None, titles), 30)}."
            )
        column = self.cells[titles.unique()[position]]
        if column.ndim > 1:
            raise InputError(f"It has several columns called {title!r}. Rename all but one.")
        return column.where(~column.isin(MISSING_LABELS))

    def column(self, title: str) -> pd.Series:
        """A column as numbers if it holds numbers, and otherwise as text."""
        labels = self.labels(title)
        cells = labels.fillna("").tolist()
        numbers, words = ({cell for cell in cells if test(cell)} for test in (is_number, is_text))
        n_grades = 5 if all(map(str.isdigit, numbers)) else 0  # grades 1, 2, 3 and "unknown" are classes
        are_codes = any(re.fullmatch(r"0\d+", cell) for cell in numbers)  # such as 007
        if are_codes or len(numbers) < 2 or (words and len(numbers) <= max(n_grades, len(words))):
            return labels.infer_objects()
        values, unreadable = to_numbers(cells, decimal_mark(cells, self.delimiter))
        for at in [*unreadable, *np.flatnonzero(np.isinf(values))][:1]:
            raise InputError(
                f"Column {title!r} holds numbers, but has {cells[at]!r} for sample {labels.index[at]}. "
                "Use a plain, finite number, or leave the cell empty."
            )
        is_whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
        return pd.Series(values.astype(np.int64) if is_whole else values, labels.index, name=labels.name)

    def where(self, title: str, wanted: list[str]) -> pd.Series:
        """Which samples have one of these values in a column."""
        labels = self.labels(title)
        return labels.isin([find_label(labels, value) for value in wanted])


def read_samples(path: Path) -> SampleTable:
    if (format := format_of(path)).samples:
        notes = format.samples(path)
        return SampleTable(notes, is_cls=True) if format.by_position else SampleTable.of_notes(notes)
    with open_lines(path) as lines:
        layout, body = find_layout(lines)
        cells = read_rows(layout, body)
    if cells.empty:
        raise InputError("It has a header but no rows.")
    return SampleTable(cells, layout.delimiter)


def find_label(labels: pd.Series, wanted: object) -> object:
    """The label that the user means, in whichever letter case, or as 1 for 1.0."""
    distinct, text = labels.dropna().unique(), str(wanted).strip()
    if (position := locate([text], map(str, distinct))[0]) >= 0:
        return distinct[position]
    for label in distinct:
        if np.ptp(to_numbers([text, str(label)], ".")[0]) == 0:
            return label
    raise InputError(f"Column {labels.name!r} has no value {text!r}. It has {tally(labels)}.")


def tally(labels: pd.Series, limit: int = 12) -> str:
    """Such as "tumor (52), normal (50)"."""
    return (
        some((f"{label} ({count})" for label, count in labels.value_counts().items()), limit) or "no values"
    )
