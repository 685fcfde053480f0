"""From a method's name and the command's options to an estimator that is ready to fit."""

import json
from typing import TYPE_CHECKING, Any

from genesift.cli.options import InputOptions, MethodOptions, assignments
from genesift.methods import METHODS
from genesift.notices import InputError, some

if TYPE_CHECKING:
    from genesift.cli.inputs import Inputs

_FLAGS = {
    "n_genes": "--genes",
    "centers": "--center",
    "interval": "--interval",
    "chains": "--chains",
    "draws": "--draws",
    "warmup": "--warmup",
    "device": "--device",
    "covariates": "--covariate",
}
_NOT_SETTABLE = {
    "network": "--network",
    "covariates": "--covariate",
    "random_state": "--seed",
    "progress": "--quiet",
}


def check_methods(names: list[str], files: InputOptions) -> None:
    """The methods must exist, and have a network if and only if it is of use."""
    for name in names:
        if name not in METHODS:
            raise InputError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
        if METHODS[name].network == "required" and files.network is None:
            raise InputError(f"The method {name} needs --network. `genesift fetch` can download one.")
    is_unused = all(METHODS[name].network == "unused" for name in names)
    if is_unused and files.network is not None and not files.only_network_genes:
        raise InputError(
            f"The method {' or '.join(names)} cannot use --network. Leave it out, or add "
            "--only-network-genes to restrict the genes to those in the network."
        )


def requested_parameters(options: MethodOptions, covariates: list[str] | None) -> dict[str, Any]:
    """The estimator parameters that the user asked for."""
    if not 0 <= options.seed < 2**32:
        raise InputError("--seed must be a whole number from 0 to 4294967295.")
    values = {
        **vars(options),
        "n_genes": options.genes,
        "centers": options.center,
        "covariates": covariates or None,
    }
    requested = {name: values[name] for name in _FLAGS if values[name] is not None}
    for name, text in assignments("--set", options.settings):
        if name in _NOT_SETTABLE or name in requested:
            raise InputError(
                f"--set {name} clashes with {(_FLAGS | _NOT_SETTABLE).get(name, 'another --set')}."
            )
        value = requested[name] = _value(text)
        if isinstance(value, list | dict):
            items = value.values() if isinstance(value, dict) else value
            kinds = (int, str) if name == "centers" else (int, float)
            if name == "cv" or not all(isinstance(item, kinds) for item in items):
                raise InputError(f"--set {name} cannot be {text}. Use plain numbers.")
    if "max_draws" in requested and requested.get("draws") is not None:
        raise InputError("--set max_draws is for a run that goes on until it converges. Leave out --draws.")
    return requested


def usable_parameters(name: str, requested: dict[str, Any]) -> set[str]:
    method = METHODS[name]
    idle = [parameter for parameter, value in method.only.items() if requested.get(parameter) != value]
    return set(method.estimator(classes=True).get_params()) - {*method.fixed, *method.unused, *idle}


def refuse_unusable(names: list[str], requested: dict[str, Any]) -> None:
    """Every requested parameter must be of use to one of these methods."""
    usable = set().union(*(usable_parameters(name, requested) for name in names))
    for parameter in [parameter for parameter in requested if parameter not in usable]:
        others = some(sorted(usable - set(_NOT_SETTABLE)), 20)
        flag = _FLAGS.get(parameter, f"--set {parameter}")
        raise InputError(f"The method {' or '.join(names)} cannot use {flag}. Its parameters are: {others}.")


def build_estimator(
    name: str, inputs: "Inputs", requested: dict[str, Any], *, seed: int, progress: bool
) -> Any:
    """The method's estimator, with those of the requested parameters that it can use."""
    method, outcome = METHODS[name], inputs.outcome
    if outcome.kind != "classes" and method.regressor is None:
        raise InputError(
            f"The method {name} needs two classes, but the outcome is {outcome}. "
            "Use a Bayesian method, or choose a class with --positive."
        )
    estimator = method.estimator(classes=outcome.kind == "classes")
    offered = {**requested, "random_state": seed, "progress": progress}
    if isinstance(offered.get("class_weight"), dict) and outcome.kind == "classes":
        offered["class_weight"] = _by_class(offered["class_weight"], [outcome.negative, outcome.positive])
    if method.network != "unused":
        offered["network"] = inputs.network
    usable = usable_parameters(name, requested) & set(estimator.get_params())
    estimator.set_params(**{parameter: value for parameter, value in offered.items() if parameter in usable})
    try:
        estimator._validate_params()
    except ValueError as error:
        raise InputError(str(error)) from error
    _check_memory(name, estimator, inputs)
    return estimator


def _by_class(weights: dict[str, float], labels: list[Any]) -> dict[bool, float]:
    """The estimator sees the classes as false and true."""
    from genesift.names import locate

    positions = locate(weights, labels)
    if (positions < 0).any():
        raise InputError(f"--set class_weight names {some(weights)}, but the classes are {some(labels)}.")
    return {bool(at): weight for at, weight in zip(positions, weights.values(), strict=True)}


def _check_memory(name: str, estimator: Any, inputs: "Inputs") -> None:
    """A lower bound: a few working copies of the matrix, and every stored draw of every effect."""
    from genesift.io.limits import check_memory

    n_samples, n_genes = inputs.X.shape
    chains, draws = (getattr(estimator, size, 0) for size in ("chains", "draws"))
    n_draws = chains * draws if isinstance(chains, int) and isinstance(draws, int) else 0
    check_memory(
        32 * n_samples * n_genes + 4 * n_draws * (n_genes + n_samples),
        f"The method {name} on {n_samples:,} samples and {n_genes:,} genes",
        "Use --subset or --only-network-genes" + (", or fewer --draws" if n_draws else ""),
    )


def _value(text: str) -> Any:
    """Numbers, lists, true, false and none are read as such; anything else is text."""
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
