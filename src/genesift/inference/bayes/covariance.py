"""The covariance of the response once all coefficients are integrated out: C = I + D·V·Dᵀ.

D = [X, F] is the design and V the coefficients' diagonal prior variance. `BySamples` factors C itself, and
`ByGenes` factors DᵀD + V⁻¹, so the matrix is always the smaller of the two. Both live for one sweep.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import cho_solve, solve_triangular

from genesift.inference import runtime
from genesift.models.arrays import product, row_products
from genesift.models.regression import Regression, gain_at, gene_part_of, linear_predictor, total_scale

PIECES = 8  # of the genes, so that each product stays in the cache; padding makes them equal


class Fit(NamedTuple):
    """How far a residual r moves the coefficients' mean, V·Dᵀ·C⁻¹·r. Unused parts are not computed."""

    effects: Array  # θ
    fixed: Array  # in units of the total scale
    unexplained: Array  # C⁻¹·r


Regress = Callable[[Array], Fit]


def weighted_gram(X: Array, weights: Array) -> Array:
    """X·diag(weights)·Xᵀ without the blocks below the diagonal, which a factorisation does not read."""
    third, width = len(X) // 48 * 16, len(weights) // PIECES
    spans = list(pairwise(sorted({0, third, 2 * third, len(X)})))

    def add(piece: Array, sums: list[Array]) -> list[Array]:
        part, scale = (lax.dynamic_slice_in_dim(values, piece * width, width, -1) for values in (X, weights))
        return [
            total + product(part[:end], (part[first:end] * scale).T)
            for total, (first, end) in zip(sums, spans, strict=True)
        ]

    sums = lax.fori_loop(0, PIECES, add, [jnp.zeros((end, end - first)) for first, end in spans])
    return jnp.hstack([jnp.pad(total, ((0, len(X) - len(total)), (0, 0))) for total in sums])


class _Common:
    def __init__(self, model: Regression, variance: Array) -> None:
        self.model, self.variance = model, variance

    def prior_variance(self, log_odds: Array) -> Array:
        """V, in units of the noise."""
        fixed = (total_scale(log_odds) * self.model.fixed_deviation) ** 2
        return jnp.concatenate([gain_at(self.model, log_odds) ** 2 * self.variance, fixed])

    def _moments(self, weights: Array) -> Array:
        """Dᵀ·weights."""
        # The barriers keep the pass over X in float32, where the compiler would widen all of it.
        narrow = lax.optimization_barrier(weights.astype(jnp.float32))
        genes = lax.optimization_barrier(product(narrow, self.model.X))
        return jnp.concatenate([genes, weights @ self.model.fixed])

    def _split(self, log_odds: Array, coefficients: Array) -> tuple[Array, Array]:
        """From units of the noise."""
        genes, fixed = coefficients[: len(self.variance)], coefficients[len(self.variance) :]
        return (genes / gain_at(self.model, log_odds)).astype(jnp.float32), fixed / total_scale(log_odds)


class BySamples(_Common):
    def __init__(self, model: Regression, variance: Array, gene_gram: Array) -> None:
        super().__init__(model, variance)
        self.gene_gram = gene_gram
        self.fixed_gram = (model.fixed * model.fixed_deviation**2) @ model.fixed.T

    def factor(self, log_odds: Array) -> Array:
        genes, fixed = gain_at(self.model, log_odds) ** 2, total_scale(log_odds) ** 2
        return _factor(genes * self.gene_gram + fixed * self.fixed_gram + jnp.eye(len(self.gene_gram)))

    def log_determinant(self, log_odds: Array, lower: Array) -> Array:
        """Of C."""
        return 2 * jnp.sum(jnp.log(jnp.diagonal(lower)))

    def quadratic(self, log_odds: Array, lower: Array, vectors: Array) -> Array:
        """vectorsᵀ·C⁻¹·vectors."""
        whitened = solve_triangular(lower, vectors, lower=True)
        return whitened.T @ whitened

    def regression(self, log_odds: Array, lower: Array) -> Regress:
        solve, variance = _solver(lower), self.prior_variance(log_odds)

        def regress(residual: Array) -> Fit:
            unexplained = solve(residual)
            return Fit(*self._split(log_odds, variance * self._moments(unexplained)), unexplained)

        return regress


class ByGenes(_Common):
    def __init__(self, model: Regression, variance: Array, only_solves: bool) -> None:
        """A factor that `only_solves`, and is not compared with others, is good enough in float32."""
        super().__init__(model, variance)
        self.dtype = jnp.float32 if only_solves else jnp.float64

    def factor(self, log_odds: Array) -> Array:
        rounding = 16 * jnp.finfo(self.dtype).eps * len(self.model.X)  # more than repeated genes can lose
        precision = jnp.maximum(1 / self.prior_variance(log_odds), rounding)
        return _factor((self.model.cross_products + jnp.diag(precision)).astype(self.dtype))

    def log_determinant(self, log_odds: Array, lower: Array) -> Array:
        return jnp.sum(jnp.log(jnp.diagonal(lower) ** 2 * self.prior_variance(log_odds)))

    def quadratic(self, log_odds: Array, lower: Array, vectors: Array) -> Array:
        # In float64, because the two terms nearly cancel when R² is close to 1.
        genes = jnp.stack([jnp.sum(vector[:, None] * self.model.X, axis=0) for vector in vectors.T], axis=1)
        moments = jnp.concatenate([genes, self.model.fixed.T @ vectors])
        explained = solve_triangular(lower, moments, lower=True)
        return vectors.T @ vectors - explained.T @ explained

    def regression(self, log_odds: Array, lower: Array) -> Regress:
        solve = _solver(lower)

        def regress(residual: Array) -> Fit:
            shift = solve(self._moments(residual).astype(self.dtype))
            genes, fixed = self._split(log_odds, shift.astype(jnp.float64))
            explained = linear_predictor(self.model, gene_part_of(self.model, genes), fixed, log_odds)
            return Fit(genes, fixed, residual - explained)

        return regress


def _factor(matrix: Array) -> Array:
    """The lower Cholesky factor, from the upper triangle, which lies in memory as LAPACK wants it."""
    return lax.linalg.cholesky(matrix.T, symmetrize_input=False)


def _solver(lower: Array) -> Callable[[Array], Array]:
    """Solves with lower·lowerᵀ. A GPU inverts the factor in the time that it takes for one solve."""
    if not runtime.prefers_batches():
        return lambda vector: cho_solve((lower, True), vector)
    inverse = solve_triangular(lower, jnp.eye(len(lower), dtype=lower.dtype), lower=True)
    return lambda vector: row_products(inverse.T, row_products(inverse, vector))


Covariance = BySamples | ByGenes
