"""The parameters of the Bayesian estimators."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from genesift.models.modules import EXPECTED_ATOMS
from genesift.models.priors import PRIORS
from genesift.network.graph import Network
from genesift.selectors.base import GeneSelector
from genesift.selectors.constraints import DEVICE, Interval, StrOptions


class BayesianParameters(GeneSelector):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "prior": [StrOptions({*PRIORS, "modules"})],
        "strength": [Interval(Real, 0, 1e4, closed="both"), StrOptions({"published"}), None],
        "expected_atoms": [Interval(Real, 0, 100, closed="right")],
        "sampler": [StrOptions({"gibbs", "nuts"})],
        "chains": [Interval(Integral, 1, 1024, closed="both"), None],
        "draws": [Interval(Integral, 2, None, closed="left"), None],
        "warmup": [Interval(Integral, 0, None, closed="left"), None],
        "max_draws": [Interval(Integral, 2, None, closed="left")],
        "n_genes": [Interval(Integral, 1, None, closed="left"), None],
        "fdr": [Interval(Real, 0, 1, closed="neither")],
        "interval": [Interval(Real, 0, 1, closed="neither")],
        "device": [DEVICE],
        "progress": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        network: Network | None = None,
        *,
        prior: str = "modules",
        strength: float | str | None = None,
        expected_atoms: float = EXPECTED_ATOMS,
        sampler: str = "gibbs",
        chains: int | None = None,
        draws: int | None = None,
        warmup: int | None = None,
        max_draws: int = 32_000,
        covariates: Any = None,
        n_genes: int | None = None,
        fdr: float = 0.05,
        interval: float = 0.95,
        device: str = "auto",
        progress: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        """
        Parameters
        ----------
        network : networkx graph or table of edges. The priors "lasso" and "elastic-net" do not use it.
        prior : "modules", "network", "lasso", "elastic-net" or "fused".
        strength : how strongly neighbours are tied, or "published" for the paper's hyperpriors.
            By default 3, and 1 for "fused".
        expected_atoms : for "modules", the prior mean of the number of genes and modules in use.
        sampler : "gibbs", or "nuts" to cross-check a dense prior.
        chains, warmup : by default 4 chains (up to 16 on a GPU; 8 for "modules"), and 100 sweeps or more
            (1000 for NUTS).
        draws : draws per chain. By default the sampler goes on until it has converged.
        max_draws : where it gives up on that, per chain.
        covariates : columns of X, numeric or categorical, that are adjusted for and never selected.
        n_genes : select this many genes from the top of the ranking.
        fdr : for "modules" without `n_genes`, the Bayesian false discovery rate of the selection.
        interval : probability of the credible intervals and credible sets.
        device : "auto", "cpu" or "gpu".
        progress : show a progress bar in a terminal or notebook.
        """
        self.network = network
        self.prior = prior
        self.strength = strength
        self.expected_atoms = expected_atoms
        self.sampler = sampler
        self.chains = chains
        self.draws = draws
        self.warmup = warmup
        self.max_draws = max_draws
        self.covariates = covariates
        self.n_genes = n_genes
        self.fdr = fdr
        self.interval = interval
        self.device = device
        self.progress = progress
        self.random_state = random_state

    def uses_network(self) -> bool:
        return self.network is not None and (self.prior not in PRIORS or PRIORS[self.prior].uses_network)

    def drop_network(self) -> None:
        self.network = None
        if self.prior == "fused":  # which would fall back on a chain along the columns
            self.prior, self.strength = "lasso", self.strength if self.strength == "published" else None
