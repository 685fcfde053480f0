"""All that predicting needs, by gene name."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.io.transform import Transform
from genesift.io.writers import write_json
from genesift.notices import InputError, some, warn
from genesift.selectors.base import GeneSelector, columns_by_name
from genesift.selectors.predictors import Linear, Mixture, Predictor, Quadratic, Rule
from genesift.signature.encoding import decode, encode
from genesift.signature.scale import Reference

FORMAT = 1
FILE_NAME = "signature.json"
EMPTY_FROM = 10  # samples; in fewer, a column can be all gaps by chance
_RULES = {"linear": Linear, "quadratic": Quadratic, "bayesian": Mixture}
_CURE = "Process it as the training data was processed, or pass check_scale=False to predict regardless."


@dataclass(frozen=True)
class Signature:
    """Make one with `Signature.of(fitted, X, y)` or `Signature.read(path)`.

    `predict` takes values as the estimator took them. `transform` and `probes` say how the command got
    those from the training file.
    """

    about: str
    columns: list[str]  # genes and covariates, in the order that the rule reads them
    needed: NDArray[np.bool_]
    rule: Rule
    classes: list[Any] | None  # negative, positive
    reference: Reference
    transform: Transform = field(default_factory=Transform)
    probes: dict[str, str] = field(default_factory=dict)
    outcome: str | None = None
    converged: bool | None = None

    @classmethod
    def of(cls, fitted: Any, X: Any = None, y: Any = None) -> Signature:
        """Only a selector that does not predict needs its training data, to fit the classifier after it."""
        about = type(fitted).__name__
        if not isinstance(fitted, GeneSelector):
            raise InputError(
                f"A signature is made from a genesift estimator, not from a {about}. "
                "For a search, give its best_estimator_."
            )
        if hasattr(fitted, "predictor"):
            predictor = fitted.predictor()
        else:
            from genesift.evaluation.baselines import FOLLOW_UP, PlainModel

            if X is None:
                raise InputError(f"{about} does not predict. Give X and y too, to fit a classifier after it.")
            columns = fitted.get_support(indices=True)
            values = fitted.aligned(X, fitted.support_)[:, columns]
            selected = pd.DataFrame(values, X.index) if isinstance(X, pd.DataFrame) else values
            predictor = Predictor.of(PlainModel("classes").fit(selected, y).rule_, columns)
            about += f", followed by a {FOLLOW_UP['classes']}"
        rule, scaling = predictor.rule, fitted.scaling_
        numbers = np.arange(fitted.n_features_in_)
        varying = ~scaling.constant
        varying[rule.covariates.positions] = False
        used = np.isin(numbers, predictor.columns[predictor.needed])
        return cls(
            about,
            [str(gene) for gene in fitted.genes_[predictor.columns]],
            predictor.needed,
            rule,
            fitted.classes_.tolist() if hasattr(fitted, "classes_") else None,
            Reference.of(
                fitted.genes_[varying], scaling.mean[varying], scaling.deviation[varying], used[varying]
            ),
            converged=getattr(fitted, "converged_", None),
        )

    @property
    def covariates(self) -> list[str]:
        return list(map(str, self.rule.covariates.levels))

    @property
    def categories(self) -> list[str]:
        """The covariates whose values are labels, even where they look like numbers."""
        return [str(name) for name, labels in self.rule.covariates.levels.items() if labels is not None]

    def predict(
        self, X: Any, *, times: Sequence[float] = (), check_scale: bool = True, cure: str = _CURE
    ) -> pd.DataFrame:
        """`prediction`, then `probability` or `decision` for classes, and otherwise `lower` and `upper`.

        For survival, each of `times` adds the probability of being free of the event until then.
        """
        X, rule = pd.DataFrame(X), self.rule
        if len(times) and not rule.takes_times:
            raise InputError("Times are only for a signature of survival. Leave them out.")
        values = columns_by_name(rule.covariates.encode(X), pd.Index(self.columns, dtype=object), self.needed)
        if check_scale:
            self.reference.check(X, cure)
        if self.converged is False:
            warn("The fit behind this signature had not converged, so its predictions are not reliable.")
        _check_gaps(pd.DataFrame(values, X.index, self.columns).loc[:, self.needed].isna())
        return pd.DataFrame(
            rule.predict(values, self.classes, times), X.index.to_flat_index().rename("sample")
        )

    def write(self, path: str | Path) -> None:
        kind = next(name for name, rule in _RULES.items() if isinstance(self.rule, rule))
        known = {*self.columns, *self.reference.genes}
        record = {
            "format": FORMAT,
            "about": self.about,
            "outcome": self.outcome,
            "classes": self.classes,
            "converged": self.converged,
            "transform": asdict(self.transform),
            "columns": self.columns,
            "needed": encode(self.needed),
            "rule": {"kind": kind, **encode(self.rule)},
            "reference": encode(self.reference),
            "probes": {probe: gene for probe, gene in self.probes.items() if gene in known},
        }
        write_json(record, Path(path))

    @classmethod
    def read(cls, path: str | Path) -> Signature:
        """From the file, or from the result folder that holds it."""
        file = Path(path).expanduser()
        file = file / FILE_NAME if file.is_dir() else file
        if not file.is_file():
            raise InputError(f"{file} does not exist. Give a result folder of `genesift run`.")
        try:
            saved = json.loads(file.read_bytes())
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']}, and this version reads {FORMAT}")
            signature = cls(
                saved["about"],
                list(saved["columns"]),
                decode(np.ndarray, saved["needed"]),
                decode(_RULES[saved["rule"]["kind"]], saved["rule"]),
                saved["classes"],
                decode(Reference, saved["reference"]),
                Transform(**saved["transform"]),
                dict(saved["probes"]),
                saved["outcome"],
                saved["converged"],
            )
            # These fail if the parts do not fit together.
            signature.rule.predict(np.full((1, len(signature.columns)), np.nan), signature.classes)
            np.arange(len(signature.columns))[signature.needed]
        except (ValueError, LookupError, TypeError, zlib.error) as error:
            raise InputError(
                f"{file} is not a signature that can be used ({error}). Use the file as `genesift run` wrote "
                "it, and a genesift at least as new."
            ) from error
        return signature


def _check_gaps(gaps: pd.DataFrame) -> None:
    if len(gaps) >= EMPTY_FROM and len(empty := gaps.columns[gaps.all()]):
        raise InputError(f"The fit uses {some(empty)}, for which the new data has no value in any sample.")
    if count := gaps.to_numpy().sum():
        mostly = gaps.index[gaps.mean(axis=1) > 0.5]
        warn(
            f"Gaps were filled with the training means: {count:,}, of {some(gaps.columns[gaps.any()])}."
            + (f" Most values are missing for {some(mostly)}." if len(mostly) else "")
        )
