"""What a cell of a table means: a number, a gap or text."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from genesift.notices import InputError

# "None", "null" and "-" can be classes, so they are gaps only among numbers.
MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "<NA>"})
MISSING_NUMBERS = MISSING_LABELS | {"na", "NAN", "null", "NULL", "None", "-", "--", "---", ".", "?"}

_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+−]?\d+)?|inf(inity)?)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return cell not in MISSING_NUMBERS and not is_number(cell)


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The point or the comma, going by these cells. Semicolons between cells imply a decimal comma."""
    cells = list(cells)
    with_comma = [cell for cell in cells if "," in cell and is_number(cell)]
    if any("." in cell and is_number(cell) for cell in cells):
        return "."
    if with_comma and delimiter != ";" and all(map(_THOUSANDS.fullmatch, with_comma)):
        raise InputError(
            f"The comma in {with_comma[0]!r} could mark decimals or thousands. "
            "Save the numbers with a decimal point and without thousands separators."
        )
    return "," if with_comma or delimiter == ";" else "."


def to_numbers(cells: Iterable[str], decimal: str) -> tuple[NDArray[np.float64], list[int]]:
    """The cells as numbers, and the positions of those that are neither a number nor a gap."""
    other_mark = "." if decimal == "," else ","
    values, unreadable = [], []
    for position, cell in enumerate(map(str.strip, cells)):
        readable = is_number(cell) and other_mark not in cell
        values.append(float(cell.replace(",", ".").replace("−", "-")) if readable else np.nan)
        if not readable and cell not in MISSING_NUMBERS:
            unreadable.append(position)
    return np.array(values, dtype=np.float64), unreadable


def parse_plain(
    text: str, width: int, n_labels: int, delimiter: str, decimal: str
) -> tuple[list[list[str]], NDArray[np.float64]] | None:
    """Whole lines of `width` cells: the first columns as text, and the rest as numbers or gaps.

    None if the lines hold anything else. Arrow converts the cells where they lie, as one long column, so the
    table's shape does not matter.
    """
    data = text.encode()
    characters = np.frombuffer(data, np.uint8)
    is_line_end = characters == ord("\n")
    n_rows, ends = np.count_nonzero(is_line_end), np.flatnonzero(is_line_end | (characters == ord(delimiter)))
    if len(ends) != n_rows * width or not is_line_end[-1] or not is_line_end[ends[width - 1 :: width]].all():
        return None
    # Cells and delimiters are alternate strings, and only the cells that end in a digit are converted.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2] = ends
    np.add(offsets[1::2], 1, out=offsets[2::2])
    cells = pa.StringArray.from_buffers(2 * len(ends), pa.py_buffer(offsets), pa.py_buffer(data))
    ends -= 1
    is_digit = (characters.take(ends) - np.uint8(ord("0")) < 10).reshape(n_rows, width)
    is_digit[:, :n_labels] = True
    gaps = np.flatnonzero(~is_digit)
    allowed = MISSING_NUMBERS - {""} if delimiter == " " else MISSING_NUMBERS  # two spaces are one delimiter
    if len(gaps) and not allowed.issuperset(cells.take(2 * gaps).unique().to_pylist()):
        return None
    is_digit[:, :n_labels] = False
    wanted = np.packbits(is_digit.astype("<u2").view(np.uint8), bitorder="little")
    if decimal == ",":  # a point then becomes a comma, which is refused
        data = data.translate(bytes.maketrans(b",.", b".,"))
    numeric = pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, (offsets, data, wanted)))
    try:
        numbers = np.frombuffer(pc.cast(numeric, pa.float64()).buffers()[1], np.float64, len(cells))[::2]
    except pa.ArrowInvalid:
        return None
    if len(gaps):
        numbers = numbers.copy()
        numbers[gaps] = np.nan
    values = numbers.reshape(n_rows, width)[:, n_labels:]
    labels = [cells.take(2 * np.arange(column, len(ends), width)).to_pylist() for column in range(n_labels)]
    return None if np.isinf(values).any() else (labels, values)
