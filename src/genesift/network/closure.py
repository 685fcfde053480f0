"""The most profitable set of nodes that contains the parents of its members, by maximum flow."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from genesift.aliases import Floats, Indices

# SciPy's flows are int32, and the room on an arc can reach the sum of two capacities.
UNITS = 10**9
UNLIMITED = 2**30 - 1
REFINEMENTS = 4


def best_closure(profit: Floats, parents: Indices, children: Indices) -> NDArray[np.bool_]:
    """The smallest closed set of greatest profit. It is empty only if no closed set has a profit.

    Profit flows up the arcs into nodes that make a loss; what cannot be absorbed marks the closure.
    Rounding to integers always favours profit, and is refined if it alone made the set look profitable.
    """
    left, flows = profit, np.zeros(len(parents))
    for _ in range(REFINEMENTS):
        if not len(parents) or not (left > 0).any():
            return left > 0
        scale = UNITS / left[left > 0].sum()
        closure, moved = _push(np.ceil(left * scale), np.floor(flows * scale), parents, children)
        if not closure.any() or profit[closure].sum() > 0:
            break
        flows = np.maximum(flows + moved[children, parents] / scale, 0)
        left = profit + np.bincount(parents, flows, len(profit)) - np.bincount(children, flows, len(profit))
    return closure


def _push(
    supply: Floats, returnable: Floats, parents: Indices, children: Indices
) -> tuple[NDArray[np.bool_], csr_array]:
    """The nodes that the source still reaches after a maximum flow, and that flow."""
    source, sink = len(supply), len(supply) + 1
    nodes, back = np.arange(len(supply)), returnable > 0
    starts = np.concatenate([children, parents[back], np.where(supply > 0, source, nodes)])
    stops = np.concatenate([parents, children[back], np.where(supply > 0, nodes, sink)])
    room = np.concatenate([np.full(len(parents), UNLIMITED), returnable[back], np.abs(supply)])
    order = np.argsort(starts * (sink + 1) + stops)
    first = np.searchsorted(starts[order], np.arange(sink + 2))
    parts = np.minimum(room, UNLIMITED)[order], stops[order], first
    capacity = csr_array(tuple(part.astype(np.int32) for part in parts), shape=(sink + 1, sink + 1))
    result = maximum_flow(capacity, source, sink)
    reached = np.zeros(sink + 1, bool)
    if result.flow_value < supply[supply > 0].sum():
        reached[breadth_first_order(capacity - result.flow, source, return_predecessors=False)] = True
    return reached[:source], result.flow
