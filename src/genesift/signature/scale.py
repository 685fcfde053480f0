"""Whether new samples are on the scale of the training samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.aliases import Floats
from genesift.names import locate
from genesift.notices import InputError, some, warn
from genesift.selectors.base import columns_by_name

# Genes outside the signature say more about the scale, because they do not move with the outcome.
PANEL = 300
# A typical value lies 0.67 standard deviations from its gene's mean.
SHIFTED, FAR = 1.5, 3.0
MOST_STRETCH = 3.0
ENOUGH_GENES = 10


@dataclass(frozen=True)
class Reference:
    """The training means and standard deviations of some of the signature's genes, and of some others."""

    genes: list[str]
    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, genes: pd.Index, mean: Floats, deviation: Floats, used: np.ndarray) -> Reference:
        sides = np.flatnonzero(used), np.flatnonzero(~used)
        panel = np.concatenate([side[:: len(side) // PANEL + 1] for side in sides])
        return cls([str(gene) for gene in genes[panel]], mean[panel], deviation[panel])

    def check(self, X: pd.DataFrame, cure: str) -> None:
        """Refuse data that is plainly on another scale, and warn of a smaller shift or of single samples."""
        present = locate(self.genes, X.columns.unique()) >= 0
        values = columns_by_name(X, pd.Index(self.genes)[present], np.ones(present.sum(), bool))
        seen = ~np.isnan(values)
        if not seen.any():
            return
        mean, deviation = self.mean[present], self.deviation[present]
        distances = pd.DataFrame(np.abs(values - mean) / deviation).median(axis=1)
        distance, weights = distances.median(), seen.sum(axis=0)
        centre = np.average(mean, weights=weights)
        spread = np.sqrt(np.average((mean - centre) ** 2 + deviation**2, weights=weights))
        stretch = np.nanstd(values) / spread
        has_enough = np.count_nonzero(weights) >= ENOUGH_GENES
        far = FAR if has_enough else 2 * FAR  # a few genes can all be extreme for a real reason
        if distance > far or (has_enough and not 1 / MOST_STRETCH < stretch < MOST_STRETCH):
            raise InputError(
                f"The new data is on another scale than the training data: its values have mean "
                f"{np.nanmean(values):.3g} and standard deviation {np.nanstd(values):.3g}, "
                f"where the same genes had {centre:.3g} and {spread:.3g}. {cure}"
            )
        if has_enough and distance > SHIFTED:
            warn(
                f"The new values typically lie {distance:.1f} standard deviations from the training means, "
                "where 0.7 is usual. A batch effect or another normalisation may spoil the predictions."
            )
        elif len(odd := X.index[distances > far]):
            warn(f"Do not trust the predictions of samples far from all training samples: {some(odd)}.")
