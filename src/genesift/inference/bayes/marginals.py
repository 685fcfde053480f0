"""Summaries of every gene's draws."""

import numpy as np
from numpy.typing import NDArray

from genesift.inference.bayes.diagnostics import ess_and_r_hat, quantile
from genesift.inference.bayes.effect_draws import DenseEffects, EffectDraws
from genesift.inference.runtime import map_threads

BLOCK = 64
COLUMNS = ("mean", "sd", "lower", "upper", "prob_positive", "ess_bulk", "r_hat")


def summarise(draws: NDArray[np.floating] | EffectDraws, interval: float) -> dict[str, NDArray[np.float64]]:
    """`COLUMNS` for draws of shape (chain, draw, quantity).

    Diagnostics are NaN where the interval is one point, as for a gene that is hardly ever used.
    """
    effects = DenseEffects(draws) if isinstance(draws, np.ndarray) else draws

    def block(first: int) -> NDArray[np.float64]:
        values = np.ascontiguousarray(np.moveaxis(effects.of(slice(first, first + BLOCK)).copy(), -1, 0))
        ordered = np.sort(values.reshape(len(values), -1), axis=1)
        ends = [quantile(ordered, (1 + sign * interval) / 2) for sign in (-1, 1)]
        varies = ends[0] < ends[1]
        diagnostics = np.full((2, len(values)), np.nan)
        if varies.any() and values.shape[2] >= 8:
            diagnostics[:, varies] = ess_and_r_hat(values[varies])
        moments = ordered.mean(axis=1, dtype=np.float64), ordered.std(axis=1, ddof=1)
        return np.array([*moments, *ends, (ordered > 0).mean(axis=1), *diagnostics])

    blocks = map_threads(block, range(0, effects.n_genes, BLOCK))
    return dict(zip(COLUMNS, np.concatenate(blocks, axis=1), strict=True))
