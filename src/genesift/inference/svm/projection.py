"""The weighted projection on the subspace where all of a working set's unknowns agree.

With effects u (the last is the intercept) and the nodes' maxima m, the unknowns are, end to end: the room
above each effect m − u, the room below it m + u, the margins Zu, and the arcs' slacks Dm.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from genesift.aliases import Floats, Indices
from genesift.models.arrays import pad, take


class Shape(NamedTuple):
    nodes: int
    rows: int
    arcs: int

    @classmethod
    def of(cls, design: Any, ends: Any) -> Shape:
        return cls(design.shape[1], design.shape[0], ends.shape[1])

    def split(self, vector: Any) -> tuple[Any, Any, Any, Any]:
        """The rooms above, rooms below, margins and slacks."""
        margins, slacks = 2 * self.nodes, 2 * self.nodes + self.rows
        return vector[: self.nodes], vector[self.nodes : margins], vector[margins:slacks], vector[slacks:]

    def padded(self, n_samples: int) -> Shape:
        """One of a few shapes, so that folds and working sets share their compilations."""
        nodes = padded(self.nodes)
        arcs = 2 * nodes
        while arcs < self.arcs:
            arcs *= 4
        return Shape(
            nodes, -(-n_samples // 32) * 32 if n_samples <= 128 else padded(max(self.rows, 128)), arcs
        )

    def positions(self, within: Shape) -> Indices:
        """Where this shape's unknowns lie in a larger one's."""
        starts = np.cumsum([0, within.nodes, within.nodes, within.rows])
        return np.concatenate(
            [start + np.arange(count) for start, count in zip(starts, (self.nodes, *self), strict=True)]
        )


def padded(count: int) -> int:
    """The next of 128, 256, 384, 512, 768, 1024, ..."""
    unit = max(128, 2 ** (count - 1).bit_length() // 4)
    return -(-count // unit) * unit


class Projection(NamedTuple):
    """First the nearest point that agrees on the arcs, then a correction of low rank for the margins.

    The first solves with diag(node_weights) + DᵀWD. Most nodes are leaves, and no arc joins two of those. So
    they are eliminated, and only the system of the parents is inverted.
    """

    arcs: Any  # (3, arcs): the parent, the child, and the parent's place among the parents
    arc_weights: Any
    node_weights: Any
    tilt: Any  # how much an effect gives way when its maximum moves
    leaf_give: Any  # 1 / the diagonal; 0 for a parent
    parents: Any
    places: Any  # of each node among the parents
    inverse: Any  # of the parents' system
    design: Any  # Z
    # The correction passes through multipliers: one for each row or, if they are fewer, for each node.
    forces: Any  # from the margins' disagreement to the multipliers
    response: Any  # from those to the change in effects and maxima
    margin_give: Any  # and in margins; None if the multipliers belong to the nodes

    @classmethod
    def of(cls, design: Floats, ends: Indices, weights: Floats, shape: Shape, dtype: type) -> Projection:
        """Factorise in float64, then pad to `shape`."""
        n_nodes = design.shape[1]
        above, below, rows, arcs = Shape.of(design, ends).split(weights)
        both = above + below
        node_weights, tilt = 4 * above * below / both, (below - above) / both
        diagonal = node_weights + np.bincount(ends.ravel(), np.tile(arcs, 2), n_nodes)
        parents, place = np.unique(ends[0], return_inverse=True)
        leaf_give = 1 / diagonal
        leaf_give[parents] = 0
        links = np.zeros((n_nodes, len(parents)))
        links[ends[1], place] = arcs
        shares = csr_array((arcs * leaf_give[ends[1]], (place, ends[1])), links.T.shape)
        inverse = _inverse(-(shares @ links + links[parents] + links[parents].T), diagonal[parents])

        def give(loads: Floats) -> tuple[Floats, Floats]:
            """How effects and maxima move under each column of loads on the effects."""
            pulled = loads * -tilt[:, None]
            on_parents = inverse @ (pulled[parents] + shares @ pulled)
            on_maxima = leaf_give[:, None] * pulled + shares.T @ on_parents
            on_maxima[parents] = on_parents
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
        n_parents = shape.nodes if 2 * len(parents) > shape.nodes else shape.nodes // 2
        # Padding arcs weigh nothing. They are spread over the nodes, because adding to one node is slow.
        all_arcs = np.tile(np.arange(shape.arcs, dtype=np.int32) % n_parents, (3, 1))
        all_arcs[:2, : len(arcs)], all_arcs[2, : len(arcs)] = ends, place
        places = np.zeros(shape.nodes, np.int32)
        places[parents] = np.arange(len(parents))
        return cls(
            all_arcs,
            pad(arcs, shape.arcs, dtype=dtype),
            pad(node_weights, shape.nodes, dtype=dtype),
            pad(tilt, shape.nodes, dtype=dtype),
            pad(leaf_give, shape.nodes, dtype=dtype),
            pad(parents, n_parents, dtype=np.int32),
            places,
            pad(inverse, n_parents, n_parents, dtype=dtype),
            pad(design, shape.rows, shape.nodes, dtype=dtype),
            pad(forces, width, shape.rows, dtype=dtype),
            response.reshape(-1, width),
            None if by_nodes else pad(1 / rows, shape.rows, dtype=dtype),
        )

    def apply(self, above: Any, below: Any, margins: Any, slacks: Any) -> tuple[Any, Any, Any, Any]:
        parent, child, place = self.arcs

        def along_arcs(totals: Any, ends: Any, values: Any) -> Any:
            return totals.at[ends].add(
                self.arc_weights * values, mode="promise_in_bounds", wrap_negative_indices=False
            )

        middle = (above + below) / 2
        pulled = along_arcs(self.node_weights * middle, child, -slacks)
        passed_up = slacks + take(self.leaf_give * pulled, child)
        of_parents = self.inverse @ along_arcs(take(pulled, self.parents), place, passed_up)
        of_leaves = self.leaf_give * along_arcs(pulled, child, take(of_parents, place))
        maxima = of_leaves + (self.leaf_give == 0) * take(of_parents, self.places)
        effects = (below - above) / 2 - self.tilt * (maxima - middle)
        multipliers = self.forces @ (margins - self.design @ effects)
        changes = (self.response @ multipliers).reshape(2, -1)
        effects, maxima = effects + changes[0], maxima + changes[1]
        return (
            maxima - effects,
            maxima + effects,
            self.design @ effects if self.margin_give is None else margins - self.margin_give * multipliers,
            take(maxima, parent) - take(maxima, child),
        )


def _inverse(matrix: Floats, added_diagonal: Floats) -> Floats:
    """Invert a positive definite sum through its Cholesky factor, overwriting `matrix`."""
    if not matrix.size:
        return matrix
    matrix.flat[:: len(matrix) + 1] += added_diagonal
    root = lapack.dtrtri(lapack.dpotrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)[0]
    return root @ root.T
