"""Five folds of a 30-value path: genesift's SVM solver against HiGHS.

    python benchmarks/svm_highs.py [DATA_FOLDER] [--only TEXT]

HiGHS runs dual simplex on the dual LP, warm-started along the path, with presolve and scaling off. It gets
the compact LP (one variable per arc), which is far smaller than the paper's. Both sides get the same
standardised folds, penalty and alphas, build their own problem, and run the folds on all cores.
"First run" includes compilation: JAX's caches are emptied before it. Genes are the nearest to TP53.
"""

import argparse
import time
from pathlib import Path

import highspy
import jax
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

import genesift as gs
from genesift.inference.runtime import map_threads
from genesift.inference.svm.certificate import null_alpha
from genesift.inference.svm.path import solve_path
from genesift.models.svm import HingeProblem
from genesift.selectors.study import Scaling
from genesift.selectors.svm_layout import NetworkLayout

# Data set, network, penalty, and the number of genes (None: all within reach of TP53).
LARGE = [
    ("singh_prostate", "hprd", "tree", None),
    ("singh_prostate", "hprd", "edge", None),
    ("vantveer_breast", "hprd", "tree", None),
    ("p53_cell_lines", "hprd", "tree", None),
    ("p53_cell_lines", "string", "tree", None),
    ("singh_prostate", "hprd", "l1", None),
]
OTHERS = [("singh_prostate", "hprd", "tree", 1000), ("tcga_breast_er", "hprd", "tree", 1000)]


def highs_path(problem, alphas):
    """The optimal objective at each alpha.

    Columns: the duals, then each gene's gradient in a positive and a negative part, then the arcs' flows.
    Only the upper bounds of the nodes' rows change with alpha.
    """
    graph = problem.penalty.restrict(np.flatnonzero(problem.penalty.covered))
    n_genes, n_nodes, n_arcs = len(graph.genes), len(graph.costs), len(graph.parents)
    arcs, own = np.arange(n_arcs), sparse.eye_array(n_nodes, n_genes)
    ends = np.r_[graph.parents, graph.children], np.r_[arcs, arcs]
    inflow = sparse.coo_array((np.repeat([1.0, -1.0], n_arcs), ends), shape=(n_nodes, n_arcs))
    identity = sparse.eye_array(n_genes)
    matrix = sparse.block_array(
        [
            [None, own, own, inflow],
            [sparse.coo_array(problem.design[graph.genes]), -identity, identity, None],
            [sparse.coo_array(problem.signs[None]), None, None, None],
        ],
        format="csc",
    )
    n_rows, n_columns = matrix.shape
    others = n_columns - len(problem.signs)
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_ = np.r_[-np.ones(len(problem.signs)), np.zeros(others)]
    lp.col_lower_, lp.col_upper_ = np.zeros(n_columns), np.r_[problem.weights, np.full(others, np.inf)]
    lp.row_lower_, lp.row_upper_ = np.r_[np.full(n_nodes, -np.inf), np.zeros(n_genes + 1)], np.zeros(n_rows)
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data
    solver = highspy.Highs()
    options = {"output_flag": False, "presolve": "off", "simplex_scale_strategy": 0, "simplex_strategy": 1}
    for name, value in options.items():
        solver.setOptionValue(name, value)
    solver.passModel(lp)
    objectives, rows = [], np.arange(n_nodes, dtype=np.int32)
    for alpha in alphas:
        solver.changeRowsBounds(n_nodes, rows, np.full(n_nodes, -np.inf), alpha * graph.costs)
        solver.run()
        objectives.append(-solver.getObjectiveValue())
    return objectives


def own_path(problem, alphas):
    return [solution.objective for solution in solve_path(problem, alphas, 1e-6)]


def load(folder, data, network, penalty, n_genes):
    """The five training problems, and the alphas of the whole data set."""
    X = gs.read_expression(folder / "expression" / data / "expression.csv.gz")
    y = gs.read_outcome(folder / "expression" / data / "samples.csv", "class").loc[X.index].to_numpy()
    network = gs.read_network(folder / "networks" / f"{network}.tsv.gz", as_table=True)
    levels = NetworkLayout.of(network, X.columns, "TP53", None).routes(np.zeros(X.shape[1]))["level"]
    X = X[pd.Series(levels, X.columns).dropna().sort_values(kind="stable").index[:n_genes]]
    layout = NetworkLayout.of(network, X.columns, "TP53", None)
    values, groups = X.to_numpy()[:, layout.columns], layout.penalty(penalty)

    def problem(rows):
        standardised = Scaling.of(values[rows]).standardise(values[rows])
        return HingeProblem.of(
            standardised, y[rows] == y[0], np.ones(len(rows)), layout.gene_weights("one"), groups
        )

    folds = [problem(train) for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(values, y)]
    return X.shape, folds, null_alpha(problem(np.arange(len(y)))) * np.geomspace(1, 0.01, 30)


def timed(solve, folds, alphas):
    start = time.perf_counter()
    objectives = map_threads(lambda problem: solve(problem, alphas), folds)
    return time.perf_counter() - start, np.array(objectives)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", default="", help="run the problems whose name holds this text")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)
    print(
        "| Problem | Samples x genes | HiGHS | First run | Later run | Ratio, first | Ratio, later | Excess |"
    )
    print("|---|---|---|---|---|---|---|---|")
    ratios = []
    for case in LARGE + OTHERS:
        name = ", ".join(str(part) for part in case if part)
        if arguments.only not in name:
            continue
        (n, p), folds, alphas = load(arguments.data, *case)
        jax.clear_caches()
        first, _ = timed(own_path, folds, alphas)
        later, ours = timed(own_path, folds, alphas)
        peer, optima = timed(highs_path, folds, alphas)
        ratios += [(peer / first, peer / later)] * (case in LARGE)
        print(
            f"| {name} | {n} x {p} | {peer:.2f} s | {first:.2f} s | {later:.2f} s | {peer / first:.1f}x "
            f"| {peer / later:.1f}x | {(ours - optima).max():.0e} |",
            flush=True,
        )
    print("\nExcess: the most by which an objective of genesift exceeds that of HiGHS.")
    if ratios:
        first, later = np.exp(np.log(ratios).mean(axis=0))
        print(f"Geometric mean over {len(ratios)} large problems: {first:.1f}x first, {later:.1f}x later.")


if __name__ == "__main__":
    main()
