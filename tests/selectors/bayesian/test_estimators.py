import pickle
import warnings

import arviz_stats
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import optimize, stats
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import genesift as gs
from genesift.inference.bayes import sampling
from genesift.selectors.survival import concordance

SHORT = {"chains": 1, "draws": 60, "warmup": 40}
unconverged = pytest.mark.filterwarnings("ignore:The sampler has not converged")


@pytest.fixture(scope="module")
def study():
    return gs.simulate.li_and_li(80, 10, random_state=0)


@pytest.fixture(scope="module")
def regressor(study):
    return gs.BayesianRegressor(study.network, prior="network", random_state=0).fit(study.X, study.y)


@pytest.fixture(scope="module")
def sparse(study):
    return gs.BayesianRegressor(study.network, prior="modules", random_state=0).fit(study.X, study.y)


@pytest.mark.slow
@unconverged
@parametrize_with_checks(
    [gs.BayesianRegressor(prior="modules", **SHORT), gs.BayesianClassifier(prior="network", **SHORT)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_default_run_meets_the_stated_rule_by_arviz(regressor):
    genes = regressor.summary().query("selected")
    posterior = regressor.posterior_["posterior"].to_dataset().sel(gene=list(genes.index))
    assert regressor.converged_
    assert len(genes) == 50
    assert max(float(values.max()) for values in arviz_stats.rhat(posterior).values()) <= 1.01
    assert min(float(values.min()) for values in arviz_stats.ess(posterior).values()) >= 400


def test_a_run_that_hits_the_cap_says_so_everywhere(study):
    with pytest.warns(gs.GenesiftWarning, match="has not converged.*max_draws"):
        model = gs.BayesianRegressor(study.network, prior="network", max_draws=30).fit(study.X, study.y)
    assert not model.converged_
    assert not model.summary()["converged"].any()
    assert model.details()["converged"] is False
    assert model.posterior_.attrs["converged"] == 0


def test_the_seed_fixes_the_result(study, regressor):
    pd.testing.assert_frame_equal(clone(regressor).fit(study.X, study.y).summary(), regressor.summary())
    assert not np.allclose(
        clone(regressor).set_params(random_state=1).fit(study.X, study.y).coef_, regressor.coef_
    )


def test_the_mean_correction_cuts_the_noise_and_keeps_the_fit(study, monkeypatch):
    def means(seed, draws):
        model = gs.BayesianRegressor(study.network, prior="network", draws=draws, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):
            return model.fit(study.X[:20], study.y[:20]).coef_

    corrected = means(0, 100)
    monkeypatch.setattr(sampling.Problem, "unseen", lambda self, effects: 0 * effects)
    plain, reference = means(0, 100), means(1, 10_000)
    assert np.linalg.norm(corrected - reference) < 0.7 * np.linalg.norm(plain - reference)
    assert np.ptp(study.X[:20] @ (corrected - plain)) < 1e-3


def test_results_follow_the_units_and_the_names(study, regressor):
    units = np.linspace(0.01, 100, study.X.shape[1])
    model = clone(regressor).fit(study.X * units + 7, (1000 * study.y - 3).iloc[::-1])
    np.testing.assert_allclose(model.coef_ * units / 1000, regressor.coef_, atol=0.2)
    new = study.X_test * units + 7
    np.testing.assert_allclose(model.predict(new), new @ model.coef_ + model.intercept_, rtol=1e-6)
    np.testing.assert_allclose(model.predict(new.iloc[:, ::-1].assign(extra="text")), model.predict(new))
    with pytest.raises(gs.InputError, match=r"lacks 1 of the genes.*R1\b"):
        model.predict(new.drop(columns="R1"))


def test_the_network_helps_and_intervals_cover(study, regressor):
    lasso = clone(regressor).set_params(prior="lasso").fit(study.X, study.y)
    assert regressor.score(study.X_test, study.y_test) > lasso.score(study.X_test, study.y_test)
    lower, upper = regressor.predict_interval(study.X_test).T
    assert 0.9 < study.y_test.between(lower, upper).mean() < 0.995


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_posterior_round_trips_and_gives_loo(study, regressor, tmp_path):
    regressor.posterior_.to_netcdf(tmp_path / "posterior.nc", engine="h5netcdf")
    with xr.open_datatree(tmp_path / "posterior.nc", engine="h5netcdf") as tree:
        draw = tree["posterior"].to_dataset().isel(chain=1, draw=5)
        assert tree["posterior"]["beta"].dims == ("chain", "draw", "gene")
        mean = stats.zscore(study.X.to_numpy()) @ draw["beta"].to_numpy() + float(draw["intercept"])
        expected = stats.norm(mean, float(draw["sigma"])).logpdf(study.y)
        np.testing.assert_allclose(tree["log_likelihood"]["y"][1, 5], expected, atol=1e-3)
        assert np.corrcoef(tree["posterior_predictive"]["y"].mean(["chain", "draw"]), study.y)[0, 1] > 0.95
        assert np.isfinite(arviz_stats.loo(tree.load()).elpd)


def test_gaps_and_constant_genes_are_handled_and_counted(study, regressor):
    X = study.X.assign(R5=3.3, R6=np.nan)
    X.iloc[0, 0] = np.nan
    model = clone(regressor).set_params(n_genes=110).fit(X, study.y)
    assert (model.summary().loc[["R5", "R6"], ["mean", "sd", "selected"]] == 0).all(axis=None)
    assert {(change.subject, change.count) for change in model.changes_} == {("values", 81), ("genes", 2)}


def test_works_in_a_pipeline_and_pickles(study, regressor):
    pipeline = make_pipeline(clone(regressor).set_params(n_genes=4), LinearRegression()).fit(study.X, study.y)
    assert set(pipeline[0].get_feature_names_out()) <= set(study.true_genes)
    assert pipeline[0].network is study.network
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(pipeline)).predict(study.X), pipeline.predict(study.X)
    )


def test_probabilities_average_over_the_posterior(study):
    labels = study.y.gt(0).map({True: "tumour", False: "normal"})
    model = gs.BayesianClassifier(study.network, prior="network", random_state=0).fit(study.X, labels)
    posterior = model.posterior_["posterior"]
    new = ((study.X_test - study.X.mean()) / study.X.std(ddof=0)).to_numpy()[:50]
    predictors = posterior["beta"].to_numpy() @ new.T + posterior["intercept"].to_numpy()[..., None]
    expected = stats.norm.cdf(predictors).mean(axis=(0, 1))
    np.testing.assert_allclose(model.predict_proba(study.X_test[:50])[:, 1], expected, atol=1e-3)
    assert model.summary().loc["R1", "mean"] > 0
    assert (model.summary()["positive_class"] == "tumour").all()


def test_modules_finds_the_regulators(study, sparse):
    summary, modules = sparse.summary(), sparse.tables()["modules"].set_index("module")
    assert set(summary.query("selected").index) == {"R1", "R2", "R3", "R4"}
    assert set(summary.index[:44]) == set(study.true_genes)
    assert (summary["membership"] >= summary["inclusion"]).all()
    assert set(modules.loc["R1", "members"].split(";")) == {"R1", *study.network["R1"]}
    assert sparse.details()["worst_diagnostics"]["inclusion_error"] <= 0.01


def test_copies_of_a_gene_share_one_credible_set(study):
    X = study.X.assign(copy=study.X["R9"], other_copy=study.X["R9"])
    y = study.X["R9"] + 0.3 * np.random.default_rng(0).normal(size=len(X))
    model = gs.BayesianRegressor(prior="modules", random_state=0).fit(X, y)
    assert not model.get_support().any()
    assert set(model.tables()["credible_sets"].query("credible_set == 1")["gene"]) == {
        "R9",
        "copy",
        "other_copy",
    }
    assert model.summary()["credible_set"].count() == 3


@unconverged
def test_the_slots_grow_when_they_fill(study, monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_CAPACITY", 4)
    model = gs.BayesianRegressor(study.network, prior="modules", random_state=0, **SHORT).fit(
        study.X, study.y
    )
    assert model.posterior_["posterior"]["n_atoms"].max() > 4


def test_a_gene_set_is_one_module(study):
    sets = nx.Graph(("family", gene) for gene in study.X.columns[:11])
    sets.nodes["family"]["is_set"] = True
    y = study.X.iloc[:, :11].sum(axis=1) + np.random.default_rng(0).normal(size=80)
    best = (
        gs.BayesianRegressor(sets, prior="modules", random_state=0)
        .fit(study.X, y)
        .tables()["modules"]
        .iloc[0]
    )
    assert (best["module"], best["n_genes"]) == ("family", 11)
    assert best["inclusion"] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("prior", ["network", "modules"])
def test_survival_with_covariates_agrees_with_maximum_likelihood(prior):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 5)), columns=list("ABCDE"))
    X = X.assign(age=rng.normal(60, 10, 400), site=rng.choice(["lung", "Lung ", "skin"], 400))
    log_time = 5 + X["A"] - 0.05 * X["age"] + 0.8 * (X["site"] == "skin") + 0.5 * rng.normal(size=400)
    follow_up = rng.normal(2.3, 1, 400)
    y = pd.DataFrame({"time": np.exp(np.minimum(log_time, follow_up)), "event": log_time < follow_up})
    model = gs.BayesianRegressor(prior=prior, covariates=["age", "site"], n_genes=7, random_state=0).fit(X, y)

    effects = model.tables()["covariates"].set_index("covariate")
    assert list(effects.index) == ["age", "site: skin vs Lung"]
    design = np.c_[np.ones(400), X["A"], X["age"], X["site"] == "skin"]

    def loss(point):
        law, seen = stats.norm(design @ point[:4], np.exp(point[4])), np.log(y["time"])
        return -np.where(y["event"], law.logpdf(seen), law.logsf(seen)).sum()

    best = optimize.minimize(loss, np.zeros(5)).x
    assert (abs(effects["mean"] - best[2:4]) < effects["sd"] / 2).all()
    assert model.coef_[0] == pytest.approx(best[1], abs=0.02)
    assert list(model.get_feature_names_out()) == list("ABCDE")
    assert len(model.summary()) == 5
    linear = (
        X.iloc[:, :6] @ model.coef_[:6] + model.intercept_ + (X["site"] == "skin") * effects["mean"].iloc[1]
    )
    np.testing.assert_allclose(model.predict(X), np.exp(linear), rtol=1e-5)
    curve = model.predict_survival(X[:1], [0, model.predict(X[:1])[0], 1e9])
    np.testing.assert_allclose(curve.iloc[0], [1, 0.5, 0], atol=0.01)
    assert model.score(X, y) > 0.8
    with pytest.raises(gs.InputError, match="level bone"):
        model.predict(X.assign(site="bone"))


def test_concordance_matches_a_plain_loop():
    time, event, predicted = np.random.default_rng(0).integers([6, 2, 5], size=(40, 3)).T.astype(float)
    agreements = [
        (predicted[i] < predicted[j]) + (predicted[i] == predicted[j]) / 2
        for i in range(40)
        for j in range(40)
        if event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j]))
    ]
    assert concordance(time, event, predicted) == pytest.approx(np.mean(agreements))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y * 0, {}), "same in every sample"),
        (lambda X, y: (X * 0, y, {}), "No gene varies"),
        (lambda X, y: (X, y.rename(lambda name: f"x{name}"), {}), "no sample in common"),
        (lambda X, y: (X.add_prefix("x"), y, {}), "no gene in common"),
        (lambda X, y: (X.assign(R1="high"), y, {}), "R1 has the text 'high'"),
        (lambda X, y: (X.assign(R2=np.inf), y, {}), "R2 is infinite"),
        (lambda X, y: (X, pd.DataFrame({"time": y, "event": 1}), {}), "above 0"),
        (lambda X, y: (X, pd.DataFrame({"time": y.abs(), "event": 0}), {}), "at least 2 events"),
        (lambda X, y: (X, pd.DataFrame({"time": y.abs(), "event": 1 + (y > 0)}), {}), "1 .it happened. or 0"),
        (lambda X, y: (X, y, {"covariates": ["age"]}), "no column for the covariates age"),
        (lambda X, y: (X.assign(id=X.index), y, {"covariates": ["id"]}), "identifier"),
        (lambda X, y: (X, y, {"prior": "modules", "sampler": "nuts"}), "cannot be sampled by NUTS"),
    ],
)
def test_bad_input_is_named(study, change, message):
    X, y, settings = change(study.X, study.y)
    with pytest.raises(gs.InputError, match=message):
        gs.BayesianRegressor(study.network, **settings).fit(X, y)
