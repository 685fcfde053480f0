"""Reading speed and memory against pandas.read_csv.

Usage: python benchmarks/reading.py [DATA_FOLDER] [--samples N] [--genes N]
Each figure is the median of five fresh processes, and excludes imports.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from genesift.io.expression import read_expression
from genesift.io.network import in_network, read_network
from genesift.network.graph import match_network

SERIES_HEADER_LINES = 3


def write_files(folder, n_samples, n_genes):
    """A table both ways round and a series matrix, with four decimals as GEO usually has."""
    spellings = np.array([f"{number / 1e4:.4f}" for number in range(20_000, 150_000)], dtype=object)
    cells = np.random.default_rng(0).integers(len(spellings), size=(n_samples, n_genes), dtype=np.int32)
    samples, genes = [f"GSM{n}" for n in range(n_samples)], [f"{n}_at" for n in range(n_genes)]

    def write(name, corner, rows, columns, table, delimiter, before="", after=""):
        with (folder / name).open("w") as file:
            file.write(before + delimiter.join([corner, *columns]) + "\n")
            for row, line in zip(rows, table, strict=True):
                file.write(delimiter.join([row, *spellings[line]]) + "\n")
            file.write(after)

    write("tall.csv", "gene", genes, samples, cells.T, ",")
    write("wide.csv", "sample", samples, genes, cells, ",")
    accessions = "\t".join(["!Sample_geo_accession", *samples])
    header = f'!Series_title\t"Benchmark"\n{accessions}\n!series_matrix_table_begin\n'
    quoted = [f'"{gene}"' for gene in genes]
    write("series.txt", '"ID_REF"', quoted, samples, cells.T, "\t", header, "!series_matrix_table_end\n")


def read_and_align(file, genes):
    """What the command does with a network before a method starts."""
    network = read_network(file, as_table=True)
    in_network(genes, network, file)
    return match_network(network, genes)


def measure(read, file, options):
    """Seconds, CPU seconds, and the bytes by which the peak memory grew."""
    before = psutil.Process().memory_info().rss
    wall, cpu = time.perf_counter(), time.process_time()
    read(file, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - wall, time.process_time() - cpu, peak - before


def fresh(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def compare(title, file, ours, our_options, pandas_options, matrix_bytes=None):
    sides = (pd.read_csv, file, pandas_options), (ours, file, our_options)
    # In turn, as a machine's speed drifts.
    peer, own = np.median([[fresh(measure, *side) for side in sides] for _ in range(5)], axis=0)
    memory = f"{peer[2] / matrix_bytes:.1f}x | {own[2] / matrix_bytes:.1f}x" if matrix_bytes else "- | -"
    ratios = f"{peer[0] / own[0]:.2f} | {peer[1] / own[1]:.2f}"
    print(f"| {title} | {peer[0]:.2f} | {own[0]:.2f} | {ratios} | {memory} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--genes", type=int, default=50_000)
    options = parser.parse_args()
    size, shape = 8 * options.samples * options.genes, f"{options.samples} x {options.genes:,}"
    print(f"pandas {pd.__version__}\n")
    print("| File | pandas (s) | genesift (s) | Speed-up | In CPU time | pandas memory | genesift memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fresh(write_files, folder, options.samples, options.genes)
        series = {"sep": "\t", "skiprows": SERIES_HEADER_LINES}
        for title, name, settings in [
            ("CSV, genes in rows", "tall.csv", {}),
            ("CSV, samples in rows", "wide.csv", {}),
            ("Series matrix", "series.txt", series),
        ]:
            compare(
                f"{title}, {shape}", folder / name, read_expression, {}, {"index_col": 0, **settings}, size
            )
    genes = read_expression(options.data / "expression/singh_prostate/expression.csv.gz").columns
    network = options.data / "networks/biogrid.tsv.gz"
    compare("BioGRID (genesift also aligns it)", network, read_and_align, {"genes": genes}, {"sep": "\t"})
    print("\nMemory is the growth of the peak, as a multiple of the matrix's size.")


if __name__ == "__main__":
    main()
