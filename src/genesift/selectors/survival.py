"""Scoring predictions of censored times."""

import numpy as np

from genesift.aliases import Floats


def ordered_pairs(time: Floats, event: Floats, predicted: Floats) -> tuple[np.ndarray, Floats]:
    """Events × samples: whether the event is known to come first, and how far the predictions agree."""
    happened = event > 0
    first = time[happened, None]
    known = (first < time) | ((first == time) & ~happened)
    return known, (1 + np.sign(predicted - predicted[happened, None])) / 2


def concordance(time: Floats, event: Floats, predicted: Floats, weights: Floats | None = None) -> float:
    """Harrell's C: of the pairs whose order of events is known, the share that is predicted rightly.

    A tie in the predictions counts half. An event precedes a censoring at the same time. NaN if no pair.
    """
    weights = np.ones(len(time)) if weights is None else weights
    known, agreement = ordered_pairs(time, event, predicted)
    known = known * np.outer(weights[event > 0], weights)
    return float(np.sum(known * agreement) / known.sum()) if known.any() else np.nan
