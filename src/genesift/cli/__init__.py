"""The `genesift` command. Each command imports its heavy libraries when it runs, so that help is instant."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer
from platformdirs import user_cache_path

from genesift.cli import demo, evaluate, fetch, inspect, predict, run
from genesift.cli.options import with_option_groups
from genesift.notices import InputError

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo.demo, inspect.inspect, run.run, evaluate.evaluate, predict.predict):
    app.command()(with_option_groups(command))
app.add_typer(fetch.app, name="fetch")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"genesift {version('genesift')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find the genes behind an outcome in expression data, using a gene network."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    # JAX reads these when it is first imported. A library must not choose them, but a command may.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("genesift") / "jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    try:
        app(arguments, prog_name="genesift")
    except (InputError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or 'Out of memory. Use fewer samples, genes or draws.'}", file=sys.stderr)
        return BAD_INPUT
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            _leave_now()
        return int(stop.code or 0)
    return 0


def program() -> None:
    """`main` as a whole process. The libraries make a million lasting objects, which need no collecting."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def _leave_now() -> None:
    """Files are cleaned up by now. An orderly exit would wait for the threads that are still fitting."""
    show_cursor = "\x1b[?25h" if sys.stderr.isatty() else ""  # a progress bar may have hidden it
    print(f"{show_cursor}\nInterrupted.", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)
