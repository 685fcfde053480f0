"""What a user waits for: every method through the command and through Python, with peak memory.

The studies are simulated, with correlated genes on a real network. The cold command starts with an empty
compilation cache, and is the run that is split into phases. Python's times are those of `fit` and `summary`,
twice in a fresh process. A method whose cold command takes over --repeat-below seconds is run only once.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import networkx as nx
import numpy as np
import pandas as pd
from studies import run_parts, table

import genesift as gs
from genesift.methods import METHODS

SIZES = {
    "40x500": (40, 500, "string"),
    "100x3000": (100, 3000, "string"),
    "100x20000": (100, 20_000, "biogrid"),
    "500x20000": (500, 20_000, "string"),
    "5000x2000": (5000, 2000, "string"),
}
PHASES = ["import", "read", "compile", "fit", "diagnose", "report"]
CENTRED = ("svm-tree", "svm-path")
TIMED = Path(__file__).with_name("timed_run.py")
LIBRARIES = "import jax, pandas, sklearn.base, sklearn.model_selection, xarray, matplotlib.figure"


def simulate(network_file, n_samples, n_genes, seed):
    """The genes nearest to TP53, in correlated blocks; ten of the first 200 set the class."""
    rng = np.random.default_rng(seed)
    genes = list(nx.bfs_tree(gs.read_network(network_file), "TP53"))[:n_genes]
    genes += [f"OTHER{number}" for number in range(n_genes - len(genes))]
    factors = rng.normal(size=(n_samples, 50))
    values = 0.6 * factors[:, rng.integers(50, size=n_genes)] + 0.8 * rng.normal(size=(n_samples, n_genes))
    signal = values[:, rng.choice(200, 10, replace=False)] @ 0.75 ** np.arange(10)
    classes = np.where(signal + rng.normal(0, 0.5, n_samples) > 0, "case", "control")
    samples = pd.Index([f"S{number}" for number in range(n_samples)], name="sample")
    return pd.DataFrame(8 + values, samples, genes).round(3), pd.Series(classes, samples, name="class")


def timed(*words, cache="", cores=None):
    """The seconds of a Python process, its exit status, and its last line of output."""
    began = perf_counter()
    pinned = [] if cores is None else ["taskset", "-c", f"0-{cores - 1}"]
    done = subprocess.run(
        [*pinned, sys.executable, *map(str, words)],
        env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
    )
    lines = (done.stderr if done.returncode else done.stdout).splitlines() or [""]
    return perf_counter() - began, done.returncode, lines[-1]


class Study:
    def __init__(self, arguments, folder, n_samples, n_genes, network):
        self.folder, self.network = Path(folder), arguments.data / "networks" / f"{network}.tsv.gz"
        self.files = self.folder / "expression.csv", self.folder / "samples.csv"
        for part, file in zip(
            simulate(self.network, n_samples, n_genes, arguments.seed), self.files, strict=True
        ):
            part.to_csv(file)

    def command(self, name, *options):
        words = ["command", "run", self.files[0], "--samples", self.files[1], "--method", name, "--quiet"]
        words += ["--network", self.network] * (METHODS[name].network != "unused")
        words += ["--center", "TP53"] * (name in CENTRED)
        return timed(
            TIMED, *words, *options, "--out", self.folder / "out", "--force", cache=self.folder / name
        )

    def python(self, name, work="fit", cores=None, calls=2):
        _, status, said = timed(TIMED, work, name, *self.files, self.network, calls, cores=cores)
        if status:
            sys.exit(said)
        return json.loads(said)


def chosen(arguments, default=METHODS):
    return arguments.methods.split(",") if arguments.methods else default


def whole_runs(n_samples, n_genes, network):
    def part(arguments):
        repeats = "warm", "Python, first", "again"
        row = table(f"{n_samples} × {n_genes:,}", "Peak MB", "Command, cold", *PHASES, *repeats)
        with tempfile.TemporaryDirectory() as folder:
            study = Study(arguments, folder, n_samples, n_genes, network)
            for name in chosen(arguments):
                cold, status, said = study.command(name)
                if status:
                    row(f"`{name}`", "", f"{cold:.1f}", said)
                    continue
                split, notes = json.loads(said), ""
                if json.loads((study.folder / "out/run.json").read_text())["converged"] is False:
                    notes += " (not converged)"
                seconds = [cold, *(split.get(phase, 0) for phase in PHASES)]
                if cold < arguments.repeat_below:
                    compiled = set((study.folder / name).glob("*-cache"))
                    seconds += [study.command(name)[0], *study.python(name)]
                    notes += " (compiled again)" * (compiled != set((study.folder / name).glob("*-cache")))
                cells = [f"{value:.1f}" for value in seconds]
                row(f"`{name}`{notes}", split["peak"], *cells, *["-"] * (10 - len(cells)))

    return part


def start(arguments):
    row = table("Process", "Least of five runs (s)")
    for title, words in {
        "Python alone": ["-c", "pass"],
        "`genesift --help`": ["-m", "genesift", "--help"],
    }.items():
        row(title, min(timed(*words)[0] for _ in range(5)))


def overhead(arguments):
    row = table("100 × 3,000, least of three warm runs", "All but the fit (s)", "Imports alone (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        study = Study(arguments, folder, *SIZES["100x3000"])
        for name in chosen(arguments, ["modules", "network", "fused", "svm-tree", "bayes-error"]):
            study.command(name)
            rest, imports = [], []
            for _ in range(3):  # in turn, as a machine's speed drifts
                seconds, _, said = study.command(name)
                rest.append(seconds - json.loads(said).get("fit", 0))
                imports.append(timed("-c", LIBRARIES)[0])
            row(f"`{name}`", min(rest), min(imports), min(rest) / min(imports))


def cores(arguments):
    row = table("100 × 3,000, least of four later calls", "Work", "One core (s)", "Two cores (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        study = Study(arguments, folder, *SIZES["100x3000"])
        for name in chosen(arguments, ["modules", "network", "svm-tree"]):
            for work in ("fit", "evaluate"):
                # In turn, as a machine's speed drifts.
                seconds = [min(study.python(name, work, count, calls=3)[1:]) for count in (1, 2, 1, 2)]
                one, two = min(seconds[::2]), min(seconds[1::2])
                row(f"`{name}`", f"`{work}`", one, two, one / two)


def devices(arguments):
    """Cold commands on each device, if there is a GPU."""
    if timed("-c", "import jax; jax.devices('gpu')")[1]:
        return
    spans = "command", "compile and fit"
    row = table("Size", "Method", *(f"{device}: {span} (s)" for span in spans for device in ("CPU", "GPU")))
    for size in ("100x3000", "500x20000"):
        with tempfile.TemporaryDirectory() as folder:
            study = Study(arguments, folder, *SIZES[size])
            for name in chosen(arguments, ["modules", "network", "svm-tree", "bayes-error"]):
                gpu, cpu = (study.command(name, "--device", device) for device in ("gpu", "cpu"))
                splits = [json.loads(said) for _, _, said in (cpu, gpu)]
                fits = [split.get("compile", 0) + split.get("fit", 0) for split in splits]
                row(size.replace("x", " × "), f"`{name}`", cpu[0], gpu[0], *fits)


def genes(arguments):
    row = table("100 samples, second fit", "2,000 genes (s)", "20,000 genes (s)", "Ratio")
    with tempfile.TemporaryDirectory() as few, tempfile.TemporaryDirectory() as many:
        studies = Study(arguments, few, 100, 2000, "string"), Study(arguments, many, 100, 20_000, "string")
        for name in chosen(arguments):
            small, large = (study.python(name)[1] for study in studies)
            row(f"`{name}`", small, large, large / small)


if __name__ == "__main__":
    parts = {
        "start": start,
        "overhead": overhead,
        **{name: whole_runs(*size) for name, size in SIZES.items()},
        "cores": cores,
        "genes": genes,
        "devices": devices,
    }
    run_parts(__doc__, parts, methods="", repeat_below=30, seed=2027)
