"""A study's outcome as numbers, or as times and events."""

import numpy as np
import pandas as pd

from genesift.aliases import Floats
from genesift.notices import InputError, some
from genesift.selectors.study import Study


def numeric_outcome(study: Study) -> Floats:
    """A number for each sample or, for survival, the columns time and event."""
    if study.y.ndim == 1:
        return _varying(_numbers(study.y, study.samples, "outcome"))
    times, events = (
        _numbers(study.y[:, at], study.samples, what) for at, what in enumerate(("time", "event"))
    )
    if not np.isin(events, (0, 1)).all():
        raise InputError(
            f"An event is 1 (it happened) or 0 (censored), but the values are {some(np.unique(events))}."
        )
    if events.sum() < 2:
        raise InputError(f"A survival model needs at least 2 events, but there are {events.sum():.0f}.")
    if (times <= 0).any():
        raise InputError(
            f"Times must be above 0, but those of {some(study.samples[times <= 0])} are not. "
            "Remove these samples, or give them half the smallest unit of time."
        )
    return np.c_[_varying(times), events]


def _varying(values: Floats) -> Floats:
    if np.ptp(values) == 0:
        raise InputError("The outcome is the same in every sample, so there is nothing to explain.")
    return values


def _numbers(column: np.ndarray, samples: pd.Index, what: str) -> Floats:
    values = np.asarray(pd.to_numeric(column, errors="coerce"), dtype=np.float64)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise InputError(
            f"The {what} must be a finite number, but sample {samples[bad[0]]} has {column[bad[0]]} "
            "(text or infinity). For two classes, use a classifier such as BayesianClassifier."
        )
    return values
