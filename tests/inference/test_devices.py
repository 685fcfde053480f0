"""The GPU's batched path against the CPU's threads. On a machine with a GPU, the batches run there."""

import threading

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import genesift as gs
from genesift.inference import lockstep, runtime
from genesift.methods import METHODS
from genesift.notices import warn

HAS_GPU = jax.default_backend() == "gpu"


@pytest.fixture
def in_batches(monkeypatch):
    """Calling it switches to the batched path. It returns the widths of the batches that are then made."""
    widths, together = [], lockstep._together

    def counted(function, static, members, counters):
        widths.append(len(members))
        return together(function, static, members, counters)

    def switch():
        monkeypatch.setattr(runtime, "prefers_batches", lambda: True)
        monkeypatch.setattr(lockstep, "_together", counted)
        return widths

    return switch


@pytest.fixture(scope="module")
def study():
    return gs.simulate.li_and_li(40, 4, n_test=0, binary=True, random_state=0)


@lockstep.batchable
def double(values):
    return 2 * values


def test_pieces_of_any_length_and_shape_get_their_own_results(in_batches):
    def work(number):
        values = jnp.full(1 + number % 2, number)
        for _ in range(number % 4):
            values = double(values)
        return values.tolist()

    expected, widths = list(map(work, range(11))), in_batches()
    assert list(lockstep.side_by_side(work, range(11))) == expected
    assert set(widths) == {lockstep.WIDTH}
    assert len(widths) < sum(number % 4 for number in range(11))


def test_a_piece_that_fails_stops_the_others(in_batches):
    def work(number):
        while number:
            double(np.ones(1))
        raise gs.InputError("the first piece")

    in_batches()
    threads = threading.active_count()
    with pytest.raises(gs.InputError, match="the first piece"):
        list(lockstep.side_by_side(work, range(3)))
    assert threading.active_count() <= threads


@pytest.mark.parametrize("prior", ["network", "modules"])
@pytest.mark.slow
def test_batched_folds_and_chains_predict_as_separate_ones(study, in_batches, prior):
    def probabilities(device):
        model = gs.BayesianClassifier(study.network, prior=prior, chains=2, draws=1500, device=device)
        return gs.evaluate(model, study.X, study.y, folds=3, baselines=False).predictions["probability"]

    apart, widths = probabilities("cpu"), in_batches()
    np.testing.assert_allclose(probabilities("auto"), apart, atol=0.08)
    assert 3 in widths


def test_batched_inner_folds_give_the_same_svm(study, in_batches):
    model = gs.NetworkSVMCV(study.network, penalty="edge", alphas=6, cv=3, random_state=0)
    apart, widths = clone(model).set_params(device="cpu").fit(study.X, study.y), in_batches()
    model.fit(study.X, study.y)
    assert model.objective_ == pytest.approx(apart.objective_, abs=1e-6)
    np.testing.assert_allclose(model.tuning_errors_, apart.tuning_errors_)
    assert 4 in widths


def test_batched_permutations_give_the_same_pairs(study, in_batches):
    X = study.X.assign(twin=study.X["R1"] * np.where(study.y, 1, -1) + 0.3 * study.X["R2"])
    apart, widths = gs.differential_correlation(X, study.y, device="cpu"), in_batches()
    pd.testing.assert_frame_equal(gs.differential_correlation(X, study.y), apart)
    assert len(apart)
    assert lockstep.WIDTH in widths


def test_each_batched_fold_keeps_its_own_warnings(study, in_batches):
    class Doubtful(gs.MahalanobisSelector):
        def fit(self, X, y):
            super().fit(X, y)
            if study.X.index[0] in X.index:
                warn("A doubt.")
            return self

    in_batches()
    with pytest.warns(gs.GenesiftWarning, match="in 2 of 3 folds: A doubt"):
        gs.evaluate(Doubtful(5), study.X, study.y, folds=3, baselines=False)


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
@pytest.mark.parametrize("method", ["modules", "lasso", "svm-l1", "bayes-error", "mahalanobis"])
def test_asking_for_a_missing_gpu_is_an_error(study, method):
    with pytest.raises(gs.InputError, match="finds no GPU"):
        METHODS[method].estimator(classes=True).set_params(device="gpu").fit(study.X, study.y)


def test_auto_keeps_small_work_on_the_cpu(study, monkeypatch):
    def device_for(least):
        monkeypatch.setattr(runtime, "GPU_VALUES", least)
        model = gs.BayesianClassifier(prior="lasso", chains=1, draws=8, warmup=0)
        with pytest.warns(gs.GenesiftWarning, match="converge"):
            return model.fit(study.X, study.y).details()["device"]

    assert device_for(study.X.size + 1) == "cpu"
    assert device_for(study.X.size) == jax.devices()[0].device_kind


def test_batched_chains_are_more_by_default(study, in_batches):
    in_batches()
    model = gs.BayesianClassifier(prior="lasso", random_state=0).fit(study.X, study.y)
    assert model.details()["chains"] == 16
    assert model.converged_


def test_nuts_is_refused_at_genome_scale():
    X = np.random.default_rng(0).normal(size=(10, 20_000))
    with pytest.raises(gs.InputError, match="NUTS would take hours on 20,000 genes"):
        gs.BayesianRegressor(prior="lasso", sampler="nuts").fit(X, X[:, 0])


def test_threads_stop_at_their_next_compiled_call_once_one_fails():
    started = threading.Event()

    def work(endless):
        while endless:
            started.set()
            double(np.ones(1))
        started.wait(10)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(lockstep.side_by_side(work, [False, True]))
