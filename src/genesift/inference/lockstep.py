"""Independent pieces of work, such as folds or permutations, side by side.

On a CPU each piece has a thread. On a GPU the threads wait for each other at every `batchable` function,
and their calls go to the device as one `vmap`. So each method is written once, for one piece.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial, wraps
from threading import Lock
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from genesift.inference import runtime

WIDTH = 8  # pieces in one batch
_OPTIONS = {
    # The other cores have pieces of their own, so splitting each small operation among them only loses.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    # Trying Triton's products doubles the time of compiling, and cuBLAS's are as quick.
    "xla_gpu_enable_triton_gemm": False,
}


class _Kind(NamedTuple):
    """What calls must have in common to be batched."""

    function: Callable[..., Any]
    static: tuple[Any, ...]
    structure: Any
    shapes: tuple[Any, ...]
    is_double: bool
    device: Any


class _Group:
    def __init__(self, size: int, width: int) -> None:
        self.working, self.width = size, width
        self.waiting: dict[tuple[_Kind, tuple[int, ...]], list[tuple[Any, Future[Any]]]] = {}
        self.lock = Lock()

    def call(self, kind: _Kind, counters: tuple[int, ...], arrays: Any) -> Any:
        result: Future[Any] = Future()
        with self.lock:
            self.waiting.setdefault((kind, counters), []).append((arrays, result))
        self.pause()
        return result.result()

    def pause(self) -> None:
        """A thread waits or has finished. The last to do so makes everyone's calls."""
        with self.lock:
            self.working -= 1
            if self.working:
                return
            batches, self.waiting = self.waiting, {}
            self.working = sum(map(len, batches.values()))
        for (kind, counters), calls in batches.items():
            # Always the same width, so that it compiles once.
            members = [calls[at % len(calls)][0] for at in range(self.width)]
            try:
                with jax.enable_x64(kind.is_double), jax.default_device(kind.device):
                    outputs = _together(kind.function, kind.static, members, counters)
            except BaseException as error:
                for _, result in calls:
                    result.set_exception(error)
            else:
                for (_, result), output in zip(calls, outputs, strict=False):
                    result.set_result(output)


_GROUP: ContextVar[_Group | None] = ContextVar("group", default=None)


@partial(jax.jit, static_argnums=(0, 1), compiler_options=_OPTIONS)
def _together(
    function: Callable[..., Any], static: tuple[Any, ...], members: list[Any], counters: tuple[int, ...]
) -> list[Any]:
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *members)
    outputs = jax.vmap(lambda arrays: function(*static, *arrays, *counters))(stacked)
    return [jax.tree.map(lambda leaf, at=at: leaf[at], outputs) for at in range(len(members))]


def batchable[Result](
    function: Callable[..., Result], static: int = 0, counters: int = 0, **compiler_options: Any
) -> Callable[..., Result]:
    """`jax.jit`, with the first `static` arguments known at compile time.

    The last `counters` arguments are whole numbers that steer loops, so a batch must agree on them.
    """
    alone = jax.jit(function, static_argnums=range(static), compiler_options=_OPTIONS | compiler_options)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        runtime.stop_if_abandoned()
        if (group := _GROUP.get()) is None or not runtime.prefers_batches():
            return alone(*arguments)
        arrays = arguments[static : len(arguments) - counters]
        leaves, structure = jax.tree.flatten(arrays)
        shapes = tuple(map(jax.typeof, leaves))
        where = jax.config.jax_enable_x64, runtime.current_device()
        kind = _Kind(function, arguments[:static], structure, shapes, *where)
        return group.call(kind, arguments[static + len(arrays) :], arrays)

    return call


def side_by_side[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, in threads or in batches as the device prefers."""
    if _GROUP.get() is not None:  # this piece is batched with its own peers already
        yield from map(work, items)
    elif not runtime.prefers_batches():
        with runtime.worker_threads() as pool:
            yield from pool.map(work, items)
    else:
        for first in range(0, len(items), WIDTH):
            yield from _in_lockstep(work, items[first : first + WIDTH], min(WIDTH, len(items)))


def _in_lockstep[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], width: int
) -> Iterator[Result]:
    group = _Group(len(items), width)

    def member(item: Item) -> Result:
        _GROUP.set(group)
        try:
            return work(item)
        finally:
            group.pause()

    with runtime.worker_threads(len(items)) as pool:
        jobs = []
        try:
            for item in items:
                jobs.append(pool.submit(member, item))
            yield from (job.result() for job in jobs)
        finally:
            # The others must not wait for a piece that never began.
            for _ in range(len(items) - sum(not job.cancel() for job in jobs)):
                group.pause()
