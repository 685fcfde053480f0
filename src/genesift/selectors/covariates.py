"""Columns of X that are not genes, and their coding as numbers."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.aliases import Floats
from genesift.names import locate
from genesift.notices import InputError, some
from genesift.selectors.study import refuse_repeats

MAX_LEVELS = 50


@dataclass(frozen=True)
class Covariates:
    """A number is one term. A category is one term for each level after the first, which is the reference."""

    levels: dict[Hashable, list[str] | None]
    positions: list[int]

    @classmethod
    def find(cls, X: Any, names: Any) -> Covariates:
        if names is None:
            return cls({}, [])
        names = list(dict.fromkeys([names] if np.isscalar(names) else names))
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
        refuse_repeats(table.columns, "column names")
        positions = locate(names, table.columns)
        if (positions < 0).any():
            absent = some(name for name, position in zip(names, positions, strict=True) if position < 0)
            raise InputError(
                f"X has no column for the covariates {absent}. Join them to X, or correct the names."
            )
        return cls({table.columns[at]: _levels(table.iloc[:, at]) for at in positions}, positions.tolist())

    def encode(self, X: Any) -> Any:
        """X with each category replaced by the number of its level."""
        categories = {name: levels for name, levels in self.levels.items() if levels is not None}
        if not categories:
            return X
        table = X.copy(deep=False) if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
        found = locate(categories, table.columns.unique())
        for (name, levels), column in zip(categories.items(), found, strict=True):
            if column >= 0:
                label = table.columns.unique()[column]
                codes, values = pd.factorize(table[label])
                numbers = np.array([locate([str(value)], levels)[0] for value in values], dtype=float)
                if (numbers < 0).any():
                    raise InputError(
                        f"The covariate {name} has the level {some(values[numbers < 0])}, which the fit "
                        f"never saw. Its levels are {some(levels, MAX_LEVELS)}."
                    )
                table[label] = np.append(numbers, np.nan)[codes]
        return table

    @property
    def terms(self) -> list[str]:
        return [
            term
            for name, levels in self.levels.items()
            for term in (
                [str(name)] if levels is None else [f"{name}: {level} vs {levels[0]}" for level in levels[1:]]
            )
        ]

    def expand(self, encoded: Floats) -> Floats:
        """The columns of `terms`, with NaN where the covariate is missing."""
        parts = [encoded[:, :0]]
        for position, levels in zip(self.positions, self.levels.values(), strict=True):
            column = encoded[:, [position]]
            if levels is not None:
                column = np.where(np.isnan(column), np.nan, column == np.arange(1, len(levels)))
            parts.append(column)
        return np.concatenate(parts, axis=1)


def _levels(column: pd.Series) -> list[str] | None:
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column):
        return None
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    seen = [str(level) for level in column.astype("category").cat.remove_unused_categories().cat.categories]
    numbers = pd.to_numeric(pd.Series(seen, dtype=object), errors="coerce").notna().to_numpy()
    if not declared and numbers.sum() > max(len(seen) / 2, 5):
        raise InputError(
            f"The covariate {column.name} holds numbers as text, or mixed with text "
            f"({some(np.array(seen)[~numbers])}). Make it numeric, with empty cells for unknown values, "
            "or give it the dtype 'category'."
        )
    # "Male" and "male " are one level.
    spellings: dict[str, str] = {}
    for level in seen:
        spellings.setdefault(level.strip().casefold(), level.strip())
    if len(spellings) > min(MAX_LEVELS, max(len(column) / 2, 2)):
        raise InputError(
            f"The covariate {column.name} has {len(spellings)} levels in {len(column)} samples, so it "
            "looks like an identifier. A category may have one level for every two samples, "
            f"and at most {MAX_LEVELS}."
        )
    return list(spellings.values())
