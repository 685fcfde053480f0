"""Random numbers for the kernels, and the one-dimensional walk that they share."""

from collections.abc import Callable
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import erfc

TURNS = 1.2  # in a walk of the best length
# A logistic of this scale is the closest to a standard normal, and its heavier tails cannot trap a chain.
LOGISTIC_SCALE = 0.58
LARGE_VALUE, FRESH_SHARE = 0.7, 0.25
SMALLEST_UNIFORM = 2.0**-24


def uniforms(key: Array, **shapes: int | tuple[int, ...]) -> dict[str, Array]:
    """Named float32 arrays, uniform strictly inside (0, 1).

    A sweep takes all its numbers from one call, because each call of a generator is slow to compile.
    `key` is the generator's key: two uint32.
    """
    dimensions = [(shape,) if isinstance(shape, int) else shape for shape in shapes.values()]
    ends = np.cumsum([prod(shape) for shape in dimensions])
    bits = jax.random.bits(jax.random.wrap_key_data(key, impl="philox4x32"), (int(ends[-1]),), jnp.uint32)
    pool = ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23
    parts = jnp.split(lax.optimization_barrier(pool), ends[:-1])
    return {name: part.reshape(shape) for name, part, shape in zip(shapes, parts, dimensions, strict=True)}


def normal(uniform: Array) -> Array:
    return 2**0.5 * lax.erf_inv(2 * uniform - 1)


def near_normal(centre: Array, precision: Array, uniform: Array) -> Array:
    """A proposal for a target that is roughly N(centre, 1/precision)."""
    return centre + LOGISTIC_SCALE * lax.rsqrt(precision) * jnp.log(uniform / (1 - uniform))


def near_normal_log_density(value: Array, centre: Array, precision: Array) -> Array:
    rate = jnp.sqrt(precision) / LOGISTIC_SCALE
    distance = jnp.abs(value - centre) * rate
    return jnp.log(rate / (1 + jnp.exp(-distance)) ** 2) - distance


def laplace_variance(value: Array, uniform: Array) -> Array:
    """The variance t of a standard Laplace value written as N(0, t): 1/t is inverse Gaussian (1/|value|, 1).

    This form of the Michael-Schucany-Haas method has no cancellation and allows a value of 0.
    """
    size, square = jnp.abs(value), normal(uniform[0]) ** 2
    larger = size + square / 2 + jnp.sqrt(square * (size + square / 4))
    return jnp.maximum(jnp.where(uniform[1] * (larger + size) <= larger, larger, size**2 / larger), 1e-12)


def relax_laplace_variance(value: Array, variance: Array, uniform: Array) -> Array:
    """As `laplace_variance`, but the variance of a large value is mostly mirrored about its median, in logs.

    A large value and its variance hold each other in place, so independent draws would only creep. Some
    are still made: where the data fix the value, mirroring would keep a variance as far out as it began.
    """
    size = jnp.abs(value)
    mirrored = (size + 0.47) ** 2 / variance
    log_ratio = (
        jnp.log(mirrored / variance) - (mirrored - variance) * (1 - size**2 / (mirrored * variance))
    ) / 2
    relaxed = jnp.where(jnp.log(uniform[1]) < log_ratio, mirrored, variance)
    first = uniform[0] / jnp.where(size > LARGE_VALUE, FRESH_SHARE, 1)  # uniform again, if it is below 1
    return jnp.where(first > 1, relaxed, laplace_variance(value, jnp.stack([first, uniform[1]])))


def normal_above(bound: Array, uniform: Array) -> Array:
    """A standard normal value given that it exceeds `bound`, in float64.

    Inversion runs out of digits past 5, so there the tail is taken as φ(x)/(x + 1/x).
    """
    uniform = uniform.astype(jnp.float64)
    inverted = 2**0.5 * lax.erf_inv(1 - uniform * erfc(jnp.minimum(bound, 5.0) * 0.5**0.5))
    far = jnp.maximum(bound, 5.0)
    rayleigh = jnp.sqrt(far**2 - 2 * jnp.log(uniform))
    shift = jnp.log((rayleigh + 1 / rayleigh) / (far + 1 / far))
    return jnp.maximum(jnp.where(bound < 5.0, inverted, jnp.sqrt(rayleigh**2 - 2 * shift)), bound)


def choose(condition: Array, accepted: Any, rejected: Any) -> Any:
    return jax.tree.map(lambda new, old: jnp.where(condition, new, old), accepted, rejected)


def walk(
    weigh: Callable[[Array, Array, Array], tuple[Array, Any]], start: Array, step_size: Array, uniform: Array
) -> tuple[Array, Any, Array]:
    """Equal steps of one number across a slice under its density, turning round at the edge.

    A walk as long as the slice is wide ends opposite to where it began, which mixes faster than a fresh draw.
    Returns the position, what goes with it, and by how many turns it was too long.

    `weigh(position, is_start, spare)` gives a log weight and anything to keep with the position; `spare` is a
    uniform number for its own use. `uniform` has 3 numbers and one for each step. A first pass weighs the
    start, so that `weigh` is compiled once.
    """
    stride = step_size * (0.8 + 0.4 * uniform[0]) * jnp.where(uniform[1] < 0.5, -1, 1)

    def advance(index: Array, carry: tuple[Any, ...]) -> tuple[Any, ...]:
        (position, _), level, turns = carry
        is_start = index == 0
        proposal = position + jnp.where(is_start, 0.0, stride * (1 - 2 * (turns % 2)))
        weight, kept = weigh(proposal, is_start, uniform[2 + index])
        level = jnp.where(is_start, weight + jnp.log(uniform[2]), level)
        inside = is_start | (weight > level)
        return choose(inside, (proposal, kept), carry[0]), level, turns + ~inside

    weigh = jax.jit(weigh)  # traced once, for its shapes and for the loop
    shapes = jax.eval_shape(weigh, start, jnp.bool_(True), uniform[0])
    level, kept = jax.tree.map(lambda shape: jnp.zeros(shape.shape, shape.dtype), shapes)
    steps = len(uniform) - 3
    (position, kept), _, turns = lax.fori_loop(0, 1 + steps, advance, ((start, kept), level, jnp.int32(0)))
    return position, kept, turns - min(TURNS, 0.6 * steps)


def adapt(step_size: Array, excess_turns: Array, rate: Array) -> Array:
    """Move a step size towards walks of the right length. `rate` is 0 once warm-up is over."""
    return step_size * jnp.exp(-rate * jnp.clip(excess_turns, -1, 2) / 2)
