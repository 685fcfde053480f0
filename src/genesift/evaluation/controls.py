"""The controls: each takes one ingredient away from a method, afresh in every fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.evaluation.estimators import listed, network_part
from genesift.network.rewiring import random_centers, shuffle_names
from genesift.notices import InputError
from genesift.selectors.base import GeneSelector

ELASTIC_NET, COVARIATES = "tuned elastic net", "covariates alone"
OWN_GENES = "own genes"
RANDOM_SETS = 10


@dataclass(frozen=True)
class Question:
    """What a comparison is with, and how its verdict opens if the method is better, worse or neither."""

    against: str
    helped: str
    hurt: str
    unclear: str


CONTROLS = {
    "no network": Question(
        "without the network",
        "The network helped {}",
        "The network hurt {}",
        "There is no evidence either way that the network helped or hurt {}",
    ),
    "shuffled network": Question(
        "with names shuffled among genes of like degree",
        "This network served {} better than a shuffled one",
        "This network served {} worse than a shuffled one",
        "There is no evidence that this network served {} better or worse than a shuffled one",
    ),
    "random centres": Question(
        "with random centres of like degree",
        "The centre genes helped {}",
        "The centre genes hurt {}",
        "There is no evidence either way that the centre genes helped or hurt {}",
    ),
    "random genes": Question(
        "for random sets of the same size in the same ridge model",
        "The genes selected by {} predicted better than random genes",
        "The genes selected by {} predicted worse than random genes",
        "There is no evidence that the genes selected by {} predict better or worse than random genes",
    ),
    "shuffled outcomes": Question(
        "after training on shuffled outcomes",
        "There is a signal that {} can learn",
        "Training on the true outcomes made {} worse",
        "There is no evidence of a signal that {} can learn",
    ),
}
BASELINES = {
    name: Question(
        f"for {title}",
        f"{{}} predicted better than {title}",
        f"{{}} predicted worse than {title}",
        f"There is no evidence that {{}} predicts better or worse than {title}",
    )
    for name, title in ((ELASTIC_NET, "a tuned elastic net"), (COVARIATES, "the covariates alone"))
}


def chosen_controls(controls: Any) -> list[str]:
    if isinstance(controls, bool):
        return list(CONTROLS) if controls else []
    names = [controls] if isinstance(controls, str) else list(controls)
    for name in set(names) - set(CONTROLS):
        raise InputError(f"There is no control {name!r}. The controls are: {', '.join(CONTROLS)}.")
    return [name for name in CONTROLS if name in names]


def needs_own_fit(control: str, estimator: Any) -> bool:
    """Whether the control applies to the estimator and refits it. Random genes come with the method's fit."""
    part = network_part(estimator)
    if control == "random centres":
        return part is not None and bool(listed(part, "centers"))
    return control == "shuffled outcomes" or (control != "random genes" and part is not None)


def weaken(estimator: Any, control: str, genes: pd.Index, rng: np.random.Generator) -> None:
    """Change the estimator's network or centres in place."""
    part = network_part(estimator)
    if control == "no network" and isinstance(part, GeneSelector):
        part.drop_network()
    elif control == "no network":
        part.set_params(network=None)
    elif control == "shuffled network":
        part.set_params(network=shuffle_names(part.network, genes, listed(part, "centers"), rng))
    elif control == "random centres":
        part.set_params(centers=random_centers(part.network, genes, listed(part, "centers"), rng))
