"""The samplers against independent posteriors, and the same checks against samplers that are made wrong."""

from functools import cache, partial

import jax
import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from bayes_oracles import dense_posterior, features, modules_posterior, tiny_problem, worst_z
from scipy import stats

import genesift as gs
from genesift.inference import runtime
from genesift.inference.bayes import field, gibbs, hyperparameters, latent, sampling, slot_moves
from genesift.inference.bayes.chains import Schedule, run_chains
from genesift.inference.bayes.covariance import ByGenes
from genesift.models.likelihood import Outcome
from genesift.models.priors import PRIORS, Prior
from genesift.models.regression import Regression
from genesift.network.graph import GeneGraph, match_network

WIDE, TALL = (5, 6), (8, 4)
LIMIT = 4.5  # standard errors; about 500 comparisons are made in all


def fit(X, y, network, **settings):
    binary = getattr(y, "dtype", None) == np.dtype(bool)
    estimator = gs.BayesianClassifier if binary else gs.BayesianRegressor
    return estimator(network, **{"draws": 10_000, "warmup": 500, "random_state": 0} | settings).fit(X, y)


def sampled_features(model, extra):
    posterior = model.posterior_["posterior"]
    sigma = posterior["sigma"].to_numpy() if "sigma" in posterior else None
    return features(
        posterior["beta"].to_numpy(), posterior["intercept"].to_numpy(), sigma, posterior[extra].to_numpy()
    )


@cache
def dense_oracle(kind, shape, prior, strength):
    return dense_posterior(*tiny_problem(kind, *shape), prior, strength)


def dense_discrepancy(kind, shape, prior, strength):
    model = fit(*tiny_problem(kind, *shape), prior=prior, strength=strength)
    return worst_z(sampled_features(model, "signal_fraction"), *dense_oracle(kind, shape, prior, strength))


def modules_discrepancy(kind):
    X, y, network = tiny_problem(kind, *TALL)
    model = fit(X, y, network, prior="modules", expected_atoms=2, draws=2500)
    moments, inclusion = modules_posterior(X, y, network, 2)
    gap = np.abs(model.summary()["inclusion"].sort_index() - inclusion).max()
    return worst_z(sampled_features(model, "n_atoms"), *moments), gap


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["continuous", "binary"])
@pytest.mark.parametrize(
    ("prior", "strength"),
    [("network", 3), ("lasso", 0), ("elastic-net", 3), ("fused", 1), ("network", "published")],
)
def test_each_prior_matches_importance_sampling(kind, prior, strength):
    assert dense_discrepancy(kind, WIDE, prior, strength) < LIMIT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "shape"), [("continuous", TALL), ("binary", TALL), ("survival", TALL), ("survival", WIDE)]
)
def test_more_samples_than_genes_and_survival_match_importance_sampling(kind, shape):
    assert dense_discrepancy(kind, shape, "network", 3) < LIMIT


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The sampler has not converged")
@pytest.mark.parametrize("shape", [WIDE, TALL])
def test_classes_match_with_the_updates_of_large_problems(monkeypatch, shape):
    for module in (gibbs, hyperparameters):
        break_kernel(monkeypatch, "GIBBS", module, "proposals", lambda right, model: 0)
    assert dense_discrepancy("binary", shape, "network", 3) < LIMIT


@pytest.mark.slow
@pytest.mark.parametrize("log_odds", [2.0, 9.0])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_float32_factor_solves_far_within_the_posteriors_spread(monkeypatch, log_odds, inverted):
    monkeypatch.setattr(runtime, "prefers_batches", lambda: inverted)
    rng = np.random.default_rng(0)
    X = stats.zscore(rng.normal(size=(2000, 150)) + rng.normal(size=(2000, 1))).repeat(2, axis=1)
    outcome, prior = (
        Outcome.of(np.zeros(2000), np.sign(X[:, 0])),
        Prior.of(PRIORS["lasso"], GeneGraph.edgeless(300)),
    )
    model, variance = Regression.of(X, X[:, :0], outcome, prior, 0.0), rng.exponential(2, 304)
    gain = np.sqrt(np.exp(log_odds) / model.unit_variance)
    response = gain * model.X @ rng.laplace(size=304) + rng.normal(size=2000)
    with jax.enable_x64(True):
        covariance = ByGenes(jax.device_put(model), variance, only_solves=True)
        found = gain * np.asarray(covariance.regression(log_odds, covariance.factor(log_odds))(response)[0])
    design = model.X.astype(float)
    precision = design.T @ design + np.diag(1 / (gain**2 * variance))
    errors = found - np.linalg.solve(precision, design.T @ response)
    assert np.abs(errors / np.sqrt(np.diag(np.linalg.inv(precision)))).max() < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("prior", ["network", "fused"])
def test_the_tally_has_the_mean_of_the_draws_and_less_noise(prior):
    study = gs.simulate.li_and_li(12, 40, n_test=0, random_state=0)
    X, y = stats.zscore(study.X.to_numpy()), stats.zscore(study.y.to_numpy())
    graph = match_network(study.network, study.X.columns)
    model = Regression.of(X, X[:, :0], Outcome.of(y, 0 * y), Prior.of(PRIORS[prior], graph), 3.0)
    run = run_chains(gibbs.GIBBS, model, Schedule(40, 100, 503, 503, 503), 0)
    tally, plain = run.states.tally, run.draws["beta"].mean(axis=1)
    tallied = (tally.settled + tally.means) / tally.sweeps[:, None]
    assert np.abs(stats.ttest_rel(tallied[:, :44], plain[:, :44]).statistic).max() < LIMIT
    assert tallied.var(axis=0).sum() < plain.var(axis=0).sum() / 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["continuous", "binary", "survival"])
def test_modules_match_enumeration(kind):
    z, inclusion_gap = modules_discrepancy(kind)
    assert z < LIMIT
    assert inclusion_gap < 0.025


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The sampler has not converged")
def test_twin_genes_share_their_inclusion_however_strong_the_evidence():
    X = np.random.default_rng(0).normal(size=(4000, 3))[:, [0, 0, 1, 2]]
    model = fit(X, X[:, 0], None, expected_atoms=0.01, chains=4, draws=100, warmup=40)
    np.testing.assert_allclose(model.summary()["inclusion"].loc[[0, 1]], 0.5, atol=0.12)


def test_vmapped_chains_match_importance_sampling(monkeypatch):
    monkeypatch.setattr(runtime, "prefers_batches", lambda: True)
    assert dense_discrepancy("binary", WIDE, "network", 3) < LIMIT


def break_kernel(monkeypatch, kernel, module, name, fault):
    monkeypatch.setattr(module, name, partial(fault, getattr(module, name)))
    intact = getattr(sampling, kernel)
    # A new function object keeps the broken kernel out of the compilation cache of the intact one.
    monkeypatch.setattr(sampling, kernel, intact._replace(step=partial(intact.step)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@pytest.mark.parametrize(
    ("kind", "module", "name", "fault"),
    [
        ("continuous", hyperparameters, "noise_power", lambda right, model: right(model) + 1),
        (
            "continuous",
            gibbs,
            "draw_field",
            lambda right, prior, strength, *rest: right(prior, strength / 2, *rest),
        ),
        ("continuous", field, "relax_laplace_variance", lambda right, value, *rest: right(value * 0, *rest)),
        ("binary", latent, "normal_above", lambda right, bound, uniform: right(bound + 0.5, uniform)),
    ],
    ids=["noise", "edge-noise", "local-scales", "latent-response"],
)
def test_a_wrong_conditional_is_caught(monkeypatch, kind, module, name, fault):
    # This also compiles the prior's own run, which the fault must not reach.
    assert dense_discrepancy(kind, WIDE, "network", 3) < LIMIT
    break_kernel(monkeypatch, "GIBBS", module, name, fault)
    assert dense_discrepancy(kind, WIDE, "network", 3) > LIMIT


@pytest.mark.slow
def test_a_wrong_modules_prior_is_caught(monkeypatch):
    break_kernel(
        monkeypatch,
        "SLOTS",
        slot_moves,
        "log_odds_of_adding",
        lambda right, *arguments: right(*arguments) + 0.2,
    )
    assert modules_discrepancy("continuous")[0] > LIMIT


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:NUTS diverged")
def test_survival_with_covariates_matches_nuts():
    study = gs.simulate.li_and_li(30, 4, n_test=0, random_state=0)
    rng = np.random.default_rng(0)
    X = study.X.assign(age=rng.normal(60, 10, 30), site=rng.choice(["a", "b", "c"], 30))
    time = np.exp(study.y / 30 + X["age"] / 20 + (X["site"] == "b") + rng.normal(size=30))
    y = pd.DataFrame({"time": time.clip(upper=time.quantile(0.7)), "event": time < time.quantile(0.7)})

    def draws(**settings):
        model = fit(X, y, study.network, prior="network", covariates=["age", "site"], **settings)
        names = ["beta", "covariate_effect", "intercept", "sigma", "signal_fraction"]
        parts = [np.atleast_3d(model.posterior_["posterior"][name]) for name in names]
        return np.concatenate([*parts, np.abs(parts[0])], axis=2, dtype=float)

    nuts = draws(sampler="nuts", draws=None, warmup=None)
    errors = array_stats.mcse(nuts, chain_axis=0, draw_axis=1)
    assert worst_z(draws(draws=3000), nuts.mean(axis=(0, 1)), errors) < LIMIT
