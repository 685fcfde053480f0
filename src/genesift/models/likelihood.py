"""The three kinds of outcome, as one Gaussian response that is seen exactly or only past a bound."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erfc

from genesift.models.arrays import pad, round_up, static

LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)
Derivatives = tuple[Array, Array, Array]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Outcome:
    """A response that equals `value` (side 0), or lies above it (side 1) or below it (side -1).

    A class is a response on one side of 0, which is probit regression. A censored time is a log time
    above the last follow-up, which is the log-normal accelerated failure time model.
    """

    value: Any
    side: Any
    present: Any  # 0 for padding
    has_exact: bool = static()  # if not, the noise has no scale of its own and is fixed at 1
    has_bounds: bool = static()

    @classmethod
    def of(cls, value: np.ndarray, side: np.ndarray) -> Outcome:
        size = round_up(len(value))
        return cls(
            value=pad(value, size),
            side=pad(side, size),
            present=pad(np.ones(len(value)), size),
            has_exact=bool((side == 0).any()),
            has_bounds=bool(side.any()),
        )


def normal_tail(x: Array) -> Derivatives:
    """log Φ(x), its slope and its curvature's size, by the asymptotic series where Φ would underflow."""
    limit = 12.0 if x.dtype == jnp.float32 else 36.0
    near, far = jnp.maximum(x, -limit), jnp.minimum(x, -limit)
    mass = erfc(-near * 0.5**0.5) / 2
    series = 1 - (1 - (3 - 15 / far**2) / far**2) / far**2
    is_far = x < -limit
    log_mass = jnp.log(jnp.where(is_far, -series / far, mass)) - is_far * (far**2 / 2 + LOG_ROOT_TWO_PI)
    hazard = jnp.where(is_far, -far / series, jnp.exp(-(near**2) / 2 - LOG_ROOT_TWO_PI) / mass)
    return log_mass, hazard, jnp.clip(hazard * (hazard + x), 0, 1)


def likelihood_terms(
    outcome: Outcome, predictor: Array, noise: Array, tail: Callable[[Array], Derivatives] = normal_tail
) -> Derivatives:
    """Each sample's log likelihood, with its slope and its information in the linear predictor."""
    value, side, present = (a.astype(predictor.dtype) for a in (outcome.value, outcome.side, outcome.present))
    sharpness = 1 / noise if outcome.has_exact else 1.0
    distance = (predictor - value) * sharpness
    terms = exact = (
        -(distance**2) / 2 - jnp.log(noise) - LOG_ROOT_TWO_PI,
        -distance,
        jnp.ones_like(distance),
    )
    if outcome.has_bounds:
        log_mass, hazard, bend = tail(side * distance)
        terms = (log_mass, side * hazard, bend)
        if outcome.has_exact:
            terms = jax.tree.map(lambda seen, bounded: jnp.where(side == 0, seen, bounded), exact, terms)
    return present * terms[0], present * terms[1] * sharpness, present * terms[2] * sharpness**2


def log_likelihood(outcome: Outcome, predictor: Array, noise: Array) -> Array:
    """Each sample's log likelihood."""
    return likelihood_terms(outcome, predictor, noise)[0]
