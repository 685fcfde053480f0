"""Runs the chains of any kernel: in parallel, in short calls, and until they have converged."""

from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import partial
from math import ceil
from time import perf_counter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.inference import runtime
from genesift.inference.lockstep import batchable

Draws = dict[str, np.ndarray]  # each (chain, draw, ...)

# Compiled code cannot be interrupted, so a call is kept to about this long, and to this many sweeps.
CALL_SECONDS = 0.5
CALL_SWEEPS = 32
WARMUP_PAUSES = (1 / 8, 1 / 4, 1 / 2, 1)


class Tick(NamedTuple):
    sweep: Array
    warmup: Array
    plan: Any  # see `Kernel.plan`

    @property
    def adaptation(self) -> Array:
        """How fast step sizes may change; 0 after warm-up."""
        return jnp.where(self.sweep < self.warmup, 2 / jnp.sqrt(self.sweep + 10.0), 0.0)


class Kernel(NamedTuple):
    start: Callable[[np.random.Generator, Any], Any]
    step: Callable[[Array, Any, Any, Tick], Any]
    record: Callable[[Any, Any], dict[str, Array]]
    # Where to spend effort, from the model and all chains' states. Every plan leaves the posterior as it is.
    # It is renewed at ever rarer pauses, which keeps the chains valid.
    plan: Callable[[Any, Any], Any] = lambda model, states: None
    cpu_batch: int = 1  # chains that a CPU thread advances together


@dataclass(frozen=True)
class Schedule:
    chains: int
    warmup: int
    kept: int  # draws stored per chain; a longer run is thinned to this
    first: int  # sweeps after warm-up before the first check
    most: int  # sweeps after warm-up at which to give up


@dataclass(frozen=True)
class Run:
    draws: Draws
    states: Any  # the last of each chain, stacked
    sweeps: int  # per chain, after warm-up
    thinning: int


def run_chains(
    kernel: Kernel,
    model: Any,
    schedule: Schedule,
    seed: int,
    *,
    growth: Callable[[Run], float] = lambda run: 1,
    progress: Callable[[int, int], None] = lambda done, planned: None,
) -> Run:
    """Sample until the schedule ends, or `growth`, the factor by which to lengthen the run, is 1.

    `progress` hears of sweeps done and planned. A CPU gives each thread its own chains; any other device
    takes all chains as one `vmap`. The draws depend neither on the cores nor on the length of the calls.
    """
    size = schedule.chains if runtime.prefers_batches() else min(kernel.cpu_batch, schedule.chains)
    rngs = np.random.default_rng(seed).spawn(schedule.chains)
    with jax.enable_x64(True):
        batches = [
            _Batch(kernel, model, rngs[first : first + size], first, schedule.warmup)
            for first in range(0, schedule.chains, size)
        ]
        resident = jax.device_put(model, runtime.current_device())
    store = _Store(schedule)

    def work(batch: _Batch, plan: Any, end: int) -> None:
        while batch.sweep < end:
            store.add(batch.first_chain, batch.sweep - schedule.warmup, batch.advance(resident, plan, end))
            planned = max(end, schedule.warmup + schedule.first)
            progress(sum(other.sweep * other.size for other in batches), planned * schedule.chains)

    def states() -> Any:
        return jax.tree.map(lambda *leaves: np.concatenate(leaves), *(batch.states for batch in batches))

    def advance_all(end: int) -> None:
        plan = kernel.plan(model, states())
        for job in as_completed([pool.submit(work, batch, plan, end) for batch in batches]):
            job.result()

    with runtime.worker_threads() as pool:
        for share in WARMUP_PAUSES:
            advance_all(int(share * schedule.warmup))
        sweeps = schedule.first
        while True:
            store.make_room(sweeps)
            advance_all(schedule.warmup + sweeps)
            run = Run(store.first(sweeps), states(), sweeps, store.thinning)
            # By whole calls, so that folds which are batched together stay in step.
            more = min(sweeps * (growth(run) - 1), schedule.most)
            sweeps = min(sweeps + ceil(more / CALL_SWEEPS) * CALL_SWEEPS, schedule.most)
            if sweeps == run.sweeps:
                return run


class _Batch:
    """Chains that advance in one compiled call."""

    def __init__(self, kernel: Kernel, model: Any, rngs: list[Any], first: int, warmup: int) -> None:
        self.kernel, self.warmup = kernel, warmup
        self.first_chain, self.size = first, len(rngs)
        self.keys = np.stack([rng.integers(2**32, size=2, dtype=np.uint32) for rng in rngs])
        states = [kernel.start(rng, model) for rng in rngs]
        self.states = jax.device_put(
            jax.tree.map(lambda *leaves: np.stack(leaves), *states), runtime.current_device()
        )
        # Batched folds must agree on the length of a call, so there it cannot follow the clock.
        self.shortest = CALL_SWEEPS if runtime.prefers_batches() else 1
        self.sweep, self.stride = 0, self.shortest

    def advance(self, model: Any, plan: Any, end: int) -> Draws:
        count, began = min(self.stride, end - self.sweep), perf_counter()
        with jax.enable_x64(True):
            self.states, records = _advance(
                self.kernel, self.states, self.keys, model, plan, self.sweep, count, self.warmup
            )
            draws = {name: np.asarray(values)[:count].swapaxes(0, 1) for name, values in records.items()}
        self.sweep += count
        self.stride = int(
            np.clip(count * CALL_SECONDS / (perf_counter() - began), self.shortest, CALL_SWEEPS)
        )
        return draws


@partial(batchable, static=1, counters=3, xla_cpu_prefer_vector_width=512)  # if the CPU has it
def _advance(
    kernel: Kernel, states: Any, keys: Array, model: Any, plan: Any, first: Array, count: Array, warmup: Array
) -> tuple[Any, dict[str, Array]]:
    def each(function: Callable[..., Any], *arguments: Any) -> Any:
        if len(keys) > 1:
            return jax.vmap(function)(*arguments)
        # A lone chain skips vmap, which would turn its cheap indexing into gathers.
        return jax.tree.map(lambda leaf: leaf[None], function(*jax.tree.map(lambda leaf: leaf[0], arguments)))

    def record(states: Any) -> dict[str, Array]:
        return each(lambda state: kernel.record(state, model), states)

    def sweep(index: Array, carry: tuple[Any, Any]) -> tuple[Any, Any]:
        states, records = carry
        number = first + index
        tick = Tick(number, warmup, plan)
        sweep_keys = keys.at[:, 0].add(number.astype(jnp.uint32))
        states = each(lambda key, state: kernel.step(key, state, model, tick), sweep_keys, states)
        return states, jax.tree.map(lambda all_, new: all_.at[index].set(new), records, record(states))

    empty = jax.tree.map(lambda leaf: jnp.zeros((CALL_SWEEPS, *leaf.shape), leaf.dtype), record(states))
    return lax.fori_loop(0, count, sweep, (states, empty))


class _Store:
    """Every `thinning`-th draw after warm-up, in memory that does not grow with the length of the run."""

    def __init__(self, schedule: Schedule) -> None:
        self.shape = schedule.chains, schedule.kept
        self.arrays: Draws = {}
        self.thinning = 1

    def add(self, first_chain: int, first_sweep: int, draws: Draws) -> None:
        slot = -(-max(first_sweep, 0) // self.thinning)
        for name, values in draws.items():
            if name not in self.arrays:
                self.arrays.setdefault(name, np.empty(self.shape + values.shape[2:], values.dtype))
            kept = values[:, slot * self.thinning - first_sweep :: self.thinning]
            self.arrays[name][first_chain : first_chain + len(kept), slot : slot + kept.shape[1]] = kept

    def make_room(self, sweeps: int) -> None:
        while sweeps > self.shape[1] * self.thinning:
            self.thinning *= 2
            for chain in (chain for array in self.arrays.values() for chain in array):
                chain[: -(-len(chain) // 2)] = chain[::2]

    def first(self, sweeps: int) -> Draws:
        return {name: array[:, : -(-sweeps // self.thinning)] for name, array in self.arrays.items()}
