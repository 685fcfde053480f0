"""Opening a user's file as text, and naming that file in every error."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from python_calamine import CalamineWorkbook
from xopen import xopen

from genesift.io.limits import check_limit, check_memory
from genesift.notices import InputError, some, warn

type File = str | PathLike[str]

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}


class FileError(InputError):
    """An `InputError` that already names its file."""


@contextmanager
def reading(file: File) -> Iterator[Path]:
    """Put the file's name before the message of any error in reading it."""
    try:
        yield Path(file).expanduser()
    except FileError:
        raise
    except (InputError, csv.Error) as error:
        raise FileError(f"{file}: {error}") from error
    except OSError as error:
        raise FileError(f"{file}: {error.strerror or error}. Check the path.") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's parser, which may raise nearly anything at a damaged file."""
    try:
        yield
    except InputError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"It cannot be read as {kind} ({cause}). If it is cut off or damaged, get or save it again."
        ) from error


def extension(path: Path) -> str:
    """The extension that names the format: `.gct` for `study.GCT.gz`."""
    name = Path(path.name.lower())
    return (name.with_suffix("") if name.suffix in {".gz", ".bz2", ".xz"} else name).suffix


def open_text(path: Path) -> TextIO:
    """The unpacked text of a file. A workbook's largest sheet comes as tab-separated text."""
    if extension(path) in WORKBOOKS:
        return _sheet_as_text(path)
    with parsing("a compressed file"):
        unpacked: Any = _Bounded(xopen(path, "rb", threads=0))
    return io.TextIOWrapper(unpacked, encoding="utf-8-sig", errors="backslashreplace")


def opening(path: Path) -> str:
    """The first characters, by which formats are told apart. A workbook is always a plain table."""
    if extension(path) in WORKBOOKS:
        return ""
    with open_text(path) as text:
        return text.read(4096).lstrip()


class _Bounded(io.BufferedIOBase):
    """A stream that refuses what is not text, or unpacks to more than the limits."""

    def __init__(self, source: Any) -> None:
        self.source, self.size, self.line_size = source, 0, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        return (
            b"".join(iter(lambda: self.read1(2**20), b"")) if size is None or size < 0 else self.read1(size)
        )

    def read1(self, size: int = -1) -> bytes:
        with parsing("a compressed file"):
            block: bytes = self.source.read(size)
        if b"\0" in block:
            raise InputError("It is not UTF-8 text. Unzip it, or save it as 'CSV UTF-8' or as .xlsx.")
        self.size += len(block)
        self.line_size = 0 if b"\n" in block or b"\r" in block else self.line_size + len(block)
        check_limit("bytes when unpacked", self.size)
        check_limit("bytes in one line", self.line_size)
        return block

    def close(self) -> None:
        self.source.close()
        super().close()


def _sheet_as_text(path: Path) -> TextIO:
    text = io.StringIO()
    with path.open("rb") as file, parsing("a workbook"):
        if zipfile.is_zipfile(file):
            size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            check_limit("bytes when unpacked", size)
            check_memory(size, "Reading this workbook")
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        every = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names)
        sheets = [sheet for sheet in every if sheet.height]
        sheets.sort(key=lambda sheet: -sheet.height * sheet.width)
        rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    if len(sheets) > 1:
        others = some(sheet.name for sheet in sheets[1:])
        warn(f"{path.name}: only the largest sheet, {sheets[0].name}, is read, and not {others}.")
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell_text, row) for row in rows)
    text.seek(0)
    return text


def _cell_text(cell: Any) -> str:
    # A spreadsheet holds the identifier 7157 as 7157.0.
    return str(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())
