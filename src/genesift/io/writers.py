"""Tables as CSV, and records as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.io.cells import is_number


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with its index if that is named, so that a spreadsheet runs no text as a formula."""
    table = table.reset_index(drop=not any(table.index.names))
    for title in table.columns:
        if not pd.api.types.is_numeric_dtype(table[title]):
            table[title] = table[title].astype(object).map(_as_text)
    table.rename(columns=_as_text).to_csv(path, index=False, lineterminator="\n")


def write_json(value: Any, path: Path) -> None:
    path.write_text(json.dumps(_plain(value), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and not is_number(cell)
    return f"'{cell}" if is_formula else cell


def _plain(value: Any) -> Any:
    """Strict JSON, which has no NaN."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)
