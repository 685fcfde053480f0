import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genesift.evaluation import folds
from genesift.io.alignment import read_study
from genesift.notices import warn

FILES = "x.csv --samples s.csv"


def test_evaluate_writes_scores_and_predictions_under_the_labels(command, study):
    reply = command(
        f"evaluate {FILES} --outcome class --network n.csv --method svm-edge --method t-test --set alphas=3 "
        "--group patient --folds 3 --controls --out out"
    )
    assert reply.status == 0, reply.err
    scores = pd.read_csv("out/scores.csv", index_col="method")
    assert {"svm-edge", "t-test", "tuned elastic net", "svm-edge: no network"} <= set(scores.index)
    assert scores.loc["t-test", "auc_lower"] < 0.9 < scores.loc["t-test", "auc"]
    predictions = pd.read_csv("out/predictions.csv").query("method == 't-test'").set_index("sample")
    assert predictions["observed"].to_dict() == study[1]["class"].to_dict()
    assert (predictions["fold"].groupby(study[1]["patient"]).nunique() == 1).all()
    assert reply.record["verdicts"][0] in reply.out
    assert not list(Path().glob(".out*"))


def test_evaluate_says_which_methods_ignore_the_covariates(command, study):
    methods = "--method lasso --method t-test --chains 1 --draws 20 --folds 2"
    reply = command(f"evaluate {FILES} --outcome class --covariate size {methods} --out out")
    assert "t-test does not allow for the covariates" in reply.out
    assert "lasso does not" not in reply.out
    assert "allows for size, except in “t-test”" in Path("out/report.html").read_text()


def test_a_control_that_did_not_converge_is_on_record(command, study, monkeypatch):
    def weaken(estimator, control, *_):
        if control:
            warn("The fit did not converge.")
            warn("No gene is selected.")

    monkeypatch.setattr(folds, "weaken", weaken)
    reply = command(f"evaluate {FILES} --outcome class --method t-test --folds 2 --controls --out out")
    assert reply.record["converged"] is False
    assert reply.record["warnings"] == [
        "t-test: shuffled outcomes, in 2 of 2 folds: The fit did not converge."
    ]
    assert "Not converged" in Path("out/report.html").read_text()


def test_evaluate_on_a_fixed_test_set(command, study):
    assert command(f"evaluate {FILES} --outcome class --method t-test --test site=c --out out").status == 0
    assert set(pd.read_csv("out/predictions.csv")["sample"]) == set(study[1].index[20:])
    reply = command(f"evaluate {FILES} --outcome class --method t-test --folds many --out other")
    assert (reply.status, "folds must be" in reply.err) == (2, True)


def test_predict_repeats_the_transform_and_the_probe_rule(command, study):
    X, samples = study
    probes = pd.concat([2 ** (X + 1).add_suffix("_a_at"), 2 ** (X - 1).add_suffix("_b_at")], axis=1)
    probes.rename_axis("sample").to_csv("probes.csv")
    pd.DataFrame({"probe": probes.columns, "symbol": [*X.columns] * 2}).to_csv("a.csv", index=False)
    probes.T.iloc[::-1].to_csv("turned.csv")
    options = "--outcome class --method t-test --annotation a.csv --transform log2 --out out"
    assert command(f"run probes.csv --samples s.csv {options}").status == 0
    assert command("predict out turned.csv --out p.csv").status == 0
    reply = command("predict out x.csv --out q.csv")
    assert (reply.status, "--transform none" in reply.err, Path("q.csv").exists()) == (2, True, False)
    assert command("predict out x.csv --transform none --out q.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), pd.read_csv("q.csv"))
    assert pd.read_csv("p.csv")["prediction"].tolist() == samples["class"].tolist()
    assert "exists" in command("predict out turned.csv --out p.csv").err
    assert "is an input" in command("predict out turned.csv --out turned.csv --force").err

    probes.drop(columns="G0_b_at").to_csv("filtered.csv")
    reply = command("predict out filtered.csv --out r.csv")
    assert (reply.status, "other probes than training averaged for G0" in reply.err) == (2, True)
    reply = command("predict out filtered.csv --annotation a.csv --out r.csv")
    assert (reply.status, "shifts their values" in reply.err) == (0, True)


def test_a_bayesian_signature_with_a_covariate_needs_no_jax(command, study):
    options = "--outcome size --covariate site --method lasso --chains 1 --draws 50 --out out"
    assert command(f"run {FILES} {options}").status == 0
    assert "needs the covariate site" in command("predict out x.csv --out p.csv").err
    code = "import sys; from genesift.cli import main; sys.exit(main(sys.argv[1:]) or 'jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *f"predict out {FILES} --out p.csv".split()], check=True)
    table = pd.read_csv("p.csv")
    assert np.corrcoef(table["prediction"], study[1]["size"])[0, 1] > 0.9
    assert table["prediction"].between(table["lower"], table["upper"]).all()


def test_golubs_training_split_predicts_its_test_split(command, shared_data):
    folder = shared_data / "expression" / "golub_leukemia"
    files = folder / "expression.csv.gz", "--samples", folder / "samples.csv"
    assert (
        command("run --outcome class --subset split=train --method bayes-error --out out", *files).status == 0
    )
    assert command("predict out --subset split=test --out p.csv", *files).status == 0
    predicted = pd.read_csv("p.csv", index_col="sample")["prediction"]
    truth = pd.read_csv(folder / "samples.csv", index_col="sample")["class"][predicted.index]
    assert len(predicted) == 34
    assert (predicted == truth).mean() > 0.8


def test_a_gene_stays_beside_classes_of_its_name(command, study):
    samples = study[1].rename(columns={"class": "G0", "size": "G5"})
    samples.to_csv("s.csv")
    assert command(f"run {FILES} --outcome G0 --method t-test --out out").genes.index[0] == "G0"
    assert command("predict out x.csv --out p.csv").status == 0
    assert pd.read_csv("p.csv")["prediction"].tolist() == samples["G0"].tolist()
    # A number of the same name could be the outcome itself.
    matrix = read_study(Path("x.csv"), Path("s.csv"), "G5")[0]
    assert "G5" not in matrix.columns


def test_evaluate_records_gaps_and_edges_and_leaves_nothing_after_an_error(command, study):
    X = study[0].drop(columns="G8")
    X.iloc[0, 3] = np.nan
    X.rename_axis("sample").to_csv("x.csv")
    start = f"evaluate {FILES} --outcome class --network n.csv --method svm-edge --set alphas=2 --folds 2"
    assert command(f"{start} --jobs 0 --out out").status == 2
    assert not list(Path().glob(".out*"))
    changes = command(f"{start} --out out").record["inputs"]
    found = {(change["subject"], change["action"], change["count"]) for change in changes}
    assert found == {("values", "filled", 1), ("edges", "dropped", 1), ("genes", "dropped", 3)}


def test_a_category_stays_one_when_its_new_values_all_look_like_numbers(command, study):
    study[1].assign(grade=["1", "2", "unknown"] * 10).to_csv("s.csv")
    options = "--outcome size --covariate grade --method lasso --chains 1 --draws 50 --out out"
    assert command(f"run {FILES} {options}").status == 0
    assert command(f"predict out {FILES} --out p.csv").status == 0
    study[1].assign(grade=["1", "2", ""] * 10).to_csv("s.csv")
    assert command(f"predict out {FILES} --out q.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("p.csv")[::3], pd.read_csv("q.csv")[::3])


@pytest.mark.parametrize(
    "words",
    [
        "evaluate --method bayes-error --set permutations=9",
        "evaluate --set max_draws=99",
        "run --draws 50 --set max_draws=99",
    ],
)
def test_a_setting_that_would_be_overridden_is_refused(command, study, words):
    reply = command(f"{words} x.csv --samples s.csv --outcome class --out out")
    assert reply.status == 2
    assert "Leave out" in reply.err
