import networkx as nx
import numpy as np
import pandas as pd
import pytest
from evaluation_examples import NETWORK, quick, study
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import genesift as gs
from genesift.evaluation.controls import weaken
from genesift.evaluation.estimators import for_fold
from genesift.evaluation.splits import deal
from genesift.methods import METHODS
from genesift.models.priors import PRIORS
from genesift.network.rewiring import random_centers, shuffle_names


class Spy(ClassifierMixin, BaseEstimator):
    """Predicts 1 for a sample whose patient (the first column) was in the training set."""

    def fit(self, X, y, groups=None):
        assert groups is None or len(set(zip(groups, X[:, 0], strict=True))) == len(set(groups))
        self.seen_, self.classes_ = X[:, 0], np.unique(y)
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.seen_).astype(int)


@pytest.mark.parametrize("name", METHODS)
def test_held_out_values_and_labels_do_not_reach_the_fit(name):
    X, y = study(n_samples=88)
    X.iloc[[0, 80], 1] = np.nan
    spoilt_X, spoilt_y = X.copy(), y.copy()
    spoilt_X.iloc[82:] = spoilt_X.iloc[82:] * 5 - 20
    spoilt_y.iloc[80:] = y.iloc[80:].map({"ill": "fit", "fit": "ill"})
    first, second = (
        gs.evaluate({name: quick(name)}, *data, test=X.index[80:], baselines=name == "t-test")
        for data in ((X, y), (spoilt_X, spoilt_y))
    )
    pd.testing.assert_frame_equal(first.selection_frequency, second.selection_frequency)
    untouched = first.predictions["sample"].isin(["s80", "s81"])
    np.testing.assert_allclose(*(r.predictions["decision"][untouched] for r in (first, second)), rtol=1e-12)
    assert not np.allclose(first.predictions["decision"], second.predictions["decision"])


def test_noise_scores_a_half_unless_genes_are_chosen_before_the_folds():
    y, honest, leaked = np.arange(40) % 2, [], []
    for seed in range(50):
        X = np.random.default_rng(seed).normal(size=(40, 200))
        selector = gs.TTestSelector(5)
        for found, values in ((honest, X), (leaked, selector.fit_transform(X, y))):
            found.append(gs.evaluate(selector, values, y, folds=3, baselines=False).scores["auc"].iloc[0])
    assert abs(np.mean(honest) - 0.5) < 0.04
    assert np.mean(leaked) > 0.75


def test_groups_stay_together_and_reach_the_inner_folds():
    patients, y = np.arange(40) // 2, np.arange(40) // 2 % 2
    X = patients[:, None].astype(float)
    assert gs.evaluate(Spy(), X, y, baselines=False).predictions["prediction"].any()
    result = gs.evaluate(Spy(), X, y, groups=patients, repeats=2, baselines=False)
    assert not result.predictions["prediction"].any()
    assert (result.predictions["sample"].value_counts() == 2).all()
    with pytest.raises(gs.InputError, match="share a group"):
        gs.evaluate(Spy(), X, y, groups=patients, test=np.arange(40) > 30)


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified(seed):
    rng = np.random.default_rng(seed)
    strata, count = rng.integers(0, 2, rng.integers(12, 60)), rng.integers(2, 7)
    table = pd.crosstab(deal(strata, np.arange(len(strata)), count, rng), strata)
    assert len(table) == count
    assert (table.max() - table.min() <= 1).all()


def test_every_control_and_verdict():
    X, y = study(n_samples=80)
    svm = gs.NetworkSVM(NETWORK, centers="G0", alpha=0.1)
    result = gs.evaluate({"svm": svm}, X, y.sample(frac=1, random_state=0), folds=3, controls=True)
    verdicts = result.verdicts.set_index("against")
    assert list(verdicts.index) == [
        "no network", "shuffled network", "random centres", "random genes", "shuffled outcomes",
        "tuned elastic net",
    ]  # fmt: skip
    assert verdicts.loc[["shuffled outcomes", "random genes"], "verdict"].tolist() == ["helped", "helped"]
    auc = result.scores["auc"]
    assert verdicts.loc["no network", "difference"] == pytest.approx(auc["svm"] - auc["svm: no network"])
    plain = gs.evaluate(gs.NetworkSVM(penalty="l1", alpha=0.1), X, y, folds=3, baselines=False)
    assert auc["svm: no network"] == plain.scores["auc"].iloc[0]
    decisions = result.predictions.groupby("method")["decision"].sum()
    assert decisions.drop("svm: own genes").nunique() == len(decisions) - 1
    assert result.selection_frequency.loc["G1", "svm"] == 1
    assert "There is a signal that svm can learn" in str(result)
    assert svm.network is NETWORK


def test_a_lower_error_counts_as_helped():
    X, y = study("number", 80)
    verdicts = gs.evaluate({"poor": Ridge(1e4), "good": Ridge()}, X, y, controls=True).verdicts
    verdicts = verdicts.set_index(["method", "against"])["verdict"]
    assert (verdicts["good", "shuffled outcomes"], verdicts["poor", "tuned elastic net"]) == (
        "helped",
        "hurt",
    )


@pytest.mark.slow
def test_survival_with_a_covariate_that_has_a_rare_level():
    X, y = study("survival", 60)
    X["site"] = ["rare"] + ["a", "b"] * 29 + ["a"]
    model = quick("lasso", "survival").set_params(covariates=["site"], draws=60)
    result = gs.evaluate({"m": model}, X, y, folds=3, controls=["random genes", "shuffled outcomes"])
    scores = result.scores["c_index"]
    assert min(scores["m"], scores["tuned elastic net"], scores["m: own genes"]) > 0.7
    assert max(scores["covariates alone"], scores["m: shuffled outcomes"]) < 0.7
    assert "site" not in result.selection_frequency.index


def test_a_pipeline_with_gaps_and_its_selection():
    X, y = study()
    X.iloc[3, 1] = np.nan
    result = gs.evaluate(make_pipeline(SelectKBest(k=2), LogisticRegression()), X.to_numpy(), y.to_numpy())
    assert result.selection_frequency["Pipeline"].nlargest(2).index.sort_values().tolist() == [1, 3]
    assert result.scores.loc["Pipeline", "n_selected"] == 2


def test_leave_one_out_along_the_ranking_equals_a_plain_loop():
    X, y = study(n_samples=20)
    knn = KNeighborsClassifier(3)
    with pytest.warns(gs.GenesiftWarning, match="pools the predictions"):
        result = gs.evaluate(
            {"t": gs.TTestSelector()}, X, y, folds="loo", then={"knn": knn}, sizes=[1, 3], baselines=False
        )
    right = []
    for sample in X.index:
        rest = X.drop(sample)
        genes = gs.TTestSelector().fit(rest, y).summary().index[:3]
        scaled = ((X - rest.mean()) / rest.std())[genes]
        right.append(knn.fit(scaled.drop(sample), y.drop(sample)).predict(scaled.loc[[sample]]) == y[sample])
    assert result.scores.loc["t: top 3, knn", "accuracy"] == pytest.approx(np.mean(right))


def test_a_tuning_set_is_a_third_part():
    class Tuned(Spy):
        def fit(self, X, y, X_tune=None, y_tune=None):
            assert (len(X), len(X_tune), y_tune.sum()) == (20, 20, 10)
            assert not np.isin(X, X_tune).any()
            return super().fit(np.r_[X, X_tune], y)

    result = gs.evaluate(
        Tuned(), np.arange(60.0)[:, None], np.arange(60) % 2, folds=3, tune=0.5, baselines=False
    )
    assert not result.predictions["prediction"].any()


def test_shuffled_outcomes_are_shuffled_in_the_tuning_set_too():
    agreement = []

    class Tuned(Spy):
        def fit(self, X, y, X_tune=None, y_tune=None):
            agreement.append(np.mean(X_tune[:, 0] % 2 == y_tune))
            return super().fit(X, y)

    options = {"tune": 0.5, "controls": "shuffled outcomes", "baselines": False}
    gs.evaluate(Tuned(), np.arange(90.0)[:, None], np.arange(90) % 2, test=np.arange(90) < 10, **options)
    assert agreement[0] == 1
    assert agreement[1] < 0.8


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
def test_a_search_keeps_groups_together(cv):
    leaks, patients = [], np.arange(40) // 2

    def scoring(fitted, X, y):
        leaks.append(fitted.predict(X).any())
        return 0

    search = make_pipeline(GridSearchCV(Spy(), {}, scoring=scoring, cv=cv))
    gs.evaluate(search, patients[:, None] * 1.0, patients % 2, groups=patients, folds=2, baselines=False)
    assert set(leaks) == {False}


def test_fused_without_its_network_has_no_edges_at_all():
    model = gs.BayesianClassifier(NETWORK, prior="fused")
    weaken(model, "no network", pd.Index([]), None)
    assert not len(PRIORS[model.prior].without_network(5).heads)


@pytest.mark.parametrize("name", METHODS)
def test_estimators_and_the_table_of_methods_agree_on_the_network(name):
    model = quick(name)
    model.network = NETWORK
    assert model.uses_network() == (METHODS[name].network != "unused")


def test_folds_shorten_chains_unless_draws_are_set():
    model = gs.BayesianClassifier(prior="network")
    assert for_fold(make_pipeline(model), 1)[0].draws == 150
    assert model.draws is None
    assert for_fold(model.set_params(draws=900), 1).get_params()["chains"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 to 40"),
        ({"folds": "loo", "repeats": 2}, "cannot be repeated"),
        ({"test": ["nobody", "s1"]}, "nobody"),
        ({"test": ["s0", "s1"], "folds": 3}, "no folds"),
        ({"controls": "luck"}, "no control 'luck'"),
        ({"sizes": [3]}, "needs `then`"),
        ({"tune": 0.5}, "NetworkSVMCV"),
        ({"n_jobs": 0}, "number of jobs"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.evaluate(gs.TTestSelector(), *study(), **options)


def test_shuffling_keeps_the_shape_the_centres_and_the_sets():
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(200, 2, seed=0), "G{}".format)
    genes, rng = pd.Index(graph.nodes), np.random.default_rng(0)
    graph.add_node("pathway", is_set=True)
    graph.add_edges_from((gene, "pathway") for gene in genes[50:60])
    table = shuffle_names(graph, genes, ["G0"], rng)
    shuffled = nx.from_pandas_edgelist(table, "gene_a", "gene_b")
    before, after = (pd.Series(dict(g.degree))[genes] for g in (graph, shuffled))
    assert sorted(before) == sorted(after)
    assert before["G0"] == after["G0"]
    assert (before == after)[before <= 3].all()
    assert len(nx.intersection(graph, shuffled).edges) < len(table) / 4
    assert table.loc[table["is_set"], "gene_a"].tolist() == ["pathway"] * 10
    (center,) = random_centers(graph, genes, ["G0"], rng)
    assert center != "G0"
    assert before[center] >= before.nlargest(15).min()


def test_a_mask_of_zeros_and_ones_is_not_a_list_of_rows():
    X, y = map(np.asarray, study())
    mask = np.arange(len(y)) % 3 == 0
    result = gs.evaluate(gs.TTestSelector(2), X, y, test=mask.astype(int), baselines=False, progress=False)
    assert result.predictions["sample"].tolist() == np.flatnonzero(mask).tolist()


def test_what_the_network_cost_is_recorded_once():
    X, y = study()
    network = nx.Graph([*NETWORK.edges, ("G1", "G1")])
    methods = {name: quick("svm-tree").set_params(network=network) for name in "ab"}
    result = gs.evaluate(methods, X.assign(stray=X["G0"] ** 2), y, folds=2, baselines=False)
    assert [(change.subject, change.count, change.names) for change in result.changes] == [
        ("edges", 1, ()),
        ("genes", 1, ("stray",)),
    ]


def test_a_test_mask_without_names_goes_by_position():
    X, y = study()
    result = gs.evaluate(quick("t-test"), X, y, test=pd.Series(np.arange(40) < 10), baselines=False)
    assert list(result.predictions["sample"]) == list(X.index[:10])
