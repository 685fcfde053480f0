"""`genesift evaluate`: how well methods predict samples that they have not seen."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genesift.cli.console import Console, open_console
from genesift.cli.estimators import build_estimator, check_methods, refuse_unusable, requested_parameters
from genesift.cli.options import Force, InputOptions, MethodOptions, Out, Quiet, assignments, option
from genesift.methods import DEFAULT_METHOD, METHODS
from genesift.notices import InputError, is_about_convergence, some

if TYPE_CHECKING:
    from genesift.cli.inputs import Inputs
    from genesift.evaluation.result import Evaluation


_option = partial(option, "Evaluation")

MethodNames = Annotated[
    list[str] | None,
    typer.Option(
        "--method", metavar="NAME", help=f"{', '.join(METHODS)}. Can be repeated.", rich_help_panel="Method"
    ),
]


@dataclass(frozen=True)
class EvaluationOptions:
    folds: Annotated[str | None, _option("--folds", "N", "Folds (default 5), or loo for leave-one-out.")] = (
        None
    )
    repeats: Annotated[int, _option("--repeats", "N", "Rounds of folds (default 1).")] = 1
    test: Annotated[
        list[str] | None, _option("--test", "COLUMN=VALUE", "Test on these samples, in place of folds.")
    ] = None
    controls: Annotated[
        bool, _option("--controls", None, "Ask whether the network, the centres and the genes mattered.")
    ] = False
    jobs: Annotated[int, _option("--jobs", "N", "Processes on this machine (default 1).")] = 1
    scheduler: Annotated[str | None, _option("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None


def evaluate(
    *,
    files: InputOptions,
    out: Out,
    method: MethodNames = None,
    options: MethodOptions,
    plan: EvaluationOptions,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Score methods on held-out samples, beside baselines and controls. Run it again to resume."""
    from genesift.cli.inputs import load_inputs
    from genesift.evaluation.evaluate import evaluate as evaluate_estimators
    from genesift.io.alignment import samples_where
    from genesift.io.results import check_folder

    names = list(dict.fromkeys(method or [DEFAULT_METHOD]))
    check_methods(names, files)
    check_folder(out, force)
    settings = {"command": "evaluate", "methods": names, **vars(files), **vars(options), **vars(plan)}
    level, options = options.interval, replace(options, interval=None)  # here it is the level of the scores
    refuse_unusable(names, requested := requested_parameters(options, files.covariate))
    if idle := requested.keys() & {"max_draws", "permutations"}:
        raise InputError(f"Folds have fixed chains and no permutations. Leave out --set {some(idle)}.")
    checkpoint = out.resolve().with_name(f".{out.resolve().name}-folds")
    with open_console(quiet) as console:
        tested = assignments("--test", plan.test)
        inputs = load_inputs(files, also=[title for title, _ in tested])
        requested = requested_parameters(options, inputs.covariates)
        models = {
            name: build_estimator(name, inputs, requested, seed=options.seed, progress=False)
            for name in names
        }
        console.changes(inputs.changes)
        console.progress(f"Outcome {inputs.outcome}.")
        console.progress(f"Evaluating on {len(inputs.X):,} samples and {inputs.n_genes:,} genes.")
        result = evaluate_estimators(
            models,
            inputs.X,
            inputs.outcome.y,
            folds=int(plan.folds) if plan.folds and plan.folds.isdecimal() else plan.folds,
            repeats=plan.repeats,
            test=samples_where(inputs.samples, "--test", tested) if tested else None,
            groups=inputs.groups,
            controls=plan.controls,
            interval=0.95 if level is None else level,
            n_jobs=plan.jobs,
            scheduler=plan.scheduler,
            checkpoint=checkpoint,
            progress=not quiet,
            random_state=options.seed,
        )
        result = _under_labels(result, inputs)
        console.changes(result.changes)
        _save(result, inputs.after(result.changes), out, force, settings, console)
        _forget(checkpoint)
        console.result(str(result))


def _under_labels(result: "Evaluation", inputs: "Inputs") -> "Evaluation":
    outcome = inputs.outcome
    if outcome.positive is None:
        return result
    labels = {True: outcome.positive, False: outcome.negative}
    named = {name: result.predictions[name].map(labels) for name in ("observed", "prediction")}
    return replace(result, predictions=result.predictions.assign(**named), positive_class=outcome.positive)


def _save(
    result: "Evaluation", inputs: "Inputs", out: Path, force: bool, settings: dict[str, Any], console: Console
) -> None:
    from genesift.cli.record import study_record
    from genesift.io.results import result_folder
    from genesift.io.writers import write_csv
    from genesift.report.evaluation_report import write_evaluation_report

    record = {
        "methods": settings["methods"],
        "converged": False if any(map(is_about_convergence, console.warnings)) else None,
        "design": result.design,
        "verdicts": result.verdicts["sentence"].tolist(),
        "notes": result.notes,
        **study_record(inputs, settings, console),
    }
    with result_folder(out, force, record) as new:
        for stem in ("scores", "verdicts", "predictions", "fold_scores", "selection_frequency"):
            write_csv(getattr(result, stem), new / f"{stem}.csv")
        write_evaluation_report(new / "report.html", record, result, inputs.outcome.y)
    console.progress(f"The result is in {out}.")


def _forget(checkpoint: Path) -> None:
    for file in checkpoint.glob("fold-*.npz"):
        file.unlink()
    with suppress(OSError):  # it holds something else too
        checkpoint.rmdir()
