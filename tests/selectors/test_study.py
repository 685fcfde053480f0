import numpy as np
import pandas as pd
import pytest

from genesift import GenesiftWarning, InputError, NetworkSVM
from genesift.selectors.study import Scaling, gather_study

X = pd.DataFrame(np.arange(8.0).reshape(4, 2), index=list("abcd"), columns=["G", "H"])


def test_samples_are_matched_by_name_and_the_rest_are_counted():
    y = pd.Series([3, 9, 1, np.nan, 0], index=["d", "z", "B", "c", "a"])
    study = gather_study(X, y, groups=pd.Series(list("wxyz"), index=list("dcba")))
    assert (list(study.samples), list(study.y), list(study.groups)) == (list("abd"), [0, 1, 3], list("zyw"))
    assert {change.reason: change.names for change in study.changes} == {
        "no outcome": ("c",),
        "no expression values": ("z",),
    }


def test_shuffled_default_numbering_is_ambiguous():
    with pytest.raises(InputError, match="different orders"):
        gather_study(X.reset_index(drop=True), pd.Series(range(4)).iloc[::-1])


def test_an_array_is_matched_by_position_whatever_the_index_of_y():
    assert list(gather_study(X.to_numpy(), pd.Series(range(4)).iloc[::-1]).y) == [3, 2, 1, 0]


def test_folds_cut_from_tables_in_different_orders_are_noticed():
    with pytest.warns(GenesiftWarning, match="order of X"):
        gather_study(X[:3], pd.Series(range(4), list("dcba"))[:3])


def test_score_matches_samples_by_name():
    y = pd.Series([0, 0, 1, 1], X.index)
    assert NetworkSVM(penalty="l1").fit(X, y).score(X, y.iloc[::-1]) == 1


def test_repeated_names_are_refused():
    with pytest.raises(InputError, match="more than once: G"):
        gather_study(X.set_axis(["G", "G"], axis=1), range(4))


def test_scaling_fills_gaps_and_zeroes_constant_genes():
    values = np.array([[1, 0.1, np.nan], [np.nan, 0.1, np.nan], [5, 0.1, np.nan]])
    expected = np.outer([-1, 0, 1], [np.sqrt(1.5), 0, 0])
    np.testing.assert_allclose(Scaling.of(values).standardise(values), expected)


@pytest.mark.parametrize(
    ("column", "y"), [([1, 2, 1, 2], [False, True, False, True]), ([0.5, 1, 2, 3], [0.5, 1, 2, 3])]
)
def test_the_outcome_among_the_genes_is_refused_but_not_a_gene_of_its_name(column, y):
    with pytest.raises(InputError, match="Class of X is the outcome itself"):
        gather_study(X.assign(Class=column), pd.Series(y, X.index, name="class"))
    assert "G" in gather_study(X, pd.Series(y, X.index, name="G")).genes


def test_a_covariate_does_not_keep_a_sample_without_expression_values():
    table = X.drop("b").reindex(X.index).assign(age=[50, 60, 70, 80])
    assert list(gather_study(table, range(4), covariates=[2]).samples) == list("acd")
