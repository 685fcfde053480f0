"""`genesift run`: one method on one study."""

from typing import Annotated

import typer

from genesift.cli.console import open_console
from genesift.cli.estimators import build_estimator, check_methods, refuse_unusable, requested_parameters
from genesift.cli.options import Force, InputOptions, MethodOptions, Out, Quiet
from genesift.methods import DEFAULT_METHOD, METHODS

MethodName = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help=f"{', '.join(METHODS)}. Default: {DEFAULT_METHOD}.",
        rich_help_panel="Method",
    ),
]


def run(
    *,
    files: InputOptions,
    out: Out,
    method: MethodName = None,
    options: MethodOptions,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Rank the genes of one study, and write a result folder."""
    from genesift.cli.analysis import analyse, save, show
    from genesift.cli.inputs import load_inputs
    from genesift.io.results import check_folder

    method = method or DEFAULT_METHOD
    check_methods([method], files)
    check_folder(out, force)
    refuse_unusable([method], requested_parameters(options, files.covariate))
    with open_console(quiet) as console:
        inputs = load_inputs(files)
        requested = requested_parameters(options, inputs.covariates)
        model = build_estimator(method, inputs, requested, seed=options.seed, progress=not quiet)
        analysis = analyse(method, model, inputs, console)
        save(analysis, out, force, {"command": "run", **vars(files), **vars(options)}, console)
        show(analysis, console)
