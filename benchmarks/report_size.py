"""The report's size, and the time to write it beside the time to import JAX, scikit-learn and matplotlib.

python benchmarks/report_size.py [--genes 20000] [--methods network modules svm-tree bayes-error]

Each method is fitted once, briefly. Each report is then written in a fresh process, so its time includes
loading Jinja, the template and the fonts.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.cli.analysis import analyse, run_record
from genesift.cli.console import open_console
from genesift.cli.estimators import build_estimator
from genesift.cli.inputs import Inputs
from genesift.io.outcome import NamedOutcome

BRIEF = {
    "draws": 100,
    "warmup": 20,
    "centers": ["GENE0"],
    "max_level": 4,
    "alphas": 30,
    "cv": 2,
    "permutations": 0,
}
IMPORTS = """
import time
start = time.perf_counter()
import jax, sklearn, matplotlib.figure
print(time.perf_counter() - start)
"""
WRITE = """
import pathlib, pickle, sys, time
given = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
start = time.perf_counter()
import matplotlib.figure
imported = time.perf_counter()
from genesift.report.run_report import write_run_report
write_run_report(pathlib.Path(sys.argv[2]), *given, "")
print(time.perf_counter() - imported, time.perf_counter() - start)
"""


def study(n_genes, n_samples=100):
    rng = np.random.default_rng(0)
    genes, ill = np.array([f"GENE{number}" for number in range(n_genes)]), np.arange(n_samples) % 2 == 0
    values = rng.normal(size=(n_samples, n_genes))
    values[ill, :20] += 1
    children = np.arange(1, n_genes)
    ends = np.c_[[(children - 1) // 4, children], rng.integers(100, n_genes, (2, 4 * n_genes))]
    network = pd.DataFrame({"gene_a": genes[ends[0]], "gene_b": genes[ends[1]]})
    return Inputs(
        pd.DataFrame(values, columns=genes), NamedOutcome("class", pd.Series(ill), "ill", "well"), network
    )


def seconds(repeats, *words):
    """The least of each time that the script prints."""
    runs = [subprocess.check_output([sys.executable, "-c", *words], text=True) for _ in range(repeats)]
    return np.array([run.split() for run in runs], float).min(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--methods", nargs="+", default=["network", "modules", "svm-tree", "bayes-error"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    inputs, imports = study(options.genes), seconds(options.repeats, IMPORTS)
    print("| Method | Size (MB) | Writing (s) | With matplotlib's import (s) | The three imports (s) |")
    print("|---|---|---|---|---|")
    for method in options.methods:
        with open_console(quiet=True) as console, tempfile.TemporaryDirectory() as folder:
            model = build_estimator(method, inputs, BRIEF, seed=0, progress=False)
            record = run_record(analyse(method, model, inputs, console), {"seed": 0}, console)
            getattr(model, "posterior_", None)  # the command has made it by then, for posterior.nc
            fit, page = Path(folder, "fit.pickle"), Path(folder, "report.html")
            fit.write_bytes(pickle.dumps((record, model, inputs.X, inputs.outcome.y)))
            taken = seconds(options.repeats, WRITE, fit, page)
            size = page.stat().st_size / 1e6
            print(f"| {method} | {size:.2f} | {taken[0]:.2f} | {taken[1]:.2f} | {imports[0]:.2f} |")


if __name__ == "__main__":
    main()
