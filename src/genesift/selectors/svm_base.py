"""What the SVM with a given alpha and the tuned one share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from genesift.aliases import Floats
from genesift.inference.runtime import on_device
from genesift.inference.svm.certificate import null_alpha
from genesift.inference.svm.path import solve_path
from genesift.inference.svm.ridge import saturating_alpha, solve_ridge_path
from genesift.inference.svm.twins import share_among_twins
from genesift.models.svm import HingeProblem, Solution
from genesift.network.penalties import Penalty
from genesift.notices import Change, InputError, some, warn
from genesift.selectors.base import RANKING_CUT, GeneSelector, TwoClassMixin
from genesift.selectors.constraints import DEVICE, Interval, StrOptions
from genesift.selectors.predictors import Linear, Predictor
from genesift.selectors.study import Scaling, Study, two_classes
from genesift.selectors.svm_layout import DEGREE_POWERS, PENALTIES, NetworkLayout


@dataclass(frozen=True)
class Training:
    """The problem on some samples, and the way back from its solutions to the units of X."""

    problem: HingeProblem
    scaling: Scaling
    layout: NetworkLayout
    is_sparse: bool

    def default_alphas(self, count: int) -> Floats:
        top = null_alpha(self.problem) if self.is_sparse else saturating_alpha(self.problem)
        return (top or 1.0) * np.geomspace(1, 0.01 if self.is_sparse else 0.001, count)

    def solve(self, alphas: Floats, tol: float) -> Iterator[Solution]:
        return (solve_path if self.is_sparse else solve_ridge_path)(self.problem, alphas, tol)

    def coefficients(self, solutions: list[Solution]) -> tuple[Floats, Floats]:
        """One row of coefficients, and one intercept, for each solution."""
        effects = np.array([solution.effects for solution in solutions]) * self.problem.gene_weights
        coefficients = self.layout.by_column(effects) / self.scaling.deviation
        return coefficients, np.array([s.intercept for s in solutions]) - coefficients @ self.scaling.mean


class BaseSVM(TwoClassMixin, GeneSelector):
    """A linear classifier from the hinge loss and a penalty over groups of genes."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "network": "no_validation",
        "penalty": [StrOptions(set(PENALTIES))],
        "centers": "no_validation",
        "max_level": [Interval(Integral, 0, None, closed="left"), None],
        "weight": [StrOptions(set(DEGREE_POWERS))],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "tol": [Interval(Real, 1e-10, 0.1, closed="both")],
        "n_genes": [Interval(Integral, 1, None, closed="left"), None],
        "device": [DEVICE],
    }
    network: Any
    penalty: str
    centers: Any
    max_level: int | None
    weight: str
    class_weight: Any
    tol: float
    n_genes: int | None
    device: str

    def decision_function(self, X: Any) -> Floats:
        """Positive for `classes_[1]`."""
        return self._predictions(X)["decision"]

    def predictor(self) -> Predictor:
        """All that predicting needs, as arrays."""
        check_is_fitted(self)
        used = np.flatnonzero(self.coef_)
        return Predictor.of(Linear(self.scaling_.mean[used], self.coef_[used], self.intercept_), used)

    def uses_network(self) -> bool:
        self._validate_params()
        is_shaped = self.max_level is not None or self.weight != "one"
        return self.network is not None and (is_shaped or PENALTIES[self.penalty].uses_network)

    def _on_device(self) -> AbstractContextManager[Any]:
        """The solver's calls are too short to repay a GPU, so it has one only if asked."""
        return on_device(self.device, n_values=0)

    def drop_network(self) -> None:
        self.set_params(network=None, centers=None, max_level=None, weight="one")

    def subnetwork(self) -> nx.Graph:
        """The selected genes, the nodes on their routes to a centre, and the network's edges among these.

        Nodes have the attributes `selected`, `coefficient` and, under a centre, `level`.
        """
        check_is_fitted(self)
        return self._layout.subnetwork(self.support_, self.scores_, self.coef_)

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.network is None:
            return {}
        edges = pd.DataFrame(list(self.subnetwork().edges), columns=["gene_a", "gene_b"])
        return {"subnetwork": edges}

    def details(self) -> dict[str, Any]:
        check_is_fitted(self)
        selection = "the genes with a coefficient other than zero"
        if (cut := self.support_.sum()) < np.count_nonzero(self.coef_) or not PENALTIES[
            self.penalty
        ].is_sparse:
            selection = f"the top {cut} by standardised coefficient, which is a ranking cut, not a discovery"
        hierarchy = self._layout.hierarchy
        centers = [] if hierarchy is None else self._layout.names[hierarchy.levels == 0]
        return {
            "selection": selection,
            "converged": self.converged_,
            "penalty": self._penalty_name(),
            "sparse": PENALTIES[self.penalty].is_sparse,
            "centers": [str(center) for center in centers],
            "alpha": self._alpha,
            "objective": self.objective_,
            "dual_gap": self.dual_gap_,
            "genes_in_reach": self._n_in_reach,
            "genes_out_of_reach": self.n_features_in_ - self._n_in_reach,
            "genes_not_zero": int(np.count_nonzero(self.coef_)),
        }

    def _summary_columns(self) -> dict[str, Any]:
        columns = {"coefficient": self.coef_, "standardised": self.coef_ * self.scaling_.deviation}
        return columns | self._layout.routes(self.scores_)

    def _penalty_name(self) -> str:
        return "l1" if self.network is None and PENALTIES[self.penalty].uses_network else self.penalty

    def _cut(self) -> int | None:
        return self.n_genes or (None if PENALTIES[self.penalty].is_sparse else RANKING_CUT)

    def _lay_out(self, study: Study) -> Penalty:
        self.classes_ = two_classes(study.y)[0]
        if self.network is None and self.weight != "one":
            raise InputError(
                f"The weight {self.weight!r} needs a network. Give one, or use the weight 'one'."
            )
        self._layout = NetworkLayout.of(self.network, study.genes, self.centers, self.max_level)
        name = self._penalty_name()
        penalty = self._layout.penalty(name)
        self._n_in_reach = int(penalty.covered[: len(study.genes)].sum())
        # Genes without an edge are not "kept" if they are held at zero.
        unlinked_stay = not PENALTIES[name].uses_network and self.max_level is None
        self.changes_ += [c for c in self._layout.graph.changes if c.subject != "genes" or unlinked_stay]
        self.changes_ += self._layout.left_out(penalty, name)
        if name != self.penalty:
            reason = "no network, so each is its own group (the penalty 'l1')"
            self.changes_.append(Change("genes", "kept", reason, len(study.genes)))
        return penalty

    def _class_weights(self, y: NDArray[Any], sample_weight: Floats) -> Floats:
        """The weight of each class, for these training samples."""
        totals = np.array([sample_weight[y == label].sum() for label in self.classes_])
        if not totals.all():
            raise InputError(
                f"The training samples hold only one class: none of {self.classes_[totals.argmin()]} has a "
                "weight above 0. Check the sample weights and the folds."
            )
        weights = compute_class_weight(
            self.class_weight, classes=self.classes_, y=y, sample_weight=sample_weight
        )
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(f"Class weights must be finite and above 0, but they are {some(weights)}.")
        return weights

    def _training(self, study: Study, penalty: Penalty, rows: Any = None) -> Training:
        """The problem on these rows, standardised by them alone; by default on all."""
        own, X, y, scaling = own_weights(study), study.X, study.y, study.scaling
        if rows is not None:
            own, X, y = own[rows], X[rows], y[rows]
        positive = y == self.classes_[1]
        weights = own * self._class_weights(y, own)[positive.astype(np.intp)]
        scaling = scaling if rows is None else Scaling.of(X, own)
        values = scaling.standardise(X)[:, self._layout.columns]
        problem = HingeProblem.of(values, positive, weights, self._layout.gene_weights(self.weight), penalty)
        return Training(problem, scaling, self._layout, PENALTIES[self.penalty].is_sparse)

    def _adopt(self, training: Training, solution: Solution, alpha: float) -> None:
        """Make a solution on all samples the fitted model."""
        if training.is_sparse:
            solution = share_among_twins(training.problem, solution, alpha)
        coefficients, intercepts = training.coefficients([solution])
        self.coef_, self.intercept_ = coefficients[0] + 0.0, float(intercepts[0])  # + 0.0: no "-0.0"
        self._alpha, self.objective_, self.dual_gap_ = float(alpha), solution.objective, float(solution.gap)
        self.converged_ = self.dual_gap_ <= self.tol
        if not self.converged_:
            warn(
                f"The SVM did not converge: its objective may be {self.dual_gap_:.1e} above the optimum, and "
                f"tol is {self.tol:g}. The selection is not certified. Use a larger alpha or tol."
            )
        # Genes in a group often tie exactly, and rounding must not decide their ranks.
        mantissas, exponents = np.frexp(np.abs(self.coef_) * self.scaling_.deviation)
        self.scores_ = np.ldexp(mantissas.round(11), exponents)
        cut = self._cut()
        self.support_ = (self.coef_ != 0) & (True if cut is None else self._top(cut))


def own_weights(study: Study) -> Floats:
    return np.ones(len(study.y)) if study.sample_weight is None else study.sample_weight
