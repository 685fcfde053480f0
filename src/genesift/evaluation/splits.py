"""Which samples train and which test."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from genesift.evaluation.cohort import Cohort, Rows
from genesift.names import locate
from genesift.notices import InputError, some

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows
    repeat: int = 0
    fold: int = 0


@dataclass(frozen=True)
class Design:
    """`inflation` multiplies a score's variance over samples, to allow for overlapping training sets."""

    splits: list[Split]
    description: str
    inflation: float

    @property
    def trained(self) -> float:
        """The share of the samples that a fold learns from. With a fixed test set, there is no larger fit."""
        sizes = np.sum([(len(split.train), len(split.test)) for split in self.splits], axis=0)
        return sizes[0] / sizes.sum() if len(self.splits) > 1 else 1.0

    @property
    def score_inflation(self) -> float:
        """One unit more after cross-validation, as the fit to all samples has luck of its own.

        A verdict is about methods and not about that one fit, so differences do without it.
        """
        return self.inflation + (len(self.splits) > 1)


def make_design(cohort: Cohort, folds: Any, repeats: int, test: Any, seed: int) -> Design:
    if not (isinstance(repeats, Integral) and 1 <= repeats <= 1000):
        raise InputError(f"repeats must be a whole number from 1 to 1,000, not {repeats!r}.")
    if test is not None:
        if folds is not None or repeats != 1:
            raise InputError("A fixed test set has no folds or repeats. Leave those out.")
        design = _fixed(cohort, test)
    else:
        design = _cross_validation(cohort, DEFAULT_FOLDS if folds is None else folds, repeats, seed)
    for split in design.splits:
        counts = np.bincount(cohort.strata[split.train], minlength=2)
        if {"classes": counts.min(), "survival": counts[1], "number": counts[0]}[cohort.kind] < 2:
            what = {"classes": "samples of a class", "survival": "events", "number": "samples"}[cohort.kind]
            raise InputError(
                f"A training set would have fewer than 2 {what}. Use more samples or more folds."
            )
    return design


def deal(strata: Rows, units: Rows, count: int, rng: np.random.Generator) -> Rows:
    """A fold for each sample. Units stay whole, and each goes where its strata are scarcest."""
    units = pd.factorize(units)[0]
    content = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(content, (units, strata), 1)
    order = rng.permutation(len(content))
    order = order[np.argsort(-content[order].sum(axis=1), kind="stable")]
    shares = content / np.maximum(content.sum(axis=0), 1)
    held, sizes, fold_of = (
        np.zeros((count, content.shape[1])),
        np.zeros(count),
        np.empty(len(content), np.intp),
    )
    for unit in order:
        fold = fold_of[unit] = np.lexsort((sizes, (held @ shares[unit]).round(12)))[0]
        held[fold] += shares[unit]
        sizes[fold] += content[unit].sum()
    return fold_of[units]


def _cross_validation(cohort: Cohort, folds: Any, repeats: int, seed: int) -> Design:
    n_units, unit = cohort.units.max() + 1, "sample" if cohort.groups is None else "group"
    count = n_units if folds == "loo" else folds
    if not (isinstance(count, Integral) and 2 <= int(count) <= n_units):
        raise InputError(f"folds must be 'loo' or a number from 2 to {n_units} (the {unit}s), not {folds!r}.")
    count = int(count)
    if count == n_units and repeats > 1:
        raise InputError("Leave-one-out is the same every time, so it cannot be repeated.")
    splits = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        fold_of = cohort.units if count == n_units else deal(cohort.strata, cohort.units, count, rng)
        splits += [
            Split(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold), repeat, fold)
            for fold in range(count)
        ]
    description = f"{'' if cohort.groups is None else 'grouped '}{count}-fold cross-validation"
    if count == n_units:
        description = f"leave-one-{unit}-out cross-validation"
    # Nadeau and Bengio's 1/k + 1/(k - 1), as a multiple of the 1/k of independent folds.
    return Design(
        splits, description + f", repeated {repeats} times" * (repeats > 1), 1 + count / (count - 1)
    )


def _is_named(mask: pd.Series, cohort: Cohort) -> bool:
    """Pandas' default numbering is no name, unless X has numbers for names too."""
    is_numbered = mask.index.equals(pd.RangeIndex(cohort.n_given))
    return not is_numbered or (cohort.labelled and cohort.genes.index.isin(mask.index).all())


def _fixed(cohort: Cohort, test: Any) -> Design:
    samples, given = cohort.genes.index, np.asarray(test)
    if given.dtype.kind in "iuf" and given.size > 2 and np.isin(given, (0, 1)).all():
        given = given.astype(bool)  # as names, these would be the first two samples over and over
    if given.dtype == bool and not (isinstance(test, pd.Series) and _is_named(test, cohort)):
        if given.ndim != 1 or len(given) != cohort.n_given:
            raise InputError("As a mask, `test` needs one value for each row of X.")
        held = given[cohort.given_rows]
    else:
        names = list(dict.fromkeys(test.index[given] if given.dtype == bool else np.ravel(given).tolist()))
        dropped = {name for change in cohort.changes for name in change.names}
        position = locate(names, samples)
        if absent := [n for n, at in zip(names, position, strict=True) if at < 0 and str(n) not in dropped]:
            raise InputError(f"`test` names samples that X lacks: {some(absent)}.")
        held = np.isin(np.arange(len(samples)), position)
    if held.sum() < 2 or held.all():
        raise InputError(
            f"The test set has {held.sum()} of {len(held)} samples. Give it 2 or more, but not all."
        )
    if (shared := held & np.isin(cohort.units, cohort.units[~held])).any():
        raise InputError(
            f"These test samples share a group with training samples: {some(samples[shared])}. "
            "Put each group on one side."
        )
    split = Split(np.flatnonzero(~held), np.flatnonzero(held))
    return Design([split], f"a fixed test set of {held.sum()} samples", 1.0)
