"""The part of run.json that does not depend on a method."""

import platform
from importlib.metadata import version
from typing import Any

from genesift.cli.console import Console
from genesift.cli.inputs import Inputs

_LIBRARIES = ["genesift", "jax", "numpy", "numpyro", "pandas", "scikit-learn", "scipy"]


def study_record(inputs: Inputs, settings: dict[str, Any], console: Console) -> dict[str, Any]:
    outcome = inputs.outcome
    return {
        "outcome": {"name": outcome.name, "kind": outcome.kind},
        "positive_class": outcome.positive,
        "negative_class": outcome.negative,
        "n_samples": len(inputs.X),
        "n_genes": inputs.n_genes,
        "has_network": inputs.network is not None,
        "seed": settings["seed"],
        "warnings": console.warnings,
        "settings": settings,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
        **inputs.facts,
        "inputs": [vars(change) for change in inputs.changes],
    }
