"""The draws of every gene's effect, in the form that suits the prior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genesift.aliases import Indices

EVERY = slice(None)


@dataclass(frozen=True)
class DenseEffects:
    values: np.ndarray  # (chain, draw, gene)

    @property
    def n_genes(self) -> int:
        return self.values.shape[2]

    def of(self, genes: Indices | slice = EVERY) -> np.ndarray:
        """(chain, draw, gene), by default of all genes."""
        return self.values[..., genes]

    def rows(self, draws: Indices) -> np.ndarray:
        """(draw, gene), for draws that are numbered through all chains."""
        return self.values[np.unravel_index(draws, self.values.shape[:2])]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """(chain, draw, sample)"""
        return self.values @ X.T.astype(np.float32)

    def mean(self, weights: np.ndarray | None = None) -> NDArray[np.float64]:
        """Of the draws, each times its weight (chain, draw)."""
        if weights is None:
            return self.values.mean(axis=(0, 1), dtype=np.float64)
        by_chain = weights[:, None].astype(np.float32) @ self.values
        return by_chain.sum(axis=(0, 1), dtype=np.float64) / weights.size

    def rescale(self, factor: float) -> None:
        self.values[...] *= factor


@dataclass(frozen=True)
class SparseEffects:
    """The same for effects that are sums of a few atoms, without the dense array."""

    coefficients: sparse.csr_array  # (draws, atoms)
    loadings: sparse.csr_array  # (atoms, genes)
    n_chains: int

    @property
    def n_genes(self) -> int:
        return self.loadings.shape[1]

    def of(self, genes: Indices | slice = EVERY) -> np.ndarray:
        loadings = self.loadings[:, genes]
        return self._by_chain((self.coefficients @ loadings.astype(np.float32)).toarray())

    def rows(self, draws: Indices) -> np.ndarray:
        return (self.coefficients[draws] @ self.loadings.astype(np.float32)).toarray()

    def predict(self, X: np.ndarray) -> np.ndarray:
        used = np.unique(self.coefficients.indices)
        return self._by_chain(self.coefficients[:, used] @ (self.loadings[used] @ X.T))

    def mean(self, weights: np.ndarray | None = None) -> NDArray[np.float64]:
        shares = np.ones(self.coefficients.shape[0]) if weights is None else weights.ravel()
        return shares @ self.coefficients @ self.loadings / len(shares)

    def rescale(self, factor: float) -> None:
        self.coefficients.data *= factor

    def _by_chain(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.n_chains, len(values) // self.n_chains, values.shape[1])


EffectDraws = DenseEffects | SparseEffects
