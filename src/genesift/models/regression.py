"""Regression under a dense prior, and its log density.

In units of the noise σ, the response is N(F·a + gain·X·θ, 1). F holds the intercept and the covariates,
θ has a prior from `priors`, and gain² = odds / unit_variance, where odds = R²/(1 − R²).
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.models.arrays import pad, shared_products, static, take
from genesift.models.likelihood import Outcome, log_likelihood
from genesift.models.priors import Prior, roughness

# R² stays below 0.9999: data without noise would otherwise drive it to 1, where float32 fails.
MAX_LOG_ODDS = float(np.log(1e4))
# The shape and rate of every gamma prior in the paper.
VAGUE = 0.01


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Regression:
    X: Any  # (samples, nodes), standardised; unmeasured nodes are columns of zeros
    linked: Any  # the nodes with edges and their columns of X, or None if they are most of the nodes
    fixed: Any  # (samples, 1 + covariates)
    fixed_deviation: Any  # prior deviation of their coefficients, in units of the total scale σ√(1 + odds)
    outcome: Outcome
    prior: Prior
    strength: Any  # if published, only where the chains start
    unit_variance: Any  # prior mean of ‖Xθ‖²/(n − 1)
    noise_shape: Any  # 1/σ² ~ Gamma(shape, rate); both 0 gives p(σ) ∝ 1/σ
    noise_rate: Any
    flat_intercept: Any  # 1 cancels the normaliser of the intercept's wide prior, which leaves it flat
    cross_products: Any  # of [X, F] if there are more samples than genes, else None
    published: bool = static()

    @property
    def by_samples(self) -> bool:
        """Whether the kernel factors a matrix over the samples, and not over the genes."""
        return self.cross_products is None

    @classmethod
    def of(
        cls, X: np.ndarray, covariates: np.ndarray, outcome: Outcome, prior: Prior, strength: float | None
    ) -> Regression:
        """`strength=None` asks for the paper's hyperpriors. `unit_variance` is that of the lasso prior."""
        n_samples, n_nodes = len(outcome.value), len(prior.ridge)
        genes = pad(X, n_samples, n_nodes, dtype=np.float32)
        fixed = pad(np.c_[np.ones(len(X)), covariates], n_samples, 1 + covariates.shape[1])
        intercept_deviation, covariate_deviation = (100.0, 10.0) if outcome.has_exact else (1.0, 2.5)
        noise_prior = np.float64(VAGUE if strength is None and outcome.has_exact else 0.0)
        design = np.c_[genes, fixed] if X.shape[0] > X.shape[1] else None
        linked = np.flatnonzero(prior.inverse_root_degree).astype(np.int32)
        return cls(
            X=genes,
            linked=(linked, genes.take(linked, axis=1)) if 2 * len(linked) < n_nodes else None,
            fixed=fixed,
            fixed_deviation=np.r_[intercept_deviation, np.full(covariates.shape[1], covariate_deviation)],
            outcome=outcome,
            prior=prior,
            strength=np.float64(VAGUE if strength is None else strength),
            unit_variance=2 * np.einsum("ij,ij", X, X) / (len(X) - 1),
            noise_shape=noise_prior,
            noise_rate=noise_prior,
            flat_intercept=np.float64(outcome.has_exact),
            cross_products=None if design is None else design.T @ design,
            published=strength is None,
        )


class Parameters(NamedTuple):
    effects: Array  # θ
    fixed: Array  # in units of the total scale
    log_odds: Array
    log_noise: Array
    log_strength: Array


def gain_at(model: Regression, log_odds: Array) -> Array:
    return jnp.sqrt(jnp.exp(log_odds) / model.unit_variance)


def total_scale(log_odds: Array) -> Array:
    """The prior deviation of signal and noise together, in units of the noise."""
    return jnp.sqrt(1 + jnp.exp(log_odds))


def log_hyperprior(model: Regression, log_odds: Array, log_strength: Array) -> Array:
    """Density of (log odds, log strength): R² uniform or, if published, gamma priors on λ² and r."""
    if model.published:
        log_precisions = jnp.stack([-log_strength, log_strength - 2 * jnp.log(gain_at(model, log_odds))])
        density = VAGUE * jnp.sum(log_precisions - jnp.exp(log_precisions))
    else:
        density = log_odds - 2 * jax.nn.softplus(log_odds)
    density += model.flat_intercept * jnp.log(total_scale(log_odds))
    return jnp.where(log_odds < MAX_LOG_ODDS, density, -jnp.inf)


def noise_power(model: Regression) -> Array:
    """The prior of log σ is ∝ σ^(−power) · exp(−noise_rate/σ²)."""
    return 2 * model.noise_shape - model.flat_intercept


def bound_at(model: Regression, at: Parameters) -> Array:
    """What is known of each response, in units of the noise."""
    return model.outcome.value * jnp.exp(-at.log_noise)


def gene_part_of(model: Regression, effects: Array) -> Array:
    """Xθ. The barriers keep the pass over X in float32, where the compiler would widen all of it."""
    narrow = lax.optimization_barrier(effects.astype(jnp.float32))
    return lax.optimization_barrier(shared_products(model.X, narrow)).astype(jnp.float64)


def linked_part_of(model: Regression, effects: Array) -> Array:
    """Xθ for effects that are 0 at every node without edges."""
    if model.linked is None:
        return gene_part_of(model, effects)
    nodes, columns = model.linked
    return gene_part_of(replace(model, X=columns), take(effects, nodes))


def linear_predictor(model: Regression, gene_part: Array, fixed: Array, log_odds: Array) -> Array:
    """In units of the noise, from `gene_part` = Xθ."""
    return gain_at(model, log_odds) * gene_part + total_scale(log_odds) * (model.fixed @ fixed)


def log_density(model: Regression, at: Parameters) -> Array:
    """The log posterior, up to a constant."""
    noise = jnp.exp(at.log_noise)
    gene_part = shared_products(model.X, at.effects.astype(model.X.dtype))
    predictor = noise * linear_predictor(model, gene_part, at.fixed, at.log_odds)
    return (
        jnp.sum(log_likelihood(model.outcome, predictor, noise))
        - jnp.sum(jnp.abs(at.effects))
        - jnp.exp(at.log_strength) * roughness(model.prior, at.effects)
        - jnp.sum((at.fixed / model.fixed_deviation) ** 2) / 2
        + log_hyperprior(model, at.log_odds, at.log_strength)
        - noise_power(model) * at.log_noise
        - model.noise_rate / noise**2
    )


def report(model: Regression, at: Parameters) -> dict[str, Array]:
    """The parameters as users read them, on the scale of the response."""
    noise = jnp.exp(at.log_noise)
    draw = {
        "beta": (noise * gain_at(model, at.log_odds)).astype(jnp.float32) * at.effects.astype(jnp.float32),
        "fixed": noise * total_scale(at.log_odds) * at.fixed,
        "signal_fraction": jax.nn.sigmoid(at.log_odds),
    }
    if model.outcome.has_exact:
        draw["sigma"] = noise
    if model.published:
        draw["strength"] = jnp.exp(at.log_strength)
    return draw
