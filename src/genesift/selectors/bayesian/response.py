"""An outcome on the scale of the samplers, and the way back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from genesift.models.likelihood import Outcome
from genesift.selectors.outcomes import numeric_outcome
from genesift.selectors.study import Study


@dataclass(frozen=True)
class Response:
    """The modelled quantity (y, log time, or the probit's latent value) is `location + scale · response`."""

    kind: Literal["continuous", "binary", "survival"]
    outcome: Outcome
    observed: NDArray[np.float64]
    location: float = 0.0
    scale: float = 1.0


def binary_response(positive: NDArray[np.bool_]) -> Response:
    return Response("binary", Outcome.of(np.zeros(len(positive)), 2.0 * positive - 1), positive.astype(float))


def numeric_response(study: Study) -> Response:
    """A continuous outcome or, if y has the two columns time and event, a right-censored time."""
    survival = study.y.ndim == 2
    values = numeric_outcome(study)
    values, censored = (
        (np.log(values[:, 0]), 1 - values[:, 1]) if survival else (values, np.zeros(len(values)))
    )
    outcome = Outcome.of((values - values.mean()) / values.std(), censored)
    return Response("survival" if survival else "continuous", outcome, values, values.mean(), values.std())
