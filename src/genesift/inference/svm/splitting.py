"""Relaxed Peaceman-Rachford splitting, with a step size for each unknown.

It minimises a sum of functions with one kink each over a subspace, by reflecting through two exact maps
in turn: the functions' proximal map and the projection. The iteration's own variable, a "point", is
`primal + step_sizes * subgradient`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.aliases import Floats, Indices
from genesift.inference.lockstep import batchable
from genesift.inference.svm.projection import Projection, Shape
from genesift.models.arrays import true_float32

BLOCK = 50  # steps between reports, at least
FIRST_STAGE = 100  # steps before the first change of weights; each later stage doubles the total
RELAXATION = 0.9
DOUBT = 0.04  # the share of the last stage's travel that is taken to be still to come
STIFFEST = 30  # beyond this, float32 steps often stall


class Program(NamedTuple):
    """Each unknown costs `low_slopes` per unit below its kink and `high_slopes` above it."""

    design: Floats
    ends: Indices
    kinks: Floats
    low_slopes: Floats
    high_slopes: Floats
    weights: Floats  # a metric in which all unknowns are of like size
    padded: Shape


class Progress(NamedTuple):
    primal: Floats
    subgradient: Floats
    step_size: float
    steps: int = 0


def take_steps(program: Program, start: Progress, dtype: type) -> Iterator[Progress]:
    """Report after each block of steps, without end."""
    before = Progress(0 * start.primal, 0 * start.subgradient, start.step_size)
    while True:
        weights, before = _reweigh(program, before, start), start
        for start in _stage(program, weights, before, dtype):
            yield start
            if start.steps >= max(FIRST_STAGE, 2 * before.steps):
                break


def _reweigh(program: Program, before: Progress, now: Progress) -> Floats:
    """Stiffen the unknowns that are firmly at their kink, and loosen those that are well clear of it.

    This turns the subspace away from the optimal face, and their angle sets the rate of convergence.
    """
    root = np.sqrt(program.weights)
    travel = (now.primal - before.primal) * root + (
        now.subgradient - before.subgradient
    ) * now.step_size / root
    doubt = DOUBT * np.sqrt(travel @ travel / len(travel)) + 1e-30
    clearance = np.abs(now.primal - program.kinks) * root
    firmness = np.minimum(now.subgradient - program.low_slopes, program.high_slopes - now.subgradient)
    firmness = np.maximum(firmness, 0) * now.step_size / root
    return program.weights * np.clip((firmness + doubt) / (clearance + doubt), 1 / STIFFEST, STIFFEST)


def _stage(program: Program, weights: Floats, start: Progress, dtype: type) -> Iterator[Progress]:
    """Iterate with fixed weights, moving the step size toward the ratio of primal to dual travel."""
    shape, is_double = program.padded, dtype == np.float64
    real = Shape.of(program.design, program.ends).positions(shape)
    projection = Projection.of(program.design, program.ends, weights, shape, dtype)
    vectors: Any = np.zeros((4, shape.nodes + sum(shape)), dtype)
    vectors[1, real] = program.kinks
    primal, subgradient, step_size, steps = start
    while True:
        step_sizes, count = step_size / weights, min(max(BLOCK, steps // 5), 2000)
        least, most = -step_sizes * program.high_slopes, -step_sizes * program.low_slopes
        vectors[0, real], vectors[2, real], vectors[3, real] = primal + step_sizes * subgradient, least, most
        with jax.enable_x64(is_double):
            point = np.asarray(_steps(vectors, np.int32(count), projection))[real].astype(np.float64)
        last_primal, last_subgradient, steps = primal, subgradient, steps + count
        primal = np.minimum(np.maximum(program.kinks, point + least), point + most)
        subgradient = (point - primal) / step_sizes
        primal_travel = float(weights @ (primal - last_primal) ** 2)
        dual_travel = float(((subgradient - last_subgradient) ** 2 / weights).sum())
        if primal_travel > 0 and dual_travel > 0:
            step_size *= min(max((primal_travel / dual_travel) ** 0.5 / step_size, 1 / 16), 16) ** (1 / 3)
        yield Progress(primal, subgradient, step_size, steps)


@batchable
def _steps(vectors: Array, count: Array, projection: Projection) -> Array:
    """Only the steps themselves are compiled, because compilation takes longer than most fits."""
    shape = Shape.of(projection.design, projection.arcs)
    point, kinks, least, most = vectors

    def step(_: Any, point: Array) -> Array:
        reflected = 2 * jnp.clip(kinks, point + least, point + most) - point
        feasible = jnp.concatenate(projection.apply(*shape.split(reflected)))
        return point + RELAXATION * (2 * feasible - reflected - point)

    with jax.default_matmul_precision(true_float32()):
        return lax.fori_loop(0, count, step, point)
