"""`genesift predict`: a saved signature on new samples."""

from collections import Counter
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from genesift.cli.console import Console, open_console
from genesift.cli.options import (
    Annotation,
    ExpressionFile,
    Force,
    InputOptions,
    Orientation,
    Platform,
    Quiet,
    assignments,
    option,
)
from genesift.notices import InputError, some, warn

if TYPE_CHECKING:
    import pandas as pd

    from genesift.signature.signature import Signature


_option = partial(option, None)


def predict(
    *,
    result: Annotated[Path, typer.Argument(metavar="DIR", help="A result of `run`, or its signature.json.")],
    expression: ExpressionFile,
    out: Annotated[Path, _option("--out", "FILE", "The CSV file to write.")],
    samples: Annotated[Path | None, _option("--samples", "FILE", "For covariates and --subset.")] = None,
    subset: Annotated[list[str] | None, _option("--subset", "COLUMN=VALUE", "Only these samples.")] = None,
    time: Annotated[
        list[float] | None, _option("--time", "T", "Add the chance of no event until T. Can be repeated.")
    ] = None,
    transform: Annotated[
        str | None, _option("--transform", "NAME", "log2, log-cpm or none; by default as in training.")
    ] = None,
    floor: Annotated[
        float | None, _option("--floor", "NUMBER", "For log2; by default as in training.")
    ] = None,
    annotation: Annotation = None,
    orientation: Orientation = None,
    platform: Platform = None,
    ignore_scale: Annotated[bool, _option("--ignore-scale", None, "Predict on data of any scale.")] = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Predict the outcome of new samples from the result of `run`."""
    from genesift.io.results import drafting
    from genesift.io.text import reading
    from genesift.io.writers import write_csv
    from genesift.signature.signature import Signature

    _check_output(out, force, [expression, samples, annotation, result, result / "signature.json"])
    signature = Signature.read(result)
    files = InputOptions(
        expression,
        samples,
        covariate=signature.covariates,
        subset=subset,
        annotation=annotation,
        transform=transform or signature.transform.name,
        floor=signature.transform.floor if floor is None and transform in (None, "log2") else floor,
        orientation=orientation,
        platform=platform,
    )
    cure = (
        f"Training used --transform {signature.transform.name}, and this used --transform {files.transform}. "
        "Give --transform none if the file is logged already, log2 for intensities or log-cpm for counts. "
        "Data from another platform or normalisation needs a new fit; --ignore-scale predicts regardless."
    )
    with open_console(quiet) as console:
        X = _new_samples(signature, files, console)
        with reading(expression):
            table = signature.predict(X, times=time or (), check_scale=not ignore_scale, cure=cure)
        with drafting(out) as draft:
            write_csv(table, draft)
        if signature.classes is not None:
            console.progress(f"The positive class is {signature.classes[1]}.")
        console.progress(f"Predictions for {len(table):,} samples, by {signature.about}, are in {out}.")


def _check_output(out: Path, force: bool, sources: list[Path | None]) -> None:
    if not out.exists():
        return
    if not out.is_file() or any(source and source.exists() and out.samefile(source) for source in sources):
        raise InputError(f"{out} is an input, or not a plain file. Give --out the name of a new file.")
    if not force:
        raise InputError(f"{out} exists. Give --out a new file, or add --force.")


def _new_samples(signature: "Signature", files: InputOptions, console: Console) -> "pd.DataFrame":
    from genesift.cli.inputs import read_files
    from genesift.io.alignment import choose_samples, join_covariates
    from genesift.io.expression import count_found, to_genes
    from genesift.io.text import reading
    from genesift.io.transform import Transform

    transform = Transform(files.transform or "none", files.floor)
    genes = dict.fromkeys([*signature.columns, *signature.reference.genes])
    also = [] if signature.outcome is None or signature.outcome in genes else [signature.outcome]
    matrix, table, changes = read_files(files, also, {*genes, *signature.probes})
    names = matrix.columns.unique()
    has_probes = count_found(signature.probes, names) > count_found(genes, names)
    with reading(files.expression):
        expression = to_genes(
            matrix, transform, files.annotation or (signature.probes if has_probes else None)
        )
    if has_probes:
        _check_probes(signature, expression.genes_by_probe, files)
    X = expression.X
    if files.subset or files.covariate:
        with reading(files.samples or files.expression):
            table, outside = choose_samples(table, matrix.rows, assignments("--subset", files.subset))
            titles = table.cells.columns.unique()
            if absent := [name for name in signature.covariates if not count_found([name], titles)]:
                raise InputError(f"The signature needs the covariate {absent[0]}. Give it with --samples.")
            covariates = [
                (table.labels if name in signature.categories else table.column)(name).rename(name)
                for name in signature.covariates
            ]
        X, changes = join_covariates(X.loc[table.cells.index], covariates)[0], changes + outside
    elif files.samples is not None:
        raise InputError("--samples is only for covariates and --subset, and there are none. Leave it out.")
    console.changes(changes + [change for change in expression.changes if change.subject != "genes"])
    return X


def _check_probes(signature: "Signature", found: dict[str, str], files: InputOptions) -> None:
    """A gene's probes differ in level, so the mean of some is not on the scale of the mean of all."""
    trained, given = Counter(signature.probes.values()), Counter(found.values())
    needed = compress(signature.columns, signature.needed)
    if genes := [gene for gene in needed if given[gene] and given[gene] != trained[gene]]:
        fault = f"{files.expression} has other probes than training averaged for {some(genes)}"
        if files.annotation is None:
            raise InputError(
                f"{fault}. Give the unfiltered file, or --annotation to use the probes that it has."
            )
        warn(f"{fault}, which shifts their values and the predictions.")
