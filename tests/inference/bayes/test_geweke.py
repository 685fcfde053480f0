"""Geweke's joint test: sweeps that alternate with new data from the model must follow the prior."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from bayes_oracles import roughness, tiny_problem, weighted_means, worst_z
from scipy import special, stats

from genesift.inference.bayes import gibbs, slots
from genesift.inference.bayes.chains import Tick
from genesift.models import modules
from genesift.models.likelihood import Outcome
from genesift.models.priors import PRIORS, Prior
from genesift.models.regression import Regression, linear_predictor
from genesift.network.atoms import atoms_of
from genesift.network.graph import match_network

pytestmark = pytest.mark.slow

LIMIT = 4.5
KINDS = ["continuous", "binary", "survival"]


def blank_outcome(kind, n_samples):
    sides = {"continuous": [0, 0], "binary": [1, -1], "survival": [0, 1]}[kind]
    return Outcome.of(np.zeros(n_samples), np.resize(sides, n_samples))


def observe(kind, outcome, response):
    if kind == "binary":
        return replace(outcome, side=jnp.sign(response) * outcome.present)
    follow_up = 0.3 if kind == "survival" else jnp.inf
    value, side = jnp.minimum(response, follow_up), response > follow_up
    return replace(outcome, value=value * outcome.present, side=side * outcome.present)


def uneven(state):
    """Favour the genes over the modules, so that the pool's groups differ widely in size."""
    if not hasattr(state, "usage"):
        return state
    return state._replace(usage=0.98 ** np.arange(len(state.usage)))


def alternate(kind, kernel, model, regenerate, watch, sweeps):
    def sweep(state, numbered):
        number, key = numbered
        data_key, step_key = jax.random.split(key)
        state, response = regenerate(state, jax.random.normal(data_key, model.outcome.value.shape))
        seen = replace(model, outcome=observe(kind, model.outcome, response))
        bits = jax.random.bits(step_key, (2,), jnp.uint32)
        state = kernel.step(bits, state, seen, Tick(number, 0, plan))
        return state, watch(state)

    with jax.enable_x64(True):
        state = jax.tree.map(np.asarray, kernel.start(np.random.default_rng(0), model))
        model, plan = jax.device_put(
            (model, kernel.plan(model, jax.tree.map(lambda leaf: leaf[None], uneven(state))))
        )
        numbered = jnp.arange(sweeps), jax.random.split(jax.random.key(0), sweeps)
        return np.asarray(jax.lax.scan(sweep, state, numbered)[1])[None, 500:]


def effect_moments(effects, xp):
    return xp.concatenate([xp.abs(effects), effects[..., :1] * effects[..., 1:]], axis=-1)


@pytest.mark.parametrize(
    ("kind", "prior"), [("continuous", "fused"), ("binary", "network"), ("survival", "network")]
)
def test_dense_kernel(kind, prior):
    X, _, network = tiny_problem(kind, 5, 6)
    graph = match_network(network, pd.RangeIndex(6))
    model = Regression.of(X, X[:, :1] ** 2, blank_outcome(kind, 5), Prior.of(PRIORS[prior], graph), 1.0)
    shape = 0.0 if kind == "binary" else 3.0
    model = replace(
        model, noise_shape=shape, noise_rate=shape, flat_intercept=0.0, fixed_deviation=np.ones(2)
    )

    def regenerate(state, noise):
        at = state.at
        response = linear_predictor(model, model.X @ at.effects, at.fixed, at.log_odds) + noise
        return state._replace(response=response * model.outcome.present), response * jnp.exp(at.log_noise)

    def watch(state):
        at, fraction = state.at, jax.nn.sigmoid(state.at.log_odds)
        scales = jnp.stack([fraction, fraction**2, jnp.exp(-2 * at.log_noise)])
        return jnp.concatenate([effect_moments(at.effects[:6], jnp), at.fixed**2, scales])

    theta = np.random.default_rng(1).laplace(size=(500_000, 6))
    means, errors = weighted_means(effect_moments(theta, np), -roughness(theta, network, prior))
    draws = alternate(kind, gibbs.GIBBS, model, regenerate, watch, 100_000)
    assert worst_z(draws, np.r_[means, 1, 1, 1 / 2, 1 / 3, 1], np.r_[errors, np.full(5, 1e-4)]) < LIMIT


@pytest.mark.parametrize("kind", KINDS)
def test_modules_kernel(kind, monkeypatch):
    # The real noise prior has so heavy a tail that this test would need millions of sweeps.
    monkeypatch.setattr(modules, "NOISE_PRIOR", (3.0, 0.75))
    monkeypatch.setattr(slots, "CANDIDATES_PER_SLOT", 1)
    X = stats.zscore(np.random.default_rng(0).normal(size=(8, 300)))
    atoms = atoms_of(match_network(nx.barabasi_albert_graph(100, 2, seed=0), pd.RangeIndex(300)), X)
    model = modules.ModuleModel.of(atoms, X[:, :0], blank_outcome(kind, 8), 2.0, 32)
    model = replace(model, fixed_deviation=np.full(1, 0.5))

    def regenerate(state, noise):
        return state, state.predictor + jnp.exp(state.log_noise) * noise

    def watch(state):
        used = jnp.arange(32) < state.n_atoms
        n_modules = jnp.sum(used & jnp.asarray(model.is_module)[state.atoms])
        squares = jnp.sum(state.coefficients**2) / state.slab**2
        scales = [state.fixed[0] ** 2, jnp.log(state.slab), state.log_noise]
        return jnp.stack([state.n_atoms, state.n_atoms == 0, n_modules, squares, *scales])

    log_scales = [(np.log(rate) - special.digamma(shape)) / 2 for shape, rate in ((2, 0.18), (3, 0.75))]
    expected = [2, np.exp(-2), 1, 2, 0.25, *([0, 0] if kind == "binary" else log_scales)]
    draws = alternate(kind, slots.SLOTS, model, regenerate, watch, 20_000)
    # Refusing to use an atom twice takes about 0.02 from the mean count.
    assert worst_z(draws, expected, np.array([0.01, 0.001, 0.008, 0.01, 1e-4, 1e-4, 1e-4])) < LIMIT
