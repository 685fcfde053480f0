"""Speed, memory and compilations of the pair screen and the elimination, beside plain NumPy.

python benchmarks/bayes_error_speed.py [DATA] [--only screen products memory elimination compilations]
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations_with_replacement
from multiprocessing import get_context
from pathlib import Path

import jax
import numpy as np
from scipy import stats

import genesift as gs
from genesift.inference.elimination import eliminate_shrunk
from genesift.inference.pair_screen import TILE, PairData, PairScreen
from genesift.models.bhattacharyya import GaussianClasses

CLASS_SIZE = 50


def simulated(n_genes):
    design = gs.simulate.correlated_pairs(
        5, class_sizes=(CLASS_SIZE, CLASS_SIZE), n_test=0, n_noise=n_genes - 10, random_state=0
    )
    return design.X.to_numpy(), design.y.to_numpy() == 1


def timed(work, repeats=5):
    """The result, the first call's seconds (compilation included), and the least seconds of any call."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, seconds[0], min(seconds)


def tiled_screen(X, positive):
    pairs = PairScreen(PairData.of(X, positive, "spearman"), positive).candidates(0.05, 25)
    return set(zip(pairs.first, pairs.second, strict=True))


def whole_matrix_z(X, positive):
    upper = np.triu_indices(X.shape[1], 1)
    limit = 1 - 1.5 / CLASS_SIZE
    z_0, z_1 = (
        np.arctanh(np.corrcoef(stats.rankdata(rows, axis=0), rowvar=False)[upper].clip(-limit, limit))
        for rows in (X[~positive], X[positive])
    )
    return upper, (z_0 - z_1) / np.sqrt(2 * 1.06 / (CLASS_SIZE - 3))


def whole_matrix_pairs(upper, z):
    passing = np.flatnonzero(stats.false_discovery_control(2 * stats.norm.sf(np.abs(z))) <= 0.05)
    best = passing[np.argsort(-np.abs(z[passing]))[:25]]
    return set(zip(upper[0][best], upper[1][best], strict=True))


def compared(task, peer, theirs, ours, first):
    return task, peer, f"{theirs:.3g} s", f"{ours:.3g} s (first call {first:.3g} s)", f"{theirs / ours:.3g}x"


def screen(_):
    X, positive = simulated(8000)
    found, first, ours = timed(lambda: tiled_screen(X, positive), 10)
    matrix, _, to_z = timed(lambda: whole_matrix_z(X, positive), 1)
    expected, _, to_pairs = timed(lambda: whole_matrix_pairs(*matrix), 1)
    assert found == expected
    task = "Screen of 8000 genes"
    yield compared(task, "whole-matrix NumPy and SciPy", to_z + to_pairs, ours, first)
    yield compared(task, "the same, stopping at z: no p-values, no FDR", to_z, ours, first)


def products(_):
    X, positive = simulated(20_000)
    _, first, ours = timed(lambda: tiled_screen(X, positive))
    classes = [np.ascontiguousarray(rows.T, np.float32) for rows in (X[~positive], X[positive])]
    out = np.empty((2, TILE, TILE), np.float32)

    def bare():
        for row, column in combinations_with_replacement(range(0, X.shape[1], TILE), 2):
            for vectors, product in zip(classes, out, strict=True):
                left, right = vectors[row : row + TILE], vectors[column : column + TILE].copy()
                np.matmul(left, right.T, out=product[: len(left), : len(right)])

    yield compared("Screen of 20,000 genes", "its float32 products alone (BLAS)", timed(bare)[2], ours, first)


def peak_megabytes():
    X, positive = simulated(60_000)
    # Permutations run one after another, so two reach the peak of any number.
    assert len(gs.BayesErrorSelector(10, fdr=0.5, permutations=2).fit(X, positive).pairs_) >= 5
    # Linux's `ru_maxrss` is inherited from the parent, which is why this part runs first.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory(_):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
        peak = fresh.submit(peak_megabytes).result()
    whole = f"{60_000**2 * 8 / 2**20:,.0f} MiB"
    task = "Fit on 60,000 genes, 2 permutations: peak of the process"
    yield task, "one correlation matrix (by arithmetic)", whole, f"{peak:.0f} MiB", ""


def refitting_order(classes):
    """Every candidate's distance from its own solve and determinants; the covariances are only sliced."""
    shift = classes.means[1] - classes.means[0]
    matrices = np.array([classes.covariances.mean(axis=0), *classes.covariances])

    def distance(genes):
        parts = matrices[:, genes][:, :, genes]
        mahalanobis = shift[genes] @ np.linalg.solve(parts[0], shift[genes])
        return mahalanobis / 8 + np.linalg.slogdet(parts)[1] @ [0.5, -0.25, -0.25]

    genes, removed = list(range(len(shift))), []
    while len(genes) > 1:
        removed.append(genes.pop(np.argmax([distance(np.delete(genes, j)) for j in range(len(genes))])))
    return genes + removed[::-1]


def elimination(_):
    classes = GaussianClasses.fit(*simulated(100))
    found, first, ours = timed(lambda: eliminate_shrunk(classes), 20)
    expected, _, theirs = timed(lambda: refitting_order(classes), 2)
    assert found.order.tolist() == expected
    yield compared("Elimination of 100 genes", "refitting for every candidate", theirs, ours, first)


def compilations(data):
    folder = data / "expression" / "golub_3051"
    X, y = gs.read_expression(folder / "expression.csv.gz"), gs.read_outcome(folder / "samples.csv", "class")
    jax.clear_caches()
    compiled = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, _, fun_name="", **__: "backend_compile" in event and compiled.append(fun_name)
    )
    for sample in X.index:
        gs.BayesErrorSelector(permutations=0).fit(X.drop(sample), y.drop(sample))
    counts = ", ".join(compiled)
    yield f"Compilations in {len(X)} leave-one-out fits on golub_3051, with inner folds", "", "", counts, ""


PARTS = {part.__name__: part for part in (memory, screen, products, elimination, compilations)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    print("| Task | Peer | Peer's cost | genesift | Peer / genesift |\n|---|---|---|---|---|")
    for name, part in PARTS.items():
        for row in part(arguments.data) if name in arguments.only else ():
            print("| " + " | ".join(row) + " |", flush=True)
