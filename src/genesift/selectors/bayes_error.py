"""Selection by a bound on the Bayes error, which sees gene pairs as well as single genes."""

from math import comb
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from genesift.aliases import Floats
from genesift.inference.gene_search import Recipe, Search, best_size
from genesift.inference.pair_fdr import q_values
from genesift.inference.pair_screen import DEPTH, PairScreen, can_correlate
from genesift.inference.runtime import on_device
from genesift.models.bhattacharyya import error_bound
from genesift.notices import InputError, warn
from genesift.selectors.base import TwoClassMixin
from genesift.selectors.constraints import Interval, StrOptions
from genesift.selectors.contrast import Contrast
from genesift.selectors.inner_folds import Folds, stratified_folds
from genesift.selectors.pairs import SCREEN_CONSTRAINTS, count_permutations, nothing_to_screen
from genesift.selectors.predictors import Predictor, Quadratic, both_classes
from genesift.selectors.ranker import CRITERIA, GENE_COUNT, TwoClassRanker

INNER_FOLDS = 5
SIZE_WITHOUT_FOLDS = 10
MOST_GENES = 5000
MOST_PAIRS = {"shrinkage": 1000, "pca": 100}  # the eliminations take cubic and quintic time in the pool


class BayesErrorSelector(TwoClassMixin, TwoClassRanker):
    """Rank genes by backward elimination on the Bhattacharyya distance, and classify with the best.

    The pool is the 50 best genes of the t-test and the genes of pairs whose correlation differs between
    the classes. Give X as measured, **not** standardised: that would hide a floor from the pair screen.

    Parameters
    ----------
    n_genes : how many to select; "auto" chooses by five inner folds.
    criterion : how covariances are made invertible: "shrinkage", or "pca" as published.
    correlation : "spearman", or "pearson" as published.
    fdr : the Benjamini-Hochberg level at which a pair becomes a candidate.
    max_pairs : the most candidate pairs to take; 0 skips the screen.
    permutations : how many give the candidates their q; "auto" takes 2 / `fdr` − 1, and at least 39.
        0 leaves q empty and changes nothing else, which suits cross-validation.
    device : "auto", "cpu" or "gpu".
    random_state : seeds the inner folds and the permutations. The ranking depends on neither.

    Attributes
    ----------
    pairs_ : the candidate pairs, strongest first. Only those with a small `q` are discoveries.
    n_genes_ : the number of genes selected.
    distances_, bound_ : the distance, and the bound on the Bayes error, for the best gene, the best two,
        and so on through the pool. Both come from the training samples, and so are optimistic.
    cv_errors_, cv_brier_ : the inner folds' error rate and Brier score for the same sizes, or None.
    classifier_ : the quadratic classifier, as arrays over the selected genes in the order of the ranking.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SCREEN_CONSTRAINTS,
        "n_genes": [GENE_COUNT, StrOptions({"auto"})],
        "criterion": [CRITERIA],
        "max_pairs": [Interval(Integral, 0, None, closed="left")],
        "permutations": [Interval(Integral, 0, None, closed="left"), StrOptions({"auto"})],
    }

    def __init__(
        self,
        n_genes: int | str = "auto",
        *,
        criterion: str = "shrinkage",
        correlation: str = "spearman",
        fdr: float = 0.05,
        max_pairs: int = 25,
        permutations: int | str = "auto",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_genes = n_genes
        self.criterion = criterion
        self.correlation = correlation
        self.fdr = fdr
        self.max_pairs = max_pairs
        self.permutations = permutations
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` (such as patients) stay together in the inner folds, and the permutations respect them."""
        study = self._begin_fit(X, y, groups=groups)
        contrast = Contrast.of(study, self.correlation)
        self._refuse_excess(len(contrast.names))
        permutations = count_permutations(self.permutations, self.fdr)
        recipe = Recipe(self.criterion, self.fdr, self.max_pairs)
        with on_device(self.device, contrast.data.values.size):
            found = recipe.search(contrast.data, contrast.positive)
            self._report_screen(contrast, found)
            self._rank_by_search(contrast, found)
            self._list_pairs(contrast, found, permutations)
            self.n_genes_ = min(self._choose_size(contrast, recipe), len(found.order))
        self.bound_ = error_bound(found.distances, contrast.positive)
        self.classifier_ = found.classifier(contrast.data.values.T, contrast.positive, self.n_genes_)
        self.support_ = self._top(self.n_genes_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of `classes_[1]`."""
        columns = self.predictor().columns
        return self.classifier_.log_odds(self.aligned(X, self.support_)[:, columns])

    def predictor(self) -> Predictor:
        """All that predicting needs, as arrays."""
        check_is_fitted(self)
        return Predictor.of(Quadratic(**vars(self.classifier_)), self.gene_order()[: self.n_genes_])

    def predict_proba(self, X: Any) -> Floats:
        return both_classes(self._predictions(X))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"pairs": self.pairs_}

    def details(self) -> dict[str, Any]:
        size = "a ranking cut" if self.cv_errors_ is None else "the fewest that predict best in inner folds"
        q = self.pairs_["q"]
        return {
            "selection": f"the top {self.n_genes_} by backward elimination, {size}",
            "n_genes": self.n_genes_,
            "pool_genes": len(self.distances_),
            "pairs_tested": self.n_pairs_tested_,
            "candidate_pairs": len(q),
            "significant_pairs": None if q.isna().any() else int((q <= self.fdr).sum()),
            "permutations": self.n_permutations_,
            "correlation_classes": {"r_0": str(self.classes_[0]), "r_1": str(self.classes_[1])},
        }

    def _summary_columns(self) -> dict[str, ArrayLike]:
        return {**super()._summary_columns(), "partner": self.partners_}

    def _refuse_excess(self, n_varying: int) -> None:
        if self.max_pairs > (most := MOST_PAIRS[self.criterion]) and n_varying > 2 * most:
            raise InputError(
                f"max_pairs={self.max_pairs:,} is more than the {self.criterion} elimination can take. "
                f"Use at most {most:,}; differential_correlation lists any number of pairs."
            )
        if not isinstance(self.n_genes, str) and min(self.n_genes, n_varying) > MOST_GENES:
            raise InputError(f"The quadratic classifier takes at most {MOST_GENES:,} genes. Lower `n_genes`.")

    def _report_screen(self, contrast: Contrast, found: Search) -> None:
        self.n_pairs_tested_ = comb(len(found.screened), 2)
        if self.max_pairs == 0 or len(contrast.names) < 2:
            return
        if not can_correlate(contrast.positive):
            warn(f"{contrast.too_small_to_correlate()} Only the t-test's genes were considered.")
            return
        self.changes_ += contrast.unscreened(found.screened)
        if self.n_pairs_tested_ == 0:
            warn(f"{nothing_to_screen(self.correlation)} Only the t-test's genes were considered.")

    def _list_pairs(self, contrast: Contrast, found: Search, permutations: int) -> None:
        q = np.full(len(found.candidates), np.nan)
        self.n_permutations_ = int(permutations) if len(q) else 0
        if self.n_permutations_:
            # q is a minimum over weaker pairs too, so it needs a longer list than the candidates.
            depth = max(DEPTH, self.max_pairs)
            strongest = PairScreen(contrast.data, contrast.positive).strongest(depth, depth)
            shuffles = contrast.shuffles(permutations, check_random_state(self.random_state))
            q = q_values(contrast.data, strongest, shuffles)[: len(q)]
        self.pairs_ = contrast.pair_table(found.candidates, q)
        self.partners_ = np.full(self.n_features_in_, None, object)
        linked = np.array([found.links.first, found.links.second])
        self.partners_[contrast.columns[linked]] = contrast.names.to_numpy(object)[linked[::-1]]

    def _choose_size(self, contrast: Contrast, recipe: Recipe) -> int:
        self.cv_errors_: Floats | None = None
        self.cv_brier_: Floats | None = None
        if not isinstance(self.n_genes, str):
            return int(self.n_genes)
        if not (folds := self._inner_folds(contrast)):
            warn(
                "A class has too few samples, or groups, for inner folds to choose the number of genes, "
                f"so the best {SIZE_WITHOUT_FOLDS} were selected. Set `n_genes` for another number."
            )
            return SIZE_WITHOUT_FOLDS
        errors = recipe.errors_by_size(contrast.data, contrast.positive, folds, len(self.distances_))
        self.cv_errors_, self.cv_brier_ = errors
        return best_size(errors[1], len(contrast.positive))

    def _inner_folds(self, contrast: Contrast) -> Folds:
        """Only those that leave both classes to train on."""
        folds = stratified_folds(contrast.positive, contrast.groups, INNER_FOLDS, 3, self.random_state)
        return [
            (train, test) for train, test in folds if len(test) and len(set(contrast.positive[train])) == 2
        ]
