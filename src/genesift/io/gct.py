"""The Broad Institute's formats: GCT for expression and CLS for classes."""

import re
from itertools import islice
from pathlib import Path

import pandas as pd

from genesift.io.limits import check_matrix
from genesift.io.lines import open_lines
from genesift.io.matrix import Matrix, parse_matrix
from genesift.io.tables import Layout, split, wrong_width
from genesift.notices import InputError, some


def is_gct(opening: str) -> bool:
    return re.match(r"#1\.[23]\s", opening) is not None


def read_gct(path: Path) -> Matrix:
    with open_lines(path) as lines:
        top = list(islice(lines, 3))
        version = top[0][1].split()[0].lstrip("#")
        sizes = top[1][1].split() if len(top) == 3 else []
        if len(sizes) != (2 if version == "1.2" else 4) or not all(map(str.isdecimal, sizes)):
            raise InputError("Line 2 must give the table's size, and line 3 the header.")
        n_genes, n_samples, n_gene_notes, n_sample_notes = [*map(int, sizes), 1, 0][:4]
        check_matrix(n_samples, n_genes)
        header, n_labels = split(top[2][1].rstrip("\t"), "\t"), 1 + n_gene_notes
        if len(header) != n_labels + n_samples:
            raise InputError(f"Line 2 promises {n_samples} samples, but line 3 has {len(header) - n_labels}.")
        notes = {}
        for number, line in islice(lines, n_sample_notes):
            if len(cells := split(line, "\t")) < len(header):
                raise wrong_width(number, len(cells), len(header))
            # -666 is the format's word for a missing annotation.
            notes[cells[0]] = ["" if cell == "-666" else cell for cell in cells[n_labels : len(header)]]
        table = parse_matrix(Layout("\t", header, top[2][0], []), lines, n_labels)
    if len(table.rows) != n_genes:
        raise InputError(
            f"Line 2 promises {n_genes:,} rows, but there are {len(table.rows):,}. "
            "If the file is cut off, get it again; if you changed the rows, correct line 2."
        )
    samples = pd.DataFrame(notes, index=table.columns, dtype=object)
    return Matrix(table.values, table.row_notes, samples, f"GCT {version}", "genes-in-rows")


def read_cls(path: Path) -> pd.DataFrame:
    """The labels, or the numeric profiles, with samples numbered in the order of the expression file."""
    with open_lines(path) as numbered:
        lines = [line.strip() for _, line in numbered]
    if lines and lines[0].lower() == "#numeric":
        profiles = {
            name.lstrip("# "): row.split() for name, row in zip(lines[1::2], lines[2::2], strict=False)
        }
        if len(lines) % 2 == 0 or len({len(values) for values in profiles.values()}) != 1:
            raise InputError("Each numeric profile needs a line with its name and a line with every value.")
        return pd.DataFrame(profiles, dtype=object)
    sizes = lines[0].split()[:2] if len(lines) >= 3 else []
    if len(sizes) < 2 or not all(map(str.isdecimal, sizes)) or not lines[1].startswith("#"):
        raise InputError("A CLS file has three lines: the counts, '#' with the class names, and the labels.")
    names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    seen = list(dict.fromkeys(labels))
    if len(labels) != int(sizes[0]):
        raise InputError(f"Line 1 promises {sizes[0]} samples, but there are {len(labels)} labels.")
    if not set(seen) <= set(names):
        if len(seen) != len(names):
            raise InputError(f"Line 2 names the classes {some(names)}, but the labels are {some(seen)}.")
        meaning = dict(zip(seen, names, strict=True))
        labels = [meaning[label] for label in labels]
    return pd.DataFrame({"class": labels}, dtype=object)
