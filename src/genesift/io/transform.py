"""The scale of expression values: recognising it, and changing it only when asked."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from genesift.notices import Change, InputError, warn

Scale = Literal["counts", "unlogged intensities", "logged or standardised values"]
DEFAULT_FLOOR = 1.0
_LARGEST_LOGARITHM = 30


@dataclass(frozen=True)
class Transform:
    """A change of scale that treats each sample alone, so it cannot leak between folds.

    `dataclasses.asdict` gives JSON, and `Transform(**saved)` applies the same change to new samples.
    """

    name: str = "none"
    floor: float | None = None

    def __post_init__(self) -> None:
        if self.name not in ("log2", "log-cpm", "none"):
            raise InputError(f"The transform must be log2, log-cpm or none, not {self.name!r}.")
        if self.floor is not None and not (self.name == "log2" and 0 < self.floor < np.inf):
            raise InputError("--floor goes with --transform log2, and must be a number above 0.")
        if self.name == "log2" and self.floor is None:
            object.__setattr__(self, "floor", DEFAULT_FLOOR)

    def apply(self, values: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[Change]]:
        """`values` has samples in rows, and every probe or gene of the file in columns."""
        if self.floor is not None:
            raised = int((values < self.floor).sum())
            reason = f"below the floor of {self.floor:g}, so raised to it before log2"
            floored = np.maximum(values, self.floor)
            return np.log2(floored, out=floored), [
                Change("values", "filled", reason, raised)
            ] if raised else []
        if self.name == "log-cpm":
            if (values < 0).any():
                raise InputError("log-cpm is for counts, but some values are negative. Use log2 or none.")
            depth = np.nansum(values, axis=1, keepdims=True)
            per_million = values * (1e6 / np.where(depth > 0, depth, np.nan))
            per_million += 1
            return np.log2(per_million, out=per_million), []
        return values, []


def scale_of(values: NDArray[np.float64]) -> Scale:
    """Counts are whole numbers, large or mostly 0. Intensities are large, with a long upper tail."""
    spread = values[:: len(values) // 200 + 1, :: values.shape[1] // 5000 + 1]
    seen = spread[~np.isnan(spread)]
    if not len(seen):
        return "logged or standardised values"
    is_shallow = seen.max() > 5 and (seen == 0).mean() > 0.5  # as in single cells
    if seen.min() >= 0 and (seen == np.round(seen)).all() and (is_shallow or seen.max() > _LARGEST_LOGARITHM):
        return "counts"
    low, middle, high = np.quantile(seen, [0.005, 0.5, 0.995])
    is_skewed = high > _LARGEST_LOGARITHM and high - middle > 2 * (middle - low)
    return "unlogged intensities" if is_skewed else "logged or standardised values"


def check_scale(values: np.ndarray, transform: str | None) -> None:
    """Refuse unlogged values unless a transform was chosen, and warn of logging twice."""
    scale = scale_of(values)
    if transform is None and scale in ("counts", "unlogged intensities"):
        raise InputError(
            f"The values look like {scale} (up to {np.nanmax(values):,.0f}), not logarithms. "
            "Choose --transform log-cpm for RNA-seq counts, --transform log2 for intensities or TPM, "
            "or --transform none to use them as they are."
        )
    if (
        transform in ("log2", "log-cpm")
        and scale == "logged or standardised values"
        and (values % 1 > 0).any()
    ):
        warn(f"The values look logged already, so --transform {transform} may take their logarithm twice.")
