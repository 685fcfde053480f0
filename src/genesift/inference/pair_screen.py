"""The search of all gene pairs for correlations that differ between two classes.

No genes × genes matrix is held. Compiled float32 tiles flag the few pairs that may pass a threshold, with
room for rounding; only those are computed again in float64, so results do not depend on the tiling.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from genesift.aliases import Floats
from genesift.inference.lockstep import batchable
from genesift.models.arrays import product
from genesift.models.correlation import PROFILES, SMALLEST_CLASS, ClassProfiles, Mask, at_floor

TILE = 1024
TILES_AHEAD = 2  # the device works on these while the host reads the one before
DEPTH = 5000  # false discovery rates are minimised over at least this many of the strongest pairs

Tile = tuple[Float[Array, "tile class_0"], Float[Array, "tile class_1"]]


@dataclass(frozen=True)
class Pairs:
    """Pairs of gene numbers (`first` < `second`) with their correlation in each class."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    r_0: Floats
    r_1: Floats
    z: Floats

    @classmethod
    def none(cls) -> Pairs:
        return cls(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), np.empty(0), np.empty(0))

    @classmethod
    def join(cls, parts: list["Pairs"]) -> Pairs:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, which: Any) -> Pairs:
        return Pairs(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def strength(self) -> Floats:
        """|z|, rounded so that equal statistics, which ranks often give, compare as equal."""
        return np.abs(self.z).round(10)

    def strongest(self, count: int) -> Pairs:
        """The first `count` by strength, then by gene number."""
        return self[np.lexsort((self.second, self.first, -self.strength))[:count]]


@dataclass(frozen=True)
class PairData:
    """Expression values, ready to be screened under any labelling of any subset of the samples."""

    values: Floats  # genes × samples, gaps filled
    floored: Mask
    correlation: str
    widths: tuple[int, int]  # classes are padded to this many samples, so folds share one compilation

    @classmethod
    def of(cls, X: Floats, positive: Mask, correlation: str) -> PairData:
        """X is samples × genes **as given**: standardising would hide a floor. NaN marks a gap."""
        values = np.ascontiguousarray(X.T)
        if (gaps := np.isnan(values)).any():
            values = np.where(gaps, np.nanmean(values, axis=1, keepdims=True), values)
        widths = _padded(int((~positive).sum())), _padded(int(positive.sum()))
        return cls(values, np.ascontiguousarray(at_floor(X).T), correlation, widths)

    def subset(self, samples: NDArray[np.intp]) -> PairData:
        return replace(self, values=self.values.take(samples, 1), floored=self.floored.take(samples, 1))


class PairScreen:
    """All pairs under one labelling. It has none if a class is too small to correlate."""

    def __init__(self, data: PairData, positive: Mask, tile: int = TILE) -> None:
        self._tile, self._widths = tile, data.widths
        self._classes: list[ClassProfiles] = []
        self.genes = np.empty(0, np.intp)
        if can_correlate(positive):
            for members in (np.flatnonzero(~positive), np.flatnonzero(positive)):
                values, floored = data.values.take(members, 1), data.floored.take(members, 1)
                self._classes.append(PROFILES[data.correlation](values, floored))
            self.genes = np.flatnonzero(self._classes[0].usable & self._classes[1].usable)
        self.n_tested = comb(len(self.genes), 2)
        self._standard_error = np.sqrt(sum(profiles.variance for profiles in self._classes))

    def strongest(self, count: int, expected_by_chance: float) -> Pairs:
        """The `count` strongest pairs among those with p ≤ `expected_by_chance` / pairs tested."""
        threshold = -ndtri(min(1.0, expected_by_chance / max(self.n_tested, 1)) / 2)
        found, held = [Pairs.none()], 0
        for pairs in self.beyond(lambda: threshold):  # noqa: B023 (it is meant to see the threshold rise)
            found.append(pairs)
            held += len(pairs)
            if held >= 2 * count:
                found, held = [Pairs.join(found).strongest(count)], count
                threshold = found[0].strength[-1]
        return Pairs.join(found).strongest(count)

    def candidates(self, fdr: float, max_pairs: int) -> Pairs:
        """The strongest of the pairs that pass Benjamini-Hochberg on normal-theory p-values."""
        depth = min(max(DEPTH, max_pairs), max(self.n_tested, 1))
        pairs = self.strongest(depth, expected_by_chance=fdr * depth)
        places = np.arange(1, len(pairs) + 1)
        passing = places[2 * ndtr(-pairs.strength) * self.n_tested <= fdr * places]
        return pairs[: min(passing.max(initial=0), max_pairs)]

    def beyond(self, threshold: Callable[[], float]) -> Iterator[Pairs]:
        """Tile by tile, the pairs whose strength is at least the threshold, which may rise meanwhile."""
        for row, column, flags in self._flagged_tiles(threshold):
            first, second = np.divmod(np.flatnonzero(np.asarray(flags)), self._tile)
            first, second = first + row * self._tile, second + column * self._tile
            real = (first < second) & (second < len(self.genes))
            if real.any():
                pairs = self._exact(self.genes[first[real]], self.genes[second[real]])
                yield pairs[pairs.strength >= threshold()]

    def _exact(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> Pairs:
        r_0, r_1 = (profiles.correlations(first, second) for profiles in self._classes)
        return Pairs(first, second, r_0, r_1, (np.arctanh(r_0) - np.arctanh(r_1)) / self._standard_error)

    def _flagged_tiles(self, threshold: Callable[[], float]) -> Iterator[tuple[int, int, Array]]:
        if self.n_tested == 0:
            return
        tiles = list(zip(*map(self._cut, self._classes, self._widths, strict=False), strict=True))
        limits = jax.device_put(np.array([profiles.limit for profiles in self._classes], np.float32))
        # A float32 inner product of unit vectors is off by at most (length + 2) ε / 2, and each of the
        # two enters the test twice.
        slack = np.finfo(np.float32).eps * (sum(part.shape[1] for part in tiles[0]) + 16)
        pending: deque[tuple[int, int, Array]] = deque()
        for row, column in combinations_with_replacement(range(len(tiles)), 2):
            contrast = np.float32(np.tanh(threshold() * self._standard_error))
            pending.append((row, column, flag_tile(tiles[row], tiles[column], limits, contrast, slack)))
            if len(pending) > TILES_AHEAD:
                yield pending.popleft()
        yield from pending

    def _cut(self, profiles: ClassProfiles, width: int) -> list[Array]:
        """The usable genes in tiles of one shape; the zeros that pad them change no inner product."""
        n_genes, n_samples = len(self.genes), profiles.vectors.shape[1]
        width = max(width, _padded(n_samples))
        padded = np.zeros((n_genes + -n_genes % self._tile, width), np.float32)
        padded[:n_genes, :n_samples] = profiles.vectors.astype(np.float32)[self.genes]
        return jax.device_put(list(padded.reshape(-1, self._tile, width)))


@batchable
def flag_tile(
    rows: Tile, columns: Tile, limits: Float[Array, " 2"], contrast: float, slack: float
) -> Bool[Array, "tile tile"]:
    """Where |r₀ − r₁| / (1 − r₀r₁), which is tanh |atanh r₀ − atanh r₁|, may reach `contrast`."""
    r_0, r_1 = (product(rows[k], columns[k].T).clip(-limits[k], limits[k]) for k in (0, 1))
    return jnp.abs(r_0 - r_1) + slack >= contrast * (1 - r_0 * r_1)


def can_correlate(positive: Mask) -> bool:
    return SMALLEST_CLASS <= int(positive.sum()) <= len(positive) - SMALLEST_CLASS


def _padded(n_samples: int) -> int:
    return n_samples + -n_samples % 4
