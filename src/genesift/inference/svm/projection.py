"""The weighted projection on the subspace where all of a working set's unknowns agree.

With effects u (the last is the intercept) and the nodes' maxima m, the unknowns are, end to end: the room
above each effect m − u, the room below it m + u, the margins Zu, and the arcs' slacks Dm.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from genesift.models.arrays import pad
from genesift.network.closure import Floats, Indices


class Shape(NamedTuple):
    nodes: int
    rows: int
    arcs: int

    @classmethod
    def of(cls, design: Any, ends: Any) -> "Shape":
        return cls(design.shape[1], design.shape[0], ends.shape[1])

    def split(self, vector: Any) -> tuple[Any, Any, Any, Any]:
        """The rooms above, rooms below, margins and slacks."""
        margins, slacks = 2 * self.nodes, 2 * self.nodes + self.rows
        return vector[: self.nodes], vector[self.nodes : margins], vector[margins:slacks], vector[slacks:]

    def padded(self, n_samples: int) -> "Shape":
        """One of a few shapes, so that folds and working sets share their compilations."""
        nodes = padded(self.nodes)
        arcs = 2 * nodes
        while arcs < self.arcs:
            arcs *= 4
        return Shape(
            nodes, -(-n_samples // 32) * 32 if n_samples <= 128 else padded(max(self.rows, 128)), arcs
        )

    def positions(self, within: "Shape") -> Indices:
        """Where this shape's unknowns lie in a larger one's."""
        starts = np.cumsum([0, within.nodes, within.nodes, within.rows])
        return np.concatenate(
            [start + np.arange(count) for start, count in zip(starts, (self.nodes, *self), strict=True)]
        )


def padded(count: int) -> int:
    """The next of 64, 128, 256, 384, 512, 768, 1024, ..."""
    unit = max(128, 2 ** (count - 1).bit_length() // 4)
    return 64 if count <= 64 else -(-count // unit) * unit


class Projection(NamedTuple):
    """First the nearest point that agrees on the arcs, then a correction of low rank for the margins."""

    ends: Any  # (2, arcs): parents and children
    arc_weights: Any  # (2, arcs), with the signs of D
    node_weights: Any
    tilt: Any  # how much an effect gives way when its maximum moves
    smoother: Any  # (diag(node_weights) + DᵀWD)⁻¹
    design: Any  # Z
    # The correction passes through multipliers: one for each row or, if they are fewer, for each node.
    forces: Any  # from the margins' disagreement to the multipliers
    response: Any  # from those to the change in effects and maxima
    margin_give: Any  # and in margins; None if the multipliers belong to the nodes

    @classmethod
    def of(cls, design: Floats, ends: Indices, weights: Floats, shape: Shape, dtype: type) -> "Projection":
        """Factorise in float64, then pad to `shape`."""
        n_nodes = design.shape[1]
        above, below, rows, arcs = Shape.of(design, ends).split(weights)
        both = above + below
        node_weights, tilt = 4 * above * below / both, (below - above) / both
        # Most nodes of a sparse penalty have no arc, and need no factorisation.
        linked, local = np.unique(ends, return_inverse=True)
        laplacian = np.zeros((len(linked),) * 2)
        laplacian[local[0], local[1]] = laplacian[local[1], local[0]] = -arcs
        diagonal = node_weights[linked] + np.bincount(local.ravel(), np.tile(arcs, 2))
        inverse = _inverse(laplacian, diagonal)
        smoother = np.diag(pad(1 / node_weights, shape.nodes, dtype=dtype))
        is_prefix = linked.max(initial=-1) == len(linked) - 1  # as in a tree; slices are much faster
        smoother[np.s_[: len(linked), : len(linked)] if is_prefix else np.ix_(linked, linked)] = inverse

        def give(loads: Floats) -> tuple[Floats, Floats]:
            """How effects and maxima move under each column of loads on the effects."""
            pulled = loads * -tilt[:, None]
            on_maxima = pulled / node_weights[:, None]
            on_maxima[linked] = inverse @ pulled[linked]
            return loads / both[:, None] - tilt[:, None] * on_maxima, on_maxima

        if by_nodes := shape.rows > 2 * shape.nodes:
            forces, moves = design.T * rows, give(np.eye(n_nodes))
            damping = np.linalg.inv(np.eye(n_nodes) + forces @ design @ moves[0])
            moves = moves[0] @ damping, moves[1] @ damping
        else:
            moves = give(design.T)
            forces = _inverse(design @ moves[0], 1 / rows)
        width = shape.nodes if by_nodes else shape.rows
        response: Any = np.zeros((2, shape.nodes, width), dtype)
        response[0, :n_nodes, : len(forces)], response[1, :n_nodes, : len(forces)] = moves
        # Padding arcs weigh nothing. They are spread over the nodes, because adding to one node is slow.
        all_ends = np.tile(np.arange(shape.arcs, dtype=np.int32) % shape.nodes, (2, 1))
        all_ends[:, : len(arcs)] = ends
        return cls(
            all_ends,
            pad([arcs, -arcs], 2, shape.arcs, dtype=dtype),
            pad(node_weights, shape.nodes, dtype=dtype),
            pad(tilt, shape.nodes, dtype=dtype),
            smoother,
            pad(design, shape.rows, shape.nodes, dtype=dtype),
            pad(forces, width, shape.rows, dtype=dtype),
            response.reshape(-1, width),
            None if by_nodes else pad(1 / rows, shape.rows, dtype=dtype),
        )

    def apply(self, above: Any, below: Any, margins: Any, slacks: Any) -> tuple[Any, Any, Any, Any]:
        unchecked = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
        middle = (above + below) / 2
        pulled = (self.node_weights * middle).at[self.ends].add(self.arc_weights * slacks, **unchecked)
        maxima = self.smoother @ pulled
        effects = (below - above) / 2 - self.tilt * (maxima - middle)
        multipliers = self.forces @ (margins - self.design @ effects)
        changes = (self.response @ multipliers).reshape(2, -1)
        effects, maxima = effects + changes[0], maxima + changes[1]
        parents, children = (maxima.at[end].get(**unchecked) for end in self.ends)
        return (
            maxima - effects,
            maxima + effects,
            self.design @ effects if self.margin_give is None else margins - self.margin_give * multipliers,
            parents - children,
        )


def _inverse(matrix: Floats, added_diagonal: Floats) -> Floats:
    """Invert a positive definite sum through its Cholesky factor, overwriting `matrix`."""
    if not matrix.size:
        return matrix
    matrix.flat[:: len(matrix) + 1] += added_diagonal
    root = lapack.dtrtri(lapack.dpotrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)[0]
    return root @ root.T
