"""The whole search: a pool of candidate genes, its elimination, and the error of each size in folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from genesift.aliases import Floats
from genesift.inference.elimination import eliminate_pca, eliminate_shrunk
from genesift.inference.lockstep import side_by_side
from genesift.inference.pair_screen import PairData, Pairs, PairScreen
from genesift.models.bhattacharyya import GaussianClasses, t_statistics
from genesift.models.correlation import Mask

POOL_BY_T_TEST = 50
NEGLIGIBLE_ERRORS = 0.1  # Brier scores closer than this many misclassified samples count as equal

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Search:
    """The result on one training set."""

    order: Numbers  # every gene, best first: the pool by elimination, then the rest by |t|
    distances: Floats  # B of the pool's first gene, its first two, and so on
    t: Floats
    candidates: Pairs
    links: Pairs  # the disjoint candidates that shape the covariances, correlations discounted
    screened: Numbers  # the genes whose pairs were tested

    def classifier(self, X: Floats, positive: Mask, n_genes: int) -> GaussianClasses:
        """On the first genes of the order."""
        return _fit_classes(X, positive, self.order[:n_genes], self.links)


@dataclass(frozen=True)
class Recipe:
    """The settings of a search. With `means_only`, B has only its Mahalanobis term."""

    criterion: str
    fdr: float = 0.05
    max_pairs: int = 0
    means_only: bool = False

    def search(self, data: PairData, positive: Mask) -> Search:
        X = data.values.T
        candidates = links = Pairs.none()
        screened = np.empty(0, np.intp)
        if self.max_pairs > 0:
            screen = PairScreen(data, positive)
            candidates, screened = screen.candidates(self.fdr, self.max_pairs), screen.genes
            links = discounted_links(candidates, screen.n_tested)

        t = t_statistics(X, positive)
        by_t = rank_by_t(t)
        in_pool = np.isin(by_t, np.r_[by_t[:POOL_BY_T_TEST], candidates.first, candidates.second])
        pool = by_t[in_pool]
        if self.criterion == "pca":
            order, distances = eliminate_pca(X[:, pool], positive, self.means_only)
        else:
            order, distances = eliminate_shrunk(_fit_classes(X, positive, pool, links), self.means_only)
        return Search(np.r_[pool[order], by_t[~in_pool]], distances, t, candidates, links, screened)

    def errors_by_size(
        self, data: PairData, positive: Mask, folds: Sequence[tuple[Numbers, Numbers]], largest: int
    ) -> tuple[Floats, Floats]:
        """Held-out error rate and Brier score of 1 to `largest` genes, searching anew in every fold."""

        def held_out(fold: tuple[Numbers, Numbers]) -> Floats:
            train, test = fold
            training = data.subset(train)
            found = self.search(training, positive[train])
            classes = found.classifier(training.values.T, positive[train], largest)
            return classes.nested_log_odds(data.values[np.ix_(found.order[:largest], test)].T)

        odds = np.vstack(list(side_by_side(held_out, folds)))
        labels = np.vstack([positive[test, None] for _, test in folds])
        return ((odds > 0) != labels).mean(axis=0), ((expit(odds) - labels) ** 2).mean(axis=0)


def rank_by_t(t: Floats) -> Numbers:
    """Largest |t| first. Rounding lets ties, which go by gene number, survive a change of unit."""
    return np.argsort(-np.abs(t).round(10), kind="stable")


def best_size(brier: Floats, n_samples: int) -> int:
    """The fewest genes that do as well as any number. Error counts are too coarse to choose by."""
    return 1 + int(np.argmax(brier <= brier.min() + NEGLIGIBLE_ERRORS / n_samples))


def discounted_links(candidates: Pairs, n_tested: int) -> Pairs:
    """A greedy set of disjoint pairs, their correlations times √max(0, 1 − 2 log M / z²).

    The best of M pairs reaches z² ≈ 2 log M by chance, so only the excess is believed.
    """
    taken: set[int] = set()
    disjoint = []
    for place, genes in enumerate(zip(candidates.first, candidates.second, strict=True)):
        if taken.isdisjoint(genes) and candidates.z[place] ** 2 > 2 * np.log(n_tested):
            taken.update(genes)
            disjoint.append(place)
    links = candidates[disjoint]
    discount = np.sqrt(1 - 2 * np.log(max(n_tested, 1)) / links.z**2)
    return Pairs(links.first, links.second, links.r_0 * discount, links.r_1 * discount, links.z)


def _fit_classes(X: Floats, positive: Mask, genes: Numbers, links: Pairs) -> GaussianClasses:
    place = np.full(X.shape[1], -1)
    place[genes] = np.arange(len(genes))
    inside = links[(place[links.first] >= 0) & (place[links.second] >= 0)]
    first, second = place[inside.first], place[inside.second]
    targets = np.array([np.eye(len(genes))] * 2)
    targets[:, first, second] = targets[:, second, first] = inside.r_0, inside.r_1
    return GaussianClasses.fit(X[:, genes], positive, targets)
