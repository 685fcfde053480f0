from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from svm_oracle import list_groups

from genesift.inference.svm.certificate import dual_norm, overloaded
from genesift.network.closure import best_closure
from genesift.selectors.svm_layout import NetworkLayout

SUBSETS = np.array(list(product([False, True], repeat=10)))


def small_case(seed, name):
    network = nx.gnm_random_graph(10, 9 + seed, seed=seed)
    layout = NetworkLayout.of(network, pd.RangeIndex(10), [0, 1][: 1 + seed % 2], None)
    groups, _ = list_groups(network, range(10), name, [0, 1][: 1 + seed % 2])
    return layout, layout.penalty(name), [sorted(group) for group in groups]


@pytest.mark.parametrize("name", ["tree", "path", "edge", "l1"])
def test_a_restricted_penalty_is_the_sum_over_listed_groups(name):
    for seed in range(10):
        _, penalty, groups = small_case(seed, name)
        rng = np.random.default_rng(seed)
        sizes = rng.random(10) * (rng.random(10) < 0.6) * penalty.covered
        graph = penalty.restrict(np.flatnonzero(sizes))
        assert graph.costs @ graph.maxima(sizes[graph.genes]) == pytest.approx(
            sum(sizes[g].max() for g in groups)
        )


@pytest.mark.parametrize("name", ["tree", "path", "edge", "l1"])
def test_the_certificate_agrees_with_trying_every_set(name):
    for seed in range(10):
        _, penalty, groups = small_case(seed, name)
        gradient = np.random.default_rng(seed).random(10) ** 3 * penalty.covered
        costs = sum(SUBSETS[:, group].any(axis=1) for group in groups)
        norm = (SUBSETS @ gradient / np.maximum(costs, 1)).max()
        assert norm <= dual_norm(penalty, gradient) <= norm * (1 + 1e-8)
        for alpha in norm * np.array([0.3, 0.7, 0.999999]):
            best = SUBSETS[np.argmax(SUBSETS @ gradient - alpha * costs)]
            assert set(overloaded(penalty, gradient / alpha)) == set(np.flatnonzero(best))


def test_paths_are_counted_as_they_are_listed():
    for seed in range(10):
        layout, _, groups = small_case(seed, "path")
        listed = [sorted(path) for table in layout.hierarchy.paths() for path in table.tolist()]
        assert sorted(listed) == sorted(groups)
        assert layout.hierarchy.count_paths() == len(groups)


@pytest.mark.parametrize("margin", [1e-11, -1e-11])
def test_a_closure_is_decided_below_the_resolution_of_integer_flows(margin):
    profit = np.random.default_rng(0).random(200)
    profit[0] = margin - profit[1:].sum()
    closure = best_closure(profit, np.zeros(199, int), np.arange(1, 200))
    assert closure.tolist() == [margin > 0] * 200
