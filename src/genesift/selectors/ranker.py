"""The base of the selectors that rank genes for two classes."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import ClassifierTags, Tags

from genesift.aliases import Floats
from genesift.inference.gene_search import Search
from genesift.names import sort_keys
from genesift.selectors.base import GeneSelector
from genesift.selectors.constraints import Interval, StrOptions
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
        by_name = constant[np.argsort(sort_keys(self.genes_[constant]))]
        self.ranking_ = np.argsort(np.r_[best, by_name]) + 1

    def _rank_by_search(self, contrast: Contrast, found: Search) -> None:
        """A gene's score is the distance lost if it and every gene below it are removed."""
        # The published criterion can rise when a gene is removed; a score must still follow the ranking.
        costs = np.diff(found.distances, prepend=0.0).clip(0)
        self._set_ranking(contrast, found.order, costs[::-1].cumsum()[::-1], found.t)
        self.distances_ = found.distances

    def gene_order(self) -> NDArray[np.intp]:
        return np.argsort(self.ranking_)

    def _summary_columns(self) -> dict[str, ArrayLike]:
        return {"t": self.t_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
