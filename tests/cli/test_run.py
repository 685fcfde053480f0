import hashlib
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import ttest_ind

import genesift as gs
from genesift.cli.estimators import build_estimator
from genesift.cli.inputs import load_inputs
from genesift.cli.options import InputOptions
from genesift.io import limits
from genesift.methods import DEFAULT_METHOD, METHODS
from genesift.notices import warn

RUN = "run x.csv --samples s.csv --outcome class --out out"
T_TEST = f"{RUN} --method t-test"
pytestmark = pytest.mark.usefixtures("study")


def test_a_result_folder(command, study):
    X, samples = study
    reply = command(f"{T_TEST} --genes 2")
    assert reply.status == 0
    ill = samples["class"] == "cancer"
    np.testing.assert_allclose(
        reply.genes.loc[X.columns, "t"], ttest_ind(X[ill], X[~ill]).statistic, rtol=1e-6
    )
    assert list(reply.genes.columns[:3]) == ["rank", "score", "selected"]
    assert list(reply.genes.index[reply.genes["selected"]]) == ["G0", "G1"]
    assert set(reply.genes["positive_class"]) == {reply.record["positive_class"]} == {"cancer"}
    assert "cancer (15) is the positive class" in reply.out
    assert (
        reply.record["checksums"]["samples"]["sha256"]
        == hashlib.sha256(Path("s.csv").read_bytes()).hexdigest()
    )


def test_the_positive_class_sets_the_sign(command):
    reply = command(f"{T_TEST} --positive Normal")
    assert reply.genes.loc["G0", "t"] < 0
    assert set(reply.genes["positive_class"]) == {"normal"}


def test_order_orientation_and_way_of_saving_do_not_matter(command, study):
    X, samples = study
    expected = command(T_TEST).genes
    X.sample(frac=1, random_state=0).T.iloc[::-1].to_csv("x.csv", sep=";", decimal=",")
    shuffled = samples.sample(frac=1, random_state=1).rename(index=str.upper)
    shuffled.assign(array=shuffled.index).set_index("site").to_excel("s.xlsx")
    pd.testing.assert_frame_equal(command(f"{T_TEST} --force --samples s.xlsx").genes, expected)


def test_an_outcome_inside_the_table_is_not_a_gene(command, study):
    X, samples = study
    expected = command(T_TEST).genes["t"]
    X.assign(ill=(samples["class"] == "cancer") * 1, site=samples["site"]).to_csv("x.csv")
    reply = command("run x.csv --outcome ill --method t-test --out out --force")
    pd.testing.assert_series_equal(reply.genes["t"], expected)
    reply = command("run x.csv --samples x.csv --outcome ILL --method t-test --out out --force")
    pd.testing.assert_series_equal(reply.genes["t"], expected)


def test_cls_labels_go_by_position_and_settle_the_orientation(command, study):
    study[0].T.rename_axis("sample").to_csv("x.csv")
    Path("s.cls").write_text("30 2 1\n# cancer normal\n" + "1 0 " * 15)
    assert command("run x.csv --samples s.cls --method t-test --out out").genes.loc["G0", "t"] > 5


def test_everything_dropped_or_filled_is_counted_and_named(command, study):
    X, samples = study
    X.loc["s5", "G3"], X["G4"], samples.loc["s2", "class"] = np.nan, 1.0, None
    X.loc["s7"] = np.nan
    X.drop("s0").to_csv("x.csv")
    samples.drop("s1").to_csv("s.csv")
    reply = command(f"{T_TEST} --subset site=a --subset site=B --network n.csv --only-network-genes")
    assert reply.changed("no expression values") == ["s0"]
    assert reply.changed("not in the sample table") == ["s1"]
    assert reply.changed("no outcome") == ["s2"]
    assert reply.changed("not in the subset") == list(X.index[20:])
    assert reply.changed("not in the network") == ["G9", "G10", "G11"]
    assert reply.changed("missing, so set to the mean of the other samples") == ["G3"]
    assert (reply.record["n_samples"], len(reply.genes), reply.genes.index[-1]) == (16, 9, "G4")
    assert "cancer (8) is the positive class, against normal (8)" in reply.out
    assert "1 sample dropped: no outcome (s2)" in reply.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--samples absent.csv", "absent.csv: No such file"),
        ("--outcome stage", "s.csv: It has no column 'stage'"),
        ("--outcome site", r"3 classes: a \(10\).*--positive"),
        ("--outcome size", "needs two classes"),
        ("--subset class=cancer", "only one class"),
        ("--subset site", "NAME=VALUE"),
        ("--method forest", "no method 'forest'"),
        ("--method svm-edge", "needs --network"),
        ("--network n.csv", "cannot use --network"),
        ("--only-network-genes", "needs --network"),
        ("--chains 2", "cannot use --chains"),
        ("--covariate size", "cannot use --covariate"),
        ("--group patient", "cannot use --group"),
        ("--method svm-l1 --center G0", "cannot use --center"),
        ("--method svm-l1 --set penalty=l2", "cannot use --set penalty"),
        ("--method lasso --set strength=2", "cannot use --set strength"),
        ("--set colour=red", "cannot use --set colour"),
        ("--genes 2 --set n_genes=3", "clashes with --genes"),
        ("--genes 0", "n_genes"),
        ("--floor 2", "--transform log2"),
        ("--transform sqrt", "log2, log-cpm or none"),
        ("--out s.csv --force", "is a file"),
    ],
)
def test_bad_input_gives_one_message_and_no_folder(command, options, message):
    reply = command(f"{T_TEST} {options}")
    assert (reply.status, reply.out, reply.err.count("Error:")) == (2, "", 1)
    assert re.search(message, reply.err)
    assert not Path("out").exists()


def test_no_sample_in_common_shows_names_from_each_side(command, study):
    study[1].add_prefix("patient_", axis=0).to_csv("s.csv")
    reply = command(T_TEST)
    assert reply.status == 2
    assert re.search("s.csv: It has no sample in common.*patient_s0.*has s0, s1", reply.err)


def test_no_gene_in_common_says_what_the_identifiers_look_like(command):
    Path("n.csv").write_text("7157,4193\n7157,1956\n")
    reply = command(f"{RUN} --network n.csv")
    assert reply.status == 2
    assert all(text in reply.err for text in ("Entrez ids (7157", "gene symbols (G0", "--network-annotation"))


def test_counts_stop_the_run_until_a_transform_is_chosen(command, study):
    np.round(2 ** study[0]).to_csv("x.csv")
    refusal = command(T_TEST)
    assert refusal.status == 2
    assert "look like counts" in refusal.err and "--transform log-cpm" in refusal.err
    assert command(f"{T_TEST} --transform none").status == 0
    reply = command(f"{T_TEST} --force --transform log2 --floor 10")
    assert reply.record["transform"] == {"name": "log2", "floor": 10}
    assert reply.record["warnings"] == []


def test_taking_the_logarithm_twice_is_warned_of_even_when_quiet(command):
    reply = command(f"{T_TEST} --transform log2 --quiet")
    assert (reply.out, reply.err) == ("", f"Warning: {reply.record['warnings'][0]}\n")
    assert "logged already" in reply.err


def test_an_earlier_result_stops_the_run_before_anything_is_read(command):
    command(T_TEST)
    Path("x.csv").unlink()
    assert "--force" in command(T_TEST).err


def test_a_job_too_large_for_memory_is_refused_before_the_fit(command, monkeypatch):
    monkeypatch.setattr(limits, "machine_memory", lambda: 10_000)
    reply = command(T_TEST)
    assert reply.status == 2
    assert "The method t-test on 30 samples and 12 genes needs" in reply.err and "Fitting" not in reply.err


def test_a_fit_that_has_not_converged_says_so_everywhere(command, monkeypatch):
    def details(self):
        warn("It has not converged.")
        return {"selection": "none", "converged": np.False_}

    monkeypatch.setattr(gs.TTestSelector, "details", details)
    reply = command(T_TEST)
    assert "NOT CONVERGED" in reply.out
    assert (reply.record["converged"], reply.record["warnings"]) == (False, ["It has not converged."])


def test_survival_and_covariates_reach_the_estimator_by_name(study):
    options = InputOptions(Path("x.csv"), Path("s.csv"), "size", event="died", covariate=["Site", "patient"])
    inputs = load_inputs(options)
    assert inputs.covariates == list(inputs.X.columns[-2:]) == ["site", "patient"]
    assert list(inputs.X["site"]) == list(study[1]["site"])
    assert inputs.outcome.y.to_dict("list") == {
        "time": list(study[1]["size"]),
        "event": list(study[1]["died"]),
    }


@pytest.mark.parametrize("name", METHODS)
def test_every_method_builds_a_valid_estimator(name):
    inputs = load_inputs(InputOptions(Path("x.csv"), Path("s.csv"), "class", network=Path("n.csv")))
    parameters = build_estimator(name, inputs, {}, seed=7, progress=False).get_params()
    assert (parameters.get("network") is not None) == (METHODS[name].network != "unused")
    assert parameters.get("random_state", 7) == 7


def test_the_default_method_works_with_or_without_a_network():
    assert METHODS[DEFAULT_METHOD].network == "optional"


def test_a_method_with_groups_and_tables_of_its_own(command):
    reply = command(f"{RUN} --method bayes-error --group patient --set fdr=0.2")
    assert reply.record["parameters"]["fdr"] == 0.2
    assert reply.genes.index[0] == "G0"
    assert Path("out/pairs.csv").read_text().startswith("gene_a,gene_b")


def test_an_svm(command):
    reply = command(f"{RUN} --method svm-tree --network n.csv --center G0 --set alphas=[0.1,0.02] --set cv=2")
    assert reply.status == 0
    assert reply.genes.index[0] in ("G0", "G1")


def test_a_bayesian_run(command):
    reply = command(
        f"{RUN} --outcome size --network n.csv --chains 2 --draws 100 --warmup 100 --interval 0.5"
    )
    assert (reply.status, reply.record["method"], reply.genes.index[0]) == (0, "modules", "G0")
    with xr.open_datatree("out/posterior.nc", engine="h5netcdf") as posterior:
        assert posterior["posterior"]["beta"].shape == (2, 100, 12)
    assert ("NOT CONVERGED" in reply.out) == (reply.record["converged"] is False)


def test_demo(command):
    reply = command("demo --out out --chains 2 --draws 100 --warmup 100")
    found = (reply.genes.loc[reply.record["true_genes"], "rank"] <= 44).sum()
    assert f"Found {found} of the 44 true genes" in reply.out
    assert found > 30


def test_help_imports_nothing_heavy_and_the_command_sets_the_compilation_cache(monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    script = (
        "import os, sys; from genesift.cli import main; assert main(['run', '--help']) == 0;"
        "assert not {'jax', 'sklearn', 'pandas', 'numpy'} & set(sys.modules);"
        "assert 'genesift' in os.environ['JAX_COMPILATION_CACHE_DIR']"
    )
    assert "--only-network-genes" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_the_fit_and_leaves_nothing():
    script = (
        "import signal, sys, threading, genesift as gs; from genesift.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "gs.TTestSelector.fit = lambda *_: print('fitting', flush=True) or threading.Event().wait();"
        "sys.exit(main(sys.argv[1:]))"
    )
    before = set(Path().iterdir())
    arguments = [sys.executable, "-c", script, *T_TEST.split(), "--quiet"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "fitting\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "Interrupted."
        finally:
            process.kill()
    assert (process.returncode, set(Path().iterdir())) == (130, before)


@pytest.mark.parametrize(
    ("words", "positive", "marker"),
    [
        (
            "Leukemia_hgu95av2.gct --samples Leukemia.cls "
            "--annotation Human_AFFY_HG_U95_MSigDB_7_0_final.chip "
            "--transform log2 --floor 20 --network c2.cp.kegg.v7.5.1.symbols.gmt --only-network-genes",
            "AML",
            "DNTT",
        ),
        (
            "GDS507.soft.gz --outcome disease~state --annotation GPL97.annot.gz --transform log2 "
            "--network string.tsv.gz --only-network-genes",
            "RCC",
            "EGLN3",
        ),
        ("10x_pbmc68k_reduced.h5ad --outcome bulk_labels --positive CD19+~B", "CD19+ B", "CD79A"),
    ],
)
def test_public_studies_run_from_their_files(command, shared_data, words, positive, marker):
    files = {file.name: file for file in shared_data.glob("*/*")}
    arguments = [files.get(word, word.replace("~", " ")) for word in words.split()]
    reply = command("run --method t-test --out out", *arguments)
    assert reply.record["positive_class"] == positive
    assert reply.genes.loc[marker, "rank"] < 0.05 * len(reply.genes)


def test_the_methods_paragraph_does_not_call_floored_values_missing(command, study):
    (2 ** (study[0] - 7)).rename_axis("sample").to_csv("x.csv")
    assert command(f"{T_TEST} --transform log2").status == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "after values below 1 were raised to it" in page
    assert "Missing values were replaced" not in page


def test_class_weights_go_by_the_labels(command):
    svm = f"{RUN} --method svm-l1 --set alphas=[0.1] --set"
    reply = command(svm, 'class_weight={"Cancer": 3}')
    assert reply.record["parameters"]["class_weight"] == {"True": 3}
    for setting in ['class_weight={"ill": 3}', 'class_weight={"cancer": "a"}', "cv=[1,2]", 'alphas=["a"]']:
        reply = command(f"{RUN} --force --method svm-l1 --set", setting)
        assert (reply.status, f"--set {setting.partition('=')[0]}" in reply.err) == (2, True)


@pytest.mark.parametrize("covariate", ["died", "size"])
def test_neither_the_event_nor_the_time_can_be_a_covariate(command, covariate):
    reply = command(
        f"run x.csv --samples s.csv --outcome SIZE --event died --covariate {covariate} --out out"
    )
    assert (reply.status, "cannot be a covariate" in reply.err) == (2, True)


def test_stored_results_name_the_users_classes(command, study):
    start = "run x.csv --samples s.csv --outcome died --positive False --out out --force"
    assert command(f"{start} --method lasso --chains 1 --draws 20").status == 0
    with xr.open_datatree("out/posterior.nc") as tree:
        assert tree.attrs["positive_class"] == tree["posterior"].attrs["positive_class"] == "False"
    details = command(f"{start} --method bayes-error").record["details"]
    assert details["correlation_classes"] == {"r_0": "True", "r_1": "False"}


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ("--chains 1 --draws 20", "prior over single genes.", "network neighbours"),
        ("--method fused --chains 1 --draws 20", "order of the genes in the file", "The gene network is"),
        ("--method t-test --network n.csv --only-network-genes", "Only genes in the", "The gene network is"),
    ],
)
def test_the_report_claims_no_network_that_was_not_used(command, study, options, said, unsaid):
    assert command(f"run x.csv --samples s.csv --outcome class {options} --out out").status == 0
    page = Path("out/report.html").read_text()
    assert said in page
    assert unsaid not in page
