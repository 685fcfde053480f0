"""Updates of the responses that are known only to lie past a bound: classes and censored times."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from genesift.inference.bayes.variates import SMALLEST_UNIFORM, normal_above
from genesift.models.likelihood import normal_tail


def draw_past_bound(mean: Array, bound: Array, side: Array, uniform: Array) -> Array:
    """N(mean, 1) given that it lies on `side` of `bound`; the bound itself where side is 0."""
    return jnp.where(side == 0, bound, mean + side * normal_above(side * (bound - mean), uniform))


def mirror_past_bound(response: Array, mean: Array, bound: Array, side: Array) -> Array:
    """The opposite quantile of the same distribution."""
    beyond, whole = normal_tail(side * (mean - jnp.stack([response, bound])))[0]
    opposite = jnp.clip(-jnp.expm1(beyond - whole), SMALLEST_UNIFORM, 1 - SMALLEST_UNIFORM)
    return draw_past_bound(mean, bound, side, opposite)


def reflect_responses(
    response: Array, predictor: Array, fitted: Callable[[Array], Array], bound: Array, side: Array, count: int
) -> tuple[Array, Array, Array]:
    """Mirror the responses given the predictor, and the predictor about `fitted(response)`, in turn.

    All samples move at once, and keep their direction from one reflection to the next. The coefficients
    behind the predictor are mirrored with it, but are not touched until the end: they have then moved as
    their mean would if the response changed by the last result. The others are the response and predictor.
    `count` must be even.
    """

    def reflect(_: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        response, predictor, equivalent = carry
        response = mirror_past_bound(response, predictor, bound, side)
        return response, 2 * fitted(response) - predictor, 2 * response - equivalent

    moved, predictor, equivalent = lax.fori_loop(0, count, reflect, (response, predictor, response))
    return moved, predictor, equivalent - response
