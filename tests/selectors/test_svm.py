import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from report_examples import awkward_study
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import genesift as gs
from genesift.selectors.svm_base import BaseSVM


@pytest.fixture(scope="module")
def data():
    return gs.simulate.complicated_network(n_test=60, random_state=0)


@pytest.mark.filterwarnings("ignore:No gene is selected", "ignore:No features were selected")
@parametrize_with_checks(
    [gs.NetworkSVM(), gs.NetworkSVM(penalty="l2"), gs.NetworkSVMCV(alphas=[0.2, 0.1], cv=2)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_summary_gives_levels_and_routes_from_an_unmeasured_centre(data):
    X = data.X.drop(columns="G1").assign(stray=data.X["G32"])
    model = gs.NetworkSVM(data.network, centers="g1", alpha=0.02).fit(X, data.y)
    summary = model.summary()
    assert summary.loc["G31", ["level", "center", "route"]].tolist() == [3, "G1", "G1 > G2 > G3 > G31"]
    assert summary.loc["stray", "coefficient"] == 0
    assert summary.loc["stray", ["level", "route"]].isna().all()
    assert [c.names for c in model.changes_ if "out of reach" in c.reason] == [("stray",)]
    assert json.loads(json.dumps(model.details()))["genes_out_of_reach"] == 1

    graph = model.subnetwork()
    assert set(graph) == {"G1", *summary.index[summary["selected"]]}
    assert nx.utils.edges_equal(graph.edges, data.network.subgraph(graph).edges)
    assert graph.nodes["G1"] == {"selected": False, "coefficient": 0, "level": 0}
    assert len(model.tables()["subnetwork"]) == graph.number_of_edges()


def test_a_route_passes_through_the_genes_in_the_model(data):
    for kept, other in [("G3", "G23"), ("G23", "G3")]:
        X = data.X.assign(**{other: 0.0})
        routes = gs.NetworkSVM(data.network, centers=["G1"], alpha=0.01).fit(X, data.y).summary()["route"]
        assert routes["G32"] == f"G1 > G2 > {kept} > G32"


@pytest.mark.parametrize("penalty", ["tree", "path", "edge", "l1", "l2"])
def test_max_level_holds_farther_genes_at_zero(data, penalty):
    model = gs.NetworkSVM(data.network, penalty=penalty, centers=["G1"], max_level=2, alpha=0.005)
    selected = set(model.fit(data.X, data.y).get_feature_names_out())
    assert "G3" in selected
    assert not selected & {"G31", "G32", "G33", "G34"}


def test_a_gene_set_is_one_group_of_the_edge_penalty(data):
    sets = pd.DataFrame({"gene_a": "set", "gene_b": ["G32", "G3", "G31"], "is_set": True})
    model = gs.NetworkSVM(sets, penalty="edge").fit(data.X, data.y)
    hinge = np.maximum(1 - np.where(data.y, 1, -1) * model.decision_function(data.X), 0).mean()
    assert model.support_.sum() == 3
    assert model.objective_ == pytest.approx(hinge + model.alpha * model.scores_.max())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "need a centre.*G2"),
        ({"centers": ["G322"]}, "G322 is not in the network. Near matches: G32"),
        ({"centers": ["stray"]}, "measured but not in the network"),
        ({"penalty": "edge", "max_level": 1}, "Name them in `centers`"),
        ({"network": None, "centers": ["G1"]}, "need a network"),
        ({"network": None, "weight": "degree"}, "needs a network"),
        ({"centers": ["G1"], "class_weight": {True: 0, False: 1}}, "above 0"),
    ],
)
def test_bad_settings_name_the_cause(data, settings, message):
    with pytest.raises(gs.InputError, match=message):
        gs.NetworkSVM(**{"network": data.network} | settings).fit(data.X.assign(stray=1.0), data.y)


def test_too_many_paths_are_refused_without_listing_them():
    network = nx.Graph((gene, 1 + 10 * ((gene + 9) // 10) + k) for gene in range(121) for k in range(10))
    X = np.random.default_rng(0).standard_normal((20, 131))
    with pytest.raises(gs.InputError, match=r"21,111,111,111,110 groups.*'tree'"):
        gs.NetworkSVM(network, penalty="path", centers=[0]).fit(X, X[:, 0] > 0)


def test_l2_is_the_ordinary_svm(data):
    model = gs.NetworkSVM(penalty="l2", alpha=0.1, n_genes=4).fit(data.X, data.y)
    standardised = (data.X - data.X.mean()) / data.X.std(ddof=0)
    peer = SVC(kernel="linear", C=1 / (0.1 * 50), tol=1e-9).fit(standardised, data.y)
    np.testing.assert_allclose(
        model.decision_function(data.X), peer.decision_function(standardised), atol=1e-5
    )
    assert model.support_.sum() == 4
    assert "ranking cut" in model.details()["selection"]


def test_class_weights_weigh_the_hinge(data):
    by_class = gs.NetworkSVM(penalty="l1", class_weight={False: 9, True: 1}).fit(data.X, data.y)
    hinge = np.maximum(1 - np.where(data.y, 1, -1) * by_class.decision_function(data.X), 0)
    loss = np.average(hinge, weights=np.where(data.y, 1, 9))
    assert by_class.objective_ == pytest.approx(loss + by_class.alpha * by_class.scores_.sum())


def test_tuning_by_folds_matches_a_plain_loop(data):
    folds, settings = StratifiedKFold(3), {"network": data.network, "centers": ["G1"]}
    model = gs.NetworkSVMCV(**settings, alphas=6, cv=folds).fit(data.X, data.y)
    wrong = np.zeros(6)
    for train, test in folds.split(data.X, data.y):
        for index, alpha in enumerate(model.alphas_):
            single = gs.NetworkSVM(**settings, alpha=alpha).fit(data.X.iloc[train], data.y.iloc[train])
            wrong[index] += (single.predict(data.X.iloc[test]) != data.y.iloc[test]).sum()
    np.testing.assert_allclose(model.tuning_errors_, wrong / 50)
    assert model.alpha_ == model.alphas_[wrong == wrong.min()].max()
    assert model.alphas_[-1] == pytest.approx(model.alphas_[0] / 100)
    assert not model.coef_path_[0].any()
    single = gs.NetworkSVM(**settings, alpha=model.alpha_).fit(data.X, data.y)
    np.testing.assert_allclose(model.coef_, single.coef_, atol=1e-8)
    assert model.tables()["tuning"]["chosen"].sum() == 1


def test_a_tuning_set_is_matched_by_name(data):
    model = gs.NetworkSVMCV(data.network, penalty="edge", alphas=8)
    model.fit(data.X, data.y, X_tune=data.X_test.iloc[:, ::-1], y_tune=data.y_test[::-1])
    predicted = data.X_test.to_numpy() @ model.coef_path_.T + model.intercept_path_ > 0
    np.testing.assert_allclose(
        model.tuning_errors_, (predicted != data.y_test.to_numpy()[:, None]).mean(axis=0)
    )
    with pytest.raises(gs.InputError, match="labels that y lacks"):
        model.fit(data.X, data.y, X_tune=data.X_test, y_tune=data.y_test.map({True: "a", False: "b"}))


def test_folds_keep_groups_together(data, monkeypatch):
    groups, seen, original = np.arange(50) // 2, [], BaseSVM._training

    def spy(self, study, penalty, rows=None):
        seen.extend([] if rows is None else [np.bincount(groups[rows])])
        return original(self, study, penalty, rows)

    monkeypatch.setattr(BaseSVM, "_training", spy)
    gs.NetworkSVMCV(penalty="l1", alphas=3, random_state=0).fit(data.X, data.y, groups=groups)
    assert len(seen) == 5
    assert set(np.concatenate(seen)) == {0, 2}


def test_an_empty_selection_is_reported(data):
    with pytest.warns(gs.GenesiftWarning, match="No gene is selected"):
        gs.NetworkSVMCV(penalty="l1", alphas=[5.0, 4.0]).fit(data.X, data.y)


def test_tuning_never_trusts_an_alpha_that_keeps_genes_only_in_the_folds():
    X, samples, network = awkward_study()
    model = gs.NetworkSVMCV(network, centers="G0", alphas=5, cv=2, random_state=0).fit(X, samples["class"])
    assert model.tuning_errors_[0] == 0
    assert not model.coef_path_[0].any()
    assert model.score(X, samples["class"]) > 0.9


def test_a_fit_that_fails_leaves_no_earlier_result(data):
    model = gs.NetworkSVM().fit(data.X, data.y)
    with pytest.raises(gs.InputError, match="one class"):
        model.fit(data.X.iloc[:, ::-1], np.ones(len(data.X)))
    with pytest.raises(NotFittedError):
        model.summary()


def test_a_cut_that_removes_no_gene_is_not_called_the_selection(data):
    few, many = (gs.NetworkSVM(n_genes=count).fit(data.X, data.y).details() for count in (2, 1000))
    assert few["selection"].startswith("the top 2 ")
    assert "other than zero" in many["selection"]
