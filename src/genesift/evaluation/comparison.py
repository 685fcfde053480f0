"""Bayesian fits compared by PSIS-LOO."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from genesift.evaluation.recording import recorded_warnings
from genesift.notices import InputError, warn


def compare(fits: Mapping[str, Any]) -> pd.DataFrame:
    """Bayesian fits to the same outcomes by `arviz_stats.loo`, best first, with its Pareto diagnostic.

    `difference` is each fit's `elpd` minus the best. `unreliable` counts samples with a high Pareto k.
    """
    import arviz_stats

    if not fits or not all(hasattr(fit, "posterior_") for fit in fits.values()):
        raise InputError(
            "`compare` takes fitted Bayesian estimators by name. For other methods, use `evaluate`."
        )
    observed = [fit.posterior_["observed_data"].to_dataset() for fit in fits.values()]
    if not all(data.equals(observed[0]) for data in observed):
        raise InputError("The fits must have the same samples, in the same order, and the same outcome.")
    rows, pointwise = {}, {}
    for name, fit in fits.items():
        # The default efficiency comes from every gene's effect, which is slow and NaN for a gene never used.
        likelihood = fit.posterior_["log_likelihood"]["y"]
        efficiency = float(arviz_stats.ess(np.exp(likelihood), method="mean", relative=True).median())
        with recorded_warnings():  # said below, with the name of the fit and the cure
            loo = arviz_stats.loo(fit.posterior_, pointwise=True, reff=efficiency)
        pointwise[name], high = loo.elpd_i.to_numpy(), int((loo.pareto_k > loo.good_k).sum())
        rows[name] = {"elpd": loo.elpd, "se": loo.se, "p": loo.p, "unreliable": high}
        if high:
            warn(
                f"{name}: Pareto k is above {loo.good_k:.2f} for {high} of {len(pointwise[name])} samples, "
                "so its elpd is unreliable and probably too high. Compare the methods with `evaluate`."
            )
    table = pd.DataFrame.from_dict(rows, orient="index").sort_values("elpd", ascending=False)
    gaps = np.array([pointwise[name] - pointwise[table.index[0]] for name in table.index])
    return table.assign(difference=gaps.sum(axis=1), difference_se=np.sqrt(gaps.shape[1] * gaps.var(axis=1)))
