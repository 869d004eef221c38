import csv
import json
import os
import runpy
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.cli import main
from bagging_core.engine import compiled
from bagging_core.terminal.screen import progress_line
from tests.support.files import workbook
from tests.support.traps import HOSTILE, Maker, hostile_table

MAKE = Maker(7)
FRAME = MAKE.ordinary_classes()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds data.csv; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    # A parallel run hands its terminal's width down, and text would be wrapped to it.
    monkeypatch.delenv("COLUMNS", raising=False)
    FRAME.to_csv("data.csv", index=False)

    def command(*arguments, file="data.csv", target=MAKE.target):
        status = main(["analyze", file, *(["--target", target] if target else []), *arguments])
        return status, *capsys.readouterr()

    return command


@pytest.mark.slow
def test_json_and_python_agree_with_nothing_set(run):
    status, output, errors = run("--json")
    printed = json.loads(output)
    assert status == 0 and all(line.endswith("%") for line in errors.splitlines())
    assert printed == analyze("data.csv", MAKE.target).to_dict()
    assert printed["scores"] == analyze(FRAME, MAKE.target).to_dict()["scores"]
    assert (printed["rows"], printed["metric"]) == (len(FRAME), "accuracy")
    assert printed["classes"] == ["no", "yes"] and set(printed["importance"]) == set(
        printed["used"]
    )
    assert {"split", "without", "bagged", "single", "baseline"} <= set(printed["scores"][0])
    assert all(note in run()[1] for note in printed["notes"])


def test_flags_reach_the_setup_which_is_taken_back(run, tmp_path):
    place = str(list(FRAME).index(MAKE.target) + 1)
    flags = "--members 7 --bag-size 40% --pasting --voting majority --seed 2 --threshold 0.3"
    flags += f" --positive no --ignore {MAKE.special} --missing {MAKE.names[0]} -200 --no-group"
    first = run(*flags.split(), "--json", "--save-setup", "s.json", target=place)[1]
    saved = json.loads((tmp_path / "s.json").read_text())
    chosen = {"members": 7, "bag_size": 0.4, "replace": False, "voting": "majority", "seed": 2}
    assert chosen.items() <= saved["model"].items()
    assert saved["threshold"] == {"class": "no", "value": 0.3}
    assert saved["table"]["missing_codes"] == {MAKE.names[0]: ["-200"]}
    assert MAKE.special not in json.loads(first)["used"]
    again = run("--setup", "s.json", "--json", target=None)[1]
    assert json.loads(again)["scores"] == json.loads(first)["scores"]


def test_every_new_row_comes_back_in_order(run):
    new = FRAME.head(30).iloc[::-1, ::-1].drop(columns=MAKE.target).assign(code="007")
    new.to_csv("new.csv", sep=";", index=False)
    assert run("--members", "9", "--predict", "new.csv", "--output", "out.csv")[0] == 0
    written = pd.read_csv("out.csv", sep=";", dtype={"code": str})
    assert written[list(new)].equals(new.reset_index(drop=True))
    assert np.allclose(written.probability_no + written.probability_yes, 1)
    assert (written.prediction.to_numpy() == FRAME[MAKE.target][new.index]).mean() > 0.9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--report data.csv", "overwrite"),
        ("--report link.csv", "overwrite"),
        ("--predict new.csv --output ./new.csv", "overwrite"),
        ("--report a --script a", "both"),
        ("--report nowhere/r.html", "no folder"),
        ("--predict new.csv", "--output"),
        ("--predict new.csv --output out.csv", "lack"),
        ("--predict absent.csv --output out.csv", "absent.csv"),
        ("--ignore absent", "absent"),
        ("--target absent", "absent"),
        ("--members 0", "members"),
        ("--members many", "many"),
        ("--learner subset", "classification"),
        ("--voting median", "median"),
        ("--learner neighbours --complexity 0", "complexity"),
        ("--bag-size 1.0 --pasting --voting weighted", "out-of-bag"),
        ("--threshold 0.5 --positive maybe", "maybe"),
        ("--kind oak colour", "colour"),
        ("--setup data.csv", "JSON"),
        ("--colour", "--colour"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(run, tmp_path, arguments, cause):
    (tmp_path / "new.csv").write_text("a,b\n1,2\n")
    os.link("data.csv", "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, output, errors = run(*arguments.split())
    assert (status, output) == (2, "")
    assert errors.count("\n") == 1 and cause in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_ambiguous_file_names_the_flags_that_settle_it(run):
    days = [f"{1 + row % 12:02}/{1 + row // 12 % 12:02}/2024" for row in range(len(FRAME))]
    FRAME.assign(seen=np.random.default_rng(0).permutation(days)).to_csv("data.csv", index=False)
    errors = run()[2]
    assert "--day-first" in errors and "--month-first" in errors
    assert (
        run("--day-first", "--members", "3", "--predict", "data.csv", "--output", "o.csv")[0] == 0
    )


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += "" if self.tags[-1:] == ["script"] else data


def test_hostile_text_stays_text_everywhere(run, tmp_path, monkeypatch):
    file, frame = "=a'\"\n<i>\x1b[2J.csv", hostile_table()
    frame.to_csv(file, index=False)
    outputs = ["--report", "r.html", "--script", "s.py", "--predict", file, "--output", "o.csv"]
    status, output, _ = run("--members", "9", *outputs, file=file, target=HOSTILE["target"])
    assert status == 0 and "\x1b" not in output and r"\n<i>\x1b[2J.csv" in output

    page = Page((tmp_path / "r.html").read_text())
    assert page.tags.count("script") == 2 and not {"img", "a", "b", "i"} & set(page.tags)
    assert HOSTILE["target"] in page.text and HOSTILE["label"] in page.text

    with (tmp_path / "o.csv").open(newline="", encoding="utf-8-sig") as written:
        cells = [cell for row in csv.reader(written) for cell in row]
    assert f"'{HOSTILE['label']}" in cells and f"'{HOSTILE['formula']}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+", "'-"))]

    monkeypatch.setattr(sys, "argv", ["s.py"])
    repeated = runpy.run_path("s.py")["analysis"]
    assert repeated.scores == analyze(file, HOSTILE["target"], members=9).scores


@pytest.mark.parametrize("arguments", [["--help"], ["analyze", "--help"]])
def test_help_imports_nothing_heavy(python, arguments):
    done = python("-X", "importtime", "-m", "bagging_core.cli", *arguments)
    assert "--target" in done.stdout
    assert "argparse" in done.stderr and "numpy" not in done.stderr


def test_each_workbook_has_its_own_sheet_and_the_outputs_name_sets_its_format(run, tmp_path):
    notes = pd.DataFrame({"line": range(30), "remark": "none"})
    (tmp_path / "book.xlsx").write_bytes(workbook(Notes=notes, Data=FRAME, New=FRAME[:3]))
    flags = ["--learner", "tree", "--members", "3", "--predict", "book.xlsx", "--output"]
    assert run(*flags, "out", "--predict-sheet", "New", file="book.xlsx")[0] == 0
    assert len(pd.read_excel("out", "New", engine="openpyxl")) == 3
    assert run(*flags, "out.csv", file="book.xlsx")[0] == 0
    assert len(pd.read_csv("out.csv")) == len(FRAME)
    assert "--predict-sheet 'New'" in run(*flags, "out", "--predict-sheet", "Old")[2]
    assert "--sheet 'Data'" in run("--sheet", "Notes", file="book.xlsx")[2]
    assert ".csv or .xlsx" in run(*flags, "out.ods")[2]


def test_a_failed_write_leaves_the_earlier_output(run, tmp_path):
    FRAME[:3].assign(remark="x" * 40_000).to_csv("new.csv", index=False)
    (tmp_path / "out.xlsx").write_text("earlier")
    flags = ["--learner", "tree", "--members", "3", "--predict", "new.csv", "--output", "out.xlsx"]
    assert "out.xlsx could not be written" in run(*flags)[2]
    assert (tmp_path / "out.xlsx").read_text() == "earlier"


@pytest.mark.parametrize("quiet", [False, True])
def test_quiet_also_hides_the_notice_of_compiling(quiet, caplog):
    with progress_line("Reading", quiet):
        compiled._announce.__wrapped__()
    assert ("Compiling" in caplog.text) != quiet
