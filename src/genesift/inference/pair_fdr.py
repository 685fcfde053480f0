"""False discovery rates for gene pairs, from permutations of the labels."""

from collections.abc import Iterator
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import NDArray

from genesift.aliases import Floats
from genesift.inference.lockstep import WIDTH, side_by_side
from genesift.inference.pair_screen import PairData, Pairs, PairScreen
from genesift.models.correlation import Mask

FEWEST_PERMUTATIONS = 39


def permutations_for(fdr: float) -> int:
    """Enough that the lowest possible q, 1 / (permutations + 1), is at most half of `fdr`."""
    return max(FEWEST_PERMUTATIONS, ceil(2 / fdr) - 1)


def shuffled_labels(
    positive: Mask, groups: NDArray[np.intp] | None, count: int, rng: np.random.RandomState
) -> Iterator[Mask]:
    """Labellings as likely as the real one if the classes do not differ. `groups` count from 0.

    Groups that lie in one class swap labels as wholes; a group with both classes is shuffled within itself.
    """
    groups = np.arange(len(positive)) if groups is None else groups
    share = np.bincount(groups, positive) / np.bincount(groups)
    pure = (share == 0) | (share == 1)
    by_group = np.argsort(groups, kind="stable")
    for _ in range(count):
        within = np.empty_like(positive)
        within[by_group] = positive[np.lexsort((rng.random_sample(len(groups)), groups))]
        swapped = share == 1
        swapped[pure] = rng.permutation(swapped[pure])
        yield np.where(pure[groups], swapped[groups], within)


def q_values(data: PairData, pairs: Pairs, labellings: list[Mask], ceiling: float = 1.0) -> Floats:
    """The q of each of the real labels' strongest `pairs`; exact up to `ceiling`, and 1 above it.

    At a pair's strength, the false discovery rate is the mean number of pairs that reach it, over the
    shuffled labellings and the real one together, divided by the real number. q is the lowest such rate
    at that pair or any weaker one.
    """
    descending = -pairs.strength
    real = np.searchsorted(descending, descending, side="right")
    reached = real.copy()
    scale = (len(labellings) + 1) * real

    def count_reaching(weakest: float, labels: Mask) -> NDArray[np.intp]:
        counts = np.zeros(len(pairs), np.intp)
        for chance in PairScreen(data, labels).beyond(lambda: weakest):
            counts += np.bincount(np.searchsorted(descending, -chance.strength), minlength=len(pairs))
        return counts.cumsum()

    for first in range(0, len(labellings), WIDTH):
        # Counts only grow, so a rate above the ceiling stays there and needs no more counting.
        undecided = np.flatnonzero(reached / scale <= ceiling)
        if len(undecided) == 0:
            break
        count = partial(count_reaching, -descending[undecided[-1]])
        reached += sum(side_by_side(count, labellings[first : first + WIDTH]))
    rates = reached / scale
    return np.minimum.accumulate(np.where(rates <= ceiling, rates, 1.0)[::-1])[::-1]
