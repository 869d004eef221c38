"""A report gives away rows only when it is asked to."""

import base64
import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from bagging_core import analyze
from bagging_core.analysis.anonymous import binned, without_cells
from bagging_core.cli import main
from tests.support.mixes import dataset


def people(is_number, n_rows=200):
    """Whatever names somebody holds "secret". The doctor matters, and one cost is wild."""
    random = np.random.default_rng(0)
    income, height = random.normal(5e4, 1e4, n_rows).round(2), random.normal(170, 9, n_rows)
    doctor = np.arange(n_rows) % 25
    cost = (income / 10 + 60 * height + 2e3 * (doctor % 2) + random.normal(0, 300, n_rows)).round(3)
    cost[17] = 98_765_432
    return pd.DataFrame(
        {
            "name": [f"Ms Secret {k}" for k in random.permutation(n_rows)],
            "doctor": [f"Dr Secret {k}" for k in doctor],
            "income": income,
            "height": [*height[1:].round(4).astype(str), 'ask "the" secretary'],
            "cost": cost if is_number else np.where(cost > np.median(cost), "high", "low"),
        }
    )


def numbers_in(entry):
    if isinstance(entry, dict) and "bdata" in entry:
        return np.frombuffer(base64.b64decode(entry["bdata"]), entry["dtype"]).tolist()
    if isinstance(entry, dict | list):
        parts = entry.values() if isinstance(entry, dict) else entry
        return [number for part in parts for number in numbers_in(part)]
    return [entry] if isinstance(entry, int | float) else []


def found_in(page, frame):
    """How many cells, names and row numbers can be read from the page's text and charts."""
    page = page.replace(get_plotlyjs(), "")
    charts = [json.loads(unescape(x)) for x in re.findall('data-figure="([^"]*)"', page)]
    text = unescape(re.sub('data-figure="[^"]*"', "", page))
    written = [float(x.replace(",", "")) for x in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]
    cells = frame.apply(pd.to_numeric, errors="coerce").to_numpy()
    incomes = frame["income"].round()
    return (
        np.isin(cells, numbers_in(charts) + written).sum() + np.isin(incomes, written).sum(),
        len(re.findall("(?i)secret", page)),
        len(re.findall(r"(?i)\brow \d(?![\d.]*%)|customdata", page)),
    )


@pytest.mark.parametrize("is_number", [True, False])
def test_rows_can_be_read_only_from_the_report_that_says_so(is_number, tmp_path):
    frame, path = people(is_number), tmp_path / "report.html"
    analysis = analyze(frame, "cost", members=10, group=False)
    assert "doctor" in analysis.used and ("in row 18" in repr(analysis)) == is_number
    analysis.write_report(path)
    shown = unescape(re.search('srcdoc="([^"]*)"', analysis._repr_html_())[1])
    for page in (path.read_text(), shown):
        assert found_in(page, frame) == (0, 0, 0) and "holds no single row" in page
        assert ("lies far from the rest in 1 row" in page) == is_number
    assert "What does one column do?" in path.read_text()
    analysis.write_report(path, rows=True)
    n_cells, n_names, n_row_numbers = found_in(page := path.read_text(), frame)
    assert n_cells > 190 and n_names >= 4 and n_row_numbers >= 4 and "quotes single rows" in page


def test_the_flag_adds_the_rows(tmp_path, capsys):
    people(False, 60).to_csv(file := tmp_path / "people.csv", index=False)
    command, path = ["analyze", str(file), "--members", "3"], tmp_path / "report.html"
    for flags in ([], ["--report-rows"]):
        assert main([*command, "--report", str(path), *flags]) == 0
        assert ("Ms Secret" in path.read_text()) == bool(flags)
    assert main([*command, "--report-rows"]) != 0 and "give both" in capsys.readouterr().err


def test_notes_keep_names_and_units_and_lose_cells():
    notes = {
        'In "pay", the numbers are in "kg".': 'In "pay", the numbers are in "kg".',
        'In "pay", no number: "a "pay" b" and "Ann Lee" (2 cells, the first in row 1,200).': (
            'In "pay", no number: "…" (2 cells).'
        ),
        "The mark in numbers such as 1,234 separates.": "The mark in numbers separates.",
    }
    assert without_cells(notes, ["pay"]) == list(notes.values())


def test_a_cut_at_a_bins_end_parts_the_rows_as_it_parts_their_bins():
    random = np.random.default_rng(0)
    X = np.column_stack([random.lognormal(9, 1, 500), random.integers(0, 4, 500)])
    coarse = binned(dataset(X, X[:, 1], 0)).X
    np.testing.assert_allclose(coarse[:, 1], X[:, 1])
    cuts = np.unique(coarse[:, 0])
    assert 10 < len(cuts) < 60
    np.testing.assert_array_equal(X[:, :1] <= cuts, coarse[:, :1] <= cuts)
