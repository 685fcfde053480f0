"""What a simulation design returns."""

from dataclasses import dataclass

import networkx as nx
import pandas as pd


@dataclass(frozen=True)
class Simulation:
    """A training set, an independent test set, and the truth behind both."""

    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series
    true_genes: pd.Index
    effects: pd.Series | None = None
    network: nx.Graph | None = None

    @classmethod
    def split(
        cls,
        X: pd.DataFrame,
        y: pd.Series,
        n_train: int,
        true_genes: pd.Index,
        effects: pd.Series | None = None,
        network: nx.Graph | None = None,
    ) -> Simulation:
        """Name the samples, and keep those after the first `n_train` for testing."""
        samples = pd.Index([f"sample{number + 1}" for number in range(len(X))], name="sample")
        X, y = X.set_axis(samples), y.set_axis(samples)
        train, test = slice(n_train), slice(n_train, None)
        return cls(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test], true_genes, effects, network)
