"""The one table from the command's method names to estimators. It imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Any, Literal

import genesift

DEFAULT_METHOD = "modules"

NetworkUse = Literal["required", "optional", "unused"]


@dataclass(frozen=True)
class Method:
    """An estimator with the parameters that make it this method."""

    about: str
    family: Literal["bayesian", "svm", "elimination", "t-test"]
    classifier: str
    regressor: str | None = None  # None: the method needs two classes
    network: NetworkUse = "unused"
    fixed: dict[str, Any] = field(default_factory=dict)
    unused: tuple[str, ...] = ()  # parameters of the estimator that have no effect here
    only: dict[str, Any] = field(default_factory=dict)  # parameters that have an effect with this value alone

    def estimator(self, *, classes: bool) -> Any:
        """A new estimator for two classes, or for a number or a time."""
        name = self.classifier if classes or self.regressor is None else self.regressor
        return getattr(genesift, name)(**self.fixed)


def _bayesian(prior: str, about: str, network: NetworkUse, **only: Any) -> Method:
    unused = ("strength", "sampler") if prior == "modules" else ("fdr", "expected_atoms")
    return Method(
        about, "bayesian", "BayesianClassifier", "BayesianRegressor", network, {"prior": prior}, unused, only
    )


def _svm(penalty: str, about: str, network: NetworkUse, *unused: str) -> Method:
    return Method(about, "svm", "NetworkSVMCV", None, network, {"penalty": penalty}, unused)


_HIERARCHY = ("centers", "max_level")
METHODS = {
    "network": _bayesian("network", "Bayesian regression, smooth over the network", "required"),
    "lasso": _bayesian("lasso", "Bayesian lasso", "unused", strength="published"),
    "elastic-net": _bayesian("elastic-net", "Bayesian elastic net", "unused"),
    "fused": _bayesian("fused", "Bayesian fused lasso", "optional"),
    "modules": _bayesian("modules", "Bayesian selection of genes and network modules", "optional"),
    "svm-tree": _svm("tree", "SVM with a tree of groups around centre genes", "required"),
    "svm-path": _svm("path", "SVM with groups along paths from centre genes", "required"),
    "svm-edge": _svm("edge", "SVM with one group for each edge", "required", *_HIERARCHY),
    "svm-l1": _svm("l1", "L1-penalised SVM", "unused", *_HIERARCHY, "weight"),
    "svm-l2": _svm("l2", "standard SVM", "unused", *_HIERARCHY, "weight", "device"),
    "bayes-error": Method(
        "backward elimination on a bound of the Bayes error", "elimination", "BayesErrorSelector"
    ),
    "mahalanobis": Method(
        "backward elimination on the Mahalanobis distance", "elimination", "MahalanobisSelector"
    ),
    "t-test": Method("ranking by the t statistic", "t-test", "TTestSelector"),
}
