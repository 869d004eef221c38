"""`bagging-lab predict`, and the model that `analyze` saves for it."""

import json
import re
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze, load_model
from bagging_core.cli import main
from bagging_core.predictor.saved.archive import VERSION
from tests.support.clinic import new_visits, visits
from tests.support.dashboard import ROOT
from tests.support.uploads import semicolons

ANALYZE = "analyze old.csv --target relapse --group patient --no-time --members 5"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside old.csv and new.csv; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    Path("old.csv").write_bytes(semicolons(visits("relapse")))
    Path("new.csv").write_bytes(semicolons(new_visits("relapse")))
    return lambda command: (main(command.split()), *capsys.readouterr())


def test_a_saved_model_writes_what_the_analysis_wrote(run):
    both = "--reasons 2 --output {0}.csv --ranked {0}-ranked.csv --json --quiet"
    first = f"{ANALYZE} --budget 9 --save-model a.model --predict new.csv {both.format('a')}"
    status, analysed, errors = run(first)
    assert (status, errors) == (0, "")
    Path("old.csv").unlink()
    printed = json.loads(run(f"predict a.model new.csv {both.format('b')}")[1])
    for name in (".csv", "-ranked.csv"):
        assert Path(f"b{name}").read_bytes() == Path(f"a{name}").read_bytes()

    rows = pd.read_csv("b.csv", sep=";", decimal=",")
    assert rows["selected"].sum() == 9 and rows["reason_2"].notna().any()
    assert pd.read_csv("b-ranked.csv", sep=";")["rank"].tolist() == list(range(1, 51))
    assert printed["rows"] == 50
    assert printed["score"] == np.mean(
        (rows["probability_yes"] > 0.5) == (rows["relapse"] == "yes")
    )
    assert {"doctor", "weight"} <= {warning["column"] for warning in printed["warnings"]}
    said = [*(warning["message"] for warning in printed["warnings"]), *printed["notes"]]
    assert said == [x for x in json.loads(analysed)["prediction_notes"][1:] if "promised" not in x]

    new_visits("relapse").drop(columns="relapse").to_csv("bare.csv", index=False)
    assert json.loads(run("predict a.model bare.csv --output c.xlsx --json")[1])["score"] is None
    assert (
        pd.read_excel("c.xlsx", engine="openpyxl")["selected"].astype(str).tolist()
        == rows["selected"].astype(str).tolist()
    )
    text = run("predict a.model new.csv --output c.csv")[1]
    assert all(x in text for x in ('5 trees. It predicts "relapse"', "Predicted 50 rows", said[0]))


def test_leaks_return_only_when_all_are_asked_for(run):
    frame = pd.DataFrame(np.random.default_rng(0).integers(99, size=(200, 3)), columns=list("abc"))
    frame.to_csv("sums.csv", index=False)
    analyze(frame.assign(y=frame.a + frame.b), members=5).save_model("a.model")
    command = "predict a.model sums.csv --output out.csv"
    assert 'without "a" and "b"' in " ".join(run(command)[1].split())
    assert pd.read_csv("out.csv")["prediction"].corr(frame.a + frame.b) < 0.9
    assert run(f"{command} --use a b")[0] == 0
    assert pd.read_csv("out.csv")["prediction"].corr(frame.a + frame.b) > 0.99
    assert "together or not at all" in run(f"{command} --use a")[2]


def test_mistakes_get_a_message_and_leave_the_output_alone(run):
    errors = run(f"{ANALYZE} --learner neighbours --save-model a.model --json")[2]
    assert "holds training rows, which an ensemble of" in errors
    Path("cut.model").write_bytes(Path("a.model").read_bytes()[:-30])
    Path("few.csv").write_text("ward,dose\nnorth,1\n")
    Path("out.csv").write_text("earlier")
    for command, cause in {
        "predict a.model new.csv": "--output OUT.csv",
        "predict a.model --output out.csv": "required: NEW",
        "predict new.csv a.model --output out.csv": "not a model",
        "predict cut.model new.csv --output out.csv": "cut short",
        "predict none.model new.csv --output out.csv": "none.model cannot be read",
        "predict a.model few.csv --output out.csv": 'lack 3 columns that the model needs: "doctor"',
        "predict a.model new.csv --output a.model": "would overwrite an input",
        "predict a.model new.csv --ranked out.csv --positive maybe": 'no class "maybe"',
        "predict a.model new.csv --output out.csv --reasons -1": "number of reasons",
        f"{ANALYZE} --save-model old.csv": "would overwrite an input",
    }.items():
        status, output, errors = run(command)
        assert (status, output) == (2, "") and cause in errors, errors
    assert Path("out.csv").read_text() == "earlier"


def test_many_rows_are_written_a_batch_at_a_time_with_progress(run, monkeypatch):
    x = np.arange(40_000) % 400
    frame = pd.DataFrame({"x": x / 4, "kind": [f"k{k}" for k in x // 10]})
    analyze(frame[:800], "kind", members=3).save_model("a.model")
    frame[["x"]].to_csv("many.csv", index=False)
    whole = load_model("a.model").predict("many.csv")
    monkeypatch.setattr("bagging_core.engine.learners.catalogue.Learner.batch_rows", 1_000)
    monkeypatch.setattr("bagging_core.terminal.screen.TERMINAL_PACE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    tracemalloc.start()
    errors = run("predict a.model many.csv --output out.csv")[2]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # All the probabilities at once would take 12.8 MB.
    assert peak < 6e6
    assert len({line for line in errors.split("\r") if line.startswith("Predicting")}) > 20
    written = pd.read_csv("out.csv")
    assert written["prediction"].tolist() == whole["prediction"].tolist()
    np.testing.assert_allclose(written.iloc[:, 2:], whole.iloc[:, 2:])


def test_predicting_with_a_mix_loads_no_library_that_only_training_needs(python, tmp_path):
    folder = ROOT / "tests" / "predictor" / "saved" / f"version-{VERSION}"
    files = [folder / "mix-cost.model", folder / "new-cost.csv", "--output", tmp_path / "out.csv"]
    imports = python("-X", "importtime", "-m", "bagging_core.cli", "predict", *files).stderr
    assert "bagging_core.predictor" in imports
    assert not re.findall(
        r"\| +(sklearn|scipy.stats|scipy.optimize|plotly|streamlit)$", imports, re.M
    )
