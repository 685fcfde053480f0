"""What the draws of the modules prior say about atoms, genes and sets of genes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genesift.inference.bayes.convergence import worst_error
from genesift.inference.bayes.effect_draws import SparseEffects
from genesift.network.atoms import Atoms

# A credible set holds stand-ins for one signal, so its atoms must correlate this well with the first.
MIN_CORRELATION = 0.5
MAX_SET_SIZE = 100
# A probability below this cannot have a Monte Carlo error above it.
NEGLIGIBLE = 0.01
STRETCHES = 250  # of a chain, at least


@dataclass(frozen=True)
class CredibleSet:
    nodes: list[int]
    probability: float


@dataclass(frozen=True)
class AtomUse:
    atoms: Atoms
    n_nodes: int
    n_chains: int
    coefficients: sparse.csr_array  # (draws, atoms)

    @classmethod
    def of(cls, atoms: Atoms, n_nodes: int, used: np.ndarray, coefficients: np.ndarray) -> AtomUse:
        """From the (chain, draw, slot) arrays of the kernel, where -1 marks an empty slot."""
        full = used >= 0
        rows = np.r_[0, np.cumsum(full.sum(axis=2))]
        table = sparse.csr_array(
            (coefficients[full], used[full], rows), shape=(len(rows) - 1, len(atoms.centre))
        )
        return cls(atoms, n_nodes, len(used), table)

    @cached_property
    def in_use(self) -> sparse.csc_array:
        """(draws, atoms)"""
        return sparse.csc_array(self.coefficients != 0)

    @cached_property
    def centred(self) -> sparse.csc_array:
        """(draws, nodes): whether an atom centred on the node is in use."""
        count = len(self.atoms.centre)
        centres = sparse.csr_array(
            (np.ones(count, bool), (np.arange(count), self.atoms.centre)), (count, self.n_nodes)
        )
        return sparse.csc_array(self.in_use @ centres)

    @cached_property
    def inclusion(self) -> NDArray[np.float64]:
        return self.centred.sum(axis=0) / self.centred.shape[0]

    def inclusion_error(self) -> float:
        """The largest Monte Carlo error of any inclusion probability."""
        watched = np.union1d(np.flatnonzero(self.inclusion >= NEGLIGIBLE), self.inclusion.argmax())
        used = self.centred[:, watched].toarray().reshape(self.n_chains, -1, len(watched))
        # Means of short stretches have the same mean and error as the draws, and are quicker to judge.
        stretch = max(used.shape[1] // STRETCHES, 1)
        count = used.shape[1] // stretch
        means = used[:, : count * stretch].reshape(self.n_chains, count, stretch, -1).mean(axis=2)
        return worst_error(means)

    def effects(self, thinning: int = 1) -> SparseEffects:
        kept = np.arange(self.coefficients.shape[0]).reshape(self.n_chains, -1)[:, ::thinning]
        return SparseEffects(self.coefficients[kept.ravel()], self.atoms.loadings, self.n_chains)

    def membership(self) -> NDArray[np.float64]:
        """Each gene's probability of being part of any atom in use."""
        return (self.in_use.tocsr() @ (self.atoms.loadings != 0)).sum(axis=0) / self.in_use.shape[0]

    def credible_sets(self, level: float) -> list[CredibleSet]:
        """Disjoint sets of nodes, each holding the centre of an atom in use with probability `level` or more.

        A set grows from the likeliest atom left by whichever correlated atom covers most of the other draws.
        """
        n_draws = self.in_use.shape[0]
        probability = self.in_use.sum(axis=0) / n_draws
        free = probability > 0
        found = []
        for lead in np.argsort(-probability, kind="stable")[: np.sum(probability >= NEGLIGIBLE)]:
            if not free[lead]:
                continue
            correlation = self.atoms.scores[free] @ self.atoms.scores[lead] / self.atoms.scores.shape[1]
            candidates = np.flatnonzero(free)[np.abs(correlation) >= MIN_CORRELATION]
            use = self.in_use[:, candidates].T.astype(np.float32)
            if np.mean(use.sum(axis=0) > 0) < level:
                continue
            nodes: list[int] = []
            uncovered = np.ones(n_draws, bool)
            while uncovered.mean() > 1 - level and len(nodes) < MAX_SET_SIZE:
                nodes.append(int(self.atoms.centre[candidates[np.argmax(use @ uncovered)]]))
                uncovered &= ~self.centred[:, nodes[-1:]].toarray()[:, 0]
            if uncovered.mean() <= 1 - level:
                found.append(CredibleSet(nodes, float(1 - uncovered.mean())))
                free &= ~np.isin(self.atoms.centre, nodes)
        return found


def discoveries(inclusion: NDArray[np.float64], fdr: float) -> NDArray[np.bool_]:
    """The largest set of likeliest genes in which the expected share of false ones is at most `fdr`."""
    ordered = np.sort(inclusion)[::-1]
    passes = np.cumsum(1 - ordered) <= fdr * np.arange(1, len(ordered) + 1)
    passes &= np.diff(ordered, append=-1.0) < 0  # equal genes go in together or not at all
    return (inclusion >= ordered[passes].min(initial=np.inf)) & (inclusion > 0)
