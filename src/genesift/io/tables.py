"""Delimited tables as people save them: finding the delimiter and the header, and reading cells as text."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from statistics import mode

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from genesift.io.cells import is_number
from genesift.io.lines import Lines, open_lines
from genesift.io.text import open_text, parsing
from genesift.notices import InputError

_QUOTED = re.compile(r'"[^"]*"')
_HEAD_LINES, _HEAD_CHARACTERS = 200, 500_000
_CHUNK_CHARACTERS = 2**24


@dataclass(frozen=True)
class Layout:
    """Where a table starts and how its cells are separated."""

    delimiter: str
    header: list[str]  # one name per column, blank where there is none
    header_line: int
    first_rows: list[list[str]]  # below the header


def split(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def tidy(name: str) -> str:
    """One spelling for text that looks the same: single spaces, and accents joined to their letters."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def find_layout(lines: Lines) -> tuple[Layout, Lines]:
    """The layout, and the lines below the header. Titles and comments above the header are passed over."""
    head, size = [], 0
    for number, line in lines:
        if line.strip(',;\t" '):
            head.append((number, line))
            size += len(line)
        if len(head) >= _HEAD_LINES or (size > _HEAD_CHARACTERS and len(head) >= 6):
            break
    if not head:
        raise InputError("It is empty.")
    delimiter = _delimiter([line for _, line in head])
    rows = [split(line, delimiter) for _, line in head]
    start, header = _header(rows, delimiter)
    layout = Layout(delimiter, header, head[start][0], rows[start + 1 :])
    return layout, lines.put_back(head[start + 1 :])


def layout_of(path: Path) -> Layout:
    with open_lines(path) as lines:
        return find_layout(lines)[0]


def read_chunks(
    path: Path, layout: Layout, columns: Sequence[int], *, with_header: bool = False
) -> Iterator[pd.DataFrame]:
    """Some columns of a large table, in pieces, as categorical text. `with_header` makes the header a row."""
    with open_text(path) as text, parsing("a table"):
        for _ in islice(text, layout.header_line - with_header):
            pass
        while piece := text.read(_CHUNK_CHARACTERS) + text.readline():
            if piece.isspace():
                continue
            table = _parse_chunk(piece, layout, list(map(str, columns)))
            yield pd.DataFrame({column: _categorical(table[str(column)]) for column in columns})


def read_rows(layout: Layout, lines: Lines) -> pd.DataFrame:
    """A small table as text, without its blank rows. Rows may leave out empty cells at their end."""
    width, rows = len(layout.header), []
    number, is_at_end = layout.header_line, False

    def texts() -> Iterator[str]:
        nonlocal number, is_at_end
        for number, line in lines:  # noqa: B007
            yield (line.strip() if layout.delimiter == " " else line) + "\n"
        is_at_end = True  # a row that the reader gives after this was still inside quotes

    for raw in csv.reader(texts(), delimiter=layout.delimiter, skipinitialspace=True):
        if is_at_end:
            raise InputError(f"A quote in the row of {raw[0][:40]} is never closed. Remove it.")
        cells = list(map(tidy, raw))
        if any(cells[width:]):
            raise wrong_width(number, len(cells), width)
        if any(cells) and cells != layout.header and not is_comment(cells):
            rows.append(cells[:width] + [""] * (width - len(cells)))
    return pd.DataFrame(rows, columns=pd.Index(layout.header, dtype=object), dtype=object)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def wrong_width(line: int, found: int, expected: int) -> InputError:
    cure = (
        "The file may be cut off." if found < expected else "Put quotes around cells that hold the delimiter."
    )
    return InputError(f"Line {line} has {found:,} cells, but the header has {expected:,}. {cure}")


def _parse_chunk(text: str, layout: Layout, wanted: list[str]) -> pa.Table:
    """Arrow parses the regular rows. Those of another length, if any, are split here and come last."""
    width = len(layout.header)
    names = list(map(str, range(width)))
    irregular: list[str] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        irregular.append(row.text)
        return "skip"

    table = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text) + 1),
        arrow_csv.ParseOptions(delimiter=layout.delimiter, invalid_row_handler=set_aside),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted),
    )
    rows = []
    for line in irregular:
        if "\n" in line.strip():
            raise InputError(f"A quote in the row {line.splitlines()[0][:60]!r} is never closed. Remove it.")
        cells = split(line, layout.delimiter)
        if any(cells) and not cells[0].startswith("#"):
            if any(cells[width:]):
                raise InputError(f"The row {line[:60]!r} has {len(cells)} cells, but the table has {width}.")
            rows.append(dict(zip(names, chain(cells, repeat("")), strict=False)))
    return pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])


def _categorical(cells: pa.ChunkedArray) -> pd.Categorical:
    encoded = cells.combine_chunks().dictionary_encode()
    texts = pd.Index(encoded.dictionary.to_pylist(), dtype=object)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), texts, validate=False)


def _delimiter(lines: list[str]) -> str:
    """The mark that gives the most lines the same number of cells. Spaces are the last resort."""
    bare = [_QUOTED.sub("", line) for line in lines if not line.startswith("#")] or lines

    def agreement(mark: str) -> int:
        counts = [count for line in bare if (count := line.count(mark))]
        if 2 * len(counts) < len(bare):
            return 0
        usual = mode(reversed(counts))
        return counts.count(usual) + (counts[0] == usual - 1)

    best = max("\t;,|", key=agreement)
    return best if agreement(best) else " "


def _header(rows: list[list[str]], delimiter: str) -> tuple[int, list[str]]:
    body = [row for row in rows if not row[0].startswith("#")] or rows
    width = mode(len(row) for row in reversed(body))
    filled = mode(sum(map(bool, row)) for row in reversed(body))
    needed = filled if filled <= 3 else filled // 2 + 1

    def is_full(row: list[str]) -> bool:
        blank_corner = not row[0]
        return len(row) >= width and sum(map(bool, row)) + blank_corner >= needed

    start = rows.index(next(filter(is_full, body), body[0]))
    if start:
        above, is_data = rows[start - 1], _looks_like_data(rows[start], rows[start + 1 :])
        if above[0].startswith("#"):
            if len(above) == width and all(above) and (is_data or delimiter == "\t"):
                return start - 1, [above[0].lstrip("# "), *above[1:]]
        elif is_data and len(above) == width - 1 and all(above):
            # R leaves out the name of the row names; some programs end only data rows with a delimiter.
            ends_blank = not any(row[-1] for row in rows[start:])
            return start - 1, [*above, ""] if ends_blank else ["", *above]
        elif is_data and len(above) > max(2, width / 2) and all(above):
            return start - 1, above  # its rows will be refused for their width
    return start, rows[start]


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a cell is a number or recurs in its column, as no header's does."""
    return any(
        is_number(cell) or any(other[column : column + 1] == [cell] for other in below)
        for column, cell in enumerate(row)
        if column and cell
    )
