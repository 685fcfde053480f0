"""A text file as numbered lines, of which a table's plain stretches can be parsed whole, on several cores."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO

import numpy as np
import pyarrow as pa

from genesift.io.text import open_text

type Line = tuple[int, str]  # numbered from 1, without its end

_PIECE = 2**21  # characters; with fewer, the threads keep waiting for the interpreter
_SMALL_PIECE = 2**14  # when lines are taken one by one


class Lines(Iterator[Line]):
    """The lines that are not blank."""

    def __init__(self, text: TextIO) -> None:
        self._text, self._count = text, 0
        self._ahead: deque[Line] = deque()

    def __next__(self) -> Line:
        while not self._ahead:
            if not (piece := self._text.read(_SMALL_PIECE) + self._text.readline()):
                raise StopIteration
            self._ahead.extend(self._split(piece))
        return self._ahead.popleft()

    def put_back(self, lines: Sequence[Line]) -> Self:
        self._ahead.extendleft(reversed(lines))
        return self

    def skim[Rows: Sized](self, parse: Callable[[str], Rows | None]) -> Iterator[tuple[int, str | Rows]]:
        """The rest, in order. `parse` gets whole lines, and returns one row for each or declines them."""
        rows = parse("".join(f"{line}\n" for _, line in self._ahead)) if self._ahead else None
        yield from self._ahead if rows is None else [(self._count, rows)]
        pieces = iter(lambda: self._text.read(_PIECE) + self._text.readline(), "")
        n_threads = min(pa.cpu_count(), 4)
        with ThreadPoolExecutor(n_threads) as pool:
            for piece, rows in pool.map(lambda text: (text, parse(text)), pieces, buffersize=2 * n_threads):
                if rows is None:
                    yield from self._split(piece)
                else:
                    self._count += len(rows)
                    yield self._count, rows

    def _split(self, piece: str) -> list[Line]:
        lines, first = piece.removesuffix("\n").split("\n"), self._count + 1
        self._count += len(lines)
        return [(number, line) for number, line in enumerate(lines, first) if line and not line.isspace()]


@contextmanager
def open_lines(path: Path) -> Iterator[Lines]:
    # Once glibc has freed a block this large it keeps smaller ones for reuse, which saves a third.
    np.empty(2**24 + 2**23, np.uint8)
    with open_text(path) as text:
        yield Lines(text)
