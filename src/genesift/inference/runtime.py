"""Where compiled code runs: the device, and threads that inherit it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import Any

import jax
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from genesift.models.arrays import current_device as current_device
from genesift.notices import InputError

# Each searches the system, which takes longer than a small fit.
_cores, _thread_pools = cache(cpu_count), cache(ThreadpoolController)
_POOLS: ContextVar[tuple[Event, ...]] = ContextVar("pools", default=())

GPU_VALUES = 1_000_000  # samples × genes from which a GPU repays its slower compilation and calls


def on_device(name: str, n_values: int) -> AbstractContextManager[Any]:
    """Run on this kind of device. With enough values, "auto" takes JAX's choice, which prefers a GPU."""
    if name == "auto":
        has_cpu = "cpu" in (jax.config.jax_platforms or "cpu")
        return jax.default_device(
            jax.devices("cpu")[0] if has_cpu and n_values < GPU_VALUES else current_device()
        )
    try:
        return jax.default_device(jax.devices(name)[0])
    except RuntimeError:
        raise InputError(
            "JAX finds no GPU. Install genesift with its extra 'cuda', or use the device 'cpu'."
        ) from None


def prefers_batches() -> bool:
    """A GPU needs like work in one call to be kept busy. A CPU is quicker with a thread for each piece."""
    return bool(current_device().platform != "cpu")


class _Workers(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.closed = Event()

    def submit[Result](self, work: Callable[..., Result], /, *arguments: Any, **named: Any) -> Future[Result]:
        work, context = jax.default_device(current_device())(work), copy_context()  # settings are per thread
        context.run(_POOLS.set, (*_POOLS.get(), self.closed))
        return super().submit(context.run, work, *arguments, **named)


def stop_if_abandoned() -> None:
    """End a worker whose caller has left, as after Ctrl-C or another worker's error."""
    if any(closed.is_set() for closed in _POOLS.get()):
        raise CancelledError


@contextmanager
def worker_threads(count: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """By default one per core. BLAS is held to one thread, because small products lose by sharing cores."""
    pool = _Workers(count or _cores())
    with _thread_pools().limit(limits=1):
        try:
            yield pool
        finally:
            pool.closed.set()
            pool.shutdown(cancel_futures=True)


def map_threads[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to the items on all cores. `jax.enable_x64` is per thread: enter it inside `work`."""
    with worker_threads() as pool:
        return list(pool.map(work, items))
