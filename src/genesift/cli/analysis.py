"""Fitting one method, and showing and saving its result: what `run` and `demo` share."""

import inspect
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.cli.console import Console
from genesift.cli.inputs import Inputs
from genesift.cli.record import study_record
from genesift.io.results import result_folder
from genesift.io.writers import write_csv
from genesift.notices import InputError
from genesift.signature.signature import FILE_NAME, Signature

SHOWN_GENES = 15
_SHOWN_COLUMNS = ["score", "mean", "lower", "upper", "prob_positive", "inclusion", "selected"]


@dataclass(frozen=True)
class Analysis:
    """A fitted method with its inputs. `genes` is the summary under the user's class labels."""

    method: str
    model: Any
    inputs: Inputs
    genes: pd.DataFrame
    details: dict[str, Any]

    @property
    def converged(self) -> bool | None:
        """None for a method that does not iterate."""
        return None if self.details.get("converged") is None else bool(self.details["converged"])


def analyse(method: str, model: Any, inputs: Inputs, console: Console) -> Analysis:
    extra = {} if inputs.groups is None else {"groups": inputs.groups}
    if extra and "groups" not in inspect.signature(model.fit).parameters:
        raise InputError(f"The method {method} cannot use --group: it has no inner folds.")
    console.changes(inputs.changes)
    console.progress(f"Outcome {inputs.outcome}.")
    console.progress(f"Fitting {method} to {len(inputs.X):,} samples and {inputs.n_genes:,} genes.")
    # Compiled code cannot be interrupted, so the main thread stays free to hear Ctrl-C.
    worker = ThreadPoolExecutor(1)
    fitting = worker.submit(model.fit, inputs.X, inputs.outcome.y, **extra)
    worker.shutdown(wait=False)
    fitting.result()
    console.changes(model.changes_)
    genes, details, outcome = model.summary(), model.details(), inputs.outcome
    if outcome.positive is not None:
        genes["positive_class"] = outcome.positive
    if "correlation_classes" in details:
        details["correlation_classes"] = {"r_0": outcome.negative, "r_1": outcome.positive}
    return Analysis(method, model, inputs.after(model.changes_), genes, details)


def save(analysis: Analysis, folder: Path, force: bool, settings: dict[str, Any], console: Console) -> None:
    from genesift.report.run_report import write_run_report  # bad input need not wait for matplotlib

    model, inputs = analysis.model, analysis.inputs
    record = run_record(analysis, settings, console)
    command = _evaluate_command(analysis.method, settings, folder) if "expression" in settings else None
    with result_folder(folder, force, record) as new, ThreadPoolExecutor(1) as packer:
        # Draws are compressed outside Python, so that can go on while the figures are drawn.
        packing = [packer.submit(_signature(analysis).write, new / FILE_NAME)]
        if hasattr(model, "posterior_"):
            if inputs.outcome.positive is not None:
                for group in model.posterior_, model.posterior_["posterior"]:
                    group.attrs["positive_class"] = inputs.outcome.positive
            packing.append(packer.submit(model.posterior_.to_netcdf, new / "posterior.nc", engine="h5netcdf"))
        for stem, table in {"genes": analysis.genes, **model.tables()}.items():
            write_csv(table, new / f"{stem}.csv")
        write_run_report(new / "report.html", record, model, inputs.X, inputs.outcome.y, command)
        for job in packing:
            job.result()
    console.progress(f"The result is in {folder}. Start with report.html.")


def _evaluate_command(method: str, settings: dict[str, Any], folder: Path) -> str:
    """The same files and options, given to `genesift evaluate`."""
    words = ["genesift", "evaluate", settings["expression"]]
    for name, value in settings.items():
        flag = "--set" if name == "settings" else f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif name not in ("command", "expression") and value is not None and value is not False:
            words += [
                word for item in (value if isinstance(value, list) else [value]) for word in (flag, item)
            ]
    return shlex.join(map(str, [*words, "--method", method, "--controls", "--out", f"{folder}-evaluation"]))


def _signature(analysis: Analysis) -> Signature:
    inputs, outcome = analysis.inputs, analysis.inputs.outcome
    return replace(
        Signature.of(analysis.model, inputs.X, outcome.y),
        classes=None if outcome.positive is None else [outcome.negative, outcome.positive],
        transform=inputs.transform,
        probes=inputs.genes_by_probe,
        outcome=outcome.name,
    )


def run_record(analysis: Analysis, settings: dict[str, Any], console: Console) -> dict[str, Any]:
    """The content of run.json."""
    model, inputs = analysis.model, analysis.inputs
    return {
        "method": analysis.method,
        "converged": analysis.converged,
        **study_record(inputs, settings, console),
        "estimator": type(model).__name__,
        "parameters": {name: value for name, value in model.get_params().items() if name != "network"},
        "details": analysis.details,
    }


def show(analysis: Analysis, console: Console, **more_columns: pd.Series) -> None:
    """The best genes, under what is needed to read them."""
    genes = analysis.genes
    shown = genes[[name for name in _SHOWN_COLUMNS if name in genes]].assign(**more_columns).head(SHOWN_GENES)
    shown = shown.apply(
        lambda column: column.map({True: "yes", False: "no"}) if column.dtype == bool else column
    )
    lines = [f"Method {analysis.method}. Outcome {analysis.inputs.outcome}."]
    if analysis.converged is False:
        lines.append("NOT CONVERGED: do not rely on these figures.")
    lines += ["", shown.reset_index().to_string(index=False, float_format="{:.3g}".format), ""]
    lines.append(
        f"{genes['selected'].sum():,} of {len(genes):,} genes selected: {analysis.details['selection']}."
    )
    console.result("\n".join(lines))
