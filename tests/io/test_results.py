import json

import numpy as np
import pandas as pd
import pytest

from genesift import InputError
from genesift.io.results import check_folder, drafting, result_folder
from genesift.io.writers import write_csv


def write(folder, text, force=False):
    check_folder(folder, force)  # as each command does before its fit
    with result_folder(folder, force, {"gap": np.float64("nan"), "n": np.int64(1)}) as new:
        (new / f"{text}.csv").write_text(text)


def names(folder):
    return sorted(entry.name for entry in folder.iterdir())


def test_a_result_is_replaced_whole_and_only_by_force(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path / "out", "second")
    assert names(tmp_path / "out") == ["first.csv", "run.json"]
    write(tmp_path / "out", "second", force=True)
    assert (names(tmp_path), names(tmp_path / "out")) == (["out"], ["run.json", "second.csv"])
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (record["gap"], record["n"]) == (None, 1)


def test_an_interrupted_write_leaves_the_earlier_result(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(KeyboardInterrupt), result_folder(tmp_path / "out", True, {}) as new:
        (new / "half.csv").write_text("")
        raise KeyboardInterrupt
    assert (names(tmp_path), names(tmp_path / "out")) == (["out"], ["first.csv", "run.json"])


@pytest.mark.parametrize("name", ["notes.txt", "run.json"])
@pytest.mark.parametrize("beside_a_result", [False, True])
def test_force_spares_what_genesift_did_not_write(tmp_path, name, beside_a_result):
    out = tmp_path / "out"
    out.mkdir()
    if beside_a_result:
        write(out, "first")
    (out / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="not part of a genesift result"):
        write(out, "second", force=True)
    assert (out / name).read_text() == '{"mine": 1}'


def test_a_result_is_kept_beside_a_folder_that_gained_a_file_meanwhile(tmp_path):
    write(tmp_path / "out", "first")
    with (
        pytest.raises(InputError, match="new result is in") as error,
        result_folder(tmp_path / "out", True, {}) as new,
    ):
        (new / "second.csv").write_text("")
        (tmp_path / "out" / "figure.png").write_text("")
    (spare,) = tmp_path.glob("out-*")
    assert str(spare) in str(error.value)
    assert names(spare) == ["run.json", "second.csv"]
    assert names(tmp_path / "out") == ["figure.png", "first.csv", "run.json"]


def test_what_was_private_stays_private(tmp_path):
    (tmp_path / "out").mkdir(0o700)
    (tmp_path / "p.csv").touch(0o600)
    before = [path.stat().st_mode for path in sorted(tmp_path.iterdir())]
    write(tmp_path / "out", "first")
    with drafting(tmp_path / "p.csv") as draft:
        draft.write_text("new")
    assert [path.stat().st_mode for path in sorted(tmp_path.iterdir())] == before


def test_places_that_cannot_be_a_result(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for place in ("file", "file/inside", "here"):
        with pytest.raises(InputError):
            check_folder(tmp_path / place, True)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    genes = pd.Index(["=1+1", "@A", "-B", "+C", "TP53"], name="gene")
    write_csv(pd.DataFrame({"mean": -1.5, "=label": "-"}, genes), tmp_path / "genes.csv")
    lines = (tmp_path / "genes.csv").read_text().splitlines()
    assert lines[:2] == ["gene,mean,'=label", "'=1+1,-1.5,'-"]
    assert [line.partition(",")[0] for line in lines[2:]] == ["'@A", "'-B", "'+C", "TP53"]
