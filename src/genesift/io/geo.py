"""GEO's formats: the series matrix, and SOFT for data sets, series and platforms."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.io.cells import to_numbers
from genesift.io.limits import check_matrix
from genesift.io.lines import Line, Lines, open_lines
from genesift.io.matrix import Matrix, names_only, parse_matrix
from genesift.io.tables import Layout, split
from genesift.notices import InputError, some

Fields = Iterable[tuple[str, str]]
Entities = dict[tuple[str, str], list[tuple[str, str]]]  # the fields of each ^KIND = NAME
_TABLE_END = re.compile(r'"?!\w+_table_end', re.IGNORECASE)
_KEPT_FIELDS = re.compile(r"title|description|platform_id|(source_name|organism)_ch\d")


class NoValuesError(InputError):
    """A series that describes its samples, but keeps their values in other files."""


def is_series_matrix(opening: str) -> bool:
    return opening.lstrip('"').lower().startswith(("!series_", "!sample_"))


def is_soft(opening: str) -> bool:
    return re.match(r"\^(database|dataset|series|platform|sample|annotation)\b", opening, re.I) is not None


def read_series_matrix(path: Path) -> Matrix:
    with open_lines(path) as lines:
        samples, supplements = _series_header(lines)
        layout = _table(lines)[0]
        if _peek(lines) is None:
            raise _no_values(supplements)
        _refuse_several_platforms(samples.get("platform_id", []))
        return parse_matrix(layout, lines, 1, _to_table_end).of_genes("GEO series matrix", samples)


def read_series_samples(path: Path) -> pd.DataFrame:
    """The sample annotations alone, which an RNA-seq series has although its table is empty."""
    with open_lines(path) as lines:
        return _series_header(lines)[0]


def series_has_values(path: Path) -> bool:
    """Whether the table has rows. Raises an error if the file is cut off."""
    with open_lines(path) as lines:
        _series_header(lines)
        return sum(1 for _ in _table(lines)[1]) > 0


def read_soft(path: Path, platform: str | None = None) -> Matrix:
    """A data set (GDS), which has one table, or a series (GSE), which has one for each sample."""
    entities, columns, data_set = _scan_soft(path, lambda own: platform in (None, own))
    return data_set or _series(entities, columns, platform)


def read_soft_samples(path: Path) -> pd.DataFrame:
    """The sample annotations alone, of all platforms, whether or not the samples have values."""
    entities, _, data_set = _scan_soft(path, lambda own: False)
    return data_set.column_notes if data_set else _series_samples(entities)


def _scan_soft(
    path: Path, wants_platform: Callable[[str | None], bool]
) -> tuple[Entities, dict[str, pd.Series], Matrix | None]:
    """The fields, then either the values of each wanted sample or a data set's matrix."""
    entities: Entities = defaultdict(list)
    columns: dict[str, pd.Series] = {}
    entity = ("", "")
    with open_lines(path) as lines:
        for _, line in lines:
            key, _, value = (part.strip() for part in line.partition("="))
            if key.startswith("^"):
                entity = (key[1:].lower(), value)
            elif key.lower() == "!dataset_table_begin":
                return (
                    entities,
                    {},
                    _data_set(parse_matrix(_table(lines)[0], lines, 2, _to_table_end), entities),
                )
            elif key.lower() == "!sample_table_begin":
                layout, body = _table(lines)
                if wants_platform(dict(entities[entity]).get("platform_id")):
                    columns[entity[1]] = _sample_values(layout, body, next(iter(columns.values()), None))
                    check_matrix(len(columns), len(columns[entity[1]]))
            elif key.lower() == "!platform_table_begin":
                for _ in _table(lines)[1]:
                    pass
            elif key.startswith("!"):
                entities[entity].append((key.partition("_")[2].lower(), value))
    return entities, columns, None


def read_platform(path: Path) -> pd.DataFrame:
    """The table of probes in a platform, annotation, series or data set file, as text."""
    tables = []
    with open_lines(path) as lines:
        for _, line in lines:
            if line.lower().startswith(("!platform_table_begin", "!dataset_table_begin")):
                layout, body = _table(lines)
                width = 2 if line.lower().startswith("!dataset") else len(layout.header)
                rows = ([cell.strip('" ') for cell in text.split("\t")[:width]] for _, text in body)
                table = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=object)
                table = table.reindex(columns=range(width)).set_axis(layout.header[:width], axis=1)
                tables.append(table.loc[:, ~table.columns.duplicated()])
            elif line.upper().startswith("^SAMPLE"):
                break
    if not tables:
        raise InputError("It has no platform table. Use the platform's .annot.gz or SOFT file.")
    return pd.concat(tables, ignore_index=True).fillna("")


def _table(lines: Lines) -> tuple[Layout, Iterator[Line]]:
    """The table that starts at the next line."""
    number, header = _peek(lines) or (0, "ID_REF")
    if number:
        next(lines)
    return Layout("\t", split(header.rstrip("\t"), "\t") or [""], number, []), _to_table_end(lines)


def _peek(lines: Lines) -> Line | None:
    """The next line of a table, which is left unread."""
    if (line := next(lines, None)) is None:
        raise _cut_off("the table's end marker is missing")
    lines.put_back([line])
    return None if _TABLE_END.match(line[1]) else line


def _to_table_end(lines: Iterator[Any]) -> Iterator[Any]:
    held = None  # one line behind, so that a half-written last line is reported as a cut-off file
    for numbered in lines:
        if held:
            yield held
        if isinstance(numbered[1], str) and _TABLE_END.match(numbered[1]):
            return
        held = numbered
    raise _cut_off("the table's end marker is missing")


def _series_header(lines: Lines) -> tuple[pd.DataFrame, list[str]]:
    fields, supplements = [], []
    for _, line in lines:
        if line.lstrip('"').lower().startswith(("!sample_", "!series_supplementary_file", "!series_matrix_")):
            key, *cells = split(line, "\t")
            if key.lower() == "!series_matrix_table_begin":
                break
            if key.lower().startswith("!sample_"):
                fields.append((key.partition("_")[2].lower(), cells))
            else:
                supplements += cells[:1]
    else:
        raise _cut_off("the table never begins")
    records = {
        name: _sample_record((key, cells[at]) for key, cells in fields if at < len(cells))
        for at, name in enumerate(dict(fields).get("geo_accession", []))
    }
    return _sample_table(records), supplements


def _sample_record(fields: Fields) -> dict[str, str]:
    """Characteristics go by their key, because each sample may list them in its own order."""
    record: dict[str, str] = {}
    for key, value in fields:
        if key.startswith("characteristics"):
            name, colon, rest = value.partition(":")
            channel = "" if key.endswith("ch1") else key.removeprefix("characteristics")
            key, value = (name.strip() + channel, rest.strip()) if colon else (key, value)
        elif not _KEPT_FIELDS.fullmatch(key):
            continue
        if value:
            _note(record, key.removesuffix("_ch1"), value)
    return record


def _note(record: dict[str, str], key: str, value: str) -> None:
    record[key] = f"{record[key]}; {value}" if record.get(key, value) != value else value


def _sample_table(records: dict[str, dict[str, str]]) -> pd.DataFrame:
    spelling: dict[str, str] = {}  # submitters write "Sex" for some samples and "sex" for others
    rows = [
        {spelling.setdefault(key.casefold(), key): value for key, value in record.items()}
        for record in records.values()
    ]
    return pd.DataFrame(rows, index=pd.Index(list(records), dtype=object), dtype=object).fillna("")


def _data_set(table: Matrix, entities: Entities) -> Matrix:
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for subset in (dict(fields) for (kind, _), fields in entities.items() if kind == "subset"):
        for sample in subset.get("sample_id", "").split(","):
            _note(records[sample.strip()], subset.get("type", "subset"), subset.get("description", ""))
    is_sample = table.columns.str.startswith("GSM")  # the "full" files go on with annotation columns
    if not is_sample.all():
        raise InputError(
            "Its table has columns that are not samples. Use the data set's plain .soft.gz file."
        )
    return table.of_genes("GEO SOFT data set", _sample_table(records))


def _sample_values(layout: Layout, body: Iterator[Line], first: pd.Series | None) -> pd.Series:
    if "VALUE" not in layout.header:
        raise InputError(f"The sample table at line {layout.header_line} has no VALUE column.")
    column = layout.header.index("VALUE")
    rows = [(number, line.split("\t")) for number, line in body]
    cells = [row[column] if column < len(row) else "" for _, row in rows]
    values, unreadable = to_numbers(cells, ".")
    for at in [*unreadable, *np.flatnonzero(np.isinf(values))][:1]:
        raise InputError(f"Line {rows[at][0]} has {cells[at][:40]!r}, which is not a finite number.")
    probes = pd.Index([row[0].strip() for _, row in rows], dtype=object)
    if first is not None and probes.equals(first.index):
        probes = first.index  # one copy of the names serves all samples
    elif probes.has_duplicates:
        raise InputError(f"The sample table at line {layout.header_line} lists a probe twice.")
    return pd.Series(values, index=probes)


def _series_samples(entities: Entities) -> pd.DataFrame:
    records = {name: _sample_record(fields) for (kind, name), fields in entities.items() if kind == "sample"}
    if absent := [name for name in _series_field(entities, "sample_id") if name not in records]:
        raise _cut_off(f"it lists samples that it does not hold, such as {absent[0]}")
    if not records:
        raise InputError("It holds no samples. If it describes a platform, give it as --annotation.")
    return _sample_table(records)


def _series_field(entities: Entities, wanted: str) -> list[str]:
    series = (fields for (kind, _), fields in entities.items() if kind == "series")
    return [value for fields in series for key, value in fields if key == wanted]


def _series(entities: Entities, columns: dict[str, pd.Series], platform: str | None) -> Matrix:
    samples = _series_samples(entities)
    platforms = samples.get("platform_id", pd.Series("", samples.index))
    if platform not in {None, *platforms}:
        raise InputError(f"It has no samples on {platform}, only on {some(platforms.unique())}.")
    if not any(map(len, columns.values())):
        raise _no_values(_series_field(entities, "supplementary_file"))
    if platform is None:
        _refuse_several_platforms(platforms)
    last = samples.index[-1]
    if last not in columns and platform in (None, platforms[last]):
        raise _cut_off(f"the last sample, {last}, has no table")
    table = pd.DataFrame(columns)
    matrix = Matrix(table.to_numpy(np.float64), names_only(table.index), names_only(table.columns))
    return matrix.of_genes("GEO SOFT series", samples)


def _refuse_several_platforms(platforms: Iterable[str]) -> None:
    if len(counts := pd.Series(list(platforms), dtype=object).value_counts()) > 1:
        found = some(f"{name} ({count} samples)" for name, count in counts.items())
        raise InputError(
            f"The series is on several platforms: {found}. Which one? Choose with --platform in a SOFT "
            "file, or use that platform's own series matrix."
        )


def _no_values(supplements: list[str]) -> InputError:
    listed = f": {some(supplements)}" if supplements else ""
    return NoValuesError(
        f"Its table is empty, as is usual for RNA-seq. The counts are in the series' supplementary "
        f"files{listed}. Give those as the expression table, and this file as --samples."
    )


def _cut_off(sign: str) -> InputError:
    return InputError(f"It is cut off: {sign}. Download it again.")
