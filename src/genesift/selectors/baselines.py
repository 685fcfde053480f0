"""Selectors that rank genes for two classes: their common base, and the two baselines."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import ClassifierTags, Tags

from genesift.inference.gene_search import POOL_BY_T_TEST, Recipe, Search, rank_by_t
from genesift.inference.runtime import on_device
from genesift.models.bhattacharyya import t_statistics
from genesift.models.correlation import Floats
from genesift.selectors.base import RANKING_CUT, GeneSelector
from genesift.selectors.constraints import DEVICE, Interval, StrOptions
from genesift.selectors.contrast import Contrast

GENE_COUNT = Interval(Integral, 1, None, closed="left")
CRITERIA = StrOptions({"shrinkage", "pca"})


class TwoClassRanker(GeneSelector):
    """Base of the selectors that put the genes in a strict order.

    Attributes
    ----------
    ranking_ : the rank of each gene in column order, 1 for the best, as in scikit-learn's RFE.
    t_ : Student's t of each gene, positive where `classes_[1]` is higher.
    """

    def _set_ranking(self, contrast: Contrast, order: NDArray[np.intp], scores: Floats, t: Floats) -> None:
        """`scores` go with the first genes of `order`; later genes score 0, and constant ones come last."""
        self.classes_ = contrast.classes
        self.scores_, self.t_ = np.zeros((2, self.n_features_in_))
        best = contrast.columns[order]
        self.scores_[best[: len(scores)]], self.t_[contrast.columns] = scores, t
        constant = np.flatnonzero(self.scaling_.constant)
        by_name = constant[np.argsort(self.genes_[constant].astype(str))]
        self.ranking_ = np.argsort(np.r_[best, by_name]) + 1

    def _rank_by_search(self, contrast: Contrast, found: Search) -> None:
        """A gene's score is the distance lost if it and every gene below it are removed."""
        # The published criterion can rise when a gene is removed; a score must still follow the ranking.
        costs = np.diff(found.distances, prepend=0.0).clip(0)
        self._set_ranking(contrast, found.order, costs[::-1].cumsum()[::-1], found.t)
        self.distances_ = found.distances

    def _ranking(self) -> NDArray[np.intp]:
        return np.argsort(self.ranking_)

    def _summary_columns(self) -> dict[str, ArrayLike]:
        return {"t": self.t_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class TTestSelector(TwoClassRanker):
    """Rank genes one by one, by the size of Student's two-sample t.

    Parameters
    ----------
    n_genes : how many to select; 50 if None.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"n_genes": [GENE_COUNT, None]}

    def __init__(self, n_genes: int | None = None) -> None:
        self.n_genes = n_genes

    def fit(self, X: Any, y: Any) -> Self:
        contrast = Contrast.of(self._begin_fit(X, y))
        t = t_statistics(contrast.data.values.T, contrast.positive)
        order = rank_by_t(t)
        self._set_ranking(contrast, order, np.minimum.accumulate(np.abs(t[order])), t)
        self.support_ = self._top(self.n_genes or RANKING_CUT)
        return self

    def details(self) -> dict[str, Any]:
        return {"selection": f"the top {self.support_.sum()} by |t|, a ranking cut and not a discovery"}


class MahalanobisSelector(TwoClassRanker):
    """Rank the 50 best genes of the t-test by backward elimination on the Mahalanobis distance.

    Parameters
    ----------
    n_genes : how many to select; 50 if None, which are the t-test's genes in another order.
    criterion : how the covariance is made invertible: "shrinkage", or "pca" as published.
    device : "auto", "cpu" or "gpu".

    Attributes
    ----------
    distances_ : an eighth of the squared distance for the best gene, the best two, and so on.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_genes": [GENE_COUNT, None],
        "criterion": [CRITERIA],
        "device": [DEVICE],
    }

    def __init__(
        self, n_genes: int | None = None, *, criterion: str = "shrinkage", device: str = "auto"
    ) -> None:
        self.n_genes = n_genes
        self.criterion = criterion
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        contrast = Contrast.of(self._begin_fit(X, y))
        recipe = Recipe(self.criterion, means_only=True)
        with on_device(self.device):
            self._rank_by_search(contrast, recipe.search(contrast.data, contrast.positive))
        self.support_ = self._top(self.n_genes or RANKING_CUT)
        return self

    def details(self) -> dict[str, Any]:
        return {
            "selection": f"the top {self.support_.sum()} by elimination among the t-test's best "
            f"{POOL_BY_T_TEST}, a ranking cut and not a discovery"
        }
