"""Backward elimination: remove, one at a time, the gene whose loss leaves the classes furthest apart."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float
from numpy.typing import NDArray

from genesift.aliases import Floats
from genesift.inference.lockstep import batchable
from genesift.models.bhattacharyya import GaussianClasses, covariance_factors, mean_difference
from genesift.models.correlation import Mask

KEPT_VARIANCE = 0.9
TIE = 1e-11  # duplicated genes differ only by rounding; of tied genes, the later is removed first


class Elimination(NamedTuple):
    order: NDArray[np.intp]  # best first: the reverse of the order of removal
    distances: Floats  # B of the first gene, of the first two, and so on


def eliminate_shrunk(classes: GaussianClasses, means_only: bool = False) -> Elimination:
    """Eliminate under the classes' own covariances, in O(genes³) for all steps together."""
    n_genes = len(classes.center)
    padding = -n_genes % 128  # every pool of the default size shares one compilation
    covariances = np.array([classes.covariances.mean(axis=0), *classes.covariances])
    precisions = np.pad(np.linalg.inv(covariances), [(0, 0), (0, padding), (0, padding)])
    shift = np.pad(classes.means[1] - classes.means[0], (0, padding))
    with jax.enable_x64(True):
        steps = remove_all(precisions, shift, np.arange(len(shift)) < n_genes, float(not means_only))
        removed, costs = (np.asarray(values)[:n_genes][::-1] for values in steps)
    return Elimination(removed.astype(np.intp), costs.cumsum())


@batchable
def remove_all(
    precisions: Float[Array, "3 genes genes"],
    shift: Float[Array, " genes"],
    present: Bool[Array, " genes"],
    covariance_weight: float,
) -> tuple[Array, Array]:
    """The genes in order of removal, and what each cost. `precisions` invert Σ, Σ₀ and Σ₁.

    With P = Σ⁻¹ and a = Pδ, removing gene j lowers B by aⱼ² / (8 Pⱼⱼ) + ¼ log(P⁰ⱼⱼ P¹ⱼⱼ) − ½ log Pⱼⱼ,
    and changes each inverse by a matrix of rank one.
    """

    def step(state: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        precisions, present = state
        pooled, class_0, class_1 = jnp.where(present, jnp.diagonal(precisions, axis1=1, axis2=2), 1.0)
        costs = (precisions[0] * shift).sum(axis=1) ** 2 / (8 * pooled)
        costs += covariance_weight * jnp.log(class_0 * class_1 / pooled**2) / 4
        costs = jnp.where(present, costs, jnp.inf)
        gene = len(shift) - 1 - jnp.argmax((costs <= costs.min() + TIE)[::-1])
        rows = precisions[:, gene] / jnp.sqrt(jnp.stack([pooled, class_0, class_1])[:, gene, None])
        return (precisions - rows[:, :, None] * rows[:, None], present.at[gene].set(False)), (
            gene,
            costs[gene],
        )

    return jax.lax.scan(step, (precisions, present), length=len(shift))[1]


def eliminate_pca(X: Floats, positive: Mask, means_only: bool = False) -> Elimination:
    """As published: every covariance is cut to the eigenvalues that hold 90% of its variance."""
    factors = covariance_factors(X, positive)
    pooled, shift = np.vstack(factors) / np.sqrt(2), mean_difference(X, positive)

    def distances_without(genes: list[int]) -> Floats:
        """B without each of the genes in turn, and last with them all."""
        log_det, mahalanobis = _cut_covariances(pooled[:, genes], shift[genes])
        if means_only:
            return mahalanobis / 8
        own = sum(_cut_covariances(factor[:, genes], shift[genes])[0] for factor in factors)
        return mahalanobis / 8 + log_det / 2 - own / 4

    genes, removed, distances = list(range(X.shape[1])), [], []
    while genes:
        without = distances_without(genes)
        distances.append(without[-1])
        removed.append(genes.pop(np.flatnonzero(without[:-1] >= without[:-1].max() - TIE)[-1]))
    return Elimination(np.array(removed[::-1], np.intp), np.array(distances[::-1]))


def _cut_covariances(factor: Floats, shift: Floats) -> tuple[Floats, Floats]:
    """`cut_without_each` on a few shapes. A column of padding stands for removing no gene."""
    n_genes = factor.shape[1]
    if len(factor) > n_genes:
        factor = np.linalg.qr(factor, mode="r")  # the same covariance from fewer rows
    columns = (0, 1 + -(n_genes + 1) % 16)
    factor = np.pad(factor, [(0, -len(factor) % 16), columns])
    with jax.enable_x64(True):
        log_det, mahalanobis = map(np.asarray, cut_without_each(factor, np.pad(shift, columns)))
    return log_det[: n_genes + 1], mahalanobis[: n_genes + 1]


@jax.jit
def cut_without_each(
    factor: Float[Array, "samples genes"], shift: Float[Array, " genes"]
) -> tuple[Array, Array]:
    """log det Σ and δᵀΣ⁻¹δ from the leading eigenvalues of Σ = AᵀA, without each gene in turn.

    AAᵀ has the same eigenvalues λᵢ; with its eigenvectors uᵢ, δᵀΣ⁻¹δ = ∑ (uᵢᵀAδ / λᵢ)².
    """

    def cut(kept_genes: Array) -> tuple[Array, Array]:
        # Zeroing the column, unlike subtracting its outer product, is exact whatever the genes' units.
        reduced = factor * kept_genes
        values, vectors = jnp.linalg.eigh(reduced @ reduced.T)
        kept = (values.cumsum() > (1 - KEPT_VARIANCE) * values.sum()) & (values > 0)
        values = jnp.where(kept, values, 1.0)
        whitened = jnp.where(kept, (reduced @ shift) @ vectors / values, 0.0)
        return jnp.log(values).sum(), whitened @ whitened

    return jax.vmap(cut)(1 - jnp.eye(len(shift)))
