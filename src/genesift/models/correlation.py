"""Within-class correlations as inner products, and Fisher's z for their difference between two classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genesift.aliases import Floats

Mask = NDArray[np.bool_]

SMALLEST_CLASS = 5
TIED_SHARE = 0.25
RANK_VARIANCE = 1.06  # of atanh of a rank correlation, relative to Pearson's (Fieller and others, 1957)
NEARLY_ONE = 1 - 1e-7  # keeps atanh finite for duplicated genes


@dataclass(frozen=True)
class ClassProfiles:
    """The genes of one class as unit vectors, so that an inner product is a correlation."""

    vectors: Floats  # genes × samples
    usable: Mask
    limit: float  # correlations are clipped to ± this
    variance: float  # of atanh of a correlation

    def correlations(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> Floats:
        products = np.empty(len(first))
        step = max(1, 2**16 // self.vectors.shape[1])  # the gathered rows stay in the cache
        for start in range(0, len(first), step):
            part = slice(start, start + step)
            products[part] = np.einsum("ij,ij->i", self.vectors[first[part]], self.vectors[second[part]])
        return products.clip(-self.limit, self.limit)


def pearson_profiles(values: Floats, floored: Mask) -> ClassProfiles:
    """As published: the values themselves (genes × samples), of every gene that varies, floored or not."""
    centred = values - values.mean(axis=1, keepdims=True)
    varies = np.ptp(values, axis=1) > 0
    return ClassProfiles(_normalise(centred), varies, NEARLY_ONE, 1 / (values.shape[1] - 3))


def spearman_profiles(values: Floats, floored: Mask) -> ClassProfiles:
    """Ranks, without the genes that are tied or floored in over a quarter of the class."""
    n_samples = values.shape[1]
    ranks, largest_tie = _centred_ranks(values)
    usable = np.maximum(largest_tie, np.count_nonzero(floored, axis=1)) <= TIED_SHARE * n_samples
    return ClassProfiles(_normalise(ranks), usable, 1 - 1.5 / n_samples, RANK_VARIANCE / (n_samples - 3))


PROFILES = {"spearman": spearman_profiles, "pearson": pearson_profiles}


def at_floor(X: Floats) -> Mask:
    """Which values (samples × genes, as given) sit at their sample's floor.

    Every sample has a lowest value; it is a floor only if several genes share it.
    """
    lowest = np.fmin.reduce(X, axis=1, keepdims=True, initial=np.inf) == X
    return lowest & (np.count_nonzero(lowest, axis=1, keepdims=True) > 1)


def _centred_ranks(values: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Each row's mid-ranks less their mean, and the size of its largest tie, both from one sort."""
    n_genes, n_samples = values.shape
    order = np.argsort(values, axis=1)
    order += np.arange(n_genes)[:, None] * n_samples
    ordered = values.take(order)
    positions = np.arange(n_samples) - (n_samples - 1) / 2
    ranks = np.empty(values.shape)
    ranks.ravel()[order] = positions

    starts_run = np.ones(values.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts_run[:, 1:])
    tied = np.flatnonzero(~starts_run.all(axis=1))
    starts = np.flatnonzero(starts_run[tied])
    lengths = np.diff(starts, append=len(tied) * n_samples)
    column = starts % n_samples
    ranks.ravel()[order[tied].ravel()] = np.repeat(positions[column] + (lengths - 1) / 2, lengths)
    largest_tie = np.ones(n_genes, np.intp)
    largest_tie[tied] = np.maximum.reduceat(lengths, np.flatnonzero(column == 0))
    return ranks, largest_tie


def _normalise(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1.0)[:, None]
    return rows
