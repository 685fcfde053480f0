"""What the Bayesian regressor and classifier share: the fit and its results."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from genesift.aliases import Floats
from genesift.inference.bayes.atom_use import CredibleSet, discoveries
from genesift.inference.bayes.marginals import summarise
from genesift.inference.bayes.sampling import Posterior, Problem, Settings, sample_dense, sample_modules
from genesift.inference.runtime import on_device
from genesift.models.priors import PRIORS
from genesift.network.graph import GeneGraph, match_network
from genesift.notices import InputError, NotConvergedWarning, warn
from genesift.progress import progress_bar
from genesift.selectors.base import RANKING_CUT
from genesift.selectors.bayesian.module_tables import credible_sets_table, modules_table
from genesift.selectors.bayesian.parameters import BayesianParameters
from genesift.selectors.bayesian.response import Response
from genesift.selectors.bayesian.tree import posterior_tree
from genesift.selectors.covariates import Covariates
from genesift.selectors.predictive import Predictive
from genesift.selectors.predictors import Mixture, Predictor, Terms
from genesift.selectors.study import Scaling, Study

if TYPE_CHECKING:
    import xarray as xr

# New samples may lack the weakest genes, up to this share of the summed absolute effects.
DISPENSABLE_WEIGHT = 0.01


class BayesianSelector(BayesianParameters):
    """Base of `BayesianRegressor` and `BayesianClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Sample the posterior. A run that has not converged warns, and sets `converged_` to False."""
        for result in ("_marginals", "_credible_sets", "_tree"):
            self.__dict__.pop(result, None)
        self._covariates = Covariates.find(X, self.covariates)
        study = self._begin_fit(self._covariates.encode(X), y, covariates=self._covariates.positions)
        self._response, self._samples = self._read_response(study), study.samples
        self._is_gene = ~np.isin(np.arange(self.n_features_in_), self._covariates.positions)
        self._terms = Terms(self._covariates, Scaling.of(self._covariates.expand(study.X)), self.scaling_)
        design = self._terms.design(study.X)
        n_fixed = 1 + len(self._covariates.terms)
        if not design[:, n_fixed:].any():
            raise InputError("No gene varies between the samples, so there is nothing to select from.")
        graph = self._match_network()
        self._nodes = pd.Index([*self.genes_[self._is_gene].tolist(), *graph.unmeasured], dtype=object)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        problem = Problem(
            design[:, n_fixed:], design[:, 1:n_fixed], self._response.outcome, graph, self._select
        )
        self._keep(self._sample(problem), design)
        if not self.converged_:
            cure = "Raise max_draws" if self.draws is None else "Raise draws or leave it unset"
            shortfalls = "; ".join(self._posterior.convergence.shortfalls)
            warn(
                f"The sampler has not converged: {shortfalls}. {cure} before you rely on these results.",
                NotConvergedWarning,
            )
        if divergences := self._posterior.convergence.divergences:
            warn(f"NUTS diverged in {divergences} of the draws kept, so its posterior may be biased.")
        return self

    @property
    def posterior_(self) -> "xr.DataTree":
        """The draws, pointwise log likelihood and posterior predictive draws, for ArviZ."""
        check_is_fitted(self)
        return self._tree

    def tables(self) -> dict[str, pd.DataFrame]:
        """`covariates` if there are any; `modules` and `credible_sets` for the modules prior."""
        check_is_fitted(self)
        tables = {}
        if terms := self._covariates.terms:
            columns = summarise(self._draws["covariate_effect"], self.interval)
            tables["covariates"] = pd.DataFrame({"covariate": terms, **columns})
        if (use := self._posterior.atom_use) is not None:
            tables["modules"] = modules_table(use, self._nodes, self._response.scale, self.interval)
            tables["credible_sets"] = credible_sets_table(self._credible_sets, use, self._nodes)
        return {name: table.assign(converged=self.converged_) for name, table in tables.items()}

    def details(self) -> dict[str, Any]:
        check_is_fitted(self)
        posterior = self._posterior
        diagnostics = {
            name: value for name, value in asdict(posterior.convergence).items() if value is not None
        }
        if posterior.atom_use is not None and self.n_genes is None:
            selection = f"the genes whose inclusion passes a Bayesian false discovery rate of {self.fdr:g}"
        else:
            selection = f"the top {self.support_.sum()} genes: a ranking cut, not a discovery"
        return {
            "selection": selection,
            "converged": self.converged_,
            "likelihood": self._response.kind,
            "device": posterior.device,
            "chains": len(self._predictor),
            "warmup": posterior.warmup,
            "draws": posterior.sweeps,
            "thinning": posterior.thinning,
            "worst_diagnostics": {
                name: None if np.isnan(value) else value for name, value in diagnostics.items()
            },
        }

    def _read_response(self, study: Study) -> Response:
        raise NotImplementedError

    def _match_network(self) -> GeneGraph:
        genes, kind = self.genes_[self._is_gene], PRIORS.get(self.prior)
        if self.network is None or (kind and not kind.uses_network):
            return (kind.without_network if kind else GeneGraph.edgeless)(len(genes))
        graph = match_network(self.network, genes)
        self.changes_ += graph.changes
        if not len(graph.heads):
            warn("No edge of the network joins two measured genes, so the network has no effect on this fit.")
        return graph

    def _sample(self, problem: Problem) -> Posterior:
        if self.prior == "modules" and (self.sampler == "nuts" or self.strength is not None):
            raise InputError(
                "The prior 'modules' has no strength and cannot be sampled by NUTS. "
                "These belong to the dense priors: set prior='network', or leave them out."
            )
        with on_device(self.device, problem.X.size), progress_bar("Sampling", self.progress) as advance:
            settings = Settings(self.chains, self.draws, self.warmup, self.max_draws, self._seed, advance)
            if self.prior == "modules":
                return sample_modules(problem, self.expected_atoms, settings)
            kind = PRIORS[self.prior]
            strength = kind.default_strength if self.strength is None else self.strength
            if not isinstance(strength, str) and strength > 0 and kind.default_strength == 0:
                warn(f"The prior '{self.prior}' has no strength, so strength={strength:g} has no effect.")
                strength = 0.0
            return sample_dense(
                problem, kind, None if isinstance(strength, str) else strength, self.sampler, settings
            )

    def _select(self, sizes: Floats, inclusion: Floats | None) -> NDArray[np.bool_]:
        """The genes to report."""
        if inclusion is not None and self.n_genes is None:
            return discoveries(inclusion, self.fdr) & ~self.scaling_.constant[self._is_gene]
        return self._top(self.n_genes or RANKING_CUT, self._by_column(sizes))[self._is_gene]

    def _keep(self, posterior: Posterior, design: Floats) -> None:
        """Put the draws on the user's scale, and set the fitted attributes."""
        response, draws = self._response, dict(posterior.draws)
        fixed, effects = draws.pop("fixed"), posterior.effects
        predictor = fixed @ design[:, : fixed.shape[2]].T + effects.predict(design[:, fixed.shape[2] :])
        noise = draws.get("sigma", np.ones(fixed.shape[:2]))
        # Probit coefficients have heavy tails, but not in units of the latent response's own spread.
        unit = np.sqrt(1 + predictor.var(axis=2)) if response.kind == "binary" else np.ones_like(noise)
        self._predictive = Predictive.of(fixed, effects, noise, unit)
        means = effects.mean()
        inclusion = None if posterior.atom_use is None else posterior.atom_use.inclusion[: len(means)]
        support = self._by_column(self._select(np.abs(means), inclusion))
        self.scores_ = self._by_column(np.abs(means) * response.scale)

        effects.rescale(response.scale)
        terms = self._terms.term_scaling
        draws["intercept"] = response.location + response.scale * fixed[..., 0]
        draws["covariate_effect"] = response.scale * fixed[..., 1:] / terms.deviation * ~terms.constant
        draws |= {name: response.scale * draws[name] for name in ("sigma", "slab") if name in draws}
        self._posterior, self._draws = posterior, draws
        self._predictor = response.location + response.scale * predictor
        self._mean_coefficients = np.r_[fixed.mean(axis=(0, 1)), means]

        self.coef_ = self._by_column(response.scale * means) / self.scaling_.deviation
        self.covariate_coef_ = pd.Series(draws["covariate_effect"].mean(axis=(0, 1)), self._covariates.terms)
        self.intercept_ = float(
            draws["intercept"].mean()
            - self.coef_ @ self.scaling_.mean
            - self.covariate_coef_.to_numpy() @ terms.mean
        )
        for position, (name, levels) in zip(
            self._covariates.positions, self._covariates.levels.items(), strict=True
        ):
            if levels is None:
                self.coef_[position] = self.covariate_coef_[str(name)]
        self.converged_ = not posterior.convergence.shortfalls
        self.support_ = support

    def predictor(self) -> Predictor:
        """All that predicting needs, as arrays."""
        check_is_fitted(self)
        order = np.argsort(self.scores_)
        needed = ~self._is_gene
        needed[order] |= np.cumsum(self.scores_[order]) > DISPENSABLE_WEIGHT * self.scores_.sum()
        return Predictor(self._mixture(), np.arange(self.n_features_in_), needed)

    def _mixture(self) -> Mixture:
        response = self._response
        units = float(response.location), float(response.scale), response.kind == "survival"
        return Mixture(self._terms, self._predictive, self._mean_coefficients, *units, self.interval)

    def _new_values(self, X: Any) -> Floats:
        return self.aligned(X, self.predictor().needed)

    def aligned(self, X: Any, needed: NDArray[np.bool_]) -> Floats:
        return super().aligned(self._covariates.encode(X), needed)

    def _by_column(self, per_gene: np.ndarray) -> np.ndarray:
        """Values of the genes, spread over the columns of X, with 0 for the covariates."""
        values = np.zeros(self.n_features_in_, per_gene.dtype)
        values[self._is_gene] = per_gene
        return values

    def _order(self, scores: Floats) -> NDArray[np.intp]:
        ranking = super()._order(scores)
        return ranking[self._is_gene[ranking]]

    def _summary_columns(self) -> dict[str, ArrayLike]:
        columns: dict[str, Any] = {name: self._by_column(values) for name, values in self._marginals.items()}
        if (use := self._posterior.atom_use) is not None:
            n_genes = self._is_gene.sum()
            numbers = np.zeros(use.n_nodes, int)
            for number, found in enumerate(self._credible_sets, start=1):
                numbers[found.nodes] = number
            numbers = self._by_column(numbers[:n_genes])
            columns["inclusion"] = self._by_column(use.inclusion[:n_genes])
            columns["membership"] = self._by_column(use.membership())
            columns["credible_set"] = pd.arrays.IntegerArray(numbers, numbers == 0)
        return columns | {"converged": self.converged_}

    # What follows is computed on first use, so that folds and pipelines do not pay for it.

    @cached_property
    def _marginals(self) -> dict[str, Floats]:
        return summarise(self._posterior.effects, self.interval)

    @cached_property
    def _credible_sets(self) -> list[CredibleSet]:
        use = self._posterior.atom_use
        return [] if use is None else use.credible_sets(self.interval)

    @cached_property
    def _tree(self) -> "xr.DataTree":
        labels = {
            "gene": self.genes_[self._is_gene],
            "sample_id": self._samples,
            "covariate": self.covariate_coef_.index,
        }
        attributes = {"inference_library": "genesift", "prior": self.prior, "converged": int(self.converged_)}
        if hasattr(self, "classes_"):
            attributes["positive_class"] = str(self.classes_[1])
        draws = self._draws | {"beta": self._posterior.effects.of()}
        return posterior_tree(draws, self._predictor, self._response, labels, attributes, self._seed)
