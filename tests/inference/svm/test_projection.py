"""The projection against weighted least squares on the whole matrix."""

import jax
import numpy as np
import pytest

from genesift.inference.svm.projection import Projection, Shape


@pytest.mark.parametrize(
    ("nodes", "rows", "parents", "arcs"),
    [(9, 20, 0, 0), (60, 20, 12, 90), (90, 20, 80, 300), (30, 300, 8, 40)],
    ids=["no arcs", "mostly leaves", "mostly parents", "many samples"],
)
def test_it_finds_the_nearest_point_that_agrees(nodes, rows, parents, arcs):
    rng = np.random.default_rng(0)
    possible = np.array(np.triu_indices(nodes, 1))
    ends = rng.permutation(nodes)[rng.permutation(possible[:, possible[0] < parents], axis=1)[:, :arcs]]
    design, unit, shape = rng.normal(size=(rows, nodes)), np.eye(nodes), Shape(nodes, rows, arcs)
    of_effects = np.vstack([-unit, unit, design, np.zeros((arcs, nodes))])
    of_maxima = np.vstack([unit, unit, 0 * design, unit[ends[0]] - unit[ends[1]]])
    basis = np.hstack([of_effects, of_maxima])
    point, root = rng.normal(size=len(basis)), rng.uniform(0.2, 5, len(basis))
    expected = basis @ np.linalg.lstsq(basis * root[:, None], point * root)[0]

    padded = shape.padded(rows)
    vector, real = np.zeros(padded.nodes + sum(padded)), shape.positions(padded)
    vector[real] = point
    with jax.enable_x64(True):
        projection = Projection.of(design, ends, root**2, padded, np.float64)
        found = np.concatenate(jax.jit(Projection.apply)(projection, *padded.split(vector)))
    np.testing.assert_allclose(found[real], expected, atol=1e-8)
