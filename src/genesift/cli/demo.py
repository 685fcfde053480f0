"""`genesift demo`: the default method on a simulated study whose true genes are known."""

from pathlib import Path
from typing import Annotated

import typer

from genesift.cli.console import open_console
from genesift.cli.estimators import build_estimator, refuse_unusable, requested_parameters
from genesift.cli.options import Force, MethodOptions, Quiet
from genesift.methods import DEFAULT_METHOD


def demo(
    *,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a result folder.")] = None,
    options: MethodOptions,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Analyse a simulated study, and show how many of its true genes were found."""
    from genesift.cli.analysis import analyse, save, show
    from genesift.cli.inputs import Inputs
    from genesift.io.outcome import NamedOutcome
    from genesift.io.results import check_folder
    from genesift.simulate import li_and_li

    if out is not None:
        check_folder(out, force)
    requested = requested_parameters(options, None)
    refuse_unusable([DEFAULT_METHOD], requested)
    with open_console(quiet) as console:
        study = li_and_li(n_test=0, random_state=options.seed)
        truth = study.true_genes
        console.progress(
            f"Simulated regulators and their targets (Li and Li, 2008); {len(truth)} genes have an effect."
        )
        inputs = Inputs(
            study.X, NamedOutcome("response", study.y), study.network, facts={"true_genes": list(truth)}
        )
        model = build_estimator(DEFAULT_METHOD, inputs, requested, seed=options.seed, progress=not quiet)
        analysis = analyse(DEFAULT_METHOD, model, inputs, console)
        if out is not None:
            save(analysis, out, force, {"command": "demo", **vars(options)}, console)
        genes = analysis.genes
        is_true = genes.index.to_series().isin(truth)
        show(analysis, console, true_gene=is_true)
        found, selected = is_true.iloc[: len(truth)].sum(), genes["selected"]
        console.result(
            f"Found {found} of the {len(truth)} true genes among the top {len(truth)} of the ranking. "
            f"Of the {selected.sum()} selected, {is_true[selected].sum()} are true."
        )
