import numpy as np
import pytest

import genesift as gs
from genesift.selectors import svm_tuning


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_costly_default_path_ends_once_it_overfits(penalty, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 60))
    y = X[:, 0] + X[:, 1] + rng.normal(size=100) > 0

    def fit(alphas):
        return gs.NetworkSVMCV(penalty=penalty, alphas=alphas, random_state=0).fit(X, y)

    whole = fit(20)
    monkeypatch.setattr(svm_tuning, "COSTLY", 10)
    ended = fit(20)
    assert len(ended.coef_path_) == len(ended.alphas_) < len(whole.alphas_) == 20
    np.testing.assert_allclose(ended.tuning_errors_, whole.tuning_errors_[: len(ended.alphas_)])
    assert (ended.tuning_errors_[-svm_tuning.PATIENCE :] > ended.tuning_errors_.min()).all()
    assert len(fit(whole.alphas_).alphas_) == 20
