"""Scores of held-out predictions, each with every prediction's influence on it, and the intervals from those.

A score's variance is the sum, over independent samples or groups, of their squared influence. The same
holds for the difference of two scores, which makes comparisons paired.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from genesift.aliases import Floats
from genesift.evaluation.cohort import Cohort, Rows
from genesift.selectors.survival import ordered_pairs

MAIN_SCORE = {"classes": "auc", "number": "mse", "survival": "c_index"}
SCORE_NAMES = {"auc": "AUC", "mse": "mean squared error", "c_index": "Harrell's C"}
LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Floats  # of each unit that was tested
    shape: Literal["share", "loss", "gain", "r2"]  # gain: a loss with its sign changed
    most_trials: float = np.inf  # a share is never known better than from this many coin tosses

    def interval(self, inflation: float, level: float, trained: float = 1.0) -> tuple[float, float]:
        """`trained` is the share of the samples that a fold learns from. A fit to all may lose less."""
        variance = inflation * _variance(self.influence)
        if self.shape == "share":
            # Wilson's interval, which keeps a width when every sample is right.
            reach = stdtrit(len(self.influence) - 1, (1 + level) / 2)
            spread = self.value * (1 - self.value)
            trials = min(spread / variance if spread * variance > 0 else np.inf, self.most_trials / inflation)
            pull = reach**2 / trials
            half = np.sqrt(pull * spread + pull**2 / 4)
            low, high = (self.value + pull / 2 + np.array([-half, half])) / (1 + pull)
            high = 1 - (1 - high) * np.clip(2 * (1 - high), 0, 1) ** (1 / trained - 1)
            return np.clip(low, 0, self.value), np.clip(high, self.value, 1)
        # Losses are skewed, so their intervals are symmetric in the logarithm.
        origin = 1.0 if self.shape == "r2" else 0.0
        size = self.value - origin
        factor = np.exp(_quantile(self.influence, level) * np.sqrt(variance) / abs(size)) if size else 1.0
        best = size / factor
        # What is left unexplained shrinks only if something is explained at all.
        best *= min(abs(best), 1) ** (1 / trained - 1) if self.shape == "r2" else trained
        low, high = sorted([origin + best, origin + size * factor])
        return low, high

    def minus(self, other: Estimate, inflation: float, level: float) -> tuple[float, float, float]:
        """The paired difference and the ends of its interval."""
        influence, difference = self.influence - other.influence, self.value - other.value
        if np.abs([difference, *influence]).max() <= 1e-12 * abs(self.value):
            return 0.0, 0.0, 0.0  # the same predictions: rounding must not give a verdict
        half = _quantile(influence, level) * np.sqrt(inflation * _variance(influence))
        return difference, difference - half, difference + half


def estimate_scores(cohort: Cohort, held_out: pd.DataFrame, *, pooled: bool = False) -> dict[str, Estimate]:
    """`held_out` has the columns row, repeat, fold, draw, prediction, decision and probability.

    AUC and C compare samples that one fit predicted, unless `pooled`.
    """
    rows, predicted = held_out["row"].to_numpy(), held_out["prediction"].to_numpy()
    y, units = cohort.target[rows], np.unique(cohort.units[rows], return_inverse=True)[1]
    n_units = units.max() + 1

    def estimate(value: float, influence: Floats, shape: str, most_trials: float = np.inf) -> Estimate:
        return Estimate(float(value), np.bincount(units, influence), shape, most_trials)  # type: ignore[arg-type]

    def mean(values: Floats) -> tuple[float, Floats]:
        return values.mean(), (values - values.mean()) / len(values)

    if cohort.kind == "number":
        errors, spread = (y - predicted) ** 2, (y - y.mean()) ** 2
        total = spread.sum() or np.nan
        unexplained = errors.sum() / total
        return {
            "mse": estimate(*mean(errors), "loss"),
            "r2": estimate(1 - unexplained, (unexplained * spread - errors) / total, "r2"),
        }
    blocks = list(held_out.groupby(["repeat", "draw"] + ["fold"] * (not pooled)).indices.values())
    if cohort.kind == "survival":
        trials = min(n_units, 4 * len(set(units[y[:, 1] > 0])))
        return {"c_index": estimate(*_concordance(y[:, 0], y[:, 1], predicted, blocks), "share", trials or 1)}

    right, positive = (predicted == y).astype(float), y > 0
    counts = [len(set(units[side])) for side in (positive, ~positive)]
    trials = min(n_units, 4 * counts[0] * counts[1] / sum(counts)) or 1
    balanced, influence = 0.0 if all(counts) else np.nan, np.zeros(len(y))
    for side in (positive, ~positive) if all(counts) else ():
        recall, influence[side] = mean(right[side] / 2)
        balanced += recall
    chance = np.where(positive, held_out["probability"], 1 - held_out["probability"])
    # The AUC is the concordance of a study in which every negative comes first.
    auc = _concordance(y, 1 - y, held_out["decision"].to_numpy(), blocks)
    return {
        "auc": estimate(*auc, "share", trials),
        "accuracy": estimate(*mean(right), "share", n_units),
        "balanced_accuracy": estimate(balanced, influence, "share", trials),
        "log_score": estimate(*mean(np.log(np.maximum(chance, LEAST_PROBABILITY))), "gain"),
    }


def stability(selected: np.ndarray) -> float:
    """Of selections (fits × genes), after Nogueira and others (2018): 1 if all agree, 0 for random ones."""
    share = selected.mean()
    if len(selected) < 2 or share in (0, 1):
        return np.nan
    return float(1 - selected.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def _concordance(time: Floats, event: Floats, predicted: Floats, blocks: list[Rows]) -> tuple[float, Floats]:
    pairs, agreeing = np.zeros((2, len(time)))
    for block in blocks:
        known, agreement = ordered_pairs(time[block], event[block], predicted[block])
        for total, table in ((pairs, known), (agreeing, known * agreement)):
            total[block] += table.sum(axis=0)
            total[block[event[block] > 0]] += table.sum(axis=1)
    n_pairs = pairs.sum() / 2 or np.nan
    value = agreeing.sum() / 2 / n_pairs
    return value, (agreeing - value * pairs) / n_pairs


def _variance(influence: Floats) -> float:
    return influence @ influence * len(influence) / (len(influence) - 1) if len(influence) > 1 else np.nan


def _quantile(influence: Floats, level: float) -> float:
    """Student's, with Satterthwaite's degrees of freedom: few, if a few samples carry the variance."""
    squares = influence**2
    scatter = np.sum((squares - squares.mean()) ** 2)
    freedom = min(2 * squares.sum() ** 2 / scatter if scatter > 0 else np.inf, len(influence) - 1)
    return stdtrit(freedom, (1 + level) / 2)
