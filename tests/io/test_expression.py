import datetime
import json
import warnings
from dataclasses import asdict

import anndata
import file_examples as examples
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from genesift import GenesiftWarning, InputError, read_expression, read_outcome
from genesift.io import limits, lines, tables
from genesift.io.transform import Transform, scale_of

TABLE = examples.TABLE
GENES = ["TP53", "NA", "01005", "EGFR"]
VALUES = np.array([[1.5, -2.25, 3], [4.125, np.nan, 6.5], [7, 8.5, 0.001], [1, 2, 3.75]]).T
CLEAN = pd.DataFrame(VALUES, ["s1", "s2", "s3"], GENES)


def reasons(table):
    return {change.reason: change for change in table.attrs["changes"]}


def assert_clean(X):
    assert (list(X.index), list(X.columns)) == (list(CLEAN.index), GENES)
    assert_array_equal(X, VALUES)


SAVED = {
    "plain": TABLE,
    "tabs": TABLE.replace(",", "\t"),
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": TABLE.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.T.to_csv(decimal=","),
    "byte-order mark and CRLF": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "title": "My study, 2020\n\n" + TABLE,
    "padded title": "My study,,,\nSaved,today,,\n,,,\n" + TABLE,
    "title in a Windows code page": "Étude\n".encode("cp1252") + TABLE.encode(),
    "comments": "# made by a program, version 2\n" + TABLE + "# end\n",
    "blank rows": TABLE.replace("\nNA", "\n\n,,,\nNA") + ",,,\n",
    "blank columns": "".join(f",{line},,\n" for line in TABLE.splitlines()),
    "delimiter after data rows": TABLE.replace("\n", ",\n").replace("s3,", "s3"),
    "spaces after commas": TABLE.replace(",", ", "),
    "every cell quoted": CLEAN.T.to_csv(quoting=1),
    "R write.table": CLEAN.T.to_csv(sep=" ", index_label=False, quoting=2).replace('""', "NA"),
    "R with tabs": CLEAN.T.to_csv(sep="\t", index_label=False, na_rep="NA"),
    "row numbers": CLEAN.T.reset_index(names="gene").to_csv(),
    "description column": CLEAN.T.assign(about="a, b").iloc[:, [3, 0, 1, 2]].to_csv(),
    "description last": CLEAN.T.assign(about="a, b").to_csv(),
    "Entrez ids beside names": CLEAN.T.assign(Entrez_Gene_Id=7157).iloc[:, [3, 0, 1, 2]].to_csv(),
    "names last": CLEAN.T.assign(gene=GENES).to_csv(index=False),
    "header repeated": TABLE.replace("\nNA", "\ngene,s1,s2,s3\nNA"),
    "typographic minus": TABLE.replace("-", "−"),
    "samples in rows": CLEAN.rename_axis("sample").to_csv(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(save, way):
    assert_clean(read_expression(save("x.csv", SAVED[way])))


def test_gzip(save):
    assert_clean(read_expression(save("x.csv.gz", TABLE)))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["gene", "s1", "s2"], [7157, 1.5, 2], [datetime.date(2020, 9, 2), None, 4]):
        book.active.append(row)
    book.create_sheet("notes", 0).append(["more"])
    book.save(tmp_path / "x.xlsx")
    with pytest.warns(GenesiftWarning, match="only the largest sheet"):
        X = read_expression(tmp_path / "x.xlsx")
    assert list(X.columns) == ["7157", "2020-09-02"]
    assert_array_equal(X, [[1.5, np.nan], [2, 4]])


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_come_back_exactly(save, monkeypatch, seed):
    monkeypatch.setattr(lines, "_PIECE", 500)
    monkeypatch.setattr(lines, "_SMALL_PIECE", 1)
    monkeypatch.setattr(tables, "_HEAD_LINES", 6)
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(rng.integers(2, 40, 2)) * 10.0 ** rng.integers(-8, 8)
    values[rng.random(values.shape) < 0.1] = np.nan
    X = pd.DataFrame(values).add_prefix("s", axis=0).add_prefix("g")
    delimiter, decimal = [(",", "."), ("\t", "."), (";", ",")][seed % 3]
    file = save("x.txt", (X.T if seed % 2 else X).to_csv(sep=delimiter, decimal=decimal))
    assert_array_equal(read_expression(file, samples=X.index), values)


def test_sample_names_decide_the_orientation_against_every_other_sign(save):
    file = save("x.csv", "gene,a,b\nx,1,2\ny,3,4\nz,5,6\n")
    assert list(read_expression(file).index) == ["a", "b"]
    assert list(read_expression(file, samples=["X", "z "]).index) == ["x", "y", "z"]
    assert list(read_expression(file, orientation="samples-in-rows").index) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("8.5", "low"), r"x.csv: Line 4 \(01005\), column s2, has 'low'"),
        (TABLE.replace("8.5", "-Inf"), "Line 4.*infinite"),
        (TABLE.replace("8.5", "8,5"), "Line 4 has 5 cells, but the header has 4"),
        (TABLE[:-6], "Line 5 has 3 cells.*cut off"),
        (TABLE.replace("s3", "s1"), "more than once: s1"),
        ("gene\ta\tb\nx\t1,234\t12\ny\t5\t2,500\n", "decimals or thousands"),
        ("gene;a;b\nx;1,5;1.234\ny;5,25;2\n", "one kind of decimal mark"),
        ("x,1.5,2.5\ny,3.5,4.5\n", "Add a header"),
        ("gene,a,b\n", "no rows"),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "first column, a, holds values"),
        ("gene,a,b\nx,1\ny,1,2,3\nz,1,2\nw,1,2\n", "Line 2 has 2 cells"),
        ("", "empty"),
        (TABLE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(save, text, message):
    with pytest.raises(InputError, match=message):
        read_expression(save("x.csv", text))


def test_names_that_became_dates_are_named_and_never_merged(save):
    X = read_expression(save("x.csv", "gene,a,b\n1-Mar,1,2\n2-Sep,3,4\n1-Mar,5,6\nMARCH2,7,8\nSEPT9,1,1\n"))
    assert list(X.columns) == ["1-Mar", "2-Sep", "1-Mar (2)", "MARCH2", "SEPT9"]
    assert [change.names for change in X.attrs["changes"]] == [("1-Mar", "2-Sep", "1-Mar")]


PROBES = "probe,a,b\np1,1,2\np2,3,NA\np3,5,6\np4,7,8\np5,9,9\nP6 ,4,4\np7,0,0\np8,2,2\n"


@pytest.mark.parametrize("header", ["", "id\tgene\n", "Probe Set ID\tGene Symbol\n"])
def test_probes_are_averaged_and_ambiguous_ones_dropped(save, header):
    pairs = "p1\tA\np2\tA\np3\tB /// C\np4\tB///C\np5\t---\np6\tNAT1 /// NAT1\np7\tD\np7\tE\n"
    X = read_expression(save("x.csv", PROBES), annotation=save("a.chip", header + pairs))
    assert X.to_dict("list") == {"A": [2, 2], "NAT1": [4, 4]}
    assert {reason: change.names for reason, change in reasons(X).items()} == {
        "the identifier names no gene": ("p5", "p8"),
        "the identifier names several genes": ("p3", "p4", "p7"),
        "the mean of several probes or rows": ("A",),
    }


def test_repeated_symbols_follow_the_same_rule_but_letter_case_keeps_genes_apart(save):
    X = read_expression(save("x.csv", "gene,a,b\nA,1,2\nA ,3,6\na,5,5\nB///C,7,8\n__no_feature,9,9\n"))
    assert X.to_dict("list") == {"A": [2, 4], "a": [5, 5]}


def test_annotation_finds_its_columns_and_ignores_ensembl_versions(save):
    table = save("a.csv", "symbol,about,ensembl_gene_id\nTP53,x,ENSG00000141510\n")
    X = read_expression(save("x.csv", "gene,a,b\nENSG00000141510.17,1,2\n"), annotation=table)
    assert list(X.columns) == ["TP53"]


def test_the_wrong_annotation_is_refused(save):
    with pytest.raises(InputError, match=r"a.tsv.*Illumina probes.*Affymetrix probes"):
        read_expression(
            save("x.csv", "probe,a,b\n1_at,1,2\n"), annotation=save("a.tsv", "ILMN_1\tA\nILMN_2\tB\n")
        )


FORMATS = {
    "a.gct": examples.GCT_12,
    "b.gct": examples.GCT_13,
    "matrix.txt.gz": examples.SERIES_MATRIX,
    "gds.soft": examples.DATA_SET,
    "family.soft": examples.soft_series(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats(save, name):
    X = read_expression(save(name, FORMATS[name]), annotation=save("gpl.txt", examples.PLATFORM))
    assert list(X.columns) == ["TP53", "EGFR"]
    assert_array_equal(X, [[1.5, 4], [2, np.nan], [3, 6]])


@pytest.mark.parametrize("name", ["b.gct", "gds.soft", "family.soft"])
def test_a_file_that_names_its_genes_is_its_own_annotation(save, name):
    file = save(name, FORMATS[name])
    assert list(read_expression(file, annotation=file).columns) == ["TP53", "EGFR"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_at_any_line_is_never_a_smaller_study(save, name):
    lines = FORMATS[name].splitlines(keepends=True)
    for kept in range(len(lines)):
        with pytest.raises(InputError):
            read_expression(save(name, "".join(lines[:kept])))


def test_a_cut_gzip_file_is_refused(save):
    file = save("x.csv.gz", TABLE)
    file.write_bytes(file.read_bytes()[:-10])
    with pytest.raises(InputError, match="cut off"):
        read_expression(file)


def test_an_empty_series_points_to_its_supplementary_files_and_still_gives_outcomes(save):
    file = save("m.txt", examples.EMPTY_SERIES_MATRIX)
    with pytest.raises(InputError, match=r"supplementary files.*GSE1_counts"):
        read_expression(file)
    assert list(read_outcome(file, "state")) == ["tumor", "normal", "tumor"]


def test_several_platforms_need_a_choice(save):
    file = save("family.soft", examples.soft_series(["GPL96", "GPL97", "GPL96"]))
    with pytest.raises(InputError, match=r"GPL96 \(2 samples\), GPL97 \(1 samples\). Which"):
        read_expression(file)
    assert list(read_expression(file, platform="GPL96").index) == ["GSM1", "GSM3"]


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, store):
    values = np.array([[0, 1.5], [2, 0], [0, 4]], np.float32)
    with warnings.catch_warnings(action="ignore"):
        obs = pd.DataFrame({"type": pd.Categorical(["B", None, "T"])}, pd.Index(list("abc"), dtype=object))
        var = pd.DataFrame(index=pd.Index(["CD4", "CD19"], dtype=object))
        with anndata.settings.override(allow_write_nullable_strings=True):
            anndata.AnnData(store(values), obs, var).write_h5ad(tmp_path / "x.h5ad")
    assert_array_equal(read_expression(tmp_path / "x.h5ad"), values)
    assert read_outcome(tmp_path / "x.h5ad", "type").dropna().to_dict() == {"a": "B", "c": "T"}


def test_log2_counts_what_it_raised_and_comes_before_averaging(save):
    file = save("x.csv", "gene,a,b\nA,-5,8\nA,64,32\nB,NA,2\n")
    X = read_expression(file, transform="log2", floor=4)
    assert_array_equal(X, [[4, np.nan], [4, 2]])
    assert reasons(X)["below the floor of 4, so raised to it before log2"].count == 2


def test_log_cpm_uses_the_depth_of_the_whole_sample(save):
    X = read_expression(save("x.csv", "gene,a,b\np,1,0\nq,3,9\n"), transform="log-cpm", annotation={"p": "A"})
    assert_allclose(X["A"], [np.log2(250_001), 0])


@pytest.mark.parametrize("name", ["log2", "log-cpm", "none"])
def test_a_saved_transform_treats_new_samples_alike(name):
    values = np.random.default_rng(0).poisson(3, (6, 20)).astype(float)
    saved = json.loads(json.dumps(asdict(Transform(name))))
    assert_array_equal(Transform(**saved).apply(values[4:])[0], Transform(name).apply(values)[0][4:])


def test_scales_are_recognised():
    rng = np.random.default_rng(0)
    logs = rng.normal(7, 2, (20, 200))
    assert scale_of(rng.poisson(2**logs).astype(float)) == "counts"
    assert scale_of(rng.negative_binomial(0.2, 0.2, logs.shape).astype(float)) == "counts"
    assert scale_of(2**logs - 100) == "unlogged intensities"
    for fine in (
        logs,
        logs.round(),
        logs - 7,
        rng.normal(100, 15, logs.shape),
        rng.integers(0, 3, logs.shape) * 1.0,
    ):
        assert scale_of(fine) == "logged or standardised values"


@pytest.mark.parametrize("what", ["samples", "genes", "bytes when unpacked"])
def test_limits(save, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, 2)
    with pytest.raises(InputError, match=f"limit of 2 {what}"):
        read_expression(save("x.csv.gz", TABLE))


def test_a_matrix_too_large_for_memory_is_refused_from_its_header(save):
    with pytest.raises(InputError, match="GB of memory"):
        read_expression(save("x.gct", "#1.2\n2000000\t900000\nName\tDescription\ta\n"))


@pytest.mark.parametrize("row", [3, 700, 1499])
def test_an_error_after_plain_stretches_and_blank_lines_names_its_line(save, monkeypatch, row):
    monkeypatch.setattr(lines, "_PIECE", 300)
    monkeypatch.setattr(lines, "_SMALL_PIECE", 100)
    rows = [f'"g{at}",1.5,{"oops" if at == row else 2}\n' + "\n" * (at % 400 == 0) for at in range(1500)]
    text = "gene,a,b\n" + "".join(rows)
    number = text[: text.index("oops")].count("\n") + 1
    with pytest.raises(InputError, match=rf"Line {number} \(g{row}\), column b"):
        read_expression(save("x.csv", text))


def test_padded_comments_and_end_markers_are_not_rows(save):
    assert read_expression(save("x.csv", examples.TABLE + "# batch 2,,,\n")).shape == (3, 4)
    padded = examples.SERIES_MATRIX.replace("table_end", "table_end\t\t\t")
    assert read_expression(save("series.txt", padded)).shape == (3, 2)


def test_two_spaces_do_not_make_a_gap(save):
    with pytest.raises(InputError, match="Line 3 has 3 cells"):
        read_expression(save("x.txt", "gene a b c\nA 1 2 3\nB 1  2\nC 1 2 3\nD 1 2 4\n"))
