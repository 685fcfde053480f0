"""From standardised arrays to a posterior: build the model, choose the kernel, run until converged."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any

import jax
import numpy as np

from genesift.inference import runtime
from genesift.inference.bayes.atom_use import AtomUse
from genesift.inference.bayes.chains import Draws, Kernel, Run, Schedule, run_chains
from genesift.inference.bayes.convergence import Convergence, worst_diagnostics
from genesift.inference.bayes.effect_draws import DenseEffects, EffectDraws
from genesift.inference.bayes.field import with_unit_variance
from genesift.inference.bayes.gibbs import GIBBS
from genesift.inference.bayes.slots import SLOTS
from genesift.inference.bayes.tally import mean_effects
from genesift.models.likelihood import Outcome, log_likelihood
from genesift.models.modules import ModuleModel
from genesift.models.priors import Prior, PriorKind
from genesift.models.regression import Regression
from genesift.network.atoms import atoms_of
from genesift.network.graph import GeneGraph
from genesift.notices import InputError

HYPERPARAMETERS = ("signal_fraction", "sigma", "strength", "n_atoms", "slab")
# The modules sampler starts again with twice the slots if more than this share of its draws fill them.
FIRST_CAPACITY, CROWDED = 20, 0.005
# The atoms in use are cheap to keep, so inclusion is counted over more draws than effects are stored for.
MODULE_DRAWS, COUNTED_PER_STORED = 8000, 4
# A draw of NUTS takes up to a thousand passes over the genes and edges.
NUTS_LIMITS = {"genes": 10_000, "values and edges": 2_000_000}


@dataclass(frozen=True)
class Problem:
    X: np.ndarray  # standardised, as are the covariates and the outcome
    covariates: np.ndarray
    outcome: Outcome
    graph: GeneGraph
    # Which genes will be reported, given their absolute mean effects and any inclusion probabilities.
    select: Callable[[np.ndarray, np.ndarray | None], np.ndarray]

    def unseen(self, effects: np.ndarray) -> np.ndarray:
        """The part of these effects that changes no sample's predictor."""
        if self.X.shape[1] <= len(self.X):
            return np.zeros_like(effects)
        return effects - self._inverse_gram @ (self.X @ effects) @ self.X

    @cached_property
    def _inverse_gram(self) -> np.ndarray:
        return np.linalg.pinv(self.X @ self.X.T, rtol=1e-10, hermitian=True)


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the sampler; for `draws`, it means "until converged"."""

    chains: int | None
    draws: int | None
    warmup: int | None
    max_draws: int
    seed: int
    progress: Callable[[int, int], None]

    def schedule(self, *, chains: int, warmup: int, kept: int) -> Schedule:
        chains, warmup = self.chains or chains, warmup if self.warmup is None else self.warmup
        if self.draws is not None:
            return Schedule(chains, warmup, self.draws, self.draws, self.draws)
        kept = max(kept // chains // 4 * 4, 200)
        return Schedule(chains, warmup, kept, min(kept // 2, self.max_draws), self.max_draws)


@dataclass(frozen=True)
class Posterior:
    effects: EffectDraws
    draws: Draws  # "fixed" and the hyperparameters
    convergence: Convergence
    warmup: int
    sweeps: int
    thinning: int
    atom_use: AtomUse | None = None
    device: str = field(default_factory=lambda: runtime.current_device().device_kind)


def sample_dense(
    problem: Problem, kind: PriorKind, strength: float | None, sampler: str, settings: Settings
) -> Posterior:
    """`strength=None` asks for the paper's hyperpriors."""
    if sampler == "nuts":
        _refuse_large(problem)
    model = Regression.of(
        problem.X, problem.covariates, problem.outcome, Prior.of(kind, problem.graph), strength
    )
    model = with_unit_variance(model)
    # A GPU advances 16 chains almost as quickly as 4, until their factorisations fill it.
    is_roomy = sampler == "gibbs" and runtime.prefers_batches() and min(problem.X.shape) <= 1000
    schedule = settings.schedule(
        chains=16 if is_roomy else 4, warmup=1000 if sampler == "nuts" else 100, kept=4000
    )
    kernel = GIBBS
    if sampler == "nuts":
        from genesift.inference.bayes.nuts import nuts_kernel  # NumPyro is slow to import

        kernel = nuts_kernel(schedule.warmup)
    varies, correction = problem.X.any(axis=0), np.zeros(problem.X.shape[1])

    def judge(run: Run) -> Posterior:
        draws = dict(run.draws)
        beta = draws.pop("beta")[..., : len(varies)]
        means = beta.mean(axis=(0, 1), dtype=np.float64)
        if kernel is GIBBS:
            # With many genes each mean is tiny beside its spread, so the draws' own means would rank the
            # genes differently for each seed. The shift to the kernel's estimate changes no likelihood.
            correction[:] = problem.unseen(mean_effects(run.states.tally)[: len(varies)] - means)
            means += correction
        reported = problem.select(np.abs(means) * varies, None)
        worst = worst_diagnostics([beta[..., reported], *_watched(draws)])
        convergence = Convergence(*worst, divergences=int(np.sum(draws.get("diverging", 0))))
        return Posterior(DenseEffects(beta), draws, convergence, schedule.warmup, run.sweeps, run.thinning)

    _, posterior = _run(kernel, model, schedule, settings, judge)
    beta = posterior.effects.of()
    # Each draw takes a share in proportion to its size, because the sizes can span orders of magnitude.
    sizes = np.sqrt(np.einsum("cdg,cdg->cd", beta, beta))
    for chain, shares in zip(beta, sizes / sizes.mean(), strict=True):
        chain += np.outer(shares, correction.astype(np.float32))
    beta[..., ~varies] = 0  # a constant gene keeps its prior, which would read as an effect
    return posterior


def sample_modules(problem: Problem, expected_atoms: float, settings: Settings) -> Posterior:
    atoms = atoms_of(problem.graph, problem.X)

    def crowded(draws: Draws) -> bool:
        return bool(np.mean(draws["n_atoms"] == draws["atoms"].shape[2]) > CROWDED)

    def judge(run: Run) -> Posterior:
        draws = dict(run.draws)
        use = AtomUse.of(atoms, problem.graph.n_nodes, draws.pop("atoms"), draws.pop("coefficients"))
        thinning = ceil(draws["n_atoms"].shape[1] / schedule.kept)
        effects, draws = (
            use.effects(thinning),
            {name: values[:, ::thinning] for name, values in draws.items()},
        )
        reported = problem.select(np.abs(effects.mean()), use.inclusion[: problem.graph.n_genes])
        # What the posterior never varies, such as a gene never used, is not a stuck chain here.
        beta = effects.of(np.flatnonzero(reported))
        watched = _watched(
            {name: values for name, values in draws.items() if name != "n_atoms" or np.ptp(values)}
        )
        worst = worst_diagnostics([beta[..., beta.any(axis=(0, 1))], *watched])
        convergence = Convergence(*worst, use.inclusion_error())
        return Posterior(
            effects, draws, convergence, schedule.warmup, run.sweeps, run.thinning * thinning, use
        )

    capacity = FIRST_CAPACITY
    while True:
        # More atoms take longer to gather, and each has its turn less often.
        schedule = settings.schedule(chains=8, warmup=5 * capacity, kept=MODULE_DRAWS)
        counted = replace(schedule, kept=min(COUNTED_PER_STORED * schedule.kept, schedule.most))
        model = ModuleModel.of(atoms, problem.covariates, problem.outcome, expected_atoms, capacity)
        run, posterior = _run(SLOTS, model, counted, settings, judge, abandon=crowded)
        if not crowded(run.draws):
            return posterior
        capacity *= 2


def pointwise_log_likelihood(outcome: Outcome, predictor: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """For predictors of shape (chain, draw, sample)."""
    unpadded = jax.tree.map(lambda column: column[: predictor.shape[2]], outcome)
    with jax.enable_x64(True):
        return np.array(jax.jit(log_likelihood)(unpadded, predictor, noise))


def _refuse_large(problem: Problem) -> None:
    sizes = problem.X.shape[1], problem.X.size + len(problem.graph.heads)
    for size, (what, limit) in zip(sizes, NUTS_LIMITS.items(), strict=True):
        if size > limit:
            raise InputError(
                f"NUTS would take hours on {size:,} {what}; its limit is {limit:,}. "
                "Use the sampler 'gibbs', or cross-check it on a part of the genes."
            )


def _watched(draws: Draws) -> list[np.ndarray]:
    return [draws[name] for name in ("fixed", *HYPERPARAMETERS) if name in draws]


def _run(
    kernel: Kernel,
    model: Any,
    schedule: Schedule,
    settings: Settings,
    judge: Callable[[Run], Posterior],
    abandon: Callable[[Draws], bool] = lambda draws: False,
) -> tuple[Run, Posterior]:
    latest: dict[str, Posterior] = {}

    def growth(run: Run) -> float:
        latest["posterior"] = judge(run)
        return 1 if abandon(run.draws) else latest["posterior"].convergence.growth

    run = run_chains(kernel, model, schedule, settings.seed, growth=growth, progress=settings.progress)
    return run, latest["posterior"]
