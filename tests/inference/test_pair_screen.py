from itertools import combinations

import jax
import numpy as np
import pytest
from scipy import stats

from genesift.inference import pair_screen
from genesift.inference.pair_fdr import permutations_for, q_values, shuffled_labels
from genesift.inference.pair_screen import PairData, PairScreen


def looped_pairs(X, positive, correlation):
    """{(gene, gene): (r_0, r_1, z)}, a pair at a time."""
    lowest = X.min(axis=1, keepdims=True) == X
    floored = lowest & (lowest.sum(axis=1, keepdims=True) > 1)
    classes = [~positive, positive]

    def usable(gene, members):
        counts = np.unique(X[members, gene], return_counts=True)[1]
        if correlation == "pearson":
            return len(counts) > 1
        return max(counts.max(), floored[members, gene].sum()) <= members.sum() / 4

    genes = [gene for gene in range(X.shape[1]) if all(usable(gene, members) for members in classes)]
    ranked = correlation == "spearman"
    values = [stats.rankdata(X[members], axis=0) if ranked else X[members] for members in classes]
    limits = np.array([1 - (1.5 / len(rows) if ranked else 1e-7) for rows in values])
    variance = sum((1.06 if ranked else 1) / (len(rows) - 3) for rows in values)
    pairs = {}
    for a, b in combinations(genes, 2):
        r = np.clip([np.corrcoef(rows[:, a], rows[:, b])[0, 1] for rows in values], -limits, limits)
        pairs[a, b] = *r, (np.arctanh(r[0]) - np.arctanh(r[1])) / np.sqrt(variance)
    return pairs


def awkward_study(seed, n_genes=40):
    """Ties, a floor that differs by sample, a duplicate, a gene constant in one class, and a module."""
    rng = np.random.default_rng(seed)
    positive = rng.permutation(np.arange(35) < 14)
    X = rng.standard_normal((35, n_genes))
    X[:, :6] += np.where(positive, 0, 3 * rng.standard_normal(35))[:, None]
    X[:, 6:12] = X[:, 6:12].round(1)
    X[:, 12:15] -= 9.7
    X[:, 15] = X[:, 0]
    X[positive, 16] = 1.0
    return np.maximum(X, rng.uniform(-9.5, -8.5, (35, 1))), positive


def listed(pairs):
    return list(zip(pairs.first, pairs.second, strict=True))


@pytest.mark.parametrize("correlation", ["spearman", "pearson"])
@pytest.mark.parametrize("seed", range(3))
def test_screen_matches_a_loop_over_pairs(seed, correlation):
    X, positive = awkward_study(seed)
    expected = looped_pairs(X, positive, correlation)
    screen = PairScreen(PairData.of(X, positive, correlation), positive, tile=16)
    everything = screen.strongest(10**6, np.inf)
    assert screen.n_tested == len(expected) == len(everything)
    found = np.c_[everything.r_0, everything.r_1, everything.z]
    np.testing.assert_allclose(found, [expected[pair] for pair in listed(everything)], atol=1e-8)

    order = sorted(expected, key=lambda pair: (-round(abs(expected[pair][2]), 9), pair))
    assert listed(screen.strongest(7, np.inf)) == order[:7]  # the threshold rises on the way
    p = [2 * stats.norm.sf(abs(expected[pair][2])) for pair in order]
    passing = np.count_nonzero(stats.false_discovery_control(p) <= 0.2)
    assert passing > 3
    assert listed(screen.candidates(0.2, 1000)) == order[:passing]
    assert listed(screen.candidates(0.2, 3)) == order[:3]


def test_float32_tiles_lose_no_pair_at_the_threshold():
    rng = np.random.default_rng(0)
    positive = np.arange(35) < 14
    X = rng.standard_normal((35, 1)) + 1e-3 * rng.standard_normal((35, 20))  # 1 − r is near float32's ε
    screen = PairScreen(PairData.of(X, positive, "pearson"), positive, tile=16)
    strengths = screen.strongest(1000, np.inf).strength
    for threshold in strengths[::10]:
        assert sum(map(len, screen.beyond(threshold.item))) == np.count_nonzero(strengths >= threshold)


def test_a_floor_is_seen_although_it_differs_between_samples():
    X, positive = awkward_study(0)
    assert not {12, 13, 14} & set(PairScreen(PairData.of(X, positive, "spearman"), positive).genes)


def test_the_lowest_gene_is_not_a_floor():
    X = np.random.default_rng(0).standard_normal((20, 3)) - [100, 0, 0]
    positive = np.arange(20) < 10
    assert PairScreen(PairData.of(X, positive, "spearman"), positive).n_tested == 3


@pytest.mark.parametrize("ceiling", [1.0, 0.3])
def test_q_values_match_counting_by_hand(ceiling):
    X, positive = awkward_study(1, n_genes=22)
    labellings = list(shuffled_labels(positive, None, 9, np.random.RandomState(0)))
    strengths = [
        np.abs([z for *_, z in looped_pairs(X, labels, "spearman").values()])
        for labels in [positive, *labellings]
    ]
    rates = [
        np.mean([(each >= cut).sum() for each in strengths]) / (strengths[0] >= cut).sum()
        for cut in np.sort(strengths[0])[::-1] - 1e-9
    ]
    expected = np.array([min(rates[place:]) for place in range(len(rates))])
    data = PairData.of(X, positive, "spearman")
    q = q_values(data, PairScreen(data, positive).strongest(1000, np.inf), labellings, ceiling)
    assert 0 < np.count_nonzero(expected < 0.3) < len(expected)
    np.testing.assert_allclose(q, np.where(expected <= ceiling + 1e-12, expected, 1.0))


def test_enough_permutations_are_taken():
    assert [permutations_for(fdr) for fdr in (0.5, 0.05, 0.01)] == [39, 39, 199]


def test_shuffles_respect_groups():
    groups = np.array([0, 1, 2, 3, 4, 5] * 2)
    positive = np.array([1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0], bool)
    shuffles = np.array(list(shuffled_labels(positive, groups, 400, np.random.RandomState(0))))
    assert (shuffles[:, :4] == shuffles[:, 6:10]).all()
    assert (shuffles[:, 4:6] != shuffles[:, 10:]).all()
    assert (shuffles.sum(axis=1) == 6).all()
    assert len(np.unique(shuffles, axis=0)) == 6 * 2 * 2


def test_folds_share_a_compilation(monkeypatch):
    X, positive = awkward_study(0)
    data = PairData.of(X, positive, "spearman")
    compiled = jax.jit(lambda *arrays, flag=pair_screen.flag_tile.__wrapped__: flag(*arrays))
    monkeypatch.setattr(pair_screen, "flag_tile", compiled)
    for n_samples in range(25, 36):
        PairScreen(data.subset(np.arange(n_samples)), positive[:n_samples], tile=16).candidates(0.05, 25)
    assert compiled._cache_size() == 1
