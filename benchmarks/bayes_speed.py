"""Effective draws per second of the Bayesian samplers, beside their peers on the same cores.

BGLR needs R (--rscript); millipede needs a Python that has millipede-regression (--peer-python).
Every sampler runs one chain, or batch of chains, on each core. Warm-up and compilation are not counted
unless a table says so.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import jax
import numpy as np
from bayes_accuracy import OTHER_SETS, TUNING_SETS
from end_to_end import simulate
from joblib import cpu_count
from scipy import linalg, stats
from studies import estimator_for, public_study, run_parts, table

import genesift as gs
from genesift.inference.bayes.atom_use import AtomUse
from genesift.inference.bayes.chains import Schedule, run_chains
from genesift.inference.bayes.field import with_unit_variance
from genesift.inference.bayes.gibbs import GIBBS
from genesift.inference.bayes.marginals import summarise
from genesift.inference.bayes.nuts import nuts_kernel
from genesift.inference.bayes.sampling import FIRST_CAPACITY
from genesift.inference.bayes.slots import SLOTS
from genesift.inference.runtime import current_device, on_device
from genesift.models.likelihood import Outcome
from genesift.models.modules import EXPECTED_ATOMS, ModuleModel
from genesift.models.priors import PRIORS, Prior
from genesift.models.regression import Regression
from genesift.network.atoms import atoms_of
from genesift.network.graph import GeneGraph, match_network
from genesift.selectors.study import Scaling

CORES, PEERS = cpu_count(), Path(__file__).parent / "peers"


def as_arrays(X, y, network):
    values, y = Scaling.of(X.to_numpy()).standardise(X.to_numpy()), y.to_numpy()
    return values, y if y.dtype == bool else stats.zscore(y), match_network(network, X.columns)


def simulated(n_regulators=200):
    study = gs.simulate.li_and_li(n_regulators=n_regulators, n_test=0, random_state=7)
    return as_arrays(study.X, study.y, study.network)


def problems(arguments):
    yield "Li and Li, 100 × 2200", simulated()
    yield "prostate, 102 × 7934", as_arrays(*public_study(arguments.data, "singh_prostate"))


def outcome_of(y):
    return Outcome.of(0.0 * y, 2.0 * y - 1) if y.dtype == bool else Outcome.of(y, 0 * y)


def dense_model(X, y, graph, prior):
    kind = PRIORS[prior]
    graph = graph if kind.uses_network else GeneGraph.edgeless(X.shape[1])
    return with_unit_variance(
        Regression.of(X, X[:, :0], outcome_of(y), Prior.of(kind, graph), kind.default_strength)
    )


def timed_draws(kernel, model, warmup, draws, seed=0, chains=None):
    """The draws, and the seconds from the end of warm-up."""
    checks = []
    untimed = 20  # they let the kernel plan from draws made after warm-up, as it does in a fit
    schedule = Schedule(chains or CORES * kernel.cpu_batch, warmup, draws + untimed, untimed, draws + untimed)
    run = run_chains(kernel, model, schedule, seed, growth=lambda _: checks.append(perf_counter()) or np.inf)
    return {name: values[:, untimed:] for name, values in run.draws.items()}, checks[-1] - checks[0]


def worst_ess(draws):
    """Over the effects, and over everything."""
    ess = {
        name: np.nanmin(summarise(np.atleast_3d(draws[name]), 0.95)["ess_bulk"])
        for name in draws.keys() - {"diverging"}
    }
    return ess["beta"], min(ess.values())


def gibbs_rates(X, y, graph, prior):
    """The run is long, because the least of thousands of noisy estimates is too low."""
    draws, seconds = timed_draws(GIBBS, dense_model(X, y, graph, prior), 100, 10_000)
    draws["beta"] = draws["beta"][..., : X.shape[1]]
    return np.array(worst_ess(draws)) / seconds


def dense_step_seconds(X, y, graph):
    """The draw of β alone, as the paper has it: one factorisation of XᵀX + Λ, on all cores."""
    rng, precision = np.random.default_rng(0), X.T @ X
    coupling = graph.weights / np.sqrt(graph.degrees()[graph.heads] * graph.degrees()[graph.tails])
    precision[graph.heads, graph.tails] -= coupling
    precision[graph.tails, graph.heads] -= coupling
    seconds = []
    for _ in range(5):
        began, matrix = perf_counter(), precision.copy().T
        matrix[np.diag_indices(len(matrix))] += 1 + rng.wald(1, 1, len(matrix))
        lower = linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        whitened = linalg.solve_triangular(lower, X.T @ y, lower=True, check_finite=False)
        linalg.solve_triangular(
            lower, whitened + rng.normal(size=len(matrix)), lower=True, trans=1, check_finite=False
        )
        seconds.append(perf_counter() - began)
    return min(seconds)


def paper(arguments):
    row = table(
        "Problem", "ms per effective draw of the worst effect", "ms per step of the paper's sampler", "Ratio"
    )
    for name, problem in problems(arguments):
        ours, theirs = 1000 / gibbs_rates(*problem, "network")[0], 1000 * dense_step_seconds(*problem)
        row(name, ours, theirs, theirs / ours)


def nuts(arguments):
    row = table("Problem", "Gibbs: worst ESS/s", "NUTS: worst ESS/s", "Ratio")
    for name, problem in problems(arguments):
        before = gibbs_rates(*problem, "network")[1]  # and again after NUTS, as a machine's speed drifts
        draws, seconds = timed_draws(nuts_kernel(500), dense_model(*problem, "network"), 500, 1000)
        draws["beta"] = draws["beta"][..., : problem[0].shape[1]]
        ours, theirs = (before + gibbs_rates(*problem, "network")[1]) / 2, worst_ess(draws)[1] / seconds
        row(name, ours, theirs, ours / theirs)


def run_peer(command, X, y, runs, *settings):
    """Run a peer's script `runs` times, one process per core. Returns each run's folder of numbers."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "data.csv", np.c_[y, X[:, X.any(axis=0)]], delimiter=",", fmt="%.6g")
        for first in range(0, runs, CORES):
            calls = [[*command, name, str(seed), *map(str, settings)] for seed in range(first, first + CORES)]
            processes = [
                subprocess.Popen(["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", *call])
                for call in calls
            ]
            if any(process.wait() for process in processes):
                sys.exit("The peer failed.")
        return [
            {path.stem.split("-")[1]: np.fromfile(path) for path in folder.glob(f"{seed}-*.bin")}
            for seed in range(runs)
        ]


def bglr(arguments):
    row = table("Problem, lasso prior", "genesift: worst ESS/s", "BGLR: worst ESS/s", "Ratio")
    for name, (X, y, graph) in problems(arguments):
        kept = 600  # on the prostate set a longer chain of BGLR overflows
        runs = run_peer([arguments.rscript, PEERS / "bglr.R"], X, y, CORES, kept, 5)
        draws = {part: np.stack([run[part].reshape(kept, -1) for run in runs]) for part in ("beta", "scales")}
        assert all(np.isfinite(values).all() for values in draws.values())
        ours = gibbs_rates(X, y, graph, "lasso")[1]
        theirs = worst_ess(draws)[1] / max(run["seconds"][0] for run in runs)
        row(name, ours, theirs, ours / theirs)


def scaling(arguments):
    row = table("Genes", "Edges", "ms a sweep", "Worst ESS per 1000 sweeps: effects", "everything")
    for n_regulators in (200, 2000):
        X, y, graph = simulated(n_regulators)
        draws, seconds = timed_draws(GIBBS, dense_model(X, y, graph, "network"), 100, 1000)
        row(X.shape[1], len(graph.heads), seconds, *np.array(worst_ess(draws)) / CORES)


def devices(arguments):
    """500 × 20,000 with STRING: the network prior with a fit's chains on a GPU, and the modules prior."""
    network = arguments.data / "networks" / "string.tsv.gz"
    X, y = simulate(network, 500, 20_000, seed=2027)
    X, y, graph = as_arrays(X, y == "case", gs.read_network(network, as_table=True))
    atoms, sweeps = atoms_of(graph, X), 1000

    def dense(chains):
        return timed_draws(GIBBS, dense_model(X, y, graph, "network"), 100, sweeps, chains=chains)

    def modules(chains):
        model = ModuleModel.of(atoms, X[:, :0], outcome_of(y), EXPECTED_ATOMS, FIRST_CAPACITY)
        draws, seconds = timed_draws(SLOTS, model, 200, sweeps, chains=chains)
        use = AtomUse.of(atoms, graph.n_nodes, draws.pop("atoms"), draws.pop("coefficients"))
        likely = np.flatnonzero(use.inclusion[: graph.n_genes] > 0.05)
        return draws | {"beta": use.effects().of(likely)}, seconds

    row = table("Prior", "Device", "Chains", "Sweeps/s", "Worst ESS/s: effects", "everything")
    for prior, sample, device, chains in [
        ("network", dense, "cpu", CORES),
        ("modules", modules, "cpu", 8),
        ("network", dense, "gpu", 16),
        ("modules", modules, "gpu", 8),
        ("modules", modules, "gpu", 256),
    ]:
        if device in ("cpu", jax.default_backend()):
            with on_device(device, X.size):
                (draws, seconds), name = sample(chains), current_device().device_kind
            row(f"`{prior}`", name, chains, *np.array([chains * sweeps, *worst_ess(draws)]) / seconds)


def default_fits(X, y, network, prior):
    """The seconds of a fit to convergence with compilation, the mean of two without, and their summaries."""
    seconds, summaries = [], []
    for seed in (1, 2, 3):
        began = perf_counter()
        model = estimator_for(y, network, prior=prior, random_state=seed).fit(X, y)
        seconds.append(perf_counter() - began)
        if not model.converged_:
            sys.exit("A default fit did not converge.")
        summaries.append(model.summary())
    return seconds[0], np.mean(seconds[1:]), summaries[1:]


def priors(arguments):
    times = (f"{prior}: {fit} (s)" for prior in ("network", "modules") for fit in ("first fit", "later"))
    row = table(
        "Set", *times, "Ratio, later", "network: top 50 shared", "modules: largest difference in inclusion"
    )
    for name in (*TUNING_SETS, *OTHER_SETS):
        study = public_study(arguments.data, name)
        (*dense_times, dense), (*sparse_times, sparse) = (
            default_fits(*study, p) for p in ("network", "modules")
        )
        shared = (dense[0]["selected"] & dense[1]["selected"]).sum()
        difference = (sparse[0]["inclusion"] - sparse[1]["inclusion"]).abs().max()
        row(name, *dense_times, *sparse_times, sparse_times[1] / dense_times[1], shared, difference)


def millipede(arguments):
    """The error is the spread between runs, in the root mean square over the ten noisiest genes."""
    row = table("Problem, no network", "genesift: s to an error of 0.01", "millipede: s", "Ratio")
    runs = 8

    def seconds_needed(inclusions, seconds):
        return seconds * np.sort(np.var(inclusions, axis=0, ddof=1))[-10:].mean() / 0.01**2

    for name, (X, y, _) in problems(arguments):
        atoms = atoms_of(GeneGraph.edgeless(X.shape[1]), X)
        model = ModuleModel.of(atoms, X[:, :0], outcome_of(y), EXPECTED_ATOMS, FIRST_CAPACITY)
        model = replace(model, capacity=2 * FIRST_CAPACITY) if y.dtype != bool else model
        ours = [timed_draws(SLOTS, model, 100, 400, seed) for seed in range(runs)]
        inclusions = [AtomUse.of(atoms, X.shape[1], d["atoms"], d["coefficients"]).inclusion for d, _ in ours]
        ours = seconds_needed(inclusions, np.mean([seconds for _, seconds in ours]))
        peer = run_peer([arguments.peer_python, PEERS / "millipede_run.py"], X, y, runs, 5000)
        # Each of its runs had one core, so all cores together reach the same error that much sooner.
        theirs = (
            seconds_needed([run["inclusion"] for run in peer], np.mean([run["seconds"] for run in peer]))
            / CORES
        )
        row(name, ours, theirs, theirs / ours)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, nuts, bglr, scaling, priors, millipede, devices)}
    run_parts(__doc__, parts, rscript="Rscript", peer_python="python")
