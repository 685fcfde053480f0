"""The folds in which a classifier tunes itself."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

Folds = list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def stratified_folds(y: NDArray[Any], groups: Any, most: int, least: int, random_state: Any) -> Folds:
    """Up to `most` folds that keep groups together; none if a class has under `least` samples or groups."""
    units = np.arange(len(y)) if groups is None else pd.factorize(groups)[0]
    count = min(most, *(len(set(units[y == label])) for label in np.unique(y)))
    if count < least:
        return []
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    folds = splitter(count, shuffle=True, random_state=random_state)
    return list(folds.split(units, y, None if groups is None else units))
