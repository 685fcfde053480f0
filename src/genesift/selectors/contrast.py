"""A study with two classes, as the pair screen and the elimination take it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.aliases import Floats
from genesift.inference.pair_fdr import shuffled_labels
from genesift.inference.pair_screen import PairData, Pairs
from genesift.models.correlation import SMALLEST_CLASS, Mask
from genesift.names import sort_keys
from genesift.notices import Change, InputError, changed
from genesift.selectors.study import Study, two_classes


@dataclass(frozen=True)
class Contrast:
    """The genes that vary, numbered in the order of their names so that column order decides no tie."""

    classes: NDArray[Any]
    positive: Mask
    groups: NDArray[np.intp] | None
    columns: NDArray[np.intp]  # of X, for each gene number
    names: pd.Index
    data: PairData

    @classmethod
    def of(cls, study: Study, correlation: str = "spearman") -> Contrast:
        classes, positive = two_classes(study.y)
        columns = np.argsort(sort_keys(study.genes), kind="stable")
        columns = columns[~study.scaling.constant[columns]]
        if len(columns) == 0:
            raise InputError("Every gene is constant or empty. Check that samples are in rows.")
        groups = None if study.groups is None else pd.factorize(study.groups)[0]
        data = PairData.of(study.X.T[columns].T, positive, correlation)
        return cls(classes, positive, groups, columns, study.genes[columns], data)

    def shuffles(self, count: int, rng: np.random.RandomState) -> list[Mask]:
        return list(shuffled_labels(self.positive, self.groups, count, rng))

    def pair_table(self, pairs: Pairs, q: Floats) -> pd.DataFrame:
        genes = {"gene_a": self.names[pairs.first], "gene_b": self.names[pairs.second]}
        return pd.DataFrame({**genes, "r_0": pairs.r_0, "r_1": pairs.r_1, "z": pairs.z, "q": q})

    def unscreened(self, screened: NDArray[np.intp]) -> list[Change]:
        """The record of the genes that were left out of the pair screen."""
        cause = {
            "spearman": "tied or at the floor in over a quarter of a class",
            "pearson": "constant within a class",
        }[self.data.correlation]
        return changed("genes", "kept", f"{cause}, so not tested for pairs", self.names.delete(screened))

    def too_small_to_correlate(self) -> str:
        counts = np.bincount(self.positive)
        return (
            f"Correlations need {SMALLEST_CLASS} samples in each class, "
            f"but class {self.classes[counts.argmin()]} has {counts.min()}."
        )
