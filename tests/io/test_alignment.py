import pytest

from genesift.io.alignment import read_study

ROWS = range(12)
EXPRESSION = "sample,TP53,MET,Class\n" + "".join(f"s{n},{n}.5,{n}.25,{n % 2}\n" for n in ROWS)


@pytest.mark.parametrize(
    ("title", "outcome", "genes"),
    [
        ("Class", None, ["TP53", "MET"]),
        ("class", "class", ["TP53", "MET"]),
        ("class", "CLASS", ["TP53", "MET"]),
        (None, "class", ["TP53", "MET"]),
        ("met", "met", ["TP53", "MET", "Class"]),
    ],
)
def test_the_outcome_leaves_the_genes_however_it_is_named(save, title, outcome, genes):
    samples = title and save("s.csv", f"sample,{title}\n" + "".join(f"s{n},{n % 2}\n" for n in ROWS))
    assert list(read_study(save("x.csv", EXPRESSION), samples, outcome)[0].columns) == genes


def test_expected_genes_settle_the_orientation(save):
    matrix = read_study(save("x.csv", EXPRESSION), None, None, genes=["s1", "s2"])[0]
    assert list(matrix.rows) == ["TP53", "MET", "Class"]


def test_an_expected_gene_is_not_taken_for_a_title_in_another_case(save):
    assert "MET" in read_study(save("x.csv", EXPRESSION), None, None, ["met"], genes=["MET"])[0].columns


def test_a_mouse_gene_stays_beside_a_column_of_its_name_but_a_copy_does_not(save):
    expression = save("x.csv", "sample,Kit,Age\n" + "".join(f"s{n},{n}.25,{n + 30}\n" for n in ROWS))
    samples = save("s.csv", "sample,y,kit,age\n" + "".join(f"s{n},{n % 2},k{n % 7},{n + 30}\n" for n in ROWS))
    assert list(read_study(expression, samples, "y", ["kit", "age"])[0].columns) == ["Kit"]
