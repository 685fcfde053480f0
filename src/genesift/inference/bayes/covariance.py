"""The covariance of the response once all coefficients are integrated out: C = I + D·V·Dᵀ.

D = [X, F] is the design and V the coefficients' diagonal prior variance. `BySamples` factors C itself, and
`ByGenes` factors I + V^½·DᵀD·V^½, so the matrix is always the smaller of the two. Both live for one sweep.
"""

import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import cho_solve, solve_triangular

from genesift.models.arrays import column_products, product, row_products
from genesift.models.regression import Regression, gain_at, total_scale

PIECES = 8  # of the genes, so that each product stays in the cache; padding makes them equal


def weighted_gram(X: Array, weights: Array) -> Array:
    """X·diag(weights)·Xᵀ without its upper right quarter, which a factorisation does not read."""
    half, width = len(X) // 32 * 16, len(weights) // PIECES

    def add(piece: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
        part, scale = (lax.dynamic_slice_in_dim(values, piece * width, width, -1) for values in (X, weights))
        top, bottom = part[:half], part[half:]
        return sums[0] + product(top * scale, top.T), sums[1] + product(bottom * scale, part.T)

    corner, rest = lax.fori_loop(
        0, PIECES, add, (jnp.zeros((half, half)), jnp.zeros((len(X) - half, len(X))))
    )
    return jnp.concatenate([jnp.pad(corner, ((0, 0), (0, len(rest)))), rest])


class _Common:
    def __init__(self, model: Regression, variance: Array) -> None:
        self.model, self.variance = model, variance

    def prior_variance(self, log_odds: Array) -> Array:
        """V, in units of the noise."""
        fixed = (total_scale(log_odds) * self.model.fixed_deviation) ** 2
        return jnp.concatenate([gain_at(self.model, log_odds) ** 2 * self.variance, fixed])

    def factor(self, log_odds: Array) -> Array:
        """The lower Cholesky factor; its determinant is that of C^½."""
        matrix = self._without_identity(log_odds)
        return lax.linalg.cholesky(matrix + jnp.eye(len(matrix)), symmetrize_input=False)

    def _moments(self, weights: Array) -> Array:
        """Dᵀ·weights."""
        # The barrier keeps the pass over X in float32, where the compiler would widen all of it.
        genes = lax.optimization_barrier(column_products(weights.astype(jnp.float32), self.model.X))
        return jnp.concatenate([genes, weights @ self.model.fixed])

    def _without_identity(self, log_odds: Array) -> Array:
        raise NotImplementedError


class BySamples(_Common):
    def __init__(self, model: Regression, variance: Array, gene_gram: Array) -> None:
        super().__init__(model, variance)
        self.gene_gram = gene_gram
        self.fixed_gram = (model.fixed * model.fixed_deviation**2) @ model.fixed.T

    def _without_identity(self, log_odds: Array) -> Array:
        return (
            gain_at(self.model, log_odds) ** 2 * self.gene_gram + total_scale(log_odds) ** 2 * self.fixed_gram
        )

    def quadratic(self, log_odds: Array, lower: Array, vectors: Array) -> Array:
        """vectorsᵀ·C⁻¹·vectors."""
        whitened = solve_triangular(lower, vectors, lower=True)
        return whitened.T @ whitened

    def solve(self, log_odds: Array, lower: Array, residual: Array) -> Array:
        """C⁻¹·residual: the part of a residual that the coefficients leave unexplained."""
        return cho_solve((lower, True), residual)

    def regress(self, log_odds: Array, lower: Array, residual: Array) -> Array:
        """V·Dᵀ·C⁻¹·residual: how far a residual moves the coefficients' mean."""
        return self.prior_variance(log_odds) * self._moments(self.solve(log_odds, lower, residual))


class ByGenes(_Common):
    def _without_identity(self, log_odds: Array) -> Array:
        deviation = jnp.sqrt(self.prior_variance(log_odds))
        return self.model.cross_products * jnp.outer(deviation, deviation)

    def quadratic(self, log_odds: Array, lower: Array, vectors: Array) -> Array:
        # In float64, because the two terms nearly cancel when R² is close to 1.
        genes = jnp.stack([column_products(vector, self.model.X) for vector in vectors.T], axis=1)
        moments = jnp.concatenate([genes, self.model.fixed.T @ vectors])
        explained = solve_triangular(
            lower, jnp.sqrt(self.prior_variance(log_odds))[:, None] * moments, lower=True
        )
        return vectors.T @ vectors - explained.T @ explained

    def solve(self, log_odds: Array, lower: Array, residual: Array) -> Array:
        genes, fixed = jnp.split(self.regress(log_odds, lower, residual), [len(self.variance)])
        gene_part = lax.optimization_barrier(row_products(self.model.X, genes.astype(jnp.float32)))
        return residual - gene_part - self.model.fixed @ fixed

    def regress(self, log_odds: Array, lower: Array, residual: Array) -> Array:
        deviation = jnp.sqrt(self.prior_variance(log_odds))
        return deviation * cho_solve((lower, True), deviation * self._moments(residual))


Covariance = BySamples | ByGenes
