import json

import numpy as np
import pytest
from evaluation_examples import quick, study
from sklearn.pipeline import make_pipeline

import genesift as gs
from genesift.signature import encoding

pytestmark = pytest.mark.filterwarnings("ignore:.*not converged")


def saved(model, tmp_path, *data):
    gs.Signature.of(model, *data).write(tmp_path / "signature.json")
    return gs.Signature.read(tmp_path)


def disordered(X):
    return X.assign(extra=1.0).sample(frac=1, axis=1, random_state=0)


@pytest.mark.filterwarnings("ignore:Gaps were filled")
@pytest.mark.parametrize("name", ["network", "modules", "svm-tree", "svm-l2", "bayes-error"])
def test_a_signature_predicts_as_its_estimator(name, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "MOST_LISTED", 40)
    model, new = quick(name).fit(*study(n_samples=80)), study(seed=1)[0]
    new.iloc[0, 1] = np.nan
    table = saved(model, tmp_path).predict(disordered(new))
    np.testing.assert_array_equal(table["prediction"], model.predict(new))
    if name.startswith("svm"):
        np.testing.assert_allclose(table["decision"], model.decision_function(new), atol=1e-12)
    else:
        np.testing.assert_allclose(table["probability"], model.predict_proba(new)[:, 1], atol=1e-12)


def test_survival_with_a_covariate(tmp_path):
    X, y = study("survival")
    X["site"] = ["a", "b"] * 20
    model = quick("lasso", "survival").set_params(covariates="site").fit(X, y)
    table = saved(model, tmp_path).predict(disordered(X), times=[2])
    expected = np.c_[model.predict(X), model.predict_interval(X), model.predict_survival(X, [2])]
    np.testing.assert_allclose(table[["prediction", "lower", "upper", "survival_2"]], expected, rtol=1e-12)


def test_a_selector_is_followed_by_the_classifier_that_evaluate_uses(tmp_path):
    X, y = study()
    held_out = gs.evaluate(quick("t-test"), X, y, test=X.index[30:], baselines=False).predictions
    signature = saved(quick("t-test").fit(X[:30], y), tmp_path, X[:30], y)
    np.testing.assert_allclose(signature.predict(X[30:])["probability"], held_out["probability"])


def test_another_scale_is_refused_and_a_batch_shift_is_a_warning(tmp_path):
    X, y = study()
    signature = saved(quick("t-test").fit(X, y), tmp_path, X, y)
    for other in (2**X, np.log2(X), X - X.mean(), (2**X)[:1], (X - 8) / 10 + 8):
        with pytest.raises(gs.InputError, match="another scale"):
            signature.predict(other)
    with pytest.warns(gs.GenesiftWarning, match="batch effect"):
        signature.predict(X + 2)
    with pytest.warns(gs.GenesiftWarning, match="far from all training samples.*s0"):
        signature.predict(X.add(10 * (X.index == "s0"), axis=0))
    with pytest.raises(gs.InputError, match="lacks 1 of the genes"):
        signature.predict(X.drop(columns="G1"))


def test_gaps_are_counted_and_an_empty_column_is_refused(tmp_path):
    X, y = study()
    signature, blank = saved(quick("t-test").fit(X, y), tmp_path, X, y), X.assign(G1=np.nan)
    with pytest.warns(gs.GenesiftWarning, match="training means: 3, of G1"):
        signature.predict(blank[:3])
    with pytest.raises(gs.InputError, match="G1, for which the new data has no value"):
        signature.predict(blank)


@pytest.mark.parametrize("damage", [{"format": 2}, {"columns": ["G1"]}, {"rule": {"kind": "pickle"}}])
def test_a_damaged_or_newer_file_is_refused(damage, tmp_path):
    X, y = study()
    saved(quick("t-test").fit(X, y), tmp_path, X, y)
    path = tmp_path / "signature.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(gs.InputError, match="not a signature"):
        gs.Signature.read(path)


def test_the_classifier_after_a_selector_finds_its_genes_by_name():
    X, y = study()
    selector = gs.TTestSelector(2).fit(X, y)
    expected, found = (gs.Signature.of(selector, data, y).predict(X) for data in (X, disordered(X)))
    np.testing.assert_allclose(found["probability"], expected["probability"])
    with pytest.raises(gs.InputError, match="not from a Pipeline"):
        gs.Signature.of(make_pipeline(selector), X, y)
