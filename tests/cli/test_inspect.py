from pathlib import Path

import file_examples as examples
import pytest


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "x.csv",
            examples.TABLE,
            ["genes in rows", "3 (s1, s2, s3)", "logged", "Gaps         1", "--samples FILE"],
        ),
        (
            "x.csv",
            "gene,a,b,c\n1_at,5,900,0\n2_at,3,1,77\n",
            ["Affymetrix", "--annotation FILE --transform log-cpm"],
        ),
        ("m.txt", examples.SERIES_MATRIX, ["series matrix", "state: tumor (2), normal (1)", "1 missing"]),
        ("m.txt", examples.EMPTY_SERIES_MATRIX, ["supplementary files", "state: tumor (2)"]),
        ("s.csv", examples.SAMPLES, ["a sample table", "class: tumor (2), None (1)"]),
        ("s.csv", "sample,age\na,61\nb,47\nc,50\n", ["age: different for every sample (61"]),
        ("s.cls", examples.CLS, ["by position", "tumor (2)"]),
        ("n.tsv", examples.EDGES, ["a network", "3, weights from 0.5 to 2"]),
        ("n.gmt", examples.GMT, ["Gene sets    2"]),
        ("n.xml", examples.KGML, ["Entrez", "--network-annotation"]),
        ("gpl.txt", examples.PLATFORM, ["an annotation", "Gene Symbol"]),
    ],
)
def test_inspect(command, name, text, expected):
    Path(name).write_text(text)
    reply = command(f"inspect {name}")
    assert reply.status == 0
    assert [fact for fact in expected if fact not in reply.out] == []


def test_the_role_can_be_stated(command):
    Path("pairs.csv").write_text("A,B\nC,D\n")
    assert "2, unweighted" in command("inspect pairs.csv --as network").out
    assert command("inspect pairs.csv --as expression").status == 2
