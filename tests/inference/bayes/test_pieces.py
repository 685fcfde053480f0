from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, sparse, special, stats

from genesift.inference import runtime
from genesift.inference.bayes import latent, variates
from genesift.inference.bayes.atom_pool import Pool
from genesift.inference.bayes.atom_proposal import rough_tail
from genesift.inference.bayes.atom_use import discoveries
from genesift.inference.bayes.chains import Kernel, Schedule, run_chains
from genesift.inference.bayes.convergence import Convergence, worst_diagnostics, worst_error
from genesift.inference.bayes.covariance import weighted_gram
from genesift.inference.bayes.effect_draws import DenseEffects, SparseEffects
from genesift.inference.bayes.marginals import summarise
from genesift.models.likelihood import normal_tail


def uniform(*shape):
    return variates.uniforms(jnp.arange(2, dtype=jnp.uint32), values=shape)["values"]


@pytest.mark.parametrize("bound", [-40, -1, 0, 3, 4.99, 5.01, 9, 300])
def test_truncated_normal_has_the_right_law_at_any_bound(bound):
    with jax.enable_x64(True):
        values = np.asarray(variates.normal_above(jnp.float64(bound), uniform(50_000)))
    assert stats.kstest(values, stats.truncnorm(bound, np.inf).cdf).pvalue > 1e-3


@pytest.mark.parametrize("mean", [-9, -3, 0, 4, 40])
def test_a_mirrored_response_is_the_opposite_quantile(mean):
    law, chances = stats.truncnorm(-mean, np.inf, mean), np.linspace(0.001, 0.999, 99)
    with jax.enable_x64(True):
        for side in (1, -1):
            arguments = side * law.ppf(chances), np.float64(side * mean), np.zeros(99), np.full(99, side)
            mirrored = side * np.asarray(latent.mirror_past_bound(*arguments))
            np.testing.assert_allclose(law.sf(mirrored), chances, atol=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_pool_splits_all_atoms_and_sets_the_favourites_apart(seed):
    rng = np.random.default_rng(seed)
    usage = rng.pareto(0.5, 3000) * (rng.random(3000) < 0.3)
    pool = Pool.of(usage, 128)
    assert sorted(pool.members) == list(range(3000))
    assert (np.bincount(pool.group) == pool.sizes).all()
    assert pool.sizes[pool.group[usage.argmax()]] == 1
    assert 1 <= pool.sizes.min() <= pool.sizes.max() <= 4 * 3000 / 128 + 2
    sent = jax.device_put(pool).send(uniform(128))
    assert pool.group[sent].tolist() == list(range(128))


@pytest.mark.parametrize("size", [0, 1e-8, 0.3, 0.8, 50])
def test_local_scales_are_inverse_gaussian(size):
    variances = np.asarray(variates.laplace_variance(jnp.float32(size), uniform(2, 50_000)), float)
    law = stats.invgauss(1 / size) if size > 1e-6 else stats.levy()
    assert stats.kstest(1 / variances, law.cdf).pvalue > 1e-3
    chances = jnp.asarray(np.random.default_rng(0).uniform(1e-6, 1 - 1e-6, (2, 50_000)), jnp.float32)
    relaxed = variates.relax_laplace_variance(jnp.float32(size), jnp.asarray(variances, jnp.float32), chances)
    assert stats.kstest(1 / np.asarray(relaxed, float), law.cdf).pvalue > 1e-3
    assert np.mean(relaxed != variances) > 0.5


def test_the_scale_of_a_fixed_large_value_forgets_where_it_began():
    variances = jnp.ones(5000)
    for chances in uniform(40, 2, 5000):
        variances = variates.relax_laplace_variance(jnp.float32(20), variances, chances)
    assert stats.kstest(1 / np.asarray(variances, float), stats.invgauss(1 / 20).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-9)])
def test_normal_tail_matches_scipy(dtype, tolerance):
    x = np.r_[-1e3, np.linspace(-60, 10, 281)]
    with jax.enable_x64(True):
        log_mass, hazard, _ = map(np.asarray, normal_tail(jnp.asarray(x, dtype)))
    np.testing.assert_allclose(log_mass, special.log_ndtr(x), rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(hazard, np.exp(stats.norm.logpdf(x) - special.log_ndtr(x)), rtol=tolerance)


@pytest.mark.parametrize("n_samples", [32, 56, 104])
def test_the_gram_matrix_is_right_from_its_diagonal_up(n_samples):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(n_samples, 80)), rng.random(80)
    with jax.enable_x64(True):
        np.testing.assert_allclose(np.triu(weighted_gram(X, weights)), np.triu(X * weights @ X.T), atol=1e-10)


def test_the_rough_tail_is_close_to_the_true_one():
    x = np.linspace(-8, 30, 381)
    log_mass, hazard, bend = map(np.asarray, rough_tail(jnp.float32(x)))
    true_hazard = np.exp(stats.norm.logpdf(x) - special.log_ndtr(x))
    np.testing.assert_allclose(log_mass, special.log_ndtr(x), rtol=0.01, atol=0.002)
    np.testing.assert_allclose(hazard, true_hazard, rtol=0.02, atol=0.02)
    np.testing.assert_allclose(bend, true_hazard * (true_hazard + x), atol=0.08)
    assert bend.min() > 0


@pytest.mark.parametrize("seed", range(3))
def test_sparse_effects_act_as_their_dense_array(seed):
    rng = np.random.default_rng(seed)
    coefficients, loadings = (rng.normal(size=s) * (rng.random(s) < 0.2) for s in ((3 * 7, 30), (30, 11)))
    values, X, weights = (
        (coefficients @ loadings).reshape(3, 7, 11),
        rng.normal(size=(5, 11)),
        rng.random((3, 7)),
    )
    close, some = partial(np.testing.assert_allclose, atol=1e-5), np.array([1, 9, 10])
    forms = DenseEffects(values / 2), SparseEffects(*map(sparse.csr_array, (coefficients / 2, loadings)), 3)
    for effects in forms:
        effects.rescale(2)
        close(effects.of(some), values[..., some])
        close(effects.rows(some), values.reshape(21, 11)[some])
        close(effects.predict(X), values @ X.T)
        close(effects.mean(), values.mean(axis=(0, 1)))
        close(effects.mean(weights), (weights[..., None] * values).mean(axis=(0, 1)))


def test_a_run_grows_by_nearly_what_it_needs_until_it_has_converged():
    assert Convergence(1.0, 400, 0.01).growth == 1
    assert 1 < Convergence(1.02, 400).growth < 1.2
    assert 1.5 < Convergence(1.0, 200).growth < 2
    assert 1.8 < Convergence(1.0, 400, 0.015).growth < 2.25
    assert 1 < Convergence(np.nan, np.nan, np.nan).growth < np.inf


@pytest.mark.parametrize(("chains", "length"), [(4, 500), (2, 101), (3, 12)])
def test_block_summaries_equal_arviz(chains, length):
    rng = np.random.default_rng(length)
    noise = rng.standard_t(3, size=(70, chains, length))
    series = [
        signal.lfilter([1], [1, -r], e) for r, e in zip(np.linspace(-0.8, 0.99, 70), noise, strict=True)
    ]
    draws = np.stack(series, axis=-1)
    draws[0, :, ::5] += 2  # a chain apart
    draws[..., 1::3] *= rng.random(draws[..., 1::3].shape) < 0.4  # ties
    found, axes = summarise(draws, 0.9), {"chain_axis": 0, "draw_axis": 1}
    np.testing.assert_allclose(found["ess_bulk"], array_stats.ess(draws, **axes), rtol=1e-3)
    np.testing.assert_allclose(found["r_hat"], array_stats.rhat(draws, **axes), rtol=1e-5)
    np.testing.assert_allclose(
        [found["lower"], found["upper"]], np.quantile(draws, [0.05, 0.95], axis=(0, 1))
    )
    single = summarise(draws.astype(np.float32), 0.9)
    np.testing.assert_allclose(single["ess_bulk"], found["ess_bulk"], rtol=1e-3)
    np.testing.assert_allclose(found["sd"], draws.std(axis=(0, 1), ddof=1))
    np.testing.assert_allclose(found["prob_positive"], (draws > 0).mean(axis=(0, 1)))
    worst = array_stats.rhat(draws, **axes).max(), array_stats.ess(draws, **axes).min()
    np.testing.assert_allclose(worst_diagnostics([draws]), worst, rtol=1e-3)
    draws[..., 0] = 1
    np.testing.assert_allclose(worst_error(draws), array_stats.mcse(draws, **axes, method="mean").max())


def test_a_stuck_or_separated_chain_is_not_converged():
    good = np.random.default_rng(0).normal(size=(4, 500))
    assert not Convergence(*worst_diagnostics([good])).shortfalls
    assert Convergence(*worst_diagnostics([good, np.ones((4, 500))])).shortfalls
    assert Convergence(*worst_diagnostics([good + np.arange(4)[:, None] / 5])).shortfalls
    assert Convergence(*worst_diagnostics([good]), inclusion_error=0.011).shortfalls


def test_discoveries_hold_the_false_discovery_rate():
    assert discoveries(np.array([0.2, 1.0, 0.88, 0.99, 0.7]), 0.05).tolist() == [
        False,
        True,
        True,
        True,
        False,
    ]
    assert discoveries(np.array([1.0, 0.91, 0.91]), 0.05).tolist() == [True, False, False]
    assert not discoveries(np.array([0.9, 0.0]), 0.05).any()


COUNTER = Kernel(
    lambda rng, model: np.int64(0), lambda key, state, model, tick: state + 1, lambda n, model: {"n": n}
)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("growth", [1.2, 4])
def test_a_long_run_is_thinned_evenly_and_stops_at_the_cap(batched, growth, monkeypatch):
    monkeypatch.setattr(runtime, "prefers_batches", lambda: batched)
    lengths = []
    run = run_chains(
        COUNTER,
        None,
        Schedule(chains=3, warmup=7, kept=20, first=10, most=150),
        0,
        growth=lambda run: lengths.append(run.draws["n"].shape[1]) or growth,
    )
    assert (run.sweeps, run.thinning) == (150, 8)
    assert (run.draws["n"] == 8 + np.arange(0, 150, 8)).all()
    assert min(lengths) >= 10
    assert max(lengths) <= 20


def test_an_interrupt_stops_every_chain():
    calls = []

    def interrupt_once(done, planned):
        calls.append(done)
        if len(calls) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_chains(COUNTER, None, Schedule(4, 10**7, 10, 10, 10), 0, progress=interrupt_once)
    assert max(calls) < 10**6
