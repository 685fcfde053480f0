"""A job on a Dask cluster. This file needs the `dask` extra."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from genesift.notices import InputError


def on_cluster(job: Any, tasks: Sequence[Any], scheduler: str) -> Iterator[tuple[Any, Any]]:
    """A plugin carries the job. Unlike scattered data, it outlives the workers and reaches new ones."""
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    name = f"genesift-{uuid4().hex}"
    with client:
        client.register_plugin(_Carrier(job), name=name)
        futures = [
            client.submit(partial(_run, name, task), key=f"{name}-{at}", priority=-at)
            for at, task in enumerate(tasks)
        ]
        try:
            yield from (future.result() for future in as_completed(futures))
        except KilledWorker as error:
            raise BrokenExecutor from error
        finally:
            client.cancel(futures)
            client.unregister_worker_plugin(name)


class _Carrier(WorkerPlugin):
    def __init__(self, job: Any) -> None:
        self.packed, self.job = cloudpickle.dumps(job), None


def _run(name: str, task: Any) -> tuple[Any, Any]:
    carrier: Any = get_worker().plugins[name]
    # Unpacked in a task, because the imports that it needs would stall the worker's event loop.
    carrier.job = carrier.job or cloudpickle.loads(carrier.packed)
    return task, carrier.job.run(task)
