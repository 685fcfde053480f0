"""Where compiled code runs: the device, and threads that inherit it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import jax
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from genesift.notices import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each searches the system, which takes longer than a small fit.
_cores, _thread_pools = cache(cpu_count), cache(ThreadpoolController)


def on_device(name: str) -> AbstractContextManager[Any]:
    """Run on this kind of device; "auto" leaves the choice to JAX, which prefers a GPU."""
    try:
        return jax.default_device(current_device() if name == "auto" else jax.devices(name)[0])
    except RuntimeError:
        raise InputError(
            "JAX finds no GPU. Install genesift with its extra 'cuda', or use the device 'cpu'."
        ) from None


def current_device() -> Any:
    chosen = jax.config.jax_default_device
    return jax.devices(chosen)[0] if chosen is None or isinstance(chosen, str) else chosen


def prefers_batches() -> bool:
    """A GPU needs like work in one call to be kept busy. A CPU is quicker with a thread for each piece."""
    return bool(current_device().platform != "cpu")


class _Workers(ThreadPoolExecutor):
    def submit(self, work: Callable[..., Result], /, *arguments: Any, **named: Any) -> Future[Result]:
        work = jax.default_device(current_device())(work)  # JAX's settings are per thread
        return super().submit(copy_context().run, work, *arguments, **named)


@contextmanager
def worker_threads(count: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """By default one per core. BLAS is held to one thread, because small products lose by sharing cores."""
    pool = _Workers(count or _cores())
    with _thread_pools().limit(limits=1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def map_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to the items on all cores. `jax.enable_x64` is per thread: enter it inside `work`."""
    with worker_threads() as pool:
        return list(pool.map(work, items))
