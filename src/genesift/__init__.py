"""Find the genes behind an outcome in expression data, using a gene network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genesift import simulate as simulate

# JAX and scikit-learn take seconds to import, so each name loads on first use.
_HOMES = {
    "BayesErrorSelector": "selectors.bayes_error",
    "BayesianClassifier": "selectors.bayesian",
    "BayesianRegressor": "selectors.bayesian",
    "GenesiftWarning": "notices",
    "InputError": "notices",
    "MahalanobisSelector": "selectors.baselines",
    "NetworkSVM": "selectors.svm",
    "NetworkSVMCV": "selectors.svm",
    "Signature": "signature.signature",
    "TTestSelector": "selectors.baselines",
    "compare": "evaluation.comparison",
    "differential_correlation": "selectors.pairs",
    "evaluate": "evaluation.evaluate",
    "read_expression": "io.expression",
    "read_network": "io.network",
    "read_outcome": "io.outcome",
    "resample": "evaluation.resampling",
}
__all__ = [*_HOMES, "plot", "simulate"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("genesift")
    if name in ("plot", "simulate"):
        return import_module(f"genesift.{name}")
    if name in _HOMES:
        return getattr(import_module(f"genesift.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'genesift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
