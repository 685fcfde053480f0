"""Running tasks here, in other processes or on a Dask cluster. The data goes to each worker once."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any

import cloudpickle
from joblib import Parallel, delayed, parallel_config

from genesift.inference.lockstep import side_by_side
from genesift.notices import InputError

ATTEMPTS = 3


def run_tasks(
    job: Any, tasks: Sequence[Any], n_jobs: int, scheduler: str | None
) -> Iterator[tuple[Any, Any]]:
    """Each task with `job.run(task)`, as they finish. Those of a worker that died are run again."""
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or n_jobs > 1024:
        raise InputError(f"The number of jobs must be from 1 to 1,024, or -1 for every core, not {n_jobs!r}.")
    if scheduler is not None and n_jobs != 1:
        raise InputError("Give a number of jobs or a scheduler, not both: a cluster uses all its workers.")
    left, failures = dict.fromkeys(tasks), 0
    while left:
        try:
            for task, result in _attempt(job, list(left), n_jobs, scheduler):
                del left[task]
                failures = 0
                yield task, result
        except (BrokenExecutor, CancelledError) as error:
            if (failures := failures + 1) == ATTEMPTS:
                raise MemoryError(
                    f"Workers died {ATTEMPTS} times in a row, probably for want of memory. Use fewer jobs."
                ) from error


def _attempt(job: Any, tasks: list[Any], n_jobs: int, scheduler: str | None) -> Iterator[tuple[Any, Any]]:
    if scheduler is None and n_jobs == 1:
        for alike in job.batches(tasks):
            yield from side_by_side(partial(_run, job), alike) if len(alike) > 1 else [_run(job, *alike)]
        return
    if scheduler is None:
        with _workers(job, n_jobs) as parcel:
            pool = Parallel(return_as="generator_unordered", batch_size=1)
            yield from pool([delayed(_run)(parcel, task) for task in tasks])
        return
    try:
        from genesift.evaluation.cluster import on_cluster
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'genesift[dask]'.") from error
    yield from on_cluster(job, tasks, scheduler)


def _run(job: Any, task: Any) -> tuple[Any, Any]:
    return task, job.run(task)


@contextmanager
def _workers(job: Any, n_jobs: int) -> Iterator[Any]:
    """Configures joblib, and yields what stands for the job in a task's arguments."""
    with tempfile.TemporaryDirectory(prefix="genesift-") as folder, parallel_config("loky", n_jobs=n_jobs):
        yield _Parcel(job, Path(folder) / "job")


class _Parcel:
    """Travels as a file name, and arrives as the job, which each process reads once."""

    def __init__(self, job: Any, path: Path) -> None:
        self.path, self.run = path, job.run  # joblib stays in this process if there is one core
        with path.open("wb") as file:
            cloudpickle.dump(job, file)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.path,)


@lru_cache(maxsize=1)
def _unpack(path: Path) -> Any:
    with path.open("rb") as file:
        return cloudpickle.load(file)
