"""Gene pairs whose correlation differs between two classes."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from genesift.inference.pair_fdr import permutations_for, q_values
from genesift.inference.pair_screen import DEPTH, PairScreen, can_correlate
from genesift.inference.runtime import on_device
from genesift.models.correlation import PROFILES
from genesift.notices import InputError, warn
from genesift.selectors.constraints import DEVICE, Interval, StrOptions, validate_params
from genesift.selectors.contrast import Contrast
from genesift.selectors.study import gather_study

# How many of the strongest pairs get a q. The next depth is tried only if the last pair still passes.
DEPTHS = (DEPTH, 100_000, 1_000_000)
MOST_PERMUTATIONS = 20_000
SCREEN_CONSTRAINTS: dict[str, list[Any]] = {
    "fdr": [Interval(Real, 0, 1, closed="right")],
    "correlation": [StrOptions(set(PROFILES))],
    "device": [DEVICE],
    "random_state": ["random_state"],
}


@validate_params(
    {
        **SCREEN_CONSTRAINTS,
        "max_pairs": [Interval(Integral, 1, None, closed="left"), None],
        "permutations": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
    },
    prefer_skip_nested_validation=True,
)
def differential_correlation(
    X: Any,
    y: Any,
    *,
    fdr: float = 0.05,
    correlation: str = "spearman",
    max_pairs: int | None = None,
    permutations: int | str = "auto",
    groups: Any = None,
    device: str = "auto",
    random_state: int | np.random.RandomState | None = 0,
) -> pd.DataFrame:
    """Test every pair of genes for a correlation that differs between the two classes of y.

    Parameters
    ----------
    X : samples × genes, **not** standardised: that would hide a floor from the screen.
    fdr : pairs are returned if their q, from permutations of the labels, is at most this.
    correlation : "spearman", or "pearson" as published, which floors and outliers mislead.
    max_pairs : return only this many of the strongest. A million is the most in any case.
    permutations : how many; "auto" takes 2 / `fdr` − 1, and at least 39.
    groups : the patient (or batch) of each sample, which the permutations then respect.
    device : "auto", "cpu" or "gpu".

    Returns
    -------
    One row per pair, strongest first: `gene_a`, `gene_b`, their correlation in each class (`r_0`, `r_1`),
    Fisher's `z` for the difference, and `q`. `attrs` holds `classes`, `pairs_tested` and `changes`.
    """
    count = count_permutations(permutations, fdr)
    study = gather_study(X, y, groups=groups)
    contrast = Contrast.of(study, correlation)
    if not can_correlate(contrast.positive):
        raise InputError(f"{contrast.too_small_to_correlate()} Add samples, or use TTestSelector.")
    screen = PairScreen(contrast.data, contrast.positive)
    if screen.n_tested == 0:
        warn(nothing_to_screen(correlation))
    shuffles = contrast.shuffles(count, check_random_state(random_state))
    for depth in DEPTHS:
        with on_device(device, contrast.data.values.size):
            pairs = screen.strongest(depth, expected_by_chance=depth)
            q = q_values(contrast.data, pairs, shuffles, ceiling=fdr)
        passing = np.count_nonzero(q <= fdr)
        may_be_more = 0 < passing == len(pairs) and depth < screen.n_tested
        if not may_be_more or (max_pairs is not None and passing >= max_pairs):
            break
    else:
        warn(f"Only the {passing:,} strongest pairs are listed, and more may pass. Lower `fdr` to see all.")
    shown = slice(min(passing, max_pairs or passing))
    table = contrast.pair_table(pairs[shown], q[shown])
    table.attrs["classes"] = contrast.classes.tolist()
    table.attrs["pairs_tested"] = screen.n_tested
    table.attrs["changes"] = [*study.changes, *contrast.unscreened(screen.genes)]
    return table


def count_permutations(permutations: int | str, fdr: float) -> int:
    """The number that the setting stands for, provided that it lets q reach `fdr`."""
    if isinstance(permutations, str):
        if (count := permutations_for(fdr)) > MOST_PERMUTATIONS:
            raise InputError(
                f"fdr={fdr:g} needs {count:,} permutations, each a screen of all pairs. "
                "Raise `fdr`, or give that number as `permutations` if you mean it."
            )
        return count
    if permutations > 0 and 1 / (permutations + 1) > fdr:
        raise InputError(
            f"With {permutations} permutations no q can be as low as fdr={fdr:g}. "
            f"Take {permutations_for(fdr):,}, or raise `fdr`."
        )
    return permutations


def nothing_to_screen(correlation: str) -> str:
    needed = {
        "spearman": "are free of ties and of the floor in three quarters of each class",
        "pearson": "vary within both classes",
    }[correlation]
    return f"No pair could be tested: fewer than two genes {needed}."
