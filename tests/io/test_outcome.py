import re

import file_examples as examples
import numpy as np
import pandas as pd
import pytest

from genesift import InputError, read_outcome
from genesift.io.expression import read_expression
from genesift.io.outcome import contrast
from genesift.selectors.study import gather_study

SAMPLES = examples.SAMPLES
SAVED = {
    "plain": SAMPLES,
    "semicolons": SAMPLES.replace(",", ";").replace(".", ","),
    "Windows": "\ufeff" + SAMPLES.replace("\n", "\r\n"),
    "title and blank rows": "Clinic,,\n,,\n" + SAMPLES.replace("\ns2", "\n,,\ns2"),
    "R write.table": '"class" "age"\n"s1" "tumor" 61.5\n"s2" "None" 47\n"s3" "tumor" NA\n',
    "R write.csv": '"","id","class","age"\n"1","s1","tumor",61.5\n"2","s2","None",47\n"3","s3","tumor",NA\n',
    "names not first": "class,Sample ID,age\ntumor ,s1,61.5\nNone,s2,47\ntumor,s3\n",
    "note over two lines": 'sample,class,age,note\ns1,tumor,61.5,"a\nb"\ns2,None,47,\ns3,tumor,,\n',
}


@pytest.mark.parametrize("way", SAVED)
def test_a_sample_table_reads_the_same_however_it_was_saved(save, way):
    file = save("s.csv", SAVED[way])
    assert read_outcome(file, "class").to_dict() == {"s1": "tumor", "s2": "None", "s3": "tumor"}
    np.testing.assert_array_equal(read_outcome(file, "AGE"), [61.5, 47, np.nan])


def test_identifiers_stay_text(save):
    y = read_outcome(save("s.csv", "sample,site\n01005,01\nNA,02\n1005,01\n"))
    assert y.to_dict() == {"01005": "01", "NA": "02", "1005": "01"}


def test_an_accent_typed_in_two_ways_is_one_class(save):
    assert read_outcome(save("s.csv", "sample,class\na,trait\u00e9\nb,traite\u0301\n")).nunique() == 1


def test_r_leaves_out_the_header_of_the_names_even_beside_one_column(save):
    assert read_outcome(save("s.txt", "class\ns1\ta\ns2\tb\ns3\ta\n"), "class").to_dict()["s1"] == "a"


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (SAMPLES, "stage", "no column 'stage'. Its columns are: sample, class, age"),
        (SAMPLES + 's4,None,"1,052.25"\n', "age", "'1,052.25' for sample s4"),
        (SAMPLES.replace("None", '"None'), "class", "row of s2 is never closed"),
        (SAMPLES, None, "Say which column"),
        (SAMPLES + "s1,None,3\n", "class", "more than once: s1"),
        ("s,age\n" + "".join(f"s{n},{n}\n" for n in range(9)) + "x,>89\n", "age", "'>89' for sample x"),
    ],
)
def test_bad_sample_tables(save, text, column, message):
    with pytest.raises(InputError, match=message):
        read_outcome(save("s.csv", text), column)


def test_geo_characteristics_go_by_key(save):
    file = save("m.txt", examples.SERIES_MATRIX)
    assert read_outcome(file, "state").to_dict() == {"GSM1": "tumor", "GSM2": "normal", "GSM3": "tumor"}
    np.testing.assert_array_equal(read_outcome(file, "age"), [61, 47, np.nan])


@pytest.mark.parametrize("text", [examples.DATA_SET, examples.soft_series()])
def test_soft_annotations(save, text):
    assert list(read_outcome(save("x.soft", text), "state")) == ["tumor", "normal", "tumor"]


def test_gct_annotations(save):
    np.testing.assert_array_equal(read_outcome(save("x.gct", examples.GCT_13), "dose"), [1, np.nan, 2.5])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("1 0 1", "z a z"), ("0 1 0", "z a z"), ("y x y", "z a z"), ("a z a", "a z a")],
)
def test_the_first_cls_label_is_the_first_name_unless_labels_are_names(save, labels, expected):
    assert list(read_outcome(save("x.cls", f"3 2 1\n# z a\n{labels}\n"))) == expected.split()


def test_numeric_cls(save):
    assert list(read_outcome(save("x.cls", "#numeric\n#dose\n1 2.5 4\n"))) == [1, 2.5, 4]


def test_a_short_cls_file_is_refused(save):
    with pytest.raises(InputError, match="promises 3 samples"):
        read_outcome(save("x.cls", examples.CLS[:-3]))


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("cancer", "normal"),
        ("MUT", "WT"),
        ("metastasis", "none"),
        ("Yes", "no"),
        ("TRUE", "FALSE"),
        (1, 0),
        (1, -1),
        ("AD", "healthy control"),
        ("+", "-"),
        ("AML", "ALL"),
        ("Responder", "non-responder"),
        ("non-small cell lung cancer", "normal"),
        ("ER-negative tumor", "healthy"),
        ("benign tumor", "normal"),
        ("Normal-like tumor", "normal"),
        ("adenoma", "benign"),
    ],
)
def test_the_default_positive_class(positive, negative):
    chosen = contrast(pd.Series([negative, positive, negative]))
    assert (chosen.positive, chosen.negative, list(chosen.y)) == (
        str(positive),
        str(negative),
        [False, True, False],
    )


def test_one_against_the_rest_and_a_pair(save):
    file = save("s.csv", "sample,class\na,ALL\nb,AML\nc,MLL\nd,\n")
    assert read_outcome(file, positive="aml").to_dict() == {"a": False, "b": True, "c": False}
    assert read_outcome(file, negative="AML").to_dict() == {"a": True, "b": False, "c": True}
    pair = read_outcome(file, positive="ALL", negative="MLL")
    assert pair.dtype == bool
    assert pair.to_dict() == {"a": True, "c": False}
    assert [change.names for change in pair.attrs["changes"]] == [("d",), ("b",)]
    with pytest.raises(InputError, match=r"no value 'CML'. It has ALL \(1\)"):
        read_outcome(file, positive="CML")


@pytest.mark.parametrize("positive", [None, "tumor"])
@pytest.mark.parametrize("stray", ["Tumor", "tumor.", "ｔｕｍｏｒ", "tu-mor", "tu mor"])
def test_a_stray_spelling_is_never_taken_for_another_class(positive, stray):
    with pytest.raises(InputError, match=rf"tumor \(2\), normal \(1\), {stray} \(1\)"):
        contrast(pd.Series(["tumor", "normal", "tumor", stray]), positive)


def test_the_classes_in_the_rest_are_named():
    outcome = contrast(pd.Series(["ER+", "ER-", "ER-", "ER"], list("abcd")), "ER+")
    assert list(outcome.y) == [True, False, False, False]
    assert list(map(str, outcome.changes)) == ["3 samples kept: ER- (2), ER (1) count as not ER+ (b, c, d)"]


def test_survival(save):
    file = save("s.csv", "sample,days,status,code\na,5,Dead,2\nb,9,Alive,1\nc,,Dead,2\nd,4,,\n")
    expected = {"time": {"a": 5, "b": 9}, "event": {"a": True, "b": False}}
    assert read_outcome(file, "days", event="status").to_dict() == expected
    assert read_outcome(file, "days", event="code", positive=2).to_dict() == expected
    with pytest.raises(InputError, match="not clear which means an event"):
        read_outcome(file, "days", event="code")


@pytest.mark.parametrize(
    ("negative", "said"),
    [
        (None, "2 samples kept: alive (1), lost (1) count as not dead (b, c)"),
        ("alive", "1 sample dropped: in neither of the two classes (c)"),
    ],
)
def test_a_third_label_of_an_event_is_accounted_for(save, negative, said):
    file = save("s.csv", "sample,days,status\na,5,dead\nb,9,alive\nc,2,lost\nd,4,\ne,,lost\n")
    outcome = read_outcome(file, "days", event="status", positive="dead", negative=negative)
    assert list(map(str, outcome.attrs["changes"])) == ["2 samples dropped: no time or no event (d, e)", said]


def test_a_soft_series_gives_its_samples_without_values_and_on_several_platforms(save):
    text = examples.soft_series(["GPL96", "GPL97", "GPL96"])
    without_values = re.sub(r"(?s)!sample_table_begin.*?_end\n", "", text)
    for content in (text, without_values):
        assert read_outcome(save("family.soft", content), "state").tolist() == ["tumor", "normal", "tumor"]


def test_a_sample_in_two_subsets_of_one_type_keeps_both(save):
    file = save("gds.soft", examples.DATA_SET.replace("= GSM2", "= GSM2,GSM3"))
    assert read_outcome(file, "state").tolist() == ["tumor", "normal", "tumor; normal"]


def test_a_time_left_among_the_genes_is_refused_under_its_own_title(save):
    file = save("x.csv", "sample,os,dead,TP53\na,3.5,1,1\nb,4,0,2\nc,9,1,4\n")
    with pytest.raises(InputError, match="os of X is the outcome"):
        gather_study(read_expression(file), read_outcome(file, "os", event="dead"), survival=True)


def test_given_the_samples_it_finds_the_column_that_names_them(save):
    file = save("s.csv", "sample,geo,class\np1,GSM1,ill\np2,GSM2,well\np3,GSM3,ill\n")
    y = read_outcome(file, "class", positive="ill", samples=["GSM2", "GSM1"])
    assert list(y.items()) == [("GSM2", False), ("GSM1", True)]
    assert [change.names for change in y.attrs["changes"]] == [("GSM3",)]


def test_rows_without_a_name_are_counted(save):
    y = read_outcome(save("s.csv", "sample,class\na,ill\n,well\nb,well\n"), samples=["a", "b"])
    assert list(map(str, y.attrs["changes"])) == ["1 sample dropped: no name in the sample table"]
