"""The baselines of Bayes-error selection."""

from typing import Any, ClassVar, Self

import numpy as np

from genesift.inference.gene_search import POOL_BY_T_TEST, Recipe, rank_by_t
from genesift.inference.runtime import on_device
from genesift.models.bhattacharyya import t_statistics
from genesift.selectors.base import RANKING_CUT
from genesift.selectors.constraints import DEVICE
from genesift.selectors.contrast import Contrast
from genesift.selectors.ranker import CRITERIA, GENE_COUNT, TwoClassRanker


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
        with on_device(self.device, contrast.data.values.size):
            self._rank_by_search(contrast, recipe.search(contrast.data, contrast.positive))
        self.support_ = self._top(self.n_genes or RANKING_CUT)
        return self

    def details(self) -> dict[str, Any]:
        return {
            "selection": f"the top {self.support_.sum()} by elimination among the t-test's best "
            f"{POOL_BY_T_TEST}, a ranking cut and not a discovery"
        }
