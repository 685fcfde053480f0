"""Small tools for the arrays that models are made of."""

from dataclasses import field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike, NDArray


def static() -> Any:
    """Mark a field of a model as known at compile time."""
    return field(metadata={"static": True})


def round_up(size: int, unit: int = 8) -> int:
    """A size that similar problems, such as the folds of one study, have in common."""
    return max(32, -(-size // unit) * unit)


def pad(values: ArrayLike, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
    """The values in the corner of an array of zeros."""
    padded: NDArray[Any] = np.zeros(shape, dtype)
    padded[tuple(map(slice, np.shape(values)))] = values
    return padded


def take(values: Array, index: Any) -> Array:
    """values[index], without checks of an index that is known to be in range."""
    return values.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def current_device() -> Any:
    chosen = jax.config.jax_default_device
    return jax.devices(chosen)[0] if chosen is None or isinstance(chosen, str) else chosen


def true_float32() -> str:
    """The precision that keeps every bit. A GPU must be asked; a CPU always does, and is slower if asked."""
    return "default" if current_device().platform == "cpu" else "highest"


def product(left: Array, right: Array) -> Array:
    return jnp.matmul(left, right, precision=true_float32())


def row_products(matrix: Array, vector: Array) -> Array:
    """matrix @ vector. XLA vectorises this form on a CPU, which it does not always do for a product."""
    return jnp.sum(matrix * vector, axis=1)


def shared_products(matrix: Array, vector: Array) -> Array:
    """For a matrix that a batch shares: as a product, a GPU reads it once for all the vectors."""
    return row_products(matrix, vector) if current_device().platform == "cpu" else product(matrix, vector)
