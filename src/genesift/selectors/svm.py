"""Support vector machines whose penalty follows a gene network."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from genesift.aliases import Floats
from genesift.inference.runtime import map_threads, worker_threads
from genesift.notices import InputError, some, warn
from genesift.selectors.constraints import Interval
from genesift.selectors.inner_folds import Folds, stratified_folds
from genesift.selectors.study import Study, gather_study
from genesift.selectors.svm_base import BaseSVM, Training, own_weights
from genesift.selectors.svm_tuning import SolutionPath, follow


class NetworkSVM(BaseSVM):
    """Minimise `mean hinge + alpha * penalty` on the standardised genes, with a certificate.

    Parameters
    ----------
    network : a networkx graph or a table of edges. Without one, every sparse penalty is "l1".
    penalty : a sum over groups of the largest `|coefficient| / weight`. A group is a gene and all below it
        ("tree"), a path from a gene down to a leaf ("path"), an edge ("edge") or a gene ("l1").
        "l2" is the ordinary SVM.
    centers : the disease gene, or genes, from which the network hangs. They need not be measured.
    max_level : genes farther than this from every centre are held at zero.
    weight : of each gene: "one", "sqrt-degree" or "degree".
    alpha : the strength of the penalty.
    class_weight : None, "balanced", or a weight for each label.
    tol : the largest `dual_gap_` that counts as converged.
    n_genes : select only the top genes. By default all that are not zero are selected; for "l2", the top 50.
    device : "auto", "cpu" or "gpu".

    Attributes
    ----------
    coef_, intercept_ : for X as it was given.
    objective_, dual_gap_ : the optimum lies between `objective_ - dual_gap_` and `objective_`.
    converged_ : whether `dual_gap_` is within `tol`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "alpha": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        network: Any = None,
        *,
        penalty: str = "tree",
        centers: Any = None,
        max_level: int | None = None,
        weight: str = "one",
        alpha: float = 0.05,
        class_weight: Any = None,
        tol: float = 1e-6,
        n_genes: int | None = None,
        device: str = "auto",
    ) -> None:
        self.network = network
        self.penalty = penalty
        self.centers = centers
        self.max_level = max_level
        self.weight = weight
        self.alpha = alpha
        self.class_weight = class_weight
        self.tol = tol
        self.n_genes = n_genes
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        study = self._begin_fit(X, y, sample_weight=sample_weight)
        training = self._training(study, self._lay_out(study))
        with self._on_device(), worker_threads():  # for its limit on BLAS
            self._adopt(training, next(training.solve(np.array([self.alpha]), self.tol)), self.alpha)
        return self


class NetworkSVMCV(BaseSVM):
    """`NetworkSVM` with the alpha that misclassifies least, in folds or in a tuning set.

    Ties go to the largest alpha. The other parameters and attributes are those of `NetworkSVM`.

    Parameters
    ----------
    alphas : the values to try, or how many (None: 30). They then fall geometrically from one that selects
        no gene to a hundredth of it. In a large study they end early, once the folds show overfitting.
    cv : the number of stratified folds, a scikit-learn splitter, or pairs of training and test rows.
    random_state : shuffles the folds when `cv` is a number.

    Attributes
    ----------
    alpha_, alphas_ : the chosen value, and all values in decreasing order.
    tuning_errors_ : the weighted share of misclassified samples at each alpha. Its minimum is optimistic.
    fold_errors_ : the same, with one row for each fold.
    coef_path_, intercept_path_ : the fits to all training samples, with one row for each alpha.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "alphas": [Interval(Integral, 2, None, closed="left"), "array-like", None],
        "cv": ["cv_object"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        network: Any = None,
        *,
        penalty: str = "tree",
        centers: Any = None,
        max_level: int | None = None,
        weight: str = "one",
        alphas: Any = 30,
        cv: Any = 5,
        class_weight: Any = None,
        tol: float = 1e-6,
        n_genes: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.network = network
        self.penalty = penalty
        self.centers = centers
        self.max_level = max_level
        self.weight = weight
        self.alphas = alphas
        self.cv = cv
        self.class_weight = class_weight
        self.tol = tol
        self.n_genes = n_genes
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        X_tune: Any = None,
        y_tune: Any = None,
    ) -> Self:
        """Tune on `X_tune` and `y_tune` if they are given, else in folds that keep `groups` together."""
        if (X_tune is None) != (y_tune is None) or (X_tune is not None and groups is not None):
            raise InputError("Give both X_tune and y_tune, and then no groups, because no folds are made.")
        study = self._begin_fit(X, y, sample_weight=sample_weight, groups=groups)
        penalty = self._lay_out(study)
        whole = self._training(study, penalty)
        self.alphas_ = self._alphas(whole)
        folds = self._folds(study, len(np.asarray(y))) if X_tune is None else []
        own = own_weights(study)
        class_weights = self._class_weights(study.y, own)

        def mistakes(training: Training, path: SolutionPath, X: Floats, y: Any, weights: Any) -> Floats:
            """The weight of the misclassified samples at each alpha, then that of all samples."""
            coefficients, intercepts = training.coefficients(path)
            positive = y == self.classes_[1]
            wrong = (training.scaling.fill(X) @ coefficients.T + intercepts > 0) != positive[:, None]
            weights = weights * class_weights[positive.astype(np.intp)]
            return np.append(weights @ wrong, weights.sum())

        trainings = map_threads(lambda fold: self._training(study, penalty, fold[0]), folds)

        def in_folds(paths: list[SolutionPath]) -> Floats:
            return np.array(
                [
                    mistakes(training, path, study.X[test], study.y[test], own[test])
                    for training, path, (_, test) in zip(trainings, paths[1:], folds, strict=True)
                ]
            )

        may_end_early = folds and np.ndim(self.alphas) == 0
        with self._on_device():
            paths = follow(
                [training.solve(self.alphas_, self.tol) for training in (whole, *trainings)],
                (lambda paths: in_folds(paths)[:, :-1].sum(axis=0)) if may_end_early else None,
            )
        path, self.alphas_ = paths[0], self.alphas_[: len(paths[0])]
        self.coef_path_, self.intercept_path_ = whole.coefficients(path)
        if folds:
            counts = in_folds(paths)
        else:
            tuning = self._tuning_set(X_tune, y_tune)
            counts = mistakes(whole, path, tuning.X, tuning.y, 1.0)[None]
        self.fold_errors_ = counts[:, :-1] / np.maximum(counts[:, -1:], np.finfo(float).tiny)
        self.tuning_errors_ = counts[:, :-1].sum(axis=0) / counts[:, -1].sum()
        # An alpha can keep genes in the folds and none on all samples. That fit does no better than a guess.
        shares = np.bincount(study.y == self.classes_[1], own) * class_weights
        guess = shares.min() / shares.sum() if folds else 0.0
        errors = np.maximum(self.tuning_errors_, guess * ~self.coef_path_.any(axis=1))
        best = int(np.argmax(errors <= errors.min() + 1e-12))
        self.alpha_ = float(self.alphas_[best])
        self._adopt(whole, path[best], self.alpha_)
        self.coef_path_[best] = self.coef_
        if (gap := max(solution.gap for each in paths for solution in each)) > self.tol:
            warn(f"Some fits used for tuning did not converge (gap {gap:.1e}), so alpha may be ill chosen.")
        if not self.coef_.any():
            warn("No gene is selected: in tuning, no alpha did better than one that leaves every gene out.")
        return self

    def details(self) -> dict[str, Any]:
        return super().details() | {
            "tuning_error": float(self.tuning_errors_[self.alphas_ == self.alpha_][0])
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        path = {
            "alpha": self.alphas_,
            "tuning_error": self.tuning_errors_,
            "genes": np.count_nonzero(self.coef_path_, axis=1),
            "chosen": self.alphas_ == self.alpha_,
        }
        return super().tables() | {"tuning": pd.DataFrame(path)}

    def _alphas(self, whole: Training) -> Floats:
        if self.alphas is None or isinstance(self.alphas, Integral):
            return whole.default_alphas(int(self.alphas or 30))
        alphas = np.unique(np.asarray(self.alphas, np.float64))[::-1]
        if not len(alphas) or not (np.isfinite(alphas) & (alphas > 0)).all():
            raise InputError(f"alphas must be finite numbers above 0, but they are [{some(alphas[::-1])}].")
        return alphas

    def _folds(self, study: Study, n_given: int) -> Folds:
        if self.cv is not None and not isinstance(self.cv, Integral):
            if not hasattr(self.cv, "split") and n_given != len(study.y):
                raise InputError("`cv` lists rows, but some samples were dropped. Remove those first.")
            return list(check_cv(self.cv).split(study.X, study.y, study.groups))
        if not (folds := stratified_folds(study.y, study.groups, int(self.cv or 5), 2, self.random_state)):
            unit = "samples" if study.groups is None else "groups"
            raise InputError(
                f"Tuning by folds needs each class in at least 2 {unit}. "
                "Give a tuning set, or use NetworkSVM with a fixed alpha."
            )
        return folds

    def _tuning_set(self, X: Any, y: Any) -> Study:
        values = self.aligned(X, self.coef_path_.any(axis=0))
        tuning = gather_study(
            pd.DataFrame(values, index=X.index) if isinstance(X, pd.DataFrame) else values, y
        )
        if len(unknown := pd.Index(tuning.y).difference(self.classes_)):
            raise InputError(f"y_tune has labels that y lacks: {some(unknown)}.")
        self.changes_ += [change for change in tuning.changes if change.subject == "samples"]
        return tuning
